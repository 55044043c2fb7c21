"""Measures how a block is set, by which the document later tells whether it goes on in another column."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from pagerush.document.blocks import FURNITURE, Block, Typeset
from pagerush.document.geometry import Box, holds_centre
from pagerush.document.layer import Word
from pagerush.document.scripts import UNSPACED
from pagerush.layout.text.hyphens import broken_word
from pagerush.layout.text.lines import Line, lines_of
from pagerush.layout.text.spelling import is_right_to_left, plain, script_of, written

_MEASURED = ("text", "list_item", "checkbox", "footnote", "caption", "table", "title", "section_header", *FURNITURE)
_GUTTER = 0.6  # ems between two columns of a table
_STRAY_LINES = 4  # more rows than this are found as a table
_SAME_TEXT = 0.75  # of a block's characters: with fewer in its box, or the reverse, the box is wrong
_MOST_BLOCKS = 200  # of a page, each of which looks through all its words


def measured(block: Block, lines: Sequence[Line]) -> Block:
    """With the `typeset` of its own lines."""
    if not lines or block.label not in _MEASURED:
        return block
    words = [word for line in lines for word in line.words]
    backwards = is_right_to_left(words)
    spans = [(-line.right, -line.left) if backwards else (line.left, line.right) for line in lines]
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    size = lines[0].size
    first = lines[0].words[-1 if backwards else 0]
    typeset = Typeset(
        size=round(size, 1),
        rough=first.visibility == "ocr",
        bold=all(word.bold for word in words if word.text[:1].isalnum()),
        lines=len(lines),
        indent=round(spans[0][0] - start),
        hang=round(spans[-1][0] - start),
        slack=round(end - spans[-1][1]),
        first_word=round(size if UNSPACED.match(first.text) else first.box.width),
        last_size=round(lines[-1].size, 1),
        phrases=_phrases(lines),
        hyphens=_hyphens((upper.words[-1], lower.words[0]) for upper, lower in pairwise(lines)),
    )
    return replace(block, typeset=typeset)


def table_typeset(
    columns: Iterable[Sequence[Word]], first_row: Sequence[Word], words: Sequence[Word], ruled_off: bool = False
) -> Typeset:
    """`words` are in content order. `ruled_off` is whether a rule parts the first row alone from the others."""
    heads = set(map(id, first_row))
    size, *style = _usual_style([word for word in words if id(word) not in heads] or words)
    head_size, *head_style = _usual_style(first_row or words)
    rough = words[0].visibility == "ocr"
    return Typeset(
        size=size,
        rough=rough,
        headed=ruled_off or (not rough and (head_style != style or head_size != size)),
        hyphens=_hyphens(pair for pair in pairwise(words) if pair[1].baseline > pair[0].baseline + size / 2),
        columns=tuple(
            (round(min(word.box.left for word in own)), round(max(word.box.right for word in own))) if own else None
            for own in columns
        ),
    )


def with_typeset(blocks: Sequence[Block], words: Sequence[Word]) -> list[Block]:
    """Blocks that the model wrote are measured by the words of the text layer that lie in their boxes."""
    usable = [word for word in words if word.visibility != "hidden" and word.size and not word.angle]
    return [
        _measured_in(block, block.box, usable)
        if block.box and not block.typeset and block.label in _MEASURED and index < _MOST_BLOCKS
        else block
        for index, block in enumerate(blocks)
    ]


def _measured_in(block: Block, box: Box, usable: Sequence[Word]) -> Block:
    words = [word for word in usable if holds_centre(box, word.box)]
    fewer, more = sorted(sum(map(str.isalnum, text)) for text in (block.text, "".join(word.text for word in words)))
    if fewer <= _SAME_TEXT * more:
        return block
    lines = lines_of(words)
    if block.label == "table":
        columns = _columns(words, lines[0].size)
        width = max((cell.column + cell.colspan for cell in block.cells), default=0)
        return replace(block, typeset=table_typeset(columns if len(columns) == width else (), lines[0].words, words))
    # Models often write a footnote's mark as a plain number.
    raised = tuple(
        (written(before), written(word))
        for line in lines
        for before, word in pairwise(line.words)
        if script_of(word, line) == "^"
    )
    typeset = measured(block, lines).typeset
    return replace(block, typeset=typeset and replace(typeset, raised=raised))


def _columns(words: Sequence[Word], em: float) -> list[list[Word]]:
    """The words between the white gaps that run down a whole table."""
    columns: list[list[Word]] = []
    right = 0.0
    for word in sorted(words, key=lambda word: word.box.left):
        if not columns or word.box.left - right > _GUTTER * em:
            columns.append([])
        columns[-1].append(word)
        right = max(right, word.box.right)
    return columns


def _phrases(lines: Sequence[Line]) -> tuple[tuple[int, int, int, str], ...]:
    """Empty unless the lines might be rows of a table."""
    if len(lines) > _STRAY_LINES:
        return ()
    parts = [Line.of(words) for line in lines for words in _columns(line.words, line.size)]
    spans = ((round(part.box.top), round(part.left), round(part.right), plain(part)) for part in parts)
    return tuple(spans) if len(parts) > len(lines) else ()


def _usual_style(words: Iterable[Word]) -> tuple[int, bool, bool, int]:
    return Counter((round(word.size), word.bold, word.italic, word.colour) for word in words).most_common(1)[0][0]


def _hyphens(ends: Iterable[tuple[Word, Word]]) -> tuple[tuple[str, str], ...]:
    """`ends` pairs each line's last word with the next line's first."""
    return tuple(parts for last, first in ends if (parts := broken_word(written(last), written(first))))
