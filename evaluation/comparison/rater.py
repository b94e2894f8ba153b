"""The expert's pages. They never hold a case's name or truth, nor the name of a method."""

from typing import Any

import numpy as np
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine.messages import message as _
from evaluation.comparison import rating
from evaluation.comparison.forms import DistributionForm, RatingForm, SetAsideForm
from evaluation.models import Comparison, RatedCase
from evaluation.pages import form_page, posted
from evaluation.wording import Wording
from knowledge.core.compiled import Compiled
from knowledge.versions import shown


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def rater(request: HttpRequest, token: str) -> HttpResponseBase:
    comparison = get_object_or_404(Comparison, token=token)
    aside = rating.set_aside_by_expert(comparison)
    for case in aside:
        if str(case.number) == request.POST.get("number"):
            rating.take_up(case)
            return redirect("evaluation:rate", token, case.number)
    cases = [case for case in comparison.cases.all() if not case.set_aside]
    waiting = [case for case in cases if case.step]
    context = {"comparison": comparison, "total": len(cases), "done": len(cases) - len(waiting), "waiting": waiting}
    return render(request, "evaluation/rater.html", context | {"aside": aside})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def rate(request: HttpRequest, token: str, number: int) -> HttpResponseBase:
    cases = RatedCase.objects.select_related("comparison__version")
    case = get_object_or_404(cases, comparison__token=token, number=number)
    base, step = shown(case.comparison.version), request.POST.get("step")
    if request.method == "POST" and (not case.step or step not in (case.step, "aside")):
        messages.warning(request, _("That step had been saved already, and a saved step stays as it is."))
    if not case.step:
        return redirect("evaluation:rater", token)
    # A form of an earlier step, sent again by Back or a reload, must not be taken for this one.
    given = posted(request, step == case.step)
    form = (
        RatingForm(case.methods, **given)
        if case.step == "ratings"
        else DistributionForm(base.diagnoses, case.descriptive, **given)
    )
    aside = SetAsideForm(**posted(request, step == "aside"))
    if form.is_valid():
        rating.record_step(case, form.value())
        return redirect(f"{request.path}#step")  # on a phone, the findings above it fill the screen
    if aside.is_valid():
        rating.set_aside(case, aside.cleaned_data["reason"])
    elif request.method != "POST" or form.errors or aside.errors:
        context = {"case": case, "form": form, "aside": aside, "findings": Wording(base).answers(case.answers)}
        return form_page(request, "evaluation/rate.html", context | {"rows": _rows(base, case, form)})
    return redirect("evaluation:rate", token, number)


def _rows(base: Compiled, case: RatedCase, form: RatingForm | DistributionForm) -> list[dict[str, Any]]:
    """A row for each diagnosis. The methods' columns appear only after the descriptive gold standard is final."""
    diagnoses = base.diagnoses
    fields = list(form) if isinstance(form, DistributionForm) else [None] * len(diagnoses)
    rows: list[dict[str, Any]] = [{"name": d.name, "field": field} for d, field in zip(diagnoses, fields, strict=True)]
    if case.descriptive is None:
        return rows
    believed = rating.beliefs(base, [case.answers], case.comparison.slip)
    columns = np.array([case.descriptive, *(believed[method][0] for method in case.methods)]).T
    order = np.argsort(-columns.max(axis=1), kind="stable")
    return [rows[place] | {"chances": columns[place].tolist()} for place in order]
