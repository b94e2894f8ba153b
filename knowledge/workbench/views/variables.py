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
from knowledge.workbench.rows import Rows, matching, searched
from knowledge.workbench.views import frame

PER_PAGE = 50
MOST_INLINE_STATES = 100


@frame.editor_page
def findings(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST":
        return frame.press(request, base)
    others = base.variables.exclude(role="diagnosis").exclude(key=STAGE, role="hidden")
    page = frame.page_of(request, searched(others, request.GET.get("q", "")).defer("table", "links"), PER_PAGE)
    listed = [drafts.variable_of(row) for row in page]
    return frame.show(request, base, "findings", _("Findings"), page=page, findings=listed)


@frame.editor_page
def diagnoses(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if "do" in request.POST:
        return frame.press(request, base)
    if diagnosis := rows.sole_diagnosis_of(base):
        return _one_at_a_time(request, base, diagnosis)
    page = frame.page_of(request, searched(base.variables.filter(role="diagnosis"), request.GET.get("q", "")), PER_PAGE)
    causes = {row.key: drafts.variable_of(row) for row in page}
    boxes = Boxes(causes, drafts.load_settings(base).scale)
    listed = [(cause, None if cause.parents else boxes.read(Address(key, {}))) for key, cause in causes.items()]
    return frame.show(request, base, "causes", _("Diagnoses"), page=page, rows=listed)


def _one_at_a_time(request: HttpRequest, base: KnowledgeBase, diagnosis: Variable) -> HttpResponse:
    settings, related = drafts.load_settings(base), drafts.load_variables(base, diagnosis.parents)
    contexts = _contexts(diagnosis, related)
    when = request.GET["when"] if request.GET.get("when") in contexts else next(iter(contexts), "")
    given = contexts[when][0] if contexts else []
    weights = dict(zip(diagnosis.state_keys, details.weights_of(diagnosis, given, settings.scale), strict=True))
    page = frame.page_of(request, matching(diagnosis.states, request.GET.get("q", "")), PER_PAGE)
    names = {fingerprint(repr(state.key)): state for state in page}
    fields: dict[str, forms.Field] = {
        name: Number(state.name, min_value=0, max_value=1e12, required=False) for name, state in names.items()
    }
    form = MergingForm(frame.posted(request), {n: float(f"{weights[s.key]:.4g}") for n, s in names.items()}, fields)
    if form.is_valid():
        edits = {names[name].key: weight for name, weight in form.edits.items() if weight is not None}
        change = partial(details.set_weights, key=diagnosis.key, given=given, edits=edits)
        drafts.edit_draft(base, frame.user_of(request), change, [diagnosis.key], Q(key=diagnosis.key))
        return frame.again(request, _("Saved."))
    total = sum(weights.values())
    listed = [(state, form[name], weights[state.key] / total) for name, state in names.items()]
    context = {"diagnosis": diagnosis, "stage": rows.stage_in(base), "contexts": contexts, "when": when}
    return frame.show(request, base, "diagnoses", _("Diagnoses"), page=page, rows=listed, settings=settings, **context)


def _contexts(diagnosis: Variable, variables: dict[str, Variable]) -> dict[str, tuple[list[str], str]]:
    """Each combination of what the priors depend on: its states and its name."""
    parents = [variables[key] for key in diagnosis.parents]
    combinations = islice(product(*(parent.states for parent in parents)), MOST_CHOICES) if parents else []
    contexts = {}
    for states in combinations:
        keys = [state.key for state in states]
        name = ", ".join(state_phrase(parent, state.name) for parent, state in zip(parents, states, strict=True))
        contexts[fingerprint(repr(row_key(*keys)))] = keys, name
    return contexts


@frame.editor_page
def variable(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    """One variable, or with `state` one of the diagnoses that are its states."""
    key, state = request.GET.get("key", ""), request.GET.get("state")
    if "confirmed" in request.POST:
        return frame.press(request, base)
    edited = rows.variable_at(base, key)
    states = [each for each in edited.states if state in (None, each.key)] if edited else []
    if not edited or not states:
        return redirect(frame.address("findings" if state is None else "diagnoses", base))
    sole = edited.role == "diagnosis" and rows.has_sole_diagnosis(base)
    if state is None and (sole or len(states) > MOST_INLINE_STATES):
        states = []
    opener = rows.variable_at(base, edited.ask_if.finding) if edited.ask_if else None
    others = base.variables.exclude(key=key)
    form = VariableForm(frame.posted(request), edited, opener, others) if state is None else None
    state_forms = [StateForm(frame.posted(request), edited, each) for each in states]
    if request.method == "POST" and _saved(request, base, key, form, state_forms):
        return frame.press(request, base) if "do" in request.POST else frame.again(request, _("Saved."))
    tab = "findings" if edited.role != "diagnosis" and key != STAGE else "diagnoses"
    context = {"variable": edited, "form": form, "state_forms": state_forms, "tab": tab, "sole": sole}
    if state is not None:
        return frame.show(request, base, "state", states[0].name, **context)
    return frame.show(request, base, "variable", edited.name, **context, **_links(base, edited, others))


def _saved(
    request: HttpRequest, base: KnowledgeBase, key: str, form: VariableForm | None, state_forms: list[StateForm]
) -> bool:
    validity = [each.is_valid() for each in [*state_forms, *([form] if form else [])]]
    with frame.problems_shown(request):
        if not all(validity):
            raise InputError(_("Nothing was saved yet. See the notes below."))
        edits, of_states = form.edits if form else {}, {each.state.key: each.edits for each in state_forms}
        change = partial(details.edit_variable, key=key, edits=edits, state_edits=of_states)
        drafts.edit_draft(base, frame.user_of(request), change, [key], _concerned(base, key, edits, of_states))
        return True
    return False


def _concerned(base: KnowledgeBase, key: str, edits: details.Edits, of_states: dict[str, dict[str, Any]]) -> Q:
    """The variable, its namesakes, those that could make it wait for itself, and those that decide its keys."""
    among = Q(key__in=[key, *rows.namesakes(base, [edits["name"]] if "name" in edits else [])])
    if edits.keys() & details.ASK_IF:
        among |= rows.follow_ups(base) | rows.called(base, [edits["opener"]] if edits.get("opener") else [])
    reshaped = any(own.keys() & {"name", "normal"} for own in of_states.values())
    return among | rows.DIAGNOSES if reshaped and base.variables.filter(rows.DIAGNOSES, key=key).exists() else among


def _links(base: KnowledgeBase, edited: Variable, others: Rows) -> dict[str, Any]:
    variables = rows.outline(base, Q(key__in=edited.parents)).by_key()
    kinds = [(kind, _(label)) for kind, label in KIND_LABELS.items()]
    buttons = forms.Form(label_suffix="", initial={"change_kind.kind": edited.table.kind}, use_required_attribute=False)
    buttons.fields = {
        "add_parent.parent": chooser(_("Also depends on"), others.exclude(key__in=edited.parents)),
        "change_kind.kind": forms.ChoiceField(label=_("How they combine"), choices=kinds),
        "merge_findings.other": chooser(_("Merge with"), others.filter(role=edited.role)),
    }
    fields = dict(zip(("parent_field", "kind_field", "merge_field"), buttons, strict=True))
    return {"parents": [variables[key] for key in edited.parents], **fields}
