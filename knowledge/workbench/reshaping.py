"""The papers' changes of shape: the apples' stages, Pathfinder's merged findings and HEPAR II's split disorders."""

import numpy as np

import engine
from engine import InputError
from engine.arrays import Floats
from engine.messages import message as _
from engine.model import cross_product, each_alone, noisy_max_through, over_stages
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import PRESENT, STAGE, AskIf, Document, State, Table, Variable, cause_states, row_key
from knowledge.core.keys import free_key
from knowledge.core.kinds import grades, kind_of, resting_state
from knowledge.core.tables import network_of, table_from
from knowledge.workbench import structure
from knowledge.workbench.shape import children_of, free_name, stage_of, variable_in
from knowledge.workbench.states import add_state, copy_rows, drop_observers

MOST_MERGED_VALUES = 100
# A disorder that changes a finding by less than this gets no link to it.
WEAKEST_LINK = 0.002
# What a finding does when no disorder is present, if the base never said.
UNCAUSED = 0.001

Pairs = dict[str, tuple[int, int | None]]


def add_stage(document: Document, name: str) -> State:
    """The first stage takes over the cells that are there; a later one starts as a copy of the one before."""
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if stage:
        added = add_state(document, stage, name)
        copy_rows(document, stage, stage.states[-2].key, added.key)
        return added
    if not diagnosis or STAGE in document.by_key():
        raise InputError(_("Stages need a base with one diagnosis at a time, and no other variable named “stage”."))
    findings = [child for child in children_of(document, diagnosis.key) if not kind_of(child).causal]
    stage = Variable(key=STAGE, role="hidden", states=[State(key=free_name(name, []))], parents=[diagnosis.key])
    document.variables.insert(document.variables.index(diagnosis) + 1, stage)
    for finding in findings:
        structure.add_parent(document, finding, STAGE)
    return stage.states[0]


def merge_findings(document: Document, first_key: str, second_key: str, name: str = "") -> None:
    """Make two findings one, whose values are the pairs of theirs (Heckerman 1988)."""
    first, second = _mergeable(variable_in(document, first_key), variable_in(document, second_key))
    others = [variable for variable in document.variables if variable is not first and variable is not second]
    name = free_name(name or f"{first.name} and {second.name}"[:200], others)
    merged, pairs = _merged(first, second, free_key(name, document.by_key()), name)
    network = network_of(document)
    changed = {new.name: new for new in cross_product(network, first.key, second.key, merged.key, pairs)}
    document.variables = [merged if each is first else each for each in document.variables if each is not second]
    reshaped = engine.Network(changed.get(each.key) or network[each.key] for each in document.variables)
    for variable in document.variables:
        if new := changed.get(variable.key):
            variable.parents, variable.table = list(new.parents), table_from(new, reshaped)
        if variable.ask_if and variable.ask_if.finding in (first.key, second.key):
            variable.ask_if = _reopened(variable.ask_if, first, second, merged.key, pairs)
    drop_observers(document, first.key, second.key)


def _mergeable(first: Variable, second: Variable) -> tuple[Variable, Variable]:
    """The two, with a follow-up after its opener."""
    if first is second or first.role != second.role or not first.askable:
        raise InputError(_("Choose two different findings."))
    if first.ask_if and first.ask_if.finding == second.key:
        first, second = second, first
    if first.ask_if != second.ask_if and not (second.ask_if and second.ask_if.finding == first.key):
        raise InputError(
            _("“{}” and “{}” are asked in different cases. Give both one “ask if”.", first.name, second.name)
        )
    if len(first.states) * len(second.states) > MOST_MERGED_VALUES:
        raise InputError(_("Together they would have over {} values, too many to choose from.", MOST_MERGED_VALUES))
    return first, second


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
            pictures = [picture for _, state in reversed(parts) for picture in state.pictures]
            states.append(State(key=pair, normal=all(state.normal for _, state in parts), pictures=pictures))
    merged = Variable(key=key, label="" if key == name else name, role=first.role, states=states, group=first.group)
    merged.question = " ".join(filter(None, [first.question, second.question]))
    merged.help = " ".join(filter(None, [first.help, second.help]))
    merged.cost, merged.price, merged.ask_if = max(first.cost, second.cost), first.price + second.price, first.ask_if
    merged.pictures = [*first.pictures, *second.pictures]
    return merged, pairs


def _value_name(finding: Variable, state: State) -> str:
    if finding.present:
        return finding.name if state is finding.present else f"no {finding.name}"
    return state.name


