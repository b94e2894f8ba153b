"""How people misreport findings: the likelihood evidence of Sottocornola et al. (2021), section 3.4.

Counts and confusion matrices are (true value, reported value), by finding.
"""

from collections.abc import Collection, Mapping

import numpy as np

from engine.arrays import Floats, normalised
from engine.learning.dirichlet import posterior_mean
from engine.learning.expectation import posteriors
from engine.learning.recipes import OnProgress, no_progress
from engine.learning.records import Records
from engine.model import Network

ROW_SAMPLE_SIZE = 10.0  # of the prior that a row takes from its finding's error rate
FINDING_SAMPLE_SIZE = 5.0  # and of the one that this rate takes from the overall rate
FIRST_ERROR_RATE = 0.2  # EM could never leave a start with no errors
MIN_RANKED_ANSWERS = 5  # with fewer, perfect agreement is too likely by chance
EM_ROUNDS = 50
EM_TOLERANCE = 1e-3  # EM stops when no probability moves by more


def paired_counts(reference: Records, reported: Records) -> dict[str, Floats]:
    """How often each answer of the expert met each answer of a user. The same row of both is the same specimen."""
    counts = {
        name: column.shares().T @ reported.columns[name].shares()
        for name, column in reference.columns.items()
        if name in reported.columns
    }
    return {name: matrix for name, matrix in counts.items() if matrix.any()}


def empirical_confusion(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """The plain frequencies of Equation 3. A value that the expert never saw is taken to be reported rightly."""
    return {name: posterior_mean(matrix, np.eye(len(matrix)), 0.0) for name, matrix in counts.items()}


def shrunk_confusion(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """P(reported | true), with each row shrunk towards its finding's error rate, and that towards the overall one."""
    errors = {name: matrix.sum() - matrix.trace() for name, matrix in counts.items()}
    overall = (sum(errors.values()) + 0.5) / (sum(matrix.sum() for matrix in counts.values()) + 1)  # Jeffreys
    confusion = {}
    for name, matrix in counts.items():
        rate = (errors[name] + FINDING_SAMPLE_SIZE * overall) / (matrix.sum() + FINDING_SAMPLE_SIZE)
        confusion[name] = posterior_mean(matrix, symmetric_confusion(len(matrix), rate), ROW_SAMPLE_SIZE)
    return confusion


def symmetric_confusion(values: int, rate: float) -> Floats:
    """The confusion of someone who errs at this rate, towards any other value alike."""
    return normalised(np.where(np.eye(values, dtype=np.bool_), 1 - rate, rate / max(values - 1, 1)))


def expected_confusion_counts(
    network: Network, records: Records, findings: Collection[str], on_progress: OnProgress = no_progress
) -> dict[str, Floats]:
    """Expected counts for `findings`, with the true values inferred from the confirmed diagnoses in `records`."""
    reports = {name: column for name, column in records.only(findings).columns.items() if column.answered.any()}
    confusion = {name: symmetric_confusion(column.states, FIRST_ERROR_RATE) for name, column in reports.items()}
    counts: dict[str, Floats] = {}
    for done in range(EM_ROUNDS if reports else 0):
        on_progress(done / EM_ROUNDS)
        as_reports = records.replacing({name: column.misreported(confusion[name]) for name, column in reports.items()})
        truth = posteriors(network, as_reports, reports)
        counts = {name: truth[name].T @ column.shares() for name, column in reports.items()}
        before, confusion = confusion, shrunk_confusion(counts)
        if max(np.abs(confusion[name] - before[name]).max() for name in reports) < EM_TOLERANCE:
            break
    return counts


def agreement_rates(counts: Mapping[str, Floats]) -> list[tuple[str, float]]:
    """The findings with their rate of agreement, the most reliable first (the paper's Table 4).

    Those with too few answers to judge come last.
    """
    rates = [(name, float(matrix.trace() / matrix.sum())) for name, matrix in counts.items()]
    return sorted(rates, key=lambda pair: (round(counts[pair[0]].sum()) < MIN_RANKED_ANSWERS, -pair[1]))
