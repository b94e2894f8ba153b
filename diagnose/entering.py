"""Entering findings unasked: browsing them, and turning what was typed or sent into actions."""

from collections.abc import Mapping

from diagnose.core.trail import Action
from diagnose.matcher import Reading
from diagnose.models import Event
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import Raw

ANSWERED = Event.Kind.ANSWERED.value


def groups_of(base: Compiled) -> dict[str, list[Variable]]:
    """The findings by group, in the base's order. Those in none are under the empty name."""

    def build() -> dict[str, list[Variable]]:
        groups: dict[str, list[Variable]] = {group.name: [] for group in base.settings.groups}
        for finding in base.findings.values():
            groups.setdefault(finding.group, []).append(finding)
        return {name: findings for name, findings in groups.items() if findings}

    return base.memo("groups", build)


def read_actions(reading: Reading) -> list[Action]:
    return [Action(ANSWERED, match.finding, match.values, match.number) for match in reading.understood]


def answer_actions(base: Compiled, typed: Mapping[str, Raw | None]) -> list[Action]:
    """Names as people type them. A number is kept beside the value that it falls in."""
    numbers = {base.names.finding(name).key: raw for name, raw in typed.items() if type(raw) in (int, float)}
    return [
        Action(ANSWERED, key, values, numbers.get(key) if base.findings[key].numeric else None)  # type: ignore[arg-type]
        for key, values in base.names.answers(typed).items()
    ]
