"""What the conformance suite leaves open: types, fused kernels, sampling at full size, and the cache's storage."""

import os
from concurrent.futures import ThreadPoolExecutor

import mlx.core as mx
import numpy as np
import pytest

from pagerush.backends.base import Activation, Heads, Precision, Span
from pagerush.backends.choice import Choice, choose
from pagerush.backends.mlx import MlxBackend
from pagerush.backends.mlx.kv_cache import GROWTH
from pagerush.errors import UsageError

GPU = mx.is_available(mx.gpu)
HEADS = Heads(4, 2, 64, exact=False)
WIDTH = (HEADS.queries + 2 * HEADS.keys) * HEADS.size


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def attend(ops, cache, cached, qkv):
    """One step of one layer."""
    angles = np.arange(cached, cached + len(qkv), dtype=np.float32)[:, None] / np.arange(1, 33, dtype=np.float32)
    spans = [Span(cache, cached, len(qkv))]
    return ops.to_numpy(ops.step(lambda x, batch: ops.cached_attention(x, batch, 0), ops.array(qkv), spans, angles))


@pytest.mark.skipif(GPU, reason="there is a GPU")
def test_asking_for_an_absent_gpu_is_an_error():
    with pytest.raises(UsageError, match="no GPU"):
        MlxBackend(gpu=True)


def test_the_hosts_defaults_are_left_alone():
    before = mx.default_device(), mx.default_stream(mx.cpu)
    ops = MlxBackend(gpu=False)
    attend(ops, ops.kv_cache(HEADS, 1, 8), 0, normal(3, WIDTH))
    with pytest.raises(IndexError):
        ops.take(ops.array(normal(2, 4)), [2])
    assert (mx.default_device(), mx.default_stream(mx.cpu)) == before


@pytest.mark.parametrize("precision", Precision)
def test_bfloat16_spares_the_residual_stream_and_has_room_for_large_values(precision):
    ops = MlxBackend(GPU, bfloat16=True)
    ones = np.full((8, 64), 0x3F80, np.uint16)
    matrix, residual = ops.matrix([ones], precision), normal(2, 8)
    kept = ops.linear(ops.array(np.zeros((2, 64), np.float32)), matrix, residual=ops.array(residual))
    assert np.array_equal(ops.to_numpy(kept), residual)
    large = ops.linear(ops.array(np.full((2, 64), 2**20, np.float32)), matrix)
    np.testing.assert_allclose(ops.to_numpy(large), 2**26, rtol=0.01)


def test_bfloat16_halves_the_cache_unless_it_must_be_exact():
    wide, narrow = (MlxBackend(GPU, bfloat16=bfloat16) for bfloat16 in (False, True))
    assert wide.cache_bytes(HEADS, 3, 100) == 2 * narrow.cache_bytes(HEADS, 3, 100)
    assert wide.cache_bytes(HEADS, 3, 100) == narrow.cache_bytes(Heads(4, 2, 64, exact=True), 3, 100)


def test_fused_kernels_equal_the_plain_formulas_for_any_rows_in_any_thread():
    def run(ops, rows):
        x, results = ops.array(normal(rows, 64)), []
        for activation in (Activation.GELU_TANH, Activation.SWIGLU):
            matrix = ops.matrix([normal(48, 64) / 8], Precision.INT8_FAST, bias=normal(48), activation=activation)
            results.append(ops.to_numpy(ops.linear(x, matrix)))
        return np.hstack([*results, attend(ops, ops.kv_cache(HEADS, 1, rows), 0, normal(rows, WIDTH))])

    plain, fused = (MlxBackend(GPU, bfloat16=True, fuse=fuse) for fuse in (False, True))
    for rows in (3, 10, 5):
        with ThreadPoolExecutor(1) as thread:
            actual = thread.submit(run, fused, rows).result()
        np.testing.assert_allclose(actual, run(plain, rows), rtol=0.01, atol=0.01)


def test_choose_equals_its_plain_twin():
    ops, random = MlxBackend(GPU), np.random.default_rng(0)
    scores = normal(1, 3001) * 4
    logits, likely = ops.array(scores), np.argsort(-scores[0])[:12]
    for _ in range(200):
        choice = Choice(
            penalised=random.choice(likely, random.integers(5), replace=False).tolist(),
            penalty=float(random.choice([0.5, 1.3])),
            banned=random.choice(likely, random.integers(5), replace=False).tolist(),
            temperature=float(random.choice([0, 1e-300, 0.5, 1, 2])),
            top_k=int(random.choice([0, 0, 5, 10**12])),
            top_p=float(random.choice([0, 0.6, 0.95, 1, 1])),
            uniform=random.random(),
        )
        assert ops.choose(logits, 0, choice) == choose(scores[0], choice), choice
    assert np.array_equal(ops.to_numpy(logits), scores)


@pytest.mark.parametrize("temperature", [1, 1e300])
@pytest.mark.parametrize(("uniform", "expected"), [(0, 1), (1 - 2**-53, 2)])
def test_a_banned_token_is_not_drawn_at_either_end(temperature, uniform, expected):
    ops = MlxBackend(GPU)
    choice = Choice(banned=[0, 3], temperature=temperature, uniform=uniform)
    assert ops.choose(ops.array(np.zeros((1, 4), np.float32)), 0, choice) == expected


def test_unlikely_tokens_keep_their_share_of_a_large_vocabulary():
    ops = MlxBackend(GPU)
    scores = np.full((1, 100_000), -17, np.float32)  # each is too little to change a float32 sum of 1
    scores[0, 0] = 0
    choice = Choice(temperature=1, uniform=0.998)
    assert abs(ops.choose(ops.array(scores), 0, choice) - choose(scores[0], choice)) < 500


def test_a_growing_cache_keeps_its_contents():
    ops, qkv = MlxBackend(GPU, bfloat16=False), normal(GROWTH + 9, WIDTH)
    whole, cache = attend(ops, ops.kv_cache(HEADS, 1, len(qkv)), 0, qkv), ops.kv_cache(HEADS, 1, len(qkv))
    attend(ops, cache, 0, qkv[: GROWTH - 2])
    np.testing.assert_allclose(attend(ops, cache, GROWTH - 2, qkv[GROWTH - 2 :]), whole[GROWTH - 2 :], atol=1e-4)
    with pytest.raises(ValueError, match="cannot hold"):
        attend(ops, cache, len(qkv), qkv[:1])


def test_a_cache_takes_memory_in_steps_and_is_written_in_place():
    ops = MlxBackend(GPU)
    cache, before, size = ops.kv_cache(HEADS, 1, 100_000), mx.get_active_memory(), ops.cache_bytes(HEADS, 1, GROWTH)
    attend(ops, cache, 0, normal(4, WIDTH))
    mx.reset_peak_memory()
    for cached in range(4, 20):
        attend(ops, cache, cached, normal(2, WIDTH))
    assert mx.get_peak_memory() - before < 1.4 * size  # a copy of the keys alone would make it 1.5


@pytest.mark.parametrize(("set_by_user", "expected"), [(None, 0), ("1", 1)])
def test_tf32_is_off_unless_the_user_asks_for_it(monkeypatch, set_by_user, expected):
    name = "MLX_ENABLE_TF32"
    before = mx.config.get(name, 0)
    monkeypatch.setenv(name, set_by_user or "")
    if set_by_user is None:
        monkeypatch.delenv(name)
    mx.config.update(name, 1)  # as after a host program's first matmul
    try:
        MlxBackend(GPU)
        assert (os.environ[name], mx.config.get(name, 1)) == (str(expected), expected)
    finally:
        mx.config.update(name, before)
