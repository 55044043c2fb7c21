"""Learns what a drafted token costs on this machine."""

_MEMORY = 0.99  # the decay of old measurements at each step, so about a hundred steps count
_ASSUMED_SHARE = 0.15  # of a one-row step's time that one more row adds, until steps of varied size are seen
_ASSUMED_WEIGHT = 10  # of that prior in the fit, as a sum of squared deviations of rows: a few steps' worth


class StepCost:
    """Fits seconds = fixed + per_row * rows to recent decoding steps, by least squares.

    In an MoE model, each further row also reads its own experts, which are `routed_share` of a step's weights.
    """

    def __init__(self, routed_share: float = 0.0) -> None:
        self._assumed = _ASSUMED_SHARE + (1 - _ASSUMED_SHARE) * routed_share
        self._steps = self._rows = self._squares = self._seconds = self._products = 0.0

    def record(self, rows: int, seconds: float) -> None:
        if self._steps > 8:  # a stall elsewhere on the machine says nothing about the step
            seconds = min(seconds, 3 * self._seconds / self._steps * max(1, rows * self._steps / self._rows))
        self._steps = self._steps * _MEMORY + 1
        self._rows = self._rows * _MEMORY + rows
        self._squares = self._squares * _MEMORY + rows * rows
        self._seconds = self._seconds * _MEMORY + seconds
        self._products = self._products * _MEMORY + rows * seconds

    def step_seconds(self, streams: int) -> float:
        """One stream's part of a recent step, or 0 before the first."""
        return self._seconds / self._steps / streams if self._steps else 0.0

    def row_cost(self, streams: int = 1) -> float:
        """The time of one more row, as a share of one stream's part of a step without drafts."""
        fixed, per_row = 1 - self._assumed, self._assumed
        if self._seconds:
            rows, seconds = self._rows / self._steps, self._seconds / self._steps
            assumed = per_row * seconds / (fixed + per_row * rows)
            covariance, variance = self._products - rows * self._seconds, self._squares - rows * self._rows
            per_row = max(
                0.01 * seconds / rows, (covariance + _ASSUMED_WEIGHT * assumed) / (variance + _ASSUMED_WEIGHT)
            )
            fixed = max(0.1 * seconds, seconds - per_row * rows)
        return per_row / (fixed / streams + per_row)
