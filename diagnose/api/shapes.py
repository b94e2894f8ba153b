"""The shapes of replies, which make the OpenAPI description. Findings, values and diagnoses are named by their keys."""

from datetime import date, datetime
from operator import attrgetter
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasPath, BaseModel, BeforeValidator, Field, ValidationInfo, field_validator

from diagnose.core.verdict import VerdictCode
from diagnose.matcher.results import Reading
from knowledge.core.italics import plain_text
from knowledge.templatetags.telltale import picture_url

Plain = Annotated[str, AfterValidator(plain_text)]  # without the stars that mark italics
ByKey = Annotated[str, BeforeValidator(attrgetter("key"))]


class Shape(BaseModel, from_attributes=True, validate_by_name=True):
    """Filled from a dictionary, or from the attributes of what it describes."""


class Problem(Shape):
    detail: str
    problems: list[str] = []
    name: str | None = Field(None, description="The name that was not known.")
    nearest: list[str] = []


class Diagnosis(Shape):
    variable: str
    state: str
    diagnosis: str = Field(validation_alias="key")
    name: str
    urgent: bool


class Ranked(Diagnosis):
    probability: float


class Question(Shape):
    finding: str
    gain: float = Field(description="Mutual information, in bits.")
    score: float = Field(description="What the interview ranks by.")
    together: list[str] | None = Field(
        None, exclude_if=lambda others: not others, description="In a checklist, the other findings on its screen."
    )


class Broader(Shape):
    diagnosis: str
    name: str
    probability: float = Field(description="That it, or at least one diagnosis under it, holds.")


class Verdict(Shape):
    code: VerdictCode
    diagnoses: list[str] = Field(description="Those that stand out; or when unsure, the leader and the runner-up.")
    broader: list[Broader] | None = Field(
        None, exclude_if=lambda found: not found, description="What stands out although nothing under it does."
    )


class Difference(Shape):
    finding: str
    applies: bool = Field(description="False where the diagnosis never has what this follow-up asks about.")
    values: list[str] = Field(description="Those that the diagnosis is described with.")
    ranges: list[str] = Field(description="In their place for a measured finding, as the base writes them.")


class Agreement(Shape):
    diagnosis: str
    matches: list[str] = Field(description="The findings whose answers its description allows.")
    differs: list[Difference]
    unknown: list[str] = Field(description="Those on which the base says nothing of it.")


class Step(Shape):
    version: int | None
    differential: list[Ranked]
    broader: list[Broader] = Field(description="The broader diagnoses and categories, likeliest first.")
    agreement: list[Agreement] = Field(description="For the first ten. Empty where a case can have several causes.")
    questions: list[Question]
    stop: bool
    remaining: int | None = Field(description="About how many screens are to come; null while that cannot be said.")
    verdict: Verdict
    poor_fit: bool
    fit_score: float = Field(
        description="How surprising the answers are, as a z-score. Each base has its own threshold."
    )
    conflict: list[str] = Field(description="A smallest set of findings whose answers cannot hold together.")
    allows_for_slip: bool = Field(description="A conflict made the differential allow for a wrong answer.")
    suspect: str | None = Field(description="In a conflict or a poor fit, the answer most likely to be wrong.")
    approximate: bool
    notes: list[str]


class Weight(Shape):
    finding: str
    bits: float | None = Field(description="The weight of evidence; null when it is infinite.")
    effect: Literal["for", "against", "neither", "rules in", "rules out"]


class Expected(Shape):
    finding: ByKey
    value: ByKey
    probability: float


class Separating(Shape):
    finding: str
    gain: float
    values: dict[str, list[float]] = Field(description="Each value's chance under the diagnosis and under its rival.")


class ProfileMatch(Shape):
    finding: str
    relation: Literal["same", "narrower", "broader", "related", "lookalike", "denied", "none"]
    annotation: str = Field(description="The finding that the diagnosis lists, which has that relation to this one.")
    frequency: float
    through: str = Field(description="The broader finding that related ones share, or the look-alike diagnosis.")


class Explanation(Shape):
    diagnosis: Ranked
    against: Ranked | None
    agreement: Agreement | None
    weights: list[Weight]
    ruled_out_by: list[str]
    expected: list[Expected]
    separating: list[Separating]
    matches: list[ProfileMatch] = Field(description="Only in a base of profiles.")
    notes: list[str]
    approximate: bool


class Outcome(Shape):
    value: ByKey
    chance: float
    diagnosis: ByKey
    probability: float


