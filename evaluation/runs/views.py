from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from engine.messages import message as _
from evaluation import reports
from evaluation.pages import counted, form_page, page_of, posted, report_download, signed_in
from evaluation.previews import preview_cases
from evaluation.runs.forms import RunForm
from evaluation.runs.options import Options
from evaluation.runs.running import start_run
from knowledge.access import EVALUATE, requires
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from pages.removing import ask_first


@require_safe
@requires(EVALUATE)
def runs(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    listed = base.runs.select_related("job").defer("cases", "report")
    return render(request, "evaluation/runs.html", {"base": base, "page": page_of(request, listed)})


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def new_run(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    form = RunForm(base, **posted(request))
    if not form.is_valid():
        return form_page(request, "evaluation/run_new.html", {"base": base, "form": form})
    options = form.options()
    first = compiled(form.published[options.versions[0]])
    if options.source.kind == "file" and (page := preview_cases(request, form, first, options.source.blanks)):
        return page
    cases = form.cleaned_data["file"].read() if options.source.kind == "file" else None
    started = start_run(base, signed_in(request), form.cleaned_data["title"], options, cases)
    return redirect(started.job or started)


@require_safe
@requires(EVALUATE)
def run(request: HttpRequest, base: KnowledgeBase, number: int, extension: str = "") -> HttpResponseBase:
    shown = get_object_or_404(base.runs.select_related("job").defer("cases"), pk=number)
    sections = reports.restored(shown.report)
    if extension:
        return report_download(sections, f"{base.slug}-run-{number}", extension)
    return render(request, "evaluation/run.html", {"base": base, "run": shown, "sections": sections})


@require_POST
@requires(EVALUATE)
def repeat_run(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    earlier = get_object_or_404(base.runs, pk=number)
    options = Options(**earlier.options)
    if "current" in request.POST and base.current and base.current.number:
        options.source.version = options.source.version or options.versions[0]
        options.versions = sorted({*options.versions, base.current.number}, reverse=True)
    cases = None if earlier.cases is None else bytes(earlier.cases)
    earlier_id = number if earlier.finished_at else None
    started = start_run(base, signed_in(request), earlier.title, options, cases, earlier_id)
    return redirect(started.job or started)


@require_POST
@requires(EVALUATE)
def delete_run(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    shown = get_object_or_404(base.runs.defer("cases", "report"), pk=number)
    file_name = Options(**shown.options).source.file_name
    goes = [
        _("Its report and settings") if shown.finished_at else _("Its settings"),
        *([_("Its copy of {}", file_name)] if file_name else []),
        *counted((_("Its copies of confirmed cases"), shown.kept.count())),
    ]
    question = _("Delete the run “{}”?", shown.title)
    if page := ask_first(request, question, goes=goes, button=_("Delete the run"), back=shown.get_absolute_url()):
        return page
    shown.delete()
    return redirect("evaluation:runs", base.slug)
