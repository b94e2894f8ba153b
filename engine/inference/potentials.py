"""Clique potentials as one flat array, and the index maps that enter evidence and read marginals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, log_of, sparse_matrix
from engine.inference.evidence import Evidence, Ticked
from engine.inference.factors import Factorisation, Scope, joined
from engine.inference.observation import ObservationModel
from engine.lazy import cached_property

Clamps = dict[int, Floats]  # for a clique: (its entries, rows), 1 where the row allows the entry
# For an answer: its clique's entries, and its likelihoods there.
LikelihoodCache = dict[tuple[int, Ticked], tuple[slice, Floats]]

# On small networks, working these out again is a tenth to a third of a step.
_ENTRIES_KEPT = 2_000_000  # 16 MB


class ScopeIndex:
    """Looks up the smallest of some scopes that holds a given one."""

    def __init__(self, scopes: Sequence[Scope], sizes: Sequence[int]) -> None:
        self.sizes, self.everything = sizes, set(range(len(scopes)))
        self.holders: dict[int, set[int]] = {}
        for number, scope in enumerate(scopes):
            for variable in scope:
                self.holders.setdefault(variable, set()).add(number)

    def holding(self, scope: Scope) -> set[int]:
        holders = sorted((self.holders[variable] for variable in scope), key=len)
        return holders[0].intersection(*holders[1:]) if holders else self.everything

    def smallest(self, scope: Scope) -> int:
        return min(self.holding(scope), key=lambda number: (self.sizes[number], number))


def maximal(scopes: Sequence[Scope]) -> list[Scope]:
    """The scopes that lie within no other."""
    distinct = list({frozenset(scope): scope for scope in scopes}.values())
    index = ScopeIndex(distinct, ())
    return [scope for scope in distinct if len(index.holding(scope)) == 1]


class CliquePotentials:
    """A potential over each scope: a junction tree's cliques, or else the tables' own. Only listed `entries` are kept.

    With one diagnosis variable, that variable is `carried` in every readout, so one pass gives all its joints.
    """

    def __init__(
        self, graph: Factorisation, scopes: list[Scope], carried: Scope, entries: list[Ints] | None = None
    ) -> None:
        self.graph, self.scopes, self.carried = graph, scopes, carried
        self.entries = entries or [np.arange(graph.size(scope)) for scope in scopes]
        counts = [len(listed) for listed in self.entries]
        self.spans = [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]
        self.index = ScopeIndex(scopes, counts)
        self.potentials = np.ones(sum(counts))
        for scope, values in graph.factors:
            clique = self.index.smallest(scope)
            self.potentials[self.spans[clique]] *= values.ravel()[self.projection(clique, scope)]
        self._families = {scope: self.index.smallest(joined(carried, scope)) for scope, _ in graph.readouts}
        self.readout_cliques = [self._families[readout.scope] for readout in graph.readouts]

    def projection(self, clique: int, part: Scope) -> Ints:
        """For each entry of a clique, the flat entry of a part of its scope."""
        scope, entries = self.scopes[clique], self.entries[clique]
        index = np.zeros(len(entries), dtype=np.intp)
        for variable in part:
            stride, size = self.graph.size(scope[scope.index(variable) + 1 :]), self.graph.sizes[variable]
            index = index * size + entries // stride % size
        return index

    def with_evidence(self, evidence: Evidence, observation: ObservationModel, kept: LikelihoodCache) -> Floats:
        """The potentials times the likelihoods of the answers. `kept` saves the small ones for the next step."""
        potentials = self.potentials.copy()
        for answer in evidence.items():
            span, weights = kept.get(answer) or self._weights(*answer, observation, kept)
            part = potentials[span]
            part *= weights
        return potentials

    def _weights(
        self, finding: int, ticked: Ticked, observation: ObservationModel, kept: LikelihoodCache
    ) -> tuple[slice, Floats]:
        span, table, index = self._evidence_maps[finding]
        found = span, observation.likelihood(finding, ticked).dot(table).take(index)
        if len(ticked) == 1 and finding in self._worth_keeping:
            kept[finding, ticked] = found
        return found

    @cached_property
    def _worth_keeping(self) -> set[int]:
        """The findings with the smallest likelihoods, as many as there is room for."""
        sizes = np.array([len(table) * len(index) for _span, table, index in self._evidence_maps])
        smallest_first = sizes.argsort(kind="stable")
        return set(smallest_first[sizes[smallest_first].cumsum() <= _ENTRIES_KEPT].tolist())

    def logs_with_evidence(self, cases: Sequence[Evidence], observation: ObservationModel) -> Floats:
        """(entries, cases). An answer that several cases share is worked out once."""
        potentials = np.tile(log_of(self.potentials), (len(cases), 1))
        givers = defaultdict(list)
        for row, evidence in enumerate(cases):
            for answer in evidence.items():
                givers[answer].append(row)
        for (finding, ticked), rows in givers.items():
            span, table, index = self._evidence_maps[finding]
            potentials[rows, span] += log_of(observation.likelihood(finding, ticked).dot(table))[index]
        return np.ascontiguousarray(potentials.T)

    def clamps(self, masks: Floats) -> Clamps:
        """From the diagnoses that each row allows, (diagnosis axis, rows)."""
        columns = self.graph.layout.columns
        clamps: Clamps = {}
        for readout, span in enumerate(columns.values(), len(self.readout_cliques) - len(columns)):
            clique = self.readout_cliques[readout]
            clamps[clique] = clamps.get(clique, 1.0) * masks[span][self._evidence_maps[readout][2]]
        return clamps

    def each_value(self, finding: int) -> Clamps:
        """A row for each true value of a finding."""
        _span, table, index = self._evidence_maps[finding]
        return {self.readout_cliques[finding]: table.T[index]}

    def marginals(self, beliefs: Floats) -> Floats:
        """From beliefs (entries, …) to (value axis x carried states, …)."""
        to_families, to_values = self.marginal_maps
        return to_values @ (to_families @ beliefs)

    @cached_property
    def _evidence_maps(self) -> list[tuple[slice, Floats, Ints]]:
        """For each readout: its clique's entries, its table, and that table's column for each entry."""
        columns = {scope: self.projection(clique, scope) for scope, clique in self._families.items()}
        return [(self.spans[self._families[scope]], table, columns[scope]) for scope, table in self.graph.readouts]

    @cached_property
    def marginal_maps(self) -> tuple[Any, Any]:
        """Two sparse matrices: from the cliques' entries to those of each group of families, and from there to values.

        A group's entry is a joint state of its variables and the carried one, if any entry of its clique has it.
        """
        graph, carried_states = self.graph, self.graph.size(self.carried)
        sums, families, entry_count = [], {}, 0
        for clique, joint, scopes in self._grouped_families():
            _, examples, group_entry = np.unique(self.projection(clique, joint), return_index=True, return_inverse=True)
            sums.append((entry_count + group_entry, np.arange(self.spans[clique].start, self.spans[clique].stop), 1.0))
            carried_state = self.projection(clique, self.carried)[examples]
            for scope in scopes:
                families[scope] = entry_count, self.projection(clique, scope)[examples], carried_state
            entry_count += len(examples)
        products, value_count = [], 0
        for scope, table in graph.readouts:
            first_entry, scope_state, carried_state = families[scope]
            value, entry = np.nonzero(table[:, scope_state])
            row = (value_count + value) * carried_states + carried_state[entry]
            products.append((row, first_entry + entry, table[value, scope_state[entry]]))
            value_count += len(table)
        to_families = sparse_matrix(sums, (entry_count, len(self.potentials)))
        return to_families, sparse_matrix(products, (value_count * carried_states, entry_count))

    def _grouped_families(self) -> Iterator[tuple[int, Scope, list[Scope]]]:
        """(clique, joint scope, readouts' scopes). Families share one pass over a clique while their joint is small."""
        size, by_clique = self.graph.size, defaultdict(list)
        terms = dict.fromkeys(self._families, 0.0)  # that are read from each entry of a family
        for scope, table in self.graph.readouts:
            terms[scope] += np.count_nonzero(table) / table.shape[1]
        for scope in sorted(self._families, key=size):
            by_clique[self._families[scope]].append(scope)
        for clique, scopes in by_clique.items():
            joint, group, group_terms = self.carried, list[Scope](), 0.0
            for scope in scopes:
                own, both = joined(self.carried, scope), joined(joint, scope)
                apart = size(joint) * group_terms + size(own) * terms[scope] + len(self.entries[clique])
                if group and size(both) * (group_terms + terms[scope]) > apart:
                    yield clique, joint, group
                    both, group, group_terms = own, [], 0.0
                joint, group, group_terms = both, [*group, scope], group_terms + terms[scope]
            yield clique, joint, group
