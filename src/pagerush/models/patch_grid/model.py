"""Prompts, M-RoPE positions and KV caches for a model whose images are grids of patches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Array, Floats, KVCache, Matrix, Precision, Span, to_float32
from pagerush.backends.recurrence import Recurrence
from pagerush.checkpoints import ChatTemplate, CheckpointFormat
from pagerush.document.blocks import Block
from pagerush.errors import UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.chat import Chat
from pagerush.models.layers import rotary_frequencies
from pagerush.models.loading import Loader
from pagerush.models.markup.markdown import read_markdown
from pagerush.models.markup.syntax import MarkdownSyntax
from pagerush.models.patch_grid.config import Config
from pagerush.models.patch_grid.pixels import FRAMES, MERGE

VISION = "model.visual"
TEXT = "model.language_model"
CHECKPOINT_FORMAT = CheckpointFormat(
    mlx_prefixes=[
        (f"{TEXT}.", "language_model.model."),
        ("lm_head.", "language_model.lm_head."),
        (f"{VISION}.", "vision_tower."),
    ],
    towers=("vision_tower.",),
    needs=["*processor_config.json", "chat_template.*"],
    lists_added_tokens=False,
)


class _PlacedCache(NamedTuple):
    cache: KVCache
    prompt: Prompt


class PatchGridModel(Model):
    dpi = 200
    reply_tokens = 8192

    _config: Config
    _chat: Chat
    _axes: NDArray[np.int64]  # for each rotary frequency: 0 for time, 1 for height, 2 for width

    def _set_tokens(self, template: ChatTemplate, image: str, eos: Sequence[str], controls: Sequence[str]) -> None:
        self._image_token, self.eos_tokens = self.tokenizer.token(image), frozenset(map(self.tokenizer.token, eos))
        self._chat, self.syntax = Chat(template, self.tokenizer, controls), MarkdownSyntax(self.tokenizer)

    def _recurrence(self, prefix: int) -> Recurrence | None:
        return None

    def prompt(self, messages: Sequence[Message], mode: str | None = None) -> Prompt:
        """M-RoPE: text counts up on all axes. An image adds its rows and columns; text resumes past the larger."""
        self.check_mode(mode)
        patching = self._config.patching
        images = [part for message in messages for part in message.parts if not isinstance(part, str)]
        written = self._chat.encode(self._chat.render(messages))
        if written.count(self._image_token) != len(images):
            raise UsageError("the model's chat template has no place for some of these images")
        grids = [[side // patching.patch // MERGE for side in patching.size(image.size)] for image in images]
        self.check_prompt_length(len(written) + sum(columns * rows - 1 for columns, rows in grids))
        tokens, places, position = [], [], 0
        for token in written:
            columns, rows = grids.pop(0) if token == self._image_token else (1, 1)
            tokens += [token] * (columns * rows)
            places.append(position + np.indices((1, rows, columns)).reshape(3, -1).T)
            position += max(columns, rows)
        return Prompt(
            tokens, [patching.resize(image) for image in images], positions=np.vstack(places), pages=len(images)
        )

    def angles(self, prompt: Prompt, start: int, count: int) -> Floats:
        assert prompt.positions is not None
        known = prompt.positions[start : start + count]
        later = np.arange(start + len(known), start + count) - len(prompt.positions) + prompt.positions.max() + 1
        places = np.vstack([known, later[:, None].repeat(3, axis=1)]).astype(np.float32)
        return np.ascontiguousarray(places[:, self._axes] * self.decoder.frequencies)

    def new_cache(self, capacity: int, prompt: Prompt) -> KVCache:
        decoder, recurrence = self.decoder, self._recurrence(len(prompt.tokens))
        cache = self.backend.kv_cache(decoder.heads, decoder.cached_layers, capacity, None, recurrence)
        return _PlacedCache(cache, replace(prompt, images=()))

    def cache_bytes(self, capacity: int) -> int:
        recurrence = self._recurrence(0)
        return super().cache_bytes(capacity) + (recurrence.bytes if recurrence else 0)

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        angles = np.vstack([self.angles(span.cache.prompt, span.cached, span.rows) for span in spans])
        return self.decoder.stack(x, [replace(span, cache=span.cache.cache) for span in spans], angles)

    @staticmethod
    def parse(raw: str, width: int, height: int) -> list[Block]:
        return list(read_markdown(raw))


def patch_matrix(loader: Loader, config: Config) -> Matrix:
    """Both frames hold the same pixels, so their weights are added up."""
    name, width, side = f"{VISION}.patch_embed.proj", config.vision.hidden_size, config.patching.patch
    kernel = to_float32(loader.tensors.kernel(f"{name}.weight", width, 3, FRAMES, side, side)).sum(axis=1)
    return loader.backend.matrix(
        [kernel.reshape(width, -1)], Precision.EXACT, bias=loader.tensors.floats(f"{name}.bias", width)
    )


def patch_angles(places: NDArray[np.int64], head_size: int) -> Floats:
    """Half of the frequencies turn with a patch's row, and the same ones again with its column."""
    return (places[:, :, None].astype(np.float32) * rotary_frequencies(head_size // 2, 10000)).reshape(len(places), -1)
