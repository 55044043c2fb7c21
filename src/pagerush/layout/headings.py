"""Which short paragraphs are headings, by how their type stands out from the text around them."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from pagerush.blocks import heading_level
from pagerush.layout import markers
from pagerush.layout.geometry import shared_height, shared_width
from pagerush.layout.lines import pieces_of
from pagerush.layout.parts import Part, Style, style_of
from pagerush.layout.tagged import element_of, tagged_level
from pagerush.pages.layer import Word

_MOST_LINES, _MOST_CHARACTERS = 3, 160
_LARGER, _MUCH_LARGER, _SMALLER = 1.08, 1.28, 0.88  # than the body: 12 on 11 points, 14 on 11, 9 on 11
_SHORT = 30  # ems: a longer sentence is no heading, whatever its type
_ENOUGH = 2  # points of evidence
_BODY_SHARE = 0.3  # of the commonest size's text: footnotes can outweigh the body of their page
_DIVISION = re.compile(r"(?:chapter|part|section|appendix|annex|article|unit|lesson) (?:[0-9]+|[A-Z]|[IVX]+)\b", re.I)
_STOCK_HEADING = re.compile(
    r"(?:[0-9IVX]+\.? )?(?:abstract|(?:table of )?contents|summary|preface|foreword|introduction|methods?|results"
    r"|discussion|conclusions?|acknowledge?ments?|references|bibliography|index|glossary)",
    re.IGNORECASE,
)
_NOT_A_HEADING = re.compile(r"https?:|www\.|\S@\S|[,;]$|(?:\. ?){4}|^[(“\"].*[)”\"]$")


def body_style(parts: Sequence[Part], tabled: Sequence[Word]) -> Style | None:
    """That of the running text. On a page without any, it is that of most lines, with the words in tables."""
    prose = [part for part in parts if part.is_prose and part.label == "text" and _is_running_text(part)]
    amounts: Counter[int] = Counter()
    for part in prose:
        amounts[round(part.style.size)] += len(part.text)
    if amounts:
        most = max(amounts.values())
        size = max(size for size, amount in amounts.items() if amount >= min(most, max(_BODY_SHARE * most, 200)))
        return style_of([line for part in prose if round(part.style.size) == size for line in part.lines[:8]])
    if lines := [line for part in parts for line in part.lines] + pieces_of(tabled):
        size = round(median_low(line.size for line in lines))
        return style_of([line for line in lines if round(line.size) == size])
    return None


def _is_running_text(part: Part) -> bool:
    if part.style.bold or markers.is_caption(part.text):
        return False
    return len(part.text) > _MOST_CHARACTERS or part.text.endswith(".")


def with_headings(parts: Sequence[Part], body: Style, first_page: bool) -> list[Part]:
    """The parts are in reading order. A chapter's number on a line of its own joins its heading."""
    shaped = {part for part in parts if part.label == "text" and part.flows and _has_the_shape(part)}
    tagged = {part for part in shaped if tagged_level(part.lines)}
    marked: list[Part] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part in shaped:
            # Where the author tagged headings, what was not tagged needs more to be one.
            by_tags = _ENOUGH if part in tagged else -1 if tagged and element_of(part.lines[0]) else 0
            if _evidence(part, following, body) + by_tags >= _ENOUGH:
                if marked and _is_number_of(marked[-1], part):
                    part = Part.of(marked.pop().lines + part.lines)
                by_number = heading_level(part.text) if markers.SECTION_NUMBER.match(part.text) else None
                part.label, part.level = "section_header", by_number or tagged_level(part.lines) or 1
        marked.append(part)
    if first_page:
        _mark_title([part for part in marked if part.label == "section_header"], body)
    return marked


def _mark_title(headings: Sequence[Part], body: Style) -> None:
    if title := max(headings[:3], key=lambda part: part.style.size, default=None):
        others = max((part.style.size for part in headings if part is not title), default=body.size)
        stands_out = title.style.size > max(_LARGER * others, _MUCH_LARGER * body.size)
        if stands_out and not markers.SECTION_NUMBER.match(title.text):
            title.label, title.level = "title", None


def _is_number_of(number: Part, heading: Part) -> bool:
    em = heading.style.size
    return (
        number.label == "text"
        and bool(markers.SECTION_NUMBER.fullmatch(number.text))
        and number.style.size > _SMALLER * em
        and min(shared_width(number.rect, heading.rect), shared_height(number.rect, heading.rect)) > -2 * em
    )


def _has_the_shape(part: Part) -> bool:
    text = part.text
    letters = sum(map(str.isalpha, text))
    return (
        len(part.lines) <= _MOST_LINES
        and len(text) <= _MOST_CHARACTERS
        and letters >= max(2, 0.4 * len(text))
        and not (markers.BULLET.match(text) or markers.TICK.match(text) or markers.CREDIT.match(text))
        and not _NOT_A_HEADING.search(text)
    )


def _evidence(part: Part, following: Part | None, body: Style) -> float:
    if following and following.label == "text" and following.is_prose and _is_running_text(following):
        body = min(following.style, body, key=lambda style: style.size)
    style, text = part.style, part.text
    scale = style.size / body.size
    number = markers.SECTION_NUMBER.match(text)
    bold = style.bold and not body.bold
    italic = style.italic and not body.italic
    points = 3.0 if scale >= _MUCH_LARGER else 1.5 if scale >= _LARGER else -1.0 if scale < _SMALLER else 0.0
    points += 2 if bold else 1 if italic else 1 * (style.uniform and style.font != body.font and not style.monospace)
    points += 1 * (style.capitals and not body.capitals) + 1 * (style.uniform and _differs(style.colour, body.colour))
    if _DIVISION.match(text) or _STOCK_HEADING.fullmatch(text) or (number and "." in number[0].rstrip(".")):
        points += 1
    elif number and (bold or italic):
        points += 0.5
    if markers.SENTENCE_END.search(text) and text[-1] in ".。":
        points -= 1 if sum(line.width for line in part.lines) < _SHORT * style.size else 2
    points -= 1.5 * text[0].islower() + 0.5 * (len(part.lines) == _MOST_LINES) + 1 * (len(part.breaks) > 1)
    if following is None or following.label in ("page_footer", "footnote"):
        return points - 1
    if following.lines and following.label != "picture":
        if following.style[:-1] == style[:-1] and not number:
            points -= 1
        elif following.style.size > _MUCH_LARGER * style.size and _has_the_shape(following):
            points -= 0 if number or _DIVISION.match(text) else 2.5  # a kicker, over the real heading
        elif following.is_prose and "@" not in following.text and scale >= _SMALLER:
            points += 0.5
    return points


def _differs(colour: int, other: int) -> bool:
    """By more than two blacks do."""
    return any(abs((colour >> shift & 255) - (other >> shift & 255)) > 60 for shift in (0, 8, 16))
