"""The tables of a given network, from records: Oniśko et al. (2000), and shrinkage that does better."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, normalised
from engine.errors import InputError
from engine.learning.dirichlet import empirical_bayes, laplace, posterior_mean
from engine.learning.families import Families, FamilyCounts, every_row
from engine.learning.noisy_max import noisy_max_from_counts, severity_order
from engine.learning.pooling import pooled_counts
from engine.learning.recipes import OnProgress, Recipe, no_progress
from engine.learning.records import Records
from engine.learning.softmax import shrunk_to_softmax
from engine.learning.updating import uninformed, updated
from engine.messages import message as _
from engine.model import CausalTable, FullTable, Network, NoisyMax, SparseTable, Table, each_alone, noisy_max_through

NormalStates = Mapping[str, Collection[str]]

EM_ROUNDS = 25
EM_TOLERANCE = 0.05  # records: EM stops when no expected count moves by more
MAX_FULL_ENTRIES = 200_000  # a larger causal table is never written out
CAUSAL_SAMPLE_SIZE = 2.0  # of the uniform prior on a causal table's parameters: Laplace's, for two states


@dataclass(frozen=True, eq=False)
class Learned:
    network: Network
    tallies: Mapping[str, FamilyCounts]  # only the variables that the records say something about
    changed: tuple[str, ...]
    replaced: float  # among the rows that the recipe lets be noisy-MAX rows, the share that are


def learn_tables(
    network: Network,
    records: Records,
    recipe: Recipe | None = None,
    diagnoses: Sequence[str] = (),
    normal: NormalStates | None = None,
    on_progress: OnProgress = no_progress,
) -> Learned:
    """New tables for `network`, with missing cells and hidden variables filled in by EM (Lauritzen 1995).

    `diagnoses` are the variables that the recipe's `pooling` and `keep_priors` concern. `normal` gives variables their
    normal states, which cause nothing. A variable that no record informs keeps its table.

    >>> from engine import Variable
    >>> coin = Network([Variable("side", ("heads", "tails"), (), FullTable([0.5, 0.5]))])
    >>> tosses = Records.from_answers(coin, [{"side": "heads"}] * 3)
    >>> learn_tables(coin, tosses, Recipe("counts")).network.dense("side")
    array([0.8, 0.2])
    """
    recipe, normal = recipe or Recipe(), normal or {}
    m_step = _MStep(network, records, recipe, set(diagnoses), normal)
    families = Families(network, training_records(network, records, recipe, normal))
    tallies = families.tallies(network if recipe.method == "expert" else _starting_point(network, families))
    learned = m_step.network_from(tallies)
    for done in range(EM_ROUNDS if families.uncertain else 0):
        on_progress(done / EM_ROUNDS)
        before, tallies = tallies, families.tallies(learned)
        learned = m_step.network_from(tallies)
        if max(np.abs(tallies[name].counts - before[name].counts).max() for name in tallies) < EM_TOLERANCE:
            break
    changed = tuple(name for name in tallies if learned[name] is not network[name])
    return Learned(learned, tallies, changed, m_step.replaced_share(tallies))


def training_records(network: Network, records: Records, recipe: Recipe, normal: NormalStates) -> Records:
    """The records as the recipe reads them. A variable with no normal state stays unknown where it is missing."""
    if recipe.missing != "normal":
        return records
    return records.filled({n: network[n].positions(normal[n])[0] for n in records.columns if normal.get(n)})


def constant_table(distribution: Floats) -> SparseTable:
    """The same distribution, (states,), whatever the parents' states."""
    return SparseTable(distribution, np.empty(0, dtype=np.intp), np.empty(0))


def _starting_point(network: Network, families: Families) -> Network:
    """Each variable's observed frequencies, except around hidden variables, which only the given tables define."""
    hidden = {name for name, column in families.columns.items() if not column.answered.any()}
    return network.replacing(
        replace(network[family.name], table=constant_table(laplace(family.column.shares().sum(axis=0))))
        for family in families.uncertain
        if hidden.isdisjoint(family.scope)
    )


