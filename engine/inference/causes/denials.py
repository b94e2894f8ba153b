"""A yes to a broader finding with some of its kinds denied (`engine.inference.remainders`), among several causes.

The rule's factor does not split by cause. Where their joint states can be listed, it goes on each of them. Elsewhere a
noisy-OR *stands in* for the yes, fitted to the rule under each cause alone. That is the rule itself unless a no, which
may be a slip, has several causes. Then the posteriors are made exact by a sum over plain cases: with p the chance of
the yes where it is true, and t that of the noes where they are, the likelihood of both is

    p P(the noes) - t P(the broader finding is denied) + t (1 - p).
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY, Floats, softmax
from engine.inference.algorithm import Algorithm, Beliefs
from engine.inference.causes.algorithm import TwoLayerInference
from engine.inference.causes.two_layers import CouplingFinding, TwoLayers, is_layered
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.joint_states import core_size
from engine.inference.remainders import MOST_ENTRIES, Remainders
from engine.lazy import cached_property
from engine.model import NoisyMax, most_harmless

MOST_YESES = 3  # in the sum, whose terms each of them triples, and whose digits each cancels by up to four
_NOISE = 1e-9  # a ratio that passes 1 by no more has only been rounded


class _StandIn(NamedTuple):
    """P(yes | the noes, the causes) = if_present - (if_present - at_rest) x the product of the parents' ratios."""

    ratios: dict[str, Floats]  # by parent, for each of its states
    at_rest: float  # with every parent at its most harmless
    if_present: float
    scale: float  # on what the formula subtracts, so that it keeps to the least chance of a yes
    consistent: bool  # no cause makes the broader finding rarer than its denied kinds, so the formula holds unbounded
    is_the_rule: bool


