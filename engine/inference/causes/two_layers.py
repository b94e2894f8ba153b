"""A two-layer network of causes and findings, as in QMR-DT (Shwe et al. 1991), held as padded arrays.

A negative finding factorises over its parents and is absorbed into their priors. A positive one couples them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY, Bools, Floats, Ints, log_of, runs
from engine.inference.evidence import Ticked
from engine.inference.joint_states import JointStates, core_names
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.lazy import cached_property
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


class AnswerEffects(NamedTuple):
    """What some answers say of their findings' parents. Each array runs along the answers."""

    findings: Ints
    likelihoods: Floats  # (answers, levels): given the highest level, over the greatest of them
    log_scales: Floats  # that greatest
    log_ranges: Floats  # the greatest over the least
    couples: Bools  # If not, the finding has one parent, or none of them acted. With slips a "no" is never that certain
    weak: Bools  # it couples, is likeliest if no parent acted, and rules nothing out
    of_context: Ints  # the answers about context
    by_context: Floats  # their log likelihoods: (those answers, contexts)

    def log_factors(self, layers: "TwoLayers", answers: Ints, links: Ints) -> Floats:
        """The log likelihood of each answer, were one of its links the only one: (links, parent states)."""
        strengths, likelihoods = layers.strengths.take(links, axis=0), self.likelihoods.take(answers, axis=0)
        return log_of(np.einsum("nsg,ng->ns", strengths, likelihoods))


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
        self.parent_numbers = number = {name: parent for parent, name in enumerate([*layout.diagnoses, *acting])}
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
        self.link_counts = np.diff(self.link_ends)
        self.link_findings = np.arange(len(models)).repeat(self.link_counts)
        self.link_parents = np.array([number[parent] for some in parents for parent in some], dtype=np.intp)
        self.link_sizes = np.maximum(sizes[self.link_parents], np.repeat(self.levels, self.link_counts))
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

    def links_of(self, findings: Ints, chosen: Bools) -> tuple[Ints, Ints]:
        """Every link of the chosen ones among some findings: the place of its finding among those, and the link."""
        return runs(self.link_ends[findings], self.link_counts[findings] * chosen)

    def coupling(self, finding: int, likelihood: Floats) -> CouplingFinding:
        links, levels = self.links(finding), self.levels[finding]
        return CouplingFinding(self.link_parents[links], self.strengths[links, :, :levels], likelihood[:levels])

    def absorb(self, effects: AnswerEffects) -> Absorbed | None:
        """None if the answers that factorise are already impossible."""
        log_weights = self.context.log_prior + effects.log_scales.sum() + effects.by_context.sum(axis=0)
        answers, links = self.links_of(effects.findings, ~effects.couples)
        contexts, log_factors = np.flatnonzero(log_weights > -np.inf), np.zeros(self.priors.shape[1:])
        np.add.at(log_factors, self.link_parents[links], effects.log_factors(self, answers, links))
        log_totals, priors, log_priors = renormalised(log_of(self.priors[contexts]) + log_factors)
        if not (possible := log_totals > -np.inf).any():
            return None
        coupling = list(map(self.coupling, effects.findings[effects.couples], effects.likelihoods[effects.couples]))
        log_weights = log_weights[contexts] + log_totals
        return Absorbed(contexts[possible], log_weights[possible], priors[possible], log_priors[possible], coupling)

    def _max_model(self, name: str) -> MaxModel:
        variable = self.layout.network[name]
        if name in self.context.states:
            return MaxModel([], np.zeros((1, 1)))
        if isinstance(variable.table, CausalTable):
            return variable.table.max_model()
        # With one parent any table is a max model, whose levels are the parent's states.
        outcome = self.layout.network.dense(name).reshape(-1, len(variable.states))
        return MaxModel([np.eye(len(outcome))] * len(variable.parents), outcome)


def renormalised(logs: Floats) -> tuple[Floats, Floats, Floats]:
    """From log weights, (rows, parents, states): the log of each row's total, the priors, and their logarithms."""
    peaks = logs.max(axis=2, keepdims=True)
    logs = logs - np.where(peaks > -np.inf, peaks, 0)
    weights = np.exp(logs)
    totals = np.maximum(weights.sum(axis=2, keepdims=True), 1)
    log_totals = np.log(totals)
    # What is possible must stay so, or an answer that only it explains would look like a conflict.
    priors = np.maximum(weights / totals, _LEAST_PRIOR) * (logs > -np.inf)
    return (peaks + log_totals).sum(axis=(1, 2)), priors, logs - log_totals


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

    def effects(self, answers: Sequence[tuple[int, Ticked]]) -> AnswerEffects:
        layers, names = self.layers, self.layers.layout.findings
        findings = np.array([finding for finding, _ in answers], dtype=np.intp)
        ticks = np.array([len(ticked) for _, ticked in answers], dtype=np.intp)
        values = np.array([value for _, ticked in answers for value in ticked], dtype=np.intp)
        by_level = np.add.reduceat(self.by_finding[:, values, findings.repeat(ticks)], ticks.cumsum() - ticks, axis=1)
        of_context = np.flatnonzero(self._is_context[findings])
        by_level[:, of_context] = 1
        reachable = self._reachable.take(findings, axis=1)
        scales = (by_level * reachable).max(axis=0)
        likelihoods = by_level * reachable / np.maximum(scales, TINY)
        least = np.where(reachable, likelihoods, 1).min(axis=0)
        couples = (layers.link_counts[findings] > 1) & likelihoods[1:].any(axis=0)
        by_context = [
            log_of(self.observation.likelihood(*answers[at]))[layers.context.states[names[findings[at]]]]
            for at in of_context.tolist()
        ]
        return AnswerEffects(
            findings,
            likelihoods.T.copy(),
            log_of(scales),
            -np.log(least + TINY),
            couples,
            couples & (likelihoods[0] == 1) & (least > 0),
            of_context,
            np.reshape(by_context, (-1, layers.context.size)),
        )

    @cached_property
    def every_answer(self) -> list[tuple[int, Ticked]]:
        """Along the value axis."""
        return [(finding, (value,)) for finding, size in enumerate(self.layers.layout.sizes) for value in range(size)]

    @cached_property
    def can_be_weak(self) -> Bools:
        """For each finding."""
        effects = self.effects(self.every_answer)
        return np.bincount(effects.findings[effects.weak], minlength=len(self.layers.levels)) > 0

    @cached_property
    def _is_context(self) -> Bools:
        return np.array([name in self.layers.context.states for name in self.layers.layout.findings], dtype=np.bool_)

    @cached_property
    def _reachable(self) -> Bools:
        """(levels, findings). Without parents, a finding stays at its lowest level."""
        return np.arange(len(self.by_finding))[:, None] < np.where(self.layers.link_counts, self.layers.levels, 1)
