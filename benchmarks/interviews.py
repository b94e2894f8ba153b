"""Whole interviews to their own stop: real consultations from their opening, and apples. Every user is simulated."""

import csv
import json
from collections.abc import Iterable, Iterator
from io import BytesIO, StringIO
from itertools import pairwise
from pathlib import Path

import numpy as np

import benchmarks.django_ready  # noqa: F401
from benchmarks.timing import parser, print_table, reference_data
from diagnose.matcher import matcher_for
from engine.sampling import sample_cases
from engine.trials import SimulatedUser
from evaluation.learning import new_base, outcomes, plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.proposals import changed
from knowledge.core.cases import read_labelled_cases
from knowledge.core.caseset import AnsweredCase
from knowledge.core.compiled import Compiled
from knowledge.core.document import DIAGNOSIS, Settings
from knowledge.core.tabular.reading import read_table
from knowledge.examples import APPLE, read

HEADER = ["", "Cases", "Recall@1", "Stated", "Screens", "Findings", "Count to go: error", "Count to go: rises"]
SAMPLED_APPLES = 500
ERRS, SKIPS = 0.05, 0.1  # of a simulated observer of apples


def played(name: str, base: Compiled, cases: Iterable[AnsweredCase]) -> list:
    interviewer, rows, errors, rises = base.interviewer(), [], [], []
    for case in cases:
        said = {finding: case.answers[finding] for finding in case.opening}
        steps, skipped = [interviewer.diagnoser.step(said, case.opening)], [[]]
        turns = interviewer.interview(case.answers.get, opening=case.opening)
        for screen, step in {turn.screen: turn.step for turn in turns}.items():
            steps.append(step)
            skipped.append([turn.finding for turn in turns if turn.screen <= screen and not turn.values])
        to_go = [interviewer.plan(*each).remaining for each in zip(steps[:-1], skipped, strict=False)]
        errors += [abs(count - (len(to_go) - asked)) for asked, count in enumerate(to_go) if count]
        rises += [later > earlier for earlier, later in pairwise(to_go) if earlier and later]
        posterior = steps[-1].posteriors[DIAGNOSIS]
        rows.append((posterior.argmax() in base.names.diagnoses(case.label), posterior.max(), len(to_go), len(turns)))
    return [name, len(rows), *np.mean(rows, axis=0), np.mean(errors), f"{np.mean(rises):.0%}"]


def as_table(patients: Iterable[dict]) -> bytes:
    def listed(findings: dict[str, str]) -> str:
        return "; ".join(name if value == "yes" else f"{name}=no" for name, value in findings.items())

    text = StringIO()
    rows = ([p["id"], p["disease"], listed(p["volunteered"]), listed(p["hidden"] | p["volunteered"])] for p in patients)
    csv.writer(text).writerows([["id", "disease", "opening", "findings"], *rows])
    return text.getvalue().encode()


def learned(data: bytes) -> Compiled:
    """As `telltale learn --diagnosis disease` does."""
    table = read_case_table(BytesIO(data), "cases.csv", "disease")
    normal = new_base.blanks_are_normal(table, "disease")
    chosen = plans.propose(table, "disease", blank_is_normal=normal)
    run = outcomes.LearningRun(lambda *progress: None, compares=False)
    return Compiled(outcomes.from_scratch(table, "disease", chosen, Settings(), normal, run).document)


def cases_in(base: Compiled, data: bytes) -> list[AnsweredCase]:
    return list(read_labelled_cases(base, read_table(BytesIO(data), "cases.csv"), "disease", matcher_for))


def consultation_rows(path: Path, splits: list[str], most: int | None) -> Iterator[list]:
    patients = [json.loads(line) for line in path.read_text().splitlines()]
    base = learned(as_table(patient for patient in patients if patient["split"] == "train"))
    deaf = Compiled(changed(base.document, {}, volunteered=[]))
    for split in splits:
        cases = cases_in(base, as_table(patient for patient in patients if patient["split"] == split))[:most]
        yield played(f"{split}: from the opening", base, cases)
        yield played(f"{split}: the opening as ordinary answers", deaf, cases)
        yield played(f"{split}: with no opening", base, (case._replace(opening=()) for case in cases))


def apple_rows(path: Path, count: int) -> Iterator[list]:
    base, rng = Compiled(read(APPLE).document), np.random.default_rng(0)
    yield played("Real", base, cases_in(base, path.read_bytes()))
    sample, user = sample_cases(base.diagnoser(0.0), count, rng), SimulatedUser(ERRS, SKIPS)
    seen = (user.reports(base.diagnoser(), {f: (v,) for f, v in case.items()}, rng) for case in sample.answers())
    labels = (base.diagnoses[truth].key for truth in sample.truth[DIAGNOSIS])
    yield played("Sampled from the tables", base, (AnsweredCase("", *each) for each in zip(labels, seen, strict=True)))


def main() -> None:
    quick, folder = parser(__doc__).parse_args().quick, reference_data() / "cases"
    consultations = consultation_rows(folder / "gmd.jsonl", ["dev", "test"], 10 if quick else None)
    print_table(HEADER, consultations, "Consultations, learned from the train split")
    print_table(HEADER, apple_rows(folder / "apples-15.csv", 10 if quick else SAMPLED_APPLES), "Apples")


if __name__ == "__main__":
    main()
