"""Calls on a published knowledge base. None of them stores anything."""

from django.http import HttpRequest, JsonResponse
from ninja import Query, Router

from diagnose.api import asking, replies, shapes
from diagnose.api.callers import published
from diagnose.api.replies import Json
from diagnose.core.assessment import Assessment, assess_typed
from diagnose.entering import findings_in, groups_of
from diagnose.matcher import Match, Reading, matcher_for
from knowledge import access
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Variable
from knowledge.core.languages import Translated
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import shown

router = Router()


def _assessed(version: Version, sent: asking.Answers) -> Assessment:
    return assess_typed(shown(version), sent.answers, sent.skipped, sent.slip, sent.volunteered)


@router.post("/kb/{slug:slug}/step", response=shapes.replies(shapes.Step), summary="Diagnose")
def step(request: HttpRequest, slug: str, sent: asking.StepIn) -> JsonResponse:
    """The differential for some answers, and what to ask next."""
    version = published(request, slug)
    # Checking 24,000 rows against the reply's shape would cost many times what working them out does.
    return JsonResponse(replies.step(version, _assessed(version, sent), sent.limit))


@router.post("/kb/{slug:slug}/explain", response=shapes.replies(shapes.Explanation), summary="Explain a diagnosis")
def explain(request: HttpRequest, slug: str, sent: asking.ExplainIn) -> Json:
    """The weight of each answer for a diagnosis, what it leads one to expect, and what separates it from a rival."""
    return replies.explanation(_assessed(published(request, slug), sent), sent)


@router.post("/kb/{slug:slug}/advise", response=shapes.replies(shapes.Advice), summary="Advise on what to do next")
def advise(request: HttpRequest, slug: str, sent: asking.AdviseIn) -> Json:
    """Questions with what each answer would do, urgent and excluded diagnoses, and the best decision."""
    return replies.advice(_assessed(published(request, slug), sent), sent)


@router.post("/kb/{slug:slug}/read", response=shapes.replies(Reading), summary="Read findings from text")
def read(request: HttpRequest, slug: str, sent: asking.TextIn) -> Reading:
    return matcher_for(shown(published(request, slug))).read(sent.text)


@router.get("/kb/{slug:slug}/suggest", response=shapes.replies(list[Match]), summary="Complete a finding")
def suggest(request: HttpRequest, slug: str, q: asking.Name, limit: asking.Rows = 10) -> list[Match]:
    return matcher_for(shown(published(request, slug))).suggest(q, limit)


@router.get("/kb", response=shapes.replies(list[shapes.Base]), summary="List the knowledge bases")
def list_bases(request: HttpRequest, page: Query[asking.Page]) -> list[Json]:
    bases = access.bases_for(request.user, access.VIEW).filter(current__isnull=False).order_by("id")
    return [
        {"slug": base.slug, "name": _name(base, base.current), "version": base.current.number}
        for base in page.of(bases.select_related("current"))
    ]


def _name(base: KnowledgeBase, version: Version) -> str:
    name = version.shown_summary["name"]
    return name if isinstance(name, Translated) else base.name


@router.get("/kb/{slug:slug}", response=shapes.replies(shapes.BaseInFull), summary="Describe a knowledge base")
def describe(request: HttpRequest, slug: str) -> Json:
    version = published(request, slug)
    base = shown(version)
    return base.settings.model_dump(include={"description", "notice", "credit", "slip"}) | {
        "slug": slug,
        "name": base.settings.name or version.base.name,
        "version": version.number,
        "several": base.several,
        "findings": len(base.findings),
        "diagnoses": len(base.diagnoses),
        "groups": [group for group in groups_of(base) if group],
        "group_names": {group: base.group_titles[group] for group in groups_of(base) if group},
        "language": base.language,
        "languages": base.languages,
    }


@router.get("/kb/{slug:slug}/findings", response=shapes.replies(list[shapes.Finding]), summary="List the findings")
def list_findings(
    request: HttpRequest, slug: str, page: Query[asking.Page], group: str | None = None
) -> list[Variable]:
    return page.of(findings_in(shown(published(request, slug)), group))


@router.get(
    "/kb/{slug:slug}/diagnoses", response=shapes.replies(list[shapes.DiagnosisInFull]), summary="List the diagnoses"
)
def list_diagnoses(request: HttpRequest, slug: str, page: Query[asking.Page]) -> list[Diagnosis]:
    return page.of(shown(published(request, slug)).diagnoses)
