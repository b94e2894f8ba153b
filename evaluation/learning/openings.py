"""Learning what people say unasked, from cases that note their opening."""

import numpy as np

from engine.learning import Records, fit_volunteering
from evaluation.learning.proposals import changed
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, Volunteered

DIGITS = 3  # significant


def with_opening(document: Document, records: Records) -> Document:
    """Unchanged unless enough cases have an opening, and the base has one diagnosis at a time."""
    diagnosis = document.sole_diagnosis
    if diagnosis is None or not records.openings or diagnosis.key not in records.columns:
        return document
    records = records.take(records.columns[diagnosis.key].exact)
    findings = {each.key: each for each in document.with_role("finding") if each.key in records.columns}
    normal = {key: np.array([state.normal for state in finding.states]) for key, finding in findings.items()}
    rates = fit_volunteering(records, normal, records.columns[diagnosis.key].codes, len(diagnosis.states))
    if not rates:
        return document
    keys = [each.key for each in diagnoses_of(document)]
    volunteered = [
        Volunteered(
            finding=key, value=value, rate=_rounded(rate), by_diagnosis=dict(zip(keys, map(_rounded, row), strict=True))
        )
        for key, own in rates.items()
        for value, rate, row in zip(findings[key].state_keys, *own, strict=True)
    ]
    return changed(document, {}, volunteered=volunteered, opening=True)


def _rounded(rate: float) -> float:
    """Never to 1, at which silence would rule a value out."""
    return min(float(f"{rate:.{DIGITS}g}"), 1 - 10**-DIGITS)
