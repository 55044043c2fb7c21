"""A page's annotations as page objects, since pdfium gives text only for those. The caller holds pdfium's lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pagerush.pages.bulk import address, each
from pagerush.pages.pdfium import NOT_SHOWN, Document, Handle, annotations_of, raw
from pagerush.pages.viewing import viewed_page


@contextmanager
def annotations_alone(document: Document, index: int, load: Callable[[], Document]) -> Iterator[Handle]:
    """The page with a form for each annotation that shows, and nothing else.

    Flattening cannot be undone, so it is done in a twin of the document, from `load`. A copy of the page alone would
    forget which layers are off.
    """
    if not document.twin or index in document.twin.flattened:
        if document.twin:
            document.twin.close()
        document.twin = load()
    twin = document.twin
    twin.flattened.add(index)
    with viewed_page(twin, index) as page:
        has_any = _flatten(page)
    # Flattening rewrites the page's dictionary, and shows only when that is parsed again.
    with twin.page(index) as page:
        objects = _emptied(page)
        # The last object holds them all. Outside it, they are free of any matrix that the old content has left.
        for holder in objects[-1:] if has_any else ():
            forms = each("FPDFFormObj_GetObject", holder, range(each("FPDFFormObj_CountObjects", [holder])[0]))
            each("FPDFFormObj_RemoveObject", holder, forms)
            each("FPDFPage_InsertObject", address(page), forms)
        try:
            yield page
        finally:
            each("FPDFPageObj_Destroy", objects)


def _emptied(page: Handle) -> list[int]:
    """Takes its objects from a page. The caller destroys them."""
    objects = each("FPDFPage_GetObject", address(page), range(raw.FPDFPage_CountObjects(page)))
    each("FPDFPage_RemoveObject", address(page), objects)
    return objects


def _flatten(page: Handle) -> bool:
    for _, annotation in annotations_of(page):
        # Flattening minds other flags than drawing does.
        unseen = raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN
        raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN if unseen else 0)
    # Drawing gives an appearance to those that lack one.
    bitmap = raw.FPDFBitmap_Create(1, 1, 0)
    raw.FPDF_RenderPageBitmap(bitmap, page, 2, 2, 1, 1, 0, raw.FPDF_ANNOT)
    raw.FPDFBitmap_Destroy(bitmap)
    # The content goes, as a colour or a text mode that it leaves in force would pass to the annotations.
    each("FPDFPageObj_Destroy", _emptied(page))
    raw.FPDFPage_GenerateContent(page)
    # Flattening makes the crop box the media box, even if it is the larger.
    shown = raw.FS_RECTF()
    raw.FPDF_GetPageBoundingBox(page, shown)
    raw.FPDFPage_SetCropBox(page, shown.left, shown.bottom, shown.right, shown.top)
    return bool(raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS)
