"""Ink that a reading has already, under a wrong box. On a dense scan the model's boxes drift, and its words do not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from pagerush.document import words
from pagerush.document.blocks import Block
from pagerush.document.layer import Word
from pagerush.ink.lettering import Lettering, Line
from pagerush.reading.checks.accounting import MISCOUNT, UNINKED, Account, letters, shares
from pagerush.reading.checks.repeats import says
from pagerush.reading.checks.tally import tokens_of, with_punctuation

_SAID = 0.6  # of a line's box, which the words that both readers have must cover. The rest are gaps and misreadings.
_RUN = 4  # words in a row, which two passages seldom share by chance
_ECHO = 0.4  # of a passage's runs. One misread word spoils four.


def lines_said(lines: Sequence[Line], layer: Sequence[Word], blocks: Iterable[Block]) -> set[Line]:
    """The lines of ink whose words, by a scan's OCR layer, the blocks have somewhere, each with a neighbour."""
    seen = [(key, word) for word in layer if word.visibility == "ocr" for key in words.keys(word.text)]
    written = Counter(pairwise(key for block in blocks for key in words.keys(block.text)))
    printed = Counter(pairwise(key for key, _ in seen))
    # Of an address that is printed three times and written twice, nothing tells which is missing.
    said = {word.box for a, b in pairwise(seen) if written[a[0], b[0]] >= printed[a[0], b[0]] for _, word in (a, b)}
    return {line for line, covered in zip(lines, shares(lines, list(said)).sum(1), strict=True) if covered >= _SAID}


def is_adrift(block: Block, lettering: Lettering) -> bool:
    """Whether its box has not the ink for its text."""
    return block.box is not None and letters(block.text) > MISCOUNT * lettering.letters_in(block.box)


def is_echo(new: Iterable[Block], blocks: Iterable[Block]) -> bool:
    """Whether much of a region's prose is in these blocks. The rows of tables are often alike."""
    own, others = _runs(block for block in new if not block.cells), _runs(blocks)
    return len(own) >= _RUN and len(own & others) >= _ECHO * len(own)


def without_echoes(new: Block, neighbours: Iterable[int], account: Account) -> Block:
    """A region's block without the runs of words that a neighbour has, and has no lines of its own for."""
    for index in neighbours if not new.cells and new.label not in ("formula", "code") else ():
        mine, theirs = tokens_of(new.text), [token.key for token in tokens_of(account.blocks[index].text)]
        run = SequenceMatcher(None, [token.key for token in mine], theirs, autojunk=False).find_longest_match()
        if says(account.blocks[index].text, new.text):
            start, end = 0, len(new.text)
        elif run.size >= _RUN or (run.size == len(theirs) > 1):
            start, end = with_punctuation(new.text, mine[run.a].start, mine[run.a + run.size - 1].end)
        else:
            continue
        if account.spare(index) >= UNINKED * letters(new.text[start:end]):
            new = new.edited(start, len(new.text) - len(new.text[end:].lstrip()), "")
            new = new.edited(len(new.text.rstrip()), len(new.text), "")
    return new


def _runs(blocks: Iterable[Block]) -> set[tuple[str, ...]]:
    keys = [key for block in blocks for key in words.keys(block.text)]
    return {tuple(keys[start : start + _RUN]) for start in range(len(keys) - _RUN + 1)}
