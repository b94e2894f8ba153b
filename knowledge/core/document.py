"""A whole knowledge base as one value, in the expert's own words.

Imports, learning and editing all produce a `Document`; a published version is one, frozen as JSON. Keys are the
stable names that files, logs and the API use. Labels are free text, so renaming breaks nothing.
"""

import hashlib
import json
import operator
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from knowledge.core.italics import styled
from knowledge.core.languages import DEFAULT_LANGUAGE, TAG_PATTERN
from knowledge.core.upgrades import FORMAT, upgraded

DEFAULT_SLIP = 0.08
LEAST_RISE = 0.001  # a tenth of a point for an early question; see engine/decisions/outlook.py for how the bar rises

# The keys that sheets and learning give to the variables of a one-diagnosis base, and to yes/no states.
DIAGNOSIS, STAGE = "diagnosis", "stage"
YES, NO = "yes", "no"
PRESENT, ABSENT = "present", "absent"

Role = Literal["diagnosis", "finding", "hidden", "context"]
Kind = Literal["full", "sparse", "noisy", "explained"]
ObserverGroup = Literal["novice", "trained", "expert"]
Language = Annotated[str, Field(pattern=TAG_PATTERN)]

# One row of a table. Text is what the expert wrote ("very often", "60%", "soft, (spongy)", "soft=.7, firm=.3"; empty
# means "not known"). A list is a weight for each state, in order.
Cell = str | list[float]

_SEPARATOR = "\x1f"


def row_key(*parts: str) -> str:
    """The key of a cell. JSON keys must be text, and no name may hold a control character."""
    return _SEPARATOR.join(parts)


def row_parts(key: str) -> list[str]:
    return key.split(_SEPARATOR)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Translation(Part):
    text: str  # of a list, such as synonyms, one a line
    source: str = ""  # a fingerprint of the plain text that was translated; if that has another, this is out of date


class Translatable(Part):
    """A part with text that visitors read. It carries its translations, so they go wherever an edit takes it."""

    TEXTS: ClassVar[tuple[str, ...]] = ()  # the fields that can be translated; see translations.py

    # By language and field.
    translations: dict[Language, dict[str, Translation]] = Field(default_factory=dict, exclude_if=operator.not_)


class Picture(Translatable):
    TEXTS = ("caption",)

    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    caption: str = ""
    credit: str = ""
    licence: str = ""
    drawing: bool = False


class State(Translatable):
    """A value of a finding, a diagnosis, or a stage."""

    TEXTS = ("label", "help", "advice", "synonyms")

    key: str
    label: str = ""
    help: str = ""  # a line under a value; the description of a diagnosis
    synonyms: list[str] = Field(default_factory=list)
    pictures: list[Picture] = Field(default_factory=list)
    normal: bool = False  # healthy, or absent
    low: float | None = None  # the state covers numbers with low <= n < high; a missing end is open
    high: float | None = None
    advice: str = ""
    urgent: bool = False
    diagnosis_key: str = ""  # only where it is not the one that the shape of the base gives; see keys.py
    parts: dict[str, str] = Field(default_factory=dict)  # of two findings merged into one: the value of each, by key
    is_a: list[str] = Field(default_factory=list)  # of a diagnosis: the keys of its broader diagnoses or categories

    @property
    def name(self) -> str:
        return styled(self.label or self.key.replace("_", " "))


class Table(Part):
    """A variable's probabilities.

    full       `cells` is keyed by `row_key(*parent states)`. An empty last part stands for every state of the last
               parent that has no cell of its own. A missing or blank cell is the average of the filled ones.
    sparse     Keyed alike; a row that is not listed is `background`.
    noisy      Keyed by `row_key(parent, state)`: what that cause does alone (Díez). `background` is the leak, and
               `order` runs from the weakest state to the strongest (by default the normal state, then the rest).
    explained  `explained` is p1 and `background` is p2. A parent explains when it is not in a normal state.
    """

    kind: Kind = "full"
    cells: dict[str, Cell] = Field(default_factory=dict)
    background: Cell = ""
    explained: Cell = ""
    order: list[str] = Field(default_factory=list)


class AskIf(Part):
    """Makes a finding a follow-up: it is asked only when another has one of these values."""

    finding: str
    values: list[str]


