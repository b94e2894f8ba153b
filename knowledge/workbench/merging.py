"""Two findings that go together, so that they are no longer counted twice (Heckerman 1988)."""

from functools import partial

import engine
from engine import InputError
from engine.messages import message as _
from engine.model import Hierarchy, cross_product
from knowledge.core.document import NO, AskIf, Document, Skeleton, State, Variable
from knowledge.core.keys import free_key
from knowledge.core.languages import primary
from knowledge.core.names import YES_AND_NO
from knowledge.core.tables import network_of, table_from
from knowledge.core.translations import inherit, translated
from knowledge.workbench import broader, structure, volunteered
from knowledge.workbench.shape import free_name, variable_in
from knowledge.workbench.states import drop_observers

MOST_MERGED_VALUES = 100

Pairs = dict[str, tuple[int, int | None]]


def pair_findings(document: Skeleton, first_key: str, second_key: str) -> Variable:
    """Merge two findings that stay two questions, and return the one whose rows say how they go together.

    By the chain rule, a table for the pairs of their values is the first's table with one of the second given the
    first. So the second comes to depend on the first, which keeps every key, word, range and number.
    """
    first, second = _two_findings(document, first_key, second_key)
    tree = _hierarchy(document)
    if first.key in tree.above(second.key) or second.key in tree.above(first.key):
        raise InputError(_("One of “{}” and “{}” is a kind of the other, so they count once.", first.name, second.name))
    if second.key in _above(document, first):
        first, second = second, first
    if first.key in second.parents:
        raise InputError(_("“{}” and “{}” go together already. Say how under How often.", first.name, second.name))
    if second.table.kind == "explained":  # there a new parent would explain at once
        structure.change_kind(document, second, "full")
    structure.add_parent(document, second, first.key)
    return second


def _hierarchy(document: Skeleton) -> Hierarchy[str]:
    return Hierarchy({each.key: each.is_a for each in document.variables})


def _shared_broader(document: Skeleton, first: Variable, second: Variable) -> list[str]:
    """The narrowest findings that either of the two implies. A follow-up's answer implies what its opener does."""
    if second.ask_if and second.ask_if.finding == first.key:
        return first.is_a
    tree = _hierarchy(document)
    shared = tree.above(first.key) & tree.above(second.key)
    return sorted(shared.difference(*map(tree.above, shared)), key=tree.rank.__getitem__)


def _above(document: Skeleton, variable: Variable) -> set[str]:
    """All that a variable depends on, directly or not."""
    variables, found, waiting = document.by_key(), set(), list(variable.parents)
    while waiting:
        if (key := waiting.pop()) not in found:
            found.add(key)
            waiting += variables[key].parents
    return found


def merge_findings(document: Document, first_key: str, second_key: str, name: str = "") -> None:
    """Make two findings one question, whose values are the pairs of theirs."""
    first, second = _two_findings(document, first_key, second_key)
    _check_askable_as_one(first, second)
    broader.refuse_broader(document, (first, second))
    others = [variable for variable in document.variables if variable is not first and variable is not second]
    name = free_name(name or f"{first.name} and {second.name}"[:200], others)
    merged, pairs = _merged(first, second, free_key(name, document.by_key()), name)
    network = network_of(document)
    merged.is_a = _shared_broader(document, first, second)
    changed = {new.name: new for new in cross_product(network, first.key, second.key, merged.key, pairs)}
    document.variables = [merged if each is first else each for each in document.variables if each is not second]
    reshaped = engine.Network(changed.get(each.key) or network[each.key] for each in document.variables)
    for variable in document.variables:
        if new := changed.get(variable.key):
            variable.parents, variable.table = list(new.parents), table_from(new, reshaped)
        if variable.ask_if and variable.ask_if.finding in (first.key, second.key):
            variable.ask_if = _reopened(variable.ask_if, first, second, merged.key, pairs)
    drop_observers(document, first.key, second.key)
    volunteered.merge(document, first, second, merged.key, pairs)


def _two_findings(document: Skeleton, first_key: str, second_key: str) -> tuple[Variable, Variable]:
    """The two, with a follow-up after its opener."""
    first, second = variable_in(document, first_key), variable_in(document, second_key)
    if first is second or first.role != second.role or not first.askable:
        raise InputError(_("Choose two different findings."))
    return (second, first) if first.ask_if and first.ask_if.finding == second.key else (first, second)


