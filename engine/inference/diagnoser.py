"""The one class that callers use, whatever the shape of the network."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import UNANSWERED, Bools, Floats, Ints, bytes_held, frozen
from engine.errors import InputError
from engine.inference.algorithm import Algorithm
from engine.inference.batching import batch_of
from engine.inference.compilation import compiled_network
from engine.inference.evidence import Answers, evidence_from, position_of
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.explanations import leading
from engine.inference.joint_states import core_names
from engine.inference.listing import Listing, listed_size, listing_of
from engine.inference.observation import ObservationModel
from engine.inference.profiles.annotations import Ontology
from engine.inference.profiles.matches import ProfileMatcher
from engine.inference.results import Batch, Explanation, Step
from engine.inference.stepping import Stepper
from engine.inference.tempering import Tempering
from engine.inference.volunteering import Volunteering, can_hear_opening
from engine.lazy import cached_property
from engine.messages import message as _
from engine.model import CodedFollowUps, FollowUps, Gate, Network, terms_of

_FEW_NEUTRAL = 0.25  # of the findings; where more have no normal value, as in a key, they describe the specimen


class Diagnoser:
    """Posteriors and gains on one network. It compiles the network, so make it once; threads may share it.

    diagnoses    the variables to diagnose. Every other one that is not `hidden` is a finding, and can be answered
    context      findings that are known beforehand, and never slip
    normal       for a variable, the states that are healthy or absent
    identifies   it names a specimen and not a disorder, so every answer is a sign, even that something is absent
    gates        for a follow-up, the answer that opens it
    broader      for a finding, the yes/no findings that it is a kind of; all of them need `normal` values
    profiles     the tables list the signs of each diagnosis, and the answers are a loose sample of those; see profiles/
    slip         the chance that an answer is replaced by a random one
    confusion    for a finding, a (true, reported) matrix to use in place of the slip
    volunteering for a finding, the (values, diagnoses) chances that it is said unasked; see `step`
    temperature  the reported posterior is proportional to prior x likelihood ** (1 / temperature)
    overlap      how far answers repeat one another: each after the first raises the temperature by this share

    >>> from engine import FullTable, Network, Variable
    >>> rot = Variable("rot", ("blue", "grey"), (), FullTable([0.6, 0.4]))
    >>> spores = Variable("spores", ("yes", "no"), ("rot",), FullTable([[0.8, 0.2], [0.3, 0.7]]))
    >>> Diagnoser(Network([rot, spores]), ["rot"]).step({"spores": "yes"}).posteriors["rot"]
    array([0.8, 0.2])
    """

    def __init__(
        self,
        network: Network,
        diagnoses: Iterable[str],
        *,
        hidden: Iterable[str] = (),
        context: Iterable[str] = (),
        normal: Mapping[str, Collection[str]] | None = None,
        identifies: bool = False,
        gates: Mapping[str, Gate[str, str]] | None = None,
        broader: Mapping[str, Sequence[str]] | None = None,
        profiles: bool = False,
        slip: float = 0.0,
        confusion: Mapping[str, ArrayLike] | None = None,
        volunteering: Mapping[str, ArrayLike] | None = None,
        temperature: float = 1.0,
        overlap: float = 0.0,
    ) -> None:
        if not 0 <= slip < 1:
            raise InputError(_("The slip is {}. It must be at least 0 and less than 1.", slip))
        self.tempering = Tempering(temperature, overlap)
        self.network, self.slip, self.temperature = network, slip, temperature
        self.diagnoses, self.hidden, self.context = _names(diagnoses), _names(hidden), _names(context)
        self.normal = {name: _names(states) for name, states in (normal or {}).items()}
        self.identifies = identifies
        self.follow_ups = FollowUps(gates or {}, terms_of(broader or {}, network, self.normal))
        self.gates = self.follow_ups.gates
        self.profiles = profiles
        parents = self.follow_ups.hierarchy.parents
        ontology = Ontology(tuple(parents.items()), tuple(self.normal.items())) if profiles else None
        self._compiled = compiled_network(network, self.diagnoses, self.hidden, ontology)
        self._layout = layout = self._compiled.layout
        known = [position_of(layout, name) for name in self.context]
        for follow_up, gate in self.gates.items():  # refuses unknown names
            evidence_from(layout, {follow_up: (), gate.finding: gate.values})
        for name in self.follow_ups.terms:
            position_of(layout, name)
        self.coded_follow_ups = CodedFollowUps(self.follow_ups, network, layout.findings)
        self._algorithm = self._algorithm_for(confusion or {})
        opening = None
        if volunteering and not profiles and can_hear_opening(layout):
            opening = Volunteering(self._algorithm, volunteering)
        self.hears_opening = opening is not None
        has_remainders = bool(self.follow_ups.terms) and not profiles
        self._stepper = Stepper(
            self._compiled, self._algorithm, self.coded_follow_ups, known, opening, self.tempering, has_remainders
        )
        self.findings = layout.findings
        self.column_starts = np.append(layout.column_starts, layout.column_count)  # in `Step.posterior_array`
        self.value_starts = np.append(layout.starts, layout.value_count)  # of each finding in `Step.forecast`
        self.approximate, self.work = self._algorithm.approximate, self._algorithm.work
        self.priors = {name: self._compiled.priors[columns] for name, columns in layout.columns.items()}

    @property
    def nbytes(self) -> int:
        """The size of its arrays, including those shared with other Diagnosers of the same network."""
        return bytes_held(self)

    def reporting(self, finding: str) -> Floats:
        """P(reported value | true value) for a finding, (true, reported), from its slip or its confusion matrix."""
        return self._algorithm.observation.matrix(position_of(self._layout, finding))

    def likelihoods(self, finding: str) -> Floats:
        """P(reported value | diagnosis), (states, values). A diagnosis with a prior of 0 gets the overall rates."""
        if not self._layout.single:
            raise InputError(_("Likelihoods given the diagnosis need a base with one diagnosis variable."))
        matrix, joint = self.reporting(finding), self._compiled.prior_beliefs.true_joint(finding)
        totals = joint.sum(axis=0)
        return np.where(totals > 0, joint / np.where(totals > 0, totals, 1), joint.sum(axis=1)[:, None]).T @ matrix

    def profile(self, state: str) -> ProfileMatcher:
        """What tells how findings meet the signs listed for one diagnosis. It needs `profiles`."""
        return ProfileMatcher(self._algorithm.structure, state)

    def signs(self, states: Ints) -> tuple[Floats, Ints]:
        """The written frequencies, (some diagnoses, findings), and each finding's code for yes. It needs `profiles`."""
        profiles = self._algorithm.structure
        return profiles.by_disease[states].toarray(), 1 - profiles.annotations.absent

    def anything_abnormal(self, answers: Mapping[str, Sequence[str]]) -> bool:
        """Whether any of a step's answers reports a sign: a value that is not normal, and no mere circumstance."""
        return any(
            finding not in self.circumstances
            and (self.identifies or not set(values) <= set(self.normal.get(finding, ())))
            for finding, values in answers.items()
        )

    @cached_property
    def circumstances(self) -> frozenset[str]:
        """The context, and where most findings have a normal value, those that have none, such as the month."""
        neutral = {finding for finding in self.findings if not self.normal.get(finding)}.difference(self.context)
        few = len(neutral) <= _FEW_NEUTRAL * (len(self.findings) - len(self.context))
        return frozenset(self.context).union(neutral if few and not self.identifies else ())

    def step(self, answers: Answers, volunteered: Collection[str] = ()) -> Step:
        """Inference on one case. `answers` gives each finding a value, or a list that means "one of these".

        `volunteered` names the answers that were said unasked. If there are any, and the diagnoser `hears_opening`,
        that they were said and that the rest were not is evidence too.
        """
        return self._stepper.step(evidence_from(self._layout, answers), volunteered)

    def batch(self, cases: Iterable[Answers], volunteered: Sequence[Collection[str]] = ()) -> Batch:
        """The posteriors of many cases, each answered as for `step`. Far quicker than a step for each."""
        listed = list(cases)
        return batch_of(
            self._stepper, len(listed), lambda rows: self._compiled.encoder.cases(listed[rows]), volunteered
        )

    def batch_codes(self, codes: Ints) -> Batch:
        """As `batch`, from the positions of values, (cases, findings), with -1 for no answer."""
        codes = np.asarray(codes)
        if codes.ndim != 2 or codes.shape[1] != len(self.findings) or codes.dtype.kind not in "iu":
            raise InputError(
                _("Codes must be whole numbers, with a row for each case and {} columns.", len(self.findings))
            )
        if codes.size and (codes.min() < UNANSWERED or (codes.max(axis=0) >= self._layout.sizes).any()):
            raise InputError(_("A code must be the position of one of its finding's values, or -1 for no answer."))
        layout = self._layout
        return batch_of(
            self._stepper, len(codes), lambda rows: EvidenceBatch(layout, codes[rows].astype(np.int32, order="C"))
        )

    def counted_codes(self, codes: Ints) -> Ints:
        """Codes as for `batch_codes`, without the answers that only repeat a narrower yes or a broader no."""
        if not self.follow_ups.terms:
            return codes
        cases = EvidenceBatch(self._layout, codes.astype(np.int32, order="C"))
        cases.settle(self.coded_follow_ups)
        return np.where(cases.codes == UNANSWERED, UNANSWERED, codes)

    def explanations(self, answers: Answers, limit: int = 5) -> list[Explanation]:
        """The `limit` likeliest joint states of the diagnosis variables: the MAP explanation, then its rivals."""
        if limit < 1:
            return []
        states, normal = self._states
        if self._layout.single:
            ranked = leading(self.step(answers).posteriors[self.diagnoses[0]], normal, limit)
        else:
            algorithm, evidence = self._stepper.over_causes(evidence_from(self._layout, answers))
            ranked = algorithm.explain(evidence, normal, limit)
        return [Explanation(tuple(states[column] for column in causes), chance) for causes, chance in ranked]

    def listing(self) -> Listing:
        """All that it knows, over listed joint states. See `listed_size` first."""
        opening = self._stepper.volunteering
        return listing_of(
            self._algorithm,
            self._stepper.lenient,
            opening.algorithm if opening else None,
            opening.odds if opening else {},
        )

    @property
    def core(self) -> list[str]:
        """The variables of the joint states: the diagnoses first, and the last varies fastest."""
        return core_names(self._layout)

    @property
    def listed_size(self) -> float:
        """The numbers in a table of `listing`. Infinite if that would not give the same results."""
        return listed_size(self._algorithm)

    def _algorithm_for(self, confusion: Mapping[str, ArrayLike]) -> Algorithm:
        if not self.slip and not confusion:
            return self._compiled.noiseless
        matrices = {position_of(self._layout, name): self._checked(name, confusion[name]) for name in confusion}
        observation = ObservationModel.slipping(self._layout, self._compiled.overall, self.slip, self.context, matrices)
        return self._compiled.algorithm(observation)

    def _checked(self, finding: str, confusion: ArrayLike) -> Floats:
        matrix, size = frozen(confusion), self._layout.size(finding)
        if matrix.shape != (size, size) or not (matrix >= 0).all() or abs(matrix.sum(axis=1) - 1).max() > 1e-3:
            raise InputError(
                _("The confusion matrix of “{0}” must be {1} by {1}, with rows that sum to 1.", finding, size)
            )
        return matrix / matrix.sum(axis=1, keepdims=True)

    @cached_property
    def _states(self) -> tuple[list[tuple[str, str]], Bools]:
        """Along the diagnosis axis: (variable, state), and whether that is normal."""
        states = [(name, state) for name in self.diagnoses for state in self.network[name].states]
        return states, np.array([state in self.normal.get(name, ()) for name, state in states])


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
