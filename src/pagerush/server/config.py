"""What the operator decides about a server."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

from pagerush.errors import UsageError


@dataclass(frozen=True)
class Limits:
    max_body_mb: int = 64  # one request, with all that its URLs name
    max_queue_mb: int = 1024  # all open requests together
    max_queue: int = 256  # open requests beyond the batch
    max_images: int = 32
    max_pixels: int = 100_000_000  # a request's images together
    max_pages: int = 200
    max_upload_mb: int = 512  # all stored uploads together
    upload_seconds: float = 3600
    render_timeout: float = 120

    def __post_init__(self) -> None:
        for name in (limit.name for limit in fields(self)):
            least = 0 if name == "max_queue" else 1
            if not least <= (value := getattr(self, name)) < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be {least} or more, not {value}")
        if self.max_queue_mb < self.max_body_mb:
            raise UsageError(f"--max-queue-mb must be at least --max-body-mb, which is {self.max_body_mb}")


@dataclass(frozen=True)
class ServerConfig:
    model_name: str = "granite-docling"
    host: str = "127.0.0.1"
    port: int = 8010
    api_key: str | None = field(default=None, repr=False)
    draft: str = "auto"  # for requests that name none
    mode: str | None = None  # likewise
    allowed_hosts: Sequence[str] = ()
    allow_remote_urls: bool = False
    local_folder: Path | None = None
    limits: Limits = Limits()
    shutdown_seconds: float = 20  # within the 30 s that Kubernetes allows
    keep_alive_seconds: float = 5
    upload_pause_seconds: float = 60
    fetch_seconds: float = 30
    layout: str | None = None  # the detector, where whole documents are read by regions

    def __post_init__(self) -> None:
        from pagerush.engine.request import DRAFTS

        if self.draft not in DRAFTS:
            raise UsageError(f"--draft must be one of {', '.join(DRAFTS)}, not {self.draft!r}")
        if not 0 <= self.port <= 65535:
            raise UsageError(f"--port must be from 0 to 65535, not {self.port}")
        # An unset shell variable gives an empty key, which must not quietly mean an open server.
        if self.api_key is not None and not (self.api_key.isprintable() and self.api_key.split() == [self.api_key]):
            raise UsageError("--api-key must be printable text without spaces, and not empty")
        if self.local_folder is not None and not self.local_folder.is_dir():
            raise UsageError(f"--allow-local-files needs a folder, and {self.local_folder} is not one")
        if not 0 <= self.shutdown_seconds < math.inf:
            raise UsageError(f"--shutdown-timeout must be 0 or more, not {self.shutdown_seconds}")
