"""Greedy replies from pagerush, transformers and mlx-vlm, with every step's log probabilities."""

import functools
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from pagerush.engine import Delta, Engine, Request, Sampling
from synthetic.in_transformers import view_pixels


class Reply(NamedTuple):
    tokens: list[int]
    logprobs: np.ndarray  # of those tokens


def from_logits(rows):
    rows = np.asarray(rows, np.float64)
    return Reply(rows.argmax(axis=1).tolist(), -np.log(np.exp(rows - rows.max(axis=1, keepdims=True)).sum(axis=1)))


def ours(model, prompt, count, **settings):
    engine, events = Engine(model), []
    job = engine.submit(Request(prompt, count, Sampling(ngram_size=0), logprobs=0, **settings), events.append)
    while engine.busy:
        engine.step()
    assert not job.completion.error and not job.completion.loops_recovered
    logprobs = [entry.logprob for event in events if isinstance(event, Delta) for entry in event.logprobs]
    return Reply(job.tokens, np.array(logprobs))


def assert_same(actual, expected, tolerance=5e-4):
    assert len(set(expected.tokens)) > min(20, len(expected.tokens) // 3), "a reply that stands still hides faults"
    assert actual.tokens == expected.tokens
    np.testing.assert_allclose(actual.logprobs, expected.logprobs, atol=tolerance)


def transformers_reply(model, count, **inputs):
    import torch

    with torch.no_grad():
        output = model.generate(
            **inputs,
            attention_mask=torch.ones_like(inputs["input_ids"]),
            do_sample=False,
            max_new_tokens=count,
            eos_token_id=None,
            use_cache=True,
            output_logits=True,
            return_dict_in_generate=True,
        )
    return from_logits(torch.cat(output.logits))


def mlx_vlm_reply(model, count, tokens, **inputs):
    import mlx.core as mx
    from mlx_vlm.models.cache import make_prompt_cache

    ids, cache, rows = mx.array([list(tokens)]), make_prompt_cache(model.language_model), []
    embedded = model.get_input_embeddings(ids, **inputs).to_dict()
    step = {name: value for name, value in embedded.items() if value is not None}
    for _ in range(count):
        rows.append(np.array(model.language_model(ids, cache=cache, **step).logits[0, -1].astype(mx.float32)))
        ids, step = mx.array([[int(rows[-1].argmax())]]), {}
    return from_logits(rows)


@contextmanager
def small_sam():
    """mlx-vlm does not read SAM's size from the config."""
    module = pytest.importorskip("mlx_vlm.models.deepseekocr.deepseekocr")
    small = functools.partial(module.SAMViTConfig, width=32, layers=2, heads=2, global_attn_indexes=(1,))
    with mock.patch.object(module, "SAMViTConfig", small):
        yield


def mlx_vlm_model(folder):
    """In float32, as its stored type would round every activation."""
    with small_sam():
        import mlx.core as mx
        from mlx_vlm.utils import load_model

        model = load_model(folder)
    model.set_dtype(mx.float32)
    return model


def unlimited_reply_of_mlx_vlm(model, prompt, grids, count, image_token):
    import mlx.core as mx

    tiles = [tile for page in prompt.images for tile in page.views[:-1]]
    pixels = [
        mx.array(view_pixels(tiles)) if tiles else None,
        mx.array(view_pixels([p.views[-1] for p in prompt.images])),
    ]
    slots = mx.array([[token == image_token for token in prompt.tokens]])
    return mlx_vlm_reply(
        model, count, prompt.tokens, pixel_values=pixels, images_spatial_crop=mx.array(grids), images_seq_mask=slots
    )
