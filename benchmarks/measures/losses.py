"""The review table counts a document as having a loss if its Markdown lacks any of these, which its truth has:
  a line    A line of the truth with 12 letters or more, or any 50 letters of a longer one, of which under half are
            found. A letter is found if it is among 10 in a row that the Markdown has anywhere, or among 4 in a
            line of LaTeX, whose parts come in several orders. A stretch that is there 85% alike is only misspelt.
  a row     A row of a table, by the same rule. A cell of under 10 letters is found whole or not at all.
  a number  One that the Markdown has less often than the truth. So a wrong digit is a loss.
Digits count as letters. Order, case, accents, spaces, punctuation, markup and LaTeX commands are ignored. Text in a
figure counts like any other if the truth has it, even where the figure is kept as a picture. For checks and cases,
the truth is the text that they quote.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from measures.markup import tables, with_html_tables
from measures.words import plain

_RUN = 10  # letters. Shorter runs are found by chance, and longer ones are broken by a few misread letters.
_RUN_IN_LATEX = 4
_MISSPELT = 85  # per cent alike
_SHORTEST_LINE, _LONGEST_LINE = 12, 50
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SCRIPT_DIGITS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+|[₀-₉]+")
_COMMAND = re.compile(r"\\(?:var)?([a-zA-Z]+)")
_TABLE = re.compile(r"<table\b.*?</table>", re.DOTALL | re.IGNORECASE)


def lost(markdown: str, truth: str) -> list[str]:
    """Each loss, described."""
    text = _letters(markdown)
    lines = [("line", [line]) for line in _TABLE.sub("\n", with_html_tables(truth)).splitlines()]
    rows = [("row", [cell.text for cell in row]) for table in tables(truth) for row in table]
    found = [f"{kind} {stretch!r}" for kind, parts in lines + rows if (stretch := _missing(parts, text))]
    return found + [f"number {number}" for number in _lost_numbers(_numbers(markdown), _numbers(truth))]


def _letters(markdown: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", plain(_COMMAND.sub(_greek, markdown)))))


def _greek(command: re.Match[str]) -> str:
    try:
        return unicodedata.lookup(f"GREEK SMALL LETTER {command[1].upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return command[0]


def _missing(parts: Sequence[str], text: str) -> str:
    """The stretch of which least is found, if that is under half."""
    letters, found = "".join(map(_letters, parts)), [each for part in parts for each in _found(part, text)]
    if (length := min(len(letters), _LONGEST_LINE)) < _SHORTEST_LINE:
        return ""
    count, start = min((sum(found[start : start + length]), start) for start in range(len(letters) - length + 1))
    stretch = letters[start : start + length]
    return stretch if 2 * count < length and fuzz.partial_ratio(stretch, text.ljust(length)) < _MISSPELT else ""


def _found(part: str, text: str) -> list[bool]:
    letters = _letters(part)
    found, length = [False] * len(letters), min(_RUN_IN_LATEX if _COMMAND.search(part) else _RUN, len(letters))
    for start in range(len(letters) - length + 1):
        if letters[start : start + length] in text:
            found[start : start + length] = [True] * length
    return found


def _numbers(markdown: str) -> list[str]:
    return _NUMBER.findall(plain(_SCRIPT_DIGITS.sub(r" \g<0> ", markdown)))


def _lost_numbers(written: Sequence[str], true: Sequence[str]) -> list[str]:
    """One side may have in pieces what the other has whole: `1 000`, LaTeX's `1 2`, a year and its footnote's mark."""
    spare, lacking = Counter(written) - Counter(true), Counter(true) - Counter(written)
    for wholes, pieces, sequence in ((lacking, spare, written), (spare, lacking, true)):
        for whole in list(wholes.elements()):
            if own := next((each for each in _spellings(whole, sequence) if each <= pieces), None):
                pieces -= own
                wholes[whole] -= 1
    return list(lacking.elements())


def _spellings(whole: str, numbers: Sequence[str]) -> Iterator[Counter[str]]:
    """The stretches of two numbers or more that have its digits."""
    wanted = re.sub(r"\D", "", whole)
    for start in range(len(numbers)):
        digits = ""
        for end in range(start, len(numbers)):
            digits += re.sub(r"\D", "", numbers[end])
            if not wanted.startswith(digits):
                break
            if digits == wanted and end > start:
                yield Counter(numbers[start : end + 1])
