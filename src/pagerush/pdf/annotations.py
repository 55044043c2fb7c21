"""A page's form fields, and the annotations that change what its text means."""

import ctypes
from dataclasses import dataclass
from dataclasses import field as default

import numpy as np
from numpy.typing import NDArray

from pagerush.document.geometry import Rect
from pagerush.document.layer import Field
from pagerush.pdf.bulk import address, each, wide_text
from pagerush.pdf.canvas import Canvas, moved, rects, shared_boxes
from pagerush.pdf.marks import bounds, marked_places
from pagerush.pdf.objects import with_descendants
from pagerush.pdf.pdfium import NOT_SHOWN, Handle, annotations_of, raw
from pagerush.pdf.viewing import is_generated, label_of, string_of

_NOTES = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_NO_COVERS = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_HIGHLIGHT)
_LEAST_CONTRAST = 8  # of 255
_EDGE = 0.15  # of a field's lesser side, which its border may take


@dataclass
class Annotations:
    fields: list[Field] = default(default_factory=list)
    strikeouts: list[Rect] = default(default_factory=list)
    markup: list[Rect] = default(default_factory=list)  # whatever is drawn over the page, and may cover a field
    pictures: list[Rect] = default(default_factory=list)  # stamps and signatures that draw no text
    notes: set[Rect] = default(default_factory=set)  # the boxes of the fields that are nothing without text
    generated: set[Rect] = default(default_factory=set)  # and of those whose appearance was made from their value
    has_text: bool = False  # some appearance draws text


def read_annotations(canvas: Canvas) -> Annotations:
    found = Annotations()
    for _, annotation in annotations_of(canvas.page):
        if raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN:
            continue
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_HasKey(annotation, b"AP"):
            continue
        objects = each("FPDFAnnot_GetObject", address(annotation), np.arange(raw.FPDFAnnot_GetObjectCount(annotation)))
        has_text = raw.FPDF_PAGEOBJ_TEXT in each("FPDFPageObj_GetType", with_descendants(objects)[0])
        found.has_text |= has_text
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.strikeouts += marked_boxes(canvas, annotation)
        elif kind in (raw.FPDF_ANNOT_WIDGET, *_NOTES):
            _add_field(found, canvas, annotation, kind, len(objects) > 0 and not has_text)
        if kind not in _NO_COVERS:
            found.markup += filter(None, [_box(canvas, annotation)])
    return found


def marked_boxes(canvas: Canvas, annotation: Handle) -> list[Rect]:
    """The box of each line that it marks."""
    return rects(moved(marked_places(annotation), canvas.matrix))


def _box(canvas: Canvas, annotation: Handle) -> Rect | None:
    """The part of it that is on the page."""
    box = shared_boxes(moved(bounds(annotation), canvas.matrix)[0], np.array((0, 0, *canvas.size)))
    return Rect(*box.tolist()) if (box[2:] - box[:2]).min() >= 1 else None


def _add_field(found: Annotations, canvas: Canvas, annotation: Handle, kind: int, only_draws: bool) -> None:
    if not (box := _box(canvas, annotation)):
        return
    is_widget = kind == raw.FPDF_ANNOT_WIDGET
    role = raw.FPDFAnnot_GetFormFieldType(canvas.forms, annotation) if is_widget else None
    if not (field := _field(canvas, annotation, role, box)):
        # A note, a stamp, a signature, a button, or a widget that belongs to no field.
        field = Field("text", box, label_of(annotation, kind))
        found.notes.add(box)
        may_be_picture = kind == raw.FPDF_ANNOT_STAMP or role == raw.FPDF_FORMFIELD_SIGNATURE
        if may_be_picture and only_draws and not is_plain(canvas, box):
            found.pictures.append(box)
    found.fields.append(field._replace(value="\n".join(field.value.strip().splitlines())))
    if is_generated(annotation) and _has_ink(canvas, annotation, box):
        found.generated.add(box)


def _field(canvas: Canvas, annotation: Handle, role: int | None, box: Rect) -> Field | None:
    widget = (canvas.forms, annotation)
    if role in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        # The appearance state is what is drawn, whatever the value is.
        state = string_of(annotation, b"AS")
        return Field("tick", box, checked=state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(*widget)))
    if role in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        chosen = [n for n in range(raw.FPDFAnnot_GetOptionCount(*widget)) if raw.FPDFAnnot_IsOptionSelected(*widget, n)]
        labels = ", ".join(wide_text("FPDFAnnot_GetOptionLabel", *widget, n) for n in chosen)
        return Field("choice", box, labels or wide_text("FPDFAnnot_GetFormFieldValue", *widget))
    if role != raw.FPDF_FORMFIELD_TEXTFIELD:
        return None
    is_secret = raw.FPDFAnnot_GetFormFieldFlags(*widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return None if is_secret else Field("text", box, wide_text("FPDFAnnot_GetFormFieldValue", *widget))


def _has_ink(canvas: Canvas, annotation: Handle, box: Rect) -> bool:
    """Whether the colour of its text, which is black by default, differs from most of what lies in the box."""
    red, green, blue = (ctypes.c_uint() for _ in range(3))
    if canvas.forms:
        raw.FPDFAnnot_GetFontColor(canvas.forms, annotation, red, green, blue)
    ground, colour = _inside(canvas, box).reshape(-1, 3), (red.value, green.value, blue.value)
    return bool(ground.size and abs(np.median(ground, axis=0) - colour).max() >= _LEAST_CONTRAST)


def is_plain(canvas: Canvas, box: Rect) -> bool:
    """Whether the inside of the box is of one colour, as with white text or under a black bar."""
    inside = _inside(canvas, box)
    return not inside.size or not (abs(inside - inside[0, 0]) >= _LEAST_CONTRAST).any()


def _inside(canvas: Canvas, box: Rect) -> NDArray[np.int16]:
    left, top, right, bottom = box
    edge = min(_EDGE * min(right - left, bottom - top), 2 * canvas.scale)
    inside = canvas.pixels[round(top + edge) : round(bottom - edge), round(left + edge) : round(right - edge), :3]
    return inside.astype(np.int16)
