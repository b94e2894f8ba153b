from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from engine import InputError
from evaluation.learning import forms, outcomes
from evaluation.learning.casetable import read_case_table
from evaluation.learning.commands import LearningCommand
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.learning.reports import support_rows
from evaluation.models import Proposal
from knowledge.case_options import MISSING, opened_table
from knowledge.core.names import Names
from knowledge.core.tabular.writing import csv_lines

NEW_BASE_OPTIONS = ("keep", "ignore", "ranges", "values")
TABLE_OPTIONS = ("method", "worth", "threshold", "source", "pseudo", "pooling", "keep_priors")


class Command(LearningCommand):
    help = "Learn a new knowledge base from a table of cases, or new tables for one that exists."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        start = parser.add_mutually_exclusive_group(required=True)
        start.add_argument("--diagnosis", metavar="COLUMN", help="make a new base; this column names the diagnoses")
        start.add_argument("--from", metavar="OTHER_SLUG", help="keep the variables and links of this base")
        parser.add_argument(
            "--missing", choices=MISSING, default="", help="what is blank or unlisted; a new base finds out by default"
        )
        parser.add_argument("--support", type=Path, metavar="FILE", help="write the records behind each row, as CSV")

        new = parser.add_argument_group("with --diagnosis (each may be repeated)")
        many: dict[str, Any] = {"action": "append", "default": []}
        new.add_argument("--keep", help="use a column that would be left out", metavar="COLUMN", **many)
        new.add_argument("--ignore", help="leave a column out", metavar="COLUMN", **many)
        new.add_argument("--values", help="read a column's numbers as names", metavar="COLUMN", **many)
        new.add_argument("--ranges", help="cut it into ranges: age, or age=18,40,65", metavar="COLUMN[=CUTS]", **many)

        add = parser.add_argument_group("with --from").add_argument
        add("--method", choices=[*forms.METHODS, "expert"], help="default: shrink; expert adds to the tables")
        add("--worth", type=float, metavar="CASES", help="update the tables, each row worth this many cases")
        add("--keep-priors", action="store_true", default=None, help="leave the diagnoses' own tables")
        add("--threshold", type=float, metavar="SHARE", help="use noisy-OR rows below this share of records")
        add("--source", choices=forms.SOURCES, help="where noisy-OR strengths come from")
        add("--gate", help="a noisy-OR variable; default: all with several parents", metavar="VARIABLE", **many)
        add("--pooling", choices=forms.POOLINGS, help="for records with one disorder each")
        add("--pseudo", type=float, metavar="COUNT", help="added to every cell of plain counts; default 1")

    def outcome(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        anew = options["from"] is None
        foreign = (*TABLE_OPTIONS, "gate", "truth", "confirmed") if anew else NEW_BASE_OPTIONS
        if given := [name for name in foreign if options[name]]:
            option = given[0].replace("_", "-")
            raise InputError(f"--{option} goes with {'--from' if anew else '--diagnosis'}. Drop it.")
        outcome = self._new_base(options, run) if anew else self._new_tables(options, run)
        if options["support"]:
            options["support"].write_text("".join(csv_lines(support_rows(outcome.support))), encoding="utf-8")
        return outcome

    def _new_base(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        with opened_table(options["cases"], options["encoding"]) as file:
            table = read_case_table(file, options["cases"].name, options["diagnosis"])
        ranges = [(text, "", "") if text in table.columns else text.partition("=") for text in options["ranges"]]
        cuts = {name: numbers for name, _equals, numbers in ranges}
        choices = outcomes.Choices(options["missing"], options["keep"], options["ignore"], options["values"], cuts)
        return outcomes.as_chosen(table, options["diagnosis"], choices, run)

    def _new_tables(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        chosen = {name: options[name] for name in TABLE_OPTIONS if options[name] is not None}
        chosen["method"] = _method(chosen, bool(options["gate"]))
        if options["gate"]:
            names = Names(self.start(options)[1].by_key(), ())
            chosen["gates"] = [names.finding(name).key for name in options["gate"]]
        path = Proposal.Path.EXPERT if chosen["method"] == "expert" else Proposal.Path.TABLES
        return self.improved(path, chosen | {"missing": options["missing"]}, options, run)


def _method(chosen: dict[str, Any], has_gates: bool) -> str:
    """An option that only some methods use picks the first of them, and is never silently ignored."""
    users = {
        "worth": ["expert"],
        "threshold": ["threshold"],
        "source": ["threshold", "noisy"],
        "gate": ["threshold", "noisy"],
        "pseudo": ["counts", "threshold", "noisy"],
    }
    given = [name for name in users if name in chosen or (name == "gate" and has_gates)]
    method: str = chosen.get("method") or (users[given[0]][0] if given else "shrink")
    for name in given:
        if method not in users[name]:
            raise InputError(f"--{name} goes with --method {' or '.join(users[name])}. Drop one of them.")
    return method
