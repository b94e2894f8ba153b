"""A two-layer network of causes and findings, as in QMR-DT (Shwe et al. 1991), held as padded arrays.

A negative finding factorises over its parents and is absorbed into their priors. A positive one couples them.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, log_of
from engine.inference.evidence import Evidence
from engine.inference.joint_states import JointStates, core_names
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.model import CausalTable, MaxModel

_MAX_PRIORS = 2_000_000  # contexts x causes
_LEAST_PRIOR = 1e-200  # leaves room to multiply by one more likelihood


def context_names(layout: ValueLayout) -> list[str]:
    return core_names(layout)[len(layout.diagnoses) :]


def is_layered(layout: ValueLayout) -> bool:
    """Whether the causes are independent given the context, and each finding has a causal table or one parent."""
    network, context = layout.network, set(context_names(layout))
    leaves = (network[name] for name in layout.findings if name not in context)
    return (
        not layout.single
        and not layout.hidden
        and all(context.issuperset(network[name].parents) for name in core_names(layout))
        and math.prod(map(layout.size, context)) * len(layout.diagnoses) <= _MAX_PRIORS
        and all(isinstance(leaf.table, CausalTable) or len(leaf.parents) < 2 for leaf in leaves)
    )


class CouplingFinding(NamedTuple):
    """An answer that ties its finding's parents together."""

    parents: Ints  # (links,)
    strengths: Floats  # (links, parent states, levels)
    likelihood: Floats  # (levels,): the likelihood of the answer, given the highest level


class Absorbed(NamedTuple):
    """Answers, with all that factorises folded into the priors. Contexts that they rule out are left out."""

    contexts: Ints  # (rows,)
    log_weights: Floats  # (rows,)
    priors: Floats  # (rows, parents, parent states)
    log_priors: Floats  # the same, for the beam: a thousand answers can put a prior below any float
    coupling: list[CouplingFinding]


