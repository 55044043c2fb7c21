"""Small documents that must come out right: what `NAME.expect.json` asks of the Markdown."""

from collections.abc import Mapping
from typing import Any

from measures.markup import collapsed, tables, without_figures


def faults(markdown: str, expected: Mapping[str, Any]) -> list[str]:
    """Why the case fails. `expected` may have the lists `present`, `absent` and `order`, and a count of `tables`."""
    bare = without_figures(markdown).replace("\\", "").replace("**", "")
    text = f" {collapsed(bare)} "
    found = [f"lacks {each!r}" for each in expected.get("present", ()) if each not in text]
    found += [f"has {each!r}" for each in expected.get("absent", ()) if each in text]
    position = 0
    for each in expected.get("order", ()):
        if (start := text.find(each, position)) >= 0:
            position = start + len(each)
        else:
            found.append(f"has {each!r} too early" if each in text else f"lacks {each!r}")
    if expected.get("tables") not in (None, count := len(tables(markdown))):
        found.append(f"tables: {count}, not {expected['tables']}")
    return list(dict.fromkeys(found))
