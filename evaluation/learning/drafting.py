"""Learning only ever proposes: what it finds becomes a draft, and never at the cost of someone's edits."""

from django.contrib.auth.models import User
from django.db import transaction

from engine import InputError
from engine.messages import message as _
from evaluation.learning.outcomes import Proposed
from evaluation.models import Proposal
from evaluation.wording import as_message
from knowledge import drafts, publishing
from knowledge.core.document import Document
from knowledge.models import Content, KnowledgeBase


def propose(base: KnowledgeBase, document: Document, user: User | None, summary: str, over: int | None = None) -> None:
    """Make a document the draft. Unpublished edits are replaced only if the draft is at the revision `over`."""
    base.refresh_from_db(fields=["revision", "published_revision"])
    if drafts.has_unpublished_edits(base) and base.revision != over:
        raise InputError(_("“{}” has unpublished edits. Publish or discard them first.", base.name))
    drafts.save_draft(base, document, user, summary, base.revision)


def start_proposal(path: str, user: User, base: KnowledgeBase | None, upload: str, file_name: str) -> Proposal:
    version = base.current if base else None
    return Proposal.objects.create(path=path, user=user, base=base, version=version, upload=upload, file_name=file_name)


def create_from(proposal: Proposal, slug: str, outcome: Proposed) -> None:
    content = publishing.freeze(outcome.document).content
    with transaction.atomic():
        proposal.base = drafts.create_base(slug, outcome.document, proposal.user)
        proposal.revision = proposal.base.revision
        _keep(proposal, outcome, content)


def conclude(proposal: Proposal, base: KnowledgeBase, outcome: Proposed) -> None:
    """Keep the outcome, and make it the draft unless that would undo a person's work. An earlier proposal is none."""
    _keep(proposal, outcome, publishing.freeze(outcome.document).content)
    base.refresh_from_db()
    untouched = not drafts.has_unpublished_edits(base) or base.proposals.filter(revision=base.revision).exists()
    if untouched and base.current_id == proposal.version_id:
        adopt(proposal, base, outcome.document, proposal.user, base.revision)


def adopt(proposal: Proposal, base: KnowledgeBase, document: Document, user: User | None, over: int) -> None:
    propose(base, document, user, _("Learned from cases: {}", as_message(Proposal.Path(proposal.path).label)), over)
    proposal.revision = base.revision
    proposal.save(update_fields=["revision"])


def discard(proposal: Proposal, base: KnowledgeBase, user: User | None) -> None:
    if base.current is None or not is_draft(proposal, base):
        raise InputError(_("The draft has changed since. Use its history to go back."))
    publishing.restore_draft(base, base.current.content, user, _("Discarded what was learned"))


def is_draft(proposal: Proposal, base: KnowledgeBase) -> bool:
    return proposal.revision == base.revision and drafts.has_unpublished_edits(base)


@transaction.atomic
def _keep(proposal: Proposal, outcome: Proposed, content: Content) -> None:
    Content.objects.bulk_create([content], ignore_conflicts=True)
    proposal.content, proposal.report, proposal.support = content, outcome.report, outcome.support
    proposal.save()
