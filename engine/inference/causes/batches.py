"""Many cases on a several-cause base at once.

One sparse product folds into the priors all that factorises. What is left of each case is a small graph of the links
that couple its causes, and these graphs are summed in lockstep.

With slips or explained tables a "no" couples its causes too, though *weakly*: two causes that are both present pay for
it once, and not twice. A full record has too many of those for any exact method. So each weak link is first folded in
as if its cause acted alone, and the case is done again with those opened at which two likely causes meet.
"""

from functools import cached_property
from typing import Any

import numpy as np
import scipy

from engine.arrays import Bools, Floats, Ints, log_of, sparse_matrix, summing_matrix
from engine.inference.algorithm import BatchBeliefs
from engine.inference.causes.coupling import OpenLinks, couple
from engine.inference.causes.two_layers import ReportedOutcomes, renormalised
from engine.inference.evidence_batch import EvidenceBatch

WORTH_A_BATCH = 16  # cases; fewer are quicker one by one
MAX_COMPONENT_WORK = 8_000_000  # entries passed over
_ENTRIES_AT_ONCE = 1_000_000  # of the priors and the open links, which bounds the memory
# A weak link is opened if it may move a probability by this much; by the next, where that costs too much; and so on.
_TOLERANCES = (1e-4, 1e-3, 1e-2, 1e-1)
_ESTIMATE_WORK = 2_000_000  # entries passed over for one component, which is too much in that sense
_LIKELY = 0.01  # the probability from which a cause may spare the others its findings' weak answers


