"""The sizes of a granite-docling checkpoint, from its config files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.models.configs import check_head_size, reading_config, require_settings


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
    with reading_config(folder):
        return _parse(read_json(folder / "config.json"), read_json(folder / "preprocessor_config.json"))


def _parse(config: dict[str, Any], pixels: dict[str, Any]) -> Config:
    vision, text = config["vision_config"], config["text_config"]
    rope = text.get("rope_parameters") or text.get("rope_scaling") or {}
    require_settings(vision, hidden_act="gelu_pytorch_tanh", image_size=pixels["max_image_size"]["longest_edge"])
    require_settings(text, hidden_act="silu", model_type="llama")
    require_settings(rope, rope_type="default", type="default")
    require_settings(pixels, do_resize=True, do_image_splitting=True, do_rescale=True, do_normalize=True)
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
    check_head_size(stack.head_size)
    return stack
