"""An image as the page of a PDF, without any loss."""

import zlib

import pikepdf
from pikepdf import Dictionary, Name
from PIL import Image, ImageChops
from PIL.Image import Transpose

from pagerush.pages.images import Stored

_USUAL_INCHES, _MOST_INCHES = 11, 200  # the longer side where the file does not say, and the most that PDF allows
# Where a stored JPEG's unit square goes, for each way that EXIF turns it.
_PLACEMENTS = {
    None: (1, 0, 0, 1, 0, 0),
    Transpose.FLIP_LEFT_RIGHT: (-1, 0, 0, 1, 1, 0),
    Transpose.ROTATE_180: (-1, 0, 0, -1, 1, 1),
    Transpose.FLIP_TOP_BOTTOM: (1, 0, 0, -1, 0, 1),
    Transpose.TRANSPOSE: (0, -1, -1, 0, 1, 1),
    Transpose.ROTATE_270: (0, -1, 1, 0, 0, 1),
    Transpose.TRANSVERSE: (0, 1, 1, 0, 0, 0),
    Transpose.ROTATE_90: (0, 1, -1, 0, 1, 0),
}


def add_image_page(pdf: pikepdf.Pdf, shown: Image.Image, stored: Stored) -> None:
    if stored.jpeg:
        data, codec, size, mode = stored.jpeg, Name.DCTDecode, stored.size, stored.mode
    else:
        plain = _fewest_bits(shown)
        data, codec, size, mode = zlib.compress(plain.tobytes()), Name.FlateDecode, plain.size, plain.mode
    image = pdf.make_stream(
        data,
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=size[0],
        Height=size[1],
        ColorSpace=Name.DeviceRGB if mode == "RGB" else Name.DeviceGray,
        BitsPerComponent=1 if mode == "1" else 8,
        Filter=codec,
    )
    scale = 72 * min(stored.inches or _USUAL_INCHES, _MOST_INCHES) / max(shown.size)
    width, height = (round(side * scale, 4) for side in shown.size)
    page = pdf.add_blank_page()
    page.MediaBox = pikepdf.Array([0, 0, width, height])
    page.Resources = Dictionary(XObject=Dictionary(Scan=image))
    placement = " ".join(map(str, _PLACEMENTS[stored.turn]))
    page.Contents = pdf.make_stream(f"q {width:.4f} 0 0 {height:.4f} 0 0 cm {placement} cm /Scan Do Q".encode())


def _fewest_bits(image: Image.Image) -> Image.Image:
    grey = image.getchannel("R")
    if any(ImageChops.difference(grey, image.getchannel(name)).getbbox() for name in "GB"):
        return image
    return grey if any(grey.histogram()[1:-1]) else grey.convert("1", dither=Image.Dither.NONE)
