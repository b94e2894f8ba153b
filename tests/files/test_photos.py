"""Pictures as cameras, scanners and broken transfers leave them."""

import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from knowledge.core.copies import clean_image
from tests.files.reading import imported, problems, zipped

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 384, 3), dtype=np.uint8))
SMALL = NOISE.crop((0, 0, 40, 20))
TURNED = (ExifTags.Base.Orientation, 3, 1, b"\6")


def saved(image, kind, **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def directory(*tags):
    """The start of a TIFF, which is also what EXIF is. A tag is (number, type, count, up to four bytes)."""
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + b"".join(struct.pack("<HHI4s", *t) for t in tags) + bytes(4)


def scan(bits, sample_format, samples):
    """A grey TIFF of four pixels in a row."""
    values = {256: 4, 257: 1, 258: bits, 259: 1, 262: 1, 273: 110, 279: len(samples), 339: sample_format}
    return directory(*((tag, 3, 1, struct.pack("<H", value)) for tag, value in values.items())) + samples


def with_exif(content):
    return saved(SMALL, "JPEG", dpi=(72, 72), exif=b"Exif\0\0" + content)


@pytest.mark.parametrize(
    ("data", "size"),
    [
        (with_exif(directory(TURNED, (ExifTags.Base.XResolution, 2, 3, b"72"))), (20, 40)),
        (with_exif(directory(TURNED, (ExifTags.Base.ResolutionUnit, 7, 1, b"\2"))), (20, 40)),
        (with_exif(b"http://ns.adobe.com/xap/1.0/\0<x/>"), (40, 20)),
        (with_exif(directory(TURNED))[:-2], (20, 40)),
    ],
    ids=["a number as text", "a number of no type", "XMP in place of EXIF", "no end marker"],
)
def test_a_photo_with_a_harmless_fault_is_stored(data, size):
    image = clean_image(data)
    assert (image.size, image.info, dict(image.getexif())) == (size, {}, {})
    sheets = {"grid.csv": "diagnosis,soft\nblue,.8\ngrey,.3\n", "pictures.csv": "file,diagnosis\nphoto.jpg,blue\n"}
    assert list(imported(zipped(sheets | {"photo.jpg": data}), "base.zip").pictures) == ["photo.jpg"]


@pytest.mark.parametrize("quality", range(5, 100, 10))
def test_a_jpeg_without_its_end_marker_has_all_its_pixels(quality):
    data = saved(NOISE, "JPEG", quality=quality)
    assert clean_image(data[:-2]) == clean_image(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_a_turned_picture_is_turned_back_once(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert clean_image(saved(SMALL, kind, exif=exif.tobytes())).size == (20, 40)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("JPEG", {}), ("PNG", {}), ("WEBP", {}), ("AVIF", {"speed": 10}), ("HEIF", {}), ("HEIF", {"tile_size": 128})],
)
def test_half_a_picture_is_refused_by_name(kind, options):
    data = saved(NOISE, kind, **options)
    assert clean_image(data).size == NOISE.size
    assert problems(clean_image, data[: len(data) // 2], "half.pic").startswith("half.pic is ")


def test_a_heic_with_a_makers_trailer_is_whole():
    assert clean_image(saved(SMALL, "HEIF") + b"a trailer that is no box").size == SMALL.size


def test_a_damaged_avif_is_refused_by_name():
    data = saved(SMALL, "AVIF")
    start = data.index(b"mdat") + 4
    damaged = data[:start] + b"\xff" * (len(data) - start)
    assert "a.avif is not a picture" in problems(clean_image, damaged, "a.avif")


@pytest.mark.parametrize(
    "data",
    [
        scan(12, 1, bytes.fromhex("000400800fff")),
        scan(16, 1, struct.pack("<4H", 0, 1024, 2048, 4095)),
        scan(16, 1, struct.pack("<4H", 0, 2**14, 2**15, 2**16 - 1)),
        scan(16, 2, struct.pack("<4h", -1024, 0, 1024, 3071)),
        scan(32, 1, struct.pack("<4I", 0, 2**30, 2**31, 2**32 - 1)),
        scan(32, 2, struct.pack("<4i", 0, 2**14, 2**15, 2**16 - 1)),
        scan(32, 3, struct.pack("<4f", np.nan, 0.25, 0.5, 1)),
    ],
    ids=["12 bits", "12 bits in 16", "16 bits", "signed", "32 bits", "16 bits in 32", "floating point"],
)
def test_deep_greys_are_scaled(data):
    assert np.asarray(clean_image(data))[0, :, 0].tolist() == [0, 64, 128, 255]


def test_too_many_pixels_are_refused_before_they_are_decoded():
    assert "over 120 million pixels" in problems(clean_image, saved(Image.new("1", (11_000, 11_000)), "PNG"))
