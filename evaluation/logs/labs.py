"""Attaching a laboratory's results to cases by their short codes."""

from collections.abc import Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple, cast

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from diagnose.confirming import confirm, diagnosis_key
from diagnose.models import Case, tidy_code
from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from jobs.queue import Progress
from jobs.registry import job
from knowledge.core.cases import first_column
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.sheet import Sheet
from knowledge.models import KnowledgeBase

MOST_RESULTS, MOST_PROBLEMS = 5000, 50
COLUMNS = {
    "code": ("code", "short code", "case", "case code"),
    "diagnosis": ("diagnosis", "result", "lab result", "confirmed", "truth"),
    "note": ("note", "notes", "comment"),
}


class LabResult(NamedTuple):
    place: str  # in its file
    code: str
    diagnosis: str
    note: str


def attach(base: KnowledgeBase, results: Sequence[LabResult], user: User) -> int:
    """All of them or none. Returns the number of cases."""
    real = base.cases.filter(specimen=None)
    cases = real.in_bulk([tidy_code(result.code) for result in results], field_name="code")
    chosen: dict[Case, tuple[str, str]] = {}
    problems = []
    for result in results:
        try:
            if (case := cases.get(tidy_code(result.code))) is None:
                raise InputError(_("No case of this knowledge base has the code “{}”. Check it.", result.code[:30]))
            key = diagnosis_key(case, result.diagnosis)
            if fold(chosen.setdefault(case, (key, result.note))[0]) != fold(key):
                raise InputError(_("{} has another result further up. Keep one.", case.code))
        except InputError as error:
            problems.append(joined(": ", [result.place, *error.problems]))
    if problems:
        raise InputError(*problems[:MOST_PROBLEMS])
    with transaction.atomic():
        for case, (key, note) in chosen.items():
            confirm(case, key, user, note)
    return len(chosen)


@job("logs.attach_results")
def attach_file(progress: Progress, base_id: int, user_id: int, upload: str, name: str) -> str:
    base = KnowledgeBase.objects.select_related("current").get(pk=base_id)
    with default_storage.open(upload) as file:
        results = results_in(read_table(cast(BinaryIO, file), name))
    count = attach(base, results, User.objects.get(pk=user_id))
    return f"{reverse('evaluation:labs', args=[base.slug])}?attached={count}"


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
