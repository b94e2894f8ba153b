"""Storing pictures under the hash of their content, and a base's library of them."""

from collections.abc import Callable
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from knowledge.core import document
from knowledge.core.copies import picture_copies
from knowledge.models import KnowledgeBase, Picture


def picture_path(digest: str, size: int) -> str:
    return f"pictures/{digest[:2]}/{digest}-{size}.webp"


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
