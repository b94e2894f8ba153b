"""Outbreak detection over a stream of diagnosed records, after Perry and Van Allen (2005).

scoring     a record's findings -> the probability of each cause, and of no known cause
tallies     a day's records -> the few sums that the detector needs
baseline    past tallies -> what today should bring
signals     today against that -> evidence for "more common than expected"
monitor     evidence -> one episode for each outbreak
thresholds  how much evidence a false-alarm rate asks for
constants   every number that was chosen, with its reason
"""

from engine.outbreaks.constants import MEMORY
from engine.outbreaks.generator import Curve, Scenario, StateCurve, Stream, generate
from engine.outbreaks.monitor import Episode, Monitor
from engine.outbreaks.predictors import Candidates, is_borrowed
from engine.outbreaks.prevalence import Reweighted, fitted_posteriors, sharpened
from engine.outbreaks.rules import Condition, Rule, leaf_share
from engine.outbreaks.scoring import Patterns, Scored, Scorer
from engine.outbreaks.signals import Period
from engine.outbreaks.tallies import CASES, POINTING, RECORDS, SUMS
from engine.outbreaks.thresholds import Thresholds

__all__ = [
    "CASES",
    "MEMORY",
    "POINTING",
    "RECORDS",
    "SUMS",
    "Candidates",
    "Condition",
    "Curve",
    "Episode",
    "Monitor",
    "Patterns",
    "Period",
    "Reweighted",
    "Rule",
    "Scenario",
    "Scored",
    "Scorer",
    "StateCurve",
    "Stream",
    "Thresholds",
    "fitted_posteriors",
    "generate",
    "is_borrowed",
    "leaf_share",
    "sharpened",
]
