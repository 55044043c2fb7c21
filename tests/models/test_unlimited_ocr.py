"""Unlimited-OCR's network against transformers and mlx-vlm, and its sliding cache under the engine."""

import functools
import json
import re
import shutil
from itertools import product

import numpy as np
import pytest

from pagerush import ModelError
from pagerush.backends import open_backend
from pagerush.backends.cpu import CpuBackend, _native
from pagerush.checkpoints.container import Container
from pagerush.engine import Engine, Request, Sampling, loops
from pagerush.models import Message, load_model
from pagerush.models.unlimited_ocr.config import read_config
from support import oracles
from support.tiny import noise
from synthetic import in_transformers, unlimited

TOKENS = 300  # the window of 128 wraps twice
# The mode, the images, and each one's columns and rows of tiles.
CASES = {
    "base": ("base", [noise(300, 410)], [(1, 1)]),
    "gundam": ("gundam", [noise(800, 1200)], [(2, 3)]),
    "multi-page": (None, [noise(200, 310), noise(330, 120)], [(1, 1), (1, 1)]),
    "tiny": ("tiny", [noise(300, 410)], [(1, 1)]),
    "large": ("large", [noise(300, 410)], [(1, 1)]),
}


def load(folder, backend=None, weights="bf16"):
    return load_model(str(folder), backend or open_backend("cpu"), weights=weights)


def prompt_of(model, case):
    mode, images, _ = CASES[case]
    return model.prompt([Message("user", [*images, model.default_prompt(len(images))])], mode)


@pytest.fixture(scope="module")
def model(tiny_unlimited):
    return load(tiny_unlimited)


@pytest.fixture(scope="module")
def reference(tiny_unlimited, model):
    pytest.importorskip("transformers")
    theirs = in_transformers.unlimited_model(tiny_unlimited)

    @functools.cache
    def reply(case):
        inputs = in_transformers.unlimited_inputs(prompt_of(model, case), CASES[case][2])
        return oracles.transformers_reply(theirs, TOKENS, **inputs)

    return reply


@pytest.mark.parametrize("case", CASES)
def test_every_mode_matches_transformers(model, reference, case):
    oracles.assert_same(oracles.ours(model, prompt_of(model, case), TOKENS), reference(case))


@pytest.mark.parametrize("window", [127, 129])
def test_a_window_that_is_off_by_one_does_not_match(reference, tmp_path, window):
    model = load(unlimited.write_checkpoint(tmp_path, sliding_window_size=window))
    actual, expected = oracles.ours(model, prompt_of(model, "base"), TOKENS), reference("base")
    oracles.assert_same(*(oracles.Reply(reply.tokens[:127], reply.logprobs[:127]) for reply in (actual, expected)))
    with pytest.raises(AssertionError):
        oracles.assert_same(actual, expected)


@pytest.mark.parametrize("case", ["base", *(pytest.param(c, marks=pytest.mark.slow) for c in ("gundam", "multi-page"))])
def test_it_matches_mlx_vlm(wide_unlimited, case):
    theirs, model = oracles.mlx_vlm_model(wide_unlimited), load(wide_unlimited)
    prompt, slot = prompt_of(model, case), model.tokenizer.token("<image>")
    expected = oracles.unlimited_reply_of_mlx_vlm(theirs, prompt, CASES[case][2], TOKENS, slot)
    oracles.assert_same(oracles.ours(model, prompt, TOKENS), expected)


def test_every_back_end_matches_with_drafts_that_are_partly_wrong(tiny_unlimited, backend, reference):
    model, expected = load(tiny_unlimited, backend), reference("tiny")
    hint = model.tokenizer.decode([token for place, token in enumerate(expected.tokens) if place % 9])
    reply = oracles.ours(model, prompt_of(model, "tiny"), TOKENS, draft="text", expected_text=hint)
    oracles.assert_same(reply, expected)


def features(folder, backend, weights):
    model = load(folder, backend, weights)
    encoding = model.embed_prompt(prompt_of(model, "tiny"))
    with pytest.raises(StopIteration) as done:
        while True:
            next(encoding)
    return backend.to_numpy(done.value.value)


