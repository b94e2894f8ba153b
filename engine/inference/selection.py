"""Choosing an algorithm from the shape and size of a network, before anything large is allocated."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.inference.algorithm import Algorithm
from engine.inference.causes.algorithm import TwoLayerInference
from engine.inference.causes.shortcuts import COSTLY_TABLE, COSTLY_TREE, CausesTree, ListedCauses
from engine.inference.causes.two_layers import TwoLayers, is_layered
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.factors import Factorisation, Scope
from engine.inference.joint_states import core_size
from engine.inference.layout import ValueLayout
from engine.inference.loopy import FactorGraph, LoopyPropagation
from engine.inference.ordering import Elimination, eliminate, refined
from engine.inference.profiles.algorithm import ProfileInference
from engine.inference.profiles.annotations import Ontology
from engine.inference.profiles.weights import Profiles
from engine.inference.sparse import SparseInference, SparseLinks
from engine.inference.tree import CliqueTree, TreePropagation, row_count
from engine.messages import message as _
from engine.model import Network, SparseTable

MAX_TABLE_ENTRIES_IN_ALL = 60_000_000  # about 500 MB
MAX_STEP_ENTRIES = 1_000_000_000  # clique entries x rows: some seconds for one step

_SMALL_CORE = 64  # joint states, so few that listing beats any tree
_SMALL_TABLE = 300_000  # joint states x values, which fit the processor's cache
_SPARSE_SHARE = 0.2  # of the listed entries; above it, dense arithmetic is quicker than links
# Listing may be this many times larger than the tables as written, if it fits the cache and if it does not.
_SMALL_GROWTH, _LARGE_GROWTH = 4, 1.5
# Several causes are listed, or put in a tree, while a step takes only milliseconds. The sweep has the rest.
_FEW_CAUSES_TABLE = 5_000_000  # joint states x values
_FEW_CAUSES_TREE = 30_000_000  # clique entries x rows
_FEW_LINKS = 600  # with more, no tree is narrow enough to be worth seeking


class Selection(NamedTuple):
    algorithm: type[Algorithm]
    build: Callable[[], Any]  # makes the algorithm's structure


def too_wide(network: Network, diagnoses: Sequence[str]) -> bool:
    """Whether exact inference is out of reach, so that a Diagnoser's results would all be approximate."""
    return choose(ValueLayout(network, tuple(diagnoses))).algorithm.approximate


def choose(layout: ValueLayout, ontology: Ontology | None = None) -> Selection:
    """With an `ontology`, the tables are profiles, which one algorithm reads whatever their size."""
    if ontology is not None:
        return Selection(ProfileInference, lambda: Profiles(layout, ontology))
    return _listing(layout) or _layered(layout) or _propagating(layout)


def _listing(layout: ValueLayout) -> Selection | None:
    """Listing the core pays if it is tiny, or if the findings' own tables are nearly as large as it anyway."""
    core = core_size(layout)
    listed = core * layout.first_diagnosis
    if layout.single and listed > _SMALL_TABLE and core <= MAX_TABLE_ENTRIES_IN_ALL:
        links = sum(_sparse_entries(layout, name, core) for name in layout.findings + layout.hidden)
        if links <= min(listed * _SPARSE_SHARE, MAX_TABLE_ENTRIES_IN_ALL):
            return Selection(SparseInference, lambda: SparseLinks(layout))
    written = sum(_written_entries(layout, name) for name in layout.spans)
    fits = listed + (0 if layout.single else core * layout.column_count) <= MAX_TABLE_ENTRIES_IN_ALL
    growth = _SMALL_GROWTH if listed <= _SMALL_TABLE else _LARGE_GROWTH
    if fits and (core <= _SMALL_CORE or max(listed, core) <= growth * written):
        return Selection(Enumeration, lambda: JointTable(layout))
    return None


def _layered(layout: ValueLayout) -> Selection | None:
    """The sweep's cost depends on the answers, so it is for the bases that are too large to work out in full."""
    if not is_layered(layout):
        return None
    core, found = core_size(layout), None
    if sum(len(variable.parents) for variable in layout.network) <= _FEW_LINKS:
        graph = Factorisation(layout)
        found = eliminate(graph.scopes(), graph.sizes, tries=4)
    listable = core * (layout.first_diagnosis + layout.column_count) <= _FEW_CAUSES_TABLE
    if listable and (not found or core <= found.entries):
        costly = core * layout.first_diagnosis > COSTLY_TABLE
        return Selection(ListedCauses if costly else Enumeration, lambda: JointTable(layout))
    if found and found.entries * row_count(layout) <= _FEW_CAUSES_TREE:
        costly = found.entries > COSTLY_TREE
        return Selection(CausesTree if costly else TreePropagation, lambda: CliqueTree(graph, found, ()))
    return Selection(TwoLayerInference, lambda: TwoLayers(layout))


def _propagating(layout: ValueLayout) -> Selection:
    if sum(_written_entries(layout, name) for name in layout.spans) > MAX_TABLE_ENTRIES_IN_ALL:
        raise InputError(
            _(
                "In full, this network's tables would hold over {:,} numbers. "
                "Give its findings fewer parents, or let sparse findings depend only on one diagnosis variable and "
                "its stages.",
                MAX_TABLE_ENTRIES_IN_ALL,
            )
        )
    graph = Factorisation(layout)
    carried = graph.readouts[-1].scope if layout.single else ()
    if carried and (found := eliminate(graph.scopes(carried), graph.sizes)):
        return Selection(TreePropagation, lambda: _tree(graph, found, carried))
    plain = eliminate(graph.scopes(), graph.sizes)
    if plain and plain.entries * row_count(layout) <= MAX_STEP_ENTRIES:
        return Selection(TreePropagation, lambda: _tree(graph, plain, ()))
    return Selection(LoopyPropagation, lambda: FactorGraph(graph))


def _tree(graph: Factorisation, elimination: Elimination, carried: Scope) -> CliqueTree:
    return CliqueTree(graph, refined(elimination, graph.scopes(carried), graph.sizes), carried)


def _written_entries(layout: ValueLayout, name: str) -> int:
    return layout.size(name) * layout.network[name].table.rows_needed(layout.network.parent_sizes(name))


def _sparse_entries(layout: ValueLayout, name: str, core: int) -> int:
    table = layout.network[name].table
    if not layout.is_leaf(name) or not isinstance(table, SparseTable):
        return core * layout.size(name)
    return table.probabilities.size * core // math.prod(layout.network.parent_sizes(name))
