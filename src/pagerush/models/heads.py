"""Multi-token prediction: one more layer that guesses the token after next. Inference and training both run this.

    [RMSNorm(embedding of token i + 1), RMSNorm(state i)] -> linear -> decoder layer -> RMSNorm -> scores of token i + 2

A state is the model's, after its final norm. To guess further, the head takes its own result for the next state.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pagerush.backends.affine import Stored, as_weights
from pagerush.backends.base import Array, Cache, Floats, Heads, Precision, Span, to_float32
from pagerush.models.layers import Layer, Stack, llama_layer, side_by_side
from pagerush.models.loading import Loader, Vocabulary

VARIANTS = ("vllm", "sglang")


class HeadNames(NamedTuple):
    prefix: str = "mtp."
    join: str = "fc"
    embedding_norm: str = "pre_fc_norm_embedding"
    state_norm: str = "pre_fc_norm_hidden"
    layer: str = "layers.0"
    norm: str = "norm"
    tables: tuple[str, str] | None = None  # its own embeddings and scores, which a file may hold


_QWENS_NAMES = HeadNames()


@dataclass(frozen=True)
class HeadShape:
    """A family's head."""

    heads: Heads
    width: int
    epsilon: float
    layer: Callable[[Loader, str], Layer]
    names: HeadNames = _QWENS_NAMES
    centred_norms: bool = False  # they multiply by 1 + weight
    sees_images: bool = True  # if not, an image's slots get the placeholder's embedding
    # vLLM feeds back the unnormed result and zeroes the first embedding; SGLang does neither.
    has_variants: bool = False


def llama_head(heads: Heads, width: int, inner: int, epsilon: float) -> HeadShape:
    """For a family that comes without one."""
    return HeadShape(
        heads, width, epsilon, lambda loader, name: llama_layer(loader, name, 0, heads, width, inner, epsilon)
    )


class HeadNetwork:
    def __init__(self, loader: Loader, shape: HeadShape, variant: str = VARIANTS[0]) -> None:
        names, width = shape.names, shape.width
        self._backend, self._width = loader.backend, width
        self._as_vllm = shape.has_variants and variant == "vllm"
        self._embedding_norm, self._state_norm, self._norm = (
            loader.rms_norm(name, width, shape.epsilon, shape.centred_norms)
            for name in (names.embedding_norm, names.state_norm, names.norm)
        )
        self._join = loader.language({names.join: width}, 2 * width)
        self._stack = Stack(loader.backend, [shape.layer(loader, names.layer)])

    def __call__(self, embeddings: Array, states: Array, span: Span, angles: Floats) -> tuple[Array, Array]:
        """Returns the states for guessing further, and the rows to score."""
        ops = self._backend
        if self._as_vllm and span.cached == 0:
            zeros = ops.array(np.zeros((1, self._width), np.float32))
            embeddings = ops.take(ops.concatenate([zeros, embeddings]), [0, *range(2, span.rows + 1)])
        normed = ops.normalize(embeddings, self._embedding_norm), ops.normalize(states, self._state_norm)
        y = self._stack(ops.linear(side_by_side(ops, *normed, span.rows, self._width), self._join), [span], angles)
        scored = ops.normalize(y, self._norm)
        return y if self._as_vllm else scored, scored


class DraftHead:
    """A head ready to draft. With `tokens` it scores only those, which is most of its time saved."""

    def __init__(
        self, loader: Loader, shape: HeadShape, vocabulary: Vocabulary, tokens: Sequence[int] | None, variant: str
    ) -> None:
        self.shape = shape
        self.network = HeadNetwork(loader, shape, variant)
        self._backend, self._vocabulary, self._tokens = loader.backend, vocabulary, tokens
        self._embeddings, scores = own_tables(loader, shape, vocabulary)
        if tokens is not None:
            scores = (vocabulary.scores if scores is None else scores)[np.asarray(tokens)]
        precision = Precision.EXACT if loader.exact else Precision.INT8_FAST
        self._scores = None if scores is None else loader.backend.matrix([scores], precision)
        loader.tensors.finish()

    def new_cache(self, capacity: int) -> Cache:
        return self._backend.cache(self.shape.heads, 1, capacity)

    def embed(self, tokens: Sequence[int]) -> Array:
        if self._embeddings is None:
            return self._vocabulary.embed(tokens)
        return self._backend.array(to_float32(as_weights(self._embeddings[np.asarray(tokens)])))

    def guess(self, scored: Array) -> tuple[int, float]:
        """The likeliest token for one row, and its probability."""
        ops = self._backend
        [scores] = ops.to_numpy(
            self._vocabulary.logits(scored) if self._scores is None else ops.linear(scored, self._scores)
        )
        best = int(scores.argmax())
        near = scores[scores > scores[best] - 10]
        chance = float(1 / np.exp(near - scores[best]).sum()) if len(near) else 0.0  # none is near a NaN
        return best if self._tokens is None else self._tokens[best], chance


def own_tables(loader: Loader, shape: HeadShape, vocabulary: Vocabulary) -> list[Stored | None]:
    """The head's embeddings and scores, or None for one that is absent or only a copy of the model's."""
    tables: list[Stored | None] = []
    for name, main in zip(shape.names.tables or ("", ""), (vocabulary.embeddings, vocabulary.scores), strict=True):
        own = (
            loader.tensors.stored(f"{name}.weight", *main.shape)
            if name and f"{name}.weight" in loader.tensors
            else None
        )
        is_copy = isinstance(own, np.ndarray) and isinstance(main, np.ndarray) and np.array_equal(own, main)
        tables.append(None if is_copy else own)
    return tables
