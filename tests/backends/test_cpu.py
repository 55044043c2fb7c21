"""What only the cpu back end promises: identical bits, and integer sums that never overflow."""

import threading
import time
from itertools import pairwise

import numpy as np
import pytest

from pagerush.backends.base import Activation, Heads, Precision, Span
from pagerush.backends.cpu import CpuBackend, _native
from pagerush.errors import UsageError

pytestmark = pytest.mark.parametrize("target", _native.targets())


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("precision", Precision)
def test_a_row_depends_on_neither_its_neighbours_nor_the_threads(target, precision):
    x, weights, results = normal(41, 200), normal(310, 200), []
    for threads, chunk in [(1, 41), (2, 1), (3, 5), (2, 16)]:
        ops = CpuBackend(threads, target)
        matrix = ops.matrix([weights], precision, activation=Activation.SWIGLU)
        norm = ops.rms_norm(normal(200), 1e-5)
        results.append(np.vstack([ops.linear(x[i : i + chunk], matrix, norm=norm) for i in range(0, 41, chunk)]))
    assert all(result.tobytes() == results[0].tobytes() for result in results)


@pytest.mark.parametrize("exact", [True, False])
def test_attention_does_not_depend_on_chunks_or_threads(target, exact):
    qkv, angles, results = normal(150, 5 * 32), normal(150, 16), []
    for threads, chunk in [(1, 150), (2, 1), (3, 7), (2, 65)]:
        ops = CpuBackend(threads, target)
        cache, parts = ops.kv_cache(Heads(3, 1, 32, exact), 1, 150), []
        for i in range(0, 150, chunk):
            rows = qkv[i : i + chunk]
            parts.append(ops.cached_attention(rows, ops.batch([Span(cache, i, len(rows))], angles[i : i + chunk]), 0))
        results.append(np.vstack(parts))
    assert all(result.tobytes() == results[0].tobytes() for result in results)


@pytest.mark.parametrize("precision", [Precision.INT8, Precision.INT8_FULL, Precision.INT8_FAST])
def test_inputs_parallel_to_the_weights_do_not_overflow(target, precision):
    """Equal rows meet the Cauchy-Schwarz bound, and short runs of equal values meet the bound on pairs."""
    runs = np.tri(128, dtype=np.float32)
    rows = np.vstack([runs, -runs, np.sign(normal(40, 128)), normal(40, 128), normal(40, 128) ** 5])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    ops = CpuBackend(2, target)
    assert np.abs(ops.linear(rows, ops.matrix([rows], precision)) - rows @ rows.T).max() < 0.04


@pytest.mark.parametrize("outputs", [5, 170, 512])
def test_a_sparse_matrix_skips_only_the_inputs_that_are_close_to_zero(target, outputs):
    """Those inputs have weights so large that they would show."""
    ops, x, weights = CpuBackend(2, target), normal(20, 300), normal(outputs, 300)
    fires = np.arange(300) % 7 == 0
    x[:, ~fires], weights[:, ~fires], x[3] = 1e-4, 1e4, 0
    found = ops.linear(x, ops.matrix([weights], Precision.SPARSE))
    np.testing.assert_allclose(found, x[:, fires] @ weights[:, fires].T, atol=0.07)


def test_an_outlier_among_the_inputs_costs_its_neighbours_little(target):
    """Where weights ignore an input, its size would otherwise set the rounding error of the 63 beside it."""
    ops, x, weights = CpuBackend(1, target), normal(20, 256), normal(64, 256)
    x[:, 7], weights[:, 7] = 40, 0
    errors = ops.linear(x, ops.matrix([weights], Precision.INT8_FULL)) - x @ weights.T
    assert errors.std() < 0.03 * (x @ weights.T).std()


@pytest.mark.parametrize("exact", [True, False])
def test_steps_that_are_split_by_position_equal_one_long_pass(target, exact):
    """The first short step crosses from one stretch of keys to the next, and two sequences share each batch."""
    ops, heads, qkv, angles = CpuBackend(1, target), Heads(3, 1, 16, exact), normal(1100, 80), normal(1100, 8)
    whole = ops.cached_attention(qkv, ops.batch([Span(ops.kv_cache(heads, 1, 1100), 0, 1100)], angles), 0)
    for threads in (1, 2, 5):
        ops = CpuBackend(threads, target)
        caches = [ops.kv_cache(heads, 1, 1100) for _ in range(2)]
        for ends in pairwise([(0, 0), (509, 1020), (516, 1021), (517, 1040), (1030, 1100)]):
            parts = list(zip(caches, *ends, strict=True))
            rows = np.concatenate([np.arange(start, end) for _, start, end in parts])
            batch = ops.batch([Span(cache, start, end - start) for cache, start, end in parts], angles[rows])
            assert ops.cached_attention(qkv[rows], batch, 0).tobytes() == whole[rows].tobytes()


