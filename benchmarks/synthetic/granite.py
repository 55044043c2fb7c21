"""A small granite-docling checkpoint with random weights."""

import json

import numpy as np
from safetensors.numpy import save_file

from synthetic.byte_level import ALPHABET, write_tokenizer_json

ELEMENTS = "doctag text title caption code otsl chart picture list_item ordered_list unordered_list group page_header"
SPECIAL = [
    *["<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>", "<image>", "<fake_token_around_image>"],
    *["<global-img>", "<fcel>", "<ecel>", "<nl>"],
    *(f"<row_{row}_col_{column}>" for row in (1, 2) for column in (1, 2)),
    *(f"<{slash}{name}>" for name in ELEMENTS.split() for slash in ("", "/")),
]
TEMPLATE = (
    "{% for m in messages %}<|start_of_role|>{{ m.role }}<|end_of_role|>"
    "{% for p in m.content %}{{ p.text if p.type == 'text' else '<image>' }}{% endfor %}"
    "<|end_of_text|>{% endfor %}<|start_of_role|>assistant<|end_of_role|>"
)


def write_tokenizer(folder, special=SPECIAL):
    """Every byte, the numbers up to 500, and the pieces of a box. Returns the size of the vocabulary."""
    merges = [(">", "<"), ("l", "o"), ("lo", "c"), ("Ġ", "."), *((str(n)[:-1], str(n)[-1]) for n in range(10, 501))]
    pieces = [*ALPHABET, *map("".join, merges)]
    write_tokenizer_json(folder, pieces, merges, special)
    return len(pieces) + len(set(special))


def tensor_shapes(config):
    vision, text = config["vision_config"], config["text_config"]
    width, patch = vision["hidden_size"], vision["patch_size"]
    biased = {"embeddings.patch_embedding": (width, 3, patch, patch), "post_layernorm": (width,)}
    for i in range(vision["num_hidden_layers"]):
        layer = {f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
        layer |= {"layer_norm1": (width,), "layer_norm2": (width,)}
        layer |= {"mlp.fc1": (vision["intermediate_size"], width), "mlp.fc2": (width, vision["intermediate_size"])}
        biased |= {f"encoder.layers.{i}.{name}": shape for name, shape in layer.items()}
    shapes = {f"vision_model.{name}.weight": shape for name, shape in biased.items()}
    shapes |= {f"vision_model.{name}.bias": shape[:1] for name, shape in biased.items()}
    shapes["vision_model.embeddings.position_embedding.weight"] = ((vision["image_size"] // patch) ** 2, width)
    shapes["connector.modality_projection.proj.weight"] = (text["hidden_size"], width * config["scale_factor"] ** 2)

    width, mlp = text["hidden_size"], text["intermediate_size"]
    queries, keys = (text[name] * text["head_dim"] for name in ("num_attention_heads", "num_key_value_heads"))
    shapes |= {"text_model.embed_tokens.weight": (text["vocab_size"], width), "text_model.norm.weight": (width,)}
    for i in range(text["num_hidden_layers"]):
        layer = {"input_layernorm": (width,), "post_attention_layernorm": (width,)}
        layer |= {"self_attn.q_proj": (queries, width), "self_attn.o_proj": (width, queries)}
        layer |= {"self_attn.k_proj": (keys, width), "self_attn.v_proj": (keys, width)}
        layer |= {"mlp.gate_proj": (mlp, width), "mlp.up_proj": (mlp, width), "mlp.down_proj": (width, mlp)}
        shapes |= {f"text_model.layers.{i}.{name}.weight": shape for name, shape in layer.items()}
    return {f"model.{name}": shape for name, shape in shapes.items()}


def write_checkpoint(folder, context=4096, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary = write_tokenizer(folder)
    first_special = vocabulary - len(SPECIAL)
    config = {
        "model_type": "idefics3",
        "scale_factor": 2,
        "tie_word_embeddings": True,
        "image_token_id": first_special + SPECIAL.index("<image>"),
        "pad_token_id": first_special,
        "vision_config": {
            "hidden_size": 32,
            "intermediate_size": 72,
            "num_attention_heads": 2,
            "num_hidden_layers": 2,
            "image_size": 32,
            "patch_size": 8,
            "layer_norm_eps": 1e-6,
            "hidden_act": "gelu_pytorch_tanh",
        },
        "text_config": {
            "hidden_size": 64,
            "intermediate_size": 104,
            "num_attention_heads": 4,
            "num_hidden_layers": 2,
            "num_key_value_heads": 2,
            "head_dim": 32,
            "rms_norm_eps": 1e-5,
            "rope_theta": 100000.0,
            "model_type": "llama",
            "vocab_size": vocabulary,
            "max_position_embeddings": context,
            "pad_token_id": first_special,
            "tie_word_embeddings": True,
        },
    }
    pixels = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 32}, "resample": 1}
    pixels |= {"image_mean": [0.5, 0.4, 0.6], "image_std": [0.5, 0.3, 0.4]}
    random = np.random.default_rng(seed)
    tensors = {}
    for name, shape in tensor_shapes(config).items():
        values = random.standard_normal(shape) * (0.3 if len(shape) == 1 else 1.5 / np.prod(shape[1:]) ** 0.5)
        tensors[name] = (values + ("norm" in name and name.endswith("weight"))).astype(np.float32)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder
