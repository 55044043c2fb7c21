"""Mathematics within a line of prose, as LaTeX straight from the text layer. Distances are in ems."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.layout.maths.atoms import QUAD, Atom, Span, has_mathematics, rect_of
from pagerush.layout.maths.latex import TOUCHING, Term, has_shaft, main_atom, rows_of, terms_of, written
from pagerush.layout.maths.structures import structured
from pagerush.layout.maths.symbols import UNKNOWN, is_maths_font
from pagerush.layout.text.spelling import Latex
from pagerush.layout.text.typography import SCRIPT_SIZE, SPACE
from pagerush.pages.source import Page

_LONGEST_SUFFIX = 2  # as in "nth"
_JOINS = ("operator", "large", "name")  # what ties its neighbours into one formula across a space
_DOUBTFUL = re.compile(rf"{UNKNOWN}|\\begin|\\sqrt(?![\[{{])|[(\[][_^]")


class Stretch(NamedTuple):
    word: Word  # whose text is the LaTeX between dollar signs
    spans: list[Span]


def with_inline_maths(page: Page, words: Sequence[Word]) -> list[Word]:
    """The words in content order, with one word of LaTeX between dollar signs for each stretch of mathematics."""
    return spliced(words, stretches(page, words))


def spliced(words: Sequence[Word], found: Iterable[Stretch]) -> list[Word]:
    """Each stretch takes the place of its first glyph, and its other glyphs are cut out of their words."""
    cuts: defaultdict[int, list[tuple[int, int, Word | None]]] = defaultdict(list)
    for word, spans in found:
        for n, (index, start, end) in enumerate(sorted(spans)):
            cuts[index].append((start, end, None if n else word))
    changed = list(words)
    for index in sorted(cuts, reverse=True):
        word, position, parts = words[index], 0, []
        for start, end, maths in sorted(cuts[index], key=lambda cut: cut[0]):
            parts += [*_part(word, position, start), *filter(None, [maths])]
            position = end
        changed[index : index + 1] = parts + _part(word, position, len(word.text))
    return changed


def is_doubtful(latex: str) -> bool:
    """Whether it needs the model: for an unnamed glyph, a grid, scripts inside a bracket or a long arrow."""
    return bool(_DOUBTFUL.search(latex)) or has_shaft(latex)


def stretches(page: Page, words: Sequence[Word]) -> Iterator[Stretch]:
    return stretches_of(structured(page, words) if has_mathematics(words) else [], words)


def stretches_of(found: Iterable[Atom], words: Sequence[Word]) -> Iterator[Stretch]:
    for row in rows_of(found):
        if all(atom.kind != "letter" and not atom.strong for atom in row):
            continue
        main = main_atom(row)
        parts = groupby(terms_of(row), lambda term: _has_dollar(term, words))
        chains = (chain for has_dollar, part in parts if not has_dollar for chain in _chains(list(part), main.size))
        for terms in map(_trimmed, chains):
            atoms = [atom for term in terms for atom in term.atoms]
            if is_mathematics(atoms):
                yield _stretch(written(terms), atoms, main, words)


def is_mathematics(atoms: Sequence[Atom]) -> bool:
    """A sign alone is not: "5 ± 2" and "3 × 4 cm" are better left as text."""
    if any(atom.strong and atom.kind in ("variable", "built") for atom in atoms):
        return True
    if any(atom.kind == "large" for atom in atoms):
        return len(atoms) > 1 or len(atoms[0].spans) > 1
    if [atom.latex for atom in atoms if atom.strong] == ["\\cdot"] * 3:  # not three bullets
        return True
    if all(atom.kind != "letter" for atom in atoms):
        return False
    signs = any((atom.strong and atom.kind != "letter") or atom.latex in ("=", "<", ">") for atom in atoms)
    sizes = [atom.size for atom in atoms]
    return signs or min(sizes) < SCRIPT_SIZE * max(sizes)


def _has_dollar(term: Term, words: Sequence[Word]) -> bool:
    """Whether it is part of a price or of a program's variable. One within a fraction or a root belongs to that."""
    word = words[term.base.spans[0][0]] if term.base.spans and not term.base.strong else None
    return word is not None and "$" in word.text and not is_maths_font(word.font)


