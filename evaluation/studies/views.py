"""The evaluator's pages."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from diagnose.models import new_token
from engine import InputError
from engine.messages import message as _
from evaluation import reports
from evaluation.models import Assignment, Study
from evaluation.pages import csv_download, diagnosis_names, job_for, page_of, posted, report_download, signed_in
from evaluation.studies import conduct, results, specimens
from evaluation.studies.forms import ParticipantsForm, SpecimenForm, SpecimensForm, StudyForm
from evaluation.studies.specimens import Described
from evaluation.wording import Wording
from jobs.queue import keep_upload
from knowledge.access import EVALUATE, requires
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled

FORMS = {"table": SpecimensForm, "specimen": SpecimenForm, "participants": ParticipantsForm}
OwnedPhoto = tuple[str, UploadedFile]  # with the name of its specimen


def _study(base: KnowledgeBase, number: int) -> Study:
    return get_object_or_404(base.studies.select_related("version"), pk=number)


@require_safe
@requires(EVALUATE)
def studies(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    looks = "participants__assignments"
    counted = base.studies.annotate(total=Count(looks), done=Count(f"{looks}__session__finished_at"))
    page = page_of(request, counted.select_related("version").defer("report").order_by("-id"))
    return render(request, "evaluation/studies.html", {"base": base, "page": page})


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def new_study(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    form = StudyForm(base, **posted(request))
    if form.is_valid():
        return redirect(form.save())
    return render(request, "evaluation/study_new.html", {"base": base, "form": form})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@requires(EVALUATE)
def study(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown, action = _study(base, number), request.POST.get("action", "")
    bound = {name: form(**posted(request, name == action)) for name, form in FORMS.items()}
    form = bound.get(action)
    if request.method == "POST" and (form is None or form.is_valid()):
        try:
            return redirect(_act(request, shown, action, form.cleaned_data if form else {}) or shown)
        except InputError as error:
            for problem in error.problems:
                messages.error(request, problem)
    return render(request, "evaluation/study.html", {"base": base, "forms": bound, **_progress(request, shown)})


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
        case "remove" if request.POST.get("specimen", "").isdecimal():
            conduct.remove_specimen(get_object_or_404(study.specimens, pk=request.POST["specimen"]))
        case "close" | "reopen":
            conduct.set_closed(study, action == "close")
        case "report":
            return job_for(request, study.base, results.make_report, _("Making the report"), study_id=study.pk)
        case "draft":
            results.send_to_draft(study, signed_in(request))
            messages.success(request, _("It is in the draft. An editor can now review and publish it."))
        case _:
            raise BadRequest
    return None


def _load(request: HttpRequest, study: Study, described: list[Described], photos: list[OwnedPhoto]) -> Any:
    added, address = specimens.add_specimens(study, described), study.get_absolute_url()
    uploads = [(added[name].case_id, [keep_upload(photo), photo.name, new_token()]) for name, photo in photos]
    if not uploads:
        return None
    title = _("Storing the photos")
    return job_for(request, study.base, specimens.store_photos, title, address=address, uploads=uploads)


def _progress(request: HttpRequest, study: Study) -> dict[str, Any]:
    counts = {"photos": Count("case__photos", distinct=True), "dealt": Count("assignments", distinct=True)}
    listed, wording = list(study.specimens.annotate(**counts).order_by("id")), Wording.of(study.version)
    for specimen in listed:
        specimen.truth = wording.diagnosis(specimen.truth)
    looks = Assignment.objects.filter(participant__study=study).exclude(session=None)
    begun = defaultdict(list)
    for participant, position, session in looks.values_list("participant", "position", "session"):
        begun[participant].append((position, session))
    counts = {"total": Count("assignments"), "done": Count("assignments__session__finished_at")}
    people: list[Any] = list(study.participants.annotate(**counts).order_by("number"))
    return {
        "study": study,
        "specimens": listed,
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
    shown, link = _study(base, number), request.build_absolute_uri(reverse("evaluation:join"))
    context = {"base": base, "study": shown, "participants": shown.participants.all(), "join_link": link}
    return render(request, "evaluation/study_codes.html", context)


@require_safe
@requires(EVALUATE)
def report(request: HttpRequest, base: KnowledgeBase, number: int, extension: str = "") -> HttpResponseBase:
    shown = _study(base, number)
    if shown.reported_at is None:
        return redirect(shown)
    sections = reports.restored(shown.report)
    if extension:
        return report_download(sections, f"{base.slug}-study-{number}", extension)
    stale = shown.participants.filter(assignments__session__finished_at__gt=shown.reported_at).exists()
    context = {"base": base, "study": shown, "sections": sections, "stale": stale}
    return render(request, "evaluation/study_report.html", context)


@require_safe
@requires(EVALUATE)
def answers(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    return csv_download(results.answer_rows(_study(base, number)), f"{base.slug}-study-{number}-answers")


@require_POST
@requires(EVALUATE)
def delete_study(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    conduct.delete_study(_study(base, number))
    return redirect("evaluation:studies", base.slug)
