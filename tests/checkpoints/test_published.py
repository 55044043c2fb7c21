"""Checkpoints as others save and publish them: their prefixes, their heads' files, their types and their prompts."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

from pagerush import ModelError
from pagerush.backends import open_backend
from pagerush.checkpoints import read_json
from pagerush.checkpoints.checking import repair
from pagerush.checkpoints.files import HEAD, INDEX, PROMPT, SINGLE
from pagerush.checkpoints.quantizing import Recipe, quantize
from pagerush.engine import Engine
from pagerush.models import find_family, load_model
from pagerush.models.qwen3_5 import Qwen
from pagerush.models.unlimited_ocr import UnlimitedOcr
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.pages import open_source
from pagerush.store import keys
from support.hub import NAME, Hub
from support.tiny import ask, noise

MOGAN, GENERAL = "Sayfayı markdown olarak yaz.", "Convert this page to Markdown."
NORM = "pre_fc_norm_hidden.weight"
GIF = b"GIF87a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
COPIERS = {
    "quantize": lambda folder, out: quantize(folder, find_family(str(folder)).checkpoint_format, out, Recipe(8, 32)),
    "repair": lambda folder, out: repair(folder, find_family(str(folder)).checkpoint_format, out),
}


@pytest.fixture
def qwen(tiny_grids, tmp_path):
    return shutil.copytree(tiny_grids["qwen"], tmp_path / "tuned")


def load(folder):
    return load_model(str(folder), open_backend("cpu", threads=1), weights="bf16")


def reply(folder):
    model = load(folder)
    assert model.mtp_head
    return Engine(model).generate(ask(model, noise(64, 64), "Read.", max_tokens=6)).tokens


@pytest.mark.parametrize("family", ["qwen", "glm"])
@pytest.mark.parametrize(("text", "vision"), [(1, 1), (3, 1), (3, 2)])
def test_prefixes_that_transformers_nested_are_read(tiny_grids, tmp_path, family, text, vision):
    def nested(name):
        name = name.replace("language_model.", "language_model." * text)
        return name.replace("model.visual.", f"model.{'language_model.' * vision}visual.")

    sound, folder = tiny_grids[family], shutil.copytree(tiny_grids[family], tmp_path / "nested")
    save_file({nested(name): values for name, values in load_file(sound / SINGLE).items()}, folder / SINGLE)
    assert reply(folder) == reply(sound)
    for each, out in ((folder, "a"), (sound, "b")):
        COPIERS["quantize"](each, tmp_path / out)
    assert reply(tmp_path / "a") == reply(tmp_path / "b")


def move_head_out(folder, indexed=False, older_head=False):
    """Gives the head a file of its own, and norms of 7 by which to know it."""
    tensors = load_file(folder / SINGLE)
    head = {name: values for name, values in tensors.items() if name.startswith("mtp.")}
    body = {name: values for name, values in tensors.items() if name not in head}
    save_file(tensors if older_head else body, folder / SINGLE)
    save_file(head | {f"mtp.{NORM}": head[f"mtp.{NORM}"] * 0 + 7}, folder / HEAD)
    if indexed:
        (folder / INDEX).write_text(json.dumps({"weight_map": dict.fromkeys(body, SINGLE) | dict.fromkeys(head, HEAD)}))


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("older_head", [False, True])
def test_a_head_at_the_root_is_used_and_copied(qwen, tmp_path, indexed, older_head):
    move_head_out(qwen, indexed, older_head)
    for name, copy in COPIERS.items():
        copy(qwen, tmp_path / name)
    for folder in (qwen, *(tmp_path / name for name in COPIERS)):
        model = load(folder)
        assert model.mtp_head and set(model.mtp_tensors.floats(NORM, model.decoder.config.hidden_size)) == {7}
    assert not (tmp_path / "quantize" / HEAD).exists()  # mlx-vlm would refuse its tensors


def test_a_head_that_the_index_names_must_be_there(qwen):
    move_head_out(qwen, indexed=True)
    (qwen / SINGLE).rename(qwen / "body.safetensors")
    (qwen / INDEX).write_text((qwen / INDEX).read_text().replace(SINGLE, "body.safetensors"))
    (qwen / HEAD).unlink()
    with pytest.raises(ModelError, match=HEAD):
        load(qwen)


def test_a_head_at_the_root_and_a_recorded_prompt_are_downloaded(qwen, tmp_path):
    move_head_out(qwen)
    (qwen / PROMPT).write_text('{"prompt": "Transcribe."}')
    code = (
        "from pagerush.backends import open_backend; from pagerush.models import load_model\n"
        f"model = load_model({NAME!r}, open_backend('cpu', threads=1)); print(bool(model.mtp_head), model.page_prompt)"
    )
    own = {k: v for k, v in os.environ.items() if not (k.upper().startswith("HF_") or k.upper().endswith("_PROXY"))}
    with Hub() as hub:
        hub.publish("main", {path.name: path.read_bytes() for path in qwen.iterdir()})
        own |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        result = subprocess.run([sys.executable, "-c", code], env=own, capture_output=True, text=True, check=False)
        hub.shutdown()
    assert result.stdout.split() == ["True", "Transcribe."], result.stderr


def test_unlimited_ocr_under_deepseeks_type_is_read(tiny_unlimited, tmp_path):
    folder = shutil.copytree(tiny_unlimited, tmp_path / "converted")
    disguise = {"model_type": "deepseekocr", "architectures": ["DeepseekOCRForCausalLM"]}
    (folder / "config.json").write_text(json.dumps(read_json(folder / "config.json") | disguise))
    assert isinstance(load(folder), UnlimitedOcr)


@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({"_orig_model_type": "unlimited-ocr"}, None),
        ({"architectures": ["UnlimitedOCRForCausalLM"]}, None),
        ({"language_config": {"sliding_window_size": 128}}, None),
        ({"model_type": "deepseek_vl_v2", "text_config": {"sliding_window": 128}}, None),
        ({"language_config": {"n_routed_experts": 64, "sliding_window": None}}, "'deepseekocr' are not supported"),
        ({"model_type": "mistral", "sliding_window": 128}, "'mistral' are not supported"),
        ({"sliding_window": 128, "sparse_attention_config": {}}, "Unlimited-OCR-2 is not supported"),
    ],
)
def test_unlimited_ocr_is_told_from_its_relatives(tmp_path, settings, refusal):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "deepseekocr"} | settings))
    if refusal:
        with pytest.raises(ModelError, match=refusal):
            find_family(str(tmp_path))
    else:
        assert find_family(str(tmp_path)) is UnlimitedOcr


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize(("source", "out", "prompt"), [("MoganOCR-TR", "small", MOGAN), ("qwen", "mogan-8", GENERAL)])
def test_a_copy_keeps_its_prompt_under_any_name(qwen, tmp_path, copier, source, out, prompt):
    folder = qwen.rename(tmp_path / source)
    COPIERS[copier](folder, tmp_path / out)
    COPIERS["repair"](tmp_path / out, tmp_path / "again")
    assert [load(tmp_path / name).page_prompt for name in (source, out, "again")] == [prompt] * 3


@pytest.mark.parametrize("content", ["{}", '{"prompt": 3}', '{"prompt": " "}', "Transcribe."])
def test_a_damaged_record_is_named(qwen, content):
    (qwen / PROMPT).write_text(content)
    with pytest.raises(ModelError, match=PROMPT):
        load(qwen)


def stored_pages(out, model, **options):
    store = keys.Store(out, Settings(str(model)), Options(**options), "")
    with open_source(GIF) as source:
        return store.pages(store.key(source))


@pytest.mark.parametrize("read", ["model", "hybrid"])
def test_a_name_that_changes_the_prompt_changes_the_stores_key(qwen, tmp_path, read):
    def folders(model):
        return [stored_pages(tmp_path, model, read=read, prompt=prompt).folder for prompt in (None, "Read.")]

    own, given = folders(qwen)
    moved = qwen.rename(tmp_path / "moved")
    assert folders(moved) == [own, given]
    renamed_own, renamed_given = folders(moved.rename(tmp_path / "MoganOCR-TR"))
    assert renamed_own != own and renamed_given == given


def test_hybrid_reading_with_an_alias_is_keyed_without_the_models_files(monkeypatch, tmp_path):
    monkeypatch.delattr(keys, "find_model")
    store = keys.Store(tmp_path, Settings("mogan-ocr"), Options(read="hybrid"), "")
    assert json.loads(store.recipe)["model"] == [Qwen.aliases["mogan-ocr"], None]


def test_a_worker_must_have_the_commands_prompt(qwen, tmp_path):
    store = keys.Store(tmp_path, Settings(str(qwen)), Options(), "").moved()
    store.check_model(Settings(str(qwen)))
    with pytest.raises(ModelError, match="has another prompt"):
        store.check_model(Settings(str(qwen.rename(tmp_path / "MoganOCR-TR"))))


@pytest.mark.parametrize("name", ["tuned", "MoganOCR-TR"])
@pytest.mark.parametrize("read", ["model", "hybrid"])
def test_the_first_releases_pages_are_found_under_their_key(monkeypatch, qwen, tmp_path, name, read):
    monkeypatch.setattr(keys, "_model_identity", lambda settings: "a commit")
    key = "e40f3d9551bab7a4c3d7a8d65a32ad09"  # as release 0.1.0 computes it for this file and model
    (folder := tmp_path / ".pagerush/pages" / key[:2] / key).mkdir(parents=True)
    shutil.copyfile(Path(__file__).parents[1] / "store/stored-format-1.json", folder / "1.json")
    assert stored_pages(tmp_path, qwen.rename(tmp_path / name), read=read).finished(1).resumed
