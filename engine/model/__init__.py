"""Representation: networks, their tables and follow-ups, and changes of their shape."""

from engine.model.follow_ups import CodedFollowUps, FollowUps, Gate
from engine.model.network import MAX_TABLE_ENTRIES, Network, Variable, topological_order
from engine.model.tables import (
    CausalTable,
    Explained,
    FullTable,
    MaxModel,
    NoisyMax,
    SparseTable,
    Table,
    max_transition,
    row_numbers,
)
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
    "CausalTable",
    "CodedFollowUps",
    "Explained",
    "FollowUps",
    "FullTable",
    "Gate",
    "MaxModel",
    "Network",
    "NoisyMax",
    "SparseTable",
    "Table",
    "Variable",
    "cross_product",
    "disagreement",
    "each_alone",
    "from_henrion",
    "max_transition",
    "noisy_max_through",
    "over_stages",
    "row_numbers",
    "rows_given",
    "topological_order",
]
