"""How well `review` tells the tables that came out wrong from those that are exact, with `--read text`.

Each table that is written gets the F1 of its relations against the true table that suits it best. A true table of
which hardly anything is written counts as a wrong one, and as marked if most of its cells' texts are in marked blocks.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from accuracy import set_aside
from business.truth import with_sections
from measures.maths import with_formulas_printed
from measures.relations import Placed, Relations, TrueTable, letters, relations
from measures.sets import SETS, Item, business_items
from pagerush import Converter, Document
from pagerush.document.blocks import Block
from pagerush.export.chunks.doubts import doubted_blocks
from report import heading, row

TABLE_SETS = ("icdar-2013", "latex-tables", "business", "business-unseen")
WRONG = 0.9  # an F1 below this
_MISSED = 0.1  # of a true table's relations: with fewer written, it was not found


class Verdict(NamedTuple):
    f1: float
    marked: bool


class Judged(NamedTuple):
    """A document."""

    figures: dict[str, float]  # as accuracy.py has them
    verdicts: list[Verdict]


def f1(written: Relations, true: Relations) -> float:
    return 2 * (written & true).total() / max(written.total() + true.total(), 1)


def verdicts(
    written: Sequence[tuple[Relations, bool]], truth: Sequence[TrueTable], doubted: str = ""
) -> Iterator[Verdict]:
    """`written` has each table's relations, and whether it is marked. `doubted` is the other text that is marked."""
    parts = [part for table in truth for reading in table for part in reading]
    for own, marked in written:
        yield Verdict(max((f1(own, part) for part in parts), default=0), marked)
    found = sum((own for own, _ in written), Relations())
    for table in truth:
        wholes = [sum(reading, Relations()) for reading in table]
        if all((whole & found).total() < _MISSED * whole.total() for whole in wholes):
            texts = {text for relation in wholes[0] for text in relation[:2]}
            yield Verdict(0, 2 * sum(text in letters(doubted) for text in texts) > len(texts))


def placed_cells(table: Block) -> list[Placed]:
    return [
        Placed(with_formulas_printed(c.text), range(c.row, c.row + c.rowspan), range(c.column, c.column + c.colspan))
        for c in table.cells
    ]


def _of_document(document: Document, set_name: str, truth: Sequence[TrueTable]) -> Iterator[Verdict]:
    doubted, related = doubted_blocks(document.pages), with_sections if set_name.startswith("business") else relations
    blocks = [(b, (page.number, index) in doubted) for page in document.pages for index, b in enumerate(page.blocks)]
    written = [(related(placed_cells(block)), marked) for block, marked in blocks if block.label == "table"]
    return verdicts(written, truth, " ".join(b.text for b, marked in blocks if marked and b.label != "table"))


def _judged(converter: Converter, set_name: str, items: Sequence[Item]) -> Iterator[Judged]:
    for item, document in zip(items, converter.convert_all([item.path for item in items], read="text"), strict=True):
        if isinstance(document, Document):
            yield Judged(item.score(document.markdown).figures, list(_of_document(document, set_name, item.tables)))
        else:
            yield Judged(item.score("").figures, list(verdicts([], item.tables)))


def _share(part: float, whole: float) -> str:
    return f"{part:.0f}/{whole:.0f} ({part / max(whole, 1):.1%})"


def _show(label: str, judged: Sequence[Judged]) -> None:
    own = [verdict for each in judged for verdict in each.verdicts]
    groups = [each.marked for each in own if each.f1 < WRONG], [each.marked for each in own if each.f1 == 1]
    exact, tables = (sum(each.figures[name] for each in judged) for name in ("exact", "tables"))
    row(label, _share(exact, tables), *(_share(sum(marks), len(marks)) for marks in groups))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER", help="as for accuracy.py")
    parser.add_argument("--sets", nargs="+", choices=(*TABLE_SETS, "icdar-scans"), default=TABLE_SETS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="for business-unseen; default: 0")
    options = parser.parse_args()
    converter, tuned, held_out = Converter(), list[Judged](), list[Judged]()
    marks = f"Marked, of those under F1 {WRONG} (bar: 85% or more)", "Of the exact (bar: 5% or less)"
    heading("Set", "True tables that are exact", *marks)
    for name in options.sets:
        if name == "business-unseen":
            items = [item for seed in options.seeds for item in business_items(name, options.data, seed)]
            aside = {item.name for item in items}
        else:
            items = list(SETS[name](options.data))
            aside = set() if name == "business" else set_aside(items)
        judged = list(_judged(converter, name, items))
        for item, each in zip(items, judged, strict=True):
            (held_out if item.name in aside else tuned).append(each)
        _show(name, judged)
    for label, own in {"all": tuned + held_out, "tuned on": tuned, "held out": held_out}.items():
        _show(label, own)


if __name__ == "__main__":
    main()
