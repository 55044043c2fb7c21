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

from pagerush.errors import ModelError, PagerushError
from pagerush.export.json import encodable
from pagerush.models import find_family, find_model
from pagerush.models.loading import wanted_weights
from pagerush.profiling.bug_report import bug_report, headline
from pagerush.profiling.folder import ResultFolder
from pagerush.profiling.gpus import require_free_gpu
from pagerush.profiling.passes import SERVER_LOG, Passes
from pagerush.profiling.plan import Plan
from pagerush.profiling.report import Json, build_report
from pagerush.profiling.table import table
from pagerush.profiling.verdict import Verdict
from pagerush.profiling.workload import prepare

_log = logging.getLogger(__name__)
_BUG_REPORT = "report.md"
_MISREAD = 4  # the exit code when every page is complete, and yet the verdict is FAIL


def run(plan: Plan, out: Path | None) -> int:
    started = datetime.now(UTC)
    folder = ResultFolder(out or Path(f"profile-{started.astimezone():%Y%m%d-%H%M%S}"))
    try:
        report = _measure(plan, folder, started)
    except PagerushError as error:
        # Wrong usage and a busy GPU say nothing about the model, unless it was the server that refused.
        if plan.inputs or not (isinstance(error, ModelError) or (folder.path / SERVER_LOG).exists()):
            raise
        _log.error("pagerush: %s", error)
        _conclude(plan, folder, Verdict([str(error)]), None)
        return error.exit_code

    for problem in report["problems"]:
        _log.error("pagerush: %s", problem)
    for name, reason in report["unavailable"].items():
        if plan.against or name != "against_bf16":
            _log.info("%s is n/a: %s", name, reason)
    folder.write("profile.json", json.dumps(report, indent=2, ensure_ascii=False))
    _log.info("wrote %s", folder.path / "profile.json")
    print(encodable(table(report)), flush=True)
    if report["verdict"]:
        _conclude(plan, folder, Verdict(report["verdict"]["reasons"]), report)
    return _exit_code(report)


def _measure(plan: Plan, folder: ResultFolder, started: datetime) -> Json:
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
    return build_report(plan, workload, measurement, gpu_check, started)


def _conclude(plan: Plan, folder: ResultFolder, verdict: Verdict, report: Json | None) -> None:
    """This goes to standard error, since programs read standard output as one table."""
    log = folder.path / SERVER_LOG
    text = bug_report(plan, verdict, report, log.read_text("utf-8", "replace") if log.exists() else "")
    _log.info("\n%s\n", text)
    if log.exists():  # a run that never started a server leaves no folder
        folder.write(_BUG_REPORT, text)
        _log.info("the report above is %s, to paste into a bug report", folder.path / _BUG_REPORT)
    _log.info("%s", headline(plan, verdict, report))


def _exit_code(report: Json) -> int:
    if all(page["status"] == "failed" for page in report["pages"]):
        return 1
    if report["problems"] or report["unreadable"]:
        return 3
    return _MISREAD if report["verdict"] and not report["verdict"]["passed"] else 0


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
