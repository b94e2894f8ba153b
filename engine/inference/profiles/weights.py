"""What one term, present or excluded, says for each disease.

A patient's terms are not a form that was filled in. They are drawn from the disease's profile, loosely: a clinician
names a broader or narrower term than the curator did, or a sign that nobody has yet recorded for this disease. So the
likelihood ratio of a term t for a disease d is

    1 + own(t, d) + BORROWED / sqrt(size(d)) x the mean of own(t, e) over d's look-alikes e
    own(t, d) = the sum over t and its ancestors a of (1 or ANCESTOR) x (F(a, d) / mean F(a)) ** TRUST / sqrt(size(d))

where F is the frequency passed up the hierarchy, and size is the sum of a disease's F over that of the mean disease.
docs/accuracy.md says what the constants were chosen on.
"""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from engine.arrays import TINY, Floats, Ints, log_of
from engine.inference.layout import ValueLayout
from engine.inference.profiles.annotations import Annotations, Ontology, compact, with_entries
from engine.inference.profiles.gains import ProfileGains
from engine.inference.profiles.lookalikes import lookalikes
from engine.lazy import cached_property

ANCESTOR = 0.15  # the weight of a match through a broader term than the one reported
TRUST = 0.75  # below 1, since a rare term's few annotations overstate how specific it is
BORROWED = 0.3  # from look-alikes, which have the signs that a profile has yet to record
LEAST_SIZE = 0.25  # or a profile of one rare annotation would win whenever anything near it is reported
DENIED = 0.5  # the ratio of a term that the disease is recorded not to have, and at worst that of an exclusion
# People look for, and so exclude, the signs of the disease that they suspect. Published exclusions speak against a
# disease only where it nearly always has the sign. An excluded term has the ratio 1 - (1 - DENIED) x F ** HALLMARK.
HALLMARK = 10

Singles = NDArray[np.float32]


class Profiles:
    """Terms and diseases are known by their positions, and matrices are (terms, diseases)."""

    def __init__(self, layout: ValueLayout, ontology: Ontology) -> None:
        self.layout, self.log_prior = layout, log_of(layout.network.dense(layout.diagnoses[0]))
        self.annotations = annotations = Annotations(layout, ontology)
        self.background = annotations.background
        self.blur = compact(
            ANCESTOR * annotations.ancestry + (1 - ANCESTOR) * scipy.sparse.eye_array(len(self.background))
        )
        frequencies = annotations.passed_up()
        self.support, self.borrowing = _weighed(frequencies)
        # A narrower annotation overrules a denial.
        self.denials = compact(annotations.denials - annotations.denials.multiply(frequencies).sign())
        # By how much the chance of a term exceeds its background
        self.raised = with_entries(frequencies, frequencies.data * (1 - _along(frequencies, self.background)))

    def log_ratios(self, terms: Ints) -> Singles:
        """Of some terms that are present."""
        blur = self.blur[terms]
        own = (blur @ self.support).toarray()
        ratios = 1 + own + (self.borrowing @ np.ascontiguousarray(own.T)).T
        if self.denials.nnz:
            ratios[(blur @ self.denials).nonzero()] = DENIED
        return np.asarray(np.log(ratios, out=ratios))

    def excluded_log_ratios(self, terms: Ints) -> Any:
        """Of some terms that are absent, as a sparse matrix."""
        raised = self.raised[terms]
        return with_entries(raised, np.log1p(-(1 - DENIED) * raised.data**HALLMARK))

    def raised_by(self, disease: int) -> Floats:
        """One column of `raised`, worked out afresh, since finding it among the rows would take longer."""
        own = self.by_disease[[disease]]
        hazards = -np.log1p(-own.data) @ self.annotations.ancestry[own.indices]
        return np.asarray(-np.expm1(-hazards) * (1 - self.background))

    @cached_property
    def gains(self) -> ProfileGains:
        return ProfileGains(self.raised, self.support, self.background, np.exp(self.log_prior))

    @cached_property
    def by_disease(self) -> Any:
        """The frequencies as they were written, (diseases, terms)."""
        return self.annotations.frequencies.T.tocsr()


def _weighed(frequencies: Any) -> tuple[Any, Any]:
    """What an exact match adds to a ratio, and what each disease borrows from each other, (diseases, diseases)."""
    means, totals = frequencies.mean(axis=1), frequencies.sum(axis=0)
    shrinkage = np.maximum(totals / max(totals.mean(), TINY), LEAST_SIZE) ** -0.5
    support = (frequencies.data / _along(frequencies, means)) ** TRUST * shrinkage[frequencies.indices]
    borrowing = scipy.sparse.diags_array(BORROWED * shrinkage) @ lookalikes(frequencies, -np.log(means + TINY))
    return with_entries(frequencies, support.astype(np.float32)), compact(borrowing)


def _along(matrix: Any, by_row: Any) -> Any:
    """For each entry of a CSR matrix, the number of its row."""
    return by_row.repeat(np.diff(matrix.indptr))
