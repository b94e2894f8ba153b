"""How often "nothing fits" is said of cases that belong to a base, and how well it spots those that do not."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import benchmarks.django_ready  # noqa: F401
from benchmarks import hpo
from benchmarks.timing import parser, print_table, reference_data
from engine import Diagnoser, FullTable, Network, Variable, read_network
from engine.analysis.goodness_of_fit import USUAL_THRESHOLD, GoodnessOfFit
from engine.arrays import Floats, Ints, normalised
from engine.decisions.questions import Interviewer
from engine.learning.records import Column
from engine.learning.subtypes import fit_subtypes, fit_temperature
from engine.metrics import stratified_folds
from engine.sampling import sample_cases
from knowledge.core.compiled import Compiled
from knowledge.core.document import DEFAULT_SLIP
from knowledge.files.importing import read_base

FOLDS = 5
CASE_SETS = ("soybean", "dermatology", "lymphography", "primary-tumor")
NETWORKS = {
    "child": "Disease",
    "pathfinder": "Fault",
    "hepar2": "THepatitis RHepatitis Steatosis Hyperbilirubinemia PBC ChHepatitis Cirrhosis",
    "alarm": "HYPOVOLEMIA LVFAILURE ANAPHYLAXIS INSUFFANESTH PULMEMBOLUS INTUBATION KINKEDTUBE DISCONNECT",
    "win95pts": "AppOK DataFile PrtOn PrtPaper PrtDriver DrvOK PrtCbl PrtPort PrtMem TnrSpply",
}


def scores(diagnoser: Diagnoser, cases: list, *, volunteered: bool = False) -> Floats:
    fit = GoodnessOfFit(diagnoser)
    return np.array([fit.score(diagnoser.step(case, case if volunteered else ())) for case in cases])


def flagged(found: Floats) -> str:
    return f"{np.mean(found > USUAL_THRESHOLD):.1%}"


class CaseSet:
    """A table of real cases, with the diagnosis in its last column."""

    def __init__(self, path: Path) -> None:
        with path.open(newline="") as file:
            (*self.findings, _), *rows = csv.reader(file)
        self.cases = [{f: v for f, v in zip(self.findings, row, strict=False) if v not in ("", "?")} for row in rows]
        self.labels = np.unique([row[-1] for row in rows], return_inverse=True)[1]
        self.values = [tuple(sorted({case[f] for case in self.cases if f in case})) for f in self.findings]
        self.columns = [
            Column.of(((values.index(case[f]),) if f in case else () for case in self.cases), len(values))
            for f, values in zip(self.findings, self.values, strict=True)
        ]

    def learned(self, train: Ints, subtypes: bool, rng: np.random.Generator) -> Diagnoser:
        known, labels = np.unique(self.labels[train], return_inverse=True)
        columns, temperature = [column.take(train) for column in self.columns], 1.0
        mix = np.ones((len(known), 1))
        tables = tuple(normalised(column.counts_by(labels, len(known)) + 1)[:, None] for column in columns)
        if subtypes:
            model = fit_subtypes(columns, labels, len(known), rng)
            mix, tables = model.mix, model.tables
            temperature = fit_temperature(columns, labels, len(known), DEFAULT_SLIP, rng)
        variables = [
            Variable("disease", tuple(map(str, known)), (), FullTable(normalised(np.bincount(labels) + 1.0))),
            Variable("subtype", tuple(map(str, range(mix.shape[1]))), ("disease",), FullTable(mix)),
            *(
                Variable(finding, values, ("disease", "subtype"), FullTable(table))
                for finding, values, table in zip(self.findings, self.values, tables, strict=True)
            ),
        ]
        return Diagnoser(
            Network(variables), ["disease"], hidden=["subtype"], slip=DEFAULT_SLIP, temperature=temperature
        )

    def leave_each_out(self, subtypes: bool, diseases: int | None = None) -> tuple[float, Floats, Floats]:
        """The mean AUROC, and the scores of held-out cases that belong and of the missing diseases' cases."""
        rng = np.random.default_rng(0)
        folds, areas, inside, outside = stratified_folds(self.labels, FOLDS, rng), [], [], []
        for disease in range(diseases or self.labels.max() + 1):
            missing, held_out = self.labels == disease, folds == disease % FOLDS
            diagnoser = self.learned(np.flatnonzero(~missing & ~held_out), subtypes, rng)
            tested = np.flatnonzero(missing | held_out)
            found = scores(diagnoser, [self.cases[case] for case in tested])
            areas.append(roc_auc_score(missing[tested], found))
            inside.append(found[~missing[tested]])
            outside.append(found[missing[tested]])
        return float(np.mean(areas)), np.concatenate(inside), np.concatenate(outside)


