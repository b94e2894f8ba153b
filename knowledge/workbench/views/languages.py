"""A base's texts beside their translations."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import Settings
from knowledge.core.languages import english_name, known_tag, tag_of
from knowledge.core.names import fold
from knowledge.core.translations import fingerprint
from knowledge.models import KnowledgeBase
from knowledge.workbench import translating
from knowledge.workbench.draft_texts import DraftTexts
from knowledge.workbench.forms import MergingForm, Synonyms, Text
from knowledge.workbench.navigation import Link
from knowledge.workbench.rows import DIAGNOSES, NONE
from knowledge.workbench.translating import Passage, Rewording
from knowledge.workbench.views.frame import address, editor_page, page_of, posted, show, user_of
from knowledge.workbench.views.working import submitted
from pages.languages.tags import direction_of

PER_PAGE = 50
LINE = 55  # about so many characters fit across a box
SHORT = 40  # a text below this leaves room for a longer translation on one line


class Row(NamedTuple):
    passage: Passage
    source: str
    status: str
    field: forms.BoundField
    seen: str
    confirmed: bool


class OwnLanguageForm(MergingForm):
    language = Text(_("Language of the base's own texts"), _("Its name or its code, such as en."), required=True)

    def __init__(self, data: QueryDict | None, settings: Settings) -> None:
        super().__init__(data, {"language": settings.language}, prefix="own")

    def clean_language(self) -> str:
        try:
            return tag_of(self.cleaned_data["language"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@editor_page
def languages(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    settings, data = drafts.load_settings(base), posted(request)
    language = _chosen(request, settings)
    texts = DraftTexts.of(base, settings) if language else DraftTexts([], [], [])
    passages = texts.passages
    page = page_of(request, _wanted(passages, language, request.GET), PER_PAGE)
    # What is still to do may have changed since the page was opened, so a form is read by what it holds.
    shown = [each for each in passages if f"seen-{each.name}" in data] if data else list(page)
    form, own = _form(data, shown, language), OwnLanguageForm(data, settings)

    def save() -> bool:
        if not all([form.is_valid(), own.is_valid()]):
            return False
        if own.edits:
            drafts.edit_draft(base, user_of(request), partial(translating.set_own_language, **own.edits), (), NONE)
        _save(request, base, texts, language, _rewordings(request.POST, form, shown, language))
        return True

    if reply := submitted(request, base, save):
        added = [tag for tag in drafts.load_settings(base).languages if tag not in settings.languages]
        stays = reply.get("Location") == request.get_full_path()
        return redirect(address("languages", base, language=added[0])) if added and stays else reply
    context = {
        "own": own,
        "source": _described(settings.language),
        "target": _described(language) if language else None,
        "languages": [_described(tag) | _counts(passages, tag) for tag in settings.languages],
        "rows": [_row(each, language, form, request.POST) for each in shown],
    }
    if page.has_next() and not request.GET.get("show"):  # there, what is saved makes room for the next by itself
        query = request.GET.dict() | {"language": language, "page": page.next_page_number()}
        context["onward"] = Link(_("page {}", page.next_page_number()), address("languages", base, **query))
    return show(request, base, "languages", _("Languages"), page=page, **context)


def _chosen(request: HttpRequest, settings: Settings) -> str:
    """What was typed for a language is saved even if someone has removed that language meanwhile."""
    if typed_in := known_tag(request.POST.get("language", "")[:40]):
        return typed_in
    wanted = request.GET.get("language", "")
    return wanted if wanted in settings.languages else next(iter(settings.languages), "")


def _wanted(passages: Sequence[Passage], language: str, query: QueryDict) -> list[Passage]:
    status, words = query.get("show"), fold(query.get("q", ""))
    return [
        each
        for each in passages
        if each.concerns(language)
        and (not status or each.status(language) == status)
        and (not words or words in fold(f"{each.heading} {each.source} {each.translation(language)}"))
    ]


def _described(language: str) -> dict[str, Any]:
    return {"tag": language, "name": english_name(language), "direction": direction_of(language)}


def _counts(passages: Sequence[Passage], language: str) -> dict[str, int]:
    counts = translating.tally(passages, language)
    return {"all": counts.total(), "missing": counts["missing"], "outdated": counts["outdated"]}


def _form(data: QueryDict | None, passages: Sequence[Passage], language: str) -> MergingForm:
    fields, initial = {}, dict[str, Any]()
    for each in passages:
        text, listed = each.translation(language), each.field == "synonyms"
        fields[each.name] = field = Synonyms() if listed else Text("")
        initial[each.name] = text.splitlines() if listed else text
        field.help_text = ""
        attributes = {"lang": language, "dir": direction_of(language), "aria-label": f"{each.heading}, {each.label}"}
        length = max(len(text), len(each.source))
        one_line = length < SHORT and (listed or "\n" not in text + each.source)
        field.widget = (
            forms.TextInput(attributes) if one_line else forms.Textarea(attributes | {"rows": _lines(length)})
        )
    return MergingForm(data, initial, fields)


def _lines(length: int) -> int:
    """With one to spare, since a translation is often the longer."""
    return min(length // LINE + 2, 10)


def _rewordings(data: QueryDict, form: MergingForm, passages: Sequence[Passage], language: str) -> list[Rewording]:
    """What was changed, and what was ticked as still right."""
    found = []
    for each in passages:
        if each.name in form.edits or (f"right-{each.name}" in data and each.status(language) == "outdated"):
            value = form.edits.get(each.name, each.translation(language))
            text = "\n".join(" ".join(name.split()) for name in value) if isinstance(value, list) else value
            found.append(Rewording(each, text, data.get(f"seen-{each.name}", "")))
    return found


def _save(request: HttpRequest, base: KnowledgeBase, texts: DraftTexts, language: str, edits: list[Rewording]) -> None:
    if not edits:
        return
    keys = {each.passage.place[1] for each in edits if each.passage.place[0] == "variables"}
    diagnoses = DIAGNOSES if keys.intersection(texts.diagnoses) else NONE
    change = partial(translating.reword, language=language, rewordings=edits, groups=texts.groups)
    drafts.edit_draft(base, user_of(request), change, (), Q(key__in=keys) | diagnoses)


def _row(passage: Passage, language: str, form: MergingForm, data: QueryDict) -> Row:
    source = passage.source.replace("\n", "; ") if passage.field == "synonyms" else passage.source
    seen, confirmed = fingerprint(passage.source), f"right-{passage.name}" in data
    return Row(passage, source, passage.status(language), form[passage.name], seen, confirmed)
