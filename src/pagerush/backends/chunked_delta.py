"""The gated delta rule in matmuls, a chunk of rows at a time. `xp` is torch or mlx.core, which agree here."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from pagerush.backends.floats import Floats
from pagerush.backends.recurrence import TAPS, DeltaWeights, Move

_CHUNK = 64


class ChunkedDelta:
    def __init__(self, xp: Any, upload: Callable[[Floats], Any], weights: DeltaWeights) -> None:
        self._xp = xp
        self.heads, self.epsilon = weights.heads, weights.epsilon
        self.taps, self.rates, self.shifts, self.gain = map(upload, weights[1:5])
        row, column = np.ogrid[:_CHUNK, :_CHUNK]
        self._identity, self._lower = upload(np.eye(_CHUNK, dtype=np.float32)), upload(np.tri(_CHUNK, dtype=np.float32))
        # The lower left corner of each square along the diagonal, for squares of 2, 4, 8 and so on.
        sizes = 1 << np.arange(_CHUNK.bit_length() - 1)
        corners = ((row // (2 * size) == column // (2 * size)) & (row // size > column // size) for size in sizes)
        self._corners = [upload(corner.astype(np.float32)) for corner in corners]

    def __call__(self, x: Any, slot: Any, move: Move) -> tuple[Any, Any]:
        """A span's results, and the start of its target slot."""
        xp, heads = self._xp, self.heads
        saved = slot[heads.state_floats :].reshape(-1, heads.width)[: TAPS - 1 + move.replay]
        raw = xp.concatenate([saved, x])
        rows, sharing = raw.shape[0] - (TAPS - 1), heads.values // heads.keys
        mixed = sum(raw[tap : tap + rows, : heads.channels] * self.taps[tap] for tap in range(TAPS))
        mixed = mixed * xp.sigmoid(mixed)

        def by_head(part: Any, size: int) -> Any:
            """[key heads, value heads that share one, rows, size]"""
            return xp.moveaxis(part.reshape(rows, heads.keys, -1, size), 0, 2)

        split = heads.keys * heads.key_size
        queries, keys = (by_head(mixed[:, start : start + split], heads.key_size) for start in (0, split))
        queries, keys = (part * xp.rsqrt((part * part).sum(-1, keepdims=True) + 1e-6) for part in (queries, keys))
        scalars = raw[TAPS - 1 :, -2 * heads.values :]
        steps = scalars[:, heads.values :] + self.shifts
        inputs = [
            queries * heads.key_size**-0.5,
            keys,
            by_head(mixed[:, 2 * split :], heads.value_size),
            by_head(xp.sigmoid(scalars[:, : heads.values]), 1),
            by_head(-self.rates * xp.logaddexp(steps, xp.zeros_like(steps)), 1),
        ]
        state = kept = slot[: heads.state_floats].reshape(heads.keys, sharing, heads.key_size, heads.value_size)
        outputs, starts = [], [*range(0, rows - move.keep, _CHUNK), rows - move.keep, rows]
        for start, end in pairwise(starts):
            kept = state
            output, state = self._chunk(state, *(part[:, :, start:end] for part in inputs))
            outputs.append(output)
        out = xp.moveaxis(xp.concatenate(outputs, axis=2), 2, 0)[move.replay :]
        return self.finish(out, x), xp.concatenate([kept.flatten(), raw[rows - move.keep :].flatten()])

    def finish(self, out: Any, x: Any) -> Any:
        """The gated norm."""
        xp, heads = self._xp, self.heads
        out = out.reshape(x.shape[0], heads.values, heads.value_size)
        out = (out * xp.rsqrt((out * out).mean(-1, keepdims=True) + self.epsilon) * self.gain).reshape(x.shape[0], -1)
        gates = x[:, heads.channels : -2 * heads.values]
        return out * gates * xp.sigmoid(gates)

    def _chunk(self, state: Any, queries: Any, keys: Any, values: Any, betas: Any, decays: Any) -> tuple[Any, Any]:
        xp, rows = self._xp, keys.shape[2]
        lower, total = self._lower[:rows, :rows], xp.cumsum(decays, axis=2)
        fading = xp.exp((total - total.swapaxes(2, 3)) * lower) * lower
        # Each row's change depends on the earlier ones'. The triangle is inverted by halves, which is stable.
        overlap, inverse = betas * (keys @ keys.swapaxes(2, 3)) * fading, self._identity[:rows, :rows]
        for corner in self._corners[: (rows - 1).bit_length()]:
            inverse = inverse - inverse @ (overlap * corner[:rows, :rows]) @ inverse
        changes = inverse @ (betas * (values - xp.exp(total) * (keys @ state)))
        output = xp.exp(total) * (queries @ state) + ((queries @ keys.swapaxes(2, 3)) * fading) @ changes
        last = total[:, :, -1:]
        return output, xp.exp(last) * state + (keys * xp.exp(last - total)).swapaxes(2, 3) @ changes
