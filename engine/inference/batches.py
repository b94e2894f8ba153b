"""Exact posteriors of many cases on any network, with the cases along the last axis of every factor.

Three things shrink the work. What no answer depends on is pruned. Variables at the heart of large cliques are cut
out. And the fringes of the network become look-ups.
"""

import math
from collections.abc import Iterator

import numpy as np

from engine.arrays import SAFE_TOTAL, TINY, Bools, Floats, Ints, chunks, log_of
from engine.inference.algorithm import BatchBeliefs
from engine.inference.conditioning import PossibleDiagnoses, cutset, cuttable, without
from engine.inference.contraction import Contraction
from engine.inference.evidence_batch import Codes, EvidenceBatch
from engine.inference.factors import Factorisation, Scope
from engine.inference.lookups import Lookup, folded
from engine.inference.observation import ObservationModel
from engine.inference.ordering import MAX_ENTRIES, Elimination, eliminate, ending_at
from engine.inference.products import ROW

_MAX_PATTERNS = 512  # of answers in one look-up; more cost longer to fill than they save
_ENTRIES_AT_ONCE = 10_000_000  # clique entries x rows, to stay near the processor's cache
_ROWS_AT_ONCE = (64, 2048)  # fewer make NumPy's inner loop short, and more gain nothing
_MAX_CODES_AT_ONCE = 8_000_000  # rows x findings, which bounds the memory of cases spread over rows
_WORTH_CONDITIONING = 0.4  # the share of diagnoses that a case leaves possible
_SAMPLED = 200  # cases, enough to estimate that share


