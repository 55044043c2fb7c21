"""What a page's reading asks of the model, and what comes back. A query needs no weights until it becomes a request."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from PIL import ImageStat
from PIL.Image import Image, Resampling
from PIL.Image import new as new_image

from pagerush.blocks import Block, Box, area
from pagerush.document import Status, Usage
from pagerush.engine import Completion, Request
from pagerush.models import Message, Model
from pagerush.options import Options
from pagerush.pages import Page

T = TypeVar("T")

_STATUSES: dict[str, Status] = {"stop": "ok", "length": "truncated", "looped": "looped"}
# No legible crop needs more tokens than this allows, so a reply that runs away from a speck is soon cut off.
_SPARE_TOKENS, _PIXELS_PER_TOKEN = 64, 8


@dataclass(frozen=True)
class Query:
    page: Page  # as the model is to see it
    turn: int = 0  # clockwise degrees by which that was turned
    task: str = "page"  # or, for a box, "text", "table" or "formula"
    box: Box | None = None  # it may reach beyond the page if there is a `shown`
    scale: float = 1  # by which the picture is enlarged
    shown: Box | None = None  # the part of the box that the model sees; the rest is blank paper

    @property
    def key(self) -> str:
        """Names its completion among those that are stored with the page."""
        shown = f" shown={self.shown}" if self.shown else ""
        return f"{self.task} turn={self.turn} box={self.box} scale={self.scale:g}{shown}"

    @property
    def size(self) -> tuple[int, int]:
        """The pixels that the reply's boxes refer to."""
        return (self.box[2] - self.box[0], self.box[3] - self.box[1]) if self.box else self.page.image.size

    def image(self) -> Image:
        image = self.page.image.crop(self.shown or self.box) if self.box else self.page.image
        if self.box and self.shown:
            part, image = image, new_image("RGB", self.size, tuple(ImageStat.Stat(image).median))
            image.paste(part, (self.shown[0] - self.box[0], self.shown[1] - self.box[1]))
        width, height = (max(round(side * self.scale), 1) for side in self.size)
        return image if self.scale == 1 else image.resize((width, height), Resampling.BICUBIC)

    def request(self, model: Model, options: Options) -> Request:
        if self.box is None:
            return options.request(model, replace(self.page, image=self.image()))
        if options.prompt is None:
            prompt = model.region_prompt(self.image(), self.task)
        else:
            prompt = model.prompt([Message("user", [self.image(), options.prompt])], "regions")
        room = _SPARE_TOKENS + area(self.box) // _PIXELS_PER_TOKEN
        limit = min(room, options.max_tokens or model.reply_tokens or room)
        return replace(options.request_for(prompt, self.page.text_within(self.shown or self.box)), max_tokens=limit)


@dataclass(frozen=True)
class Reply:
    completion: Completion
    blocks: list[Block]  # with boxes relative to the query's

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.completion.finish, "failed")

    @property
    def usage(self) -> Usage:
        done = self.completion
        return Usage(done.prompt_tokens, len(done.tokens), done.steps, round(done.seconds, 3))


Asking: TypeAlias = Generator[list[Query], list[Reply], T]
"""Yields queries that may run side by side, receives their replies in order, and returns its result."""
