"""Every back end's operations against plain float64 numpy, on awkward sizes."""

import math
from itertools import pairwise

import numpy as np
import pytest

from pagerush.backends.affine import BITS, Affine, pack_qvalues
from pagerush.backends.base import Activation, Heads, Precision, Span, Window, to_float32
from pagerush.backends.choice import Choice, choose, probability
from pagerush.backends.picking import FedBack, Wanted
from pagerush.backends.recurrence import DeltaHeads, DeltaWeights, Recurrence
from support.backend_list import BACKENDS, EMULATED

# Root-mean-square error, relative to the result. One 8-bit operand costs up to about 1%.
TOLERANCES = {
    Precision.FLOAT32: 1e-5,
    Precision.EXACT: 1e-5,
    Precision.INT16: 2e-4,
    Precision.INT8: 0.012,
    Precision.INT8_FULL: 0.015,
    Precision.INT8_FAST: 0.025,
    Precision.SPARSE: 0.025,
}


@pytest.fixture(params=[*BACKENDS, *EMULATED])
def backend(request, monkeypatch):
    return EMULATED[request.param](monkeypatch) if request.param in EMULATED else BACKENDS[request.param]()


@pytest.fixture
def normal():
    random = np.random.default_rng(0)
    return lambda *shape: random.standard_normal(shape, np.float32)


@pytest.fixture
def check(backend):
    # On a GPU, MLX rounds activations to bfloat16 even where the weights are exact.
    floor = 0.01 if backend.name == "mlx" and backend.description != "mlx on cpu" else 0

    def check(actual, expected, tolerance):
        actual = backend.to_numpy(actual)
        assert actual.shape == expected.shape
        errors = np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1).mean()
        assert errors.max() <= 2 * max(tolerance, floor)

    return check


def bfloat16(values):
    return (values.view(np.uint32) >> 16).astype(np.uint16)


def plain_norm(x, weight, bias=None):
    x = x.astype(np.float64) - (0 if bias is None else x.mean(1, keepdims=True))
    return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * weight + (0 if bias is None else bias)


def plain_activation(y, activation):
    if activation is Activation.GELU_TANH:
        return 0.5 * y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
    if activation is Activation.GELU:
        return 0.5 * y * (1 + np.vectorize(math.erf)(y / np.sqrt(2)))
    if activation is Activation.QUICK_GELU:
        return y / (1 + np.exp(-1.702 * y))
    if activation is Activation.SWIGLU:
        gate, up = np.split(y, 2, axis=1)
        return gate / (1 + np.exp(-gate)) * up
    return y


def angles_at(positions, size):
    return (np.asarray(positions)[:, None] / 1000 ** (np.arange(0, size, 2) / size)).astype(np.float32)


