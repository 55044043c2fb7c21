"""A page's form fields, and the annotations that change what its text means."""

import ctypes
from typing import NamedTuple

import numpy as np

from pagerush.pages.bulk import Floats, address, outputs, wide_text
from pagerush.pages.canvas import Canvas, moved_boxes, shared_boxes
from pagerush.pages.ink import Mask
from pagerush.pages.layer import Field, Rect
from pagerush.pages.pdfium import NOT_SHOWN, Handle, raw

_NOTES = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_MOST_MARKUP = 256  # that each tick is checked against
_LEAST_CONTRAST = 8  # of 255
_EDGE = 0.15  # of a field's lesser side, which its border may take


class Annotations(NamedTuple):
    fields: list[Field]
    strikeouts: list[Rect]
    redactions: list[Rect]  # marked, but with the text still in the file
    markup: list[Rect]  # whatever else is drawn over the page, and may cover a field
    notes: set[Rect]  # the boxes of the fields that are typed notes and stamps
    drawn: set[Rect]  # and of those whose text must be read from their appearance

    def is_marked_up(self, box: Rect) -> bool:
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        return any(left < x < right and top < y < bottom for left, top, right, bottom in self.markup[:_MOST_MARKUP])


def read_annotations(canvas: Canvas) -> Annotations:
    found = Annotations([], [], [], [], set(), set())
    for index in range(raw.FPDFPage_GetAnnotCount(canvas.page)):
        if not (annotation := raw.FPDFPage_GetAnnot(canvas.page, index)):
            continue
        try:
            kind, shown = raw.FPDFAnnot_GetSubtype(annotation), not raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN
            if kind == raw.FPDF_ANNOT_REDACT:
                found.redactions.extend(marked_boxes(canvas, annotation))
            elif shown and kind == raw.FPDF_ANNOT_STRIKEOUT:
                found.strikeouts.extend(marked_boxes(canvas, annotation))
            elif shown and kind in (raw.FPDF_ANNOT_WIDGET, *_NOTES):
                _add_field(found, canvas, annotation, kind)
            if shown and kind not in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                found.markup.extend(map(tuple, _bounds(canvas, annotation).tolist()))
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    boxes = np.array([field.box for field in found.fields]).reshape(-1, 4)
    covered = within((boxes[:, :2] + boxes[:, 2:]) / 2, found.redactions)
    return found._replace(fields=[field for field, gone in zip(found.fields, covered, strict=True) if not gone])


def within(points: Floats, boxes: list[Rect]) -> Mask:
    """Whether each point lies in one of the boxes."""
    found = np.zeros(len(points), bool)
    if boxes:
        order = points[:, 1].argsort()
        xs, ys = points[order].T
        for left, top, right, bottom in boxes:
            band = slice(*ys.searchsorted([top, bottom]))
            found[order[band][(left <= xs[band]) & (xs[band] <= right)]] = True
    return found


def _bounds(canvas: Canvas, annotation: Handle) -> Floats:
    return moved_boxes(outputs("FPDFAnnot_GetRect", [address(annotation)], kind=np.float32, fields=4), canvas.matrix)


def marked_boxes(canvas: Canvas, annotation: Handle) -> list[Rect]:
    """The box of each line that it marks."""
    if not (lines := range(raw.FPDFAnnot_CountAttachmentPoints(annotation))):
        return list(map(tuple, _bounds(canvas, annotation).tolist()))
    quads = outputs("FPDFAnnot_GetAttachmentPoints", address(annotation), lines, kind=np.float32, fields=8)
    corners = quads.reshape(-1, 4, 2)
    return list(map(tuple, moved_boxes(np.hstack([corners.min(axis=1), corners.max(axis=1)]), canvas.matrix).tolist()))


def _add_field(found: Annotations, canvas: Canvas, annotation: Handle, kind: int) -> None:
    if not (field := _field(canvas, annotation, kind)):
        return
    is_note = kind in _NOTES
    has_appearance = raw.FPDFAnnot_HasKey(annotation, b"AP")
    if has_appearance and (field.value or (is_note and not is_plain(canvas, field.box))):
        found.drawn.add(field.box)
    elif is_note and not field.value:
        return
    found.fields.append(field)
    if is_note:
        found.notes.add(field.box)


def _field(canvas: Canvas, annotation: Handle, kind: int) -> Field | None:
    box = tuple(shared_boxes(_bounds(canvas, annotation)[0], np.array((0, 0, *canvas.size))).tolist())
    if min(box[2] - box[0], box[3] - box[1]) < 1:
        return None
    if kind in _NOTES:
        # What a stamp holds is a comment on it.
        typed = _string(annotation, b"Contents") if kind == raw.FPDF_ANNOT_FREETEXT else ""
        return Field("text", box, _shown(canvas, box, typed))
    if not canvas.forms:
        return None
    widget = (canvas.forms, annotation)
    kind = raw.FPDFAnnot_GetFormFieldType(*widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        # The appearance state is what is drawn, whatever the value is.
        state = _string(annotation, b"AS")
        return Field("tick", box, checked=state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(*widget)))
    value = wide_text("FPDFAnnot_GetFormFieldValue", *widget)
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        chosen = [n for n in range(raw.FPDFAnnot_GetOptionCount(*widget)) if raw.FPDFAnnot_IsOptionSelected(*widget, n)]
        labels = ", ".join(wide_text("FPDFAnnot_GetOptionLabel", *widget, n) for n in chosen)
        return Field("choice", box, _shown(canvas, box, labels or value))
    if (
        kind != raw.FPDF_FORMFIELD_TEXTFIELD
        or raw.FPDFAnnot_GetFormFieldFlags(*widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return None
    return Field("text", box, _shown(canvas, box, value))


def _string(annotation: Handle, key: bytes) -> str:
    return wide_text("FPDFAnnot_GetStringValue", annotation, ctypes.create_string_buffer(key))


def _shown(canvas: Canvas, box: Rect, value: str) -> str:
    return "" if not value.strip() or is_plain(canvas, box) else "\n".join(value.strip().splitlines())


def is_plain(canvas: Canvas, box: Rect) -> bool:
    """Whether the inside of the box is of one colour, as with white text or under a black bar."""
    left, top, right, bottom = box
    edge = min(_EDGE * min(right - left, bottom - top), 2 * canvas.scale)
    inside = canvas.pixels[round(top + edge) : round(bottom - edge), round(left + edge) : round(right - edge)]
    return not inside.size or not (abs(inside.astype(np.int16) - inside[0, 0]) >= _LEAST_CONTRAST).any()
