"""The sizes of a granite-docling checkpoint, from its config files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.models.configs import (
    TextConfig,
    TransformerConfig,
    reading_config,
    require_settings,
    rope_settings,
    text_config,
    vision_config,
)


@dataclass(frozen=True)
class Config:
    vision: TransformerConfig
    text: TextConfig
    tile: int  # pixels along a tile's side
    patch: int  # pixels along a patch's side
    merge: int  # patches along the side of the square that becomes one token
    longest_edge: int
    resample: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    @property
    def tile_tokens(self) -> int:
        return (self.tile // self.patch // self.merge) ** 2


def read_config(folder: Path) -> Config:
    with reading_config(folder):
        return _parse(read_json(folder / "config.json"), read_json(folder / "preprocessor_config.json"))


def _parse(config: dict[str, Any], pixels: dict[str, Any]) -> Config:
    vision, text = config["vision_config"], config["text_config"]
    require_settings(vision, hidden_act="gelu_pytorch_tanh", image_size=pixels["max_image_size"]["longest_edge"])
    require_settings(text, hidden_act="silu", model_type="llama")
    require_settings(rope_settings(text), rope_type="default", type="default")
    require_settings(pixels, do_resize=True, do_image_splitting=True, do_rescale=True, do_normalize=True)
    sizes = (vision[name] for name in ("num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads"))
    return Config(
        vision=vision_config(sizes, vision["layer_norm_eps"]),
        text=text_config(text, config.get("tie_word_embeddings")),
        tile=int(vision["image_size"]),
        patch=int(vision["patch_size"]),
        merge=int(config["scale_factor"]),
        longest_edge=int(pixels["size"]["longest_edge"]),
        resample=int(pixels["resample"]),
        mean=tuple(map(float, pixels["image_mean"])),
        deviation=tuple(map(float, pixels["image_std"])),
    )
