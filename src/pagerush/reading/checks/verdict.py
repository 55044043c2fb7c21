"""The last look at a page beside its reading, after every repair."""

from dataclasses import replace

from pagerush.document import Review
from pagerush.document.blocks import PIXELS_ONLY
from pagerush.document.geometry import Rect
from pagerush.document.review import Content, reviewed
from pagerush.pages import Page
from pagerush.reading.checks.figures import unread_figures
from pagerush.reading.checks.numbers import doubtful_numbers
from pagerush.reading.checks.transcript import is_poor


def with_review(result: Content, upright: Page) -> Content:
    found, whole = list[Review](), Rect(0, 0, *upright.image.size)
    if not any(each.box == whole and each.reason in PIXELS_ONLY for each in result.review):  # else nothing was read
        found += unread_figures(upright, result.blocks)
        found += doubtful_numbers(upright, result.blocks)
        found += [Review("layer_failed", whole)] * upright.layer_failed
        found += [Review("over_limit", whole)] * upright.over_limit
    return reviewed(replace(result, poor_ocr_layer=is_poor(upright.transcript, result)), *found)
