"""Learns what a drafted token costs on this machine, and so how likely it must be to be worth trying."""

_MEMORY = 0.99  # about a hundred steps
_ASSUMED_SHARE = 0.15  # of a one-row step's time that one more row adds, until steps of varied size are seen


class StepCost:
    """Fits seconds = fixed + per_row * rows to recent decoding steps."""

    def __init__(self) -> None:
        self._steps = self._rows = self._squares = self._seconds = self._products = self._tokens = 0.0

    def record(self, rows: int, tokens: int, seconds: float) -> None:
        if self._steps > 8:  # a stall elsewhere on the machine says nothing about the step
            seconds = min(seconds, 3 * self._seconds / self._steps * max(1, rows * self._steps / self._rows))
        self._steps = self._steps * _MEMORY + 1
        self._rows = self._rows * _MEMORY + rows
        self._squares = self._squares * _MEMORY + rows * rows
        self._seconds = self._seconds * _MEMORY + seconds
        self._products = self._products * _MEMORY + rows * seconds
        self._tokens = self._tokens * _MEMORY + tokens

    def break_even(self) -> float:
        """The chance of acceptance at which a row earns its cost, a token being worth its average time."""
        if not self._seconds:
            return _ASSUMED_SHARE
        rows, seconds = self._rows / self._steps, self._seconds / self._steps
        assumed = _ASSUMED_SHARE * seconds / (1 + _ASSUMED_SHARE * (rows - 1))
        # Least squares, with the assumption weighing as much as a few steps.
        weight = 10
        per_row = (self._products - rows * self._seconds + weight * assumed) / (
            self._squares - rows * self._rows + weight
        )
        return min(0.9, max(0.02, per_row * self._tokens / self._seconds))
