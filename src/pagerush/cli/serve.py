"""`pagerush serve`: its options."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.errors import UsageError
from pagerush.server.config import Limits, ServerConfig
from pagerush.settings import Settings


@shared.with_settings
def serve(
    settings: Settings,
    named: Annotated[str | None, typer.Argument(metavar="[MODEL]", help="The same as --model.")] = None,
    host: Annotated[str, typer.Option("--host", metavar="ADDRESS", help="Where to listen.")] = ServerConfig.host,
    port: Annotated[int, typer.Option(metavar="N", help="0 picks a free port.")] = ServerConfig.port,
    api_key: Annotated[
        str | None, typer.Option(metavar="K", envvar="PAGERUSH_API_KEY", help="Require this bearer key.")
    ] = None,
    served_model_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model's name in replies. [default: --model]")
    ] = None,
    draft: shared.Draft = ServerConfig.draft,
    mode: shared.Mode = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Without a key, also accept this name as Host or Origin. Repeatable."),
    ] = None,
    allow_remote_urls: Annotated[
        bool, typer.Option("--allow-remote-urls", help="Fetch the http and https URLs that requests name.")
    ] = False,
    allow_local_files: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read file URLs that lie within this folder.")
    ] = None,
    max_body_mb: Annotated[
        int, typer.Option(metavar="N", help="MiB in one request, with the files that it names.")
    ] = Limits.max_body_mb,
    max_queue: Annotated[int, typer.Option(metavar="N", help="Open requests beyond the batch.")] = Limits.max_queue,
    max_queue_mb: Annotated[
        int, typer.Option(metavar="N", help="MiB in all open requests together.")
    ] = Limits.max_queue_mb,
    max_images: Annotated[int, typer.Option(metavar="N", help="Images in one request.")] = Limits.max_images,
    max_pixels: Annotated[
        int, typer.Option(metavar="N", help="Pixels in one request's images together.")
    ] = Limits.max_pixels,
    max_pages: Annotated[int, typer.Option(metavar="N", help="Pages in one document.")] = Limits.max_pages,
    max_upload_mb: Annotated[
        int, typer.Option(metavar="N", help="MiB in all stored uploads together.")
    ] = Limits.max_upload_mb,
    upload_seconds: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long an upload is kept.")
    ] = Limits.upload_seconds,
    render_timeout: shared.RenderTimeout = Limits.render_timeout,
    layout: shared.Layout = None,
    shutdown_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long open requests may take once told to stop.")
    ] = ServerConfig.shutdown_seconds,
    # vLLM's recipe passes these. The guard is built in, and there are no such caches to turn off.
    logits_processors: Annotated[
        str | None, typer.Option("--logits_processors", "--logits-processors", hidden=True)
    ] = None,
    no_enable_prefix_caching: Annotated[bool, typer.Option("--no-enable-prefix-caching", hidden=True)] = False,
    mm_processor_cache_gb: Annotated[float | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve OpenAI's chat completions API, Mistral's OCR API, and a viewer."""
    from pagerush.server import running

    if named and settings.model not in (Settings.model, named):
        raise UsageError(f"two models are named, {named} and {settings.model}; give one")
    settings = replace(settings, model=named or settings.model)
    limits = Limits(
        max_body_mb=max_body_mb,
        max_queue_mb=max_queue_mb,
        max_queue=max_queue,
        max_images=max_images,
        max_pixels=max_pixels,
        max_pages=max_pages,
        max_upload_mb=max_upload_mb,
        upload_seconds=upload_seconds,
        render_timeout=render_timeout,
    )
    config = ServerConfig(
        model_name=served_model_name or settings.model,
        host=host,
        port=port,
        api_key=api_key,
        draft=draft,
        mode=mode,
        allowed_hosts=allow_host or (),
        allow_remote_urls=allow_remote_urls,
        local_folder=allow_local_files,
        limits=limits,
        shutdown_seconds=shutdown_timeout,
        layout=layout,
    )
    running.serve(settings.load, config)
