"""The same work in pyAgrum, done in every way that we know, so that its quickest can be the baseline."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import pyagrum as gum

from benchmarks.timing import best_of
from engine import Diagnoser, Network
from engine.arrays import Floats

ENGINES = (gum.LazyPropagation, gum.ShaferShenoyInference)
METHODS = ("clamp diagnoses", "declared joints", "undeclared joints", "clamp findings")
HOPELESS = 4  # times slower than the best

Evidence = Mapping[str, int | list[float]]  # a state, or a likelihood of each state
Result = tuple[dict[str, Floats], dict[str, float]]  # posteriors and gains


def bayes_net(network: Network) -> gum.BayesNet:
    """Built from the tables, since pyAgrum's own reader refuses some published files and rounds the others."""
    net = gum.BayesNet()
    for variable in network:
        net.add(gum.RangeVariable(variable.name, "", 0, len(variable.states) - 1))
    for variable in network:
        # In a pyAgrum table the variable changes fastest, then its parents in the order in which they were linked.
        for parent in reversed(variable.parents):
            net.addArc(parent, variable.name)
        net.cpt(variable.name).fillWith(network.dense(variable.name).ravel().tolist())
    return net


def evidence_of(network: Network, answers: Mapping[str, str]) -> dict[str, int]:
    return {name: network[name].index[value] for name, value in answers.items()}


def likelihoods_of(diagnoser: Diagnoser, answers: Mapping[str, str]) -> dict[str, list[float]]:
    """Answers that may have slipped. pyAgrum itself treats those that leave one value as hard evidence."""
    positions = evidence_of(diagnoser.network, answers)
    return {name: diagnoser.reporting(name)[:, position].tolist() for name, position in positions.items()}


class Peer:
    """One engine that lives from step to step, on one thread like ours."""

    def __init__(self, net: gum.BayesNet, diagnoses: Sequence[str], method: str, engine: type) -> None:
        self.diagnoses, self.method, self.name = list(diagnoses), method, f"{method}, {engine.__name__}"
        self.findings = sorted(net.names() - set(diagnoses))
        self.engine = _engine(engine, net, net.names())
        self.deadline = math.inf  # by which a trial has proved hopeless; on a large network it would go on for minutes

    def step(self, evidence: Evidence) -> Result:
        unanswered = [name for name in self.findings if name not in evidence]
        if self.method == "declared joints":
            self.engine.eraseAllJointTargets()
            for pair in product(unanswered, self.diagnoses):
                self.engine.addJointTarget(set(pair))
        self.engine.setEvidence(evidence)
        self.engine.makeInference()
        posteriors = dict(zip(self.diagnoses, self._posteriors(self.diagnoses), strict=True))
        if self.method.endswith("joints"):
            doubt = sum(map(self.engine.H, self.diagnoses))
            gains = [doubt + self._joint_entropy_gap(finding) for finding in unanswered]
        elif self.method == "clamp diagnoses":
            gains = self._information(posteriors, unanswered, self._posteriors(unanswered)).sum(axis=0).tolist()
        else:
            clamped = dict(zip(unanswered, self._posteriors(unanswered), strict=True))
            gains = self._information(clamped, self.diagnoses, list(posteriors.values())).sum(axis=1).tolist()
        return posteriors, dict(zip(unanswered, gains, strict=True))

    def _posteriors(self, names: Sequence[str]) -> list[Floats]:
        return [self.engine.posterior(name).toarray() for name in names]

    def _joint_entropy_gap(self, finding: str) -> float:
        together = sum(self.engine.jointPosterior({finding, name}).entropy() for name in self.diagnoses)
        return len(self.diagnoses) * self.engine.H(finding) - together

    def _information(self, clamped: dict[str, Floats], read: Sequence[str], marginals: list[Floats]) -> Floats:
        """(clamped variables, variables read), in bits."""
        overall, starts = np.concatenate(marginals), np.cumsum([0, *map(len, marginals[:-1])])
        bits = np.zeros((len(clamped), len(overall)))
        for row, (name, chances) in zip(bits, clamped.items(), strict=True):
            if time.perf_counter() > self.deadline:
                raise TimeoutError
            # Impossible states are skipped, and the likeliest is what the others leave: no propagation for either.
            states = np.argsort(chances)[np.count_nonzero(chances == 0) :]
            if len(states) > 1:
                joints = self._given_each(name, states[:-1].tolist(), read) * chances[states[:-1], None]
                joints = np.vstack([joints, (overall - joints.sum(axis=0)).clip(min=0)])
                row += (joints * np.log2((joints + 1e-300) / (chances[states, None] * overall + 1e-300))).sum(axis=0)
        return np.add.reduceat(bits, starts, axis=1)

    def _given_each(self, name: str, states: list[int], read: Sequence[str]) -> Floats:
        rows = []
        for state in states:
            (self.engine.chgEvidence if rows else self.engine.addEvidence)(name, state)
            self.engine.makeInference()
            rows.append(np.concatenate(self._posteriors(read)))
        self.engine.eraseEvidence(name)
        return np.array(rows)


def contenders(net: gum.BayesNet, diagnoses: Sequence[str], cases: Sequence[Evidence]) -> list[Peer]:
    """Every method on every engine, but for those that refuse some case or are far behind on the first."""
    tried = {}
    for method, engine in product(METHODS, ENGINES):
        peer = Peer(net, diagnoses, method, engine)
        peer.deadline = time.perf_counter() + HOPELESS * min(tried.values(), default=math.inf)
        with suppress(gum.GumException, TimeoutError):  # Joints that were not declared are often refused.
            seconds = best_of(partial(peer.step, cases[0]), 1)
            peer.deadline = math.inf
            if seconds <= HOPELESS * min(tried.values(), default=seconds):
                for case in cases[1:]:
                    peer.step(case)
                tried[peer] = seconds
    return [peer for peer, seconds in tried.items() if seconds <= HOPELESS * min(tried.values())]


def batch(net: gum.BayesNet, diagnoses: Sequence[str], cases: Sequence[Evidence], engine: type) -> Floats:
    """(cases, the states of all diagnosis variables)"""
    inference, rows = _engine(engine, net, set(diagnoses)), []
    for case in cases:
        inference.setEvidence(case)
        inference.makeInference()
        rows.append(np.concatenate([inference.posterior(name).toarray() for name in diagnoses]))
    return np.array(rows)


def _engine(engine: type, net: gum.BayesNet, targets: set[str]) -> gum.LazyPropagation:
    inference = engine(net)
    inference.setNumberOfThreads(1)
    inference.setTargets(targets)
    return inference
