"""One try of the model at a whole page: in one query, or region by region."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL.Image import Image

from pagerush.blocks import Block
from pagerush.conversion.queries import Asking, Query, Reply
from pagerush.document import Usage
from pagerush.errors import UsageError
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.pages.turning import turned
from pagerush.regions import Detector, Region, assemble, select
from pagerush.results import PageResult
from pagerush.verify.confidence import scored
from pagerush.verify.repeats import without_repeats

_LEAST_CONTRAST = 16  # of 255. The test for a blank page is scaled to a page, and could pass over a crop of one digit.
_WORST_FIRST = ("failed", "looped", "truncated", "ok")
# A loop usually starts from a near tie between two tokens, which a small change to the pixels can decide otherwise.
_RETRY_SCALES = (1.1, 1.2)
_CONVINCING = 0.95  # a confidence at which no other way up is tried


def read_upright(page: Page, options: Options, detector: Callable[[], Detector] | None) -> Asking[PageResult]:
    """Whole or by a detector's regions, in each likely way up until one convinces."""
    tries: list[PageResult] = []
    for turn in options.turns(page):
        query = Query(turned(page, turn), turn)
        tries.append((yield from read_regions(query, detector()) if detector else read_whole(query)))
        best = max(tries, key=_merit)
        if best.status == "failed" or _merit(best) >= (True, _CONVINCING):
            break

    # After a loop, read it again a little larger. Only a clean reading replaces the first.
    for scale in () if detector else _RETRY_SCALES:
        if not best.status == tries[-1].status == "looped":
            break
        try:
            tries.append((yield from read_whole(Query(turned(page, best.rotation), best.rotation, scale=scale))))
        except UsageError:  # the larger image does not fit the context
            break
        best = tries[-1] if tries[-1].complete else best

    best = replace(best, usage=sum((each.usage for each in tries), Usage()))
    return replace(best, blocks=without_repeats(best.blocks)) if best.complete else best


def _merit(result: PageResult) -> tuple[bool, float]:
    """Ranks readings. Any without a loop comes first, because repeated tokens have a very high confidence."""
    return result.status in ("ok", "truncated") and not result.loops_recovered, result.confidence or 0


def read_whole(query: Query) -> Asking[PageResult]:
    [reply] = yield [query]
    return result_of(query, [reply], reply.blocks)


def read_regions(whole: Query, detector: Detector) -> Asking[PageResult]:
    """Pictures and blank crops need no query. A page on which nothing is found is read as one region."""
    image, start = whole.page.image, time.perf_counter()
    regions = select(detector(image), *image.size) or [Region("page", (0, 0, *image.size))]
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
    """A page is as good as its worst reply."""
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