def _check_askable_as_one(first: Variable, second: Variable) -> None:
    if first.ask_if != second.ask_if and not (second.ask_if and second.ask_if.finding == first.key):
        raise InputError(
            _("“{}” and “{}” are asked in different cases. Keep them as two questions.", first.name, second.name)
        )
    if len(first.states) * len(second.states) > MOST_MERGED_VALUES:
        raise InputError(_("Together they would have over {} values, too many to choose from.", MOST_MERGED_VALUES))


def _merged(first: Variable, second: Variable, key: str, name: str) -> tuple[Variable, Pairs]:
    ask_if = second.ask_if if second.ask_if and second.ask_if.finding == first.key else None
    pairs: Pairs = {}
    states = []
    for i, one in enumerate(first.states):
        closed = ask_if is not None and one.key not in ask_if.values
        for j, other in [(None, None)] if closed else enumerate(second.states):
            parts = [(first, one), *([(second, other)] if other else [])]
            pair = free_key(" and ".join(_value_name(*part) for part in parts), pairs)
            pairs[pair] = (i, j)
            states.append(_paired(pair, parts))
    merged = Variable(key=key, label="" if key == name else name, role=first.role, states=states, group=first.group)
    # One question alone would head answers that are about the other too.
    merged.question = f"{first.question} {second.question}" if first.question and second.question else ""
    merged.synonyms = list(dict.fromkeys([*first.synonyms, *second.synonyms]))
    merged.help = " ".join(filter(None, [first.help, second.help]))
    merged.cost, merged.price, merged.ask_if = max(first.cost, second.cost), first.price + second.price, first.ask_if
    merged.pictures = [*first.pictures, *second.pictures]
    for field, separator in {"label": " + ", "question": " ", "help": " ", "synonyms": "\n"}.items():
        if field != "question" or merged.question:
            inherit(merged, field, [(first, field), (second, field)], separator)
    return merged, pairs


def _paired(key: str, parts: list[tuple[Variable, State]]) -> State:
    """A number cannot choose a pair, so a range goes on as a line of help."""
    helps = [text for finding, state in parts for text in (_range(finding, state), state.help) if text]
    pair = State(key=key, help=" ".join(helps), normal=all(state.normal for _, state in parts))
    pair.synonyms = list(dict.fromkeys(name for _, state in parts for name in state.synonyms))
    for finding, state in parts:
        pair.pictures[:0] = state.pictures
        pair.parts |= state.parts | {finding.key: state.key}
    inherit(pair, "label", [(f if f.present else state, "label") for f, state in parts], partial(_pair_name, parts))
    inherit(pair, "help", [(state, "help") for _, state in parts], partial(_pair_help, parts))
    inherit(pair, "synonyms", [(state, "synonyms") for _, state in parts], "\n")
    return pair


def _pair_name(parts: list[tuple[Variable, State]], names: list[str], language: str) -> str:
    """In another language, whose grammar we do not know."""
    no = YES_AND_NO[primary(language)][1].split()[0] if primary(language) in YES_AND_NO else NO
    denied = (bool(finding.present) and state.normal for finding, state in parts)
    return " + ".join(f"{name}: {no}" if absent else name for name, absent in zip(names, denied, strict=True))


def _pair_help(parts: list[tuple[Variable, State]], helps: list[str], language: str) -> str:
    ranges = (_range(translated(finding, language), state) for finding, state in parts)
    return " ".join(text for both in zip(ranges, helps, strict=True) for text in both if text)


def _range(finding: Variable, state: State) -> str:
    ends = [f"{sign} {end:g}" for sign, end in (("≥", state.low), ("<", state.high)) if end is not None]
    return f"{finding.name}: {', '.join(ends)} {finding.unit}".strip() + "." if ends else ""


def _value_name(finding: Variable, state: State) -> str:
    if finding.present:
        return finding.name if state is finding.present else f"no {finding.name}"
    return state.name


def _reopened(ask_if: AskIf, first: Variable, second: Variable, key: str, pairs: Pairs) -> AskIf:
    side, source = (0, first) if ask_if.finding == first.key else (1, second)
    opening = {position for position, state in enumerate(source.states) if state.key in ask_if.values}
    return AskIf(finding=key, values=[value for value, pair in pairs.items() if pair[side] in opening])