class CaseBatch:
    """Each method takes the positions of some cases, writes their results into `beliefs`, and returns those undone."""

    def __init__(self, reported: ReportedOutcomes, cases: EvidenceBatch) -> None:
        self.layers = layers = reported.layers
        self.beliefs = BatchBeliefs.blank(layers.layout, len(cases))
        indicators, several = cases.indicators()
        used = np.flatnonzero(np.bincount(indicators.indices))
        self.indicators = indicators[:, used]  # (cases, answers)
        every = reported.every_answer + several
        self.effects = effects = reported.effects([every[answer] for answer in used.tolist()])
        self.weak_links = self._links_of(effects.weak)
        self.strong_links = self._links_of(effects.couples & ~effects.weak)
        answers, links = layers.links_of(effects.findings, effects.weak | ~effects.couples)
        _, parents, states = layers.priors.shape
        columns = layers.link_parents[links, None] + parents * np.arange(states)
        # (answers, states x parents)
        self.log_factors = sparse_matrix(
            [(answers[:, None], columns, effects.log_factors(layers, answers, links))], (len(used), states * parents)
        )
        self.log_factors.eliminate_zeros()

    def exactly(self, cases: Ints, max_work: float) -> Ints:
        return self._infer(cases, self.indicators[cases] @ (self.strong_links + self.weak_links), max_work)

    def approximately(self, cases: Ints) -> Ints:
        undone = self._infer(cases, self.indicators[cases] @ self.strong_links, MAX_COMPONENT_WORK)
        waiting = np.setdiff1d(cases, undone)
        self.beliefs.approximate[waiting] = True
        for tolerance in _TOLERANCES:
            if len(waiting):
                opened = self.indicators[waiting] @ self.strong_links + self._meetings(waiting, tolerance)
                waiting = self._infer(waiting, opened, _ESTIMATE_WORK)
        return undone

    def _links_of(self, chosen: Bools) -> Any:
        """(answers, links), holding the answer's number, counted from 1."""
        answers, links = self.layers.links_of(self.effects.findings, chosen)
        return sparse_matrix([(answers, links, answers + 1)], (len(chosen), len(self.layers.link_parents)))

    def _infer(self, cases: Ints, opened: Any, max_work: float) -> Ints:
        """`opened` is (cases, links), as `_links_of`. A case has a row for each context that it allows."""
        if not len(cases):
            return cases
        effects, context, indicators, undone = self.effects, self.layers.context, self.indicators[cases], []
        log_weights = (indicators @ effects.log_scales)[:, None] + context.log_prior
        log_weights += indicators[:, effects.of_context] @ effects.by_context
        rows = np.maximum((log_weights > -np.inf).sum(axis=1), 1)
        entries = rows * (self.log_factors.shape[1] + 4 * np.diff(opened.indptr))
        breaks = (np.flatnonzero(np.diff(entries.cumsum() // _ENTRIES_AT_ONCE)) + 1).tolist()
        for some in map(slice, [0, *breaks], [*breaks, len(cases)]):
            posteriors, log_evidence, done = self._rows(indicators[some], opened[some], log_weights[some], max_work)
            self.beliefs.write(cases[some][done], (posteriors[done], log_evidence[done]))
            undone.append(cases[some][~done])
        return np.concatenate(undone)

    def _rows(self, indicators: Any, opened: Any, log_weights: Floats, max_work: float) -> tuple[Floats, Floats, Bools]:
        layers, count = self.layers, len(log_weights)
        (owners, contexts), (_, parents, states) = np.nonzero(log_weights > -np.inf), layers.priors.shape
        links = OpenLinks.of(layers, opened[owners])
        log_factors = (indicators @ self.log_factors).toarray()[owners].reshape(len(owners), states, parents)
        logs = np.ascontiguousarray((self._log_priors[contexts] + log_factors).swapaxes(0, 1))
        weak = self.effects.weak[links.answers]
        folded = self.effects.log_factors(layers, links.answers[weak], links.links[weak])
        for own, factors in zip(logs, folded.T, strict=True):
            np.subtract.at(own.ravel(), links.causes[weak], factors)
        log_totals, priors, _ = renormalised(np.moveaxis(logs, 0, 2))
        beliefs = np.ascontiguousarray(np.moveaxis(priors, 2, 0))
        log_likelihoods, done = couple(layers, self.effects, links, beliefs, max_work)

        log_rows, log_evidence = log_weights[owners, contexts] + log_totals + log_likelihoods, np.full(count, -np.inf)
        np.logaddexp.at(log_evidence, owners, log_rows)
        shares = np.exp(log_rows - np.where(log_evidence > -np.inf, log_evidence, 0)[owners])
        by_row = beliefs[layers.columns % states, :, layers.columns // states].T
        posteriors = (summing_matrix(owners, count) * shares) @ by_row
        return posteriors, log_evidence, np.bincount(owners[~done & (log_totals > -np.inf)], minlength=count) == 0

    def _meetings(self, cases: Ints, tolerance: float) -> Any:
        """The weak links that are worth opening, judged by the cases' present posteriors. As `_links_of`."""
        layers, effects, indicators = self.layers, self.effects, self.indicators[cases]
        weak = indicators.multiply(effects.weak).tocsr()
        answers = (weak.multiply(np.arange(1, len(effects.weak) + 1)) @ self._findings).toarray().astype(np.intp)
        # A cause that is folded in too low, since a likely one would spare it several answers, must not be missed.
        posteriors = self.beliefs.posteriors[cases]
        likely = scipy.sparse.csr_array(posteriors * (posteriors > _LIKELY)) @ self._acting
        covered = likely @ self._to_findings + scipy.sparse.csr_array(answers * self._context_acts) > 0
        spared = (weak.multiply(covered @ self._findings.T) @ self.log_factors[:, self._columns]).toarray()
        hopes = np.exp(np.minimum(log_of(posteriors) - spared, 0))
        # Of two causes that meet, the likelier must act as things stand, or every doubt would open every link.
        at_best = scipy.sparse.csr_array(hopes * (hopes > tolerance)) @ self._acting
        now = scipy.sparse.csr_array(posteriors * (hopes > tolerance)) @ self._acting
        meetings = (self._meeting(at_best, now) + self._meeting(now, at_best) > tolerance).tocoo()
        numbers = answers[meetings.row, layers.link_findings[meetings.col]]
        opened = sparse_matrix([(meetings.row, meetings.col, numbers)], meetings.shape)
        return opened + (weak @ self.weak_links).multiply(self._is_context_link) if self._context_acts.any() else opened

    def _meeting(self, acts: Any, other_acts: Any) -> Any:
        """From chances that causes act, (cases, links): the chance that one does, and another on the same finding."""
        findings, met = self.layers.link_findings, acts.tocoo()
        totals = (other_acts @ self._to_findings).toarray() + self._context_acts
        met.data = met.data * totals[met.row, findings[met.col]]
        return met.tocsr() - acts.multiply(other_acts)

    @cached_property
    def _to_findings(self) -> Any:
        """(links, findings)"""
        return summing_matrix(self.layers.link_findings, len(self.layers.levels)).T

    @cached_property
    def _log_priors(self) -> Floats:
        return log_of(self.layers.priors).swapaxes(1, 2)

    @cached_property
    def _findings(self) -> Any:
        """(answers, findings)"""
        return summing_matrix(self.effects.findings, len(self.layers.levels)).T

    @cached_property
    def _columns(self) -> Ints:
        """Where the diagnosis axis lies among the flattened (states, parents)."""
        _, parents, states = self.layers.priors.shape
        return self.layers.columns % states * parents + self.layers.columns // states

    @cached_property
    def _acting(self) -> Any:
        """The chance that a diagnosis acts through a link: (diagnosis axis, links)."""
        layers, (_, parents, states) = self.layers, self.layers.priors.shape
        rows, links = layers.link_parents[:, None] * states + np.arange(states), np.arange(len(layers.link_parents))
        acting = sparse_matrix([(rows, links[:, None], 1 - layers.strengths[:, :, 0])], (parents * states, len(links)))
        acting.eliminate_zeros()
        return acting[layers.columns]

    @cached_property
    def _is_context_link(self) -> Bools:
        return self.layers.link_parents >= len(self.layers.layout.diagnoses)

    @cached_property
    def _context_acts(self) -> Ints:
        """For each finding, how many context variables act on it directly. Their links are always opened."""
        return np.bincount(self.layers.link_findings[self._is_context_link], minlength=len(self.layers.levels))
