"""Where each variable's numbers sit in the flat arrays that every algorithm shares."""

from itertools import accumulate, pairwise

import numpy as np

from engine.errors import InputError
from engine.messages import message as _
from engine.model import Network


class ValueLayout:
    """Two axes.

    The *value axis* lists the states of the findings, then of the hidden variables, then of the diagnosis variables.
    The *diagnosis axis* is that last part alone.
    """

    def __init__(self, network: Network, diagnoses: tuple[str, ...], hidden: tuple[str, ...] = ()) -> None:
        unanswerable = {network[name].name for name in diagnoses + hidden}
        if not diagnoses:
            raise InputError(_("Name at least one diagnosis variable."))
        if len(unanswerable) < len(diagnoses + hidden):
            raise InputError(_("A variable is named twice among the diagnosis and hidden variables. Name it once."))
        self.network, self.diagnoses, self.hidden = network, diagnoses, hidden
        self.findings = tuple(variable.name for variable in network if variable.name not in unanswerable)
        self.position = {name: position for position, name in enumerate(self.findings)}
        self.state_index = [network[name].index for name in self.findings]
        self.spans = self._spans(self.findings + hidden + diagnoses)
        self.columns = self._spans(diagnoses)
        self.sizes = np.array([len(index) for index in self.state_index], dtype=np.intp)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.value_count = int(self.sizes.sum())  # of the findings alone
        self.first_diagnosis = self.spans[diagnoses[0]].start
        self.column_count = self.columns[diagnoses[-1]].stop
        self.column_starts = np.array([columns.start for columns in self.columns.values()])
        self.single = len(diagnoses) == 1

    def size(self, name: str) -> int:
        return len(self.network[name].states)

    def diagnosis_at(self, column: int) -> tuple[int, int]:
        """Which diagnosis variable, and which of its states."""
        variable = int(self.column_starts.searchsorted(column, side="right")) - 1
        return variable, column - int(self.column_starts[variable])

    def is_leaf(self, name: str) -> bool:
        """A finding that nothing depends on: it is summed out for free, and never enlarges a clique."""
        return name in self.position and not self.network.children[name]

    def _spans(self, names: tuple[str, ...]) -> dict[str, slice]:
        edges = accumulate(map(self.size, names), initial=0)
        return {name: slice(*ends) for name, ends in zip(names, pairwise(edges), strict=True)}
