"""Exact inference on any network whose cliques fit in memory."""

import math
from collections.abc import Callable

import numpy as np

from engine.arrays import SAFE_TOTAL, Floats, chunks, normalised
from engine.inference.algorithm import Algorithm, BatchBeliefs, JointBeliefs
from engine.inference.batches import BatchPlan
from engine.inference.conditioning import PossibleDiagnoses, cuttable
from engine.inference.dense import DenseTree, Fixed
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.factors import Factorisation, Scope
from engine.inference.junction import JunctionTree, outline_of
from engine.inference.layout import ValueLayout
from engine.inference.ordering import MAX_ENTRIES, Elimination
from engine.inference.potentials import Clamps, LikelihoodCache
from engine.inference.survivors import Survivors, worth_thinning
from engine.lazy import cached_property

# A batch gets a plan of its own if it has this many cases, or if taking them one by one would touch this many entries.
_CASES_WORTH_A_PLAN, _ENTRIES_WORTH_A_PLAN = 64, 50_000_000
_MAX_JUNCTION_WORK = 6_000_000  # laying a junction tree out takes 50 to 100 bytes for each
_ENTRIES_AT_ONCE = MAX_ENTRIES // 4  # clique entries x rows
# Rough costs in nanoseconds, which only have to rank the two kinds of tree.
_JUNCTION_ENTRY, _DENSE_ENTRY, _DENSE_TABLE = 3.0, 2.0, 25_000


def row_count(layout: ValueLayout) -> int:
    return 1 + layout.column_count - len(layout.diagnoses)


