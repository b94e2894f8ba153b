"""Learning from cases: a new model, the tables of a given network, and how people misreport findings."""

from engine.learning.calibration import Forecasts, clearly_better, fit_tempering, held_out_temperatures
from engine.learning.disagreement import RowComparison, disagreements, visible_rows
from engine.learning.discretisation import propose_cuts
from engine.learning.expectation import expected_counts
from engine.learning.families import NEGLIGIBLE, FamilyCounts
from engine.learning.observers import (
    MIN_RANKED_ANSWERS,
    agreement_rates,
    expected_confusion_counts,
    paired_counts,
    shrunk_confusion,
)
from engine.learning.recipes import LearningMethod, OnProgress, Recipe, no_progress, part_of
from engine.learning.records import MISSING, Column, Records
from engine.learning.subtypes import Subtypes, filling_helps, fit_subtypes, fit_temperature
from engine.learning.tables import Fits, Learned, learn_each, learn_tables, training_records
from engine.learning.target_leakage import leakage
from engine.learning.thresholds import held_out_threshold, sampled_threshold, scores_with_slips
from engine.learning.validation import cross_validate, cross_validate_and_learn
from engine.learning.volunteering import fit_volunteering

__all__ = [
    "MIN_RANKED_ANSWERS",
    "MISSING",
    "NEGLIGIBLE",
    "Column",
    "FamilyCounts",
    "Fits",
    "Forecasts",
    "Learned",
    "LearningMethod",
    "OnProgress",
    "Recipe",
    "Records",
    "RowComparison",
    "Subtypes",
    "agreement_rates",
    "clearly_better",
    "cross_validate",
    "cross_validate_and_learn",
    "disagreements",
    "expected_confusion_counts",
    "expected_counts",
    "filling_helps",
    "fit_subtypes",
    "fit_temperature",
    "fit_tempering",
    "fit_volunteering",
    "held_out_temperatures",
    "held_out_threshold",
    "leakage",
    "learn_each",
    "learn_tables",
    "no_progress",
    "paired_counts",
    "part_of",
    "propose_cuts",
    "sampled_threshold",
    "scores_with_slips",
    "shrunk_confusion",
    "training_records",
    "visible_rows",
]
