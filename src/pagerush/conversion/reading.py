"""The story of a page. `read_page` tells it, and every front drives that one generator."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pagerush.blocks import Block
from pagerush.conversion.queries import Asking, Query, Reply
from pagerush.document import Usage
from pagerush.errors import UsageError
from pagerush.export.figures import crop_figures
from pagerush.options import Options
from pagerush.pages import Page, is_blank
from pagerush.pages.turning import turn_box, turned
from pagerush.regions import Detector, Region, assemble, select
from pagerush.results import PageResult
from pagerush.verify.comparison import compare
from pagerush.verify.confidence import scored
from pagerush.verify.repeats import without_repeats

# A loop usually starts from a near tie between two tokens, which a small change to the pixels can decide otherwise.
_RETRY_SCALES = (1.1, 1.2)
_CONVINCING = 0.95  # a confidence at which no other way up is tried
_LEAST_CONTRAST = 16  # of 255. The test for a blank page is scaled to a page, and could pass over a crop of one digit.
_WORST_FIRST = ("failed", "looped", "truncated", "ok")


def read_page(page: Page, options: Options, detector: Callable[[], Detector] | None = None) -> Asking[PageResult]:
    """With a `detector`, the model reads the page region by region."""
    if is_blank(page.image):
        return blank_result(page)

    # Try each likely way up, until one convinces.
    tries: list[PageResult] = []
    for turn in options.turns(page):
        query = Query(turned(page, turn), turn)
        tries.append((yield from _read_regions(query, detector()) if detector else _read_whole(query)))
        best = max(tries, key=_merit)
        if best.status == "failed" or _merit(best) >= (True, _CONVINCING):
            break
    upright = turned(page, best.rotation)

    # After a loop, read it again a little larger. Only a clean reading replaces the first.
    for scale in () if detector else _RETRY_SCALES:
        if not best.status == tries[-1].status == "looped":
            break
        try:
            tries.append((yield from _read_whole(Query(upright, best.rotation, scale=scale))))
        except UsageError:  # the larger image does not fit the context
            break
        best = tries[-1] if tries[-1].complete else best

    # Check it against the text layer. An incomplete page keeps its repeats, as the evidence.
    blocks = without_repeats(best.blocks) if best.complete else best.blocks
    comparison = None if best.status == "failed" else compare(blocks, upright.words)
    figures = crop_figures(upright.image, blocks) if options.figures else {}
    usage = sum((each.usage for each in tries), Usage())
    return turned_back(replace(best, blocks=blocks, comparison=comparison, figures=figures, usage=usage))


def _read_whole(query: Query) -> Asking[PageResult]:
    [reply] = yield [query]
    return _result(query, [reply], reply.blocks)


def _read_regions(whole: Query, detector: Detector) -> Asking[PageResult]:
    """Pictures and blank crops need no query. A page on which nothing is found is read as one region."""
    image, start = whole.page.image, time.perf_counter()
    regions = select(detector(image), *image.size) or [Region("page", (0, 0, *image.size))]
    queries = {region: replace(whole, task=region.task, box=region.box) for region in regions if region.task}
    inked = [region for region, query in queries.items() if _contrast(query) >= _LEAST_CONTRAST]
    replies = yield [queries[region] for region in inked]
    found = {region: reply.blocks for region, reply in zip(inked, replies, strict=True)}
    parts = [(region, found.get(region, [])) for region in regions]
    result = _result(whole, replies, parts[0][1] if regions[0].label == "page" else assemble(parts, image.height))
    return replace(result, usage=replace(result.usage, seconds=round(time.perf_counter() - start, 3)))


def _contrast(query: Query) -> int:
    return int(np.ptp(np.asarray(query.image().convert("L"))))


def _result(query: Query, replies: Sequence[Reply], blocks: Sequence[Block]) -> PageResult:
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


def _merit(result: PageResult) -> tuple[bool, float]:
    """Ranks readings. Any without a loop comes first, because repeated tokens have a very high confidence."""
    return result.status in ("ok", "truncated") and not result.loops_recovered, result.confidence or 0


def blank_result(page: Page) -> PageResult:
    return PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)


def turned_back(result: PageResult) -> PageResult:
    """With its boxes on the page as the file has it."""
    size = result.width, result.height
    blocks = [replace(b, box=b.box and turn_box(b.box, size, -result.rotation)) for b in result.blocks]
    width, height = size[::-1] if result.rotation % 180 else size
    return replace(result, width=width, height=height, blocks=blocks)
