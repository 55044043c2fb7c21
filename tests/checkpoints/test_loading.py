"""Loading a folder: what is accepted, and what is said about one that is broken."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from pagerush import ModelError
from pagerush.backends import open_backend
from pagerush.checkpoints import Tensors, Tokenizer
from pagerush.engine import Engine
from pagerush.models import load_model
from support.tiny import ask, noise

NORM = "model.text_model.norm.weight"
INDEX = "model.safetensors.index.json"


@pytest.fixture
def folder(tiny_checkpoint, tmp_path):
    return shutil.copytree(tiny_checkpoint, tmp_path / "model")


def load(folder):
    return load_model(str(folder), open_backend("cpu", threads=1), weights="bf16")


def reply(folder):
    model = load(folder)
    return Engine(model).generate(ask(model, noise(20, 20), max_tokens=8)).tokens


def refusal(folder):
    """The error's message, which must be one line that ends in a remedy."""
    with pytest.raises(ModelError) as error:
        load(folder)
    message = str(error.value)
    assert "\n" not in message and "; " in message
    assert message.startswith(str(folder))
    return message


def change_tensors(folder, changes):
    tensors = load_file(folder / "model.safetensors") | changes
    save_file({name: values for name, values in tensors.items() if values is not None}, folder / "model.safetensors")


def shard(folder):
    tensors = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    homes = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(sorted(tensors))}
    for file in set(homes.values()):
        save_file({name: tensors[name] for name in tensors if homes[name] == file}, folder / file)
    (folder / INDEX).write_text(json.dumps({"weight_map": homes}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({NORM: None}, f"tensor {NORM} is missing"),
        ({NORM: np.ones(65, np.float32)}, f"tensor {NORM} has shape [65], not [64]"),
        ({NORM: np.ones((8, 8), np.float32)}, f"tensor {NORM} has shape [8, 8], not [64]"),
        ({NORM: np.ones(64, np.int32)}, f"tensor {NORM} has type I32"),
        ({"model.adapter.weight": np.ones(3, np.float32)}, "tensor model.adapter.weight has no place"),
    ],
    ids=["missing", "longer", "folded", "integers", "leftover"],
)
def test_a_wrong_tensor_is_named(folder, changes, cause):
    change_tensors(folder, changes)
    assert cause in refusal(folder)


FILES = ["config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors"]


@pytest.mark.parametrize("name", [*FILES, "chat_template.jinja"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    assert name in refusal(folder)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:20],
        lambda content: content[:-1],
        lambda content: b"[1, 2]",
        lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 515093104\n",
    ],
    ids=["empty", "head", "one byte short", "list", "lfs pointer"],
)
def test_a_damaged_file_is_named(folder, name, damage):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    assert refusal(folder).startswith(f"{folder / name}: ")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(model_type="bert"), "models of type 'bert' are not supported"),
        (lambda config: config.pop("scale_factor"), "lack 'scale_factor'"),
        (lambda config: config.update(text_config=[]), "unusable config"),
        (lambda config: config["text_config"].update(hidden_act="relu"), "hidden_act is 'relu'"),
        (lambda config: config["text_config"].update(rope_scaling={"type": "yarn"}), "type is 'yarn'"),
        (lambda config: config["text_config"].update(num_hidden_layers=1), "layers.1.input_layernorm.weight has no"),
        (lambda config: config["text_config"].update(num_hidden_layers=3), "layers.2.input_layernorm.weight is miss"),
        (lambda config: config.update(tie_word_embeddings=False), "tensor lm_head.weight is missing"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(folder, change, cause):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))
    assert cause in refusal(folder)


def test_a_template_with_bad_syntax_is_refused(folder):
    (folder / "chat_template.jinja").write_text("{% for %}")
    assert "bad chat template" in refusal(folder)


@pytest.mark.parametrize("name", ["chat_template.json", "tokenizer_config.json"])
def test_the_template_may_be_inside_json(folder, tiny_checkpoint, name):
    (folder / name).write_text(json.dumps({"chat_template": (folder / "chat_template.jinja").read_text()}))
    (folder / "chat_template.jinja").unlink()
    assert reply(folder) == reply(tiny_checkpoint)


def test_a_pickle_does_not_stand_in_for_safetensors(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "give a folder with safetensors weights" in refusal(folder)


def test_shards_give_the_same_reply(folder, tiny_checkpoint):
    shard(folder)
    assert reply(folder) == reply(tiny_checkpoint)


def test_a_missing_shard_is_named(folder):
    shard(folder)
    (folder / "part-1.safetensors").unlink()
    assert "part-1.safetensors" in refusal(folder)


def test_a_tensor_in_two_shards_is_named(folder):
    shard(folder)
    for path in folder.glob("part-*"):
        save_file(load_file(path) | {NORM: np.ones(64, np.float32)}, path)
    assert f"tensor {NORM} is in two files" in refusal(folder)


def test_an_index_without_a_map_is_named(folder):
    (folder / INDEX).write_text("{}")
    assert f"{INDEX}: it has no weight_map" in refusal(folder)


@pytest.mark.parametrize(
    ("kind", "data"),
    [("F32", b"\0\0\xc0\x3f\0\0\0\xc0"), ("F16", b"\0\x3e\0\xc0"), ("BF16", b"\xc0\x3f\0\xc0")],
)
@pytest.mark.parametrize("padding", [0, 1])
def test_each_float_type_is_read_at_any_alignment(tmp_path, kind, data, padding):
    header = json.dumps({"a": {"dtype": kind, "shape": [2], "data_offsets": [0, len(data)]}}).encode() + b" " * padding
    (tmp_path / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)
    assert Tensors(tmp_path).weights("a", 2).flags.aligned
    assert Tensors(tmp_path).floats("a", 2).tolist() == [1.5, -2]


def test_the_tokenizer_gives_back_every_byte(tiny_checkpoint):
    tokenizer, text = Tokenizer(tiny_checkpoint), "".join(map(chr, range(0x200))) + " 表格 🐝<text>"
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert tokenizer.bytes_of(10**6) == tokenizer.bytes_of(-1) == b""


@pytest.mark.parametrize("name", ["granite", "./absent", "a/b/c", ""])
def test_a_name_that_is_no_model_says_what_would_be(name):
    with pytest.raises(ModelError, match="no such model; give an alias, a Hugging Face id"):
        load(name)
