"""Whether a table's totals add up. It needs no word for "total", and no knowledge of the decimal mark."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from pagerush.layout.tables.cells import Area, Cells

_AMOUNT = re.compile(r"(?P<before>[^\d%]{0,6})(?P<digits>\d[\d.,'’ ]{0,20}?)(?P<after>[^\d%]{0,5})")
_DECIMALS = re.compile(r"[.,](\d{1,2})\D*$")
_MINUS = frozenset("-−–(")
_LEAST_TERMS = 2
_LEAST_SUM = 100  # in its last digit's units. Smaller numbers add up by chance.
_LEAST_WITNESSES = 2  # other columns, in which the same rows add up
_MOST_TERMS = 60
_NEAR = 0.5  # of the sum: a figure that is further from it is a mean, a rate or a price, and no total


def wrong_sums(table: Cells) -> Iterator[list[Area]]:
    """The terms and the total in each column that fails to add up over the rows where the other columns do."""
    if sum(table.figures) <= _LEAST_WITNESSES:
        return
    columns = [_Column(body, table.height) for body, own in zip(table.bodies, table.figures, strict=True) if own]
    witnesses: dict[tuple[int, int], list[_Column]] = {}
    for column in columns:
        for rows in column.sums():
            witnesses.setdefault(rows, []).append(column)
            column.totals.add(rows[1])
    for (start, end), agreeing in witnesses.items():
        distinct = {column.amounts[end] for column in agreeing}  # a column may repeat another
        if len(distinct) >= max(_LEAST_WITNESSES, len(columns) / 2):
            for column in columns:
                if end not in column.totals and column.is_wrong(start, end):
                    yield [column.cells[row] for row in range(start, end + 1) if row in column.cells]


class _Column:
    """Its amounts by row, in units of their last digit."""

    def __init__(self, cells: Sequence[Area], height: int) -> None:
        self.cells = {cell.top: cell for cell in cells}
        self.amounts = {cell.top: amount for cell in cells if (amount := _amount(cell.text)) is not None}
        self.before = list(accumulate((self.amounts.get(row, 0) for row in range(height)), initial=0))
        self.totals: set[int] = set()  # the rows that are sums

    def sums(self) -> Iterator[tuple[int, int]]:
        """The first row of each run that adds up to the row after it, and that row."""
        starts: dict[int, list[int]] = {}
        for row, before in enumerate(self.before[:-1]):
            if abs(total := self.amounts.get(row, 0)) >= _LEAST_SUM:
                found = starts.get(before - total, ())
                yield from ((start, row) for start in found if self._may_add(start, row))
            starts.setdefault(before, []).append(row)

    def _may_add(self, start: int, end: int) -> bool:
        """Whether there are a few amounts down to the total, all with as many decimals."""
        if not _LEAST_TERMS <= end - start <= _MOST_TERMS:
            return False
        texts = [self.cells[row].text for row in range(start, end + 1) if row in self.amounts]
        return len(texts) > _LEAST_TERMS and len({_decimals(text) for text in texts}) == 1

    def is_wrong(self, start: int, end: int) -> bool:
        """Each term may have been rounded by half a unit, and this column may have subtotals that others lack."""
        if end not in self.amounts or not self._may_add(start, end):
            return False
        if self.amounts[end] == self.amounts[max(row for row in self.amounts if row < end)]:
            return False  # a balance that has not moved
        total = self.before[end] - self.before[start]
        subtotals = sum(self.amounts[row] for row in self.totals if start < row < end)
        misses = (abs(each - self.amounts[end]) for each in (total, total - subtotals))
        return (end - start) / 2 < min(misses) < _NEAR * abs(total)


def _decimals(text: str) -> int:
    return len(found[1]) if (found := _DECIMALS.search(text)) else 0


def _amount(text: str) -> int | None:
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    amount = int("".join(filter(str.isdecimal, found["digits"])))
    return amount if _MINUS.isdisjoint(found["before"] + found["after"]) else -amount
