"""Attaching a laboratory's results to cases by their short codes."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, cast

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from pydantic import BaseModel

from diagnose.confirming import diagnosis_key, store_label
from diagnose.models import Case, Confirmation, tidy_code
from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from evaluation.wording import Wording
from jobs.progress import Progress
from jobs.registry import job
from knowledge.core.cases import first_column
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.sheet import Sheet
from knowledge.core.understanding import SHOWN_ROWS, Understood, shown_row
from knowledge.models import KnowledgeBase
from knowledge.workbench.reports import keep_report

MOST_RESULTS, MOST_PROBLEMS = 5000, 50
COLUMNS = {
    "code": ("code", "short code", "case", "case code"),
    "diagnosis": ("diagnosis", "result", "lab result", "confirmed", "truth"),
    "note": ("note", "notes", "comment"),
}


class LabResult(NamedTuple):
    place: str  # in its file; empty if it was typed
    code: str
    diagnosis: str
    note: str


class Conflict(BaseModel):
    """A result that differs from the one which an editor or evaluator verified."""

    code: str
    old: str
    old_name: str
    new_name: str
    verified_by: str


class Review(BaseModel):
    arguments: dict[str, Any]  # of `attach_file`
    total: int
    conflicts: list[Conflict]


class Attached(NamedTuple):
    saved: int
    total: int
    conflicts: Sequence[Conflict] = ()  # if there are any, nothing was saved


# For each case's code: the verified label that the user was shown, and whether she chose to replace it.
Decisions = Mapping[str, Sequence[Any]]


def decided(conflicts: Sequence[Conflict], *, replace: bool) -> Decisions:
    return {conflict.code: [conflict.old, replace] for conflict in conflicts}


def attach(
    base: KnowledgeBase, results: Sequence[LabResult], user: User, decisions: Decisions | None = None
) -> Attached:
    """All of them or none, and none while a conflict is undecided."""
    chosen, wording = _by_case(base, results), Wording.of(base.current)
    with transaction.atomic():
        verified = base.cases.select_for_update().filter(pk__in=[case.pk for case in chosen], verified=True)
        labels = dict(verified.values_list("pk", "confirmed"))
        differing = {
            case: labels[case.pk]
            for case, (key, _note) in chosen.items()
            if case.pk in labels and fold(wording.diagnosis(labels[case.pk])) != fold(wording.diagnosis(key))
        }
        answers = {case: (decisions or {}).get(case.code, ("", False)) for case in differing}
        if any(answers[case][0] != old for case, old in differing.items()):
            history = Confirmation.objects.filter(case__in=differing).order_by("pk")
            by = dict(history.values_list("case", "user__username"))
            conflicts = [
                Conflict(
                    code=case.code,
                    old=old,
                    old_name=wording.diagnosis(old),
                    new_name=wording.diagnosis(chosen[case][0]),
                    verified_by=by.get(case.pk) or "",
                )
                for case, old in differing.items()
            ]
            return Attached(0, len(chosen), conflicts)
        saved = {case: result for case, result in chosen.items() if case not in answers or answers[case][1]}
        for case, (key, note) in saved.items():
            store_label(case, key, user, note)
    return Attached(len(saved), len(chosen))


def _by_case(base: KnowledgeBase, results: Sequence[LabResult]) -> dict[Case, tuple[str, str]]:
    """Each case's label and note."""
    real, codes = base.cases.filter(specimen=None), [tidy_code(result.code) for result in results]
    marked = defaultdict[str, list[Case]](list)
    for case in real.filter(Q(code__in=codes) | Q(clashing_code__in=codes)):
        marked[case.code].append(case)
        marked[case.clashing_code].append(case)
    chosen: dict[Case, tuple[str, str]] = {}
    problems = []
    for result in results:
        try:
            case = _only(marked[tidy_code(result.code)], result.code[:30])
            key = result.diagnosis and diagnosis_key(case, result.diagnosis, checked=not result.place)
            if fold(chosen.setdefault(case, (key, result.note))[0]) != fold(key):
                raise InputError(_("{} has another result further up. Keep one.", case.code))
        except InputError as error:
            problems.append(joined(": ", [result.place, *error.problems]))
    if problems:
        raise InputError(*problems[:MOST_PROBLEMS])
    return chosen


def _only(cases: Sequence[Case], code: str) -> Case:
    if not cases:
        late = _("If it was entered with no signal, attach its result once that phone has been online.")
        raise InputError(joined(" ", [_("No case of this knowledge base has the code “{}”. Check it.", code), late]))
    if len(cases) > 1:
        raise InputError(_("More than one sample may bear “{}”. Search for it under Cases, and confirm there.", code))
    return cases[0]


@job("logs.attach_results")
def attach_file(
    progress: Progress, base_id: int, user_id: int, upload: str, name: str, decisions: Decisions | None = None
) -> str:
    base = KnowledgeBase.objects.select_related("current").get(pk=base_id)
    with default_storage.open(upload) as file:
        results = results_in(read_table(cast(BinaryIO, file), name))
    done = attach(base, results, User.objects.get(pk=user_id), decisions)
    page = reverse("evaluation:labs", args=[base.slug])
    if done.conflicts:
        review = Review(arguments={"upload": upload, "name": name}, total=done.total, conflicts=list(done.conflicts))
        return f"{page}?review={keep_report(review, user_id, base_id)}"
    return f"{page}?attached={done.saved}" + (f"&kept={done.total - done.saved}" if done.saved < done.total else "")


def results_understood(base: KnowledgeBase, sheet: Sheet) -> Understood:
    headings = dict(enumerate(sheet.header))
    meanings = (_("The case's code"), _("The diagnosis"), _("A note"))
    found = {first_column(headings, names): meaning for names, meaning in zip(COLUMNS.values(), meanings, strict=True)}
    rows = list(islice(sheet.rows, MOST_RESULTS + 1))
    results = results_in(dataclasses.replace(sheet, rows=iter(rows)))
    _by_case(base, results[:SHOWN_ROWS])
    numbers = {sheet.place(row): row.number for row in rows}
    shown = [
        shown_row(numbers[each.place], [tidy_code(each.code), each.diagnosis, each.note])
        for each in results[:SHOWN_ROWS]
    ]
    notices = [*sheet.notices, _("Results: {:,}. Rows without one: {:,}.", len(results), len(rows) - len(results))]
    columns = [(heading, found.get(at, "")) for at, heading in headings.items()]
    return Understood(columns, shown, notices, [] if shown else [_("No row of {} has a result.", sheet.name)])


def results_in(sheet: Sheet) -> list[LabResult]:
    """A row without a diagnosis is a result that is not in yet."""
    code, diagnosis, note = (first_column(dict(enumerate(sheet.header)), names) for names in COLUMNS.values())
    if code is None or diagnosis is None:
        found = {"name": sheet.name, "columns": ", ".join(sheet.header[:30])}
        raise InputError(_("{name} needs the columns code and diagnosis. It has: {columns}.", **found))
    rows = list(islice(sheet.rows, MOST_RESULTS + 1))
    if len(rows) > MOST_RESULTS:
        raise InputError(_("{name} has over {most} rows. Split it.", name=sheet.name, most=MOST_RESULTS))
    return [
        LabResult(sheet.place(row), row.cells[code], row.cells[diagnosis], "" if note is None else row.cells[note])
        for row in rows
        if row.cells[diagnosis]
    ]
