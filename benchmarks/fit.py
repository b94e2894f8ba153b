"""How often "nothing fits" is said of cases that belong to a base, and how well it spots those that do not."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import benchmarks.django_ready  # noqa: F401
from benchmarks import hpo
from benchmarks.learning_accuracy import CaseFile
from benchmarks.timing import parser, print_table, reference_data
from engine import Diagnoser, read_network
from engine.analysis.goodness_of_fit import USUAL_THRESHOLD, GoodnessOfFit
from engine.arrays import Floats
from engine.decisions.questions import Interviewer
from engine.learning import sampled_threshold, scores_with_slips
from engine.metrics import stratified_folds
from engine.sampling import sample_cases
from evaluation.learning import new_base, plans
from knowledge.core.compiled import Compiled
from knowledge.core.document import DEFAULT_SLIP, LEAST_RISE, Settings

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


def flagged(found: Floats, threshold: float = USUAL_THRESHOLD) -> str:
    return f"{np.mean(found > threshold):.1%}"


def left_out_row(path: Path, diseases: int | None) -> list:
    """Each disease in turn is left out of what `learn` is given, with a fifth of the other cases."""
    file, rng = CaseFile(path), np.random.default_rng(0)
    folds, areas, shares = stratified_folds(file.labels, FOLDS, rng), [], defaultdict(list)
    for disease in range(diseases or file.labels.max() + 1):
        missing, held_out = file.labels == disease, folds == disease % FOLDS
        seen, diagnoses = plans.labelled(file.table.take(~missing & ~held_out), file.truth)
        schema = new_base.schema_of(seen, file.truth, diagnoses, plans.propose(seen, file.truth), normal=False)
        records = schema.records(seen)
        base = Compiled(
            new_base.with_fit_threshold(new_base.with_subtypes(schema.document(Settings()), records), records)
        )
        tested = schema.records(file.table.take(missing | held_out)).only(base.findings).answers(base.network)
        foreign, clean = missing[missing | held_out], scores(base.diagnoser(), tested)
        slipped = np.array(scores_with_slips(base.diagnoser(), [(case, ()) for case in tested], rng))
        areas.append(roc_auc_score(foreign, clean))
        for column, found in enumerate((slipped[~foreign], clean[~foreign], slipped[foreign], clean[foreign])):
            shares[column] += map(base.fits_poorly, found)
    return [path.stem, np.mean(areas), *(f"{np.mean(each):.1%}" for each in shares.values())]


def patient_rows(folder: Path) -> Iterator[list]:
    """The allowance for volunteered findings was chosen on the first hundred, so the second is the fair test."""
    base = Compiled(hpo.as_plain_tables(hpo.document(folder)))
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
    rng, interviewer = np.random.default_rng(1), Interviewer(diagnoser, least_rise=LEAST_RISE)
    whole = sample_cases(diagnoser, count, rng).answers()
    few = [{finding: case[finding] for finding in rng.permutation(list(case))[:5]} for case in whole]
    asked = [turns[-1].step.answers for case in whole if (turns := interviewer.interview(case.get))]
    mixed = [{f: whole[rng.integers(count)].get(f, value) for f, value in case.items()} for case in whole]
    threshold = sampled_threshold(diagnoser)
    return [name, threshold, *(flagged(scores(diagnoser, cases), threshold) for cases in (whole, few, asked, mixed))]


def sampled_rows(folder: Path, count: int) -> Iterator[list]:
    for name, diagnoses in NETWORKS.items():
        network = read_network(folder / "networks" / f"{name}.bif")
        for slip in (0, DEFAULT_SLIP):
            yield sampled_row(f"{name}, slip {slip}", Diagnoser(network, diagnoses.split(), slip=slip), count)


def main() -> None:
    quick, folder = parser(__doc__).parse_args().quick, reference_data()
    header = ["Cases", "Mean AUROC", "Belong, with slips", "Belong", "Missing disease, with slips", "Missing disease"]
    rows = (left_out_row(folder / "cases" / f"{name}.csv", 1 if quick else None) for name in CASE_SETS)
    print_table(header, rows, "Share flagged, with each disease left out in turn")
    header = ["Base", "Threshold", "Every finding", "Five at random", "An interview", "Findings shuffled between cases"]
    print_table(header, sampled_rows(folder, 5 if quick else 200), "Share flagged of cases sampled from the base")
    if not quick:
        print_table(
            ["Patients", "As volunteered", "As if asked"], patient_rows(folder), "Share flagged on HPO as plain tables"
        )


if __name__ == "__main__":
    main()
