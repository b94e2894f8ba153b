"""Drawing cases from a network, by forward sampling."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import UNANSWERED, Floats, Ints, chunks
from engine.errors import InputError
from engine.inference import Diagnoser
from engine.messages import message as _
from engine.model import Network, rows_given

_ENTRIES_AT_ONCE = 1_000_000
_SIGNS_LISTED = 8  # at most, on average: about as many as a published patient has

Given = Mapping[str, int | Ints]  # a state's position, or one for each case


@dataclass(frozen=True, eq=False)
class Sample:
    diagnoser: Diagnoser
    codes: Ints  # (cases, findings), as `Diagnoser.batch_codes` takes them
    truth: dict[str, Ints]  # for each diagnosis variable, its state in each case

    def answers(self) -> list[dict[str, str]]:
        variables = [self.diagnoser.network[name] for name in self.diagnoser.findings]
        return [
            {variable.name: variable.states[code] for variable, code in zip(variables, row, strict=True) if code >= 0}
            for row in map(np.ndarray.tolist, self.codes)
        ]


def sample(network: Network, count: int, rng: np.random.Generator, given: Given | None = None) -> dict[str, Ints]:
    """Each variable's true state in `count` cases, as positions: (count,).

    `given` sets variables by intervention: their descendants follow, and their ancestors do not.

    >>> from engine import FullTable, Variable
    >>> coin = Network([Variable("side", ("heads", "tails"), (), FullTable([0.5, 0.5]))])
    >>> sample(coin, 4, np.random.default_rng(0))
    {'side': array([1, 0, 0, 0])}
    """
    drawn = {name: _fixed(network, name, states, count) for name, states in (given or {}).items()}
    for name in network.order:
        if name not in drawn:
            drawn[name] = np.empty(count, dtype=np.intp)
            for cases in chunks(count, max(1, _ENTRIES_AT_ONCE // len(network[name].states))):
                parents = {parent: drawn[parent][cases] for parent in network[name].parents}
                drawn[name][cases] = draw(rows_given(network, name, parents, cases.stop - cases.start), rng)
    return {variable.name: drawn[variable.name] for variable in network}


def sample_cases(
    diagnoser: Diagnoser, count: int, rng: np.random.Generator, *, missing: float = 0.0, given: Given | None = None
) -> Sample:
    """`sample` as people would report it: with slips, closed follow-ups blank, and a share `missing` at random."""
    true = sample(diagnoser.network, count, rng, given)
    _make_broader_follow(diagnoser, true, rng)
    codes = np.empty((count, len(diagnoser.findings)), dtype=np.intp)
    reported = dict(zip(diagnoser.findings, codes.T, strict=True))
    for name, column in reported.items():
        column[:] = draw(diagnoser.reporting(name)[true.pop(name)], rng)
    codes[:] = diagnoser.coded_follow_ups.as_asked(codes)
    for column in reported.values():
        column[rng.random(count) < missing] = UNANSWERED
    return Sample(diagnoser, codes, {name: true[name] for name in diagnoser.diagnoses})


def sample_listed(diagnoser: Diagnoser, count: int, rng: np.random.Generator, given: Given | None = None) -> Ints:
    """Codes of records on a base of profiles, which list a few signs of their diagnosis and say nothing of the rest."""
    name = diagnoser.diagnoses[0]
    codes: NDArray[Any] = np.full((count, len(diagnoser.findings)), UNANSWERED, dtype=np.int8)  # a byte each, for HPO
    priors = diagnoser.priors[name]
    states = np.broadcast_to((given or {}).get(name, rng.choice(len(priors), count, p=priors / priors.sum())), count)
    for cases in chunks(count, max(1, _ENTRIES_AT_ONCE // len(diagnoser.findings))):
        chances, yes = diagnoser.signs(states[cases])
        chances /= np.maximum(chances.sum(axis=1, keepdims=True) / _SIGNS_LISTED, 1)
        codes[cases] = np.where(rng.random(chances.shape) < chances, yes, UNANSWERED)
    return codes


def _make_broader_follow(diagnoser: Diagnoser, true: dict[str, Ints], rng: np.random.Generator) -> None:
    """A broader finding is present with any narrower one, and otherwise as often as it takes to keep its frequency."""
    network, terms, hierarchy = diagnoser.network, diagnoser.follow_ups.terms, diagnoser.follow_ups.hierarchy

    def chance_absent(name: str) -> Floats:
        return rows_given(network, name, true, len(true[name]))[:, network[name].positions(terms[name].absent)].sum(1)

    for name in filter(hierarchy.children.get, reversed(hierarchy.order)):
        # The table of a follow-up holds given its opener, so it is drawn beneath that like any other follow-up.
        narrower = [child for child in hierarchy.children[name] if child not in diagnoser.gates]
        none = np.all([np.isin(true[c], network[c].positions(terms[c].absent)) for c in narrower], axis=0)
        chance_of_none = np.prod([chance_absent(child) for child in narrower], axis=0)
        absent = none & (rng.random(len(true[name])) * chance_of_none < chance_absent(name))
        true[name] = np.where(
            absent, *(network[name].index[own[0]] for own in (terms[name].absent, terms[name].present))
        )


def draw(distributions: Floats, rng: np.random.Generator) -> Ints:
    """One state from each row of (n, states)."""
    cumulative = distributions.cumsum(axis=1)
    # Scaling by the row's own total keeps rounding from ever choosing a last state of probability 0.
    return (cumulative[:, :-1] <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def _fixed(network: Network, name: str, states: int | Ints, count: int) -> Ints:
    column = np.broadcast_to(states, count).astype(np.intp)
    if ((column < 0) | (column >= len(network[name].states))).any():
        raise InputError(_("“{}” is given a position that is not one of its states.", name))
    return column