@pytest.mark.parametrize("target", _native.targets())
def test_the_cpus_default_towers_are_within_a_fifth_of_a_per_cent_of_float32(tiny_unlimited, target):
    exact, default = (features(tiny_unlimited, CpuBackend(1, target), weights) for weights in ("bf16", "auto"))
    assert 0 < np.linalg.norm(default - exact) / np.linalg.norm(exact) < 0.002


def test_other_back_ends_keep_the_towers_in_float32(tiny_unlimited, backend):
    exact, default = (features(tiny_unlimited, backend, weights) for weights in ("bf16", "auto"))
    assert np.array_equal(default, exact) == (backend.name != "cpu")


@pytest.mark.parametrize(("weights", "tolerance"), [("int8", 0.1), ("int6", 0.2), ("int4", 0.6)])
def test_fewer_bits_stay_near_the_first_token(tiny_unlimited, backend, reference, weights, tolerance):
    model = load(tiny_unlimited, backend, weights)
    assert model.weights == weights
    error = abs(oracles.ours(model, prompt_of(model, "tiny"), 1).logprobs[0] - reference("tiny").logprobs[0])
    assert error < tolerance


@pytest.mark.parametrize("weights", ["int8", "int4"])
def test_batches_chunks_and_drafts_change_no_token(tiny_unlimited, weights, monkeypatch):
    model = load(tiny_unlimited, weights=weights)
    prompts = [prompt_of(model, "tiny"), *(model.prompt([Message("user", ["word " * n])]) for n in (1, 13, 40))]
    alone = [Engine(model).generate(Request(prompt, 280, draft="none")) for prompt in prompts]
    monkeypatch.setattr("pagerush.engine.scheduler._PREFILL_ROWS", range(7, 8))
    engine = Engine(load_model(str(tiny_unlimited), open_backend("cpu", threads=1), weights=weights), 4)
    hints = ["".join(c for place, c in enumerate(reply.text) if place % 23) for reply in alone]
    jobs = [
        engine.submit(Request(p, 280, draft="text", expected_text=hint)) for p, hint in zip(prompts, hints, strict=True)
    ]
    while engine.busy:
        engine.step()
    assert [job.tokens for job in jobs] == [reply.tokens for reply in alone]
    assert sum(job.completion.steps for job in jobs) < sum(reply.steps for reply in alone)


def test_forgetting_more_than_the_cache_holds_replays_the_reply(tiny_unlimited, backend, monkeypatch):
    model, calls = load(tiny_unlimited, backend), iter(range(1, 1000))
    request = Request(model.prompt([Message("user", ["Read."])]), 390, Sampling(ngram_size=0), draft="none")
    plain = Engine(model).generate(request).tokens
    monkeypatch.setattr(
        loops.LoopGuard, "observe", lambda *_: loops.Recovery(200, frozenset()) if next(calls) == 350 else None
    )
    assert Engine(model).generate(request).tokens == plain[:350] + plain[150:190]


def test_the_guard_is_on_by_default_and_wider_for_several_pages(model, monkeypatch):
    asked = set()
    monkeypatch.setattr("pagerush.engine.sampling.repeating_tokens", lambda _, *sizes: asked.add(sizes) or set())
    for images in (1, 2):
        Engine(model).generate(Request(model.prompt([Message("user", [noise(9, 9)] * images)], "tiny"), 1))
    assert asked == {(35, 128), (35, 1024)}


def test_a_drafted_token_costs_its_experts(shared, tmp_path):
    from pagerush.engine.drafting import StepCost
    from pagerush.models.unlimited_ocr.decoder import routed_share

    # Six experts in eleven layers are 227 of the 574 million weights of a step, and 6 in 64 are shared by chance.
    share = routed_share(read_config(shared / "specs/unlimited-ocr"))
    assert share == pytest.approx(227 / 574 * 58 / 64, abs=0.002)
    assert StepCost(share).row_cost() > 2.5 * StepCost().row_cost()


