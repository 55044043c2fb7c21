"""Pages that the model is reading in one request, and their results."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

from PIL.Image import Resampling

from pagerush.conversion.options import Options
from pagerush.document import PageResult, Status, Usage, crop_figures
from pagerush.engine import Completion, Engine
from pagerush.errors import UsageError
from pagerush.pages import Page

STATUSES: dict[str, Status] = {"stop": "ok", "length": "truncated", "looped": "looped"}
# A loop usually hangs on one near tie, which any small change to the pixels tosses again. Enlarging loses nothing.
_RETRY_SCALES = (1.1, 1.2)


class _Retry(NamedTuple):
    number: int
    first: PageResult  # the reading that looped, with the cost of all so far


class Reading:
    """`items` are in document order. Those that are results already only keep their place."""

    def __init__(
        self, engine: Engine, options: Options, items: Sequence[Page | PageResult], retry: _Retry | None = None
    ) -> None:
        self._engine, self._options, self._items, self._retry = engine, options, items, retry
        pages = [item for item in items if isinstance(item, Page)]
        self.pixels = sum(page.image.width * page.image.height for page in pages)
        if retry:
            width, height = (round(side * _RETRY_SCALES[retry.number]) for side in pages[0].image.size)
            pages = [replace(pages[0], image=pages[0].image.resize((width, height), Resampling.BICUBIC))]
        self.jobs = [engine.submit(options.request(engine.model, *pages))]

    def outcome(self) -> "list[PageResult | Reading]":
        """Pages that were read together, and not cleanly, are read again one by one."""
        done, count = self.jobs[0].completion, sum(isinstance(item, Page) for item in self._items)
        assert done
        texts: list[str] | None = [done.text]
        if count > 1:
            texts = self._engine.model.split_pages(done.text, count) if done.finish == "stop" else None
        # The first page bears the cost of them all.
        usage = Usage(done.prompt_tokens, len(done.tokens), done.steps, round(done.seconds, 3))
        outcome: list[PageResult | Reading] = []
        for item in self._items:
            if isinstance(item, PageResult):
                outcome.append(item)
            elif texts is None:
                outcome.append(Reading(self._engine, self._options, [item]))
            else:
                outcome.append(self._unless_looped(item, self._result(item, texts.pop(0), done, usage)))
                usage = Usage()
        return outcome

    def _unless_looped(self, page: Page, result: PageResult) -> "PageResult | Reading":
        """A page that loops is read again. If no reading is clean, the first one stands."""
        if retry := self._retry:
            usage = Usage(
                *(round(a + b, 3) for a, b in zip(astuple(retry.first.usage), astuple(result.usage), strict=True))
            )
            result = replace(result if result.complete else retry.first, usage=usage)
        number = retry.number + 1 if retry else 0
        if result.status != "looped" or number == len(_RETRY_SCALES):
            return result
        try:
            return Reading(self._engine, self._options, [page], _Retry(number, result))
        except UsageError:  # the larger image does not fit the context
            return result

    def _result(self, page: Page, raw: str, done: Completion, usage: Usage) -> PageResult:
        blocks = self._engine.model.parse(raw, *page.image.size)
        return replace(
            blank_result(page),
            status=STATUSES.get(done.finish, "failed"),
            raw=raw,
            blocks=blocks,
            usage=usage,
            error=done.error,
            figures=crop_figures(page.image, blocks) if self._options.figures else {},
            loops_recovered=done.loops_recovered if usage.steps else 0,
        )


def blank_result(page: Page) -> PageResult:
    return PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)
