"""The content of profile.json."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from pagerush.profiling.figures import Comparison, Missing, compare, error_rate, speed
from pagerush.profiling.host import describe_host, versions
from pagerush.profiling.load import is_busy
from pagerush.profiling.passes import Measurement
from pagerush.profiling.plan import Plan
from pagerush.profiling.replies import Reply
from pagerush.profiling.scoring import Score, body_text, score
from pagerush.profiling.verdict import judge
from pagerush.profiling.workload import InputPage, Workload

FORMAT = 1
REPORTED_OPTIONS = ("draft", "max_tokens", "pages", "dpi", "mode")

Json = dict[str, Any]

_PROBLEMS = {
    "truncated": "cut off at the token limit; raise --max-tokens if you set it",
    "looped": "the model repeated itself, so text may be wrong or missing",
}


def build_report(plan: Plan, workload: Workload, run: Measurement, gpu_check: str, started: datetime) -> Json:
    scores = [
        None if page.known_text is None else score(body_text(reply.blocks), page.known_text)
        for page, reply in zip(workload.pages, run.replies, strict=True)
    ]
    figures = _figures(run, scores)
    others = {"alone": run.alone, "bf16": run.bf16}
    pages = [
        _page(page, reply, each)
        | {name: None if isinstance(other, Missing) else _reply(other[index]) for name, other in others.items()}
        for index, (page, reply, each) in enumerate(zip(workload.pages, run.replies, scores, strict=True))
    ]
    options = {name: getattr(plan.options, name) for name in REPORTED_OPTIONS}
    problems = _problems(run)
    verdict = None if plan.inputs else judge(workload.pages, run, workload.unreadable + problems)
    return {
        "format": FORMAT,
        "started": started.isoformat(timespec="seconds"),
        "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        "host": describe_host(),
        "versions": versions(),
        "settings": asdict(plan.settings)
        | options
        | {"inputs": list(map(str, plan.inputs)), "concurrency": run.concurrency, "against": plan.against},
        "server": {
            "command": run.server.command,
            "device": run.server.device,
            "weights": run.server.weights,
            "ready_seconds": run.server.ready_seconds,
            "memory_method": run.peak and run.peak.method,
        },
        "load": {
            "other_cores_before": run.others_before,
            "other_cores_during": run.others_during,
            "busy": is_busy(run.others_before) or is_busy(run.others_during),
            "gpu_check": gpu_check,
        },
        "figures": {name: _plain(value) for name, value in figures.items()},
        "unavailable": {name: value.reason for name, value in figures.items() if isinstance(value, Missing)},
        "pages": pages,
        "blank": workload.blank,
        "unreadable": workload.unreadable,
        "problems": problems,
        "verdict": verdict and {"passed": verdict.passed, "reasons": verdict.reasons},
    }


def _figures(run: Measurement, scores: Sequence[Score | None]) -> dict[str, float | Comparison | Missing]:
    rate = error_rate(filter(None, scores))
    unknown = Missing("no page's text is known; put NAME.txt beside a single-page file")
    return {
        **speed(run.replies),
        "peak_memory_bytes": run.peak.bytes if run.peak else Missing("the system does not tell the server's memory"),
        "character_error_rate": unknown if rate is None else rate,
        "against_batch_size_1": run.alone if isinstance(run.alone, Missing) else compare(run.replies, run.alone),
        "against_bf16": run.bf16 if isinstance(run.bf16, Missing) else compare(run.replies, run.bf16),
    }


def _plain(figure: float | Comparison | Missing) -> object:
    return None if isinstance(figure, Missing) else asdict(figure) if isinstance(figure, Comparison) else figure


def _page(page: InputPage, reply: Reply, scored: Score | None) -> Json:
    return {
        "name": page.name,
        "source": page.source,
        "number": page.number,
        "width": page.size[0],
        "height": page.size[1],
        "text_layer": bool(page.text_layer.strip()),
        "character_errors": scored and scored.errors,
        "characters": scored and scored.characters,
    } | _reply(reply)


def _reply(reply: Reply) -> Json:
    return {
        "status": reply.status,
        "error": reply.error,
        "sent_at": reply.sent,
        "first_token_seconds": reply.first_token_seconds,
        **asdict(reply.usage),
        "seconds": reply.finished - reply.sent,
        "raw": reply.raw,
    }


def _problems(run: Measurement) -> list[str]:
    """Incomplete pages. A later pass repeats only what the timed one has not said."""
    lines = [f"{reply.name}: {_problem(reply)}" for reply in run.replies if reply.status != "ok"]
    for label, other in (("sent alone", run.alone), ("with bf16 weights", run.bf16)):
        if not isinstance(other, Missing):
            lines += [
                f"{reply.name}, {label}: {_problem(reply)}"
                for reply, timed in zip(other, run.replies, strict=True)
                if reply.status not in ("ok", timed.status)
            ]
    return lines + run.failures


def _problem(reply: Reply) -> str:
    return reply.error or _PROBLEMS[reply.status]
