"""The sizes that both families' config files give."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.models.configs import (
    TextConfig,
    TransformerConfig,
    require_settings,
    rope_settings,
    text_config,
    vision_config,
)
from pagerush.models.patch_grid.pixels import FRAMES, MERGE, Patching, read_patching

# The models allow more, but a KV cache for all of it would take gigabytes a request. The largest image fits in this.
_CONTEXT = 32768


@dataclass(frozen=True)
class Config:
    patching: Patching
    vision: TransformerConfig
    text: TextConfig
    rotated: int  # how many of an attention head's dimensions RoPE rotates
    sections: tuple[int, ...]  # how many frequencies take time, height and width


def parse_config(folder: Path, config: dict[str, Any], *, glm: bool) -> Config:
    vision, settings = config["vision_config"], config["text_config"] | rope_settings(config["text_config"])
    require_settings(vision, spatial_merge_size=MERGE, temporal_patch_size=FRAMES, deepstack_visual_indexes=[])
    require_settings(vision, hidden_act="silu" if glm else "gelu_pytorch_tanh")
    require_settings(settings, hidden_act="silu", rope_type="default", attention_bias=False)
    text = text_config(settings, config.get("tie_word_embeddings"))
    rotated = int(text.head_size * float(settings.get("partial_rotary_factor", 1)))
    sections = tuple(map(int, settings["mrope_section"]))
    if len(sections) != 3 or 2 * sum(sections) != rotated:
        raise ValueError(f"mrope_section {list(sections)} does not cover {rotated} rotated dimensions")
    sizes = (vision[name] for name in ("depth", "hidden_size", "intermediate_size", "num_heads"))
    return Config(
        patching=read_patching(_pixel_settings(folder), int(vision["patch_size"]), glm=glm),
        vision=vision_config(sizes, vision.get("rms_norm_eps", 1e-5) if glm else 1e-6),
        text=replace(text, context=min(_CONTEXT, text.context)),
        rotated=rotated,
        sections=sections,
    )


def _pixel_settings(folder: Path) -> dict[str, Any]:
    """A fine-tune saved by transformers 5 has them within processor_config.json, which then comes first."""
    if (path := folder / "processor_config.json").exists() and isinstance(
        nested := read_json(path).get("image_processor"), dict
    ):
        return nested
    return read_json(folder / "preprocessor_config.json")
