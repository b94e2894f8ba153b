"""Loopy belief propagation, for networks too wide for exact inference (Murphy, Weiss and Jordan 1999)."""

import math
from collections.abc import Callable

import numpy as np

from engine.arrays import Floats, chunks, log_of, plogp, sparse_matrix
from engine.inference.algorithm import Algorithm, BatchBeliefs, Beliefs, information
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.factors import Factorisation
from engine.inference.potentials import CliquePotentials, maximal
from engine.lazy import cached_property

MAX_ROUNDS = 300  # messages that have not settled by then are oscillating
TOLERANCE = 1e-7  # the change in a message at which it has settled
_UNDAMPED_ROUNDS = 25  # Damping slows convergence, so it is kept for messages that swing.
_FLOOR = 1e-30  # Messages are divided out again, so they are never quite zero.
_ENTRIES_AT_ONCE = 500_000  # entries x rows, to stay near the cache


class Segments:
    """An axis made of consecutive runs, such as the entries of each table."""

    def __init__(self, lengths: list[int]) -> None:
        self.lengths, self.starts = np.array(lengths), np.cumsum([0, *lengths[:-1]])
        owners = np.arange(len(lengths)).repeat(lengths)
        self.sums = sparse_matrix([(owners, np.arange(len(owners)), 1)], (len(lengths), len(owners)))

    def normalised(self, weights: Floats) -> Floats:
        totals = self.sums @ weights
        return weights / np.where(totals > 0, totals, 1).repeat(self.lengths, axis=0)

    def softmax(self, logs: Floats) -> Floats:
        peaks = np.maximum.reduceat(logs, self.starts)
        return self.normalised(np.exp(logs - np.where(peaks > -np.inf, peaks, 0).repeat(self.lengths, axis=0)))


