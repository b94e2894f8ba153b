"""The shapes of replies, for the OpenAPI description. Findings, values and diagnoses are named by their keys."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from diagnose.matcher.results import Reading


class Problem(BaseModel):
    detail: str
    problems: list[str] = []
    name: str | None = Field(None, description="The name that was not known.")
    nearest: list[str] = []


class Diagnosis(BaseModel):
    variable: str
    state: str
    diagnosis: str
    name: str
    urgent: bool


class Ranked(Diagnosis):
    probability: float


class Question(BaseModel):
    finding: str
    gain: float = Field(description="Mutual information, in bits.")
    score: float = Field(description="What the interview ranks by.")


class Step(BaseModel):
    version: int | None
    differential: list[Ranked]
    questions: list[Question]
    stop: bool
    poor_fit: bool
    fit_score: float = Field(description="How surprising the answers are, as a z-score. A fit is poor above 2.")
    conflict: list[str] = Field(description="A smallest set of findings whose answers cannot hold together.")
    allows_for_slip: bool = Field(description="A conflict made the differential allow for a wrong answer.")
    suspect: str | None = Field(description="In a conflict or a poor fit, the answer most likely to be wrong.")
    approximate: bool
    notes: list[str]


class Weight(BaseModel):
    finding: str
    bits: float | None = Field(description="The weight of evidence; null when it is infinite.")
    effect: Literal["for", "against", "neither", "rules in", "rules out"]


class Expected(BaseModel):
    finding: str
    value: str
    probability: float


class Separating(BaseModel):
    finding: str
    gain: float
    values: dict[str, list[float]] = Field(description="Each value's chance under the diagnosis and under its rival.")


class Explanation(BaseModel):
    diagnosis: Ranked
    against: Ranked | None
    weights: list[Weight]
    ruled_out_by: list[str]
    expected: list[Expected]
    separating: list[Separating]
    approximate: bool


class Outcome(BaseModel):
    value: str
    chance: float
    diagnosis: str
    probability: float


class Next(BaseModel):
    finding: str
    gain: float
    cost: float
    price: float
    outcomes: list[Outcome]


class Choice(BaseModel):
    name: str
    expected_loss: float


class Test(BaseModel):
    finding: str
    value: float
    price: float
    net: float
    gain: float


class Decision(BaseModel):
    unit: str
    note: str
    best: str = Field(description="The class of diagnoses to treat the case as.")
    diagnosis: str | None = Field(description="The likeliest member of that class.")
    likeliest: str
    because_of: str | None = Field(description="The diagnosis whose risk makes the best choice differ, if it does.")
    choices: list[Choice]
    tests: list[Test]


class Together(BaseModel):
    diagnoses: list[str]
    probability: float


class RuledOut(BaseModel):
    diagnosis: str
    by: list[str]


class Advice(BaseModel):
    questions: list[Next]
    exact_gains: bool = Field(description="False where gains are estimates, as on large several-cause bases.")
    urgent: list[Ranked]
    together: list[Together]
    ruled_out: list[RuledOut]
    decision: Decision | None
    approximate: bool


class Base(BaseModel):
    slug: str
    name: str
    version: int | None


class BaseInFull(Base):
    description: str
    notice: str
    credit: str
    several: bool
    slip: float
    findings: int
    diagnoses: int
    groups: list[str]


class Picture(BaseModel):
    url: str
    caption: str
    credit: str
    licence: str
    drawing: bool


class Value(BaseModel):
    value: str
    name: str
    help: str
    low: float | None
    high: float | None
    pictures: list[Picture]


class AskIf(BaseModel):
    finding: str
    values: list[str]


class Finding(BaseModel):
    finding: str
    name: str
    question: str
    help: str
    synonyms: list[str]
    group: str
    unit: str
    cost: float
    price: float
    ask_if: AskIf | None
    values: list[Value]
    pictures: list[Picture]


class DiagnosisInFull(Diagnosis):
    description: str
    advice: str
    pictures: list[Picture]


class Entry(BaseModel):
    finding: str
    values: list[str] = Field(description="Empty if it was skipped.")
    number: float | None
    volunteered: bool = Field(description="Entered while it was not on offer. See `volunteered` of `step`.")
    paused: bool


class Session(Step):
    token: str = Field(description="A secret: whoever has it can read the session.")
    case: str
    base: str
    url: str
    finished: bool
    entries: list[Entry]
    reading: Reading | None


class Event(BaseModel):
    sequence: int
    kind: str
    finding: str
    values: list[str]
    number: float | None
    via: str
    at: datetime


class Report(BaseModel):
    text: str


class Case(BaseModel):
    code: str
    base: str
    title: str
    confirmed: str
    verified: bool
    created_at: datetime


class Photo(BaseModel):
    token: str
    caption: str
    url: str


class Confirmation(BaseModel):
    diagnosis: str
    verified: bool
    note: str
    user: str | None
    at: datetime


class CaseInFull(Case):
    notes: str
    version: int | None
    entries: list[Entry]
    sessions: list[str] = Field(description="Their tokens, for the case's owner only.")
    photos: list[Photo]
    history: list[Confirmation]


class Key(BaseModel):
    id: int
    name: str
    start: str
    created_at: datetime
    used_on: date | None
    revoked_at: datetime | None


def replies(shape: object, status: int = 200) -> dict[object, object]:
    return {status: shape, frozenset({400, 401, 403, 404, 413, 422, 429}): Problem}
