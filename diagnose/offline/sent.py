"""What a phone sends of a session, with its limits. Times are milliseconds since 1970, on the phone's own clock."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from diagnose.api.asking import MAX_CHANGES, MAX_VALUES, Name, Names
from diagnose.core.trail import Action, ActionKind
from diagnose.models import CODE_PATTERN

MAX_ENTRIES = 100  # in one request, each of which is an inference. A longer log comes in several
MAX_BYTES = 2**20
LAST_MILLISECOND = 10**13  # in the year 2286


def _moment(milliseconds: object) -> datetime:
    if not isinstance(milliseconds, int | float) or not abs(milliseconds) < LAST_MILLISECOND:
        raise ValueError("a time is a number of milliseconds since 1970")
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)


Moment = Annotated[datetime, BeforeValidator(_moment)]


class _Sent(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class SentAction(_Sent):
    kind: ActionKind
    finding: Name
    values: list[Name] = Field([], max_length=MAX_VALUES)
    number: float | None = None
    indirect: bool = False

    def action(self) -> Action:
        return Action(self.kind, self.finding, tuple(self.values), self.number, self.indirect)


class SentEntry(_Sent):
    """One call of `sessions.record`."""

    id: str = Field(pattern=r"^[\w-]{1,64}$")
    at: Moment
    actions: list[SentAction] = Field(max_length=MAX_CHANGES)
    volunteered: Names = []


class SentSession(_Sent):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{24,32}$")  # its token
    code: str = Field(pattern=CODE_PATTERN)
    version: str = Field(pattern=r"^[0-9]{1,9}-[0-9a-f]{64}$")  # see `syncing.version_name`
    account: int = 0  # who was signed in, or 0
    group: Literal["", "novice", "trained", "expert"] = ""
    seen: int | None = Field(None, ge=0, lt=2**31)  # the server's last event that the phone knows of, if it knows any
    started: Moment
    finished: Moment | None = None
    now: Moment
    log: list[SentEntry] = Field(max_length=MAX_ENTRIES)
