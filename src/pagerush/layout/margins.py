"""Running headers and footers. Text that is printed only once stays, however near the edge it is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pagerush.layout.lines import Line, pieces_of, rows_of
from pagerush.layout.parts import Part
from pagerush.layout.shown import usual_size
from pagerush.layout.tagged import is_tagged
from pagerush.layout.text import plain
from pagerush.pages.layer import Rect
from pagerush.pages.source import Page

# Parts of the page's height, from either edge.
_EDGE = 0.085  # outside the text of nearly any page
_MARGIN = 0.15
_DEEP_MARGIN = 0.25  # for a number alone: a small page may be printed on a large sheet

_ROWS = 4  # from each edge
_CLEAR = 0.7  # ems of white between the margin's line and the text, which is more than between lines
_DISPLAY = 1.3  # larger type is a title, even if the other pages repeat it in their headers

_NUMBER = r"(?:[0-9]{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_PAGE = r"(?:page|p\.|seite|página|pagina|sayfa|стр\.?|第)"
_PAGE_NUMBER = re.compile(
    rf"(?!(?:19|20)[0-9][0-9]$)(?:[-–—|\[] ?)?(?:{_PAGE} ?)?(?:[A-Z]-)?{_NUMBER}"
    r"(?: ?(?:/|of|von|de|sur) ?[0-9]{1,4})?(?: ?[-–—|\]页])?",
    re.IGNORECASE,
)
_WITH_PAGE_NUMBER = re.compile(rf"^{_NUMBER} ?\| | [|•·] ?{_NUMBER}$|\b[Pp]age [0-9]+(?: of [0-9]+)?$")
_TWO_NOTES = re.compile(r"[0-9]{1,3}\s[^\d\t][^\t]+\t[0-9]{1,3}\s[^\d\t][^\t]+")  # a footnote in each column
_ONLY_PAGE = re.compile(r"(?<!\S)1 ?(?:/|of|von|de|sur) ?1(?!\S)")
# An amount, an account or a reference, which no page number looks like.
_FIGURE = re.compile(r"[0-9]{5,}|[0-9]+[.,][0-9]{2}\b(?![.0-9])|[0-9]{4} [0-9]{4}|[A-Z]-[0-9]{4}")
_LINK = re.compile(r"doi|https?:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Margin:
    label: Literal["page_header", "page_footer"]
    width: float
    height: float
    em: float
    running: Counter[str]  # how many of the pages nearby have each line
    alone: bool  # the first page, with no others to compare

    def depths(self, rect: Rect) -> tuple[float, float]:
        """Of its outer and its inner side, from the page's edge."""
        return (rect[1], rect[3]) if self.label == "page_header" else (self.height - rect[3], self.height - rect[1])


