"""The way through the workbench: five steps in order, and the rest folded away until a base uses it."""

from itertools import pairwise
from typing import NamedTuple

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from knowledge.core.document import STAGE
from knowledge.models import Draft, KnowledgeBase

# By the name of its page. A page that belongs to another names that one as its `tab`.
STEPS = {
    "diagnoses": gettext_noop("Diagnoses"),
    "findings": gettext_noop("Findings"),
    "questionnaire": gettext_noop("How often"),
    "pictures": gettext_noop("Pictures"),
    "publish": gettext_noop("Publish"),
}
EXTRAS = {
    "overview": gettext_noop("Overview"),
    "about": gettext_noop("Description and settings"),
    "languages": gettext_noop("Languages"),
    "sharing": gettext_noop("Sharing"),
    "asking": gettext_noop("Ask an expert"),
    "history": gettext_noop("History"),
    "files": gettext_noop("Import and export"),
    "references": gettext_noop("Reference cases"),
    "network": gettext_noop("Network"),
    "utilities": gettext_noop("Costs of mistakes"),
    "learn": gettext_noop("Learn from cases"),
}
ELSEWHERE = {"learn": "learning:improve", "asking": "asking:desk"}  # the routes of those that other apps serve


class Link(NamedTuple):
    label: str
    url: str
    current: bool = False


class Navigation(NamedTuple):
    steps: list[Link]
    following: Link | None  # the step after the current one
    used: list[Link]  # the extras that this base uses, and the current one
    extras: list[Link]


def navigation(base: KnowledgeBase, current: str) -> Navigation:
    beyond_findings = Q(role__in=("hidden", "context")) & ~Q(key=STAGE)
    counts = base.variables.aggregate(
        diagnoses=Count("id", filter=Q(role="diagnosis")), others=Count("id", filter=beyond_findings)
    )
    settings = Draft.objects.filter(base=base).values_list("settings", flat=True).first() or {}
    several = counts["diagnoses"] > 1
    # With several causes, the grid is where a finding gets its links.
    routes = ELSEWHERE | ({"questionnaire": "workbench:grid"} if several else {})
    links = {
        name: Link(gettext(label), reverse(routes.get(name, f"workbench:{name}"), args=[base.slug]), name == current)
        for name, label in (STEPS | EXTRAS).items()
    }
    used = {
        "network": several or counts["others"],
        "languages": "languages" in settings,
        "utilities": "utilities" in settings,
        "learn": "subtypes" in settings or "observers" in settings,
    }
    steps = [links[name] for name in STEPS]
    following = next((after for step, after in pairwise(steps) if step.current), None)
    shown = [links[name] for name in EXTRAS if used.get(name) or name == current]
    return Navigation(steps, following, shown, [links[name] for name in EXTRAS])
