"""A table's cells as the measure sees them, whatever proposed them. Distances are in ems."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.layout.tables.phrases import Phrase, TextLine, em_of, extent
from pagerush.layout.tables.rulings import Rulings, Segment, between, covered
from pagerush.layout.tables.thresholds import MOST, NEARLY_ALL
from pagerush.layout.text.lines import rows_of

_PADDING = 2.0  # between a table's text and the rule at its top or foot, at most
_NOWHERE = Rect(0, 0, 0, 0)


@dataclass(slots=True, eq=False)
class Area:
    """A cell. Its first and last rows and columns are both within it. `Cells` sets the fields after `phrases`."""

    top: int
    bottom: int
    left: int
    right: int
    phrases: list[Phrase] = field(default_factory=list)
    lines: Sequence[TextLine] = ()
    text: str = ""
    box: Rect = _NOWHERE  # of its text
    is_value: bool = False

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def bold(self) -> bool:
        return self.phrases[0].bold

    @property
    def first(self) -> Phrase:
        return self.lines[0][0]

    @property
    def last(self) -> Phrase:
        return self.lines[-1][-1]


class Cells:
    """`areas` are in reading order, and `cells` are those with text."""

    def __init__(self, areas: Sequence[Area], header_rows: int, rulings: Rulings, captioned: bool = False) -> None:
        self.areas, self.header_rows, self.rulings, self.captioned = areas, header_rows, rulings, captioned
        self.width, self.height = max(a.right for a in areas) + 1, max(a.bottom for a in areas) + 1
        self.cells = [area for area in areas if area.phrases]
        self.rows: list[list[Area]] = [[] for _ in range(self.height)]  # the cells that begin in each
        self.columns: list[list[Area]] = [[] for _ in range(self.width)]
        self.counts = [0] * self.height  # of the cells that reach into each row
        for cell in self.cells:
            _describe(cell)
            self.rows[cell.top].append(cell)
            self.columns[cell.left].append(cell)
            for row in range(cell.top, cell.bottom + 1):
                self.counts[row] += 1
        self.phrases = sorted((phrase for cell in self.cells for phrase in cell.phrases), key=lambda phrase: phrase.y)
        self.em, self.box = em_of(self.phrases), extent(self.phrases)
        # A vertical ruling that no horizontal one meets parts the columns of a page as often as those of a table.
        inner, reach = between(rulings.vertical, self.box.left, self.box.right), self.em / 2
        self._sides = [v for v in inner if any(h.start + reach < v.at < h.end - reach for h in rulings.horizontal)]
        self.written_rows = [row for row in self.rows if row]
        self.parted_rows = [row for row in self.rows if len(row) > 1]
        # In each column, the cells under the header that keep to it and have a neighbour.
        self.bodies = [
            [cell for cell in own if cell.top >= header_rows and cell.left == cell.right and not self.is_alone(cell)]
            for own in self.columns
        ]
        self.figures = [sum([cell.is_value for cell in own]) > MOST * len(own) for own in self.bodies]
        self.rules_under = {a[0].top: self._rules_between(a, b) for a, b in pairwise(self.written_rows)}
        self.has_header_rule = self.is_crossed_by(self.rules_under.get(header_rows - 1, ()))
        reach = _PADDING * self.em
        self.has_top_rule = self.is_crossed_by(between(rulings.horizontal, self.box.top - reach, self.phrases[0].y))
        self.has_foot_rule = self.is_crossed_by(
            between(rulings.horizontal, self.phrases[-1].y, self.box.bottom + reach)
        )

    @property
    def is_closed(self) -> bool:
        """Whether rules run along its top and its foot, and another under its header or between its columns."""
        return self.has_top_rule and self.has_foot_rule and (self.has_header_rule or bool(self._sides))

    @property
    def is_scanned(self) -> bool:
        return self.phrases[0].words[0].visibility == "ocr"

    @property
    def key_columns(self) -> set[int]:
        """Those of keys or commands: all in a fixed pitch, beside a column that is not."""
        fixed = [sum(cell.first.words[0].monospace for cell in body) / len(body) if body else 1 for body in self.bodies]
        columns = {n for n, share in enumerate(fixed) if share > NEARLY_ALL}
        return columns if min(fixed) < 1 - NEARLY_ALL else set()

    @property
    def words_by_column(self) -> list[list[Word]]:
        """Without those of cells that span several."""
        return [[word for cell in own if cell.left == cell.right for word in cell.words] for own in self.columns]

    def is_alone(self, cell: Area) -> bool:
        return self.counts[cell.top] == self.counts[cell.bottom] == 1

    def is_ruled_under(self, cell: Area) -> bool:
        rules = self.rules_under.get(cell.bottom)
        return bool(rules) and any(rule.start < cell.last.x < rule.end for rule in rules or ())

    def is_boxed(self, cell: Area) -> bool:
        """Whether a ruling that parts two columns passes its row."""
        y = cell.first.y
        return any(line.start < y < line.end for line in self._sides)

    def is_crossed_by(self, rules: Sequence[Segment]) -> bool:
        return covered(rules, self.box.left, self.box.right) > NEARLY_ALL

    def _rules_between(self, above: Sequence[Area], below: Sequence[Area]) -> Sequence[Segment]:
        if not self.rulings.horizontal:
            return ()
        low = max([cell.last.y for cell in above if cell.top == cell.bottom], default=above[0].first.y)
        return between(self.rulings.horizontal, low, min([cell.first.y for cell in below]))


def _describe(cell: Area) -> None:
    if len(cell.phrases) == 1:
        phrase = cell.phrases[0]
        cell.lines, cell.text, cell.is_value = [cell.phrases], phrase.text, phrase.is_value
        cell.box = Rect(phrase.left, phrase.top, phrase.right, phrase.bottom)
    else:
        cell.lines, cell.box = rows_of(cell.phrases), extent(cell.phrases)
        cell.text = " ".join([phrase.text for line in cell.lines for phrase in line])
        cell.is_value = all(phrase.is_value for phrase in cell.phrases)
