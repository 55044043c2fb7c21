"""`pagerush convert`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.settings import Settings


def convert(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="PDFs, images, or folders of them.", readable=False),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="DIR",
            help="Write results here. [default: standard output]",
            readable=False,
        ),
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", metavar="md|json|raw", help="Repeat it for several. [default: md]"),
    ] = None,
    pages: Annotated[str | None, typer.Option(metavar="1,3-5", help="Convert only these pages.")] = None,
    dpi: shared.Dpi = None,
    password: Annotated[
        str | None, typer.Option(metavar="P", envvar="PAGERUSH_PASSWORD", help="For encrypted PDFs.")
    ] = None,
    headers: Annotated[bool, typer.Option("--headers", help="Keep running headers and footers in Markdown.")] = False,
    draft: shared.Draft = "auto",
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The most tokens for a page. [default: all that fit]")
    ] = None,
    prompt: Annotated[str | None, typer.Option(metavar="TEXT", help="Replace the model's prompt.")] = None,
    mode: shared.Mode = None,
    layout: shared.Layout = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Report only problems.")] = False,
    model: shared.Model = Settings.model,
    revision: shared.Revision = None,
    devices: shared.Devices = Settings.devices,
    backend: shared.Backend = None,
    weights: shared.Weights = Settings.weights,
    max_batch_size: shared.MaxBatchSize = Settings.max_batch_size,
    ngram_size: shared.NgramSize = None,
    threads: shared.Threads = None,
    head: shared.Head = None,
    head_variant: shared.HeadVariant = Settings.head_variant,
    draft_tokens: shared.DraftTokens = Settings.draft_tokens,
    trust_remote_code: shared.TrustRemoteCode = False,
) -> None:
    """Convert documents to Markdown, JSON or the model's own text.

    Exit codes: 0 all pages done; 1 a failure; 2 wrong usage; 3 results written, but some page or file is
    incomplete.
    """
    from pagerush.cli.converting import convert_files
    from pagerush.conversion import Converter, Options
    from pagerush.regions import DEFAULT_DETECTOR

    options = Options(pages, dpi, password, draft, max_tokens, prompt, mode, figures=out is not None)
    converter = Converter(
        model,
        layout=layout or DEFAULT_DETECTOR,
        revision=revision,
        devices=devices,
        backend=backend,
        weights=weights,
        max_batch_size=max_batch_size,
        ngram_size=ngram_size,
        threads=threads,
        head=head,
        head_variant=head_variant,
        draft_tokens=draft_tokens,
    )
    raise typer.Exit(convert_files(converter, inputs, options, out, formats or ["md"], headers, quiet))
