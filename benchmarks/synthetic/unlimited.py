"""Unlimited-OCR checkpoints with random weights, under the real tensor names, from tiny to full size."""

import json
import math
import zlib

import numpy as np

from pagerush.checkpoints.container import Header, write_tensors
from pagerush.models.unlimited_ocr import UnlimitedOcr
from synthetic.byte_level import ALPHABET, write_tokenizer_json

BEGIN, END = "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>"
SPECIAL = ["<｜▁pad▁｜>", *UnlimitedOcr.checkpoint_format.markup, "<|User|>", "<|Assistant|>"]
WEIGHTS = "model-00001-of-000001.safetensors"
TINY_TEXT = {
    "hidden_size": 128,
    "intermediate_size": 192,
    "moe_intermediate_size": 128,
    "n_routed_experts": 8,
    "num_experts_per_tok": 3,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "num_hidden_layers": 3,
    "vocab_size": 1216,
}
FULL_TEXT = {
    "hidden_size": 1280,
    "intermediate_size": 6848,
    "moe_intermediate_size": 896,
    "n_routed_experts": 64,
    "num_experts_per_tok": 6,
    "num_attention_heads": 10,
    "num_key_value_heads": 10,
    "num_hidden_layers": 12,
    "vocab_size": 129280,
}


def towers(sam_width, sam_layers, sam_heads, sam_global, channels, clip_layers, clip_heads, clip_mlp):
    sam = {"hidden_size": sam_width, "num_hidden_layers": sam_layers, "num_attention_heads": sam_heads}
    sam |= {"mlp_dim": 4 * sam_width, "global_attn_indexes": sam_global}
    sam |= {"output_channels": channels[0], "downsample_channels": channels[1:]}
    clip = {"hidden_size": channels[2], "num_attention_heads": clip_heads, "intermediate_size": clip_mlp}
    # mlx-vlm reads CLIP's sizes from the top level.
    outer = {"model_type": "vision", "layers": clip_layers, **clip}
    return outer | {"sam_config": sam, "encoder_config": clip | {"num_hidden_layers": clip_layers}}


SIZES = {
    "tiny": (TINY_TEXT, towers(32, 2, 2, [1], [16, 32, 64], 2, 2, 96)),
    "wide": (TINY_TEXT, towers(32, 2, 2, [1], [256, 512, 1024], 1, 16, 64)),  # mlx-vlm takes no other channels
    "full": (FULL_TEXT, towers(768, 12, 12, [2, 5, 8, 11], [256, 512, 1024], 24, 16, 4096)),
}


def write_tokenizer(folder, size):
    """The two end marks, every byte, the numbers up to 999 that fit, and the markup. Returns the id of <image>."""
    merges = [("Ġ", "["), ('"', ">"), *((str(n)[:-1], str(n)[-1]) for n in range(10, 900))]
    pieces = [BEGIN, END, *ALPHABET, *map("".join, merges)]
    # In the real vocabulary <image> is 128,815.
    pieces += [f"Ġw{n}" for n in range((128814 if size == "full" else 0) - len(pieces))]
    added = write_tokenizer_json(folder, pieces, merges, [BEGIN, END, *SPECIAL], UnlimitedOcr.checkpoint_format.splits)
    image = next(entry["id"] for entry in added if entry["content"] == "<image>")
    settings = {"tokenizer_class": "LlamaTokenizerFast", "bos_token": BEGIN, "eos_token": END, "pad_token": SPECIAL[0]}
    settings["added_tokens_decoder"] = {str(entry.pop("id")): entry for entry in added}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return image


