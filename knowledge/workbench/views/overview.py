"""A base at a glance, with the next things to do."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.kinds import kind_of
from knowledge.models import KnowledgeBase
from knowledge.workbench.places import places_in
from knowledge.workbench.rows import DIAGNOSES
from knowledge.workbench.views.frame import address, editor_page, show


@editor_page
def overview(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    # Of a large draft, only what the database can count.
    large = drafts.is_large(base)
    document = drafts.load_draft(base, (), DIAGNOSES) if large else drafts.load_draft(base)
    variables = document.by_key()
    counts = {finding.key: kind_of(finding).blanks(variables) for finding in document.with_role("finding")}
    figures = base.variables.filter(role="finding").aggregate(
        findings=Count("id"),
        linked=Count("id", filter=Q(details__has_key="parents")),
        unworded=Count("id", filter=~Q(details__has_key="question")),
    ) | {
        "diagnoses": len(diagnoses_of(document)),
        "blank": sum(blank for blank, _total in counts.values()),
        "asked": sum(total for _blank, total in counts.values()),
        "first_blank": next((key for key, (blank, _total) in counts.items() if blank), ""),
        "lacking": None if large else sum(place.lacking for place in places_in(document)),
        "cases": base.reference_cases.count(),
    }
    changes = base.changes.select_related("user")[:6]
    context = {"settings": document.settings, "steps": _steps(base, figures), "changes": changes}
    return show(request, base, "overview", _("Overview"), **context, **figures)


def _steps(base: KnowledgeBase, figures: dict[str, Any]) -> list[dict[str, Any]]:
    some, first_blank = figures["findings"] > 0, figures["first_blank"]
    steps = [
        (
            _("Name the diagnoses"),
            _("You have {diagnoses}. Say how common each is, and what to do about it.", **figures),
            address("diagnoses", base),
            figures["diagnoses"] >= 2,
        ),
        (
            _("List what can be observed"),
            _("You have {findings} findings.", **figures) if some else _("Each finding becomes a question."),
            address("findings", base),
            some,
        ),
        (
            _("Say how often each finding occurs"),
            _("{blank} of {asked} cells are still blank.", **figures)
            if first_blank
            else _("In words, such as “often”."),
            address("questionnaire", base, key=first_blank) if first_blank else address("grid", base),
            some and not first_blank and figures["linked"] > 0,
        ),
        (
            _("Put the questions in plain words"),
            _("Findings without a question: {unworded}.", **figures)
            if figures["unworded"]
            else _("Anyone should understand."),
            address("findings", base),
            some and not figures["unworded"],
        ),
        (
            _("Add pictures"),
            _("Places without one: {lacking}.", **figures)
            if figures["lacking"]
            else _("People answer better with them."),
            address("pictures", base),
            figures["lacking"] == 0,
        ),
        (
            _("Check and publish"),
            _("See what is missing and what has changed, then make it live."),
            address("publish", base),
            base.current is not None and not drafts.has_unpublished_edits(base),
        ),
        (
            _("Share it"),
            base.get_visibility_display() + ".",
            address("sharing", base),
            base.visibility != KnowledgeBase.Visibility.PRIVATE,
        ),
    ]
    # Wording and pictures that a base went live without are no longer the next thing to do.
    first = next((step for step in (steps[:3] + steps[5:] if base.current else steps) if not step[3]), None)
    return [
        {"title": step[0], "text": step[1], "url": step[2], "done": step[3], "next": step is first} for step in steps
    ]
