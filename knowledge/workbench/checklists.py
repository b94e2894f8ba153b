"""Turning a list of values that can hold at once into a checklist: a yes/no finding for each, on one screen."""

from functools import partial

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import NO, YES, AskIf, Cell, Document, Group, Scale, State, Variable, yes_no_states
from knowledge.core.keys import free_key
from knowledge.core.translations import inherit, take_over
from knowledge.history import listed
from knowledge.workbench import celltext, volunteered
from knowledge.workbench.shape import children_of, free_name
from knowledge.workbench.states import drop_observers

MOST_LINES = 30  # already a long screen on a phone


def can_be_checklist(finding: Variable) -> bool:
    return finding.role == "finding" and not finding.numeric and 2 <= len(_signs(finding)) <= MOST_LINES


def make_checklist(document: Document, finding: Variable) -> None:
    """Each value that is not normal keeps its frequencies. No tick at all takes the place of the normal value."""
    _check(document, finding)
    group, lines = _group(document, finding), dict[str, Variable]()
    for state in _signs(finding):
        others = [*document.variables, *lines.values()]
        name = free_name(f"{state.name} ({finding.name})"[:200], others)
        key = free_key(name, [each.key for each in others])
        lines[state.key] = _line(finding, state, document.settings.scale)
        lines[state.key].key, lines[state.key].label, lines[state.key].group = key, name, group.name
        inherit(lines[state.key], "label", [(state, "label"), (finding, "label")], lambda t, _: f"{t[0]} ({t[1]})")
    for each in document.variables:
        if each.ask_if and each.ask_if.finding == finding.key:
            each.ask_if = AskIf(finding=lines[each.ask_if.values[0]].key, values=[YES])
    rates, place = volunteered.rates_of(document, finding), document.variables.index(finding)
    unsaid = [min(rates.values(), key=lambda each: each.rate)] if rates else []  # people seldom say what is not so
    said = [
        volunteered.combined(line.key, answer, sources)
        for value, line in (lines.items() if rates else ())
        for answer, sources in ((YES, [rates[value]]), (NO, unsaid))
    ]
    volunteered.put(document, [finding.key], said)
    drop_observers(document, finding.key)
    document.variables[place : place + 1] = lines.values()
    document.settings.groups = [*(each for each in document.settings.groups if each.name != group.name), group]


def _signs(finding: Variable) -> list[State]:
    return [state for state in finding.states if not state.normal]


def _check(document: Document, finding: Variable) -> None:
    if not can_be_checklist(finding):
        raise InputError(_("A checklist takes 2 to {} values that are neither normal nor ranges.", MOST_LINES))
    if children := children_of(document, finding.key):
        names = listed(each.name for each in children)
        raise InputError(_("These depend on “{}”, so remove that link first: {}.", finding.name, names))
    single = [[state.key] for state in _signs(finding)]
    waiting = (each for each in document.variables if each.ask_if and each.ask_if.finding == finding.key)
    if names := listed(each.name for each in waiting if each.ask_if and each.ask_if.values not in single):
        raise InputError(_("A follow-up can wait for one line of a checklist. Change “Ask only after” of {}.", names))


def _group(document: Document, finding: Variable) -> Group:
    """A group of its own, which is asked late if the finding was."""
    old = next((each for each in document.settings.groups if each.name == finding.group), Group(name=""))
    name = free_key(finding.name, {each.group for each in document.variables if each is not finding})
    group = old.model_copy(update={"name": name, "together": True, "question": finding.question})
    inherit(group, "name", [(finding, "label")])
    take_over(group, finding, "question")
    return group


def _line(finding: Variable, state: State, scale: Scale) -> Variable:
    line = finding.model_copy(deep=True)
    celltext.rewrite(line, partial(_frequency, finding, finding.states.index(state), scale))
    line.table.order, line.question, line.states = [], "", yes_no_states()
    line.help, line.synonyms = state.help or finding.help, list(state.synonyms)
    line.price = finding.price / len(_signs(finding))
    line.states[0].pictures, line.states[0].parts = state.pictures, state.parts | {finding.key: state.key}
    line.translations = {}
    take_over(line, state if state.help else finding, "help")
    take_over(line, state, "synonyms")
    return line


def _frequency(finding: Variable, position: int, scale: Scale, cell: Cell) -> Cell:
    shares = cells.shares_of(cell, finding, scale)
    return [shares[position], 1 - shares[position]] if shares else ""
