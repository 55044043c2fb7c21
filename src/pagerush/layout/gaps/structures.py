"""What is two-dimensional in a formula, each made into one atom: accents, limits, fractions, roots and matrices.

Typesetters write the parts of these next to each other, so each is looked for in a stretch of the content, and the
lines of text above and below are not mistaken for it. Distances are in ems.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pagerush.layout.gaps.atoms import AXIS, Atom, atoms_of, built
from pagerush.layout.gaps.latex import QUAD, SCRIPT_SIZE, Term, latex_of, main_atom, rect_of, rows_of, terms_of, written
from pagerush.layout.gaps.symbols import UNKNOWN
from pagerush.layout.geometry import shared_width
from pagerush.pages.layer import Rect, Word
from pagerush.pages.source import Page

_MOST_RULES, _MOST_PAIRS = 2000, 600_000  # of a bar and an atom: 200 fractions on a dense page, in a fifth of a second
_LONGEST_PART, _LONGEST_LIMIT = 200, 40  # atoms
_REACH = 2.5  # from a bar or an operator to the farthest of its parts
_TAKES_LIMITS = frozenset(("\\lim", "\\max", "\\min", "\\sup", "\\inf", "\\limsup", "\\liminf", UNKNOWN))


def structured(page: Page, words: Sequence[Word]) -> list[Atom]:
    """The atoms of the words in content order, or none if there is no mathematics among them."""
    if not (atoms := atoms_of(page, words)):
        return []
    atoms = _with_limits(_with_accents(atoms))
    bars = _bars(page.graphics.rules, atoms)
    for index, bar in enumerate(bars):
        atoms = _with_bar(atoms, bar, [other for other in bars[index + 1 :] if shared_width(other, bar) > 0])
    return _with_matrices(atoms)


def _bars(rules: Sequence[Rect], atoms: list[Atom]) -> list[Rect]:
    """The horizontal rules that have a glyph just below them, from the shortest, which is the innermost."""
    level = sorted((r for r in rules if r[2] - r[0] > 2 * (r[3] - r[1])), key=lambda rule: rule[2] - rule[0])
    if not level:
        return []
    centres, tops, sizes = np.array([(atom.centre, atom.top, atom.size) for atom in atoms]).T
    bars = [
        rule
        for rule in level[:_MOST_RULES]
        if ((rule[0] < centres) & (centres < rule[2]) & (np.abs(tops - rule[1]) < 1.5 * sizes)).any()
    ]
    return bars[: _MOST_PAIRS // max(len(atoms), len(bars))]


def _replaced(atoms: list[Atom], members: Sequence[Atom], whole: Atom) -> list[Atom]:
    taken = set(members)
    first = next(index for index, atom in enumerate(atoms) if atom in taken)
    return [*atoms[:first], whole, *(atom for atom in atoms[first:] if atom not in taken)]


def _with_accents(atoms: list[Atom]) -> list[Atom]:
    """An accent that is a glyph of its own goes on the letter under it."""
    placed = set()
    for index, accent in enumerate(atoms):
        if accent.kind != "accent":
            continue
        near = [atom for atom in atoms[max(index - 4, 0) : index + 3] if atom.kind != "accent"]
        base = min(near, key=lambda atom: abs(atom.centre - accent.centre), default=accent)
        if base.kind in ("variable", "letter"):
            base.kind, base.strong, base.latex = "variable", True, f"{accent.latex}{{{base.latex}}}"
            base.top, base.spans = base.top - 0.2 * base.size, base.spans + accent.spans
            placed.add(accent)
        else:
            accent.kind, accent.strong, accent.latex = "word", False, ""
    return [atom for atom in atoms if atom not in placed]


def _with_limits(atoms: list[Atom]) -> list[Atom]:
    wholes: dict[Atom, Atom] = {}
    taken: set[Atom] = set()
    for index, operator in enumerate(atoms):
        if operator.kind != "large" and operator.latex not in _TAKES_LIMITS:
            continue

        def is_outside(atom: Atom, operator: Atom = operator) -> bool:
            apart = max(operator.top - atom.baseline, (atom.top + atom.baseline) / 2 - operator.bottom) / operator.size
            return atom not in taken and atom.size < SCRIPT_SIZE * operator.size and -0.1 < apart < _REACH

        near = [atom for atom in _stretch(atoms, index, is_outside, _LONGEST_LIMIT) if atom is not operator]
        below = _centred([atom for atom in near if atom.baseline > operator.baseline], operator)
        above = _centred([atom for atom in near if atom.baseline < operator.baseline], operator)
        if below or above:
            latex = operator.latex + "".join(f"{s}{{{_stacked(p)}}}" for s, p in (("_", below), ("^", above)) if p)
            wholes[operator] = built(latex, [operator, *below, *above], operator, "large")
            taken.update(below, above)
    return [wholes.get(atom, atom) for atom in atoms if atom not in taken]


def _stretch(atoms: list[Atom], index: int, belongs: Callable[[Atom], bool], most: int) -> list[Atom]:
    """The atom at `index`, and as many on each side as belong."""
    start, end = index, index + 1
    while start > max(index - most, 0) and belongs(atoms[start - 1]):
        start -= 1
    while end < min(index + most, len(atoms)) and belongs(atoms[end]):
        end += 1
    return atoms[start:end]


def _centred(atoms: list[Atom], operator: Atom) -> list[Atom]:
    """The most of them that lie evenly on both sides of the operator. Any more are a neighbour's."""
    ordered = sorted(atoms, key=lambda atom: atom.left)
    slack = (0.6 if "int" in operator.latex else 0.2) * operator.size  # an integral's limits follow its slant
    for count in range(len(ordered), 0, -1):
        for part in (ordered[:count], ordered[-count:]):
            if abs((part[0].left + max(atom.right for atom in part)) / 2 - operator.centre) < slack:
                return [atom for atom in atoms if atom in part]
    return []


