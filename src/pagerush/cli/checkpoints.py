"""`pagerush quantize` and `pagerush check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pagerush.cli import shared
from pagerush.errors import UsageError
from pagerush.options.settings import Settings

_Revision = shared.flag(Settings, "revision")
Source = Annotated[str, typer.Argument(metavar="MODEL", help="An alias, a Hugging Face id or a folder.")]
_OUT = typer.Option("--out", "-o", metavar="DIR", help="A new or empty folder.", readable=False)


def quantize(
    model: Source,
    out: Annotated[Path, _OUT],
    bits: Annotated[int, typer.Option(metavar="N", help="2, 3, 4, 5, 6 or 8; for int8-experts, 8.")],
    group_size: Annotated[
        int | None, typer.Option(metavar="G", help="32, 64 or 128. [default: 64; for int8-experts, 128]")
    ] = None,
    layout: Annotated[str, typer.Option(metavar="mlx|int8-experts", help="The format to write.")] = "mlx",
    revision: _Revision = None,  # type: ignore[valid-type]
) -> None:
    """Write a copy of a model whose language stack is quantised."""
    from pagerush.checkpoints import files, quantizing
    from pagerush.models import find_model

    recipe = quantizing.Recipe(bits, group_size, layout)
    files.check_new_folder(out)
    family, folder = find_model(model, revision, "copy")
    sizes = quantizing.quantize(folder, family.checkpoint_format, out, recipe)
    print(
        f"wrote {out}: {sizes.bytes / 1e6:,.1f} MB, {8 * sizes.bytes / sizes.weights:.3f} bits per weight "
        f"({8 * sizes.quantised_bytes / sizes.quantised_weights:.3f} for the "
        f"{sizes.quantised_weights / sizes.weights:.0%} that are quantised)"
    )


def check(
    model: Source,
    repair: Annotated[bool, typer.Option("--repair", help="Write a mended copy to --out.")] = False,
    out: Annotated[Path | None, _OUT] = None,
    original: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="The model that was converted, to take lost towers or tokens from."),
    ] = None,
    revision: _Revision = None,  # type: ignore[valid-type]
) -> None:
    """Look for the damage that conversions do to a model.

    Exit codes: 0 no damage, or all of it repaired; 1 damage remains, or a failure; 2 wrong usage.
    """
    from pagerush.checkpoints import checking, files
    from pagerush.models import find_model

    if repair != (out is not None) or (original and not repair):
        raise UsageError("--repair and --out go together, and --original with them; give both or neither")
    if out:
        files.check_new_folder(out)
    family, folder = find_model(model, revision, "copy")
    findings = checking.check(folder, family.checkpoint_format)
    print("\n".join(f"{kind}: {detail}" for kind, detail in findings) or "no damage found")
    if out:
        checking.repair(
            folder, family.checkpoint_format, out, find_model(original, None, "copy")[1] if original else None
        )
        findings = checking.check(out, family.checkpoint_format)
        print(f"wrote {out}")
        for kind, _ in findings:
            print(f"pagerush: {out} still has {kind}; name the undamaged model with --original", file=sys.stderr)
    raise typer.Exit(bool(findings))
