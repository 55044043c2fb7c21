"""A table as CSV."""

import csv
import io
import re

from pagerush.export.numbers import MINUS_SIGNS
from pagerush.structure.tables import Table

# Spreadsheets skip white space before these signs, and East Asian ones take their wide forms too.
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]")
# These begin as a formula does, and can compute nothing: a signed amount, or dashes for "none".
_HARMLESS = re.compile(rf"[+{MINUS_SIGNS}][$€£¥]?[0-9]*(?:[.,][0-9]+)*(?:(?<=[0-9])[eE][-+]?[0-9]+)?(?: ?%)?|-+")


def write_csv(table: Table) -> str:
    text = io.StringIO()
    # Unless every cell is quoted, a reader that also splits at semicolons or tabs can find a formula within one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in table.rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    if _HARMLESS.fullmatch(cell):
        return cell.replace("−", "-")
    return "'" + cell if _FORMULA_START.match(cell) else cell
