"""Which attributes go with a cause: a decision tree over soft labels (Perry and Van Allen 2005, section 3.4).

The paper scores a tree by its pseudo marginal log-likelihood, which is the Beta-Bernoulli marginal likelihood with
posteriors in place of 0s and 1s. Among hundreds of candidates the best split of noise often scores well, so a split is
kept only if it also beats the best split of the same records with their labels shuffled.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import scipy

from engine.arrays import Bools, Floats, Ints
from engine.outbreaks.constants import (
    BY_CHANCE,
    FEW_NUMBERS,
    MATCHES,
    MISATTRIBUTION_MARGIN,
    MOST_WORTH,
    SHUFFLES,
    SMALLEST_LEAF,
)
from engine.outbreaks.rules import Condition, Rule, number_of
from engine.outbreaks.scoring import Scored

AT_ONCE = 20  # shuffles, which bounds the memory and lets a hopeless split stop early


def log_marginal(cases: Floats, records: Floats, mean: float) -> Floats:
    """A leaf's score, under a Beta prior worth two records, which leans towards the parent's mean."""
    present, absent = mean + 0.5, 1.5 - mean
    return scipy.special.betaln(present + cases, absent + np.maximum(records - cases, 0)) - scipy.special.betaln(
        present, absent
    )


class Candidates:
    """Every condition that the records' attributes allow. Made once, then tried on each cause."""

    def __init__(self, attributes: Sequence[Mapping[str, str]]) -> None:
        names = sorted({name for record in attributes for name in record})
        found = [each for name in names for each in _conditions(name, [record.get(name, "") for record in attributes])]
        self.conditions = [condition for condition, _ in found]
        rows = np.concatenate([np.zeros(0, dtype=np.intp), *(rows for _, rows in found)])
        ends = np.cumsum([0, *(len(rows) for _, rows in found)])
        self._members = scipy.sparse.csr_array((np.ones(len(rows)), rows, ends), shape=(len(found), len(attributes)))

    def totals(self, labels: Floats) -> Iterator[tuple[Condition, float, float]]:
        """Each condition, with the records that meet it and the sum of their `labels`, which are (records,)."""
        return zip(self.conditions, self._members.sum(axis=1).tolist(), (self._members @ labels).tolist(), strict=True)

    def meeting(self, condition: Condition) -> Bools:
        """Which records meet one of the conditions: (records,)."""
        return self._members[[self.conditions.index(condition)]].toarray()[0] > 0

    def rules(self, labels: Floats, rng: np.random.Generator, among: Ints | None = None) -> list[Rule]:
        """The splits of one cause's tree, parents first. `labels` is its probability in each record: (records,).

        `among` narrows the search to the records at those positions.
        """
        rows = np.arange(len(labels)) if among is None else among
        return list(self._grow(labels, rows, (), (), rng)) if self.conditions else []

    def recounted(self, rule: Rule, labels: Floats) -> Rule:
        """The same split, with the figures that other `labels` give over all the records."""
        scope = np.ones(len(labels), dtype=np.bool_)
        for condition in (*rule.within, *rule.outside):
            scope &= self.meeting(condition) == (condition in rule.within)
        meeting = self.meeting(rule.condition)
        inside, others = labels[scope & meeting], labels[scope & ~meeting]
        figures = len(inside), float(inside.sum()), len(others), float(others.sum())
        return Rule(rule.condition, rule.within, rule.outside, *figures)

    def _grow(
        self,
        labels: Floats,
        rows: Ints,
        within: tuple[Condition, ...],
        outside: tuple[Condition, ...],
        rng: np.random.Generator,
    ) -> Iterator[Rule]:
        depth = len(within) + len(outside)
        members, here = self._members[:, rows], labels[rows]
        best = _best_split(members, here, MATCHES[depth], rng) if depth < len(MATCHES) else None
        if best is None:
            return
        inside: Bools = members[[best]].toarray()[0] > 0
        condition, count, cases = self.conditions[best], int(inside.sum()), float(here[inside].sum())
        yield Rule(condition, within, outside, count, cases, len(rows) - count, float(here.sum()) - cases)
        yield from self._grow(labels, rows[inside], (*within, condition), outside, rng)
        yield from self._grow(labels, rows[~inside], within, (*outside, condition), rng)


