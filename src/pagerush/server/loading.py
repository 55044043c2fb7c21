"""The server's engine, which is either given or loaded when a request first needs it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from pagerush.engine import Engine, check_draft
from pagerush.engine.worker import Worker
from pagerush.errors import PagerushError
from pagerush.models import Model, find_family
from pagerush.options.settings import Settings
from pagerush.server.checkpoint import check_settings, context_length
from pagerush.server.config import ServerConfig
from pagerush.server.errors import ApiError
from pagerush.server.places import Places

_log = logging.getLogger(__name__)
_THREAD_NAME = "pagerush-load"


def is_loading() -> bool:
    """Whether a server in this process is loading a model, which goes on after that server has stopped."""
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


class EngineLoader:
    """`worker` is None until there is an engine. Any thread may read it, and the rest is for the event loop."""

    def __init__(self, source: Engine | Settings, config: ServerConfig) -> None:
        self._source, self._draft = source, config.draft
        self._attempt: asyncio.Future[Worker | str] | None = None  # the latest, which may end in a failure's cause
        self.batch_size = source.max_batch_size
        # A GPU's default batch is known only once the model has loaded. These are called for each place that it adds.
        self.on_new_place: list[Callable[[], None]] = []
        self.worker: Worker | None = None
        self.family: type[Model]
        if isinstance(source, Settings):
            check_settings(source, config.draft)
            self.family = find_family(source.model, source.revision)
        else:
            check_draft(source.model, config.draft)
            self.family, self.worker = type(source.model), Worker(source)
        self.family.check_mode(config.mode)

    @property
    def engine(self) -> Engine | None:
        return self.worker.engine if self.worker else None

    def places(self, spare: int = 0) -> Places:
        """One for each place in the batch, and so many more."""
        places = Places(self.batch_size + spare)
        self.on_new_place.append(places.add)
        return places

    def start(self) -> None:
        if self.worker:
            self.worker.start()

    def stop(self) -> None:
        if self.worker:
            self.worker.stop()

    async def context(self) -> int | None:
        """The model's context in tokens, if that can be known without loading or downloading anything."""
        source = self.engine or self._source
        return await asyncio.to_thread(context_length, source) if isinstance(source, Settings) else source.model.context

    async def load(self) -> Worker:
        """Requests that come during an attempt share its outcome. After a failure, the next one tries again."""
        if self.worker:
            return self.worker
        if self._attempt is None or self._attempt.done():
            self._attempt = asyncio.get_running_loop().create_future()
            # A daemon, so that the process need not finish a download before it exits.
            threading.Thread(target=self._try, args=(self._attempt,), name=_THREAD_NAME, daemon=True).start()
        if isinstance(outcome := await asyncio.shield(self._attempt), str):
            raise ApiError(503, "model_unavailable", f"this request needs the model, which did not load: {outcome}")
        return outcome

    def _try(self, attempt: asyncio.Future[Worker | str]) -> None:
        outcome: Engine | BaseException
        try:
            _log.info("loading the model, which a request needs")
            outcome = self._source.load() if isinstance(self._source, Settings) else self._source
            check_draft(outcome.model, self._draft)
        except BaseException as error:  # a Rust library's panic is no Exception
            outcome = error
        with suppress(RuntimeError):  # the loop has closed
            attempt.get_loop().call_soon_threadsafe(self._finish, attempt, outcome)

    def _finish(self, attempt: asyncio.Future[Worker | str], outcome: Engine | BaseException) -> None:
        if isinstance(outcome, BaseException):
            foreseen = isinstance(outcome, PagerushError)
            cause = str(outcome) if foreseen else f"internal error ({type(outcome).__name__}); see the server's log"
            _log.error("the model did not load: %s", cause, exc_info=None if foreseen else outcome)
            attempt.set_result(cause)
        else:
            (worker := Worker(outcome)).start()
            self.worker = worker
            while self.batch_size < outcome.max_batch_size:
                self.batch_size += 1
                for notify in self.on_new_place:
                    notify()
            attempt.set_result(worker)
