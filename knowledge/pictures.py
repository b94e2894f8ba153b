"""Storing pictures under the hash of their content, and a base's library of them."""

from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from knowledge.core import document
from knowledge.core.copies import picture_copies
from knowledge.models import KnowledgeBase, Picture
from knowledge.picture_files import entered, picture_path, reserve


def store_picture(data: bytes, name: str) -> str:
    """Write the files of a picture and return its digest. They go again unless it is entered in a library."""
    digest, copies = picture_copies(data, name)
    reserve(digest)
    for size, copy in copies.items():
        default_storage.save(picture_path(digest, size), ContentFile(copy))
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
    entered([picture.digest])
    return as_attachment(stored)


def as_attachment(picture: Picture) -> document.Picture:
    return document.Picture(**library_columns(picture))


def library_columns(picture: Picture | document.Picture) -> dict[str, Any]:
    """What the library keeps of a picture. The translations of its caption are in the document alone."""
    return {name: getattr(picture, name) for name in document.Picture.model_fields if name != "translations"}
