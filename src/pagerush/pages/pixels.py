"""From pixels as a file stores them to pixels as a viewer shows them."""

import io
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag

from pagerush.pages.limits import MAX_PAGE_PIXELS

Converter = Callable[[Image.Image], Image.Image]

# Converting band by band keeps intermediate copies at a few megabytes, whatever the image's size.
_BAND_PIXELS = 2**20

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def as_shown(image: Image.Image) -> Image.Image:
    """Decode a newly opened image into an upright RGB one, without metadata and within `MAX_PAGE_PIXELS`."""
    tiff_tags = getattr(image, "tag_v2", {})
    stretch_x, stretch_y = _stretch(tiff_tags)  # Before loading, which turns a TIFF and drops its orientation.
    image.load()
    turn = exif_turn(image)
    convert = _converter(image, tiff_tags)

    factor = 1
    while True:
        size = math.ceil(image.width / factor), math.ceil(image.height / factor)
        square_size = round(size[0] * stretch_x), round(size[1] * stretch_y)
        if math.prod(square_size) <= MAX_PAGE_PIXELS:
            break
        factor += 1
    shown = Image.new("RGB", size)
    for top, band in _bands(image, factor):
        shown.paste(convert(band).reduce(factor), (0, top // factor))
    del image  # Frees the stored pixels before the copies below.

    if square_size != size:
        shown = shown.resize(square_size, Image.Resampling.BICUBIC)
    return shown if turn is None else shown.transpose(turn)


def _bands(image: Image.Image, row_multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    rows = max(1, _BAND_PIXELS // (image.width * row_multiple)) * row_multiple
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def exif_turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _UPRIGHT.get(image.getexif().get(Tag.Orientation, 1))
    except Exception:  # Broken metadata is no reason to refuse good pixels.
        return None


def _stretch(tiff_tags: Mapping[int, Any]) -> tuple[float, float]:
    """The factors that make pixels square. A standard fax has 204 x 98 of them to the inch."""
    try:
        ratio = float(tiff_tags[Tag.XResolution]) / float(tiff_tags[Tag.YResolution])
        if tiff_tags.get(Tag.Orientation) in (5, 6, 7, 8):
            ratio = 1 / ratio
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return 1, 1
    # No device is beyond these bounds, and a ratio near 1 is a rounded resolution.
    if not 0.2 < ratio < 5 or math.isclose(ratio, 1, rel_tol=0.02):
        return 1, 1
    return (1, ratio) if ratio > 1 else (1 / ratio, 1)


def _converter(image: Image.Image, tiff_tags: Mapping[int, Any]) -> Converter:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return _deep_grey_converter(image, tiff_tags)
    if image.has_transparency_data:
        return _onto_white
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        return _ink_converter(profile)
    return _plain


def _plain(band: Image.Image) -> Image.Image:
    return band if band.mode == "RGB" else band.convert("RGB")


def _onto_white(band: Image.Image) -> Image.Image:
    band = band.convert("RGBA")
    paper = Image.new("RGB", band.size, "white")
    paper.paste(band, mask=band)
    return paper


def _ink_converter(profile: bytes) -> Converter:
    """Ink amounts mean little without their profile: the plain formula gives garish colours."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB")
    except (ImageCms.PyCMSError, TypeError):
        return _plain
    return transform.apply


def _deep_grey_converter(image: Image.Image, tiff_tags: Mapping[int, Any]) -> Converter:
    """Scale 16-bit, 32-bit and floating-point grey, which Pillow would clip at 255."""
    unsigned = image.mode == "I" and tiff_tags.get(Tag.SampleFormat, (1,))[0] == 1
    inverted = tiff_tags.get(Tag.PhotometricInterpretation) == 0
    transparent = image.info.get("transparency")

    def samples(band: Image.Image) -> NDArray[np.float32]:
        values = np.asarray(band)
        return (values.view(np.uint32) if unsigned else values).astype(np.float32)

    peak = max(float(np.nan_to_num(samples(band), posinf=0).max()) for _, band in _bands(image))
    # Scanners put 8-bit and 12-bit samples in wider fields without saying so. Floats may overshoot 1.
    white = 1 if image.mode == "F" and peak < 2 else next((top for top in (255, 4095, 65535) if peak <= top), peak)

    def convert(band: Image.Image) -> Image.Image:
        values = samples(band)
        grey = np.clip(values, 0, white) * (255 / white)
        if inverted:
            grey = 255 - grey
        grey[np.isnan(values) | (values == transparent if transparent is not None else False)] = 255
        return Image.fromarray(np.rint(grey).astype(np.uint8))

    return convert
