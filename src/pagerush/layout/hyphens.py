"""Whether a hyphen at a line's end belongs to its word. There is no dictionary, so the page itself is the evidence."""

import re
from collections.abc import Iterable

from pagerush.pages.layer import Word

HYPHENS = "-\u00ad\u2010"

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(rf"[^\W\d_]+[{HYPHENS}]\s*\n\s*[^\W\d_]+|[^\W\d_]+\u00ad[^\W\d_]+")
_HEAD = re.compile(r"[^\W\d_]+$")
# English words that begin or end many compounds, and are seldom a syllable of a longer word.
_FIRST_PARTS = re.compile(
    r"well|self|non|cross|half|high|low|long|short|large|small|full|ill|so|quasi|two|three|five|third|real"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_LAST_PARTS = re.compile(
    r"based|related|specific|oriented|driven|free|known|scale|term|level|dependent|dimensional|friendly|aware|owned"
    r"|making|quality|income|year|old|up|of|the|to"
)
_CONJUNCTIONS = ("and", "or", "und", "oder")  # "pre- and post-war"


def vocabulary(words: Iterable[Word]) -> frozenset[str]:
    """The whole words of a page, in lower case."""
    text = _BROKEN.sub(" ", "".join(word.text for word in words).lower().replace("\u2010", "-"))
    return frozenset(_WORD.findall(text))


def joint(before: str, after: str, known: frozenset[str]) -> str:
    """What stands for the hyphen and the line break between two words: nothing, a hyphen, or one with a space."""
    head, tail = _HEAD.search(before[-64:]), _WORD.match(after)
    if not head or not tail:
        return "-"
    first, last = head[0].lower(), tail[0].lower().split("-")[0]
    if first + last in known:
        return ""
    if last in _CONJUNCTIONS and "-" not in tail[0]:
        return "- "
    changes_case = head[0].isupper() != tail[0].isupper() if len(first) > 1 else True
    is_compound = (
        f"{first}-{last}" in known
        or changes_case
        or tail[0].istitle()
        or "://" in before
        or (_FIRST_PARTS.fullmatch(first) is not None and ((len(first) > 2 and len(last) > 4) or last == "called"))
        or (_LAST_PARTS.fullmatch(last) is not None and len(first) > 3)
        or (min(len(first), len(last)) > 3 and first in known and last in known)
    )
    return "-" if is_compound else ""
