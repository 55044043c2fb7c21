"""What can differ from one conversion to the next."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from pagerush.engine import Request
from pagerush.errors import UsageError
from pagerush.models import Message, Model, Prompt
from pagerush.pages import Page, PageSelection, parse_pages
from pagerush.pages.limits import RENDER_SECONDS
from pagerush.pages.turning import TURNS, likely_turns


@dataclass(frozen=True)
class Options:
    pages: str | int | Iterable[int] | None = None  # such as "1,3-5"; counted from 1
    dpi: float | None = None  # None is the model's
    password: str | None = field(default=None, repr=False)
    draft: str = "auto"
    max_tokens: int | None = None
    prompt: str | None = None
    mode: str | None = None
    figures: bool = True  # keep each picture as PNG bytes
    rotate: str | int = "auto"  # or the clockwise degrees by which every page is turned
    render_timeout: float = RENDER_SECONDS

    def __post_init__(self) -> None:
        # Everything is checked here, so that a mistake does not wait for the model to load.
        if not (self.pages is None or isinstance(self.pages, str)):
            numbers = [self.pages] if isinstance(self.pages, int) else self.pages
            object.__setattr__(self, "pages", ",".join(map(str, numbers)))
        self.selection()
        Request(Prompt(()), self.max_tokens, draft=self.draft)
        if self.dpi is not None and not 0 < self.dpi < math.inf:
            raise UsageError(f"dpi must be more than 0, not {self.dpi}")
        object.__setattr__(self, "rotate", str(self.rotate))
        if self.rotate not in ("auto", *map(str, TURNS)):
            raise UsageError(f"rotate must be auto, 0, 90, 180 or 270, not {self.rotate!r}")
        if not self.render_timeout > 0:
            raise UsageError(f"render_timeout must be more than 0, not {self.render_timeout}")

    def turns(self, page: Page) -> tuple[int, ...]:
        """The ways up in which to try a page, the likeliest first."""
        return likely_turns(page) if self.rotate == "auto" else (int(self.rotate),)

    def selection(self) -> PageSelection:
        return parse_pages("1-" if self.pages is None else str(self.pages))

    def request(self, model: Model, *pages: Page) -> Request:
        text = model.default_prompt(len(pages)) if self.prompt is None else self.prompt
        prompt = model.prompt([Message("user", [*(page.image for page in pages), text])], self.mode)
        return self.request_for(prompt, "\n".join(page.text for page in pages))

    def request_for(self, prompt: Prompt, expected_text: str) -> Request:
        return Request(prompt, self.max_tokens, draft=self.draft, expected_text=expected_text, scored=True)
