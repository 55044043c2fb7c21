"""Fractions, roots, overlines and underlines, which are found by their horizontal rule. Distances are in ems."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pagerush.document.geometry import Rect, shared_width
from pagerush.layout.maths.atoms import (
    AXIS,
    HALF_QUAD,
    MOST_PAIRS,
    QUAD,
    REACH,
    SLACK,
    THIN,
    Atom,
    built,
    neighbours,
    rect_of,
)
from pagerush.layout.maths.latex import latex_of, levels_of, main_atom, rows_of
from pagerush.layout.text.typography import MOST_COMPARED, SCRIPT_SIZE


def with_bars(atoms: list[Atom], rules: Sequence[Rect]) -> list[Atom]:
    bars = _bars(rules, atoms)
    for index, bar in enumerate(bars):
        changed = _with_bar(atoms, bar, [other for other in bars[index + 1 :] if shared_width(other, bar) > 0])
        atoms = _with_underline(atoms, bar) if changed is atoms else changed
    return atoms


def _bars(rules: Sequence[Rect], atoms: list[Atom]) -> list[Rect]:
    """The horizontal rules that have a glyph just below them, from the shortest, which is the innermost."""
    level = sorted((r for r in rules if r.width > 2 * r.height), key=lambda rule: rule.width)
    if not level:
        return []
    centres, tops, sizes = np.array([(atom.centre, atom.top, atom.size) for atom in atoms]).T
    bars = [
        rule
        for rule in level[: 4 * MOST_COMPARED]
        if ((rule.left < centres) & (centres < rule.right) & (np.abs(tops - rule.top) < 2 * QUAD * sizes)).any()
    ]
    return bars[: MOST_PAIRS // max(len(atoms), len(bars))]


def _replaced(atoms: list[Atom], members: Sequence[Atom], whole: Atom) -> list[Atom]:
    taken = set(members)
    first = next(index for index, atom in enumerate(atoms) if atom in taken)
    return [*atoms[:first], whole, *(atom for atom in atoms[first:] if atom not in taken)]


def _with_bar(atoms: list[Atom], bar: Rect, longer: Sequence[Rect]) -> list[Atom]:
    """A horizontal rule may be that of a root, a fraction or an overline. What it holds ends at the `longer` ones."""
    left, right, y = bar.left, bar.right, (bar.top + bar.bottom) / 2
    upper = max((other.top for other in longer if other.top < bar.top), default=-math.inf)
    lower = min((other.top for other in longer if other.top > bar.top), default=math.inf)

    def is_along(atom: Atom) -> bool:
        return left < atom.centre < right and max(left - atom.left, atom.right - right) <= SLACK * atom.size

    def is_within(atom: Atom) -> bool:
        is_near = atom.top - REACH * atom.size < y < atom.bottom + REACH * atom.size
        return is_along(atom) and is_near and upper < (atom.top + atom.bottom) / 2 < lower

    under = [n for n, a in enumerate(atoms) if -SLACK * a.size < a.top - y < QUAD * a.size and is_along(a)]
    if not under:
        return atoms
    nearest = min(under, key=lambda index: atoms[index].top)
    members = neighbours(atoms, nearest, is_within)
    above, below = ([atom for atom in members if (atom.top + atom.bottom < 2 * y) == up] for up in (True, False))
    if not below:
        return atoms
    start = atoms.index(members[0])
    beside = [*atoms[max(start - 2, 0) : start], *atoms[start + len(members) :][:2]]
    main = main_atom(below)
    for sign in beside:
        if sign.kind == "radical" and abs(sign.right - left) < HALF_QUAD * sign.size and abs(sign.top - y) < sign.size:
            degree = [a for a in beside if sign.left < a.right < sign.right and a.size < SCRIPT_SIZE**2 * sign.size]
            latex = "\\sqrt" + f"[{latex_of(degree)}]" * bool(degree) + f"{{{latex_of(below)}}}"
            below = [*degree, sign, *below]
            return _replaced(atoms, below, built(latex, below, main))
    if above and _is_fraction(above, below, bar):
        level = [atom for atom in beside if abs(atom.baseline - AXIS * atom.size - y) < THIN * atom.size]
        if level or any(atom.strong for atom in members):
            size = max(atom.size for atom in level or members)
            like = replace(main, baseline=y + AXIS * size, size=size, tall=True)
            whole = built(f"\\frac{{{latex_of(above)}}}{{{latex_of(below)}}}", members, like)
            return _replaced(atoms, members, replace(whole, left=left, right=right))
    is_maths = all(atom.kind != "word" for atom in below) and any(a.kind in ("variable", "letter") for a in below)
    is_close = _overhang(below, bar) < SLACK * main.size and main.top - y < main.size / 2
    if is_maths and is_close and len(rows_of(below)) == 1:
        return _replaced(atoms, below, built(f"\\overline{{{latex_of(below)}}}", below, main))
    return atoms


def _with_underline(atoms: list[Atom], bar: Rect) -> list[Atom]:
    over = [a for a in atoms if 0 < bar.top - a.baseline < HALF_QUAD * a.size and bar.left < a.centre < bar.right]
    if not any(atom.kind == "variable" for atom in over) or any(atom.kind == "word" for atom in over):
        return atoms
    main = main_atom(over)
    if abs(_overhang(over, bar)) > SLACK * main.size:
        return atoms
    return _replaced(atoms, over, built(f"\\underline{{{latex_of(over)}}}", over, main))


def _overhang(atoms: Sequence[Atom], bar: Rect) -> float:
    return bar.width - rect_of(atoms).width


def _is_fraction(above: list[Atom], below: list[Atom], bar: Rect) -> bool:
    """Both parts are centred on the bar, and the longer one fills it. A table's rule is longer than its cells."""
    em = max(atom.size for atom in (*above, *below))
    centred = all(abs(rect.left + rect.right - bar.left - bar.right) < em for rect in map(rect_of, (above, below)))
    single = len(levels_of(above)) == len(levels_of(below)) == 1
    return centred and single and min(_overhang(above, bar), _overhang(below, bar)) < QUAD * em
