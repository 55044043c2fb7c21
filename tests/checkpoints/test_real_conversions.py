"""6-bit conversions of the real granite-docling, between pagerush and mlx-vlm."""

import json
import shutil

import numpy as np
import pytest

from pagerush.backends import open_backend
from pagerush.checkpoints.quantizing import Recipe, quantize
from pagerush.models import Message, find_model, load_model
from support import oracles, strip
from support.samples import first_page

pytestmark = pytest.mark.slow
TOKENS = 40


def assert_agrees_with_mlx_vlm(folder):
    import mlx.core as mx

    model = load_model(str(folder), open_backend("cpu"), weights="bf16")
    crop = first_page(strip.PDF).image.crop((50, 90, 560, 170))
    prompt = model.prompt([Message("user", [crop, model.page_prompt])], "regions")  # one tile
    pixels = mx.array(np.stack(prompt.images).transpose(0, 3, 1, 2)[None].astype(np.float32) / 127.5 - 1)
    expected = oracles.mlx_vlm_reply(oracles.mlx_vlm_model(folder), TOKENS, prompt.tokens, pixel_values=pixels)
    actual = oracles.ours(model, prompt, TOKENS)
    count = len(actual.logprobs)
    assert model.weights == "int6" and "The garden collects rain" in model.tokenizer.decode(actual.tokens)
    print(f"largest difference in log probability: {np.abs(actual.logprobs - expected.logprobs[:count]).max():.1e}")
    oracles.assert_same(*(oracles.Reply(r.tokens[:count], r.logprobs[:count]) for r in (actual, expected)), 0.02)


def test_mlx_vlm_loads_ours(tmp_path):
    family, folder = find_model("granite-docling", None, "copy")
    quantize(folder, family.checkpoint_format, tmp_path / "out", Recipe(6))
    assert_agrees_with_mlx_vlm(tmp_path / "out")


def test_we_load_mlx_vlms(tmp_path):
    utils = pytest.importorskip("mlx_vlm.utils")
    import mlx.core as mx
    from mlx_vlm.quant_utils import quantize_model

    # mlx-vlm loads this model only if its tied head is stored.
    untied = shutil.copytree(find_model("granite-docling", None, "copy")[1], tmp_path / "untied")
    tensors = mx.load(str(untied / "model.safetensors"))
    tensors["lm_head.weight"] = tensors["model.text_model.embed_tokens.weight"]
    mx.eval(tensors)
    mx.save_safetensors(str(untied / "model.safetensors"), tensors, {"format": "pt"})
    theirs, config = quantize_model(utils.load_model(untied), json.loads((untied / "config.json").read_text()), 64, 6)
    out = shutil.copytree(untied, tmp_path / "out", ignore=shutil.ignore_patterns("*.safetensors"))
    utils.save_weights(out, theirs)
    (out / "config.json").write_text(json.dumps(config))
    assert_agrees_with_mlx_vlm(out)
