"""Pages that the model is reading, with as many tries as they need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pagerush.conversion.attempt import Attempt, PageAttempt, Submitter, blank_result, usage_of
from pagerush.conversion.events import PageSoFar
from pagerush.conversion.options import Options
from pagerush.conversion.region_reading import RegionAttempt
from pagerush.document import PageResult, Usage, crop_figures
from pagerush.document.comparison import compare
from pagerush.document.confidence import scored
from pagerush.document.repeats import without_repeats
from pagerush.engine import Job
from pagerush.errors import UsageError
from pagerush.pages import Page
from pagerush.pages.turning import turn_box, turned
from pagerush.regions import Detector

# A loop usually hangs on one near tie, which any small change to the pixels tosses again. Enlarging loses nothing.
_RETRY_SCALES = (1.1, 1.2)
_CONVINCING = 0.95  # a confidence at which no other way up is tried


@dataclass(frozen=True)
class Reader:
    engine: Submitter
    options: Options
    detector: Detector | None = None  # for reading by regions


class Reading:
    """Tries each likely way up until one convinces, and keeps the best. If that looped, it is read again, larger."""

    def __init__(self, reader: Reader, page: Page) -> None:
        self._reader, self._page = reader, page
        self._turns = list(reader.options.turns(page))
        self._scales = [] if reader.detector else list(_RETRY_SCALES)
        self._best: PageResult | None = None
        self._spent = Usage()
        self.number, self.pixels = page.number, page.image.width * page.image.height
        self._start(self._turns.pop(0))

    @property
    def jobs(self) -> Sequence[Job]:
        return self._attempt.jobs

    def so_far(self) -> list[PageSoFar]:
        return [PageSoFar(self._page, _turned_back(replace(self._attempt.result(), rotation=self._turn)))]

    def outcome(self) -> "list[PageResult | Reading]":
        result = replace(self._attempt.result(), rotation=self._turn)
        self._spent += result.usage
        if self._best is None or (result.complete if self._enlarged else _merit(result) > _merit(self._best)):
            self._best = result
        best = self._best
        if self._turns and best.status != "failed" and _merit(best) < (True, _CONVINCING):
            self._start(self._turns.pop(0))
            return [self]
        self._turns.clear()
        if self._scales and best.status == result.status == "looped":
            try:
                self._start(best.rotation, self._scales.pop(0))
                return [self]
            except UsageError:  # the larger image does not fit the context
                pass
        return [_finished(replace(best, usage=self._spent), turned(self._page, best.rotation), self._reader.options)]

    def _start(self, turn: int, scale: float = 1) -> None:
        reader, page = self._reader, turned(self._page, turn)
        self._turn, self._enlarged = turn, scale != 1
        self._attempt: Attempt = (
            RegionAttempt(reader.engine, reader.options, page, reader.detector)
            if reader.detector
            else PageAttempt(reader.engine, reader.options, page, scale)
        )


class GroupReading:
    """Several pages in one request. `items` are in document order, and those that are results only keep their place."""

    def __init__(self, reader: Reader, items: Sequence[Page | PageResult]) -> None:
        self._reader, self._items = reader, items
        pages = [item for item in items if isinstance(item, Page)]
        self._turns = [reader.options.turns(page)[0] for page in pages]
        self._upright = list(map(turned, pages, self._turns))
        self.number = pages[0].number
        self.pixels = sum(page.image.width * page.image.height for page in pages)
        self.jobs = [reader.engine.submit(reader.options.request(reader.engine.model, *self._upright))]

    def so_far(self) -> list[PageSoFar]:
        return [PageSoFar(page, blank_result(page)) for page in self._items if isinstance(page, Page)]

    def outcome(self) -> list[PageResult | Reading]:
        """Pages that were not read cleanly together are read again one by one."""
        model, done = self._reader.engine.model, self.jobs[0].completion
        assert done
        texts = model.split_pages(done.text, len(self._upright)) if done.finish == "stop" else None
        if texts is None:
            return [Reading(self._reader, item) if isinstance(item, Page) else item for item in self._items]
        parsed = [model.parse(raw, *page.image.size) for raw, page in zip(texts, self._upright, strict=True)]
        blocks = iter(scored([block for page in parsed for block in page], done.scores))
        results: list[PageResult] = []
        for page, turn, raw, own in zip(self._upright, self._turns, texts, parsed, strict=True):
            result = replace(
                blank_result(page), status="ok", raw=raw, blocks=list(islice(blocks, len(own))), rotation=turn
            )
            if not results:  # the first page bears the cost of them all
                result = replace(result, usage=usage_of(done), loops_recovered=done.loops_recovered)
            results.append(_finished(result, page, self._reader.options))
        return [results.pop(0) if isinstance(item, Page) else item for item in self._items]


def _merit(result: PageResult) -> tuple[bool, float]:
    """A loop is as sure of itself as can be, and so is a reply that is cut off in one."""
    return result.status in ("ok", "truncated") and not result.loops_recovered, result.confidence or 0


def _finished(result: PageResult, upright: Page, options: Options) -> PageResult:
    if result.complete:  # otherwise its repeats are the evidence
        result = replace(result, blocks=without_repeats(result.blocks))
    figures = crop_figures(upright.image, result.blocks) if options.figures else {}
    comparison = None if result.status == "failed" else compare(result.blocks, upright.words)
    return _turned_back(replace(result, figures=figures, comparison=comparison))


def _turned_back(result: PageResult) -> PageResult:
    if not result.rotation:
        return result
    size = result.width, result.height
    blocks = [replace(b, box=b.box and turn_box(b.box, size, -result.rotation)) for b in result.blocks]
    width, height = size if result.rotation == 180 else size[::-1]
    return replace(result, width=width, height=height, blocks=blocks)
