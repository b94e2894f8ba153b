"""Which earlier results a base's tables hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from evaluation.learning.merging import merge, written_like
from evaluation.models import Proposal
from knowledge.core.document import Document
from knowledge.models import KnowledgeBase

MOST_TRACED = 60  # five years of monthly results; each costs two documents to read
WITH_TABLES = (Proposal.Path.NEW, Proposal.Path.EXPERT, Proposal.Path.TABLES)


@dataclass(frozen=True)
class Held:
    proposal: Proposal
    without: Document | None  # the document without it and the later ones; None if it cannot be taken out


def held_in(base: KnowledgeBase, document: Document) -> Iterator[Held]:
    """The latest first. The tables themselves tell, so this stays true after an undo, a rollback or an import."""
    applied = base.proposals.filter(path__in=WITH_TABLES).exclude(revision=None).defer("report", "support")
    for proposal in applied.order_by("-revision", "-pk")[:MOST_TRACED]:
        before, after = proposal.documents()
        if before and (undone := merge(after, before, document)).tables:
            document = undone.document
            yield Held(proposal, document)
        else:
            old, new = (_tables(written_like(document, each)) if each else set() for each in (before, after))
            if (new - old) & _tables(document):
                yield Held(proposal, None)


def hand_down(origin: KnowledgeBase, document: Document, copy: KnowledgeBase) -> None:
    """A base that was made from another's document holds the same results, from before its own first revision."""
    numbers = [each.proposal.pk for each in held_in(origin, document)]
    for proposal in (Proposal.objects.get(pk=number) for number in reversed(numbers)):
        proposal.origin = proposal.origin or (proposal.version.content if proposal.version else None)
        proposal.pk, proposal.base, proposal.revision, proposal.version, proposal.upload = None, copy, 0, None, ""
        proposal.save()


def _tables(document: Document) -> set[tuple[str, str]]:
    return {(each.key, each.table.model_dump_json()) for each in document.variables}
