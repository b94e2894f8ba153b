"""The page of a category, and what the pages of findings and diagnoses show of their hierarchies."""

from functools import partial
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Category, Excerpt, Variable
from knowledge.core.hierarchies import can_be_narrower, diagnoses_and_categories
from knowledge.models import KnowledgeBase
from knowledge.workbench import broader, rows
from knowledge.workbench.forms import MOST_CHOICES, CategoryForm, chooser
from knowledge.workbench.navigation import Link
from knowledge.workbench.views import frame
from knowledge.workbench.views.working import submitted

MOST_KINDS = 100


@frame.editor_page
def category(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    key = request.GET.get("key", "")
    if not (edited := next((each for each in drafts.load_settings(base).categories if each.key == key), None)):
        return redirect(frame.address("diagnoses", base))
    form = CategoryForm(frame.posted(request), edited)

    def save() -> bool:
        if form.is_valid():
            change = partial(broader.edit_category, key=key, edits=form.edits)
            drafts.edit_draft(base, frame.user_of(request), change, (), rows.DIAGNOSES)
        return form.is_valid()

    if reply := submitted(request, base, save):
        return reply
    context = {"form": form, "category": edited, "tab": "diagnoses", "kinds": diagnosis_kinds(base, category=key)}
    return frame.show(request, base, "category", edited.name, **context)


def listed_categories(request: HttpRequest, base: KnowledgeBase) -> dict[str, Any]:
    found = rows.matching(drafts.load_settings(base).categories, request.GET.get("q", ""))
    return {"categories": found[:MOST_KINDS], "more_categories": max(len(found) - MOST_KINDS, 0)}


def finding_kinds(base: KnowledgeBase, finding: Variable) -> dict[str, Any] | None:
    """For `workbench/kinds.html`. None where it can have no part in a hierarchy."""
    if not (can_be_narrower(finding) or finding.is_a):
        return None

    def link(each: Variable) -> Link:
        return Link(each.name, frame.address("variable", base, key=each.key))

    above = {key: link(each) for key, each in rows.outline(base, Q(key__in=finding.is_a)).by_key().items()}
    narrower = rows.kinds_of(base, finding.key)
    shown = rows.outline(base, Q(key__in=narrower[:MOST_KINDS])).variables
    others = base.variables.filter(role="finding").exclude(key__in=[finding.key, *finding.is_a])
    box = forms.Form(label_suffix="", use_required_attribute=False)
    box.fields["add_broader.name"] = chooser(_("Is a kind of"), others)
    return {
        "of": {"variable": finding.key},
        "broader": [(key, above.get(key, Link(key, ""))) for key in finding.is_a],
        "narrower": [link(each) for each in shown],
        "more": len(narrower) - len(shown),
        "field": box["add_broader.name"],
    }


def diagnosis_kinds(base: KnowledgeBase, variable: str = "", state: str = "", category: str = "") -> dict[str, Any]:
    """For `workbench/kinds.html`."""
    document = drafts.load_draft(base, (), rows.DIAGNOSES)
    known = {each.key: each for each in diagnoses_and_categories(document)}
    own = {category} | {
        key
        for key, each in known.items()
        if isinstance(each, Diagnosis) and each.variable == variable and state in ("", each.state)
    }
    link = partial(_link, base, document)
    above = dict.fromkeys(key for each in known.values() if each.key in own for key in each.is_a)
    narrower = [each for each in known.values() if not own.isdisjoint(each.is_a)]
    return {
        "of": {"variable": variable, "state": state, "category": category},
        "broader": [(key, link(known[key]) if key in known else Link(key, "")) for key in above],
        "narrower": [link(each) for each in narrower[:MOST_KINDS]],
        "more": max(len(narrower) - MOST_KINDS, 0),
        "names": [each.name for each in document.settings.categories[:MOST_CHOICES] if each.key not in {*own, *above}],
    }


def _link(base: KnowledgeBase, document: Excerpt, each: Diagnosis | Category) -> Link:
    if isinstance(each, Category):
        return Link(each.name, frame.address("category", base, key=each.key))
    state = {} if document.several else {"state": each.state}
    return Link(each.name, frame.address("variable", base, key=each.variable, **state))
