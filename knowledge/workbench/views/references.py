"""The reference cases that are run before publishing."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import BinaryIO, cast

from django import forms
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.html import escape
from django.utils.translation import gettext_lazy
from pydantic import BaseModel

from engine import InputError
from engine.messages import message as _
from jobs.progress import Progress
from jobs.queue import keep_upload
from jobs.removals import drop_uploads
from knowledge import drafts
from knowledge.core.cases import AnsweredCase, read_cases
from knowledge.core.document import Variable
from knowledge.core.hierarchies import diagnoses_and_categories
from knowledge.core.names import Names
from knowledge.core.tabular.reading import Sheet, read_table
from knowledge.core.understanding import Understood, cases_understood
from knowledge.history import listed
from knowledge.models import KnowledgeBase
from knowledge.previews import TableField, draft_names, preview
from knowledge.workbench import rows
from knowledge.workbench.forms import Text
from knowledge.workbench.reports import Worded, keep_report
from knowledge.workbench.review import MOST_CASES, NamedCase, expected_in_words, keep_cases, remove_case, replaced_by
from knowledge.workbench.views import frame
from pages.removing import ask_first

MOST_LISTED_FINDINGS = 150
PER_PAGE = 25
BYTES_WITHOUT_A_JOB = 200_000


class Loaded(BaseModel):
    kept: int
    notes: list[Worded] = []


class UploadForm(forms.Form):
    cases = TableField(label=gettext_lazy("A row for each case and a column for each finding"))
    truth = forms.CharField(label=gettext_lazy("The column with the right diagnosis, if any"), required=False)


@frame.editor_page
def references(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if "remove" in request.POST:
        return _remove(request, base, request.POST.get("remove", ""))
    if "truth" in request.POST:
        return _upload(request, base)
    form = _case_form(frame.posted(request), base)
    if form.is_valid():
        with frame.problems_shown(request):
            keep_cases(base, [_case(form, base)])
            return frame.again(request, _("Kept the case."))
    page = frame.page_of(request, base.reference_cases.all(), PER_PAGE)
    findings = drafts.load_draft(base, (), Q(key__in={key for case in page for key in case.answers})).by_key()
    diagnoses = diagnoses_and_categories(drafts.load_draft(base, (), rows.DIAGNOSES))
    cases = [(case, _described(case.answers, findings), expected_in_words(case, diagnoses)) for case in page]
    context = {"page": page, "cases": cases, "loaded": frame.report_at(request, base, Loaded, "loaded")}
    upload = UploadForm(label_suffix="")
    return frame.show(request, base, "references", _("Reference cases"), form=form, upload=upload, **context)


def _remove(request: HttpRequest, base: KnowledgeBase, name: str) -> HttpResponse:
    if case := base.reference_cases.filter(name=name).first():
        goes = [_described(case.answers, drafts.load_variables(base, case.answers))]
        words = {"button": _("Yes, go ahead"), "stays": _("The history can bring it back.")}
        if page := ask_first(request, _("Remove the case “{}”?", name), goes=goes, back=request.path, **words):
            return page
        remove_case(base, frame.user_of(request), name)
    return frame.again(request)


def _described(answers: dict[str, list[str]], findings: dict[str, Variable]) -> str:
    parts = []
    for key, values in answers.items():
        names = {state.key: state.name for state in findings[key].states} if key in findings else {}
        parts.append(f"{findings[key].name if names else key}: {' | '.join(names.get(each, each) for each in values)}")
    return "; ".join(parts)


def _case_form(data: QueryDict | None, base: KnowledgeBase) -> forms.Form:
    form = forms.Form(data, label_suffix="")
    form.fields["name"] = Text(_("Name of the case"), required=True, max_length=200)
    form.fields["expected"] = Text(_("The right diagnosis, if you know it"))
    if base.variables.filter(rows.ASKABLE).count() > MOST_LISTED_FINDINGS:
        form.fields["lines"] = Text(_("Answers"), _("One on each line, such as “fever = yes”."), rows=6)
        return form
    for finding in drafts.load_draft(base, (), rows.ASKABLE).variables:
        choices = [("", "–"), *((state.key, state.name) for state in finding.states)]
        chosen = forms.ChoiceField(label=finding.name, choices=choices, required=False)
        form.fields[f"answer:{finding.key}"] = Text(finding.name, escape(finding.unit)) if finding.measured else chosen
        form.fields[f"answer:{finding.key}"].widget.attrs["id"] = f"answer-{len(form.fields)}"
    return form


def _case(form: forms.Form, base: KnowledgeBase) -> tuple[str, dict[str, tuple[str, ...]], str]:
    data = form.cleaned_data
    typed = {name.removeprefix("answer:"): value for name, value in data.items() if name.startswith("answer:")}
    for line in filter(str.strip, data.get("lines", "").splitlines()):
        finding, _equals, value = line.partition("=")
        typed[finding.strip()] = value.strip() or "yes"
    document = drafts.load_draft(base, (), rows.DIAGNOSES | rows.called(base, typed))
    names = Names({each.key: each for each in document.variables if each.askable}, diagnoses_and_categories(document))
    if not (answers := names.answers(typed)):
        raise InputError(_("Give the case at least one answer."))
    if data["expected"]:
        names.diagnosis_keys(data["expected"])
    same = base.reference_cases.filter(name=data["name"]).first()
    if same and (same.answers, same.expected) != ({key: list(each) for key, each in answers.items()}, data["expected"]):
        raise InputError(_("There is a case named “{}” already. Choose another name, or remove it first.", same.name))
    return data["name"], answers, data["expected"]


def _upload(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES, label_suffix="")
    if not form.is_valid():
        raise InputError(_("First choose a file of cases."))
    truth = form.cleaned_data["truth"]
    if page := preview(request, form, partial(_understood, base, form.cleaned_data["cases"].name, truth)):
        return page
    file = form.cleaned_data["cases"]
    large = (file.size or 0) > BYTES_WITHOUT_A_JOB or drafts.is_large(base)
    arguments = {"stored": keep_upload(file), "name": file.name, "truth": truth}
    return frame.run(request, base, load_cases, _("Loading the cases"), large, **arguments)


def _understood(base: KnowledgeBase, name: str, truth: str, sheet: Sheet) -> Understood:
    cases = read_cases(draft_names(base), sheet, truth)
    top = list(islice(sheet.rows, MOST_CASES + 1))  # read twice
    sheet.rows = iter(top)
    understood = cases_understood(cases)
    sheet.rows = iter(top)
    if replaced := replaced_by(base, _named(name, cases)):
        names = listed(case[0] for case in replaced)
        understood.replaces = _("It replaces cases of the same name: {}. The history can bring them back.", names)
    return understood


def _named(file_name: str, cases: Iterable[AnsweredCase]) -> list[NamedCase]:
    return [(f"{file_name}: {case.id}", case.answers, case.label) for case in cases if case.answers]


@frame.editor_job("workbench.load_references")
def load_cases(progress: Progress, base: KnowledgeBase, user: User, stored: str, name: str, truth: str) -> str:
    with default_storage.open(stored) as file:
        cases = read_cases(draft_names(base), read_table(cast(BinaryIO, file), name), truth)
        read = list(islice((row for row in cases if row.answers), MOST_CASES + 1))
    if not read:
        raise InputError(_("No row of the file answers a finding. Name its columns after the findings."))
    if len({row.id for row in read}) < len(read):
        raise InputError(_("Two cases in the file have the same id. Give each its own."))
    keep_cases(base, _named(name, read), user)
    notes = [_("The column “{}” is not a finding, and was left out.", column) for column in cases.unknown_columns]
    notes += [_("{}: {}", row.id, note) for row in read for note in row.notes]
    token = keep_report(Loaded(kept=len(read), notes=notes[:10]), user.pk, base.pk)
    drop_uploads(stored)
    return frame.address("references", base, loaded=token)
