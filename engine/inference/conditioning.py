"""Cutting variables out of a batch's graph, by fixing them in every row (Pearl's cutset conditioning).

A case that answers a cut finding is one row; a case that does not is one row for each value.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from engine.arrays import Bools, Floats
from engine.inference.evidence_batch import Codes, EvidenceBatch
from engine.inference.factors import Factorisation, Scope
from engine.inference.observation import ObservationModel
from engine.inference.ordering import Elimination

_WORTH_CUTTING = 100_000_000  # clique entries x cases
_MAX_ROWS_FOR_A_CASE = 2**12  # when it leaves every cut variable unanswered


class PossibleDiagnoses:
    """Which states of the one diagnosis variable a case leaves possible, judging each answer by itself.

    Where zeros rule most of them out, the diagnosis is cut too, and a case is a row for each state that is left.
    """

    def __init__(self, joints: Floats, observation: ObservationModel, cases: EvidenceBatch) -> None:
        """`joints` is (value axis, diagnoses), with no answers."""
        layout = cases.layout
        self.size = layout.column_count
        tables = (
            cases.likelihoods(observation, f).T @ joints[layout.spans[name]] > 0
            for f, name in enumerate(layout.findings)
        )
        self._tables = {finding: table for finding, table in enumerate(tables) if not table.all()}

    def possible(self, codes: Codes) -> Bools:
        """(cases, diagnoses). An impossible case keeps one, so that it still has a row."""
        possible = np.ones((len(codes), self.size), dtype=np.bool_)
        for finding, table in self._tables.items():
            possible &= table.take(codes[:, finding] + 1, axis=0)
        possible[:, 0] |= ~possible.any(axis=1)
        return possible


def cuttable(graph: Factorisation, observation: ObservationModel) -> dict[int, int]:
    """The findings whose single answer fixes a variable of the graph outright, with that variable."""
    layout = graph.layout
    return {
        finding: graph.number[name]
        for finding, name in enumerate(layout.findings)
        if graph.sizes[graph.number[name]] == layout.size(name) > 1  # so that a value's code is its state's position
        and not (layout.is_leaf(name) or observation.rates[finding] or finding in observation.confusion)
    }


def cutset(
    graph: Factorisation, scopes: list[Scope], elimination: Elimination, rows_each: Mapping[int, float], cases: int
) -> tuple[list[int], Elimination]:
    """Greedily, while a cut shrinks the cliques by more than it multiplies the rows."""
    cut: list[int] = []
    rows, overhead = 1.0, sum(map(graph.size, scopes))
    while elimination.entries * rows * cases > _WORTH_CUTTING and graph.size(cut) < _MAX_ROWS_FOR_A_CASE:
        saved: Counter[int] = Counter()
        for clique in elimination.cliques:
            size = graph.size(clique)
            saved.update({variable: size - size // graph.sizes[variable] for variable in clique & rows_each.keys()})
        cost = elimination.entries + overhead
        after = {variable: (cost - entries) * rows_each[variable] for variable, entries in saved.items()}
        best = min(after, key=after.__getitem__, default=None)
        if best is None or after[best] >= cost:
            break
        cut, rows, elimination = [*cut, best], rows * rows_each[best], without(graph, elimination, best)
    return cut, elimination


def without(graph: Factorisation, elimination: Elimination, cut: int) -> Elimination:
    turns = [turn for turn in zip(elimination.order, elimination.cliques, strict=True) if turn[0] != cut]
    cliques = [clique - {cut} for _, clique in turns]
    return Elimination([variable for variable, _ in turns], cliques, sum(map(graph.size, cliques)))
