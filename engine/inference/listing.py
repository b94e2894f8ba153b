"""A diagnoser written out over its listed joint states, for programs that know no kind of table and no algorithm."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.inference.algorithm import Algorithm
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.joint_states import core_size
from engine.inference.sparse import SparseInference
from engine.inference.tree import TreePropagation

_EXACT = (Enumeration, SparseInference, TreePropagation)  # in their gains too


class ListedModel(NamedTuple):
    log_prior: Floats  # (joint states,)
    reported: Floats  # P(reported value | joint state), (values, joint states)
    stratified: bool  # whether looking ahead tells the joint states of one diagnosis apart


class Listing(NamedTuple):
    plain: ListedModel
    lenient: ListedModel  # for answers that conflict
    opened: ListedModel | None  # for someone who said something unasked
    odds: Mapping[int, Floats]  # by finding: (values, diagnoses), what having said it unasked multiplies by
    given_parents: Mapping[int, Floats]  # for the findings in the core: P(reported value | its parents' states)


def listed_size(algorithm: Algorithm) -> float:
    return core_size(algorithm.layout) * algorithm.layout.first_diagnosis if type(algorithm) in _EXACT else math.inf


def listing_of(plain: Algorithm, lenient: Algorithm, opened: Enumeration | None, odds: Mapping[int, Floats]) -> Listing:
    layout = plain.layout
    table = plain.structure if isinstance(plain, Enumeration) else JointTable(layout)
    inner = {layout.position[name]: name for name in table.core.states if name in layout.position}
    return Listing(
        _model(plain, table),
        _model(lenient, table),
        _model(opened, opened.structure) if opened else None,
        odds,
        {finding: (table.core.rows(name) @ plain.observation.matrix(finding)).T for finding, name in inner.items()},
    )


def _model(algorithm: Algorithm, table: JointTable) -> ListedModel:
    beliefs = algorithm.infer({})
    assert beliefs is not None
    shares = beliefs.strata(np.zeros(1, dtype=np.intp))[1]
    reported = algorithm.observation.reported(table.table[: table.core.layout.value_count], 1.0)
    return ListedModel(table.core.log_prior, reported, shares.shape[1] > 1)
