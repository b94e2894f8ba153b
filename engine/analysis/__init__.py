"""Analysis of a result or a model: weights of evidence, goodness of fit, and what findings tell apart."""

from engine.analysis.goodness_of_fit import (
    FALSE_WARNINGS,
    LEAST_CASES,
    LEAST_THRESHOLD,
    USUAL_THRESHOLD,
    GoodnessOfFit,
    threshold_of,
)
from engine.analysis.pursuit import Pursuit
from engine.analysis.separation import highest_chance, lookalikes, unconnected
from engine.analysis.weight_of_evidence import WeightOfEvidence

__all__ = [
    "FALSE_WARNINGS",
    "LEAST_CASES",
    "LEAST_THRESHOLD",
    "USUAL_THRESHOLD",
    "GoodnessOfFit",
    "Pursuit",
    "WeightOfEvidence",
    "highest_chance",
    "lookalikes",
    "threshold_of",
    "unconnected",
]
