"""Several causes at once: the step on 600 causes, the fallback's error, and the ranking of questions."""

from collections.abc import Iterator
from functools import partial
from statistics import mean, median
from unittest import mock

import numpy as np

from benchmarks.networks import noisy_or, syndromes
from benchmarks.timing import best_of, parser, print_table
from engine import Diagnoser
from engine.inference.causes.batches import CaseBatch
from engine.inference.causes.two_layers import ReportedOutcomes, TwoLayers
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.layout import ValueLayout
from engine.sampling import sample_cases

NEGATIVES = 10
SMALL = (150, 600, 4000)  # causes, findings and links: few enough to work out every gain exactly


def diagnoser_of(causes: int, findings: int, links: int) -> Diagnoser:
    _, network, diagnoses = noisy_or(np.random.default_rng(0), causes, findings, links)
    return Diagnoser(network, diagnoses, normal=dict.fromkeys(diagnoses, ("absent",)))


def patients(diagnoser: Diagnoser, count: int, positives: int) -> list[dict[str, str]]:
    """Sampled cases, of which some present findings and a few absent ones are known."""
    rng, cases = np.random.default_rng(positives), []
    while len(cases) < count:
        for codes in sample_cases(diagnoser, 5 * count, rng).codes:
            present, absent = (rng.permutation(np.flatnonzero(codes == code)) for code in (1, 0))
            if len(present) >= positives:
                known = {"present": present[:positives], "absent": absent[:NEGATIVES]}
                cases.append({diagnoser.findings[f]: value for value, findings in known.items() for f in findings})
    return cases[:count]


def chances(diagnoser: Diagnoser, case: dict[str, str]) -> np.ndarray:
    return np.array([posterior[1] for posterior in diagnoser.step(case).posteriors.values()])


def speed(diagnoser: Diagnoser, count: int, positives: int) -> list[object]:
    cases = patients(diagnoser, count, positives)
    works = (diagnoser.step, lambda case: diagnoser.step(case).gain_array, diagnoser.explanations)
    medians = [1e3 * median(best_of(partial(work, case), 2) for case in cases) for work in works]
    return [positives, f"{sum(not diagnoser.step(case).approximate for case in cases)} of {count}", *medians]


def fallback_error(diagnoser: Diagnoser, count: int, positives: int) -> list[object]:
    """The beam, forced on cases that the sweep can check."""
    errors = []
    for case in patients(diagnoser, count, positives):
        if not diagnoser.step(case).approximate:
            exact = chances(diagnoser, case)
            with mock.patch("engine.inference.causes.sweep.MAX_WORK", 0):
                errors.append(float(abs(chances(diagnoser, case) - exact).max()))
    return [positives, len(errors), median(errors), max(errors)]


def batch_error(count: int, explained: float, slip: float) -> list[object]:
    """A batch's approximation, forced on full records of a base small enough to be exact."""
    exact = Diagnoser(*syndromes(1, 18, explained)[1:], slip=slip)
    codes = sample_cases(exact, count, np.random.default_rng(0)).codes
    layout = ValueLayout(exact.network, exact.diagnoses)
    observation = exact._algorithm.observation
    batch = CaseBatch(ReportedOutcomes(TwoLayers(layout), observation), EvidenceBatch(layout, codes.astype(np.int32)))
    done = np.setdiff1d(np.arange(count), batch.approximately(np.arange(count)))
    errors = abs(batch.beliefs.posteriors - np.hstack(list(exact.batch_codes(codes).values()))).max(axis=1)[done]
    return ["explained" if explained else "noisy-OR", slip, len(done), *np.quantile(errors, [0.5, 0.99, 1]).tolist()]


def ranking(diagnoser: Diagnoser, count: int) -> Iterator[list[object]]:
    for positives in (2, 5, 10):
        cases, budgets = patients(diagnoser, count, positives), "engine.inference.causes.beliefs"
        with mock.patch(f"{budgets}.ALL_GAINS_WORK", np.inf):
            exact = [diagnoser.step(case).gain_array for case in cases]
        for label, limits in {"estimates alone": {"SHORTLIST_WORK": 0}, "with the shortlist": {}}.items():
            with mock.patch.multiple(budgets, ALL_GAINS_WORK=0, **limits):
                chosen = [diagnoser.step(case).gain_array.argmax() for case in cases]
            shares = [float(gains[best] / gains.max()) for gains, best in zip(exact, chosen, strict=True)]
            yield [
                positives,
                label,
                f"{sum(share > 1 - 1e-9 for share in shares)} of {count}",
                mean(shares),
                min(shares),
            ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--accuracy", action="store_true", help="leave out the timings")
    chosen = options.parse_args()
    count, sizes = (3, SMALL) if chosen.quick else (12, (600, 4000, 40_000))
    diagnoser, title = diagnoser_of(*sizes), "{:,} causes, {:,} findings, {:,} links".format(*sizes)
    if not chosen.accuracy:
        header = ["Positive findings", "Exact", "Posteriors, ms", "With gains, ms", "Explanations, ms"]
        print_table(header, (speed(diagnoser, count, n) for n in (5, 10, 15, 20, 25)), f"{title}: medians")
    header = ["Positive findings", "Cases", "Largest error in a case: median", "Worst"]
    print_table(
        header,
        (fallback_error(diagnoser, count, n) for n in ((20,) if chosen.quick else (20, 30))),
        "The fallback against the sweep",
    )
    header = ["Tables", "Slip", "Cases", "Largest error in a case: median", "99th percentile", "Worst"]
    print_table(header, (batch_error(40 * count, *kind) for kind in ((1, 0.0), (0, 0.08))), "Batches on 18 causes")
    header = ["Positive findings", "Gains", "Best question first", "Share of the best gain: mean", "Worst"]
    print_table(header, ranking(diagnoser_of(*SMALL), count), "The first question against exact gains, on 150 causes")


if __name__ == "__main__":
    main()
