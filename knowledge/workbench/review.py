"""What an expert looks at before publishing: the checks, what changed, and what that does to her reference cases."""

from collections.abc import Callable, Mapping, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel

from engine import InputError
from engine.arrays import Floats, top
from engine.messages import message as _
from engine.trials import Truths
from knowledge import drafts
from knowledge.core.caseset import causes_or_none, known_answers
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Category
from knowledge.history import action
from knowledge.models import Change, KnowledgeBase, ReferenceCase
from knowledge.versions import compiled
from knowledge.workbench.checks import Check, run_checks
from knowledge.workbench.diff import Difference, difference

MOST_CASES = 500
# A case's result has changed when another diagnosis leads, or any probability moves by this much.
NOTICEABLE = 0.05

NamedCase = tuple[str, Mapping[str, Sequence[str]], str]  # its name, its answers by key, and the expected diagnosis


class ReferenceResult(BaseModel):
    leader: str
    probability: float
    right: bool | None = None  # None where the case expects nothing
    ignored: list[str] = []  # findings whose answers this state of the base no longer has
    conflict: bool = False


class CaseReview(BaseModel):
    name: str
    expected: str
    before: ReferenceResult | None = None
    after: ReferenceResult
    changed: bool = False


class Review(BaseModel):
    revision: int
    checks: list[Check] = []
    difference: Difference | None = None
    cases: list[CaseReview] = []

    @property
    def blocked(self) -> bool:
        return any(check.level == "error" for check in self.checks)

    @property
    def changed_cases(self) -> int:
        return sum(case.changed for case in self.cases)


def review_of(base: KnowledgeBase, progress: Callable[..., None]) -> Review:
    revision, document = base.revision, drafts.load_draft(base)
    checks, draft = run_checks(document)
    live = compiled(base.current) if base.current else None
    review = Review(revision=revision, checks=checks, difference=difference(live.document, document) if live else None)
    cases = list(base.reference_cases.all())
    for done, case in enumerate(cases):
        progress(done, len(cases))
        if draft:
            review.cases.append(_compared(case, live, draft))
    review.cases.sort(key=lambda case: (not case.changed, case.after.right is not False))
    return review


def expected_in_words(case: ReferenceCase, diagnoses: Sequence[Diagnosis | Category]) -> str:
    """A file of cases may give the right diagnosis by its key."""
    keys = case.expected.split("|")
    names = {each.key: each.name for each in diagnoses if each.key in keys}
    return " + ".join(names.get(key, key) for key in keys)


def _compared(case: ReferenceCase, live: Compiled | None, draft: Compiled) -> CaseReview:
    after, new = _run(case, draft)
    review = CaseReview(
        name=case.name, expected=expected_in_words(case, [*draft.diagnoses, *draft.categories.values()]), after=after
    )
    if live:
        review.before, old = _run(case, live)
        for result, other in ((after, live), (review.before, draft)):  # what one lacks, the other can name
            result.ignored = [other.variables[key].name if key in other.variables else key for key in result.ignored]
        moved = max(abs(new.get(key, 0) - old.get(key, 0)) for key in new.keys() | old.keys())
        review.changed = next(iter(new)) != next(iter(old)) or moved >= NOTICEABLE
    return review


def _run(case: ReferenceCase, base: Compiled) -> tuple[ReferenceResult, dict[str, float]]:
    """The result, and the probabilities of the leading diagnoses, likeliest first."""
    given = _through_merges(base, case.answers)
    answers = known_answers(base, given)
    step = base.diagnoser().step(answers)
    probabilities = base.probabilities(step.posteriors)
    leading = top(probabilities, 100).tolist()
    result = ReferenceResult(
        leader=base.diagnoses[leading[0]].name,
        probability=float(probabilities[leading[0]]),
        right=_right(base, case.expected, probabilities) if case.expected else None,
        ignored=[base.variables[key].name if key in base.variables else key for key in given if key not in answers],
        conflict=bool(step.conflict),
    )
    return result, {base.diagnoses[place].key: float(probabilities[place]) for place in leading}


def _through_merges(base: Compiled, answers: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Answers to findings that were since merged into one question become the pairs that agree with them."""
    given, lost = dict(answers), answers.keys() - base.findings.keys()
    for key, finding in base.findings.items() if lost else ():
        if parts := lost & {part for state in finding.states for part in state.parts}:
            pairs = [each for each in finding.states if each.parts]
            given = {other: values for other, values in given.items() if other not in parts}
            given[key] = [each.key for each in pairs if all(each.parts.get(part) in answers[part] for part in parts)]
    return given


def _right(base: Compiled, label: str, probabilities: Floats) -> bool | None:
    """Whether it earns full credit, which a tie with a wrong diagnosis does not. A healthy case is not ranked."""
    if (causes := causes_or_none(base, label)) is None:
        return False
    return Truths([causes], len(probabilities)).score(probabilities[None]).recall(1) == 1 if causes else None


def replaced_by(base: KnowledgeBase, cases: Sequence[NamedCase]) -> list[NamedCase]:
    """The reference cases that have the name of one of these, and differ from it."""
    new = {name: ({key: list(each) for key, each in answers.items()}, expected) for name, answers, expected in cases}
    kept = base.reference_cases.values_list("name", "answers", "expected")
    return [case for case in kept if new.get(case[0], case[1:]) != case[1:]]


@transaction.atomic
def keep_cases(base: KnowledgeBase, cases: Sequence[NamedCase], user: User | None = None) -> None:
    """One of the same name is replaced. The history keeps that, so that it can be brought back."""
    if replaced := replaced_by(base, cases):
        drafts.record(base, user, action("case.replace", cases=replaced))
    rows = {
        name: ReferenceCase(base=base, name=name, answers=dict(answers), expected=expected)
        for name, answers, expected in cases
    }
    if len(rows.keys() | set(base.reference_cases.values_list("name", flat=True))) > MOST_CASES:
        raise InputError(_("A base keeps up to {} reference cases. Use an evaluation run for larger sets.", MOST_CASES))
    ReferenceCase.objects.bulk_create(
        rows.values(), update_conflicts=True, unique_fields=["base", "name"], update_fields=["answers", "expected"]
    )


@transaction.atomic
def remove_case(base: KnowledgeBase, user: User, name: str) -> None:
    """The history keeps it, so that it can be brought back."""
    if case := base.reference_cases.select_for_update().filter(name=name).first():
        drafts.record(base, user, action("case.remove", name=name, answers=case.answers, expected=case.expected))
        case.delete()


@transaction.atomic
def bring_back_case(base: KnowledgeBase, user: User, removal: Change) -> None:
    if removal.action == "case.replace":
        keep_cases(base, removal.data["cases"], user)
    elif not base.reference_cases.filter(name=(name := removal.data["name"])).exists():
        keep_cases(base, [(name, removal.data["answers"], removal.data["expected"])])
        drafts.record(base, user, action("case.restore", name=name))
