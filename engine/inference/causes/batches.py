"""Many cases on a several-cause base at once.

One sparse product folds into the priors all that factorises. What is left of each case is a small graph of the links
that couple its causes, and these graphs are summed in lockstep.

With slips or explained tables a "no" couples its causes too, though *weakly*: two causes that are both present pay for
it once, and not twice. A full record has too many of those for any exact method. So each weak link is folded in as if
its cause acted alone, and `meetings.py` corrects the result.
"""

from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints, chunks, log_of, sparse_matrix, summing_matrix
from engine.inference.algorithm import BatchBeliefs
from engine.inference.causes.coupling import OpenLinks, couple
from engine.inference.causes.meetings import ROWS_AT_ONCE, Meetings
from engine.inference.causes.situations import Situations
from engine.inference.causes.sweep import Sweep
from engine.inference.causes.two_layers import ReportedOutcomes, renormalised
from engine.inference.evidence_batch import EvidenceBatch
from engine.lazy import cached_property

WORTH_A_BATCH = 16  # cases; fewer are quicker one by one
MAX_COMPONENT_WORK = 8_000_000  # entries passed over
# For the folded model: beyond the first the sweep is quicker than the lockstep, and beyond the second the beam is.
_MAX_FOLDED_WORK, _MAX_SWEEP_WORK = 2_000_000, 50_000_000
_ENTRIES_AT_ONCE = 1_000_000  # of the priors and the open links, which bounds the memory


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
        return self._infer(cases, self.strong_links + self.weak_links, max_work, folded=False)

    def approximately(self, cases: Ints) -> Ints:
        undone = self._infer(cases, self.strong_links, _MAX_FOLDED_WORK, folded=True)
        self.beliefs.approximate[np.setdiff1d(cases, undone)] = True
        return undone

    def _links_of(self, chosen: Bools) -> Any:
        """(answers, links), holding the answer's number, counted from 1."""
        answers, links = self.layers.links_of(self.effects.findings, chosen)
        return sparse_matrix([(answers, links, answers + 1)], (len(chosen), len(self.layers.link_parents)))

    def _infer(self, cases: Ints, links: Any, max_work: float, folded: bool) -> Ints:
        """`links` are those to open, as `_links_of`. A case has a row for each context that it allows."""
        if not len(cases):
            return cases
        effects, context, indicators, undone = self.effects, self.layers.context, self.indicators[cases], []
        opened = indicators @ links
        log_weights = (indicators @ effects.log_scales)[:, None] + context.log_prior
        log_weights += indicators[:, effects.of_context] @ effects.by_context
        rows = np.maximum((log_weights > -np.inf).sum(axis=1), 1)
        entries = rows * (self.log_factors.shape[1] + 4 * np.diff(opened.indptr))
        breaks = (np.flatnonzero(np.diff(entries.cumsum() // _ENTRIES_AT_ONCE)) + 1).tolist()
        for some in map(slice, [0, *breaks], [*breaks, len(cases)]):
            posteriors, log_evidence, done = self._rows(
                indicators[some], opened[some], log_weights[some], max_work, folded
            )
            self.beliefs.write(cases[some][done], (posteriors[done], log_evidence[done]))
            undone.append(cases[some][~done])
        return np.concatenate(undone)

    def _rows(
        self, indicators: Any, opened: Any, log_weights: Floats, max_work: float, folded: bool
    ) -> tuple[Floats, Floats, Bools]:
        layers, count = self.layers, len(log_weights)
        (owners, contexts), (_, parents, states) = np.nonzero(log_weights > -np.inf), layers.priors.shape
        links = OpenLinks.of(layers, opened[owners])
        log_factors = (indicators @ self.log_factors).toarray()[owners].reshape(len(owners), states, parents)
        logs = np.ascontiguousarray((self._log_priors[contexts] + log_factors).swapaxes(0, 1))
        weak = self.effects.weak[links.answers]
        unfolded = self.effects.log_factors(layers, links.answers[weak], links.links[weak])
        for own, factors in zip(logs, unfolded.T, strict=True):
            np.subtract.at(own.ravel(), links.causes[weak], factors)
        log_totals, priors, _ = renormalised(np.moveaxis(logs, 0, 2))
        beliefs = np.moveaxis(priors, 2, 0).copy()
        log_likelihoods, done = couple(layers, self.effects, links, beliefs, max_work)
        if folded:
            self._unfold(
                indicators[owners], priors, np.moveaxis(beliefs, 0, 2), log_likelihoods, log_totals > -np.inf, done
            )

        log_rows, log_evidence = log_weights[owners, contexts] + log_totals + log_likelihoods, np.full(count, -np.inf)
        np.logaddexp.at(log_evidence, owners, log_rows)
        shares = np.exp(log_rows - np.where(log_evidence > -np.inf, log_evidence, 0)[owners])
        by_row = beliefs[layers.columns % states, :, layers.columns // states].T
        posteriors = (summing_matrix(owners, count) * shares) @ by_row
        return posteriors, log_evidence, np.bincount(owners[~done & (log_totals > -np.inf)], minlength=count) == 0

    def _unfold(
        self, indicators: Any, priors: Floats, posteriors: Floats, log_likelihoods: Floats, possible: Bools, done: Bools
    ) -> None:
        """From the folded model's results to the true one's, in place. Rows that were left undone are swept first."""
        effects, is_strong = self.effects, self.effects.couples & ~self.effects.weak
        for row in np.flatnonzero(possible & ~done).tolist():
            answers = indicators.indices[indicators.indptr[row] : indicators.indptr[row + 1]]
            strong = answers[is_strong[answers]]
            sweep = Sweep(list(map(self.layers.coupling, effects.findings[strong], effects.likelihoods[strong])))
            if sweep.feasible and sweep.work <= _MAX_SWEEP_WORK:
                (log_likelihoods[row],), (posteriors[row],) = sweep.run(priors[row, None])
                done[row] = True
        summed = np.flatnonzero(possible & done & (log_likelihoods > -np.inf))
        for rows in (summed[some] for some in chunks(len(summed), ROWS_AT_ONCE)):
            meetings = Meetings(self._situations, indicators[rows], priors[rows], log_likelihoods[rows])
            posteriors[rows], log_means = meetings.revised(posteriors[rows])
            log_likelihoods[rows] += log_means

    @cached_property
    def _situations(self) -> Situations:
        return Situations(self.layers, self.effects)

    @cached_property
    def _log_priors(self) -> Floats:
        return log_of(self.layers.priors).swapaxes(1, 2)
