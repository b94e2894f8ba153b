"""A model from nothing but cases: a mixture of naive Bayes models (hidden subtypes) for each diagnosis.

Findings that go together, such as a leaf spot's size and margin, would be counted twice by plain naive Bayes. Within a
subtype they are closer to independent. Many quick fits are pooled, since any one of them is noisy on few cases.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import DTypeLike

from engine.arrays import Bools, Floats, Ints, chunks, normalised, softmax_rows, summing_matrix
from engine.lazy import cached_property
from engine.learning.dirichlet import empirical_bayes, laplace, normalised_each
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
class _Answers:
    """Columns side by side, as sparse matrices."""

    sizes: Ints  # of the findings
    codes: Any  # (cases, codes), 1 for each answer
    ticks: Any  # (codes, values)
    shares: Any  # (cases, values), as `Column.shares`

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "_Answers":
        sparse, sizes = scipy.sparse.csr_array, np.array([column.states for column in columns])
        starts = np.cumsum([0, *(len(column.ticks) for column in columns)])
        given = np.column_stack([column.codes for column in columns])
        places, ends = (given + starts[:-1])[given >= 0], np.append(0, (given >= 0).sum(axis=1).cumsum())
        codes = sparse((np.ones(len(places)), places, ends), shape=(len(given), starts[-1]))
        blocks = [np.nonzero(column.ticks) for column in columns]
        rows = np.concatenate([own + start for (own, _), start in zip(blocks, starts, strict=False)])
        values = np.concatenate([own + start for (_, own), start in zip(blocks, sizes.cumsum() - sizes, strict=True)])
        weights = np.concatenate([column.ticks[block] for column, block in zip(columns, blocks, strict=True)])
        ends, shape = rows.searchsorted(np.arange(starts[-1] + 1)), (starts[-1], sizes.sum())
        shares = sparse((weights / np.bincount(rows, weights)[rows], values, ends), shape=shape)
        return cls(sizes, codes, sparse((weights, values, ends), shape=shape), codes @ shares)

    def take(self, cases: Bools) -> "_Answers":
        rows = np.flatnonzero(cases)
        return replace(self, codes=self.codes[rows], shares=self.shares[rows])


@dataclass(frozen=True, eq=False)
class Subtypes:
    prior: Floats  # (diagnoses,)
    mix: Floats  # (diagnoses, subtypes): P(subtype | diagnosis)
    values: Floats  # (the values of every finding, diagnoses, subtypes): P(value | diagnosis, subtype)
    sizes: Ints  # of the findings

    @cached_property
    def tables(self) -> list[Floats]:
        """For each finding, (diagnoses, subtypes, values)."""
        return np.split(self.values.transpose(1, 2, 0), self.sizes.cumsum()[:-1], axis=2)

    def rewritten(self, write: Callable[[Floats], Floats]) -> "Subtypes":
        """As it is read back once each probability is written so, as when it is rounded."""
        values = normalised_each(write(self.values).T, self.sizes).T
        return Subtypes(normalised(write(self.prior)), normalised(write(self.mix)), values, self.sizes)

    def network(self, findings: Sequence[str]) -> Network:
        """With the variables DISEASE and SUBTYPE, and every state named by its position."""

        def variable(name: str, parents: tuple[str, ...], table: Floats) -> Variable:
            return Variable(name, tuple(map(str, range(table.shape[-1]))), parents, FullTable(table))

        leaves = (variable(name, (DISEASE, SUBTYPE), table) for name, table in zip(findings, self.tables, strict=True))
        return Network([variable(DISEASE, (), self.prior), variable(SUBTYPE, (DISEASE,), self.mix), *leaves])

    def log_likelihoods(self, columns: Sequence[Column], slip: float) -> Floats:
        """ln P(a case's reports | diagnosis), as (cases, diagnoses), with slips as a `Diagnoser` allows for them."""
        return self._log_likelihoods(_Answers.of(columns), slip)

    def _log_likelihoods(self, answers: _Answers, slip: float) -> Floats:
        rows, precision = self.values.reshape(len(self.values), -1), self.values.dtype
        draws = normalised_each(np.sqrt(rows @ (self.prior[:, None] * self.mix).ravel().astype(precision)), self.sizes)
        logs = np.log(answers.ticks.astype(precision) @ ((1 - slip) * rows + slip * draws[:, None]))
        codes, log_mix, parts = answers.codes.astype(precision), np.log(self.mix), []
        for cases in chunks(codes.shape[0], CHUNK_ENTRIES // log_mix.size or 1):
            joint = codes[cases] @ logs + log_mix.ravel()
            parts.append(softmax_rows(joint.reshape(-1, log_mix.shape[1]))[1])
        return np.concatenate(parts).reshape(-1, len(log_mix))


def fit_subtypes(columns: Sequence[Column], labels: Ints, diagnoses: int, rng: np.random.Generator) -> Subtypes:
    """The model of the findings in `columns`. `labels`, (cases,), is each case's position among so many `diagnoses`.

    >>> sign, labels = Column.plain(np.array([0, 0, 1]), states=2), np.array([0, 0, 1])
    >>> model = fit_subtypes([sign], labels, 2, np.random.default_rng(0))
    >>> model.prior, model.tables[0].shape
    (array([0.6, 0.4]), (2, 48, 2))
    """
    return _fit(_Answers.of(columns), labels, diagnoses, rng, np.float64)


def _fit(answers: _Answers, labels: Ints, diagnoses: int, rng: np.random.Generator, precision: DTypeLike) -> Subtypes:
    shares, sizes = answers.shares, answers.sizes
    # Each answer's cell among (values, diagnoses)
    cells = shares.indices.astype(np.intp) * diagnoses + labels.repeat(np.diff(shares.indptr))
    counts = np.bincount(cells, shares.data, shares.shape[1] * diagnoses).astype(float).reshape(-1, diagnoses).T
    pooled, sample_sizes = empirical_bayes(counts, sizes)
    naive = normalised_each(counts + pooled * sample_sizes.repeat(sizes), sizes).T.astype(precision, order="C")
    if restarts := min(RESTARTS, MAX_ENTRIES // (naive.size * SUBTYPES)):
        start = rng.dirichlet(np.ones(SUBTYPES), (len(labels), restarts)).reshape(len(labels), restarts * SUBTYPES)
        mix, values = _fit_mixtures(answers, cells, labels, naive, start.astype(precision))
    else:
        mix, values = np.ones((diagnoses, 1)), naive[:, :, None]
    return Subtypes(laplace(np.bincount(labels, minlength=diagnoses).astype(np.float64)), mix, values, sizes)


def _fit_mixtures(
    answers: _Answers, cells: Ints, labels: Ints, naive: Floats, responsibilities: Floats
) -> tuple[Floats, Floats]:
    """The mix and the values of `Subtypes`, by EM for all restarts at once, in the precision of `naive`.

    The rounds need only the cells that some case has. A diagnosis is a further cell of its cases, which gives the mix.
    """
    (values, diagnoses), precision, shares = naive.shape, naive.dtype, answers.shares
    seen = np.bincount(cells, minlength=naive.size) > 0
    listed, ends = np.flatnonzero(seen), shares.indptr[1:]
    entries = np.insert(shares.data.astype(precision), ends, 1)
    places = np.insert((seen.cumsum() - 1)[cells], ends, len(listed) + labels)
    starts = shares.indptr + np.arange(len(labels) + 1)
    has = scipy.sparse.csr_array((entries, places, starts), shape=(len(labels), len(listed) + diagnoses))
    # Each listed cell's row among (findings, diagnoses)
    finding_of = np.arange(len(answers.sizes)).repeat(answers.sizes)
    rows = finding_of[listed // diagnoses] * diagnoses + listed % diagnoses
    had_by, by_row = has.T, summing_matrix(rows, len(answers.sizes) * diagnoses).astype(precision)
    pseudo_counts = np.append(SAMPLE_SIZE * naive.ravel()[listed], np.full(diagnoses, 1 / SUBTYPES, precision))
    for done in range(EM_ROUNDS + 1):
        counts = had_by @ responsibilities
        totals = by_row @ counts[: len(listed)] + SAMPLE_SIZE
        counts += pseudo_counts[:, None]
        if done < EM_ROUNDS:
            counts[: len(listed)] /= totals.take(rows, axis=0)
            responsibilities = _within_restarts(has @ np.log(counts, out=counts))
    tables = (SAMPLE_SIZE * naive.reshape(-1, 1)).repeat(counts.shape[1], axis=1)
    tables[listed] = counts[: len(listed)]
    tables = tables.reshape(values, diagnoses, -1)
    tables /= totals.reshape(-1, *tables.shape[1:]).take(finding_of, axis=0)
    return normalised(counts[len(listed) :]), tables


def _within_restarts(log_joint: Floats) -> Floats:
    """The softmax over each restart's subtypes. So short an axis is far quicker to reduce when it comes first."""
    weights = log_joint.reshape(-1, SUBTYPES).T.copy()
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=0)
    return weights.T.reshape(log_joint.shape)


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
    priors, likelihoods, truths, learned_from = [], [], [], _Answers.of(training)
    tested_on = learned_from if tested is training else _Answers.of(tested)
    for fold in range(min(INNER_FOLDS, len(labels))):
        on_progress(fold / INNER_FOLDS)
        train, test = folds != fold, folds == fold
        # These models are not kept, and single precision gives a temperature to more digits than are stored.
        model = _fit(learned_from.take(train), labels[train], diagnoses, rng, np.float32)
        likelihoods.append(model._log_likelihoods(tested_on.take(test), slip).astype(np.float64))
        priors.append(np.broadcast_to(np.log(model.prior), likelihoods[-1].shape))
        truths.append(labels[test])
        if sum(map(len, truths)) >= ENOUGH_HELD_OUT:
            break
    return np.vstack(priors), np.vstack(likelihoods), np.concatenate(truths)
