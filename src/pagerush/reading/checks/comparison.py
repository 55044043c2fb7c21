"""Where the model's words and a PDF's text layer part.

The two may order columns, cells and captions differently, so runs of words are matched wherever they lie. What is
left of each is then paired by its matched neighbours.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from pagerush.document import Comparison, Difference, maths, words
from pagerush.document.alignment import Matching, stretches
from pagerush.document.blocks import Block
from pagerush.document.layer import Word
from pagerush.document.maths import LATEX_COMMAND

_MOST_PAIRED = 6  # words of the layer beyond the model's; more than that was skipped, and not misread


class _Token(NamedTuple):
    key: str
    block: int
    start: int
    end: int
    excused: bool  # maths or part of a picture, which the other side is not expected to spell alike


def compare(blocks: Sequence[Block], layer: Sequence[Word], removed: Sequence[Block] = ()) -> Comparison | None:
    """Compares the layer with what the model wrote before any repair. None if the page has no layer."""
    text = "".join(word.text for word in layer)
    said, known = list(_model_tokens([*blocks, *removed])), list(_layer_tokens(layer, text, blocks))
    if not known:
        return None
    match = Matching([token.key for token in said], [token.key for token in known])
    match.match_the_rest()
    judged = [partner is not None for token, partner in zip(said, match.partners, strict=True) if not token.excused]

    def quoted(places: Sequence[int]) -> str:
        return " ".join(text[known[places[0]].start : known[places[-1]].end].replace("\u00ad", "").split())

    differences = []
    for mine, theirs in match.gaps():
        own = [said[place] for place in mine if said[place].block < len(blocks)]
        paired = theirs if own and len(theirs) <= len(own) + _MOST_PAIRED else range(0)
        match.taken.update(paired)
        for index, group in groupby(own, lambda token: token.block) if not any(t.excused for t in own) else ():
            tokens = list(group)
            start, end = tokens[0].start, tokens[-1].end
            differences.append(_difference(blocks[index], index, start, end, quoted(paired) if paired else ""))
            paired = range(0)
    left = [place not in match.taken and not token.excused for place, token in enumerate(known)]
    agreement = round(sum(judged) / count, 3) if (count := len(judged) + sum(left)) else 1.0
    is_corrected = removed or any(block.before is not None for block in blocks)
    if judged and not is_corrected and not Comparison(sum(judged) / len(judged)).related:
        return Comparison(agreement)
    return Comparison(agreement, tuple(differences), tuple(map(quoted, stretches(left))))


def _said(block: Block) -> str:
    return block.text * (block.source == "model") if block.before is None else block.before


def _difference(block: Block, index: int, start: int, end: int, layer: str) -> Difference:
    """`start` and `end` are in what the model said. The result's place is in the text as it is now."""
    written = _said(block)[start:end]
    if block.before is None:
        return Difference(written, layer, index, start)
    old, new = words.find(block.before), words.find(block.text)
    place = bisect_left(old, start, key=re.Match.start)
    steps = Levenshtein.opcodes([word[0] for word in old], [word[0] for word in new])
    step = next(step for step in steps if step.src_start <= place < step.src_end)
    moved = min(step.dest_start + place - step.src_start, step.dest_end)
    start = new[moved].start() if moved < len(new) else len(block.text)
    return Difference(written, layer, index, start, step.tag != "equal" or not block.text.startswith(written, start))


def _model_tokens(blocks: Sequence[Block]) -> Iterator[_Token]:
    for index, block in enumerate(blocks):
        text = _said(block)
        latex = {place for start, end in maths.spans(block, text) for place in range(start, end)}
        commands = {found.start() + 1 for found in LATEX_COMMAND.finditer(text)} & latex
        for word in words.find(text):
            # A command stays, as it may stand for a letter of the layer, but it matches no word.
            key = "\\" if word.start() in commands else words.folded(word[0])
            yield _Token(key, index, *word.span(), word.start() in latex or block.label == "picture")


def _layer_tokens(layer: Sequence[Word], text: str, blocks: Sequence[Block]) -> Iterator[_Token]:
    boxes = [block.box for block in blocks if block.box and block.label in ("picture", "formula")]
    inside = []
    for piece, x, y, *_ in layer:
        inside += [any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes)] * len(piece)
    for word in words.find(text):
        yield _Token(words.folded(word[0]), 0, *word.span(), inside[word.start()])
