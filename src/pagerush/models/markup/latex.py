r"""Display maths, between `\[ \]` or `$$ $$`."""

import re
from collections.abc import Iterator

# `\\[2pt]` is a line break. A formula that was cut off has no end.
_DISPLAY = re.compile(r"(?<!\\)\\\[(.*?)(?:(?<!\\)\\\]|\Z)", re.DOTALL)
_DISPLAY_ON_ITS_OWN = re.compile(r"^ *\\\[(.*?)(?:(?<!\\)\\\] *$|\Z)", re.DOTALL | re.MULTILINE)
_SIGNS = re.compile(r"[\\=^_]")
_LINE_END = re.compile(r"[ .,;]*(?:\([\w.\- ]{1,12}\))? *$", re.MULTILINE)  # with punctuation, or a formula's number


def split_display(text: str, anywhere: bool = False) -> Iterator[tuple[bool, str]]:
    """The pieces of a text, each with whether it is display maths. That has lines of its own, unless `anywhere`."""
    pieces = (_DISPLAY if anywhere else _DISPLAY_ON_ITS_OWN).split(text)
    return ((index % 2 == 1, piece.strip()) for index, piece in enumerate(pieces) if piece.strip())


def is_display(text: str, start: int, end: int, latex: str) -> bool:
    """Whether `text[start:end]`, which is `latex` with its delimiters, is a block, and not inline maths or prices."""
    starts_line = not text[text.rfind("\n", 0, start) + 1 : start].strip()
    is_latex = bool(_SIGNS.search(latex)) and "\n\n" not in latex.strip()
    if text[start + 2 : end] == latex:  # it was cut off
        return starts_line and (is_latex or not ("\n" in latex.strip() or latex.startswith(" ")))
    if starts_line and _LINE_END.match(text, end):
        return True
    return "\n" in latex and is_latex
