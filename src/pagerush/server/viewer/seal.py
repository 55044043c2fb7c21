"""A finished page as a string that the browser keeps, and hands back once the server has forgotten the page.

It is signed, since the writers trust what they are given. The key is kept in the cache, so that it outlasts a restart.
"""

import base64
import hmac
import os
import secrets
import threading
import zlib
from contextlib import suppress

from pagerush.export.results import PageResult
from pagerush.server.errors import ApiError
from pagerush.store.pages import dumped, loaded
from pagerush.system.cache import cache_folder

_KEY_BYTES = 32


class Seal:
    def __init__(self) -> None:
        self._key, self._lock = b"", threading.Lock()

    def close(self, page: PageResult) -> str:
        content = base64.b64encode(zlib.compress(dumped(page), 1))
        return f"{self._signature(content).decode()}.{content.decode()}"

    def open(self, sealed: str) -> PageResult:
        signature, _, content = sealed.encode().partition(b".")
        if not hmac.compare_digest(signature, self._signature(content)):
            message = "these pages were read by another server, or its cache has been cleared; convert the file again"
            raise ApiError(400, "invalid_value", message, param="sealed")
        return loaded(zlib.decompress(base64.b64decode(content)))

    def _signature(self, content: bytes) -> bytes:
        with self._lock:
            self._key = self._key or _lasting_key()
        return base64.b64encode(hmac.digest(self._key, content, "sha256"))


def _lasting_key() -> bytes:
    """Or a new one, where the cache is off or cannot be written."""
    key = secrets.token_bytes(_KEY_BYTES)
    if folder := cache_folder():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with open(folder / "viewer.key", "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                if file.tell() < _KEY_BYTES:  # servers that start together all append, and all read the first one
                    file.write(key)
                file.seek(0)
                return file.read(_KEY_BYTES)
    return key
