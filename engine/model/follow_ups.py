"""The one rule for follow-ups: findings that make sense only once another, their opener, has certain values.

Answering a follow-up implies that its opener has one of those values, and so on upwards. An opener that is
answered with none of them closes the follow-up, and everything below that. A follow-up is asked only while it is open.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from engine.arrays import UNANSWERED, Bools, Ints
from engine.model.network import Network, topological_order

F = TypeVar("F", bound=Hashable)  # a finding, by name or by position
V = TypeVar("V", bound=Hashable)  # a value, likewise


@dataclass(frozen=True)
class Gate(Generic[F, V]):
    """A follow-up is asked only when its opener, `finding`, has one of `values`. Its table holds given that."""

    finding: F
    values: tuple[V, ...]

    def narrowed(self, answer: Sequence[V] | None) -> tuple[V, ...]:
        """What the opener's answer, if any, comes to once the gate is known to be open. Empty if it is closed."""
        return self.values if answer is None else tuple(value for value in answer if value in self.values)


class FollowUps(Generic[F, V]):
    """The follow-ups of a network, from the gate of each. Answers map findings to the values that were ticked.

    >>> rule = FollowUps({"colour": Gate("mould", ("yes",)), "mould": Gate("rot", ("yes",))})
    >>> rule.implied({"colour": ("blue",)})
    ({'colour': ('blue',), 'mould': ('yes',), 'rot': ('yes',)}, False)
    >>> sorted(rule.closed({"rot": ("no",)}))
    ['colour', 'mould']
    """

    def __init__(self, gates: Mapping[F, Gate[F, V]]) -> None:
        order = topological_order({follow_up: (gate.finding,) for follow_up, gate in gates.items()})
        self.gates = {follow_up: gates[follow_up] for follow_up in order if follow_up in gates}  # outermost first

    def implied(self, answers: Mapping[F, tuple[V, ...]]) -> tuple[dict[F, tuple[V, ...]], bool]:
        """The answers in force, and whether a follow-up contradicts its opener, in which case both stand as given."""
        in_force, contradicted = dict(answers), False
        for follow_up, gate in reversed(self.gates.items()):
            if follow_up in in_force:
                if narrowed := gate.narrowed(in_force.get(gate.finding)):
                    in_force[gate.finding] = narrowed
                else:
                    contradicted = True
        return in_force, contradicted

    def closed(self, answers: Mapping[F, Sequence[V]]) -> set[F]:
        """The follow-ups that these answers rule out."""
        return self._shut(answers, unanswered=None)

    def unopened(self, answers: Mapping[F, Sequence[V]]) -> set[F]:
        """The follow-ups that cannot be asked now: closed, or waiting for their opener's answer."""
        return self._shut(answers, unanswered=())

    def below(self, opener: F) -> set[F]:
        """A finding's follow-ups, theirs, and so on."""
        return self.closed({opener: ()})

    def _shut(self, answers: Mapping[F, Sequence[V]], unanswered: Sequence[V] | None) -> set[F]:
        shut: set[F] = set()
        for follow_up, gate in self.gates.items():
            if gate.finding in shut or not gate.narrowed(answers.get(gate.finding, unanswered)):
                shut.add(follow_up)
        return shut


class CodedFollowUps(FollowUps[int, int]):
    """The same rule on positions, and so on codes: (cases, findings) arrays of values' positions, or UNANSWERED."""

    def __init__(self, gates: Mapping[str, Gate[str, str]], network: Network, findings: Sequence[str]) -> None:
        position = {name: position for position, name in enumerate(findings)}
        super().__init__(
            {
                position[follow_up]: Gate(position[gate.finding], network[gate.finding].positions(gate.values))
                for follow_up, gate in gates.items()
            }
        )

    def as_asked(self, codes: Ints) -> Ints:
        """The codes without the answers to follow-ups that were never opened."""
        codes = codes.copy()
        for follow_up, gate in self.gates.items():
            codes[~np.isin(codes[:, gate.finding], gate.values), follow_up] = UNANSWERED
        return codes

    def blanks_as_normal(self, codes: Ints, normal: Ints, unknown: Bools | bool = False) -> Ints:
        """The codes of records that list only what is abnormal, with their blanks filled in.

        `normal` is each finding's normal value, or UNANSWERED, and `unknown` marks blanks that stay blank. So does an
        opener whose normal value would contradict a follow-up. A follow-up is normal only while it is open: behind a
        closed opener it is blank, even where the record spelled its normal value out.
        """
        abnormal = (codes != UNANSWERED) & (codes != normal)  # itself, or something below it
        fillable = (codes == UNANSWERED) & np.logical_not(unknown)
        for follow_up, gate in reversed(self.gates.items()):
            abnormal[:, gate.finding] |= abnormal[:, follow_up]
            if normal[gate.finding] not in gate.values:
                fillable[:, gate.finding] &= ~abnormal[:, follow_up]
        filled = np.where(fillable, normal, codes)
        for follow_up, gate in self.gates.items():
            opener = filled[:, gate.finding]
            implied = (opener == UNANSWERED) & abnormal[:, self._implying(gate)].any(axis=1)
            filled[~(abnormal[:, follow_up] | implied | np.isin(opener, gate.values)), follow_up] = UNANSWERED
        return filled

    def _implying(self, gate: Gate[int, int]) -> list[int]:
        """The follow-ups whose answer shows that a gate is open."""
        return [f for f, own in self.gates.items() if own.finding == gate.finding and {*own.values} <= {*gate.values}]
