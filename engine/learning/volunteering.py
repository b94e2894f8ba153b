"""Learning what people say unasked: for each value and diagnosis, the share of the cases with it that volunteer it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.learning.records import Column

# A diagnosis's rate is shrunk towards its value's, as if by so many cases. Denials are seldom volunteered, so their
# rates need more. A value's rate is shrunk likewise towards that of all normal, or all abnormal, values.
DIAGNOSIS_PRIOR, DENIAL_PRIOR, VALUE_PRIOR = 20.0, 100.0, 2.0


class VolunteeringRates(NamedTuple):
    overall: Floats  # (values,)
    by_diagnosis: Floats  # (values, diagnoses)


def fit_volunteering(
    columns: Sequence[Column], said: Bools, normal: Sequence[Bools], labels: Ints, diagnoses: int
) -> list[VolunteeringRates]:
    """The rates of each column. `said`, (cases, columns), marks what was volunteered, and `normal` marks values.

    A case in which nothing was volunteered had no opening, and is left out.
    """
    opened = np.flatnonzero(said.any(axis=1))
    held = np.vstack([column.take(opened).counts_by(labels[opened], diagnoses).T for column in columns])
    told = np.vstack(
        [column.take(own).counts_by(labels[own], diagnoses).T for column, own in zip(columns, said.T, strict=True)]
    )
    kind = np.concatenate(normal).astype(np.intp)
    usual = (np.bincount(kind, told.sum(axis=1), 2) + 0.5) / (np.bincount(kind, held.sum(axis=1), 2) + 1)
    overall = (told.sum(axis=1) + VALUE_PRIOR * usual[kind]) / (held.sum(axis=1) + VALUE_PRIOR)
    prior = np.where(kind, DENIAL_PRIOR, DIAGNOSIS_PRIOR)[:, None]
    by_diagnosis = (told + prior * overall[:, None]) / (held + prior)
    ends = np.cumsum([column.states for column in columns])[:-1]
    return list(map(VolunteeringRates, np.split(overall, ends), np.split(by_diagnosis, ends)))
