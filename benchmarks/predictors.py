"""How often a planted predictor is found, how often one is invented, and the error of the estimated prevalence."""

from collections.abc import Iterator

import numpy as np

from benchmarks.timing import parser, print_table
from benchmarks.worlds import CAUSES, SPRING, clinic_diagnoser, clinic_world
from engine.arrays import Floats
from engine.outbreaks.generator import Curve, Scenario, StateCurve, Stream, generate
from engine.outbreaks.predictors import Candidates
from engine.outbreaks.prevalence import fitted_posteriors
from engine.outbreaks.rules import Condition
from engine.outbreaks.scoring import Patterns, Scorer

TRUTH = clinic_diagnoser()
PLANTED = Condition("event", "=", "yes")
SIZES = [2] * 10 + [3, 3, 4, 4, 5, 6, 8, 12, 20, 80]  # the values of each of the 20 irrelevant attributes


def records(count: int, cause: str, cases: float, rng: np.random.Generator) -> Stream:
    outbreak = StateCurve(cause, "present", Curve(((0, cases),)))
    context = {name: np.array([state]) for name, state in SPRING.items()}
    return generate(TRUTH, Scenario(Curve(((0, count),)), outbreaks=(outbreak,), context=context), np.arange(1), rng)


def estimates(scorer: Scorer, stream: Stream) -> tuple[Floats, Floats]:
    """Each record's posteriors under the fitted priors, and under the model's own."""
    codes, rows, counts = np.unique(stream.codes, axis=0, return_inverse=True, return_counts=True)
    patterns = Patterns(codes, {})
    scored = scorer.score(patterns)
    fitted = fitted_posteriors(scorer, patterns, scored, counts.astype(float))
    return np.column_stack([fitted.column(at) for at in range(len(scorer.causes))])[rows], scored.posteriors[rows]


def conditions_found(scorer: Scorer, cause: str, cases: int, planted: bool, rng: np.random.Generator) -> set[Condition]:
    """In 1,500 records and an outbreak. If planted, 80% of its cases were at the event, and 5% of others."""
    stream = records(1500, cause, cases, rng)
    count = len(stream.days)
    columns = {f"a{n}": rng.choice(size, count, p=rng.dirichlet(np.full(size, 3))) for n, size in enumerate(SIZES)}
    columns["event"] = np.where(rng.random(count) < np.where(stream.extra & planted, 0.8, 0.05), "yes", "no")
    rows = zip(*(column.astype(str).tolist() for column in columns.values()), strict=True)
    candidates = Candidates([dict(zip(columns, row, strict=True)) for row in rows])
    return {rule.condition for rule in candidates.rules(estimates(scorer, stream)[0][:, CAUSES.index(cause)], rng)}


def predictors(scorers: dict[str, Scorer], runs: int, rng: np.random.Generator) -> Iterator[list[object]]:
    for name, scorer in scorers.items():
        for cause, cases in (("Salmonellosis", 15), ("Salmonellosis", 40), ("Flu", 40)):
            planted = [conditions_found(scorer, cause, cases, True, rng) for _ in range(runs)]
            none = [conditions_found(scorer, cause, cases, False, rng) for _ in range(runs)]
            shares = [PLANTED in found for found in planted], [found > {PLANTED} for found in planted], map(bool, none)
            yield [name, f"{cases} of {cause}", *(f"{np.mean(list(share)):.1%}" for share in shares)]


def errors(scorers: dict[str, Scorer], runs: int, rng: np.random.Generator) -> Iterator[list[object]]:
    for name, scorer in scorers.items():
        for count, share in ((1000, 0.0), (10_000, 0.0), (10_000, 0.1)):
            misses = []
            for _ in range(runs):
                stream = records(count, "Salmonellosis", share * count, rng)
                truth = np.array([np.mean(stream.truth[cause] == 0) for cause in CAUSES])
                misses.append([estimate.mean(axis=0) - truth for estimate in estimates(scorer, stream)])
            fitted, mean = np.sqrt(np.mean(np.square(misses), axis=(0, 2)))
            yield [name, count, f"{share:.0%}", f"{fitted:.4f}", f"{mean:.4f}"]


def main() -> None:
    options = parser(__doc__).parse_args()
    runs, rng = 10 if options.quick else 100, np.random.default_rng(1 if options.quick else 2024)
    scorers = {
        "true model": Scorer(TRUTH),
        "priors off by 2": clinic_world(rng, wrong_priors=True).scorer,
        "all numbers perturbed": clinic_world(rng, wrong_priors=True, wrong_tables=True).scorer,
    }
    both_ends = {name: scorers[name] for name in ("true model", "all numbers perturbed")}
    header = ["Model", "Outbreak cases", "Planted one found", "A wrong one beside it", "Invented without one"]
    print_table(header, predictors(both_ends, runs, rng), f"Predictors among 20 irrelevant attributes, {runs} runs")
    header = ["Model", "Records", "Outbreak", "EM", "Mean posterior (paper)"]
    print_table(
        header, errors(scorers, runs // 10, np.random.default_rng(7)), "RMSE of the prevalence, over all causes"
    )


if __name__ == "__main__":
    main()
