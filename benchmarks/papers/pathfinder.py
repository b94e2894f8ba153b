"""Heckerman (1988), Table 1, on sampled cases. His Tables 2 and 3 need a real expert, and are left out."""

import numpy as np

from benchmarks.timing import reference_data
from engine import read_network
from evaluation.comparison.rating import choose_cases
from evaluation.comparison.report import report
from evaluation.reports import Section, Table
from evaluation.runs import accuracy
from evaluation.runs.cases import sampled
from evaluation.runs.options import METHOD_NAMES
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled
from knowledge.core.document import Utilities, UtilityClass
from knowledge.files.networks import document_from

UNANSWERED = 0.8  # the paper's resident entered only the salient features
# The network lists its diseases in groups. Each class here runs from its first member to the next class.
CLASSES = {
    "AIDS_early": "Benign",
    "L_H_nodular_HD": "Hodgkin's lymphoma",
    "Small_cleaved__fol": "Non-Hodgkin's lymphoma",
    "Carcinoma": "Other malignancy",
    "AIDS_involutionary": "Benign",
    "T_immunob_lrg": "Non-Hodgkin's lymphoma",
}
LOSSES = [  # [has][is treated for], in thousands of micromorts
    [1, 30, 40, 40],
    [700, 100, 300, 500],
    [750, 500, 350, 600],
    [850, 800, 800, 650],
]
PAPER = [
    ["Informed gold standard", 205_804, None, None, None],
    ["Simple Bayes-MEU", 206_615, 811, 4079, 17],
    ["Simple Bayes", 206_635, 831, 4078, 17],
    ["Odds-likelihood", 206_635, 831, 4078, 17],
    ["Naive Dempster-Shafer", 216_371, 10_587, 19_101, 12],
]


def pathfinder() -> Compiled:
    network = read_network(reference_data() / "networks" / "pathfinder.bif")
    classes, name = {name: UtilityClass(name=name) for name in CLASSES.values()}, ""
    for disease in network["Fault"].states:
        name = CLASSES.get(disease, name)
        classes[name].members.append(disease)
    document = document_from(network, ["Fault"])
    document.settings.utilities = Utilities(
        unit="micromorts",
        classes=list(classes.values()),
        losses=(1000.0 * np.array(LOSSES)).tolist(),
        note="They are illustrative, model-written figures for four classes of disease; the paper's are unpublished.",
    )
    return Compiled(document)


def rerun(quick: bool) -> list[Section]:
    base, rng = pathfinder(), np.random.default_rng(1988)
    library = CaseSet.of(base, sampled(base, 200 if quick else 2000, UNANSWERED, rng))
    header = ["", "Absolute mean", "Mean difference", "SD of the difference", "Cases as the gold standard, of 24"]
    sections = [Section(title="Pathfinder: the paper", tables=[Table(title="Table 1", header=header, rows=PAPER)])]
    for title, count, repeats in (("26 cases, as in the paper", 26, False), ("every sampled case", len(library), True)):
        ratings, set_aside = report(base, choose_cases(library, count, repeats, 0.0, rng), 0.0)
        ratings.title = f"Pathfinder: {title}"
        sections += [ratings, *([set_aside] if set_aside.tables else [])]
    entrants = [accuracy.Entrant(str(name), library, method) for method, name in METHOD_NAMES.items()]
    results = [accuracy.scored(entrant, entrants[0]) for entrant in entrants]
    tables = [accuracy.recall_table(results), accuracy.probability_scores(results)]
    return [*sections, Section(title="Pathfinder: against the sampled truth", tables=tables)]
