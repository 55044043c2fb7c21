"""The thresholds that several stages of the search for tables share."""

# Distances, in ems.
FLUSH = 0.2  # edges that differ by less are aligned
LEVEL = 0.3  # a smaller gap or difference in height is not noticed
GUTTER = 0.7  # the least white space between two columns. No text fits between two rulings that are closer.
SIDE_BY_SIDE = 0.85  # closer lines are beside each other: cells of unequal height, centred in their row
LEADING = 1.45  # from one line of a paragraph or a cell to the next
WIDEST_LEADING = 1.75  # the same, in loosely set text
BLANK_LINE = 2.2  # from one line to the next, with room for a third between them
ROW_STEP = 3.2  # from one line of a table to the next, at most
BLANK = 4.0  # white space of this height ends a table

PROSE_LENGTH = 25  # characters: a line of prose has more, and a heading or a name mostly fewer
PROSE_WORDS = 4  # in a line that ends because it is full
SENTENCE_WORDS = 8  # a section's name has fewer, or ends in a colon

CLEAN = 0.95  # the score of a grid with hardly a fault

# Shares of the rows, cells or words, or of a length.
SOME, MOST, NEARLY_ALL, WHOLE = 0.3, 0.6, 0.8, 0.9