class Next(Shape):
    finding: str
    gain: float
    cost: float
    price: float
    outcomes: list[Outcome]


class Choice(Shape):
    name: str
    expected_loss: float


class Test(Shape):
    finding: ByKey
    value: float
    price: float = Field(validation_alias=AliasPath("finding", "price"))
    net: float
    gain: float


class Decision(Shape):
    unit: str
    note: str
    best: str = Field(description="The class of diagnoses to treat the case as.")
    diagnosis: ByKey | None = Field(description="The likeliest member of that class.")
    likeliest: str
    because_of: str | None = Field(description="The diagnosis whose risk makes the best choice differ, if it does.")
    choices: list[Choice]
    tests: list[Test]


class Together(Shape):
    diagnoses: list[ByKey]
    probability: float


class RuledOut(Shape):
    diagnosis: str
    by: list[str]


class Advice(Shape):
    questions: list[Next]
    exact_gains: bool = Field(description="False where gains are estimates, as on large several-cause bases.")
    urgent: list[Ranked]
    together: list[Together]
    ruled_out: list[RuledOut]
    decision: Decision | None
    notes: list[str]
    approximate: bool


class Base(Shape):
    slug: str
    name: str
    version: int | None


class BaseInFull(Base):
    description: Plain
    notice: str
    credit: str
    several: bool
    slip: float
    findings: int
    diagnoses: int
    groups: list[str]
    group_names: dict[str, str] = Field(description="What people read for each group.")
    language: str = Field(description="Of this reply. A text without a translation is in the first of `languages`.")
    languages: list[str]


class Picture(Shape):
    url: str = Field(validation_alias="digest")
    caption: Plain
    credit: str
    licence: str
    drawing: bool

    @field_validator("url")
    @classmethod
    def _in_the_base_asked_for(cls, digest: str, info: ValidationInfo) -> str:
        assert info.context
        return picture_url(info.context["request"].resolver_match.kwargs["slug"], digest)


class Value(Shape):
    value: str = Field(validation_alias="key")
    name: str
    help: Plain
    low: float | None
    high: float | None
    pictures: list[Picture]


class AskIf(Shape):
    finding: str
    values: list[str]


class Finding(Shape):
    finding: str = Field(validation_alias="key")
    name: str
    question: Plain
    help: Plain
    synonyms: list[str]
    group: str
    unit: str
    measured: str = Field(description="`number` or `count` where the answer is a number and the values are only bins.")
    cost: float
    price: float
    ask_if: AskIf | None
    is_a: list[str] = Field(description="Its broader findings.")
    values: list[Value] = Field(validation_alias="states")
    pictures: list[Picture]


class DiagnosisInFull(Diagnosis):
    is_a: list[str] = Field(description="Its broader diagnoses and categories.")
    description: str
    advice: str
    pictures: list[Picture]


class Entry(Shape):
    finding: str
    values: list[str] = Field(description="Empty if it was skipped.")
    number: float | None
    volunteered: bool = Field(description="Entered while it was not on offer. See `volunteered` of `step`.")
    paused: bool
    declined: bool = Field(description="Left out with its whole group.")


class Session(Step):
    token: str = Field(description="A secret: whoever has it can read the session.")
    case: str
    base: str
    url: str
    finished: bool
    entries: list[Entry]
    reading: Reading | None


class Event(Shape):
    sequence: int
    kind: str
    finding: str
    values: list[str]
    number: float | None
    via: str
    at: datetime


class Report(Shape):
    text: str


class Case(Shape):
    code: str
    base: Annotated[str, BeforeValidator(attrgetter("slug"))]
    title: str
    confirmed: str
    verified: bool
    created_at: datetime


class Photo(Shape):
    token: str
    caption: str
    url: str


class Confirmation(Shape):
    diagnosis: str
    verified: bool
    note: str
    user: Annotated[str | None, BeforeValidator(lambda user: user and user.get_username())]
    at: datetime


class CaseInFull(Case):
    unlisted: list[str] = Field(description="Those of its confirmed diagnoses that the knowledge base lacks.")
    notes: str
    version: int | None
    entries: list[Entry]
    sessions: list[str] = Field(description="Their tokens, for the case's owner only.")
    photos: list[Photo]
    history: list[Confirmation]


class Key(Shape):
    id: int
    name: str
    start: str
    created_at: datetime
    used_on: date | None
    revoked_at: datetime | None


def replies(shape: object, status: int = 200) -> dict[object, object]:
    return {status: shape, frozenset({400, 401, 403, 404, 413, 422, 429}): Problem}
