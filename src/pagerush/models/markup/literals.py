"""The stretches of a line within which no mark counts: maths, code, subscripts, superscripts and escapes."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pagerush.models.markup.dollars import is_maths

LETTER = r"0-9A-Za-z\u00c0-\u052f"  # a mark may touch Chinese or Japanese, which have no spaces
TARGET = r"(?:[^\s()]|\([^\s()]*\)){1,2000}+"

_ANYWHERE = (
    r"(?<!\\)\\\((?P<brackets>(?:(?!\\\().)*?)\\\)"
    r"|<(?P<tag>su[bp])>(?P<script>(?:(?!</?su[bp]>)[^\n])*)</(?P=tag)>"
)
_IN_MARKDOWN = (
    r"|(?<![\\$])(?P<fence>\$\$?)(?P<dollars>(?:\\[^(\n]|[^$\\\n])++)(?P=fence)"
    rf"|(?<![{LETTER}`])`(?P<code>[^\s`](?:[^`\n]*[^\s`])?)`(?=s\b|[^{LETTER}`]|\Z)"
    rf"|(?<![{LETTER}`])``(?P<quoted>(?:(?!``|'')[^\n])+)``(?![{LETTER}`])"  # not TeX's quotation marks
    r"|(?P<escaped>\\\$(?= ?[0-9])|(?:\\_){2,})"
    rf"|(?P<target>\]\({TARGET}\))"
)
_PATTERNS = {False: re.compile(_ANYWHERE, re.DOTALL), True: re.compile(_ANYWHERE + _IN_MARKDOWN, re.DOTALL)}
_BARE_SCRIPT = re.compile(r"(?:\{ ?\} ?)?([_^]) ?(?:\{([^$\n]*)\}|(\\[A-Za-z]+|[^\s{}$]))")
_WRAPPED = re.compile(r"\$([^$]+)\$|\\\((.+)\\\)")
_ESCAPES = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "$": r"\textdollar "} | {
    c: "\\" + c for c in "#%&_{}"
}


class Piece(NamedTuple):
    start: int
    end: int
    # A script is maths too, but stays within its run of text, where it may turn out to be a footnote's mark.
    kind: Literal["formula", "script", "code", "text"]
    text: str  # as a block has it


def find_literals(markup: str, markdown: bool = True) -> Iterator[Piece]:
    """Where the markup is not `markdown`, dollar signs, backticks and backslashes are the page's own."""
    position = 0
    while found := _PATTERNS[markdown].search(markup, position):
        start, position = found.span()
        content = found[found.lastgroup or 0]
        match found.lastgroup:
            case "dollars" if not is_maths(markup, start, position):
                position = start + len(found["fence"])
            case "brackets" | "dollars":
                yield _maths(start, position, content.strip())
            case "script" if latex := _script_latex(content.strip()):
                yield Piece(start, position, "script", f"${'^' if found['tag'] == 'sup' else '_'}{{{latex}}}$")
            case "code" | "quoted" if content.strip():
                yield Piece(start, position, "code", content.strip())
            case "script" | "escaped":
                yield Piece(start, position, "text", content.replace("\\", ""))


def _maths(start: int, end: int, latex: str) -> Piece:
    if script := _BARE_SCRIPT.fullmatch(latex):
        return Piece(start, end, "script", f"${script[1]}{{{script[2] or script[3] or ''}}}$")
    return Piece(start, end, "formula", f"${latex}$") if latex else Piece(start, end, "text", "")


def _script_latex(text: str) -> str:
    if wrapped := _WRAPPED.fullmatch(text):
        return (wrapped[1] or wrapped[2]).strip()
    latex = re.sub(r"</?(?:[bi]|em|strong)>", "", text).translate(str.maketrans(_ESCAPES))
    return rf"\text{{{latex}}}" if re.search(r"\w +\w", text) else latex  # maths would lose the spaces
