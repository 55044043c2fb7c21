"""Atoms to rows, and a row to LaTeX. Distances are in ems."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pagerush.document.geometry import Rect, union
from pagerush.layout.maths.atoms import Atom

SCRIPT_SIZE = 0.88  # scripts are set at 58 to 80% of the size of their base
QUAD = 0.8  # a gap that is meant, as between a formula and its condition
_SPACE = 0.2
_LEVEL, _LEVEL_IF_TALL = 0.08, 0.3  # how far from the baseline a glyph can be, and still stand on it
_WIDEST_GAP = 2.5  # TeX's \qquad is 2
_SCRIPT_REACH = 0.35  # from the top or bottom of a glyph to the baseline of its script
_NEXT_LEVEL = 0.6  # between the baselines of a matrix's rows, which is more than a script's shift
_DEEPEST = 6  # scripts of scripts
_OPENING = re.compile(r"[(\[]|\\(?:\{|langle|lfloor|lceil)")
_CLOSING = re.compile(r"[)\]]|\\(?:\}|rangle|rfloor|rceil)")
_SHAFT = re.compile(r"(?<!\{)-[_^]|- - (?:-|\\long|\\to)|- \\longrightarrow|set\{[^{}]*\}\{-\}")
_COMMAND_AT_END = re.compile(r"\\[A-Za-z]+$")


@dataclass(slots=True, eq=False)
class Term:
    """An atom on the baseline, with its scripts."""

    base: Atom
    above: list[Atom] = field(default_factory=list)
    below: list[Atom] = field(default_factory=list)

    @property
    def atoms(self) -> list[Atom]:
        return [self.base, *self.below, *self.above]

    @property
    def right(self) -> float:
        return max(atom.right for atom in self.atoms) if self.above or self.below else self.base.right


def rect_of(atoms: Iterable[Atom]) -> Rect:
    return union(atom.rect for atom in atoms)


def brackets_pair(latex: str) -> bool:
    """Whether as many open as close. They need not be alike, for a half-open interval's are not."""
    return len(_OPENING.findall(latex)) == len(_CLOSING.findall(latex))


def has_shaft(latex: str) -> bool:
    """Whether it has the minus signs of which TeX builds a long arrow."""
    return bool(_SHAFT.search(latex))


def rows_of(atoms: Iterable[Atom]) -> list[list[Atom]]:
    """Stretches of the content that share a baseline, with their scripts."""
    rows: list[list[Atom]] = []
    base: Atom | None = None
    left = right = 0.0
    for atom in atoms:
        # Some publishers write a pair of brackets first, and then what is between them.
        reach = math.inf if base and (base.kind, atom.kind) == ("open", "close") else _WIDEST_GAP * atom.size
        if base and left - reach <= atom.right and atom.left <= right + reach and _shares_row(base, atom, right):
            rows[-1].append(atom)
            left, right = min(left, atom.left), max(right, atom.right)
            base = atom if atom.size >= SCRIPT_SIZE * base.size and _is_level(base, atom) else base
            base = atom if base.size < SCRIPT_SIZE * atom.size else base
        else:
            rows.append([atom])
            base, left, right = atom, atom.left, atom.right
    return rows


def levels_of(atoms: Sequence[Atom]) -> list[list[Atom]]:
    """Rows from the top, however far apart their pieces are."""
    levels: list[list[Atom]] = []
    above = None
    for main, row in sorted(((main_atom(row), row) for row in rows_of(atoms)), key=lambda pair: pair[0].baseline):
        if above is None or main.baseline - above.baseline > _NEXT_LEVEL * max(main.size, above.size):
            levels.append([])
            above = main
        levels[-1] += row
    return levels


def _shares_row(base: Atom, atom: Atom, right: float) -> bool:
    if abs(atom.baseline - base.baseline) <= _LEVEL_IF_TALL * base.size:
        return True
    small, large = sorted((base, atom), key=lambda each: each.size)
    # Brackets in an OpenType font are not measured, and lift their scripts by as much as an em.
    reach = (2 if large.kind == "close" and large.strong else 1) * _SCRIPT_REACH * large.size
    near = large.top - reach <= small.baseline <= large.bottom + _SCRIPT_REACH * large.size
    return small.size < SCRIPT_SIZE * large.size and near and base.left <= atom.left <= right + QUAD * large.size


def _is_level(base: Atom, atom: Atom) -> bool:
    return abs(atom.baseline - base.baseline) <= (_LEVEL_IF_TALL if atom.tall or base.tall else _LEVEL) * base.size


