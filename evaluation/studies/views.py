"""The evaluator's pages."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from diagnose.models import new_token
from engine import InputError
from engine.messages import message as _
from evaluation import reports
from evaluation.models import Assignment, Specimen, Study
from evaluation.pages import (
    csv_download,
    diagnosis_names,
    form_page,
    job_for,
    page_of,
    posted,
    report_download,
)
from evaluation.studies import conduct, results, specimens
from evaluation.studies.forms import ParticipantsForm, SpecimenForm, SpecimensForm, StudyForm
from evaluation.studies.specimens import Described
from evaluation.wording import Wording
from jobs.models import Job
from jobs.queue import keep_upload
from knowledge.access import EVALUATE, requires
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase
from knowledge.previews import preview
from knowledge.versions import compiled

FORMS = {"table": SpecimensForm, "specimen": SpecimenForm, "participants": ParticipantsForm}
OwnedPhoto = tuple[str, UploadedFile]  # with the name of its specimen


def study_in(base: KnowledgeBase, number: int) -> Study:
    return get_object_or_404(base.studies.select_related("version"), pk=number)


@require_safe
@requires(EVALUATE)
def studies(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    counted = base.studies.annotate(**_totals("participants__assignments"))
    page = page_of(request, counted.select_related("version").defer("report").order_by("-id"))
    return render(request, "evaluation/studies.html", {"base": base, "page": page})


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def new_study(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    form = StudyForm(base, **posted(request))
    if form.is_valid():
        return redirect(form.save())
    return form_page(request, "evaluation/study_new.html", {"base": base, "form": form})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@requires(EVALUATE)
def study(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown, action = study_in(base, number), request.POST.get("action", "")
    bound = {name: form(**posted(request, name == action)) for name, form in FORMS.items()}
    form = bound.get(action)
    if request.method == "POST" and (form is None or form.is_valid()):
        if form and action == "table":
            understand = partial(specimens.specimens_understood, compiled(shown.version), form.cleaned_data)
            if page := preview(request, form, understand, ("action",)):
                return page
        try:
            return redirect(_act(request, shown, action, form.cleaned_data if form else {}) or shown)
        except InputError as error:
            for problem in error.problems:
                form.add_error(None, problem) if form else messages.error(request, problem)
    return form_page(request, "evaluation/study.html", {"base": base, "forms": bound, **_progress(request, shown)})


def _act(request: HttpRequest, study: Study, action: str, chosen: dict[str, Any]) -> Any:
    """Returns where to go next, unless that is the study's own page."""
    match action:
        case "table":
            sheet = read_table(chosen["table"], chosen["table"].name)
            described, notes = specimens.read_specimens(compiled(study.version), sheet, chosen["truth"])
            owners = specimens.owners_of([photo.name for photo in chosen["photos"]], described)
            job = _load(request, study, described, list(zip(owners, chosen["photos"], strict=True)))
            for note in notes:
                messages.warning(request, note)
            return job
        case "specimen":
            described = [Described(chosen["name"], chosen["diagnosis"])]
            return _load(request, study, described, [(chosen["name"], photo) for photo in chosen["pictures"]])
        case "participants":
            conduct.add_participants(study, **chosen, rng=np.random.default_rng())
            return f"{study.get_absolute_url()}#participants"
        case "close" | "reopen":
            conduct.set_closed(study, action == "close")
        case "report":
            return job_for(request, study.base, results.make_report, _("Making the report"), study_id=study.pk)
        case _:
            raise BadRequest
    return None


def _load(request: HttpRequest, study: Study, described: list[Described], photos: list[OwnedPhoto]) -> Any:
    added = specimens.add_specimens(study, described)
    return storing_photos(request, study, [(added[name], photo) for name, photo in photos], study.get_absolute_url())


def storing_photos(
    request: HttpRequest, study: Study, photos: list[tuple[Specimen, UploadedFile]], address: str
) -> Job | None:
    uploads = [(specimen.case_id, [keep_upload(photo), photo.name, new_token()]) for specimen, photo in photos]
    if not uploads:
        return None
    title = _("Storing the photos")
    return job_for(request, study.base, specimens.store_photos, title, address=address, uploads=uploads)


def _totals(looks: str) -> dict[str, Count]:
    asked = Q(**{f"{looks}__left_out": False})
    return {"total": Count(looks, filter=asked), "done": Count(f"{looks}__session__finished_at", filter=asked)}


def _remark(look: Mapping[str, Any]) -> str:
    """Why an interview does not count, if it does not."""
    if look["left_out"]:
        return _("left out")
    return _("under way") if not look["session__finished_at"] else "" if look["session__answered"] else _("no answers")


def _progress(request: HttpRequest, study: Study) -> dict[str, Any]:
    counts = {"photos": Count("case__photos", distinct=True), "dealt": Count("assignments", distinct=True)}
    listed, wording = list(study.specimens.annotate(**counts).order_by("id")), Wording.of(study.version)
    for specimen in listed:
        specimen.truth = wording.diagnosis(specimen.truth)
    looks = Assignment.objects.filter(participant__study=study).exclude(session=None)
    begun = defaultdict(list)
    for look in looks.values(
        "participant", "position", "session", "left_out", "session__finished_at", "session__answered"
    ):
        begun[look["participant"]].append((look["position"], look["session"], _remark(look)))
    people: list[Any] = list(study.participants.annotate(**_totals("assignments")).order_by("number"))
    return {
        "study": study,
        "stale": results.is_stale(study),
        "specimens": listed,
        "without_photos": list(study.specimens.filter(case__photos=None)),
        "described": sum(bool(specimen.reference) for specimen in listed),
        "participants": [(person, begun[person.pk]) for person in people],
        "total": sum(person.total for person in people),
        "done": sum(person.done for person in people),
        "diagnoses": diagnosis_names(study.version),
        "simulated_notice": results.SIMULATED,
        "expert_link": request.build_absolute_uri(reverse("evaluation:expert", args=[study.expert_token])),
        "join_link": request.build_absolute_uri(reverse("evaluation:join")),
        "sessions_url": reverse("evaluation:sessions", args=[study.base.slug]),
    }


@require_safe
@never_cache
@requires(EVALUATE)
def codes(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown, link = study_in(base, number), request.build_absolute_uri(reverse("evaluation:join"))
    context = {"base": base, "study": shown, "participants": shown.participants.all(), "join_link": link}
    return render(request, "evaluation/study_codes.html", context)


@require_safe
@requires(EVALUATE)
def report(request: HttpRequest, base: KnowledgeBase, number: int, extension: str = "") -> HttpResponseBase:
    shown = study_in(base, number)
    if shown.reported_at is None:
        return redirect(shown)
    sections, stale = reports.restored(shown.report), results.is_stale(shown)
    for section in sections if stale else ():
        section.title = _("{} (out of date)", section.title)  # which a printout and a download then say too
    if extension:
        return report_download(sections, f"{base.slug}-study-{number}", extension)
    context = {"base": base, "study": shown, "sections": sections, "stale": stale}
    return render(request, "evaluation/study_report.html", context)


@require_safe
@requires(EVALUATE)
def answers(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    return csv_download(results.answer_rows(study_in(base, number)), f"{base.slug}-study-{number}-answers")
