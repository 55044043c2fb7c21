"""The passes over the pages: the timed one, and those that it is compared with."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pagerush.errors import PagerushError
from pagerush.models import parse_reply
from pagerush.profiling.client import Client
from pagerush.profiling.figures import Missing
from pagerush.profiling.folder import ResultFolder
from pagerush.profiling.load import LoadMeter, warn_if_busy
from pagerush.profiling.memory import MemoryWatch, Peak
from pagerush.profiling.plan import Plan
from pagerush.profiling.replies import Reply
from pagerush.profiling.server import Server, running_server
from pagerush.profiling.workload import InputPage, warm_up_page

_log = logging.getLogger(__name__)
_WARM_UP_TOKENS = 8
SERVER_LOG = "serve.log"


@dataclass(frozen=True)
class Measurement:
    server: Server
    concurrency: int  # no more than there are pages
    replies: list[Reply]
    alone: list[Reply] | Missing
    bf16: list[Reply] | Missing
    peak: Peak | None
    others_before: float | None  # cores that other processes kept busy
    others_during: float | None
    failures: list[str]  # of whole passes


class Passes:
    """Each pass's Markdown is written as soon as the pass ends."""

    def __init__(self, plan: Plan, pages: Sequence[InputPage], folder: ResultFolder) -> None:
        self._plan = plan
        self._pages = pages
        self._folder = folder
        self._concurrency = min(plan.concurrency, len(pages))
        self._failures: list[str] = []

    def run(self) -> Measurement:
        before = LoadMeter().cores()
        warn_if_busy(before, "before the run")
        with self._server(self._plan.settings.weights, SERVER_LOG) as server:
            client = Client(server)
            with MemoryWatch(server.pid) as memory:
                _log.info("warming up")
                client.read(warm_up_page(self._pages[0]), _WARM_UP_TOKENS)
                _log.info("timing %d page(s), %d at a time", len(self._pages), self._concurrency)
                load = LoadMeter(server.pid)
                replies = client.read_all(self._pages, self._concurrency, self._plan.options.max_tokens)
                during = load.cores()
            warn_if_busy(during, "during the run")
            replies = self._keep(replies, "pages")
            alone = self._alone(server, client)
        bf16 = self._unquantised(server.weights)
        return Measurement(server, self._concurrency, replies, alone, bf16, memory.peak, before, during, self._failures)

    def _alone(self, server: Server, client: Client) -> list[Reply] | Missing:
        if self._concurrency == 1:
            return Missing("the pages already went one at a time, so there is nothing to compare")
        if cause := server.death():
            return self._fail(f"the server stopped before the pages could go one at a time: {cause}")
        _log.info("sending them again, one at a time")
        return self._keep(client.read_all(self._pages, 1, self._plan.options.max_tokens), "alone")

    def _unquantised(self, measured_weights: str | None) -> list[Reply] | Missing:
        if not self._plan.against:
            return Missing("it was not asked for; add --against bf16")
        if measured_weights == "bf16":
            return Missing("--weights auto came to bf16, so there is nothing to compare")
        try:
            with self._server("bf16", "serve-bf16.log") as server:
                replies = Client(server).read_all(self._pages, self._concurrency, self._plan.options.max_tokens)
        except PagerushError as error:  # larger weights may not fit, which is no reason to lose the other figures
            return self._fail(f"with bf16 weights, {error}")
        return self._keep(replies, "bf16")

    @contextmanager
    def _server(self, weights: str, log_name: str) -> Iterator[Server]:
        plan = replace(self._plan, settings=replace(self._plan.settings, weights=weights), against=None)
        with self._folder.create(log_name) as log:
            _log.info("starting a server with %s weights", weights)
            with running_server(plan, log) as server:
                yield server

    def _keep(self, replies: Sequence[Reply], subfolder: str) -> list[Reply]:
        settings, parsed = self._plan.settings, []
        for page, reply in zip(self._pages, replies, strict=True):
            parsed.append(replace(reply, blocks=parse_reply(settings.model, reply.raw, *page.size, settings.revision)))
            self._folder.write(f"{subfolder}/{page.name}.md", parsed[-1].markdown(page.number))
        return parsed

    def _fail(self, problem: str) -> Missing:
        self._failures.append(problem)
        return Missing(problem)
