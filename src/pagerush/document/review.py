"""The last word on a page: what is unread or in doubt, besides what its readers have found, and how to say it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from pagerush.document import PageContent, Review
from pagerush.document.blocks import PIXELS_ONLY, Block
from pagerush.document.confidence import SOUND_TABLE
from pagerush.document.content import Concern, Omission
from pagerush.document.geometry import Box, Rect, area, common

Content = TypeVar("Content", bound=PageContent)

_UNSURE = 0.85  # a page's confidence
_LEAST_REPEAT = 80  # characters. A form repeats its labels, and a page seldom a whole line of prose.
_SAME_PLACE = 0.5  # of a box's area, within one that is listed already
_PROBLEMS = {
    "truncated": "cut off at the token limit; raise --max-tokens if you set it, or split the page",
    "looped": "the model repeated itself, so text may be wrong or missing; try another --dpi",
}
_NO_MODEL = "as the model did not read it"
_WORDING: dict[str, str] = {
    "unread_text": "some text was not read",
    "lost_table": "a table was not read",
    "figure_text": "a figure has text that was not read",
    "doubtful_text": "some text may be misread",
    "doubtful_table": "a table may have wrong cells",
    "possible_table": "text in columns may be a table",
    "doubtful_order": "the order of its text is in doubt",
    "low_confidence": "much of the page may be misread",
    "incomplete": "the page is incomplete",
    "over_limit": "it has more tables, links, fields or footnotes than are looked for, so some are plain text",
    "unplaced_text": "some words may be out of order",
    "no_text": "it is not blank, and no text was read on it",
    "layer_failed": "the file's own text could not be extracted, so nothing checked the reading",
    "formula": f"a formula may be wrong, {_NO_MODEL}",
    "inline_formula": f"a formula within the text may be wrong, {_NO_MODEL}",
    "table": f"a table may have wrong rows or columns, {_NO_MODEL}",
    "picture_of_text": f"text in a picture may be missing, {_NO_MODEL}",
    "outlined_text": f"text that is drawn as shapes may be missing, {_NO_MODEL}",
    "garbled_text": f"text that the file garbles may be missing, {_NO_MODEL}",
    "scan": f"the text of this scan may be missing, {_NO_MODEL}",
    "layout_failed": f"text that could not be laid out may be missing, {_NO_MODEL}",
}
_LONGEST_QUOTE, _MOST_QUOTES = 40, 5  # characters and quotations, so that a page takes a line or two

MAY_LACK_TEXT = frozenset({"unread_text", "lost_table", "figure_text", "no_text", "incomplete", *PIXELS_ONLY})
"""The reasons that are about text which is not there. The others are about text which may be wrong."""


class OmissionWords(NamedTuple):
    name: str
    proof: str


OMISSIONS: dict[Omission, OmissionWords] = {
    "page_number": OmissionWords("page number", "it counts the pages"),
    "running_header": OmissionWords(
        "header or footer", "other pages have it in the same place, or it repeats a heading"
    ),
    "line_number": OmissionWords("line numbers", "the numbers count the lines"),
    "watermark": OmissionWords("watermark", "it is pale, and is tiled, or slants and stands on all the pages nearby"),
    "repeated_header": OmissionWords("repeated table header", "the table has the same words on an earlier page"),
    "continued": OmissionWords("“continued” notice", "it only says that a table or a listing goes on"),
}


def reviewed(page: Content, *found: Review) -> Content:
    """With these places, and those that its status and its blocks show. A place is listed for one reason."""
    return reviewed_at(page, (*found, *_doubts(page)))


def reviewed_at(page: Content, found: Sequence[Review]) -> Content:
    review = list(page.review)
    for new in found:
        if not any(_repeats(new, old, page) for old in review):
            review.append(new)
    return replace(page, review=tuple(review))


def problem(page: PageContent) -> str | None:
    """Why the page is incomplete, if it is."""
    return None if page.complete else page.error or _PROBLEMS.get(page.status, page.status)


def wording(reason: str, *excerpts: str) -> str:
    """For places that have one reason, with an excerpt for each, which may be empty. A garbled one is not quoted."""
    legible = (each for each in excerpts if each.strip() and "\ufffd" not in each[:_LONGEST_QUOTE])
    if not (quotes := list(map(quoted, legible))[:_MOST_QUOTES]):
        return _WORDING[reason] + f" ({len(excerpts)} places)" * (len(excerpts) > 1)
    *others, last = quotes + [f"{len(excerpts) - len(quotes)} more"] * (len(excerpts) > len(quotes))
    listed = f"{', '.join(others)} and {last}" if others else last
    if reason == "doubtful_text":
        return f"{listed} may be misread"
    return f"near {listed}, {_WORDING[reason]}" if reason in MAY_LACK_TEXT else f"{_WORDING[reason]}: {listed}"


def quoted(text: str) -> str:
    """Its beginning, on one line."""
    if len(text := " ".join(text.split())) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE].rsplit(" ", 1)[0] + "…"
    return f"“{text}”"


def refusal(marked: Mapping[int, Sequence[Review]]) -> str:
    """Why a strict caller does not take a document with these pages."""
    number, review = next(iter(marked.items()))
    reasons = ", ".join(dict.fromkeys(each.reason for each in review))
    more = f", as {'are' if len(marked) > 2 else 'is'} {len(marked) - 1} more" * (len(marked) > 1)
    return f"page {number} is marked for review ({reasons}){more}; check each page's review, or do without strict"


def _doubts(page: PageContent) -> Iterator[Review]:
    if not page.complete:
        yield Review("incomplete", _whole(page))
    elif page.status == "ok" and not page.review and not any(map(_is_content, page.blocks)):
        yield Review("no_text", _whole(page))
    if page.confidence is not None and page.confidence < _UNSURE:
        yield Review("low_confidence", _whole(page))
    seen: set[str] = set()
    for block in page.blocks:
        if block.source == "model" and (reason := _doubt(block, seen)):
            yield Review(reason, block.box or _whole(page))
        elif block.fit < SOUND_TABLE:
            yield Review("doubtful_table", block.box or _whole(page))
        seen.add(block.text)


def _doubt(block: Block, earlier: set[str]) -> Concern | None:
    if block.label == "table" and not block.text.strip():
        return "lost_table"
    return "doubtful_text" if len(block.text) >= _LEAST_REPEAT and block.text in earlier else None


def _is_content(block: Block) -> bool:
    """A picture that the file itself places may be all that a page has."""
    return bool(block.text.strip()) or block.source != "model"


def _repeats(new: Review, old: Review, page: PageContent) -> bool:
    if _whole(page) in (new.box, old.box):
        return new == old
    return area(common(new.box, old.box)) > _SAME_PLACE * area(new.box)


def _whole(page: PageContent) -> Box:
    return Rect(0, 0, page.width, page.height)
