"""The pages that attach lab results. A result that differs from a verified one is named before it replaces that."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from engine import InputError
from evaluation.logs import labs
from evaluation.pages import diagnosis_names, form_page, job_for, posted, signed_in
from evaluation.wording import as_message
from jobs.queue import keep_upload
from knowledge.access import EVALUATE, requires
from knowledge.models import KnowledgeBase
from knowledge.previews import TableField, preview
from knowledge.workbench.reports import read_report
from pages.removing import ask_first


class ResultForm(forms.Form):
    diagnosis = forms.CharField(
        label=_("Confirmed diagnosis"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"list": "diagnoses"}),
        help_text=_("It may be one that the knowledge base lacks. Leave it empty to withdraw a result."),
    )
    note = forms.CharField(label=_("Note"), required=False, max_length=500)


class CodedResultForm(ResultForm):
    code = forms.CharField(label=_("Short code"), max_length=30)
    field_order = ["code"]

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.fields["diagnosis"].required, self.fields["diagnosis"].help_text = True, ""


class FileForm(forms.Form):
    file = TableField(
        label=_("File of results"),
        help_text=_(
            "CSV or a workbook, with the columns code, diagnosis and, if you like, note. "
            "Write a diagnosis that the knowledge base lacks as “other: its name”."
        ),
    )


def save_result(request: HttpRequest, base: KnowledgeBase, code: str, form: ResultForm) -> HttpResponseBase | None:
    """What to show next. None if it was refused, and then the form says why."""
    result = labs.LabResult("", code, form.cleaned_data["diagnosis"], form.cleaned_data["note"])
    try:
        conflicts = labs.attach(base, [result], signed_in(request)).conflicts
        if conflicts and (page := _ask(request, conflicts[0])):
            return page
        if conflicts:
            labs.attach(base, [result], signed_in(request), labs.decided(conflicts, replace=True))
    except InputError as error:
        form.add_error(None, str(error))
        return None
    messages.success(request, _("The result is saved.") if result.diagnosis else _("The result is withdrawn."))
    return redirect(request.path)


def _ask(request: HttpRequest, conflict: labs.Conflict) -> HttpResponseBase | None:
    names = {"code": conflict.code, "old": conflict.old_name, "new": conflict.new_name, "by": conflict.verified_by}
    if conflict.new_name:
        question, button = _("Replace the verified result of %(code)s with “%(new)s”?") % names, _("Replace it")
    else:
        question, button = _("Withdraw the verified result of %(code)s?") % names, _("Withdraw it")
    goes = [_("“%(old)s”, verified by %(by)s") % names if conflict.verified_by else conflict.old_name]
    stays = _("The earlier result stays in the case's history, and you can enter it again.")
    return ask_first(request, question, goes=goes, button=str(button), back=request.path, stays=str(stays))


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def lab_results(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    if "review" in request.GET:
        return _review(request, base, read_report(labs.Review, request.GET["review"], request.user.pk, base.pk))
    from_file = "upload" in request.POST
    single = CodedResultForm(**posted(request, not from_file))
    many = FileForm(**posted(request, from_file))
    if many.is_valid():
        if shown := preview(request, many, partial(labs.results_understood, base), ("upload",)):
            return shown
        file = many.cleaned_data["file"]
        return _attaching(request, base, upload=keep_upload(file), name=file.name)
    if single.is_valid() and (page := save_result(request, base, single.cleaned_data["code"], single)):
        return page
    context = {"base": base, "single": single, "many": many, "diagnoses": diagnosis_names(base.current)}
    counts = {name: text for name in ("attached", "kept") if (text := request.GET.get(name, "")).isdecimal()}
    return form_page(request, "evaluation/labs.html", context | counts)


def _review(request: HttpRequest, base: KnowledgeBase, review: labs.Review) -> HttpResponseBase:
    if request.method != "POST":
        others = review.total - len(review.conflicts)
        return render(request, "evaluation/labs_review.html", {"base": base, "review": review, "others": others})
    decisions = labs.decided(review.conflicts, replace="replace" in request.POST)
    return _attaching(request, base, **review.arguments, decisions=decisions)


def _attaching(request: HttpRequest, base: KnowledgeBase, **arguments: Any) -> HttpResponseBase:
    title, who = as_message(_("Attaching lab results")), {"base_id": base.pk, "user_id": request.user.pk}
    return redirect(job_for(request, base, labs.attach_file, title, **who, **arguments))
