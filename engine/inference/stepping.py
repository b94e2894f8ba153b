"""From one case's evidence to its step: all that is the same whichever algorithm infers."""

from collections.abc import Collection, Sequence

import numpy as np

from engine.arrays import Bools, chunks, log_of, softmax
from engine.inference.algorithm import Algorithm, Beliefs
from engine.inference.causes.denials import Denials
from engine.inference.compilation import CompiledNetwork
from engine.inference.conflicts import smallest_conflict
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.remainders import Remainders
from engine.inference.results import Step
from engine.inference.tempering import Tempered, Tempering
from engine.inference.volunteering import Volunteering
from engine.lazy import cached_property
from engine.model import CodedFollowUps

_CELLS_AT_ONCE = 4_000_000  # cases x (findings + diagnoses), which bounds the working memory of many cases


class Stepper:
    """In this order: follow-ups imply their openers, the algorithm infers (leniently, if the answers conflict), and
    then the remainders of broad findings, what was volunteered and the temperature each revise the result.
    """

    def __init__(
        self,
        compiled: CompiledNetwork,
        algorithm: Algorithm,
        follow_ups: CodedFollowUps,
        context: list[int],
        volunteering: Volunteering | None,
        tempering: Tempering,
        has_remainders: bool,
    ) -> None:
        self.compiled, self.layout, self.algorithm = compiled, compiled.layout, algorithm
        self.follow_ups, self.context, self.has_remainders = follow_ups, context, has_remainders
        self.volunteering, self.tempering = volunteering, tempering
        self.cases_at_once = max(1, _CELLS_AT_ONCE // (len(self.layout.findings) + self.layout.column_count))

    @cached_property
    def lenient(self) -> Algorithm:
        """Under which no answers are impossible."""
        context = [self.layout.findings[finding] for finding in self.context]
        return self.compiled.algorithm(self.algorithm.observation.lenient(self.compiled.overall, context))

    def step(self, given: Evidence, volunteered: Collection[str] = ()) -> Step:
        opening = self.volunteering if volunteered else None
        algorithm = opening.algorithm if opening else self.algorithm
        in_force, counted, beliefs, possible = self._infer(given, algorithm)
        conflict, exact = () if possible else self._conflict(given, counted), True
        algorithm = algorithm if possible else self.lenient
        if remainders := self._remainders(counted) if possible and self.has_remainders else None:
            if self.layout.single:
                beliefs, exact = remainders.revised(beliefs)
            else:
                algorithm, beliefs, exact = self._denials.revised(remainders, beliefs)
        if opening:
            odds = opening.log_odds(counted, volunteered)
            beliefs = beliefs.reweighted(softmax(log_of(beliefs.posteriors) + odds)[0])
        priors, answers = self.compiled.priors, len(counted)
        if self.context and (context := {f: counted[f] for f in self.context if f in counted}):
            priors = self._infer(context, self.algorithm)[2].posteriors if self.tempering else priors
            answers -= len(context)
        if self.tempering:
            softened = self.tempering.applied(self.layout, beliefs.posteriors[None], priors, answers)
            beliefs = beliefs.reweighted(softened[0])
        if not exact:
            beliefs.approximate = True
        tempered = Tempered(self.tempering, priors, answers)
        return Step(beliefs, in_force, counted, self.follow_ups, conflict, volunteered, tempered, remainders, algorithm)

    def over_causes(self, given: Evidence) -> tuple[Algorithm, Evidence]:
        """What gives the joint posterior of several causes, as a step has it before any temperature."""
        _in_force, counted, _beliefs, possible = self._infer(given, self.algorithm)
        if not possible:
            return self.lenient, counted
        remainders = self._remainders(counted) if self.has_remainders else None
        return self._denials.algorithm_for(remainders) if remainders else self.algorithm, counted

    def _infer(self, given: Evidence, algorithm: Algorithm) -> tuple[Evidence, Evidence, Beliefs, bool]:
        """The answers in force, those that count, the beliefs, and whether this algorithm could account for them."""
        in_force, contradicted = self.follow_ups.implied(given)
        counted = self.follow_ups.counted(in_force)
        if not contradicted and (beliefs := algorithm.infer(counted)):
            return in_force, counted, beliefs, True
        beliefs = self.lenient.infer(counted)
        assert beliefs is not None
        return in_force, counted, beliefs, False

    def _remainders(self, counted: Evidence) -> Remainders | None:
        return Remainders.of(self.layout, self.follow_ups, counted, self.algorithm.observation.matrix)

    @cached_property
    def _denials(self) -> Denials:
        return Denials(self.algorithm)

    def _conflict(self, given: Evidence, counted: Evidence) -> tuple[str, ...]:
        def impossible(sets: Sequence[Sequence[int]]) -> Bools:
            verdicts = []
            for rows in chunks(len(sets), self.cases_at_once):
                cases = EvidenceBatch.of(self.layout, [{f: given[f] for f in some} for some in sets[rows]])
                contradicted = cases.settle(self.follow_ups)
                verdicts.append(contradicted | np.isneginf(self.algorithm.infer_batch(cases).log_evidence))
            return np.concatenate(verdicts)

        suspects = sorted(given.keys() & counted.keys())
        return tuple(self.layout.findings[finding] for finding in smallest_conflict(suspects, impossible))
