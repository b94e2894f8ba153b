"""What a base says about itself, its groups of findings, and its scale of words."""

from functools import partial
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q
from django.db.models.fields.json import KT
from django.http import HttpRequest, HttpResponse, QueryDict

from engine import InputError
from engine.messages import message as _
from jobs.progress import Progress
from knowledge import drafts
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Excerpt, Group, Scale, State, Variable, Word
from knowledge.core.opening import opening_cards
from knowledge.core.upgrades import FIRST_FORMAT, FORMAT, upgraded
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench import details
from knowledge.workbench.celltext import set_scale
from knowledge.workbench.entries import fingerprint
from knowledge.workbench.forms import AboutForm, MergingForm, Number, Text
from knowledge.workbench.rows import NONE
from knowledge.workbench.views.frame import editor_job, editor_page, posted, problems_shown, run, show, user_of
from knowledge.workbench.views.working import saved, submitted

SPARE_WORDS = 2
QUICK_TO_RUN = drafts.LARGE // 4
WEIGHTS = ("common", "less_common", "rare", "floor")


@editor_page
def about(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    settings, data = drafts.load_settings(base), posted(request)
    form = AboutForm(data, settings)
    groups = {name: Group(name=name) for name in base.variables.values_list(KT("details__group"), flat=True) if name}
    groups |= {group.name: group for group in settings.groups if group.name in groups}
    group_forms = {name: _group_form(data, group) for name, group in groups.items()}

    def save() -> bool:
        validity = [each.is_valid() for each in (form, *group_forms.values())]
        if all(validity):
            of_groups = {name: each.edits for name, each in group_forms.items()}
            change = partial(details.edit_settings, edits=form.edits, group_edits=of_groups)
            renames = any("name" in edits for edits in of_groups.values())
            drafts.edit_draft(base, user_of(request), change, (), Q(details__has_key="group") if renames else NONE)
        return all(validity)

    if reply := submitted(request, base, save):
        return reply
    context = {"form": form, "groups": group_forms, "cards": _cards(base)}
    return show(request, base, "about", _("Description and settings"), **context)


def _cards(base: KnowledgeBase) -> list[tuple[Variable, State]]:
    """Those of “What do you notice?”. None are shown of a draft that is slow to run, or does not run yet."""
    if drafts.is_large(base, QUICK_TO_RUN):
        return []
    try:
        compiled = Compiled(drafts.load_draft(base))
        return [
            (each := compiled.findings[sign.finding], each.state(sign.values[0])) for sign in opening_cards(compiled)
        ]
    except InputError:
        return []


def _group_form(data: QueryDict | None, group: Group) -> MergingForm:
    fields = {
        "together": forms.BooleanField(label=_("Ask its yes/no findings as one checklist"), required=False),
        "question": Text(
            _("Question of the checklist"), _("Such as “Where did it begin?”. People tick all that hold.")
        ),
        "late": forms.BooleanField(label=_("Ask these last, in one go"), required=False),
        "instruction": Text(_("Instruction"), _("Shown before them, such as “Cut the apple in half”.")),
        "name": Text(_("Name of the group"), required=True),
    }
    return MergingForm(data, group.model_dump(), fields, prefix=fingerprint(repr(group.name)))


@editor_page
def scale(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    old = drafts.load_settings(base).scale
    form, places = _scale_form(posted(request), old), range(len(old.words) + SPARE_WORDS)
    if form.is_valid():
        with problems_shown(request):
            return _save_scale(request, base, old, {**form.initial, **form.edits})
    rows = [(form[f"word{place}"], form[f"value{place}"]) for place in places]
    context = {"rows": rows, "weights": [form[name] for name in WEIGHTS], "tab": "questionnaire"}
    return show(request, base, "scale", _("What the words mean"), **context)


def _save_scale(request: HttpRequest, base: KnowledgeBase, old: Scale, values: dict[str, Any]) -> HttpResponse:
    words = [(values.get(f"word{place}"), values.get(f"value{place}")) for place in range(len(old.words) + SPARE_WORDS)]
    if any(word and value is None for word, value in words):
        raise InputError(_("Give every word a percentage."))
    kept = [Word(word=word, value=round(value / 100, 12)) for word, value in words if word and value is not None]
    kept.sort(key=lambda entry: -entry.value)
    new = Scale(words=kept, **{name: values[name] for name in WEIGHTS}).model_dump()
    renamed = {entry.word: word or None for entry, (word, _value) in zip(old.words, words, strict=False)}
    arguments = {"scale": new, "format": FORMAT, "renamed": renamed, "back": request.get_full_path()}
    response = run(request, base, rescale, _("Changing the scale"), large := drafts.is_large(base), **arguments)
    return response if large else saved(request)


def _scale_form(data: QueryDict | None, old: Scale) -> MergingForm:
    initial: dict[str, Any] = {name: getattr(old, name) for name in WEIGHTS}
    for place, entry in enumerate(old.words):
        initial |= {f"word{place}": entry.word, f"value{place}": round(entry.value * 100, 10)}
    fields: dict[str, forms.Field] = {
        "common": Number(_("Common"), min_value=1e-6, max_value=1e6),
        "less_common": Number(_("(Less common)"), min_value=0, max_value=1e6),
        "rare": Number(_("((Rare))"), min_value=0, max_value=1e6),
        "floor": Number(_("Added to every value"), _("So that no value is impossible."), min_value=0, max_value=1e6),
    }
    for place in range(len(old.words) + SPARE_WORDS):
        fields[f"word{place}"] = Text(_("Word {}", place + 1), max_length=40)
        fields[f"value{place}"] = Number(_("Percentage {}", place + 1), min_value=0, max_value=100, required=False)
    return MergingForm(data, initial, fields)


@editor_job("workbench.rescale")
def rescale(
    progress: Progress,
    base: KnowledgeBase,
    user: User,
    scale: dict[str, Any],
    renamed: dict[str, str | None],
    back: str,
    format: int = FIRST_FORMAT,
) -> str:
    new = Document.model_validate(upgraded({"settings": {"scale": scale}}, format)).settings.scale

    def change(document: Excerpt) -> str:
        if new == document.settings.scale:
            return ""
        set_scale(cast(Document, document), new, renamed)
        return action("scale.edit", words=[(entry.word, entry.value) for entry in new.words])

    drafts.edit_draft(base, user, change, undoable=True)
    return back
