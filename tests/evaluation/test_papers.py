"""The reruns of the papers, at their small size. They must reach the conclusions that do not depend on it."""

import numpy as np

from benchmarks.papers import apples, hepar, pathfinder
from knowledge.core.compiled import Compiled
from knowledge.examples import APPLE, read
from tests.evaluation.making import tables_of


def test_students_do_worse_than_the_expert_and_better_than_guessing():
    figures = apples.one_study(Compiled(read(APPLE).document), np.random.default_rng(0))
    assert figures["expert"][0] > figures["plain"][0] > 1 / 7
    assert figures["students' curve"][-1] == figures["plain"][0]


def test_dempster_shafer_loses_most_on_pathfinder(reference):
    extra = tables_of(pathfinder.rerun(quick=True)[2:])["Table 1. Ratings of the inference methods"].column(2)
    assert extra[-1] == max(extra[1:]) > 0


def test_a_higher_threshold_replaces_more_of_hepar(reference):
    replaced = tables_of(hepar.rerun(quick=True))["Rows replaced against the threshold"].column(1)
    assert replaced == sorted(replaced)
    assert replaced[-1] > 0.5
