"""From records to the probability of each cause, and of a cause that the model does not have.

"Unexplained" is judged against a rival model in which findings occur independently, some of them more often than
usual. Its posterior is then one more column, and is watched by the same signals as the causes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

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
    """With thousands of causes, all that has their shape but the posteriors is for a few records at a time."""

    posteriors: Floats  # (records, causes)
    context_priors: Floats  # (distinct contexts, causes)
    contexts: Ints  # (records,)
    misfit: Floats  # (records,): how much likelier the rival makes the record than the model does, in nats

    @property
    def priors(self) -> Floats:
        """(records, causes), given each record's context."""
        return self.context_priors[self.contexts]

    @property
    def unexplained(self) -> Floats:
        return _posterior(constants.UNEXPLAINED_PRIOR, self.misfit)

    @property
    def watched(self) -> Floats:
        """What the detector counts: (records, causes + 1), with "unexplained" last."""
        return np.column_stack([self.posteriors * self._explained[:, None], self.unexplained])

    def watched_column(self, column: int) -> Floats:
        return self.unexplained if column == self.posteriors.shape[1] else self.posteriors[:, column] * self._explained

    @property
    def watched_priors(self) -> Floats:
        return np.column_stack([self.priors, np.full(len(self.contexts), constants.UNEXPLAINED_AT_FIRST)])

    def by_context(self, counts: Floats) -> Floats:
        """From a count for each record to one for each context."""
        return np.bincount(self.contexts, counts, len(self.context_priors)).astype(np.float64)

    def parts(self, rows: Ints) -> Iterator[tuple[slice, "Scored"]]:
        """The records at `rows`, a few at a time, each time with their places among those."""
        for some in chunks(len(rows), max(1, _TALLIED_AT_ONCE // (SUMS * (self.posteriors.shape[1] + 1)))):
            own = rows[some]
            yield some, Scored(self.posteriors[own], self.context_priors, self.contexts[own], self.misfit[own])

    def tally(self, rows: Ints, counts: Floats) -> Floats:
        """The tally, (SUMS, causes + 1), of the records at `rows`, each taken `counts` times."""
        total = np.zeros((SUMS, self.posteriors.shape[1] + 1))
        for some, part in self.parts(rows):
            total += tally(part.watched, part.watched_priors, counts[some])
        return total

    @property
    def _explained(self) -> Floats:
        return 1 - _posterior(constants.DISCOUNT_PRIOR, self.misfit)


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
        self.code_type = np.min_scalar_type(-self._sizes.max(initial=1))  # the smallest that holds every code
        self._misattributions: dict[int, Floats] = {}
        # How many distinct records to score at once, so that a base of any size takes the same memory.
        self.chunk = max(1, ENTRIES // (len(diagnoser.findings) + 2 * len(self.causes)))

    def score(self, cases: Patterns) -> Scored:
        """The probability of each cause in each record, and how badly the model fits the record."""
        scores = self.probabilities(cases)
        if self.diagnoser.profiles:  # They give no chance of a record to set against the rival's.
            return replace(scores, misfit=np.full(len(cases.codes), -np.inf))
        return replace(scores, misfit=scores.misfit + self._rival_evidence(self.diagnoser.counted_codes(cases.codes)))

    def probabilities(self, cases: Patterns) -> Scored:
        """Without the rival: the misfit is only each record's surprise, given its context."""
        posteriors, fit = np.empty((len(cases.codes), len(self.causes))), np.empty(len(cases.codes))
        for rows in chunks(len(fit), self.chunk):
            batch = self.diagnoser.batch_codes(cases.codes[rows])
            posteriors[rows], fit[rows] = self._columns(batch), np.where(batch.conflicts, -np.inf, batch.log_evidence)
        chosen = list(cases.choices)
        for some in (chosen[rows] for rows in chunks(len(chosen), self.chunk)):
            answers = [{**self.answers(cases.codes[row]), **cases.choices[row]} for row in some]
            posteriors[some] = self._columns(self.diagnoser.batch(answers))
        priors, log_evidence, contexts = self._contexts(cases.codes)
        return Scored(posteriors, priors, contexts, log_evidence[contexts] - fit)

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

    def _contexts(self, codes: Ints) -> tuple[Floats, Floats, Ints]:
        """The priors in each distinct context and its log probability, and which is each record's."""
        contexts, rows = np.unique(codes[:, self._is_context], axis=0, return_inverse=True)
        alone = np.full((len(contexts), codes.shape[1]), -1)
        alone[:, self._is_context] = contexts
        batch = self.diagnoser.batch_codes(alone)
        return self._columns(batch), np.where(batch.conflicts, 0.0, batch.log_evidence), rows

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
