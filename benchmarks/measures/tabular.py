"""The cells of a LaTeX tabular, with the text that they print."""

import re
from collections.abc import Iterator

from measures.maths import printed, with_formulas_printed
from measures.relations import Placed

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"  # nested three deep, as columns' specifications are
_ARGUMENT, _OPTIONS = rf"\s*{_GROUP}", r"(?:\s*\[[^\]]*\])*"
_BEGIN = re.compile(rf"\\begin\{{tabular(?:\}}|[*x]\}}{_ARGUMENT}){_OPTIONS}{_ARGUMENT}")
_END = re.compile(r"\\end\{tabular[*x]?\}")
_COMMENT = re.compile(r"(?<!\\)%.*")
_COLUMNS = re.compile(rf"\\multicolumn\s*\{{\s*(\d+)\s*\}}{_ARGUMENT}")
_ROWS = re.compile(rf"\\multirow{_OPTIONS}\s*\{{\s*(-?\d+)[.\d\s]*\}}{_OPTIONS}(?:{_ARGUMENT}|\s*\*){_OPTIONS}")
# Commands by how many of their arguments are settings, which print nothing.
_SETTINGS = {
    3: "specialrule",
    2: "rule|resizebox|setlength|renewcommand|fontsize",
    1: "cline|cdashline|cmidrule|hhline|Xhline|noalign|(?:row|cell|text|arrayrule)?color|colorbox|[hv]space|"
    "[hv]?phantom|(?:raise|rotate|scale|par)box|label",
    0: "(?:top|mid|bottom)rule|addlinespace|makecell|thead|shortstack|makebox",
}
_UNPRINTED = re.compile(
    "|".join(
        rf"\\(?:{names})(?![a-zA-Z])\*?{_OPTIONS}" + rf"(?:\s*\([^()]*\))?(?:{_ARGUMENT}){{{count}}}" * bool(count)
        for count, names in _SETTINGS.items()
    )
    + r"|\\\\\[[^\]]*\]"
)
_TOKEN = re.compile(r"\\\\(?:\[[-\d.]+\s*[a-z]{2}\])?|\\tabularnewline|\\.|[{}&]", re.DOTALL)
_COMMAND = re.compile(r"\\\\|\\[a-zA-Z]+")


def cells(latex: str) -> Iterator[Placed]:
    """A tabular inside a cell is that cell's text."""
    grouped = _END.sub("}", _BEGIN.sub("{", _COMMENT.sub("", latex)))
    for row, sources in enumerate(_rows(grouped[grouped.find("{") + 1 : grouped.rfind("}")])):
        column = 0
        for source in sources:
            width, height = (int(found[1]) if (found := each.search(source)) else 1 for each in (_COLUMNS, _ROWS))
            rows = range(row, row + height) if height > 0 else range(row + height + 1, row + 1)
            yield Placed(_text(source), rows, range(column, column + width))
            column += width


def _rows(body: str) -> list[list[str]]:
    rows, depth, start = [[]], 0, 0
    for token in _TOKEN.finditer(body):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0 and token[0].startswith(("&", r"\\", r"\tabularnewline")):
            rows[-1].append(body[start : token.start()])
            rows += [] if token[0] == "&" else [[]]
            start = token.end()
    rows[-1].append(body[start:])
    return rows


def _text(source: str) -> str:
    """A command outside a formula prints its symbol, if it has one."""
    bare = _UNPRINTED.sub(" ", _ROWS.sub(" ", _COLUMNS.sub(" ", source)))
    return _COMMAND.sub(lambda command: printed(command[0]), with_formulas_printed(bare))