def plain_attention(qkv, heads, causal, added=0):
    rows = len(qkv)
    q, k, v = np.split(qkv.astype(np.float64).reshape(rows, -1, heads.size), [heads.queries, -heads.keys], axis=1)
    if causal:
        turn = np.exp(1j * angles_at(range(rows), heads.size).astype(np.float64))[:, None]
        q, k = ((x[..., : heads.size // 2] + 1j * x[..., heads.size // 2 :]) * turn for x in (q, k))
        q, k = (np.concatenate([x.real, x.imag], axis=2) for x in (q, k))
    k, v = (x.repeat(heads.queries // heads.keys, axis=1) for x in (k, v))
    scores = np.einsum("qhd,khd->hqk", q, k) / np.sqrt(heads.size) + added
    if causal:
        scores[:, ~np.tri(rows, dtype=bool)] = -np.inf
    weights = np.exp(scores - scores.max(2, keepdims=True))
    return np.einsum("hqk,khd->qhd", weights / weights.sum(2, keepdims=True), v).reshape(rows, -1)


def test_rows_can_be_moved_about(backend, normal):
    a, b = normal(3, 8), normal(2, 8)
    joined = backend.concatenate([backend.array(a), backend.array(b)])
    for rows in ([4, 0, 0], range(1, 4), np.array([2, 3])):
        assert np.array_equal(backend.to_numpy(backend.take(joined, rows)), np.vstack([a, b])[list(rows)])
    assert np.array_equal(backend.to_numpy(backend.reshape(joined, 20)), np.vstack([a, b]).reshape(2, 20))
    assert np.array_equal(backend.to_numpy(backend.add(joined, joined)), 2 * np.vstack([a, b]))


@pytest.mark.parametrize("precision", Precision)
@pytest.mark.parametrize("activation", Activation)
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 64, 48), (7, 100, 37), (50, 200, 72)])
def test_linear(backend, normal, check, precision, activation, rows, inputs, outputs):
    x, gain, shift = normal(rows, inputs) + 0.5, normal(inputs), normal(inputs)
    parts = [bfloat16(normal(outputs, inputs) / np.float32(inputs**0.5)) for _ in range(2)]
    bias = normal(2 * outputs)
    expected = plain_activation(plain_norm(x, gain, shift) @ to_float32(np.vstack(parts)).T + bias, activation)
    residual = normal(*expected.shape) / 4
    matrix = backend.matrix(parts, precision, bias=bias, activation=activation)
    norm = backend.layer_norm(gain, shift, 1e-5)
    actual = backend.linear(backend.array(x), matrix, norm=norm, residual=backend.array(residual))
    check(actual, expected + residual, TOLERANCES[precision])


@pytest.mark.parametrize("precision", Precision)
def test_linear_with_float32_weights_and_nothing_fused(backend, normal, check, precision):
    x, weights = normal(13, 130), normal(19, 130)
    check(backend.linear(backend.array(x), backend.matrix([weights], precision)), x @ weights.T, TOLERANCES[precision])


@pytest.mark.parametrize("precision", Precision)
def test_a_row_of_zeros_gives_the_bias(backend, normal, precision):
    weights, bias = normal(20, 64), normal(20)
    weights[3] = 0
    actual = backend.linear(
        backend.array(np.zeros((2, 64), np.float32)), backend.matrix([weights], precision, bias=bias)
    )
    np.testing.assert_allclose(backend.to_numpy(actual), [bias, bias], rtol=0.01)


@pytest.mark.parametrize("width", [8, 77, 576])
def test_norms(backend, normal, check, width):
    x, gain, shift = normal(35, width) * 30 + 10, normal(width), normal(width)
    check(backend.normalize(backend.array(x), backend.rms_norm(gain, 1e-5)), plain_norm(x, gain), 1e-5)
    check(backend.normalize(backend.array(x), backend.layer_norm(gain, shift, 1e-5)), plain_norm(x, gain, shift), 1e-5)


def test_embeddings_are_the_tables_own_rows(backend, normal):
    weights = bfloat16(normal(50, 24))
    actual = backend.embed(backend.table(weights), [49, 0, 7, 7])
    assert np.array_equal(backend.to_numpy(actual), to_float32(weights)[[49, 0, 7, 7]])


@pytest.mark.parametrize("precision", Precision)
def test_the_highest_logits_are_exact(backend, normal, check, precision):
    weights, x = bfloat16(normal(1003, 96)), to_float32(bfloat16(normal(9, 96)))
    expected = x.astype(np.float64) @ to_float32(weights).T
    logits = backend.logits(backend.array(x), backend.lm_head(backend.table(weights), precision))
    check(logits, expected, TOLERANCES[precision])
    top = np.argsort(-expected, axis=1)[:, :3]
    highest = np.take_along_axis(backend.to_numpy(logits), top, 1)
    check(backend.array(highest), np.take_along_axis(expected, top, 1), 1e-5)
    assert backend.argmax(logits) == top[:, 0].tolist()


def test_best_reports_scores_that_are_not_finite(backend):
    rows = [[0, 2, 1], [5, np.nan, 1], [0, np.inf, 1], [-np.inf, 0, 3], [-np.inf] * 3]
    assert backend.argmax(backend.array(np.array(rows, np.float32))) == [1, None, None, 2, None]


@pytest.mark.parametrize("precision", Precision)
@pytest.mark.parametrize("place", [0, 2, 69])
def test_a_nan_in_the_input_spoils_its_own_row_only(backend, normal, precision, place):
    x = normal(3, 70)
    x[1, place] = np.nan
    actual = backend.to_numpy(backend.linear(backend.array(x), backend.matrix([normal(20, 70)], precision)))
    assert np.isnan(actual).any(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (Choice(), 2),
        (Choice(banned=[2]), 0),
        (Choice(banned=[0, 1, 2, 3]), 2),
        (Choice(penalised=[2, 1], penalty=4), 0),
        (Choice(penalised=[1], penalty=20, banned=[0, 2]), 3),
        (Choice(temperature=1, top_k=2, uniform=0.62), 2),
        (Choice(temperature=1, top_k=2, uniform=0.63), 0),
        (Choice(temperature=0.5, top_k=2, uniform=0.73), 2),
        (Choice(temperature=1, top_p=0.4, uniform=0.99), 2),
        (Choice(temperature=1, top_p=0.6, uniform=0.99), 0),
        (Choice(temperature=1, top_p=0, uniform=0.99), 2),
        (Choice(temperature=1e-30, uniform=0.99), 2),
    ],
)
def test_choose(backend, choice, expected):
    scores = np.log([[1, 1, 1, 1], [0.3, 0.15, 0.5, 0.05]]).astype(np.float32) + np.float32(1.5)
    assert backend.choose(backend.array(scores), 1, choice) == expected


def test_sampling_follows_the_distribution(backend):
    logits = backend.array(np.log([[0.3, 0.15, 0.5, 0.05]]).astype(np.float32))
    tokens = [backend.choose(logits, 0, Choice(temperature=1, uniform=(i + 0.5) / 100)) for i in range(100)]
    assert np.bincount(tokens).tolist() == [30, 15, 50, 5]


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("rows", "count", "size"), [(1, 1, 16), (67, 3, 32), (200, 2, 64)])
def test_attention(backend, normal, check, exact, rows, count, size):
    heads, qkv = Heads(count, count, size, exact), normal(rows, 3 * count * size) * 1.5
    check(backend.attention(backend.array(qkv), heads), plain_attention(qkv, heads, False), 1e-5 if exact else 0.01)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("queries", "keys", "size"), [(2, 2, 16), pytest.param(6, 2, 64, marks=pytest.mark.slow_in_triton)]
)
def test_ragged_steps_with_rejected_drafts_equal_one_full_pass(backend, normal, check, exact, queries, keys, size):
    heads, width = Heads(queries, keys, size, exact), (queries + 2 * keys) * size
    inputs = [normal(140, width), normal(80, width)]
    # The second layer attends over other numbers, so layers that shared a cache would show.
    expected = [np.hstack([plain_attention(x * scale, heads, True) for scale in (1, -1)]) for x in inputs]
    caches, cached = [backend.kv_cache(heads, 2, len(x)) for x in inputs], [0, 0]

    def layers(x, batch):
        scaled = [backend.linear(x, matrix) for matrix in signs]
        attended = [backend.cached_attention(qkv, batch, layer) for layer, qkv in enumerate(scaled)]
        return backend.linear(attended[1], places[1], residual=backend.linear(attended[0], places[0]))

    signs = [backend.matrix([np.eye(width, dtype=np.float32) * sign], Precision.EXACT) for sign in (1, -1)]
    both = np.eye(2 * queries * size, dtype=np.float32)
    places = [backend.matrix([np.ascontiguousarray(half)], Precision.EXACT) for half in np.split(both, 2, axis=1)]
    # For each sequence in a step: the rows that are kept, and the wrong ones drafted after them.
    steps = [{0: (61, 0)}, {0: (1, 6), 1: (30, 0)}, {1: (1, 0), 0: (3, 2)}, {0: (75, 0), 1: (2, 9)}, {1: (1, 0)}]
    for step in steps:
        parts, spans, kept, wanted = [], [], [], []
        for i, (good, bad) in step.items():
            first = sum(map(len, parts))
            kept += range(first, first + good)
            parts.append(np.vstack([inputs[i][cached[i] : cached[i] + good], normal(bad, width) * 50]))
            spans.append(Span(caches[i], cached[i], good + bad))
            wanted.append(expected[i][cached[i] : cached[i] + good])
            cached[i] += good
        angles = angles_at([p for span in spans for p in range(span.cached, span.cached + span.rows)], size)
        actual = backend.step(layers, backend.array(np.vstack(parts)), spans, angles)
        check(backend.take(actual, kept), np.vstack(wanted), 1e-5 if exact else 0.01)