@pytest.mark.parametrize("rows", [1, 33, 128, 300])
def test_attention_in_8_bits(target, rows):
    """Keys and values lie far from zero, which must cost no precision."""
    heads, qkv = Heads(2, 2, 64, exact=False, int8=True), normal(rows, 384)
    qkv[:, 128:] += 20 * normal(256)
    queries, keys, values = qkv.astype(np.float64).reshape(rows, 3, 2, 64).transpose(1, 2, 0, 3)
    scores = queries @ keys.transpose(0, 2, 1) / 8
    weights = np.exp(scores - scores.max(2, keepdims=True))
    expected = np.hstack(weights @ values / weights.sum(2, keepdims=True))
    one, three = (CpuBackend(threads, target).attention(qkv, heads) for threads in (1, 3))
    assert one.tobytes() == three.tobytes()
    np.testing.assert_allclose(one, expected, atol=0.05)


def test_attention_in_8_bits_rotates_queries_and_keys(target):
    ops, qkv, angles = CpuBackend(2, target), normal(200, 384), 3 * normal(200, 32)
    expected = ops.attention(qkv, Heads(2, 2, 64, exact=True), angles)
    errors = ops.attention(qkv, Heads(2, 2, 64, exact=False, int8=True), angles) - expected
    assert errors.std() < 0.03 * expected.std()


def test_what_all_queries_share_costs_8_bit_attention_no_precision(target):
    ops, qkv = CpuBackend(1, target), normal(200, 192)
    qkv[:, :64] = qkv[:, :64] / 10 + 10 * normal(64)
    expected = ops.attention(qkv, Heads(1, 1, 64, exact=True))
    assert np.abs(ops.attention(qkv, Heads(1, 1, 64, exact=False, int8=True)) - expected).max() < 0.04


@pytest.mark.parametrize("attended", [1, 2, 32, 128, 256])
def test_8_bit_softmax_weights_parallel_to_the_values_do_not_overflow(target, attended):
    """Every query attends evenly to the first keys, whose values are all 1. The others' are 0."""
    qkv = np.zeros((512, 192), np.float32)
    qkv[:, :64], qkv[:attended, 64:128], qkv[:attended, 128:] = 1, 5, 1
    found = CpuBackend(1, target).attention(qkv, Heads(1, 1, 64, exact=False, int8=True))
    np.testing.assert_allclose(found, 1, atol=0.03)


def test_the_environment_can_choose_the_kernels(target, monkeypatch):
    monkeypatch.setenv("PAGERUSH_CPU_TARGET", target)
    assert CpuBackend(1).description == f"cpu ({target}, 1 thread)"
    monkeypatch.setenv("PAGERUSH_CPU_TARGET", "sse2")
    with pytest.raises(UsageError, match=r"PAGERUSH_CPU_TARGET is 'sse2'.*portable"):
        CpuBackend(1)


@pytest.mark.parametrize("column", [5, 64 + 5, 128 + 5])
def test_attention_in_8_bits_hides_no_nan(target, column):
    qkv = normal(40, 192)
    qkv[3, column] = np.nan
    assert np.isnan(CpuBackend(1, target).attention(qkv, Heads(1, 1, 64, exact=False, int8=True))[3]).any()


def test_even_attention_over_a_long_sequence_does_not_overflow(target):
    qkv = np.ones((4000, 48), np.float32)
    np.testing.assert_allclose(CpuBackend(2, target).attention(qkv, Heads(1, 1, 16, False)), 1, rtol=0.01)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("rows", [1025, 2300])
def test_attention_over_several_stretches_of_keys(target, exact, rows):
    """Some queries have nearly all their weight in the first stretch, and others in the last."""
    qkv = normal(rows, 48)
    qkv[:, 16] += np.linspace(-60, 60, rows, dtype=np.float32)
    queries, keys, values = np.hsplit(qkv.astype(np.float64), 3)
    weights = np.exp(queries @ keys.T / 4)
    one, three = (CpuBackend(threads, target).attention(qkv, Heads(1, 1, 16, exact)) for threads in (1, 3))
    assert one.tobytes() == three.tobytes()
    np.testing.assert_allclose(one, weights @ values / weights.sum(1, keepdims=True), atol=1e-4 if exact else 5e-3)


@pytest.mark.parametrize("precision", Precision)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_weight_that_is_not_finite_is_not_hidden(target, precision, value):
    weights = normal(5, 128)
    weights[3, 66] = value
    ops = CpuBackend(1, target)
    finite = np.isfinite(ops.linear(normal(1, 128), ops.matrix([weights], precision)))
    assert finite.tolist() == [[True, True, True, False, True]]


def test_wrong_shapes_are_refused(target):
    ops = CpuBackend(1, target)
    with pytest.raises(ValueError, match="another width"):
        ops.linear(normal(2, 63), ops.matrix([normal(8, 64)], Precision.INT8))
    with pytest.raises(ValueError, match="do not fit"):
        ops.batch([Span(ops.kv_cache(Heads(1, 1, 16, True), 1, 10), 9, 2)], normal(2, 8))
    with pytest.raises(UsageError, match="threads"):
        CpuBackend(0, target)


def test_threads_can_share_a_back_end(target):
    ops = CpuBackend(2, target)
    matrix, x = ops.matrix([normal(600, 128)], Precision.INT8), normal(100, 128)
    expected, same = ops.linear(x, matrix), []

    def work():
        for _ in range(20):
            same.append(np.array_equal(ops.linear(x, matrix), expected))
            time.sleep(0.001)  # long enough for the pool's workers to fall asleep

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert same == [True] * 60
