"""tesseract's two places in the story of a page. A page that it has not read loads none of their code."""

from pagerush.export.results import PageResult
from pagerush.layout import Layout
from pagerush.layout.upright import layer_turn
from pagerush.models import Model
from pagerush.ocr.words import read_by_tesseract
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.pages.turning import turned


def with_ocr_trusted(page: Page, layout: Layout, options: Options, family: type[Model]) -> Layout:
    """The layout with tesseract's blocks as final wherever they need no model. `page` is not turned."""
    if options.read == "model" or not read_by_tesseract(page.words):
        return layout
    from pagerush.reading.settling.trusting import trusted

    return trusted(turned(page, layer_turn(page, options.rotate)), layout, options, family.scripts)


def with_ocr_settled(
    result: PageResult, upright: Page, layout: Layout | None, options: Options, family: type[Model]
) -> PageResult:
    """The result with the better of the two readers' words, and with what stays in doubt marked for review."""
    # The reply to the user's own prompt need not be the page's text.
    if not (layout and read_by_tesseract(upright.words)) or result.status == "failed" or options.prompt is not None:
        return result
    from pagerush.reading.settling.checking import checked

    return checked(result, upright, layout, options, family.scripts)
