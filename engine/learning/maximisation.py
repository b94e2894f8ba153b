"""The M step of EM: from expected counts to tables, by one recipe, for several fits at once."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from engine.arrays import Bools, Floats, Ints, normalised
from engine.errors import InputError
from engine.learning.dirichlet import empirical_bayes_each, laplace, row_totals
from engine.learning.families import FamilyCounts, every_row
from engine.learning.noisy_max import NoisyMaxFit, severity_order
from engine.learning.pooling import pooled_counts
from engine.learning.recipes import Recipe
from engine.learning.records import Records
from engine.learning.softmax import Shrinkage
from engine.learning.stacks import TableStack
from engine.learning.updating import uninformed, updated
from engine.messages import message as _
from engine.model import CausalTable, FullTable, Network, NoisyMax, SparseTable, each_alone, noisy_max_through

NormalStates = Mapping[str, Collection[str]]

MAX_FULL_ENTRIES = 200_000  # a larger causal table is never written out
CAUSAL_SAMPLE_SIZE = 2.0  # of the uniform prior on a causal table's parameters: Laplace's, for two states


class Maximisation:
    """`records` are those of any one of the fits, which must agree on the `commonest_states_used`.

    `totals`, (fits,), is the number of records in each.
    """

    def __init__(
        self,
        network: Network,
        records: Records,
        totals: Ints,
        recipe: Recipe,
        diagnoses: Collection[str],
        normal: NormalStates,
    ) -> None:
        self.network, self.records, self.totals, self.recipe = network, records, totals, recipe
        self.diagnoses, self.normal = diagnoses, normal
        self.noisy = _noisy_variables(network, recipe)
        self._shrinkage = Shrinkage()
        self._gates: dict[str, Callable[[Floats], TableStack]] = {}
        self._forms: dict[str, tuple[FullTable, Ints]] = {}

    def tables(self, tallies: Mapping[str, FamilyCounts], thorough: bool) -> dict[str, TableStack]:
        """For these families, less those whose tables are kept. `thorough` is as for `Shrinkage.tables`."""
        kept = self.diagnoses if self.recipe.keep_priors else ()
        wanted = {name: tally for name, tally in tallies.items() if name not in kept}
        if self.recipe.method == "shrink":
            tables = self._shrunk(wanted, thorough)
        else:
            estimate = self._updated if self.recipe.method == "expert" else self._counted
            tables = {name: estimate(name, tally) for name, tally in wanted.items()}
        return {name: self._with_structural_zeros(name, table) for name, table in tables.items()}

    def _with_structural_zeros(self, name: str, tables: TableStack) -> TableStack:
        """No record can show a hidden state that was impossible, such as a stage that a diagnosis does not have."""
        given = self.network[name].table
        if name in self.records.columns or not (isinstance(given, FullTable) and isinstance(tables.form, FullTable)):
            return tables
        return TableStack(tables.form, normalised(tables.parameters * (given.parameters > 0)[:, None]))

    def replaced_shares(self, tallies: Mapping[str, FamilyCounts]) -> Floats:
        """For each fit: among the rows that the recipe lets be noisy-MAX rows, the share that are."""
        rows, replaced = 0, np.zeros(len(self.totals))
        for name in self.noisy & tallies.keys():
            count = math.prod(tallies[name].sizes)
            rows += count
            replaced += (
                count if self._all_noisy(name) else self._thin(self._counts(name, tallies[name])).sum(axis=(0, 2))
            )
        return replaced / max(rows, 1)

    def _updated(self, name: str, tally: FamilyCounts) -> TableStack:
        """Stages share the worth of their diagnosis's row, or adding a stage would make the expert count for more."""
        prior, parents = TableStack.of(self.network[name].table), self.network[name].parents
        hidden = [parent for parent in parents if parent not in self.records.columns]
        stages: float | Floats = math.prod(len(self.network[parent].states) for parent in hidden)
        if hidden and isinstance(prior.form, FullTable):
            stages = np.prod([self._possible_states(each, parents, tally) for each in hidden], axis=0)[:, None, None]
        return updated(prior, tally, self.recipe.worth / stages, self.recipe.experience.get(name))

    def _possible_states(self, hidden: str, parents: Sequence[str], tally: FamilyCounts) -> Floats:
        """For each row of a table with these parents, how many states the hidden one can have."""
        variable, rows = self.network[hidden], every_row(tally.sizes)
        if not set(variable.parents) <= set(parents):
            return np.full(len(rows), float(len(variable.states)))
        axes = [parents.index(parent) for parent in variable.parents]
        chances = variable.table.rows(rows[:, axes], tuple(tally.sizes[axis] for axis in axes))
        return np.asarray((chances > 0).sum(axis=1), dtype=float)

    def _shrunk(self, tallies: Mapping[str, FamilyCounts], thorough: bool) -> dict[str, TableStack]:
        """Every table keeps its kind."""
        tables, full = {}, {}
        for name, tally in tallies.items():
            table = self.network[name].table
            if isinstance(table, CausalTable):
                tables[name] = updated(TableStack.of(uninformed(table)), tally, CAUSAL_SAMPLE_SIZE)
            elif isinstance(table, SparseTable):
                pooled, sample_sizes = empirical_bayes_each(tally.counts)
                tables[name] = updated(TableStack.constant(pooled), tally, sample_sizes)
            elif name in self.diagnoses:
                full[name] = FamilyCounts(every_row(tally.sizes), self._counts(name, tally), tally.sizes)
            else:
                full[name] = tally  # no pooling: the softmax carries single effects over to rows with several disorders
        for name, rows in self._shrinkage.tables(full, thorough).items():
            tables[name] = TableStack(self.network[name].table, rows)
        return tables

    def _counted(self, name: str, tally: FamilyCounts) -> TableStack:
        """The paper's methods: smoothed counts, with noisy-MAX rows for none, some or all of them."""
        states = tally.counts.shape[-1]
        if self._all_noisy(name):
            return self._noisy_max(name, tally)
        if isinstance(self.network[name].table, SparseTable) and name not in self.noisy:
            return updated(TableStack.constant(np.full((1, states), 1 / states)), tally, self.recipe.pseudo * states)
        if name not in self._forms:
            self._forms[name] = FullTable(np.zeros((*tally.sizes, states))), every_row(tally.sizes)
        (form, given), counts = self._forms[name], self._counts(name, tally)
        rows = laplace(counts, self.recipe.pseudo)
        if name in self.noisy and (thin := self._thin(counts)).any():
            rows = np.where(thin, self._noisy_max(name, tally).rows(given, tally.sizes), rows)
        return TableStack(form, rows)

    def _counts(self, name: str, tally: FamilyCounts) -> Floats:
        if not self.recipe.pooling or len(self.diagnoses) < 2:
            return tally.dense()
        disorders = {
            axis: np.isin(self.network[parent].states, list(self.normal.get(parent, ())), invert=True)
            for axis, parent in enumerate(self.network[name].parents)
            if parent in self.diagnoses
        }
        return pooled_counts(tally, disorders, "independent" if name in self.diagnoses else self.recipe.pooling)

    def _thin(self, counts: Floats) -> Bools:
        return np.asarray(row_totals(counts) < self.recipe.threshold * self.totals[:, None])

    def _all_noisy(self, name: str) -> bool:
        return _too_large(self.network, name) or (name in self.noisy and self.recipe.method == "noisy")

    def _noisy_max(self, name: str, tally: FamilyCounts) -> TableStack:
        if name not in self._gates:
            self._gates[name] = self._gate(name, tally)
        return self._gates[name](tally.counts)

    def _gate(self, name: str, tally: FamilyCounts) -> Callable[[Floats], TableStack]:
        """From the records, or from the expert: her own noisy-MAX, or the one that her single-cause rows imply."""
        variable = self.network[name]
        own = variable.table if isinstance(variable.table, NoisyMax) else None
        harmless = {parent: self._harmless_state(parent) for parent in variable.parents}
        order = own.order if own else severity_order(len(variable.states), self._harmless_state(name))
        if self.recipe.source == "data":
            return NoisyMaxFit(tally.given, tally.sizes, list(harmless.values()), order)
        leak = variable.table.rows(np.array([list(harmless.values())]), tally.sizes)[0]
        table = own or noisy_max_through(leak, [each_alone(self.network, name, harmless, p) for p in harmless], order)
        stack = TableStack.of(table)
        return lambda counts: stack

    def _harmless_state(self, name: str) -> int:
        """The normal state, or failing that the commonest."""
        if self.normal.get(name):
            return self.network[name].positions(self.normal[name])[0]
        return int(self.records.columns[name].shares().sum(axis=0).argmax()) if name in self.records.columns else 0


def commonest_states_used(network: Network, recipe: Recipe, normal: NormalStates) -> set[str]:
    """The variables whose commonest state stands in for a normal one: some gates, and some of their parents."""
    if recipe.method in ("shrink", "expert"):
        return set()
    gates = _noisy_variables(network, recipe) | {name for name in network.order if _too_large(network, name)}
    return {name for gate in gates for name in (gate, *network[gate].parents) if not normal.get(name)}


def _noisy_variables(network: Network, recipe: Recipe) -> set[str]:
    if recipe.method not in ("threshold", "noisy"):
        return set()
    if recipe.gates is None:
        return {v.name for v in network if len(v.parents) > 1 or (v.parents and isinstance(v.table, NoisyMax))}
    if roots := [name for name in recipe.gates if not network[name].parents]:
        raise InputError(_("“{}” has no parents, so it cannot be a noisy-OR. Leave it out.", roots[0]))
    return set(recipe.gates)


def _too_large(network: Network, name: str) -> bool:
    entries = math.prod(network.parent_sizes(name)) * len(network[name].states)
    return isinstance(network[name].table, CausalTable) and entries > MAX_FULL_ENTRIES
