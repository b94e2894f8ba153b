"""Models, and the worlds that their records really come from, for the outbreak benchmarks."""

import json
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.streams import Pool
from benchmarks.timing import reference_data
from engine import Diagnoser, Explained, FullTable, Network, NoisyMax, Variable
from engine.arrays import Floats, normalised
from engine.learning.records import Column
from engine.learning.subtypes import fit_subtypes
from engine.outbreaks.scoring import Scorer
from knowledge.core.tables import network_of
from surveillance.clinic import clinic

CAUSES = [cause.key for cause in clinic().with_role("diagnosis")]
SPRING = {"season": 1}
OUTBREAKS = ("Salmonellosis", "Pneumonia", "Stomach bug", "Flu")


@dataclass(frozen=True)
class World:
    scorer: Scorer
    quiet: Pool
    outbreaks: dict[int, Pool]  # by the cause's column


def clinic_diagnoser(network: Network | None = None) -> Diagnoser:
    normal = dict.fromkeys(CAUSES, ("absent",))
    return Diagnoser(network or network_of(clinic()), CAUSES, context=["season"], normal=normal)


def clinic_world(rng: np.random.Generator, *, wrong_priors: bool = False, wrong_tables: bool = False) -> World:
    """Records come from the clinic in spring. The detector's model may be wrong about it."""
    truth = clinic_diagnoser()
    network = truth.network
    if wrong_priors:
        network = network.replacing(_off_by_two(network[name], rng) for name in CAUSES)
    if wrong_tables:
        network = network.replacing(_perturbed(network[name], rng) for name in truth.findings if name != "season")
    scorer = Scorer(clinic_diagnoser(network))
    outbreaks = {CAUSES.index(name): Pool.sampled(scorer, truth, SPRING | {name: 0}, rng) for name in OUTBREAKS}
    return World(scorer, Pool.sampled(scorer, truth, SPRING, rng), outbreaks)


def _off_by_two(cause: Variable, rng: np.random.Generator) -> Variable:
    assert isinstance(cause.table, FullTable)
    present = cause.table.probabilities[..., 0] * rng.choice([0.5, 2.0])
    return replace(cause, table=FullTable(np.stack([present, 1 - present], axis=-1)))


def _perturbed(finding: Variable, rng: np.random.Generator) -> Variable:
    """Every number's odds times a log-normal factor, of which one standard deviation is 2."""

    def with_noise(rows: Floats) -> Floats:
        return normalised(rows * np.stack([2 ** rng.normal(size=rows.shape[:-1]), np.ones(rows.shape[:-1])], axis=-1))

    table = finding.table
    if isinstance(table, NoisyMax):
        return replace(
            finding,
            table=replace(table, strengths=tuple(map(with_noise, table.strengths)), leak=with_noise(table.leak)),
        )
    assert isinstance(table, Explained)
    return replace(
        finding, table=replace(table, explained=with_noise(table.explained), unexplained=with_noise(table.unexplained))
    )


def patient_world(rng: np.random.Generator) -> World:
    """Real patients. The model is learned from the train split, and the stream is drawn from all the others."""
    patients = [json.loads(line) for line in (reference_data() / "cases" / "gmd.jsonl").read_text().splitlines()]
    told = [patient["volunteered"] | patient["hidden"] for patient in patients]
    symptoms = sorted({symptom for each in told for symptom in each})
    codes = np.array([[each.get(symptom) != "yes" for symptom in symptoms] for each in told], dtype=np.intp)
    diseases, labels = np.unique([patient["disease"] for patient in patients], return_inverse=True)
    train = np.array([patient["split"] == "train" for patient in patients])

    learned = fit_subtypes([Column.plain(column, 2) for column in codes[train].T], labels[train], len(diseases), rng)
    variables = [
        Variable("disease", tuple(diseases), (), FullTable(learned.prior)),
        Variable("subtype", tuple(map(str, range(learned.mix.shape[1]))), ("disease",), FullTable(learned.mix)),
    ]
    for symptom, table in zip(symptoms, learned.tables, strict=True):
        variables.append(Variable(symptom, ("yes", "no"), ("disease", "subtype"), FullTable(table)))
    scorer = Scorer(Diagnoser(Network(variables), ["disease"], hidden=["subtype"]))
    outbreaks = {label: Pool(scorer, codes[~train & (labels == label)]) for label in range(len(diseases))}
    return World(scorer, Pool(scorer, codes[~train]), outbreaks)
