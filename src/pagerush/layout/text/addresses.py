"""Addresses, paths and codes that a line's end cuts. Each of their characters counts, and they hold no space."""

import re

LONGEST = 256  # characters on either side of the cut that are looked at
_STRETCH = re.compile(r"[\w.@/\\~:%+=&?#\u2010-]*")
_CLOSING = re.compile(r"[.:?]+[0-9]{0,3}$")  # a sentence's end, with the number of a note
_ADDRESS = re.compile(
    r"[@\\_=]|://|^www\.|^(?:~|\.{0,2})/|/.*/|^--"
    r"|[^\W_]{2}\.[a-z][a-z0-9]{1,7}(?![^/:?#])"  # a domain, or a file's name
)
_URL = re.compile(r"https?:|ftp:|www\.")
_OPEN_MAILBOX = re.compile(r"\w@(?:[\w-]+\.)*$")
_MAILBOX = re.compile(r"[\w.+-]*@[\w-]+\.\w")
_OPEN_PATH = re.compile(r"(?:[A-Za-z]:|\\)\\(?:\S*\\)?$")
# An address may end with a slash, and the sentence go on with one of these.
_NEXT_WORD = re.compile(r"an?|and|as|at|by|for|from|if|in|is|on|or|the|to|was|where|which|with|und|oder|et|ou", re.I)


def around_hyphen(before: str, after: str) -> str:
    """What is written without a space on both sides of a hyphen between the two, less the sentence's punctuation."""
    head, tail = _STRETCH.match(before[: -LONGEST - 1 : -1]), _STRETCH.match(after[:LONGEST])
    return _CLOSING.sub("", f"{head[0][::-1] if head else ''}-{tail[0] if tail else ''}")


def is_address(text: str) -> bool:
    """An e-mail address, a URL, a path, or a name from a program."""
    return bool(_ADDRESS.search(text))


def is_online(address: str) -> bool:
    """An e-mail address or a URL, of which two may differ by nothing but a hyphen."""
    return "@" in address or bool(_URL.search(address))


def has_ended(before: str, after: str) -> bool:
    """Whether a URL is whole although a slash ends it."""
    is_url = before.endswith("/") and not before.endswith("//") and _URL.search(before[-LONGEST:])
    return bool(is_url and (_URL.match(after) or _NEXT_WORD.fullmatch(after)))


def goes_on(before: str, after: str) -> bool:
    """Whether a line's last word and the next one's first are parts of one address."""
    before, after = before[-LONGEST:], after[:LONGEST]
    if before.endswith(".") and (not after[0].islower() or _URL.match(after) or _MAILBOX.match(after)):
        return before.endswith("www.")
    if _URL.search(before):
        is_cut = before[-1] in "/._=?&%#-" or before.endswith(("http:", "https:")) or re.match(r"[/._?&#%]\w", after)
        return bool(is_cut) and not has_ended(before, after)
    if _MAILBOX.match(after):
        return before[-1].isalnum() if after[0] in "@._" else len(before) > 1 and before[-1] in "_+"
    is_domain_cut = "@" in before[1:] and re.match(r"\.[a-z]", after)
    is_path_cut = _OPEN_PATH.search(before) and not _NEXT_WORD.fullmatch(after)
    return bool(_OPEN_MAILBOX.search(before) or is_domain_cut or is_path_cut)
