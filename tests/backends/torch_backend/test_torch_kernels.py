"""Each Triton kernel against its plain twin, on awkward sizes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pagerush.backends.base import Activation, Heads, Precision, Span
from pagerush.backends.torch import TorchBackend, plain


@pytest.fixture
def pair(device):
    """The kernels, and their twins in float32."""
    from pagerush.backends.torch import kernels

    return TorchBackend(device, kernels), TorchBackend(replace(device, operand=torch.float32), plain)


def check(actual, expected, exact):
    assert actual.shape == expected.shape
    errors = np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert errors.max() < (5e-6 if exact else 0.012)


def bfloat16(values):
    return (values.view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.filterwarnings("ignore:overflow encountered in exp")  # in a sigmoid, which then rightly gives 0
@pytest.mark.parametrize("stored", ["int8", "bfloat16", "float32"])
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs", "activation", "norm", "extras"),
    [
        (1, 192, 40, Activation.NONE, "rms", False),
        (17, 100, 74, Activation.SWIGLU, "rms", True),
        (3, 7, 5, Activation.GELU_TANH, "layer", True),
        (65, 130, 131, Activation.GELU_TANH, None, True),
        (70, 72, 134, Activation.SWIGLU, "rms", False),
    ],
)
def test_linear(pair, normal, stored, rows, inputs, outputs, activation, norm, extras):
    # Groups of very different sizes, so that a scale from the wrong group or column would show.
    sizes = np.exp(normal(outputs, 3) / 2).repeat(64, axis=1)[:, :inputs] / np.float32(inputs**0.5)
    weights = normal(outputs, inputs) * sizes
    x, gain, shift, bias = normal(rows, inputs) * 3 + 1, normal(inputs), normal(inputs), normal(outputs)
    residual = normal(rows, outputs // 2 if activation is Activation.SWIGLU else outputs)

    def run(ops):
        matrix = ops.matrix(
            [weights if stored == "float32" else bfloat16(weights)],
            Precision.INT8 if stored == "int8" else Precision.EXACT,
            bias=bias if extras else None,
            activation=activation,
        )
        norms = {None: None, "rms": ops.rms_norm(gain, 0.5), "layer": ops.layer_norm(gain, shift, 0.5)}
        return ops.to_numpy(
            ops.linear(ops.array(x), matrix, norm=norms[norm], residual=ops.array(residual) if extras else None)
        )

    check(*map(run, pair), exact=stored != "int8")


@pytest.mark.parametrize("width", [1, 77, 576])
def test_norms(pair, normal, width):
    x, gain, shift = normal(3, width) * 30 + 10, normal(width), normal(width)
    for make in (lambda ops: ops.rms_norm(gain, 0.5), lambda ops: ops.layer_norm(gain, shift, 0.5)):
        check(*(ops.to_numpy(ops.normalize(ops.array(x), make(ops))) for ops in pair), exact=True)


def test_the_highest_scores_are_exact(pair, normal):
    weights, x = bfloat16(normal(203, 96)), normal(3, 96)
    ops, twin = pair
    actual = ops.to_numpy(ops.logits(ops.array(x), ops.lm_head(ops.table(weights), Precision.INT8_FAST)))
    expected = twin.to_numpy(twin.logits(twin.array(x), twin.lm_head(twin.table(weights), Precision.EXACT)))
    check(np.sort(actual)[:, -8:], np.sort(expected)[:, -8:], exact=True)


@pytest.mark.parametrize(
    "heads",
    [Heads(6, 2, 64, False), Heads(3, 1, 48, True), Heads(1, 1, 16, False), Heads(17, 1, 128, True)],
    ids=str,
)
def test_cached_attention(pair, normal, heads):
    # A new sequence, a span across the end of a block, and one long enough for a share to take a second block.
    shapes = [(0, 2), (62, 7), (1100, 1)] if heads.queries < 16 else [(31, 2)]
    rows = sum(count for _, count in shapes)
    qkv, angles = normal(rows, (heads.queries + 2 * heads.keys) * heads.size), normal(rows, heads.size // 2) * 100
    earlier = [torch.from_numpy(normal(2, heads.keys, cached, heads.size)) for cached, _ in shapes]

    def run(ops):
        spans = [Span(ops.kv_cache(heads, 2, cached + count + 3), cached, count) for cached, count in shapes]
        with torch.inference_mode():
            for span, known in zip(spans, earlier, strict=True):
                span.cache.store.fill_(torch.nan)[1, :, :, : span.cached] = known
        attended = ops.cached_attention(ops.array(qkv), ops.batch(spans, angles), 1)
        return ops.to_numpy(attended), [span.cache.store.float().cpu() for span in spans]

    (actual, stores), (expected, twin_stores) = map(run, pair)
    check(actual, expected, heads.exact)
    tolerance = 1e-6 if heads.exact else 0.004
    torch.testing.assert_close(stores, twin_stores, rtol=tolerance, atol=1e-6, equal_nan=True)


def test_encoder_attention_in_bfloat16(pair, normal):
    qkv, heads = normal(67, 8 * 32), Heads(4, 2, 32, False)
    check(*(ops.to_numpy(ops.attention(ops.array(qkv), heads)) for ops in pair), exact=False)


def test_what_would_write_out_of_bounds_is_refused(pair, normal):
    ops, heads = pair[0], Heads(1, 1, 16, False)
    cache, angles = ops.kv_cache(heads, 1, 4), normal(2, 8)
    with pytest.raises(ValueError, match="does not fit"):
        ops.batch([Span(cache, 3, 2)], angles)
    with pytest.raises(ValueError, match="same model"):
        ops.batch([Span(cache, 0, 1), Span(ops.kv_cache(heads, 2, 4), 0, 1)], angles)
    with pytest.raises(ValueError, match="no layer 1"):
        ops.cached_attention(ops.array(normal(2, 48)), ops.batch([Span(cache, 0, 2)], angles), 1)
    with pytest.raises(ValueError, match="do not match"):
        ops.linear(ops.array(normal(2, 5)), ops.matrix([normal(3, 6)], Precision.INT8))
    with pytest.raises(IndexError):
        ops.embed(ops.table(normal(3, 6)), [2, 3])