def test_cache_size_grows_with_its_capacity(backend):
    small, large = (backend.cache_bytes(Heads(4, 2, 32, False), 3, capacity) for capacity in (1024, 4096))
    assert 1024 * 3 * 2 * 2 * 32 * 2 <= small < large


def affine(normal, outputs, inputs, bits, group):
    """Random levels, and scales of either sign, with the weights that they stand for."""
    levels = np.random.default_rng([outputs, bits]).integers(0, 2**bits, (outputs, inputs), np.uint8)
    scales = normal(outputs, inputs // group) / np.float32(2**bits * inputs**0.5 / 4)
    offsets = normal(*scales.shape) / 50 - scales * 2 ** (bits - 1)
    weights = levels * scales.astype(np.float64).repeat(group, 1) + offsets.repeat(group, 1)
    return Affine(pack_qvalues(levels, bits), scales, offsets, bits, group), weights


@pytest.mark.parametrize("precision", [Precision.EXACT, Precision.INT8])
@pytest.mark.parametrize("bits", BITS)
@pytest.mark.parametrize(("rows", "inputs", "group"), [(1, 128, 64), (7, 96, 32), (70, 256, 128)])
def test_quantised_weights_keep_their_values(backend, normal, check, precision, bits, rows, inputs, group):
    (stored, weights), x, gain = affine(normal, 42, inputs, bits, group), normal(rows, inputs) + 0.5, normal(inputs)
    matrix = backend.matrix([stored], precision, activation=Activation.SWIGLU)
    actual = backend.linear(backend.array(x), matrix, norm=backend.rms_norm(gain, 1e-5))
    expected = plain_activation(plain_norm(x, gain) @ weights.T, Activation.SWIGLU)
    check(actual, expected, 5e-5 if precision is Precision.EXACT else TOLERANCES[precision])


def test_parts_may_be_stored_differently(backend, normal, check):
    (first, a), (second, b) = affine(normal, 9, 128, 3, 128), affine(normal, 5, 128, 6, 32)
    x, c = normal(3, 128), normal(4, 128) / 8
    for parts, weights in [([first, second], [a, b]), ([first, c], [a, c])]:
        check(backend.linear(backend.array(x), backend.matrix(parts, Precision.EXACT)), x @ np.vstack(weights).T, 5e-5)


@pytest.mark.parametrize("kind", ["exact", "int8", "affine"])
@pytest.mark.parametrize("rows", [1, 5, 90])
def test_moe(backend, normal, check, kind, rows):
    def weights(outputs, inputs):
        stored, values = affine(normal, outputs, inputs, 6, 64)
        return stored if kind == "affine" else values.astype(np.float32), values

    networks = [[weights(64, 128), weights(64, 128), weights(128, 64)] for _ in range(5)]
    x, scores, expected = normal(rows, 128), normal(rows, 5) * 2, normal(rows, 128) / 10
    scores[:, 3] = -9  # no row takes this one
    precision = Precision.EXACT if kind == "exact" else Precision.INT8
    experts = backend.experts(([stored for stored, _ in network] for network in networks), precision, 2)
    actual = backend.moe(backend.array(x), backend.array(scores), experts, backend.array(expected.copy()))
    for row, shares in enumerate(np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)):
        for expert in np.argsort(-shares)[:2]:
            gate, up, down = (values for _, values in networks[expert])
            hidden = plain_activation(x[row : row + 1] @ np.vstack([gate, up]).T, Activation.SWIGLU)
            expected[row] += shares[expert] * (down @ hidden[0])
    check(actual, expected, 2 * TOLERANCES[precision])


