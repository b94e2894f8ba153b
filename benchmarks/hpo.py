"""HPO's own files as one base: import, step, memory, and accuracy on published patients, beside Phrank."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import django
import numpy as np
import scipy

from benchmarks import timing
from diagnose.core.assessment import assess_typed
from diagnose.matcher import matcher_for
from engine import Network
from engine.inference import variant
from engine.inference.profiles import weights
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document
from knowledge.core.ontology import usable_answers
from knowledge.files.loading import read_path

SLUG = "hpo"
SURE = 0.9
FOLDS = 5
GRID = {"ANCESTOR": (0.05, 0.15, 0.4), "TRUST": (0.5, 0.75, 1.0), "BORROWED": (0.0, 0.3, 0.6)}
SCORES = ["Top-1", "Top-10", "Mean stated", "Right at 90% or more"]

Patient = dict[str, Any]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def files(data: Path) -> list[str]:
    """As `import_kb` takes them."""
    return [str(data / "large" / "phenotype.hpoa.gz"), "--ontology", str(data / "large" / "hp.obo.gz")]


def document(data: Path, only: Sequence[str] = ()) -> Document:
    annotations, _option, ontology = files(data)
    return read_path(Path(annotations), ontology=ontology, only=only, keep=None).document


def as_plain_tables(profiles: Document) -> Document:
    """The terms that are annotated, with no hierarchy, equal priors and the usual slip."""
    plain = profiles.model_copy(deep=True)
    plain.settings = type(plain.settings)()
    plain.variables[0].table.cells = {}
    plain.variables[1:] = [each for each in plain.variables[1:] if each.table.cells]
    for finding in plain.variables:
        finding.is_a = []
    return plain


def patients(data: Path, name: str = "phenopackets_200") -> list[Patient]:
    return [json.loads(line) for line in (data / "large" / f"{name}.jsonl").read_text().splitlines()]


def answers_of(base: Compiled, patient: Patient, form: str = "present") -> dict[str, str]:
    """One level broader is the first parent of each term."""
    present, parents = patient["observed"], base.follow_ups.hierarchy.parents
    if form == "one level broader":
        keys = [base.names.finding(term).key for term in present if base.names.has_finding(term)]
        present = [parents.get(key, (key,))[0] for key in keys]
    excluded = patient["excluded"] if form == "present and excluded" else ()
    return dict.fromkeys(excluded, "no") | dict.fromkeys(present, "yes")


def rank_of(scores: Any, truth: int) -> int:
    """A tie counts against the true disease."""
    return int(np.count_nonzero(scores >= scores[truth] * (1 - 1e-9)))


def scored(ranks: Sequence[int], stated: Sequence[float] = ()) -> list[str]:
    places, sure = np.array(ranks), np.array(stated) >= SURE
    calibration = [f"{np.mean(stated):.3f}", f"{(places[sure] == 1).sum()} of {sure.sum()}"] if stated else ["", ""]
    return [f"{np.mean(places <= 1):.3f}", f"{np.mean(places <= 10):.3f}", *calibration]


def product_scores(base: Compiled, people: list[Patient], form: str, seconds: list[float]) -> list[str]:
    """By the call that the API makes. `seconds` gains the time of each step, with its next questions."""
    ranks, stated = [], []
    for patient in people:
        answers, start = answers_of(base, patient, form), time.perf_counter()
        assessment = assess_typed(base, answers)
        assessment.plan.first(10)
        seconds.append(time.perf_counter() - start)
        ranks.append(rank_of(assessment.probabilities, base.positions[patient["disease"]]))
        stated.append(assessment.probabilities.max())
    return scored(ranks, stated)


def phrank_scores(base: Compiled, people: list[Patient], form: str) -> list[str]:
    """Phrank (Jagadeesh et al. 2019), over diseases in place of genes.

    Each term that patient and disease share, ancestors included, adds -log2 of the share of diseases that have it
    among those that have all its parents.
    """
    hierarchy, place = base.follow_ups.hierarchy, {key: place for place, key in enumerate(base.findings)}
    cells = ((key, *cell) for key, each in base.findings.items() for cell in each.table.cells.items())
    pairs = np.array([(place[key], base.positions[disease]) for key, disease, cell in cells if cell != "0%"])
    listed = scipy.sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(place), len(base.diagnoses)))
    ancestry = hierarchy.closure(list(place)) + scipy.sparse.eye_array(len(place))
    has = (ancestry.T @ listed).sign().tocsr()
    diseases = dict(zip(place, np.split(has.indices, has.indptr[1:-1]), strict=True))
    bits = np.zeros(len(place))
    for key, parents in hierarchy.parents.items():
        if len(diseases[key]):
            with_all = np.bincount(np.concatenate([diseases[parent] for parent in parents])) == len(parents)
            bits[place[key]] = np.log2(with_all.sum() / len(diseases[key]))
    ranks = []
    for patient in people:
        given = usable_answers(base, answers_of(base, patient, form))[0]
        terms = [place[key] for key in hierarchy.upwards(given)]
        ranks.append(rank_of(bits[terms] @ has[terms], base.positions[patient["disease"]]))
    return scored(ranks)


def plain_scores(base: Compiled, plain: Compiled, people: list[Patient], form: str) -> list[str]:
    cases = [usable_answers(base, answers_of(base, patient, form))[0] for patient in people]
    known: list[Any] = [{key: case[key] for key in case if key in plain.findings} for case in cases]
    rows = plain.probabilities(plain.diagnoser().batch(known))
    ranks = [rank_of(row, plain.positions[patient["disease"]]) for row, patient in zip(rows, people, strict=True)]
    return scored(ranks, rows.max(axis=1).tolist())


def measured(home: Path, *arguments: str) -> Run:
    """Runs Python in a process of its own, so that the peak memory is that of the work alone."""
    environment = os.environ | {"TELLTALE_HOME": str(home), "DATABASE_URL": ""}
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed.")
    return Run(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def serve_patients(data: Path, most: int | None) -> dict[str, Any]:
    """What a serving process does: load the base and its index of words, then a step for each patient."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "telltale.settings"
    django.setup()
    from knowledge.commands import published_base
    from knowledge.versions import compiled

    start = time.perf_counter()
    base = compiled(published_base(SLUG).current)
    load, seconds = time.perf_counter() - start, list[float]()
    matcher_for(base).suggest("seizure", 1)
    uncited, further = patients(data, "patients_uncited"), patients(data)
    seen = {patient["id"] for patient in uncited}
    groups = [("Uncited", uncited, form) for form in ("present", "present and excluded", "one level broader")] + [
        ("Further uncited", [p for p in further if not p["source_cited_in_hpoa"] and p["id"] not in seen], "present"),
        ("Cited by HPO", [p for p in further if p["source_cited_in_hpoa"]], "present"),
    ]
    rows = [
        [f"{name}, {len(people[:most])}", form, *product_scores(base, people[:most], form, seconds)]
        for name, people, form in groups
    ]
    steps = 1000 * np.percentile(seconds, [50, 95])
    return {"counts": [len(base.diagnoses), len(base.findings)], "load": load, "steps": steps.tolist(), "rows": rows}


