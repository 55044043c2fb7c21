"""Follows the model through a forecast of its whole reply, with markup and boxes, such as a layout in its grammar."""

from bisect import bisect_left
from typing import NamedTuple

from pagerush.engine.drafting.history import Context
from pagerush.engine.drafting.text_layer import as_seen
from pagerush.models.base import Guess, Model

_ORDERS = (4, 2, 1)  # lengths of the contexts by which a lost place is found again, longest first
_NEARBY = 24  # tokens; a context shorter than the longest is too common to justify a farther jump
_PRIORS = (0.2, 0.5, 0.8, 0.9)  # by trust
_COORDINATE_PRIOR = 0.3  # the model's boxes are often a step off


class Position(NamedTuple):
    offset: int = 0  # of the forecast's next token
    matched: int = 0  # tokens in a row, outside boxes


class Forecast:
    def __init__(self, reply: str, model: Model) -> None:
        self._special = model.tokenizer.special
        self._tokens = model.tokenizer.encode(as_seen(model.respell(reply)))
        self._edges: list[int | None] = []  # for a token in a box, how many of its coordinates have begun
        self._ends: dict[Context, list[int]] = {}
        syntax, context, edge = model.syntax, Context(), 0
        for index, token in enumerate(self._tokens):
            edge = edge + syntax.at_coordinate if syntax.in_box else 0
            self._edges.append(edge if syntax.in_box else None)
            if not syntax.in_box:
                context = (*context[1 - _ORDERS[0] :], token)
                for order in _ORDERS:
                    self._ends.setdefault(context[-order:], []).append(index + 1)
            syntax = syntax.after(token)

    def guess(self, position: Position, in_box: bool, at_coordinate: bool) -> Guess | None:
        index, matched = position
        if index >= len(self._tokens) or in_box != self._in_box(index):
            return None
        token, trust = self._tokens[index], (matched > 0) + (matched > 2) + (matched > 8)
        if at_coordinate:
            return Guess(token, ("forecast", "edge", self._edges[index]), _COORDINATE_PRIOR)
        if in_box and self._in_box(index + 1):  # the grammar knows these
            return None
        return Guess(token, ("forecast", trust, token if token in self._special else in_box), _PRIORS[trust])

    def after(self, position: Position, token: int, in_box: bool, context: Context) -> Position:
        """`in_box` is whether the token was part of a box, and `context` has the latest tokens that were not."""
        index, matched = position
        if in_box:
            return Position(index + self._in_box(index), matched)
        while self._in_box(index):
            index += 1
        if index < len(self._tokens) and self._tokens[index] == token:
            return Position(index + 1, matched + 1)
        if token in self._special and self._in_box(index + 1):  # the same element under another label
            return Position(index + 1, matched)
        for order in _ORDERS:
            if ends := self._ends.get(context[-order:]):
                end = ends[bisect_left(ends, index - order) % len(ends)]
                if order == _ORDERS[0] or -order <= end - index <= _NEARBY:
                    return Position(end, order)
        return Position(index, 0)

    def _in_box(self, index: int) -> bool:
        return index < len(self._edges) and self._edges[index] is not None
