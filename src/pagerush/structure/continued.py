"""The words with which a page says that a table or a listing goes on."""

import re

from pagerush.layout import markers

_CONTINUED = (
    r"continued|continues|continuation|concluded|cont['’]?d\.?|cont\.|fortsetzung|fortgesetzt|suite|continuación"
    r"|continuação|continua|segue|devamı?|продолжение|续表?|続き|계속"
)
_ELSEWHERE = r"(?: (?:on|from|overleaf|auf|von)\b[\w .]{0,24})?"
_NOTICE = re.compile(
    rf"(?:^|[(\[（,.:–—-] ?|[0-9] |^table )(?:{_CONTINUED}){_ELSEWHERE}[ .…]*[)\]）]?[ .:…]*$", re.IGNORECASE
)
_LONGEST = 200  # characters


def says_continued(text: str) -> bool:
    """Such as "Table 2 (continued)" or "Continued on next page"."""
    if len(text) > _LONGEST:
        return False
    number = markers.CAPTION.match(text)
    after_number = number and re.match(rf"[ .:(–—-]*(?:{_CONTINUED})(?:[).:]|$)", text[number.end() :], re.IGNORECASE)
    return bool(after_number or _NOTICE.search(text))


def caption_number(text: str) -> str | None:
    number = markers.CAPTION.match(text)
    return number and "".join(number[0].casefold().split())