class CliqueTree:
    """Joints with the diagnoses come from carrying the one diagnosis variable in every clique, or else from rows.

    The first row is free. Each other row clamps one state, and a variable's last state is what the first row leaves.
    """

    def __init__(self, graph: Factorisation, elimination: Elimination, carried: Scope) -> None:
        self.graph, self.elimination, self.carried = graph, elimination, carried
        self.rows = 1 if carried else row_count(graph.layout)
        self.work = elimination.entries * self.rows  # entries, for one case
        self.fast = self._quickest()
        if not carried:
            self.masks, self.mixing = _clamped_rows(graph.layout)
        self.clamps = {} if carried else self.fast.cliques.clamps(self.masks)

    @cached_property
    def dense(self) -> DenseTree:
        return DenseTree(self.graph, self.elimination.order, self.carried, self.rows)

    @cached_property
    def survivors(self) -> Survivors | None:
        if isinstance(self.fast, JunctionTree) and worth_thinning(self.fast, self.rows):
            return Survivors(self.fast, self.clamps, self.rows)
        return None

    def in_turns(self, tree: DenseTree | JunctionTree, clamps: Clamps, fixed: Fixed) -> list[Clamps]:
        """As many rows at a time as fit in memory, which is more once some variables are fixed."""
        rows = next(iter(clamps.values())).shape[1] if clamps else 0
        if rows * self.elimination.entries <= _ENTRIES_AT_ONCE:
            return [clamps]
        entries = tree.entries(fixed) if isinstance(tree, DenseTree) else len(tree.cliques.potentials)
        turns = chunks(rows, max(1, _ENTRIES_AT_ONCE // entries))
        return [{clique: clamp[:, turn] for clique, clamp in clamps.items()} for turn in turns]

    def _quickest(self) -> DenseTree | JunctionTree:
        graph, entries = self.graph, self.elimination.entries
        outline = outline_of(graph, self.elimination, self.rows)
        if outline.work <= _MAX_JUNCTION_WORK:
            junction = JunctionTree(graph, outline, self.carried)
            dense_cost = _DENSE_ENTRY * entries * self.rows + _DENSE_TABLE * len(graph.factors)
            if _JUNCTION_ENTRY * junction.work * self.rows <= dense_cost:
                return junction
        return self.dense


def _clamped_rows(layout: ValueLayout) -> tuple[Floats, Floats]:
    """What each row allows, (diagnosis axis, rows), and how rows add up to joints, (rows, diagnosis axis)."""
    masks = np.ones((layout.column_count, row_count(layout)))
    mixing, row = np.zeros(masks.shape[::-1]), 1
    for columns in layout.columns.values():
        last = columns.stop - 1
        mixing[0, last] = 1
        for column in range(columns.start, last):
            masks[columns, row] = 0
            masks[column, row], mixing[row, column], mixing[row, last] = 1, 1, -1
            row += 1
    return masks, mixing


class TreePropagation(Algorithm):
    """Nothing is rescaled on the way: no factor exceeds 1, so underflow matters only if the total itself is tiny."""

    structure: CliqueTree
    _plan: BatchPlan | None = None  # the latest, since a long file comes as many batches alike

    def infer(self, evidence: Evidence) -> JointBeliefs | None:
        tree, layout = self.structure, self.layout
        values, log_scale = self._propagate_survivors(evidence), 0.0
        if values is None:
            values = self._propagate(evidence, tree.clamps)
        if (total := self._total(values)) < SAFE_TOTAL:
            values, log_scale = self._propagate_logs(evidence, None if tree.carried else tree.masks)
            if log_scale == -np.inf:
                return None
            total = self._total(values)
        values /= total
        joints = values.reshape(-1, layout.column_count) if tree.carried else np.maximum(values.dot(tree.mixing), 0)
        posteriors = self._weights_of_diagnoses(values).copy()
        return JointBeliefs(self.observation, posteriors, math.log(total) + log_scale, joints)

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        (distinct, which), plan = cases.distinct(), self._plan
        if plan is None or not plan.serves(distinct):
            if len(cases) < _CASES_WORTH_A_PLAN and len(distinct) * self.structure.work < _ENTRIES_WORTH_A_PLAN:
                return super().infer_batch(cases)
            plan = self._plan = self._new_plan(distinct)
        return plan.infer_batch(distinct).repeated(which)

    def restricted(self, evidence: Evidence) -> Callable[[Floats], Floats]:
        tree = self.structure

        def posteriors_under(masks: Floats) -> Floats:
            values = self._propagate(evidence, tree.fast.cliques.clamps(masks))
            if self._total(values) < SAFE_TOTAL:
                values = self._propagate_logs(evidence, masks)[0]
            weights = values[self.layout.first_diagnosis :]
            return np.vstack([normalised(weights[columns], axis=0) for columns in self.layout.columns.values()])

        return posteriors_under

    def _new_plan(self, cases: EvidenceBatch) -> BatchPlan:
        tree, possible_diagnoses = self.structure, None
        if tree.carried and (prior_beliefs := self.infer({})):
            possible_diagnoses = PossibleDiagnoses(prior_beliefs.joints, self.observation, cases)
        return BatchPlan(tree.graph, tree.elimination, self.observation, cases, possible_diagnoses)

    def _fixed(self, evidence: Evidence) -> Fixed:
        cuttable = self._cuttable
        return {cuttable[f]: ticked[0] for f, ticked in evidence.items() if len(ticked) == 1 and f in cuttable}

    @cached_property
    def _weights(self) -> LikelihoodCache:
        return {}

    @cached_property
    def _cuttable(self) -> dict[int, int]:
        return cuttable(self.structure.graph, self.observation)

    def _weights_of_diagnoses(self, values: Floats) -> Floats:
        """In the first row: the probability of the answers together with each diagnosis."""
        first, count = self.layout.first_diagnosis, self.layout.column_count
        return values.ravel()[first * count :: count + 1] if self.structure.carried else values[first:, 0]

    def _total(self, values: Floats) -> float:
        """The probability of the answers in the first row."""
        return math.fsum(self._weights_of_diagnoses(values).tolist()) / len(self.layout.diagnoses)

    def _propagate_survivors(self, evidence: Evidence) -> Floats | None:
        """None if the answers rule too little out."""
        observation, starts = self.observation, self._starts
        if observation.slips or observation.confusion or not evidence or not (survivors := self.structure.survivors):
            return None
        values = [starts[finding] + ticked[0] for finding, ticked in evidence.items() if len(ticked) == 1]
        if not values or (left := survivors.left_by(values)) is None:
            return None
        # An answer that fixes a variable has done all that it does by ruling entries out.
        fixing = self._cuttable
        weighing = {finding: ticked for finding, ticked in evidence.items() if finding not in fixing or len(ticked) > 1}
        return survivors.marginals(
            self.structure.fast.cliques.with_evidence(weighing, observation, self._weights), left
        )

    @cached_property
    def _starts(self) -> list[int]:
        return list(self.layout.starts.tolist())

    def _propagate(self, evidence: Evidence, clamps: Clamps) -> Floats:
        tree = self.structure.fast
        potentials = tree.cliques.with_evidence(evidence, self.observation, self._weights)
        if isinstance(tree, DenseTree):
            fixed = self._fixed(evidence)
            beliefs = (tree.propagate(potentials, some, fixed) for some in self.structure.in_turns(tree, clamps, fixed))
        else:
            beliefs = (tree.propagate(potentials, some) for some in self.structure.in_turns(tree, clamps, {}))
        parts = list(map(tree.cliques.marginals, beliefs))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _propagate_logs(self, evidence: Evidence, masks: Floats | None) -> tuple[Floats, float]:
        tree = self.structure.dense
        potentials = tree.cliques.logs_with_evidence([evidence], self.observation)[:, 0]
        clamps, fixed = {} if masks is None else tree.cliques.clamps(masks), self._fixed(evidence)
        parts = [tree.propagate_logs(potentials, some, fixed) for some in self.structure.in_turns(tree, clamps, fixed)]
        largest = max(scale for _, scale in parts)
        scaled = [tree.cliques.marginals(beliefs) * math.exp(scale - largest) for beliefs, scale in parts]
        return np.hstack(scaled), largest
