"""The copies that are kept of a picture: upright, without metadata, and in a few sizes."""

import hashlib
from collections.abc import Sequence
from io import BytesIO

from PIL import Image

from engine import InputError
from engine.messages import message as _
from knowledge.core.decoding import decoded
from knowledge.core.pixels import is_bare_webp, pixels_of

SIZES = (320, 640, 1600)  # the longer side, in pixels; the largest is the copy that the digest names
MAX_BYTES = 50 * 2**20


def clean_image(data: bytes, name: str = "The file") -> Image.Image:
    """The pixels alone, turned upright and no larger than the largest size."""
    if len(data) > MAX_BYTES:
        raise InputError(_("{} is over {} MB. Save a smaller copy.", name, MAX_BYTES // 2**20))
    return decoded(pixels_of, data, name, SIZES[-1])


def webp(image: Image.Image, size: int) -> bytes:
    copy = image.copy()
    copy.thumbnail((size, size))
    buffer = BytesIO()
    copy.save(buffer, "WEBP", quality=82, method=2)
    return buffer.getvalue()


def picture_copies(data: bytes, name: str, sizes: Sequence[int] = SIZES) -> tuple[str, dict[int, bytes]]:
    """A picture's digest, and its file in each size. One that was stored before, as in a bundle, keeps its digest."""
    image = clean_image(data, name)
    stored = data.startswith(b"RIFF") and decoded(is_bare_webp, data, name, SIZES[-1])
    copies = {size: data if stored and max(image.size) <= size else webp(image, size) for size in sizes}
    return hashlib.sha256(copies[SIZES[-1]]).hexdigest(), copies
