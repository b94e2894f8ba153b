"""Storing pictures: upright, without metadata, in a few sizes, under the hash of their content."""

import hashlib
from collections.abc import Callable
from io import BytesIO
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from engine import InputError
from engine.messages import message as _
from knowledge.core import document
from knowledge.core.decoding import decoded
from knowledge.core.pixels import is_bare_webp, pixels_of
from knowledge.models import KnowledgeBase, Picture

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


def picture_path(digest: str, size: int) -> str:
    return f"pictures/{digest[:2]}/{digest}-{size}.webp"


def picture_copies(data: bytes, name: str) -> tuple[str, dict[int, bytes]]:
    """A picture's digest, and its file in each size. One that was stored before, as in a bundle, keeps its digest."""
    image = clean_image(data, name)
    stored = data.startswith(b"RIFF") and decoded(is_bare_webp, data, name, SIZES[-1])
    copies = {size: data if stored and max(image.size) <= size else webp(image, size) for size in SIZES}
    return hashlib.sha256(copies[SIZES[-1]]).hexdigest(), copies


def store_picture(data: bytes, name: str, path: Callable[[str, int], str] = picture_path) -> str:
    """Write the files of a picture and return its digest."""
    digest, copies = picture_copies(data, name)
    for size, copy in copies.items():
        default_storage.save(path(digest, size), ContentFile(copy))
    return digest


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
    """Put a picture in a base's library. The result can be attached to a value or a diagnosis.

    One that is there already gains what is said of it now, and keeps the rest.
    """
    picture = document.Picture(
        digest=store_picture(data, name), caption=caption, credit=credit, licence=licence, drawing=drawing
    )
    fields = {"name": name, **library_columns(picture)}
    said = picture.model_dump(exclude_defaults=True) | {"removed": False}
    stored, _new = Picture.objects.update_or_create(
        base=base, digest=picture.digest, defaults=said, create_defaults=fields
    )
    return as_attachment(stored)


def as_attachment(picture: Picture) -> document.Picture:
    return document.Picture(**library_columns(picture))


def library_columns(picture: Picture | document.Picture) -> dict[str, Any]:
    """What the library keeps of a picture. The translations of its caption are in the document alone."""
    return {name: getattr(picture, name) for name in document.Picture.model_fields if name != "translations"}
