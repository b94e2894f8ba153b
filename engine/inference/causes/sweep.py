"""Exact posteriors of many causes by a dynamic programme.

The sweep passes the causes one by one, holding the distribution of how far each open finding is explained so far. A
finding's axis is added at its first cause and summed out after its last. Unlike Quickscore (Heckerman 1989), it
never subtracts, so many positive findings cost it time but not accuracy.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints, chunks, log_of, normalised
from engine.inference.causes.two_layers import CouplingFinding
from engine.model import max_transition

MAX_WORK = 400_000_000  # entries passed over, one way
MAX_STORED = 30_000_000  # entries kept for the way back

_STORED_AT_ONCE = 3_000_000  # entries x rows, to stay near the cache
# The credit for closing findings, in each order tried. A better order can keep a case under MAX_WORK, and so exact.
_EAGERNESS = (1.0, 0.3, 2.0)
_WORTH_ANOTHER_ORDER = 1_000_000  # work; below it, planning costs more than sweeping
_LOG_ZERO = -1000.0  # finite, so that differences are numbers, and yet its exponential is exactly 0
_LONG_RUN = 16  # entries, from which BLAS is efficient

Transitions = list[tuple[Floats, int]]  # transitions between levels, each with the stride of its finding


class SweepStep(NamedTuple):
    """One shared parent's place in the sweep. A *stride* is the size of the axes inside a finding's own."""

    parent: int
    opened: list[int]
    links: list[tuple[int, int, int]]  # (finding, its link to this parent, stride)
    closed: list[tuple[int, int]]  # (finding, stride)
    size: int


class Sweep:
    """Parents with one link to the open findings are *private*, and fold into that finding's start, like a leak."""

    def __init__(self, findings: list[CouplingFinding]) -> None:
        self.findings = findings
        linked = np.concatenate([np.empty(0, dtype=np.intp), *(finding.parents for finding in findings)])
        self.parents, counts = np.unique(linked, return_counts=True)
        self.shared = self.parents[counts > 1]
        is_shared = np.bincount(linked) > 1
        self._private = [~is_shared[finding.parents] for finding in findings]
        self.steps, self.work = self._plan()
        self.stored = sum(step.size for step in self.steps)
        self.feasible = self.work <= MAX_WORK and self.stored <= MAX_STORED

    def run(self, priors: Floats) -> tuple[Floats, Floats]:
        """For each row of priors (rows, parents, states): the log likelihood of the open answers, and posteriors."""
        rows_at_once = max(1, _STORED_AT_ONCE // (self.stored + 1))
        log_totals, posteriors = zip(
            *(self._run(priors[rows]) for rows in chunks(len(priors), rows_at_once)), strict=True
        )
        return np.concatenate(log_totals), np.concatenate(posteriors)

    def _run(self, priors: Floats) -> tuple[Floats, Floats]:
        posteriors, log_totals = priors.copy(), np.zeros(len(priors))
        privates = [
            _PrivateParents(finding, private, priors)
            for finding, private in zip(self.findings, self._private, strict=True)
        ]
        gradients = [finding.likelihood[None] for finding in self.findings]
        for own, finding, private in zip(privates, self.findings, self._private, strict=True):
            if private.all():
                log_totals += log_of(own.start @ finding.likelihood)
        max_transitions = [max_transition(finding.strengths) for finding in self.findings]
        transitions = [self._transitions(step, max_transitions) for step in self.steps]
        history = self._forward(priors, privates, transitions, log_totals)
        self._backward(posteriors, privates, transitions, history, gradients)
        for own, gradient in zip(privates, gradients, strict=True):
            posteriors[:, own.parents] *= own.likelihoods(gradient)
        posteriors[:, self.parents] = normalised(posteriors[:, self.parents])
        return log_totals, posteriors

    def _transitions(self, step: SweepStep, max_transitions: list[Floats]) -> list[Transitions]:
        """For each state of the parent, the transitions that it makes, with their strides."""
        links = [(max_transitions[finding][link], stride) for finding, link, stride in step.links]
        states = range(len(links[0][0]))
        return [[(matrix[s], stride) for matrix, stride in links if matrix[s, 0, 1:].any()] for s in states]

    def _forward(
        self,
        priors: Floats,
        privates: list["_PrivateParents"],
        transitions: list[list[Transitions]],
        log_totals: Floats,
    ) -> list[Floats]:
        rows, history, totals = len(priors), [], []
        state = np.ones((rows, 1))
        for step, by_state in zip(self.steps, transitions, strict=True):
            for finding in step.opened:
                history.append(state)
                state = (privates[finding].start[:, :, None] * state[:, None]).reshape(rows, -1)
            history.append(state)
            state = _mixture([_transformed(state, some) for some in by_state], priors[:, step.parent])
            for finding, stride in step.closed:
                likelihood = self.findings[finding].likelihood
                state = _transformed(state, [(likelihood[:, None], stride)])
                totals.append(state.sum(axis=1))
                state = normalised(state)
        log_totals += log_of(np.array(totals)).sum(axis=0)
        return history

    def _backward(
        self,
        posteriors: Floats,
        privates: list["_PrivateParents"],
        transitions: list[list[Transitions]],
        history: list[Floats],
        gradients: list[Floats],
    ) -> None:
        """Weighs each shared parent's prior by its likelihood, and finds the gradient of each finding's start."""
        rows = len(posteriors)
        gradient = np.ones((rows, 1))
        for step, by_state in zip(reversed(self.steps), reversed(transitions), strict=True):
            for finding, stride in reversed(step.closed):
                gradient = _transformed(normalised(gradient), [(self.findings[finding].likelihood[None], stride)])
            given = [_transformed(gradient, [(matrix.T, stride) for matrix, stride in some]) for some in by_state]
            state, prior = history.pop(), posteriors[:, step.parent]
            gradient = _mixture(given, prior)
            for value, part in enumerate(given):
                prior[:, value] *= np.vecdot(state, part)
            for finding in reversed(step.opened):
                state = history.pop()
                by_level = gradient.reshape(rows, -1, state.shape[1])
                gradients[finding] = np.vecdot(by_level, state[:, None])
                gradient = (privates[finding].start[:, None] @ by_level)[:, 0]

    def _plan(self) -> tuple[list[SweepStep], float]:
        """The cheapest of a few greedy orders, and its work."""
        link_of: list[dict[int, int]] = [{} for _ in self.shared]
        incidence = np.zeros((len(self.shared), len(self.findings)), dtype=np.float32)
        for number, (finding, private) in enumerate(zip(self.findings, self._private, strict=True)):
            links = np.flatnonzero(~private)
            rows = self.shared.searchsorted(finding.parents[links])
            incidence[rows, number] = 1
            for row, link in zip(rows.tolist(), links.tolist(), strict=True):
                link_of[row][number] = link
        best: tuple[list[SweepStep], float] = ([], math.inf)
        for eagerness in _EAGERNESS:
            best = min(best, self._greedy(incidence, link_of, eagerness), key=lambda plan: plan[1])
            if best[1] < _WORTH_ANOTHER_ORDER:
                break
        return best

    def _greedy(
        self, incidence: NDArray[np.float32], link_of: list[dict[int, int]], eagerness: float
    ) -> tuple[list[SweepStep], float]:
        """Next comes the parent that opens the fewest findings, less a credit for bringing some near their close."""
        remaining, unopened = incidence.sum(axis=0), np.ones(len(self.findings), dtype=np.float32)
        taken, steps, work = np.zeros(len(incidence)), [], 0
        axes: dict[int, int] = {}  # the open findings and their levels, innermost first
        for _ in range(len(incidence)):
            row = int((incidence @ (unopened - eagerness / np.maximum(remaining, 1)) + taken).argmin())
            taken[row] = np.inf
            remaining -= incidence[row]
            opened = [finding for finding in link_of[row] if finding not in axes]
            unopened[opened] = 0
            axes.update((finding, len(self.findings[finding].likelihood)) for finding in opened)
            size = math.prod(axes.values())
            if (work := work + size * len(link_of[row])) > MAX_WORK:
                return [], math.inf
            links = [(finding, link, _stride(axes, finding)) for finding, link in link_of[row].items()]
            closed = []
            for finding in link_of[row]:
                if not remaining[finding]:
                    closed.append((finding, _stride(axes, finding)))
                    del axes[finding]
            steps.append(SweepStep(int(self.shared[row]), opened, links, closed, size))
        return steps, work


class _PrivateParents:
    """The highest level of one finding's private parents."""

    def __init__(self, finding: CouplingFinding, private: Bools, priors: Floats) -> None:
        self.parents: Ints = finding.parents[private]
        self._strengths = finding.strengths[private]
        self._logs = log_at_most(np.einsum("rks,ksg->rkg", priors[:, self.parents], self._strengths))
        self.start = levels_from(self._logs.sum(axis=1))  # (rows, levels)

    def likelihoods(self, gradient: Floats) -> Floats:
        """(rows, private parents, states), up to a factor for each row."""
        others = np.zeros_like(self._logs)
        others[:, 1:] += self._logs[:, :-1].cumsum(axis=1)
        others[:, :-1] += self._logs[:, :0:-1].cumsum(axis=1)[:, ::-1]
        return np.vecdot(levels_from(others[:, :, None] + log_at_most(self._strengths)), gradient[:, None, None])


def log_at_most(distributions: Floats) -> Floats:
    """Accurate at both ends: near 1 it is taken from the levels above."""
    below = distributions.cumsum(axis=-1)
    above = distributions @ np.tri(distributions.shape[-1], k=-1)
    return np.where(below < 0.5, log_of(below), np.log1p(-np.minimum(above, 0.5))).clip(min=_LOG_ZERO)


def levels_from(logs: Floats) -> Floats:
    """The reverse of `log_at_most`, with expm1 so that tiny differences keep their digits."""
    levels = np.exp(logs)
    levels[..., 1:] *= -np.expm1(np.minimum(logs[..., :-1] - logs[..., 1:], 0))
    return levels


def _stride(axes: dict[int, int], finding: int) -> int:
    return math.prod(list(axes.values())[: list(axes).index(finding)])


def _transformed(state: Floats, transitions: Transitions) -> Floats:
    """Applies each (from, to) matrix along one axis of (rows, flat axes), as a single call to BLAS."""
    rows = len(state)
    for matrix, stride in transitions:
        levels = len(matrix)
        if stride >= _LONG_RUN or state.size <= _LONG_RUN**2:
            state = matrix.T @ state.reshape(-1, levels, stride)
        else:  # Short runs would make many tiny products, so the matrix is widened to cover a run.
            widened = matrix[:, None, :, None] * np.eye(stride)[:, None]
            state = state.reshape(-1, levels * stride) @ widened.reshape(levels * stride, -1)
    return state.reshape(rows, -1)


def _mixture(parts: list[Floats], weights: Floats) -> Floats:
    total = parts[0] * weights[:, :1]
    for state in range(1, len(parts)):
        total += parts[state] * weights[:, state, None]
    return total
