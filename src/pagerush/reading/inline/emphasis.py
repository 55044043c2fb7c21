"""Which styles mean something: emphasis is what differs from its surroundings."""

import re
from collections.abc import Iterable, Sequence

from pagerush.document.blocks import Block, Cell
from pagerush.document.layer import Word
from pagerush.document.scripts import CJK_LETTER
from pagerush.document.spans import Span, Style
from pagerush.document.targets import destination_of

_USUAL = 0.7  # of the characters of a page, a table or a heading: a style that so many have is simply their type
_MATHS_FONT = re.compile(r"(?i)math|symbol|^(?:CM|LM|R?[TP]X|N[TP]X|Z?Eu)B?(?:MI|SY|EX)|^R?MT(?:MI|SY|2)|^MS[AB]M")
_MATHS_LETTER = re.compile("[\U0001d400-\U0001d7ff]")
# Three letters, a short word with a vowel, or an abbreviation such as "e.g.". Less is a variable.
_WORD = re.compile(r"[^\W\d_]{3}|\b(?:[A-Za-z][eosy]|[aiouAIOU][fmnprt]|[a-z]\.[a-z])\b")
_LONE_LETTER = re.compile(r"[\W_]*(?:[^\W\d_][\W_]*)?")
_MARKER = re.compile(r"(?:[^\w\s(\[\"'“‘$-]|[-o](?=\s)|\(?\w{1,3}[.)](?=\s))\s*")
_ADDRESS = re.compile(r"(?i)(?:https?:|www\.)\S+(?: \S+)?|\S+@\S+")
_CONTENTS_ENTRY = re.compile(r"(?:(?:[^\W\d]|[)?]) |(?:\. ?\.|…) ?)(?:[0-9]{1,4}|[ivxlc]{1,6})$", re.MULTILINE)
_LETTERS = re.compile(r"[^\W_]+")
_HEADINGS = ("title", "section_header")
_SET_APART = (*_HEADINGS, "caption", "footnote", "page_header", "page_footer")  # each has a type of its own


class Emphasis:
    """Knows the usual type of a page, from its words outside listings."""

    def __init__(self, words: Sequence[Word]) -> None:
        # The fonts of Chinese, Japanese and Korean have a fixed pitch too.
        self._cjk = {word.font for word in words if word.monospace and CJK_LETTER.search(word.text)}
        self._maths = set(filter(_MATHS_FONT.search, {word.font for word in words}))
        self._usual: set[Style] = set()
        counts: dict[Style, int] = {"bold": 0, "italic": 0, "code": 0}
        for word in words:
            for style in self.of(word):
                counts[style] += len(word.text)
        total = sum(len(word.text) for word in words)
        self._usual = {style for style, count in counts.items() if count > _USUAL * total}

    def of(self, word: Word) -> frozenset[Style]:
        """A scan's hidden words have a font that says nothing."""
        if not (word.bold or word.italic or word.monospace) or word.visibility != "visible" or word.font in self._maths:
            return frozenset()
        code = word.monospace and word.font not in self._cjk
        styles: dict[Style, bool] = {"bold": word.bold, "italic": word.italic, "code": code}
        return frozenset(style for style, present in styles.items() if present and style not in self._usual)


def worth_marking(block: Block, spans: Sequence[list[Span]]) -> list[list[Span]]:
    """Of the spans of each of its cells, or of the block itself if it has none."""
    texts = [holder.text for holder in block.cells] or [block.text]
    usual = _usual_styles(texts, spans) if block.cells or block.label in _SET_APART else set()
    if block.label in _HEADINGS:
        usual = (usual - {"code"}) | {"bold"}
    elif block.label == "picture":  # the labels of a chart
        usual = {"bold", "italic", "code"}
    elif not block.cells and len(_CONTENTS_ENTRY.findall(block.text)) > max(2, block.text.count("\n") / 2):
        usual.add("bold")  # the chapters on a contents page
    marker = _MARKER.match(block.text) if block.label == "list_item" else None
    heads = _heads(block.cells, spans)
    kept = []
    for index, (text, own) in enumerate(zip(texts, spans, strict=True)):
        needless = usual | ({"bold"} | (_usual_styles([text], [own]) - {"code"}) if index in heads else set())
        own = [span._replace(start=max(span.start, marker.end() if marker else 0)) for span in own]
        own = [_on_whole_words(span, text) for span in own if span.style not in needless and span.start < span.end]
        kept.append([span for span in own if span.start < span.end and _means_something(span, text, own)])
    return kept


def _usual_styles(texts: Iterable[str], spans: Iterable[Iterable[Span]]) -> set[Style]:
    counts: dict[Style, int] = {"bold": 0, "italic": 0, "code": 0}
    for span in (span for own in spans for span in own if span.style in counts):
        counts[span.style] += span.end - span.start
    total = sum(map(len, texts))
    return {style for style, count in counts.items() if count > _USUAL * total}


def _heads(cells: Sequence[Cell], spans: Sequence[list[Span]]) -> set[int]:
    """Header cells, the first row, which Markdown makes the header, and the first column if it is all bold."""
    heads = {index for index, cell in enumerate(cells) if cell.header or not cell.row}
    stubs = [index for index, cell in enumerate(cells) if not cell.column and cell.text and index not in heads]
    all_bold = len(stubs) > 1 and all(any(span.style == "bold" for span in spans[index]) for index in stubs)
    return heads.union(stubs) if all_bold else heads


def _on_whole_words(span: Span, text: str) -> Span:
    """A link's box is often drawn loosely, so a word that it cuts goes with the side that has more of it."""
    if span.style == "code":
        return span
    if span.style != "link":  # the comma after a formula or a footnote's mark is not emphasised
        return span._replace(start=span.end - len(text[span.start : span.end].lstrip(",;: ")))
    start, end = (_nearest_edge(text, edge) for edge in (span.start, span.end))
    own = text[start:end]
    return span._replace(start=start + len(own) - len(own.lstrip()), end=start + len(own.rstrip()))


def _nearest_edge(text: str, edge: int) -> int:
    after, before = _LETTERS.match(text, edge), _LETTERS.match(text[max(0, edge - 64) : edge][::-1])
    if not (before and after) or CJK_LETTER.search(before[0] + after[0]):
        return edge
    if before[0][0].isdigit() != after[0][0].isdigit():
        return edge
    return edge - len(before[0]) if len(before[0]) < len(after[0]) else edge + len(after[0])


def _means_something(span: Span, text: str, others: Sequence[Span]) -> bool:
    words = text[span.start : span.end]
    match span.style:
        case "italic" | "bold" if CJK_LETTER.search(words):  # one character can be a word
            return True
        case "italic":
            return bool(_WORD.search(_MATHS_LETTER.sub(" ", words)))
        case "bold":
            return not _LONE_LETTER.fullmatch(_MATHS_LETTER.sub("", words))
        case "code":  # typesetters put addresses in a fixed pitch
            linked = (each.style == "link" and each.start < span.end and span.start < each.end for each in others)
            return not (_ADDRESS.fullmatch(words) and any(linked))
    return not (destination_of(span.link) and _is_contents_entry(span, text))


def _is_contents_entry(span: Span, text: str) -> bool:
    """Whether it begins a line that leads to a page's number."""
    start = text.rfind("\n", 0, span.start) + 1
    line = text[start:].partition("\n")[0]
    leads = not _WORD.search(text[start : span.start]) and not _WORD.search(line[span.end - start :].rstrip("ivxlc"))
    return bool(leads and _CONTENTS_ENTRY.search(line))
