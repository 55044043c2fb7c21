"""Counts wrong characters, leaving out differences that are a matter of layout or typography."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from pagerush.document.blocks import FURNITURE, Block

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("•◦‣⁃▪▫●○■□\u00ad\u200b\ufeff", "")
)
_PLAIN_BULLET = re.compile(r"^[ \t]*[-*·][ \t]", re.MULTILINE)
_DOT_LEADER = re.compile(r"[.·]{3,}")
_OWN_NUMBER = re.compile(r"(\(?([\d.]+|\w|[ivxIVX]+)[.)]|\[\w+\])(\s|$)")


@dataclass(frozen=True)
class Score:
    errors: int  # characters inserted, dropped or replaced
    characters: int  # in the expected text


def score(text: str, expected: str) -> Score:
    text, expected = normalise(text), normalise(expected)
    return Score(Levenshtein.distance(text, expected), len(expected))


def normalise(text: str) -> str:
    text = _PLAIN_BULLET.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    return _DOT_LEADER.sub("", "".join(text.split()))


def body_text(blocks: Sequence[Block]) -> str:
    """The page's words in reading order, without running headers and what is inside pictures."""
    return "\n".join(_lines(blocks))


def _lines(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        chart_data = block.label == "table" and block.parent is not None and blocks[block.parent].label == "picture"
        if chart_data or block.read_as in (*FURNITURE, "picture"):
            continue
        text = " ".join(cell.text for cell in block.cells) or "".join(
            " " * (index > 0 and not run.attached) + run.text for index, run in enumerate(block.pieces)
        )
        # A model may give a list's numbers as structure, but on the page they are text.
        as_written = block.number is None or _OWN_NUMBER.match(text) or text.startswith(f"{block.number} ")
        yield text if as_written else f"{block.number}. {text}"
