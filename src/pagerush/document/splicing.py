"""Cuts and joins text together with its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from pagerush.document import words
from pagerush.document.blocks import Block, Cell, Run
from pagerush.document.geometry import union

Styled = TypeVar("Styled", Block, Cell)

Joint = tuple[int, str]
"""How many characters the earlier text loses at its end, and what goes between it and the later one."""


def sliced(styled: Styled, start: int, end: int | None = None) -> Styled:
    """A stretch of its text, without space at the ends."""
    runs = tuple(_runs_within(styled, start, len(styled.text) if end is None else end)) if styled.runs else ()
    return _with_text(styled, styled.text[start:end].strip(), runs)


def part_of(block: Block, start: int, end: int | None = None) -> Block:
    """As `sliced`, with the scores of its words. A part of a table is plain text."""
    if block.text[start:end] == block.text:
        return block
    first = words.count(block.text[:start])
    part = sliced(replace(block, cells=()), start, end)
    return replace(part, scores=block.scores[first : first + words.count(part.text)])


def merged(blocks: Sequence[Block], between: str = " ") -> Block:
    """The first block, with the text, the scores and the box of them all. Runs are kept if a space is `between`."""
    if len(blocks) == 1:
        return blocks[0]
    parts = [replace(b, cells=(), runs=b.runs if between == " " else ()) for b in blocks if b.text] or blocks[:1]
    whole, _ = joined(parts, [(0, between)] * (len(parts) - 1))
    boxes = [block.box for block in blocks if block.box]
    scores = tuple(score for part in parts for score in part.scores) if all(part.scores for part in parts) else ()
    return replace(
        blocks[0], box=union(boxes) if boxes else None, text=whole.text, runs=whole.runs, cells=(), scores=scores
    )


def with_runs(styled: Styled, spans: Sequence[tuple[int, int, Run]]) -> Styled:
    """With these runs in place of stretches of its text, which are in order. An empty stretch inserts its run."""
    runs: list[Run] = []
    parts: list[str] = []
    position, text = 0, styled.text
    for start, end, run in spans:
        runs += _runs_within(styled, position, start)
        runs.append(replace(run, attached=bool(runs) and not text[start - 1 : start].isspace()))
        parts += [text[position:start], run.text]
        position = end
    runs += _runs_within(styled, position, len(text))
    return _with_text(styled, "".join([*parts, text[position:]]), tuple(runs))


def joined(parts: Sequence[Styled], joints: Sequence[Joint]) -> tuple[Styled, list[int]]:
    """The first with the text of them all, and where each begins in it. The parts have no space at their ends."""
    texts, starts, length = [], [], 0
    runs: list[Run] = []
    styled = any(part.runs for part in parts)
    for part, (_, glue), (cut, _) in zip(parts, [(0, ""), *joints], [*joints, (0, "")], strict=True):
        kept = part.text[: len(part.text) - cut]
        starts.append(length + len(glue))
        texts += [glue, kept]
        length += len(glue) + len(kept)
        if styled and (own := list(_runs_within(part, 0, len(kept)))):
            own[0] = replace(own[0], attached=bool(runs) and not glue)
            if runs and replace(runs[-1], text="", attached=False) == replace(own[0], text="", attached=False):
                runs[-1] = replace(
                    runs[-1], text=runs[-1].text + (glue if own[0].kind != "formula" else " ") + own[0].text
                )
                del own[0]
            runs += own
    return _with_text(parts[0], "".join(texts), tuple(runs)), starts


def _with_text(styled: Styled, text: str, runs: tuple[Run, ...]) -> Styled:
    if isinstance(styled, Block):
        return replace(styled, text=text, runs=runs, scores=())
    return replace(styled, text=text, runs=runs)


def placed_runs(styled: Block | Cell) -> Iterator[tuple[int, Run]]:
    """Each run, and where it begins in the text."""
    text, position = styled.text.replace("\n", " "), 0
    for run in styled.pieces:
        start = max(text.find(run.text.replace("\n", " "), position), position)
        yield start, run
        position = start + len(run.text)


def _runs_within(styled: Block | Cell, start: int, end: int) -> Iterator[Run]:
    """The first is attached if the text has no space before it."""
    for first, run in placed_runs(styled):
        if first >= end:
            break
        part = run.text[max(0, start - first) : end - first]
        if part.strip():
            touches = start > 0 and not part[0].isspace() if first <= start else run.attached
            yield replace(run, text=part.strip(), attached=touches)