def main_atom(atoms: Sequence[Atom]) -> Atom:
    """One that has the row's size and baseline."""
    plain = [atom for atom in atoms if not atom.tall]
    largest = max(atom.size for atom in plain or atoms)
    if any(atom.tall and atom.kind == "built" and SCRIPT_SIZE * atom.size > largest for atom in atoms):
        plain, largest = [], max(atom.size for atom in atoms)
    full = sorted((atom for atom in plain or atoms if atom.size >= SCRIPT_SIZE * largest), key=lambda a: a.baseline)
    return full[len(full) // 2] if len(full) > 2 else min(full, key=lambda atom: atom.left)


def terms_of(atoms: Sequence[Atom]) -> list[Term]:
    """From left to right."""
    main = main_atom(atoms)
    sides: dict[Atom, bool] = {}
    script: Atom | None = None
    for atom in atoms:
        is_small = atom.size < SCRIPT_SIZE * main.size
        if script and atom.size < SCRIPT_SIZE * script.size and script.left <= atom.left:
            sides[atom] = sides[script]  # a script of a script, which may be back on the baseline
        elif abs(atom.baseline - main.baseline) > (_LEVEL if is_small else _LEVEL_IF_TALL) * main.size:
            sides[atom], script = atom.baseline < main.baseline, atom
        else:
            script = None
    terms: list[Term] = []
    for atom in sorted(atoms, key=lambda atom: atom.left):
        if atom not in sides:
            terms.append(Term(atom))
            continue
        if not terms:
            terms.append(Term(Atom("mark", "", atom.left, atom.top, atom.left, atom.bottom, main.baseline, 0, [])))
        (terms[-1].above if sides[atom] else terms[-1].below).append(atom)
    return terms


def latex_of(atoms: Sequence[Atom], depth: int = 0) -> str:
    if depth > _DEEPEST:
        return " ".join(atom.latex for atom in atoms)
    return written(terms_of(atoms), depth) if atoms else ""


def written(terms: Sequence[Term], depth: int = 0) -> str:
    stretchy = _tall_brackets_pair(terms)
    parts = []
    for before, term in zip([None, *terms], terms, strict=False):
        base, latex = term.base, term.base.latex
        gap = (base.left - before.right) / (base.size or 1) if before else 0
        if stretchy and base.tall and base.kind in ("open", "close"):
            latex = ("\\left" if base.kind == "open" else "\\right") + latex
        elif base.kind == "word":
            spaced = " " * (
                gap > _SPACE and before is not None and before.base.kind not in ("operator", "mark") and gap <= QUAD
            )
            latex = f"\\text{{{spaced}{latex}}}"
        elif before and before.base.kind == "word" and _SPACE < gap <= QUAD and base.kind not in ("operator", "mark"):
            latex = "\\ " + latex
        if gap > QUAD:
            parts.append(" \\quad ")
        elif before and not _is_tight(before.base, base, parts[-1], latex):
            parts.append(" ")
        scripts = (("_", term.below), ("^", term.above))
        parts.append(latex + "".join(f"{sign}{{{latex_of(side, depth + 1)}}}" for sign, side in scripts if side))
    return _tidied("".join(parts))


def _is_tight(before: Atom, atom: Atom, left: str, right: str) -> bool:
    """Spaces mean nothing to LaTeX, so these are for whoever reads the source."""
    if _COMMAND_AT_END.search(left) and right[:1].isalpha():
        return False
    if before.kind == "open" or atom.kind in ("close", "mark") or (left in (".", "|") and atom.kind != "operator"):
        return True
    if before.kind in ("variable", "letter", "number") and atom.kind in ("variable", "letter"):
        return left[-1:].isalnum() and right[:1].isalpha()
    return atom.kind == "open" and before.kind != "operator" and left != ","


def _tall_brackets_pair(terms: Sequence[Term]) -> bool:
    depth = 0
    for term in terms:
        if term.base.tall:
            depth += (term.base.kind == "open") - (term.base.kind == "close")
            if depth < 0:
                return False
    return depth == 0


# What TeX draws with several glyphs, and neighbouring pieces of text.
_JOINS = [
    (re.compile(r"\\not =|= \\not"), r"\\neq"),
    (re.compile(r"/ \\in\b|\\in /"), r"\\notin"),
    (re.compile(r"\\mapsto (- )?\\to\b"), r"\\mapsto"),
    (re.compile(r"- \\to\b"), r"\\longrightarrow"),
    (re.compile(r"= \\Rightarrow"), r"\\Longrightarrow"),
    (re.compile(r"\\Leftarrow \\Rightarrow"), r"\\Longleftrightarrow"),
    (re.compile(r"\\cdot \\cdot \\cdot\b"), r"\\cdots"),
    (re.compile(r" ?\.\.\. ?(,?)"), r" \\ldots \1"),
]
_TEXTS = re.compile(r"\\text\{[^{}]*\}(?:-? ?\\text\{[^{}]*\})+")


def _tidied(latex: str) -> str:
    for pattern, replacement in _JOINS:
        latex = pattern.sub(replacement, latex)
    return _TEXTS.sub(lambda texts: re.sub(r"\}(-?) ?\\text\{", r"\1", texts[0]), latex).replace("  ", " ").strip()
