"""What can differ from one conversion to the next."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pagerush.engine import Request
from pagerush.errors import UsageError
from pagerush.models import Message, Model, Prompt
from pagerush.pages import DEFAULT_DPI, Page, PageSelection, parse_pages


@dataclass(frozen=True)
class Options:
    pages: str | int | Iterable[int] | None = None  # such as "1,3-5"; counted from 1
    dpi: float = DEFAULT_DPI
    password: str | None = None
    draft: str = "auto"
    max_tokens: int | None = None
    prompt: str | None = None
    mode: str | None = None
    figures: bool = True  # keep each picture as PNG bytes

    def __post_init__(self) -> None:
        # Everything is checked here, so that a mistake does not wait for the model to load.
        if not (self.pages is None or isinstance(self.pages, str)):
            numbers = [self.pages] if isinstance(self.pages, int) else self.pages
            object.__setattr__(self, "pages", ",".join(map(str, numbers)))
        self.selection()
        Request(Prompt(()), self.max_tokens, draft=self.draft)
        if not 0 < self.dpi < math.inf:
            raise UsageError(f"dpi must be more than 0, not {self.dpi}")

    def selection(self) -> PageSelection:
        return parse_pages("1-" if self.pages is None else str(self.pages))

    def request(self, model: Model, page: Page) -> Request:
        if self.mode not in (None, *model.modes):
            raise UsageError(f"this model has no mode {self.mode!r}; use {' or '.join(model.modes)}")
        text = model.page_prompt if self.prompt is None else self.prompt
        prompt = model.prompt([Message("user", [page.image, text])])
        return Request(prompt, self.max_tokens, draft=self.draft, expected_text=page.text)
