"""A model from nothing but cases: naive Bayes within hidden subtypes of each diagnosis.

Findings that go together, such as a leaf spot's size and margin, would be counted twice by plain naive Bayes. Within a
subtype they are closer to independent. Many quick fits are pooled, since any one of them is noisy on few cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from engine.arrays import Floats, Ints, normalised
from engine.learning.recipes import Report, unreported
from engine.learning.records import Column
from engine.learning.shrinkage import shrunk, towards_pooled
from engine.metrics import stratified_folds

SUBTYPES = 6
RESTARTS = 8
ROUNDS = 10
PSEUDO_CASES = 3.0
MAX_ENTRIES = 1_500_000  # restarts are given up to keep the tables within this many numbers
INNER_FOLDS = 5
ENOUGH_HELD_OUT = 2000  # cases; one number needs no more
# Never below 1: on tidy cases that would only undo the slip, which is there for the answers of real users.
TEMPERATURES = (1.0, 20.0)
CLEAR_SAVING = 0.05  # nats a case
CHUNK_ENTRIES = 1_000_000


@dataclass(frozen=True, eq=False)
class Subtypes:
    prior: Floats  # (diagnoses,)
    mix: Floats  # (diagnoses, subtypes): P(subtype | diagnosis)
    tables: tuple[Floats, ...]  # for each finding, (diagnoses, subtypes, values)

    def log_likelihoods(self, columns: Sequence[Column], slip: float) -> Floats:
        """ln P(a case's reports | diagnosis), as (cases, diagnoses)."""
        weights = (self.prior[:, None] * self.mix).ravel()
        logs = []
        for table, column in zip(self.tables, columns, strict=True):
            rows = table.reshape(len(weights), -1)
            reported = (1 - slip) * rows + slip * normalised(np.sqrt(weights @ rows))
            logs.append(np.log(column.ticks @ reported.T))
        answers, stacked = _one_hot(columns), np.vstack(logs)
        step = max(1, CHUNK_ENTRIES // len(weights))
        chunks = (answers[start : start + step] @ stacked for start in range(0, answers.shape[0], step))
        return np.vstack(
            [scipy.special.logsumexp(each.reshape(-1, *self.mix.shape) + np.log(self.mix), axis=2) for each in chunks]
        )


def fit_subtypes(columns: Sequence[Column], labels: Ints, diagnoses: int, rng: np.random.Generator) -> Subtypes:
    """Fits every diagnosis and every restart at once. `labels` holds each case's diagnosis."""
    sizes = [column.states for column in columns]
    parents = np.hstack([_parent_table(column, labels, diagnoses) for column in columns])
    prior = normalised(np.bincount(labels, minlength=diagnoses) + np.ones(diagnoses))
    restarts = min(RESTARTS, MAX_ENTRIES // (parents.size * SUBTYPES))
    if restarts:
        mix, tables = _Mixture(columns, labels, parents).fit(restarts, rng)
    else:
        mix, tables = np.ones((diagnoses, 1)), parents[:, None, :]
    return Subtypes(prior, mix, tuple(np.split(tables, np.cumsum(sizes)[:-1], axis=2)))


def fit_temperature(
    columns: Sequence[Column],
    labels: Ints,
    diagnoses: int,
    slip: float,
    rng: np.random.Generator,
    report: Report = unreported,
) -> float:
    """The T for which prior x likelihood ** (1 / T) has the least log loss, by cross-validation within the cases."""
    return _held_out(columns, columns, labels, diagnoses, slip, rng, report).temperature


def filling_helps(
    filled: Sequence[Column], reported: Sequence[Column], labels: Ints, diagnoses: int, slip: float
) -> bool:
    """Whether filling in blanks clearly beats leaving them unknown. Both are tested on the reports alone."""
    plain, with_filling = (
        _held_out(columns, reported, labels, diagnoses, slip, np.random.default_rng(0))
        for columns in (reported, filled)
    )
    saved = plain.surprises(plain.temperature) - with_filling.surprises(with_filling.temperature)
    return bool(saved.mean() > max(CLEAR_SAVING, 3 * saved.std() / np.sqrt(len(saved))))


@dataclass(frozen=True, eq=False)
class _HeldOut:
    log_priors: Floats  # (cases, diagnoses)
    log_likelihoods: Floats
    truth: Ints

    def surprises(self, temperature: float) -> Floats:
        posteriors = scipy.special.log_softmax(self.log_priors + self.log_likelihoods / temperature, axis=1)
        return np.asarray(-posteriors[np.arange(len(self.truth)), self.truth])

    @cached_property
    def temperature(self) -> float:
        def loss(log_temperature: float) -> float:
            # A log-normal prior around 1: a few cases, one of them a surprise, must not flatten the base.
            return float(self.surprises(np.exp(log_temperature)).sum() + 2 * log_temperature**2)

        return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=np.log(TEMPERATURES), method="bounded").x))


