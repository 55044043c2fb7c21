"""Small documents that must come out right: what `NAME.expect.json` asks of their output."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import openpyxl

from measures.markup import collapsed, tables, without_figures
from pagerush import Document
from pagerush.export.formats import render


def faults(output: str, expected: Mapping[str, Any]) -> list[str]:
    """Why the case fails. `expected` may have `present`, `absent`, `order`, `counts`, `rows` and `tables`."""
    bare = without_figures(output).replace("\\", "").replace("**", "")
    text = f" {collapsed(bare)} "
    found = [f"lacks {each!r}" for each in expected.get("present", ()) if each not in text]
    found += [f"has {each!r}" for each in expected.get("absent", ()) if each in text]
    counts = expected.get("counts", {}).items()
    found += [f"has {each!r} {text.count(each)} times, not {n}" for each, n in counts if text.count(each) != n]
    rows = [_row(cell.text for cell in row) for table in tables(bare) for row in table]
    found += [f"lacks the row {each}" for each in expected.get("rows", ()) if not any(_row(each) in r for r in rows)]
    position = 0
    for each in expected.get("order", ()):
        if (start := text.find(each, position)) >= 0:
            position = start + len(each)
        else:
            found.append(f"has {each!r} too early" if each in text else f"lacks {each!r}")
    if expected.get("tables") not in (None, count := len(tables(output))):
        found.append(f"tables: {count}, not {expected['tables']}")
    return list(dict.fromkeys(found))


def written(document: Document, format: str) -> str:
    """A workbook comes as its cells' values, each in square brackets."""
    if format != "xlsx":
        return render(document, format)
    sheets = openpyxl.load_workbook(io.BytesIO(document.to_xlsx()))
    return " ".join(f"[{value}]" for sheet in sheets for row in sheet.values for value in row if value is not None)


def _row(cells: Iterable[str]) -> str:
    """Without empty cells, spaces and currency signs."""
    return "|".join(["", *filter(None, (re.sub(r"[\s$€£¥]", "", cell) for cell in cells)), ""])
