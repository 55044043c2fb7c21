"""Opening files under a run's limits, in a way that any thread can cancel."""

from pagerush.conversion.events import File
from pagerush.errors import InputError
from pagerush.options import Options
from pagerush.pages import MAX_IMAGE_PIXELS, Page, Source, Watch, open_source


class Rendering:
    def __init__(self, options: Options, max_pixels: int = MAX_IMAGE_PIXELS) -> None:
        self._password, self._max_pixels, self._watch = options.password, max_pixels, Watch(options.render_timeout)
        self.abandoned = self._watch.abandoned  # setting it ends any wait for the renderer

    def open(self, file: File, name: str | None = None) -> Source:
        return open_source(file, name=name, password=self._password, max_pixels=self._max_pixels, watch=self._watch)

    def page(self, source: Source, number: int, dpi: float, words: bool = True) -> Page:
        page = source.page(number, dpi)
        page = source.with_words(page) if words else page
        if self.abandoned.is_set():  # its words may be missing
            raise InputError(f"{source.name}: the run has stopped")
        return page
