"""Every button of the console carries its whole action, so that one form serves them all."""

import json
from collections.abc import Sequence

from pydantic import ConfigDict, TypeAdapter, ValidationError

from diagnose.core.trail import Action, ActionKind
from diagnose.matcher import Match, Unread, matcher_for
from diagnose.wording import stated
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import State, Variable

OFFERS = 4

_ACTION = TypeAdapter(tuple[ActionKind, str, tuple[str, ...], float | None], config=ConfigDict(allow_inf_nan=False))


def order(kind: str, finding: str, values: Sequence[str] = (), number: float | None = None) -> str:
    return json.dumps([kind, finding, values, number])


def answering(finding: Variable, value: State) -> str:
    return order(ActionKind.ANSWERED, finding.key, [value.key])


def action_in(text: str) -> Action:
    try:
        return Action(*_ACTION.validate_json(text))
    except ValidationError:
        raise InputError(_("That request was not understood. Load the page afresh and try again.")) from None


def offer(base: Compiled, match: Match) -> dict[str, str]:
    """A match as something to pick. `via` is the synonym that matched, if that is not the finding's name."""
    finding = base.findings[match.finding]
    return {
        "name": finding.name,
        "answer": stated(finding, match.values, match.number),
        "via": match.words if match.words in finding.synonyms else "",
        "order": order(ActionKind.ANSWERED, match.finding, match.values, match.number),
    }


def offers_for(base: Compiled, unread: Unread) -> list[dict[str, str]]:
    """What words that were left unread may have meant."""
    if unread.reason in ("unknown", "ambiguous") and (found := matcher_for(base).suggest(unread.words, OFFERS)):
        return [offer(base, match) for match in found]
    if len(unread.findings) != 1:
        return []
    finding = base.findings[unread.findings[0]]
    return [offer(base, Match(finding.key, (state.key,), "")) for state in finding.states[: 2 * OFFERS]]
