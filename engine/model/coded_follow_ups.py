"""The relations between findings, for many cases at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import UNANSWERED, Bools, Ints
from engine.lazy import cached_property
from engine.model.follow_ups import FollowUps, Gate, Term
from engine.model.network import Network

_NO_CODE = -100  # equal to no answer, blank or doubt


class CodedFollowUps(FollowUps[int, int]):
    """The same rule on positions, and so on codes: (cases, findings) arrays of values' positions, or UNANSWERED."""

    def __init__(self, named: FollowUps[str, str], network: Network, findings: Sequence[str]) -> None:
        position = {name: position for position, name in enumerate(findings)}
        super().__init__(
            {
                position[follow_up]: Gate(position[gate.finding], network[gate.finding].positions(gate.values))
                for follow_up, gate in named.gates.items()
            },
            {
                position[name]: Term(
                    tuple(position[parent] for parent in term.broader),
                    network[name].positions(term.present),
                    network[name].positions(term.absent),
                )
                for name, term in named.terms.items()
            },
        )
        self._count = len(findings)

    def as_asked(self, codes: Ints) -> Ints:
        """The codes without the answers to follow-ups that were never opened, and with no yes under a no."""
        codes = codes.copy()
        for finding in self.links.order:
            for parent in self.hierarchy.parents.get(finding, ()):
                codes[codes[:, parent] == self._absent[parent], finding] = self._absent[finding]
                codes[codes[:, parent] == UNANSWERED, finding] = UNANSWERED
            if gate := self.gates.get(finding):
                codes[~np.isin(codes[:, gate.finding], gate.values), finding] = UNANSWERED
        return codes

    def completed_codes(self, codes: Ints) -> Ints:
        """`completed` for each case, but for what follow-ups imply. A code that is no position stands for a doubt."""
        denied_above = (codes == self._absent) @ self._above.T > 0
        codes = self._with_broader(codes)
        return np.where((codes == UNANSWERED) & denied_above, self._absent, codes)

    def blanks_as_normal(self, codes: Ints, normal: Ints, unknown: Bools | bool = False) -> Ints:
        """The codes of records that list only what is abnormal, with their blanks filled in.

        `normal` is each finding's normal value, or UNANSWERED, and `unknown` marks blanks that stay blank. So does an
        opener whose normal value would contradict a follow-up. A follow-up is normal only while it is open: behind a
        closed opener it is blank, even where the record spelled its normal value out.

        What is broader than a listed finding is present. What is narrower stays blank unless the record lists some
        of it, since "rash" alone does not say that it was none of the kinds of rash.
        """
        if self.terms:
            codes = self._with_broader(codes)
            unknown = unknown | self._left_open(codes, normal, unknown)
        abnormal = (codes != UNANSWERED) & (codes != normal)  # itself, or something below it
        fillable = (codes == UNANSWERED) & np.logical_not(unknown)
        for follow_up, gate in reversed(self.gates.items()):
            abnormal[:, gate.finding] |= abnormal[:, follow_up]
            if normal[gate.finding] not in gate.values:
                fillable[:, gate.finding] &= ~abnormal[:, follow_up]
        filled = np.where(fillable, normal, codes)
        for follow_up, gate in self.gates.items():
            opener = filled[:, gate.finding]
            implied = (opener == UNANSWERED) & abnormal[:, self._implying(gate)].any(axis=1)
            filled[~(abnormal[:, follow_up] | implied | np.isin(opener, gate.values)), follow_up] = UNANSWERED
        return filled

    def _implying(self, gate: Gate[int, int]) -> list[int]:
        """The follow-ups whose answer shows that a gate is open."""
        return [f for f, own in self.gates.items() if own.finding == gate.finding and {*own.values} <= {*gate.values}]

    def _with_broader(self, codes: Ints) -> Ints:
        affirmed = np.zeros(codes.shape, dtype=np.bool_)
        for present in self._present:
            affirmed |= codes == present
        return np.where((codes == UNANSWERED) & (affirmed @ self._above > 0), self._present[0], codes)

    def _left_open(self, codes: Ints, normal: Ints, unknown: Bools | bool) -> Bools:
        """The blanks that a record may have meant by something else, and those whose "no" would close them."""
        blank = codes == UNANSWERED
        listed = ~blank & (codes != normal) & (codes != self._absent)
        for finding, _term, gate in self.implications(self.gates):  # what follow-ups imply is as good as listed
            if self._absent[gate.finding] not in gate.values:
                listed[:, gate.finding] |= listed[:, finding] & blank[:, gate.finding]
        narrowest = listed & ~(listed @ self._above > 0)
        unsure = blank & (unknown | listed | (narrowest @ self._above.T > 0))
        return np.asarray(unsure | ((unsure | listed) @ self._above > 0))

    @cached_property
    def _above(self) -> Any:
        return self.hierarchy.closure(range(self._count))

    @cached_property
    def _absent(self) -> Ints:
        return np.array([self.terms[f].absent[0] if f in self.terms else _NO_CODE for f in range(self._count)])

    @cached_property
    def _present(self) -> Ints:
        """(the most such values that a term has, findings)"""
        codes = np.full((max(len(term.present) for term in self.terms.values()), self._count), _NO_CODE)
        for finding, term in self.terms.items():
            codes[: len(term.present), finding] = term.present
        return codes
