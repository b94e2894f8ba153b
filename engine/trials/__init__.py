"""Experiments on a model: scoring it on cases, simulating its users, shaking its numbers, comparing methods."""

from engine.trials.disorders import Design, merged, split
from engine.trials.ratings import PERMUTATIONS, case_weights, permutation_test, rated, spread, wilcoxon_tests
from engine.trials.scoring import DEPTH, NOTHING, CaseScores, Label, Truths
from engine.trials.sensitivity import TableRow, condition, likely_cells, nudged, shaken
from engine.trials.sharing import deal
from engine.trials.transfer import Corrected, Looks, Transfer
from engine.trials.users import Case, User, by_value_of_information, in_order

__all__ = [
    "DEPTH",
    "NOTHING",
    "PERMUTATIONS",
    "Case",
    "CaseScores",
    "Corrected",
    "Design",
    "Label",
    "Looks",
    "TableRow",
    "Transfer",
    "Truths",
    "User",
    "by_value_of_information",
    "case_weights",
    "condition",
    "deal",
    "in_order",
    "likely_cells",
    "merged",
    "nudged",
    "permutation_test",
    "rated",
    "shaken",
    "split",
    "spread",
    "wilcoxon_tests",
]
