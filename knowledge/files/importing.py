"""From a file to a document with its pictures stored, and from there to a published base."""

from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from engine import InputError
from engine.messages import message as _
from knowledge import models
from knowledge.core.copies import SIZES, picture_copies
from knowledge.core.keys import adopt_keys
from knowledge.drafts import draft_keys, load_draft, load_settings
from knowledge.files import loading
from knowledge.files.loading import Imported
from knowledge.files.replacing import keep_translations
from knowledge.picture_files import entered, is_stored, picture_path, reserve
from knowledge.pictures import library_columns, store_picture
from knowledge.publishing import publish_document


def publish_import(slug: str, imported: Imported, *, public: bool = False, note: str = "") -> models.Version:
    if base := models.KnowledgeBase.objects.filter(slug=slug).first():
        adopt_keys(imported.document, draft_keys(base))
        if (settings := load_settings(base)).languages or settings.language != imported.document.settings.language:
            imported.notices += keep_translations(imported.document, load_draft(base, ()))
    version = publish_document(slug, imported.document, public=public, note=note)
    add_to_library(version.base, imported)
    return version


def add_to_library(base: models.KnowledgeBase, imported: Imported) -> None:
    rows = [
        models.Picture(base=base, name=name, **library_columns(picture)) for name, picture in imported.pictures.items()
    ]
    models.Picture.objects.bulk_create(rows, ignore_conflicts=True)
    entered(row.digest for row in rows)


def keep_nothing(data: bytes, name: str) -> str:
    return picture_copies(data, name)[0]


def keep_for_now(data: bytes, name: str) -> str:
    """Among the uploads, which are cleared, until no preview has it. `keep_for_good` copies it from there."""
    digest, copies = picture_copies(data, name)
    for size, copy in copies.items():
        default_storage.save(_waiting_path(digest, size), ContentFile(copy))
    return digest


def keep_for_good(imported: Imported) -> None:
    for digest in {picture.digest for picture in imported.pictures.values()}:
        try:
            for size in () if reserve(digest) else SIZES:
                with default_storage.open(_waiting_path(digest, size)) as file:
                    default_storage.save(picture_path(digest, size), file)
        except FileNotFoundError:
            if not is_stored(digest):  # or else another import has just moved it
                raise InputError(_("This preview is too old. Upload the file again.")) from None


def drop_waiting(digest: str) -> None:
    for size in SIZES:
        default_storage.delete(_waiting_path(digest, size))


def _waiting_path(digest: str, size: int) -> str:
    return f"uploads/picture-{digest}-{size}.webp"


def stored_picture(digest: str) -> bytes:
    """Its largest copy, for an export."""
    if not is_stored(digest):
        raise InputError(_("The file of the picture {} is lost. Upload it again, or remove it.", digest[:12]))
    with default_storage.open(picture_path(digest, SIZES[-1])) as stored:
        return stored.read()


# The readers, with the pictures in this installation's storage unless another `keep` is given.
read_path = partial(loading.read_path, keep=store_picture, has=reserve)
read_base = partial(loading.read_base, keep=store_picture, has=reserve)
read_folder = partial(loading.read_folder, keep=store_picture, has=reserve)