def left_out_rows(folder: Path, diseases: int | None) -> Iterator[list]:
    for name in CASE_SETS:
        cases = CaseSet(folder / "cases" / f"{name}.csv")
        for tables, subtypes in (("Counts, plus one", False), ("Subtypes, as `learn` fits them", True)):
            area, inside, outside = cases.leave_each_out(subtypes, diseases)
            yield [name, tables, area, flagged(inside), flagged(outside)]


def patient_rows(folder: Path) -> Iterator[list]:
    """The allowance for volunteered findings was chosen on the first hundred, so the second is the fair test."""
    with tempfile.TemporaryDirectory() as scratch:
        hpo.write_links(folder, links := Path(scratch, "links.csv"))
        with links.open("rb") as file:
            base = Compiled(read_base(file, links.name).document)
    patients, rng = hpo.patients(folder), np.random.default_rng(0)
    seen = [{term: "yes" for term in patient["observed"] if term in base.findings} for patient in patients]
    excluded = [{term: "no" for term in patient["excluded"] if term in base.findings} for patient in patients]
    everything, terms = [no | yes for yes, no in zip(seen, excluded, strict=True)], [t for case in seen for t in case]
    groups = {
        "First hundred": everything[:100],
        "Second hundred": everything[100:],
        "First hundred, present findings only": seen[:100],
        "Second hundred, present findings only": seen[100:],
        "Present findings shuffled between patients": [dict.fromkeys(rng.choice(terms, len(c)), "yes") for c in seen],
    }
    for name, cases in groups.items():
        yield [name, *(flagged(scores(base.diagnoser(), cases, volunteered=allowed)) for allowed in (True, False))]


def sampled_row(name: str, diagnoser: Diagnoser, count: int) -> list:
    rng, interviewer = np.random.default_rng(0), Interviewer(diagnoser)
    whole = sample_cases(diagnoser, count, rng).answers()
    few = [{finding: case[finding] for finding in rng.permutation(list(case))[:5]} for case in whole]
    asked = [turns[-1].step.answers for case in whole if (turns := interviewer.interview(case.get))]
    mixed = [{f: whole[rng.integers(count)].get(f, value) for f, value in case.items()} for case in whole]
    return [name, *(flagged(scores(diagnoser, cases)) for cases in (whole, few, asked, mixed))]


def sampled_rows(folder: Path, count: int) -> Iterator[list]:
    for name, diagnoses in NETWORKS.items():
        network = read_network(folder / "networks" / f"{name}.bif")
        for slip in (0, DEFAULT_SLIP):
            yield sampled_row(f"{name}, slip {slip}", Diagnoser(network, diagnoses.split(), slip=slip), count)


def main() -> None:
    quick, folder = parser(__doc__).parse_args().quick, reference_data()
    header = ["Cases", "Tables", "Mean AUROC", "Flagged: cases that belong", "Flagged: the missing disease"]
    print_table(header, left_out_rows(folder, 1 if quick else None), "Each disease left out in turn")
    header = ["Base", "Every finding", "Five at random", "An interview", "Findings shuffled between cases"]
    print_table(header, sampled_rows(folder, 5 if quick else 100), "Share flagged of cases sampled from the base")
    if not quick:
        print_table(["Patients", "As volunteered", "As if asked"], patient_rows(folder), "Share flagged on all of HPO")


if __name__ == "__main__":
    main()
