from argparse import ArgumentParser
from typing import Any

from diagnose.models import Session
from engine import InputError
from evaluation.learning import forms
from evaluation.learning.commands import LearningCommand
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.models import Proposal


class Command(LearningCommand):
    help = "Learn how each group of users confuses the values of each finding, and print the consensus ranking."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--from", metavar="OTHER_SLUG", help="start from this base; default: the one of --slug")
        parser.add_argument(
            "--method",
            choices=forms.OBSERVER_METHODS,
            default="em",
            help="em needs only the diagnoses; paired compares with an expert's row that has the same id",
        )
        parser.add_argument("--group", choices=Session.Group.values, default="novice", help="of cases that name none")
        parser.add_argument("--keep", metavar="N|best", help="ask these users only the most reliable findings")

    def outcome(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        keep = options["keep"]
        if keep not in (None, "best") and not (keep.isdecimal() and (keep := int(keep))):
            raise InputError("--keep takes a number of findings from 1 up, or “best”.")
        chosen = {"method": options["method"], "group": options["group"], "keep": keep}
        return self.improved(Proposal.Path.OBSERVERS, chosen, options, run)