class Denials:
    def __init__(self, own: Algorithm) -> None:
        self._own, self._layout = own, own.layout

    def algorithm_for(self, remainders: Remainders) -> Algorithm:
        """One that allows for the remainders. In a large base that is not two layers, there is none but its own."""
        if self._listed:
            return self._listed.times(remainders.factor(self._listed.reported))
        return self._standing_in(self._stand_ins(remainders))

    def revised(self, remainders: Remainders, independent: Beliefs) -> tuple[Algorithm, Beliefs, bool]:
        """From the beliefs that take the answers as independent. Also says whether the result is exact."""
        stand_ins = {} if self._listed else self._stand_ins(remainders)
        algorithm = self._standing_in(stand_ins) if stand_ins else self.algorithm_for(remainders)
        beliefs = independent if algorithm is self._own else algorithm.infer(remainders.counted)
        assert beliefs is not None  # the factor rules nothing out
        stands_in = algorithm is not self._own  # If not, gains and explanations take the answers as independent.
        if not stand_ins or (stands_in and not beliefs.approximate and all(s.is_the_rule for s in stand_ins.values())):
            return algorithm, beliefs, True
        # Where the sweep could take the case it is quicker than a tree, which works out every gain as it goes.
        plain = self._sweeping if self._sweeping and not beliefs.approximate else self._own
        if independent.approximate or not (summed := self._summed(plain, remainders, stand_ins)):
            return algorithm, beliefs, False
        beliefs.posteriors, beliefs.log_evidence = summed
        beliefs.approximate = False
        return algorithm, beliefs, stands_in

    @cached_property
    def _listed(self) -> Enumeration | None:
        own, layout = self._own, self._layout
        if isinstance(own, Enumeration):
            return own
        fits = (layout.value_count + layout.column_count) * core_size(layout) <= MOST_ENTRIES
        return Enumeration(JointTable(layout), own.observation) if fits else None

    @cached_property
    def _sweeping(self) -> TwoLayerInference | None:
        if isinstance(self._own, TwoLayerInference):
            return self._own
        return TwoLayerInference(TwoLayers(self._layout), self._own.observation) if is_layered(self._layout) else None

    def _stand_ins(self, remainders: Remainders) -> dict[int, _StandIn]:
        """Where other findings depend on the broader one, the network itself says how they go together."""
        leaves = (broader for broader in remainders.denied if self._layout.is_leaf(self._layout.findings[broader]))
        return {broader: self._stand_in(remainders, broader) for broader in leaves}

    def _stand_in(self, remainders: Remainders, broader: int) -> _StandIn:
        network, reporting, kinds = self._layout.network, self._own.observation.matrix, remainders.denied[broader]
        variables = {finding: network[self._layout.findings[finding]] for finding in (*kinds, broader)}
        rest: dict[str, int] = {}
        for finding, variable in variables.items():
            rest |= most_harmless(network, variable, remainders.terms[finding].absent)
        # A row for each state of each parent, with the others at rest. The last has all of them at rest.
        sizes = [self._layout.size(parent) for parent in rest]
        ends, given = np.cumsum(sizes, dtype=np.intp), np.tile(np.fromiter(rest.values(), np.intp), (sum(sizes) + 1, 1))
        for column, (size, end) in enumerate(zip(sizes, ends, strict=True)):
            given[end - size : end, column] = np.arange(size)
        columns = {parent: column for column, parent in enumerate(rest)}

        def rows(finding: int) -> Floats:
            variable = variables[finding]
            states = given[:, [columns[parent] for parent in variable.parents]]
            return (variable.table.rows(states, network.parent_sizes(variable.name)) @ reporting(finding)).T

        if_present = remainders.chances_of_yes(broader)[1]
        subtracted = np.maximum(if_present - remainders.unbounded(rows, broader), 0)
        ratios, at_rest = subtracted[:-1] / max(subtracted[-1], TINY), if_present - subtracted[-1]
        at_rest = min(max(at_rest, remainders.least_chance(broader)), if_present)
        consistent = bool((ratios <= 1 + _NOISE).all())
        return _StandIn(
            dict(zip(rest, np.split(np.minimum(ratios, 1), ends), strict=False)),
            at_rest,
            if_present,
            (if_present - at_rest) / max(subtracted[-1], TINY),
            consistent,
            consistent and all(self._splits_by_cause(remainders, kind) for kind in kinds),
        )

    def _splits_by_cause(self, remainders: Remainders, kind: int) -> bool:
        """Whether the chance of its no is a product over its parents."""
        variable = self._layout.network[self._layout.findings[kind]]
        if len(variable.parents) < 2:
            return True
        likelihood = self._own.observation.likelihood(kind, remainders.counted[kind])
        return isinstance(variable.table, NoisyMax) and not likelihood[list(variable.table.order[1:])].any()

    def _standing_in(self, stand_ins: dict[int, _StandIn]) -> Algorithm:
        if not (stand_ins and self._sweeping):
            return self._own
        layers, findings = self._sweeping.structure, {}
        for broader, stand_in in stand_ins.items():
            harmless = np.ones((len(stand_in.ratios), layers.priors.shape[2]))
            for padded, ratios in zip(harmless, stand_in.ratios.values(), strict=True):
                padded[: len(ratios)] = ratios
            parents = np.array([layers.parent_numbers[name] for name in stand_in.ratios], dtype=np.intp)
            strengths = np.stack([harmless, 1 - harmless], axis=2)
            findings[broader] = CouplingFinding(parents, strengths, np.array([stand_in.at_rest, stand_in.if_present]))
        return self._sweeping.standing_in(findings)

    def _summed(
        self, plain: Algorithm, remainders: Remainders, stand_ins: dict[int, _StandIn]
    ) -> tuple[Floats, float] | None:
        """The exact posteriors and log evidence, or None where the sum would not give them."""
        kinds = [kind for broader in stand_ins for kind in remainders.denied[broader]]
        if (
            len(stand_ins) > MOST_YESES
            or len({*kinds}) < len(kinds)
            or not all(s.consistent for s in stand_ins.values())
        ):
            return None
        others = {f: answer for f, answer in remainders.counted.items() if f not in stand_ins and f not in kinds}
        terms = list(product(*(_terms(remainders, *each) for each in stand_ins.items())))
        cases = [others | {f: answer for _, answers in term for f, answer in answers.items()} for term in terms]
        found = plain.infer_batch(EvidenceBatch.of(self._layout, cases))
        shares, log_scale = softmax(found.log_evidence)
        weights = shares * [math.prod(weight for weight, _ in term) for term in terms]
        if found.approximate.any() or weights.sum() <= 0:
            return None
        return (weights @ found.posteriors / weights.sum()).clip(0, 1), log_scale + math.log(weights.sum())


def _terms(remainders: Remainders, broader: int, stand_in: _StandIn) -> Sequence[tuple[float, Evidence]]:
    kinds = remainders.denied[broader]
    if_true = stand_in.scale * math.prod(map(remainders.chance_if_true, kinds))
    terms: list[tuple[float, Evidence]] = [
        (stand_in.if_present, {kind: remainders.counted[kind] for kind in kinds}),
        (-if_true, {broader: remainders.terms[broader].absent}),
        (if_true * (1 - stand_in.if_present), {}),
    ]
    return [term for term in terms if term[0]]
