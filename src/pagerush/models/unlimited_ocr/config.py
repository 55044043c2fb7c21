"""The sizes of an Unlimited-OCR checkpoint. Its config leaves much out, and the defaults here are the model's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagerush.checkpoints import read_json
from pagerush.models.configs import check_head_size, reading_config, require_settings

PATCH = 16  # pixels along the side of one of SAM's places
MERGE = 4  # places along the side of the square that becomes one token


@dataclass(frozen=True)
class Tower:
    layers: int
    width: int
    mlp_width: int
    heads: int
    side: int  # of the grid that its position tables were trained for

    def __post_init__(self) -> None:
        check_head_size(self.width // self.heads)


@dataclass(frozen=True)
class Config:
    sam: Tower
    sam_window: int
    sam_global: tuple[int, ...]  # the layers that see the whole view
    sam_channels: tuple[int, ...]  # of the neck, and after each halving
    clip: Tower
    layers: int
    dense_layers: int
    width: int
    heads: int
    key_heads: int
    mlp_width: int
    experts: int
    chosen: int
    expert_width: int
    shared_width: int
    window: int
    epsilon: float
    rope_theta: float
    vocabulary: int
    context: int


def read_config(folder: Path) -> Config:
    with reading_config(folder):
        return _parse(read_json(folder / "config.json"))


def _parse(config: dict[str, Any]) -> Config:
    text = config | (config.get("text_config") or config.get("language_config") or {})
    rope = text.get("rope_parameters") or text.get("rope_scaling") or {}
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
    width, heads, inner = int(text["hidden_size"]), int(text["num_attention_heads"]), int(text["moe_intermediate_size"])
    check_head_size(width // heads)
    kinds = text.get("mlp_layer_types")
    return Config(
        sam=_tower(sam, Tower(12, 768, 3072, 12, 64), "mlp_dim", PATCH),
        sam_window=int(sam.get("window_size", 14)),
        sam_global=tuple(sam.get("global_attn_indexes", (2, 5, 8, 11))),
        sam_channels=(int(sam.get("output_channels", 256)), *map(int, sam.get("downsample_channels", (512, 1024)))),
        clip=_tower(clip, Tower(24, 1024, 4096, 16, 16), "intermediate_size", 14),
        layers=int(text["num_hidden_layers"]),
        dense_layers=kinds.count("dense") if kinds else int(text.get("first_k_dense_replace", 1)),
        width=width,
        heads=heads,
        key_heads=int(text.get("num_key_value_heads") or heads),
        mlp_width=int(text["intermediate_size"]),
        experts=int(text["n_routed_experts"]),
        chosen=int(text["num_experts_per_tok"]),
        expert_width=inner,
        shared_width=inner * int(text["n_shared_experts"]),
        window=int(text.get("sliding_window_size") or text.get("sliding_window") or 128),
        epsilon=float(text.get("rms_norm_eps", 1e-6)),
        rope_theta=float(rope.get("rope_theta") or text.get("rope_theta") or 10000),
        vocabulary=int(text["vocab_size"]),
        context=int(text.get("max_position_embeddings", 32768)),
    )


def _tower(config: dict[str, Any], usual: Tower, mlp_width: str, patch: int) -> Tower:
    return Tower(
        layers=int(config.get("num_hidden_layers", config.get("layers", usual.layers))),
        width=int(config.get("hidden_size", config.get("width", usual.width))),
        mlp_width=int(config.get(mlp_width, usual.mlp_width)),
        heads=int(config.get("num_attention_heads", config.get("heads", usual.heads))),
        side=int(config.get("image_size", usual.side * patch)) // patch,
    )
