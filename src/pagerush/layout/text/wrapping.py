"""A line as paragraphs see it, and what two lines in a row say about each other."""

from dataclasses import dataclass

from pagerush.document.scripts import UNSPACED
from pagerush.layout.parts import Style, style_of
from pagerush.layout.text import markers
from pagerush.layout.text.lines import Line
from pagerush.layout.text.spelling import is_right_to_left, plain
from pagerush.layout.text.tagged import element_of

# In ems.
_SIZE_STEP = 0.06  # 10 and 11 points differ by more, and a line's rounding by less
_LONG_LINE = 12  # a shorter one may be a heading or a label, however well it fills its stack


@dataclass(frozen=True, slots=True)
class Row:
    """A line, with its edges measured in the direction of reading."""

    line: Line
    text: str
    style: Style
    start: float
    end: float
    first_word: float  # its width
    hang: float  # where the text begins after a bullet or a number
    element: int | None  # in a tagged PDF


def measured(stack: list[Line]) -> list[Row]:
    backwards = is_right_to_left(word for line in stack for word in line.words)
    rows = []
    for line in stack:
        words = line.words[::-1] if backwards else line.words
        spans = [(-word.box.right, -word.box.left) if backwards else (word.box.left, word.box.right) for word in words]
        text = " ".join(word.text.strip() for word in words) if backwards else plain(line)
        last = next((n for n, word in enumerate(words) if word.text[-1:].isspace()), len(words) - 1)
        unspaced = len(text.split(" ", 1)[0]) > 3 and UNSPACED.match(text)  # such a line can break after any character
        first_word = line.size if unspaced else spans[last][1] - spans[0][0]
        marked = len(words) > 1 and markers.is_marker(words[0].text.strip()) and not words[0].text.strip().isalpha()
        start, end = (-line.right, -line.left) if backwards else (line.left, line.right)
        rows.append(
            Row(
                line, text, style_of([line]), start, end, first_word, spans[1][0] if marked else start, element_of(line)
            )
        )
    return rows


def runs_on(upper: Row, lower: Row) -> bool:
    """Whether a sentence plainly goes on from one line to the next."""
    if lower.hang != lower.start or upper.text.endswith((".", ":", "。")):
        return False
    if lower.text[0].islower():
        alike = upper.style.bold == lower.style.bold and upper.style.monospace == lower.style.monospace
        return upper.line.width > 0.7 * lower.line.width and (alike or upper.line.width > _LONG_LINE * upper.line.size)
    has_no_case = lower.text[0].isalpha() and not lower.text[0].isupper()
    is_full = upper.line.width > _LONG_LINE * upper.line.size and upper.end > lower.end - 2 * lower.line.size
    return has_no_case and is_full and upper.style.bold == lower.style.bold


def wraps(upper: Row, lower: Row) -> bool:
    """The same, or they are both justified."""
    justified = abs(upper.end - lower.end) < 0.1 * lower.line.size and lower.line.width > _LONG_LINE * lower.line.size
    return runs_on(upper, lower) or (justified and not lower.text[-1].isdigit())


def same_size(upper: Row, lower: Row) -> bool:
    """A line can be mostly an address or code in another size."""
    step = _SIZE_STEP * lower.line.size
    return abs(upper.line.size - lower.line.size) <= step or (
        not (upper.style.uniform and lower.style.uniform)
        and abs(upper.line.words[-1].size - lower.line.words[0].size) <= step
        and abs(upper.line.size - lower.line.size) <= 3 * step
    )


def pitch_of(upper: Row, lower: Row) -> float:
    return (lower.line.baseline - upper.line.baseline) / lower.line.size
