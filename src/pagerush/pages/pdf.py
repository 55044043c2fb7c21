"""PDF pages, rendered by pdfium."""

import ctypes
import io
import math
import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import IO, NamedTuple

from PIL import Image

from pagerush.pages.bulk import address, each, function
from pagerush.pages.canvas import Canvas
from pagerush.pages.contents import read_contents
from pagerush.pages.limits import MAX_IMAGE_PIXELS, MAX_PAGE_PIXELS, MAX_PDF_SIDE
from pagerush.pages.outline import Outline, page_label
from pagerush.pages.pdfium import Document, Handle, LoadError, locked, raw
from pagerush.pages.source import Page, Source, input_error
from pagerush.pages.text_layer import Characters, load_characters, text_turn, visible_text

POINTS_PER_INCH = 72

# pdfium keeps every stream that it has read, so a scanned book would end up in memory whole. The document is
# reopened after about this much of it.
REOPEN_AFTER_BYTES = 32 * 2**20

# How far from the end the trailer is looked for; mail and web servers pad files.
_TAIL_BYTES = 2**20


class _Loaded(NamedTuple):
    number: int
    canvas: Canvas
    characters: Characters


class PdfSource(Source):
    def __init__(
        self,
        name: str,
        resources: ExitStack,
        stream: IO[bytes],
        password: str | None,
        max_pixels: int,
        recount: bool = True,
    ) -> None:
        """`recount` may be left off for a file whose own page count has been found true."""
        super().__init__(name, resources, stream)
        self._mended: bytes | None = None
        self._password = password
        self._loaded: _Loaded | None = None
        self._max_pixels = min(max_pixels, MAX_PAGE_PIXELS)
        self._file_bytes = stream.seek(0, os.SEEK_END)
        if self._is_cut_short():
            raise input_error(name, "the PDF is truncated; download or copy it again")
        try:
            with locked():
                self._load()
                self.page_count = self._document.page_count
                if recount and self.page_count:
                    self._recount()
        except LoadError as error:
            raise input_error(name, _explain(error, password)) from error
        if self.page_count < 1:
            self.close()
            raise input_error(name, "the PDF has no pages; export it again")

    def close(self) -> None:
        super().close()
        with locked():
            self._loaded = None
            self._release()

    def _is_cut_short(self) -> bool:
        """pdfium opens some truncated files, and then draws what is missing as white paper."""
        self._stream.seek(max(0, self._file_bytes - _TAIL_BYTES))
        tail = self._stream.read(_TAIL_BYTES)
        return max(map(tail.rfind, (b"%%EOF", b"startxref", b"trailer"))) <= tail.rfind(b"endobj")

    def _recount(self) -> None:
        from pagerush.pages.page_tree import count_pages  # a renderer that need not count does not load pikepdf

        claimed = self.page_count
        self.page_count, self._mended = count_pages(self._stream, self._password, claimed, self._document.has_page)
        self.claimed_pages = None if self.page_count == claimed and not self._mended else claimed
        if self._mended:
            self._reopen()

    def _reopen(self) -> None:
        release = self._release
        self._load()
        release()

    def _load(self) -> None:
        origin = self._mended or (
            self._stream.getvalue() if isinstance(self._stream, io.BytesIO) else self._stream.name
        )
        try:
            self._document = Document(origin, self._password)
        except LoadError as error:
            if error.code != raw.FPDF_ERR_PASSWORD or not self._password:
                raise
            # One password serves a whole batch, in which a file that only restricts editing needs none.
            self._document, self._password = Document(origin, None), None
        self._release = weakref.finalize(self, self._document.abandon)
        self._pages_since_load = 0
        self._loaded = None

    def _drop_cached_streams(self) -> None:
        if self._pages_since_load * self._file_bytes < REOPEN_AFTER_BYTES * self.page_count:
            return
        # If the file has been removed or replaced meanwhile, the open document is the only way to go on.
        with suppress(OSError, LoadError):
            stream = self._stream
            if isinstance(stream, io.BytesIO) or os.path.samestat(os.stat(stream.name), os.stat(stream.fileno())):
                self._reopen()

    def _read(self, number: int, dpi: float) -> Page:
        try:
            with locked():
                self._unload()
                self._drop_cached_streams()
                self._pages_since_load += 1
                page = self._load_page(number)
                dpi = _fitting_dpi(*_points(page), dpi, self._max_pixels)
                canvas = Canvas(page, self._document.forms, _pixel_size(*_points(page), dpi))
                image = Image.frombytes("RGB", canvas.size, canvas.pixels.data, "raw", "BGR")
                characters = self._document.kept.enter_context(load_characters(page))
                text, turn = visible_text(page, characters), text_turn(page, characters)
                # Parsing and drawing are most of the cost, and `with_words` usually comes next.
                self._loaded = _Loaded(number, canvas, characters)
        except LoadError as error:
            problem = f"page {number} is damaged; get a new copy of the file or leave that page out"
            raise input_error(self.name, problem) from error
        return Page(number, image, text, float(dpi), text_turn=turn)

    def with_words(self, page: Page) -> Page:
        """Of the page's image, only the size is used."""
        with self._lock, locked():
            if not self._closed:
                try:
                    loaded = self._reload(page.number, page.image.size)
                    words, graphics = read_contents(self._document, page.number - 1, *loaded)
                    bookmarks = self._outline.bookmarks(page.number, loaded[0])
                except LoadError as error:
                    raise input_error(self.name, f"the text of page {page.number} is damaged") from error
                finally:
                    self._unload()
                page = replace(page, transcript=page.text if any(word.visibility == "ocr" for word in words) else "")
                page = replace(page, words=words, graphics=graphics, bookmarks=bookmarks)
                return replace(page, label=page_label(self._document, page.number), title=self._outline.title)
        return page

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._document)

    def _load_page(self, number: int) -> Handle:
        page = self._document.kept.enter_context(self._document.page(number - 1))
        self._check_images(page, number)
        return page

    def _unload(self) -> None:
        self._loaded = None
        self._document.kept.close()

    def _reload(self, number: int, size: tuple[int, int]) -> tuple[Canvas, Characters]:
        if (loaded := self._loaded) and (loaded.number, loaded.canvas.size) == (number, size):
            return loaded.canvas, loaded.characters
        self._unload()
        page = self._load_page(number)
        return Canvas(page, self._document.forms, size), self._document.kept.enter_context(load_characters(page))

    def _check_images(self, page: Handle, number: int) -> None:
        """pdfium decodes an image whole, however small it is drawn."""
        width, height = ctypes.c_uint(), ctypes.c_uint()
        objects = each("FPDFPage_GetObject", address(page), range(raw.FPDFPage_CountObjects(page)))
        for image in _images(objects):
            if not raw.FPDFImageObj_GetImagePixelSize(image, width, height):
                continue
            limit = MAX_IMAGE_PIXELS * (8 if _is_bilevel(image) else 1)
            if width.value * height.value > limit:
                raise input_error(
                    self.name,
                    f"page {number} holds an image of {width.value} x {height.value} pixels, above the limit "
                    f"of {limit:,}; export the PDF at a lower resolution",
                )