def is_borrowed(
    scores: Scored, counts: Floats, inside: Floats, cause: int, tried: int, misattribution: Callable[[int], Floats]
) -> bool:
    """Whether a cause seems commoner in a group only because a look-alike is, by the rule that the monitor uses.

    The records that were scored each occurred `counts` times, `inside` of them in the group.
    `misattribution` is that of `Scorer`. What the look-alike leaves unexplained must stand out among every cause and
    all the conditions that were `tried` (Bonferroni), since the shuffles vouched only for the whole excess.
    """
    size, others = inside.sum(), counts - inside
    sums = np.zeros((3, scores.posteriors.shape[1] + 1))
    for rows, part in scores.parts(np.arange(len(counts))):
        cases = part.watched
        sums += inside[rows] @ cases, others[rows] @ cases, counts[rows] @ cases**2
    excess, means = sums[0] - size * sums[1] / others.sum(), (sums[0] + sums[1]) / counts.sum()
    variance = np.maximum(sums[2] / counts.sum() - means**2, 0)
    deviation = np.sqrt(variance * size * counts.sum() / others.sum()) + 1e-12
    strongest = int((excess / deviation)[:-1].argmax())
    if strongest == cause:
        return False
    remaining = excess[cause] - MISATTRIBUTION_MARGIN * excess[strongest] * misattribution(strongest)[cause]
    return bool(remaining < -scipy.special.ndtri(BY_CHANCE / (tried * len(excess))) * deviation[cause])


def _best_split(
    members: "scipy.sparse.csr_array", labels: Floats, matches: int, rng: np.random.Generator
) -> int | None:
    if labels.sum() < 1 or labels.var() < 1e-9:
        return None
    gains = _gains(members, labels[:, None])[:, 0]
    best = int(gains.argmax())
    if gains[best] <= 0:
        return None
    for _ in range(SHUFFLES // AT_ONCE):
        shuffled = rng.permuted(np.tile(labels[:, None], AT_ONCE), axis=0)
        matches -= int((_gains(members, shuffled).max(axis=0) >= gains[best] - 1e-9).sum())
        if matches < 0:
            return None
    return best


def _gains(members: "scipy.sparse.csr_array", labels: Floats) -> Floats:
    """What each split adds to the score, for each column of labels: (conditions, columns)."""
    mean = float(labels[:, 0].mean())
    # Soft labels vary less than 0s and 1s, so each is worth more than one. Unscaled, weak causes would never split.
    worth = min(MOST_WORTH, mean * (1 - mean) / labels[:, 0].var())
    counts, total = members.sum(axis=1)[:, None], np.array(len(labels) * worth)
    records, cases = counts * worth, (members @ labels) * worth
    split = log_marginal(cases, records, mean) + log_marginal((total * mean - cases).clip(0), total - records, mean)
    usable = (cases > records * mean) & (counts >= SMALLEST_LEAF) & (len(labels) - counts >= SMALLEST_LEAF)
    return np.where(usable, split - log_marginal(total * mean, total, mean), -np.inf)


def _conditions(name: str, texts: list[str]) -> Iterator[tuple[Condition, Ints]]:
    groups: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        groups.setdefault(text, []).append(row)
    groups.pop("", None)
    for value, rows in sorted(groups.items()):
        if len(rows) >= SMALLEST_LEAF:
            yield Condition(name, "=", value), np.array(rows)
    if len(groups) > FEW_NUMBERS and all(np.isfinite(number_of(value)) for value in groups):
        numbers = np.array([number_of(text) for text in texts])
        for cut in np.unique(np.nanquantile(numbers, np.arange(1, 10) / 10, method="nearest")):
            yield Condition(name, ">=", f"{cut:.12g}"), np.flatnonzero(numbers >= cut)
            yield Condition(name, "<", f"{cut:.12g}"), np.flatnonzero(numbers < cut)
