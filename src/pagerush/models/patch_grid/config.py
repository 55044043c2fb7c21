"""The sizes that both families' config files give."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.models.configs import check_head_size, require_settings
from pagerush.models.patch_grid.pixels import FRAMES, MERGE, Patching, read_patching

# The models reach further, but a cache for all of that would take gigabytes a request. The largest image fits.
_CONTEXT = 32768


@dataclass(frozen=True)
class Config:
    patching: Patching
    vision_layers: int
    vision_width: int
    vision_mlp_width: int
    vision_heads: int
    layers: int
    width: int
    mlp_width: int
    heads: int
    key_heads: int
    head_size: int
    epsilon: float
    rope_theta: float
    rotated: int  # of a head's dimensions
    sections: tuple[int, ...]  # how many frequencies take time, height and width
    vocabulary: int
    context: int
    tied: bool


def parse_config(folder: Path, config: dict[str, Any], *, glm: bool) -> Config:
    vision, text = config["vision_config"], config["text_config"]
    rope = text | (text.get("rope_parameters") or text.get("rope_scaling") or {})
    require_settings(vision, spatial_merge_size=MERGE, temporal_patch_size=FRAMES, deepstack_visual_indexes=[])
    require_settings(rope, hidden_act="silu", rope_type="default", attention_bias=False)
    head_size = int(text.get("head_dim") or text["hidden_size"] // text["num_attention_heads"])
    check_head_size(head_size)
    check_head_size(vision["hidden_size"] // vision["num_heads"])
    rotated, sections = (
        int(head_size * float(rope.get("partial_rotary_factor", 1))),
        tuple(map(int, rope["mrope_section"])),
    )
    if len(sections) != 3 or 2 * sum(sections) != rotated:
        raise ValueError(f"mrope_section {list(sections)} does not cover {rotated} rotated dimensions")
    return Config(
        patching=read_patching(_pixel_settings(folder), int(vision["patch_size"]), glm=glm),
        vision_layers=int(vision["depth"]),
        vision_width=int(vision["hidden_size"]),
        vision_mlp_width=int(vision["intermediate_size"]),
        vision_heads=int(vision["num_heads"]),
        layers=int(text["num_hidden_layers"]),
        width=int(text["hidden_size"]),
        mlp_width=int(text["intermediate_size"]),
        heads=int(text["num_attention_heads"]),
        key_heads=int(text["num_key_value_heads"]),
        head_size=head_size,
        epsilon=float(text["rms_norm_eps"]),
        rope_theta=float(rope["rope_theta"]),
        rotated=rotated,
        sections=sections,
        vocabulary=int(text["vocab_size"]),
        context=min(_CONTEXT, int(text["max_position_embeddings"])),
        tied=bool(config.get("tie_word_embeddings", text.get("tie_word_embeddings"))),
    )


def _pixel_settings(folder: Path) -> dict[str, Any]:
    """A fine-tune saved by transformers 5 has them within processor_config.json, which then comes first."""
    if (path := folder / "processor_config.json").exists() and isinstance(
        nested := read_json(path).get("image_processor"), dict
    ):
        return nested
    return read_json(folder / "preprocessor_config.json")
