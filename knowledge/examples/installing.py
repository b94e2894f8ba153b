"""Installing an example, and publishing its newer editions for as long as nobody has made it their own."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from engine.lazy import cached_property
from knowledge import drafts
from knowledge.files.importing import Imported, add_to_library
from knowledge.history import action
from knowledge.models import InstalledExample, KnowledgeBase, Version
from knowledge.publishing import add_version, freeze


class Standing(StrEnum):
    """How an example stands on this installation."""

    NEW = "new"  # never installed
    DELETED = "deleted"
    TAKEN = "taken"  # its slug is that of someone's own base
    EDITED = "edited"
    OUTDATED = "outdated"
    CURRENT = "current"


@dataclass(frozen=True)
class Example:
    slug: str
    title: str
    folder: Path
    files: str  # a pattern for all in the folder that `read` reads
    read: Callable[[], Imported]
    furnish: Callable[[KnowledgeBase], None] = lambda base: None  # gives a new base its records or its study

    @cached_property
    def edition(self) -> str:
        """A hash of the example's files. It tells that there is something newer without building the example."""
        digest = hashlib.sha256()
        for path in sorted(self.folder.glob(self.files)):
            if path.suffix in (".csv", ".json", ".toml", ".webp"):
                digest.update(path.name.encode() + path.read_bytes())
        return digest.hexdigest()


def standings(*examples: Example) -> list[Standing]:
    slugs = [example.slug for example in examples]
    bases = KnowledgeBase.objects.in_bulk(slugs, field_name="slug")
    installed = InstalledExample.objects.select_related("version").in_bulk(slugs)
    return [_standing(example, bases.get(example.slug), installed.get(example.slug)) for example in examples]


def _standing(example: Example, base: KnowledgeBase | None, installed: InstalledExample | None) -> Standing:
    if base is None:
        return Standing.DELETED if installed else Standing.NEW
    if installed is None or installed.version is None or installed.version.base_id != base.pk:
        return Standing.TAKEN
    if base.current_id != installed.version.pk or drafts.has_unpublished_edits(base):
        return Standing.EDITED
    return Standing.CURRENT if installed.edition == example.edition else Standing.OUTDATED


def install(example: Example, *, again: bool = False) -> bool:
    """Publish an example that was never here, or with `again` one that was deleted. Says whether it did."""
    wanted = (Standing.NEW, Standing.DELETED) if again else (Standing.NEW,)
    if standings(example)[0] not in wanted:
        return False
    imported = example.read()
    frozen, rows, note = freeze(imported.document), drafts.draft_rows(imported.document), action("base.example")
    with transaction.atomic():
        public = {"visibility": KnowledgeBase.Visibility.PUBLIC}
        base, created = KnowledgeBase.objects.get_or_create(slug=example.slug, defaults=public)
        if not created:
            return False
        drafts.replace_draft(base, imported.document.settings, rows, None, note)
        _keep(example, imported, add_version(base, frozen, base.revision, None, note))
    example.furnish(base)
    return True


def update(example: Example, user: User | None = None) -> bool:
    """Publish the newer edition of an untouched example as its next version. Says whether there was one."""
    if standings(example) != [Standing.OUTDATED]:
        return False
    imported = example.read()
    frozen, rows = freeze(imported.document), drafts.draft_rows(imported.document)
    with transaction.atomic():
        base = KnowledgeBase.objects.select_for_update().filter(slug=example.slug).first()
        # Asked again under the lock, since someone may have edited it while the edition was being built.
        if not base or not (version := base.current) or standings(example) != [Standing.OUTDATED]:
            return False
        if version.content.current_digest != frozen.content.digest:
            note = action("base.example_update")
            drafts.replace_draft(base, imported.document.settings, rows, user, note)
            _retire_pictures(version, imported)
            version = add_version(base, frozen, base.revision, user, note)
        _keep(example, imported, version)
    return True


def _keep(example: Example, imported: Imported, version: Version) -> None:
    add_to_library(version.base, imported)
    InstalledExample(slug=example.slug, edition=example.edition, version=version).save()


def _retire_pictures(old: Version, new: Imported) -> None:
    """Drawings that were replaced leave the library. Old versions still show them."""
    before, after = ({each.digest for each in shown.pictures()} for shown in (old.content.document(), new.document))
    old.base.pictures.filter(digest__in=before - after).update(removed=True)
