"""The last look at a page beside its reading, after every repair."""

from dataclasses import replace

from pagerush.document import Review
from pagerush.pages import Page
from pagerush.verify.figures import unread_figures
from pagerush.verify.review import Content, reviewed
from pagerush.verify.transcript import is_poor


def with_review(result: Content, upright: Page) -> Content:
    found = list(unread_figures(upright, result.blocks))
    if upright.layer_failed and not any(each.reason == "layout_failed" for each in result.review):
        found.append(Review("layer_failed", (0, 0, *upright.image.size)))
    return reviewed(replace(result, poor_ocr_layer=is_poor(upright.transcript, result)), *found)
