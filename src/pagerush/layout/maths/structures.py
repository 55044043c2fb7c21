"""What is two-dimensional in a formula, each made into one atom: accents, limits, fractions, roots and matrices.

Typesetters write the parts of these next to each other, so each is looked for in a stretch of the content, and the
lines of text above and below are not mistaken for it. Distances are in ems.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pagerush.document.layer import Word
from pagerush.layout.maths.atoms import (
    HALF_QUAD,
    LONGEST_PART,
    QUAD,
    REACH,
    SLACK,
    THIN,
    Atom,
    atoms_of,
    built,
    neighbours,
    rect_of,
)
from pagerush.layout.maths.bars import with_bars
from pagerush.layout.maths.latex import Term, latex_of, levels_of, terms_of, written
from pagerush.layout.maths.symbols import UNKNOWN
from pagerush.layout.text.typography import SCRIPT_SIZE
from pagerush.pages.source import Page

_SLANT = 0.6  # by which an integral's limits are off its centre
_FARTHEST_LABEL = 1.1  # between its baseline and that of what it is set over or under
_TAKES_LIMITS = frozenset(("\\lim", "\\max", "\\min", "\\sup", "\\inf", "\\limsup", "\\liminf"))


def structured(page: Page, words: Sequence[Word]) -> list[Atom]:
    """The atoms of the words in content order."""
    if not (atoms := atoms_of(page, words)):
        return []
    return _with_labels(_with_matrices(with_bars(_with_limits(_with_accents(atoms)), page.graphics.rules)))


def _with_accents(atoms: list[Atom]) -> list[Atom]:
    """An accent that is a glyph of its own goes on the letter under it."""
    placed = set()
    for index, accent in enumerate(atoms):
        if accent.kind != "accent":
            continue
        near = [atom for atom in atoms[max(index - 4, 0) : index + 3] if atom.kind != "accent"]
        base = min(near, key=lambda atom: abs(atom.centre - accent.centre), default=accent)
        under = [atom for atom in near if accent.left < atom.centre < accent.right and atom.size >= base.size]
        if accent.strong and len(under) > 1 and accent.right - accent.left > QUAD * accent.size:
            accent.kind, accent.latex = "mark", UNKNOWN  # it spans several letters, as `\widehat` does
        elif base.kind in ("variable", "letter"):
            base.kind, base.strong, base.latex = "variable", True, f"{accent.latex}{{{base.latex}}}"
            base.top, base.spans = base.top - THIN * base.size, base.spans + accent.spans
            placed.add(accent)
        elif accent.strong:
            accent.kind, accent.latex = "mark", UNKNOWN
        else:
            accent.kind, accent.strong, accent.latex = "word", False, ""
    return [atom for atom in atoms if atom not in placed]


def _with_limits(atoms: list[Atom]) -> list[Atom]:
    wholes: dict[Atom, Atom] = {}
    taken: set[Atom] = set()
    for index, operator in enumerate(atoms):
        is_unknown = operator.strong and operator.latex == UNKNOWN
        if operator.kind != "large" and operator.latex not in _TAKES_LIMITS and not is_unknown:
            continue

        def is_outside(atom: Atom, operator: Atom = operator) -> bool:
            apart = max(operator.top - atom.baseline, (atom.top + atom.baseline) / 2 - operator.bottom) / operator.size
            return atom not in taken and atom.size < SCRIPT_SIZE * operator.size and -THIN / 2 < apart < REACH

        near = [atom for atom in neighbours(atoms, index, is_outside) if atom is not operator]
        below = _centred([atom for atom in near if atom.baseline > operator.baseline], operator)
        above = _centred([atom for atom in near if atom.baseline < operator.baseline], operator)
        if below or above:
            latex = operator.latex + "".join(f"{s}{{{_stacked(p)}}}" for s, p in (("_", below), ("^", above)) if p)
            wholes[operator] = built(latex, [operator, *below, *above], operator, "large")
            taken.update(below, above)
    return [wholes.get(atom, atom) for atom in atoms if atom not in taken]


def _with_labels(atoms: list[Atom]) -> list[Atom]:
    """Small type that is centred over or under a symbol, as on an arrow, is no script of it or of its neighbour."""
    wholes: dict[Atom, Atom] = {}
    taken: set[Atom] = set()
    sizes = np.array([np.inf, *(atom.size for atom in atoms), np.inf])
    for index in np.flatnonzero(np.minimum(sizes[:-2], sizes[2:]) < SCRIPT_SIZE * sizes[1:-1]).tolist():
        if (base := atoms[index]).kind not in ("operator", "variable", "letter", "name", "word") or base in taken:
            continue

        def is_label(atom: Atom, base: Atom = base) -> bool:
            shift = abs(atom.baseline - base.baseline) / base.size
            return atom.size < SCRIPT_SIZE * base.size and SLACK < shift < _FARTHEST_LABEL

        near = neighbours(atoms, index, is_label)
        free = [atom for atom in near if atom is not base and atom not in taken]
        for command, is_over in (("underset", False), ("overset", True)) if free else ():
            label = _centred([atom for atom in free if (atom.baseline < base.baseline) == is_over], base)
            # Scripts on both sides of it, as in a²t³, are centred too.
            is_one_run = label and not near.index(label[0]) < near.index(base) < near.index(label[-1])
            if is_one_run and rect_of(label).left < base.centre and any(atom.strong for atom in (base, *label)):
                inner = wholes.get(base, base)
                latex = f"\\{command}{{{latex_of(label)}}}{{{latex_of([inner])}}}"
                wholes[base] = built(latex, [inner, *label], base, "operator" if base.kind == "operator" else "built")
                taken.update(label)
    return [wholes.get(atom, atom) for atom in atoms if atom not in taken]


def _centred(atoms: list[Atom], operator: Atom) -> list[Atom]:
    """The most of them that lie evenly on both sides of the operator. Any more are a neighbour's."""
    ordered = sorted(atoms, key=lambda atom: atom.left)
    slack = (_SLANT if "int" in operator.latex else THIN) * operator.size
    for count in range(len(ordered), 0, -1):
        for part in (ordered[:count], ordered[-count:]):
            if abs((part[0].left + max(atom.right for atom in part)) / 2 - operator.centre) < slack:
                return [atom for atom in atoms if atom in part]
    return []


