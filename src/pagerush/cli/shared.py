"""The options that choose and run a model, which several commands take."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from pagerush.settings import Settings

Model = Annotated[str, typer.Option("--model", metavar="NAME", help="An alias, a Hugging Face id or a folder.")]
Revision = Annotated[
    str | None,
    typer.Option("--revision", metavar="R", help="A branch, tag or commit of a Hugging Face model."),
]
Devices = Annotated[str, typer.Option("--devices", metavar="auto|cpu|gpu", help="Where the model runs.")]
Backend = Annotated[
    str | None, typer.Option("--backend", metavar="cpu|torch|mlx", help="What runs it. [default: the device's own]")
]
Weights = Annotated[
    str,
    typer.Option(
        "--weights",
        metavar="auto|bf16|int8|int6|int4",
        help="auto is the fastest that meets the fidelity bar; bf16 is exact.",
    ),
]
MaxBatchSize = Annotated[
    int, typer.Option("--max-batch-size", metavar="N", help="Pages or requests in progress at once.")
]
NgramSize = Annotated[
    int | None,
    typer.Option("--ngram-size", metavar="N", help="Forbid repeating any N tokens; 0 is off. [default: the model's]"),
]
Threads = Annotated[int | None, typer.Option("--threads", metavar="N", help="CPU threads. [default: the usable cores]")]
Dpi = Annotated[
    float | None,
    typer.Option("--dpi", metavar="N", help="The resolution at which PDFs are rendered. [default: the model's]"),
]
Mode = Annotated[str | None, typer.Option("--mode", metavar="M", help="How the model reads a page. [default: its own]")]
Draft = Annotated[
    str, typer.Option("--draft", metavar="auto|none|text|mtp", help="Speculative decoding. It changes only the speed.")
]
Head = Annotated[
    str | None,
    typer.Option("--head", metavar="NAME", help="An MTP head's folder or Hugging Face id. [default: the model's]"),
]
HeadVariant = Annotated[
    str, typer.Option("--head-variant", metavar="vllm|sglang", help="Whose reading of GLM-OCR's head to follow.")
]
DraftTokens = Annotated[
    int, typer.Option("--draft-tokens", metavar="N", help="The most that a head guesses in a step.")
]
Layout = Annotated[
    str | None, typer.Option("--layout", metavar="NAME", help="PP-DocLayoutV3's file or Hugging Face id, for regions.")
]
TrustRemoteCode = Annotated[bool, typer.Option("--trust-remote-code", help="Ignored: a model's own code is never run.")]
Password = Annotated[
    str | None, typer.Option("--password", metavar="P", envvar="PAGERUSH_PASSWORD", help="For encrypted PDFs.")
]
MaxTokens = Annotated[
    int | None,
    typer.Option("--max-tokens", metavar="N", help="The most tokens for a page. [default: the model's limit]"),
]
RenderTimeout = Annotated[
    float, typer.Option("--render-timeout", metavar="SECONDS", help="A PDF page that takes longer to render fails.")
]
Prompt = Annotated[str | None, typer.Option("--prompt", metavar="TEXT", help="Replace the model's prompt.")]

_SETTINGS: dict[str, object] = {
    "model": Model,
    "revision": Revision,
    "devices": Devices,
    "backend": Backend,
    "weights": Weights,
    "max_batch_size": MaxBatchSize,
    "ngram_size": NgramSize,
    "threads": Threads,
    "head": Head,
    "head_variant": HeadVariant,
    "draft_tokens": DraftTokens,
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's first parameter, `settings`, into an option for each of its fields."""

    @wraps(command)
    def run(*, trust_remote_code: bool, **options: Any) -> None:
        command(Settings(**{name: options.pop(name) for name in _SETTINGS}), **options)

    _, *own = inspect.signature(command).parameters.values()
    kinds = _SETTINGS | {"trust_remote_code": TrustRemoteCode}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Settings, name, False), annotation=kind)
        for name, kind in kinds.items()
    ]
    run.__dict__["__signature__"] = inspect.Signature([*own, *added])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run
