"""Loading a study's specimens and their photos."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import PurePath, PureWindowsPath
from typing import Any, NamedTuple

from django.db import transaction

from diagnose.cases.keeping import add_uploaded_photos, taking_back
from diagnose.matcher import matcher_for
from diagnose.models import Case
from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from evaluation.models import Specimen, Study
from evaluation.runs.cases import label_problem
from jobs.progress import Progress
from jobs.registry import job
from knowledge.core.case_ids import plain_id
from knowledge.core.cases import first_column, read_cases
from knowledge.core.compiled import Compiled
from knowledge.core.lists import items_in
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet
from knowledge.core.understanding import SHOWN_ROWS, Understood, in_words, sheet_notices, shown_row
from knowledge.versions import compiled

MOST_SPECIMENS, MOST_PROBLEMS = 2000, 30


class Described(NamedTuple):
    name: str
    truth: str
    reference: Mapping[str, Sequence[str]] = {}
    photos: Sequence[str] = ()  # file names
    place: str = ""  # in its table
    row: int = 0


def read_specimens(base: Compiled, sheet: Sheet, truth: str) -> tuple[list[Described], list[str]]:
    """The rows of a table, and the columns that were passed over."""
    file = read_cases(base, sheet, truth, matcher_for, "unknown")  # a blank is for the expert to fill in
    rows = list(islice(sheet.rows, MOST_SPECIMENS + 1))
    sheet.rows = iter(rows)
    headings = dict(enumerate(sheet.header))
    named = first_column(headings, ["id", "specimen", "name"])
    name, photos = file.id if named is None else named, first_column(headings, ["photos", "photo", "images", "image"])
    if name is None or not rows or (file.truth is None and not file.diagnoses):
        raise InputError(
            _("{} needs a column named id, a column of lab truths, and a row for each specimen.", sheet.name)
        )
    described, cases = [], list(file)
    for row, case in zip(rows, cases, strict=True):
        listed = "" if photos is None else row.cells[photos]
        # A browser sends a file's name without its folder. This class splits at both kinds of slash.
        files = [PureWindowsPath(each).name for each in items_in(listed, "[;|]")]
        described.append(
            Described(plain_id(row.cells[name]), case.label, case.answers, files, sheet.place(row), row.number)
        )
    unused = [position for position in file.others if position not in (name, photos)]
    return described, replace(file, others=unused).notices(cases)[:MOST_PROBLEMS]


def specimens_understood(base: Compiled, chosen: Mapping[str, Any], sheet: Sheet) -> Understood:
    """`chosen` holds the column of truths and the uploaded photos."""
    described, notes = read_specimens(base, sheet, chosen["truth"])
    files = [photo.name for photo in chosen["photos"]]
    owners, rows = owners_of(files, described), []
    for specimen in described[:SHOWN_ROWS]:
        photos = [(_("Photo"), file) for file, owner in zip(files, owners, strict=True) if owner == specimen.name]
        answers = [*photos, *in_words(base, specimen.reference)]
        rows.append(shown_row(specimen.row, [specimen.name, specimen.truth], answers))
    names = Counter(each.name for each in described)
    problems = [joined(": ", [each.place, problem]) for each in described if (problem := _problem(base, each, names))]
    return Understood(rows=rows, notices=[*sheet_notices(sheet), *notes], problems=problems[:MOST_PROBLEMS])


def owners_of(files: Sequence[str], specimens: Sequence[Described]) -> list[str]:
    """The specimen of each photo: the one that lists it, or else the longest id that its name starts with."""
    listed = {file.casefold(): specimen.name for specimen in specimens for file in specimen.photos}
    names = {fold(specimen.name): specimen.name for specimen in specimens}
    uploaded = {file.casefold() for file in files}
    problems = [
        _("{place}: the photo {file} was not uploaded.", place=specimen.place, file=file)
        for specimen in specimens
        for file in specimen.photos
        if file.casefold() not in uploaded
    ]
    # Cameras reuse file names, and a photo that went to the wrong specimen would spoil the study unnoticed.
    for names_used in ([file for specimen in specimens for file in set(specimen.photos)], files):
        twice = [file for file, count in Counter(map(str.casefold, names_used)).items() if count > 1]
        problems += [_("The name {} is used for two photos or two specimens. Rename one.", file) for file in twice]
    owners = [listed.get(file.casefold()) or _by_name(file, names) for file in files]
    stray = [file for file, owner in zip(files, owners, strict=True) if not owner]
    problems += [_("{} belongs to no specimen. List it in the photos column, or leave it out.", file) for file in stray]
    if problems:
        raise InputError(*problems[:MOST_PROBLEMS])
    return owners


def _by_name(file: str, names: Mapping[str, str]) -> str:
    words = fold(PurePath(file).stem).split()
    starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    return next((names[start] for start in starts if start in names), "")


def add_specimens(study: Study, specimens: Sequence[Described]) -> dict[str, Specimen]:
    """All of them or none. Returns them by name."""
    base = compiled(study.version)
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        names = Counter([*study.specimens.values_list("name", flat=True), *(each.name for each in specimens)])
        if names.total() > MOST_SPECIMENS:
            raise InputError(_("A study takes {} specimens at most.", MOST_SPECIMENS))
        problems = [(each.place, problem) for each in specimens if (problem := _problem(base, each, names))]
        if problems:
            raise InputError(*(joined(": ", problem) for problem in problems[:MOST_PROBLEMS]))
        cases = Case.objects.bulk_create(Case(base_id=study.base_id) for _each in specimens)
        added = Specimen.objects.bulk_create(
            Specimen(study=study, case=case, name=each.name, truth=each.truth, reference=dict(each.reference))
            for case, each in zip(cases, specimens, strict=True)
        )
    return {specimen.name: specimen for specimen in added}


@transaction.atomic
def correct_specimen(specimen: Specimen, name: str, truth: str) -> None:
    study = Study.objects.select_for_update().get(pk=specimen.study_id)
    names = Counter([*study.specimens.exclude(pk=specimen.pk).values_list("name", flat=True), name])
    if problem := _problem(compiled(study.version), Described(name, truth), names):
        raise InputError(problem)
    specimen.name, specimen.truth = name, truth
    specimen.save(update_fields=["name", "truth"])


def _problem(base: Compiled, specimen: Described, names: Counter[str]) -> str:
    if not 0 < len(specimen.name) <= 200 or not specimen.truth:
        return _("A specimen needs an id of up to 200 characters, and a lab truth.")
    if names[specimen.name] > 1:
        return _("Another specimen is named “{}”. Give each its own id.", specimen.name)
    return label_problem([base], specimen.truth)


@job("studies.add_photos")
def store_photos(progress: Progress, address: str, uploads: list[tuple[int, list[str]]]) -> str:
    """A job. Each upload is a case and [storage name, file name, token]. No caption keeps a file's name."""
    problems = []
    for done, (case_id, upload) in enumerate(uploads):
        try:
            with taking_back([each for _case, each in uploads]):
                progress(done, len(uploads))
                add_uploaded_photos(lambda *_done: None, case_id, "", [upload])
        except InputError as error:
            name = Specimen.objects.filter(case=case_id).values_list("name", flat=True).first()
            problems.append(_("Specimen {}: {}", name, error.problems[0]))
    if problems:
        remedy = _("The specimens and their other photos were loaded. Open a specimen in the study to add its photos.")
        raise InputError(*problems, remedy)
    return address
