"""False alarms on generated bases of many causes, with 1 a year set."""

from datetime import timedelta

import numpy as np

from benchmarks.networks import syndromes
from benchmarks.streams import HISTORY, MONDAY, a_year, raised
from benchmarks.timing import parser, print_table
from engine import Diagnoser
from engine.arrays import UNANSWERED, chunks
from engine.outbreaks import Monitor, Patterns, Scorer, Thresholds
from engine.outbreaks.tallies import tally
from engine.sampling import sample_cases

DAYS = HISTORY + 365


def scorer_of(seed: int, causes: int, explained: float) -> Scorer:
    _, network, diagnoses = syndromes(seed, causes, explained)
    return Scorer(Diagnoser(network, diagnoses, normal=dict.fromkeys(diagnoses, ("absent",))))


def quiet_records(scorer: Scorer, count: int, blanks: str, rng: np.random.Generator) -> np.ndarray:
    """What the detector counts of each, and its priors: (2, records, causes + 1)."""
    parts = []
    for rows in chunks(count, scorer.chunk):
        codes = sample_cases(scorer.diagnoser, rows.stop - rows.start, rng).codes
        scored = scorer.score(Patterns(np.where(codes == 0, UNANSWERED, codes) if blanks == "unknown" else codes, {}))
        parts.append([scored.watched, scored.watched_priors])
    return np.concatenate(parts, axis=1, dtype=np.float32)


def rates(scorer: Scorer, thresholds: Thresholds, records: np.ndarray, volume: float, runs: int) -> str:
    """Alerts a year, and in brackets those of the first eight weeks."""
    rng, monitor = np.random.default_rng(0), Monitor((runs, 1, records.shape[2]), thresholds, scorer.misattribution)
    for day in range(DAYS):
        drawn = (records[:, rng.integers(records.shape[1], size=count)] for count in rng.poisson(volume, runs))
        tallies = np.array([tally(watched, priors, np.ones(len(watched))) for watched, priors in drawn])
        monitor.advance(MONDAY + timedelta(days=day), tallies[:, None])
    alerts = raised(monitor.episodes, DAYS)
    return f"{a_year(alerts):.2f} ({alerts[:, :HISTORY].sum() / runs:.2f})"


def measured(seed: int, causes: int, explained: float, blanks: str, pool: int, runs: int) -> list[object]:
    scorer = scorer_of(seed, causes, explained)
    records, thresholds = quiet_records(scorer, pool, blanks, np.random.default_rng(seed + 1)), Thresholds(scorer, 1.0)
    cells = [rates(scorer, thresholds, records, volume, runs) for volume in (3, 30)]
    return [causes, "explained" if explained else "noisy-OR", blanks, *cells]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seed", type=int, default=1, help="generates the bases")
    chosen = options.parse_args()
    bases = [(8, 0, "normal"), (60, 0, "normal"), (600, 0, "normal"), (60, 1, "normal"), (60, 0, "unknown")]
    pool, runs = (1000, 2) if chosen.quick else (20_000, 30)
    rows = (measured(chosen.seed, *base, pool, runs) for base in (bases[:1] if chosen.quick else bases))
    print_table(["Causes", "Tables", "Blanks", "3 a day", "30 a day"], rows, f"{runs} quiet years a cell")


if __name__ == "__main__":
    main()
