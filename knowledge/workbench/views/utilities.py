"""The classes of diagnoses and the table of losses."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.diagnoses import Diagnosis, diagnoses_of
from knowledge.core.document import Excerpt, Utilities
from knowledge.core.names import fold
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench import losses
from knowledge.workbench.entries import fingerprint
from knowledge.workbench.forms import MergingForm, Number, Text
from knowledge.workbench.rows import DIAGNOSES
from knowledge.workbench.views.frame import editor_page, page_of, posted, show, user_of
from knowledge.workbench.views.working import submitted

PER_PAGE = 70

# A field stands for ("loss", has, treated for), ("member", diagnosis), ("name", class), or a field of the utilities.
Meaning = tuple[str, ...]


def _name(meaning: Meaning) -> str:
    return meaning[0] + "".join(fingerprint(repr(part)) for part in meaning[1:])


@editor_page
def utilities(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    document = drafts.load_draft(base, (), DIAGNOSES)
    current = document.settings.utilities
    if not current:
        return submitted(request, base) or show(request, base, "utilities", _("Costs of mistakes"))
    wanted = fold(request.GET.get("q", ""))
    page = page_of(request, [each for each in diagnoses_of(document) if wanted in fold(each.name)], PER_PAGE)
    form, meanings = _form(posted(request), current, page)

    def save() -> bool:
        if form.is_valid():
            edits = {meanings[name]: value for name, value in form.edits.items()}
            drafts.edit_draft(base, user_of(request), lambda draft: _apply(draft, edits), (), DIAGNOSES)
        return form.is_valid()

    if reply := submitted(request, base, save):
        return reply
    names = [group.name for group in current.classes]
    context = {
        "utilities": current,
        "micromorts": losses.in_micromorts(current),
        "general": [form[name] for name in ("unit", "willingness_to_pay", "note") if name in form.fields],
        "classes": [(name, form[_name(("name", name))]) for name in names],
        "matrix": [(has, [form[_name(("loss", has, treated))] for treated in names]) for has in names],
        "members": [form[_name(("member", each.key))] for each in page],
    }
    return show(request, base, "utilities", _("Costs of mistakes"), page=page, **context)


def _form(
    data: QueryDict | None, current: Utilities, diagnoses: Sequence[Diagnosis]
) -> tuple[MergingForm, dict[str, Meaning]]:
    unit = Text(_("Unit"), _("A currency, or micromorts. Changing it converts nothing."), required=True, max_length=40)
    parts: dict[Meaning, tuple[forms.Field, Any]] = {
        ("unit",): (unit, current.unit),
        ("note",): (Text(_("Note"), _("Whose losses these are. Shown with the advice.")), current.note),
    }
    if losses.in_micromorts(current):
        hint = _("Someone who would pay 10,000 to avoid a 1 in 1,000 risk of death values a micromort at 10.")
        price = Number(_("Money per micromort"), hint, min_value=1e-9, required=False)
        parts["willingness_to_pay",] = price, current.willingness_to_pay
    for (i, has), (j, treated) in product(enumerate(current.classes), repeat=2):
        label = _("Has {has}, treated for {treated}", has=has.name, treated=treated.name)
        field = Text(label, widget=forms.TextInput({"aria-label": label}))
        parts["loss", has.name, treated.name] = field, f"{current.losses[i][j]:.10g}"
    class_of = {member: group.name for group in current.classes for member in group.members}
    choices = [("", _("No class")), *((group.name, group.name) for group in current.classes)]
    for each in diagnoses:
        member = forms.ChoiceField(label=each.name, choices=choices, required=False)
        parts["member", each.key] = member, class_of.get(each.key, "")
    for group in current.classes:
        parts["name", group.name] = Text(_("Name of the class"), required=True), group.name
    initial = {_name(meaning): value for meaning, (_field, value) in parts.items()}
    fields = {_name(meaning): field for meaning, (field, _value) in parts.items()}
    return MergingForm(data, initial, fields), {_name(meaning): meaning for meaning in parts}


def _apply(document: Excerpt, edits: Mapping[Meaning, Any]) -> str:
    """The form lists the rate before the losses that it converts, and new names after everything that uses the old."""
    current, lines = losses.utilities_of(document), []
    names = {each.key: each.name for each in diagnoses_of(document)}
    for (kind, *about), value in edits.items():
        if kind == "loss":
            has, treated = (losses.position_of(current, name) for name in about)
            current.losses[has][treated] = losses.loss_in(value, current)
        elif kind == "member":
            losses.assign(current, about[0], value)
        elif kind == "name":
            group = current.classes[losses.position_of(current, about[0])]
            group.name = losses.class_name(current, value, group)
        else:
            setattr(current, kind, value)
        lines.append((kind, [names.get(about[0], about[0])] if kind == "member" else about, value))
    return action("utilities.edit", edits=lines) if lines else ""
