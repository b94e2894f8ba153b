"""A yes to a broader finding, when some of its kinds are denied, is a yes to the rest of them.

"A rash, but no hives" speaks against a diagnosis whose only rash is hives. Algorithms take the two answers as
independent, so their result is multiplied by P(rash | no hives) / P(rash) under each diagnosis, or under each
combination of several causes. With no slips, P(no rash | no hives) = P(no rash) / P(no hives), since no rash means no
hives. With them, each such divisor is the chance of that no over its chance where it is true. This is exact where the
denied kinds are independent given the diagnoses and their stage, no table depends on them, and none lies under two of
the yeses.
"""

from collections.abc import Callable, Mapping

import numpy as np

from engine.arrays import TINY, Bools, Floats, Ints
from engine.inference.algorithm import Beliefs
from engine.inference.enumeration import Enumeration
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.joint_states import core_size
from engine.inference.layout import ValueLayout
from engine.model import CodedFollowUps

# Values of all findings x diagnoses. Beyond, as in an ontology, answers and gains are left as if each stood alone.
# With several causes it bounds the table of their joint states too.
MOST_ENTRIES = 2_000_000
UNLISTED = 0.001  # the chance of a kind that the base does not list, so that denying all that it does is no conflict

Reporting = Callable[[int], Floats]  # a finding's P(reported value | true value), (true, reported)


class Remainders:
    def __init__(
        self,
        layout: ValueLayout,
        rule: CodedFollowUps,
        counted: Evidence,
        denied: Mapping[int, list[int]],
        reporting: Reporting,
    ) -> None:
        """`denied` gives each yes that counts the noes below it."""
        self._starts, self._terms, self._counted = layout.starts, rule.terms, counted
        self._denied, self._reporting = denied, reporting

    @classmethod
    def of(
        cls, layout: ValueLayout, rule: CodedFollowUps, counted: Evidence, reporting: Reporting
    ) -> "Remainders | None":
        """None if no yes has a no below it."""
        denied: dict[int, list[int]] = {}
        for finding, answer in counted.items():
            # A follow-up's table holds given its opener, so its no is not the absence of a kind.
            if finding in rule.terms and finding not in rule.gates and rule.terms[finding].denied(answer):
                for broader in rule.hierarchy.above(finding):
                    if rule.terms[broader].affirmed(counted.get(broader)):
                        denied.setdefault(broader, []).append(finding)
        return cls(layout, rule, counted, denied, reporting) if denied else None

    def factor(self, table: Floats) -> Floats:
        """What the answers' likelihood is multiplied by, from P(reported value | something), (values, …)."""
        factor = np.ones(table.shape[1:])
        for broader in self._denied:
            factor *= self._yes_given_noes(table, broader) / np.maximum(table[self._rows(broader)[0]], TINY)
        return factor

    def apply(self, table: Floats) -> None:
        """Makes the broader findings' rows of such a table conditional on the noes, in place."""
        for broader in self._denied:
            given = self._yes_given_noes(table, broader)
            table[self._rows(broader)] = given, 1 - given

    def _rows(self, broader: int) -> Ints:
        """Those of its yes and its no."""
        term = self._terms[broader]
        return np.add(self._starts[broader], [*term.present, *term.absent])

    def _yes_given_noes(self, table: Floats, broader: int) -> Floats:
        (yes,), (no,) = self._terms[broader].present, self._terms[broader].absent
        if_absent, if_present = self._reporting(broader)[[no, yes], yes]
        alone = table[self._starts[broader] + yes]
        divisor = np.prod([self._divisor(table, kind) for kind in self._denied[broader]], axis=0)
        given = if_present - (if_present - alone) / np.maximum(divisor, TINY)
        return np.asarray(np.minimum(np.maximum(given, max(if_absent, UNLISTED)), alone))

    def _divisor(self, table: Floats, kind: int) -> Floats:
        ticked = list(self._counted[kind])
        if_true = self._reporting(kind)[list(self._terms[kind].absent)][:, ticked].sum(axis=1).mean()
        return np.asarray(table[self._starts[kind] + ticked].sum(axis=0) / max(if_true, TINY))

    def revised(self, beliefs: Beliefs) -> Beliefs:
        """With one diagnosis variable."""
        table, shares = beliefs.strata(np.arange(beliefs.layout.column_count))
        weights = beliefs.posteriors * np.vecdot(self.factor(table), shares)
        log_evidence = beliefs.log_evidence + float(np.log(weights.sum()))
        revised = beliefs.reweighted(weights / weights.sum())
        revised.log_evidence = log_evidence
        return revised

    def weighed(self, listed: Enumeration) -> Enumeration:
        """With several, the factor does not split by cause, so it goes on each of their joint states."""
        return listed.times(self.factor(listed.reported))

    def inferred(self, listed: Enumeration) -> Beliefs:
        beliefs = self.weighed(listed).infer(self._counted)
        assert beliefs is not None  # the factor rules nothing out
        return beliefs


def cases_with_remainders(cases: EvidenceBatch, rule: CodedFollowUps) -> Bools:
    """Of cases that are settled, those in which a yes has a no below it."""
    found = np.zeros(len(cases), dtype=np.bool_)
    denied_below: dict[int, Bools] = {}
    for finding in rule.hierarchy.upwards(cases.answered()):
        below = denied_below.get(finding, np.False_)
        found |= below & cases.among(finding, rule.terms[finding].present)
        below = below | cases.among(finding, rule.terms[finding].absent)
        for parent in rule.terms[finding].broader:
            denied_below[parent] = below | denied_below.get(parent, np.False_)
    return found


def remainders_fit(layout: ValueLayout) -> bool:
    """Whether the table that the factor is read from is within the limit."""
    if layout.single:
        return layout.value_count * layout.column_count <= MOST_ENTRIES
    return (layout.value_count + layout.column_count) * core_size(layout) <= MOST_ENTRIES
