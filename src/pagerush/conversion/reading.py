"""Pages that the model is reading in one request, and their results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PIL.Image import Image

from pagerush.conversion.options import Options
from pagerush.document import PageResult, Status, Usage, crop_figures
from pagerush.engine import Completion, Engine
from pagerush.pages import Page

STATUSES: dict[str, Status] = {"stop": "ok", "length": "truncated", "looped": "looped"}


@dataclass(frozen=True)
class _Known:
    result: PageResult  # all that is known before the model has read the page
    page: Page | None  # kept for its figures, or for a second try


class Reading:
    """`items` are in document order. Those that are results already only keep their place."""

    def __init__(self, engine: Engine, options: Options, items: Sequence[Page | PageResult]) -> None:
        pages = [item for item in items if isinstance(item, Page)]
        keeps_pixels = options.figures or len(pages) > 1
        self._engine, self._options = engine, options
        self._items = [
            _Known(blank_result(item), item if keeps_pixels else None) if isinstance(item, Page) else item
            for item in items
        ]
        self.pixels = keeps_pixels * sum(page.image.width * page.image.height for page in pages)
        self.jobs = [engine.submit(options.request(engine.model, *pages))]

    def outcome(self) -> "list[PageResult | Reading]":
        """Pages that were read together, and not cleanly, are read again one by one."""
        completion = self.jobs[0].completion
        assert completion
        count = sum(isinstance(item, _Known) for item in self._items)
        texts: list[str] | None = [completion.text]
        if count > 1:
            texts = self._engine.model.split_pages(completion.text, count) if completion.finish == "stop" else None
        # The first page bears the cost of them all.
        usage = Usage(completion.prompt_tokens, len(completion.tokens), completion.steps, round(completion.seconds, 3))
        outcome: list[PageResult | Reading] = []
        for item in self._items:
            if isinstance(item, PageResult):
                outcome.append(item)
            elif texts is None:
                assert item.page
                outcome.append(Reading(self._engine, self._options, [item.page]))
            else:
                image = item.page.image if item.page and self._options.figures else None
                outcome.append(self._result(item.result, image, texts.pop(0), completion, usage))
                usage = Usage()
        return outcome

    def _result(self, known: PageResult, image: Image | None, raw: str, done: Completion, usage: Usage) -> PageResult:
        blocks = self._engine.model.parse(raw, known.width, known.height)
        return replace(
            known,
            status=STATUSES.get(done.finish, "failed"),
            raw=raw,
            blocks=blocks,
            usage=usage,
            error=done.error,
            figures=crop_figures(image, blocks) if image else {},
            loops_recovered=done.loops_recovered if usage.steps else 0,
        )


def blank_result(page: Page) -> PageResult:
    return PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)
