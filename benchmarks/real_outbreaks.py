"""Real weekly counts replayed as records that all have one cause, beside EARS C2 on the same counts."""

import csv
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from benchmarks.comparators import ears_c2
from benchmarks.streams import MONDAY, episodes, onsets, raised
from benchmarks.timing import parser, print_table, reference_data
from engine import Diagnoser, FullTable, Network, Variable
from engine.arrays import Bools, Floats, Ints
from engine.outbreaks.constants import QUIET_WEEKS
from engine.outbreaks.scoring import Patterns, Scorer
from engine.outbreaks.thresholds import DAYS_A_YEAR, Thresholds

WEEKS_A_YEAR = DAYS_A_YEAR / 7
NEWPORT = date(2011, 10, 31)  # the first week of the outbreak
SPREADS = 20  # of the weekly counts over their days; the latest first alert is given, and the mean of the earlier ones
C2_USUAL = 3.0  # the threshold that EARS is published with


class Replay:
    """A base of one laboratory test, which is positive in every record. Its other diagnosis may be no cause at all."""

    def __init__(self, single_cause: bool = False) -> None:
        diagnosis = Variable("diagnosis", ("infection", "other"), (), FullTable(np.array([0.5, 0.5])))
        test = Variable("test", ("yes", "no"), ("diagnosis",), FullTable(np.array([[0.99, 0.01], [0.01, 0.99]])))
        normal = {"diagnosis": ("other",)} if single_cause else {}
        self.scorer = Scorer(Diagnoser(Network([diagnosis, test]), ["diagnosis"], normal=normal))
        self.thresholds = Thresholds(self.scorer, 1.0)
        self.record = self.scorer.score(Patterns(np.array([[0]]), {})).tally(np.array([0]), np.ones(1))

    def alerts(self, counts: Floats) -> Bools:
        """The weeks that raise an alert."""
        [found] = episodes(self.scorer, self.thresholds, counts[None, :, None, None] * self.record, step=7)
        return np.isin(np.arange(len(counts)), [(episode.raised - MONDAY).days // 7 for episode in found])

    def alerts_by_day(self, counts: Floats, rng: np.random.Generator) -> Ints:
        """How many each week raises once its cases are spread over its days at random. Both are (runs, weeks)."""
        days = rng.multinomial(counts.astype(np.intp), np.full(7, 1 / 7)).reshape(len(counts), -1)
        found = episodes(self.scorer, self.thresholds, days[..., None, None] * self.record)
        return np.asarray(raised(found, days.shape[1]).reshape(*counts.shape, 7).sum(axis=2))


def c2_alerts(counts: Floats, threshold: float) -> Bools:
    return onsets(ears_c2(counts) > threshold, QUIET_WEEKS)


def read(name: str) -> list[dict[str, str]]:
    with (reference_data() / "surveillance" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def newport_counts() -> tuple[Floats, int]:
    """Each week's, and the outbreak's first week among them."""
    rows = read("salmonella_newport_weekly.csv")
    weeks = [date.fromisoformat(row.pop("week_start")) for row in rows]
    return np.array([sum(map(float, row.values())) for row in rows]), weeks.index(NEWPORT)


def newport(replay: Replay) -> Iterator[list[object]]:
    counts, onset = newport_counts()

    def row(name: str, alerts: Bools | Ints) -> list[object]:
        runs = np.atleast_2d(alerts) > 0
        first, earlier = int(runs[:, onset:].argmax(axis=1).max()), float(runs[:, :onset].sum(axis=1).mean())
        return [name, NEWPORT + timedelta(weeks=first), earlier, earlier / onset * WEEKS_A_YEAR]

    yield row("Ours", replay.alerts(counts))
    single, spread = Replay(single_cause=True), np.tile(counts, (SPREADS, 1))
    yield row("Ours, with a single cause", single.alerts(counts))
    for name, each in (("Ours, by day", replay), ("Ours, by day, with a single cause", single)):
        yield row(name, each.alerts_by_day(spread, np.random.default_rng(2026)))
    yield row("EARS C2", c2_alerts(counts, C2_USUAL))


def scored(alerts: Bools, labelled: Bools) -> tuple[int | None, int]:
    """Weeks from the labelled start to the first alert within it, and the alerts outside it."""
    during = np.flatnonzero(alerts[labelled])
    return (int(during[0]) if len(during) else None), int(alerts[~labelled].sum())


def labelled_series(replay: Replay) -> Iterator[list[object]]:
    series: dict[str, list[tuple[float, bool]]] = {}
    for row in read("rki_labelled_weekly.csv"):
        series.setdefault(row["series"], []).append((float(row["cases"]), row["outbreak"] == "1"))
    counts = [np.array([count for count, _ in weeks]) for weeks in series.values()]
    labels = [np.array([label for _, label in weeks]) for weeks in series.values()]

    def c2(threshold: float) -> list[tuple[int | None, int]]:
        return [scored(c2_alerts(each, threshold), label) for each, label in zip(counts, labels, strict=True)]

    ours = [scored(replay.alerts(each), label) for each, label in zip(counts, labels, strict=True)]
    allowed = sum(outside for _, outside in ours)
    matched = next(limit for limit in np.arange(2, 200, 0.1) if sum(outside for _, outside in c2(limit)) <= allowed)
    results = [ours, c2(matched), c2(C2_USUAL)]
    for name, *each in zip(series, *results, strict=True):
        yield [name, *(f"{'missed' if delay is None else delay} ({outside})" for delay, outside in each)]
    years = sum((~label).sum() for label in labels) / WEEKS_A_YEAR
    yield ["Found", *(f"{sum(delay is not None for delay, _ in each)} of {len(each)}" for each in results)]
    yield ["Alerts a year outside them", *(float(sum(outside for _, outside in each) / years) for each in results)]


def main() -> None:
    parser(__doc__).parse_args()
    replay = Replay()
    header = ["Detector", "First alert", "Earlier alerts", "A year"]
    print_table(header, newport(replay), "Salmonella Newport, Germany, with 1 false alarm a year set")
    header = ["Series", "Ours", "EARS C2, as many false alerts", f"EARS C2, threshold {C2_USUAL:g}"]
    print_table(
        header, labelled_series(replay), "RKI series: weeks to the first alert (and alerts outside the outbreak)"
    )


if __name__ == "__main__":
    main()
