"""A report as a Markdown table with one row."""

from collections.abc import Callable
from typing import Any


def table(report: dict[str, Any], clean: Callable[[str], str] = str) -> str:
    """Every run has the same columns, so that rows can be put under one header. Names go through `clean`."""
    settings, server, figures = report["settings"], report["server"], report["figures"]
    bf16, memory = figures["against_bf16"], figures["peak_memory_bytes"]
    complete, total = sum(page["status"] == "ok" for page in report["pages"]), len(report["pages"])
    scored = sum(page["characters"] is not None for page in report["pages"])
    cells = {
        "model": clean(settings["model"]),
        "device": clean(server["device"] or settings["devices"]) + ", busy" * report["load"]["busy"],
        "weights": server["weights"] or settings["weights"],
        "draft": settings["draft"],
        "concurrency": str(settings["concurrency"]),
        "pages ok": f"{complete}/{total}",
        "pages/min": _number(figures["pages_per_minute"], "{:.1f}"),
        "first token": _number(figures["first_token_seconds"], "{:.2f} s"),
        "decode tok/s": _number(figures["decode_tokens_per_second"], "{:.0f}"),
        "tok/step": _number(figures["tokens_per_step"], "{:.2f}"),
        "peak memory": _number(memory and memory / 2**20, "{:,.0f} MiB"),
        "CER": _number(figures["character_error_rate"], "{:.2%}" + f" ({scored} of {total})" * (scored < total)),
        "same as batch 1": _identical(figures["against_batch_size_1"]),
        "same as bf16": _identical(bf16),
        "CER vs bf16": _number(bf16 and bf16["character_error_rate"], "{:.2%}"),
    }
    columns = [(name, text.replace("|", r"\|")) for name, text in cells.items()]
    widths = [max(map(len, column)) for column in columns]
    header, row = zip(*columns, strict=True)
    lines = (header, ["-" * width for width in widths], row)
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _number(value: float | None, form: str) -> str:
    return "n/a" if value is None else form.format(value)


def _identical(comparison: dict[str, Any] | None) -> str:
    if comparison is None:
        return "n/a"
    raw, markdown = comparison["identical"], comparison["identical_markdown"]
    return f"{raw}/{comparison['pages']}" + ("" if markdown == raw else f" ({markdown} as Markdown)")
