"""Choosing among a draft's rows, so that a page or an edit on a large base reads only those that it needs."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import TypeVar

from django.db.models import Q, QuerySet

from knowledge import drafts
from knowledge.core.document import STAGE, Category, Excerpt, State, Variable
from knowledge.core.names import fold
from knowledge.models import DraftVariable, KnowledgeBase

Rows = QuerySet[DraftVariable]
Named = TypeVar("Named", bound=State | Category)

MOST_LISTED = 400

ALL, NONE = Q(pk__isnull=False), Q(pk__in=[])
DIAGNOSES = Q(role="diagnosis")
WITHOUT_NORMAL = ~Q(details__icontains='"normal":')
ASKABLE = Q(role__in=("finding", "context"))


def searched(rows: Rows, text: str) -> Rows:
    for word in text.split()[:10]:
        named = Q(key__icontains=word) | Q(label__icontains=word) | Q(details__synonyms__icontains=word)
        rows = rows.filter(named | Q(details__question__icontains=word))
    return rows


def matching(states: Sequence[Named], text: str) -> Sequence[Named]:
    if not (wanted := fold(text)):
        return states
    return [each for each in states if wanted in fold(" ".join([each.key, each.label, *each.synonyms]))]


def first(rows: Rows, count: int) -> Q:
    return Q(pk__in=list(rows.values_list("pk", flat=True)[:count]))


def showing(digest: str = "") -> Q:
    """The rows that show this picture, or any."""
    return Q(details__icontains=digest or '"digest"')


def below(key: str) -> Q:
    return Q(links__contains=f"\n{key}\n")


def namesakes(base: KnowledgeBase, names: Collection[str]) -> dict[str, str]:
    """The rows whose key or label is one of these names, as {key: that name, folded}. No database folds as we do."""
    wanted = {fold(name) for name in names}
    stored = base.variables.order_by().values_list("key", "label") if wanted else []
    return {key: name for key, label in stored for name in (fold(key), fold(label)) if name in wanted}


def called(base: KnowledgeBase, names: Collection[str]) -> Q:
    """The rows that typed names may mean. A synonym or a misspelling needs them all."""
    found = namesakes(base, names)
    return Q(key__in=found) if {fold(name) for name in names} <= set(found.values()) else ALL


def follow_ups(base: KnowledgeBase) -> Q:
    """The follow-ups and the findings that they wait for."""
    waiting = base.variables.filter(details__has_key="ask_if").values_list("key", "details")
    return Q(key__in={each for key, details in waiting for each in (key, details["ask_if"]["finding"])})


def kinds_of(base: KnowledgeBase, key: str) -> list[str]:
    """The keys of the findings that lie directly under this one."""
    # Databases differ in how they escape the rest of a key within JSON.
    plain = max(re.findall("[A-Za-z0-9]+", key), key=len, default="")
    likely = base.variables.filter(details__icontains=plain, details__has_key="is_a")
    return [each for each, broader in likely.values_list("key", "details__is_a") if key in broader]


def outline(base: KnowledgeBase, among: Q, text: str = "") -> Excerpt:
    """These rows, to show and never to save: a long list of states keeps its first matches and those with pictures."""
    stored, wanted = list(base.variables.filter(among).defer("table", "links")), fold(text)
    for row in stored:
        if len(states := row.details["states"]) > MOST_LISTED:
            matches = (state["key"] for state in states if wanted in fold(state.get("label") or state["key"]))
            kept = set(islice(matches, MOST_LISTED))
            row.details["states"] = [state for state in states if state["key"] in kept or "pictures" in state]
    return Excerpt(settings=drafts.load_settings(base), variables=[drafts.variable_of(row) for row in stored])


def variable_at(base: KnowledgeBase, key: str) -> Variable | None:
    """Without its cells."""
    row = base.variables.filter(key=key).defer("table", "links").first()
    return drafts.variable_of(row) if row else None


def sole_diagnosis_of(base: KnowledgeBase) -> Variable | None:
    rows = list(base.variables.filter(DIAGNOSES)[:2])
    return drafts.variable_of(rows[0]) if len(rows) == 1 else None


def has_sole_diagnosis(base: KnowledgeBase) -> bool:
    return base.variables.filter(DIAGNOSES).count() == 1


def stage_in(base: KnowledgeBase) -> Variable | None:
    """As `shape.stage_of`, for the stages that people see, without loading the draft."""
    stage = drafts.load_variables(base, [STAGE]).get(STAGE)
    used = stage and (stage.role == "hidden" or base.variables.filter(below(STAGE)).exists())
    return stage if used else None
