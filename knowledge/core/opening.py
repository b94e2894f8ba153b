"""The cards under "What do you notice?": the signs that people most often begin with."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import scipy

from engine.arrays import TINY, Floats, top
from engine.inference import Step
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.document import Variable

CARDS = 8  # four rows on a phone
MOST_OF_ONE_FINDING = 3
USUAL = 0.5  # What more of the cases show does not stand out, and gets a card only where one is spare.
CONSIDERED = 60  # findings, by their gains


class Sign(NamedTuple):
    finding: str
    values: tuple[str, ...]  # "one of these"
    number: float | None = None


@per_base
def opening_cards(base: Compiled) -> list[Sign]:
    """Those volunteered most, where that was learned. Otherwise those that bring the most information."""
    step, late = base.diagnoser().step({}), {group.name for group in base.settings.groups if group.late}
    rates = {(each.finding, each.value): each.rate for each in base.document.volunteered_in_force()}
    findings = base.finding_list if rates else [base.finding_list[i] for i in top(step.gain_array, CONSIDERED).tolist()]
    worth: dict[Sign, float] = {}
    for finding in findings:
        if finding.key in base.diagnoser().circumstances or finding.group in late or finding.measured:
            continue
        own = [rates.get((finding.key, key), 0.0) for key in finding.state_keys]
        values = step.predicted(finding.key) * own if rates else _information(base, finding)
        signs = zip(finding.states, values.tolist(), strict=True)
        worth |= {Sign(finding.key, (state.key,)): value for state, value in signs if value and not state.normal}
    taken, cards, above = Counter[str](), list[Sign](), base.follow_ups.hierarchy.above
    for sign in sorted(worth, key=lambda sign: (not rates and _is_usual(base, step, sign), -worth[sign])):
        taken[sign.finding] += 1
        repeats = any(
            sign.finding in above(card.finding) or card.finding in above(sign.finding) for card in cards[:CARDS]
        )
        if taken[sign.finding] <= MOST_OF_ONE_FINDING and not (repeats and base.settings.profiles):
            cards.append(sign)
    return sorted(cards[:CARDS], key=lambda sign: base.finding_numbers[sign.finding])


def _is_usual(base: Compiled, step: Step, sign: Sign) -> bool:
    return bool(step.predicted(sign.finding)[base.network[sign.finding].index[sign.values[0]]] > USUAL)


def _information(base: Compiled, finding: Variable) -> Floats:
    """Each value's share of the finding's gain: its chance, times how far it moves the diagnoses."""
    step = base.diagnoser().step({})
    joints = np.vstack([step.joint(finding.key, variable) for variable in base.diagnosis_variables])
    apart = joints.sum(axis=1, keepdims=True) * step.predicted(finding.key) + TINY
    return scipy.special.rel_entr(joints, apart).sum(axis=0) * finding.answer_rate / finding.cost
