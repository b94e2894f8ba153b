"""A model from nothing but cases: a mixture of naive Bayes models (hidden subtypes) for each diagnosis.

Findings that go together, such as a leaf spot's size and margin, would be counted twice by plain naive Bayes. Within a
subtype they are closer to independent. Many quick fits are pooled, since any one of them is noisy on few cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from engine.arrays import Floats, Ints, chunks, normalised, softmax_rows
from engine.learning.dirichlet import empirical_bayes, laplace, posterior_mean
from engine.learning.recipes import OnProgress, no_progress
from engine.learning.records import Column
from engine.metrics import stratified_folds
from engine.model import FullTable, Network, Variable

SUBTYPES, RESTARTS, EM_ROUNDS = 6, 8, 10  # EM is stopped early: the pooled restarts do the smoothing
SAMPLE_SIZE = 3.0  # of the Dirichlet prior that a subtype takes from its diagnosis
MAX_ENTRIES = 1_500_000  # restarts are given up to keep the tables within this many numbers
INNER_FOLDS = 5
ENOUGH_HELD_OUT = 2000  # cases; one number needs no more
# Never below 1: on tidy cases that would only undo the slip, which is there for the answers of real users.
TEMPERATURES = (1.0, 20.0)
LOG_TEMPERATURE_SD = 0.5  # a prior around T = 1: a few cases, one of them a surprise, must not flatten the base
CLEAR_Z = 3  # standard errors: reading blanks as “no” changes what they mean, so it must not happen by chance
CHUNK_ENTRIES = 1_000_000
DISEASE, SUBTYPE = "disease", "subtype"


@dataclass(frozen=True, eq=False)
class Subtypes:
    prior: Floats  # (diagnoses,)
    mix: Floats  # (diagnoses, subtypes): P(subtype | diagnosis)
    tables: tuple[Floats, ...]  # for each finding, (diagnoses, subtypes, values)

    def network(self, findings: Sequence[str]) -> Network:
        """With the variables DISEASE and SUBTYPE, and every state named by its position."""

        def variable(name: str, parents: tuple[str, ...], table: Floats) -> Variable:
            return Variable(name, tuple(map(str, range(table.shape[-1]))), parents, FullTable(table))

        leaves = (variable(name, (DISEASE, SUBTYPE), table) for name, table in zip(findings, self.tables, strict=True))
        return Network([variable(DISEASE, (), self.prior), variable(SUBTYPE, (DISEASE,), self.mix), *leaves])

    def log_likelihoods(self, columns: Sequence[Column], slip: float) -> Floats:
        """ln P(a case's reports | diagnosis), as (cases, diagnoses), with slips as a `Diagnoser` allows for them."""
        weights = (self.prior[:, None] * self.mix).ravel()
        logs = []
        for table, column in zip(self.tables, columns, strict=True):
            rows = table.reshape(len(weights), -1)
            reported = (1 - slip) * rows + slip * normalised(np.sqrt(weights @ rows))
            logs.append(np.log(column.ticks @ reported.T))
        answers, log_tables, log_mix = _one_hot(columns), np.vstack(logs), np.log(self.mix)
        parts = (answers[cases] @ log_tables for cases in chunks(answers.shape[0], CHUNK_ENTRIES // len(weights) or 1))
        return np.vstack([scipy.special.logsumexp(p.reshape(-1, *log_mix.shape) + log_mix, axis=2) for p in parts])


def fit_subtypes(columns: Sequence[Column], labels: Ints, diagnoses: int, rng: np.random.Generator) -> Subtypes:
    """The model of the findings in `columns`. `labels`, (cases,), is each case's position among so many `diagnoses`.

    >>> sign, labels = Column.plain(np.array([0, 0, 1]), states=2), np.array([0, 0, 1])
    >>> model = fit_subtypes([sign], labels, 2, np.random.default_rng(0))
    >>> model.prior, model.tables[0].shape
    (array([0.6, 0.4]), (2, 48, 2))
    """
    counts = (column.counts_by(labels, diagnoses) for column in columns)
    naive = np.hstack([posterior_mean(each, *empirical_bayes(each)) for each in counts])  # (diagnoses, all values)
    if restarts := min(RESTARTS, MAX_ENTRIES // (naive.size * SUBTYPES)):
        mix, tables = _fit_mixtures(columns, labels, naive, restarts, rng)
    else:
        mix, tables = np.ones((diagnoses, 1)), naive[:, None, :]
    prior = laplace(np.bincount(labels, minlength=diagnoses).astype(np.float64))
    return Subtypes(prior, mix, tuple(np.split(tables, np.cumsum([c.states for c in columns])[:-1], axis=2)))


def _fit_mixtures(
    columns: Sequence[Column], labels: Ints, naive: Floats, restarts: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mix (diagnoses, subtypes) and the tables (diagnoses, subtypes, values), by EM for all restarts at once."""
    cases, sizes, sparse = len(labels), np.array([column.states for column in columns]), scipy.sparse.csr_array
    shares = _one_hot(columns) @ scipy.sparse.block_diag([sparse(normalised(c.ticks)) for c in columns], format="csr")
    # Each diagnosis's values get a block of columns of their own, so that one sparse product serves all diagnoses.
    in_block = shares.indices + np.repeat(labels * naive.shape[1], np.diff(shares.indptr))
    answers = sparse((shares.data, in_block, shares.indptr), shape=(cases, naive.size))
    members = sparse((np.ones(cases), (labels, np.arange(cases))), shape=(len(naive), cases))

    def m_step(responsibilities: Floats) -> tuple[Floats, Floats]:
        counts = (answers.T @ responsibilities).reshape(*naive.shape, -1) + SAMPLE_SIZE * naive[:, :, None]
        totals = np.add.reduceat(counts, np.cumsum(sizes) - sizes, axis=1)
        return normalised(members @ responsibilities + 1 / SUBTYPES), counts / np.repeat(totals, sizes, axis=1)

    mix, tables = m_step(rng.dirichlet(np.ones(SUBTYPES), (cases, restarts)).reshape(cases, restarts * SUBTYPES))
    for _ in range(EM_ROUNDS):
        log_joint = answers @ np.log(tables).reshape(naive.size, -1) + np.log(mix)[labels]
        mix, tables = m_step(softmax_rows(log_joint.reshape(-1, SUBTYPES))[0].reshape(log_joint.shape))
    return mix, tables.transpose(0, 2, 1)


def fit_temperature(
    columns: Sequence[Column],
    labels: Ints,
    diagnoses: int,
    slip: float,
    rng: np.random.Generator,
    on_progress: OnProgress = no_progress,
) -> float:
    """The T for which prior × likelihood ** (1 / T) under `fit_subtypes` has the least cross-validated log loss."""
    return _best_temperature(*_cross_validated(columns, columns, labels, diagnoses, slip, rng, on_progress))[0]


def filling_helps(
    filled: Sequence[Column], reported: Sequence[Column], labels: Ints, diagnoses: int, slip: float
) -> bool:
    """Whether learning from columns with blanks `filled` in clearly beats those as `reported`, tested on the latter."""
    plain, with_filling = (
        _best_temperature(*_cross_validated(columns, reported, labels, diagnoses, slip, np.random.default_rng(0)))[1]
        for columns in (reported, filled)
    )
    saved = plain - with_filling
    return bool(saved.mean() > CLEAR_Z * saved.std() / np.sqrt(len(saved)))


def _best_temperature(log_priors: Floats, log_likelihoods: Floats, truth: Ints) -> tuple[float, Floats]:
    """The most probable temperature, and each case's log loss at it."""

    def losses(log_temperature: float) -> Floats:
        log_posteriors = scipy.special.log_softmax(log_priors + log_likelihoods / np.exp(log_temperature), axis=1)
        return np.asarray(-log_posteriors[np.arange(len(truth)), truth])

    best = scipy.optimize.minimize_scalar(
        lambda x: losses(x).sum() + (x / LOG_TEMPERATURE_SD) ** 2 / 2, bounds=np.log(TEMPERATURES), method="bounded"
    ).x
    return float(np.exp(best)), losses(best)


def _cross_validated(
    training: Sequence[Column],
    tested: Sequence[Column],
    labels: Ints,
    diagnoses: int,
    slip: float,
    rng: np.random.Generator,
    on_progress: OnProgress = no_progress,
) -> tuple[Floats, Floats, Ints]:
    """Held-out cases' log-priors and log-likelihoods, (cases, diagnoses), and their labels."""
    folds = stratified_folds(labels, INNER_FOLDS, rng)
    priors, likelihoods, truths = [], [], []
    for fold in range(min(INNER_FOLDS, len(labels))):
        on_progress(fold / INNER_FOLDS)
        train, test = folds != fold, folds == fold
        model = fit_subtypes([column.take(train) for column in training], labels[train], diagnoses, rng)
        likelihoods.append(model.log_likelihoods([column.take(test) for column in tested], slip))
        priors.append(np.broadcast_to(np.log(model.prior), likelihoods[-1].shape))
        truths.append(labels[test])
        if sum(map(len, truths)) >= ENOUGH_HELD_OUT:
            break
    return np.vstack(priors), np.vstack(likelihoods), np.concatenate(truths)


def _one_hot(columns: Sequence[Column]) -> "scipy.sparse.csr_array":
    """(cases, the codes of every column side by side)."""
    starts = np.cumsum([0, *(len(column.ticks) for column in columns)])
    codes = np.column_stack([column.codes for column in columns])
    answered = codes >= 0
    ends = np.concatenate([[0], np.cumsum(answered.sum(axis=1))])
    places = (codes + starts[:-1])[answered]
    return scipy.sparse.csr_array((np.ones(len(places)), places, ends), shape=(len(codes), starts[-1]))
