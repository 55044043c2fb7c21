"""One try at a page, the way up that it is given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from PIL.Image import Resampling

from pagerush.conversion.options import Options
from pagerush.document import PageResult, Status, Usage
from pagerush.document.confidence import scored
from pagerush.engine import Completion, Job, Request
from pagerush.models import Model
from pagerush.pages import Page

STATUSES: dict[str, Status] = {"stop": "ok", "length": "truncated", "looped": "looped"}


class Submitter(Protocol):
    """An engine, or what leads to one."""

    @property
    def model(self) -> Model: ...
    def submit(self, request: Request) -> Job: ...


class Attempt(Protocol):
    @property
    def jobs(self) -> Sequence[Job]: ...
    def result(self) -> PageResult:
        """Until the jobs are complete, only its blocks so far mean anything."""


class PageAttempt:
    """The whole page in one request. The model sees it `scale` times as large."""

    def __init__(self, engine: Submitter, options: Options, page: Page, scale: float = 1) -> None:
        self._model, self._known = engine.model, blank_result(page)
        if scale != 1:
            width, height = (round(side * scale) for side in page.image.size)
            page = replace(page, image=page.image.resize((width, height), Resampling.BICUBIC))
        self.jobs = [engine.submit(options.request(engine.model, page))]

    def result(self) -> PageResult:
        known, done = self._known, self.jobs[0].completion
        blocks = self._model.parse(done.text if done else self.jobs[0].text, known.width, known.height)
        if done is None:
            return replace(known, status="ok", blocks=blocks)
        return replace(
            known,
            status=STATUSES.get(done.finish, "failed"),
            raw=done.text,
            blocks=scored(blocks, done.scores),
            usage=usage_of(done),
            error=done.error,
            loops_recovered=done.loops_recovered,
        )


def usage_of(done: Completion) -> Usage:
    return Usage(done.prompt_tokens, len(done.tokens), done.steps, round(done.seconds, 3))


def blank_result(page: Page) -> PageResult:
    return PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)
