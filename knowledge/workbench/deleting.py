"""Deleting a base, with the documents and files that only it had. Other apps clear up after their own rows."""

from django.db import transaction
from django.db.models import ManyToOneRel

from jobs.registry import job
from jobs.removals import remove_with_rows
from knowledge.models import Content, KnowledgeBase
from knowledge.picture_files import remove_unused
from knowledge.workbench.previewed import remove_reports
from knowledge.workbench.reports import reports_about


@transaction.atomic
def delete_base(base: KnowledgeBase) -> None:
    remove_with_rows(_remove_files, base_id=base.pk, digests=list(base.pictures.values_list("digest", flat=True)))
    base.delete()
    unused = Content.objects.only("pk")
    # Bases can share a content, and other apps hold some too.
    for link in Content._meta.get_fields(include_hidden=True):
        if isinstance(link, ManyToOneRel):
            holders = link.field.model._default_manager.exclude(**{link.field.name: None})
            unused = unused.exclude(pk__in=holders.values(link.field.name))
    unused.delete()


@job("files.remove_base")
def _remove_files(base_id: int, digests: list[str]) -> None:
    remove_reports(reports_about(base_id))
    remove_unused(digests)
