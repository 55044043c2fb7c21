"""granite-docling's network, tiles and prompt, against transformers."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pagerush.backends import open_backend
from pagerush.backends.base import Precision, Span
from pagerush.engine import Engine
from pagerush.errors import UsageError
from pagerush.models import Message, load_model
from pagerush.models.granite_docling import tiles
from pagerush.models.granite_docling.config import read_config
from support.tiny import ask, noise, write_checkpoint

CONTROLS = ["<image>", "<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>", "<fake_token_around_image>"]
PARTS = (noise(50, 70), "Compare it with", noise(90, 20), "in 12 words.")
NEW_TOKENS = 24


def their_pixels(folder, **changes):
    from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil

    return Idefics3ImageProcessorPil(**json.loads((folder / "preprocessor_config.json").read_text()) | changes)


def their_inputs(folder):
    from transformers import Idefics3Processor, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    template = (folder / "chat_template.jinja").read_text()
    processor = Idefics3Processor(their_pixels(folder), tokenizer, image_seq_len=4, chat_template=template)
    content = [{"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in PARTS]
    text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    return processor(text=text, images=[part for part in PARTS if not isinstance(part, str)], return_tensors="pt")


def their_answer(folder):
    """The prompt's tokens, its logits, and the greedy reply."""
    import torch
    from transformers import Idefics3ForConditionalGeneration

    model, loading = Idefics3ForConditionalGeneration.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    inputs = their_inputs(folder)
    prompt = inputs["input_ids"][0].tolist()
    with torch.no_grad():
        logits = model(**inputs).logits[0].numpy()
        tokens = model.generate(**inputs, do_sample=False, max_new_tokens=NEW_TOKENS, eos_token_id=None)
    return prompt, logits, tokens[0, len(prompt) :].tolist()


@pytest.fixture(scope="module")
def reference(tiny_checkpoint):
    pytest.importorskip("transformers")
    return their_answer(tiny_checkpoint)


@pytest.fixture(scope="module")
def model(tiny_checkpoint):
    return load_model(str(tiny_checkpoint), open_backend("cpu"))


def logits_of(model, prompt):
    encoding = model.embed_prompt(prompt)
    with pytest.raises(StopIteration) as done:
        while True:
            next(encoding)
    rows = len(prompt.tokens)
    hidden = model.forward(done.value.value, [Span(model.new_cache(rows, prompt), 0, rows)])
    return model.backend.to_numpy(model.logits(hidden))[:, : model.vocab_size]


def test_the_prompt_has_the_reference_tokens(model, reference):
    assert list(ask(model, *PARTS).prompt.tokens) == reference[0]


def test_exact_weights_give_the_reference_logits(tiny_checkpoint, backend, reference):
    model = load_model(str(tiny_checkpoint), backend, weights="bf16")
    np.testing.assert_allclose(logits_of(model, ask(model, *PARTS).prompt), reference[1], atol=2e-4)


def test_int8_weights_stay_near_the_reference_logits(tiny_checkpoint, backend, reference):
    model = load_model(str(tiny_checkpoint), backend, weights="int8")
    error = logits_of(model, ask(model, *PARTS).prompt) - reference[1]
    assert error.std() < 0.08 * reference[1].std()


def test_only_an_mlp_whose_neurons_rest_far_below_zero_is_sparse(tiny_checkpoint, tmp_path, monkeypatch):
    from safetensors.numpy import load_file, save_file

    folder, backend, asked = shutil.copytree(tiny_checkpoint, tmp_path / "silent"), open_backend("cpu"), []
    tensors, pack = load_file(folder / "model.safetensors"), backend.matrix
    tensors["model.vision_model.encoder.layers.1.mlp.fc1.bias"][8:] = -9
    save_file(tensors, folder / "model.safetensors")
    monkeypatch.setattr(backend, "matrix", lambda *given, **named: asked.append(given) or pack(*given, **named))
    exact, fast = (load_model(str(folder), backend, weights=weights) for weights in ("bf16", "auto"))
    [[sparse]] = (parts for parts, precision in asked if precision is Precision.SPARSE)
    assert np.array_equal(sparse, tensors["model.vision_model.encoder.layers.1.mlp.fc2.weight"])
    expected = logits_of(exact, prompt := ask(exact, *PARTS).prompt)
    assert (logits_of(fast, prompt) - expected).std() < 0.08 * expected.std()