def _stacked(atoms: list[Atom]) -> str:
    rows = levels_of(atoms)
    return latex_of(atoms) if len(rows) == 1 else "\\substack{" + " \\\\ ".join(map(latex_of, rows)) + "}"


def _with_matrices(atoms: list[Atom]) -> list[Atom]:
    """Several rows beside a tall bracket: a matrix, a binomial coefficient, or cases."""
    for index in reversed(range(len(atoms))):
        bracket = atoms[index]
        if not (bracket.kind == "open" and bracket.strong):
            continue
        inside, depth = _beside(bracket, atoms[index + 1 : index + LONGEST_PART])
        is_cases = depth >= 0 and bracket.latex == "\\{"
        if (depth < 0 or bracket.tall or is_cases) and len(levels_of(inside)) > 1:
            members = [bracket] * is_cases + inside
            whole = built(grid(inside, "cases" if is_cases else "matrix"), members, bracket)
            atoms[index + 1 - is_cases : index + 1 + len(inside)] = [whole]
    return atoms


def _beside(bracket: Atom, following: Sequence[Atom]) -> tuple[list[Atom], int]:
    """What an opening bracket holds, and the depth of brackets after that: -1 if it has been closed."""
    inside: list[Atom] = []
    depth, right, reach = 0, bracket.right, 0 if bracket.tall else bracket.size
    for atom in following:
        is_level = abs(atom.baseline - bracket.baseline) < THIN * bracket.size
        depth += (is_level and atom.tall == bracket.tall) * atom.nesting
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
    for terms in map(terms_of, levels_of(atoms)):
        gaps = [n for n in range(1, len(terms)) if _is_cell_gap(terms[n - 1], terms[n])]
        rows.append(" & ".join(written(terms[start:end]) for start, end in pairwise([0, *gaps, len(terms)])))
    return f"\\begin{{{environment}}} " + " \\\\ ".join(rows) + f" \\end{{{environment}}}"


def _is_cell_gap(before: Term, term: Term) -> bool:
    """A sign has space of its own, so a gap beside one must be wider."""
    least = QUAD if {before.base.kind, term.base.kind} & {"operator", "mark"} else HALF_QUAD
    return term.base.left - before.right > least * term.base.size
