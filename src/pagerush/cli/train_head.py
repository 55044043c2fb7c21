"""`pagerush train-head`: its options."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.settings import Settings
from pagerush.training.plan import Plan


@shared.with_settings
def train_head(
    settings: Settings,
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Two or more documents, or folders of them.", readable=False),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="For the head and its transcripts.", readable=False)
    ],
    epochs: Annotated[int, typer.Option(metavar="N", help="0 only reduces the vocabulary.")] = Plan.epochs,
    learning_rate: Annotated[
        float | None, typer.Option(metavar="R", help="Its peak. [default: 5e-5 from a head, 1e-3 from scratch]")
    ] = None,
    vocabulary: Annotated[
        int, typer.Option(metavar="N", help="The most tokens that the head scores.")
    ] = Plan.vocabulary,
    validation: Annotated[float, typer.Option(metavar="SHARE", help="Of the documents, held out.")] = Plan.validation,
    seed: Annotated[int, typer.Option(metavar="N", help="For the split, the order and a new head.")] = Plan.seed,
    pages: Annotated[str | None, typer.Option(metavar="1,3-5", help="Use only these pages of each file.")] = None,
    dpi: shared.Dpi = None,
    password: shared.Password = None,
    max_tokens: shared.MaxTokens = None,
    prompt: shared.Prompt = None,
    mode: shared.Mode = None,
    layout: shared.Layout = None,
) -> None:
    """Train an MTP head on the model's own transcripts of your documents. Run it again to resume.

    Exit codes: 0 done; 1 a failure; 2 wrong usage; 3 the head is written, but some input could not be read.
    """
    from pagerush.conversion import Converter, Options
    from pagerush.regions import DEFAULT_DETECTOR
    from pagerush.training import run

    plan = Plan(epochs, settings.draft_tokens, learning_rate, vocabulary, validation, seed)
    options = Options(pages, dpi, password, max_tokens=max_tokens, prompt=prompt, mode=mode)
    converter = Converter(layout=layout or DEFAULT_DETECTOR, **asdict(settings))
    report = run.train_head(converter, inputs, options, plan, out)
    print("| Depth | Accepted before | Accepted after |\n|---|---|---|")
    for depth, (before, after) in enumerate(zip(report["before"], report["after"], strict=True), 1):
        print(f"| {depth} | {before:.1%} | {after:.1%} |")
    unchanged = " Training did not improve it, so its weights are the first ones." * (
        report["before"] == report["after"]
    )
    print(f"\nUse it with --head {out}.{unchanged}")
    raise typer.Exit(3 if report["unreadable"] else 0)
