"""One run, from the plan to the report and an exit code."""

import json
import logging
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from types import FrameType

from pagerush.export.json import encodable
from pagerush.models import find_family, find_model
from pagerush.models.loading import wanted_weights
from pagerush.profiling.folder import ResultFolder
from pagerush.profiling.gpus import require_free_gpu
from pagerush.profiling.passes import Passes
from pagerush.profiling.plan import Plan
from pagerush.profiling.report import build_report
from pagerush.profiling.table import table
from pagerush.profiling.workload import prepare

_log = logging.getLogger(__name__)


def run(plan: Plan, out: Path | None) -> int:
    started = datetime.now(UTC)
    folder = ResultFolder(out or Path(f"profile-{started.astimezone():%Y%m%d-%H%M%S}"))
    with _signals_as_exits(), tempfile.TemporaryDirectory(prefix="pagerush-") as scratch:
        settings = plan.settings
        family = find_family(settings.model, settings.revision)
        family.check_mode(plan.options.mode)
        plan = replace(plan, options=replace(plan.options, dpi=plan.options.dpi or family.dpi))
        _log.info("rendering the pages")
        workload = prepare(plan.inputs, plan.options, Path(scratch))
        # This downloads the model if need be: here its progress shows, and it stays out of the server's figures.
        for weights in filter(None, (settings.weights, plan.against)):
            find_model(settings.model, settings.revision, wanted_weights(weights))
        gpu_check = require_free_gpu(plan.settings)
        measurement = Passes(plan, workload.pages, folder).run()

    report = build_report(plan, workload, measurement, gpu_check, started)
    for problem in report["problems"]:
        _log.error("pagerush: %s", problem)
    for name, reason in report["unavailable"].items():
        if plan.against or name != "against_bf16":
            _log.info("%s is n/a: %s", name, reason)
    folder.write("profile.json", json.dumps(report, indent=2, ensure_ascii=False))
    _log.info("wrote %s", folder.path / "profile.json")
    print(encodable(table(report)))
    if not any(reply.answered for reply in measurement.replies):
        return 1
    return 3 if report["problems"] or workload.unreadable else 0


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that the server is stopped on the way."""

    def leave(number: int, frame: FrameType | None) -> None:
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores one
    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
