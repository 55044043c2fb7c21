"""Bare web addresses in Markdown.

GitHub links one up to the next space, with any backslash or markup in it. An address that this would spoil
becomes an explicit link.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pagerush.document import maths
from pagerush.document.blocks import Run
from pagerush.document.targets import quoted_address
from pagerush.export.nesting import Leaf

# An address ends at a quotation mark, at East Asian punctuation, and at the noncharacters of `pins`.
_ADDRESS = re.compile(
    r"(?:(?<![A-Za-z])(?i:https?|ftp)://|(?<![^\s*_~(])www\.)\w[^\s<>\"“”‘’«»…\u3001-\u303f\uff01-\uff65\ufdd0-\ufdef]*"
)
_PUNCTUATION = "?!.,:;*'"
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_DROPPED_BY_GITHUB = re.compile(r"[?!.,:;'\")]*(?:\s|(?P<last>\Z))")

IsEscaped = Callable[[str, int, int], bool]
"""Whether this stretch of a text will gain a backslash."""


def has_address(text: str) -> bool:
    return "://" in text or "www." in text


def with_addresses_linked(flat: Sequence[Leaf], is_escaped: IsEscaped) -> Iterator[Leaf]:
    for index, (space, run) in enumerate(flat):
        is_touched = index + 1 < len(flat) and not flat[index + 1].space
        position, text = 0, run.text
        for start, end in _spoilt(run, is_touched, is_escaped):
            if before := text[position:start].strip():
                yield Leaf(space, replace(run, text=before))
            space = _space(text[len(text[:start].rstrip()) : start]) if start else space
            yield Leaf(space, replace(run, text=text[start:end], link=quoted_address(text[start:end]), literal=True))
            position, space = end, _space(text[end : len(text) - len(text[end:].lstrip())])
        if rest := text[position:].strip():
            yield Leaf(space, replace(run, text=rest) if position else run)


def _spoilt(run: Run, is_touched: bool, is_escaped: IsEscaped) -> Iterator[tuple[int, int]]:
    text, position = run.text, 0
    if run.kind != "text" or run.link or not has_address(text):
        return
    for limit, following, _ in [*maths.in_run(run), (len(text), len(text), "")]:
        for found in _ADDRESS.finditer(text, position, limit):
            start, end = found.start(), found.start() + len(_trimmed(found[0]))
            ending = _DROPPED_BY_GITHUB.match(text, end)
            runs_on = not ending or (is_touched and ending["last"] is not None)
            if runs_on or text[end - 1] in "_~\\" or is_escaped(text, start, end):
                yield start, end
        position = following


def _trimmed(address: str) -> str:
    """Without the punctuation and the unpaired brackets of the sentence around it."""
    unpaired = {closing: address.count(closing) - address.count(opening) for closing, opening in _BRACKETS.items()}
    end = len(address)
    while (last := address[end - 1]) in _PUNCTUATION or unpaired.get(last, 0) > 0:
        unpaired[last], end = unpaired.get(last, 0) - 1, end - 1
    return address[:end]


def _space(gap: str) -> str:
    return "\n" if "\n" in gap else " " * bool(gap)
