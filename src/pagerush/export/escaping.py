"""Writes page text so that CommonMark and GitHub's extensions show it as it is.

A character is escaped only where it could mean something, so `snake_case`, `2 * 3`, `p<0.05`, `[1]` and
`R&D` are left alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pagerush.document import maths
from pagerush.document.blocks import Run, spelt
from pagerush.export.addresses import has_address, with_addresses_linked
from pagerush.export.emphasis import marked_up
from pagerush.export.nesting import Leaf, is_bare, leaves, nested

_SPECIAL = re.compile(r"\*+|_+|~+|[\\`<&\[\]$]")
_DELIMITER = re.compile(r"\*+|_+|~+|\$")
_ALWAYS_SYNTAX = re.compile(
    r"`"
    r"|\\(?:[!-/:-@\[-`{-~\n]|$)"  # an escape, or a line break
    r"|<(?:[A-Za-z/!?]|[^\s<>@]*@)"  # a tag, or an automatic link
    r"|&#?[0-9A-Za-z]+;"
    r"|\]\("
)
_ENDED = re.compile(r"[^\s<>]*[\s<>]")
_BLOCK_START = re.compile(
    r"#{1,6}(?:[ \t]|$)|>|[-+*](?:[ \t]|$)|~~~"
    r"|[-=_*|: \t]+$"  # a rule, a heading's underline, or a table's
    r"|\[[ xX]\](?:[ \t]|$)"
)
_LEADER = re.compile(r"[.…](?: ?[.…]){15,}")  # dots that lead the eye across a page, and say nothing
_NUMBER = re.compile(r"[0-9]{1,9}(?=[.)](?:[ \t]|$))")


def inline(runs: Sequence[Run]) -> list[str]:
    """The lines of a heading, cell or paragraph. They are never empty, and have no space at their ends."""
    if is_bare(runs) and not has_address(text := runs[0].text):
        return [text] if text else []
    flat = list(_beside_formulas(leaves(runs)))
    runs = [run for _, run in flat]
    counts = Counter(found[0] for run in runs for found in _DELIMITER.findall(run.text))
    counts["$"] += sum(run.kind == "formula" for run in runs)
    counts["*"] += 2 * any(run.bold or run.italic for run in runs)
    counts["~"] += 2 * any(run.struck for run in runs)

    def content(run: Run) -> str:
        if run.kind != "text":
            return _code_span(_tidy(run.text)) if run.kind == "code" else _formula(run.text)
        alone = len(flat) == 1 and run == Run("text", run.text, literal=run.literal)
        return _prose(replace(run, text=shorten_leaders(_tidy(run.text))), counts, " " * alone)

    def is_escaped(text: str, start: int, end: int) -> bool:
        return any(_is_syntax(text, *found.span(), counts, "") for found in _SPECIAL.finditer(text, start, end))

    flat = list(with_addresses_linked(flat, is_escaped))

    return marked_up(nested(flat), content).split("\n") if flat else []


def _beside_formulas(flat: Sequence[Leaf]) -> Iterator[Leaf]:
    """A formula keeps the punctuation that belongs to it, and is kept apart from another, as `$$` means display."""
    for before, leaf in zip([None, *flat], flat, strict=False):
        closes = before and before.run.kind == "formula" and leaf.run.kind == "text" and leaf.run.text[0] in ",.;:?)"
        opens = before and leaf.run.kind == "formula" and before.run.kind == "text" and before.run.text.endswith(" (")
        if leaf.space == " " and (closes or opens):
            leaf = leaf._replace(space="")
        elif before and not leaf.space and spelt([before.run])[-1] == spelt([leaf.run])[0] == "$":
            leaf = leaf._replace(space=" " * ("formula" in (before.run.kind, leaf.run.kind)))
        yield leaf


def paragraph(runs: Sequence[Run]) -> list[str]:
    """Like `inline`, for text that starts a line and so must not look like the start of a block."""
    lines = [_guard_start(line) for line in inline(runs)]
    if lines and lines[0].startswith("[") and any("]:" in line for line in lines):
        first = leaves(runs)[0].run
        lines[0] = "\\" * (first.text[0] == "[" and not first.link) + lines[0]  # a link definition would vanish
    return lines


def shorten_leaders(text: str) -> str:
    return _LEADER.sub("…", text)


def starts_block(line: str) -> bool:
    return bool(_BLOCK_START.match(line) or _NUMBER.match(line))


def backticks(code: str, at_least: int) -> str:
    """A fence longer than any run of backticks in the code."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def _guard_start(line: str) -> str:
    if number := _NUMBER.match(line):
        return f"{number[0]}\\{line[number.end() :]}"
    return "\\" + line if _BLOCK_START.match(line) else line


def _code_span(code: str) -> str:
    fence, pad = backticks(code, 1), " " * ("`" in code)
    return fence + pad + code.replace("\n", " ") + pad + fence


def _formula(latex: str) -> str:
    # A bare percent sign would comment out the rest of the formula.
    return "$" + re.sub(r"(?<!\\)%", r"\\%", maths.defuse(latex)) + "$"


def _prose(run: Run, counts: Counter[str], around: str) -> str:
    """`around` is a space if the text stands alone, and empty if marks or other runs touch it."""
    parts = []
    position, text, linked = 0, run.text, bool(run.link)
    for start, end, latex in [*maths.in_run(run), (len(text), len(text), "")]:
        for match in _SPECIAL.finditer(text, position, start):
            if (linked and match[0] in "[]") or _is_syntax(text, match.start(), match.end(), counts, around):
                parts += [text[position : match.start()], *("\\" + character for character in match[0])]
                position = match.end()
        parts += [text[position:start], _formula(latex) if latex else ""]
        position = end
    return "".join(parts)


def _is_syntax(text: str, start: int, end: int, counts: Counter[str], around: str) -> bool:
    character = text[start]
    if character == "<" and not around and not _ENDED.match(text, end):
        return True  # the next run could make an automatic link of it
    if character not in "*_~$":
        return bool(_ALWAYS_SYNTAX.match(text, start))
    if counts[character] < 2:
        return False  # a delimiter needs a partner
    if character == "$":
        return True
    before, after = text[start - 1 : start] or around, text[end : end + 1] or around
    return not (before == after == " " or (character == "_" and before.isalnum() and after.isalnum()))
