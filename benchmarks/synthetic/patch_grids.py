"""GLM-OCR and Qwen3.5 checkpoints with random weights and an MTP head, under the real tensor names."""

import json
import math
import zlib

import numpy as np

from pagerush.checkpoints.container import Header, write_tensors
from synthetic.byte_level import ALPHABET, write_tokenizer_json

TEXT, VISION = "model.language_model", "model.visual"
SPECIAL = {
    "glm": "<|endoftext|> <|user|> <|image|> <|begin_of_image|> <|end_of_image|> <|assistant|> <|system|> "
    "[gMASK] <sop>",
    "qwen": "<|endoftext|> <|im_end|> <|image_pad|> <|vision_start|> <|vision_end|> <|im_start|>",
}
TEMPLATES = {
    "glm": "[gMASK]<sop>{% for m in messages %}<|{{ m.role }}|>{% for p in m.content %}"
    "{{ p.text if p.type == 'text' else '<|begin_of_image|><|image|><|end_of_image|>' }}"
    "{% endfor %}{% endfor %}<|assistant|>",
    "qwen": "{% for m in messages %}<|im_start|>{{ m.role }} {% for p in m.content %}"
    "{{ p.text if p.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>{% endfor %}"
    "<|im_start|>assistant {{ '<think></think>' if enable_thinking is false else '<think>' }}",
}
FIRST_SPECIAL = 256


def sizes(family, full):
    def pick(tiny, real):
        return real if full else tiny

    glm = family == "glm"
    width = pick(128, 1536 if glm else 2048)
    vision = {
        "depth": pick(2, 24),
        "hidden_size": pick(64, 1024),
        "intermediate_size": pick(96, 4096),
        "num_heads": pick(2, 16),
    }
    vision |= {
        "out_hidden_size": width,
        "patch_size": 14 if glm else 16,
        "spatial_merge_size": 2,
        "temporal_patch_size": 2,
    }
    text = {
        "hidden_size": width,
        "intermediate_size": pick(192, 4608 if glm else 6144),
        "max_position_embeddings": 131072,
    }
    text |= {"num_attention_heads": pick(4, 16 if glm else 8), "num_key_value_heads": pick(2, 8 if glm else 2)}
    text |= {
        "head_dim": pick(64, 128 if glm else 256),
        "vocab_size": pick(320, 59392 if glm else 248320),
        "pad_token_id": FIRST_SPECIAL,
    }
    if glm:
        rope = {"rope_theta": 10000, "mrope_section": pick([8, 12, 12], [16, 24, 24]), "partial_rotary_factor": 1.0}
        text |= {"model_type": "glm_ocr_text", "num_hidden_layers": pick(2, 16), "rms_norm_eps": 1e-5}
        vision |= {"model_type": "glm_ocr_vision", "rms_norm_eps": 1e-5, "attention_bias": True}
    else:
        rope = {
            "rope_theta": pick(1000, 10**7),
            "mrope_section": pick([3, 3, 2], [11, 11, 10]),
            "partial_rotary_factor": 0.25,
        }
        rope["mrope_interleaved"] = True
        layers, interval = pick((4, 2), (24, 4))
        text |= {
            "model_type": "qwen3_5_text",
            "num_hidden_layers": layers,
            "rms_norm_eps": 1e-6,
            "full_attention_interval": interval,
        }
        text["layer_types"] = ["linear_attention" if (i + 1) % interval else "full_attention" for i in range(layers)]
        text |= {
            "linear_num_key_heads": pick(2, 16),
            "linear_num_value_heads": pick(4, 16),
            "linear_conv_kernel_dim": 4,
        }
        text |= {
            "linear_key_head_dim": pick(32, 128),
            "linear_value_head_dim": pick(16, 128),
            "mtp_num_hidden_layers": 1,
        }
        vision |= {
            "model_type": "qwen3_5",
            "num_position_embeddings": pick(36, 2304),
            "deepstack_visual_indexes": [],
            "in_channels": 3,
        }
    text |= {"rope_parameters": rope | {"rope_type": "default"}, "tie_word_embeddings": not glm}
    config = {
        "model_type": "glm_ocr" if glm else "qwen3_5",
        "text_config": text,
        "vision_config": vision,
        "tie_word_embeddings": not glm,
    }
    starts = ("image_start_token_id", "image_end_token_id") if glm else ("vision_start_token_id", "vision_end_token_id")
    return config | {name: FIRST_SPECIAL + i for i, name in enumerate(("image_token_id", *starts), 2)}


