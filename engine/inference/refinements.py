"""What to expect of a finding whose answer could take the place of one that counts now.

Once "rash" is present, a yes to "hives" replaces it as evidence, so the chance of that yes under a diagnosis is
P(hives) / P(rash), not P(hives). Likewise, once "hives" is denied, the chance of denying "rash" is P(no rash) /
P(no hives). Where several answers would be replaced, the divisor is the product of theirs.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import TINY, Floats, Ints, plogp
from engine.inference.algorithm import Beliefs, value_information
from engine.inference.evidence import Evidence
from engine.inference.remainders import MOST_ENTRIES, Remainders
from engine.lazy import cached_property
from engine.model import CodedFollowUps

MOST_CAUSES = 40  # Beyond, gains are left as if each finding stood alone, since each cause costs an inference.


class _Replacing:
    """Either the yeses or the noes of some findings, each with the values that it would replace."""

    def __init__(self, beliefs: Beliefs, own: Mapping[int, Sequence[int]], replaced: Mapping[int, list[int]]) -> None:
        starts, sizes = beliefs.layout.starts.tolist(), beliefs.layout.sizes.tolist()
        values = [(i, starts[f] + v, v in own[f]) for i, f in enumerate(replaced) for v in range(sizes[f])]
        self._owners, self._values, replacing = np.array(values).T
        self._replacing = replacing.astype(np.bool_)
        self._firsts = np.searchsorted(self._owners, np.arange(len(replaced)))
        self._replaced = np.concatenate(list(replaced.values()))
        self._first_replaced = np.cumsum([0, *map(len, replaced.values())])[:-1]

    def apply(self, table: Floats) -> None:
        """To (values, n), in place."""
        rows, replacing = table[self._values], self._replacing[:, None]
        before = np.add.reduceat(rows * replacing, self._firsts)[self._owners]
        divisors = np.multiply.reduceat(table[self._replaced], self._first_replaced)[self._owners]
        after = np.minimum(before / np.maximum(divisors, TINY), 1)
        share, new = np.where(replacing, before, 1 - before), np.where(replacing, after, 1 - after)
        table[self._values] = rows / np.maximum(share, TINY) * new


class Refinements:
    def __init__(self, beliefs: Beliefs, findings: set[int], parts: list[Remainders | _Replacing]) -> None:
        self._beliefs, self._layout, self.findings, self._parts = beliefs, beliefs.layout, findings, parts

    @classmethod
    def of(
        cls,
        beliefs: Beliefs,
        rule: CodedFollowUps,
        in_force: Evidence,
        counted: Evidence,
        remainders: Remainders | None,
    ) -> "Refinements | None":
        """None if no answer could be replaced."""
        layout, terms = beliefs.layout, rule.terms
        if layout.value_count * layout.column_count > MOST_ENTRIES or len(layout.diagnoses) > MOST_CAUSES:
            return None
        yeses: dict[int, list[int]] = {}
        noes: dict[int, list[int]] = {}
        for finding in sorted(counted.keys() & terms.keys()):
            answer, term = counted[finding], terms[finding]
            if term.affirmed(answer):
                into, others = yeses, [f for f in rule.hierarchy.below(finding) if finding in rule.stands_for(f)]
            else:
                into, others = noes, list(rule.hierarchy.above(finding)) if term.denied(answer) else []
            for other in others:
                if other not in in_force:
                    into.setdefault(other, []).append(layout.starts.item(finding) + answer[0])
        parts = [_Replacing(beliefs, {f: terms[f].absent for f in noes}, noes)] if noes else []
        parts += [_Replacing(beliefs, {f: terms[f].present for f in yeses}, yeses)] if yeses else []
        return cls(beliefs, {*yeses, *noes}, [remainders, *parts] if remainders else [*parts]) if parts else None

    def applied(self, likelihoods: Floats) -> Floats:
        """From P(reported value | something) of each finding by itself, (values, …), to what to expect now."""
        table = likelihoods.reshape(len(likelihoods), -1).copy()
        for part in self._parts:
            part.apply(table)
        return table.reshape(likelihoods.shape)

    def joint(self, finding: int) -> Floats:
        """P(reported value, diagnosis | answers): (values, diagnosis axis)."""
        return self._joints[self._layout.spans[self._layout.findings[finding]]]

    def revise_gains(self, gains: Floats) -> None:
        places: Ints = np.array(sorted(self.findings))
        information = np.add.reduceat(value_information(self._layout, self._joints), self._layout.starts)
        gains[places] = information[places] - plogp(self._beliefs.posteriors)

    @cached_property
    def _joints(self) -> Floats:
        table, shares = self._beliefs.strata(np.arange(self._layout.column_count))
        return np.asarray(np.vecdot(self.applied(table), shares) * self._beliefs.posteriors)
