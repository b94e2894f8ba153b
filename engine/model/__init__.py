"""Representation: networks, their tables and follow-ups, and changes of their shape."""

from engine.model.network import MAX_TABLE_ENTRIES, Network, Variable, causal_order
from engine.model.tables import Explained, FullTable, NoisyMax, SparseTable, Table, row_numbers
from engine.model.transforms import (
    cross_product,
    disagreement,
    each_alone,
    from_henrion,
    noisy_max_through,
    over_stages,
    rows_given,
)

__all__ = [
    "MAX_TABLE_ENTRIES",
    "Explained",
    "FullTable",
    "Network",
    "NoisyMax",
    "SparseTable",
    "Table",
    "Variable",
    "causal_order",
    "cross_product",
    "disagreement",
    "each_alone",
    "from_henrion",
    "noisy_max_through",
    "over_stages",
    "row_numbers",
    "rows_given",
]
