"""The reasons behind an assessment, and what to do next. The console, the report and the API all read them here."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.deciding import Decision
from diagnose.matcher import NEVER
from engine import Diagnoser, UnknownName
from engine.analysis import Pursuit, WeightOfEvidence
from engine.arrays import Floats, Ints, normalised, to_digits, top
from engine.inference import TermMatch
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import DEFAULT_SLIP, State, Variable
from knowledge.core.languages import language_of

LEAST_GAIN = 1e-9
MOST_LISTED = 300  # more diagnoses than this are typed in full, not picked from a list
CONTENDERS = 3
# A broader finding is not listed as expected beside a kind that makes up nearly all of it. A few levels may so repeat.
NEARLY_ALL, LEVELS = 0.9, 4


class AnswerEffect(NamedTuple):
    """What one answer would do: to the diagnosis pursued, the cause that moves most, or the one that would lead."""

    value: State
    chance: float
    diagnosis: Diagnosis
    probability: float


class NextQuestion(NamedTuple):
    finding: Variable
    gain: float


class ExpectedFinding(NamedTuple):
    finding: Variable
    value: State
    probability: float


def one_diagnosis(base: Compiled, label: str) -> Diagnosis:
    if label in base.positions:
        return base.diagnoses[base.positions[label]]
    found = [base.diagnoses[place] for place in base.names.diagnoses(label)]
    if base.names.diagnosis_keys(label) == [found[0].key]:  # itself, and not those that are kinds of it
        return found[0]
    if len(found) > 1:
        keys = [diagnosis.key for diagnosis in found[:5]]
        problem = _("“{}” could be more than one diagnosis. Write one of: {}.", label, ", ".join(keys))
        raise UnknownName(problem, label, keys)
    return found[0]


def listed_diagnoses(base: Compiled) -> list[str]:
    return [name_to_type(base, each) for each in base.diagnoses] if len(base.diagnoses) <= MOST_LISTED else []


def name_to_type(base: Compiled, diagnosis: Diagnosis) -> str:
    """Its name, or its key where a translation is also the name of another diagnosis and would be read as that."""
    if language_of(diagnosis.name, ""):
        with suppress(UnknownName):
            if one_diagnosis(base, diagnosis.name) is diagnosis:
                return diagnosis.name
        return diagnosis.key
    return diagnosis.name


@per_base
def _urgent_places(base: Compiled) -> Ints:
    return np.flatnonzero([diagnosis.urgent for diagnosis in base.diagnoses])


@per_base
def _causes(base: Compiled) -> dict[tuple[str, str], Diagnosis]:
    return {(diagnosis.variable, diagnosis.state): diagnosis for diagnosis in base.diagnoses}


@per_base
def _costs(base: Compiled) -> Floats:
    return np.array([base.findings[key].cost for key in base.diagnoser().findings])


@per_base
def _pursuit(base: Compiled) -> Pursuit:
    return Pursuit(base.diagnoser())


class Reasoning:
    """Nothing is worked out until it is asked for."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment = assessment
        self.base = assessment.compiled
        self._step = assessment.step

    def probability(self, diagnosis: Diagnosis) -> float:
        return self.assessment.probabilities.item(self.base.positions[diagnosis.key])

    @cached_property
    def evidence(self) -> WeightOfEvidence:
        """In a conflict the differential allows for a slip, so its explanation must too."""
        if self.assessment.conflict and not self.assessment.diagnoser.slip:
            return self._weighed(self.base.diagnoser(DEFAULT_SLIP))
        return self._as_given

    @cached_property
    def _as_given(self) -> WeightOfEvidence:
        return self._weighed(self.assessment.diagnoser)

    def _weighed(self, diagnoser: Diagnoser, only: Sequence[str] = ()) -> WeightOfEvidence:
        return WeightOfEvidence(diagnoser, self.assessment.answers, only, self._step.volunteered)

    def some_weights(self, diagnosis: Diagnosis, rival: Diagnosis | None, limit: int) -> dict[str, float]:
        """Exact weights of the answers that look heaviest. Each costs an inference, so a long case has a shortlist."""
        answers = self.assessment.answers
        if len(answers) <= limit or not self.probability(diagnosis):
            return self.evidence.weights(diagnosis, rival)
        only = _pursuit(self.base).shortlist(self._step, list(self._as_given.answers), diagnosis, rival, limit)
        return self._weighed(self.evidence.diagnoser, only).weights(diagnosis, rival)

    def matches(self, diagnosis: Diagnosis, findings: Iterable[str]) -> list[tuple[str, TermMatch]]:
        """In a base of profiles, how some answered findings meet those that are listed for a diagnosis."""
        if not self.base.settings.profiles:
            return []
        profile, signs = self.assessment.diagnoser.profile(diagnosis.state), self.assessment.diagnoser.anything_abnormal
        return [(key, profile.match(key, present=signs({key: self.assessment.answers[key]}))) for key in findings]

    @cached_property
    def suspect(self) -> Variable | None:
        """The answer to check again, when the answers conflict or fit nothing."""
        if not (self.assessment.conflict or self.assessment.poor_fit):
            return None
        key = self._as_given.suspect(self.assessment.conflict)
        return None if key is None else self.base.findings[key]

    @cached_property
    def decision(self) -> Decision | None:
        utilities = self.base.settings.utilities
        return Decision(self.assessment, utilities) if utilities and utilities.classes else None

    def urgent(self, limit: int | None) -> list[Ranked]:
        """Urgent diagnoses that are not ruled out, however unlikely."""
        places = _urgent_places(self.base)
        chances = self.assessment.probabilities[places]
        order = top(to_digits(chances), limit).tolist()
        return [Ranked(self.base.diagnoses[places[i]], chances.item(i)) for i in order if chances[i]]

    @cached_property
    def ruled_out(self) -> list[Diagnosis]:
        """Those that were possible before the answers and no longer are, commonest first."""
        if self.assessment.probabilities.all():
            return []
        priors = self.base.probabilities(self.assessment.diagnoser.priors)
        places = np.flatnonzero((self.assessment.probabilities == 0) & (priors > 0))
        return [self.base.diagnoses[place] for place in places[top(priors[places])].tolist()]

    def together(self, limit: int) -> list[tuple[list[Diagnosis], float]]:
        """The likeliest combinations of causes. An empty one means that none of them is present."""
        if not self.base.several:
            return []
        found = self.assessment.diagnoser.explanations(self.assessment.answers, limit)
        return [([_causes(self.base)[cause] for cause in each.causes], each.probability) for each in found]

    def expected(self, diagnosis: Diagnosis, limit: int) -> list[ExpectedFinding]:
        if not self.probability(diagnosis):
            return []
        found = _pursuit(self.base).expected(self._step, diagnosis, self.assessment.askable, limit * LEVELS)
        findings, above = self.base.findings, self.base.follow_ups.hierarchy.above
        chances = {key: chance for key, _value, chance in found}
        repeats = {up for key in chances for up in above(key) if chances[key] >= NEARLY_ALL * chances.get(up, 0)}
        kept = [each for each in found if each[0] not in repeats][:limit]
        return [ExpectedFinding(findings[key], findings[key].state(value), chance) for key, value, chance in kept]

    def questions(self, limit: int, pursued: Diagnosis | None = None) -> list[NextQuestion]:
        """By the interview's score, or by what they tell about one diagnosis for their cost."""
        if pursued is None:
            return self._ranked(self.assessment.plan.gains, self.assessment.plan.scores, limit)
        return self._best(_pursuit(self.base).gains(self._step, pursued), limit) if self.probability(pursued) else []

    def separating(self, first: Diagnosis, second: Diagnosis, limit: int) -> list[NextQuestion]:
        if not (self.probability(first) and self.probability(second)):
            return []
        return self._best(_pursuit(self.base).separations(self._step, first, second), limit)

    def contrast(self, finding: Variable, first: Diagnosis, second: Diagnosis) -> list[tuple[State, float, float]]:
        """Each value of a finding, with its chance under the first diagnosis and under the second."""
        rows = [normalised(self._step.joint(finding.key, d.variable)[self._state(d)]).tolist() for d in (first, second)]
        return list(zip(finding.states, rows[0], rows[1], strict=True))

    def outcomes(self, finding: Variable, pursued: Diagnosis | None = None) -> list[AnswerEffect]:
        """One for each answer that is possible."""
        chances = self._step.predicted(finding.key)
        if pursued or self.base.several:
            among = [pursued] if pursued else self._within_reach(finding)
            after = np.array([self._after(finding, d.variable)[:, self._state(d)] for d in among]).T
            moves = chances @ np.abs(after - [self.probability(diagnosis) for diagnosis in among])
            shown = [int(moves.argmax())] * len(chances)
        else:
            among, after = self.base.diagnoses, self._after(finding, self.base.diagnosis_variables[0])
            shown = after.argmax(axis=1).tolist()
        return [
            AnswerEffect(value, chance, among[column], after.item(row, column))
            for row, (value, chance, column) in enumerate(zip(finding.states, chances.tolist(), shown, strict=True))
            if chance >= NEVER
        ]

    def _after(self, finding: Variable, variable: str) -> Floats:
        if self._step.refines(finding.key) or not self._step.by_bayes_rule:
            cases = [self.assessment.answers | {finding.key: (value,)} for value in finding.state_keys]
            return self.assessment.diagnoser.batch(cases, [self._step.volunteered] * len(cases))[variable]
        return self._step.posteriors_after(finding.key, variable, context=finding.role == "context")

    def _within_reach(self, finding: Variable) -> list[Diagnosis]:
        """The causes that an answer could move much: the leaders, and the likeliest of those linked to the finding."""
        linked = {*finding.parents, *self.base.network.children[finding.key]}
        own = islice((diagnosis for diagnosis in self._ranking if diagnosis.variable in linked), CONTENDERS)
        return list(dict.fromkeys([*self._ranking[:CONTENDERS], *own]))

    @cached_property
    def _ranking(self) -> list[Diagnosis]:
        return [self.base.diagnoses[place] for place in top(self.assessment.probabilities).tolist()]

    def _state(self, diagnosis: Diagnosis) -> int:
        return self.base.network[diagnosis.variable].index[diagnosis.state]

    def _best(self, gains: Floats, limit: int) -> list[NextQuestion]:
        return self._ranked(gains, gains / _costs(self.base), limit)

    def _ranked(self, gains: Floats, scores: Floats, limit: int) -> list[NextQuestion]:
        keys, askable = self.assessment.plan.findings, self.assessment.askable
        order = askable[top(scores[askable], limit)].tolist()
        return [NextQuestion(self.base.findings[keys[i]], gains.item(i)) for i in order if scores[i] > LEAST_GAIN]
