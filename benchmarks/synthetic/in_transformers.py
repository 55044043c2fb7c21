"""These checkpoints in transformers, and its inputs for them."""

import json

import numpy as np


def view_pixels(views):
    return np.stack(views).transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1


def unlimited_model(folder, dtype="float32"):
    import transformers

    config = transformers.UnlimitedOcrConfig.from_dict(
        json.loads((folder / "config.json").read_text()) | {"model_type": "unlimited_ocr"}
    )
    load = transformers.UnlimitedOcrForConditionalGeneration.from_pretrained
    model, loading = load(folder, config=config, dtype=dtype, output_loading_info=True)
    assert not loading["missing_keys"] and not loading["mismatched_keys"], loading
    return model


def unlimited_inputs(prompt, grids):
    """`grids` are each page's columns and rows of tiles."""
    import torch

    tiles = [tile for page in prompt.images for tile in page.views[:-1]]
    return {
        "input_ids": torch.tensor([prompt.tokens]),
        "pixel_values": torch.from_numpy(view_pixels([page.views[-1] for page in prompt.images])),
        "pixel_values_local": torch.from_numpy(view_pixels(tiles)) if tiles else None,
        "num_local_patches": [len(page.views) - 1 for page in prompt.images],
        "patches_grid": grids,
    }


def grid_model(folder, dtype="float32"):
    import transformers

    model, loading = transformers.AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, output_loading_info=True
    )
    assert not loading["missing_keys"] and not loading["mismatched_keys"], loading
    return model


def grid_pixels(folder, images, **changes):
    """From transformers' own image processor."""
    import transformers

    settings = json.loads((folder / "preprocessor_config.json").read_text()) | changes
    kind = (
        transformers.Glm46VImageProcessorPil if settings["patch_size"] == 14 else transformers.Qwen2VLImageProcessorPil
    )
    return dict(kind(**settings)(images, return_tensors="pt"))


def grid_inputs(folder, tokens, images):
    import torch

    ids, slot = torch.tensor([tokens]), json.loads((folder / "config.json").read_text())["image_token_id"]
    return {"input_ids": ids, "mm_token_type_ids": (ids == slot).int(), **grid_pixels(folder, images)}
