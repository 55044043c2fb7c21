"""Atoms to rows, and a row to LaTeX. Distances are in ems."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from pagerush.layout.maths.atoms import QUAD, REACH, SLACK, THIN, Atom
from pagerush.layout.text.typography import SCRIPT_SIZE

TOUCHING = 0.08  # glyphs that are closer touch, and one that is closer to the baseline stands on it
_NEXT_LEVEL = 0.6  # between the baselines of a matrix's rows, which is more than a script's shift
_DEEPEST = 6  # scripts of scripts
_OWN_SPACE = "operator", "mark"  # LaTeX spaces these itself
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
        reach = math.inf if atom.kind == "close" and base and base.kind == "open" else REACH * atom.size
        if base and left - reach <= atom.right and atom.left <= right + reach and _shares_row(base, atom, right):
            rows[-1].append(atom)
            left, right = left if left < atom.left else atom.left, right if right > atom.right else atom.right
            if base.size < SCRIPT_SIZE * atom.size or (atom.size >= SCRIPT_SIZE * base.size and _is_level(base, atom)):
                base = atom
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
    if abs(atom.baseline - base.baseline) <= SLACK * base.size:
        return True
    small, large = sorted((base, atom), key=lambda each: each.size)
    # Brackets in an OpenType font are not measured, and lift their scripts by as much as an em.
    reach = (2 if large.kind == "close" and large.strong else 1) * SLACK * large.size
    near = large.top - reach <= small.baseline <= large.bottom + SLACK * large.size
    return small.size < SCRIPT_SIZE * large.size and near and base.left <= atom.left <= right + QUAD * large.size


def _is_level(base: Atom, atom: Atom) -> bool:
    return abs(atom.baseline - base.baseline) <= (SLACK if atom.tall or base.tall else TOUCHING) * base.size


def main_atom(atoms: Sequence[Atom]) -> Atom:
    """One that has the row's size and baseline."""
    if len(atoms) == 1:
        return atoms[0]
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
        elif abs(atom.baseline - main.baseline) > (TOUCHING if is_small else SLACK) * main.size:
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
    if depth > _DEEPEST or (len(atoms) == 1 and atoms[0].kind in ("variable", "letter", "number")):
        return " ".join(atom.latex for atom in atoms)
    return written(terms_of(atoms), depth) if atoms else ""


def written(terms: Sequence[Term], depth: int = 0) -> str:
    stretchy = _tall_brackets_pair(terms)
    parts: list[str] = []
    for before, term in zip([None, *terms], terms, strict=False):
        base, latex = term.base, term.base.latex
        gap = (base.left - before.right) / (base.size or 1) if before else 0
        is_spaced, before_kind = THIN < gap <= QUAD, before and before.base.kind
        if stretchy and base.tall and base.kind in ("open", "close"):
            latex = ("\\left" if base.kind == "open" else "\\right") + latex
        elif base.kind == "word":
            latex = f"\\text{{{' ' * (is_spaced and before_kind not in _OWN_SPACE)}{latex}}}"
        elif is_spaced and before_kind == "word" and base.kind not in _OWN_SPACE:
            latex = "\\ " + latex
        if gap > QUAD:
            parts.append(" \\quad ")
        elif before and not _is_tight(before.base, base, parts[-1], latex) and not _in_decimal(parts, latex, gap):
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


def _in_decimal(parts: list[str], latex: str, gap: float) -> bool:
    """Whether it follows a decimal comma, which unlike that of a list has no space after it in print."""
    return gap < TOUCHING and latex[:1].isdigit() and parts[-1] == "," and "".join(parts[-2:-1]).isdigit()


def _tall_brackets_pair(terms: Sequence[Term]) -> bool:
    depths = [0, *accumulate(term.base.nesting for term in terms if term.base.tall)]
    return min(depths) == depths[-1] == 0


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
