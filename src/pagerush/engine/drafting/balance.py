"""Decides whether an MTP head pays on this machine, over all of an engine's requests."""

_TRIAL = 6.0  # steps that a head may lose at first, and half as many after each rest
_MOST_SAVED = 30.0  # a good head's savings carry it through a prompt, which can cost it a dozen steps
_FIRST_REST = 32  # steps
_LONGEST_REST = 4096  # about eight pages, after which the documents may be of another kind
_SHORT_REPLY = 256  # steps. A longer rest would take up most of a page, so a new request does without the head.


class HeadBalance:
    """The steps that the head has saved less the time that it took. Below 0 it rests, each time for twice as long."""

    def __init__(self) -> None:
        self._steps, self._rest, self._next_rest = _TRIAL, 0, _FIRST_REST

    @property
    def resting(self) -> bool:
        return self._rest > 0

    @property
    def worth_starting(self) -> bool:
        return self._rest < _SHORT_REPLY

    def credit(self, steps: float) -> None:
        """Adds steps that were saved, or subtracts those that were lost."""
        if self.resting:
            return
        self._steps = min(_MOST_SAVED, self._steps + steps)
        if self._steps == _MOST_SAVED:
            self._next_rest = _FIRST_REST
        elif self._steps < 0:
            self._steps, self._rest = _TRIAL / 2, self._next_rest
            self._next_rest = min(_LONGEST_REST, 2 * self._next_rest)

    def count_step(self) -> None:
        self._rest = max(0, self._rest - 1)
