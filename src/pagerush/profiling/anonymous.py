"""Takes the user's name, home folder, host name and secrets out of text that is to be shared."""

import getpass
import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_SECRET_VARIABLE = re.compile(r"TOKEN|KEY|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)
# Shorter values of such variables are switches, as in TOKENIZERS_PARALLELISM=false.
_SHORTEST_SECRET = 6
_SECRET_FORMS = (
    r"(?<=://)[^/\s]+(?=@)",  # a proxy's user and password
    r"(?<=\?)[\w-]+=[^\s'\")]+",  # a download's signature
    r"(?<=Bearer )\S+",
    r"\bhf_[A-Za-z0-9]{20,}",
)
_SEPARATOR = r"[\\/]+"  # Python doubles a backslash when it quotes a path
# Anyone's, since a mounted or shortened home folder need not spell the user's name.
_HOME = rf"(?<![\w.~])(?:[A-Z]:)?{_SEPARATOR}(?:home|Users){_SEPARATOR}[^\\/\s'\"]+"


def anonymous(text: str) -> str:
    secrets = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    secrets = _longest_first(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
    text = re.sub("|".join([*map(re.escape, secrets), *_SECRET_FORMS]), "[secret]", text)
    with suppress(RuntimeError):  # there is no home folder
        if (home := Path.home()).name:  # in some containers it is the root
            own = _SEPARATOR.join(map(re.escape, re.split(_SEPARATOR, str(home))))
            text = re.sub(rf"{own}(?![\w-])", "~", text, flags=re.IGNORECASE)
    text = re.sub(_HOME, "~", text)
    host = platform.node()
    marks = {host: "[host]", host.partition(".")[0]: "[host]", _user(): "[user]"}
    for name in _longest_first(filter(None, marks)):
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", marks[name], text, flags=re.IGNORECASE)
    return text


def _longest_first(texts: Iterable[str]) -> list[str]:
    """So that one which holds another is taken out whole."""
    return sorted(texts, key=len, reverse=True)


def _user() -> str:
    with suppress(ImportError, KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""
