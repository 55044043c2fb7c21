"""Opening files under a run's limits, in a way that any thread can cancel."""

import logging
from functools import partial

from pagerush.conversion.events import File
from pagerush.conversion.second_reader import SecondReader
from pagerush.errors import InputError
from pagerush.layout import Layout
from pagerush.layout.upright import lay_out_upright
from pagerush.options import Options
from pagerush.pages import MAX_IMAGE_PIXELS, Page, Source, Watch, open_source
from pagerush.pages.source import input_error


class Rendering:
    def __init__(self, options: Options, max_pixels: int = MAX_IMAGE_PIXELS, processes: int = 1) -> None:
        self._options, self._max_pixels = options, max_pixels
        self.watch = Watch(options.render_timeout, processes=processes)
        self.abandoned = self.watch.abandoned  # setting it ends any wait for the renderer, or for tesseract
        self._second_reader = SecondReader(options, self.watch)

    def open(self, file: File, name: str | None = None) -> Source:
        password = self._options.password
        source = open_source(file, name=name, password=password, max_pixels=self._max_pixels, watch=self.watch)
        if source.claimed_pages is not None:
            problem = f"the PDF gives its page count as {source.claimed_pages}, and {source.page_count} can be found"
            logging.getLogger(__name__).warning("%s", input_error(source.name, problem))
        return source

    def page(self, source: Source, number: int, dpi: float) -> tuple[Page, Layout]:
        """With the layout of its text layer, which is a witness even where the model reads the whole page."""
        with source.unchanged():
            page, layout = source.studied(number, dpi, partial(lay_out_upright, rotate=self._options.rotate))
            page, layout = self._second_reader.read(source, page, layout or Layout([], "layout_failed"))
        if self.abandoned.is_set():  # its words may be missing
            raise InputError(f"{source.name}: the run has stopped")
        return page, layout
