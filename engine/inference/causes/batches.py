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
from engine.inference.causes.two_layers import ReportedOutcomes, renormalised
from engine.inference.evidence_batch import EvidenceBatch
from engine.lazy import cached_property

WORTH_A_BATCH = 16  # cases; fewer are quicker one by one
MAX_COMPONENT_WORK = 8_000_000  # entries passed over
# The same for the folded model. Beyond the first, the search alone is quicker and as close, while its visits last.
_MAX_FOLDED_WORK = (50_000, MAX_COMPONENT_WORK)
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
        undone = cases
        for max_work in _MAX_FOLDED_WORK:
            undone = self._infer(undone, self.strong_links, max_work, folded=True)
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
            posteriors, possible = np.moveaxis(beliefs, 0, 2), np.flatnonzero(log_totals > -np.inf)
            posteriors[~done], log_likelihoods[~done] = priors[~done], 0
            for rows in (possible[some] for some in chunks(len(possible), ROWS_AT_ONCE)):
                own = indicators[owners[rows]], priors[rows], log_likelihoods[rows], done[rows]
                posteriors[rows], log_means, done[rows] = Meetings(self._situations, *own).revised(posteriors[rows])
                log_likelihoods[rows] += log_means

        log_rows, log_evidence = log_weights[owners, contexts] + log_totals + log_likelihoods, np.full(count, -np.inf)
        np.logaddexp.at(log_evidence, owners, log_rows)
        shares = np.exp(log_rows - np.where(log_evidence > -np.inf, log_evidence, 0)[owners])
        by_row = beliefs[layers.columns % states, :, layers.columns // states].T
        posteriors = (summing_matrix(owners, count) * shares) @ by_row
        return posteriors, log_evidence, np.bincount(owners[~done & (log_totals > -np.inf)], minlength=count) == 0

    @cached_property
    def _situations(self) -> Situations:
        return Situations(self.layers, self.effects)

    @cached_property
    def _log_priors(self) -> Floats:
        return log_of(self.layers.priors).swapaxes(1, 2)
