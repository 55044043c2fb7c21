"""Styles as stretches of a text, which may overlap, and as the runs into which they cut it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from pagerush.document.blocks import Block, Cell, Run

Style = Literal["bold", "italic", "struck", "code", "formula", "link", "literal"]


class Span(NamedTuple):
    """A formula's includes its dollar signs."""

    start: int
    end: int
    style: Style
    link: str | None = None


def spans_of(text: str, runs: Sequence[Run]) -> list[Span]:
    spans, end, flat = [], 0, text.replace("\n", " ")
    for run in runs:
        own = f"${run.text}$" if run.kind == "formula" else run.text
        if (start := flat.find(own.replace("\n", " "), end)) < 0:
            continue
        end = start + len(own)
        flags: dict[Style, bool] = {
            "bold": run.bold,
            "italic": run.italic,
            "struck": run.struck,
            "literal": run.literal,
        }
        spans += [Span(start, end, style) for style, present in flags.items() if present]
        spans += [Span(start, end, run.kind)] if run.kind != "text" else []
        spans += [Span(start, end, "link", run.link)] if run.link else []
    return spans


def runs_of(text: str, spans: Iterable[Span]) -> tuple[Run, ...]:
    """None if the text is all plain. Of two links, the later holds."""
    if not (waiting := sorted(enumerate(spans), key=lambda each: -each[1].start)):
        return ()
    cuts = sorted({0, len(text), *(edge for _, span in waiting for edge in span[:2])})
    pieces: list[Run] = []
    active: list[tuple[int, Span]] = []
    for start, end in pairwise(cuts):
        while waiting and waiting[-1][1].start <= start:
            active.append(waiting.pop())
        active = sorted(each for each in active if each[1].end > start)
        piece = _run({span.style: span.link for _, span in active})
        if pieces and piece.kind == pieces[-1].kind == "code" and (piece.literal or pieces[-1].literal):
            pieces[-1], piece = replace(pieces[-1], literal=True), replace(piece, literal=True)  # so it stays one run
        if pieces and replace(pieces[-1], text="") == piece:
            pieces[-1] = replace(piece, text=pieces[-1].text + text[start:end])
        else:
            pieces.append(replace(piece, text=text[start:end]))
    return tuple(_spaced(pieces))


def printed_runs(text: str) -> tuple[Run, ...]:
    """For text that has no markup: each word with a dollar sign is `literal`."""
    return runs_of(text, (Span(*word.span(), "literal") for word in re.finditer(r"\S+", text) if "$" in word[0]))


def live_text(styled: Block | Cell) -> str:
    """Without what is struck out, for where a strike cannot be shown."""
    if isinstance(styled, Block) and any(run.struck for cell in styled.cells for run in cell.runs):
        return Block("table", cells=tuple(Cell(live_text(c), c.row, c.column) for c in styled.cells)).text
    if not any(run.struck for run in styled.runs):
        return styled.text
    text = styled.text
    for start, end, style, _ in reversed(spans_of(text, styled.runs)):
        if style == "struck":
            before, after = text[:start].rstrip(), text[end:].lstrip()
            gap = text[len(before) : start] + text[end : len(text) - len(after)]
            # What touches it on both sides stays apart, or 1~~2~~3 would be 13.
            is_apart = gap or (before[-1:].isdigit() and after[:1].isdigit())
            text = before + ("\n" if "\n" in text[start:end] + gap else " " * bool(is_apart)) + after
    return text.strip()


def _run(styles: dict[Style, str | None]) -> Run:
    kind: Literal["text", "code", "formula"] = (
        "formula" if "formula" in styles else "code" if "code" in styles else "text"
    )
    bold, italic, struck, literal = (style in styles for style in ("bold", "italic", "struck", "literal"))
    return Run(kind, "", bold, italic, struck, styles.get("link"), literal=literal)


def _spaced(pieces: list[Run]) -> Iterator[Run]:
    """The spaces between two pieces belong to neither. A line break stays in the text of one."""
    previous = " "
    for piece in pieces:
        if text := piece.text.strip(" "):
            attached = not (previous[-1].isspace() or piece.text[0].isspace())
            yield replace(piece, text=text[1:-1] if piece.kind == "formula" else text, attached=attached)
        previous = piece.text
