"""The four kinds of conditional probability table.

Every kind answers `rows(given, sizes)`: the distributions of its variable for the parent states in `given`,
an integer array of shape (n, parents), where `sizes` counts each parent's states. The result is (n, states).
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, frozen


def row_numbers(given: Ints, sizes: tuple[int, ...]) -> Ints:
    """The flat position of each combination of parent states; the last parent varies fastest."""
    if not sizes:
        return np.zeros(len(given), dtype=np.intp)
    return np.asarray(np.ravel_multi_index(tuple(given.T), sizes))


@dataclass(frozen=True, eq=False)
class FullTable:
    """One distribution for every combination of parent states."""

    probabilities: Floats  # (*parent sizes, states)

    def __post_init__(self) -> None:
        object.__setattr__(self, "probabilities", frozen(self.probabilities))

    def rows(self, given: Ints, sizes: tuple[int, ...]) -> Floats:
        return self.probabilities.reshape(-1, self.probabilities.shape[-1])[row_numbers(given, sizes)]


@dataclass(frozen=True, eq=False)
class SparseTable:
    """A background distribution, and the few rows that differ from it."""

    background: Floats  # (states,)
    listed: Ints  # (k,) row numbers, ascending
    probabilities: Floats  # (k, states)

    def __post_init__(self) -> None:
        object.__setattr__(self, "background", frozen(self.background))
        object.__setattr__(self, "listed", frozen(self.listed, np.intp))
        object.__setattr__(self, "probabilities", frozen(self.probabilities).reshape(-1, len(self.background)))

    def rows(self, given: Ints, sizes: tuple[int, ...]) -> Floats:
        wanted = row_numbers(given, sizes)
        place = np.searchsorted(self.listed, wanted)
        found = np.append(self.listed, -1)[place] == wanted
        return np.vstack([self.probabilities, self.background])[np.where(found, place, -1)]


@dataclass(frozen=True, eq=False)
class NoisyMax:
    """Each parent, and the leak, pushes the variable to some state; the strongest push wins (Díez 1993).

    Noisy-OR is the two-state case. The strengths are Díez's: what a parent does alone, without the leak.
    """

    strengths: tuple[Floats, ...]  # per parent: (parent states, states); a harmless state has 1 at order[0]
    leak: Floats  # (states,)
    order: tuple[int, ...]  # the states, from weakest (absent) to strongest

    def __post_init__(self) -> None:
        object.__setattr__(self, "strengths", tuple(frozen(strength) for strength in self.strengths))
        object.__setattr__(self, "leak", frozen(self.leak))

    def henrion(self) -> tuple[Floats, ...]:
        """The strengths in Henrion's parameters. For noisy-OR, p = p' + (1 - p') leak."""
        return tuple(self.from_at_most(self.at_most(strength) * self.at_most(self.leak)) for strength in self.strengths)

    def from_at_most(self, at_most: Floats) -> Floats:
        return np.diff(at_most, axis=-1, prepend=0.0)[..., np.argsort(self.order)]

    def at_most(self, distributions: Floats) -> Floats:
        """P(no stronger than each grade), with the last axis in the order of strength."""
        return np.cumsum(distributions[..., list(self.order)], axis=-1)

    def rows(self, given: Ints, sizes: tuple[int, ...]) -> Floats:
        at_most = np.tile(self.at_most(self.leak), (len(given), 1))
        for column, strength in zip(given.T, self.strengths, strict=True):
            at_most *= self.at_most(strength)[column]
        return self.from_at_most(at_most)


@dataclass(frozen=True, eq=False)
class Explained:
    """One distribution if any cause is present and another if none is (Perry and Van Allen 2005)."""

    causes: tuple[Bools, ...]  # per parent: (parent states,), true for the states that explain the finding
    explained: Floats  # (states,); p1 at the present state
    unexplained: Floats  # (states,); p2 at the present state

    def __post_init__(self) -> None:
        object.__setattr__(self, "causes", tuple(frozen(cause, np.bool_) for cause in self.causes))
        object.__setattr__(self, "explained", frozen(self.explained))
        object.__setattr__(self, "unexplained", frozen(self.unexplained))

    def rows(self, given: Ints, sizes: tuple[int, ...]) -> Floats:
        any_cause = np.zeros(len(given), dtype=np.bool_)
        for column, cause in zip(given.T, self.causes, strict=True):
            any_cause |= cause[column]
        return np.where(any_cause[:, None], self.explained, self.unexplained)


Table = FullTable | SparseTable | NoisyMax | Explained
