"""The text that a PDF page carries, limited to the part of the page that is shown."""

import ctypes
import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from pagerush.pages.layer import Word
from pagerush.pages.pdfium import Handle, raw

SOFT_HYPHEN = "\u00ad"

# What pdfium puts in place of a hyphen at a line's end. An unmapped glyph can have these codes too.
_HYPHEN_CODES = (0x0002, 0xFFFE)
_LEAST_FOR_A_TURN, _SAMPLES_FOR_A_TURN = 80, 200  # characters; fewer could be a stamp on a scan


def visible_text(page: Handle) -> str:
    """The page's text in content order. The caller holds pdfium's lock.

    pdfium's own bounded extraction infers line breaks afresh and loses some, so characters are filtered here.
    """
    with _text_page(page) as text_page:
        return _tidy(_join(character for _, character in _characters(page, text_page)))


def placed_words(page: Handle, width: int, height: int) -> list[Word]:
    """The same text word by word, on a page rendered at this size."""
    spans: list[list[int]] = []
    texts: list[str] = []
    with _text_page(page) as text_page:
        for index, character in _characters(page, text_page):
            if character and not character.isspace():
                if not texts or texts[-1][-1].isspace() or texts[-1][-1] == SOFT_HYPHEN:
                    texts.append("")
                    spans.append([index, index])
                spans[-1][1] = index
            if character and texts:
                texts[-1] += character
        return [_word(page, text_page, (width, height), _tidy(t), *span) for t, span in zip(texts, spans, strict=True)]


def _word(page: Handle, text_page: Handle, pixels: tuple[int, int], text: str, first: int, last: int) -> Word:
    rect, matrix, name = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    x, y, corners = ctypes.c_int(), ctypes.c_int(), []
    for index in (first, last):
        raw.FPDFText_GetLooseCharBox(text_page, index, rect)
        for corner in ((rect.left, rect.top), (rect.right, rect.bottom)):
            raw.FPDF_PageToDevice(page, 0, 0, *pixels, 0, *corner, x, y)
            corners.append((x.value, y.value))
    xs, ys = zip(*corners, strict=True)
    raw.FPDFText_GetMatrix(text_page, first, matrix)
    raw.FPDFText_GetFontInfo(text_page, first, name, len(name), None)
    scale = math.hypot(matrix.c, matrix.d) * pixels[0] / raw.FPDF_GetPageWidthF(page)
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text_page, first))
    box, font = (min(xs), min(ys), max(xs), max(ys)), name.value.decode(errors="replace").rpartition("+")[2]
    size = abs(raw.FPDFText_GetFontSize(text_page, first)) * scale
    visible = mode not in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
    return Word(text, sum(xs[:2]) / 2, sum(ys[:2]) / 2, box, font, size, "visible" if visible else "hidden")


def text_turn(page: Handle) -> int | None:
    """The clockwise degrees that would set the text upright on the rendered page. Mixed directions give 0."""
    turns: Counter[int] = Counter()
    matrix = raw.FS_MATRIX()
    with _text_page(page) as text_page:
        count = raw.FPDFText_CountChars(text_page) if text_page else 0
        if count < _LEAST_FOR_A_TURN:
            return None
        for index in range(0, count, max(1, count // _SAMPLES_FOR_A_TURN)):
            if raw.FPDFText_IsGenerated(text_page, index) == 0 and raw.FPDFText_GetMatrix(text_page, index, matrix):
                angle = math.atan2(matrix.b, matrix.a)
                quarters = round(angle / (math.pi / 2)) if math.isfinite(angle) else 0
                turns[(quarters - raw.FPDFPage_GetRotation(page)) % 4 * 90] += 1
    return next((turn for turn, found in turns.items() if found >= 0.75 * turns.total()), 0)


@contextmanager
def _text_page(page: Handle) -> Iterator[Handle]:
    text_page = raw.FPDFText_LoadPage(page)
    try:
        yield text_page
    finally:
        if text_page:
            raw.FPDFText_ClosePage(text_page)


def _tidy(text: str) -> str:
    # Characters beyond the basic plane can arrive as two surrogates: this joins pairs and drops strays.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace(SOFT_HYPHEN + "\n", SOFT_HYPHEN)


def _characters(page: Handle, text_page: Handle) -> Iterator[tuple[int, str | None]]:
    """Each index and its character, with None for one outside the page. White space has no reliable position."""
    shown = raw.FS_RECTF()
    raw.FPDF_GetPageBoundingBox(page, shown)
    x0, x1, y0, y1 = shown.left, shown.right, shown.bottom, shown.top
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    for index in range(raw.FPDFText_CountChars(text_page) if text_page else 0):
        code = raw.FPDFText_GetUnicode(text_page, index)
        if code in _HYPHEN_CODES:
            code = ord(SOFT_HYPHEN) if raw.FPDFText_IsHyphen(text_page, index) == 1 else 0
        if not 0 < code <= sys.maxunicode:
            continue
        character = chr(code)
        if character.isspace():
            yield index, character
        else:
            raw.FPDFText_GetCharBox(text_page, index, left, right, bottom, top)
            inside = right.value >= x0 and left.value <= x1 and top.value >= y0 and bottom.value <= y1
            yield index, character if inside else None


def _join(characters: Iterator[str | None]) -> str:
    """Keep white space as it is, except that one separator stands for a stretch of hidden text."""
    parts: list[str] = []
    gap, hidden = "", False
    for character in characters:
        if character is None:
            hidden = True
        elif character.isspace():
            gap += character
        else:
            if hidden:
                gap = "" if not parts else "\n" if "\n" in gap else " "
            parts.append(gap + character)
            gap, hidden = "", False
    return "".join(parts) + ("" if hidden or not parts else gap)