def _stacked(atoms: list[Atom]) -> str:
    rows = _levels(atoms)
    return latex_of(atoms) if len(rows) == 1 else "\\substack{" + " \\\\ ".join(map(latex_of, rows)) + "}"


def _levels(atoms: Sequence[Atom]) -> list[list[Atom]]:
    """Rows from the top, however far apart their pieces are."""
    levels: list[list[Atom]] = []
    above = None
    for main, row in sorted(((main_atom(row), row) for row in rows_of(atoms)), key=lambda pair: pair[0].baseline):
        if above is None or main.baseline - above.baseline > 0.6 * max(main.size, above.size):
            levels.append([])
            above = main
        levels[-1] += row
    return levels


def _with_bar(atoms: list[Atom], bar: Rect, longer: Sequence[Rect]) -> list[Atom]:
    """A horizontal rule may be that of a root, a fraction or an overline. What it holds ends at the `longer` ones."""
    left, right, y = bar[0], bar[2], (bar[1] + bar[3]) / 2

    ceiling = max((other[1] for other in longer if other[1] < bar[1]), default=-math.inf)
    floor = min((other[1] for other in longer if other[1] > bar[1]), default=math.inf)

    def is_along(atom: Atom) -> bool:
        return left - 0.25 * atom.size <= atom.left and atom.right <= right + 0.25 * atom.size

    def is_within(atom: Atom) -> bool:
        is_near = atom.top - _REACH * atom.size < y < atom.bottom + _REACH * atom.size
        return is_along(atom) and is_near and ceiling < (atom.top + atom.bottom) / 2 < floor

    under = [n for n, atom in enumerate(atoms) if -0.3 * atom.size < atom.top - y < 0.8 * atom.size and is_along(atom)]
    if not under:
        return atoms
    nearest = min(under, key=lambda index: atoms[index].top)
    members = _stretch(atoms, nearest, is_within, _LONGEST_PART)
    above, below = ([atom for atom in members if (atom.top + atom.bottom < 2 * y) == up] for up in (True, False))
    if not below:
        return atoms
    start = atoms.index(members[0])
    beside = [*atoms[max(start - 2, 0) : start], *atoms[start + len(members) :][:2]]
    main = main_atom(below)
    for sign in beside:
        if sign.kind == "radical" and abs(sign.right - left) < 0.4 * sign.size and abs(sign.top - y) < sign.size:
            degree = [atom for atom in beside if sign.left < atom.right < sign.right and atom.size < 0.7 * sign.size]
            latex = "\\sqrt" + f"[{latex_of(degree)}]" * bool(degree) + f"{{{latex_of(below)}}}"
            below = [*degree, sign, *below]
            return _replaced(atoms, below, built(latex, below, main))
    if above and _is_fraction(above, below, bar):
        level = [atom for atom in beside if abs(atom.baseline - AXIS * atom.size - y) < 0.15 * atom.size]
        if level or any(atom.strong for atom in members):
            size = max(atom.size for atom in level or members)
            like = replace(main, baseline=y + AXIS * size, size=size, tall=True)
            whole = built(f"\\frac{{{latex_of(above)}}}{{{latex_of(below)}}}", members, like)
            return _replaced(atoms, members, replace(whole, left=left, right=right))
    is_maths = all(atom.kind != "word" for atom in below) and any(a.kind in ("variable", "letter") for a in below)
    if is_maths and len(rows_of(below)) == 1 and _slack(below, bar) < 0.3 * main.size and main.top - y < main.size / 2:
        return _replaced(atoms, below, built(f"\\overline{{{latex_of(below)}}}", below, main))
    return atoms


