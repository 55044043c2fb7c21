"""`pagerush check` finds and mends each kind of damage, and the engine is not troubled by any."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from pagerush import UsageError
from pagerush.backends import open_backend
from pagerush.backends.cpu.quantizing import Quantizer
from pagerush.checkpoints import quantizing
from pagerush.cli import app
from pagerush.models import Message, load_model
from pagerush.models.unlimited_ocr import UnlimitedOcr
from support import oracles
from support.tiny import noise

TEXT = "<|det|>text [1, 22, 333, 4]<|/det|>Two  words, çığ\n<td>表格</td>"
TOWER = "vision_model.transformer.layers.0.self_attn.out_proj"


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)


def change(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def reply(folder):
    model = load_model(str(folder), open_backend("cpu"))
    prompt = model.prompt([Message("user", [noise(9, 9), TEXT])], "tiny")
    tokens = oracles.ours(model, prompt, 8).tokens
    return prompt.tokens, tokens, model.tokenizer.decode(prompt.tokens + tokens)


@pytest.fixture(scope="module")
def sound(tiny_unlimited, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    quantizing.quantize(tiny_unlimited, UnlimitedOcr.checkpoint_format, folder, quantizing.Recipe(6))
    return folder


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "model")


def as_llama(folder):
    """What transformers 5 writes once it has loaded the files through its Llama class."""
    transformers = pytest.importorskip("transformers")
    transformers.LlamaTokenizer.from_pretrained(folder).save_pretrained(folder)


DAMAGE = {
    "stripped": (
        lambda f: change(f / "tokenizer_config.json", added_tokens_decoder={}),
        "stripped tokenizer_config.json",
    ),
    "class": (lambda f: change(f / "tokenizer_config.json", tokenizer_class="LlamaTokenizer"), "raw byte markers"),
    "decoder": (lambda f: change(f / "tokenizer.json", decoder=None), "raw byte markers"),
    "saved as llama": (as_llama, "raw byte markers"),
    "tokens": (lambda f: change(f / "tokenizer.json", added_tokens=[]), "broken markup tokens"),
    "template file": (
        lambda f: (f / "chat_template.jinja").write_text("User: {{ messages }}"),
        "spurious chat template",
    ),
    "template key": (lambda f: change(f / "tokenizer_config.json", chat_template="User:"), "spurious chat template"),
}


def test_sound_checkpoints_pass(sound, tiny_unlimited):
    for each in (sound, tiny_unlimited, "granite-docling"):
        result = check(each)
        assert (result.exit_code, result.stdout) == (0, "no damage found\n")


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_found_run_past_and_mended(sound, folder, tmp_path, kind):
    damage, name = DAMAGE[kind]
    damage(folder)
    before, found = contents(folder), check(folder)
    assert found.exit_code == 1 and f"{name}: " in found.output
    assert reply(folder) == reply(sound)

    out = tmp_path / "out"
    assert check(folder, "--repair", "--out", out).exit_code == 0
    assert check(out).exit_code == 0 and contents(folder) == before
    assert contents(out)["model.safetensors"] == before["model.safetensors"]
    transformers = pytest.importorskip("transformers")
    theirs = transformers.PreTrainedTokenizerFast.from_pretrained(out)
    tokens = theirs.encode(TEXT, add_special_tokens=False)
    assert tokens == reply(sound)[0][74:] and theirs.decode(tokens) == TEXT and not theirs.chat_template


def quantise_a_tower(folder):
    tensors = load_file(folder / "model.safetensors")
    packed = Quantizer(4, 64)(tensors[f"{TOWER}.weight"])
    arrays = {"weight": packed.qvalues.view(np.uint32), "scales": packed.scales, "biases": packed.biases}
    save_file(tensors | {f"{TOWER}.{part}": values for part, values in arrays.items()}, folder / "model.safetensors")


def lose_tokens(folder):
    change(folder / "tokenizer.json", added_tokens=[])
    change(folder / "tokenizer_config.json", added_tokens_decoder={})


@pytest.mark.parametrize(
    ("damage", "name"), [(quantise_a_tower, "quantised vision towers"), (lose_tokens, "broken markup tokens")]
)
def test_what_is_lost_comes_back_only_from_the_original(sound, tiny_unlimited, folder, tmp_path, damage, name):
    damage(folder)
    alone = check(folder, "--repair", "--out", tmp_path / "alone")
    assert alone.exit_code == 1 and f"still has {name}; name the undamaged model with --original" in alone.output
    assert check(folder, "--repair", "--out", tmp_path / "out", "--original", tiny_unlimited).exit_code == 0
    assert reply(tmp_path / "out") == reply(sound)


def test_quantised_towers_still_run(sound, folder):
    quantise_a_tower(folder)
    assert reply(folder)[1][:2] == reply(sound)[1][:2]


@pytest.mark.parametrize("options", [["--repair"], ["--out", "x"], ["--original", "x"]])
def test_repair_needs_a_place(sound, options):
    with pytest.raises(UsageError, match="--repair and --out go together"):
        check(sound, *options)
