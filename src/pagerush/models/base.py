"""What the engine needs from a model family."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from pagerush.backends.base import Array, Backend, Floats, KVCache, Precision, Span
from pagerush.checkpoints import CheckpointFormat, Tensors, Tokenizer
from pagerush.document.blocks import Block
from pagerush.errors import UsageError
from pagerush.models.layers import Decoder
from pagerush.models.loading import Loader, wanted_weights
from pagerush.models.mtp import MtpConfig, MtpHead


@dataclass(frozen=True)
class Message:
    role: str
    parts: Sequence[str | Image]  # images are RGB


@dataclass(frozen=True)
class Prompt:
    tokens: Sequence[int]  # with a placeholder in every slot that an image fills
    images: Sequence[Any] = ()  # as the family prepares them
    ngram_window: int = 128  # for the no-repeat guard, unless the request names another
    positions: NDArray[np.int64] | None = None  # [tokens, axes], if they do not simply count up
    stop: Sequence[str] = ()  # stop strings, for a prompt whose last tokens have already begun the reply
    pages: int = 1  # the pictures that `images` were made from


@dataclass(frozen=True)
class Guess:
    """A likely next token. Drafting measures how often guesses of each `kind` come true, starting from `prior`."""

    token: int
    kind: Hashable
    prior: float


class Syntax(Protocol):
    """A place in a family's output grammar. It never changes, so drafts can explore from it freely."""

    @property
    def text(self) -> bytes:
        """The part of the last token that is the page's text, as opposed to markup."""

    @property
    def in_markup(self) -> bool:
        """Whether the next token cannot be the page's text."""

    @property
    def in_box(self) -> bool:
        """Whether the next token is part of a box, where the grammar alone says what can come."""

    @property
    def at_coordinate(self) -> bool:
        """Whether the next token is a coordinate of a box."""

    @property
    def repeats_freely(self) -> bool:
        """Whether this is a table or code, where a page may well say the same thing many times."""

    @property
    def closer(self) -> int | None:
        """The token that ends the innermost open element."""

    def after(self, token: int) -> Self: ...

    def guess(self) -> Guess | None: ...


class ImageEncoder(Protocol):
    def encode(self, image: Any, /) -> Generator[None, None, Array]: ...


