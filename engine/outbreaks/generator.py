"""The paper's generator: records sampled from a network, with curves over time for volume and for any state."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy

from engine.arrays import Bools, Floats, Ints, normalised
from engine.errors import InputError
from engine.inference import Diagnoser
from engine.messages import message as _
from engine.model import Network
from engine.sampling import draw, sample, sample_cases


@dataclass(frozen=True)
class Curve:
    """Cubic Bézier pieces through (day, value) points, with handles set so that the curve never overshoots them."""

    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        if not self.points or not np.isfinite(self.points).all() or np.min(self.points) < 0:
            raise InputError(_("A curve needs at least one point, and no number in it may be negative."))
        if (np.diff([day for day, _level in self.points]) <= 0).any():
            raise InputError(_("The days of a curve must rise from each point to the next. Put them in order."))

    @property
    def peak(self) -> float:
        return max(value for _, value in self.points)

    def __call__(self, days: Ints) -> Floats:
        """Beyond its points, a curve stays at the nearest one."""
        known, values = np.transpose(self.points)
        if len(known) == 1:
            return np.full(len(days), values[0])
        return np.maximum(0.0, scipy.interpolate.PchipInterpolator(known, values)(np.clip(days, known[0], known[-1])))

    def covers(self, days: Ints) -> Bools:
        return (days >= self.points[0][0]) & (days <= self.points[-1][0])


@dataclass(frozen=True)
class StateCurve:
    """A curve for one state of any variable. It acts only from its first point to its last."""

    variable: str
    state: str
    curve: Curve


@dataclass(frozen=True)
class Scenario:
    volume: Curve  # ordinary records a day
    week: tuple[float, ...] = (1.0,) * 7  # a factor on the volume, from day 0 on
    probabilities: tuple[StateCurve, ...] = ()  # the state's probability in ordinary records
    outbreaks: tuple[StateCurve, ...] = ()  # further records a day that have the state
    context: Mapping[str, Ints] = field(default_factory=dict)  # a variable's state on each day

    def rates(self, days: Ints) -> Floats:
        """The records to expect, ordinary ones first: (days, 1 + outbreaks)."""
        ordinary = self.volume(days) * np.array(self.week)[days % 7]
        return np.column_stack([ordinary, *(each.curve(days) * each.curve.covers(days) for each in self.outbreaks)])


@dataclass(frozen=True)
class Stream:
    days: Ints  # (records,), ascending
    codes: Ints  # (records, findings)
    truth: Mapping[str, Ints]  # the state of each diagnosis variable
    extra: Bools  # which records belong to an outbreak


def generate(diagnoser: Diagnoser, scenario: Scenario, days: Ints, rng: np.random.Generator) -> Stream:
    """Records for `days`, which are ascending and count from the scenario's day 0. Their numbers are Poisson."""
    counts = rng.poisson(scenario.rates(days))
    day, origin = (np.repeat(axis.ravel(), counts.ravel()) for axis in np.indices(counts.shape))
    day, network = days[day], diagnoser.network

    fixed = {name: states[day] for name, states in scenario.context.items()}
    changes = [(each, np.where(each.curve.covers(day), each.curve(day), np.nan)) for each in scenario.probabilities]
    changes += [(each, np.where(origin == at, 1.0, np.nan)) for at, each in enumerate(scenario.outbreaks, start=1)]
    drawn = sample(network, len(day), rng, fixed)
    for change, probabilities in sorted(changes, key=lambda pair: network.order.index(pair[0].variable)):
        fixed[change.variable] = _redrawn(network, drawn, change, probabilities, rng)
        stale = _descendants(network, change.variable)
        drawn = sample(network, len(day), rng, {name: drawn[name] for name in drawn if name not in stale} | fixed)
    reported = sample_cases(diagnoser, len(day), rng, given=drawn)
    return Stream(day, reported.codes, reported.truth, origin > 0)


def _redrawn(
    network: Network, drawn: Mapping[str, Ints], change: StateCurve, probabilities: Floats, rng: np.random.Generator
) -> Ints:
    """A variable's states, drawn again wherever `probabilities` is not NaN. The other states keep their proportions."""
    variable, rows = network[change.variable], np.flatnonzero(~np.isnan(probabilities))
    parents = np.array([drawn[parent][rows] for parent in variable.parents], dtype=np.intp)
    table = variable.table.rows(
        parents.reshape(len(variable.parents), len(rows)).T, network.parent_sizes(variable.name)
    )
    chosen = np.arange(len(variable.states)) == variable.index[change.state]
    table = normalised((table + 1e-12) * ~chosen) * (1 - probabilities[rows, None]) + chosen * probabilities[rows, None]
    states = np.array(drawn[variable.name])
    states[rows] = draw(table, rng)
    return states


def _descendants(network: Network, name: str) -> set[str]:
    found = {name}
    for other in network.order:
        if not found.isdisjoint(network[other].parents):
            found.add(other)
    return found
