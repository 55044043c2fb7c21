"""Where the words of the text layer stand in a block's text, which may spell and order them a little differently."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pagerush.document import maths
from pagerush.document.blocks import Block, Cell

_ALIKE = str.maketrans("‘’“”‐‑–—−\u00ad", "''\"\"------")
_ANCHORS = (32, 8, 3)  # characters: long stretches are placed first, as they are the least likely to be chance
_LEAST_MATCHED = 0.5  # of a word's characters
_FREE = re.compile(b"\0+")


def bare(text: str) -> str:
    """Without white space, and with one kind of quote and of dash."""
    return "".join(text.split()).translate(_ALIKE)


def without_maths(holder: Block | Cell) -> str:
    """With spaces for each formula, so that it is as long."""
    parts, position, text = [], 0, holder.text
    for start, end, _ in maths.find(maths.masked(holder)) if "$" in text else ():
        parts += [text[position:start], " " * (end - start)]
        position = end
    return "".join(parts) + text[position:]


def places(words: Sequence[str], text: str) -> list[tuple[int, int] | None]:
    """The start and end of each word in the text. The words are `bare`."""
    offsets = [index for index, character in enumerate(text) if not character.isspace()]
    matches, end = _Matching("".join(words), bare(text)).found, 0
    found: list[tuple[int, int] | None] = []
    for word in words:
        own, end = matches[end : end + len(word)], end + len(word)
        known = [index for index in own if index >= 0]
        if not known or len(known) < _LEAST_MATCHED * len(word) or max(known) - min(known) >= 2 * len(word):
            found.append(None)
            continue
        first, last = offsets[min(known)], offsets[max(known)] + 1
        # A misspelt beginning or end belongs to the word all the same.
        while own[0] < 0 and first and text[first - 1].isalnum() and last - first < len(word):
            first -= 1
        while own[-1] < 0 and text[last : last + 1].isalnum() and last - first < len(word):
            last += 1
        found.append((first, last))
    return found


class _Matching:
    """Pairs equal stretches of two strings, wherever they lie. `found` has each printed character's place, or -1."""

    def __init__(self, printed: str, written: str) -> None:
        self._printed, self._written = printed, written
        self._used, self._taken = bytearray(len(printed)), bytearray(len(written))
        self.found = list(range(len(printed))) if printed == written else [-1] * len(printed)
        for length in () if printed == written else _ANCHORS:
            others = _stretches(written, self._taken, length)
            pairs = [
                (len(starts), *pair)
                for stretch, starts in _stretches(printed, self._used, length).items()
                if len(others.get(stretch, ())) == len(starts)
                for pair in zip(starts, others[stretch], strict=True)
            ]
            for _, start, other in sorted(pairs):
                if not (self._used[start] or self._taken[other]):
                    self._follow(start, other, 1)
                    self._follow(start - 1, other - 1, -1)
        self._follow(0, 0, 1)
        self._follow(len(printed) - 1, len(written) - 1, -1)

    def _follow(self, index: int, other: int, step: int) -> None:
        printed, written, used, taken = self._printed, self._written, self._used, self._taken
        while 0 <= index < len(printed) and 0 <= other < len(written) and self.found[index] < 0:
            if taken[other] or printed[index] != written[other]:
                break
            self.found[index], used[index], taken[other] = other, 1, 1
            index, other = index + step, other + step


def _stretches(text: str, taken: bytearray, length: int) -> dict[str, list[int]]:
    """Where each stretch of this length occurs among the characters that are still free."""
    starts: defaultdict[str, list[int]] = defaultdict(list)
    for start in _free_starts(taken, length):
        starts[text[start : start + length]].append(start)
    return starts


def _free_starts(taken: bytearray, length: int) -> Iterator[int]:
    for free in _FREE.finditer(bytes(taken)):
        yield from range(free.start(), free.end() - length + 1)