class Variable(Translatable):
    TEXTS = ("label", "question", "help", "unit", "synonyms")

    key: str
    role: Role = "finding"
    label: str = ""
    question: str = ""
    help: str = ""
    synonyms: list[str] = Field(default_factory=list)
    pictures: list[Picture] = Field(default_factory=list)
    group: str = ""
    cost: float = Field(default=1.0, gt=0)  # the effort of asking, against other findings
    price: float = Field(default=0.0, ge=0)  # what the test costs, in the unit of the utilities
    answer_rate: float = Field(default=1.0, ge=0, le=1)
    unit: str = ""
    measured: Literal["", "number", "count"] = ""  # its cells are ranges, and its states bins; see measurements.py
    ask_if: AskIf | None = None
    is_a: list[str] = Field(default_factory=list)  # of a finding: the keys of its broader findings, which are yes/no
    states: list[State]
    parents: list[str] = Field(default_factory=list)
    table: Table = Field(default_factory=Table)

    @property
    def name(self) -> str:
        return styled(self.label or self.key.replace("_", " "))

    @property
    def askable(self) -> bool:
        return self.role in ("finding", "context")

    @property
    def numeric(self) -> bool:
        return any(state.low is not None or state.high is not None for state in self.states)

    @property
    def present(self) -> State | None:
        """The "yes" of a yes/no variable, which is one with two states, one of them normal."""
        if len(self.states) != 2 or self.measured or self.states[0].normal == self.states[1].normal:
            return None
        return self.states[1] if self.states[0].normal else self.states[0]

    @property
    def state_keys(self) -> list[str]:
        return [state.key for state in self.states]

    def state(self, key: str) -> State:
        return next(state for state in self.states if state.key == key)


class Group(Translatable):
    """Findings that belong together. A late group is asked last and in one go, after its instruction."""

    TEXTS = ("name", "instruction", "question")

    name: str  # also its key, so it is the same in every language
    label: str = Field(default="", exclude=True)  # its name in the language shown, which is never stored
    late: bool = False
    instruction: str = ""
    together: bool = False  # its yes/no findings are a checklist, on one screen
    question: str = ""  # heads that checklist

    @property
    def title(self) -> str:
        return self.label or self.name


class Category(Translatable):
    """A broader diagnosis that has no probabilities of its own, such as a genus. No diagnosis has its key."""

    TEXTS = ("label", "help", "advice", "synonyms")

    key: str
    label: str = ""
    help: str = ""
    advice: str = ""
    synonyms: list[str] = Field(default_factory=list)
    is_a: list[str] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return styled(self.label or self.key.replace("_", " "))

    @property
    def description(self) -> str:
        return self.help


class Word(Part):
    word: str
    value: float = Field(ge=0, le=1)


def _paper_words() -> list[Word]:
    values = {"always": 0.999, "very often": 0.8, "often": 0.6, "sometimes": 0.3, "rarely": 0.01, "never": 0.001}
    return [Word(word=word, value=value) for word, value in values.items()]


class Scale(Part):
    """Words to numbers, by default as in Sottocornola et al. (2021), section 3.2."""

    words: list[Word] = Field(default_factory=_paper_words)
    common: float = Field(default=1.0, gt=0)
    less_common: float = Field(default=0.5, ge=0)
    rare: float = Field(default=0.25, ge=0)
    floor: float = Field(default=0.001, ge=0)  # added to every value of a list, so that none is impossible


class UtilityClass(Translatable):
    """Diagnoses that are treated alike. Members are `Diagnosis.key`s."""

    TEXTS = ("name",)

    name: str
    members: list[str] = Field(default_factory=list)


class Utilities(Translatable):
    TEXTS = ("unit", "note")

    unit: str
    classes: list[UtilityClass]
    losses: list[list[float]]  # [the class that the case has][the class that it is treated for]
    willingness_to_pay: float | None = Field(default=None, gt=0)  # money per micromort
    note: str = ""


class Observer(Part):
    """How one group of users reports a finding."""

    group: ObserverGroup
    finding: str
    confusion: list[list[float]]  # [true value][reported value]


class Volunteered(Part):
    """How often people say a value unasked, when it holds."""

    finding: str
    value: str
    rate: float = Field(gt=0, lt=1)
    by_diagnosis: dict[str, Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=dict)  # where it differs


