"""The words with which a page says that a table or a listing goes on."""

import re
from collections.abc import Sequence

from pagerush.layout.text import markers

_CONTINUED = (
    r"continued|continues|continuation|cont['’]?d\.?|fortsetzung|fortgesetzt|continuación|continuação|devamı"
    r"|продолжение|续表?|続き|계속"
)
# These have other meanings too, so they count only in brackets or after a caption's number.
_AMBIGUOUS = r"concluded|cont\.|suite|continua|segue|devam"
_ELSEWHERE = (
    r" (?:overleaf|(?:on|from|auf|von) (?:the |der )?"
    r"(?:(?:next|following|previous|preceding|prior|last|nächste[nr]|vorherige[nr]|vorige[nr]) (?:page|column|seite)"
    r"|(?:page|seite) (?P<page>[0-9]{1,4})))"
)
_NOTICE = re.compile(
    rf"(?:^|(?P<bracket>[(\[（]) ?|(?<=[,.:–—…-]) ?|(?<=[0-9IVX]) |^table )(?:{_CONTINUED}|(?P<ambiguous>{_AMBIGUOUS}))"
    rf"(?P<elsewhere>{_ELSEWHERE})?(?: ?[)\]）]|[ .…]*$|[.:] )",
    re.IGNORECASE,
)
# Numbers keep their signs, and symbols such as % and € count. Other punctuation only separates.
_TERM = re.compile(r"[-−–]?[0-9]+(?:[.,][0-9]+)*|[^\W\d_]+|[^\w\s.,:;()\[\]（）–—…-]")
_LONGEST = 400  # characters
_LONGEST_UNIT = 3  # letters: case matters in "mW" and "MW"


def says_continued(text: str, titles: Sequence[str]) -> bool:
    """Whether it is a notice such as "Table 2 (continued)". Its other words must be those of one of the titles."""
    if not (found := _notice(text)):
        return False
    parts = [
        " ".join(["", *terms, ""]) for part in (text[: found.start()], text[found.end() :]) if (terms := _terms(part))
    ]
    number = _caption_number(text)
    own = [" ".join(["", *_terms(title), ""]) for title in titles if number in (None, _caption_number(title))]
    return not parts or any(all(part in title for part in parts) for title in own)


def has_notice(text: str) -> bool:
    return _notice(text) is not None


def names_a_page(text: str) -> bool:
    """Whether it is a notice such as "Continued on page 12", whose number is nowhere else."""
    return bool((found := _notice(text)) and found["page"])


def is_about_the_break(text: str) -> bool:
    """Whether the notice names a page or a table. A bare "Continued" may be the value of a cell."""
    return bool((found := _notice(text)) and (found["elsewhere"] or _caption_number(text)))


def without_notice(text: str) -> str:
    """A column's heading without the notice at its end, as in "Part (continued)"."""
    found = _notice(text)
    return text[: found.start()].rstrip(" ,:–—-") if found and found.end() == len(text) and not found["page"] else text


def repeats_caption(text: str, caption: str) -> bool:
    """Whether it is that numbered caption again, whole or only its number."""
    number = markers.CAPTION.match(caption)
    return number is not None and _terms(text) in (_terms(caption), _terms(number[0]))


def _notice(text: str) -> re.Match[str] | None:
    found = _NOTICE.search(text) if len(text) <= _LONGEST else None
    if found and found["ambiguous"] and not (found["bracket"] or found["elsewhere"] or _caption_number(text)):
        return None
    return found


def _terms(text: str) -> list[str]:
    return [term.casefold() if len(term) > _LONGEST_UNIT else term for term in _TERM.findall(text)]


def _caption_number(text: str) -> str | None:
    number = markers.CAPTION.match(text)
    return number and "".join(number[0].casefold().split())
