"""Representation: networks, their tables, the relations between findings, and changes of their shape."""

from engine.model.coded_follow_ups import CodedFollowUps
from engine.model.follow_ups import FollowUps, Gate, Term, terms_of
from engine.model.hierarchy import Hierarchy
from engine.model.inheritance import most_harmless, passed_up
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
    without_leak,
)

__all__ = [
    "MAX_TABLE_ENTRIES",
    "CausalTable",
    "CodedFollowUps",
    "Explained",
    "FollowUps",
    "FullTable",
    "Gate",
    "Hierarchy",
    "MaxModel",
    "Network",
    "NoisyMax",
    "SparseTable",
    "Table",
    "Term",
    "Variable",
    "cross_product",
    "disagreement",
    "each_alone",
    "from_henrion",
    "max_transition",
    "most_harmless",
    "noisy_max_through",
    "over_stages",
    "passed_up",
    "row_numbers",
    "rows_given",
    "terms_of",
    "topological_order",
    "without_leak",
]
