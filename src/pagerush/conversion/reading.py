"""The story of a page. `read_page` tells it, and every front drives that one generator."""

from collections.abc import Callable
from dataclasses import replace

from pagerush.conversion.layer_reading import read_layer, read_passed_over
from pagerush.conversion.model_reading import blank_result, read_regions, read_whole
from pagerush.conversion.queries import Asking, Query
from pagerush.document import Usage
from pagerush.errors import UsageError
from pagerush.export.figures import crop_figures
from pagerush.layout import Layout
from pagerush.layout.upright import layer_turn
from pagerush.models import Model
from pagerush.options import Options
from pagerush.pages import Page, is_blank
from pagerush.pages.turning import turn_box, turned
from pagerush.regions import Detector
from pagerush.results import PageResult
from pagerush.verify.comparison import compare
from pagerush.verify.repeats import without_repeats

# A loop usually starts from a near tie between two tokens, which a small change to the pixels can decide otherwise.
_RETRY_SCALES = (1.1, 1.2)
_CONVINCING = 0.95  # a confidence at which no other way up is tried


def read_page(
    page: Page,
    layout: Layout | None,
    options: Options,
    family: type[Model],
    detector: Callable[[], Detector] | None = None,
) -> Asking[PageResult]:
    """`layout` is that of the text layer, made beside the renderer. Without one, the model's reading stands alone."""
    if not any(word.visibility == "visible" for word in page.words) and is_blank(page.image):
        return blank_result(page)

    # Take what the text layer gives, and ask the model about the regions that it cannot.
    if layout and options.read != "model" and (options.read == "text" or not layout.reason):
        query = Query(turned(page, turn := layer_turn(page, options.rotate)), turn)
        return _finished((yield from read_layer(query, layout, family, options.read != "text")), query.page, options)

    # Else the model reads it all, whole or by a detector's regions. Try each likely way up, until one convinces.
    tries: list[PageResult] = []
    for turn in options.turns(page):
        query = Query(turned(page, turn), turn)
        tries.append((yield from read_regions(query, detector()) if detector else read_whole(query)))
        best = max(tries, key=_merit)
        if best.status == "failed" or _merit(best) >= (True, _CONVINCING):
            break
    upright = turned(page, best.rotation)

    # After a loop, read it again a little larger. Only a clean reading replaces the first.
    for scale in () if detector else _RETRY_SCALES:
        if not best.status == tries[-1].status == "looped":
            break
        try:
            tries.append((yield from read_whole(Query(upright, best.rotation, scale=scale))))
        except UsageError:  # the larger image does not fit the context
            break
        best = tries[-1] if tries[-1].complete else best

    # Check it against the text layer. An incomplete page keeps its repeats, as the evidence.
    best = replace(best, usage=sum((each.usage for each in tries), Usage()))
    best = replace(best, blocks=without_repeats(best.blocks)) if best.complete else best
    if layout and options.read != "model":
        best = yield from read_passed_over(Query(upright, best.rotation), layout, best)
    witness = [word for word in upright.words if word.visibility != "hidden"]
    best = replace(best, comparison=None if best.status == "failed" else compare(best.blocks, witness))
    return _finished(best, upright, options)


def _finished(result: PageResult, upright: Page, options: Options) -> PageResult:
    return turned_back(replace(result, figures=crop_figures(upright.image, result.blocks) if options.figures else {}))


def _merit(result: PageResult) -> tuple[bool, float]:
    """Ranks readings. Any without a loop comes first, because repeated tokens have a very high confidence."""
    return result.status in ("ok", "truncated") and not result.loops_recovered, result.confidence or 0


def turned_back(result: PageResult) -> PageResult:
    """With its boxes on the page as the file has it."""
    size = result.width, result.height
    blocks = [replace(b, box=b.box and turn_box(b.box, size, -result.rotation)) for b in result.blocks]
    review = tuple(replace(each, box=turn_box(each.box, size, -result.rotation)) for each in result.review)
    width, height = size[::-1] if result.rotation % 180 else size
    return replace(result, width=width, height=height, blocks=blocks, review=review)
