"""Loading a page so that pdfium draws its annotations as a reader sees them. The caller holds pdfium's lock."""

import ctypes
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from pagerush.pdf.bulk import utf16, wide_text
from pagerush.pdf.pdfium import Document, Handle, annotations_of, raw

_ICONS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FILEATTACHMENT, raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_CARET)
_LARGEST_ICON = 48  # points. Viewers' icons have up to 32; a larger appearance is a drawing, and may be a cover.
_USUAL_SIZE, _LEAST_SIZE = 12, 3  # points
_LETTER_WIDTH, _CAPITAL_WIDTH, _LEADING = 0.6, 0.75, 1.2  # ems, with room to spare
_SIZE, _COLOUR = re.compile(r"(\d+\.?\d*)\s+Tf"), re.compile(r"(?:[\d.]+\s+){1,4}(?:g|rg|k)\b")
_GENERATED = b"PagerushGenerated"  # a key on annotations, in memory only


@contextmanager
def viewed_page(document: Document, index: int) -> Iterator[Handle]:
    """Without icons, which a reader moves aside, and without what lies on layers that are off."""
    with document.page(index) as page:
        switched_off, appearances, has_notes = document.sheet(index).switched_off, {}, False
        for number, annotation in annotations_of(page):
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if number in switched_off or (kind in _ICONS and _is_icon(annotation)):
                raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
            elif kind == raw.FPDF_ANNOT_WIDGET:
                appearances[number] = _appearance(annotation)
            elif kind != raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_HasKey(annotation, b"AP"):
                _supply_appearance(annotation, kind)
                has_notes |= kind == raw.FPDF_ANNOT_FREETEXT
        with document.filled(page, bool(appearances) or has_notes):
            for number, annotation in annotations_of(page) if appearances else ():
                if number in appearances and (
                    not appearances[number] or appearances[number] != _appearance(annotation)
                ):
                    _set(annotation, _GENERATED, "yes")
            yield page


def is_generated(annotation: Handle) -> bool:
    """Whether its appearance is not the file's, but made here from its value, with the few fonts that pdfium has."""
    return bool(raw.FPDFAnnot_HasKey(annotation, _GENERATED))


def string_of(annotation: Handle, key: bytes) -> str:
    return wide_text("FPDFAnnot_GetStringValue", annotation, ctypes.create_string_buffer(key))


def label_of(annotation: Handle, kind: int) -> str:
    """What a viewer draws for one that has no appearance: a note's text or a stamp's name."""
    if kind == raw.FPDF_ANNOT_STAMP:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", string_of(annotation, b"Name")).upper()
    return string_of(annotation, b"Contents") if kind == raw.FPDF_ANNOT_FREETEXT else ""


def _is_icon(annotation: Handle) -> bool:
    return not raw.FPDFAnnot_HasKey(annotation, b"AP") or max(_sides(_rect(annotation))) <= _LARGEST_ICON


def _supply_appearance(annotation: Handle, kind: int) -> None:
    """pdfium makes none for a stamp, and does not wrap a note's lines. The type shrinks until all of it fits."""
    if not (label := label_of(annotation, kind)):
        return
    _set(annotation, _GENERATED, "yes")
    style, (width, height) = string_of(annotation, b"DA"), _sides(rect := _rect(annotation))
    size = min(height, (float(found[1]) if (found := _SIZE.search(style)) else 0) or _USUAL_SIZE)
    letter = _CAPITAL_WIDTH if label.isupper() else _LETTER_WIDTH
    while True:
        columns = max(1, int(width / letter / max(size, _LEAST_SIZE)))
        lines = [line for paragraph in label.splitlines() for line in textwrap.wrap(paragraph, columns)]
        if len(lines) * _LEADING * size <= height or size <= _LEAST_SIZE:
            break
        size *= 0.9
    shown = " ".join(f"<{line.encode('cp1252', 'ignore').hex()}> Tj T*" for line in lines)
    start = f"{min(rect.left, rect.right):f} {max(rect.top, rect.bottom) - size:f} Td"
    content = f"BT {' '.join(_COLOUR.findall(style))} /Helv {size:f} Tf {_LEADING * size:f} TL {start} {shown} ET"
    raw.FPDFAnnot_SetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, utf16(content))


def _appearance(annotation: Handle) -> str | None:
    has_one = raw.FPDFAnnot_HasKey(annotation, b"AP")
    return "AP" + wide_text("FPDFAnnot_GetAP", annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL) if has_one else None


def _rect(annotation: Handle) -> Handle:
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    return rect


def _sides(rect: Handle) -> tuple[float, float]:
    return abs(rect.right - rect.left), abs(rect.top - rect.bottom)


def _set(annotation: Handle, key: bytes, value: str) -> None:
    raw.FPDFAnnot_SetStringValue(annotation, key, utf16(value))