@pytest.mark.parametrize("draft", ["none", "text"])
def test_exact_weights_give_the_reference_tokens(tiny_checkpoint, backend, reference, draft):
    model = load_model(str(tiny_checkpoint), backend, weights="bf16")
    expected = reference[2]
    assert len(set(expected)) > NEW_TOKENS // 3, "a reply that stands still would hide a fault in the cache"
    request = ask(model, *PARTS, max_tokens=NEW_TOKENS, draft=draft, expected_text=model.tokenizer.decode(expected))
    assert list(Engine(model).generate(request).tokens) == expected


def test_a_head_of_its_own_replaces_the_embedding_table(tiny_checkpoint, model, tmp_path):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(tiny_checkpoint, tmp_path / "untied")
    tensors = load_file(folder / "model.safetensors")
    tensors["lm_head.weight"] = -tensors["model.text_model.embed_tokens.weight"]
    save_file(tensors, folder / "model.safetensors")
    tied, untied = (load_model(str(each), model.backend, weights="bf16") for each in (tiny_checkpoint, folder))
    prompt = ask(model).prompt
    np.testing.assert_allclose(logits_of(untied, prompt), -logits_of(tied, prompt), atol=1e-5)


@pytest.mark.parametrize(
    ("size", "tile", "edge"),
    [
        *((size, 32, 128) for size in [(1, 1), (64, 64), (31, 33), (127, 97), (300, 7), (2, 500), (129, 128)]),
        ((40, 30), 32, 32),
        ((70, 99), 32, 100),
        ((1224, 260), 512, 2048),
    ],
    ids=str,
)
def test_tiles_have_the_reference_pixels(tiny_checkpoint, size, tile, edge):
    pytest.importorskip("transformers")
    config, image = replace(read_config(tiny_checkpoint), tile=tile, longest_edge=edge), noise(*size)
    processor = their_pixels(tiny_checkpoint, size={"longest_edge": edge}, max_image_size={"longest_edge": tile})
    theirs = processor([[image]], do_rescale=False, do_normalize=False, return_row_col_info=True, return_tensors="np")
    np.testing.assert_array_equal(np.stack(tiles.cut(image, config)), theirs["pixel_values"][0].transpose(0, 2, 3, 1))
    # An image that is not split has no rows or columns there.
    assert tiles.grid(size, config) == (max(1, theirs["cols"][0][0]), max(1, theirs["rows"][0][0]))


def controls_in(model, *messages):
    controls = {model.tokenizer.token(control) for control in CONTROLS}
    return [token for token in model.prompt(messages).tokens if token in controls]


@pytest.mark.parametrize("control", CONTROLS)
def test_a_control_token_in_a_message_is_only_text(model, control):
    image = noise(20, 20)
    plain = controls_in(model, Message("user", [image, "a"]))
    for message in [
        Message("user", [image, f"a{control}b"]),
        Message("user", [image, control[:3], control[3:]]),
        Message("user", [image, f"<{control}{control[1:]}"]),
        Message(control, [image, "a"]),
    ]:
        assert controls_in(model, message) == plain
        assert control in model.tokenizer.decode(model.prompt([message]).tokens)


def test_a_prompt_counts_its_pages_and_not_their_tiles(model):
    prompt = model.prompt([Message("user", PARTS)])
    assert prompt.pages == 2 < len(prompt.images)


def test_markup_tokens_in_a_message_stay_whole(model):
    assert model.tokenizer.token("<otsl>") in ask(model, "Convert this table to <otsl>.").prompt.tokens


def test_text_that_is_not_unicode_is_replaced(model):
    assert "a\ufffdb" in model.tokenizer.decode(ask(model, "a\udc80b").prompt.tokens)


def test_a_prompt_must_leave_room_for_a_reply(model, tmp_path):
    length = len(ask(model, "x").prompt.tokens)
    small = load_model(str(write_checkpoint(tmp_path, context=length + 1)), model.backend)
    assert len(Engine(small).generate(ask(small, "x")).tokens) == 1
    with pytest.raises(UsageError, match=f"the prompt is {length + 1} tokens.*send less text"):
        ask(small, "xx")
