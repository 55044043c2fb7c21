"""Writes page text so that CommonMark and GitHub's extensions show it as it is.

A character is escaped only where it could mean something, so `snake_case`, `2 * 3`, `p<0.05`, `[1]` and
`R&D` are left alone.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pagerush.blocks import Run
from pagerush.document import maths

# A field of `Run`, with its mark in Markdown and its tag in HTML.
STYLES = (("italic", "*", "em"), ("bold", "**", "strong"), ("struck", "~~", "del"))

_SPECIAL = re.compile(r"\*+|_+|~+|[\\`<&\]$]")
_DELIMITER = re.compile(r"\*+|_+|~+|\$")
_ALWAYS_SYNTAX = re.compile(
    r"`"
    r"|\\(?:[!-/:-@\[-`{-~\n]|$)"  # an escape, or a line break
    r"|<(?:[A-Za-z/!?]|[^\s<>@]*@)"  # a tag, or an automatic link
    r"|&#?[0-9A-Za-z]+;"
    r"|\]\("
)
_BLOCK_START = re.compile(
    r"#{1,6}(?:[ \t]|$)|>|[-+*](?:[ \t]|$)|~~~"
    r"|[-=_*|: \t]+$"  # a rule, a heading's underline, or a table's
    r"|\[[ xX]\](?:[ \t]|$)"
)
_LEADER = re.compile(r"[.…](?: ?[.…]){15,}")  # dots that lead the eye across a page, and say nothing
_NUMBER = re.compile(r"[0-9]{1,9}(?=[.)](?:[ \t]|$))")


def inline(runs: Sequence[Run]) -> list[str]:
    """The lines of a heading, cell or paragraph. They are never empty, and have no space at their ends."""
    runs = _tidied(runs)
    counts = Counter(found[0] for run in runs for found in _DELIMITER.findall(run.text))
    counts["$"] += sum(run.kind == "formula" for run in runs)
    counts["*"] += 2 * any(run.bold or run.italic for run in runs)
    counts["~"] += 2 * any(run.struck for run in runs)
    text = ""
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        followed = after.text[0] if after and after.attached else ""
        if run.kind == "text":
            touches = run.attached or followed or any(getattr(run, style) for style, _, _ in STYLES)
            part = _prose(shorten_leaders(run.text), counts, "" if touches else " ")
        else:
            part = _code_span(run.text) if run.kind == "code" else _formula(run.text)
        # A formula keeps the punctuation that belongs to it.
        closes = before and before.kind == "formula" and part[0] in ",.;:?)"
        opens = run.kind == "formula" and text.endswith(" (")
        text += " " * bool(before and not (closes or opens or run.attached))
        text += _styled(part, run, crowded=run.attached or followed not in ",.;:?!)")
    return text.split("\n") if runs else []


def _tidied(runs: Sequence[Run]) -> list[Run]:
    """Without space at their ends. Attached runs of one style are joined, as syntax could straddle them."""
    joined: list[Run] = []
    for run in runs:
        if joined and run.attached and replace(run, text="") == replace(joined[-1], text="", attached=True):
            joined[-1] = replace(joined[-1], text=joined[-1].text + run.text)
        else:
            touches = joined and not (joined[-1].text[-1:].isspace() or run.text[:1].isspace())
            joined.append(replace(run, attached=bool(run.attached and touches)))
    return [replace(run, text=text) for run in joined if (text := _tidy(run.text))]


def _styled(markdown: str, run: Run, crowded: bool) -> str:
    """Markdown's marks may not open or close in the middle of a word, and around signs they could make a rule."""
    crowded = crowded or not any(map(str.isalnum, run.text))
    for style, mark, tag in STYLES:
        if getattr(run, style):
            markdown = f"<{tag}>{markdown}</{tag}>" if crowded else mark + markdown + mark
    return markdown


def paragraph(runs: Sequence[Run]) -> list[str]:
    """Like `inline`, for text that starts a line and so must not look like the start of a block."""
    lines = [_guard_start(line) for line in inline(runs)]
    if lines and lines[0].startswith("[") and any("]:" in line for line in lines):
        lines[0] = "\\" + lines[0]  # a link definition would vanish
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


def _prose(text: str, counts: Counter[str], around: str) -> str:
    """`around` is a space if the text stands alone, and empty if marks or other runs touch it."""
    parts = []
    position = 0
    for start, end, latex in [*maths.find(text), (len(text), len(text), "")]:
        for match in _SPECIAL.finditer(text, position, start):
            if _is_syntax(text, match.start(), match.end(), counts, around):
                parts += [text[position : match.start()], *("\\" + character for character in match[0])]
                position = match.end()
        parts += [text[position:start], _formula(latex) if latex else ""]
        position = end
    return "".join(parts)


def _is_syntax(text: str, start: int, end: int, counts: Counter[str], around: str) -> bool:
    character = text[start]
    if character not in "*_~$":
        return bool(_ALWAYS_SYNTAX.match(text, start))
    if counts[character] < 2:
        return False  # a delimiter needs a partner
    if character == "$":
        return True
    before, after = text[start - 1 : start] or around, text[end : end + 1] or around
    return not (before == after == " " or (character == "_" and before.isalnum() and after.isalnum()))
