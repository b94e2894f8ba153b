"""One variable at a time, as questions in plain words. It serves every kind of table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from engine.messages import message as _
from knowledge import drafts
from knowledge.core.cells import ListedValue, frequency_of_one, listed_values
from knowledge.core.document import STAGE, Scale, State, Variable, row_parts
from knowledge.core.kinds import kind_of
from knowledge.models import DraftVariable, KnowledgeBase
from knowledge.workbench import celltext
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, BoxEntry, state_phrase
from knowledge.workbench.forms import MOST_CHOICES
from knowledge.workbench.navigation import Link
from knowledge.workbench.rows import kinds_of, matching
from knowledge.workbench.saving import SavedBox
from knowledge.workbench.stages import stages_of
from knowledge.workbench.views.frame import address, editor_page, page_of, show
from knowledge.workbench.views.grid import Sheet, stages_together
from knowledge.workbench.views.working import submitted
from knowledge.workbench.wording import question

PER_PAGE = 30
MOST_LISTED_VALUES = 16
MOST_UNLISTED_ROWS = 500  # above this, a sparse table shows only its exceptions until a filter is typed


@dataclass(frozen=True)
class BoxQuestion:
    text: SafeString
    entry: BoxEntry
    word: str | None  # the word of the scale that is chosen
    values: list[dict[str, Any]]  # for a list in words: each value, with the text of each grade and the one chosen
    refusal: SavedBox | None


class Combinations(Sequence[dict[str, str]]):
    """The combinations of some parents' states, made only as a page asks for them."""

    def __init__(self, choices: dict[str, Sequence[State]]) -> None:
        self.choices = choices

    def __len__(self) -> int:
        return math.prod(len(states) for states in self.choices.values())

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[number] for number in range(len(self))[place]]
        given = {}
        for key, states in reversed(self.choices.items()):
            place, position = divmod(place, len(states))
            given[key] = states[position].key
        return dict(reversed(given.items()))


@editor_page
def questionnaire(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    key, findings = request.GET.get("key"), base.variables.filter(role="finding")
    rows = base.variables.filter(key=key) if key else findings
    if not (row := rows.first()):
        return show(request, base, "questionnaire", _("How often"))
    findings = findings.only("key", "label", "base")
    following = findings.filter(position__gt=row.position).first() if row.role == "finding" else None
    sheet = Sheet(request, base)
    if reply := submitted(request, base, sheet.save):
        return reply
    variable, settings = drafts.variable_of(row), drafts.load_settings(base)
    boxes = Boxes({variable.key: variable} | drafts.load_variables(base, variable.parents), settings.scale)
    first, givens = _asked(request, boxes, variable, stages_together(request, settings))
    page = page_of(request, givens, PER_PAGE)
    addresses = [*(first if page.number == 1 else []), *(Address(variable.key, given) for given in page)]
    context = {
        "variable": variable,
        "page": page,
        "questions": [_question(boxes, each, settings.subject, sheet) for each in addresses],
        "refused": [each for each in sheet.refused if each.edit.address not in addresses],
        "scale": settings.scale,
        "findings": findings[:MOST_CHOICES],
        "onward": _onward(request, base, page, following),
        "number": findings.filter(position__lte=row.position).count(),
        "total": findings.count(),
        "is_broader": bool(kinds_of(base, variable.key)),
        "staged": variable.parents[1:] == [STAGE] and not settings.subtypes,
    }
    return show(request, base, "questionnaire", variable.name, **context)


def _onward(request: HttpRequest, base: KnowledgeBase, page: Page, following: DraftVariable | None) -> Link | None:
    """The next page of these questions, or the next finding. After the last comes the next step."""
    if page.has_next():
        query = request.GET.dict() | {"page": page.next_page_number()}
        return Link(_("More questions"), address("questionnaire", base, **query))
    kept = {name: request.GET[name] for name in request.GET.keys() & {"stages"}}
    return Link(str(following), address("questionnaire", base, key=following.key, **kept)) if following else None


def _asked(
    request: HttpRequest, boxes: Boxes, variable: Variable, together: bool
) -> tuple[list[Address], Sequence[dict[str, str]]]:
    """The questions that open the first page, and the rows to page through."""
    kind, text = variable.table.kind, request.GET.get("q", "")
    parents = [boxes.variables[key] for key in variable.parents]
    first = [Address(variable.key, {}, slot) for slot in kind_of(variable).slots]
    if kind == "explained":
        return first, []
    if kind == "noisy":
        written = {tuple(row_parts(row)) for row in variable.table.cells}
        causes = [(p, s) for p in parents for s in p.states if not s.normal or (p.key, s.key) in written]
        return first, [{p.key: s.key} for p, s in causes if text.casefold() in state_phrase(p, s.name).casefold()]
    if together and len(parents) == 2:
        parents = [parent for parent in parents if parent.key != STAGE and parent.role != "hidden"]
    choices: dict[str, Sequence[State]] = {parent.key: parent.states for parent in parents}
    if lead := next((parent for parent in parents if parent.role == "diagnosis"), next(iter(parents), None)):
        choices[lead.key] = [state for state in lead.states if state.key == text] or matching(lead.states, text)
        if kind == "sparse" and len(parents) == 1 and len(lead.states) > MOST_UNLISTED_ROWS and not text:
            choices[lead.key] = [state for state in lead.states if state.key in variable.table.cells]
    stage = boxes.variables.get(STAGE)
    if stage and STAGE in choices and stage.parents and stage.parents[0] in choices and stage.table.cells:
        return first, _own_stages(choices, stage, boxes.scale)
    return first, Combinations(choices)


def _own_stages(choices: dict[str, Sequence[State]], stage: Variable, scale: Scale) -> list[dict[str, str]]:
    """The combinations in which each diagnosis has only its own stages, and none if it has but one."""
    owner, rows = stage.parents[0], []
    for state in choices[owner]:
        own = choices | {owner: [state], STAGE: stages_of(stage, state.key, scale)}
        if len(own[STAGE]) == 1 and len(own) == 2:
            del own[STAGE]
        rows += Combinations(own)[:]
    return rows


def _question(boxes: Boxes, place: Address, subject: str, sheet: Sheet) -> BoxQuestion:
    entry = sheet.shown(boxes.read(place))
    word = celltext.word_for(entry.text, boxes.scale) if entry.text and not entry.typed else None
    return BoxQuestion(
        question(boxes, place, subject), entry, word, _graded_values(entry, boxes.scale), sheet.refusal(entry)
    )


def _graded_values(entry: BoxEntry, scale: Scale) -> list[dict[str, Any]]:
    """Nothing for a yes/no finding or for a list of exact shares, which is edited as text."""
    variable = entry.variable
    if variable.measured:
        return []
    if variable.present or len(variable.states) > MOST_LISTED_VALUES or (entry.text and not entry.shares):
        return []
    listed = listed_values(entry.text)
    if entry.typed or frequency_of_one(entry.text, variable, scale) or any(item.share is not None for item in listed):
        return []
    chosen = {item.value: item.brackets for item in listed}
    return [
        {
            "name": state.name,
            "grades": [celltext.listing([ListedValue(state.name, brackets, None)]) for brackets in range(3)],
            "chosen": chosen.get(state.name),
        }
        for state in variable.states
    ]
