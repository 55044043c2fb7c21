"""A page's annotations as page objects, since pdfium gives text only for those. The caller holds pdfium's lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from pagerush.pdf.bulk import address, each, function
from pagerush.pdf.objects import page_objects
from pagerush.pdf.pdfium import NOT_SHOWN, Document, Handle, annotations_of, raw
from pagerush.pdf.viewing import viewed_page

_MOST_UNCLOSED = 16  # q operators in a page's content, after which the annotations start from a clean state
_MOST_FLATTENED = 256  # pages, whose changes a twin keeps in memory


@contextmanager
def annotations_alone(document: Document, index: int, load: Callable[[], Document]) -> Iterator[Handle]:
    """The page with a form for each annotation that shows, and nothing else.

    Flattening cannot be undone, so it is done in a twin of the document, from `load`. A copy of the page alone would
    forget which layers are off.
    """
    if not document.twin or index in document.twin.flattened or len(document.twin.flattened) >= _MOST_FLATTENED:
        if document.twin:
            document.twin.close()
        document.twin = load()
    twin = document.twin
    twin.flattened.add(index)
    with viewed_page(twin, index) as page:
        has_any = _flatten(page)
    # Flattening rewrites the page's dictionary, and shows only when that is parsed again.
    with twin.page(index) as page:
        objects = page_objects(page)
        each("FPDFPage_RemoveObject", address(page), objects)
        # The last object holds them all. Outside it, they are free of any matrix or clip that the page left in force.
        for holder in objects[-1:].tolist() if has_any else ():
            forms = each("FPDFFormObj_GetObject", holder, np.arange(function("FPDFFormObj_CountObjects")(holder)))
            each("FPDFFormObj_RemoveObject", holder, forms)
            each("FPDFPage_InsertObject", address(page), forms)
        try:
            yield page
        finally:
            each("FPDFPageObj_Destroy", objects)


def _flatten(page: Handle) -> bool:
    for _, annotation in annotations_of(page):
        # Flattening minds other flags than drawing does.
        unseen = raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN
        raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN if unseen else 0)
    # Drawing gives an appearance to those that lack one.
    bitmap = raw.FPDFBitmap_Create(1, 1, 0)
    raw.FPDF_RenderPageBitmap(bitmap, page, 2, 2, 1, 1, 0, raw.FPDF_ANNOT)
    raw.FPDFBitmap_Destroy(bitmap)
    # A colour or a text mode that the content leaves in force would pass to the annotations.
    for _ in range(_MOST_UNCLOSED):
        raw.FPDFPage_TransFormWithClip(page, raw.FS_MATRIX(1, 0, 0, 1, 0, 0), None)  # wraps it in q and Q
    # Flattening makes the crop box the media box, even if it is the larger.
    shown = raw.FS_RECTF()
    raw.FPDF_GetPageBoundingBox(page, shown)
    raw.FPDFPage_SetCropBox(page, shown.left, shown.bottom, shown.right, shown.top)
    return bool(raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS)
