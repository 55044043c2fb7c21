"""The page's body type, the headings that stand out from it, and its title. `structure.headings` sets their levels."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median_low

from pagerush.document.geometry import shared_height, shared_width
from pagerush.layout.parts import Part, Style, style_of
from pagerush.layout.text import markers
from pagerush.layout.text.lines import Line
from pagerush.layout.text.prominence import ENOUGH, could_be_heading, is_flush, is_running_text, prominence
from pagerush.layout.text.typography import DISPLAY, LARGER, SCRIPT_SIZE
from pagerush.layout.text.wording import BEFORE_TITLE
from pagerush.pages.source import Page

# Footnotes can outweigh the body of their page, so a larger size is the body if it has this much text.
_BODY_SHARE, _BODY_CHARACTERS = 0.3, 200
_NAME_WORDS = 3


def body_style(parts: Sequence[Part], tabled: Callable[[], list[Line]]) -> Style | None:
    """The style of the running text. On a page without any, it is that of most lines, with the `tabled` ones."""
    prose = [part for part in parts if is_running_text(part)]
    amounts: Counter[int] = Counter()
    for part in prose:
        amounts[round(part.style.size)] += len(part.text)
    if amounts:
        most = max(amounts.values())
        enough = min(most, max(_BODY_SHARE * most, _BODY_CHARACTERS))
        size = max(size for size, amount in amounts.items() if amount >= enough)
        return style_of([line for part in prose if round(part.style.size) == size for line in part.lines])
    # A line or two of prose between listings are still the body.
    has_lead_in = any(part.label == "text" and part.text.endswith(":") for part in parts)
    others = ("picture", "code") if has_lead_in else ("picture",)
    if lines := [line for part in parts if part.label not in others for line in part.lines] + tabled():
        size = round(median_low(line.size for line in lines))
        return style_of([line for line in lines if round(line.size) == size])
    return None


def with_headings(parts: Sequence[Part], body: Style, page: Page) -> list[Part]:
    """The parts are in reading order. A chapter's number on a line of its own joins its heading."""
    candidates = set(filter(could_be_heading, parts))
    candidates |= {part for part, under in pairwise(parts) if _is_name_in_code(part, under, body)}
    marked: list[Part] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        # A line after a comma goes on with a sentence, as a signature does.
        goes_on = marked and marked[-1].label == "text" and marked[-1].text.endswith(",")
        if part in candidates and not goes_on and prominence(part, following, body, page) >= ENOUGH:
            if marked and _is_number_of(marked[-1], part):
                part = Part.of(marked.pop().lines + part.lines)
            part.label = "section_header"
        marked.append(part)
    if page.number == 1:
        _mark_title([part for part in marked if part.label == "section_header"], body)
    return marked


def _mark_title(headings: Sequence[Part], body: Style) -> None:
    if title := max(headings[: BEFORE_TITLE + 1], key=lambda part: part.style.size, default=None):
        others = max((part.style.size for part in headings if part is not title), default=body.size)
        stands_out = title.style.size > max(LARGER * others, DISPLAY * body.size)
        if stands_out and not markers.SECTION_NUMBER.match(title.text):
            title.label = "title"


def _is_name_in_code(part: Part, under: Part, body: Style) -> bool:
    """Whether a line of code names a section of a manual: it is large, or bold and flush with the text under it."""
    if part.label != "code" or len(part.lines) > 1 or under.label not in ("text", "code") or not under.lines:
        return False
    is_bold = part.style.bold and not under.style.bold and part.text.count(" ") < _NAME_WORDS and is_flush(part, under)
    return any(map(str.isalpha, part.text)) and (is_bold or part.style.size > LARGER * max(body.size, under.style.size))


def _is_number_of(number: Part, heading: Part) -> bool:
    em = heading.style.size
    return (
        number.label == "text"
        and bool(markers.SECTION_NUMBER.fullmatch(number.text))
        and number.style.size > SCRIPT_SIZE * em
        and min(shared_width(number.rect, heading.rect), shared_height(number.rect, heading.rect)) > -2 * em
    )
