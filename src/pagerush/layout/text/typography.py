"""The measures that several stages share, on a page and in the document. An em is the size of the type."""

# Lengths, in ems.
ASCENT, DESCENT = 0.8, 0.2  # of a typical font. Those that fonts declare vary too much to compare lines by.
SPACE = 0.17  # kerning stays below it, and the thinnest word space is a fifth of an em
GUTTER = 0.6  # no gap between two columns is as narrow
INDENT = 0.65  # numbers that are set flush right differ by a digit, which is less
WIDE_GAP = 1.5  # wider than the spaces of justified text
HEADER_GAP = 0.7  # of white between a running header and the text, which is more than between two lines
SAME_BASELINE = 0.35
LEADING = 1.4  # between the baselines of one heading or cell, at most
NARROW_COLUMN = 9  # narrower text is a label or a legend
LONG_LINE = 12  # a shorter one may be a heading, however well it fills its column
SENTENCE = 24  # about ten words: more than a label, or a line of an address or of verse, has

# Sizes of type, against that of the text around it.
SCRIPT_SIZE = 0.88  # scripts are set at 58 to 80%, and small print at 9 points on 11
SMALLER, LARGER, DISPLAY = 0.94, 1.08, 1.28  # 10, 12 and 14 points on 11
SAME_SIZE, SAME_ROUGH_SIZE = 0.09, 0.25  # by which two sizes may differ, in a text layer and on a scan

NEARLY_ALL = 0.85  # of the characters: a heading may hold a number or a symbol in another font

# Shares of the page's height, from its top or its foot.
EDGE = 0.085  # outside the text of nearly any page
MARGIN = 0.15  # LaTeX's article class sets its page number at 0.12
LOW = 0.7  # from its top: what ends higher had room to go on

MOST_COMPARED = 500  # things on a page that are each compared with the others, so that a dense page takes bounded time
