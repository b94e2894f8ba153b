"""Starting a base from nothing, from a copy, or from two experts' bases."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy

from engine import InputError
from engine.messages import message as _
from jobs.queue import Progress
from knowledge import drafts
from knowledge.models import KnowledgeBase
from knowledge.workbench import starting
from knowledge.workbench.consensus import Disagreements, consensus
from knowledge.workbench.forms import Text
from knowledge.workbench.operations import names_in
from knowledge.workbench.reports import keep_report, read_report
from knowledge.workbench.views.frame import address, editor_job, editor_page, posted, reporting, run, show, user_of


def _is_staff(user: Any) -> bool:
    if user.is_authenticated and not user.is_staff:
        raise PermissionDenied
    return user.is_authenticated


# Any editor works on her own bases, but only staff start new ones.
experts_only = user_passes_test(_is_staff)


class BlankForm(forms.Form):
    name = Text(gettext_lazy("Name"), required=True, max_length=200)
    subject = Text(gettext_lazy("What is examined"), gettext_lazy("One word, such as apple or patient."), max_length=60)
    diagnoses = Text(gettext_lazy("Diagnoses"), gettext_lazy("One on each line; at least two."), rows=4, required=True)
    several = forms.BooleanField(label=gettext_lazy("A case can have several of them at once"), required=False)


class CopyForm(forms.Form):
    source = forms.ModelChoiceField(KnowledgeBase.objects.none(), to_field_name="slug", label=gettext_lazy("Copy of"))
    name = Text(gettext_lazy("Name of your copy"), required=True, max_length=200)


class MergeForm(forms.Form):
    source = forms.ModelChoiceField(
        KnowledgeBase.objects.none(), to_field_name="slug", label=gettext_lazy("Merge with")
    )
    weight = forms.IntegerField(label=gettext_lazy("Weight of this base, in %"), initial=50, min_value=0, max_value=100)
    name = Text(gettext_lazy("Name of the new draft"), required=True, max_length=200)


@reporting
@experts_only
def new(request: HttpRequest) -> HttpResponse:
    user, way = user_of(request), request.POST.get("way")
    blank = BlankForm(request.POST if way == "blank" else None, label_suffix="")
    copy = CopyForm(request.POST if way == "copy" else None, prefix="copy", label_suffix="")
    copy.fields["source"].queryset = starting.sources_for(user)  # type: ignore[attr-defined]
    if copy.is_valid():
        source, name = copy.cleaned_data["source"], copy.cleaned_data["name"]
        return run(request, None, copy_base, _("Copying"), drafts.is_large(source), source_id=source.pk, name=name)
    if blank.is_valid():
        data = blank.cleaned_data
        try:
            document = starting.blank_document(
                data["name"], data["subject"], names_in(data["diagnoses"]), data["several"]
            )
        except InputError as error:
            blank.add_error("diagnoses", str(error))
        else:
            return redirect(address("overview", starting.start_base(data["name"], document, user)))
    return show(request, None, "new", _("Start a knowledge base"), blank=blank, copy=copy)


@editor_job("workbench.copy")
def copy_base(progress: Progress, base: None, user: User, source_id: int, name: str) -> str:
    source = KnowledgeBase.objects.get(pk=source_id)
    return address("overview", starting.start_base(name, starting.source_document(source, user), user, [source]))


@editor_page
def merge(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if token := request.GET.get("comparison"):
        comparison = read_report(Disagreements, token, request.user.pk, base.pk)
        return show(request, base, "merged", _("Where the two disagree"), comparison=comparison, tab="overview")
    if not user_of(request).is_staff:
        raise PermissionDenied
    form = MergeForm(posted(request), initial={"name": _("{} (consensus)", base.name)}, label_suffix="")
    form.fields["source"].queryset = starting.sources_for(user_of(request)).exclude(pk=base.pk)  # type: ignore[attr-defined]
    if form.is_valid():
        other, name, weight = (form.cleaned_data[field] for field in ("source", "name", "weight"))
        large = drafts.is_large(base) or drafts.is_large(other)
        return run(request, base, merge_bases, _("Merging"), large, other_id=other.pk, name=name, weight=weight / 100)
    return show(request, base, "merge", _("Merge with another expert's base"), form=form, tab="overview")


@editor_job("workbench.consensus")
def merge_bases(progress: Progress, base: KnowledgeBase, user: User, other_id: int, name: str, weight: float) -> str:
    other = KnowledgeBase.objects.get(pk=other_id)
    document, comparison = consensus(drafts.load_draft(base), starting.source_document(other, user), weight)
    merged = starting.start_base(name, document, user, [base, other])
    return address("merge", merged, comparison=keep_report(comparison, user.pk, merged.pk))
