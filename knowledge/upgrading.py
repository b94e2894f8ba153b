"""After migrating: bringing what an earlier release stored in step with the current format of documents."""

from typing import Any

from django.db import transaction

from knowledge.commands import needs_migrating
from knowledge.core.document import Document
from knowledge.core.upgrades import FORMAT, upgraded
from knowledge.drafts import content_of, draft_rows, row_content, write_draft
from knowledge.models import Content, Draft, Version
from knowledge.publishing import summary_of


def upgrade_bases(**signal: Any) -> None:
    """Pages search a draft's rows in the database, so those are rewritten.

    A frozen text only has its hash noted, and the summaries that quote it are made again.
    """
    if needs_migrating() or not (older := list(Draft.objects.filter(format__lt=FORMAT))):
        return
    # The drafts come last, so that a run which is cut short is taken up again.
    for digest in list(Content.objects.values_list("digest", flat=True)):
        stored = Content.objects.filter(pk=digest)
        document = stored.get().document()
        stored.update(current_digest=content_of(document).digest)
        for version in Version.objects.filter(content=digest):
            Version.objects.filter(pk=version.pk).update(summary=version.summary | summary_of(document.settings))
    for draft in older:
        content = {"settings": draft.settings, "variables": [row_content(row) for row in draft.base.variables.all()]}
        document = Document.model_validate(upgraded(content, draft.format))
        with transaction.atomic():
            write_draft(draft.base, document.settings, draft_rows(document))
