"""Starting a base from nothing, from a copy, or from two experts' bases."""

from typing import Any

from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine import InputError
from engine.messages import message as _
from jobs.progress import Progress
from knowledge import drafts
from knowledge.models import KnowledgeBase
from knowledge.workbench import starting
from knowledge.workbench.consensus import Disagreements, consensus
from knowledge.workbench.forms import BlankForm, CopyForm, MergeForm
from knowledge.workbench.operations import names_in
from knowledge.workbench.reports import keep_report
from knowledge.workbench.views import frame


def _is_staff(user: Any) -> bool:
    if user.is_authenticated and not user.is_staff:
        raise PermissionDenied
    return user.is_authenticated


# Any editor works on her own bases, but only staff start new ones.
experts_only = user_passes_test(_is_staff)


@frame.reporting
@experts_only
def new(request: HttpRequest) -> HttpResponse:
    user, way = frame.user_of(request), request.POST.get("way")
    blank = BlankForm(request.POST if way == "blank" else None, label_suffix="")
    copy = CopyForm(request.POST if way == "copy" else None, prefix="copy", label_suffix="")
    copy.fields["source"].queryset = starting.sources_for(user)  # type: ignore[attr-defined]
    if copy.is_valid():
        source, name = copy.cleaned_data["source"], copy.cleaned_data["name"]
        large = drafts.is_large(source)
        return frame.run(request, None, copy_base, _("Copying"), large, source_id=source.pk, name=name)
    if blank.is_valid():
        name, subject, diagnoses, several = (blank.cleaned_data[field] for field in blank.fields)
        try:
            document = starting.blank_document(name, subject, names_in(diagnoses), several)
        except InputError as error:
            blank.add_error("diagnoses", str(error))
        else:
            return redirect(frame.address("diagnoses", starting.start_base(name, document, user)))
    return frame.show(request, None, "new", _("Start a knowledge base"), blank=blank, copy=copy)


@frame.editor_job("workbench.copy")
def copy_base(progress: Progress, base: None, user: User, source_id: int, name: str) -> str:
    source = KnowledgeBase.objects.get(pk=source_id)
    return frame.address("overview", starting.start_base(name, starting.source_document(source, user), user, [source]))


@frame.editor_page
def merge(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if comparison := frame.report_at(request, base, Disagreements, "comparison"):
        return frame.show(request, base, "merged", _("Where the two disagree"), comparison=comparison, tab="overview")
    if not frame.user_of(request).is_staff:
        raise PermissionDenied
    form = MergeForm(frame.posted(request), initial={"name": _("{} (consensus)", base.name)}, label_suffix="")
    form.fields["source"].queryset = starting.sources_for(frame.user_of(request)).exclude(pk=base.pk)  # type: ignore[attr-defined]
    if form.is_valid():
        other, name, weight = (form.cleaned_data[field] for field in ("source", "name", "weight"))
        large = drafts.is_large(base) or drafts.is_large(other)
        arguments = {"other_id": other.pk, "name": name, "weight": weight / 100}
        return frame.run(request, base, merge_bases, _("Merging"), large, **arguments)
    return frame.show(request, base, "merge", _("Merge with another expert's base"), form=form, tab="overview")


@frame.editor_job("workbench.consensus")
def merge_bases(progress: Progress, base: KnowledgeBase, user: User, other_id: int, name: str, weight: float) -> str:
    other = KnowledgeBase.objects.get(pk=other_id)
    document, comparison = consensus(drafts.load_draft(base), starting.source_document(other, user), weight)
    merged = starting.start_base(name, document, user, [base, other])
    return frame.address("merge", merged, comparison=keep_report(comparison, user.pk, merged.pk))
