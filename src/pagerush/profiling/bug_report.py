"""A run on the bundled pages as Markdown to paste into a bug report.

Whatever the user, a library or the model wrote goes through `anonymous`.
"""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import indent

from pagerush.backends.devices import find_gpu
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.profiling.anonymous import anonymous
from pagerush.profiling.host import describe_host, versions
from pagerush.profiling.plan import Plan
from pagerush.profiling.report import REPORTED_OPTIONS, Json
from pagerush.profiling.table import table
from pagerush.profiling.verdict import MOST_ERRORS, Verdict

_LOG_LINES = 40  # enough for a traceback from a back end up to the engine
_LINE_CHARACTERS = 300  # so that a compiler's output keeps the report within what a bug tracker takes


def headline(plan: Plan, verdict: Verdict, report: Json | None) -> str:
    """It names the device, since `--devices auto` may have fallen back to the CPU."""
    subject = plan.settings.model
    if report and report["server"]["device"]:
        subject += f" on {report['server']['device']}, {report['server']['weights']} weights"
    if report and verdict.passed:
        outcome = f"{len(report['pages'])} pages read, with {report['figures']['character_error_rate']:.2%} CER"
    else:
        first, *rest = verdict.reasons
        outcome = first + f" (and {len(rest)} more)" * bool(rest)
    return f"{verdict.word}: {anonymous(f'{subject}: {outcome}')}"


def bug_report(plan: Plan, verdict: Verdict, report: Json | None, log: str) -> str:
    """`report` is None for a run that ended before any page was sent."""
    parts = [f"### pagerush profile: {verdict.word}", _code(anonymous(_command(plan))), "\n".join(_machine())]
    if verdict.reasons:
        parts += ["Why it failed:", _code(anonymous("\n".join(verdict.reasons)))]
    if report:
        parts += [table(report, anonymous), "\n".join(_pages(report))]
    if report and not verdict.passed and _error_rate(worst := max(report["pages"], key=_error_rate)) > MOST_ERRORS:
        parts += [f"The reply for {worst['name']} begins:", _code(anonymous(repr(worst["raw"])))]
    if lines := anonymous(log).strip().splitlines():
        parts += ["The server's log ends:", _code("\n".join(lines[-_LOG_LINES:]))]
    return "\n\n".join(parts)


def _command(plan: Plan) -> str:
    """With the flags that differ from their defaults."""
    given = asdict(plan.settings) | {name: getattr(plan.options, name) for name in REPORTED_OPTIONS}
    given |= {"concurrency": plan.concurrency, "against": plan.against}
    defaults = vars(Settings()) | vars(Options()) | {"concurrency": plan.settings.max_batch_size, "against": None}
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in given.items() if value != defaults[name]]
    return " ".join(["pagerush profile", *flags])


def _machine() -> Iterator[str]:
    host: Json = describe_host()
    yield f"- System: {anonymous(host['system'])}"
    yield f"- Processor: {host['processor']}, {host['usable_cpus']} usable CPUs, {host['memory_bytes'] / 2**30:.0f} GiB"
    yield f"- GPU: {find_gpu() or 'none found'}"
    yield f"- Versions: {', '.join(f'{name} {version}' for name, version in versions().items())}"


def _pages(report: Json) -> Iterator[str]:
    yield "| page | status | tokens | CER |"
    yield "| --- | --- | --- | --- |"
    for page in report["pages"]:
        yield f"| {page['name']} | {page['status']} | {page['completion_tokens']} | {_error_rate(page):.1%} |"


def _error_rate(page: Json) -> float:
    return float(page["character_errors"] / page["characters"]) if page["characters"] else 0


def _code(text: str) -> str:
    """Indented, since a fence could be closed by the text."""
    lines = (line[:_LINE_CHARACTERS] + "..." * (len(line) > _LINE_CHARACTERS) for line in text.splitlines())
    return indent("\n".join(lines), "    ")
