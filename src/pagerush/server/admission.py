"""Bounds how many requests are open, and how many bytes they hold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pagerush.server.config import Limits
from pagerush.server.errors import ApiError

_RETRY_SECONDS = 5

# Called with the size of more data, before that data is kept. It raises ApiError if there is no room.
Reserve = Callable[[int], None]


class Admission:
    """Used from the event loop only."""

    def __init__(self, limits: Limits, batch_size: int) -> None:
        self._limits = limits
        self._capacity = batch_size + limits.max_queue
        self.requests = 0
        self.bytes = 0

    def add_place(self) -> None:
        self._capacity += 1

    @contextmanager
    def admit(self) -> Iterator[Reserve]:
        if self.requests >= self._capacity:
            raise _busy(f"{self.requests} requests are open", "--max-queue")
        held = 0

        def reserve(size: int) -> None:
            nonlocal held
            self.check_size(held + size)
            if self.bytes + size > self._limits.max_queue_mb * 2**20:
                raise _busy(f"open requests hold {self.bytes // 2**20} MiB", "--max-queue-mb")
            held += size
            self.bytes += size

        self.requests += 1
        try:
            yield reserve
        finally:
            self.requests -= 1
            self.bytes -= held

    def check_size(self, size: int) -> None:
        if size > (limit := self._limits.max_body_mb) * 2**20:
            message = f"the request and its files exceed {limit} MiB; send less, or raise --max-body-mb"
            raise ApiError(413, "request_too_large", message)


def _busy(cause: str, flag: str) -> ApiError:
    message = f"the queue is full ({cause}); try again later, or raise {flag}"
    return ApiError(429, "queue_full", message, headers={"Retry-After": str(_RETRY_SECONDS)})
