r"""What models write within a line: maths, scripts, and Markdown's bold, italics, code and links.

Little is escaped, and a page's own asterisks come through as they are. So a mark counts only around whole words, and
underscores never do.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from pagerush.document.blocks import Run
from pagerush.document.spans import Span, Style, runs_of
from pagerush.document.targets import web_target
from pagerush.models.markup.literals import LETTER, TARGET, Piece, find_literals

# Noncharacters: for a `<` that starts no tag, as `&lt;` in an HTML table, and for a literal while marks are read.
LESS_THAN, _LITERAL = "\ufde0", "\ufde1"
STYLE_TAGS = ("b", "strong", "i", "em", "u")

_EDGE = LETTER + "*"
_MARKUP = re.compile(
    rf"(?<![!\w])\[(?P<link>[^\[\]\n]{{1,300}})\]\((?P<target>{TARGET})\)"
    rf"|(?<![{_EDGE}])(?:\*\*\*(?P<both>(?=\S)[^*\n]++)(?<=\S)\*\*\*"
    r"|\*\*(?P<bold>(?=\S)(?:[^*\n]|\*[^*\n]+\*(?!\*(?!\*)))++)(?<=\S)\*\*"
    rf"|\*(?P<italic>(?=[^\W_]|[\"“(\[{_LITERAL}])(?:[^*\n]|\*\*[^*\n]+\*\*)++)(?<=\S)\*)(?![{_EDGE}])"
    rf"|<(?P<tag>{'|'.join(STYLE_TAGS)})>(?P<tagged>(?:(?!</?(?P=tag)>).)*+)</(?P=tag)>",
    re.DOTALL,
)
_UNPAIRED = re.compile(rf"</?(?:{'|'.join(STYLE_TAGS)}|su[bp])>")
_BREAK = re.compile(r"(?:(?<! )<br ?/?>|<br ?/?>(?! )) *\n?")  # between spaces, the page is speaking of the tag
_STYLES: dict[str, tuple[Style, ...]] = {
    "both": ("bold", "italic"),
    "bold": ("bold",),
    "b": ("bold",),
    "strong": ("bold",),
    "italic": ("italic",),
    "i": ("italic",),
    "em": ("italic",),
    "u": (),
}
_PADDING = re.compile(r" +(?= )| (?=-[^\W\d_]{2})")  # after a formula: all but one space, or the one before `-th`
_NEXT_WORD = re.compile(r"[^\W\d_]{3}")


def read_inline(
    markup: str, heading: bool = False, *, markdown: bool = True, html: bool = False
) -> tuple[str, tuple[Run, ...]]:
    """The plain text, and its runs if it has any style or maths.

    A `heading` is bold as it is. Without `markdown` only maths and scripts count. A tag without its partner is text,
    unless the markup is `html`.
    """
    masked, literals = _masked(markup.replace(_LITERAL, "").strip(), markdown)
    text, spans = _read(_BREAK.sub("\n", masked), html) if markdown else (masked, [])
    text, spans = _unmasked(text, [span for span in spans if not (heading and span.style == "bold")], literals)
    lead, text = len(text) - len(text.lstrip()), text.strip().replace(LESS_THAN, "<")
    return text, runs_of(text, _moved(spans, -lead, len(text)))


def _masked(markup: str, markdown: bool) -> tuple[str, list[Piece]]:
    """The markup with one character for each literal, and with the spaces around maths as the page would have them."""
    text, position, literals = "", 0, []
    for piece in find_literals(markup, markdown):
        text, position = text + markup[position : piece.start], piece.end
        if piece.kind != "code":
            text = text.rstrip(" ") + " " * (text.endswith(" ") and bool(piece.text or markup[position:][:1] != " "))
            while padding := _PADDING.match(markup, position):
                position = padding.end()
        if piece.text:
            text += _LITERAL + " " * _lacks_space(markup, piece)
            literals.append(piece)
    return text + markup[position:], literals


def _lacks_space(markup: str, piece: Piece) -> bool:
    """MoganOCR leaves out the space after a citation or a power. An isotope's number has none."""
    before = markup[max(0, piece.start - 1) : piece.start].strip()
    if not (before and markup.endswith("</sup>", 0, piece.end)):
        return False
    after = markup[piece.end : piece.end + 1]
    return after.isalnum() if before in ".,;" else after.islower() and bool(_NEXT_WORD.match(markup, piece.end))


def _unmasked(masked: str, spans: list[Span], literals: list[Piece]) -> tuple[str, list[Span]]:
    if not literals:
        return masked, spans
    pieces = dict(zip((found.start() for found in re.finditer(_LITERAL, masked)), literals, strict=True))
    texts = [pieces[index].text if index in pieces else character for index, character in enumerate(masked)]
    places = [0, *accumulate(map(len, texts))]
    for index, piece in pieces.items():
        if piece.kind == "formula" or piece.kind == "code":
            spans = [*spans, Span(index, index + 1, piece.kind)]
    return "".join(texts), [span._replace(start=places[span.start], end=places[span.end]) for span in spans]


def _read(markup: str, html: bool) -> tuple[str, list[Span]]:
    def plain(text: str) -> str:
        return _UNPAIRED.sub("", text) if html else text

    text, position, spans = "", 0, list[Span]()
    for found in _MARKUP.finditer(markup):
        text += plain(markup[position : found.start()])
        words, own = _content(found, html)
        spans += _moved(own, len(text), len(text) + len(words))
        text, position = text + words, found.end()
    return text + plain(markup[position:]), spans


def _content(found: re.Match[str], html: bool) -> tuple[str, list[Span]]:
    if not found["link"]:
        words, spans = _read(found[found.lastgroup or 0], html)
        return words, [*spans, *(Span(0, len(words), style) for style in _STYLES[found["tag"] or str(found.lastgroup)])]
    if _LITERAL in found["target"] or not (target := web_target(found["target"])):
        return found[0], []
    words, spans = _read(found["link"], html)
    return words, [*spans, Span(0, len(words), "link", target)]


def _moved(spans: list[Span], by: int, limit: int) -> Iterator[Span]:
    return (span._replace(start=max(0, span.start + by), end=min(span.end + by, limit)) for span in spans)
