"""The sizes of an Unlimited-OCR checkpoint. Its config leaves much out, and the defaults here are the model's own."""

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

PATCH = 16  # pixels along the side of one of SAM's places
MERGE = 4  # places along the side of the square that becomes one token


@dataclass(frozen=True)
class Config:
    sam: TransformerConfig
    sam_side: int  # of the grid that its position tables were trained for
    sam_window: int
    sam_global: tuple[int, ...]  # the layers that see the whole view
    sam_channels: tuple[int, ...]  # of the neck, and after each halving
    clip: TransformerConfig
    clip_side: int
    text: TextConfig
    dense_layers: int
    experts: int
    top_k: int
    moe_intermediate_size: int
    shared_intermediate_size: int
    window: int


def read_config(folder: Path) -> Config:
    with reading_config(folder):
        return _parse(read_json(folder / "config.json"))


def _parse(config: dict[str, Any]) -> Config:
    text = config | (config.get("text_config") or config.get("language_config") or {})
    rope = rope_settings(text)
    require_settings(
        text | {"rope_type": rope.get("rope_type", rope.get("type"))},
        hidden_act="silu",
        scoring_func="softmax",
        topk_method="greedy",
        norm_topk_prob=False,
        routed_scaling_factor=1,
        rope_type="default",
    )
    # Baidu keeps the towers' sizes under `width`, and transformers under names of its own.
    vision = config.get("vision_config") or {}
    baidu = vision["width"] if isinstance(vision.get("width"), dict) else {}
    sam = baidu.get("sam_vit_b", {}) | (vision.get("sam_config") or {})
    clip = baidu.get("clip-l-14-224", {}) | (vision.get("encoder_config") or {})
    kinds, moe_intermediate_size = text.get("mlp_layer_types"), int(text["moe_intermediate_size"])
    defaults = {"rms_norm_eps": 1e-6, "max_position_embeddings": 32768}
    return Config(
        sam=_tower(sam, "mlp_dim", (12, 768, 3072, 12), 1e-6),
        sam_side=int(sam.get("image_size", 1024)) // PATCH,
        sam_window=int(sam.get("window_size", 14)),
        sam_global=tuple(sam.get("global_attn_indexes", (2, 5, 8, 11))),
        sam_channels=(int(sam.get("output_channels", 256)), *map(int, sam.get("downsample_channels", (512, 1024)))),
        clip=_tower(clip, "intermediate_size", (24, 1024, 4096, 16), 1e-5),
        clip_side=int(clip.get("image_size", 224)) // 14,
        text=text_config(defaults | text | {"head_dim": None, "rope_theta": text.get("rope_theta") or 10000}, False),
        dense_layers=kinds.count("dense") if kinds else int(text.get("first_k_dense_replace", 1)),
        experts=int(text["n_routed_experts"]),
        top_k=int(text["num_experts_per_tok"]),
        moe_intermediate_size=moe_intermediate_size,
        shared_intermediate_size=moe_intermediate_size * int(text["n_shared_experts"]),
        window=int(text.get("sliding_window_size") or text.get("sliding_window") or 128),
    )


def _tower(config: dict[str, Any], mlp: str, usual: tuple[int, ...], epsilon: float) -> TransformerConfig:
    names = [("num_hidden_layers", "layers"), ("hidden_size", "width"), (mlp, mlp), ("num_attention_heads", "heads")]
    sizes = (config.get(name, config.get(baidu, size)) for (name, baidu), size in zip(names, usual, strict=True))
    return vision_config(sizes, epsilon)
