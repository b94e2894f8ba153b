"""The one class that callers use, whatever the shape of the network."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import UNANSWERED, Bools, Floats, Ints, bytes_held, chunks, frozen, log_of, softmax_rows
from engine.errors import InputError
from engine.inference.answers import Answers, Picks, picks_of, position_of, ticked_of
from engine.inference.beliefs import Beliefs, Method, Scores
from engine.inference.cases import Cases
from engine.inference.conflicts import smallest_conflict
from engine.inference.explanations import leading
from engine.inference.model import model_of
from engine.inference.reporting import Reporting
from engine.inference.results import Batch, Explanation, Step
from engine.messages import message as _
from engine.model import CodedFollowUps, FollowUps, Gate, Network

_CELLS_AT_ONCE = 4_000_000  # cases x (findings + diagnoses), which bounds a batch's working memory


class Diagnoser:
    """Posteriors and gains on one network. Threads may share it.

    Every variable that is neither a diagnosis nor `hidden` is a finding.

    context      findings that are known beforehand, and never slip
    normal       for a variable, the states that are healthy or absent
    gates        for a follow-up, the answer that opens it
    slip         the chance that an answer is replaced by a random one
    confusion    for a finding, a (true, reported) matrix to use in place of the slip
    temperature  the reported posterior is proportional to prior x likelihood ** (1 / temperature)
    """

    def __init__(
        self,
        network: Network,
        diagnoses: Iterable[str],
        *,
        hidden: Iterable[str] = (),
        context: Iterable[str] = (),
        normal: Mapping[str, Collection[str]] | None = None,
        gates: Mapping[str, Gate[str, str]] | None = None,
        slip: float = 0.0,
        confusion: Mapping[str, ArrayLike] | None = None,
        temperature: float = 1.0,
    ) -> None:
        if not 0 <= slip < 1:
            raise InputError(_("The slip is {}. It must be at least 0 and less than 1.", slip))
        if not 0 < temperature < np.inf:
            raise InputError(_("The temperature is {}. It must be a number above 0.", temperature))
        self.network, self.slip, self.temperature = network, slip, temperature
        self.diagnoses, self.hidden, self.context = _names(diagnoses), _names(hidden), _names(context)
        self.normal, self.follow_ups = (
            {name: _names(states) for name, states in (normal or {}).items()},
            FollowUps(gates or {}),
        )
        self.gates = self.follow_ups.gates
        self._model = model_of(network, self.diagnoses, self.hidden)
        self._layout = layout = self._model.layout
        self._context = [position_of(layout, name) for name in self.context]
        for follow_up, gate in self.gates.items():  # refuses unknown names
            position_of(layout, follow_up), ticked_of(layout, gate.finding, gate.values)
        self.coded_follow_ups = CodedFollowUps(self.gates, network, layout.findings)
        self._method = self._method_for(confusion or {})
        self.findings = layout.findings
        self.value_starts = np.append(layout.starts, layout.value_count)  # of each finding in `Step.forecast`
        self.approximate = self._method.approximate
        self.priors = {name: self._model.priors[columns] for name, columns in layout.columns.items()}

    @property
    def nbytes(self) -> int:
        """The size of its arrays, including those shared with other Diagnosers of the same network."""
        return bytes_held(self)

    def reporting(self, finding: str) -> Floats:
        """The (true, reported) matrix in force."""
        return self._method.reporting.matrix(position_of(self._layout, finding))

    def likelihoods(self, finding: str) -> Floats:
        """P(reported value | diagnosis), (states, values). A diagnosis with a prior of 0 gets the overall rates."""
        if not self._layout.single:
            raise InputError(_("Likelihoods given the diagnosis need a base with one diagnosis variable."))
        matrix, joint = self.reporting(finding), self._model.unasked.true_joint(finding)
        totals = joint.sum(axis=0)
        return np.where(totals > 0, joint / np.where(totals > 0, totals, 1), joint.sum(axis=1)[:, None]).T @ matrix

    def step(self, answers: Answers) -> Step:
        given = picks_of(self._layout, answers)
        picks, method, beliefs = self._believe(given)
        conflict = () if method is self._method else self._conflict(given)
        if self.temperature != 1:
            context = {finding: picks[finding] for finding in self._context if finding in picks}
            priors = self._believe(context)[2].posteriors if context else self._model.priors
            beliefs = beliefs.tilted(self._tempered(beliefs.posteriors[None], priors)[0])
        return Step(beliefs, picks, self.coded_follow_ups, conflict)

    def batch(self, cases: Iterable[Answers]) -> Batch:
        listed = list(cases)
        return self._batch(len(listed), lambda rows: self._model.coder.cases(listed[rows]))

    def batch_codes(self, codes: Ints) -> Batch:
        """`codes` is (cases, findings): the positions of values, with -1 for no answer."""
        codes = np.asarray(codes)
        if codes.ndim != 2 or codes.shape[1] != len(self.findings) or codes.dtype.kind not in "iu":
            raise InputError(
                _("Codes must be whole numbers, with a row for each case and {} columns.", len(self.findings))
            )
        if codes.size and (codes.min() < UNANSWERED or (codes.max(axis=0) >= self._layout.sizes).any()):
            raise InputError(_("A code must be the position of one of its finding's values, or -1 for no answer."))
        return self._batch(len(codes), lambda rows: Cases(self._layout, codes[rows].astype(np.int32, order="C")))

    def explanations(self, answers: Answers, limit: int = 5) -> list[Explanation]:
        """The likeliest combinations of causes, likeliest first."""
        if limit < 1:
            return []
        states, normal = self._states
        if self._layout.single:
            ranked = leading(self.step(answers).posteriors[self.diagnoses[0]], normal, limit)
        else:
            picks, method, _ = self._believe(picks_of(self._layout, answers))
            ranked = method.explain(picks, normal, limit)
        return [Explanation(tuple(states[column] for column in causes), chance) for causes, chance in ranked]

    def _method_for(self, confusion: Mapping[str, ArrayLike]) -> Method:
        if not self.slip and not confusion:
            return self._model.faithful
        matrices = {position_of(self._layout, name): self._checked(name, confusion[name]) for name in confusion}
        reporting = Reporting.slipping(self._layout, self._model.overall, self.slip, self.context, matrices)
        return self._model.method(reporting)

    def _checked(self, finding: str, confusion: ArrayLike) -> Floats:
        matrix, size = frozen(confusion), self._layout.size(finding)
        if matrix.shape != (size, size) or not (matrix >= 0).all() or abs(matrix.sum(axis=1) - 1).max() > 1e-3:
            raise InputError(
                _("The confusion matrix of “{0}” must be {1} by {1}, with rows that sum to 1.", finding, size)
            )
        return matrix / matrix.sum(axis=1, keepdims=True)

    @cached_property
    def _lenient(self) -> Method:
        return self._model.method(self._method.reporting.lenient(self._model.overall, self.context))

    @cached_property
    def _states(self) -> tuple[list[tuple[str, str]], Bools]:
        """Along the diagnosis axis: (variable, state), and whether that is normal."""
        states = [(name, state) for name in self.diagnoses for state in self.network[name].states]
        return states, np.array([state in self.normal.get(name, ()) for name, state in states])

    def _believe(self, given: Picks) -> tuple[Picks, Method, Beliefs]:
        """The answers in force, the method that can account for them, and its beliefs."""
        picks, contradicted = self.coded_follow_ups.implied(given)
        if not contradicted and (beliefs := self._method.believe(picks)):
            return picks, self._method, beliefs
        beliefs = self._lenient.believe(picks)
        assert beliefs is not None
        return picks, self._lenient, beliefs

    def _conflict(self, given: Picks) -> tuple[str, ...]:
        def impossible(sets: Sequence[Sequence[int]]) -> Bools:
            verdicts = []
            for rows in chunks(len(sets), self._cases_at_once):
                cases = Cases.of(self._layout, [{finding: given[finding] for finding in some} for some in sets[rows]])
                verdicts.append(
                    cases.imply_openers(self.coded_follow_ups) | np.isneginf(self._method.score(cases).log_evidence)
                )
            return np.concatenate(verdicts)

        return tuple(self.findings[finding] for finding in smallest_conflict(sorted(given), impossible))

    @property
    def _cases_at_once(self) -> int:
        return max(1, _CELLS_AT_ONCE // (len(self.findings) + self._layout.column_count))

    def _batch(self, count: int, coded: Callable[[slice], Cases]) -> Batch:
        scores, conflicts = Scores.blank(self._layout, count), np.zeros(count, dtype=np.bool_)
        for rows in chunks(count, self._cases_at_once):
            cases = coded(rows)
            part, conflicts[rows] = self._score(cases)
            if self.temperature != 1:
                part.posteriors[:] = self._tempered(part.posteriors, self._priors_given_context(cases))
            scores.write(rows, part)
        posteriors = {name: scores.posteriors[:, columns] for name, columns in self._layout.columns.items()}
        return Batch(posteriors, scores.log_evidence, conflicts, scores.approximate)

    def _score(self, cases: Cases) -> tuple[Scores, Bools]:
        contradicted = cases.imply_openers(self.coded_follow_ups)
        scores = self._method.score(cases)
        conflicts = contradicted | (scores.log_evidence == -np.inf)
        if conflicts.any():
            scores.write(conflicts, self._lenient.score(cases[conflicts]))
        return scores, conflicts

    def _priors_given_context(self, cases: Cases) -> Floats:
        if not self._context:
            return self._model.priors
        codes = np.full_like(cases.codes, UNANSWERED)
        codes[:, self._context] = cases.codes[:, self._context]
        distinct, which = Cases(self._layout, codes, cases.several).distinct()
        return self._score(distinct)[0].posteriors[which]

    def _tempered(self, posteriors: Floats, priors: Floats) -> Floats:
        """(cases, diagnosis axis). Context moves the prior, so it is not tempered."""
        log_priors = np.log(np.where(priors > 0, priors, 1))
        logs = log_priors + (log_of(posteriors) - log_priors) / self.temperature
        return np.hstack([softmax_rows(logs[:, columns])[0] for columns in self._layout.columns.values()])


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
