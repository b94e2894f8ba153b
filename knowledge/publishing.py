"""Freezing a draft as a version."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.collecting import without_collections
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Settings, plain
from knowledge.history import action, columns_of
from knowledge.models import Content, KnowledgeBase, Version


@dataclass(frozen=True)
class Frozen:
    content: Content
    summary: dict[str, Any]


@without_collections()
def freeze(document: Document) -> Frozen:
    """Check that a document runs, and make its stored form. Slow for a large base, so keep it out of transactions."""
    compiled = Compiled(document)
    compiled.diagnoser()
    counts = {"diagnoses": len(compiled.diagnoses), "findings": len(compiled.findings)}
    return Frozen(drafts.content_of(document), summary_of(document.settings) | counts)


def summary_of(settings: Settings) -> dict[str, Any]:
    return {
        "name": settings.name,
        "description": settings.description,
        "notice": settings.notice,
        "credit": settings.credit,
        "subject": settings.subject,
        "identification": settings.identification,
        "language": settings.language,
        "languages": settings.languages,
        "translations": plain(Settings(translations=settings.translations)).get("translations", {}),
        "pictures": [plain(picture) for picture in settings.pictures[:1]],
    }


@without_collections()
def publish(base: KnowledgeBase, user: User | None = None, note: str = "", revision: int | None = None) -> Version:
    """Make the draft the version that new sessions use. Running sessions keep theirs.

    `revision` is that of the draft which the publisher reviewed; a draft that has moved on since is refused.
    """
    base.refresh_from_db(fields=["revision"])
    # An edit that arrives from here on raises the revision further, and so still counts as unpublished.
    document = drafts.load_draft(base)
    if revision is not None and not KnowledgeBase.objects.filter(pk=base.pk, revision=revision).exists():
        raise InputError(_("Someone changed the draft after you reviewed it. Look at the changes again, then publish."))
    return add_version(base, freeze(document), base.revision, user, note)


def roll_back(base: KnowledgeBase, version: Version, user: User | None, over: int | None = None) -> Version:
    """Publish an earlier version again, under a new number, and make it the draft, as `save_draft` does."""
    note = action("version.roll_back", number=version.number)
    frozen = Frozen(version.content, version.summary)
    drafts.save_draft(
        base, version.content.document(), user, note, over, lambda: add_version(base, frozen, base.revision, user, note)
    )
    assert base.current
    return base.current


@without_collections()
def publish_document(slug: str, document: Document, *, public: bool = False, note: str = "") -> Version:
    """Make a document the draft and the current version of a base, new or not, in one transaction."""
    drafts.check_slug(slug)
    named = KnowledgeBase.objects.filter(slug=slug).values_list("name", flat=True).first() or slug
    document = document.model_copy(
        update={"settings": document.settings.model_copy(update={"name": document.settings.name or named})}
    )
    frozen, rows = freeze(document), drafts.draft_rows(document)
    with transaction.atomic():
        base, _created = KnowledgeBase.objects.select_for_update().get_or_create(slug=slug)
        if drafts.has_unpublished_edits(base):
            raise InputError(
                _("“{}” has unpublished edits. Publish or discard them in the admin, or use another slug.", slug)
            )
        if public:
            base.visibility = KnowledgeBase.Visibility.PUBLIC
            base.save(update_fields=["visibility"])
        drafts.replace_draft(base, document.settings, rows, None, note or action("draft.replace"))
        return add_version(base, frozen, base.revision, None, note)


@without_collections()
def publish_settings(base: KnowledgeBase, document: Document, note: str) -> Version | None:
    """For a document with the variables of the current version, which need not be checked or written again.

    None if the draft is not that version, or has changed since `base` was read.
    """
    if not base.current or drafts.has_unpublished_edits(base):
        return None
    frozen = Frozen(drafts.content_of(document), base.current.summary | summary_of(document.settings))
    with transaction.atomic():
        if not KnowledgeBase.objects.select_for_update().filter(pk=base.pk, revision=base.revision).exists():
            return None
        drafts.replace_draft(base, document.settings, None, None, note)
        return add_version(base, frozen, base.revision, None, note)


@transaction.atomic
def add_version(base: KnowledgeBase, frozen: Frozen, revision: int, user: User | None, note: str) -> Version:
    # Two publishers take turns on the base's row, so they cannot pick the same number.
    KnowledgeBase.objects.select_for_update().get(pk=base.pk)
    number = (base.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    Content.objects.bulk_create([frozen.content], ignore_conflicts=True)
    fields = {"content": frozen.content, "summary": frozen.summary, **columns_of(note, "note")}
    base.current = Version.objects.create(base=base, number=number, published_by=user, **fields)
    base.published_revision = revision
    base.save(update_fields=["current", "published_revision"])
    drafts.record(base, user, action("version.publish", number=number))
    return base.current


def preview(base: KnowledgeBase) -> Version:
    """The draft as a version without a number, for sessions that do not count."""
    base.refresh_from_db(fields=["revision"])
    if ready := ready_preview(base):
        return ready
    frozen = freeze(drafts.load_draft(base))
    with transaction.atomic():
        Content.objects.bulk_create([frozen.content], ignore_conflicts=True)
        summary = frozen.summary | {"revision": base.revision}
        return Version.objects.create(base=base, content=frozen.content, summary=summary)


def ready_preview(base: KnowledgeBase) -> Version | None:
    return base.versions.filter(number=None, summary__revision=base.revision).first()
