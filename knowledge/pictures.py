"""Storing pictures: upright, without metadata, in a few sizes, under the hash of their content."""

import hashlib
from contextlib import suppress
from io import BytesIO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps

from engine import InputError
from engine.messages import message as _
from knowledge.core import document
from knowledge.models import KnowledgeBase, Picture

SIZES = (320, 640, 1600)  # the longer side, in pixels; the largest is the copy that the digest names
MAX_PIXELS = 120_000_000
MAX_BYTES = 50 * 2**20
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "TIFF", "BMP")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def clean_image(data: bytes, name: str = "The file") -> Image.Image:
    """The pixels alone, turned upright and no larger than the largest size."""
    if len(data) > MAX_BYTES:
        raise InputError(_("{} is over {} MB. Save a smaller copy.", name, MAX_BYTES // 2**20))
    too_large = InputError(_("{} has over {} million pixels. Save a smaller copy.", name, MAX_PIXELS // 10**6))
    try:
        image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        if image.mode.startswith("I;16"):  # Converting would clip it to white.
            image = image.convert("I").point(lambda level: level / 256).convert("L")
        image.thumbnail((SIZES[-1], SIZES[-1]))
        upright = _in_srgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(_("{} is not a picture that can be read. Use JPEG, PNG, WebP or HEIC.", name)) from None
    upright.info.clear()
    return upright


def _in_srgb(image: Image.Image) -> Image.Image:
    """Phones record a wider range of colours. Dropping their profile without converting would dull every lesion."""
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(BytesIO(profile))
            image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode=mode) or image
    return image.convert(mode)


def webp(image: Image.Image, size: int) -> bytes:
    copy = image.copy()
    copy.thumbnail((size, size))
    buffer = BytesIO()
    copy.save(buffer, "WEBP", quality=82, method=2)
    return buffer.getvalue()


def picture_path(digest: str, size: int) -> str:
    return f"pictures/{digest[:2]}/{digest}-{size}.webp"


def store_picture(data: bytes, name: str) -> str:
    """Write the files of a picture and return its digest. One that was stored before, as in a bundle, keeps its own."""
    image = clean_image(data, name)
    stored = _is_largest_copy(data)
    copies = {size: data if stored and size == SIZES[-1] else webp(image, size) for size in SIZES}
    digest = hashlib.sha256(copies[SIZES[-1]]).hexdigest()
    for size, copy in copies.items():
        default_storage.save(picture_path(digest, size), ContentFile(copy))
    return digest


def _is_largest_copy(data: bytes) -> bool:
    """A WebP that is small enough and has nothing in it but the chunks of a still image."""
    image = Image.open(BytesIO(data), formats=FORMATS)
    if image.format != "WEBP" or max(image.size) > SIZES[-1]:
        return False
    position = 12  # after the RIFF header; each chunk is a name, a length and its data, padded to an even length
    while data[position : position + 4] in (b"VP8 ", b"VP8L", b"VP8X", b"ALPH"):
        length = int.from_bytes(data[position + 4 : position + 8], "little")
        position += 8 + length + length % 2
    return position == len(data)


def add_picture(
    base: KnowledgeBase,
    data: bytes,
    name: str,
    *,
    caption: str = "",
    credit: str = "",
    licence: str = "",
    drawing: bool = False,
) -> document.Picture:
    """Put a picture in a base's library. The result can be attached to a value or a diagnosis."""
    picture = document.Picture(
        digest=store_picture(data, name), caption=caption, credit=credit, licence=licence, drawing=drawing
    )
    fields = {"name": name, **picture.model_dump()}
    Picture.objects.update_or_create(
        base=base, digest=picture.digest, defaults={"removed": False}, create_defaults=fields
    )
    return picture
