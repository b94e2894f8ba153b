"""Analysis of a result or a model: weights of evidence, goodness of fit, and what findings tell apart."""

from engine.analysis.goodness_of_fit import FitScore, GoodnessOfFit
from engine.analysis.pursuit import Pursuit, posteriors_after
from engine.analysis.separation import highest_chance, lookalikes, unconnected
from engine.analysis.weight_of_evidence import WeightOfEvidence

__all__ = [
    "FitScore",
    "GoodnessOfFit",
    "Pursuit",
    "WeightOfEvidence",
    "highest_chance",
    "lookalikes",
    "posteriors_after",
    "unconnected",
]
