"""The sizes of a granite-docling checkpoint, from its config files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.errors import ModelError


@dataclass(frozen=True)
class Stack:
    """A stack of transformer layers."""

    layers: int
    width: int
    mlp_width: int
    heads: int
    key_heads: int
    head_size: int
    epsilon: float


@dataclass(frozen=True)
class Config:
    vision: Stack
    text: Stack
    tile: int  # pixels along a tile's side
    patch: int  # pixels along a patch's side
    merge: int  # patches along the side of the square that becomes one token
    longest_edge: int
    resample: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    vocabulary: int
    context: int
    rope_theta: float
    tied: bool

    @property
    def tile_tokens(self) -> int:
        return (self.tile // self.patch // self.merge) ** 2


def read_config(folder: Path) -> Config:
    try:
        return _parse(read_json(folder / "config.json"), read_json(folder / "preprocessor_config.json"))
    except KeyError as error:
        raise ModelError(f"{folder}: the config files lack {error}; use the model's original ones") from None
    except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ModelError(f"{folder}: unusable config ({error}); use the model's original one") from None


def _parse(config: dict[str, Any], pixels: dict[str, Any]) -> Config:
    vision, text = config["vision_config"], config["text_config"]
    rope = text.get("rope_parameters") or text.get("rope_scaling") or {}
    # Settings that would change the arithmetic without changing any tensor.
    for name, value, supported in [
        ("the encoder's hidden_act", vision.get("hidden_act", "gelu_pytorch_tanh"), "gelu_pytorch_tanh"),
        ("the decoder's hidden_act", text.get("hidden_act", "silu"), "silu"),
        ("the decoder's model_type", text.get("model_type", "llama"), "llama"),
        ("rope_type", rope.get("rope_type", rope.get("type", "default")), "default"),
        ("max_image_size", pixels["max_image_size"]["longest_edge"], vision["image_size"]),
        *((f"do_{step}", pixels.get(f"do_{step}", True), True) for step in _PIXEL_STEPS),
    ]:
        if value != supported:
            raise ValueError(f"{name} is {value!r}, and only {supported!r} is supported")
    return Config(
        vision=_stack(vision, "layer_norm_eps"),
        text=_stack(text, "rms_norm_eps"),
        tile=int(vision["image_size"]),
        patch=int(vision["patch_size"]),
        merge=int(config["scale_factor"]),
        longest_edge=int(pixels["size"]["longest_edge"]),
        resample=int(pixels["resample"]),
        mean=tuple(map(float, pixels["image_mean"])),
        deviation=tuple(map(float, pixels["image_std"])),
        vocabulary=int(text["vocab_size"]),
        context=int(text["max_position_embeddings"]),
        rope_theta=float(rope.get("rope_theta") or text["rope_theta"]),
        tied=bool(config.get("tie_word_embeddings", text.get("tie_word_embeddings"))),
    )


_PIXEL_STEPS = ("resize", "image_splitting", "rescale", "normalize")


def _stack(config: dict[str, Any], epsilon: str) -> Stack:
    width, heads = int(config["hidden_size"]), int(config["num_attention_heads"])
    stack = Stack(
        layers=int(config["num_hidden_layers"]),
        width=width,
        mlp_width=int(config["intermediate_size"]),
        heads=heads,
        key_heads=int(config.get("num_key_value_heads", heads)),
        head_size=int(config.get("head_dim") or width // heads),
        epsilon=float(config[epsilon]),
    )
    if stack.head_size % 16:
        raise ValueError(f"the head size is {stack.head_size}, not a multiple of 16")
    return stack