def _modules(prefix, shapes, biased=False):
    weights = {f"{prefix}.{name}.weight": shape for name, shape in shapes.items()}
    return weights | ({f"{prefix}.{name}.bias": shape[:1] for name, shape in shapes.items()} if biased else {})


def _glm_shapes(text, vision):
    w, m, v, inner = text["hidden_size"], text["intermediate_size"], vision["hidden_size"], vision["intermediate_size"]
    q, k = (text[name] * text["head_dim"] for name in ("num_attention_heads", "num_key_value_heads"))
    layer = {f"{part}_layernorm": (w,) for part in ("input", "post_attention", "post_mlp", "post_self_attn")}
    layer |= {
        "self_attn.q_proj": (q, w),
        "self_attn.k_proj": (k, w),
        "self_attn.v_proj": (k, w),
        "self_attn.o_proj": (w, q),
    }
    layer |= {"mlp.gate_up_proj": (2 * m, w), "mlp.down_proj": (w, m)}
    table, count = (text["vocab_size"], w), text["num_hidden_layers"]
    head = {
        "eh_proj": (w, 2 * w),
        "enorm": (w,),
        "hnorm": (w,),
        "shared_head.norm": (w,),
        "shared_head.head": table,
        "embed_tokens": table,
    }
    shapes = (
        {"lm_head.weight": table}
        | _modules(TEXT, {"embed_tokens": table, "norm": (w,)})
        | _modules(f"{TEXT}.layers.{count}", head)
    )
    for i in range(count + 1):
        shapes |= _modules(f"{TEXT}.layers.{i}", layer)
    block = {
        "attn.qkv": (3 * v, v),
        "attn.proj": (v, v),
        "mlp.gate_proj": (inner, v),
        "mlp.up_proj": (inner, v),
        "mlp.down_proj": (v, inner),
    }
    norms = {"norm1": (v,), "norm2": (v,)} | {f"attn.{part}_norm": (v // vision["num_heads"],) for part in "qk"}
    for i in range(vision["depth"]):
        shapes |= _modules(f"{VISION}.blocks.{i}", block, True) | _modules(f"{VISION}.blocks.{i}", norms)
    shapes |= _modules(
        VISION,
        {"patch_embed.proj": (v, 3, 2, 14, 14), "downsample": (w, v, 2, 2), "merger.post_projection_norm": (w,)},
        True,
    )
    merger = {"proj": (w, w), "gate_proj": (3 * w, w), "up_proj": (3 * w, w), "down_proj": (w, 3 * w)}
    return shapes | _modules(VISION, {"post_layernorm": (v,)}) | _modules(f"{VISION}.merger", merger)


def _qwen_shapes(text, vision):
    w, m, v, inner = text["hidden_size"], text["intermediate_size"], vision["hidden_size"], vision["intermediate_size"]
    q, k = (text[name] * text["head_dim"] for name in ("num_attention_heads", "num_key_value_heads"))
    heads, size = text["linear_num_value_heads"], text["linear_value_head_dim"]
    channels = 2 * text["linear_num_key_heads"] * text["linear_key_head_dim"] + heads * size
    common = {
        "input_layernorm": (w,),
        "post_attention_layernorm": (w,),
        "mlp.gate_proj": (m, w),
        "mlp.up_proj": (m, w),
        "mlp.down_proj": (w, m),
    }
    attention = {
        "q_proj": (2 * q, w),
        "k_proj": (k, w),
        "v_proj": (k, w),
        "o_proj": (w, q),
        "q_norm": (text["head_dim"],),
        "k_norm": (text["head_dim"],),
    }
    delta = {
        "in_proj_qkv": (channels, w),
        "in_proj_z": (heads * size, w),
        "in_proj_a": (heads, w),
        "in_proj_b": (heads, w),
    }
    delta |= {"conv1d": (channels, 1, 4), "norm": (size,), "out_proj": (w, heads * size)}
    shapes = _modules(TEXT, {"embed_tokens": (text["vocab_size"], w), "norm": (w,)})
    shapes |= _modules(
        "mtp", {"fc": (w, 2 * w), "norm": (w,), "pre_fc_norm_embedding": (w,), "pre_fc_norm_hidden": (w,)}
    )
    for name, kind in [
        *((f"{TEXT}.layers.{i}", kind) for i, kind in enumerate(text["layer_types"])),
        ("mtp.layers.0", "full_attention"),
    ]:
        shapes |= _modules(name, common)
        if kind == "full_attention":
            shapes |= _modules(f"{name}.self_attn", attention)
        else:
            shapes |= _modules(f"{name}.linear_attn", delta) | {
                f"{name}.linear_attn.{part}": (heads,) for part in ("A_log", "dt_bias")
            }
    block = {
        "attn.qkv": (3 * v, v),
        "attn.proj": (v, v),
        "mlp.linear_fc1": (inner, v),
        "mlp.linear_fc2": (v, inner),
        "norm1": (v,),
        "norm2": (v,),
    }
    for i in range(vision["depth"]):
        shapes |= _modules(f"{VISION}.blocks.{i}", block, True)
    rest = {
        "patch_embed.proj": (v, 3, 2, 16, 16),
        "merger.norm": (v,),
        "merger.linear_fc1": (4 * v, 4 * v),
        "merger.linear_fc2": (w, 4 * v),
    }
    return (
        shapes | _modules(VISION, rest, True) | _modules(VISION, {"pos_embed": (vision["num_position_embeddings"], v)})
    )


def tensor_shapes(family, config):
    return (_glm_shapes if family == "glm" else _qwen_shapes)(config["text_config"], config["vision_config"])


def _values(family, name, shape):
    is_table = name.endswith(("embed_tokens.weight", "head.weight"))
    spread = 0.3 if len(shape) == 1 else 1.5 / math.prod(shape[1:]) ** 0.5
    spread *= 2 if "q_proj" in name or "pos_embed" in name else 1
    values = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32)
    values -= 0.5
    values *= np.float32(spread * 12**0.5)
    centred = family == "qwen" and not name.startswith(VISION) and "linear_attn.norm" not in name
    values += len(shape) == 1 and name.endswith(".weight") and not centred
    values -= 2 * name.endswith("A_log")  # so that the state lasts for several tokens
    if is_table:
        values[FIRST_SPECIAL : FIRST_SPECIAL + 3] *= 0.01  # so that a reply neither ends nor holds an image
    return values


def write_checkpoint(folder, family, full=False, head=True):
    """`family` is "glm" or "qwen". A full-size one is in bfloat16."""
    folder.mkdir(parents=True, exist_ok=True)
    config, glm = sizes(family, full), family == "glm"
    fillers = [f"Ġw{n}" for n in range(config["text_config"]["vocab_size"] - 256 - len(SPECIAL[family].split()))]
    pieces = [*ALPHABET, *SPECIAL[family].split(), *fillers]
    write_tokenizer_json(folder, pieces, [], SPECIAL[family].split())
    limits = ((12544, 9633792) if glm else (65536, 16777216)) if full else (12544 if glm else 4096, 200000)
    pixels = {
        "size": dict(zip(("shortest_edge", "longest_edge"), limits, strict=True)),
        "patch_size": 14 if glm else 16,
    }
    pixels |= {
        "merge_size": 2,
        "temporal_patch_size": 2,
        "image_mean": [0.48, 0.45, 0.4],
        "image_std": [0.26, 0.25, 0.27],
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    (folder / "chat_template.jinja").write_text(TEMPLATES[family])

    of_head = ("mtp.", f"{TEXT}.layers.{config['text_config']['num_hidden_layers']}.")
    shapes = {
        name: shape for name, shape in tensor_shapes(family, config).items() if head or not name.startswith(of_head)
    }
    values = (_values(family, name, shape) for name, shape in shapes.items())
    if full:
        values = (each.view(np.uint16)[..., 1::2] for each in values)
    headers = [Header(name, "BF16" if full else "F32", shape) for name, shape in shapes.items()]
    write_tensors(folder / "model.safetensors", headers, values, {"format": "pt"})
    return folder
