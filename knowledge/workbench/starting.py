"""The ways to start a base: from nothing, from a copy, or from the consensus of two."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.text import slugify

from engine import InputError
from engine.messages import message as _
from knowledge import access, drafts
from knowledge.core.document import DIAGNOSIS, Document, Settings, Variable
from knowledge.models import KnowledgeBase
from knowledge.workbench import states, structure
from knowledge.workbench.library import share_pictures


def blank_document(name: str, subject: str, diagnoses: Sequence[str], several: bool) -> Document:
    if len(diagnoses) < 2:
        raise InputError(_("Name at least two diagnoses. You can add more later."))
    document = Document(settings=Settings(name=name, subject=subject))
    if several:
        document.settings.slip = 0.0  # The leaks carry the noise.
        for diagnosis in diagnoses:
            structure.add_variable(document, diagnosis, "diagnosis")
        return document
    document.variables.append(Variable(key=DIAGNOSIS, role="diagnosis", states=[]))
    for diagnosis in diagnoses:
        states.add_state(document, document.variables[0], diagnosis)
    return document


def free_slug(name: str) -> str:
    stem = slugify(name)[:50].strip("-_") or "base"
    taken = set(KnowledgeBase.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(slug for n in range(1, len(taken) + 2) if (slug := stem if n == 1 else f"{stem}-{n}") not in taken)


def sources_for(user: User) -> QuerySet[KnowledgeBase]:
    """What a user may copy or merge: her own drafts, and what is published for everyone."""
    public = Q(visibility=KnowledgeBase.Visibility.PUBLIC, current__isnull=False)
    return KnowledgeBase.objects.filter(public | Q(pk__in=access.bases_for(user, access.EDIT).values("pk")))


def source_document(source: KnowledgeBase, user: User) -> Document:
    if access.allowed(user, source, access.EDIT):
        return drafts.load_draft(source)
    if not (source.current and sources_for(user).filter(pk=source.pk).exists()):
        raise InputError(_("That knowledge base is no longer public."))
    return source.current.content.document()


def start_base(name: str, document: Document, user: User, sources: Sequence[KnowledgeBase] = ()) -> KnowledgeBase:
    """A new private base, with the pictures that its document takes from other bases."""
    document.settings.name = name
    with transaction.atomic():
        base = drafts.create_base(free_slug(name), document, user)
        for source in sources:
            share_pictures(source, base, document)
    return base
