"""The `--pages 1,3-5,8-` option."""

import re
from dataclasses import dataclass

from pagerush.errors import UsageError

_ITEM = re.compile(r"\s*([0-9]{1,100})\s*(?:(-)\s*([0-9]{1,100})?\s*)?")


@dataclass(frozen=True)
class PageSelection:
    """Inclusive ranges of page numbers. One that ends in None runs to the end of the document."""

    ranges: tuple[tuple[int, int | None], ...]

    def numbers(self, page_count: int) -> list[int]:
        """The selected pages that a document of this length has, in order and each once."""
        chosen: set[int] = set()
        for first, last in self.ranges:
            chosen.update(range(first, min(last or page_count, page_count) + 1))
        return sorted(chosen)


def parse_pages(spec: str) -> PageSelection:
    ranges = []
    for item in spec.split(","):
        match = _ITEM.fullmatch(item)
        if not match:
            raise UsageError(f"--pages {spec!r}: {item.strip()!r} is not a page or a range; write it like 1,3-5,8-")
        start, dash, end = match.groups()
        first = int(start)
        last = int(end) if end else None if dash else first
        if first == 0:
            raise UsageError(f"--pages {spec!r}: there is no page 0; count pages from 1")
        if last is not None and last < first:
            raise UsageError(f"--pages {spec!r}: {first}-{last} runs backwards; put the lower page first")
        ranges.append((first, last))
    return PageSelection(tuple(ranges))
