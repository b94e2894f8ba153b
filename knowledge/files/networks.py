"""Between a network file's nodes and a knowledge base."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

from engine import InputError, Network
from engine.formats import FileNode, NetworkFile
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.document import Document, Role, Settings, State, Variable
from knowledge.core.hierarchies import inherited, relations_of
from knowledge.core.ranges import are_apart, bounds_of, finite, just_above, range_in
from knowledge.core.tables import network_of, table_from
from knowledge.core.tabular.sheet import cleaned, one_line
from knowledge.files.sheets.layout import states_named
from knowledge.files.sheets.report import Spellings

# What tools call a network that its author never named.
_UNNAMED = re.compile(r"(unknown|unnamed|untitled|anonymousBN|network|net|bn)[ _-]?\d*", re.I)


class NeedsDiagnoses(InputError):
    """The file does not say which of its variables are diagnoses, or which of their states are healthy."""

    def __init__(self, document: Document, *problems: str) -> None:
        self.variables = {variable.key: variable.state_keys for variable in document.variables}
        self.marked = [variable.key for variable in document.with_role("diagnosis")]
        names = ", ".join(list(self.variables)[:40]) + (", …" if len(self.variables) > 40 else "")
        unmarked = _("The file marks no diagnoses. Name them with --diagnosis VARIABLE. Its variables: {}.", names)
        super().__init__(*problems or [unmarked])


def document_from(network: Network, diagnoses: Sequence[str] = (), file: NetworkFile | None = None) -> Document:
    """`diagnoses` holds `VARIABLE` or `VARIABLE=STATE`, and overrides what the file marks. The slip starts at 0."""
    file = file or NetworkFile()
    variables = [_variable(file.nodes.get(v.name) or FileNode(v.name, list(v.states)), network) for v in network]
    name = "" if _UNNAMED.fullmatch(file.name) else _line(file.name.replace("_", " "))
    settings = Settings(name=name, description=cleaned(file.comment), slip=0.0)
    document = Document(settings=settings, variables=variables)
    mark_diagnoses(document, diagnoses)
    return document


def mark_diagnoses(document: Document, diagnoses: Sequence[str]) -> None:
    chosen = _chosen(document, diagnoses)
    for variable in document.variables if chosen else ():
        if variable.key in chosen:
            variable.role = "diagnosis"
        elif variable.role == "diagnosis":
            variable.role = "finding"
        for state in variable.states if chosen.get(variable.key) else ():
            state.normal = state.key not in chosen[variable.key]
    marked = document.with_role("diagnosis")
    if not marked:
        raise NeedsDiagnoses(document)
    if len(marked) > 1 and (unclear := [v for v in marked if len({state.normal for state in v.states}) < 2]):
        raise NeedsDiagnoses(document, *map(_no_healthy_state, unclear))


def _no_healthy_state(variable: Variable) -> str:
    return _(
        "“{0}” needs a healthy state and a disorder among {1}. "
        "Choose the states that are disorders (in a command: --diagnosis {0}={2}).",
        variable.key,
        ", ".join(variable.state_keys),
        variable.states[0].key,
    )


def _chosen(document: Document, diagnoses: Sequence[str]) -> dict[str, set[str]]:
    variables = document.by_key()
    names, chosen = Spellings(variables), dict[str, set[str]]()
    for text in diagnoses:
        name, _equals, state = (text, "", "") if names.find(text) else text.partition("=")
        variable = variables[names.known(name, _("variable of this network"))]
        states = chosen.setdefault(variable.key, set())
        if state.strip():
            states.add(Spellings(variable.state_keys).known(state, _("state of “{}”", variable.key)))
    return chosen


def _line(text: str) -> str:
    return one_line(cleaned(text))


def _variable(node: FileNode, network: Network) -> Variable:
    return Variable(
        key=node.name,
        role=cast(Role, node.role or "finding"),
        label="" if node.label == node.name else _line(node.label),
        question=cleaned(node.question),
        help=cleaned(node.comment),
        group=_line(node.group),
        cost=node.cost or 1.0,
        states=_states(node),
        parents=list(network[node.name].parents),
        table=table_from(network[node.name], network),
    )


def _states(node: FileNode) -> list[State]:
    states, normal = states_named(node.states), set(node.normal)
    for state in states:
        state.label = _line(node.state_labels.get(state.key, ""))
        state.normal = state.key in normal if normal else state.normal
    for state, number in zip(states, node.state_numbers, strict=False):
        state.synonyms = [text] if (text := f"{number:.12g}") not in node.states else []
    if len(node.levels) == len(states) + 1:
        _set_levels(states, node.levels)
    elif not node.kept:  # our own exports come back as they left
        _read_ranges(states)
    return states


def _set_levels(states: list[State], levels: list[float]) -> None:
    """A level that is there twice makes a state of that one number, and the next state starts above it."""
    alone = {low for low, high in pairwise(levels) if low == high}
    for state, ends in zip(states, pairwise(levels), strict=True):
        low, high = sorted(ends)
        if low == high:
            state.label, high = state.label or f"{low:.12g}", just_above(high)
        elif low in alone:
            state.label = state.label or (f"over {low:.12g} to {high:.12g}" if state.key[0].isdigit() else "")
            low = just_above(low)
        state.low, state.high = finite(low), finite(high)


def _read_ranges(states: list[State]) -> None:
    """States that are named as separate ranges, such as Weka's `(-inf-2.5]` and `(2.5-inf)` or `<5` and `5-12`."""
    try:
        spans = {state.key: span for state in states if (span := range_in(state.key))}
    except InputError:
        return
    bounds = bounds_of(spans)
    if (
        len(spans) == len(states) > 1
        and are_apart(bounds.values())
        and len({s.unit for s in spans.values()} - {""}) < 2
    ):
        for state in states:
            state.low, state.high = map(finite, bounds[state.key])
            state.label = state.label or (spans[state.key].name if state.key[0] in "'([" else "")


