"""What the reading of a page asks of the model, and what it gets back."""

from dataclasses import dataclass

from PIL import ImageStat
from PIL.Image import Image, Resampling
from PIL.Image import new as new_image

from pagerush.blocks import Block, Box
from pagerush.engine import Completion
from pagerush.pages import Page


@dataclass(frozen=True)
class Query:
    page: Page
    turn: int = 0
    task: str = "page"  # or, for a box, "text", "table" or "formula"
    box: Box | None = None  # it may reach beyond the page if there is a `shown`
    scale: float = 1  # by which the picture is enlarged
    shown: Box | None = None  # the part of the box that the model sees; the rest is blank paper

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


@dataclass(frozen=True)
class Reply:
    completion: Completion
    blocks: list[Block]  # with boxes relative to the query's
