"""One variable's table in several fits at once, such as the folds of a cross-validation.

Most tables are so small that a NumPy call costs more than its arithmetic, so ten fits cost little more than one.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.model import FullTable, NoisyMax, SparseTable, Table, row_numbers


@dataclass(frozen=True, eq=False)
class TableStack:
    form: Table  # gives the kind and the shape, but not the numbers
    parameters: Floats  # (the form's parameters, fits, states), with one fit if all are alike

    @classmethod
    def of(cls, table: Table) -> "TableStack":
        return cls(table, table.parameters[:, None])

    @classmethod
    def constant(cls, distributions: Floats) -> "TableStack":
        """For each fit one distribution, (fits, states), whatever the parents' states."""
        return cls(constant_table(distributions[0]), distributions[None])

    def table(self, fit: int) -> Table:
        return self.form.with_parameters(self.parameters[:, min(fit, self.parameters.shape[1] - 1)])

    def rows(self, given: Ints, sizes: tuple[int, ...]) -> Floats:
        """As `Table.rows`: (n, fits, states)."""
        used = parameters_used(self.form, given, sizes)
        by_state = self.parameters.mT  # with the fits innermost, as in a tally
        if not isinstance(self.form, NoisyMax):
            return by_state.take(used, axis=0).mT
        each = np.ascontiguousarray(self.form.at_most(self.parameters).mT)
        at_most = each[used[0]]
        for cause in used[1:]:
            at_most *= each[cause]
        return self.form.from_at_most(at_most.mT)


def constant_table(distribution: Floats) -> SparseTable:
    """The same distribution, (states,), whatever the parents' states."""
    return SparseTable(distribution, np.empty(0, dtype=np.intp), np.empty(0))


def parameters_used(table: Table, given: Ints, sizes: tuple[int, ...]) -> Ints:
    """Which of a table's `parameters` each row is, (n,). For a noisy-MAX (causes, n), where the leak is the last."""
    if isinstance(table, FullTable):
        return row_numbers(given, sizes)
    if isinstance(table, NoisyMax):
        return np.vstack([(given + np.cumsum([0, *sizes])[:-1]).T, np.full(len(given), sum(sizes))])
    numbered = table.with_parameters(np.arange(len(table.parameters), dtype=np.float64)[:, None])
    return numbered.rows(given, sizes)[:, 0].astype(np.intp)
