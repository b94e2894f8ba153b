"""The lists of diagnoses and findings, and the page of one variable or one diagnosis."""

from functools import partial
from itertools import islice, product
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import STAGE, Variable, row_key
from knowledge.labels import KIND_LABELS
from knowledge.models import KnowledgeBase
from knowledge.workbench import details, rows
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, fingerprint, state_phrase
from knowledge.workbench.forms import MOST_CHOICES, MergingForm, Number, StateForm, VariableForm, chooser
from knowledge.workbench.rows import Rows, searched
from knowledge.workbench.views.frame import (
    address,
    again,
    editor_page,
    matching,
    page_of,
    posted,
    press,
    report,
    show,
    user_of,
)

PER_PAGE = 50
MOST_INLINE_STATES = 100


@editor_page
def findings(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST":
        return press(request, base)
    others = base.variables.exclude(role="diagnosis").exclude(key=STAGE, role="hidden")
    listed = searched(others, request.GET.get("q", ""))
    page = page_of(request, listed.defer("table", "links"), PER_PAGE)
    return show(request, base, "findings", _("Findings"), page=page, findings=[drafts.variable_of(r) for r in page])


@editor_page
def diagnoses(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if "do" in request.POST:
        return press(request, base)
    if diagnosis := rows.sole_diagnosis_of(base):
        return _one_at_a_time(request, base, diagnosis)
    page = page_of(request, searched(base.variables.filter(role="diagnosis"), request.GET.get("q", "")), PER_PAGE)
    causes = {row.key: drafts.variable_of(row) for row in page}
    boxes = Boxes(causes, drafts.load_settings(base).scale)
    listed = [(cause, None if cause.parents else boxes.read(Address(key, {}))) for key, cause in causes.items()]
    return show(request, base, "causes", _("Diagnoses"), page=page, rows=listed)


def _one_at_a_time(request: HttpRequest, base: KnowledgeBase, diagnosis: Variable) -> HttpResponse:
    settings, related = drafts.load_settings(base), drafts.load_variables(base, diagnosis.parents)
    contexts = _contexts(diagnosis, related)
    when = request.GET["when"] if request.GET.get("when") in contexts else next(iter(contexts), "")
    given = contexts[when][0] if contexts else []
    weights = dict(zip(diagnosis.state_keys, details.weights_of(diagnosis, given, settings.scale), strict=True))
    page = page_of(request, matching(diagnosis.states, request.GET.get("q", "")), PER_PAGE)
    names = {fingerprint(repr(state.key)): state for state in page}
    fields: dict[str, forms.Field] = {
        name: Number(state.name, min_value=0, max_value=1e12, required=False) for name, state in names.items()
    }
    form = MergingForm(posted(request), {n: float(f"{weights[s.key]:.4g}") for n, s in names.items()}, fields)
    if form.is_valid():
        edits = {names[name].key: weight for name, weight in form.edits.items() if weight is not None}
        key = diagnosis.key
        change = partial(details.set_weights, key=key, given=given, edits=edits)
        drafts.edit_draft(base, user_of(request), change, [key], Q(key=key))
        return again(request, _("Saved."))
    total = sum(weights.values())
    listed = [(state, form[name], weights[state.key] / total) for name, state in names.items()]
    context = {"diagnosis": diagnosis, "stage": rows.stage_in(base), "contexts": contexts, "when": when}
    return show(request, base, "diagnoses", _("Diagnoses"), page=page, rows=listed, settings=settings, **context)


def _contexts(diagnosis: Variable, variables: dict[str, Variable]) -> dict[str, tuple[list[str], str]]:
    """Each combination of what the priors depend on: its states and its name."""
    parents = [variables[key] for key in diagnosis.parents]
    combinations = islice(product(*(parent.states for parent in parents)), MOST_CHOICES) if parents else []
    return {
        fingerprint(repr(row_key(*(state.key for state in states)))): (
            [state.key for state in states],
            ", ".join(state_phrase(parent, state.name) for parent, state in zip(parents, states, strict=True)),
        )
        for states in combinations
    }


@editor_page
def variable(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    """One variable, or with `state` one of the diagnoses that are its states."""
    key, state = request.GET.get("key", ""), request.GET.get("state")
    if "confirmed" in request.POST:
        return press(request, base)
    edited = rows.variable_at(base, key)
    states = [each for each in edited.states if state in (None, each.key)] if edited else []
    if not edited or not states:
        return redirect(address("findings" if state is None else "diagnoses", base))
    sole = edited.role == "diagnosis" and rows.has_sole_diagnosis(base)
    if state is None and (sole or len(states) > MOST_INLINE_STATES):
        states = []
    opener = rows.variable_at(base, edited.ask_if.finding) if edited.ask_if else None
    others = base.variables.exclude(key=key)
    form = VariableForm(posted(request), edited, opener, others) if state is None else None
    state_forms = [StateForm(posted(request), edited, each) for each in states]
    if request.method == "POST" and _saved(request, base, key, form, state_forms):
        return press(request, base) if "do" in request.POST else again(request, _("Saved."))
    tab = "findings" if edited.role != "diagnosis" and key != STAGE else "diagnoses"
    context = {"variable": edited, "form": form, "state_forms": state_forms, "tab": tab, "sole": sole}
    if state is not None:
        return show(request, base, "state", states[0].name, **context)
    return show(request, base, "variable", edited.name, **context, **_links(base, edited, others))


def _saved(
    request: HttpRequest, base: KnowledgeBase, key: str, form: VariableForm | None, state_forms: list[StateForm]
) -> bool:
    validity = [each.is_valid() for each in [*state_forms, *([form] if form else [])]]
    try:
        if not all(validity):
            raise InputError(_("Nothing was saved yet. See the notes below."))
        edits, of_states = form.edits if form else {}, {each.state.key: each.edits for each in state_forms}
        change = partial(details.edit_variable, key=key, edits=edits, state_edits=of_states)
        drafts.edit_draft(base, user_of(request), change, [key], _concerned(base, key, edits, of_states))
    except InputError as error:
        report(request, error)
        return False
    return True


def _concerned(base: KnowledgeBase, key: str, edits: details.Edits, of_states: dict[str, dict[str, Any]]) -> Q:
    """The variable, its namesakes, those that could make it wait for itself, and those that decide its keys."""
    among = Q(key__in=[key, *rows.namesakes(base, [edits["name"]] if "name" in edits else [])])
    if edits.keys() & details.ASK_IF:
        among |= rows.follow_ups(base) | rows.called(base, [edits["opener"]] if edits.get("opener") else [])
    reshaped = any(own.keys() & {"name", "normal"} for own in of_states.values())
    return among | rows.DIAGNOSES if reshaped and base.variables.filter(rows.DIAGNOSES, key=key).exists() else among


def _links(base: KnowledgeBase, edited: Variable, others: Rows) -> dict[str, Any]:
    variables = rows.outline(base, Q(key__in=edited.parents)).by_key()
    buttons = forms.Form(label_suffix="", initial={"change_kind.kind": edited.table.kind}, use_required_attribute=False)
    buttons.fields = {
        "add_parent.parent": chooser(_("Also depends on"), others.exclude(key__in=edited.parents)),
        "change_kind.kind": forms.ChoiceField(
            label=_("How they combine"), choices=[(k, _(v)) for k, v in KIND_LABELS.items()]
        ),
        "merge_findings.other": chooser(_("Merge with"), others.filter(role=edited.role)),
    }
    parent_field, kind_field, merge_field = buttons
    return {
        "parents": [variables[key] for key in edited.parents],
        "parent_field": parent_field,
        "kind_field": kind_field,
        "merge_field": merge_field,
    }