def _reopened(ask_if: AskIf, first: Variable, second: Variable, key: str, pairs: Pairs) -> AskIf:
    side, source = (0, first) if ask_if.finding == first.key else (1, second)
    opening = {position for position, state in enumerate(source.states) if state.key in ask_if.values}
    return AskIf(finding=key, values=[value for value, pair in pairs.items() if pair[side] in opening])


def split_diagnoses(document: Document) -> None:
    """Give each disorder a variable of its own, so that several can be present (Oniśko et al. 2001).

    Each disorder keeps its prior and its risk factors. Each finding becomes a noisy-MAX table that gives, under one
    disorder alone, what it gave before. Stages are averaged out, and a healthy state becomes the leak.
    """
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if not diagnosis or sum(not state.normal for state in diagnosis.states) < 2:
        raise InputError(_("Only a base with one diagnosis at a time, and at least two disorders, can be split."))
    network = network_of(document)
    disorders = _disorders(document, diagnosis, network)
    gone = {diagnosis.key, *([stage.key] if stage else [])}
    variables = document.by_key()
    for child in document.variables:
        if child.key not in gone and gone.intersection(child.parents):
            others = [variables[key] for key in child.parents if key not in gone]
            _as_noisy_max(child, diagnosis, stage, others, network, disorders)
    document.variables = [*disorders.values(), *(each for each in document.variables if each.key not in gone)]
    document.settings.slip, document.settings.temperature, document.settings.subtypes = 0.0, 1.0, False


def _disorders(document: Document, diagnosis: Variable, network: engine.Network) -> dict[int, Variable]:
    """A new variable for each state that is not healthy, by the position of that state."""
    priors, taken = network.dense(diagnosis.key), set(document.by_key())
    keys, disorders = [each.key for each in diagnoses_of(document)], {}
    for position, state in enumerate(diagnosis.states):
        if state.normal:
            continue
        key = state.key if state.key not in taken else free_key(state.key, taken)
        taken.add(key)
        present, absent = cause_states()
        present.advice, present.urgent = state.advice, state.urgent
        present.diagnosis_key = "" if keys[position] == key else keys[position]
        table = engine.FullTable(np.stack([priors[..., position], 1 - priors[..., position]], axis=-1))
        disorders[position] = Variable(
            key=key,
            role="diagnosis",
            label=state.label if key == state.key else state.name,
            help=state.help,
            synonyms=state.synonyms,
            pictures=state.pictures,
            states=[present, absent],
            parents=list(diagnosis.parents),
            table=table_from(engine.Variable(key, (present.key, absent.key), tuple(diagnosis.parents), table), network),
        )
    return disorders


def _as_noisy_max(
    child: Variable,
    diagnosis: Variable,
    stage: Variable | None,
    others: list[Variable],
    network: engine.Network,
    disorders: dict[int, Variable],
) -> None:
    rest = {other.key: resting_state(other) for other in others}

    def by_diagnosis(given: dict[str, int]) -> Floats:
        if stage and stage.key in child.parents:
            return over_stages(network, child.key, given, diagnosis.key, stage.key)
        return each_alone(network, child.key, given, diagnosis.key)

    rows, order = by_diagnosis(rest), grades(child)
    leak = _leak(network[child.key], diagnosis, rows, order)
    reference = resting_state(diagnosis)
    shifted = [
        np.array([by_diagnosis(rest | {other.key: state})[reference] for state in range(len(other.states))])
        for other in others
    ]
    strengths = noisy_max_through(leak, [rows], order).strengths[0]
    linked = [int(row) for row in np.flatnonzero(strengths[:, order[0]] <= 1 - WEAKEST_LINK) if row in disorders]
    cells = {row_key(disorders[row].key, PRESENT): strengths[row].tolist() for row in linked}
    for other, shifts in zip(others, noisy_max_through(rows[reference], shifted, order).strengths, strict=True):
        for state, shift in zip(other.states, shifts, strict=True):
            if shift[order[0]] <= 1 - WEAKEST_LINK:
                cells[row_key(other.key, state.key)] = shift.tolist()
    child.parents = [*(disorders[row].key for row in linked), *rest]
    keys = [child.states[position].key for position in order]
    child.table = Table(kind="noisy", cells=cells, background=leak.tolist(), order=keys)


def _leak(child: engine.Variable, diagnosis: Variable, rows: Floats, order: list[int]) -> Floats:
    if any(state.normal for state in diagnosis.states):
        return np.asarray(rows[resting_state(diagnosis)])
    if isinstance(child.table, engine.SparseTable):
        return child.table.background
    leak = np.full(len(order), UNCAUSED / max(len(order) - 1, 1))
    leak[order[0]] = 1 - UNCAUSED
    return leak
