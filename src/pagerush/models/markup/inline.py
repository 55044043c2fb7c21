r"""What models write within a line: maths between `\( \)`, and Markdown's bold, italics, code and links.

Nothing is escaped, and a page's own asterisks come through as they are. So a mark counts only around whole words, and
underscores never do.
"""

import re
from collections.abc import Iterator

from pagerush.blocks import Run
from pagerush.spans import Span, Style, runs_of
from pagerush.targets import web_target

# Noncharacters stand for the tags in an HTML table, where `&lt;b&gt;` is text.
TAG_MARKS = {"b": "\ufde0", "/b": "\ufde1", "i": "\ufde2", "/i": "\ufde3"}
TAG_MARKS |= {"strong": "\ufde0", "/strong": "\ufde1", "em": "\ufde2", "/em": "\ufde3"}

_UNPAIRED = dict.fromkeys(map(ord, TAG_MARKS.values()))
_EDGE = r"0-9A-Za-z\u00c0-\u052f*"  # a mark may touch Chinese or Japanese, which have no spaces
_MATHS = r"\\\((?:(?!\\\()[^\n])*?\\\)|\$[^\s$][^$\n]{0,300}(?<=\S)\$"
_MARKUP = re.compile(
    r"(?<!\\)\\\((?P<formula>(?:(?!\\\().)*?)\\\)"
    r"|(?<![0-9A-Za-z])\$[^\s$][^$\n]{0,300}(?<=\S)\$(?![0-9A-Za-z])"
    r"|(?<![\w`])`(?P<code>[^\s`](?:[^`\n]{0,300}[^\s`])?)`(?![\w`])"
    r"|(?<![!\w])\[(?P<link>[^\[\]\n]{1,300})\]\((?P<target>(?:[^\s()]|\([^\s()]*\)){1,2000}+)\)"
    rf"|(?<![{_EDGE}])(?:\*\*\*(?P<both>(?=\S)(?:(?>{_MATHS})|[^*\n])++)(?<=\S)\*\*\*"
    rf"|\*\*(?P<bold>(?=\S)(?:(?>{_MATHS})|[^*\n]|\*[^*\n]+\*(?!\*(?!\*)))++)(?<=\S)\*\*"
    rf"|\*(?P<italic>(?=[^\W_]|[\"“(\[])(?:(?>{_MATHS})|[^*\n]|\*\*[^*\n]+\*\*)++)(?<=\S)\*)(?![{_EDGE}])"
    r"|\ufde0(?P<strong>[^\ufde0\ufde1]+)\ufde1|\ufde2(?P<em>[^\ufde2\ufde3]+)\ufde3",
    re.DOTALL,
)
_STYLES: dict[str, tuple[Style, ...]] = {
    "both": ("bold", "italic"),
    "bold": ("bold",),
    "strong": ("bold",),
    "italic": ("italic",),
    "em": ("italic",),
}


def read_inline(markup: str, heading: bool = False) -> tuple[str, tuple[Run, ...]]:
    """The plain text, and its runs if it has any style or maths. A `heading` is bold as it is."""
    text, spans = _read(markup.strip())
    spans = [span for span in spans if not (heading and span.style == "bold")]
    lead, text = len(text) - len(text.lstrip()), text.strip()
    return text, runs_of(text, _moved(spans, -lead, len(text)))


def _read(markup: str) -> tuple[str, list[Span]]:
    text, position, spans = "", 0, list[Span]()
    for found in _MARKUP.finditer(markup):
        text += markup[position : found.start()].translate(_UNPAIRED)
        words, own = _content(found)
        position = found.end()
        if found["formula"] is not None:  # a model may leave a space or two on either side
            text = text.rstrip(" ") + " " * text.endswith(" ")
            while markup.startswith("  " if words or not text.endswith(" ") else " ", position):
                position += 1
        spans += _moved(own, len(text), len(text) + len(words))
        text += words
    return text + markup[position:].translate(_UNPAIRED), spans


def _content(found: re.Match[str]) -> tuple[str, list[Span]]:
    whole = found[found.lastgroup or 0].translate(_UNPAIRED)
    match found.lastgroup:
        case "formula":
            latex = whole.strip()
            return latex and f"${latex}$", [Span(0, len(latex) + 2, "formula")] if latex else []
        case "code":
            return whole, [Span(0, len(whole), "code")]
        case "target" if target := web_target(found["target"]):
            words, spans = _read(found["link"])
            return words, [*spans, Span(0, len(words), "link", target)]
        case str(name) if name in _STYLES:
            words, spans = _read(found[name])
            return words, [*spans, *(Span(0, len(words), style) for style in _STYLES[name])]
    return found[0].translate(_UNPAIRED), []


def _moved(spans: list[Span], by: int, limit: int) -> Iterator[Span]:
    return (span._replace(start=max(0, span.start + by), end=min(span.end + by, limit)) for span in spans)
