"""What a Diagnoser returns."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from engine.arrays import ROUNDING, Bools, Floats, Ints, normalised
from engine.errors import UnknownName
from engine.inference.algorithm import Algorithm, Beliefs
from engine.inference.evidence import Evidence, position_of
from engine.inference.refinements import Refinements
from engine.inference.remainders import Remainders
from engine.inference.tempering import Tempered
from engine.inference.unions import chances_of_any
from engine.lazy import cached_property
from engine.messages import message as _
from engine.model import CodedFollowUps


class Step:
    """The posteriors after some answers, and what each further answer would bring.

    In a `conflict`, every number here allows for a slip, `log_evidence` included.
    """

    def __init__(
        self,
        beliefs: Beliefs,
        evidence: Evidence,
        counted: Evidence,
        follow_ups: CodedFollowUps,
        conflict: tuple[str, ...],
        volunteered: Collection[str],
        tempered: Tempered,
        remainders: Remainders | None,
        algorithm: Algorithm,
    ) -> None:
        self._beliefs, self._evidence, self._follow_ups, self._layout = beliefs, evidence, follow_ups, beliefs.layout
        self._counted, self._remainders, self._algorithm = counted, remainders, algorithm
        self.conflict, self.volunteered, self.tempered = conflict, volunteered, tempered
        self.posterior_array = beliefs.posteriors  # of all the diagnosis variables, end to end
        self.log_evidence = beliefs.log_evidence
        self.approximate = beliefs.approximate
        self.by_bayes_rule = beliefs.by_bayes_rule  # if not, only another step tells what an answer would do
        self.posteriors = {name: beliefs.posteriors[columns] for name, columns in self._layout.columns.items()}
        for name in self._layout.hidden:
            self.posteriors[name] = beliefs.marginal(name)

    @cached_property
    def answers(self) -> dict[str, tuple[str, ...]]:
        """The answers in force, including the openers and broader findings that others imply."""
        network, findings = self._layout.network, self._layout.findings
        variables = {network[findings[finding]]: ticked for finding, ticked in self._evidence.items()}
        return {variable.name: tuple(variable.states[v] for v in ticked) for variable, ticked in variables.items()}

    @cached_property
    def counted(self) -> dict[str, tuple[str, ...]]:
        """The `answers` that are evidence, which are all but those that only repeat a narrower yes or a broader no."""
        if not self._follow_ups.terms:
            return self.answers
        position = self._layout.position
        return {name: values for name, values in self.answers.items() if position[name] in self._counted}

    def refines(self, finding: str) -> bool:
        """Whether an answer to this finding could take the place of one that counts now."""
        return bool(self._refinements and position_of(self._layout, finding) in self._refinements.findings)

    @cached_property
    def _refinements(self) -> Refinements | None:
        if not (self._follow_ups.terms and self.by_bayes_rule):
            return None
        return Refinements.of(self._beliefs, self._follow_ups, self._evidence, self._counted, self._remainders)

    @cached_property
    def gain_array(self) -> Floats:
        """Bits, in the order of `Diagnoser.findings`. Zero where answered, implied or closed."""
        gains = self._beliefs.gains()
        if self._follow_ups.terms and self._refinements:
            self._refinements.revise_gains(gains)
        gains[gains < ROUNDING] = 0
        gains.put([*self._evidence, *self._follow_ups.closed(self._evidence)], 0)
        return gains

    @property
    def gains(self) -> Mapping[str, float]:
        """Bits, for every unanswered finding."""
        return _Gains(self._layout.position, self.gain_array, self._evidence)

    @property
    def exact_gains(self) -> bool:
        """False if some gains are estimates, as on large several-cause bases, even where the posteriors are exact."""
        return self._beliefs.exact_gains and not self._refinements

    def predicted(self, finding: str) -> Floats:
        """P(reported value | answers) of a finding: (values,)."""
        if self.refines(finding):
            return self.joint(finding, self._layout.diagnoses[0]).sum(axis=0)
        matrix = self._beliefs.observation.matrix(position_of(self._layout, finding))
        return self._beliefs.marginal(finding) @ matrix

    def joint(self, finding: str, variable: str) -> Floats:
        """P(state of a diagnosis variable, reported value | answers), (states, values)."""
        position = position_of(self._layout, finding)
        if self._refinements and self.refines(finding):
            return self._refinements.joint(position)[:, self._columns(variable)].T
        return self.true_joint(finding, variable) @ self._beliefs.observation.matrix(position)

    def posteriors_after(self, finding: str, variable: str, *, context: bool = False) -> Floats:
        """What each answer would make of a diagnosis variable: (values, states). Zeros for an impossible answer."""
        likelihoods, columns = normalised(self.joint(finding, variable)).T, self._columns(variable)
        return normalised(self.tempered.after(self.posteriors[variable], columns, likelihoods, 0 if context else 1))

    def marginal(self, name: str) -> Floats:
        """P(true value | answers) of a finding or hidden variable.

        For an answered finding that nothing depends on, it is what a second, independent look would find.
        """
        return self._beliefs.marginal(self._readable(name))

    def true_joint(self, name: str, variable: str) -> Floats:
        """`marginal`, jointly with a diagnosis variable: (states, values)."""
        return self._beliefs.true_joint(self._readable(name))[:, self._columns(variable)].T

    def given(self, variable: str, state: str) -> dict[str, Floats]:
        """The posteriors of the diagnosis and hidden variables if this diagnosis is right."""
        values = self._beliefs.given(self._column(variable, state))
        return {name: values[self._layout.spans[name]] for name in self.posteriors}

    def chances_of_any(self, groups: Iterable[Collection[tuple[str, str]]]) -> list[float]:
        """For each group of (diagnosis variable, state), the probability that at least one of them holds."""
        places = [[self._column(*diagnosis) for diagnosis in group] for group in groups]
        return chances_of_any(self._algorithm, self._beliefs, self._counted, places)

    def forecast(self, variable: str | None = None, state: str = "") -> Floats:
        """P(reported value | answers, and this diagnosis if named) of all findings. See `Diagnoser.value_starts`."""
        values = self._beliefs.given(None if variable is None else self._column(variable, state))
        reported = self._beliefs.observation.reported(values[: self._layout.value_count, None], 1.0)[:, 0]
        return self._refinements.applied(reported) if self._refinements else reported

    def likelihoods_by_stratum(self, columns: Ints) -> tuple[Floats, Floats]:
        """`forecast` for some places in `posterior_array`, in each stratum such as a stage, and the strata's shares.

        The shapes are (values, *columns' shape, strata) and (*columns' shape, strata).
        """
        table, shares = self._beliefs.strata(columns.ravel().clip(min=0))
        table = self._refinements.applied(table) if self._refinements else table
        return table.reshape(len(table), *columns.shape, -1), shares.reshape(*columns.shape, -1)

    def _readable(self, name: str) -> str:
        if name not in self._layout.hidden:
            position_of(self._layout, name)
        return name

    def _columns(self, variable: str) -> slice:
        if variable not in self._layout.columns:
            raise UnknownName(_("“{}” is not a diagnosis variable.", variable), variable, self._layout.diagnoses[:3])
        return self._layout.columns[variable]

    def _column(self, variable: str, state: str) -> int:
        start, index = self._columns(variable).start, self._layout.network[variable].index
        if state not in index:
            raise UnknownName(_("“{}” has no state named “{}”.", variable, state), state)
        return int(start + index[state])


class _Gains(Mapping[str, float]):
    """A view, since a dictionary of 11,000 findings would cost more than the step."""

    def __init__(self, position: dict[str, int], gains: Floats, answered: Evidence) -> None:
        self._position, self._gains, self._answered = position, gains, answered

    def __getitem__(self, finding: str) -> float:
        if (position := self._position[finding]) in self._answered:
            raise KeyError(finding)
        return self._gains.item(position)

    def __iter__(self) -> Iterator[str]:
        return (finding for finding, position in self._position.items() if position not in self._answered)

    def __len__(self) -> int:
        return len(self._position) - len(self._answered)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, eq=False)
class Batch(Mapping[str, Floats]):
    """For each diagnosis variable, its posteriors: (cases, states). The other arrays are (cases,)."""

    posteriors: dict[str, Floats]
    log_evidence: Floats
    conflicts: Bools  # these cases' numbers allow for a slip
    approximate: Bools

    def __getitem__(self, variable: str) -> Floats:
        return self.posteriors[variable]

    def __iter__(self) -> Iterator[str]:
        return iter(self.posteriors)

    def __len__(self) -> int:
        return len(self.posteriors)


@dataclass(frozen=True)
class Explanation:
    """These causes, and every other diagnosis variable normal."""

    causes: tuple[tuple[str, str], ...]  # (variable, state)
    probability: float
