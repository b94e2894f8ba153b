"""Every write to a study."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.db import transaction
from django.db.models import Count, Max, QuerySet

from diagnose.cases.keeping import delete_case
from diagnose.models import Case, Session
from diagnose.sessions import start_session
from engine import InputError
from engine.messages import message as _
from engine.trials import deal
from evaluation.models import Assignment, Participant, Specimen, Study
from knowledge.core.caseset import causes_or_none
from knowledge.versions import compiled

MOST_PARTICIPANTS, MOST_LOOKS = 500, 20_000


@transaction.atomic
def add_participants(study: Study, count: int, share: int, group: str, rng: np.random.Generator) -> list[Participant]:
    """Each gets a balanced random share of the specimens. Those added later even out what went before."""
    Study.objects.select_for_update().get(pk=study.pk)
    specimens = list(study.specimens.annotate(dealt=Count("assignments")).order_by("id"))
    first = (study.participants.aggregate(last=Max("number"))["last"] or 0) + 1
    dealt = np.array([specimen.dealt for specimen in specimens], dtype=np.intp)
    if share > len(specimens):
        raise InputError(_("Specimens in this study: {}. Give each participant that many or fewer.", len(specimens)))
    if study.participants.count() + count > MOST_PARTICIPANTS or dealt.sum() + count * share > MOST_LOOKS:
        limits = {"participants": MOST_PARTICIPANTS, "looks": MOST_LOOKS}
        raise InputError(_("A study takes {participants} participants and {looks} interviews at most.", **limits))
    base = compiled(study.version)
    truths = np.unique([str(causes_or_none(base, specimen.truth)) for specimen in specimens], return_inverse=True)[1]
    participants = Participant.objects.bulk_create(
        Participant(study=study, number=first + offset, group=group) for offset in range(count)
    )
    Assignment.objects.bulk_create(
        Assignment(participant=participant, specimen=specimens[place], position=position)
        for participant, hand in zip(participants, deal(truths, dealt, count, share, rng), strict=True)
        for position, place in enumerate(hand, start=1)
    )
    return participants


def open_assignment(assignment: Assignment) -> Session:
    """Its session, which is started on the first visit. It belongs to no account, even if someone is signed in."""
    participant = assignment.participant
    study = participant.study
    if assignment.session is None:
        session = start_session(
            study.version,
            case=assignment.specimen.case,
            group=participant.group,
            purpose=Session.Purpose.STUDY,
            withhold_results=study.withhold_results,
            return_to=participant.get_absolute_url(),
        )
        if not Assignment.objects.filter(pk=assignment.pk, session=None).update(session=session):
            session.delete()  # a second click got there first
    return Session.objects.get(assignment=assignment)


@transaction.atomic
def record_reference(specimen: Specimen, answers: Mapping[str, Sequence[str]]) -> None:
    """Change some of the expert's answers. An empty one is taken back."""
    earlier = Specimen.objects.select_for_update().get(pk=specimen.pk).reference
    specimen.reference = {key: list(values) for key, values in (earlier | dict(answers)).items() if values}
    specimen.save(update_fields=["reference"])


def set_closed(study: Study, closed: bool) -> None:
    study.closed = closed
    study.save(update_fields=["closed"])


@transaction.atomic
def reopen(look: Assignment) -> None:
    """The participant finds the interview as it was left."""
    Session.objects.filter(assignment=look).update(finished_at=None)
    set_left_out(look, False)


def set_left_out(look: Assignment, left_out: bool) -> None:
    look.left_out = left_out
    look.save(update_fields=["left_out"])


def remove_specimen(specimen: Specimen) -> None:
    delete_case(specimen.case)


@transaction.atomic
def remove_participants(people: QuerySet[Participant]) -> None:
    Session.objects.filter(assignment__participant__in=people).delete()
    people.delete()


@transaction.atomic
def delete_study(study: Study) -> None:
    for case in Case.objects.filter(specimen__study=study):
        delete_case(case)
    study.delete()