class Settings(Translatable):
    """What a base holds beside its variables."""

    TEXTS = ("name", "description", "subject", "notice", "otherwise", "credit")

    language: Language = DEFAULT_LANGUAGE  # of the plain texts
    languages: list[Language] = Field(default_factory=list)  # the others, into which it is translated
    name: str = ""
    description: str = ""
    subject: str = ""  # what is examined: "apple", "patient"
    notice: str = ""  # shown with every result: "Not for clinical use."
    credit: str = ""
    pictures: list[Picture] = Field(default_factory=list)
    slip: float = Field(default=DEFAULT_SLIP, ge=0, lt=1)
    least_gain: float = Field(default=0.02, gt=0, le=1)  # bits; the interview offers to stop when no question has this
    least_rise: float = Field(default=LEAST_RISE, ge=0, le=1)  # in the chance of being right, for a question's effort
    temperature: float = Field(default=1.0, gt=0)
    overlap: float = Field(default=0.0, ge=0, le=1)  # each further answer raises the temperature by this share
    fit_threshold: float | None = Field(default=None, gt=0)  # from real cases; without it, sampled ones set it
    identification: bool = False  # a key: its diagnoses are taxa, and pages speak of no disease
    opening: bool = False  # the interview begins with "What do you notice?"
    otherwise: str = ""  # what to do if it is none of the diagnoses
    subtypes: bool = False  # the stages are learned subtypes, which people never see one by one
    profiles: bool = False  # a case's findings are a loose sample of its diagnosis's, as in HPO; see ontology.py
    release: str = ""  # of the ontology whose ids are the keys
    missing: Literal["", "unknown", "normal"] = ""  # how learning read a blank in its table of cases; see blanks.py
    scale: Scale = Field(default_factory=Scale)
    groups: list[Group] = Field(default_factory=list)
    categories: list[Category] = Field(default_factory=list)
    utilities: Utilities | None = None
    observers: list[Observer] = Field(default_factory=list)
    volunteered: list[Volunteered] = Field(default_factory=list)


class Excerpt(Part):
    """A base's settings and some of its variables, perhaps without their cells or all their states."""

    settings: Settings = Field(default_factory=Settings)
    variables: list[Variable] = Field(default_factory=list)

    def by_key(self) -> dict[str, Variable]:
        return {variable.key: variable for variable in self.variables}

    def with_role(self, *roles: Role) -> list[Variable]:
        return [variable for variable in self.variables if variable.role in roles]

    @property
    def several(self) -> bool:
        """Whether each disorder is a variable of its own, so that a case can have several."""
        return len(self.with_role("diagnosis")) > 1

    @property
    def sole_diagnosis(self) -> Variable | None:
        """The diagnosis variable of a base that has one diagnosis at a time."""
        return None if self.several else next(iter(self.with_role("diagnosis")), None)

    def volunteered_in_force(self) -> list[Volunteered]:
        """The rates of the findings that still have exactly the values that they were learned for, in that order."""
        rates: dict[str, dict[str, Volunteered]] = {}
        for each in self.settings.volunteered:
            rates.setdefault(each.finding, {})[each.value] = each
        fitting = (v for v in self.variables if v.role == "finding" and rates.get(v.key, {}).keys() == {*v.state_keys})
        return [rates[variable.key][value] for variable in fitting for value in variable.state_keys]

    def picture_lists(self) -> Iterable[list[Picture]]:
        yield self.settings.pictures
        for variable in self.variables:
            yield variable.pictures
            yield from (state.pictures for state in variable.states)

    def pictures(self) -> Iterable[Picture]:
        return (picture for pictures in self.picture_lists() for picture in pictures)


class Skeleton(Excerpt):
    """Every variable of a base, with its states and parents, but perhaps without its cells."""


class Document(Skeleton):
    """A whole base. Nothing less can be frozen, compiled or exported."""

    def frozen(self) -> str:
        """The stored form. Equal documents give equal text, so within one format its hash identifies the content."""
        text = partial(json.dumps, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        head = text({"format": FORMAT, **plain(self.model_copy(update={"variables": []}))})
        # One variable at a time, since the JSON values of a large base would double its memory. Their key sorts last.
        variables = ",".join(text(plain(variable)) for variable in self.variables)
        return f'{head[:-1]},"variables":[{variables}]}}' if variables else head

    @classmethod
    def thawed(cls, text: str | bytes, *, read_only: bool = False) -> "Document":
        """One that is `read_only` may share equal parts, so neither it nor a copy of it may be edited."""
        content = json.loads(text)
        content = upgraded(content, content.pop("format", None))
        if read_only and content.get("settings", {}).get("profiles"):
            content["variables"] = list(with_equal_parts_shared(content.get("variables", [])))
        return cls.model_validate(content)


def with_equal_parts_shared(variables: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """An ontology has the same two values, and the same few frequencies, many thousand times: 60 MB of HPO."""
    states = yes_no_states()
    written = list(map(plain, states))
    for variable in variables:
        if variable["states"] == written:
            variable["states"] = states
        if cells := variable.get("table", {}).get("cells"):
            variable["table"]["cells"] = {
                sys.intern(row): sys.intern(cell) if isinstance(cell, str) else cell for row, cell in cells.items()
            }
        yield variable


def plain(part: Part) -> dict[str, Any]:
    """JSON values with the defaults left out. Changing a default therefore needs a new FORMAT."""
    return part.model_dump(mode="json", exclude_defaults=True)


def content_hash(frozen: str) -> str:
    return hashlib.sha256(frozen.encode()).hexdigest()


def yes_no_states() -> list[State]:
    return [State(key=YES), State(key=NO, normal=True)]


def cause_states() -> list[State]:
    return [State(key=PRESENT), State(key=ABSENT, normal=True)]
