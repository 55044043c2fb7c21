"""A `pagerush serve` of our own, in a process of its own."""

import logging
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from pagerush.errors import ModelError, UsageError
from pagerush.pages.limits import MAX_PAGE_PIXELS
from pagerush.profiling.plan import Plan

HOST = "127.0.0.1"

_log = logging.getLogger(__name__)
_LISTENING = re.compile(rf"listening on http://{re.escape(HOST)}:(\d+)\D")
_REMINDER_SECONDS = 30
_STOP_SECONDS = 5
_WINDOWS_CRASH = 0xC0000000  # exit codes from here on stand where other systems have signals
# The only client is this program, so the limits need only admit every page that `convert` would take.
_PAGE_MB = 4 * MAX_PAGE_PIXELS // 2**20 + 16  # three bytes a pixel, in base64


class Server:
    """A server that is ready for requests."""

    def __init__(self, process: subprocess.Popen[bytes], command: list[str], key: str, log: Path, plan: Plan) -> None:
        self._process = process
        self._log = log
        self.command = command
        self.key = key
        self.pid = process.pid
        start = time.perf_counter()
        self.port = self._wait(start, plan.ready_seconds)
        self.ready_seconds = time.perf_counter() - start
        model = re.escape(plan.settings.model)
        loaded = re.search(rf"^{model} on (.+), (\S+) weights$", self._read_log(), re.MULTILINE)
        self.device: str | None = loaded[1] if loaded else None
        self.weights: str | None = loaded[2] if loaded else None  # what `auto` came to

    def death(self, patience: float = 0) -> str | None:
        """Why the server has stopped, or None if it still runs after `patience` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if (code := self._process.returncode) is None:
            return None
        if code < 0:
            hint = ", perhaps for lack of memory" * (-code == signal.SIGKILL)
            return f"it was ended by signal {-code}{hint}"
        if code >= _WINDOWS_CRASH:
            return f"it crashed with status 0x{code:X}"
        last = self._read_log().strip().rpartition("\n")[2]
        return last.removeprefix("pagerush: ") if code and last else f"it exited with code {code}"

    def _wait(self, start: float, patience: float | None) -> int:
        """By default there is no deadline: loading takes minutes on some disks, and a server that fails exits."""
        reminder = start + _REMINDER_SECONDS
        while not (listening := _LISTENING.search(self._read_log())):
            if cause := self.death(patience=0.02):
                kind = UsageError if self._process.returncode == UsageError.exit_code else ModelError
                raise kind(f"the server did not start: {cause} (log: {self._log})")
            if patience and time.perf_counter() > start + patience:
                raise ModelError(
                    f"the server was not ready in {patience:g} s; raise --ready-timeout-s (log: {self._log})"
                )
            if time.perf_counter() > reminder:
                _log.info("the server is still starting; its log is %s", self._log)
                reminder += _REMINDER_SECONDS
        return int(listening[1])

    def _read_log(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")


@contextmanager
def running_server(plan: Plan, log: BinaryIO) -> Iterator[Server]:
    options = asdict(plan.settings) | {
        "read": "model",  # so that it is loaded before the timing starts
        "draft": plan.options.draft,
        "mode": plan.options.mode,
        "host": HOST,
        "port": plan.port,
        "max_body_mb": _PAGE_MB,
        "max_queue_mb": _PAGE_MB * (plan.settings.max_batch_size + 1),
        "shutdown_timeout": 0,
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]
    # A new key replaces any that the user has exported, and keeps other clients out of the measurement.
    key = secrets.token_hex(16)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "pagerush.cli.tether", "serve", *flags],
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        # The fault handler logs where a kernel or a driver crashed.
        env=os.environ | {"PAGERUSH_API_KEY": key, "PYTHONIOENCODING": "utf-8", "PYTHONFAULTHANDLER": "1"},
    ) as process:
        try:
            yield Server(process, ["pagerush", "serve", *flags], key, Path(log.name), plan)
        finally:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