def split_margins(
    lines: Sequence[Line], page: Page, solids: Sequence[Rect]
) -> tuple[list[Part], list[Line], list[Part]]:
    """The headers, the remaining lines and the footers. `solids` are the tables and formulas."""
    sizes = sorted(line.size for line in lines for _ in line.words)
    # Where a table fills the page, the other lines are only those of the margins.
    em = max(sizes[len(sizes) // 2] if sizes else 0, usual_size(page.words) if solids else 0)
    shared = *page.image.size, em, Counter[str](), False
    headers = _droppable(_found(rows_of(lines), _Margin("page_header", *shared), solids), page)
    rest = [line for line in lines if line not in headers]
    footers = _droppable(_found(rows_of(rest)[::-1], _Margin("page_footer", *shared), solids), page)
    return (
        [Part.of([line], "page_header") for line in headers],
        [line for line in rest if line not in footers],
        [Part.of([line], "page_footer") for row in rows_of(footers) for line in row],
    )


def _droppable(lines: list[Line], page: Page) -> dict[Line, None]:
    """The first page keeps an account or a reference even if every page has it, so that it is written once."""
    return dict.fromkeys(line for line in lines if page.number > 1 or not has_figure(plain(line)))


def _found(rows: list[list[Line]], margin: _Margin, solids: Sequence[Rect]) -> list[Line]:
    """The rows run inwards from the edge."""
    limit = min([_DEEP_MARGIN * margin.height, *(margin.depths(rect)[1] for rect in solids)])
    found: list[Line] = []
    previous = 0.0
    for index, row in enumerate(rows[:_ROWS]):
        outer, inner = margin.depths(max(row, key=lambda line: line.size).rect)
        if inner > limit:
            if index == 0 and len(rows) > 1 and _stands_alone(row, rows[1][0], margin):
                found += row
            break
        clear = index + 1 == len(rows) or margin.depths(rows[index + 1][0].rect)[0] - inner > _CLEAR * row[0].size
        adjoins = index == 1 or any(line in found for line in rows[index - 1])
        outermost = index == 0 or (outer - previous < 1.5 * row[0].size and adjoins)
        in_column = index + 1 < len(rows) and _ends_in_number(row) and _ends_in_number(rows[index + 1])  # contents
        whole, previous = Line.joined(row), inner
        if any(line.size > _DISPLAY * margin.em for line in row):
            found += [line for line in row if is_tagged([line], "Artifact")]
        elif inner > _MARGIN * margin.height:
            found += row if index == 0 and clear and _PAGE_NUMBER.fullmatch(plain(whole)) else []
        elif margin.alone and _ONLY_PAGE.search(plain(whole)):  # so nothing beside its number runs
            found += [line for line in row if _PAGE_NUMBER.fullmatch(plain(line))]
        elif (clear and outermost and not in_column and _has_page_number(row, margin)) or _repeats(
            whole, margin, outermost
        ):
            found += row
        else:
            found += [line for line in row if is_tagged([line], "Artifact") or _repeats(line, margin, outermost)]
    return found


def _stands_alone(row: list[Line], nearest: Line, margin: _Margin) -> bool:
    """A number centred under the text of a page that ends early."""
    line = row[0]
    centred = abs(line.left + line.right - margin.width) < 2 * line.size
    apart = line.top - nearest.bottom > 2 * line.size
    return len(row) == 1 and centred and apart and line.size < _DISPLAY * margin.em and plain(line).isdecimal()


def _ends_in_number(row: list[Line]) -> bool:
    words = [word for line in row for word in line.words]
    return len(words) > 1 and words[-1].text.strip().isdecimal() and words[-1].box[0] - words[-2].box[2] > row[-1].size


def _repeats(line: Line, margin: _Margin, outermost: bool) -> bool:
    """A line of the text, such as a heading or "Ibid.", can be in a neighbour's margin by chance."""
    text = plain(line)
    is_note = margin.label == "page_footer" and text[:1].isdigit() and text.endswith(".")
    at_edge = margin.depths(line.rect)[1] < _EDGE * margin.height
    least = 1 if outermost or at_edge else 3 if line.words[0].bold else 2
    return margin.running[running_key(text)] >= least and not is_note


def _has_page_number(row: list[Line], margin: _Margin) -> bool:
    texts = [plain(piece) for line in row[:5] for piece in pieces_of(line.words)]
    if margin.label == "page_footer" and _TWO_NOTES.fullmatch("\t".join(texts)):
        return False
    if len(texts) > len(row) and len(pieces_of(row[0].words)) > 1:
        del texts[0]  # it may be a heading's number, or a footnote's
    if 0 < len(texts) < 5 and any(_PAGE_NUMBER.fullmatch(text) or _WITH_PAGE_NUMBER.search(text) for text in texts):
        return True
    # A number set off at either end of a line, in type too modest for a numbered heading.
    words = Line.joined(row).words
    if len(words) < 2 or margin.depths(row[0].rect)[1] > _EDGE * margin.height or words[-1].text.rstrip().endswith("."):
        return False
    return any(
        _PAGE_NUMBER.fullmatch(number.text.strip())
        and max(text.box[0] - number.box[2], number.box[0] - text.box[2]) > 0.5 * text.size
        and not (text.bold or text.size > 1.05 * margin.em)
        for number, text in (words[:2], words[:-3:-1])
    )


def is_page_number(text: str) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(text.strip()))


def has_figure(text: str) -> bool:
    return bool(_FIGURE.search(text)) and not _LINK.search(text)


def running_key(text: str) -> str:
    """What stays the same from page to page: its letters and its figures, without its page number."""
    words = text.split()
    while words and _PAGE_NUMBER.fullmatch(words[0]):
        del words[0]
    while words and _PAGE_NUMBER.fullmatch(words[-1]):
        del words[-1]
    letters = "".join(filter(str.isalpha, "".join(words))).casefold()
    return letters and letters + "".join(_FIGURE.findall(text))
