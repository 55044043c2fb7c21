"""Pages that stand in for a PDF's content, in viewers that cannot show it. The caller holds pdfium's lock."""

import re
from contextlib import suppress

from pagerush.pdf.pdfium import Document, LoadError, annotations_of, raw
from pagerush.pdf.text_layer import load_characters, visible_text

_LONGEST_NOTICE = 1000  # characters. Adobe's for XFA forms has about 700.
# In every language, a notice names the program to use.
_VIEWER = re.compile(r"(?i)acrobat|adobe|please wait|pdf[ -]?(?:portfolio|package|viewer|reader)")


def is_dynamic_form(document: Document) -> bool:
    """Whether it is an XFA form that has no pages of its own. A static one has its fields on ordinary pages."""
    kind = raw.FPDF_GetFormType(document.handle)
    if kind not in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND) or (text := _lone_notice(document)) is None:
        return False
    return kind == raw.FORMTYPE_XFA_FULL or bool(_VIEWER.search(text))


def has_own_cover(document: Document) -> bool:
    """Whether a portfolio's own pages are more than an empty page, or the advice to open it in another viewer."""
    if (text := _lone_notice(document)) is None:
        return True
    with document.page(0) as page:
        return raw.FPDFPage_CountObjects(page) > 0 and not _VIEWER.search(text)


def _lone_notice(document: Document) -> str | None:
    """The text of the only page, if it is short and the page has no fields."""
    if document.page_count == 1:
        with suppress(LoadError), document.page(0) as page, load_characters(page) as characters:
            kinds = [raw.FPDFAnnot_GetSubtype(annotation) for _, annotation in annotations_of(page)]
            if raw.FPDF_ANNOT_WIDGET not in kinds and len(text := visible_text(page, characters)) <= _LONGEST_NOTICE:
                return text
    return None
