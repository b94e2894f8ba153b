"""The one rule for the relations between findings: follow-ups, and broader findings.

A follow-up makes sense only once another finding, its opener, has certain values. Answering it implies that its opener
has one of those values, and so on upwards. An opener that is answered with none of them closes the follow-up, and
everything below that. A follow-up is asked only while it is open. Its table holds given its opener, so both count.

A finding that is present implies its broader findings, and one that is denied closes its narrower ones. Their tables
hold by themselves, so only the narrowest findings that are present and the broadest that are denied count.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from engine.errors import InputError
from engine.messages import message as _
from engine.model.hierarchy import Hierarchy
from engine.model.network import Network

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


class Term(NamedTuple, Generic[F, V]):
    """A finding in a hierarchy."""

    broader: tuple[F, ...]
    present: tuple[V, ...]
    absent: tuple[V, ...]

    def affirmed(self, answer: Sequence[V] | None) -> bool:
        return bool(answer) and all(value in self.present for value in answer or ())

    def denied(self, answer: Sequence[V] | None) -> bool:
        return bool(answer) and all(value in self.absent for value in answer or ())


def terms_of(
    broader: Mapping[str, Sequence[str]], network: Network, normal: Mapping[str, Collection[str]]
) -> dict[str, Term[str, str]]:
    """The findings that have broader ones, and those. The `normal` values of each are the ones that deny it."""
    terms, broad = {}, dict.fromkeys(parent for parents in broader.values() for parent in parents)
    for name in [*filter(broader.get, broader), *broad]:
        states, absent = network[name].states, normal.get(name, ())
        present = tuple(state for state in states if state not in absent)
        if not 0 < len(present) < len(states) or (name in broad and len(states) > 2):
            problem = _("“{}” is in a hierarchy, so it needs a normal value, and to be yes/no if it is broader.", name)
            raise InputError(problem)
        terms[name] = Term(tuple(broader.get(name, ())), present, tuple(s for s in states if s in absent))
    return terms


class FollowUps(Generic[F, V]):
    """From the gate of each follow-up, and the terms of a hierarchy. Answers map findings to the ticked values.

    >>> rule = FollowUps({"colour": Gate("mould", ("yes",)), "mould": Gate("rot", ("yes",))})
    >>> rule.implied({"colour": ("blue",)})
    ({'colour': ('blue',), 'mould': ('yes',), 'rot': ('yes',)}, False)
    >>> sorted(rule.closed({"rot": ("no",)}))
    ['colour', 'mould']
    >>> rule = FollowUps({}, {"hives": Term(("rash",), ("yes",), ("no",)), "rash": Term((), ("yes",), ("no",))})
    >>> rule.counted({"hives": ("yes",), "rash": ("yes",)}), rule.closed({"rash": ("no",)})
    ({'hives': ('yes',)}, {'hives'})
    """

    def __init__(self, gates: Mapping[F, Gate[F, V]], terms: Mapping[F, Term[F, V]] | None = None) -> None:
        self.terms = dict(terms or {})
        self.hierarchy = Hierarchy({finding: term.broader for finding, term in self.terms.items()})
        self._openers = Hierarchy({follow_up: (gate.finding,) for follow_up, gate in gates.items()})
        self.links = self.hierarchy or self._openers  # of both kinds
        if gates and self.hierarchy:
            both = {f: (gate.finding, *self.hierarchy.parents.get(f, ())) for f, gate in gates.items()}
            self.links = Hierarchy(self.hierarchy.parents | both)
        self.gates = {f: gates[f] for f in self.links.order if f in gates}  # outermost first
        self._of_gates = [(f, None, gate) for f, gate in reversed(self.gates.items())]  # listed once, for speed

    def implications(self, answered: Iterable[F]) -> Iterator[tuple[F, Term[F, V] | None, Gate[F, V]]]:
        """(finding, term, gate), innermost first: an answer opens the gate, but with a term only if it is a yes."""
        for finding in self.links.upwards(answered) if self.terms else reversed(self.gates):
            if finding in self.gates:
                yield finding, None, self.gates[finding]
            for parent in self.hierarchy.parents.get(finding, ()):
                yield finding, self.terms[finding], Gate(parent, self.terms[parent].present)

    def implied(self, answers: Mapping[F, tuple[V, ...]]) -> tuple[dict[F, tuple[V, ...]], bool]:
        """The answers in force, and whether one contradicts another above it, in which case both stand as given."""
        in_force, contradicted = dict(answers), False
        for finding, term, gate in self.implications(answers) if self.terms else self._of_gates:
            if finding in in_force and (term is None or term.affirmed(in_force[finding])):
                if narrowed := gate.narrowed(in_force.get(gate.finding)):
                    in_force[gate.finding] = narrowed
                else:
                    contradicted = True
        return in_force, contradicted

    def counted(self, in_force: dict[F, tuple[V, ...]]) -> dict[F, tuple[V, ...]]:
        """Of the answers in force, those that are evidence: the others only repeat a narrower yes or a broader no."""
        if not self.terms:
            return in_force
        affirmed = {f for f, answer in in_force.items() if f in self.terms and self.terms[f].affirmed(answer)}
        covered: set[F] = set()
        for finding in sorted(affirmed, key=self.hierarchy.rank.__getitem__, reverse=True):
            if finding not in covered:
                covered |= self.stands_for(finding)
        # Looking up from each answer is quicker than listing the thousands of terms under a broad no.
        denied = {f for f, answer in in_force.items() if f in self.terms and self.terms[f].denied(answer)}
        closed = {f for f in in_force.keys() - affirmed if not denied.isdisjoint(self.hierarchy.above(f))}
        repeated = (covered & affirmed) | closed
        return {finding: answer for finding, answer in in_force.items() if finding not in repeated}

    def evidence(self, answers: Mapping[F, tuple[V, ...]]) -> dict[F, tuple[V, ...]]:
        """What some answers come to: all that they imply, and nothing twice."""
        return self.counted(self.implied(answers)[0])

    def stands_for(self, finding: F) -> frozenset[F]:
        """The broader findings whose yes adds nothing to this one's: all but its openers, which its table assumes."""
        above = self.hierarchy.above(finding)
        return above - self._openers.above(finding) if finding in self.gates else above

    def under_denied(self, answers: Mapping[F, Sequence[V]]) -> set[F]:
        """The findings that are absent because a broader one is."""
        broad = self.hierarchy.children
        return self.hierarchy.below(
            *(f for f, answer in answers.items() if f in broad and self.terms[f].denied(answer))
        )

    def completed(self, answers: Mapping[F, tuple[V, ...]]) -> dict[F, tuple[V, ...]]:
        """With the answer that a hierarchy gives to each further finding: yes above a yes, and no below a no."""
        if not self.terms:
            return dict(answers)
        above = {f: answer for f, answer in self.implied(answers)[0].items() if f in self.hierarchy.children}
        below = sorted(self.under_denied(answers), key=self.hierarchy.rank.__getitem__)
        return {finding: self.terms[finding].absent for finding in below} | above | dict(answers)

    def closed(self, answers: Mapping[F, Sequence[V]]) -> set[F]:
        """The follow-ups and narrower findings that these answers rule out."""
        return self._shut(answers, unanswered=None)

    def unopened(self, answers: Mapping[F, Sequence[V]]) -> set[F]:
        """What cannot be asked now: closed, or waiting for an opener's answer."""
        return self._shut(answers, unanswered=())

    def below(self, opener: F) -> set[F]:
        """A finding's follow-ups, theirs, and so on."""
        return self.closed({opener: ()})

    def _shut(self, answers: Mapping[F, Sequence[V]], unanswered: Sequence[V] | None) -> set[F]:
        shut: set[F] = set()
        absent = self.under_denied(answers) if self.terms else set()
        for follow_up, gate in self.gates.items():
            opener = gate.finding
            answer = self.terms[opener].absent if opener in absent else answers.get(opener, unanswered)
            if opener in shut or not gate.narrowed(answer):
                shut.add(follow_up)
                if follow_up in self.terms:
                    shut |= self.hierarchy.below(follow_up)
        return shut | absent