def _slack(atoms: Sequence[Atom], bar: Rect) -> float:
    rect = rect_of(atoms)
    return bar[2] - bar[0] - (rect[2] - rect[0])


def _is_fraction(above: list[Atom], below: list[Atom], bar: Rect) -> bool:
    """Both parts are centred on the bar, and the longer one fills it. A table's rule is longer than its cells."""
    em = max(atom.size for atom in (*above, *below))
    centred = all(abs(rect[0] + rect[2] - bar[0] - bar[2]) < em for rect in map(rect_of, (above, below)))
    single = len(_levels(above)) == len(_levels(below)) == 1
    return centred and single and min(_slack(above, bar), _slack(below, bar)) < 0.7 * em


def _with_matrices(atoms: list[Atom]) -> list[Atom]:
    """Several rows beside a tall bracket: a matrix, a binomial coefficient, or cases."""
    for index in reversed(range(len(atoms))):
        bracket = atoms[index]
        if not (bracket.kind == "open" and bracket.strong):
            continue
        inside, depth = _beside(bracket, atoms[index + 1 : index + _LONGEST_PART])
        is_cases = depth >= 0 and bracket.latex == "\\{"
        if (depth < 0 or bracket.tall or is_cases) and len(_levels(inside)) > 1:
            members = [bracket] * is_cases + inside
            whole = built(grid(inside, "cases" if is_cases else "matrix"), members, bracket)
            atoms[index + 1 - is_cases : index + 1 + len(inside)] = [whole]
    return atoms


def _beside(bracket: Atom, following: Sequence[Atom]) -> tuple[list[Atom], int]:
    """What an opening bracket holds, and the depth of brackets after that: -1 if it has been closed."""
    inside: list[Atom] = []
    depth, right, reach = 0, bracket.right, 0 if bracket.tall else bracket.size
    for atom in following:
        is_level = abs(atom.baseline - bracket.baseline) < 0.2 * bracket.size
        depth += (is_level and atom.tall == bracket.tall) * ((atom.kind == "open") - (atom.kind == "close"))
        was_below = bool(inside) and inside[-1].baseline - bracket.baseline > bracket.size / 2
        is_after = is_level and was_below and atom.left > right and inside[-1].size >= SCRIPT_SIZE * atom.size
        is_within = atom.left >= bracket.left and bracket.top - reach < atom.baseline < bracket.bottom + reach
        if depth < 0 or is_after or not is_within:
            break
        inside.append(atom)
        right = max(right, atom.right)
    return inside, depth


def grid(atoms: Sequence[Atom], environment: str) -> str:
    """Rows of cells, which wide gaps divide."""
    rows = []
    for terms in map(terms_of, _levels(atoms)):
        gaps = [n for n in range(1, len(terms)) if _is_cell_gap(terms[n - 1], terms[n])]
        rows.append(" & ".join(written(terms[start:end]) for start, end in pairwise([0, *gaps, len(terms)])))
    return f"\\begin{{{environment}}} " + " \\\\ ".join(rows) + f" \\end{{{environment}}}"


def _is_cell_gap(before: Term, term: Term) -> bool:
    """Half an em is enough, except beside a sign, which has space of its own."""
    least = QUAD if {before.base.kind, term.base.kind} & {"operator", "mark"} else 0.45
    return term.base.left - before.right > least * term.base.size
