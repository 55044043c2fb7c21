"""The pages to send, rendered before the clock starts and kept on disk until they are needed."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from PIL import Image

from pagerush.errors import InputError, OutputError
from pagerush.options import Options
from pagerush.pages import DEFAULT_DPI, Source, find_inputs, is_blank, open_source
from pagerush.pages.source import input_error
from pagerush.samples import SAMPLES

_log = logging.getLogger(__name__)
_MAX_STEM = 50  # characters of up to four bytes, within the 255 bytes of a file name


@dataclass(frozen=True)
class InputPage:
    name: str  # unique in the run, and usable as a file's stem
    source: str
    number: int
    size: tuple[int, int]
    png: Path
    text_layer: str
    known_text: str | None


@dataclass
class Workload:
    pages: list[InputPage] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)  # left out, since they cost the model nothing
    unreadable: list[str] = field(default_factory=list)


def prepare(inputs: Sequence[Path], options: Options, scratch: Path) -> Workload:
    """Reports each bad file or page and goes on. Raises InputError if no page is left."""
    reader = _Reader(options, scratch)
    for found in find_inputs(inputs or [sample.path for sample in SAMPLES.values()]):
        reader.add_file(found.path, str(found.path) if inputs else found.path.name)
    if not reader.workload.pages:
        raise InputError("there is no page to profile; name a readable file that is not blank")
    return reader.workload


def warm_up_page(page: InputPage) -> InputPage:
    """The page upside down: it has the shapes that the real one has, and nothing that a cache could reuse."""
    png = page.png.with_name("warm-up.png")
    with Image.open(page.png) as image:
        _save(image.rotate(180), png)
    return replace(page, png=png)


class _Reader:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.workload = Workload()
        self._options = options
        self._scratch = scratch
        self._taken: set[str] = set()

    def add_file(self, path: Path, name: str) -> None:
        try:
            with open_source(path, password=self._options.password, name=name) as source:
                numbers = self._options.selection().numbers(source.page_count)
                if not numbers:
                    problem = f"its last page is {source.page_count}, so --pages {self._options.pages} selects none"
                    raise input_error(name, f"{problem}; choose pages that it has")
                for number in numbers:
                    try:
                        self._add_page(path, source, number)
                    except InputError as error:
                        self._report(error)
        except InputError as error:
            self._report(error)

    def _add_page(self, path: Path, source: Source, number: int) -> None:
        page, single = source.page(number, self._options.dpi or DEFAULT_DPI), source.page_count == 1
        stem = "".join(c if c.isprintable() else "_" for c in path.stem[:_MAX_STEM])
        name = self._claim(stem if single else f"{stem}-p{number}")
        if is_blank(page.image):
            _log.info("%s is blank, and is left out", name)
            self.workload.blank.append(name)
            return
        png = self._scratch / f"{len(self.workload.pages)}.png"
        _save(page.image, png)
        known_text = self._known_text(path.with_suffix(".txt")) if single and path.suffix != ".txt" else None
        self.workload.pages.append(InputPage(name, source.name, number, page.image.size, png, page.text, known_text))

    def _claim(self, wanted: str) -> str:
        for attempt in count(1):
            name = wanted if attempt == 1 else f"{wanted}-{attempt}"
            # Some file systems ignore case, and how an accent is encoded.
            if (key := unicodedata.normalize("NFD", name).casefold()) not in self._taken:
                break
        self._taken.add(key)
        return name

    def _known_text(self, path: Path) -> str | None:
        try:
            return path.read_text(encoding="utf-8-sig") if path.is_file() else None
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            self._report(input_error(str(path), f"cannot be read ({cause}), so its page is not scored; save it again"))
            return None

    def _report(self, error: InputError) -> None:
        _log.error("pagerush: %s", error)
        self.workload.unreadable.append(str(error))


def _save(image: Image.Image, path: Path) -> None:
    image.info.clear()  # a colour profile or a transparent colour would be applied a second time
    try:
        image.save(path, compress_level=1)
    except OSError as error:
        problem = f"cannot hold the rendered pages ({error.strerror}); free some space, set TMPDIR, or use --pages"
        raise OutputError(f"{path.parent}: {problem}") from None