class _MStep:
    """Turns expected counts into tables, by one recipe."""

    def __init__(
        self, network: Network, records: Records, recipe: Recipe, diagnoses: set[str], normal: NormalStates
    ) -> None:
        self.network, self.records, self.recipe = network, records, recipe
        self.diagnoses, self.normal = diagnoses, normal
        self.noisy = self._noisy_variables() if recipe.method in ("threshold", "noisy") else set()

    def network_from(self, tallies: Mapping[str, FamilyCounts]) -> Network:
        kept = self.diagnoses if self.recipe.keep_priors else ()
        wanted = {name: tally for name, tally in tallies.items() if name not in kept}
        if self.recipe.method == "shrink":
            tables = self._shrunk(wanted)
        else:
            estimate = self._updated if self.recipe.method == "expert" else self._counted
            tables = {name: estimate(name, tally) for name, tally in wanted.items()}
        return self.network.replacing(
            replace(self.network[name], table=self._with_structural_zeros(name, table))
            for name, table in tables.items()
        )

    def _with_structural_zeros(self, name: str, table: Table) -> Table:
        """No record can show a hidden state that was impossible, such as a stage that a diagnosis does not have."""
        given = self.network[name].table
        if name in self.records.columns or not (isinstance(given, FullTable) and isinstance(table, FullTable)):
            return table
        return table.with_parameters(normalised(table.parameters * (given.parameters > 0)))

    def replaced_share(self, tallies: Mapping[str, FamilyCounts]) -> float:
        rows = replaced = 0
        for name in self.noisy & tallies.keys():
            count = math.prod(tallies[name].sizes)
            rows += count
            replaced += count if self._all_noisy(name) else int(self._thin(self._counts(name, tallies[name])).sum())
        return replaced / rows if rows else 0.0

    def _updated(self, name: str, tally: FamilyCounts) -> Table:
        """Stages share the worth of their diagnosis's row, or adding a stage would make the expert count for more."""
        table, parents = self.network[name].table, self.network[name].parents
        hidden = [parent for parent in parents if parent not in self.records.columns]
        if not (hidden and isinstance(table, FullTable)):
            return updated(table, tally, self.recipe.worth / math.prod(len(self.network[p].states) for p in hidden))
        stages = np.prod([self._possible_states(parent, parents, tally) for parent in hidden], axis=0)
        worth = self.recipe.worth / stages[:, None]
        return table.with_parameters(posterior_mean(tally.dense(), table.parameters, worth))

    def _possible_states(self, hidden: str, parents: Sequence[str], tally: FamilyCounts) -> Floats:
        """For each row of a table with these parents, how many states the hidden one can have."""
        variable, rows = self.network[hidden], every_row(tally.sizes)
        if not set(variable.parents) <= set(parents):
            return np.full(len(rows), float(len(variable.states)))
        axes = [parents.index(parent) for parent in variable.parents]
        chances = variable.table.rows(rows[:, axes], tuple(tally.sizes[axis] for axis in axes))
        return np.asarray((chances > 0).sum(axis=1), dtype=float)

    def _shrunk(self, tallies: Mapping[str, FamilyCounts]) -> dict[str, Table]:
        """Every table keeps its kind. The full ones are learned together, since they share a hyperprior."""
        tables, full = {}, {}
        for name, tally in tallies.items():
            table = self.network[name].table
            if isinstance(table, CausalTable):
                tables[name] = updated(uninformed(table), tally, CAUSAL_SAMPLE_SIZE)
            elif isinstance(table, SparseTable):
                pooled, sample_size = empirical_bayes(tally.counts)
                tables[name] = updated(constant_table(pooled), tally, sample_size)
            elif name in self.diagnoses:
                full[name] = FamilyCounts(every_row(tally.sizes), self._counts(name, tally), tally.sizes)
            else:
                full[name] = tally  # no pooling: the softmax carries single effects over to rows with several disorders
        for name, rows in shrunk_to_softmax(full).items():
            tables[name] = self.network[name].table.with_parameters(rows)
        return tables

    def _counted(self, name: str, tally: FamilyCounts) -> Table:
        """The paper's methods: smoothed counts, with noisy-MAX rows for none, some or all of them."""
        if self._all_noisy(name):
            return self._noisy_max(name, tally)
        if isinstance(self.network[name].table, SparseTable) and name not in self.noisy:
            states = tally.counts.shape[1]
            return updated(constant_table(np.full(states, 1 / states)), tally, self.recipe.pseudo * states)
        counts = self._counts(name, tally)
        rows = laplace(counts, self.recipe.pseudo)
        if name in self.noisy:
            thin = self._thin(counts)
            rows[thin] = self._noisy_max(name, tally).rows(every_row(tally.sizes)[thin], tally.sizes)
        return FullTable(rows.reshape(*tally.sizes, -1))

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
        return np.asarray(counts.sum(axis=1) < self.recipe.threshold * len(self.records))

    def _noisy_variables(self) -> set[str]:
        if self.recipe.gates is None:
            return {v.name for v in self.network if len(v.parents) > 1 or (v.parents and isinstance(v.table, NoisyMax))}
        if roots := [name for name in self.recipe.gates if not self.network[name].parents]:
            raise InputError(_("“{}” has no parents, so it cannot be a noisy-OR. Leave it out.", roots[0]))
        return set(self.recipe.gates)

    def _all_noisy(self, name: str) -> bool:
        variable = self.network[name]
        entries = math.prod(self.network.parent_sizes(name)) * len(variable.states)
        too_large = isinstance(variable.table, CausalTable) and entries > MAX_FULL_ENTRIES
        return too_large or (name in self.noisy and self.recipe.method == "noisy")

    def _noisy_max(self, name: str, tally: FamilyCounts) -> NoisyMax:
        """From the records, or from the expert: her own noisy-MAX, or the one that her single-cause rows imply."""
        variable = self.network[name]
        own = variable.table if isinstance(variable.table, NoisyMax) else None
        harmless = {parent: self._harmless_state(parent) for parent in variable.parents}
        order = own.order if own else severity_order(len(variable.states), self._harmless_state(name))
        if self.recipe.source == "data":
            return noisy_max_from_counts(tally, list(harmless.values()), order)
        leak = variable.table.rows(np.array([list(harmless.values())]), tally.sizes)[0]
        return own or noisy_max_through(leak, [each_alone(self.network, name, harmless, p) for p in harmless], order)

    def _harmless_state(self, name: str) -> int:
        """The normal state, or failing that the commonest."""
        if self.normal.get(name):
            return self.network[name].positions(self.normal[name])[0]
        return int(self.records.columns[name].shares().sum(axis=0).argmax()) if name in self.records.columns else 0