class BatchPlan:
    """Made for the findings that some cases answer. It then serves any cases that answer no others."""

    def __init__(
        self,
        graph: Factorisation,
        elimination: Elimination,
        observation: ObservationModel,
        cases: EvidenceBatch,
        possible_diagnoses: PossibleDiagnoses | None,
    ) -> None:
        self.graph, self.layout = graph, graph.layout
        rates = (cases.codes >= 0).mean(axis=0)
        self.rates, self.case_count = rates, len(cases)
        self.several = {finding: dict(known) for finding, known in cases.several.items()}
        self.possible_diagnoses = (
            possible_diagnoses
            if possible_diagnoses and possible_diagnoses.possible(cases.codes[:_SAMPLED]).mean() < _WORTH_CONDITIONING
            else None
        )
        diagnoses = [readout.scope for readout in graph.readouts[-len(self.layout.diagnoses) :]]
        lookups = [self._likelihoods(cases, observation, finding) for finding in np.flatnonzero(rates).tolist()]
        lookups += _ancestry(graph, [*diagnoses, *(lookup.scope for lookup in lookups)])
        if self.possible_diagnoses:  # The diagnosis is then coded like one more finding.
            lookups = [lookup.observing({diagnoses[0][0]: len(rates)}) for lookup in lookups]
            elimination, diagnoses = without(graph, elimination, diagnoses[0][0]), [()]
        self.cut, elimination = self._cut([lookup.scope for lookup in lookups], elimination, observation, rates)
        lookups = [lookup.observing(self.cut) for lookup in lookups if not set(lookup.findings) & {*self.cut.values()}]
        keep = {variable for scope in diagnoses for variable in scope}
        patterns = min(_MAX_PATTERNS, len(cases) // 4) * (
            self.possible_diagnoses.size // 4 + 1 if self.possible_diagnoses else 1
        )
        self.lookups = folded(lookups, elimination, keep, patterns)
        # A factor of ones for each diagnosis variable: the total's gradient with respect to it is the posterior.
        self.indicator_shapes = [graph.shape(scope) for scope in diagnoses]
        scopes = [(*scope, ROW) for scope in diagnoses]
        scopes += [(*lookup.scope, ROW) if lookup.findings else lookup.scope for lookup in self.lookups]
        self.rows_at_once = _rows_at_once(elimination.entries + 1)
        order = ending_at(elimination, keep, graph.sizes).order
        runs = len(cases) / self.rows_at_once
        self.contraction = Contraction(scopes, graph.sizes, order, range(len(diagnoses)), self.rows_at_once, runs)

    def serves(self, cases: EvidenceBatch) -> bool:
        """Whether it is right for these cases, and was not made for far fewer, or for far fuller ones."""
        rates, cut = (cases.codes >= 0).mean(axis=0), list(self.cut.values())
        return (
            len(cases) <= 4 * self.case_count
            and all(self.several.get(finding) == known for finding, known in cases.several.items())
            and not rates[self.rates == 0].any()
            and (self.rates - rates)[cut].sum() < 1
        )

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        """Cases whose probability may have underflowed are done again in logarithms."""
        beliefs = self._infer_batch(cases.codes, in_logs=False)
        if (doubtful := beliefs.log_evidence < math.log(SAFE_TOTAL)).any():
            beliefs.write(doubtful, self._infer_batch(cases.codes[doubtful], in_logs=True))
        return beliefs

    def _infer_batch(self, codes: Codes, in_logs: bool) -> BatchBeliefs:
        layout, cut = self.layout, list(self.cut.values())
        beliefs = BatchBeliefs.blank(layout, len(codes))
        possible = (
            self.possible_diagnoses.possible(codes)
            if self.possible_diagnoses
            else np.ones((len(codes), 1), dtype=np.bool_)
        )
        counts = np.where(codes[:, cut] < 0, layout.sizes[cut], 1).prod(axis=1) * possible.sum(axis=1)
        breaks = np.flatnonzero(np.diff(counts.cumsum() * len(layout.findings) // _MAX_CODES_AT_ONCE)) + 1
        for some in map(slice, [0, *breaks], [*breaks, len(codes)]):
            owners, fixed = self._rows(codes[some], possible[some])
            parts = [self._contract(positions, in_logs) for positions in self._positions(codes[some], owners, fixed)]
            posteriors, log_totals = map(np.hstack, zip(*parts, strict=True))
            if cut or self.possible_diagnoses:
                posteriors, log_totals = self._pooled(posteriors, log_totals, owners, fixed[0])
            beliefs.write(some, (posteriors.T, log_totals))
        return beliefs

    def _likelihoods(self, cases: EvidenceBatch, observation: ObservationModel, finding: int) -> Lookup:
        scope, table = self.graph.readouts[finding]
        values = table.T @ cases.likelihoods(observation, finding)
        values[:, 0] = 1
        return Lookup(scope, (finding,), values.reshape(*self.graph.shape(scope), -1))

    def _cut(
        self, scopes: list[Scope], elimination: Elimination, observation: ObservationModel, rates: Floats
    ) -> tuple[dict[int, int], Elimination]:
        """The variables to cut, with their findings."""
        graph = self.graph
        able = {v: f for f, v in cuttable(graph, observation).items() if rates[f] and f not in self.several}
        rows_each = {variable: rates[f] + (1 - rates[f]) * graph.sizes[variable] for variable, f in able.items()}
        cut, elimination = cutset(graph, scopes, _improved(graph, scopes, elimination), rows_each, self.case_count)
        if cut:
            elimination = _improved(graph, [tuple(v for v in scope if v not in cut) for scope in scopes], elimination)
        return {variable: able[variable] for variable in cut}, elimination

    def _rows(self, codes: Codes, possible: Bools) -> tuple[Ints, Ints]:
        """Each row's case, and what the row fixes: (the diagnosis and then the cut findings, rows)."""
        owners, states = np.nonzero(possible)
        fixed = states[None]
        for finding in self.cut.values():
            given = codes[owners, finding]
            counts = np.where(given < 0, self.layout.sizes[finding], 1)
            nth = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
            fixed = np.vstack([fixed.repeat(counts, axis=1), given.clip(min=0).repeat(counts) + nth])
            owners = owners.repeat(counts)
        return owners, fixed

    def _positions(self, codes: Codes, owners: Ints, fixed: Ints) -> Iterator[Codes]:
        """Positions on the look-ups' axes, (findings and then the diagnosis, rows), a cacheful of rows at a time."""
        by_finding = np.zeros((codes.shape[1] + 1, len(codes)), dtype=np.int32)
        np.add(codes.T, 1, out=by_finding[:-1])
        for rows in chunks(len(owners), self.rows_at_once):
            positions = by_finding[:, rows] if len(owners) == len(codes) else by_finding.take(owners[rows], axis=1)
            positions[[-1, *self.cut.values()]] = fixed[:, rows]
            yield positions

    def _contract(self, positions: Codes, in_logs: bool) -> tuple[Floats, Floats]:
        """Posteriors (diagnosis axis, rows) and log totals."""
        factors = self._factors(positions)
        totals, gradients = self.contraction.run(list(map(log_of, factors)) if in_logs else factors, in_logs)
        if in_logs:
            return np.exp(np.vstack(gradients) - np.where(totals > -np.inf, totals, 0)), totals
        return np.vstack(gradients) / np.maximum(totals, TINY), log_of(totals)

    def _pooled(self, posteriors: Floats, log_totals: Floats, owners: Ints, states: Ints) -> tuple[Floats, Floats]:
        """From rows back to cases."""
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        log_evidence = np.logaddexp.reduceat(log_totals, starts)
        shares = np.exp(log_totals - np.where(log_evidence > -np.inf, log_evidence, 0)[owners])
        if self.possible_diagnoses:
            cells = np.bincount(
                owners * self.possible_diagnoses.size + states, shares, len(starts) * self.possible_diagnoses.size
            )
            return np.asarray(cells, dtype=np.float64).reshape(len(starts), -1).T, log_evidence
        return np.add.reduceat(posteriors * shares, starts, axis=1), log_evidence

    def _factors(self, codes: Codes) -> list[Floats]:
        indicator_shapes = [np.ones((*shape, codes.shape[1])) for shape in self.indicator_shapes]
        return indicator_shapes + [lookup.for_cases(codes) for lookup in self.lookups]


def _improved(graph: Factorisation, scopes: list[Scope], elimination: Elimination) -> Elimination:
    """The order was found for the whole graph. What is left of it may have one that halves the work."""
    fresh = eliminate(scopes, graph.sizes, tries=2)
    return fresh if fresh and fresh.entries < elimination.entries else elimination


def _rows_at_once(entries: int) -> int:
    """Few enough to stay near the cache, but where memory allows, enough for a long inner loop."""
    return max(1, min(int(np.clip(_ENTRIES_AT_ONCE // entries, *_ROWS_AT_ONCE)), MAX_ENTRIES // (2 * entries)))


def _ancestry(graph: Factorisation, scopes: list[Scope]) -> list[Lookup]:
    """The tables of these scopes' variables and of their ancestors. All others sum to 1."""
    tables = {factor.scope[-1]: factor for factor in graph.factors}
    waiting, found = [variable for scope in scopes for variable in scope], {}
    while waiting:
        if (variable := waiting.pop()) not in found:
            found[variable] = Lookup(tables[variable].scope, (), tables[variable].values)
            waiting += tables[variable].scope
    return list(found.values())
