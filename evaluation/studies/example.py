"""A finished study on the apple base, shaped like the class study of Sottocornola et al. (2021), all simulated."""

import numpy as np

from diagnose import sessions
from diagnose.core.trail import Action
from diagnose.models import Event, Session
from engine.sampling import sample
from engine.trials import SimulatedUser
from evaluation.models import Assignment, Study
from evaluation.studies import conduct
from evaluation.studies.results import make_report
from evaluation.studies.specimens import Described, add_specimens
from knowledge.core.caseset import AnsweredCase
from knowledge.core.compiled import Compiled
from knowledge.examples import APPLE
from knowledge.models import Version
from knowledge.versions import compiled

TITLE = "Example: eleven simulated students"
SPECIMENS_EACH, PARTICIPANTS, SHARE = 3, 11, 7

# The paper's Table 4: how often its students agreed with its expert.
CONSENSUS = {
    "sclerotia": 0.988, "calyx": 0.985, "rot": 0.964, "spot": 0.950, "stalk": 0.926, "core": 0.917,
    "spore_distribution": 0.872, "lesion_size": 0.837, "lesion_surface": 0.837, "number_lesions": 0.817,
    "mycelium_spore": 0.809, "lesion_form": 0.792, "lesion_crack": 0.790, "halo": 0.782, "rot_shape": 0.760,
    "rot_texture_dry": 0.755, "halo_colour": 0.750, "rot_margin": 0.740, "spore_colour": 0.731, "spore_origin": 0.694,
    "lesion_margin": 0.636, "lesion_area": 0.623, "rot_texture_opaque": 0.607, "wound": 0.594, "lenticel": 0.588,
    "lesion_appearance": 0.417, "rot_texture_pressure": 0.321,
}  # fmt: skip
STUDENT = SimulatedUser({finding: 1 - agreement for finding, agreement in CONSENSUS.items()})


def simulated_specimens(base: Compiled, each: int, rng: np.random.Generator) -> list[AnsweredCase]:
    """Some of every diagnosis, with a true value for every finding. `reports` drops the closed follow-ups."""
    truths = rng.permutation(np.repeat(np.arange(len(base.diagnoses)), each))
    drawn = sample(base.network, len(truths), rng, {base.diagnosis_variables[0]: truths})
    return [
        AnsweredCase(
            f"Simulated {row + 1}",
            base.diagnoses[truth].key,
            {key: (base.network[key].states[drawn[key][row]],) for key in base.findings},
        )
        for row, truth in enumerate(truths)
    ]


def load() -> None:
    # The first version, which is the example as it ships: later ones may have lost the findings named above.
    version = Version.objects.filter(base__slug=APPLE, number=1).first()
    if version is None or not compiled(version).findings.keys() >= CONSENSUS.keys():
        return
    examples = version.base.studies.filter(simulated=True)
    for interrupted in examples.filter(reported_at=None):
        conduct.delete_study(interrupted)
    if not examples.exists():
        make_report(lambda done, total: None, _conducted(version).pk)


def _conducted(version: Version) -> Study:
    base, rng = compiled(version), np.random.default_rng(2021)
    study = Study.objects.create(base=version.base, version=version, title=TITLE, simulated=True)
    specimens = {specimen.id: specimen for specimen in simulated_specimens(base, SPECIMENS_EACH, rng)}
    diagnoser = base.diagnoser()
    add_specimens(
        study,
        [Described(s.id, s.label, SimulatedUser().reports(diagnoser, s.answers, rng)) for s in specimens.values()],
    )
    conduct.add_participants(study, PARTICIPANTS, SHARE, Session.Group.NOVICE, rng)
    assignments = Assignment.objects.filter(participant__study=study).order_by("pk")
    for assignment in assignments.select_related("participant__study__version", "specimen__case"):
        answers = STUDENT.reports(diagnoser, specimens[assignment.specimen.name].answers, rng)
        session = conduct.open_assignment(assignment)
        sessions.record(session, [Action(Event.Kind.ANSWERED, *answer) for answer in answers.items()], Event.Via.API)
        sessions.finish(session)
    conduct.set_closed(study, True)
    return study
