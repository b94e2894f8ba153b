"""Every write of a learned result: keeping it, applying it to the draft as it stands, and taking it out again."""

from typing import Any, Literal

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel

from engine import InputError
from engine.messages import message as _
from evaluation.learning.merging import Merged, merge
from evaluation.learning.outcomes import Proposed
from evaluation.models import Proposal
from evaluation.wording import as_message
from knowledge import drafts, publishing
from knowledge.core.collecting import without_collections
from knowledge.core.document import Document
from knowledge.models import Content, KnowledgeBase
from knowledge.workbench.consequences import Consequences, consequences
from knowledge.workbench.diff import difference
from knowledge.workbench.reports import Worded


def start_proposal(path: str, user: User | None, base: KnowledgeBase | None, upload: str, file_name: str) -> Proposal:
    version = base.current if base else None
    return Proposal.objects.create(path=path, user=user, base=base, version=version, upload=upload, file_name=file_name)


def create_from(proposal: Proposal, slug: str, outcome: Proposed) -> None:
    content = publishing.freeze(outcome.document).content
    with transaction.atomic():
        proposal.base = drafts.create_base(slug, outcome.document, proposal.user)
        proposal.revision = proposal.base.revision
        keep(proposal, outcome, content)


def keep(proposal: Proposal, outcome: Proposed, content: Content | None = None) -> None:
    proposal.content = content or publishing.freeze(outcome.document).content
    proposal.origin = drafts.content_of(outcome.origin) if outcome.origin else None
    proposal.report, proposal.support, proposal.counted = outcome.report, outcome.support, outcome.counted
    with transaction.atomic():
        Content.objects.bulk_create(filter(None, [proposal.content, proposal.origin]), ignore_conflicts=True)
        proposal.save()


@without_collections()
def conclude(proposal: Proposal, base: KnowledgeBase, outcome: Proposed) -> None:
    """Keep the outcome, and apply it unasked if it is in no doubt and the published version has all it replaces.

    `base` is as it was before learning. A calibration of what is published needs no compiling and no merging.
    """
    only_settings = proposal.path == Proposal.Path.CALIBRATE and not drafts.has_unpublished_edits(base)
    keep(proposal, outcome, drafts.content_of(outcome.document) if only_settings else None)
    if only_settings and base.current and proposal.origin:
        if proposal.origin == proposal.content:
            return
        if drafts.save_settings(base, outcome.document.settings, proposal.user, _applied(proposal), proposal.origin):
            _note_applied(proposal, base)
            return
    base.refresh_from_db()
    if base.current and outcome.origin and not outcome.report.get("doubts"):
        documents = base.current.content.document(), drafts.load_draft(base)
        if not any(merge(outcome.origin, outcome.document, each).kept for each in documents):
            apply(proposal, base, proposal.user)


@without_collections()
def apply(proposal: Proposal, base: KnowledgeBase, user: User | None) -> Merged:
    """Safe to repeat. What has been changed in the draft since it was learned stays as it is."""
    before, after = _documents(proposal)
    merged = carry(base, before, after, user, _applied(proposal))
    if merged.carried:
        _note_applied(proposal, base)
    return merged


def _applied(proposal: Proposal) -> str:
    return _("Learned from {}: {}", f"“{proposal.file_name}”" if proposal.file_name else _("cases"), _label(proposal))


def _note_applied(proposal: Proposal, base: KnowledgeBase) -> None:
    proposal.revision = base.revision
    proposal.save(update_fields=["revision"])


@without_collections()
def take_out(proposal: Proposal, base: KnowledgeBase, user: User | None) -> Merged:
    before, after = _documents(proposal)
    return carry(base, after, before, user, _("Took out what was learned: {}", _label(proposal)))


def carry(base: KnowledgeBase, before: Document, after: Document, user: User | None, summary: str) -> Merged:
    """Merge a change into the draft, as a line of the history that can be undone."""
    base.refresh_from_db(fields=["revision"])
    revision, merged = base.revision, merge(before, after, drafts.load_draft(base))
    if merged.carried:
        drafts.save_draft(base, merged.document, user, summary, revision)
    return merged


class Standing(BaseModel):
    """How a result stands to one revision of the draft."""

    revision: int
    state: Literal["waiting", "applied", "overtaken", "empty"]  # overtaken: all that it changes has been changed since
    changes: Consequences | None = None  # what applying it will do, or else what it has done
    kept: list[Worded]  # what stays as the draft has it
    partly: bool = False  # waiting, though some of it is there
    published: bool = False


@without_collections()
def standing(proposal: Proposal, base: KnowledgeBase, user: User | None) -> Standing:
    (before, after), draft = _documents(proposal), drafts.load_draft(base)
    forward = merge(before, after, draft)
    found: dict[str, Any] = {"revision": base.revision, "kept": forward.kept}
    if forward.carried:
        replaced = consequences(base, forward.document, user, draft)
        return Standing(state="waiting", changes=replaced, partly=forward.present > 0, **found)
    if not forward.present:
        return Standing(state="overtaken" if forward.kept else "empty", **found)
    published = base.current and merge(before, after, base.current.content.document())
    found["published"] = bool(published and published.present and not published.carried)
    done = Consequences(revision=base.revision, difference=difference(merge(after, before, draft).document, draft))
    return Standing(state="applied", changes=done, **found)


def _documents(proposal: Proposal) -> tuple[Document, Document]:
    before, after = proposal.documents()
    if before is None:
        raise InputError(_("This result made the whole knowledge base. Use its history to go back."))
    return before, after


def _label(proposal: Proposal) -> str:
    return as_message(Proposal.Path(proposal.path).label)
