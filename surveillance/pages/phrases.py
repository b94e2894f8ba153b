"""A source's commonest unread phrases, and making a synonym of one."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from diagnose.matcher import Matcher, matcher_for
from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.access import EDIT, allowed
from knowledge.core.compiled import Compiled
from knowledge.core.document import Excerpt, State, Variable
from knowledge.core.names import fold
from knowledge.core.vocabulary import name_and_value
from knowledge.drafts import edit_draft
from knowledge.history import action
from knowledge.versions import compiled
from surveillance.intake.phrases import LISTED, SEEN, commonest, dismiss
from surveillance.models import Source, Watch
from surveillance.pages.frame import official_page
from surveillance.watches import current_version

MOST_CHOICES = 500  # findings; the names of a larger base are typed without a list


def unread_phrases(request: HttpRequest, source: Source) -> dict[str, Any] | None:
    """For the source's page. What has become a name since it was counted is left out."""
    counted = list(commonest(source)[: 10 * LISTED])
    if not counted:
        return None
    base = compiled(current_version(source.base))
    matcher = matcher_for(base)
    unread = [each for each in counted if matcher.read(each.words).unread]
    return {
        "rows": [(phrase, _guess(base, matcher, phrase.words)) for phrase in unread[:LISTED]],
        "choices": [name for finding in base.finding_list[:MOST_CHOICES] for name in _meanings(base, finding)],
        "may_edit": allowed(request.user, source.base, EDIT),
        "seen": SEEN,
    }


def _meanings(base: Compiled, finding: Variable) -> list[str]:
    if finding.numeric or base.names.yes_and_no(finding):
        return [finding.name]
    return [finding.name, *(f"{finding.name}: {state.name}" for state in finding.states)]


def _guess(base: Compiled, matcher: Matcher, words: str) -> str:
    """One click accepts it, so only for a misspelt name: "runs" is no runny nose, nor "hay fever" a fever."""
    misspelt = [unread for unread in matcher.read(words).unread if unread.reason == "spelling"]
    near = [key for unread in misspelt for key in unread.findings]
    return base.findings[near[0]].name if near and base.names.yes_and_no(base.findings[near[0]]) else ""


@official_page("POST")
def phrase(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    source, chosen = get_object_or_404(watch.base.sources, pk=pk), request.POST.get("phrase", "")
    found = commonest(source).filter(digest=chosen).first() if chosen.isalnum() else None
    if found and "ignore" in request.POST:
        dismiss(found)
    elif found:
        try:
            messages.success(request, _make_synonym(request, source, found.words))
            found.delete()
        except InputError as error:
            messages.error(request, _("“{}” was not made a synonym. {}", found.words, error))
    return redirect(source)


def _make_synonym(request: Any, source: Source, words: str) -> str:
    """It is the source's own at once. An editor's also goes into the draft, for everyone once that is published."""
    finding, state = _meant(compiled(current_version(source.base)), request.POST.get("meaning", "").strip())
    drafted = allowed(request.user, source.base, EDIT) and edit_draft(
        source.base, request.user, lambda draft: _add(draft, state, words), (), Q(key=finding.key)
    )
    with transaction.atomic():
        same = Source.objects.select_for_update().filter(pk=source.pk)
        same.update(synonyms=same.get().synonyms | {words: f"{finding.key}={state.key}" if state else finding.key})
    meaning = f"{finding.name}: {state.name}" if state else finding.name
    now = _("This source's “{}” now means {}. Send earlier records again to have it read in them.", words, meaning)
    if not drafted:
        return now
    return joined(" ", [now, _("It is in the draft too, and works everywhere once you publish that.")])


def _meant(base: Compiled, text: str) -> tuple[Variable, State | None]:
    if not text:
        raise InputError(_("Type the finding that it means."))
    try:
        return base.names.finding(text), None
    except InputError:
        name, value = name_and_value(text)
        if value is None:
            raise
    finding = base.names.finding(name)
    values = base.names.values(finding, value)
    if len(values) != 1:
        raise InputError(_("Give one value of “{}”.", finding.name))
    return finding, finding.state(values[0])


def _add(draft: Excerpt, state: State | None, words: str) -> str:
    """Nothing, if the draft has lost that finding or value, or has the synonym."""
    for variable in draft.variables:
        for named in [each for each in variable.states if each.key == state.key] if state else [variable]:
            if fold(words) not in map(fold, named.synonyms):
                named.synonyms = [*named.synonyms, words]
                fields, states = ([], [(named.name, "synonyms")]) if state else (["synonyms"], [])
                return action("variable.edit", name=variable.name, fields=fields, states=states)
    return ""
