"""A several-cause base as padded arrays, and answers folded into it."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, log_of
from engine.inference.answers import Picks
from engine.inference.core import Core, core_names
from engine.inference.layout import Layout
from engine.inference.reporting import Reporting
from engine.model import CausalTable, MaxModel

_MAX_PRIORS = 2_000_000  # contexts x causes
_LEAST_PRIOR = 1e-200


def context_names(layout: Layout) -> list[str]:
    return core_names(layout)[len(layout.diagnoses) :]


def is_layered(layout: Layout) -> bool:
    """Whether the causes are independent given the context, and each finding is a gate or has at most one parent."""
    network, context = layout.network, set(context_names(layout))
    leaves = (network[name] for name in layout.findings if name not in context)
    return (
        not layout.single
        and not layout.hidden
        and all(context.issuperset(network[name].parents) for name in core_names(layout))
        and math.prod(map(layout.size, context)) * len(layout.diagnoses) <= _MAX_PRIORS
        and all(isinstance(leaf.table, CausalTable) or len(leaf.parents) < 2 for leaf in leaves)
    )


class Open(NamedTuple):
    """An answer that ties its finding's sources together."""

    sources: Ints  # (links,)
    pushes: Floats  # (links, source states, grades)
    closing: Floats  # (grades,): the likelihood of the answer, given the strongest push


class Evidence(NamedTuple):
    """Answers, with all that factorises folded into the priors. Contexts that they rule out are left out."""

    contexts: Ints  # (rows,)
    log_weights: Floats  # (rows,)
    priors: Floats  # (rows, sources, source states)
    log_priors: Floats  # the same, for the beam: a thousand answers can put a prior below any float
    open: list[Open]


class Layers:
    """The *sources* are the causes, and then any context that acts on a finding directly."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.context = layout, Core(layout, context_names(layout))
        network, context = layout.network, self.context
        acting = [name for name in context.states if any(map(layout.is_leaf, network.children[name]))]
        number = {name: source for source, name in enumerate([*layout.diagnoses, *acting])}
        sizes = np.array([layout.size(name) for name in number])
        self.priors = np.zeros((context.size, len(sizes), sizes.max()))
        for name, source in number.items():
            table = context.table(name).T if name in context.states else context.rows(name)
            self.priors[:, source, : sizes[source]] = table
        # Where the diagnosis axis lies among the flattened (sources, source states).
        self.columns = np.flatnonzero(np.arange(sizes.max()) < sizes[: len(layout.diagnoses), None])

        gates = [self._gate(name) for name in layout.findings]
        parents = [network[name].parents if layout.is_leaf(name) else () for name in layout.findings]
        self.grades = [len(gate.outcome) for gate in gates]
        self.link_ends = np.cumsum([0, *map(len, parents)])
        self.link_findings = np.arange(len(gates)).repeat(np.diff(self.link_ends))
        self.link_sources = np.array([number[parent] for some in parents for parent in some], dtype=np.intp)
        self.outcomes = np.zeros((len(gates), max(self.grades, default=1), layout.sizes.max(initial=1)))
        for outcome, gate in zip(self.outcomes, gates, strict=True):
            outcome[: gate.outcome.shape[0], : gate.outcome.shape[1]] = gate.outcome
        self.pushes = np.zeros((len(self.link_sources), sizes.max(), self.outcomes.shape[1]))
        self.pushes[:, :, 0] = 1
        for padded, strength in zip(self.pushes, (s for gate in gates for s in gate.levels), strict=True):
            padded[: strength.shape[0], : strength.shape[1]] = strength
        # (source states, grades, links): with the links last, arithmetic on all of them has a long inner loop.
        self.at_most = np.ascontiguousarray(self.pushes.cumsum(axis=2).transpose(1, 2, 0))

    def links(self, finding: int) -> slice:
        return slice(self.link_ends[finding], self.link_ends[finding + 1])

    def evidence(self, picks: Picks, reporting: Reporting, reported: Floats) -> Evidence | None:
        """None if the answers that factorise are already impossible. `reported` is `Causes.outcomes`."""
        others, log_weight, log_factors = self._noes(picks, reported)
        log_weights, opened = self.context.log_prior + log_weight, []
        for finding, ticked in others.items():
            name, likelihood = self.layout.findings[finding], reporting.likelihood(finding, ticked)
            if name in self.context.states:
                log_weights += log_of(likelihood)[self.context.states[name]]
                continue
            links, grades = self.links(finding), self.grades[finding]
            sources, pushes = self.link_sources[links], self.pushes[links, :, :grades]
            closing = self.outcomes[finding, :grades, : len(likelihood)] @ likelihood
            if len(sources) == 1:
                log_factors[sources] += log_of(pushes @ closing)
            elif len(sources) and closing[1:].any():
                opened.append(Open(sources, pushes, closing))
            else:  # No source pushed at all. With slips no answer is this certain, so a "no" stays open too.
                log_factors[sources] += log_of(pushes[:, :, 0])
                log_weights += log_of(closing[0])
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
        return Evidence(contexts, log_weights, priors, log_priors, opened)

    def _noes(self, picks: Picks, reported: Floats) -> tuple[Picks, float, Floats]:
        """Folds in, at once, the answers which say that no source pushed: a full record has thousands of them.

        Returns the other answers, the log weight, and the log factors on the priors.
        """
        single = {finding: ticked[0] for finding, ticked in picks.items() if len(ticked) == 1}
        findings, values = np.fromiter(single, np.intp), np.fromiter(single.values(), np.intp)
        closing = reported[:, values, findings]
        folded = np.zeros(len(self.grades), dtype=np.bool_)
        folded[findings] = ~closing[1:].any(axis=0) & (self.link_ends[findings + 1] > self.link_ends[findings])
        links, log_factors = np.flatnonzero(folded[self.link_findings]), np.zeros(self.priors.shape[1:])
        np.add.at(log_factors, self.link_sources[links], log_of(self.pushes[links, :, 0]))
        others = {finding: ticked for finding, ticked in picks.items() if not folded[finding]}
        return others, float(log_of(closing[0, folded[findings]]).sum()), log_factors

    def _gate(self, name: str) -> MaxModel:
        variable = self.layout.network[name]
        if name in self.context.states:
            return MaxModel([], np.zeros((1, 1)))
        if isinstance(variable.table, CausalTable):
            return variable.table.max_model()
        # With one parent any table is a gate, whose grades are the parent's states.
        outcome = self.layout.network.dense(name).reshape(-1, len(variable.states))
        return MaxModel([np.eye(len(outcome))] * len(variable.parents), outcome)
