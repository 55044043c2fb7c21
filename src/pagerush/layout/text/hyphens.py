"""Whether a hyphen at a line's end belongs to its word. There is no dictionary, so the page itself is the evidence."""

import re
from collections.abc import Container, Iterable

from pagerush.document.layer import Word
from pagerush.document.scripts import HANGUL
from pagerush.layout.text.addresses import around_hyphen, is_address

HYPHENS = "-\u00ad\u2010"
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})

WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(rf"[^\W\d_]+[{HYPHENS}]\s*\n\s*[^\W\d_]+|[^\W\d_]+\u00ad[^\W\d_]+")
_HEAD = re.compile(r"[^\W\d_]+$")
# English words that begin or end many compounds, and are seldom a syllable of a longer word.
_FIRST_PARTS = re.compile(
    r"well|self|non|cross|half|high|low|long|short|large|small|full|ill|quasi|two|three|five|third|real"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_LAST_PARTS = re.compile(
    r"based|related|specific|oriented|driven|free|known|scale|term|level|dependent|dimensional|friendly|aware|owned"
    r"|making|quality|income|year|old|only|up|of|the|to"
)
_LINKING_WORD = re.compile(r"-(?:of|the|and|to|by)$")  # "state-of-the-art"
SUFFIX = re.compile(
    r"(?:ing|ed|er|ly|[ts]ion|ment|ness|less|ful|ship|hood|ward|wise|[ai]ble|ity|ance|ence|selve)(?:e?s|ly|al)?"
)
_CODE = re.compile(r".*[0-9/].*|[ivxl]+-[ivxl]+")  # or a range of Roman numerals
_AMOUNT = re.compile(r"[0-9][.,][0-9][0-9]$")
_LONGEST = 64  # letters of a word
_CONJUNCTIONS = ("and", "or", "nor", "versus", "und", "oder", "bzw", "sowie")  # "pre- and post-war"
_HANGUL = re.compile(f"[{HANGUL}]+")
# Particles and endings, which are never words by themselves.
_KOREAN_ENDING = re.compile(
    r"[은는을를의에와과로며면고서게다어]|에[서게는도]|에서[는도의]|으로[는서써]?|으[며면나]|로[서써]|부터|까지|[습합입됩]?니다"
    r"|[하되][였었]?(?:다|으며|습니다)"
)


def vocabulary(words: Iterable[Word]) -> frozenset[str]:
    """The whole words of a page, in lower case."""
    text = _BROKEN.sub(" ", "".join(word.text for word in words).lower().replace("\u2010", "-"))
    return frozenset(WORD.findall(text))


def broken_word(last: Word, first: Word) -> tuple[str, str] | None:
    """The letters on either side of the hyphen, if a line's last word ends with one."""
    if not (text := last.text.rstrip()) or text[-1] not in HYPHENS:
        return None
    head = _HEAD.search(text[-_LONGEST:-1].translate(LIGATURES))
    tail = head and WORD.match(first.text.lstrip().translate(LIGATURES))
    return (head[0], tail[0].split("-")[0]) if head and tail else None


def joint(before: str, after: str, known: Container[str]) -> str:
    """What stands for the hyphen and the line break between two words: nothing, a hyphen, or one with a space."""
    head, tail = _HEAD.search(before[-_LONGEST:]), WORD.match(after)
    if is_address(whole := around_hyphen(before, after)):
        return "-"
    if not head or not tail:
        is_minus = _AMOUNT.search(before[-_LONGEST:]) and after[0].isupper()  # "950.00-"
        return "- " if tail and (is_minus or (tail[0] in _CONJUNCTIONS and before[-1].isdigit())) else "-"
    first, last = head[0].lower(), tail[0].lower().split("-")[0]
    if first + last in known:
        return ""
    if tail[0] in _CONJUNCTIONS:
        return "- "
    changes_case = head[0].isupper() != tail[0].isupper() or tail[0].istitle()
    is_code = _CODE.fullmatch(whole) or (head[0].isupper() and not SUFFIX.fullmatch(last))
    is_linked = min(len(first), len(last)) == 1 or _LINKING_WORD.search(before[-_LONGEST:])
    return "-" if changes_case or is_code or is_linked or _is_compound(first, last, known) else ""


def is_broken_korean(before: str, after: str, known: Container[str]) -> bool:
    """Korean has spaces between words, but a line may end at any syllable, and without a hyphen."""
    head, tail = _HANGUL.match(before[-1]) and _HEAD.search(before[-_LONGEST:]), _HANGUL.match(after)
    return bool(head and tail and (head[0] + tail[0] in known or _KOREAN_ENDING.fullmatch(tail[0])))


def _is_compound(first: str, last: str, known: Container[str]) -> bool:
    """Short parts are too often syllables."""
    return bool(
        f"{first}-{last}" in known
        or (_FIRST_PARTS.fullmatch(first) and len(last) > 4)
        or (_LAST_PARTS.fullmatch(last) and len(first) > 3)
        or (min(len(first), len(last)) > 3 and first in known and last in known)
        or (first, last) == ("so", "called")
    )
