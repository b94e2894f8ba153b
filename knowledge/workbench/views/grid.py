"""The grid of diagnoses against findings. It reads only the rows and columns that it shows."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import STAGE, Settings, State, Variable
from knowledge.core.kinds import KINDS, kind_of
from knowledge.core.measurements import offered
from knowledge.models import DraftVariable, KnowledgeBase
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, BoxEntry, state_phrase
from knowledge.workbench.rows import below, matching, searched, sole_diagnosis_of, stage_in
from knowledge.workbench.saving import SavedBox, edits_in, save_boxes, try_boxes, with_parents
from knowledge.workbench.stages import stages_of
from knowledge.workbench.views.frame import editor_page, page_of, show, user_of
from knowledge.workbench.views.working import submitted

ROWS, COLUMNS = 24, 14


@dataclass
class GridRow:
    name: str
    given: dict[str, str]  # empty for the row of the background rates
    link: str = ""  # what the findings that are linked to it hold in `DraftVariable.links`
    stage: str = ""
    first: bool = True  # of its diagnosis
    entries: list[BoxEntry | None] = field(default_factory=list)


@editor_page
def grid(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if "trial" in request.GET:  # the script asks what a cell means, as soon as it is typed
        outcomes = try_boxes(base, edits_in(request.GET))
        return JsonResponse({"boxes": [_as_json(outcome) for outcome in outcomes]})
    sheet = Sheet(request, base)
    if reply := submitted(request, base, sheet.save):
        return reply
    settings, diagnosis = drafts.load_settings(base), sole_diagnosis_of(base)
    context = _staged(request, base, diagnosis, settings) if diagnosis else _causes(request, base)
    rows, variables = context["rows"], context.pop("variables")
    columns_page = page_of(request, _columns(request, base, rows), COLUMNS, "columns")
    columns = {row.key: drafts.variable_of(row) for row in columns_page}
    boxes = Boxes(with_parents(base, variables | columns), settings.scale)
    if any(kind_of(column).slots for column in columns.values()):
        rows.append(GridRow(_("Otherwise"), {}))
    for row in rows:
        row.entries = [(entry := _entry(boxes, column, row)) and sheet.shown(entry) for column in columns.values()]
    picker = {
        "words": [entry.word for entry in settings.scale.words],
        "columns": [None if each.present else [state.name for state in offered(each)] for each in columns.values()],
    }
    context |= {"columns": columns.values(), "columns_page": columns_page, "picker": picker, "scale": settings.scale}
    context |= {"diagnosis": diagnosis, "refused": sheet.refused, "tab": "questionnaire"}
    return show(request, base, "grid", _("How often"), **context)


def stages_together(request: HttpRequest, settings: Settings) -> bool:
    return settings.subtypes or request.GET.get("stages") == "together"


def _staged(request: HttpRequest, base: KnowledgeBase, diagnosis: Variable, settings: Settings) -> dict[str, Any]:
    variables = {each.key: each for each in (diagnosis, stage_in(base)) if each}
    stage = None if stages_together(request, settings) else variables.get(STAGE)
    only = request.GET.get("only")
    wanted = [s for s in diagnosis.states if s.key == only] or matching(diagnosis.states, request.GET.get("q", ""))
    page = page_of(request, wanted, max(ROWS // len(stage.states), 1) if stage else ROWS)
    rows = [GridRow(state.name, {diagnosis.key: state.key}, state.key) for state in page]
    if stage:
        rows = [each for row in rows for each in _by_stage(row, stages_of(stage, row.link, settings.scale), stage)]
    return {"page": page, "rows": rows, "variables": variables, "staged": STAGE in variables and not settings.subtypes}


def _by_stage(row: GridRow, own: list[State], stage: Variable) -> list[GridRow]:
    if len(own) == 1 < len(stage.states):
        return [row]
    return [replace(row, given=row.given | {STAGE: each.key}, stage=each.name, first=each is own[0]) for each in own]


def _causes(request: HttpRequest, base: KnowledgeBase) -> dict[str, Any]:
    causes = searched(base.variables.filter(role="diagnosis"), request.GET.get("q", "")).defer("table", "links")
    page = page_of(request, causes.filter(key=request.GET["only"]) if request.GET.get("only") else causes, ROWS)
    variables = {row.key: drafts.variable_of(row) for row in page}
    rows = [
        GridRow(state_phrase(cause, state.name), {key: state.key}, key)
        for key, cause in variables.items()
        for state in cause.states
        if not state.normal
    ]
    return {"page": page, "rows": rows, "variables": variables}


def _columns(request: HttpRequest, base: KnowledgeBase, rows: list[GridRow]) -> QuerySet[DraftVariable]:
    """The findings that have a box in these rows, or for a single diagnosis those that are linked to it."""
    parents = Q(*map(below, {next(iter(row.given)) for row in rows}), _connector=Q.OR)
    wanted = parents | Q(kind__in=[name for name, kind in KINDS.items() if kind.causal])
    if request.GET.get("only") and rows:
        wanted = below(rows[0].link) | ~Q(kind="sparse") & parents
    return searched(base.variables.filter(wanted, role="finding"), request.GET.get("finding", ""))


def _entry(boxes: Boxes, column: Variable, row: GridRow) -> BoxEntry | None:
    if not row.given:
        return boxes.read(Address(column.key, {}, "background")) if kind_of(column).slots else None
    if kind_of(column).causal:
        return boxes.read(Address(column.key, dict([next(iter(row.given.items()))]), "link")) if row.first else None
    given = {parent: state for parent, state in row.given.items() if parent in column.parents}
    # A finding that ignores the stage has one box for its diagnosis, not a copy in every stage.
    if not given or (len(given) < len(row.given) and not row.first):
        return None
    return boxes.read(Address(column.key, given))


class Sheet:
    """The boxes that a page sent. Those that were refused are shown again, each with its reason."""

    def __init__(self, request: HttpRequest, base: KnowledgeBase) -> None:
        self.request, self.base = request, base
        self.refused: list[SavedBox] = []

    def save(self) -> bool:
        outcomes = save_boxes(self.base, user_of(self.request), edits_in(self.request.POST))
        self.refused = [outcome for outcome in outcomes if outcome.problem]
        return not self.refused

    def shown(self, entry: BoxEntry) -> BoxEntry:
        """A text that cannot be read stays in its box to be corrected. In a conflict the box shows the other's."""
        refusal = self.refusal(entry)
        return replace(entry, refused=True, typed="" if refusal.conflict else refusal.edit.text) if refusal else entry

    def refusal(self, entry: BoxEntry) -> SavedBox | None:
        return next((each for each in self.refused if each.edit.address == entry.address), None)


def _as_json(outcome: SavedBox) -> dict[str, Any]:
    names = ("text", "figure", "shade") if outcome.entry else ()
    return {"problem": outcome.problem} | {name: getattr(outcome.entry, name) for name in names}
