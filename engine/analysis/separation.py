"""What a model cannot do: diagnoses that no finding tells apart, and findings that bear on no diagnosis."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from engine.arrays import Floats, Ints, normalised
from engine.inference import Diagnoser
from engine.model import CausalTable, Network, SparseTable, Variable

Hypothesis = tuple[str, str]  # (diagnosis variable, state)
Effect = tuple[Ints, Floats]  # some hypotheses, and how far each moves a finding from its baseline: (k,), (k, values)


def lookalikes(diagnoser: Diagnoser, hypotheses: Sequence[Hypothesis], tolerance: float) -> list[list[int]]:
    """Groups of hypotheses under which no value of any finding differs in probability by more than the tolerance."""
    effects = _several_effects(diagnoser, hypotheses) if len(diagnoser.diagnoses) > 1 else _single_effects(diagnoser)
    columns = [(rows, column) for rows, shifts in effects for column in _free_columns(shifts) if len(rows)]
    groups = np.zeros(len(hypotheses), dtype=np.intp)
    unused = 1
    for rows, shifts in columns:
        unused = _refine(groups, rows, shifts, tolerance, unused)
    matrix = _matrix(columns, len(hypotheses))
    order = np.argsort(groups, kind="stable")
    candidates = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    return sorted(group for members in candidates for group in _confirmed(matrix, members, tolerance))


def _free_columns(shifts: Floats) -> Floats:
    """The second of two values mirrors the first."""
    return shifts.T[:1] if shifts.shape[1] == 2 else shifts.T


def _single_effects(diagnoser: Diagnoser) -> Iterator[Effect]:
    for name in diagnoser.findings:
        variable = diagnoser.network[name]
        if isinstance(variable.table, SparseTable) and variable.parents == tuple(diagnoser.diagnoses):
            yield variable.table.listed, variable.table.probabilities - variable.table.background
        else:
            likelihoods = diagnoser.likelihoods(name)
            yield np.arange(len(likelihoods)), likelihoods - likelihoods.mean(axis=0)


def _several_effects(diagnoser: Diagnoser, hypotheses: Sequence[Hypothesis]) -> Iterator[Effect]:
    """In two layers a cause moves only its own children, so the work follows the links."""
    network, causes = diagnoser.network, set(diagnoser.diagnoses)
    states: dict[str, list[tuple[int, int]]] = {name: [] for name in causes}
    for row, (name, state) in enumerate(hypotheses):
        states[name].append((row, network[name].index[state]))
    independent = not any(network[name].parents for name in causes)
    step = None
    for name in diagnoser.findings:
        variable = network[name]
        if independent and isinstance(variable.table, CausalTable) and causes.issuperset(variable.parents):
            given = dict(zip(variable.parents, variable.table.effects(), strict=True))
        else:
            step = step or diagnoser.step({})
            given = {cause: normalised(step.joint(name, cause)) for cause in diagnoser.diagnoses}
        moved = [
            (row, given[cause][state] - given[cause][_healthy(diagnoser, cause)])
            for cause in given
            for row, state in states[cause]
        ]
        yield np.array([row for row, _ in moved], dtype=np.intp), np.array([shift for _, shift in moved], ndmin=2)


def _healthy(diagnoser: Diagnoser, cause: str) -> int:
    normal = diagnoser.normal.get(cause)
    return diagnoser.network[cause].index[next(iter(normal))] if normal else 0


def _refine(groups: Ints, rows: Ints, shifts: Floats, tolerance: float, unused: int) -> int:
    """Split groups at every gap wider than the tolerance. Rows that are not listed lie at zero and keep their group."""
    order = np.lexsort((shifts, groups[rows]))
    rows, shifts = rows[order], shifts[order]
    before = groups[rows]
    runs = np.zeros(len(rows), dtype=np.intp)
    np.cumsum((before[1:] != before[:-1]) | (shifts[1:] - shifts[:-1] > tolerance), out=runs[1:])
    touches_zero = np.bincount(runs, weights=np.abs(shifts) <= tolerance) > 0
    groups[rows] = np.where(touches_zero[runs], before, unused + runs)
    return unused + len(touches_zero)


def _matrix(columns: list[Effect], count: int) -> "scipy.sparse.csr_array":
    if not columns:
        return scipy.sparse.csr_array((count, 1))
    starts = np.cumsum([0, *(len(rows) for rows, _ in columns)])
    rows, shifts = (np.concatenate(part) for part in zip(*columns, strict=True))
    return scipy.sparse.csc_array((shifts, rows, starts), shape=(count, len(columns))).tocsr()


def _confirmed(matrix: "scipy.sparse.csr_array", members: Ints, tolerance: float) -> Iterator[list[int]]:
    """Small gaps can chain far-apart rows into one group, so compare each with the group's first."""
    while len(members) > 1:
        differences = abs(matrix[members] - matrix[np.full(len(members), members[0])])
        close = differences.max(axis=1).toarray().ravel() <= tolerance
        if close.sum() > 1:
            yield members[close].tolist()
        members = members[~close]


def unconnected(network: Network, diagnoses: Sequence[str], tolerance: float) -> list[str]:
    """Variables that no chain of working links joins to a diagnosis, so that no answer about them can move one."""
    position = {variable.name: number for number, variable in enumerate(network)}
    links = [
        (position[variable.name], position[parent])
        for variable in network
        for parent, influence in zip(
            variable.parents, variable.table.influences(network.parent_sizes(variable.name)), strict=True
        )
        if influence > tolerance
    ]
    ends = np.array(links, dtype=np.intp).reshape(-1, 2).T
    graph = scipy.sparse.coo_array((np.ones(len(links)), tuple(ends)), shape=(len(network), len(network)))
    _, component = scipy.sparse.csgraph.connected_components(graph, directed=False)
    reached = {component[position[name]] for name in diagnoses}
    return [name for name, number in position.items() if component[number] not in reached]


def highest_chance(variable: Variable, states: Sequence[str]) -> float:
    """An upper bound on the probability of being in one of these states, whatever the parents are."""
    return variable.table.upper_bound(variable.positions(states))
