"""Attention where torch has no fused kernel."""

from types import SimpleNamespace

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pagerush.backends import open_backend
from pagerush.backends.base import Heads, Span, Window
from pagerush.backends.torch import attending

HEADS, ROWS, MOST_SCORES = Heads(4, 2, 8, True), 100, 3000


def over_an_image(ops, normal):
    return ops.attention, ops.array(normal(ROWS, 64)), HEADS, normal(ROWS, 4)


def over_tiles(ops, normal):
    return ops.tiled_attention, ops.array(normal(ROWS, 64)), HEADS, 2


def over_a_grid(ops, normal):
    tables = (ops.array(normal(19, 8)) for _ in range(2))
    return ops.grid_attention, ops.array(normal(ROWS, 48)), Heads(2, 2, 8, True), *tables


def in_a_prefill(ops, normal):
    batch = ops.batch([Span(ops.kv_cache(HEADS, 1, 200, Window(ROWS, 8, 8)), 0, ROWS)], normal(ROWS, 4))
    return ops.cached_attention, ops.array(normal(ROWS, 64)), batch, 0


@pytest.mark.parametrize("case", [over_an_image, over_tiles, over_a_grid, in_a_prefill])
def test_only_unfused_attention_is_chunked_and_it_gives_the_same(case, normal, monkeypatch):
    attend, scores = attending.scaled_dot_product_attention, []

    def watched(queries, keys, *rest, **keywords):
        scores.append(queries.shape[:3].numel() * keys.shape[2])
        return attend(queries, keys, *rest, **keywords)

    monkeypatch.setattr(attending, "scaled_dot_product_attention", watched)
    monkeypatch.setattr(attending, "MOST_SCORES", MOST_SCORES)
    operation, *arguments = case(open_backend("torch", "cpu"), normal)
    fused, whole = operation(*arguments), scores.copy()
    scores.clear()
    with sdpa_kernel(SDPBackend.MATH):
        chunked = operation(*arguments)
    assert max(scores) <= MOST_SCORES < min(whole) and sum(scores) == sum(whole)
    torch.testing.assert_close(chunked, fused)


@pytest.mark.parametrize(("flash", "efficient"), [(False, False), (True, False), (False, True)])
def test_on_a_gpu_torch_is_asked_about_the_very_call(monkeypatch, flash, efficient):
    x, asked = torch.zeros(1, 2, 3, 8), []
    real = torch.backends.cuda.SDPAParams
    monkeypatch.setattr(torch.backends.cuda, "SDPAParams", lambda _, *rest: real(x, *rest))
    monkeypatch.setattr(torch.backends.cuda, "can_use_flash_attention", lambda call: asked.append(call) or flash)
    monkeypatch.setattr(torch.backends.cuda, "can_use_efficient_attention", lambda call: efficient)
    assert attending._is_fused(SimpleNamespace(is_cuda=True), x, x, None, True) == (flash or efficient)
    assert (asked[0].enable_gqa, asked[0].is_causal, asked[0].attn_mask) == (True, False, None)
