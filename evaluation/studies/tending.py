"""The evaluator's pages that put a study right, and that remove things from it or from the draft."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from diagnose.cases.keeping import remove_photo
from diagnose.models import Photo, Session
from engine import InputError
from engine.messages import message as _
from evaluation.models import Assignment, Specimen, Study
from evaluation.pages import counted, diagnosis_names, form_page, posted, signed_in
from evaluation.studies import conduct, results, specimens
from evaluation.studies.forms import SpecimenForm
from evaluation.studies.views import storing_photos, study_in
from evaluation.wording import Wording, as_message
from knowledge.access import EVALUATE, requires
from knowledge.drafts import load_draft
from knowledge.history import listed
from knowledge.models import KnowledgeBase
from pages.removing import ask_first


def _interviews(looks: QuerySet[Assignment]) -> list[str]:
    finished = looks.filter(session__finished_at__isnull=False).count()
    begun = looks.filter(session__isnull=False, session__finished_at=None).count()
    return counted((_("Finished interviews"), finished), (_("Interviews under way"), begun))


def _of_specimens(study_specimens: QuerySet[Specimen]) -> list[str]:
    return [
        *counted(
            (_("Photos"), Photo.objects.filter(case__specimen__in=study_specimens).count()),
            (_("The expert's answers"), sum(map(len, study_specimens.values_list("reference", flat=True)))),
        ),
        *_interviews(Assignment.objects.filter(specimen__in=study_specimens)),
    ]


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@requires(EVALUATE)
def specimen(request: HttpRequest, base: KnowledgeBase, number: int, row: int) -> HttpResponseBase:
    study = study_in(base, number)
    shown = get_object_or_404(study.specimens, pk=row)
    if "remove" in request.POST:
        return _remove_specimen(request, study, shown)
    if "photo" in request.POST:
        return _remove_photo(request, shown)
    initial = {"name": shown.name, "diagnosis": Wording.of(study.version).typed(shown.truth)}
    form = SpecimenForm(initial=initial, **posted(request))
    form.fields["pictures"].label = _("More photos")
    if form.is_valid():
        try:
            specimens.correct_specimen(shown, form.cleaned_data["name"], form.cleaned_data["diagnosis"])
            messages.success(request, _("The specimen is saved."))
            photos = [(shown, photo) for photo in form.cleaned_data["pictures"]]
            return redirect(storing_photos(request, study, photos, request.path) or request.path)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"base": base, "study": study, "specimen": shown, "form": form, "photos": shown.case.photos.all()}
    return form_page(request, "evaluation/specimen.html", context | {"diagnoses": diagnosis_names(study.version)})


def _remove_specimen(request: HttpRequest, study: Study, shown: Specimen) -> HttpResponseBase:
    goes = [_("Its name and lab truth"), *_of_specimens(study.specimens.filter(pk=shown.pk))]
    question = _("Remove the specimen “{}”?", shown.name)
    if page := ask_first(request, question, goes=goes, button=_("Remove the specimen"), back=request.path):
        return page
    conduct.remove_specimen(shown)
    messages.success(request, _("“{}” was removed.", shown.name))
    return redirect(study)


def _remove_photo(request: HttpRequest, shown: Specimen) -> HttpResponseBase:
    for place, photo in enumerate(shown.case.photos.all(), 1):
        if photo.token == request.POST["photo"]:
            goes = [_("Photo {} of “{}”", place, shown.name)]
            if page := ask_first(request, _("Remove this photo?"), goes=goes, button=_("Remove it"), back=request.path):
                return page
            remove_photo(photo)
    return redirect(request.path)


@require_POST
@requires(EVALUATE)
def remove_participants(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    study = study_in(base, number)
    back = f"{study.get_absolute_url()}#participants"
    codes: list[str] = request.POST.getlist("code")
    people = study.participants.filter(code__in=codes)
    if not people:
        messages.warning(request, _("Tick the participants to remove."))
        return redirect(back)
    names = listed(map(str, people))
    goes = [_("The codes of {}", names), *_interviews(Assignment.objects.filter(participant__in=people))]
    stays = _("The other participants keep their codes and their specimens.")
    if page := ask_first(request, _("Remove {}?", names), goes=goes, button=_("Remove"), back=back, stays=stays):
        return page
    conduct.remove_participants(people)
    messages.success(request, _("Removed {}.", names))
    return redirect(study)


@require_POST
@requires(EVALUATE)
def tend_interview(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    look = get_object_or_404(Assignment, session=get_object_or_404(base.sessions, pk=number))
    match request.POST.get("action"):
        case "reopen":
            conduct.reopen(look)
            messages.success(request, _("It is open again. {} finds it by typing the same code.", look.participant))
        case "leave-out" | "count" as action:
            conduct.set_left_out(look, action == "leave-out")
    return redirect("evaluation:session", base.slug, number)


@require_POST
@requires(EVALUATE)
def send_to_draft(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    study, draft = study_in(base, number), load_draft(base)
    try:
        merged = results.with_habits(study, draft)
    except InputError as error:
        return render(
            request, "problem.html", {"problems": error.problems, "back": study.get_absolute_url()}, status=422
        )
    names, groups = draft.by_key(), dict(Session.Group.choices)
    goes = [
        _("How {} users report {}", as_message(groups[each.group]), names[each.finding].name)
        for each in draft.settings.observers
        if each not in merged.document.settings.observers
    ]
    stays = _("The rest of the draft stays as it is, and an editor can undo this in its history.")
    question, back = _("Replace what the draft knows about these users?"), f"{study.get_absolute_url()}report/"
    if goes and (page := ask_first(request, question, goes=goes, button=_("Replace it"), back=back, stays=stays)):
        return page
    if merged.document != draft:
        results.save_habits(study, base, merged.document, signed_in(request))
    messages.success(request, _("It is in the draft. An editor can now review and publish it."))
    for line in merged.kept:
        messages.warning(request, _("Not sent: {}", line))
    return redirect(study)


@require_POST
@requires(EVALUATE)
def delete_study(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    study = study_in(base, number)
    goes = [
        _("Its report and the expert's link") if study.reported_at else _("The expert's link"),
        *counted((_("Specimens"), study.specimens.count()), (_("Participants"), study.participants.count())),
        *_of_specimens(study.specimens.all()),
    ]
    question = _("Delete the study “{}”?", study.title)
    if page := ask_first(request, question, goes=goes, button=_("Delete the study"), back=study.get_absolute_url()):
        return page
    conduct.delete_study(study)
    return redirect("evaluation:studies", base.slug)
