"""Experiments on a model: scoring it on cases, simulating its users, shaking its numbers, comparing methods."""

from engine.trials.disorders import Design, merged, split, without
from engine.trials.own_fits import posteriors_by_own_fits, suits_own_fits
from engine.trials.ratings import PERMUTATIONS, case_weights, permutation_test, rated, spread, wilcoxon_tests
from engine.trials.scoring import DEPTH, NOTHING, CaseScores, Label, Truths
from engine.trials.sensitivity import (
    TableRow,
    condition,
    influential_rows,
    likeliest_state,
    predicted_posteriors,
    with_noise,
    with_odds_scaled,
)
from engine.trials.sharing import deal
from engine.trials.transfer import Corrected, Looks, Transfer
from engine.trials.users import CaseAnswers, SimulatedUser, by_value_of_information, in_order

__all__ = [
    "DEPTH",
    "NOTHING",
    "PERMUTATIONS",
    "CaseAnswers",
    "CaseScores",
    "Corrected",
    "Design",
    "Label",
    "Looks",
    "SimulatedUser",
    "TableRow",
    "Transfer",
    "Truths",
    "by_value_of_information",
    "case_weights",
    "condition",
    "deal",
    "in_order",
    "influential_rows",
    "likeliest_state",
    "merged",
    "permutation_test",
    "posteriors_by_own_fits",
    "predicted_posteriors",
    "rated",
    "split",
    "spread",
    "suits_own_fits",
    "wilcoxon_tests",
    "with_noise",
    "with_odds_scaled",
    "without",
]
