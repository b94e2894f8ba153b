"""Decisions: the next question, when to stop, expected utility and the value of information."""

from engine.decisions.expected_utility import by_worth, deciding_diagnosis, expected_losses, values_of_information
from engine.decisions.questions import Interviewer, Plan

__all__ = ["Interviewer", "Plan", "by_worth", "deciding_diagnosis", "expected_losses", "values_of_information"]