def _chains(terms: list[Term], em: float) -> Iterator[list[Term]]:
    """Runs of terms that belong to one formula, if they are one at all."""
    chain: list[Term] = []
    depth = 0
    for index, term in enumerate(terms):
        is_prose = term.base.kind == "word" and not _is_name(terms, index, em)
        if chain and (is_prose or not _is_linked(chain, term, depth, em)):
            yield chain
            chain, depth = [], 0
        if not is_prose:
            chain.append(term)
            depth = max(depth + term.base.nesting, 0)
    yield chain


def _is_name(terms: list[Term], index: int, em: float) -> bool:
    """Whether an upright word is part of a formula: it has a subscript or arguments, or follows a variable closely."""
    term = terms[index]
    if not (term.base.latex.isascii() and term.base.latex.isalpha()):
        return False
    before, after = (terms[n] if 0 <= n < len(terms) else None for n in (index - 1, index + 1))
    if any(atom.kind in ("variable", "letter") for atom in (*term.below, *term.above)):
        return True
    if before and before.base.kind in ("variable", "built") and term.base.left - before.right < TOUCHING * em:
        return len(term.base.latex) <= _LONGEST_SUFFIX
    return bool(after and after.base.kind in ("open", "variable") and after.base.left - term.right < TOUCHING * em)


def _is_linked(chain: list[Term], term: Term, depth: int, em: float) -> bool:
    before, is_after_dot = chain[-1], len(chain) > 1 and chain[-2].base.latex == "."
    gap, first, second = (term.base.left - before.right) / em, before.base, term.base
    if gap < SPACE or gap > QUAD:
        return gap < SPACE
    if first.kind == "mark" and first.latex in ",.;:":
        is_ellipsis = second.latex == "." or (first.latex == "." and is_after_dot)
        is_own = (first.strong and first.latex != ";") or (first.latex == ":" and second.strong)  # not the sentence's
        return depth > 0 or is_ellipsis or is_own
    signs = first.kind in _JOINS or second.kind in _JOINS or second.latex in (":", "|", ".")
    return signs or depth > 0 or (first.strong and second.strong) or (first.kind == "letter" and second.strong)


def _trimmed(terms: list[Term]) -> list[Term]:
    """Without the punctuation and the unpaired brackets of the sentence around it."""
    depth = sum(term.base.nesting for term in terms)
    start, end = 0, len(terms)

    def is_foreign(term: Term, bracket: str, unpaired: bool) -> bool:
        is_stop = term.base.kind == "mark" and term.base.latex in (",", ".", ";", ":", "-", "'")
        is_bracket = unpaired and term.base.kind == bracket and not term.base.tall
        return (is_stop or is_bracket) and not any(atom.strong for atom in (*term.above, *term.below))

    while start < end and is_foreign(last := terms[end - 1], "close", depth < 0):
        end, depth = end - 1, depth + (last.base.kind == "close")
    while start < end and (is_foreign(first := terms[start], "open", depth > 0) or first.base.kind == "close"):
        start, depth = start + 1, depth - (first.base.kind == "open")
    return terms[start:end]


def _stretch(latex: str, atoms: list[Atom], main: Atom, words: Sequence[Word]) -> Stretch:
    spans = [span for atom in atoms for span in atom.spans]
    index, _, end = max(spans)
    space = " " * (words[index].text[end:].isspace() and "\n" not in words[index].text[end:])
    latex = latex.replace("\\$", "\\textdollar ").strip()  # renderers would end the formula at the sign
    if not re.search(r"\\[A-Za-z]|[_^]\{", latex):
        # `document.maths` would take "2ab" or "x -" for the words between two prices.
        latex = re.sub(r"(?<=[A-Za-z])(?=[A-Za-z])", " ", latex) if re.search("^[0-9]|[A-Za-z]{3}", latex) else latex
        latex = "{}" * latex.startswith("/") + latex + "{}" * latex.endswith(tuple("(,/-"))
    text = f"${latex}${space}"
    word = words[min(spans)[0]]._replace(text=text, box=rect_of(atoms), baseline=main.baseline, size=main.size)
    return Stretch(Latex(*word._replace(garbled=False, italic=False, bold=False, monospace=False)), spans)


def _part(word: Word, start: int, end: int) -> list[Word]:
    if not word.text[start:end].strip():
        return []
    left, top, right, bottom = word.box
    step = (right - left) / (length := len(word.text.rstrip()))
    box = Rect(left + step * start, top, left + step * min(end, length), bottom)
    return [word._replace(text=word.text[start:end], box=box, x=word.x + step * start)]
