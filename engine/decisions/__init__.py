"""Decisions: the next question, when to stop, expected utility and the value of information."""

from engine.decisions.expected_utility import by_worth, deciding_diagnosis, expected_losses
from engine.decisions.outlook import Prospect
from engine.decisions.plan import Plan
from engine.decisions.preposterior import values_of_information
from engine.decisions.questions import Interviewer

__all__ = [
    "Interviewer",
    "Plan",
    "Prospect",
    "by_worth",
    "deciding_diagnosis",
    "expected_losses",
    "values_of_information",
]
