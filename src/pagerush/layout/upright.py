"""Laying out a page whichever way up its file has it."""

from pagerush.layout.result import Layout
from pagerush.pages.source import Page
from pagerush.pages.turning import turned


def layer_turn(page: Page, rotate: str | int) -> int:
    """The clockwise degrees at which the text layer is laid out. `rotate` is the option of that name."""
    return page.text_turn or 0 if rotate == "auto" else int(rotate)


def lay_out_upright(page: Page, rotate: str | int) -> Layout:
    """The boxes refer to the turned page."""
    from pagerush.layout.page import lay_out  # the process that only names this function need not load it

    return lay_out(turned(page, layer_turn(page, rotate))) if page.dpi else Layout([], "scan")
