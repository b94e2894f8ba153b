import json
import math
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from engine import InputError, metrics
from engine.inference import METHODS
from engine.trials import DEPTH
from evaluation import reports
from evaluation.runs import accuracy
from evaluation.runs.evaluating import Evaluation, evaluate
from evaluation.runs.options import ANALYSIS_NAMES, Options, Source
from knowledge.case_options import add_case_options, opened_table
from knowledge.commands import TelltaleCommand, published_base
from knowledge.models import Version


class Command(TelltaleCommand):
    help = "Score a knowledge base on a file of cases whose true diagnoses are known."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("cases", type=Path, help="a CSV file or a workbook, with a column for each finding")
        add("--truth", default="", metavar="COLUMN", help="the column of true diagnoses; default: found")
        add("--slip", type=float, metavar="P", help="the chance of a mistaken answer")
        add("--json", action="store_true", help="print one JSON object instead of tables")
        add("--method", action="append", choices=METHODS, help="repeat it to compare methods")
        add("--at", action="append", type=int, metavar="VERSION", help="repeat it to compare versions")
        add("--with", action="append", dest="analyses", choices=ANALYSIS_NAMES, help="a further analysis")
        add("--folds", type=int, default=10, help="for analyses that learn; 0 is leave-one-out")
        add("--seed", type=int, default=1)
        add_case_options(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        versions = self.versions(given["slug"], given["at"])
        if given["folds"] < 0 or given["folds"] == 1 or given["seed"] < 0:
            raise InputError("Give --folds as 0 (leave-one-out) or at least 2, and --seed as 0 or more.")
        options = Options(
            source=Source(kind="file", file_name=given["cases"].name, truth=given["truth"], blanks=given["missing"]),
            versions=[version.number or 0 for version in versions],
            methods=list(dict.fromkeys(given["method"] or ["bayes"])),
            analyses=list(dict.fromkeys(given["analyses"] or [])),
            **{name: given[name] for name in ("slip", "folds", "seed")},
        )
        with opened_table(given["cases"], given["encoding"]) as file:
            file.seek(0)
            data = file.read()
        with self.progress("Evaluating") as progress:
            outcome = evaluate(versions, options, data, progress)
        for warning in [*outcome.results[0].cases.notices, *(section.warning for section in outcome.sections)]:
            if warning:
                self.stderr.write(warning)
        self.stdout.write(_as_json(outcome) if given["json"] else reports.markdown(outcome.sections))

    def versions(self, slug: str, numbers: list[int] | None) -> list[Version]:
        base = published_base(slug)
        published = {version.number: version for version in base.versions.exclude(number=None)}
        if missing := [number for number in numbers or [] if number not in published]:
            raise InputError(f"“{base.slug}” has no version {missing[0]}. Its versions are 1 to {len(published)}.")
        current = [number for number, version in published.items() if version == base.current]
        return [published[number] for number in dict.fromkeys(numbers or current)]


def _as_json(outcome: Evaluation) -> str:
    """The first version and method at the top, and every one under `results`."""
    figures = [_figures(result) for result in outcome.results]
    cases = outcome.results[0].cases
    content = {
        "cases": len(cases),
        **figures[0],
        "zero_r": {str(k): _number(recall) for k, recall in enumerate(cases.truths.zero_r(), start=1)},
        "notes": cases.notices,
        "results": figures,
        "sections": reports.stored(outcome.sections),
    }
    return json.dumps(content, indent=1)


def _figures(result: accuracy.Performance) -> dict[str, Any]:
    scores = result.scores
    recall = {str(k): _number(scores.recall(k)) for k in range(1, DEPTH + 1)}
    return {
        "name": result.name,
        "recall": recall,
        "recall_intervals": {k: None if r is None else metrics.wilson(r, scores.ranked) for k, r in recall.items()},
        "log_loss": _number(scores.log_loss),
        "brier": scores.brier,
        "calibration_error": scores.calibration.error,
        "relative_entropy": result.relative_entropy,
        "conflicts": result.conflicts,
        "approximate": result.approximate,
    }


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
