"""`pagerush quantize`, and quantised checkpoints going between pagerush and mlx-vlm."""

import json
import shutil

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from pagerush import ModelError, OutputError, UsageError
from pagerush.backends import open_backend
from pagerush.backends.affine import BITS, GROUPS
from pagerush.backends.cpu.quantizing import Quantizer
from pagerush.checkpoints import quantizing
from pagerush.checkpoints.container import Container
from pagerush.cli import app
from pagerush.models import Message, load_model
from support import oracles
from support.tiny import noise
from synthetic import unlimited

EXPERT = "model.layers.1.mlp.experts.0.up_proj.weight"


def quantize(source, out, *options):
    result = CliRunner().invoke(
        app, ["quantize", str(source), "--out", str(out), *map(str, options)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output


def load(folder, weights="bf16", backend=None):
    return load_model(str(folder), backend or open_backend("cpu"), weights=weights)


def text_reply(model, count=24):
    return oracles.ours(model, model.prompt([Message("user", ["Read this page."])]), count)


def entries(folder):
    return {name: (e.type, e.shape) for name, e in Container(folder.glob("*.safetensors")).entries.items()}


@pytest.mark.parametrize("bits", BITS)
@pytest.mark.parametrize("group", GROUPS)
def test_mlx_reads_our_levels_and_its_own_are_no_closer(bits, group):
    mx = pytest.importorskip("mlx.core")
    weights = np.random.default_rng(0).standard_normal((40, 256), np.float32)
    ours = Quantizer(bits, group)(weights)
    arrays = map(mx.array, (ours.qvalues.view(np.uint32), ours.scales, ours.biases))
    np.testing.assert_allclose(np.array(mx.dequantize(*arrays, group, bits)), ours.dequantize(), atol=1e-6)
    theirs = np.array(mx.dequantize(*mx.quantize(mx.array(weights), group, bits), group, bits))
    assert (ours.dequantize() - weights).std() <= (theirs - weights).std()


def assert_agrees_with_mlx_vlm(folder):
    model = load(folder)
    assert model.weights == "int6"
    prompt, slot = (
        model.prompt([Message("user", [noise(60, 80), model.page_prompt])], "tiny"),
        model.tokenizer.token("<image>"),
    )
    expected = oracles.unlimited_reply_of_mlx_vlm(oracles.mlx_vlm_model(folder), prompt, [(1, 1)], 140, slot)
    oracles.assert_same(oracles.ours(model, prompt, 140), expected)


def test_mlx_vlm_loads_our_output_and_agrees(wide_unlimited, tmp_path):
    quantize(wide_unlimited, tmp_path / "out", "--bits", 6)
    assert_agrees_with_mlx_vlm(tmp_path / "out")


def test_we_load_mlx_vlms_output_and_agree(wide_unlimited, tmp_path):
    with oracles.small_sam():
        from mlx_vlm.convert import convert

        convert(str(wide_unlimited), str(tmp_path / "out"), quantize=True, q_bits=6)
    assert "projector.layers.scales" in entries(tmp_path / "out")
    assert_agrees_with_mlx_vlm(tmp_path / "out")


def test_a_full_size_conversion_would_have_mlx_vlms_tensors(shared):
    from types import SimpleNamespace

    from models.test_unlimited_ocr import listed_tensors
    from pagerush.models.unlimited_ocr import UnlimitedOcr

    specs = shared / "specs/unlimited-ocr"
    source = {
        name: SimpleNamespace(type=kind, shape=shape) for name, (kind, shape) in listed_tensors(specs / "tensors.tsv")
    }
    items = quantizing._for_mlx(SimpleNamespace(entries=source), UnlimitedOcr.checkpoint_format, quantizing.Recipe(6))
    ours = {header.name: (header.type, header.shape) for item in items for header in item.headers}
    theirs = dict(listed_tensors(specs / "tensors-mlx-6bit.tsv"))
    assert {name for name in ours | theirs if ours.get(name) != theirs.get(name)} == {
        f"projector.layers.{part}" for part in ("weight", "scales", "biases")
    }


@pytest.mark.parametrize(("bits", "group"), [(2, 32), (3, 128), (5, 64), (8, 128)])
def test_every_back_end_runs_the_stored_values(tiny_unlimited, backend, tmp_path, bits, group):
    quantize(tiny_unlimited, tmp_path / "out", "--bits", bits, "--group-size", group)
    from pagerush.checkpoints import Tensors
    from pagerush.models.unlimited_ocr import UnlimitedOcr

    # The same values, unpacked into a checkpoint of floats.
    dense = shutil.copytree(tiny_unlimited, tmp_path / "dense")
    tensors, packed = load_file(dense / unlimited.WEIGHTS), Tensors(tmp_path / "out", UnlimitedOcr.checkpoint_format)
    for name, values in tensors.items():
        if ".experts.0." in name:
            block, part = name.removesuffix(".weight").split(".experts.0.")
            for index, expert in enumerate(packed.experts(block, part, 8, *values.shape)):
                tensors[f"{block}.experts.{index}.{part}.weight"] = expert.dequantize()
        elif values.ndim == 2 and ".experts." not in name:
            tensors[name] = packed.floats(name, *values.shape)
    save_file(tensors, dense / unlimited.WEIGHTS)
    oracles.assert_same(text_reply(load(tmp_path / "out", backend=backend)), text_reply(load(dense)))


def test_the_copy_keeps_all_but_the_language_stack(tiny_unlimited, tmp_path):
    said = quantize(tiny_unlimited, tmp_path / "out", "--bits", 4)
    out = tmp_path / "out"
    assert sorted(path.name for path in tmp_path.rglob("*")) == sorted(
        ["out", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    )
    for name in ("tokenizer.json", "tokenizer_config.json"):
        assert (out / name).read_bytes() == (tiny_unlimited / name).read_bytes()
    assert json.loads((out / "config.json").read_text())["quantization"] == {
        "group_size": 64,
        "bits": 4,
        "mode": "affine",
    }
    before, after = load_file(tiny_unlimited / unlimited.WEIGHTS), load_file(out / "model.safetensors")
    for name in ("sam_model.blocks.0.attn.qkv.weight", "projector.layers.weight"):
        np.testing.assert_array_equal(after[name], before[f"model.{name}"])
    assert after["language_model.model.layers.1.mlp.gate.weight"].dtype == np.float32
    bits = 8 * sum(x.nbytes for x in after.values()) / sum(x.size for x in before.values())
    assert f"{bits:.3f} bits per weight (5.000 for the" in said


def test_granite_docling_is_quantised_too(tiny_checkpoint, tmp_path):
    quantize(tiny_checkpoint, tmp_path / "out", "--bits", 8, "--group-size", 32)
    assert entries(tmp_path / "out")["language_model.lm_head.weight"][0] == "U32"
    assert (tmp_path / "out/chat_template.jinja").read_bytes() == (tiny_checkpoint / "chat_template.jinja").read_bytes()
    first, second = (load(folder) for folder in (tiny_checkpoint, tmp_path / "out"))
    prompt = first.prompt([Message("user", [noise(40, 40)])])
    np.testing.assert_allclose(*(oracles.ours(model, prompt, 1).logprobs for model in (first, second)), atol=0.05)


def test_int8_experts(tiny_unlimited, tmp_path):
    quantize(tiny_unlimited, out := tmp_path / "out", "--bits", 8, "--layout", "int8-experts")
    before, after = load_file(tiny_unlimited / unlimited.WEIGHTS), load_file(out / "model-int8.safetensors")
    assert {name for name in after if after[name].dtype == np.int8} == {name for name in before if ".experts." in name}
    levels, scales = after[EXPERT], after[f"{EXPERT}_scales"]
    assert (levels.min(), levels.max(), scales.shape, scales.dtype) == (-127, 127, (128, 1), np.float32)
    assert (np.abs(levels * scales - before[EXPERT]) <= 0.501 * scales).all()
    with safe_open(out / "model-int8.safetensors", "np") as file:
        assert {"scheme": "symmetric-int8-per-group-k", "group_size": "128"}.items() <= file.metadata().items()

    # Beside the unquantised file, each setting takes one of the two.
    dense = {name: after[name] * after.get(f"{name}_scales", np.float32(1)) for name in before}
    stored = text_reply(load(out))
    save_file(dense, out / "model.safetensors")
    assert [load(out, weights).weights for weights in ("auto", "int8", "bf16")] == ["int8-experts"] * 2 + ["bf16"]
    oracles.assert_same(stored, text_reply(load(out)))


QUERY = "language_model.model.layers.0.self_attn.q_proj"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({f"{QUERY}.biases": None}, f"tensor {QUERY}.biases is missing"),
        ({f"{QUERY}.scales": None}, f"tensor {QUERY}.scales is missing"),
        ({f"{QUERY}.scales": np.ones((128, 3), np.float32)}, f"tensor {QUERY}.scales has shape"),
        ({f"{QUERY}.weight": np.ones((128, 28), np.uint32)}, f"tensor {QUERY}.weight does not hold 128 weights"),
        ({f"{QUERY}.weight": np.ones((127, 24), np.uint32)}, f"tensor {QUERY}.weight has shape"),
    ],
)
def test_a_wrong_quantised_tensor_is_named(tiny_unlimited, tmp_path, changes, cause):
    quantize(tiny_unlimited, out := tmp_path / "out", "--bits", 6)
    tensors = load_file(out / "model.safetensors") | changes
    save_file({name: values for name, values in tensors.items() if values is not None}, out / "model.safetensors")
    with pytest.raises(ModelError, match=cause):
        load(out)


def test_other_modes_are_refused_and_a_stale_index_is_not(tiny_unlimited, tmp_path):
    quantize(tiny_unlimited, out := tmp_path / "out", "--bits", 4)
    shutil.copy(tiny_unlimited / "model.safetensors.index.json", out)
    assert load(out).weights == "int4"
    (out / "config.json").write_text((out / "config.json").read_text().replace("affine", "mxfp4"))
    with pytest.raises(ModelError, match="quantised as mxfp4; use an affine"):
        load(out)


def test_what_cannot_be_quantised_leaves_nothing(tiny_unlimited, tiny_checkpoint, tmp_path, monkeypatch):
    quantize(tiny_unlimited, done := tmp_path / "done", "--bits", 4)
    spoilt = shutil.copytree(tiny_unlimited, tmp_path / "spoilt")
    save_file(
        load_file(spoilt / unlimited.WEIGHTS) | {EXPERT: np.full((128, 128), np.nan, np.float32)},
        spoilt / unlimited.WEIGHTS,
    )
    for source, out, options, error, cause in [
        (tiny_unlimited, "new", "--bits 7", UsageError, "--bits must be 2 or 3"),
        (tiny_unlimited, "new", "--bits 4 --layout int8-experts", UsageError, "--bits must be 8"),
        (tiny_unlimited, "new", "--bits 4 --group-size 0", UsageError, "--group-size must be"),
        (tiny_unlimited, "done", "--bits 4", UsageError, "not an empty folder"),
        (tiny_unlimited, "done/config.json/new", "--bits 4", OutputError, "choose another --out"),
        (tiny_checkpoint, "new", "--bits 8 --layout int8-experts", UsageError, "no routed experts"),
        (done, "new", "--bits 4", ModelError, "start from the unquantised model"),
        (spoilt, "new", "--bits 4", ModelError, "not finite"),
    ]:
        with pytest.raises(error, match=cause):
            quantize(source, tmp_path / out, *options.split())
        assert sorted(path.name for path in tmp_path.iterdir()) == ["done", "spoilt"]
