"""Drawing cases from a network."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import UNANSWERED, Floats, Ints, chunks
from engine.errors import InputError
from engine.inference import Diagnoser
from engine.messages import message as _
from engine.model import Network

_ENTRIES_AT_ONCE = 1_000_000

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
    """Each variable's true state in `count` cases.

    `given` sets variables by intervention: their descendants follow, and their ancestors do not.
    """
    drawn = {name: _fixed(network, name, states, count) for name, states in (given or {}).items()}
    for name in network.order:
        if name not in drawn:
            variable = network[name]
            parents = np.array([drawn[parent] for parent in variable.parents], dtype=np.intp)
            drawn[name] = _drawn_given(network, name, parents.reshape(len(variable.parents), count).T, rng)
    return {variable.name: drawn[variable.name] for variable in network}


def sample_cases(
    diagnoser: Diagnoser, count: int, rng: np.random.Generator, *, missing: float = 0.0, given: Given | None = None
) -> Sample:
    """Cases as people would report them: with slips, with closed follow-ups blank, and a share `missing` at random."""
    true = sample(diagnoser.network, count, rng, given)
    codes = np.empty((count, len(diagnoser.findings)), dtype=np.intp)
    reported = dict(zip(diagnoser.findings, codes.T, strict=True))
    for name, column in reported.items():
        column[:] = draw(diagnoser.reporting(name)[true.pop(name)], rng)
    codes[:] = diagnoser.coded_follow_ups.as_asked(codes)
    for column in reported.values():
        column[rng.random(count) < missing] = UNANSWERED
    return Sample(diagnoser, codes, {name: true[name] for name in diagnoser.diagnoses})


def draw(distributions: Floats, rng: np.random.Generator) -> Ints:
    """One state from each row of (n, states)."""
    cumulative = distributions.cumsum(axis=1)
    # Scaling by the row's own total keeps rounding from ever choosing a last state of probability 0.
    return (cumulative[:, :-1] <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def _drawn_given(network: Network, name: str, parents: Ints, rng: np.random.Generator) -> Ints:
    variable, states = network[name], np.empty(len(parents), dtype=np.intp)
    for cases in chunks(len(parents), max(1, _ENTRIES_AT_ONCE // len(variable.states))):
        states[cases] = draw(variable.table.rows(parents[cases], network.parent_sizes(name)), rng)
    return states


def _fixed(network: Network, name: str, states: int | Ints, count: int) -> Ints:
    column = np.broadcast_to(states, count).astype(np.intp)
    if ((column < 0) | (column >= len(network[name].states))).any():
        raise InputError(_("“{}” is given a position that is not one of its states.", name))
    return column
