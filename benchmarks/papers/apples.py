"""Sottocornola et al. (2021): the three user studies, with users who err as often as the paper's students did."""

from collections import defaultdict

import numpy as np

from engine.arrays import Floats
from engine.trials.sharing import deal
from engine.trials.users import SimulatedUser
from evaluation.reports import Section, Table, share
from evaluation.runs.accuracy import Entrant, scored
from evaluation.studies import example
from evaluation.studies.report import Look, Results
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled
from knowledge.core.document import DEFAULT_SLIP
from knowledge.examples import APPLE, read

# The paper does not say how often its single user erred. Half as often as its students is a guess.
INTERN = SimulatedUser({finding: (1 - agreement) / 2 for finding, agreement in example.CONSENSUS.items()})
INTERNS_APPLES = 131

PAPER = {
    "expert": ("Table 3: expert (SES)", 0.905, 1.0, 1.0),
    "intern": ("Table 3: single user (SUS)", 0.489, 0.656, 0.763),
    "plain": ("Tables 3 and 5: students (MUS), BN", 0.286, 0.403, 0.571),
    "trained": ("Table 5: TRAIN-BN", 0.312, 0.468, 0.636),
    "best": ("Table 5: BEST-ATTR", 0.429, 0.597, 0.779),
    "likelihood": ("Table 5: LH-EV", 0.351, 0.623, 0.766),
    "shrunk": ("LH-EV, shrunk", None, None, None),
}


def one_study(base: Compiled, rng: np.random.Generator) -> dict[str, Floats]:
    """Recall at 1, 2 and 3 for each row of PAPER, and Figure 3's curves."""
    diagnoser = base.diagnoser()

    def seen(user: SimulatedUser, specimens: list) -> list:
        return [specimen._replace(answers=user.reports(diagnoser, specimen.answers, rng)) for specimen in specimens]

    def recall(cases: list) -> Floats:
        return scored(Entrant("", CaseSet.of(base, cases))).scores.hits[:, :3].mean(axis=0)

    specimens = example.simulated_specimens(base, example.SPECIMENS_EACH, rng)
    labels = np.array([base.positions[specimen.label] for specimen in specimens])
    hands = deal(labels, np.zeros_like(labels), example.PARTICIPANTS, example.SHARE, rng)
    looks = [
        Look(student, specimen.id, "novice", specimen.answers)
        for student, hand in enumerate(hands)
        for specimen in seen(example.STUDENT, [specimens[place] for place in hand])
    ]
    results = Results(base, seen(SimulatedUser(), specimens), looks)
    transfer = results.transfer("novice")
    corrected = transfer.corrected(rng)
    assert corrected is not None
    many = example.simulated_specimens(base, INTERNS_APPLES // len(base.diagnoses) + 1, rng)[:INTERNS_APPLES]
    return {
        "expert": recall(list(results.specimens)),
        "intern": recall(seen(INTERN, many)),
        **{name: hits.mean(axis=0) for name, hits in corrected.hits.items()},
        "students' curve": corrected.curve.mean(axis=1)[:, 0],
        "expert's curve": results.expert_curve(transfer).mean(axis=1)[:, 0],
    }


def repeated(slip: float, repeats: int) -> dict[str, Floats]:
    document = read(APPLE).document
    document.settings.slip = slip
    base, figures = Compiled(document), defaultdict(list)
    for seed in range(repeats):
        for name, values in one_study(base, np.random.default_rng(seed)).items():
            figures[name].append(values)
    return {name: np.array(values) for name, values in figures.items()}


def rerun(quick: bool) -> list[Section]:
    repeats = 2 if quick else 20
    exact, usual = repeated(0.0, repeats), repeated(DEFAULT_SLIP, repeats)
    recall = Table(
        title="Recall at 1, 2 and 3",
        note=f"Means of {repeats} simulated studies. The paper's network allowed for no slips.",
        header=["", "Paper", "Here, no slip", "SD of recall@1", "Here, default slip"],
        rows=[
            [
                name,
                _three(paper),
                _three(exact[key].mean(axis=0)),
                exact[key][:, 0].std(ddof=1),
                _three(usual[key].mean(axis=0)),
            ]
            for key, (name, *paper) in PAPER.items()
        ],
    )
    curves = [exact[name].mean(axis=0) for name in ("students' curve", "expert's curve")]
    figure = Table(
        title="Figure 3: recall@1 with the most reliable findings only, and no slip",
        header=["Findings", "Students", "Expert"],
        rows=[[count, *(share(curve[count - 1]) for curve in curves)] for count in range(3, len(curves[0]) + 1, 3)],
    )
    return [Section(title="Apples, with simulated users", tables=[recall, figure])]


def _three(recalls: list | Floats) -> str:
    return "–" if recalls[0] is None else " / ".join(f"{recall:.3f}" for recall in recalls)
