"""The lists of diagnoses and findings, and the page of one variable or one diagnosis."""

from functools import partial
from itertools import islice, product
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import STAGE, Skeleton, Variable, row_key
from knowledge.core.measurements import words_of
from knowledge.labels import KIND_LABELS
from knowledge.models import KnowledgeBase
from knowledge.workbench import details, rows, splitting, stages
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.checklists import can_be_checklist
from knowledge.workbench.entries import Address, fingerprint, state_phrase
from knowledge.workbench.forms import MOST_CHOICES, MergingForm, Number, StateForm, VariableForm, chooser
from knowledge.workbench.navigation import Link
from knowledge.workbench.rows import Rows, matching, searched
from knowledge.workbench.views import categories, frame
from knowledge.workbench.views.working import submitted

PER_PAGE = 50
MOST_INLINE_STATES = 100


@frame.editor_page
def findings(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if reply := submitted(request, base):
        return reply
    others = base.variables.exclude(role="diagnosis").exclude(key=STAGE, role="hidden")
    page = frame.page_of(request, searched(others, request.GET.get("q", "")).defer("table", "links"), PER_PAGE)
    listed = [drafts.variable_of(row) for row in page]
    return frame.show(
        request, base, "findings", _("Findings"), page=page, findings=listed, sole=rows.has_sole_diagnosis(base)
    )


@frame.editor_page
def diagnoses(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if diagnosis := rows.sole_diagnosis_of(base):
        return _one_at_a_time(request, base, diagnosis)
    if reply := submitted(request, base):
        return reply
    page = frame.page_of(request, searched(base.variables.filter(role="diagnosis"), request.GET.get("q", "")), PER_PAGE)
    causes = {row.key: drafts.variable_of(row) for row in page}
    boxes = Boxes(causes, drafts.load_settings(base).scale)
    listed = [(cause, None if cause.parents else boxes.read(Address(key, {}))) for key, cause in causes.items()]
    context = categories.listed_categories(request, base)
    return frame.show(request, base, "causes", _("Diagnoses"), page=page, rows=listed, **context)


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

    def save() -> bool:
        if not form.is_valid():
            return False
        edits = {names[name].key: weight for name, weight in form.edits.items() if weight is not None}
        change = partial(details.set_weights, key=diagnosis.key, given=given, edits=edits)
        drafts.edit_draft(base, frame.user_of(request), change, [diagnosis.key], Q(key=diagnosis.key))
        return True

    if reply := submitted(request, base, save):
        return reply
    total, stage = sum(weights.values()), None if settings.subtypes else rows.stage_in(base)
    listed = [
        (
            state,
            form[name],
            weights[state.key] / total,
            stages.stages_of(stage, state.key, settings.scale) if stage else [],
        )
        for name, state in names.items()
    ]
    context = {"diagnosis": diagnosis, "stage": stage, "contexts": contexts, "when": when}
    context |= categories.listed_categories(request, base)
    return frame.show(request, base, "diagnoses", _("Diagnoses"), page=page, rows=listed, settings=settings, **context)


@frame.editor_page
def split(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    """Asks what each list of values shows when there is no disease."""
    if not rows.has_sole_diagnosis(base):
        return redirect(frame.address("diagnoses", base))
    if reply := submitted(request, base, then=frame.address("diagnoses", base)):
        return reply
    outline = drafts.load_draft(base, (), rows.DIAGNOSES | Q(role="hidden") | Q(key=STAGE) | rows.WITHOUT_NORMAL)
    lists = splitting.without_normal(Skeleton(settings=outline.settings, variables=outline.variables))
    asked = [(each, request.POST.get(f"split_diagnoses.normal:{each.key}")) for each in lists]
    context = {"asked": asked, "new_value": splitting.NEW_VALUE, "tab": "diagnoses"}
    return frame.show(request, base, "split", _("Several diagnoses at once"), **context)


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
    edited = rows.variable_at(base, key)
    states = [each for each in edited.states if state in (None, each.key)] if edited else []
    if not edited or not states or (state is not None and edited.measured and states[0] not in words_of(edited)):
        return redirect(frame.address("findings" if state is None else "diagnoses", base))
    sole = edited.role == "diagnosis" and rows.has_sole_diagnosis(base)
    if state is None and (sole or len(states) > MOST_INLINE_STATES):
        states = []
    if edited.measured:
        states = [each for each in states if each in words_of(edited)]
    opener = rows.variable_at(base, edited.ask_if.finding) if edited.ask_if else None
    others = base.variables.exclude(key=key)
    form = VariableForm(frame.posted(request), edited, opener, others) if state is None else None
    state_forms = [StateForm(frame.posted(request), edited, each) for each in states]
    # Two findings that were merged go on to the page where she says how they go together.
    paired = (
        request.POST.get("do", "").startswith('["merge_findings"') and request.POST.get("merge_findings.asked") != "one"
    )
    then = frame.address("questionnaire", base, key=key) if paired else ""
    then = frame.address("findings", base) if request.POST.get("do", "").startswith('["make_checklist"') else then
    if reply := submitted(request, base, partial(_save, request, base, key, form, state_forms), then):
        return reply
    tab = "findings" if edited.role != "diagnosis" and key != STAGE else "diagnoses"
    context: dict[str, Any] = {"variable": edited, "form": form, "state_forms": state_forms, "tab": tab, "sole": sole}
    context["may_be_checklist"] = can_be_checklist(edited)
    context["onward"] = _onward(base, edited, state if sole else None)
    if edited.role != "diagnosis":
        context["kinds"] = categories.finding_kinds(base, edited)
    elif state or not sole:
        context["kinds"] = categories.diagnosis_kinds(base, key, (state or "") if sole else "")
    if state is not None:
        return frame.show(request, base, "state", states[0].name, **context, **(_stages(base, state) if sole else {}))
    return frame.show(request, base, "variable", edited.name, **context, **_links(base, edited, others))


def _onward(base: KnowledgeBase, edited: Variable, diagnosis: str | None) -> Link | None:
    """The next diagnosis or finding of the list. After the last comes the next step."""
    if diagnosis:
        later = edited.states[edited.state_keys.index(diagnosis) + 1 :]
        return (
            Link(later[0].name, frame.address("variable", base, key=edited.key, state=later[0].key)) if later else None
        )
    place = base.variables.filter(key=edited.key).values("position")
    row = base.variables.filter(role=edited.role, position__gt=place).only("key", "label", "base").first()
    return Link(str(row), frame.address("variable", base, key=row.key)) if row else None


def _stages(base: KnowledgeBase, diagnosis: str) -> dict[str, Any]:
    settings, stage = drafts.load_settings(base), rows.stage_in(base)
    own = stages.stages_of(stage, diagnosis, settings.scale) if stage else []
    return {"may_stage": not settings.subtypes, "stages": own if len(own) > 1 else []}


def _save(
    request: HttpRequest, base: KnowledgeBase, key: str, form: VariableForm | None, state_forms: list[StateForm]
) -> bool:
    validity = [each.is_valid() for each in [*state_forms, *([form] if form else [])]]
    if all(validity):
        edits, of_states = form.edits if form else {}, {each.state.key: each.edits for each in state_forms}
        change = partial(details.edit_variable, key=key, edits=edits, state_edits=of_states)
        drafts.edit_draft(base, frame.user_of(request), change, [key], _concerned(base, key, edits, of_states))
    return all(validity)


def _concerned(base: KnowledgeBase, key: str, edits: details.Edits, of_states: dict[str, dict[str, Any]]) -> Q:
    """The variable, its namesakes, those that could make it wait for itself, and those that decide its keys."""
    among = Q(key__in=[key, *rows.namesakes(base, [edits["name"]] if "name" in edits else [])])
    if edits.keys() & details.ASK_IF:
        among |= rows.follow_ups(base) | rows.called(base, [edits["opener"]] if edits.get("opener") else [])
    if "measured" in edits:
        among |= rows.follow_ups(base) | rows.below(key)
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
    usual = all(each.role == "diagnosis" or each.key == STAGE for each in variables.values())
    return {"parents": [variables[key] for key in edited.parents], "unusual_links": not usual, **fields}
