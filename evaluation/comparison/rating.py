"""Every write to a comparison."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from django.db import transaction

from engine.arrays import Bools, Floats
from engine.inference import METHODS
from engine.messages import message as _
from evaluation.confirmed import surviving
from evaluation.models import Comparison, RatedCase
from knowledge.core.caseset import CaseSet, diagnosed
from knowledge.core.compiled import Compiled
from knowledge.models import Version
from knowledge.versions import compiled

COMPARED = METHODS[1:]
MOST_DIAGNOSES = 300  # the expert gives each a probability
MOST_CASES = 200


def beliefs(base: Compiled, answers: Sequence[Mapping], slip: float) -> dict[str, Floats]:
    """Each method's distributions, (cases, diagnoses)."""
    return {method: diagnosed(base, answers, slip=slip, method=method).probabilities for method in COMPARED}


def _explained(base: Compiled, answers: Sequence[Mapping], slip: float) -> Bools:
    return diagnosed(base, answers, slip=slip, method="simple-bayes").probabilities.sum(axis=1) > 0


def choose_cases(cases: CaseSet, count: int, repeats: bool, slip: float, rng: np.random.Generator) -> list[RatedCase]:
    """Cases at random, unsaved. As in the paper, no two have the same diagnosis unless `repeats`."""
    rows = rng.permutation(len(cases))
    if not repeats:
        rows = rows[np.sort(np.unique(cases.truths.strata[rows], return_index=True)[1])]
    chosen = cases.take(rows[:count])
    explained = _explained(cases.base, chosen.answers, slip)
    return [
        RatedCase(
            number=row + 1,
            name=chosen.ids[row],
            truth=chosen.labels[row],
            answers=answers,
            methods=rng.permutation(COMPARED).tolist(),
            set_aside="" if explained[row] else _("No diagnosis can explain these findings."),
        )
        for row, answers in enumerate(chosen.answers)
    ]


@transaction.atomic
def create_comparison(
    version: Version, title: str, token: str, slip: float, cases: list[RatedCase], notes: list[str]
) -> Comparison:
    """Safe to repeat with the same token."""
    fields = {"base": version.base, "version": version, "title": title, "slip": slip, "notes": notes}
    comparison, created = Comparison.objects.get_or_create(token=token, defaults=fields)
    if created:
        for case in cases:
            case.comparison = comparison
        codes = surviving(case.case_id for case in cases if case.case_id)
        RatedCase.objects.bulk_create(case for case in cases if not case.case_id or case.case_id in codes)
    return comparison


def record_step(case: RatedCase, value: object) -> None:
    """Store the expert's next step. Each is final, because the one after shows what would have swayed it."""
    RatedCase.objects.filter(pk=case.pk, **{f"{case.step}__isnull": True}).update(**{case.step: value})


def set_aside(case: RatedCase, reason: str) -> None:
    case.set_aside = _("The expert set it aside: {}", reason)
    case.save(update_fields=["set_aside"])


def set_aside_by_expert(comparison: Comparison) -> list[RatedCase]:
    """The others are those that no diagnosis explains."""
    cases = [case for case in comparison.cases.all() if case.set_aside]
    if not cases:
        return []
    explained = _explained(compiled(comparison.version), [case.answers for case in cases], comparison.slip)
    return list(compress(cases, explained))


def take_up(case: RatedCase) -> None:
    case.set_aside = ""
    case.save(update_fields=["set_aside"])
