"""The pages of participants and of the reference expert. Nothing here reads a specimen's name or truth."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import patch_cache_control
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from diagnose.models import Photo
from evaluation.models import Participant, Specimen, Study
from evaluation.pages import form_page, page_of, posted
from evaluation.studies import conduct
from evaluation.studies.forms import JoinForm, ReferenceForm
from knowledge import access
from knowledge.versions import shown
from knowledge.views import stored_image


@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest) -> HttpResponseBase:
    form = JoinForm(**posted(request))
    if form.is_valid():
        return redirect(form.cleaned_data["code"])
    return form_page(request, "evaluation/join.html", {"form": form})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def participant(request: HttpRequest, code: str) -> HttpResponseBase:
    person = get_object_or_404(Participant.objects.select_related("study__base", "study__version"), code=code)
    assignments = list(person.assignments.filter(left_out=False).select_related("session"))
    waiting = [each for each in assignments if not (each.session and each.session.finished_at)]
    if request.method == "POST" and waiting and not person.study.closed:
        access.admit(request, person.study.base)
        return redirect(conduct.open_assignment(waiting[0]))
    context = {
        "title": person.study.title,
        "instructions": person.study.instructions,
        "closed": person.study.closed,
        "total": len(assignments),
        "done": len(assignments) - len(waiting),
        "next": len(assignments) - len(waiting) + 1 if waiting else None,
        "begun": bool(waiting and waiting[0].session),
    }
    return render(request, "evaluation/participant.html", context)


def _shuffled(study: Study) -> QuerySet[Specimen]:
    return study.specimens.order_by("token")


@require_safe
@never_cache
def expert(request: HttpRequest, token: str) -> HttpResponseBase:
    study = get_object_or_404(Study, expert_token=token)
    specimens = [(address, len(answers)) for address, answers in _shuffled(study).values_list("token", "reference")]
    context = {"title": study.title, "token": token, "specimens": specimens}
    return render(request, "evaluation/expert.html", context | {"done": sum(count > 0 for _token, count in specimens)})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def reference(request: HttpRequest, token: str, address: str) -> HttpResponseBase:
    specimens = Specimen.objects.select_related("study__version")
    specimen = get_object_or_404(specimens, study__expert_token=token, token=address)
    study = specimen.study
    page = page_of(request, list(shown(study.version).findings.values()))
    form = ReferenceForm(page.object_list, specimen.reference, **posted(request))
    if not study.closed and form.is_valid():
        conduct.record_reference(specimen, form.answers())
        if page.has_next():
            return redirect(f"{request.path}?page={page.next_page_number()}")
        if following := _shuffled(study).filter(token__gt=address, reference={}).first():
            return redirect("evaluation:reference", token, following.token)
        return redirect("evaluation:expert", token)
    context = {
        "title": study.title,
        "closed": study.closed,
        "token": token,
        "number": _shuffled(study).filter(token__lte=address).count(),
        "photos": Photo.objects.filter(case=specimen.case_id).values_list("token", flat=True),
        "form": form,
        "page": page,
    }
    return form_page(request, "evaluation/reference.html", context)


@require_safe
def photo(request: HttpRequest, token: str, photo: str) -> HttpResponseBase:
    response = stored_image(get_object_or_404(Photo, token=photo, case__specimen__study__expert_token=token).path)
    patch_cache_control(response, private=True, max_age=3600)
    return response
