"""The parts of config.json that the families share, under the names that transformers gives them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.backends.base import Heads
from pagerush.errors import ModelError


@dataclass(frozen=True)
class TransformerConfig:
    layers: int
    hidden_size: int
    intermediate_size: int
    heads: int
    kv_heads: int
    head_size: int
    epsilon: float

    def __post_init__(self) -> None:
        if self.head_size <= 0 or self.head_size % 16:
            raise ValueError(f"the head size is {self.head_size}, not a multiple of 16")

    def attention_heads(self, exact: bool) -> Heads:
        return Heads(self.heads, self.kv_heads, self.head_size, exact)


@dataclass(frozen=True)
class TextConfig(TransformerConfig):
    vocab_size: int
    context: int
    rope_theta: float
    tied: bool  # the lm_head may be left out, and is then the embedding table


def vision_config(sizes: Iterable[int], epsilon: float) -> TransformerConfig:
    """`sizes` are the layers, hidden size, intermediate size and heads, for which each family has its own names."""
    layers, hidden_size, intermediate_size, heads = map(int, sizes)
    return TransformerConfig(layers, hidden_size, intermediate_size, heads, heads, hidden_size // heads, float(epsilon))


def text_config(text: Mapping[str, Any], tied: object = None) -> TextConfig:
    """`tied` is the outer config's tie_word_embeddings, which comes before the text model's own."""
    hidden_size, heads = int(text["hidden_size"]), int(text["num_attention_heads"])
    return TextConfig(
        layers=int(text["num_hidden_layers"]),
        hidden_size=hidden_size,
        intermediate_size=int(text["intermediate_size"]),
        heads=heads,
        kv_heads=int(text.get("num_key_value_heads") or heads),
        head_size=int(text.get("head_dim") or hidden_size // heads),
        epsilon=float(text["rms_norm_eps"]),
        vocab_size=int(text["vocab_size"]),
        context=int(text["max_position_embeddings"]),
        rope_theta=float(rope_settings(text).get("rope_theta") or text["rope_theta"]),
        tied=bool(text.get("tie_word_embeddings") if tied is None else tied),
    )


def rope_settings(text: Mapping[str, Any]) -> dict[str, Any]:
    return text.get("rope_parameters") or text.get("rope_scaling") or {}


@contextmanager
def reading_config(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ModelError(f"{folder}: the config files lack {error}; use the model's original ones") from None
    except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ModelError(f"{folder}: unusable config ({error}); use the model's original one") from None


def require_settings(config: Mapping[str, object], **supported: object) -> None:
    """For settings that would change the arithmetic without changing any tensor. They may be absent."""
    for name, value in supported.items():
        if config.get(name) not in (None, value):
            raise ValueError(f"{name} is {config[name]!r}, and only {value!r} is supported")
