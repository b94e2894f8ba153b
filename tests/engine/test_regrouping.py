import numpy as np
import pytest

from engine.inference.regrouping import Regrouping


def random_regrouping(rng):
    sizes = dict(enumerate(rng.choice([1, 2, 2, 3, 5], rng.integers(1, 7)).tolist()))
    groups = {letter: [] for letter in "sak"}
    for variable in rng.permutation(len(sizes)).tolist():
        groups[rng.choice(list("sak"))].append(variable)
    return Regrouping(tuple(sizes), rng.choice(["sak", "kas"]), groups, sizes), rng.random(list(sizes.values()))


def test_an_index_of_moves_changes_nothing_in_a_whole_factor_or_in_one_that_is_cut():
    rng, indexed = np.random.default_rng(0), 0
    for _ in range(300):
        regrouping, whole = random_regrouping(rng)
        factors = [whole, np.asfortranarray(whole), whole[:1]]
        before = [regrouping(factor, regrouping.shape(factor.shape)) for factor in factors]
        indexed += regrouping.index_moves(10**6) < 10**6
        for factor, expected in zip(factors, before, strict=True):
            np.testing.assert_array_equal(regrouping(factor, regrouping.shape(factor.shape)), expected, strict=True)
    assert indexed > 50


@pytest.mark.parametrize(("room", "left"), [(30, 6), (24, 0), (23, 23)])
def test_an_index_stays_within_its_room(room, left):
    regrouping = Regrouping((0, 1, 2), "sak", {"s": [1], "a": [], "k": [0, 2]}, {0: 4, 1: 3, 2: 2})
    assert regrouping.index_moves(room) == left
