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
from engine.inference.causes.layers import Open
from engine.model import max_transition

MAX_WORK = 400_000_000  # entries passed over, one way
MAX_STORED = 30_000_000  # entries kept for the way back

_STORED_AT_ONCE = 3_000_000
_WORTH_ANOTHER_ORDER = 1_000_000
_LOG_ZERO = -1000.0  # finite, so that differences are numbers, and yet its exponential is exactly 0
_LONG_RUN = 16

Moves = list[tuple[Floats, int]]  # transitions between grades, each with the stride of its finding


class Turn(NamedTuple):
    """One shared source's place in the sweep. A *stride* is the size of the axes inside a finding's own."""

    source: int
    opened: list[int]
    links: list[tuple[int, int, int]]  # (finding, its link to this source, stride)
    closed: list[tuple[int, int]]  # (finding, stride)
    size: int


class Sweep:
    """Sources with one link to the open findings are *private*, and fold into that finding's start, like a leak."""

    def __init__(self, findings: list[Open]) -> None:
        self.findings = findings
        linked = np.concatenate([np.empty(0, dtype=np.intp), *(finding.sources for finding in findings)])
        self.sources, counts = np.unique(linked, return_counts=True)
        self.shared = self.sources[counts > 1]
        is_shared = np.bincount(linked) > 1
        self._private = [~is_shared[finding.sources] for finding in findings]
        self.turns, self.work = self._plan()
        self.stored = sum(turn.size for turn in self.turns)
        self.feasible = self.work <= MAX_WORK and self.stored <= MAX_STORED

    def run(self, priors: Floats) -> tuple[Floats, Floats]:
        """For each row of priors (rows, sources, states): the log likelihood of the open answers, and posteriors."""
        rows_at_once = max(1, _STORED_AT_ONCE // (self.stored + 1))
        log_totals, posteriors = zip(
            *(self._run(priors[rows]) for rows in chunks(len(priors), rows_at_once)), strict=True
        )
        return np.concatenate(log_totals), np.concatenate(posteriors)

    def _run(self, priors: Floats) -> tuple[Floats, Floats]:
        posteriors, log_totals = priors.copy(), np.zeros(len(priors))
        leaks = [_Leak(finding, private, priors) for finding, private in zip(self.findings, self._private, strict=True)]
        slopes = [finding.closing[None] for finding in self.findings]
        for leak, finding, private in zip(leaks, self.findings, self._private, strict=True):
            if private.all():
                log_totals += log_of(leak.start @ finding.closing)
        raisings = [max_transition(finding.pushes) for finding in self.findings]
        moves = [self._moves(turn, raisings) for turn in self.turns]
        history = self._forward(priors, leaks, moves, log_totals)
        self._backward(posteriors, leaks, moves, history, slopes)
        for leak, slope in zip(leaks, slopes, strict=True):
            posteriors[:, leak.sources] *= leak.likelihoods(slope)
        posteriors[:, self.sources] = normalised(posteriors[:, self.sources])
        return log_totals, posteriors

    def _moves(self, turn: Turn, raisings: list[Floats]) -> list[Moves]:
        """For each state of the source, the transitions that it makes, with their strides."""
        links = [(raisings[finding][link], stride) for finding, link, stride in turn.links]
        states = range(len(links[0][0]))
        return [[(matrix[s], stride) for matrix, stride in links if matrix[s, 0, 1:].any()] for s in states]

    def _forward(
        self, priors: Floats, leaks: list["_Leak"], moves: list[list[Moves]], log_totals: Floats
    ) -> list[Floats]:
        rows, history, totals = len(priors), [], []
        state = np.ones((rows, 1))
        for turn, by_state in zip(self.turns, moves, strict=True):
            for finding in turn.opened:
                history.append(state)
                state = (leaks[finding].start[:, :, None] * state[:, None]).reshape(rows, -1)
            history.append(state)
            state = _mixture([_moved(state, some) for some in by_state], priors[:, turn.source])
            for finding, stride in turn.closed:
                closing = self.findings[finding].closing
                state = _moved(state, [(closing[:, None], stride)])
                totals.append(state.sum(axis=1))
                state = normalised(state)
        log_totals += log_of(np.array(totals)).sum(axis=0)
        return history

    def _backward(
        self,
        posteriors: Floats,
        leaks: list["_Leak"],
        moves: list[list[Moves]],
        history: list[Floats],
        slopes: list[Floats],
    ) -> None:
        """Weighs each shared source's prior by its likelihood, and finds the slope of each finding's start."""
        rows = len(posteriors)
        slope = np.ones((rows, 1))
        for turn, by_state in zip(reversed(self.turns), reversed(moves), strict=True):
            for finding, stride in reversed(turn.closed):
                slope = _moved(normalised(slope), [(self.findings[finding].closing[None], stride)])
            given = [_moved(slope, [(matrix.T, stride) for matrix, stride in some]) for some in by_state]
            state, prior = history.pop(), posteriors[:, turn.source]
            slope = _mixture(given, prior)
            for value, part in enumerate(given):
                prior[:, value] *= np.vecdot(state, part)
            for finding in reversed(turn.opened):
                state = history.pop()
                by_grade = slope.reshape(rows, -1, state.shape[1])
                slopes[finding] = np.vecdot(by_grade, state[:, None])
                slope = (leaks[finding].start[:, None] @ by_grade)[:, 0]

    def _plan(self) -> tuple[list[Turn], float]:
        """The cheapest of a few greedy orders, and its work."""
        link_of: list[dict[int, int]] = [{} for _ in self.shared]
        incidence = np.zeros((len(self.shared), len(self.findings)), dtype=np.float32)
        for number, (finding, private) in enumerate(zip(self.findings, self._private, strict=True)):
            links = np.flatnonzero(~private)
            rows = self.shared.searchsorted(finding.sources[links])
            incidence[rows, number] = 1
            for row, link in zip(rows.tolist(), links.tolist(), strict=True):
                link_of[row][number] = link
        best: tuple[list[Turn], float] = ([], math.inf)
        for eagerness in (1.0, 0.3, 2.0):
            best = min(best, self._greedy(incidence, link_of, eagerness), key=lambda plan: plan[1])
            if best[1] < _WORTH_ANOTHER_ORDER:
                break
        return best

    def _greedy(
        self, incidence: NDArray[np.float32], link_of: list[dict[int, int]], eagerness: float
    ) -> tuple[list[Turn], float]:
        """Next comes the source that opens the fewest findings, less a credit for bringing some near their close."""
        remaining, unopened = incidence.sum(axis=0), np.ones(len(self.findings), dtype=np.float32)
        taken, turns, work = np.zeros(len(incidence)), [], 0
        axes: dict[int, int] = {}  # the open findings and their grades, innermost first
        for _ in range(len(incidence)):
            row = int((incidence @ (unopened - eagerness / np.maximum(remaining, 1)) + taken).argmin())
            taken[row] = np.inf
            remaining -= incidence[row]
            opened = [finding for finding in link_of[row] if finding not in axes]
            unopened[opened] = 0
            axes.update((finding, len(self.findings[finding].closing)) for finding in opened)
            size = math.prod(axes.values())
            if (work := work + size * len(link_of[row])) > MAX_WORK:
                return [], math.inf
            links = [(finding, link, _stride(axes, finding)) for finding, link in link_of[row].items()]
            closed = []
            for finding in link_of[row]:
                if not remaining[finding]:
                    closed.append((finding, _stride(axes, finding)))
                    del axes[finding]
            turns.append(Turn(int(self.shared[row]), opened, links, closed, size))
        return turns, work


class _Leak:
    """The strongest push of one finding's private sources."""

    def __init__(self, finding: Open, private: Bools, priors: Floats) -> None:
        self.sources: Ints = finding.sources[private]
        self._pushes = finding.pushes[private]
        self._logs = _log_at_most(np.einsum("rks,ksg->rkg", priors[:, self.sources], self._pushes))
        self.start = _grades(self._logs.sum(axis=1))  # (rows, grades)

    def likelihoods(self, slope: Floats) -> Floats:
        """(rows, private sources, states), up to a factor for each row."""
        others = np.zeros_like(self._logs)
        others[:, 1:] += self._logs[:, :-1].cumsum(axis=1)
        others[:, :-1] += self._logs[:, :0:-1].cumsum(axis=1)[:, ::-1]
        return np.vecdot(_grades(others[:, :, None] + _log_at_most(self._pushes)), slope[:, None, None])


def _log_at_most(distributions: Floats) -> Floats:
    """Accurate at both ends: near 1 it is taken from the grades above."""
    below = distributions.cumsum(axis=-1)
    above = distributions @ np.tri(distributions.shape[-1], k=-1)
    return np.where(below < 0.5, log_of(below), np.log1p(-np.minimum(above, 0.5))).clip(min=_LOG_ZERO)


def _grades(log_at_most: Floats) -> Floats:
    """Differences of the cumulative probabilities, taken with expm1 so that tiny ones keep their digits."""
    grades = np.exp(log_at_most)
    grades[..., 1:] *= -np.expm1(np.minimum(log_at_most[..., :-1] - log_at_most[..., 1:], 0))
    return grades


def _stride(axes: dict[int, int], finding: int) -> int:
    return math.prod(list(axes.values())[: list(axes).index(finding)])


def _moved(state: Floats, moves: Moves) -> Floats:
    """Applies each (from, to) matrix along one axis of (rows, flat axes), as a single call to BLAS."""
    rows = len(state)
    for matrix, stride in moves:
        grades = len(matrix)
        if stride >= _LONG_RUN or state.size <= _LONG_RUN**2:
            state = matrix.T @ state.reshape(-1, grades, stride)
        else:  # Short runs would make many tiny products, so the matrix is widened to cover a run.
            widened = matrix[:, None, :, None] * np.eye(stride)[:, None]
            state = state.reshape(-1, grades * stride) @ widened.reshape(grades * stride, -1)
    return state.reshape(rows, -1)


def _mixture(parts: list[Floats], weights: Floats) -> Floats:
    total = parts[0] * weights[:, :1]
    for state in range(1, len(parts)):
        total += parts[state] * weights[:, state, None]
    return total
