"""The hyphens at a document's line ends, judged by all its words."""

import re
from collections.abc import Iterable, Sequence

from pagerush.document import maths
from pagerush.document.blocks import Block
from pagerush.document.splicing import placed_runs
from pagerush.layout.text.addresses import LONGEST
from pagerush.layout.text.hyphens import HYPHENS, Vocabulary

# What a model writes for a word that is broken at a line's end: "exam- ple".
_LEFT_OPEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]{{1,64}})[{HYPHENS}¬](?: *\n *| )([^\W\d_]{{1,64}})")
_UNBROKEN = ("code", "formula")


def learn(known: Vocabulary, blocks: Iterable[Block]) -> None:
    """A block may begin or end in the middle of a word."""
    for block in blocks:
        if block.label == "formula":
            continue
        text = _LEFT_OPEN.sub(" ", block.text) if _is_transcribed(block) else block.text
        known.add(text, text[:1].islower(), text.endswith(tuple(HYPHENS)))
        for link in filter(None, (run.link for run in block.runs)):
            known.add_target(link)
        for head, tail in _hyphens(block):
            if any(head + gap + tail in block.text for gap in ("", "-", "- ", "-\n")):
                known.add_break(head, tail, head + tail in text)
        known.wrapped_lines += len(block.lines[1:]) * (block.label != "code")


def mended(block: Block, known: Vocabulary) -> Block:
    """The block with each hyphen at a line's end kept or dropped, as the document's words show."""
    text, broken = block.text, _hyphens(block)
    edits: dict[int, tuple[int, str]] = {}  # by their starts
    for head, tail in set(broken):
        gaps = _gaps(text, head, tail)
        # If the block also has the word unbroken, only what is plainly broken is changed.
        sure = len(gaps) <= broken.count((head, tail))
        edits |= {start: (end, _joint(text, start, end, known)) for start, end in gaps if sure or end - start > 1}
    # Where the text layer has the block's lines, it has named every break.
    for found in _LEFT_OPEN.finditer(text) if _is_transcribed(block) and block.is_rough else ():
        between, first, last = _joint(text, found.end(1), found.start(2), known), found[1].lower(), found[2].lower()
        is_dash = not between and known.count(first) and known.count(last)
        if not is_dash or known.count(first + last):
            edits[found.end(1)] = found.start(2), between
    changes = [(start, end, between) for start, (end, between) in edits.items() if text[start:end] != between]
    literal = _literal_spans(block) if changes else ()
    for start, end, between in sorted(changes, reverse=True):
        ends_a_row = block.cells and "\n" in text[start:end]
        if not ends_a_row and not any(a <= start < b for a, b in literal):
            block = block.edited(start, end, between)
    return block


def _gaps(text: str, head: str, tail: str) -> list[tuple[int, int]]:
    """The start and the end of what lies between the two parts, wherever the text has them as a word."""
    found, start = [], text.find(head)
    while start >= 0:
        end = start + len(head)
        gap = next((gap for gap in ("", "-", "- ", "-\n", "\u2010") if text.startswith(gap + tail, end)), None)
        if gap is not None and not text[start - 1 : start].isalpha():
            after = end + len(gap) + len(tail)
            found += [] if text[after : after + 1].isalpha() else [(end, end + len(gap))]
        start = text.find(head, end)
    return found


def _joint(text: str, start: int, end: int, known: Vocabulary) -> str:
    return known.joint(text[max(0, start - LONGEST) : start].rsplit(None, 1)[-1], text[end : end + LONGEST].split()[0])


def _hyphens(block: Block) -> Sequence[tuple[str, str]]:
    """The two parts of each word that is broken at a line's end."""
    if block.label in _UNBROKEN:
        return ()
    return block.grid.hyphens if block.grid else [line.hyphen for line in block.lines if line.hyphen]


def _is_transcribed(block: Block) -> bool:
    return block.source == "model" and block.label not in _UNBROKEN


def _literal_spans(block: Block) -> list[tuple[int, int]]:
    """Inline code and formulas, where a hyphen is no line's end."""
    spans = [(start, start + len(run.text)) for start, run in placed_runs(block) if run.kind == "code"]
    return spans + maths.spans(block)
