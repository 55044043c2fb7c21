import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin

from pagerush.errors import InputError
from pagerush.pages import decode_image, images, open_source, pixels
from support.samples import BLACK, WHITE, encoded, first_page, noise, pdf, refusal, tiff


def greys(data):
    return np.asarray(decode_image(data))[0, :, 0].tolist()


def same(a, b):
    return (a.mode, a.size, a.tobytes()) == (b.mode, b.size, b.tobytes())


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(pixels, "MAX_PAGE_PIXELS", 10_000)
    monkeypatch.setattr(images, "MAX_PAGE_PIXELS", 10_000)
    monkeypatch.setattr(images, "MAX_DECODED_PIXELS", 100_000)
    monkeypatch.setattr(pixels, "_BAND_PIXELS", 2_000)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF"])
@pytest.mark.parametrize("mode", ["RGB", "L", "1"])
def test_ordinary_images_equal_pillows(kind, mode, tmp_path):
    path = tmp_path / "misnamed.pdf"
    path.write_bytes(encoded(noise(mode=mode), kind))
    page = first_page(path)
    assert (page.number, page.text, page.dpi) == (1, "", None)
    with Image.open(path) as expected:
        assert same(page.image, expected.convert("RGB"))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encoded(noise(), kind, exif=exif)
    image = decode_image(data)
    assert image.size == ((32, 48) if orientation > 4 else (48, 32))
    assert same(image, ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB"))
    assert not image.getexif()


def test_broken_exif_is_ignored():
    assert same(decode_image(encoded(noise(), "PNG", exif=b"Exif\0\0nonsense")), noise())


def test_heic_is_turned_once():
    """The file stores 96 x 64 white pixels with a black square at the top left, to be turned clockwise."""
    image = first_page(Path(__file__).with_name("turned.heic")).image
    assert image.size == (64, 96)
    assert [image.getpixel(point) for point in ((56, 8), (8, 8), (56, 88))] == [BLACK, WHITE, WHITE]


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "TIFF"), ("RGBA", "WEBP")])
def test_alpha_goes_onto_white(mode, kind):
    image = Image.new(mode, (3, 1))
    image.putalpha(Image.frombytes("L", (3, 1), bytes([0, 128, 255])))
    assert greys(encoded(image, kind, lossless=True)) == [255, 127, 0]


@pytest.mark.parametrize(
    ("mode", "kind", "key"), [("P", "PNG", 0), ("P", "GIF", 0), ("L", "PNG", 0), ("RGB", "PNG", BLACK)]
)
def test_transparent_colour_becomes_white(mode, kind, key):
    image = Image.frombytes("L", (2, 1), bytes([0, 40])).convert(mode)
    assert greys(encoded(image, kind, transparency=key)) == [255, 40]


@pytest.mark.parametrize(
    ("values", "dtype", "kind", "options", "expected"),
    [
        ([0, 257 * 20, 257 * 230], "<u2", "PNG", {}, [0, 20, 230]),
        ([0, 257 * 20, 65535], "<u2", "PNG", {"transparency": 0}, [255, 20, 255]),
        ([0, 257 * 20, 65535], ">u2", "TIFF", {}, [0, 20, 255]),
        ([0, 257 * 20, 65535], "<u2", "TIFF", {"tiffinfo": {262: 0}}, [255, 235, 0]),
        ([0, 819, 4095], "<u2", "TIFF", {}, [0, 51, 255]),
        ([-5, 200_000, 1_000_000], "<i4", "TIFF", {}, [0, 51, 255]),
        ([0, 0.2, 1.01, np.nan, np.inf, -np.inf], "<f4", "TIFF", {}, [0, 51, 255, 255, 255, 0]),
        ([0, 51, 240], "<f4", "TIFF", {}, [0, 51, 240]),
    ],
)
def test_deep_grey_is_scaled(values, dtype, kind, options, expected):
    assert greys(encoded(Image.fromarray(np.array([values], dtype)), kind, **options)) == expected


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
@pytest.mark.parametrize("profile", [None, b"not a profile"])
def test_cmyk(kind, profile):
    data = encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), kind, icc_profile=profile)
    assert decode_image(data).getpixel((4, 4)) == pytest.approx((255, 0, 0), abs=2)


