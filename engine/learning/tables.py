"""The tables of a given network, from records: Oniśko et al. (2000), and shrinkage that does better."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, normalised
from engine.errors import InputError
from engine.learning import gates
from engine.learning.families import Families, Tally, every_row
from engine.learning.recipes import Recipe, Report, unreported
from engine.learning.records import Records
from engine.learning.shrinkage import shrunk, towards_pooled
from engine.learning.softmax import smoothed
from engine.messages import message as _
from engine.model import CausalTable, Explained, FullTable, Network, NoisyMax, SparseTable, Table, row_numbers

Normal = Mapping[str, Collection[str]]

EM_ROUNDS = 25
EM_TOLERANCE = 0.05  # records: EM stops when no expected count moves by more
MAX_FULL_ENTRIES = 200_000  # a larger gate stays a gate
NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class Learned:
    network: Network
    tallies: Mapping[str, Tally]  # only the variables that the records say something about
    changed: tuple[str, ...]
    replaced: float  # the share of the gates' rows that are noisy-MAX rows


def learn_tables(
    network: Network,
    records: Records,
    recipe: Recipe | None = None,
    diagnoses: Sequence[str] = (),
    normal: Normal | None = None,
    report: Report = unreported,
) -> Learned:
    """New tables for a network. Missing cells and hidden variables are filled in by EM."""
    recipe = recipe or Recipe()
    estimator = Estimator(network, records, recipe, diagnoses, normal or {})
    families = Families(network, training_records(network, records, recipe, normal or {}))
    tallies = families.tallies(network if recipe.method == "expert" else _starting_point(network, families))
    learned = estimator.network_from(tallies)
    for done in range(EM_ROUNDS if families.uncertain else 0):
        report(done / EM_ROUNDS)
        before, tallies = tallies, families.tallies(learned)
        learned = estimator.network_from(tallies)
        if max(np.abs(tallies[name].counts - before[name].counts).max() for name in tallies) < EM_TOLERANCE:
            break
    changed = tuple(name for name in tallies if learned[name] is not network[name])
    return Learned(learned, tallies, changed, estimator.replaced_share(tallies))


def training_records(network: Network, records: Records, recipe: Recipe, normal: Normal) -> Records:
    """The records as the recipe reads them. A variable with no normal state stays unknown where it is missing."""
    if recipe.missing != "normal":
        return records
    states = {name: _normal_state(network, normal, name) for name in records.columns}
    return records.filled({name: state for name, state in states.items() if state is not None})


def _normal_state(network: Network, normal: Normal, name: str) -> int | None:
    return min((network[name].index[state] for state in normal.get(name, ())), default=None)


def _starting_point(network: Network, families: Families) -> Network:
    """Tables that owe nothing to the network's own, except around hidden variables, which only those define."""
    hidden = {name for name, column in families.columns.items() if not column.answered.any()}
    fresh = []
    for family in families.uncertain:
        if hidden.isdisjoint(family.scope):
            overall = normalised(family.column.shares().sum(axis=0) + 1)
            table = SparseTable(overall, np.empty(0, dtype=np.intp), np.empty(0))
            fresh.append(replace(network[family.name], table=table))
    return network.replacing(fresh)


