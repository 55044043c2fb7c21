"""The text that a PDF page carries, limited to the part of the page that is shown."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pagerush.document.arrays import Floats, Indices
from pagerush.pdf.bulk import address, each, outputs
from pagerush.pdf.codes import among
from pagerush.pdf.pdfium import Handle, raw

SOFT_HYPHEN = "\u00ad"

# What pdfium puts in place of a hyphen at a line's end. An unmapped glyph can have these codes too.
_may_be_hyphen = among("\x02\ufffe")
_LEFT_OUT = re.compile(r"[\s\0]+")
_LEAST_FOR_A_TURN, _SAMPLES_FOR_A_TURN = 80, 200  # characters; fewer could be a stamp on a scan


class Characters(NamedTuple):
    """pdfium's text page, which is valid under its lock."""

    handle: int
    codes: Indices
    boxes: Floats  # around their outlines, as two corners in the page's coordinates


@contextmanager
def load_characters(page: Handle) -> Iterator[Characters]:
    text_page = raw.FPDFText_LoadPage(page)
    try:
        handle, places = address(text_page), np.arange(raw.FPDFText_CountChars(text_page) if text_page else 0)
        codes = each("FPDFText_GetUnicode", handle, places)
        codes[(codes < 0) | (codes > sys.maxunicode)] = 0
        for index in np.flatnonzero(_may_be_hyphen(codes)).tolist():
            codes[index] = ord(SOFT_HYPHEN) if raw.FPDFText_IsHyphen(text_page, index) == 1 else 0
        boxes = outputs("FPDFText_GetCharBox", handle, places, kind=np.float64, count=4)
        yield Characters(handle, codes, boxes.take([0, 2, 1, 3], axis=1))
    finally:
        if text_page:
            raw.FPDFText_ClosePage(text_page)


def visible_text(page: Handle, characters: Characters, redacted: Iterable[Floats] = ()) -> str:
    """The page's text in content order, but for that in the `redacted` boxes of its own coordinates.

    pdfium's own bounded extraction infers line breaks afresh and loses some, so characters are filtered here.
    """
    shown = raw.FS_RECTF()
    raw.FPDF_GetPageBoundingBox(page, shown)
    valid = characters.codes > 0
    left, bottom, right, top = characters.boxes.compress(valid, axis=0).T
    inside = (right >= shown.left) & (left <= shown.right) & (top >= shown.bottom) & (bottom <= shown.top)
    x, y = (left + right) / 2, (bottom + top) / 2
    for x0, y0, x1, y1 in redacted:
        inside &= ((x - x0) * (x - x1) > 0) | ((y - y0) * (y - y1) > 0)
    text = characters.codes[valid].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    if inside.all():
        return "" if text.isspace() else _tidy(text)
    # White space has no reliable position.
    text = "".join(c if on_page or c.isspace() else "\0" for c, on_page in zip(text, inside.tolist(), strict=True))
    return _tidy(_LEFT_OUT.sub(_separator, text)) if text.replace("\0", "").strip() else ""


def text_turn(page: Handle, characters: Characters) -> int | None:
    """The clockwise degrees that would set the text upright on the rendered page. Mixed directions give 0."""
    count, rotation = len(characters.codes), raw.FPDFPage_GetRotation(page)
    if count < _LEAST_FOR_A_TURN:
        return None
    samples = np.arange(0, count, max(1, count // _SAMPLES_FOR_A_TURN))
    drawn = samples[each("FPDFText_IsGenerated", characters.handle, samples) == 0]
    a, b, *_ = outputs("FPDFText_GetMatrix", characters.handle, drawn, kind=np.float32, fields=6).T
    turns = np.bincount((np.round(np.arctan2(b, a) / (np.pi / 2)).astype(np.intp) - rotation) % 4, minlength=4)
    return 90 * int(turns.argmax()) if turns.max() >= 0.75 * len(drawn) else 0


def _tidy(text: str) -> str:
    # Characters beyond the basic plane can arrive as two surrogates: this joins pairs and drops strays.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace(SOFT_HYPHEN + "\n", SOFT_HYPHEN)


def _separator(gap: re.Match[str]) -> str:
    """What stands for a stretch of text that is left out, with the white space around it."""
    if "\0" not in gap[0]:
        return gap[0]
    return "" if gap.start() == 0 or gap.end() == len(gap.string) else "\n" if "\n" in gap[0] else " "