def _held_out(
    taught: Sequence[Column],
    tested: Sequence[Column],
    labels: Ints,
    diagnoses: int,
    slip: float,
    rng: np.random.Generator,
    report: Report = unreported,
) -> _HeldOut:
    folds = stratified_folds(labels, INNER_FOLDS, rng)
    priors, likelihoods, truths = [], [], []
    for fold in range(min(INNER_FOLDS, len(labels))):
        report(fold / INNER_FOLDS)
        train, test = folds != fold, folds == fold
        model = fit_subtypes([column.take(train) for column in taught], labels[train], diagnoses, rng)
        likelihoods.append(model.log_likelihoods([column.take(test) for column in tested], slip))
        priors.append(np.broadcast_to(np.log(model.prior), likelihoods[-1].shape))
        truths.append(labels[test])
        if sum(map(len, truths)) >= ENOUGH_HELD_OUT:
            break
    return _HeldOut(np.vstack(priors), np.vstack(likelihoods), np.concatenate(truths))


def _parent_table(column: Column, labels: Ints, diagnoses: int) -> Floats:
    counts = column.counts_by(labels, diagnoses)
    return shrunk(counts, *towards_pooled(counts))


def _one_hot(columns: Sequence[Column]) -> "scipy.sparse.csr_array":
    """(cases, the codes of every column side by side)."""
    starts = np.cumsum([0, *(len(column.ticks) for column in columns)])
    codes = np.column_stack([column.codes for column in columns])
    answered = codes >= 0
    ends = np.concatenate([[0], np.cumsum(answered.sum(axis=1))])
    places = (codes + starts[:-1])[answered]
    return scipy.sparse.csr_array((np.ones(len(places)), places, ends), shape=(len(codes), starts[-1]))


class _Mixture:
    """EM with each diagnosis's values in a block of their own, so that one sparse product serves all diagnoses."""

    def __init__(self, columns: Sequence[Column], labels: Ints, parents: Floats) -> None:
        self.columns, self.labels, self.parents = columns, labels, parents
        self.sizes = np.array([column.states for column in columns])

    @cached_property
    def shares(self) -> "scipy.sparse.csr_array":
        """(cases, diagnoses x values): a case's answers, in the block of its diagnosis."""
        splitting = scipy.sparse.block_diag(
            [scipy.sparse.csr_array(normalised(c.ticks)) for c in self.columns], format="csr"
        )
        shares = _one_hot(self.columns) @ splitting
        places = shares.indices + np.repeat(self.labels * self.parents.shape[1], np.diff(shares.indptr))
        return scipy.sparse.csr_array((shares.data, places, shares.indptr), shape=(len(self.labels), self.parents.size))

    def fit(self, restarts: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The mix (diagnoses, subtypes) and the tables (diagnoses, subtypes, values) of all the restarts, pooled."""
        cases = len(self.labels)
        members = scipy.sparse.csr_array(
            (np.ones(cases), (self.labels, np.arange(cases))), shape=(len(self.parents), cases)
        )
        belonging = rng.dirichlet(np.ones(SUBTYPES), (cases, restarts)).reshape(cases, restarts * SUBTYPES)
        for _ in range(ROUNDS):
            mix, tables = self._maximise(members, belonging)
            scores = self.shares @ np.log(tables).reshape(self.parents.size, -1) + np.log(mix)[self.labels]
            scores = scores.reshape(cases, restarts, SUBTYPES)
            belonging = normalised(np.exp(scores - scores.max(axis=2, keepdims=True))).reshape(belonging.shape)
        mix, tables = self._maximise(members, belonging)
        return mix, tables.transpose(0, 2, 1)

    def _maximise(self, members: "scipy.sparse.csr_array", belonging: Floats) -> tuple[Floats, Floats]:
        counts = (self.shares.T @ belonging).reshape(*self.parents.shape, -1) + PSEUDO_CASES * self.parents[:, :, None]
        totals = np.add.reduceat(counts, np.cumsum(self.sizes) - self.sizes, axis=1)
        return normalised(members @ belonging + 1 / SUBTYPES), counts / np.repeat(totals, self.sizes, axis=1)