class FactorGraph:
    """All messages between tables and variables are one array (states of every edge, rows), and move together."""

    def __init__(self, graph: Factorisation) -> None:
        whole = CliquePotentials(graph, maximal(graph.scopes()), ())
        possible = [np.flatnonzero(whole.potentials[span]) for span in whole.spans]
        self.cliques = cliques = CliquePotentials(graph, whole.scopes, (), possible)
        edges = [(clique, variable) for clique, scope in enumerate(cliques.scopes) for variable in scope]
        linked = {variable for _, variable in edges}
        sizes = [size if variable in linked else 1 for variable, size in enumerate(graph.sizes)]
        self.tables, self.variables = Segments(list(map(len, possible))), Segments(sizes)
        self.edges = Segments([graph.sizes[variable] for _, variable in edges])
        self.state_of = np.concatenate([self.variables.starts[v] + np.arange(graph.sizes[v]) for _, v in edges])
        count = len(self.state_of)
        incidence = [
            (
                start + cliques.projection(clique, (variable,)),
                np.arange(cliques.spans[clique].start, cliques.spans[clique].stop),
                1,
            )
            for start, (clique, variable) in zip(self.edges.starts, edges, strict=True)
        ]
        self.to_edges = sparse_matrix(incidence, (count, len(cliques.potentials)))
        self.to_entries = self.to_edges.T.tocsr()
        self.to_states = sparse_matrix([(self.state_of, np.arange(count), 1)], (sum(sizes), count))
        self.rows_at_once = max(1, _ENTRIES_AT_ONCE // len(cliques.potentials))

    def pruned(self, log_potentials: Floats) -> Floats:
        """Rules out the entries that other tables' zeros rule out. This finds most impossible answers, not all."""
        alive = log_potentials > -np.inf
        while True:
            excluded = self.to_states @ (self.to_edges @ alive == 0)
            still = alive & (self.to_entries @ excluded[self.state_of] == 0)
            if (still == alive).all():
                return np.where(alive, log_potentials, -np.inf)
            alive = still

    def propagate(self, log_potentials: Floats) -> tuple[Floats, Floats]:
        """From (entries, rows): each table's beliefs, and for each row Bethe's estimate of the log evidence.

        A row drops out once it has settled, and one that is plainly impossible never starts. Its beliefs are all zero.
        """
        log_potentials = self.pruned(log_potentials)
        beliefs = np.zeros_like(log_potentials)
        log_states = np.zeros((self.to_states.shape[0], log_potentials.shape[1]))
        rows = np.flatnonzero((self.tables.sums @ (log_potentials > -np.inf)).all(axis=0))
        moving = log_potentials.take(rows, axis=1)
        inward = outward = np.ones((len(self.state_of), len(rows)))
        for turn in range(MAX_ROUNDS):
            if not len(rows):
                break
            of_tables = self.tables.softmax(moving + self.to_entries @ np.log(inward))
            before, outward = outward, self.edges.normalised(self.to_edges @ of_tables / inward) + _FLOOR
            if turn >= _UNDAMPED_ROUNDS:
                outward = (before + outward) / 2
            log_outward = np.log(outward)
            of_states = self.to_states @ log_outward
            before, inward = inward, self.edges.softmax(of_states[self.state_of] - log_outward) + _FLOOR
            done = (abs(inward - before).max(axis=0) < TOLERANCE) | (turn == MAX_ROUNDS - 1)
            if done.any():
                beliefs[:, rows[done]], log_states[:, rows[done]] = of_tables[:, done], of_states[:, done]
                rows = rows[~done]
                moving, inward, outward = (part.compress(~done, axis=1) for part in (moving, inward, outward))
        return beliefs, self._bethe(log_potentials, beliefs, self.variables.softmax(log_states))

    def _bethe(self, log_potentials: Floats, beliefs: Floats, states: Floats) -> Floats:
        energy = (beliefs * np.where(beliefs > 0, log_potentials, 0)).sum(axis=0)
        bits = plogp(states.T[:, self.state_of]) - plogp(states.T) - plogp(beliefs.T)
        return np.where((self.tables.sums @ beliefs).all(axis=0), energy + bits * math.log(2), -np.inf)


class LoopyPropagation(Algorithm):
    structure: FactorGraph
    approximate = True

    def infer(self, evidence: Evidence) -> Beliefs | None:
        values, log_evidence = self._values([evidence])
        return (
            None if log_evidence[0] == -np.inf else LoopyBeliefs(self, evidence, values[:, 0], float(log_evidence[0]))
        )

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        beliefs = BatchBeliefs.blank(self.layout, len(cases))
        for rows in chunks(len(cases), self.structure.rows_at_once):
            values, log_evidence = self._values([cases.evidence(row) for row in range(rows.start, rows.stop)])
            beliefs.write(rows, (values[self.layout.first_diagnosis :].T, log_evidence, True))
        return beliefs

    def restricted(self, evidence: Evidence) -> Callable[[Floats], Floats]:
        return lambda masks: self.clamped(evidence, masks)[self.layout.first_diagnosis :]

    def clamped(self, evidence: Evidence, masks: Floats) -> Floats:
        """(value axis, masks): the marginals when only the diagnoses in each mask are allowed."""
        cliques, parts = self.structure.cliques, []
        with_evidence = cliques.logs_with_evidence([evidence], self.observation)
        for rows in chunks(masks.shape[1], self.structure.rows_at_once):
            log_potentials = with_evidence.repeat(rows.stop - rows.start, axis=1)
            for clique, clamp in cliques.clamps(masks[:, rows]).items():
                log_potentials[cliques.spans[clique]] += log_of(clamp)
            parts.append(cliques.marginals(self.structure.propagate(log_potentials)[0]))
        return np.hstack(parts)

    def _values(self, all_evidence: list[Evidence]) -> tuple[Floats, Floats]:
        cliques = self.structure.cliques
        log_potentials = cliques.logs_with_evidence(all_evidence, self.observation)
        beliefs, log_evidence = self.structure.propagate(log_potentials)
        return cliques.marginals(beliefs), log_evidence


class LoopyBeliefs(Beliefs):
    approximate = True
    exact_gains = False

    def __init__(self, algorithm: LoopyPropagation, evidence: Evidence, values: Floats, log_evidence: float) -> None:
        super().__init__(algorithm.observation, values[algorithm.layout.first_diagnosis :], log_evidence)
        self.algorithm, self.evidence, self.values = algorithm, evidence, values

    def marginal(self, name: str) -> Floats:
        return self.values[self.layout.spans[name]]

    def true_joint(self, name: str) -> Floats:
        return self._joints[self.layout.spans[name]]

    def given(self, column: int | None) -> Floats:
        return self.values if column is None else self._given_each[:, column]

    def gains(self) -> Floats:
        reported = self.observation.reported(self._joints[: self.layout.value_count], self.posteriors)
        return information(self.layout, reported, self.posteriors)

    @cached_property
    def _joints(self) -> Floats:
        return self._given_each * self.posteriors

    @cached_property
    def _given_each(self) -> Floats:
        """One further propagation for each diagnosis, with that diagnosis clamped."""
        layout = self.layout
        masks = np.ones((layout.column_count, layout.column_count))
        for columns in layout.columns.values():
            masks[columns, columns] = np.eye(columns.stop - columns.start)
        given = self.algorithm.clamped(self.evidence, masks)
        # A clamp can reveal that its diagnosis is impossible, and it then tells nothing about the findings.
        possible = np.add.reduceat(given, [span.start for span in layout.spans.values()]).all(axis=0)
        return np.where(possible, given, self.values[:, None])
