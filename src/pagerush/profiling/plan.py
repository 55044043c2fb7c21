"""What to measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pagerush.errors import UsageError
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.server import ServerConfig


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[Path]  # none means the bundled pages
    settings: Settings
    options: Options
    concurrency: int
    against: str | None = None
    port: int = 0
    ready_seconds: float | None = None

    def __post_init__(self) -> None:
        batch = self.settings.max_batch_size
        if self.concurrency < 1:
            raise UsageError(f"--concurrency must be 1 or more, not {self.concurrency}")
        if self.concurrency > batch:
            raise UsageError(
                f"--concurrency {self.concurrency} exceeds the batch size, {batch}, so pages would only wait in line; "
                "lower it, or raise --max-batch-size"
            )
        if self.against not in (None, "bf16"):
            raise UsageError(f"--against must be bf16, not {self.against!r}")
        if self.against == self.settings.weights:
            raise UsageError("--against bf16 would compare --weights bf16 with itself; leave one of them out")
        if self.ready_seconds is not None and not self.ready_seconds > 0:
            raise UsageError(f"--ready-timeout-s must be more than 0, not {self.ready_seconds}")
        ServerConfig(port=self.port)  # so that a wrong port does not wait for a download
