"""The bodies that callers send, with their limits. An unknown field is refused, so a typo never passes silently."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt

from diagnose.cases.keeping import MAX_NOTES, MAX_TITLE
from diagnose.confirming import MOST_CAUSES
from diagnose.matcher import MAX_TEXT

MAX_ANSWERS = 20_000
MAX_VALUES = 1000
MAX_CHANGES = 1000
MAX_ROWS = 100

# Where a body has no example, the reference page fills it with random letters.
_APPLE: dict[str, Any] = {"rot": "yes", "rot_texture_pressure": ["soft", "spongy"]}

# PostgreSQL cannot hold a NUL.
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[Text, Field(max_length=500)]
Value = StrictBool | Annotated[StrictInt, Field(ge=-(2**53), le=2**53)] | StrictFloat | Name
Answer = Value | Annotated[list[Value], Field(max_length=MAX_VALUES)] | None
Names = Annotated[list[Name], Field(max_length=MAX_CHANGES)]
Rows = Annotated[int, Field(ge=1, le=MAX_ROWS)]


class Page(BaseModel):
    """A list has ended when a page of it is shorter than `limit`."""

    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)

    def of(self, rows: Any) -> Any:
        return rows[self.offset : self.offset + self.limit]


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Answers(Sent):
    # Strict, or "limit": true would be read as 1.
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [{"answers": _APPLE, "limit": 3}]})

    answers: dict[Name, Answer] = Field(
        max_length=MAX_ANSWERS,
        description="For each finding a value, a list meaning “one of these”, a number, or true or false.",
    )
    skipped: list[Name] = Field([], max_length=MAX_ANSWERS, description="Findings that are not to be asked.")
    slip: float | None = Field(None, ge=0, lt=1, description="The chance of a wrong answer; by default the base's.")
    volunteered: list[Name] | None = Field(
        None,
        max_length=MAX_ANSWERS,
        description="Answers given unasked: the opening. By default none; on a very large base, all.",
    )


class StepIn(Answers):
    limit: int | None = Field(None, ge=0, description="The most diagnoses and questions to return; by default all.")


class Explain(Sent):
    diagnosis: Name | None = Field(None, description="By default the likeliest.")
    against: Name | None = Field(None, description="A rival to compare it with; by default everything else.")
    limit: Rows = 10


class Advise(Sent):
    pursue: Name | None = Field(None, description="Rank the questions by what they tell about this diagnosis alone.")
    limit: Rows = 10


class ExplainIn(Answers, Explain):
    pass


class AdviseIn(Answers, Advise):
    pass


class TextIn(Sent):
    text: Text = Field(max_length=MAX_TEXT, examples=["brown halo, no sclerotia"])


class SessionIn(Sent):
    purpose: Literal["use", "test"] = Field(
        default="use", description="A test stays out of logs, learning and surveillance."
    )
    group: Literal["", "novice", "trained", "expert"] = ""


class ChangesIn(Sent):
    """Applied in this order, all or none."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"answers": _APPLE, "request_id": "first"}]})

    retracted: Names = []
    skipped: Names = []
    text: Text = Field("", max_length=MAX_TEXT, description="Findings in words.")
    answers: dict[Name, Answer] = Field({}, max_length=MAX_CHANGES)
    paused: Names = []
    resumed: Names = []
    volunteered: Names | None = Field(None, description="Which of these came unasked; by default those not on offer.")
    request_id: Text = Field("", max_length=64, description="A request whose id was seen before changes nothing.")


class NotesIn(Sent):
    title: Text | None = Field(None, max_length=MAX_TITLE, examples=["Bin 12"])
    notes: Text | None = Field(None, max_length=MAX_NOTES, examples=["Picked late."])


class ConfirmationIn(Sent):
    diagnosis: Name | Annotated[list[Name], Field(max_length=MOST_CAUSES)] = Field(
        description="A list where causes can occur together, and empty to withdraw the confirmation. "
        "A name that the base lacks is kept as written; if it is like one that the base has, put `other:` before it.",
        examples=["Blue mould"],
    )
    note: Text = Field("", max_length=MAX_TITLE, examples=["By culture"])
