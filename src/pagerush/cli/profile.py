"""`pagerush profile`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.options import Options
from pagerush.options.settings import Settings


@shared.with_flags("settings", Settings)
@shared.with_flags("options", Options, "pages", "dpi", "password", "draft", "max_tokens", "mode")
def profile(
    settings: Settings,
    options: Options,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT", help="PDFs, images, or folders of them. [default: 12 bundled pages]", readable=False
        ),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="Pages sent at once. [default and most: the batch size]")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="DIR", help="A new or empty folder. [default: profile-DATE-TIME]", readable=False
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="bf16", help="Also compare the output with that of unquantised weights.")
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", help="The server's port on loopback; 0 picks a free one.")] = 0,
    ready_timeout_s: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long the server may take to start. [default: no limit]")
    ] = None,
) -> None:
    """Confirm that a model works on this machine, and measure its speed, memory and accuracy.

    Starts a server of its own, sends it the pages, prints one table row and writes profile.json. Without
    INPUT it ends with PASS or FAIL against the known text of the bundled pages, and a report to paste into a bug.

    Exit codes: 0 all pages done (PASS); 1 a failure; 2 wrong usage; 3 results written, but some page or file is
    incomplete; 4 the bundled pages are complete, but misread.
    """
    from pagerush.profiling.plan import Plan
    from pagerush.profiling.run import run

    concurrency = settings.max_batch_size if concurrency is None else concurrency
    raise typer.Exit(run(Plan(inputs or [], settings, options, concurrency, against, port, ready_timeout_s), out))
