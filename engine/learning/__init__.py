"""Learning from cases: a new model, the tables of a given network, and how people misreport findings."""

from engine.learning.disagreement import RowComparison, disagreements, visible_rows
from engine.learning.discretisation import propose_cuts
from engine.learning.families import NEGLIGIBLE, Families, Tally
from engine.learning.leakage import giveaway
from engine.learning.observers import agreement_rates, em_counts, paired_counts, shrunk_confusion
from engine.learning.recipes import Method, Recipe, Report, unreported
from engine.learning.records import MISSING, Column, Records
from engine.learning.subtypes import filling_helps, fit_subtypes, fit_temperature
from engine.learning.tables import Learned, learn_tables, training_records
from engine.learning.validation import held_out

__all__ = [
    "MISSING",
    "NEGLIGIBLE",
    "Column",
    "Families",
    "Learned",
    "Method",
    "Recipe",
    "Records",
    "Report",
    "RowComparison",
    "Tally",
    "agreement_rates",
    "disagreements",
    "em_counts",
    "filling_helps",
    "fit_subtypes",
    "fit_temperature",
    "giveaway",
    "held_out",
    "learn_tables",
    "paired_counts",
    "propose_cuts",
    "shrunk_confusion",
    "training_records",
    "unreported",
    "visible_rows",
]
