"""Entering findings unasked: browsing them, and turning what was typed or sent into actions."""

from collections.abc import Mapping

from diagnose.core.trail import Action, ActionKind
from diagnose.matcher import Reading
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.document import Variable
from knowledge.core.names import Raw


@per_base
def groups_of(base: Compiled) -> dict[str, list[Variable]]:
    """The findings by group, in the base's order. Those in none are under the empty name."""
    groups: dict[str, list[Variable]] = {group.name: [] for group in base.settings.groups}
    for finding in base.findings.values():
        groups.setdefault(finding.group, []).append(finding)
    return {name: findings for name, findings in groups.items() if findings}


def read_actions(reading: Reading) -> list[Action]:
    return [Action(ActionKind.ANSWERED, match.finding, match.values, match.number) for match in reading.understood]


def answer_actions(base: Compiled, typed: Mapping[str, Raw | None]) -> list[Action]:
    """Names as people type them. A number is kept beside the value that it falls in."""
    numbers = {base.names.finding(name).key: raw for name, raw in typed.items() if type(raw) in (int, float)}
    return [
        Action(ActionKind.ANSWERED, key, values, numbers.get(key) if base.findings[key].numeric else None)  # type: ignore[arg-type]
        for key, values in base.names.answers(typed).items()
    ]
