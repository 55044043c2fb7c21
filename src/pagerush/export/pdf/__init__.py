"""A searchable PDF: the input's own pages, with the model's words as invisible text where they lack any."""

import io
import shutil
from typing import IO

import pikepdf

from pagerush.document import DocumentContent
from pagerush.errors import InputError, UsageError
from pagerush.export.pdf.font import InvisibleFont
from pagerush.export.pdf.images import add_image_page
from pagerush.export.pdf.overlay import add_text, needs_text
from pagerush.pages import DEFAULT_DPI, Source, Watch, open_source
from pagerush.pages.images import ImageSource
from pagerush.pages.source import input_error

# Gaps between words show better than at the model's resolution.
_ENLARGEMENT = 1.5


def write_pdf(document: DocumentContent, file: IO[bytes]) -> None:
    """Every page of the input is kept, whether or not it was converted."""
    if document.origin is None:
        raise UsageError("a PDF needs the input's own pages; set the Document's origin to its path or its bytes")
    with open_source(document.origin, name=document.source, password=document.password, watch=Watch()) as source:
        try:
            with _base(source, document) as pdf:
                if _add_text(pdf, source, document) or isinstance(source, ImageSource):
                    _save(pdf, file)
                    return
        except pikepdf.PdfError as error:
            problem = "the PDF is too damaged to be rewritten; save a new copy from a viewer, or choose another format"
            raise input_error(source.name, problem) from error
    with io.BytesIO(document.origin) if isinstance(document.origin, bytes) else open(document.origin, "rb") as whole:
        shutil.copyfileobj(whole, file)


def _base(source: Source, document: DocumentContent) -> pikepdf.Pdf:
    if isinstance(source, ImageSource):
        pdf, failed = pikepdf.new(), {page.number for page in document.pages if page.status == "failed"}
        for number in range(1, source.page_count + 1):
            try:
                add_image_page(pdf, source.page(number).image, source.as_stored(number))
            except InputError:
                if number not in failed:
                    raise
                pdf.add_blank_page()  # it has been reported, and the later pages keep their numbers
        return pdf

    def opened(password: str) -> pikepdf.Pdf:
        origin = source.origin
        return pikepdf.open(io.BytesIO(origin) if isinstance(origin, bytes) else origin, password=password)

    try:
        pdf = opened("")
    except pikepdf.PasswordError:
        pdf = opened(document.password or "")
    if len(pdf.pages) != source.page_count:
        pdf.close()
        raise pikepdf.PdfError("the two libraries find other pages")
    return pdf


def _add_text(pdf: pikepdf.Pdf, source: Source, document: DocumentContent) -> bool:
    font = InvisibleFont(pdf)
    for result in filter(needs_text, document.pages):
        page = source.with_words(source.page(result.number, (result.dpi or DEFAULT_DPI) * _ENLARGEMENT))
        add_text(pdf.pages[result.number - 1], result, page, font)
    return font.finish()


def _save(pdf: pikepdf.Pdf, file: IO[bytes]) -> None:
    # pikepdf wants to seek, and ends the process if a write fails while it finishes a deterministic id.
    buffer = io.BytesIO()
    pdf.save(buffer, encryption=pdf.is_encrypted, deterministic_id=not pdf.is_encrypted, fix_metadata_version=False)
    file.write(buffer.getbuffer())
