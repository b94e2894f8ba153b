"""What a result must say beside its verdict: emergencies, and hallmarks that were looked for and not found."""

from typing import NamedTuple

import numpy as np

from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.reasoning import Reasoning
from diagnose.core.verdict import SHOWN, stands_out
from engine.arrays import RANKED_DECIMALS, to_digits
from engine.inference import Step
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import State, Variable

# The console lists every urgent diagnosis. A result raises an alarm only for one that is at least this likely,
LEAST_ALARM = 0.02
EVIDENCE = 3.0  # and whose odds the findings have raised by this factor over what the context alone gives.
LOUD_ALARM = 0.2  # from here on, an alarm comes before everything else
HALLMARK = 0.8  # of a diagnosis's cases show it,
DISTINCTIVE = 0.1  # which is at least this many points more than of all cases


class Alarm(NamedTuple):
    ranked: Ranked
    loud: bool


class Hallmark(NamedTuple):
    finding: Variable
    values: list[State]  # one of which the diagnosis usually shows
    share: float


def alarms(reasoning: Reasoning) -> list[Alarm]:
    """The urgent diagnoses that the findings speak for, likeliest first."""
    assessment, base = reasoning.assessment, reasoning.base
    urgent = [ranked for ranked in reasoning.urgent(None) if ranked.probability >= LEAST_ALARM]
    if not (urgent and assessment.anything_abnormal):
        return []
    context = {key: values for key, values in assessment.answers.items() if key in assessment.diagnoser.context}
    priors = base.probabilities(assessment.diagnoser.step(context).posteriors)

    def raised(ranked: Ranked) -> bool:
        prior = priors.item(base.positions[ranked.diagnosis.key])
        return ranked.probability * (1 - prior) >= EVIDENCE * prior * (1 - ranked.probability)

    found = [ranked for ranked in urgent if stands_out(assessment, ranked) or raised(ranked)]
    loud = [Alarm(ranked, loud=True) for ranked in found if ranked.probability >= LOUD_ALARM]
    return loud + [Alarm(ranked, loud=False) for ranked in found[len(loud) : SHOWN]]


def denied_hallmarks(assessment: Assessment, diagnosis: Diagnosis) -> list[Hallmark]:
    """The signs that a diagnosis nearly always shows and that the answers deny, the surest first."""
    base, diagnoser = assessment.compiled, assessment.diagnoser
    usual, general = _unasked(base).forecast(diagnosis.variable, diagnosis.state), _unasked(base).forecast()
    found = []
    for key, given in assessment.answers.items():
        finding, start = base.findings[key], diagnoser.value_starts[base.finding_numbers[key] - 1]
        signs = [i for i, state in enumerate(finding.states) if not state.normal and state.key not in given]
        if not signs or key in diagnoser.circumstances:
            continue
        if not all(finding.state(value).normal for value in given):  # She saw something, but not the typical thing.
            signs = [signs[to_digits(usual[start + np.array(signs)]).argmax()]]
        share, overall = (float(chances[start + np.array(signs)].sum()) for chances in (usual, general))
        if round(share - max(HALLMARK, overall + DISTINCTIVE), RANKED_DECIMALS) >= 0:
            found.append(Hallmark(finding, [finding.states[i] for i in signs], share))
    return sorted(found, key=lambda hallmark: -round(hallmark.share, RANKED_DECIMALS))


@per_base
def _unasked(base: Compiled) -> Step:
    return base.diagnoser().step({})
