"""One disorder against several (Oniśko et al. 2000, section 4): the same diagnoses in either shape of network."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, normalised
from engine.inference import Answers, Diagnoser
from engine.learning import Learned, OnProgress, Recipe, Records, cross_validate_and_learn, no_progress
from engine.learning.noisy_max import severity_order
from engine.learning.stacks import constant_table
from engine.model import FullTable, Network, Variable, disagreement, noisy_max_through
from engine.trials.scoring import Label

MAX_CAUSES = 5  # of a finding, when one diagnosis variable is split
MIN_EFFECT = 0.1  # the total variation by which a diagnosis must move a finding to be linked to it
MAX_RISK_ROWS = 4096  # in the table of a merged diagnosis variable
# No name that people type holds a control character, so these cannot clash with one.
MERGED, HEALTHY = "\x1fdisorder", "\x1fhealthy"


@dataclass(frozen=True, eq=False)
class Design:
    """A network, and where in it each diagnosis of the base is found."""

    network: Network
    diagnoses: tuple[str, ...]
    normal: Mapping[str, Collection[str]]
    outcomes: Sequence[tuple[str, str]]  # (variable, state)

    @classmethod
    def of(cls, diagnoser: Diagnoser) -> "Design":
        diagnoses = tuple(diagnoser.diagnoses)
        healthy = diagnoser.normal if len(diagnoses) > 1 else {}
        states = [(name, state) for name in diagnoses for state in diagnoser.network[name].states]
        outcomes = [(name, state) for name, state in states if state not in healthy.get(name, ())]
        return cls(diagnoser.network, diagnoses, diagnoser.normal, outcomes)

    def records(self, cases: Sequence[Answers], labels: Sequence[Sequence[Label]]) -> Records:
        """The cases with their truth written in. What a case is not labelled with, it does not have."""
        pairs = zip(cases, labels, strict=True)
        return Records.from_answers(self.network, [{**case, **self._truth(own)} for case, own in pairs])

    def _truth(self, labels: Sequence[Label]) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for label in labels:
            outcomes = [self.outcomes[position] for position in label]
            for name, state in outcomes:
                # A label that may mean either of two variables leaves both unknown.
                certain = all(other == name for other, _ in outcomes)
                named.setdefault(name, []).extend([state] if certain else [])
        return {name: named.get(name, list(self.normal.get(name, ()))) for name in self.diagnoses}

    def probabilities(self, posteriors: Mapping[str, Floats]) -> Floats:
        """From (cases, states) for each diagnosis variable to (cases, outcomes)."""
        return np.column_stack([posteriors[name][:, self.network[name].index[state]] for name, state in self.outcomes])

    def cross_validate(
        self, records: Records, recipe: Recipe, folds: Ints, on_progress: OnProgress = no_progress
    ) -> tuple[Floats, Learned]:
        """The held-out probabilities, and what is learned from all the records."""
        network, diagnoses, normal = self.network, self.diagnoses, self.normal
        posteriors, learned = cross_validate_and_learn(network, records, recipe, diagnoses, normal, folds, on_progress)
        return self.probabilities(posteriors), learned

    @property
    def parameters(self) -> int:
        """The free numbers, were every table written out in full."""
        sizes = [(np.prod(self.network.parent_sizes(v.name), dtype=float), len(v.states)) for v in self.network]
        return int(sum(rows * (states - 1) for rows, states in sizes))


def merged(several: Design) -> Design:
    """One variable for all the disorders, with all their risk factors and effects. Its tables are left to learn."""
    network, old = several.network, set(several.diagnoses)
    states = (*(f"{name}\x1f{state}" for name, state in several.outcomes), HEALTHY)
    variables = [_blank(MERGED, states, _risk_factors(network, several.diagnoses))]
    for variable in network:
        if variable.name not in old:
            parents = tuple(dict.fromkeys(MERGED if parent in old else parent for parent in variable.parents))
            variables.append(_blank(variable.name, variable.states, parents) if MERGED in parents else variable)
    outcomes = [(MERGED, state) for state in states[:-1]]
    return Design(Network(variables), (MERGED,), {**several.normal, MERGED: [HEALTHY]}, outcomes)


def without(design: Design, hidden: str) -> Design:
    """Without a hidden variable. The tables that depended on it are left to learn."""
    variables = [
        _blank(each.name, each.states, tuple(p for p in each.parents if p != hidden))
        if hidden in each.parents
        else each
        for each in design.network
        if each.name != hidden
    ]
    return replace(design, network=Network(variables))


def _blank(name: str, states: tuple[str, ...], parents: tuple[str, ...]) -> Variable:
    return Variable(name, states, parents, constant_table(normalised(np.ones(len(states)))))


def _risk_factors(network: Network, diagnoses: Sequence[str]) -> tuple[str, ...]:
    """The disorders' parents. One that is itself an effect of a disorder would close a cycle, and is left out."""
    effects = set(diagnoses)
    for name in network.order:
        if effects.intersection(network[name].parents):
            effects.add(name)
    factors, rows = [], 1
    for parent in dict.fromkeys(parent for name in diagnoses for parent in network[name].parents):
        if parent not in effects and rows * len(network[parent].states) <= MAX_RISK_ROWS:
            factors.append(parent)
            rows *= len(network[parent].states)
    return tuple(factors)


def split(diagnoser: Diagnoser) -> Design:
    """Each state of a lone diagnosis variable as a cause of its own, linked to the findings that it moves most."""
    (name,) = diagnoser.diagnoses
    causes = [f"{name}\x1f{state}" for state in diagnoser.network[name].states]
    variables = [
        Variable(cause, ("present", "absent"), (), FullTable(np.array([prior, 1 - prior])))
        for cause, prior in zip(causes, diagnoser.priors[name], strict=True)
    ]
    variables += [_effect(diagnoser, finding, causes) for finding in diagnoser.findings]
    normal = {**diagnoser.normal, **{cause: ["absent"] for cause in causes}}
    return Design(Network(variables), tuple(causes), normal, [(cause, "present") for cause in causes])


def _effect(diagnoser: Diagnoser, finding: str, causes: Sequence[str]) -> Variable:
    likelihoods, variable = diagnoser.likelihoods(finding), diagnoser.network[finding]
    usual = normalised(np.median(likelihoods, axis=0) + 1e-9)  # the medians may all be zero
    effects = disagreement(likelihoods, usual)
    linked = [cause for cause in np.argsort(-effects, kind="stable")[:MAX_CAUSES] if effects[cause] >= MIN_EFFECT]
    harmless = min((variable.index[state] for state in diagnoser.normal.get(finding, ())), default=int(usual.argmax()))
    alone = [np.array([likelihoods[cause], usual]) for cause in linked]
    table = noisy_max_through(usual, alone, severity_order(len(usual), harmless)) if linked else FullTable(usual)
    return Variable(finding, variable.states, tuple(causes[cause] for cause in linked), table)
