"""Deleting a base, with the documents and files that only it had. Other apps clear up after their own rows."""

from contextlib import suppress
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import ManyToOneRel

from jobs.queue import drop_uploads_in
from knowledge.models import Content, KnowledgeBase
from knowledge.picture_files import SHOWN, remove_unused
from knowledge.workbench.previewed import drop_previewed
from knowledge.workbench.reports import reports_about


@transaction.atomic
def delete_base(base: KnowledgeBase) -> None:
    digests = set(base.pictures.values_list("digest", flat=True))
    transaction.on_commit(partial(_remove_files, base.pk, digests))
    base.delete()
    unused = Content.objects.only("pk")
    # Bases can share a content, and other apps hold some too.
    for link in Content._meta.get_fields(include_hidden=True):
        if isinstance(link, ManyToOneRel):
            holders = link.field.model._default_manager.exclude(**{link.field.name: None})
            unused = unused.exclude(pk__in=holders.values(link.field.name))
    unused.delete()


def _remove_files(base_id: int, digests: set[str]) -> None:
    previewed = set[str]()
    for path in reports_about(base_id):
        with suppress(FileNotFoundError), default_storage.open(path) as report:
            drop_uploads_in(text := report.read().decode())  # the file of a preview, or an export
            previewed.update(SHOWN.findall(text))
        default_storage.delete(path)
    drop_previewed(previewed)
    remove_unused(digests)
