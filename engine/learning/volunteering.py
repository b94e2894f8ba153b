"""Learning what people say unasked: for each value and diagnosis, the share of the cases with it that volunteer it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.learning.dirichlet import laplace
from engine.learning.records import Records

# A diagnosis's rate is shrunk towards its value's, as if by so many cases. Denials are seldom volunteered, so their
# rates need more. A value's rate is shrunk likewise towards that of all normal, or all abnormal, values.
DIAGNOSIS_PRIOR, DENIAL_PRIOR, VALUE_PRIOR = 20.0, 100.0, 2.0
LEAST_OPENINGS = 30  # cases; with fewer, the priors would decide nearly everything


class VolunteeringRates(NamedTuple):
    overall: Floats  # (values,)
    by_diagnosis: Floats  # (values, diagnoses)


def fit_volunteering(
    records: Records, normal: Mapping[str, Bools], labels: Ints, diagnoses: int
) -> dict[str, VolunteeringRates]:
    """The rates of the findings in `normal`, which marks each one's normal values. Empty if few cases had an opening.

    `labels`, (cases,), is each case's position among so many `diagnoses`.
    """
    opened = np.flatnonzero([bool(opening) for opening in records.openings])
    if len(opened) < LEAST_OPENINGS or not normal:
        return {}
    records, labels, said = records.take(opened), labels[opened], defaultdict(list)
    for case, opening in enumerate(records.openings):
        for name in opening:
            said[name].append(case)
    cases, held_by, told_by = np.bincount(labels, minlength=diagnoses)[:, None], [], []
    for name in normal:
        column, own = records.columns[name], np.array(said[name], dtype=np.intp)
        known, volunteered = column.counts_by(labels, diagnoses), column.take(own).counts_by(labels[own], diagnoses)
        # Cases that were never asked did not volunteer it, and are taken to be like those that admitted or denied it.
        unasked = (cases - known.sum(axis=1, keepdims=True)) * laplace(known - volunteered)
        held_by.append((known + unasked).T)
        told_by.append(volunteered.T)
    held, told = np.vstack(held_by), np.vstack(told_by)
    kind = np.concatenate(list(normal.values())).astype(np.intp)
    usual = (np.bincount(kind, told.sum(axis=1), 2) + 0.5) / (np.bincount(kind, held.sum(axis=1), 2) + 1)
    overall = (told.sum(axis=1) + VALUE_PRIOR * usual[kind]) / (held.sum(axis=1) + VALUE_PRIOR)
    prior = np.where(kind, DENIAL_PRIOR, DIAGNOSIS_PRIOR)[:, None]
    by_diagnosis = (told + prior * overall[:, None]) / (held + prior)
    ends = np.cumsum([len(own) for own in normal.values()])[:-1]
    return dict(zip(normal, map(VolunteeringRates, np.split(overall, ends), np.split(by_diagnosis, ends)), strict=True))