def listed_tensors(path):
    for line in path.read_text().splitlines()[1:]:
        pattern, kind, shape, _ = line.split("\t")
        parts = re.split(r"\{(.*?)\}", pattern)
        choices = [
            [part]
            if i % 2 == 0
            else range(int(part.split("..")[0]), int(part.split("..")[1]) + 1)
            if ".." in part
            else part.split(",")
            for i, part in enumerate(parts)
        ]
        for name in product(*choices):
            yield "".join(map(str, name)), (kind, tuple(map(int, shape.split("x"))))


def test_the_full_size_checkpoint_has_the_real_config_and_tensors(shared, tmp_path):
    specs = shared / "specs/unlimited-ocr"
    shapes = unlimited.tensor_shapes(*unlimited.SIZES["full"])
    assert {name: ("BF16", shape) for name, shape in shapes.items()} == dict(listed_tensors(specs / "tensors.tsv"))
    text, vision = unlimited.SIZES["full"]
    (tmp_path / "config.json").write_text(json.dumps(text | {"n_shared_experts": 2, "vision_config": vision}))
    assert read_config(tmp_path) == read_config(specs)


@pytest.mark.slow
def test_at_full_size_it_matches_transformers(shared, tmp_path):
    """It takes 7 GB of disk and 15 GB of memory."""
    folder = unlimited.write_checkpoint(tmp_path / "full", "full", "BF16")
    try:
        shutil.copyfile(shared / "specs/unlimited-ocr/config.json", folder / "config.json")
        assert len(Container([folder / unlimited.WEIGHTS]).entries) == 2710
        model = load(folder)
        prompt = prompt_of(model, "base")
        actual = oracles.ours(model, prompt, 12)
        del model
        pytest.importorskip("transformers")
        inputs = in_transformers.unlimited_inputs(prompt, [(1, 1)])
        expected = oracles.transformers_reply(in_transformers.unlimited_model(folder), 12, **inputs)
        oracles.assert_same(actual, expected)
        print(f"largest difference in log probability: {np.abs(actual.logprobs - expected.logprobs).max():.1e}")
    finally:
        shutil.rmtree(folder)


def with_config(source, tmp_path, change):
    folder = shutil.copytree(source, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize(
    "change",
    [
        lambda config: config.update(model_type="unlimited_ocr", text_config=config.pop("language_config")),
        lambda config: (config.pop("model_type"), config.pop("architectures")),
        lambda config: config.update(model_type="deepseekocr"),
    ],
    ids=["transformers", "max", "relabelled"],
)
def test_other_ports_configs_are_accepted(tiny_unlimited, model, tmp_path, change):
    prompt = model.prompt([Message("user", ["Read."])])
    other = load(with_config(tiny_unlimited, tmp_path, change))
    assert oracles.ours(other, prompt, 5).tokens == oracles.ours(model, prompt, 5).tokens


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda config: config.update(sparse_attention_config={}),
            "Unlimited-OCR-2 is not supported, as its block-sparse",
        ),
        (lambda config: config["language_config"].update(norm_topk_prob=True), "norm_topk_prob is True"),
        (lambda config: config["language_config"].update(n_routed_experts=9), r"gate.weight has shape \[8, 128\]"),
        (
            lambda config: (
                config.update(model_type="deepseekocr", architectures=[], sliding_window_size=None),
                config["language_config"].pop("sliding_window_size"),
            ),
            "'deepseekocr' are not supported",
        ),
    ],
)
def test_a_config_that_would_decode_wrongly_is_refused(tiny_unlimited, tmp_path, change, cause):
    with pytest.raises(ModelError, match=cause):
        load(with_config(tiny_unlimited, tmp_path, change))


@pytest.mark.parametrize("name", ["baidu/Unlimited-OCR-2", "unlimited-ocr-2", "a/unlimited-ocr-2-6bit-mlx"])
def test_the_successor_is_refused_by_name(model, name):
    with pytest.raises(ModelError, match="Unlimited-OCR-2 is not supported"):
        load(name)
    assert not any(map(model.refusal, ["a/unlimited-ocr-2bit-mlx", "a/Unlimited-OCR-2-bit", "a/unlimited-ocr-2026"]))
