"""A base at a glance, with the next things to do."""

from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.diagnoses import diagnoses_of
from knowledge.models import KnowledgeBase
from knowledge.workbench.broader import inheriting
from knowledge.workbench.places import places_in
from knowledge.workbench.rows import DIAGNOSES
from knowledge.workbench.stages import blanks_in
from knowledge.workbench.views.frame import address, editor_page, show


class Step(NamedTuple):
    title: str
    text: str
    url: str
    done: bool
    next: bool


@editor_page
def overview(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    # Of a large draft, only what the database can count.
    large = drafts.is_large(base)
    document = drafts.load_draft(base, (), DIAGNOSES) if large else drafts.load_draft(base)
    variables = document.by_key()
    inherit = inheriting(document)
    owed = (finding for finding in document.with_role("finding") if finding.key not in inherit)
    counts = {finding.key: blanks_in(finding, variables, document.settings.scale) for finding in owed}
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
    }
    changes = base.changes.select_related("user")[:6]
    context = {"settings": document.settings, "steps": _steps(base, figures), "changes": changes}
    return show(request, base, "overview", _("Overview"), **context, **figures)


def _steps(base: KnowledgeBase, figures: dict[str, Any]) -> list[Step]:
    some, blank, unworded, lacking = (figures[name] for name in ("findings", "first_blank", "unworded", "lacking"))
    live = base.current is not None and not drafts.has_unpublished_edits(base)
    steps: list[Step] = []

    def step(title: str, text: str, page: str, done: bool, *, optional: bool = False, **query: str) -> None:
        # Pictures that a base went live without are no longer the next thing to do.
        due = not done and not (optional and base.current) and not any(each.next for each in steps)
        steps.append(Step(title, text, address(page, base, **query), done, due))

    text = _("You have {diagnoses}. Say how common each is, and what to do about it.", **figures)
    step(_("Name the diagnoses"), text, "diagnoses", figures["diagnoses"] >= 2)
    text = _("You have {findings}.", **figures) if some else _("Each finding becomes a question.")
    text += _(" Without a question in plain words: {unworded}.", **figures) if unworded else ""
    step(_("List the findings"), text, "findings", some > 0)
    title = _("Say how often each occurs")
    if blank:
        step(title, _("{blank} of {asked} cells are still blank.", **figures), "questionnaire", False, key=blank)
    else:
        step(title, _("In words, such as “often”."), "grid", figures["linked"] > 0)
    text = _("Places without one: {lacking}.", **figures) if lacking else _("People answer better with them.")
    step(_("Add pictures, if you like"), text, "pictures", lacking == 0, optional=True)
    step(_("Check and publish"), _("See what is missing and what has changed, then make it live."), "publish", live)
    return steps
