"""`pagerush train-head`, on tiny checkpoints."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from pagerush import Converter, InputError, UsageError
from pagerush.checkpoints.container import Container
from pagerush.cli import app
from pagerush.engine import Engine
from pagerush.engine.drafting.mtp import MtpDrafter
from pagerush.options import Options
from pagerush.training import run, transcripts
from pagerush.training.plan import Plan
from support.tiny import noise

torch = pytest.importorskip("torch")


@pytest.fixture
def documents(tmp_path):
    (folder := tmp_path / "documents").mkdir()
    for n in range(4):
        noise(60 + n, 40).save(folder / f"{n}.png")
    return folder


def train(documents, out, model, *options):
    arguments = [
        "train-head",
        documents,
        "--out",
        out,
        "--model",
        model,
        "--devices",
        "cpu",
        "--max-tokens",
        60,
        *options,
    ]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("family", ["glm", "qwen"])
def test_unrolled_training_sees_what_drafting_does(tiny_grids, documents, tmp_path, family):
    from pagerush.training.trainer import Trainer

    converter = Converter(tiny_grids[family], devices="cpu", weights="bf16")
    [transcript], _ = transcripts.transcribe(
        converter, [documents / "0.png"], Options(max_tokens=20, mode="page"), tmp_path / "t/t"
    )
    model, arrays = converter.load().model, transcript.load()
    trainer, anchor = Trainer(model, "vllm", [transcript], Plan(), torch.device("cpu")), int(arrays["prompt"][0]) + 4
    unrolled = [scores[3].detach().softmax(0) for scores, _ in trainer.unroll(arrays, anchor - 3, anchor + 5)]

    prompt = Options(mode="page").request(model, type("Page", (), {"image": noise(60, 40), "text": ""})).prompt
    drafter = MtpDrafter(model, model.mtp_head, prompt, 999)
    drafter.follow(0, anchor + 1, arrays["states"][: anchor + 1], arrays["embeddings"][: anchor + 1])
    for depth, chances in enumerate(unrolled):
        token, chance = drafter.guess(arrays["tokens"][anchor + 2 : anchor + 2 + depth].tolist())
        assert (token, chance) == (int(chances.argmax()), pytest.approx(float(chances.max()), rel=0.02))


def test_a_head_from_scratch_learns_and_then_drafts(tiny_checkpoint, documents, tmp_path):
    for n in range(4):  # a random model's replies have nothing in common unless the pixels are the same
        noise(60, 40).save(documents / f"{n}.png", dpi=(70 + n, 70))
    result = train(documents, out := tmp_path / "head", tiny_checkpoint, "--epochs", 25, "--learning-rate", 0.01)
    report = json.loads((out / "training.json").read_text())
    assert result.exit_code == 0 and f"| 1 | {report['before'][0]:.1%} | {report['after'][0]:.1%} |" in result.stdout
    assert (report["training"]["documents"], report["validation"]["documents"]) == (3, 1)
    assert report["after"][0] > report["before"][0] + 0.8 and report["after"] == sorted(report["after"], reverse=True)
    converter = Converter(tiny_checkpoint, devices="cpu", head=out)
    plain, drafted = (
        [converter.convert(path, max_tokens=60, draft=d).pages[0] for path in sorted(documents.iterdir())]
        for d in ("none", "mtp")
    )
    assert [page.raw for page in plain] == [page.raw for page in drafted]
    assert sum(page.usage.steps for page in drafted) < 0.4 * sum(page.usage.steps for page in plain)


def test_qwens_head_is_exported_for_vllm_and_kept_if_training_does_not_help(tiny_grids, documents, tmp_path):
    result = train(documents, out := tmp_path / "head", tiny_grids["qwen"], "--epochs", 0, "--vocabulary", 100)
    assert "did not improve" in result.stdout
    body, head = (
        Container([path]).entries for path in (tiny_grids["qwen"] / "model.safetensors", out / "mtp.safetensors")
    )
    assert len(head) == 15 and set(head) == {name for name in body if name.startswith("mtp.")}
    for name, entry in head.items():
        np.testing.assert_allclose(
            (entry.values().astype(np.uint32) << 16).view(np.float32), body[name].values(), rtol=0.004
        )
    homes = json.loads((out / "model.safetensors.index.json").read_text())["weight_map"]
    assert homes == {name: "mtp.safetensors" if name in head else "model.safetensors" for name in body}
    assert len(json.loads((out / "draft_vocabulary.json").read_text())["tokens"]) == 100


@pytest.mark.parametrize(("family", "mode"), [("glm", "page"), ("unlimited", "tiny")])
def test_other_families_heads_train_and_load(tiny_grids, tiny_unlimited, documents, tmp_path, family, mode):
    model = tiny_grids.get(family, tiny_unlimited)
    assert train(documents, tmp_path / "head", model, "--epochs", 1, "--mode", mode).exit_code == 0
    converter = Converter(model, devices="cpu", head=tmp_path / "head")
    plain, drafted = (
        converter.convert(documents / "0.png", max_tokens=20, draft=d, mode=mode).raw for d in ("none", "mtp")
    )
    assert plain == drafted


def test_only_missing_or_damaged_pages_are_transcribed_again(tiny_checkpoint, documents, tmp_path, monkeypatch):
    submitted, submit = [], Engine.submit
    monkeypatch.setattr(Engine, "submit", lambda *arguments: submitted.append(1) or submit(*arguments))
    train(documents, out := tmp_path / "head", tiny_checkpoint, "--epochs", 0)
    first, *_ = stored = sorted((out / "transcripts").iterdir())
    whole = first.read_bytes()
    first.write_bytes(whole[:-9])
    shutil.copy(documents / "0.png", documents / "copy.png")
    (documents / "bad.pdf").write_bytes(b"")
    assert train(documents, out, tiny_checkpoint, "--epochs", 0).exit_code == 3
    assert (len(submitted), first.read_bytes(), sorted((out / "transcripts").iterdir())) == (5, whole, stored)
    train(documents, out, tiny_checkpoint, "--epochs", 0, "--prompt", "Other.")
    assert len(submitted) == 9


def test_the_split_is_by_document():
    pages = [transcripts.Transcript(f"document {n % 10}", None, 0, None) for n in range(50)]
    training, validation = ({page.document for page in part} for part in run.split(pages, Plan(validation=0.2)))
    assert (len(training), len(validation), training & validation) == (8, 2, set())


def test_what_cannot_be_trained_is_explained(tiny_checkpoint, documents, tmp_path):
    with pytest.raises(InputError, match="give two or more"):
        train(documents / "0.png", tmp_path / "head", tiny_checkpoint)
    with pytest.raises(UsageError, match="holds a model"):
        train(documents, tiny_checkpoint, tiny_checkpoint)
    with pytest.raises(UsageError, match="--validation must be between"):
        train(documents, tmp_path / "head", tiny_checkpoint, "--validation", 1)
