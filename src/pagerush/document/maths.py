"""Telling inline maths from currency, and writing LaTeX that is harmless where it is read as Markdown."""

import re
from collections.abc import Iterator
from itertools import groupby

from pagerush.document.blocks import Block, Cell, Run
from pagerush.document.scripts import GREEK
from pagerush.document.spans import spans_of

LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")

# granite-docling writes every subscript and superscript as maths of its own: `H$_{2}$O`.
_SCRIPT = r"\$[_^]\{[^$\n]*\}\$"
_CANDIDATE = re.compile(
    rf"(?P<scripts>(?:{_SCRIPT})+)"
    r"|(?<![0-9A-Za-z\\])(?P<fence>\$\$?)(?P<latex>[^$\n]+)(?<!\\)(?P=fence)(?![0-9A-Za-z]|[_^]\{)"
)
_PLAIN_SCRIPT = re.compile(r"[_^]\{[^{}\\]*\}")
_SURELY_LATEX = re.compile(r"\\[A-Za-z]|[_^] ?\{")
_PROSE = re.compile(rf"[A-Za-z]{{3,}}|[^\W\d_\x00-\u036f{GREEK}]{{2,}}|^[0-9].*[A-Za-z]{{2}}|^[),.;:/]|[(,/-]$")
_MASK = "¤"
_FUNCTION = re.compile(r"\b(?:sin|cos|tan|log|exp|min|max|lim|det|mod|gcd)\b")


def find(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and LaTeX of each piece of inline maths."""
    position = 0
    while match := _CANDIDATE.search(text, position):
        if match["scripts"]:
            yield match.start(), match.end(), _merge_scripts(match["scripts"][1:-1].split("$$"))
        elif _is_maths(match["latex"]):
            yield match.start(), match.end(), match["latex"]
        else:
            position = match.start() + 1
            continue
        position = match.end()


def in_run(run: Run) -> list[tuple[int, int, str]]:
    """As `find`, for a run of text."""
    return [] if run.literal else list(find(run.text))


def masked(styled: Block | Cell) -> str:
    """Its text with another sign for each printed dollar sign, so that those that remain can enclose maths."""
    text, position = styled.text, 0
    if "$" not in text:
        return text
    parts = []
    if isinstance(styled, Block) and styled.cells:
        flat = text.replace("\n", " ")
        for cell in styled.cells:
            if (start := flat.find(cell.text.replace("\n", " "), position)) >= 0:
                signs = zip(text[start : start + len(cell.text)], masked(cell), strict=True)
                parts += [text[position:start], *(new if old == "$" else old for old, new in signs)]
                position = start + len(cell.text)
    for start, end, style, _ in spans_of(text, styled.runs) if not parts else ():
        if style == "literal":
            parts += [text[position:start], text[start:end].replace("$", _MASK)]
            position = end
    return "".join(parts) + text[position:]


def spans(block: Block, text: str | None = None) -> list[tuple[int, int]]:
    """The start and end of each stretch of LaTeX in the block's text, or in an earlier or `masked` `text` of it.

    Its runs know formulas that `find` would take for prices, such as one between two digits.
    """
    text = block.text if text is None else text
    if block.label == "formula":
        return [(0, len(text))]
    found = [each[:2] for each in find(text)]
    runs = (*block.runs, *(run for cell in block.cells for run in cell.runs))
    for latex in dict.fromkeys(run.text for run in runs if run.kind == "formula"):
        for match in re.finditer(re.escape(f"${latex}$"), text):
            if not any(start < match.end() and match.start() < end for start, end in found):
                found.append(match.span())
    return sorted(found)


def _is_maths(latex: str) -> bool:
    """Whether what lies between two dollar signs is a formula, and not the words between two prices."""
    if _SURELY_LATEX.search(latex):
        return True
    if latex != latex.strip():
        return False
    return "=" in latex or "^" in latex or not _PROSE.search(_FUNCTION.sub("f", latex))


def _merge_scripts(scripts: list[str]) -> str:
    """`$_{i}$$_{j}$` as one formula, since renderers take the `$$` in it for display maths."""
    parts = []
    for sign, group in groupby(scripts, key=lambda script: _PLAIN_SCRIPT.fullmatch(script) and script[0]):
        if sign:
            parts.append(sign + "{" + "".join(script[2:-1] for script in group) + "}")
        else:
            parts.extend(group)
    return "{}".join(parts)


def unwrapped(latex: str) -> str:
    """A formula without the dollar signs that a model may have put around it."""
    wrapped = re.fullmatch(r"(\$\$?)([^$]*)\1", latex.strip())
    return wrapped[2] if wrapped else latex


def defuse(latex: str) -> str:
    """The same formula on one line, with nothing that Markdown could take for a tag, a link or code.

    Backslashes would change the formula, but LaTeX ignores spaces, and a space breaks a tag or a link.
    """
    latex = " ".join(latex.split())
    latex = re.sub(r"<(?! )|\](?=\()|\$(?=\$)|\\$", r"\g<0> ", latex)
    return latex.replace("\\`", "\\grave ").replace("`", "‘")
