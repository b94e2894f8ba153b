"""A yes to a broader finding, when some of its kinds are denied, is a yes to the rest of them.

"A rash, but no hives" speaks against a diagnosis whose only rash is hives. Algorithms take the two answers as
independent, so their result is multiplied by P(rash | no hives) / P(rash) under each diagnosis, or under each
combination of several causes. With no slips, P(no rash | no hives) = P(no rash) / P(no hives), since no rash means no
hives. With them, each such divisor is the chance of that no over its chance where it is true. This is exact where the
denied kinds are independent given the diagnoses and their stage, no table depends on them, and none lies under two of
the yeses.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain

import numpy as np

from engine.arrays import TINY, Bools, Floats, normalised
from engine.inference.algorithm import Beliefs
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.layout import ValueLayout
from engine.model import CodedFollowUps

# Values of all findings x diagnoses, or x the joint states of several causes: the largest table that is written out.
MOST_ENTRIES = 2_000_000
UNLISTED = 0.001  # the chance of a kind that the base does not list, so that denying all that it does is no conflict

Reporting = Callable[[int], Floats]  # a finding's P(reported value | true value), (true, reported)
Rows = Callable[[int], Floats]  # a finding's P(reported value | something), (values, …)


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
        self.layout, self.terms, self.counted = layout, rule.terms, counted
        self.denied, self._reporting = denied, reporting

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
        return self._factor(self._rows_of(table))

    def apply(self, table: Floats) -> None:
        """Makes the broader findings' rows of such a table conditional on the noes, in place."""
        rows = self._rows_of(table)
        for broader in self.denied:
            given, term = self._yes_given_noes(rows, broader), self.terms[broader]
            rows(broader)[[*term.present, *term.absent]] = given, 1 - given

    def revised(self, beliefs: Beliefs) -> tuple[Beliefs, bool]:
        """With one diagnosis variable. Also says whether the result is exact."""
        layout, strata = self.layout, 1
        if layout.value_count * layout.column_count <= MOST_ENTRIES:
            table, shares = beliefs.strata(np.arange(layout.column_count))
            factor, strata = np.vecdot(self.factor(table), shares), shares.shape[1]
        else:  # Only the findings concerned are read.
            factor = self._factor(partial(self._given_diagnosis, beliefs))
        weights = beliefs.posteriors * factor
        log_evidence = beliefs.log_evidence + float(np.log(weights.sum()))
        revised = beliefs.reweighted(weights / weights.sum())
        revised.log_evidence = log_evidence
        concerned = (layout.network[layout.findings[f]] for f in chain(self.denied, *self.denied.values()))
        # Stages matter only to findings that depend on them, and only listing tells them apart.
        return revised, strata > 1 or all({*finding.parents} <= {*layout.diagnoses} for finding in concerned)

    def chances_of_yes(self, broader: int) -> tuple[float, float]:
        """That it is reported if it is truly absent, and if it is truly present."""
        (yes,), (no,) = self.terms[broader].present, self.terms[broader].absent
        if_absent, if_present = self._reporting(broader)[[no, yes], yes].tolist()
        return if_absent, if_present

    def least_chance(self, broader: int) -> float:
        """Of its yes, whatever is denied."""
        return max(self.chances_of_yes(broader)[0], UNLISTED)

    def chance_if_true(self, kind: int) -> float:
        """Of the no that was given, where the kind is truly absent."""
        ticked = list(self.counted[kind])
        return float(self._reporting(kind)[list(self.terms[kind].absent)][:, ticked].sum(axis=1).mean())

    def unbounded(self, rows: Rows, broader: int) -> Floats:
        """P(yes | the noes) by the formula. It is negative if the broader finding is rarer than its kinds allow."""
        if_present, alone = self.chances_of_yes(broader)[1], rows(broader)[self.terms[broader].present[0]]
        divisors = [
            rows(kind)[list(self.counted[kind])].sum(axis=0) / max(self.chance_if_true(kind), TINY)
            for kind in self.denied[broader]
        ]
        return np.asarray(if_present - (if_present - alone) / np.maximum(np.prod(divisors, axis=0), TINY))

    def _yes_given_noes(self, rows: Rows, broader: int) -> Floats:
        given = np.maximum(self.unbounded(rows, broader), self.least_chance(broader))
        return np.asarray(np.minimum(given, rows(broader)[self.terms[broader].present[0]]))

    def _factor(self, rows: Rows) -> Floats:
        factors = [
            self._yes_given_noes(rows, broader) / np.maximum(rows(broader)[self.terms[broader].present[0]], TINY)
            for broader in self.denied
        ]
        return np.asarray(np.prod(factors, axis=0))

    def _rows_of(self, table: Floats) -> Rows:
        return lambda finding: table[self.layout.spans[self.layout.findings[finding]]]

    def _given_diagnosis(self, beliefs: Beliefs, finding: int) -> Floats:
        return self._reporting(finding).T @ normalised(beliefs.true_joint(self.layout.findings[finding]), axis=0)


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
