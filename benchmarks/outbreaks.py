"""How soon outbreaks are seen, beside EARS C2 and the paper's signal, and how often quiet streams raise an alert."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.comparators import ears_c2, mean_posterior_signal
from benchmarks.streams import HISTORY, Days, a_year, episodes, matching_threshold, raised
from benchmarks.timing import parser, print_table
from benchmarks.worlds import World, clinic_world, patient_world
from engine.arrays import Bools, Floats
from engine.outbreaks.tallies import CASES, PRIOR, RECORDS
from engine.outbreaks.thresholds import Thresholds

VOLUME = 300  # records a day
LENGTH = 28  # days of an outbreak; one that is missed counts as seen on the day after
SHAPES = {"slow": np.arange(1.0, LENGTH + 1), "sudden": np.full(LENGTH, 20.0)}  # further cases a day
WINDOWS = (1, 3, 7, 14)  # of the paper's signal
YEAR = HISTORY + 365


def first_day(alarms: Bools) -> Floats:
    """The day of the outbreak, counted from 1, that has the first alarm: (runs, …, days) -> (runs, …)."""
    during = alarms[..., -LENGTH:]
    return np.where(during.any(axis=-1), during.argmax(axis=-1) + 1.0, LENGTH + 1)


def c2_scores(days: Days) -> Floats:
    return ears_c2(days.symptoms.transpose(0, 2, 1))


def paper_scores(days: Days, window: int) -> Floats:
    cases, priors, records = (days.tallies[:, :, part, :-1].transpose(0, 2, 1) for part in (CASES, PRIOR, RECORDS))
    return mean_posterior_signal(cases, priors, records, window)


class Rivals:
    """Set on quiet streams to raise as many false alerts as ours did there.

    C2 spends them all on one symptom. The paper's signal watches every cause, as ours does, each against its own mean
    and deviation on the quiet streams. The symptom and the window that turn out best are the ones reported.
    """

    def __init__(self, quiet: Days, per_year: float) -> None:
        self.c2 = np.array([matching_threshold(each, per_year) for each in c2_scores(quiet).transpose(1, 0, 2)])
        self.paper = {}
        for window in WINDOWS:
            scores = paper_scores(quiet, window)
            mean, deviation = (f(scores[..., HISTORY:], axis=(0, 2))[:, None] for f in (np.mean, np.std))
            self.paper[window] = mean + deviation * matching_threshold((scores - mean) / deviation, per_year)

    def delays(self, days: Days, cause: int) -> tuple[Floats, Floats]:
        c2 = first_day(c2_scores(days) > self.c2[:, None]).T
        paper = [first_day(paper_scores(days, window) > limit)[:, cause] for window, limit in self.paper.items()]
        return min(c2, key=np.mean), min(paper, key=np.mean)


def delays(name: str, world: World, per_year: float, runs: int, rng: np.random.Generator) -> Iterator[list[object]]:
    scorer = world.scorer
    thresholds = Thresholds(scorer, per_year)
    quiet = world.quiet.days(np.full((runs, YEAR), VOLUME), rng)
    measured = a_year(raised(episodes(scorer, thresholds, quiet.tallies), YEAR))
    rivals = Rivals(quiet, measured)
    for shape, extra in SHAPES.items():
        results, others = [], []
        rates = np.tile(np.append(np.zeros(HISTORY), extra), (2 * runs // len(world.outbreaks), 1))
        for cause, pool in world.outbreaks.items():
            days = world.quiet.days(np.full(rates.shape, VOLUME), rng) + pool.days(rates, rng)
            found = episodes(scorer, thresholds, days.tallies)
            results.append([first_day(raised(found, rates.shape[1], cause) > 0), *rivals.delays(days, cause)])
            others.append(raised(found, rates.shape[1])[:, HISTORY:].sum(axis=1).mean())
        ours, c2, paper = np.concatenate(results, axis=1)
        cells = [f"{each.mean():.1f} ({np.mean(each > LENGTH):.0%})" for each in (ours, c2, paper)]
        yield [name, per_year, measured, shape, *cells, ours.mean() / c2.mean(), float(np.mean(others))]


def false_alarms(worlds: dict[str, World], runs: int, rng: np.random.Generator) -> Iterator[list[object]]:
    day = np.arange(YEAR)
    volumes: dict[str, Callable[[], Floats]] = {
        "300 a day": lambda: np.full(YEAR, 300.0),
        "3,000 a day": lambda: np.full(YEAR, 3000.0),
        "20 a day": lambda: np.full(YEAR, 20.0),
        "1 a day": lambda: np.ones(YEAR),
        "300, with a weekly pattern and ±20% noise": lambda: (
            300 * np.array([1.4, 1.1, 1, 1, 1, 0.5, 0.3])[day % 7] * rng.gamma(25, 1 / 25, YEAR)
        ),
        "300, closed at weekends and silent for 3 weeks": lambda: 300.0 * (day % 7 < 5) * (abs(day - 200) > 10),
        "300, doubling on one day": lambda: np.where(day < 200, 300.0, 600.0),
        "6, and then 300": lambda: np.where(day < 200, 6.0, 300.0),
    }
    thresholds = {name: Thresholds(world.scorer, 1.0) for name, world in worlds.items()}
    for label, volume in volumes.items():
        cells = []
        for name, world in worlds.items():
            quiet = world.quiet.days(np.stack([volume() for _ in range(runs)]), rng)
            alerts = raised(episodes(world.scorer, thresholds[name], quiet.tallies), YEAR)
            cells.append(f"{a_year(alerts):.2f} ({alerts[:, :HISTORY].sum() / runs:.2f})")
        yield [label, *cells]


def new_sources(worlds: dict[str, World], runs: int, rng: np.random.Generator) -> Iterator[list[object]]:
    """A second source joins one of 100 records a day. Its further cases are of each outbreak's cause in turn."""
    day = np.arange(HISTORY + LENGTH)
    joined, two_days = 1.0 * (day >= HISTORY), 1.0 * np.isin(day, (HISTORY, HISTORY + 1))
    joiners = {  # its ordinary records, and its further cases, a day
        "None": (0 * joined, 0 * joined),
        "10 ordinary records a day": (10 * joined, 0 * joined),
        "100 ordinary records a day": (100 * joined, 0 * joined),
        "1,000 ordinary records a day": (1000 * joined, 0 * joined),
        "100 a day, and 3 more of one cause": (100 * joined, 3 * joined),
        "24 cases of one cause on each of two days": (0 * joined, 24 * two_days),
        "The same, among 30 ordinary records a day": (30 * joined, 24 * two_days),
    }
    thresholds = {name: Thresholds(world.scorer, 1.0) for name, world in worlds.items()}
    for label, (ordinary, further) in joiners.items():
        cells = []
        for name, world in worlds.items():
            alerted, shape = [], (2 * runs // len(world.outbreaks), 1)
            for pool in world.outbreaks.values():
                old = world.quiet.days(np.tile(np.full(len(day), 100.0), shape), rng)
                new = world.quiet.days(np.tile(ordinary, shape), rng) + pool.days(np.tile(further, shape), rng)
                found = episodes(world.scorer, thresholds[name], np.stack([old.tallies, new.tallies], axis=2))
                alerted.append(raised(found, len(day))[:, HISTORY:].any(axis=1))
            cells.append(f"{np.mean(alerted):.0%}")
        yield [label, *cells]


def main() -> None:
    options = parser(__doc__).parse_args()
    runs, rng = 20 if options.quick else 100, np.random.default_rng(1 if options.quick else 2024)
    worlds = {
        "true model": clinic_world(rng),
        "priors off by 2": clinic_world(rng, wrong_priors=True),
        "all numbers perturbed": clinic_world(rng, wrong_priors=True, wrong_tables=True),
        "real patients": patient_world(rng),
    }
    settings = [(name, 1.0) for name in worlds] + [("true model", 3.65)]
    print_table(
        ["Model", "Set rate", "Measured", "Outbreak", "Ours", "EARS C2", "Paper", "Ours / C2", "Alerts raised"],
        (row for name, rate in settings for row in delays(name, worlds[name], rate, runs, rng)),
        "Mean day of the first alert (and outbreaks missed), at the same false alarms a year",
    )
    print_table(
        ["Quiet stream", *worlds],
        false_alarms(worlds, runs, rng),
        "False alarms a year with 1 set (and in the first eight weeks, which have no history)",
    )
    print_table(
        ["New source", *worlds],
        new_sources(worlds, runs, np.random.default_rng(2025)),
        "Streams with an alert in its first four weeks",
    )


if __name__ == "__main__":
    main()
