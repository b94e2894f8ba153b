"""Entering findings: browsing them, and turning what was ticked, typed or sent into actions."""

from collections.abc import Mapping

from django.http import QueryDict

from diagnose.core.actions import declining, lines_of
from diagnose.core.trail import Action, ActionKind, Trail
from diagnose.matcher import Reading, matcher_for
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.document import Variable
from knowledge.core.names import Raw, number_in, value_covering
from pages.languages.numbers import as_in_english


@per_base
def groups_of(base: Compiled) -> dict[str, list[Variable]]:
    """The findings by group, in the base's order. Those in none are under the empty name."""
    groups: dict[str, list[Variable]] = {group.name: [] for group in base.settings.groups}
    for finding in base.findings.values():
        groups.setdefault(finding.group, []).append(finding)
    return {name: findings for name, findings in groups.items() if findings}


def findings_in(base: Compiled, group: str | None) -> list[Variable]:
    return base.finding_list if group is None else groups_of(base).get(group, [])


def read_actions(reading: Reading) -> list[Action]:
    return [Action(ActionKind.ANSWERED, match.finding, match.values, match.number) for match in reading.understood]


def answer_actions(base: Compiled, typed: Mapping[str, Raw | None]) -> list[Action]:
    """Names as people type them. A number is kept beside the value that it falls in."""
    numbers = {base.names.finding(name).key: raw for name, raw in typed.items() if type(raw) in (int, float)}
    return [
        Action(ActionKind.ANSWERED, key, values, numbers.get(key) if base.findings[key].numeric else None)  # type: ignore[arg-type]
        for key, values in base.names.answers(typed).items()
    ]


def actions_for(form: QueryDict, finding: Variable, base: Compiled, trail: Trail) -> list[Action]:
    """From a submitted question, in the interview or the console."""
    if form.get("skip") == "group":
        return declining(base, trail, finding.group)
    if "line" in form:
        shown = [key for key in lines_of(base, trail, finding.key) if key in form.getlist("line")]
        return _checklist_actions(form, base, trail, shown)
    if "skip" in form:
        return [Action(ActionKind.SKIPPED, finding.key)]
    ticked, typed = tuple(form.getlist("value")), form.get("number", "").strip()
    if typed and finding.numeric:
        return [_number(base, finding, typed, ticked)]
    if not ticked and finding.measured:
        raise InputError(_("Type a number, or press “Can't tell”."))
    if not ticked:
        either = _("Type a number or tick a range, or press “Can't tell”.")
        raise InputError(either if finding.numeric else _("Tick at least one answer, or press “Can't tell”."))
    return [Action(ActionKind.ANSWERED, finding.key, ticked)]


def _checklist_actions(form: QueryDict, base: Compiled, trail: Trail, lines: list[str]) -> list[Action]:
    """A line that was shown and left unticked is a "no". Not knowing the rest takes back nothing that she noticed."""
    ticked = [] if "none" in form else form.getlist("present")
    if "skip" in form:
        noticed = base.follow_ups.implied({key: trail.answers[key] for key in trail.volunteered})[0]
        return [Action(ActionKind.SKIPPED, key) for key in lines if not (key in noticed and key in ticked)]
    if not ticked and "none" not in form:
        raise InputError(_("Tick all that apply, or press “None of these” or “Can't tell”."))
    # To tick "hives" and not "rash" is not to deny a rash.
    present = {
        *ticked,
        *(broader for key in lines if key in ticked for broader in base.follow_ups.hierarchy.above(key)),
    }
    given = {key: state.key for key in lines for state in base.findings[key].states if state.normal != (key in present)}
    closed = base.follow_ups.closed({key: (value,) for key, value in given.items()})
    return [Action(ActionKind.ANSWERED, key, (value,)) for key, value in given.items() if key not in closed]


def _number(base: Compiled, finding: Variable, typed: str, ticked: tuple[str, ...]) -> Action:
    typed = as_in_english(typed)
    number = number_in(typed, finding.unit)
    if number is None:
        number = matcher_for(base).number_for(finding.key, typed)  # in another unit, as "35 mm" is for cm
    if number is None:
        raise InputError(_("“{typed}” is not a number. Type digits only, like 12 or 2.5.", typed=typed[:40]))
    value = value_covering(finding, number)
    if set(ticked) - {value}:
        raise InputError(_("The number and the ticked range disagree. Clear one of them."))
    return Action(ActionKind.ANSWERED, finding.key, (value,), number)
