"""A page whose regions the model is reading, each in a request of its own."""

import time
from dataclasses import replace

import numpy as np
from PIL.Image import Image

from pagerush.blocks import Box, area
from pagerush.conversion.attempt import STATUSES, Submitter, blank_result, usage_of
from pagerush.conversion.options import Options
from pagerush.document import PageResult, Usage
from pagerush.document.confidence import scored
from pagerush.engine import Request
from pagerush.models import Message, Model
from pagerush.pages import Page
from pagerush.regions import Detector, Region, assemble, select

_WORST_FIRST = ("failed", "looped", "truncated", "ok")
_LEAST_CONTRAST = 16  # of 255. The test for a blank page is scaled to a page, and could pass over a crop of one digit.
# No legible crop needs more tokens than this allows, so a reply that runs away from a speck is soon cut off.
_SPARE_TOKENS, _PIXELS_PER_TOKEN = 64, 8


def region_requests(
    model: Model, options: Options, page: Page, detector: Detector
) -> list[tuple[Region, Request | None]]:
    """Pictures and blank crops need no request. A page on which nothing is found is read whole."""
    size = page.image.size
    regions = select(detector(page.image), *size) or [Region("page", (0, 0, *size))]

    def request(task: str | None, box: Box, crop: Image) -> Request | None:
        if task is None or np.ptp(np.asarray(crop.convert("L"))) < _LEAST_CONTRAST:
            return None
        if options.prompt is None:
            prompt = model.region_prompt(crop, task)
        else:
            prompt = model.prompt([Message("user", [crop, options.prompt])], "regions")
        room = _SPARE_TOKENS + area(box) // _PIXELS_PER_TOKEN
        limit = min(room, options.max_tokens or model.reply_tokens or room)
        return replace(options.request_for(prompt, page.text_within(box)), max_tokens=limit)

    return [(region, request(region.task, region.box, page.image.crop(region.box))) for region in regions]


class RegionAttempt:
    def __init__(self, engine: Submitter, options: Options, page: Page, detector: Detector) -> None:
        self._model, self._known, self._start = engine.model, blank_result(page), time.perf_counter()
        requests = region_requests(engine.model, options, page, detector)
        self._parts = [(region, request and engine.submit(request)) for region, request in requests]
        self.jobs = [job for _, job in self._parts if job]

    def result(self) -> PageResult:
        """The page is as good as its worst region."""
        parts = []
        for region, job in self._parts:
            left, top, right, bottom = region.box
            found = self._model.parse(job.text if job else "", right - left, bottom - top)
            parts.append((region, found))
        whole = [region.label for region, _ in parts] == ["page"]
        blocks = parts[0][1] if whole else assemble(parts, self._known.height)
        done = [job.completion for job in self.jobs if job.completion]
        usage = sum(map(usage_of, done), Usage())
        return replace(
            self._known,
            status=min((STATUSES.get(each.finish, "failed") for each in done), key=_WORST_FIRST.index, default="ok"),
            raw="\n\n".join(each.text for each in done),
            blocks=scored(blocks, [score for each in done for score in (*each.scores, (b"", 1.0))]),
            usage=replace(usage, seconds=round(time.perf_counter() - self._start, 3)),
            error=next((each.error for each in done if each.error), None),
            loops_recovered=sum(each.loops_recovered for each in done),
        )
