"""Makes a conversation's engine requests, on demand: one for each page of its document, or else just one.

Opening, closing and making a request all block, and belong on a thread.
"""

from dataclasses import replace
from threading import Lock

from PIL.Image import Image

from pagerush.conversion.rendering import Rendering
from pagerush.engine import Request
from pagerush.errors import InputError, UsageError
from pagerush.models import Message, Model
from pagerush.options import Options
from pagerush.pages import Source, is_blank
from pagerush.server.config import Limits
from pagerush.server.conversation import Attachment, Conversation


class Prompts:
    def __init__(self, conversation: Conversation, model: Model, limits: Limits) -> None:
        self._conversation = conversation
        self._model = model
        self._limits = limits
        self._sources: list[Source] = []
        self._rendering = Rendering(Options(render_timeout=limits.render_timeout), limits.max_pixels)
        self._opening = Lock()
        self.count = 1

    def open(self) -> None:
        with self._opening:
            for attachment in self._conversation.attachments:
                if self._rendering.abandoned.is_set():  # it may have been closed already
                    return
                self._sources.append(self._rendering.open(attachment.data, attachment.name))
        self.count = max((source.page_count for source in self._sources), default=1)
        self._check_pages()

    def is_slow(self) -> bool:
        return self._rendering.watch.is_slow

    def abandon(self) -> None:
        """Ends any wait for the renderer, which `close` would otherwise wait for."""
        self._rendering.abandoned.set()

    def close(self) -> None:
        with self._opening:
            for source in self._sources:
                source.close()

    def request(self, number: int) -> Request | None:
        """The request for a page, counted from 1, or None if the page is blank."""
        images: list[Image] = []
        layers = []
        for source in self._sources:
            page = source.page(number, self._model.dpi)
            images.append(page.image)
            layers.append(page.text)
            if sum(image.width * image.height for image in images) > self._limits.max_pixels:
                raise UsageError(f"the images have more than {self._limits.max_pixels:,} pixels together; send fewer")
        if len(images) == 1 and self._conversation.skips_blank and is_blank(images[0]):
            return None
        remaining = iter(images)
        messages = [
            Message(turn.role, [next(remaining) if isinstance(part, Attachment) else part for part in turn.parts])
            for turn in self._conversation.turns
        ]
        template = self._conversation.template
        expected = "\n".join(layers).strip() or template.expected_text
        return replace(template, prompt=self._model.prompt(messages, self._conversation.mode), expected_text=expected)

    def _check_pages(self) -> None:
        if self.count == 1:
            return
        name = max(self._sources, key=lambda source: source.page_count).name
        if len(self._sources) > 1:
            raise InputError(f"{name}: it has {self.count} pages; send it in a request of its own")
        if self.count > self._limits.max_pages:
            raise InputError(
                f"{name}: it has {self.count} pages and the limit is {self._limits.max_pages}; "
                "split it, or raise --max-pages"
            )
        # Twenty alternatives come to about 10 MB a page, which a whole reply would hold for every page.
        if self._conversation.template.logprobs and not self._conversation.stream:
            raise UsageError("top_logprobs for several pages needs a streamed reply; set stream to true")