def report(data: Path, title: str, options: Sequence[str], quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, manage = Path(folder), str(Path(__file__).parent.parent / "manage.py")
        measured(home, manage, "migrate", "--verbosity", "0")
        imported = measured(home, manage, "import_kb", *files(data), *options, "--slug", SLUG)
        served = measured(home, "-m", "benchmarks.hpo", "--serve", *["--quick"] * quick)
    result = json.loads(served.output)
    header = ["Diseases", "Terms", "Import, s", "Import, MB", "Load, s", "Serving, MB", "Step, ms", "95th percentile"]
    figures = [*result["counts"], *imported[:2], result["load"], served.megabytes, *result["steps"]]
    timing.print_table(header, [figures], title)
    timing.print_table(["Patients", "Terms", *SCORES], result["rows"])


def baseline_rows(base: Compiled, people: list[Patient]) -> Iterator[list[str]]:
    plain = Compiled(as_plain_tables(base.document))
    for form in ("present", "one level broader"):
        yield ["Phrank", form, *phrank_scores(base, people, form)]
    for form in ("present", "present and excluded", "one level broader"):
        yield ["Plain tables", form, *plain_scores(base, plain, people, form)]


def constant_rows(base: Compiled, people: list[Patient]) -> Iterator[list[str]]:
    """Each fold of diseases is scored with the constants that give the others the best mean log rank."""
    cases: list[Any] = [usable_answers(base, answers_of(base, patient))[0] for patient in people]
    truths, found = np.array([base.positions[patient["disease"]] for patient in people]), []
    for values in product(*GRID.values()):
        with patch.multiple(weights, **dict(zip(GRID, values, strict=True))):
            rows = base.probabilities(variant(base.diagnoser(), Network(list(base.network))).batch(cases))
        found.append(list(map(rank_of, rows, truths)))
    ranks, diseases = np.array(found), np.unique(truths, return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(diseases.max() + 1)[diseases] % FOLDS
    held_out = [ranks[np.log(ranks[:, folds != f]).mean(axis=1).argmin(), folds == f] for f in range(FOLDS)]
    yield ["Cross-validated", *scored(np.concatenate(held_out).tolist())[:2]]
    yield ["Best of the grid", *scored(ranks[np.log(ranks).mean(axis=1).argmin()])[:2]]
    yield ["Worst of the grid", *scored(ranks[np.log(ranks).mean(axis=1).argmax()])[:2]]


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("--serve", action="store_true", help="the part that runs in a process of its own")
    parser.add_argument("--constants", action="store_true", help="only cross-validate the constants, by disease")
    options, data = parser.parse_args(), timing.reference_data()
    most = 20 if options.quick else None
    if options.serve:
        print(json.dumps(serve_patients(data, most)))
        return
    if not options.constants:
        report(data, "The diseases of OMIM", ["--only", "OMIM"], options.quick)
    if not (options.constants or options.quick):
        report(data, "All of HPO", [], quick=False)
    # This comes last, since a child process would start with this one's peak of memory.
    base, people = Compiled(document(data, ["OMIM"])), patients(data, "patients_uncited")[:most]
    if options.constants:
        timing.print_table(["Constants", *SCORES[:2]], constant_rows(base, people), "Uncited patients, OMIM")
    else:
        timing.print_table(["Method", "Terms", *SCORES], baseline_rows(base, people), "Uncited patients, OMIM")


if __name__ == "__main__":
    main()
