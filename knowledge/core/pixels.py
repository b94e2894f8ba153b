"""From a picture's file to its pixels alone. `decoding.py` runs this in a child process."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from engine import InputError
from engine.messages import message as _

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "TIFF", "BMP")
# The JPEG decoder reads this far ahead, which fails at the very end of a file that has no end marker.
JPEG_LOOK_AHEAD = bytes(8)

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # checked below, with a message


def pixels_of(data: bytes, name: str, longest: int) -> Image.Image:
    """Upright, in sRGB, and with no side over `longest`."""
    try:
        image = Image.open(BytesIO(data + JPEG_LOOK_AHEAD if data[:2] == b"\xff\xd8" else data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise InputError(_("{} has over {} million pixels. Save a smaller copy.", name, MAX_PIXELS // 10**6))
        if image.format == "HEIF" and _is_cut_short(data):
            raise InputError(_("{} is cut short. Send the whole file again.", name))
        small = _in_8_bits(image) if image.mode.startswith(("I", "F")) else image
        small.thumbnail((longest, longest))
        return _upright(_in_srgb(small), image)
    except (InputError, MemoryError):
        raise
    except Exception:  # each decoder has its own
        raise InputError(_("{} is not a picture that can be read. Use JPEG, PNG, WebP or HEIC.", name)) from None


def is_bare_webp(data: bytes, name: str, longest: int) -> bool:
    """Whether a WebP has no side over `longest`, and nothing in it but the chunks of a still image."""
    position = 12  # after the RIFF header; each chunk is a name, a length and its data, padded to an even length
    while data[position : position + 4] in (b"VP8 ", b"VP8L", b"VP8X", b"ALPH"):
        length = int.from_bytes(data[position + 4 : position + 8], "little")
        position += 8 + length + length % 2
    return position == len(data) and max(Image.open(BytesIO(data), formats=["WEBP"]).size) <= longest


def _is_cut_short(heif: bytes) -> bool:
    """libheif paints missing tiles green. The file is a row of boxes, each starting with its length and its kind."""
    position = 0
    while length := int.from_bytes(heif[position : position + 4]):
        end = position + (length if length > 1 else max(int.from_bytes(heif[position + 8 : position + 16]), 16))
        if end > len(heif):
            return heif[position + 4 : position + 8] == b"mdat"  # anything else is a maker's trailer
        position = end
    return False


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Deep greys, which converting would clip. Scanners seldom fill their depth, so the brightest level tells it."""
    levels = np.asarray(image)
    if image.mode == "I" and getattr(image, "tag_v2", {}).get(ExifTags.Base.SampleFormat, (1,)) == (1,):
        levels = levels.view(np.uint32)  # Pillow takes unsigned samples for signed
    levels = np.nan_to_num(levels.astype(np.float32), copy=False, posinf=0, neginf=0)
    levels -= min(levels.min(), 0)
    if image.mode.startswith("I;16"):
        white = 2**12 if levels.max() < 2**12 else 2**16
    else:
        white = 2 ** np.ceil(np.log2(max(levels.max(), 1)))
    levels *= 256 / white
    grey = Image.fromarray(levels.clip(max=255, out=levels).astype(np.uint8))
    grey.info["icc_profile"] = image.info.get("icc_profile")
    return grey


def _in_srgb(image: Image.Image) -> Image.Image:
    """Phones record a wider range of colours. Dropping their profile without converting would dull every lesion."""
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(BytesIO(profile))
            image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode=mode) or image
    return image.convert(mode)


def _upright(image: Image.Image, original: Image.Image) -> Image.Image:
    """Only the orientation is taken from the original's tags, since a fault in any other would stop the turning."""
    image.info.clear()
    with suppress(Exception):  # a photo is of use even if none of them can be read
        image.getexif()[ExifTags.Base.Orientation] = original.getexif()[ExifTags.Base.Orientation]
    ImageOps.exif_transpose(image, in_place=True)
    return image
