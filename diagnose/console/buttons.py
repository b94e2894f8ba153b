"""Every button of the console carries its whole action, so that one form serves them all."""

import json
import re
from collections.abc import Sequence

from pydantic import ConfigDict, TypeAdapter, ValidationError

from diagnose.core.trail import Action, ActionKind
from diagnose.matcher import Match
from diagnose.wording import span_in, stated
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import State, Variable

_ACTION = TypeAdapter(tuple[ActionKind, str, tuple[str, ...], float | None], config=ConfigDict(allow_inf_nan=False))
_REVIEW = re.compile(r"(\d{1,18})(?:-(\d{1,5})-(\d\d?))?")


def order(kind: str, finding: str, values: Sequence[str] = (), number: float | None = None) -> str:
    return json.dumps([kind, finding, values, number])


def answering(finding: Variable, value: State) -> str:
    return order(ActionKind.ANSWERED, finding.key, [value.key])


def action_in(text: str) -> Action:
    try:
        return Action(*_ACTION.validate_json(text))
    except ValidationError:
        raise _garbled() from None


def review_in(text: str) -> tuple[int, int | None, int]:
    """A note and, unless it is being closed, one of its parts with a choice: from 1, or 0 to leave it out."""
    if not (found := _REVIEW.fullmatch(text)):
        raise _garbled()
    return int(found[1]), int(found[2]) if found[2] else None, int(found[3] or 0)


def _garbled() -> InputError:
    return InputError(_("That request was not understood. Load the page afresh and try again."))


def offer(base: Compiled, match: Match) -> dict[str, str]:
    """A match as something to pick. `via` is the synonym that matched, if that is not the finding's name."""
    finding = base.findings[match.finding]
    if not match.values:  # a measurement: picking it completes the `text` that its number is to follow
        return {
            "name": finding.name,
            "answer": _("Type the number"),
            "via": span_in(finding),
            "text": f"{match.words} ",
        }
    return {
        "name": finding.name,
        "answer": stated(finding, match.values, match.number),
        "via": match.words if match.words in finding.synonyms else "",
        "order": order(ActionKind.ANSWERED, match.finding, match.values, match.number),
    }