class Model(ABC):
    aliases: ClassVar[Mapping[str, str]]  # to Hugging Face ids
    model_type: ClassVar[str]  # in config.json
    checkpoint_format: ClassVar[CheckpointFormat]
    page_prompt: str
    pages_prompt: str | None = None  # for several pages at once, if the family has one
    region_prompts: ClassVar[Mapping[str, str]] = {}  # for a "table" or a "formula", if they have their own
    modes: tuple[str, ...] = ("page",)  # the first is the default for a page
    reply_tokens: int | None = None  # the default limit, where a KV cache for the whole context would be too large
    # The only ones that it reads, by the first words of their letters' Unicode names. A line reader wins in others.
    scripts: ClassVar[tuple[str, ...] | None] = None
    modes_by_name: ClassVar[Mapping[str, str]] = {}  # the mode that a client means by a model's name
    dpi: float = 144  # at which the family's makers render a PDF
    ngram_size: int = 0  # the family's default for the no-repeat guard; 0 is off
    slack: int = 0  # how many positions its KV cache can go back, or 0 if the cache keeps everything
    recurrent: bool = False  # its cache can go back only within the last step
    routed_share: float = 0.0  # in an MoE: the weights that a second row's experts add, over a one-row step's

    backend: Backend
    tokenizer: Tokenizer
    weights: str  # what `auto` came to, or the setting that was asked for
    context: int  # positions, for prompt and output together
    vocab_size: int
    eos_tokens: frozenset[int]
    syntax: Syntax  # at the start of a reply
    _encoder: ImageEncoder
    decoder: Decoder
    mtp_config: MtpConfig
    mtp_tensors: Tensors | None
    mtp_head: MtpHead | None = None
    draft_tokens: int = 3  # the most that the MTP head guesses in a step
    _image_token: int  # the placeholder in a prompt

    @abstractmethod
    def __init__(self, folder: Path, backend: Backend, weights: str) -> None: ...

    @contextmanager
    def _loading(
        self, folder: Path, backend: Backend, weights: str, int8: Precision = Precision.INT8
    ) -> Iterator[Loader]:
        """Surrounds the loading of a family's parts. It sets the back end, the weights, the tokenizer and the sizes."""
        self.backend = backend
        with ThreadPoolExecutor(1) as beside:
            tokenizer = beside.submit(Tokenizer, folder, self.checkpoint_format, cached=True)
            tensors = Tensors(folder, self.checkpoint_format, int8=wanted_weights(weights) == "int8")
            self.mtp_tensors = tensors.split_mtp_head()
            loader = Loader(tensors, backend, weights, int8)
            with backend.packing(tensors.files, weights):
                yield loader
                self.weights = loader.finish()
        self.tokenizer = tokenizer.result()
        self.context, self.vocab_size = self.decoder.config.context, self.decoder.config.vocab_size

    @classmethod
    def recognises(cls, config: Mapping[str, Any]) -> bool:
        return config.get("model_type") == cls.model_type

    @staticmethod
    def refusal(name: str, config: Mapping[str, Any] | None = None) -> str | None:
        """Why a model of this name, or with this config, only looks like one of the family."""
        return None

    @classmethod
    def check_mode(cls, mode: str | None) -> str | None:
        if mode not in (None, *cls.modes):
            raise UsageError(f"this model has no mode {mode!r}; use {' or '.join(cls.modes)}")
        return mode

    @abstractmethod
    def prompt(self, messages: Sequence[Message], mode: str | None = None) -> Prompt:
        """Raises UsageError, before any heavy work, if the prompt leaves no room for a reply. Thread-safe."""

    def region_prompt(self, crop: Image, task: str) -> Prompt:
        """Asks for one region of a page, which is "text", a "table", a "formula" or the whole "page"."""
        text = self.region_prompts.get(task, self.page_prompt)
        return self.prompt([Message("user", [crop, text])], self.region_mode())

    @classmethod
    def region_mode(cls) -> str | None:
        """A family without a mode for regions reads one as a small page."""
        return "regions" if "regions" in cls.modes else None

    def embed_prompt(self, prompt: Prompt) -> Generator[None, None, Array]:
        """Returns a row per token, with the images' features in place of their placeholders."""
        return self._fill_placeholders(prompt, (yield from self._encode_images(prompt.images)))

    def embed_prompts(self, prompts: Sequence[Prompt]) -> Generator[None, None, list[Array]]:
        """`embed_prompt` for each. A family overrides this if images of different prompts can share a pass."""
        embedded = []
        for prompt in prompts:
            embedded.append((yield from self.embed_prompt(prompt)))
        return embedded

    def _fill_placeholders(self, prompt: Prompt, features: Sequence[Array]) -> Array:
        rows, placeholders = np.arange(len(prompt.tokens)), np.asarray(prompt.tokens) == self._image_token
        rows[placeholders] = len(rows) + np.arange(placeholders.sum())
        return self.backend.take(self.backend.concatenate([self.embed(prompt.tokens), *features]), rows)

    def _encode_images(self, images: Sequence[Any]) -> Generator[None, None, list[Array]]:
        """Yields between the encoder's layers, so that other requests can run."""
        features = []
        for image in images:
            features.append((yield from self._encoder.encode(image)))
        return features

    def embed(self, tokens: Sequence[int]) -> Array:
        return self.decoder.vocabulary.embed(tokens)

    def new_cache(self, capacity: int, prompt: Prompt) -> KVCache:
        return self.backend.kv_cache(self.decoder.heads, self.decoder.cached_layers, capacity)

    def cache_bytes(self, capacity: int) -> int:
        """The most that such a KV cache and the MTP head's can take, whatever the prompt."""
        return self.backend.cache_bytes(self.decoder.heads, self.decoder.cached_layers + bool(self.mtp_head), capacity)

    def angles(self, prompt: Prompt, start: int, count: int) -> Floats:
        """The rotation of `count` positions from `start`, in a sequence that begins with this prompt."""
        return np.arange(start, start + count, dtype=np.float32)[:, None] * self.decoder.frequencies

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        """Runs the rows of a ragged batch through the decoder, filling the spans' caches."""
        return self.decoder.stack(x, spans, np.vstack([self.angles(Prompt(()), s.cached, s.rows) for s in spans]))

    def states(self, hidden: Array) -> Array:
        return self.backend.normalize(hidden, self.decoder.norm)

    def logits(self, hidden: Array) -> Array:
        return self.decoder.vocabulary.logits(self.states(hidden))

    @staticmethod
    @abstractmethod
    def parse(raw: str, width: int, height: int) -> list[Block]:
        """Reads the model's reply about a page of this size."""

    @staticmethod
    def write(blocks: Sequence[Block], width: int, height: int) -> str | None:
        """The reply that would give these blocks, or None if the family writes Markdown."""
        return None

    @staticmethod
    def split_pages(raw: str, count: int) -> list[str] | None:
        """Each page's part of a reply about several, or None if that cannot be told."""
        return None

    def default_prompt(self, images: int) -> str:
        return self.pages_prompt if self.pages_prompt and images > 1 else self.page_prompt

    def respell(self, text: str) -> str:
        """A PDF's text layer as this model would probably write it."""
        return text

    def check_prompt_length(self, tokens: int) -> None:
        if tokens >= self.context:
            raise UsageError(
                f"the prompt is {tokens} tokens and the model's context is {self.context}; "
                "send less text or fewer images"
            )