@pytest.mark.parametrize("orientation", [1, 6])
def test_fax_pixels_become_square(orientation):
    data = tiff(Image.new("1", (204, 98), 1), compression="group3", dpi=(204, 98), tiffinfo={274: orientation})
    assert decode_image(data).size == (204, 204)


@pytest.mark.parametrize("kind", ["MPO", "GIF", "PNG", "WEBP"])
def test_previews_and_animations_are_one_page(kind):
    frames = [Image.new("RGB", (16, 16), colour) for colour in (BLACK, WHITE)]
    with open_source(encoded(frames[0], kind, save_all=True, append_images=frames[1:])) as source:
        assert (source.page_count, source.page(1).image.getpixel((8, 8))) == (1, BLACK)


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"big_tiff": True}])
@pytest.mark.parametrize("on_disk", [False, True])
def test_tiff_pages_without_thumbnails(options, on_disk, tmp_path):
    frames = [noise((9, 6)), noise((90, 60), "L", 1), noise((9, 6)), noise((40, 70), "P", 2), noise(seed=3)]
    path = tmp_path / "a.tif"
    with TiffImagePlugin.AppendingTiffWriter(path, new=True) as writer:
        for frame in frames:
            frame.save(writer, "TIFF", tiffinfo={254: int(frame.width == 9)}, **options)
            writer.newFrame()
    with open_source(path if on_disk else path.read_bytes()) as source:
        assert source.page_count == 3
        for number, index in ((3, 4), (1, 1), (2, 3), (1, 1)):
            assert same(source.page(number).image, frames[index].convert("RGB"))


@pytest.mark.parametrize("bad", [1, 2, 3])
def test_damaged_tiff_frame_leaves_the_others(bad):
    frames = [noise(seed=seed) for seed in range(3)]
    uncompressed = struct.pack("<HHII", 259, 3, 1, 1)
    parts = tiff(*frames).split(uncompressed)
    data = uncompressed.join(parts[:bad]) + struct.pack("<HHII", 259, 3, 1, 999) + uncompressed.join(parts[bad:])
    with open_source(data) as source:
        with pytest.raises(InputError, match=f"page {bad} is damaged"):
            source.page(bad)
        assert all(same(source.page(n).image, frames[n - 1]) for n in {1, 2, 3} - {bad})


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_truncated_tiff_reports_its_lost_pages(compression):
    data = tiff(noise(), noise(), noise(), compression=compression)
    with open_source(data[: len(data) // 2]) as source:
        assert same(source.page(1).image, noise())
        with pytest.raises(InputError, match="page 2 is damaged"):
            source.page(2)


def test_oversized_image_is_averaged_down(small_pages):
    image = noise((301, 203))
    assert same(decode_image(encoded(image, "PNG")), image.reduce(3))


def test_only_baseline_jpeg_may_exceed_the_decoding_limit(small_pages):
    image = Image.new("RGB", (401, 301))
    assert decode_image(encoded(image, "JPEG")).size == (101, 76)
    assert "limit of 100,000" in refusal(encoded(image, "JPEG", progressive=True))
    assert "limit of 100,000" in refusal(encoded(image, "BMP"))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF"])
def test_callers_limit(kind):
    data = encoded(noise(), kind)
    assert decode_image(data, max_pixels=48 * 32).size == (48, 32)
    with pytest.raises(InputError, match=r"upload: .* 48 x 32 pixels, above the limit of 1,535"):
        decode_image(data, name="upload", max_pixels=48 * 32 - 1)


def test_declared_size_is_refused_from_the_header():
    png = encoded(noise(), "PNG")
    header = b"IHDR" + struct.pack(">II", 100_000, 100_000) + png[24:29]
    assert "100000 x 100000" in refusal(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_decode_image_takes_no_pdf():
    with pytest.raises(InputError, match="PDF where an image is expected"):
        decode_image(pdf(""))