def _images(objects: list[int]) -> Iterator[Handle]:
    for item, kind in zip(objects, each("FPDFPageObj_GetType", objects), strict=True):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            yield ctypes.cast(item, raw.FPDF_PAGEOBJECT)
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            yield from _images(each("FPDFFormObj_GetObject", item, range(function("FPDFFormObj_CountObjects")(item))))


def _is_bilevel(image: Handle) -> bool:
    """Judged by the codec, since asking pdfium for the depth can start the decoding."""
    codec = ctypes.create_string_buffer(32)
    last = raw.FPDFImageObj_GetImageFilterCount(image) - 1
    raw.FPDFImageObj_GetImageFilter(image, last, codec, len(codec))
    return codec.value in (b"CCITTFaxDecode", b"JBIG2Decode")


def _points(page: Handle) -> tuple[float, float]:
    width, height = raw.FPDF_GetPageWidthF(page), raw.FPDF_GetPageHeightF(page)
    if not 0 < width * height < math.inf:
        raise LoadError(raw.FPDF_ERR_PAGE)
    return width, height


def _pixel_size(width: float, height: float, dpi: float) -> tuple[int, int]:
    scale = dpi / POINTS_PER_INCH
    return max(1, math.ceil(width * scale)), max(1, math.ceil(height * scale))


def _fitting_dpi(width: float, height: float, dpi: float, max_pixels: int) -> float:
    scale = min(math.sqrt(max_pixels / (width * height)), MAX_PDF_SIDE / max(width, height))
    dpi = min(dpi, scale * POINTS_PER_INCH)
    # Sides are rounded up to whole pixels, which can overshoot.
    while math.prod(size := _pixel_size(width, height, dpi)) > max(max_pixels, 1) or max(size) > MAX_PDF_SIDE:
        dpi *= 0.999
    return dpi


def _explain(error: LoadError, password: str | None) -> str:
    if error.code == raw.FPDF_ERR_PASSWORD:
        cause = "the password is wrong; give the right one" if password else "the PDF needs a password; give it"
        return f"{cause} with --password"
    if error.code == raw.FPDF_ERR_SECURITY:
        return "the PDF's kind of encryption is not supported; save an unprotected copy from a viewer"
    return "the PDF is damaged; download it again or save a new copy from a viewer"