def test_a_nan_in_the_routing_spoils_its_own_row_only(backend, normal):
    experts = backend.experts([[normal(64, 64)] * 3] * 4, Precision.INT8, 2)
    x, scores = backend.array(normal(3, 64)), normal(3, 4)
    scores[1, :3] = np.nan
    actual = backend.to_numpy(backend.moe(x, backend.array(scores), experts, x))
    assert np.isnan(actual).any(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize(("squares", "side"), [(1, 1), (3, 5), (1, 14)])
def test_grid_attention(backend, normal, check, squares, side):
    heads, qkv, tables = Heads(2, 2, 16, True), normal(squares, side * side, 96), normal(2, 2 * side - 1, 16) / 3
    expected = []
    for square in qkv:
        queries = square[:, :32].reshape(-1, 2, 16)
        rows = (
            table[at[:, None] - at + side - 1]
            for table, at in zip(tables, np.divmod(np.arange(side**2), side), strict=True)
        )
        expected.append(plain_attention(square, heads, False, np.einsum("qhd,qkd->hqk", queries, sum(rows))))
    actual = backend.grid_attention(backend.array(qkv.reshape(-1, 96)), heads, *map(backend.array, tables))
    check(actual, np.vstack(expected), 1e-5)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("window", [Window(70, 50, 30), Window(64, 5, 9)], ids=str)
@pytest.mark.slow_in_triton
def test_a_window_survives_chunks_rejected_drafts_and_a_fresh_start(backend, normal, check, exact, window):
    heads, qkv, random = Heads(2, 1, 16, exact), normal(300, 64), np.random.default_rng(1)
    keys = np.arange(len(qkv))
    expected = plain_attention(
        qkv, heads, True, np.where((keys < window.prefix) | (keys > keys[:, None] - window.size), 0, -np.inf)
    )
    cache = backend.kv_cache(heads, 1, 10**6, window)

    def run(cached, good, bad):
        x, span = np.vstack([qkv[cached : cached + good], normal(bad, 64) * 50]), Span(cache, cached, good + bad)
        batch = backend.batch([span], angles_at(range(cached, cached + span.rows), 16))
        actual = backend.take(backend.cached_attention(backend.array(x), batch, 0), range(good))
        check(actual, expected[cached : cached + good], 1e-5 if exact else 0.01)
        return cached + good

    cached = run(run(0, 41, 0), window.prefix - 41, 0)
    while cached < len(qkv) - window.slack:
        good = int(random.integers(1, window.slack + 1))
        cached = run(cached, good, int(random.choice([0, window.slack - good])))
    run(run(window.prefix, 3, 0), 1, 0)
    with pytest.raises(ValueError, match="slack"):
        run(window.prefix, window.slack + 1, 0)
    assert backend.cache_bytes(heads, 1, 10**6, window) == backend.cache_bytes(heads, 1, 500, window)


@pytest.mark.slow_in_triton
def test_keys_far_behind_a_window_are_skipped(backend, normal, check):
    heads, window, qkv = Heads(1, 1, 16, True), Window(3, 20, 200), normal(1403, 48)
    keys, cache = np.arange(len(qkv)), backend.kv_cache(heads, 1, len(qkv), window)
    for start, end in pairwise([0, *range(203, 1404, 200)]):
        batch = backend.batch([Span(cache, start, end - start)], angles_at(range(start, end), 16))
        actual = backend.cached_attention(backend.array(qkv[start:end]), batch, 0)
    hidden = np.where((keys < 3) | (keys > keys[:, None] - 20), 0, -np.inf)
    check(actual, plain_attention(qkv, heads, True, hidden)[-200:], 1e-5)


def test_head_norms_gates_and_rotated_attention(backend, normal, check):
    heads, qkv, gains, gates = Heads(2, 1, 32, True), normal(21, 128), normal(2, 32), normal(21, 128) * 9
    by_head = qkv.reshape(21, 4, 32)
    expected = np.hstack([*(plain_norm(by_head[:, i], gains[i // 2]) for i in range(3)), by_head[:, 3]])
    check(
        backend.normalize_heads(backend.array(qkv), heads, *(backend.rms_norm(g, 1e-5) for g in gains)), expected, 1e-5
    )
    check(backend.gate(backend.array(qkv), backend.array(gates)), qkv / (1 + np.exp(-gates)), 1e-5)
    # The last row of causal attention sees every row too.
    rotated = backend.attention(backend.array(qkv), heads, angles_at(range(21), 32))
    check(backend.take(rotated, [20]), plain_attention(qkv, heads, True)[20:], 1e-5)


def plain_delta_rule(x, weights):
    heads, taps, rates, shifts, gain, _ = weights
    padded = np.pad(x[:, : heads.channels].astype(np.float64), ((3, 0), (0, 0)))
    mixed = sum(padded[tap : tap + len(x)] * taps[tap] for tap in range(4))
    mixed /= 1 + np.exp(-mixed)
    state, out = np.zeros((heads.values, heads.key_size, heads.value_size)), []
    for row, raw in zip(mixed, x, strict=True):
        q, k, v = np.split(row, [heads.keys * heads.key_size, 2 * heads.keys * heads.key_size])
        q, k = (part.reshape(heads.keys, -1).repeat(heads.values // heads.keys, axis=0) for part in (q, k))
        q, k = (part / np.sqrt((part * part).sum(axis=1, keepdims=True) + 1e-6) for part in (q, k))
        z, b, a = np.split(raw[heads.channels :], [-2 * heads.values, -heads.values])
        state *= np.exp(-rates * np.logaddexp(0, a + shifts))[:, None, None]
        change = (v.reshape(heads.values, -1) - np.einsum("hkv,hk->hv", state, k)) / (1 + np.exp(-b))[:, None]
        state += k[:, :, None] * change[:, None]
        out.append(
            plain_norm(np.einsum("hkv,hk->hv", state, q) / heads.key_size**0.5, gain).ravel() * z / (1 + np.exp(-z))
        )
    return np.array(out)


@pytest.mark.slow_in_triton
def test_the_delta_rule_through_chunks_rejected_drafts_a_retry_and_a_fresh_start(backend, normal, check):
    heads = DeltaHeads(1, 2, 32, 16)
    weights = DeltaWeights(heads, normal(4, heads.channels), np.exp(normal(2) - 3), normal(2), normal(16), 1e-5)
    inputs = [normal(130, heads.width), normal(20, heads.width)]
    inputs[0][10:90] = inputs[0][10]  # a blank margin gives equal keys
    net, expected = backend.delta_net(weights), [plain_delta_rule(x, weights) for x in inputs]
    caches = [
        backend.kv_cache(Heads(1, 1, 16, True), 1, 200, None, Recurrence(heads, 2, prefix)) for prefix in (105, 1)
    ]
    # For each sequence in a step: where it starts, the rows that are right, and the wrong ones after them.
    steps = [
        {0: (0, 103, 0)},
        {0: (103, 2, 0), 1: (0, 1, 0)},
        {1: (1, 1, 3), 0: (105, 4, 0)},
        {0: (109, 2, 30), 1: (2, 3, 1)},
    ]
    steps += [{0: (111, 1, 2)}, {0: (111, 3, 0), 1: (5, 1, 0)}, {0: (114, 1, 0)}, {0: (105, 2, 0), 1: (1, 2, 0)}]
    for step in steps:
        parts = [
            np.vstack([inputs[i][at : at + good], normal(bad, heads.width) * 9]) for i, (at, good, bad) in step.items()
        ]
        spans = [Span(caches[i], at, good + bad) for i, (at, good, bad) in step.items()]
        x = np.vstack(parts)
        batch = backend.batch(spans, angles_at(range(len(x)), 16))
        actual, first = backend.delta_rule(backend.array(x), net, batch, 1), 0
        for (i, (at, good, _)), part in zip(step.items(), parts, strict=True):
            check(backend.take(actual, range(first, first + good)), expected[i][at : at + good], 1e-4)
            first += len(part)
    with pytest.raises(ValueError, match="cannot return to position 50"):
        backend.batch([Span(caches[0], 50, 1)], angles_at([50], 16))


def test_probabilities(backend, normal):
    logits = 5 * normal(4, 300)
    weights = np.exp(logits.astype(np.float64))
    tokens = [int(logits[1].argmax()), 7]
    expected = weights[[1, 2], tokens] / weights[1:3].sum(axis=1)
    np.testing.assert_allclose(backend.probabilities(backend.array(logits), 1, tokens), expected, rtol=1e-4)


@pytest.mark.parametrize("tiles", [1, 3])
def test_tiles_attend_as_each_does_alone(backend, normal, check, tiles):
    heads, qkv = Heads(4, 2, 16, True), normal(tiles * 21, 8 * 16)
    alone = [backend.to_numpy(backend.attention(backend.array(tile), heads)) for tile in np.split(qkv, tiles)]
    check(backend.tiled_attention(backend.array(qkv), heads, tiles), np.vstack(alone), 1e-5)


def test_picking_treats_each_row_as_choosing_does(backend, normal):
    random, logits = np.random.default_rng(1), normal(60, 400) * 3
    logits[[0, 7], 5] = np.nan, np.inf
    choices = {
        row: Choice(
            penalised=random.permutation(400)[: random.choice([0, 50])].tolist(),
            penalty=float(random.choice([0.7, 1.3])),
            banned=random.permutation(400)[: random.choice([0, 200, 400])].tolist(),
            temperature=float(random.choice([0, 0.7, 50])),
            top_k=int(random.choice([0, 5, 10**9])),
            top_p=float(random.choice([0, 0.5, 1])),
            uniform=random.random(),
        )
        for row in range(5, 60)
    }
    picked = backend.pick(backend.array(logits), Wanted(choices, [9, 2])).picked
    sound = [row for row in range(60) if row not in (0, 7)]
    expected = {row: choose(logits[row], choices.get(row, Choice())) for row in sound}
    assert picked.tokens == [expected.get(row) for row in range(60)]
    chances = [probability(logits[row], token) for row, token in expected.items()]
    np.testing.assert_allclose([picked.probabilities[row] for row in sound], chances, rtol=1e-4)
    assert {row: list(values) for row, values in picked.whole_rows.items()} == {
        row: list(logits[row]) for row in (9, 2)
    }


def test_picks_are_fed_back_among_known_tokens(backend, normal):
    weights, logits = normal(50, 32), normal(3, 50)
    tokens = FedBack([7, ~2, 0, ~0], backend.pick(backend.array(logits), Wanted({})))
    expected = weights[[7, logits[2].argmax(), 0, logits[0].argmax()]]
    np.testing.assert_array_equal(backend.to_numpy(backend.embed(backend.table(weights), tokens)), expected)