class TwoLayers:
    """The *parents* are the causes, and then any context that acts on a finding directly."""

    def __init__(self, layout: ValueLayout) -> None:
        self.layout, self.context = layout, JointStates(layout, context_names(layout))
        network, context = layout.network, self.context
        acting = [name for name in context.states if any(map(layout.is_leaf, network.children[name]))]
        number = {name: parent for parent, name in enumerate([*layout.diagnoses, *acting])}
        sizes = np.array([layout.size(name) for name in number])
        self.priors = np.zeros((context.size, len(sizes), sizes.max()))
        for name, parent in number.items():
            table = context.table(name).T if name in context.states else context.rows(name)
            self.priors[:, parent, : sizes[parent]] = table
        # Where the diagnosis axis lies among the flattened (parents, parent states).
        self.columns = np.flatnonzero(np.arange(sizes.max()) < sizes[: len(layout.diagnoses), None])

        models = [self._max_model(name) for name in layout.findings]
        parents = [network[name].parents if layout.is_leaf(name) else () for name in layout.findings]
        self.levels = [len(model.outcome) for model in models]
        self.link_ends = np.cumsum([0, *map(len, parents)])
        self.link_findings = np.arange(len(models)).repeat(np.diff(self.link_ends))
        self.link_parents = np.array([number[parent] for some in parents for parent in some], dtype=np.intp)
        self.outcomes = np.zeros((len(models), max(self.levels, default=1), layout.sizes.max(initial=1)))
        for outcome, model in zip(self.outcomes, models, strict=True):
            outcome[: model.outcome.shape[0], : model.outcome.shape[1]] = model.outcome
        self.strengths = np.zeros((len(self.link_parents), sizes.max(), self.outcomes.shape[1]))
        self.strengths[:, :, 0] = 1
        for padded, strength in zip(self.strengths, (s for model in models for s in model.levels), strict=True):
            padded[: strength.shape[0], : strength.shape[1]] = strength
        # (parent states, levels, links): with the links last, arithmetic on all of them has a long inner loop.
        self.at_most = np.ascontiguousarray(self.strengths.cumsum(axis=2).transpose(1, 2, 0))

    def links(self, finding: int) -> slice:
        return slice(self.link_ends[finding], self.link_ends[finding + 1])

    def absorb(self, evidence: Evidence, observation: ObservationModel, reported: Floats) -> Absorbed | None:
        """None if the answers that factorise are already impossible. `reported` is `ReportedOutcomes.by_finding`."""
        others, log_weight, log_factors = self._absorb_negatives(evidence, reported)
        log_weights, coupling = self.context.log_prior + log_weight, []
        for finding, ticked in others.items():
            name, likelihood = self.layout.findings[finding], observation.likelihood(finding, ticked)
            if name in self.context.states:
                log_weights += log_of(likelihood)[self.context.states[name]]
                continue
            links, levels = self.links(finding), self.levels[finding]
            parents, strengths = self.link_parents[links], self.strengths[links, :, :levels]
            by_level = self.outcomes[finding, :levels, : len(likelihood)] @ likelihood
            if len(parents) == 1:
                log_factors[parents] += log_of(strengths @ by_level)
            elif len(parents) and by_level[1:].any():
                coupling.append(CouplingFinding(parents, strengths, by_level))
            else:  # No parent acted at all. With slips no answer is this certain, so a "no" couples them too.
                log_factors[parents] += log_of(strengths[:, :, 0])
                log_weights += log_of(by_level[0])
        return self._renormalised(log_weights, log_factors, coupling)

    def _renormalised(
        self, log_weights: Floats, log_factors: Floats, coupling: list[CouplingFinding]
    ) -> Absorbed | None:
        """Multiplies the factors into the priors, whose totals then move into each context's weight."""
        contexts = np.flatnonzero(log_weights > -np.inf)
        logs = log_of(self.priors[contexts]) + log_factors
        peaks = logs.max(axis=2)
        if not (possible := (peaks > -np.inf).all(axis=1)).any():
            return None
        contexts, logs = contexts[possible], logs[possible] - peaks[possible, :, None]
        log_totals = np.log(np.exp(logs).sum(axis=2))
        log_priors = logs - log_totals[:, :, None]
        # What is possible must stay so, or an answer that only it explains would look like a conflict.
        priors = np.where(log_priors > -np.inf, np.maximum(np.exp(log_priors), _LEAST_PRIOR), 0)
        log_weights = log_weights[contexts] + (peaks[possible] + log_totals).sum(axis=1)
        return Absorbed(contexts, log_weights, priors, log_priors, coupling)

    def _absorb_negatives(self, evidence: Evidence, reported: Floats) -> tuple[Evidence, float, Floats]:
        """Folds in, at once, the answers which say that no parent acted: a full record has thousands of them.

        Returns the other answers, the log weight, and the log factors on the priors.
        """
        single = {finding: ticked[0] for finding, ticked in evidence.items() if len(ticked) == 1}
        findings, values = np.fromiter(single, np.intp), np.fromiter(single.values(), np.intp)
        likelihood = reported[:, values, findings]
        folded = np.zeros(len(self.levels), dtype=np.bool_)
        folded[findings] = ~likelihood[1:].any(axis=0) & (self.link_ends[findings + 1] > self.link_ends[findings])
        links, log_factors = np.flatnonzero(folded[self.link_findings]), np.zeros(self.priors.shape[1:])
        np.add.at(log_factors, self.link_parents[links], log_of(self.strengths[links, :, 0]))
        others = {finding: ticked for finding, ticked in evidence.items() if not folded[finding]}
        return others, float(log_of(likelihood[0, folded[findings]]).sum()), log_factors

    def _max_model(self, name: str) -> MaxModel:
        variable = self.layout.network[name]
        if name in self.context.states:
            return MaxModel([], np.zeros((1, 1)))
        if isinstance(variable.table, CausalTable):
            return variable.table.max_model()
        # With one parent any table is a max model, whose levels are the parent's states.
        outcome = self.layout.network.dense(name).reshape(-1, len(variable.states))
        return MaxModel([np.eye(len(outcome))] * len(variable.parents), outcome)


class ReportedOutcomes:
    """P(reported value | highest level) for every finding: (levels, values, findings or links)."""

    def __init__(self, layers: TwoLayers, observation: ObservationModel) -> None:
        self.layers, self.observation = layers, observation
        outcomes = layers.outcomes.copy()
        if observation.slips or observation.confusion:
            for finding, size in enumerate(layers.layout.sizes.tolist()):
                outcomes[finding, :, :size] = outcomes[finding, :, :size] @ observation.matrix(finding)
        self.by_finding = np.ascontiguousarray(outcomes.transpose(1, 2, 0))

    @cached_property
    def by_link(self) -> Floats:
        return self.by_finding.take(self.layers.link_findings, axis=2)