def network_file(document: Document) -> NetworkFile:
    """What a network format can hold of a base. The notices name the rest."""
    written, settings = network_of(document), document.settings
    network = inherited(document, written, relations_of(document, written))
    file = NetworkFile(settings.name, settings.description, notices=_left_out(document))
    for variable in document.variables:
        file.add(_node(variable, network))
    return file


def _node(variable: Variable, network: Network) -> FileNode:
    return FileNode(
        name=variable.key,
        states=variable.state_keys,
        parents=list(network[variable.key].parents),
        table=network[variable.key].table,
        role=variable.role,
        normal=[state.key for state in variable.states if state.normal],
        label=variable.label,
        question=variable.question,
        comment=variable.help,
        group=variable.group,
        cost=0.0 if variable.cost == 1 else variable.cost,
        state_labels={state.key: state.label for state in variable.states if state.label},
    )


def _left_out(document: Document) -> list[str]:
    settings, variables = document.settings, document.variables
    states = [state for variable in variables for state in variable.states]
    held = {
        _("the slip of {:g}", settings.slip): settings.slip,
        _("the temperature of {:.3g}", settings.temperature): settings.temperature != 1,
        _("the overlap of {:.3g}", settings.overlap): settings.overlap,
        _("the conditions of follow-up questions"): any(variable.ask_if for variable in variables),
        _("which findings are kinds of others, so there a finding and its broader one both count"): any(
            variable.is_a for variable in variables
        ),
        _("the broader diagnoses and categories"): settings.categories or any(state.is_a for state in states),
        _("what was learned about observers"): settings.observers,
        _("what people say unasked"): settings.volunteered,
        _("the utilities"): settings.utilities,
        _("number ranges"): any(variable.numeric for variable in variables),
        _("descriptions, advice and synonyms"): any(state.help or state.advice or state.synonyms for state in states),
        _("the keys that diagnoses kept through edits"): any(state.diagnosis_key for state in states),
        _("the pictures"): any(document.pictures()),
    }
    names = [name for name, present in held.items() if present]
    return [_("A network file holds the tables as numbers. Left out: {}.", joined("; ", names))] if names else []