def tensor_shapes(text, vision):
    sam, clip, width = vision["sam_config"], vision["encoder_config"], text["hidden_size"]
    w, c, (neck, middle) = (
        sam["hidden_size"],
        clip["hidden_size"],
        (sam["output_channels"], sam["downsample_channels"][0]),
    )
    biased = {"projector.layers": (width, 2 * c), "sam_model.patch_embed.proj": (w, 3, 16, 16)}
    biased |= {"sam_model.neck.1": (neck,), "sam_model.neck.3": (neck,), "vision_model.pre_layrnorm": (c,)}
    bare = {"image_newline": (width,), "view_seperator": (width,), "sam_model.pos_embed": (1, 64, 64, w)}
    bare["vision_model.embeddings.class_embedding"] = (c,)
    plain = {"sam_model.neck.0": (neck, w, 1, 1), "sam_model.neck.2": (neck, neck, 3, 3)}
    plain |= {"sam_model.net_2": (middle, neck, 3, 3), "sam_model.net_3": (c, middle, 3, 3)}
    plain |= {
        "vision_model.embeddings.patch_embedding": (c, 3, 14, 14),
        "vision_model.embeddings.position_embedding": (257, c),
    }
    for i in range(sam["num_hidden_layers"]):
        block = {"norm1": (w,), "norm2": (w,), "attn.qkv": (3 * w, w), "attn.proj": (w, w)}
        block |= {"mlp.lin1": (4 * w, w), "mlp.lin2": (w, 4 * w)}
        biased |= {f"sam_model.blocks.{i}.{name}": shape for name, shape in block.items()}
        table = (127 if i in sam["global_attn_indexes"] else 27, w // sam["num_attention_heads"])
        bare |= {f"sam_model.blocks.{i}.attn.rel_pos_{axis}": table for axis in "hw"}
    for i in range(clip["num_hidden_layers"]):
        block = {
            "layer_norm1": (c,),
            "layer_norm2": (c,),
            "self_attn.qkv_proj": (3 * c, c),
            "self_attn.out_proj": (c, c),
        }
        block |= {"mlp.fc1": (clip["intermediate_size"], c), "mlp.fc2": (c, clip["intermediate_size"])}
        biased |= {f"vision_model.transformer.layers.{i}.{name}": shape for name, shape in block.items()}

    plain |= {"embed_tokens": (text["vocab_size"], width), "norm": (width,)}
    for i in range(text["num_hidden_layers"]):
        layer = {"input_layernorm": (width,), "post_attention_layernorm": (width,)}
        layer |= {f"self_attn.{part}_proj": (width, width) for part in "qkvo"}
        mlps, inner = {"mlp": text["intermediate_size"]}, text["moe_intermediate_size"]
        if i:
            layer["mlp.gate"] = (text["n_routed_experts"], width)
            mlps = {"mlp.shared_experts": 2 * inner} | {
                f"mlp.experts.{e}": inner for e in range(text["n_routed_experts"])
            }
        for mlp, n in mlps.items():
            layer |= {f"{mlp}.gate_proj": (n, width), f"{mlp}.up_proj": (n, width), f"{mlp}.down_proj": (width, n)}
        plain |= {f"layers.{i}.{name}": shape for name, shape in layer.items()}
    shapes = bare | {f"{name}.weight": shape for name, shape in (plain | biased).items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in biased.items()}
    return {f"model.{name}": shape for name, shape in shapes.items()} | {"lm_head.weight": (text["vocab_size"], width)}


def random_values(name, shape):
    """Uniform, which is several times quicker to draw than normal."""
    is_matrix = len(shape) > 1 and not name.endswith("pos_embed") and "embed_tokens" not in name
    spread = 1.2 / math.prod(shape[1:]) ** 0.5 if is_matrix else 1 if "embed_tokens" in name else 0.3
    spread *= 2.5 if "q_proj" in name else 1  # sharp attention keeps a reply from settling into a cycle
    values = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32)
    values -= 0.5
    values *= np.float32(spread * 12**0.5)
    if len(shape) == 1 and name.endswith(".weight"):
        values += 1
    if name == "lm_head.weight":
        values[1] = 0  # so that a reply never ends by itself
    return values


def write_checkpoint(folder, size="tiny", kind="F32", **changes):
    folder.mkdir(parents=True, exist_ok=True)
    text, vision = SIZES[size]
    image = write_tokenizer(folder, size)
    text = text | {"n_shared_experts": 2, "first_k_dense_replace": 1, "max_position_embeddings": 32768}
    text |= {"sliding_window_size": 128, "bos_token_id": 0, "eos_token_id": 1, "use_mla": False} | changes
    text["v_head_dim"] = text["hidden_size"] // text["num_attention_heads"]
    projector = {"input_dim": 2 * vision["hidden_size"], "n_embed": text["hidden_size"], "projector_type": "linear"}
    config = text | {
        "model_type": "unlimited-ocr",
        "architectures": ["UnlimitedOCRForCausalLM"],
        "language_config": text,
    }
    config |= {"vision_config": vision, "projector_config": projector, "image_token_id": image}
    (folder / "config.json").write_text(json.dumps(config))

    headers = [Header(name, kind, shape) for name, shape in tensor_shapes(text, vision).items()]
    values = (random_values(header.name, header.shape) for header in headers)
    if kind == "BF16":
        values = (each.view(np.uint16)[..., 1::2] for each in values)
    write_tensors(folder / WEIGHTS, headers, values, {"format": "pt"})
    index = {"metadata": {}, "weight_map": {header.name: WEIGHTS for header in headers}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    return folder
