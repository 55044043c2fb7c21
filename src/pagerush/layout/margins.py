"""Running headers and footers. Text that is printed only once stays, however near the edge it is."""

import re
from collections.abc import Sequence

from pagerush.blocks import Label
from pagerush.layout.lines import Line, rows_of
from pagerush.layout.parts import Part
from pagerush.layout.text import plain
from pagerush.pages.source import Page

_MARGIN = 0.14  # of the page's height, at the top and at the foot
_DEEP_MARGIN = 0.25  # for a number alone: a small page may be printed on a large sheet
_ROWS = 4  # from each edge
_CLEAR = 0.7  # ems of white between the margin's line and the text, which is more than between lines
_NUMBER = r"(?:[0-9]{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_PAGE = r"(?:page|p\.|seite|página|pagina|sayfa|стр\.?|第)"
_PAGE_NUMBER = re.compile(
    rf"[-–—|(\[ ]*(?:{_PAGE} ?)?(?:[A-Z]-)?{_NUMBER}(?: ?(?:/|of|von|de|sur) ?[0-9]{{1,4}})?[-–—|)\]页 ]*",
    re.IGNORECASE,
)
_WITH_PAGE_NUMBER = re.compile(rf"^{_NUMBER} ?[|•·] | [|•·] ?{_NUMBER}$|\b[Pp]age [0-9]+(?: of [0-9]+)?$")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


def split_margins(
    lines: Sequence[Line], page: Page, others: Sequence[Part]
) -> tuple[list[Part], list[Line], list[Part]]:
    """The headers, the remaining lines and the footers. `others` are the tables and formulas."""
    rows = rows_of(lines)
    running = {key for text in page.running if (key := _key(text))}
    sizes = sorted(line.size for line in lines for _ in line.words)
    em = sizes[len(sizes) // 2] if sizes else 0
    headers = _margin(rows, "page_header", running, page.image.height, em, others)
    taken = {line for part in headers for line in part.lines}
    rows = [rest for row in rows if (rest := [line for line in row if line not in taken])]
    footers = _margin(rows[::-1], "page_footer", running, page.image.height, em, others)
    taken |= {line for part in footers for line in part.lines}
    footers.sort(key=lambda part: (round(part.rect[3] / (2 * em)), part.rect[0]))
    return headers, [line for line in lines if line not in taken], footers


def _margin(
    rows: list[list[Line]], label: Label, running: set[str], height: float, em: float, others: Sequence[Part]
) -> list[Part]:
    """The rows run inwards from the edge."""

    def depth(rect: tuple[float, float, float, float]) -> tuple[float, float]:
        return (rect[1], rect[3]) if label == "page_header" else (height - rect[3], height - rect[1])

    limit = min((depth(other.rect)[1] for other in others), default=height)
    found: list[Line] = []
    for index, row in enumerate(rows[:_ROWS]):
        inner = max(depth(line.rect)[1] for line in row)
        if inner > min(limit, _DEEP_MARGIN * height):
            break
        clear = index + 1 == len(rows) or depth(rows[index + 1][0].rect)[0] - inner > _CLEAR * row[0].size
        outermost = len(found) == sum(map(len, rows[:index])) or index == 1
        numbered = clear and outermost and _has_page_number(row, em, label)
        if inner > _MARGIN * height:
            found += row if numbered and index == 0 and _PAGE_NUMBER.fullmatch(plain(Line.joined(row))) else []
        elif numbered or (_key(plain(Line.joined(row))) in running and row[0].size < 1.3 * em):
            found += row
        else:
            found += [
                line for line in row if _is_artifact(line) or (_key(plain(line)) in running and line.size < 1.3 * em)
            ]
    return [Part.of([line], label) for line in found]


def _has_page_number(row: list[Line], em: float, label: Label) -> bool:
    if len(row) > 4 or any(line.size > 1.4 * em for line in row):
        return False
    for line in row:
        text = plain(line)
        if (_PAGE_NUMBER.fullmatch(text) and not _YEAR.fullmatch(text)) or _WITH_PAGE_NUMBER.search(text):
            return True
    return False


def _is_artifact(line: Line) -> bool:
    return all(any(kind == "Artifact" for kind, _ in word.tags) for word in line.words)


def _key(text: str) -> str:
    """Its letters, which stay the same from page to page."""
    return "".join(filter(str.isalpha, text)).casefold()
