"""One try of the model at a whole page: in one query, or region by region."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from pagerush.document import Usage
from pagerush.document.blocks import Block
from pagerush.document.confidence import scored
from pagerush.document.geometry import Rect
from pagerush.export.results import PageResult
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.reading.queries import Asking, Query, Reply
from pagerush.regions import Detector, Region, assemble, select

if TYPE_CHECKING:
    from pagerush.reading.way_up import Upright

_LEAST_CONTRAST = 16  # of 255. The test for a blank page is scaled to a page, and could pass over a crop of one digit.
_WORST_FIRST = ("failed", "looped", "truncated", "ok")


def read_upright(
    page: Page, options: Options, detector: Callable[[], Detector] | None, expected: Sequence[Block] = ()
) -> "Asking[tuple[Upright | None, PageResult]]":
    """The page the right way up, whole or by a detector's regions, without its loops. A blank one has no way up."""
    from pagerush.reading.checks.repeats import said_once
    from pagerush.reading.way_up import find_way_up  # these would slow the start of a plain letter

    probes: list[Reply] = []
    upright = yield from find_way_up(page, options, probes)
    if upright is None:
        result = blank_result(page)
    else:
        whole = replace(upright.whole, expected=expected)
        result = yield from read_regions(replace(whole, room=None), detector()) if detector else read_whole(whole)
        blocks, removed = said_once(result.blocks, upright.lettering, looped=result.status == "looped")
        result = replace(result, blocks=blocks, removed=tuple(removed))
    return upright, replace(result, usage=sum((probe.usage for probe in probes), result.usage))


def read_whole(query: Query) -> Asking[PageResult]:
    [reply] = yield [query]
    return result_of(query, [reply], reply.blocks)


def read_regions(whole: Query, detector: Detector) -> Asking[PageResult]:
    """Pictures and blank crops need no query. A page on which nothing is found is read as one region."""
    image, start = whole.page.image, time.perf_counter()
    regions = select(detector(image), *image.size) or [Region("page", Rect(0, 0, *image.size))]
    queries = {region: replace(whole, task=region.task, box=region.box) for region in regions if region.task}
    inked = [region for region, query in queries.items() if _contrast(query.image()) >= _LEAST_CONTRAST]
    replies = yield [queries[region] for region in inked]
    found = {region: reply.blocks for region, reply in zip(inked, replies, strict=True)}
    parts = [(region, found.get(region, [])) for region in regions]
    result = result_of(whole, replies, parts[0][1] if regions[0].label == "page" else assemble(parts, image.height))
    return replace(result, usage=replace(result.usage, seconds=round(time.perf_counter() - start, 3)))


def _contrast(image: Image) -> int:
    return int(np.ptp(np.asarray(image.convert("L"))))


def result_of(query: Query, replies: Sequence[Reply], blocks: Sequence[Block]) -> PageResult:
    """The page that these replies make. It has the status of the worst of them."""
    done = [reply.completion for reply in replies]
    return replace(
        blank_result(query.page),
        status=min((reply.status for reply in replies), key=_WORST_FIRST.index, default="ok"),
        raw="\n\n".join(each.text for each in done),
        blocks=scored(blocks, [score for each in done for score in (*each.scores, (b"", 1.0))]),
        usage=sum((reply.usage for reply in replies), Usage()),
        error=next((each.error for each in done if each.error), None),
        loops_recovered=sum(each.loops_recovered for each in done),
        rotation=query.turn,
    )


def blank_result(page: Page) -> PageResult:
    return PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)