class Estimator:
    """Turns tallies into tables by one recipe (the M step of EM)."""

    def __init__(
        self, network: Network, records: Records, recipe: Recipe, diagnoses: Sequence[str], normal: Normal
    ) -> None:
        self.network, self.records, self.recipe, self.normal = network, records, recipe, normal
        self.diagnoses = set(diagnoses)
        self.gates = self._gates() if recipe.method in ("threshold", "noisy") else set()

    def network_from(self, tallies: Mapping[str, Tally]) -> Network:
        kept = self.diagnoses if self.recipe.keep_priors else ()
        wanted = {name: tally for name, tally in tallies.items() if name not in kept}
        tables = self._smoothed(wanted) if self.recipe.method == "shrink" else {}
        return self.network.replacing(
            replace(self.network[name], table=tables.get(name) or self._table(name, tally))
            for name, tally in wanted.items()
        )

    def replaced_share(self, tallies: Mapping[str, Tally]) -> float:
        rows = replaced = 0
        for name in self.gates & tallies.keys():
            tally = tallies[name]
            count = math.prod(tally.sizes)
            rows += count
            replaced += count if self._stays_gate(name, tally) else int(self._thin(self._counts(name, tally)).sum())
        return replaced / rows if rows else 0.0

    def _gates(self) -> set[str]:
        if self.recipe.gates is None:
            return {v.name for v in self.network if len(v.parents) > 1 or (v.parents and isinstance(v.table, NoisyMax))}
        if roots := [name for name in self.recipe.gates if not self.network[name].parents]:
            raise InputError(_("“{}” has no parents, so it cannot be a gate. Leave it out.", roots[0]))
        return set(self.recipe.gates)

    def _table(self, name: str, tally: Tally) -> Table:
        table = self.network[name].table
        if self.recipe.method == "expert":
            return updated(table, tally, self.recipe.worth / self._hidden_rows(name))
        if self.recipe.method == "shrink" and isinstance(table, CausalTable):
            return _refitted(table, tally)
        if self._stays_gate(name, tally):
            return self._gate(name, tally)
        if isinstance(table, SparseTable) and name not in self.gates:
            return self._sparse(tally)
        return FullTable(self._rows(name, tally).reshape(*tally.sizes, -1))

    def _hidden_rows(self, name: str) -> int:
        """Stages share the worth of their diagnosis's row, or adding a stage would make the expert count for more."""
        hidden = [parent for parent in self.network[name].parents if parent not in self.records.columns]
        return math.prod(len(self.network[parent].states) for parent in hidden)

    def _smoothed(self, tallies: Mapping[str, Tally]) -> dict[str, Table]:
        full = {name: tally for name, tally in tallies.items() if isinstance(self.network[name].table, FullTable)}
        # The softmax carries single effects over to rows with several disorders, so those need no borrowed records.
        for name in self.diagnoses & full.keys():
            full[name] = Tally(every_row(full[name].sizes), self._counts(name, full[name]), full[name].sizes)
        return {name: FullTable(rows.reshape(*full[name].sizes, -1)) for name, rows in smoothed(full).items()}

    def _rows(self, name: str, tally: Tally) -> Floats:
        counts, given = self._counts(name, tally), every_row(tally.sizes)
        rows = self._counted(counts)
        if name in self.gates:
            thin = self._thin(counts)
            rows[thin] = self._gate(name, tally).rows(given[thin], tally.sizes)
        return rows

    def _sparse(self, tally: Tally) -> SparseTable:
        """The rows that no record reaches share one background."""
        if self.recipe.method == "shrink":
            overall, strength = towards_pooled(tally.counts)
            return _with_rows(overall, tally, shrunk(tally.counts, overall, strength))
        return _with_rows(self._counted(np.zeros(tally.counts.shape[1])), tally, self._counted(tally.counts))

    def _counted(self, counts: Floats) -> Floats:
        states = counts.shape[-1]
        return shrunk(counts, np.full(states, 1 / states), self.recipe.pseudo * states)

    def _counts(self, name: str, tally: Tally) -> Floats:
        """Every row's counts, with those that records of one disorder each cannot give borrowed from other rows."""
        counts = tally.dense()
        parents = self.network[name].parents
        ill = {axis: self._ill(parent) for axis, parent in enumerate(parents) if parent in self.diagnoses}
        if not self.recipe.pooling or not ill or len(self.diagnoses) < 2:
            return counts
        if name in self.diagnoses:
            # Such records would teach that one disorder rules out another, so they are made independent instead.
            table = counts.reshape(*tally.sizes, -1)
            return np.broadcast_to(table.sum(axis=tuple(ill), keepdims=True), table.shape).reshape(counts.shape)
        return gates.pooled_disorders(counts, every_row(tally.sizes), tally.sizes, ill, self.recipe.pooling)

    def _ill(self, name: str) -> Bools:
        return np.array([state not in self.normal.get(name, ()) for state in self.network[name].states])

    def _thin(self, counts: Floats) -> Bools:
        return np.asarray(counts.sum(axis=1) < self.recipe.threshold * len(self.records))

    def _stays_gate(self, name: str, tally: Tally) -> bool:
        too_large = math.prod(tally.sizes) * tally.counts.shape[1] > MAX_FULL_ENTRIES
        is_gate = isinstance(self.network[name].table, CausalTable)
        return (name in self.gates and self.recipe.method == "noisy") or (too_large and is_gate)

    def _gate(self, name: str, tally: Tally) -> NoisyMax:
        variable = self.network[name]
        table = variable.table
        harmless = [self._resting(parent) for parent in variable.parents]
        order = table.order if isinstance(table, NoisyMax) else gates.grades(len(variable.states), self._resting(name))
        if self.recipe.source == "expert":
            return gates.gate_from_table(table, tally.sizes, harmless, order)
        return gates.gate_from_records(tally, harmless, order)

    def _resting(self, name: str) -> int:
        """The state that causes nothing: the normal one, or failing that the commonest."""
        state = _normal_state(self.network, self.normal, name)
        if state is None and name in self.records.columns:
            return int(self.records.columns[name].shares().sum(axis=0).argmax())
        return state or 0


def updated(table: Table, tally: Tally, worth: float) -> Table:
    """The table after the records, with each of its rows worth some cases. It keeps its kind."""
    if isinstance(table, NoisyMax):
        return gates.updated_gate(table, tally, worth)
    if isinstance(table, Explained):
        return gates.updated_explained(table, tally, worth)
    if isinstance(table, FullTable):
        return FullTable(shrunk(tally.dense().reshape(table.probabilities.shape), table.probabilities, worth))
    assert isinstance(table, SparseTable)
    new = _with_rows(table.background, tally, shrunk(tally.counts, table.rows(tally.given, tally.sizes), worth))
    listed, first = np.unique(np.concatenate([new.listed, table.listed]), return_index=True)
    return SparseTable(table.background, listed, np.vstack([new.probabilities, table.probabilities])[first])


def _refitted(table: CausalTable, tally: Tally) -> Table:
    """A gate of the same shape, fitted to all the records from vague parameters."""
    overall = normalised(tally.counts.sum(axis=0) + 1)
    if isinstance(table, Explained):
        return gates.updated_explained(Explained(table.causes, overall, overall), tally, 2.0)
    assert isinstance(table, NoisyMax)
    even = np.full(len(overall), 1 / len(overall))
    strengths = [np.where(rows[:, [table.order[0]]] < 1, even, rows) for rows in table.strengths]
    return gates.updated_gate(NoisyMax(tuple(strengths), overall, table.order), tally, 2.0)


def _with_rows(background: Floats, tally: Tally, rows: Floats) -> SparseTable:
    reached = np.flatnonzero(tally.support > NEGLIGIBLE)
    numbers = row_numbers(tally.given[reached], tally.sizes)
    return SparseTable(background, np.sort(numbers), rows[reached[np.argsort(numbers)]])
