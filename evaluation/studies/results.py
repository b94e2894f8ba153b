"""What a study has gathered, as a stored report, a table of answers, or a change to the draft."""

import json
from collections.abc import Callable, Iterator
from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy

from diagnose.core.trail import Trail
from engine import InputError
from engine.learning import shrunk_confusion
from engine.messages import joined
from engine.messages import message as _
from evaluation import reports
from evaluation.learning.merging import Merged, merge
from evaluation.learning.proposals import changed, with_observers
from evaluation.models import Assignment, Study
from evaluation.studies.report import Look, Results, report
from evaluation.wording import as_message
from jobs.models import Lane
from jobs.registry import job
from knowledge.core.caseset import AnsweredCase, known_answers
from knowledge.core.document import Document, ObserverGroup, content_hash
from knowledge.drafts import save_draft
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled

SIMULATED = gettext_lazy(
    "Simulated: a program sampled these specimens from the knowledge base, and played the expert and every "
    "participant. No person took part, and the figures say nothing about real users."
)


# An interview without an answer gave no diagnosis, as on the dashboard.
COUNTS = Q(left_out=False, session__finished_at__isnull=False, session__answered__gt=0)


def _counting(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(COUNTS, participant__study=study)


def _basis(study: Study) -> str:
    """Differs whenever a report would."""
    specimens = list(study.specimens.values_list("name", "truth", "reference"))
    looks = list(_counting(study).order_by("pk").values_list("session", "session__sequence"))
    return content_hash(json.dumps([specimens, looks], sort_keys=True))


def is_stale(study: Study) -> bool:
    """Release 0.1 did not note what a report was made from, so only later interviews can tell."""
    if study.reported_at is None:
        return False
    if not study.report_basis:
        return _counting(study).filter(session__finished_at__gt=study.reported_at).exists()
    return study.report_basis != _basis(study)


def results_of(study: Study) -> Results:
    base = compiled(study.version)
    specimens = [
        AnsweredCase(each.name, each.truth, known_answers(base, each.reference)) for each in study.specimens.all()
    ]
    columns = ("participant__number", "specimen__name", "participant__group", "session__entries")
    rows = _counting(study).order_by("participant__number", "position").values_list(*columns)
    looks = [Look(number, name, group, Trail.from_stored(entries).answers) for number, name, group, entries in rows]
    return Results(base, specimens, looks)


@job("studies.report", Lane.LONG)
def make_report(progress: Callable[..., None], study_id: int) -> str:
    study, now = Study.objects.get(pk=study_id), timezone.now()
    basis, results = _basis(study), results_of(study)
    if not results.looks and not len(results.expert):
        raise InputError(_("Nobody has finished a specimen yet, so there is nothing to report."))
    sections = report(results, progress)
    if study.simulated:
        sections[0].warning = joined(" ", [as_message(SIMULATED), sections[0].warning])
        for section in sections:
            section.title = _("{} (simulated)", section.title)
    Study.objects.filter(pk=study_id).update(report=reports.stored(sections), reported_at=now, report_basis=basis)
    return f"{study.get_absolute_url()}report/"


def with_habits(study: Study, draft: Document) -> Merged:
    """The draft with how each group reported each finding, in place of what it knew of that."""
    results = results_of(study)
    learned = studied = changed(results.base.document, {}, observers=[])
    for group in results.groups:
        transfer = results.transfer(group)
        confusion = shrunk_confusion(transfer.pairs(transfer.everything))
        learned = with_observers(learned, cast(ObserverGroup, group), confusion)
    merged = merge(studied, learned, changed(draft, {}, observers=[]))
    if not merged.carried:
        problem = _("There is nothing to send yet. It takes answers from the expert and from participants.")
        raise InputError(*merged.kept or [problem])
    both = [*draft.settings.observers, *merged.document.settings.observers]
    merged.document.settings.observers = list({(each.group, each.finding): each for each in both}.values())
    return merged


def save_habits(study: Study, base: KnowledgeBase, document: Document, user: User | None) -> None:
    """`base` was read before the draft that `document` was made from."""
    name = _("simulated study “{}”", study.title) if study.simulated else _("study “{}”", study.title)
    summary = _("Learned how users report findings, from the {}", name)
    save_draft(base, document, user, summary, base.revision)


def answer_rows(study: Study) -> Iterator[list[Any]]:
    """A row for each answer, the expert's first."""
    results = results_of(study)
    truths = {specimen.id: specimen.label for specimen in results.specimens}
    mark = " (simulated)" if study.simulated else ""
    given = [("expert", "reference", specimen.id, specimen.answers) for specimen in results.specimens]
    given += [(f"P{look.participant}", look.group, look.specimen, look.answers) for look in results.looks]
    yield ["participant", "group", "specimen", "truth", "finding", "value"]
    for who, group, specimen, answers in given:
        for finding, values in answers.items():
            yield [who + mark, group, specimen, truths[specimen], finding, "|".join(values)]
