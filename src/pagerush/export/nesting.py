"""Runs as a tree, in which a style or a link that goes on over several runs is opened once."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from pagerush.document.blocks import Run
from pagerush.document.targets import written_target

TAGS = {"link": "a", "struck": "del", "bold": "strong", "italic": "em"}
"""By the fields of `Run`. Of styles that are equally long, the earlier lies outside."""
_style = attrgetter("kind", "literal", *TAGS)
_UNSTYLED = {_style(Run("text", "", literal=literal)) for literal in (False, True)}
# No space at either end, no line break, nothing to escape, and no two dots in a row, as a leader has.
_BARE = re.compile(r"(?!\s)(?:[^\s*_~\\`<>&\[\]$.…]| |\.(?! ?\.))*+(?<!\s)")


class Leaf(NamedTuple):
    space: str  # before it: nothing, a space or a line break
    run: Run


class Group(NamedTuple):
    space: str
    style: str
    link: str  # its target, if that is the style
    children: list["Leaf | Group"]


def is_bare(runs: Sequence[Run]) -> bool:
    """Whether they are one line of letters, digits and signs that mean nothing in Markdown or HTML, in no style.

    Most cells are, and can be written as they stand.
    """
    return len(runs) == 1 and _style(runs[0]) in _UNSTYLED and bool(_BARE.fullmatch(runs[0].text))


def as_heading(runs: Sequence[Run]) -> list[Run]:
    """Without the emphasis of a line that only the whole document showed to be a heading."""
    slanted = all(run.italic for run in runs if any(map(str.isalpha, run.text)))
    return [replace(run, bold=False, italic=run.italic and not slanted) for run in runs]


def leaves(runs: Sequence[Run]) -> list[Leaf]:
    """Without space at their ends, or links that lead nowhere. Neighbours that are alike are one."""
    found: list[Leaf] = []
    gap = ""
    for run in runs:
        text = run.text.strip()
        gap += " " * (not run.attached) + run.text[: len(run.text) - len(run.text.lstrip())]
        if not text:
            continue
        space = "" if not (found and gap) else "\n" if "\n" in gap else " "
        gap, link = run.text[len(run.text.rstrip()) :], written_target(run.link)
        if run.attached or (run.text, run.link) != (text, link):
            run = replace(run, text=text, link=link, attached=False)
        joins = run.kind == "text" or (run.kind == "code" and not space)
        if found and joins and _style(last := found[-1].run) == _style(run):
            found[-1] = Leaf(found[-1].space, replace(run, text=last.text + space + text))
        else:
            found.append(Leaf(space, run))
    return found


def nested(flat: Sequence[Leaf], within: tuple[str, ...] = ()) -> list[Leaf | Group]:
    """The style that lasts longest is opened first. A link is never cut in two."""
    nodes: list[Leaf | Group] = []
    start = 0
    while start < len(flat):
        space, run = flat[start]
        ends = {
            style: _end(flat, start, style, within) for style in TAGS if getattr(run, style) and style not in within
        }
        if not ends:
            nodes.append(flat[start])
            start += 1
            continue
        style = max(ends, key=ends.__getitem__)
        children = nested([Leaf("", run), *flat[start + 1 : ends[style]]], (*within, style))
        nodes.append(Group(space, style, run.link or "", children))
        start = ends[style]
    return nodes


def _end(flat: Sequence[Leaf], start: int, style: str, within: tuple[str, ...]) -> int:
    end = start + 1
    while end < len(flat) and getattr(flat[end].run, style) == getattr(flat[start].run, style):
        end += 1
    while "link" not in within and start < end < len(flat) and flat[end].run.link:
        if flat[end].run.link != flat[end - 1].run.link:
            break
        end -= 1
    return end
