"""From records to the probability of each cause, and of a cause that the model does not have.

"Unexplained" is judged against a rival model in which findings occur independently, some of them more often than
usual. Its posterior is then one more column, and is watched by the same signals as the causes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, chunks, normalised
from engine.inference import Diagnoser
from engine.lazy import cached_property
from engine.outbreaks import constants
from engine.outbreaks.tallies import SUMS, tally
from engine.sampling import Given, sample_cases, sample_listed

ENTRIES = 2_000_000  # in any array that has a row for each record
_TALLIED_AT_ONCE = 250_000  # entries, to stay near the cache


@dataclass(frozen=True)
class Patterns:
    """Distinct records. `codes` is for `Diagnoser.batch_codes`; `choices` adds "one of these" answers by row."""

    codes: Ints
    choices: Mapping[int, Mapping[str, Sequence[str]]]


@dataclass(frozen=True)
class Scored:
    posteriors: Floats  # (records, causes)
    priors: Floats  # (records, causes), given each record's context
    misfit: Floats  # (records,): how much likelier the rival makes the record than the model does, in nats

    @property
    def unexplained(self) -> Floats:
        return _posterior(constants.UNEXPLAINED_PRIOR, self.misfit)

    @property
    def watched(self) -> Floats:
        """What the detector counts: (records, causes + 1), with "unexplained" last."""
        explained = 1 - _posterior(constants.DISCOUNT_PRIOR, self.misfit)
        return np.column_stack([self.posteriors * explained[:, None], self.unexplained])

    @property
    def watched_priors(self) -> Floats:
        return np.column_stack([self.priors, np.full(len(self.priors), constants.UNEXPLAINED_AT_FIRST)])

    def tally(self, rows: Ints, counts: Floats) -> Floats:
        """The tally, (SUMS, causes + 1), of the records at `rows`, each taken `counts` times."""
        total = np.zeros((SUMS, self.priors.shape[1] + 1))
        for some in chunks(len(rows), max(1, _TALLIED_AT_ONCE // total.size)):
            part = Scored(self.posteriors[rows[some]], self.priors[rows[some]], self.misfit[rows[some]])
            total += tally(part.watched, part.watched_priors, counts[some])
        return total


class Scorer:
    """`causes` are the (variable, state) pairs that are watched: every diagnosis that is not a healthy state."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        self.diagnoser = diagnoser
        network = diagnoser.network
        states = [(name, state) for name in diagnoser.diagnoses for state in network[name].states]
        self._disorders = np.flatnonzero([state not in diagnoser.normal.get(name, ()) for name, state in states])
        self.causes = [states[position] for position in self._disorders]
        self._is_context = np.isin(diagnoser.findings, list(diagnoser.context))
        self._sizes = np.array([len(network[name].states) for name in diagnoser.findings], dtype=np.intp)
        self._misattributions: dict[int, Floats] = {}
        # How many distinct records to score at once, so that a base of any size takes the same memory.
        self.chunk = max(1, ENTRIES // (len(diagnoser.findings) + 2 * len(self.causes)))

    def score(self, cases: Patterns) -> Scored:
        """The probability of each cause in each record, and how badly the model fits the record."""
        posteriors, priors, fit = self.probabilities(cases)
        if self.diagnoser.profiles:  # They give no chance of a record to set against the rival's.
            return Scored(posteriors, priors, np.full(len(fit), -np.inf))
        return Scored(posteriors, priors, self._rival_evidence(self.diagnoser.counted_codes(cases.codes)) - fit)

    def probabilities(self, cases: Patterns) -> tuple[Floats, Floats, Floats]:
        """Posteriors and priors, (records, causes), and each record's log probability given its context."""
        batch = self.diagnoser.batch_codes(cases.codes)
        posteriors = self._columns(batch)
        if cases.choices:
            answers = [{**self.answers(cases.codes[row]), **more} for row, more in cases.choices.items()]
            posteriors[list(cases.choices)] = self._columns(self.diagnoser.batch(answers))
        priors, context_evidence = self._given_context(cases.codes)
        return posteriors, priors, np.where(batch.conflicts, -np.inf, batch.log_evidence - context_evidence)

    def answers(self, codes: Ints) -> dict[str, Sequence[str]]:
        """One row of codes by name."""
        names, network = self.diagnoser.findings, self.diagnoser.network
        return {names[at]: (network[names[at]].states[codes[at]],) for at in np.flatnonzero(codes >= 0)}

    @cached_property
    def quiet(self) -> Floats:
        """What the detector counts for records sampled from the model: (records, causes + 1)."""
        return self._watched(self._sample)

    def misattribution(self, cause: int) -> Floats:
        """How far cases of one cause, given by its column, raise each soft count against its own: (causes + 1,)."""
        if cause == len(self.causes):
            return np.full(cause + 1, constants.MISATTRIBUTED_UNEXPLAINED)
        if cause not in self._misattributions:
            name, state = self.causes[cause]
            given = {name: self.diagnoser.network[name].index[state]}
            codes = self._drawn(len(self._sample) // 4, given)
            rise = self._watched(codes).mean(axis=0, dtype=np.float64) - self.quiet.mean(axis=0, dtype=np.float64)
            least = np.append([constants.LEAST_MISATTRIBUTED] * len(self.causes), constants.MISATTRIBUTED_UNEXPLAINED)
            self._misattributions[cause] = np.maximum(least, rise / max(rise[cause], 1e-3))
        return self._misattributions[cause]

    @cached_property
    def _sample(self) -> Ints:
        count = np.clip(ENTRIES // (len(self._sizes) + len(self.causes)), 400, 8000)
        return self._drawn(int(count))

    def _drawn(self, count: int, given: Given | None = None) -> Ints:
        if self.diagnoser.profiles:
            return sample_listed(self.diagnoser, count, np.random.default_rng(0), given)
        return sample_cases(self.diagnoser, count, np.random.default_rng(0), given=given).codes

    def _watched(self, codes: Ints) -> Floats:
        """In single precision, which halves what a base of thousands of causes holds."""
        watched: Floats = np.empty((len(codes), len(self.causes) + 1), dtype=np.dtype("f4"))
        for rows in chunks(len(codes), self.chunk):
            watched[rows] = self.score(Patterns(codes[rows], {})).watched
        return watched

    def _columns(self, posteriors: Mapping[str, Floats]) -> Floats:
        return np.concatenate([posteriors[name] for name in self.diagnoser.diagnoses], axis=1)[:, self._disorders]

    def _given_context(self, codes: Ints) -> tuple[Floats, Floats]:
        """Each record's priors, and the log probability of its context."""
        contexts, rows = np.unique(codes[:, self._is_context], axis=0, return_inverse=True)
        alone = np.full((len(contexts), codes.shape[1]), -1)
        alone[:, self._is_context] = contexts
        batch = self.diagnoser.batch_codes(alone)
        return self._columns(batch)[rows], np.where(batch.conflicts, 0.0, batch.log_evidence)[rows]

    @cached_property
    def _rival(self) -> Floats:
        """Log probabilities: (flattenings, findings, values)."""
        values = np.arange(self._sizes.max(initial=1))
        exists = values < self._sizes[:, None]
        counts = np.stack([(self._sample == value).sum(axis=0) for value in values], axis=1) + 0.5 * exists
        frequencies = normalised(counts ** np.array(constants.FLATTENINGS)[:, None, None])
        return np.log(frequencies, where=exists & ~self._is_context[:, None], out=np.zeros(frequencies.shape))

    def _rival_evidence(self, codes: Ints) -> Floats:
        each = np.zeros((len(self._rival), len(codes)))
        for value in range(self._rival.shape[2]):
            having = np.flatnonzero(self._sizes > value)
            each += self._rival[:, having, value] @ (codes == value)[:, having].T
        return np.logaddexp.reduce(each, axis=0) - np.log(len(each))


def _posterior(prior: float, log_ratio: Floats) -> Floats:
    return np.exp(-np.logaddexp(0.0, np.log((1 - prior) / prior) - log_ratio))
