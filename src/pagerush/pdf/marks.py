"""Where annotations lie, as rows of two opposite corners in the page's coordinates."""

from collections.abc import Callable, Sequence

import numpy as np

from pagerush.document.arrays import Floats
from pagerush.pdf.bulk import address, bounded, outputs
from pagerush.pdf.pdfium import Handle, annotations_of, raw


def bounds(annotation: Handle) -> Floats:
    return outputs("FPDFAnnot_GetRect", np.array([address(annotation)]), kind=np.float32, fields=4)


def marked_places(annotation: Handle) -> Floats:
    """A row for each line that it marks."""
    if not len(lines := np.arange(raw.FPDFAnnot_CountAttachmentPoints(annotation))):
        return bounds(annotation)
    return _around(outputs("FPDFAnnot_GetAttachmentPoints", address(annotation), lines, kind=np.float32, fields=8))


def redaction_marks(page: Handle, quad_points: Callable[[int], Sequence[float]]) -> Floats:
    """What is marked for redaction and still in the file. A mark counts even if it is itself hidden.

    pdfium does not give such a mark's lines, so `quad_points` does, by its index. The box around them holds more.
    """
    places = [np.zeros((0, 4))]
    for index, mark in annotations_of(page):
        if raw.FPDFAnnot_GetSubtype(mark) == raw.FPDF_ANNOT_REDACT:
            points = quad_points(index) if raw.FPDFAnnot_HasKey(mark, b"QuadPoints") else ()
            places.append(_around(bounded(np.array(points))) if points and not len(points) % 8 else bounds(mark))
    return np.vstack(places)


def _around(quads: Floats) -> Floats:
    corners = quads.reshape(-1, 4, 2)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])
