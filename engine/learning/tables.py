"""The tables of a given network, from records: Oniśko et al. (2000), and shrinkage that does better."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints, chunks
from engine.learning.dirichlet import laplace
from engine.learning.expectation import Expectation
from engine.learning.families import Families, FamilyCounts
from engine.learning.maximisation import Maximisation, NormalStates, commonest_states_used
from engine.learning.recipes import OnProgress, Recipe, no_progress, part_of
from engine.learning.records import Records
from engine.learning.stacks import TableStack
from engine.model import Network

EM_ROUNDS = 25
EM_TOLERANCE = 0.05  # records: EM stops when no expected count moves by more
# The rounds in which shrinkage weighs its priors again, as it does at the end. Only after these can it have converged.
THOROUGH_ROUNDS = frozenset({0, 1, 2, *range(4, EM_ROUNDS - 1, 4)})
ENTRIES_AT_ONCE = 1_500_000  # fits are learned together while their tables hold this many numbers


@dataclass(frozen=True, eq=False)
class Learned:
    network: Network
    tallies: Mapping[str, FamilyCounts]  # only the variables that the records say something about
    changed: tuple[str, ...]
    replaced: float  # among the rows that the recipe lets be noisy-MAX rows, the share that are


@dataclass(frozen=True, eq=False)
class Fits:
    """Some fits that were learned together."""

    numbers: Ints  # their positions among all that were asked for
    start: Network
    tables: Mapping[str, TableStack]  # only those that were learned
    tallies: Mapping[str, FamilyCounts]
    replaced: Floats

    def stack(self, name: str) -> TableStack:
        return self.tables.get(name) or TableStack.of(self.start[name].table)

    def learned(self, place: int) -> Learned:
        variables = (replace(self.start[name], table=tables.table(place)) for name, tables in self.tables.items())
        tallies = {name: tally.of_fit(place) for name, tally in self.tallies.items()}
        changed = tuple(name for name in tallies if name in self.tables)
        return Learned(self.start.replacing(variables), tallies, changed, float(self.replaced[place]))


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

    >>> from engine import FullTable, Variable
    >>> coin = Network([Variable("side", ("heads", "tails"), (), FullTable([0.5, 0.5]))])
    >>> tosses = Records.from_answers(coin, [{"side": "heads"}] * 3)
    >>> learn_tables(coin, tosses, Recipe("counts")).network.dense("side")
    array([0.8, 0.2])
    """
    everyone = np.ones((len(records), 1), dtype=np.bool_)
    (fits,) = learn_each(network, records, everyone, recipe or Recipe(), diagnoses, normal or {}, on_progress)
    return fits.learned(0)


def learn_each(
    network: Network,
    records: Records,
    training: Bools,
    recipe: Recipe,
    diagnoses: Sequence[str],
    normal: NormalStates,
    on_progress: OnProgress = no_progress,
) -> Iterator[Fits]:
    """As `learn_tables` on the cases that each column of `training`, (cases, fits), marks, but far quicker."""
    read, done = training_records(network, records, recipe, normal), 0
    for alike in _alike(records, training, commonest_states_used(network, recipe, normal)):
        used = np.asarray(training[:, alike].any(axis=1))
        e_step = Expectation(Families(network, read.take(used)))
        written = sum(network[name].table.parameters.size for name in e_step.families.named)
        at_once = max(1, ENTRIES_AT_ONCE // max(1, e_step.entries_a_fit + written))
        for numbers in (alike[span] for span in chunks(len(alike), at_once)):
            own = training[:, numbers]
            m_step = Maximisation(network, records.take(own[:, 0]), own.sum(axis=0), recipe, set(diagnoses), normal)
            report = part_of(on_progress, done / training.shape[1], len(numbers) / training.shape[1])
            tables, tallies = _by_em(e_step, m_step, own[used], report)
            yield Fits(numbers, network, tables, tallies, m_step.replaced_shares(tallies))
            done += len(numbers)


def training_records(network: Network, records: Records, recipe: Recipe, normal: NormalStates) -> Records:
    """The records as the recipe reads them. A variable with no normal state stays unknown where it is missing."""
    if recipe.missing != "normal":
        return records
    return records.filled({n: network[n].positions(normal[n])[0] for n in records.columns if normal.get(n)})


def _alike(records: Records, training: Bools, by_commonest: Collection[str]) -> list[Ints]:
    """The fits that can go together: they answer the same variables, and agree on the commonest state of some."""
    if training.shape[1] == 1:
        return [np.arange(1)]
    weights, traits = training.T.astype(np.float64), [training.any(axis=0)]
    for name, column in records.columns.items():
        traits.append(weights @ column.answered > 0)
        if name in by_commonest:
            traits.append((weights @ column.shares()).argmax(axis=1))
    groups = defaultdict(list)
    for number, own in enumerate(np.array(traits).T.tolist()):
        groups[tuple(own)].append(number)
    return [np.array(numbers) for numbers in groups.values()]


def _by_em(
    e_step: Expectation, m_step: Maximisation, training: Bools, on_progress: OnProgress
) -> tuple[dict[str, TableStack], dict[str, FamilyCounts]]:
    """A fit that has converged keeps its counts while the others go on, so it ends as it would alone."""
    families, network = e_step.families, m_step.network
    tables = {family.name: TableStack.of(network[family.name].table) for family in families.uncertain}
    start = {} if m_step.recipe.method == "expert" else _starting_point(families, training)
    on_progress(0.0)
    certain, expected = e_step.certain(training), e_step.uncertain(tables | start, training)
    moving = np.ones(training.shape[1], dtype=np.bool_)
    for done in range(EM_ROUNDS if expected else 0):
        on_progress(done / EM_ROUNDS)
        thorough = done in THOROUGH_ROUNDS or m_step.recipe.method != "shrink"
        tables |= m_step.tables(expected if done else certain | expected, thorough)
        before, expected = expected, e_step.uncertain(tables, training)
        for name in expected if not moving.all() else ():
            expected[name].counts[:, ~moving] = before[name].counts[:, ~moving]
        moves = [np.abs(expected[name].counts - before[name].counts).max(axis=0).max(axis=1) for name in expected]
        if thorough and not (moving := np.max(moves, axis=0) >= EM_TOLERANCE).any():
            break
    tallies = {name: certain.get(name) or expected[name] for name in families.named}
    return m_step.tables(tallies, thorough=True), tallies


def _starting_point(families: Families, training: Bools) -> dict[str, TableStack]:
    """Each variable's observed frequencies, except around hidden variables, which only the given tables define."""
    hidden = {family.name for family in families.all if not family.column.answered.any()}
    return {
        family.name: TableStack.constant(laplace(training.T @ family.column.shares()))
        for family in families.uncertain
        if hidden.isdisjoint(family.scope)
    }
