"""The evaluator's pages."""

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from diagnose.models import new_token
from engine.messages import message as _
from evaluation.comparison import rating
from evaluation.comparison.export import rating_rows
from evaluation.comparison.forms import ComparisonForm
from evaluation.comparison.report import report
from evaluation.models import Comparison
from evaluation.pages import counted, csv_download, form_page, job_for, page_of, posted, report_download
from evaluation.previews import preview_cases
from evaluation.runs.cases import FileOrCases, case_sets, confirmed, sampled
from evaluation.runs.options import Source
from jobs.progress import Progress
from jobs.queue import keep_upload
from jobs.registry import job
from knowledge.access import EVALUATE, requires
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled
from pages.removing import ask_first


def _counted(base: KnowledgeBase) -> QuerySet[Comparison]:
    usable = Q(cases__set_aside="")
    counts = {"usable": Count("cases", filter=usable), "rated": Count("cases__informed", filter=usable)}
    return base.comparisons.select_related("version").annotate(**counts).order_by("-id")


@require_safe
@requires(EVALUATE)
def comparisons(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    return render(request, "evaluation/comparisons.html", {"base": base, "page": page_of(request, _counted(base))})


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def new_comparison(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    form = ComparisonForm(base, **posted(request))
    if not form.is_valid():
        return form_page(request, "evaluation/comparison_new.html", {"base": base, "form": form})
    chosen, source = form.cleaned_data, form.chosen_source()
    if source.kind == "file" and (page := preview_cases(request, form, compiled(chosen["version"]), source.blanks)):
        return page
    given = {"version_id": chosen["version"].pk, "source": source.model_dump(), "token": new_token()}
    upload = keep_upload(chosen["file"]) if source.kind == "file" else ""
    choices = {name: chosen[name] for name in ("title", "size", "repeats", "slip")}
    return redirect(job_for(request, base, prepare, _("Choosing the cases"), upload=upload, choices=choices, **given))


@job("comparison.prepare")
def prepare(progress: Progress, version_id: int, source: dict, upload: str, token: str, choices: dict) -> str:
    version, chosen, rng = Version.objects.get(pk=version_id), Source(**source), np.random.default_rng()
    (cases,) = case_sets([compiled(version)], chosen, _cases(version, chosen, upload, rng))
    notes = list(cases.notices)
    slip = cases.base.settings.slip if choices["slip"] is None else choices["slip"]
    rated = rating.choose_cases(cases, choices["size"], choices["repeats"], slip, rng)
    if len(rated) < min(choices["size"], len(cases)):
        notes.append(_("One case was drawn for each true diagnosis, which makes {}.", len(rated)))
    if chosen.kind == "sessions":
        for case in rated:
            case.case_id = case.name
    if chosen.kind == "sampled":
        notes.insert(0, _("These cases are simulated: they were sampled from the knowledge base."))
    return rating.create_comparison(version, choices["title"], token, slip, rated, notes).get_absolute_url()


def _cases(version: Version, source: Source, upload: str, rng: np.random.Generator) -> FileOrCases:
    if source.kind == "sessions":
        return confirmed(version.base)
    if source.kind == "sampled":
        return sampled(compiled(version), source.count, source.missing, rng)
    with default_storage.open(upload) as file:
        return file.read()


@require_safe
@requires(EVALUATE)
def comparison(request: HttpRequest, base: KnowledgeBase, number: int, extension: str = "") -> HttpResponseBase:
    shown = get_object_or_404(_counted(base), pk=number)
    sections = report(compiled(shown.version), list(shown.cases.all()), shown.slip)
    if extension:
        return report_download(sections, f"{base.slug}-comparison-{number}", extension)
    link = request.build_absolute_uri(reverse("evaluation:rater", args=[shown.token]))
    context = {"base": base, "comparison": shown, "sections": sections, "link": link}
    return render(request, "evaluation/comparison.html", context)


@require_safe
@requires(EVALUATE)
def ratings(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown = get_object_or_404(base.comparisons.select_related("version"), pk=number)
    rows = rating_rows(compiled(shown.version), list(shown.cases.all()), shown.slip)
    return csv_download(rows, f"{base.slug}-comparison-{number}-ratings")


@require_POST
@requires(EVALUATE)
def delete_comparison(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown = get_object_or_404(base.comparisons, pk=number)
    judged = shown.cases.filter(descriptive__isnull=False).count()
    numbers = (_("Cases that were drawn"), shown.cases.count()), (_("Cases with the expert's judgement"), judged)
    goes, question = [_("The expert's link"), *counted(*numbers)], _("Delete the comparison “{}”?", shown.title)
    if page := ask_first(
        request, question, goes=goes, button=_("Delete the comparison"), back=shown.get_absolute_url()
    ):
        return page
    shown.delete()
    return redirect("evaluation:comparisons", base.slug)
