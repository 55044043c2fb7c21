"""`pagerush train-head`: its options."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.training.plan import Plan


@shared.with_flags("settings", Settings)
@shared.with_flags("options", Options, "pages", "dpi", "password", "max_tokens", "prompt", "mode")
@shared.with_flags("plan", Plan)
def train_head(
    settings: Settings,
    options: Options,
    plan: Plan,
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Two or more documents, or folders of them.", readable=False),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="For the head and its transcripts.", readable=False)
    ],
    layout: shared.Layout = None,
) -> None:
    """Train an MTP head on the model's own transcripts of your documents. Run it again to resume.

    Exit codes: 0 done; 1 a failure; 2 wrong usage; 3 the head is written, but some input could not be read.
    """
    from pagerush.conversion import Converter
    from pagerush.training import run

    converter = Converter(layout=layout, **asdict(settings))
    report = run.train_head(converter, inputs, options, replace(plan, depth=settings.draft_tokens), out)
    print("| Depth | Accepted before | Accepted after |\n|---|---|---|")
    for depth, (before, after) in enumerate(zip(report["before"], report["after"], strict=True), 1):
        print(f"| {depth} | {before:.1%} | {after:.1%} |")
    unchanged = " Training did not improve it, so its weights are the first ones." * (
        report["before"] == report["after"]
    )
    print(f"\nUse it with --head {out}.{unchanged}")
    raise typer.Exit(3 if report["unreadable"] else 0)
