"""A small decoder step that tries the Triton kernels on a GPU before any page depends on them.

Triton compiles them there, with whichever version is installed, and a miscompiled kernel would give wrong text.
"""

import numpy as np

from pagerush.backends.base import Activation, Floats, Heads, Precision, Span
from pagerush.backends.torch import plain
from pagerush.backends.torch.backend import Kernels, TorchBackend
from pagerush.backends.torch.device import Device

_HEADS = Heads(queries=3, keys=1, size=64, exact=False)
_ROWS = (70, 3)  # a prefill in the matmul's wide tiles, and a draft in its narrow ones
_TOLERANCE = 0.05  # of a row's length; rounding to bfloat16 accounts for about 0.01


def agrees_with_twins(device: Device, kernels: Kernels) -> bool:
    actual, expected = (_run(TorchBackend(device, which)) for which in (kernels, plain))
    return bool((np.linalg.norm(actual - expected, axis=1) <= _TOLERANCE * np.linalg.norm(expected, axis=1)).all())


def _run(ops: TorchBackend) -> Floats:
    random = np.random.default_rng(0)

    def normal(*shape: int) -> Floats:
        return random.standard_normal(shape, np.float32)

    width, qkv_width = 128, (_HEADS.queries + 2 * _HEADS.keys) * _HEADS.size
    # Two norms leave a variance of 3. Larger scores than these would let softmax magnify bfloat16's rounding.
    weights = normal(2 * qkv_width, width) / np.float32((3 * width) ** 0.5)
    matrix = ops.matrix([weights], Precision.INT8, activation=Activation.SWIGLU)
    norm, cache = ops.rms_norm(normal(width), 1e-5), ops.kv_cache(_HEADS, 1, sum(_ROWS))
    outputs, cached = [], 0
    for rows in _ROWS:
        qkv = ops.linear(ops.normalize(ops.array(normal(rows, width)), norm), matrix, norm=norm)
        batch = ops.batch([Span(cache, cached, rows)], normal(rows, _HEADS.size // 2))
        outputs.append(ops.cached_attention(qkv, batch, 0))
        cached += rows
    return ops.to_numpy(ops.concatenate(outputs))
