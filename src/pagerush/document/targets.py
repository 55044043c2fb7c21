"""Where a link may lead: to the web, to a mailbox, or to a place in the document itself."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

_WEB = re.compile(r"https?://[^/?#]|mailto:.", re.IGNORECASE)
_LONGEST = 2000  # characters, which is what browsers and servers can be relied on to take
_KEPT = "%/:?#[]@!$&'()*+,;="  # what has a meaning in an address; anything else but letters and digits is encoded
_DESTINATION = re.compile(r"#page=([0-9]{1,9})(?:&zoom=100,([0-9]{1,9}),([0-9]{1,9}))?(?:&nameddest=(.+))?")
_ANCHOR = re.compile(r"#(?:[\w-]|[^\x00-\xa0\s])+")


class Destination(NamedTuple):
    """A place in the document, in points from the top left of a page."""

    page: int
    left: int = 0
    top: int | None = None
    name: str = ""  # where there is no `top`

    def __str__(self) -> str:
        """As PDF viewers take it after a file's address."""
        place = "" if self.top is None else f"&zoom=100,{self.left},{self.top}"
        return f"#page={self.page}{place}" + (self.name and f"&nameddest={quote(self.name, errors='replace')}")


def web_target(address: str) -> str | None:
    """As an http, https or mailto address in printable ASCII without spaces, quotes or angle brackets, if it is one."""
    address = re.sub(r"[\t\r\n]", "", address).strip()
    target = quoted_address(address)
    return target if _WEB.match(target) and len(address) <= _LONGEST else None


def quoted_address(address: str) -> str:
    return quote(f"http://{address}" if address.lower().startswith("www.") else address, _KEPT, errors="replace")


def destination_of(target: str | None) -> Destination | None:
    if not (found := _DESTINATION.fullmatch(target or "")):
        return None
    return Destination(int(found[1]), int(found[2] or 0), int(found[3]) if found[3] else None, unquote(found[4] or ""))


def written_target(target: str | None) -> str | None:
    """What Markdown and HTML link to. A `Destination` is nothing to them, until it has become an anchor."""
    return target if not target or _ANCHOR.fullmatch(target) else web_target(target)
