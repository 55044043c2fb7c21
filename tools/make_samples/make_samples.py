"""Typeset the sample pages and write each one's known text beside it.

The set-up and the command are in src/pagerush/samples/README.md.
"""

import argparse
import io
import json
from pathlib import Path

import numpy as np
import typst
from PIL import Image, ImageFilter

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[1] / "src" / "pagerush" / "samples"
SCAN_DPI = 150


def known_text(compiler: typst.Compiler) -> str:
    """The text that the page template derived from the page's body, without empty lines."""
    text = json.loads(compiler.query("<known>", field="value", one=True))
    # A single leading space is left over from the markup; deeper indentation belongs to code.
    lines = (line if line.startswith("  ") else line.lstrip() for line in text.splitlines())
    return "".join(f"{line.rstrip()}\n" for line in lines if line.strip())


def degrade(page: Image.Image) -> Image.Image:
    """Imitate a cheap scanner: skew, blur, faded ink, uneven light and noise."""
    page = page.convert("L").rotate(0.8, Image.Resampling.BICUBIC, fillcolor=255)
    page = page.filter(ImageFilter.GaussianBlur(0.7))
    light = np.linspace(0.94, 1.0, page.width)
    noise = np.random.default_rng(0).normal(0, 6, (page.height, page.width))
    pixels = (20 + 0.88 * np.asarray(page)) * light + noise
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description="Typeset the sample pages.")
    parser.add_argument("--fonts", default="/usr/share/fonts", help="folder with Liberation and Noto CJK")
    parser.add_argument("--out", type=Path, default=SAMPLES, help="folder to write to")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[args.fonts])
    for source in sorted((HERE / "pages").glob("*.typ")):
        compiler = typst.Compiler(source, root=HERE, font_paths=fonts)
        is_scan = source.stem == "scan"
        page, warnings = compiler.compile_with_warnings(format="png" if is_scan else "pdf", ppi=SCAN_DPI)
        if warnings:  # A missing font is only a warning to Typst.
            raise SystemExit(f"{source.name}: {warnings[0]}")
        target = args.out / source.stem
        if is_scan:
            scan = degrade(Image.open(io.BytesIO(page)))
            scan.save(target.with_suffix(".jpg"), quality=45, optimize=True, dpi=(SCAN_DPI, SCAN_DPI))
        else:
            target.with_suffix(".pdf").write_bytes(page)
        target.with_suffix(".txt").write_text(known_text(compiler), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
