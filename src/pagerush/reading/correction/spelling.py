"""A block's text as the layer spells it. Of the model's, there stay its LaTeX and what it read in the ink alone."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz import fuzz

from pagerush.document.alignment import gaps
from pagerush.document.blocks import Block, spelt
from pagerush.document.spans import Span, runs_of
from pagerush.document.words import Token, key_of
from pagerush.layout.maths.inline import is_doubtful
from pagerush.reading.correction.formulas import found_in, mended_latex
from pagerush.reading.correction.tokens import formulas_in, tokens_of

_SCRIPTS = re.compile(r"(?:\$[_^]\{[^$]*\}\$)+")  # which the layer measures, and the model guesses
_LAST_BREAK = re.compile(r"\n\s*(?=\S*$)")
_LAST_SPACE = re.compile(r"\s+(?=\S*$)")


class _Patch(NamedTuple):
    """Text of the model's, for a stretch of the layer's."""

    start: int
    end: int
    text: str


class _Gap(NamedTuple):
    """What each side has between two words that both have: its tokens, and its stretch of text."""

    said: list[Token]
    known: list[Token]
    mine: tuple[int, int]
    theirs: tuple[int, int]


def respelt(read: Block, laid: Block, garbled: Sequence[str], room: int) -> Block:
    """`laid`, with what stays of `read`. `garbled` are words of it, and `room` is for letters that it lacks."""
    wrong, known = list(_places(laid.text, garbled)), {token.key for token in tokens_of(laid)}
    patches: list[_Patch] = []
    for gap in _gaps(read, laid):
        said = read.text[slice(*gap.mine)]
        if said.strip() and any(start < gap.theirs[1] and gap.theirs[0] < end for start, end in wrong):
            patches.append(_Patch(*gap.theirs, said))
        elif latex := list(_latex(read, laid, gap)):
            patches += latex
        elif (pictured := _pictured(read.text, gap, known)) and (count := _letters(pictured)) <= room:
            patches, room = patches + pictured, room - count
        elif read.label == "code" != laid.label:
            patches += _line_break(said, laid.text, *gap.theirs)
    for patch in reversed(patches):
        laid = laid.edited(*patch)
    return laid if laid.runs else _with_runs_of(read, laid)


def _places(text: str, pieces: Sequence[str]) -> Iterator[tuple[int, int]]:
    position = 0
    for piece in pieces:
        if (start := text.find(piece, position)) >= 0:
            yield start, (position := start + len(piece))


def _gaps(read: Block, laid: Block) -> Iterator[_Gap]:
    said, known = tokens_of(read), tokens_of(laid)
    # A formula matches nothing, so that each lies in a gap.
    mine, theirs = ([side if each.is_maths else each.key for each in own] for side, own in (("$", said), ("", known)))
    for a, b in gaps(mine, theirs):
        yield _Gap(
            said[a.start : a.stop], known[b.start : b.stop], _around(a, said, read.text), _around(b, known, laid.text)
        )


def _around(gap: range, tokens: Sequence[Token], text: str) -> tuple[int, int]:
    """The stretch of text from the token before the gap to the one after it."""
    return tokens[gap.start - 1].end if gap.start else 0, tokens[gap.stop].start if gap.stop < len(tokens) else len(
        text
    )


def _latex(read: Block, laid: Block, gap: _Gap) -> Iterator[_Patch]:
    """The model's formulas that have the layer's symbols, or that the layer cannot give."""
    position, limit = gap.theirs
    for token in gap.said:
        if not token.is_maths or _SCRIPTS.fullmatch(latex := read.text[token.start : token.end]):
            continue
        if found := found_in(latex, laid.text, position, limit):
            start, end = (_snapped(place, gap.known) for place in found)
            printed = laid.text[start:end].strip()
            start = end - len(laid.text[start:end].lstrip())
            mended = mended_latex(latex, printed.replace("$", "")) or latex * is_doubtful(printed)
            if printed and start >= position and mended:
                yield _Patch(start, position := start + len(printed), mended)


def _snapped(place: int, tokens: Sequence[Token]) -> int:
    """Moves a place within a word or a formula to its nearer end."""
    inside = next((token for token in tokens if token.start < place < token.end), None)
    return place if inside is None else inside.start if place - inside.start < inside.end - place else inside.end


def _pictured(text: str, gap: _Gap, known: Container[str]) -> list[_Patch]:
    """The model's words before and after those of the layer, if it has more, and they are no echo of `known` ones."""
    if all(token.key in known for token in gap.said):
        return []
    if not gap.known:
        return [_Patch(*gap.theirs, text[slice(*gap.mine)])]
    wanted, count = "".join(token.key for token in gap.known), len(gap.known)
    if sum(len(token.key) for token in gap.said) < 1.5 * len(wanted) or len(gap.said) <= count:
        return []
    likeness = [
        fuzz.ratio(wanted, "".join(token.key for token in gap.said[n : n + count]))
        for n in range(len(gap.said) - count + 1)
    ]
    first = likeness.index(max(likeness))
    before, after = text[gap.mine[0] : gap.said[first].start], text[gap.said[first + count - 1].end : gap.mine[1]]
    patches = [_Patch(gap.theirs[0], gap.known[0].start, before), _Patch(gap.known[-1].end, gap.theirs[1], after)]
    return [patch for patch in patches if _letters([patch])]


def _letters(patches: Sequence[_Patch]) -> int:
    return sum(len(key_of(patch.text)) for patch in patches)


def _line_break(said: str, text: str, start: int, end: int) -> list[_Patch]:
    """A listing that the layout took for prose keeps the model's lines and indents."""
    mine, theirs = _LAST_BREAK.search(said), _LAST_SPACE.search(text[start:end])
    return [_Patch(start + theirs.start(), start + theirs.end(), mine[0])] if mine and theirs else []


def _with_runs_of(read: Block, block: Block) -> Block:
    """Gives the block the code and formula runs of `read`, where its text still has them."""
    spans, position, formulas = [], 0, formulas_in(block)
    for run in read.runs if "\n" not in block.text else ():
        start = block.text.find(written := spelt([run]), position)
        if run.kind != "text" and run.text.strip() and start >= 0 and not any(a < start < b for a, b in formulas):
            spans.append(Span(start, position := start + len(written), run.kind))
    return replace(block, runs=runs_of(block.text, spans))
