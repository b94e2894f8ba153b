"""Inference: posteriors, gains and likeliest explanations. `Diagnoser` is the way in, and chooses the algorithm."""

from engine.inference.diagnoser import Diagnoser
from engine.inference.evidence import Answers
from engine.inference.heckerman import METHODS, posteriors_by_method
from engine.inference.ordering import eliminate
from engine.inference.profiles.matches import TermMatch
from engine.inference.results import Batch, Explanation, Step
from engine.inference.selection import too_wide
from engine.inference.tempering import Tempering
from engine.inference.variants import variant

__all__ = [
    "METHODS",
    "Answers",
    "Batch",
    "Diagnoser",
    "Explanation",
    "Step",
    "Tempering",
    "TermMatch",
    "eliminate",
    "posteriors_by_method",
    "too_wide",
    "variant",
]
