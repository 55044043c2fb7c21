"""Writes a checkpoint of granite-docling's size with random weights, for speed and memory where it cannot be had.

python benchmarks/random_checkpoint.py FOLDER
"""

import json
import math
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

from synthetic.granite import SPECIAL, tensor_shapes, write_checkpoint, write_tokenizer

VISION = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "image_size": 512,
    "patch_size": 16,
}
TEXT = {
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_attention_heads": 9,
    "num_hidden_layers": 30,
    "num_key_value_heads": 3,
    "head_dim": 64,
    "vocab_size": 100352,  # ids beyond the small tokenizer's own spell nothing
}


def write_random_checkpoint(folder: Path, longest_edge: int = 2048, layers: int | None = None) -> Path:
    """The tiny checkpoint, enlarged. `layers` shortens both stacks."""
    write_checkpoint(folder, context=8192)
    config, pixels = (json.loads((folder / name).read_text()) for name in ("config.json", "preprocessor_config.json"))
    depth = {"num_hidden_layers": layers} if layers else {}
    config["scale_factor"] = 4
    config["vision_config"] |= VISION | depth
    config["text_config"] |= TEXT | depth
    pixels |= {"size": {"longest_edge": longest_edge}, "max_image_size": {"longest_edge": VISION["image_size"]}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))

    # A token for each tile's place, so that a prompt is as long as a real one.
    write_tokenizer(folder, [*SPECIAL, *(f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7))])

    random, tensors = torch.Generator().manual_seed(0), {}
    for name, shape in tensor_shapes(config).items():
        spread = 0.3 if len(shape) == 1 else 1.5 / math.prod(shape[1:]) ** 0.5
        centre = float("norm" in name and name.endswith("weight"))
        tensors[name] = torch.empty(shape).normal_(centre, spread, generator=random).bfloat16()
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_random_checkpoint(Path(sys.argv[1]))
