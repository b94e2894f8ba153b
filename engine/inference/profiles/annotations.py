"""A network's annotations and the hierarchy of its terms, as sparse matrices."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from engine.arrays import Ints
from engine.errors import InputError
from engine.inference.layout import ValueLayout
from engine.messages import message as _
from engine.model import Hierarchy, SparseTable

MAX_LINKS = 20_000_000  # of annotations to their terms and all that is above them; HPO has a tenth of this
SUREST = 0.99  # a frequency; even an "obligate" sign can be missed


class Ontology(NamedTuple):
    """What a network does not say of its findings. It is in tuples, so that it can be a cache's key."""

    broader: tuple[tuple[str, tuple[str, ...]], ...]
    normal: tuple[tuple[str, tuple[str, ...]], ...]


class Annotations:
    """Terms and diseases are known by their positions.

    frequencies  (terms, diseases), where a term is listed as commoner than its background
    denials      (terms, diseases), 1 where it is listed as no commoner
    background   each term's chance in a disease that does not list it
    absent       the position of each term's value "no"
    ancestry     (terms, terms), 1 for a term itself and for all that is above it
    """

    def __init__(self, layout: ValueLayout, ontology: Ontology) -> None:
        self.absent = _absent_values(layout, dict(ontology.normal))
        tables = [_sparse(layout, name, no) for name, no in zip(layout.findings, self.absent.tolist(), strict=True)]
        self.background = np.array([table.background[1 - no] for table, no in zip(tables, self.absent, strict=True)])
        terms = np.arange(len(tables), dtype=np.int32).repeat([len(table.listed) for table in tables])
        diseases = np.concatenate([table.listed for table in tables]).astype(np.int32)
        shares = np.concatenate([table.probabilities[:, 1 - no] for table, no in zip(tables, self.absent, strict=True)])
        raised, shape = shares > self.background[terms], (len(tables), layout.column_count)
        self.frequencies, self.denials = (
            scipy.sparse.csr_array((entries[kept], (terms[kept], diseases[kept])), shape=shape)
            for entries, kept in ((shares.clip(max=SUREST), raised), (np.ones(len(shares)), ~raised))
        )
        above = Hierarchy(dict(ontology.broader)).closure(layout.findings)
        self.ancestry = compact(above + scipy.sparse.eye_array(len(tables)))
        if np.diff(self.ancestry.indptr) @ np.diff(self.frequencies.indptr).astype(np.float64) > MAX_LINKS:
            problem = _("Passed up the hierarchy, the profiles would have over {:,} links. ", MAX_LINKS)
            raise InputError(problem + _("Make the base smaller."))

    def passed_up(self) -> Any:
        """(terms, diseases): the noisy-OR of each term's own annotation and of those below it."""
        hazards = self.ancestry.T.tocsr() @ with_entries(self.frequencies, -np.log1p(-self.frequencies.data))
        hazards.sort_indices()
        return with_entries(hazards, -np.expm1(-hazards.data))


def compact(matrix: Any) -> Any:
    """In CSR form with 32-bit entries and indices, which halves its size and the time of a product."""
    rows = matrix.tocsr()
    parts = rows.data.astype(np.float32), rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return scipy.sparse.csr_array(parts, shape=rows.shape)


def with_entries(matrix: Any, entries: Any) -> Any:
    """A CSR matrix with other entries in the same places, whose index arrays it shares."""
    return scipy.sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)


def _absent_values(layout: ValueLayout, normal: dict[str, tuple[str, ...]]) -> Ints:
    network, remedy = layout.network, _(" Change that, or stop matching findings as profiles in the settings.")
    if not layout.single or layout.hidden or network[layout.diagnoses[0]].parents or not layout.findings:
        raise InputError(_("A base of profiles needs findings, one list of diagnoses and no stages.") + remedy)
    for name in layout.findings:
        if layout.size(name) != 2 or len(normal.get(name, ())) != 1 or {*network[name].parents} - {*layout.diagnoses}:
            problem = _(
                "In a base of profiles, “{}” must be a yes/no finding that depends only on the diagnosis.", name
            )
            raise InputError(problem + remedy)
    return np.array([network[name].index[normal[name][0]] for name in layout.findings], dtype=np.intp)


def _sparse(layout: ValueLayout, name: str, absent: int) -> SparseTable:
    """Of a table that is written in full, the row in which the term is rarest is taken as the background."""
    table = layout.network[name].table
    if isinstance(table, SparseTable):
        return table
    rows = layout.network.dense(name).reshape(-1, 2)
    background = rows[rows[:, absent].argmax()]
    above = np.flatnonzero(rows[:, absent] < background[absent])
    return SparseTable(background, above, rows[above])
