"""10,000 cases with 30% of the answers missing, from names to posteriors, against pyAgrum's quicker engine.

Answers slip, as they do by default, and pyAgrum is given the same likelihoods, ready made. As it takes cases one by
one, its time is measured on up to a few hundred and scaled up. Our first batch includes making its plan.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np

from benchmarks import networks, peer
from benchmarks.timing import best_of, parser, print_table
from engine import Diagnoser
from engine.sampling import sample_cases

_PEER_SECONDS = 1.0  # for each run of pyAgrum
_LONG_SECONDS = 3.0  # a batch that takes longer is repeated only once

HEADER = [
    "Network",
    "First batch, ms",
    "Later, ms",
    "pyAgrum, ms",
    "Times faster, first",
    "Later",
    "Largest difference",
]


def rows(subjects: Iterable[networks.Subject], quick: bool, slip: float) -> Iterator[list[object]]:
    count, most_shared = (300, 20) if quick else (10_000, 300)
    ratios = []
    for name, network, diagnoses in subjects:
        diagnoser, net = Diagnoser(network, diagnoses, slip=slip), peer.bayes_net(network)
        cases = sample_cases(diagnoser, count, np.random.default_rng(0), missing=0.3).answers()
        first = best_of(partial(diagnoser.batch, cases), 1)
        later = best_of(partial(diagnoser.batch, cases), 1 if first > _LONG_SECONDS else 3)
        coded = partial(peer.likelihoods_of, diagnoser) if slip else partial(peer.evidence_of, network)
        evidence = [coded(case) for case in cases[:most_shared]]
        run = partial(peer.batch, net, diagnoses)
        trials = {engine: best_of(partial(run, evidence[:3], engine), 1) / 3 for engine in peer.ENGINES}
        shared = evidence[: max(10, int(_PEER_SECONDS / min(trials.values())))]
        engines = [engine for engine in trials if trials[engine] <= peer.HOPELESS * min(trials.values())]
        theirs = min(best_of(partial(run, shared, engine), 2) for engine in engines) * count / len(shared)
        gap = abs(np.hstack(list(diagnoser.batch(cases[: len(shared)]).values())) - run(shared, engines[0])).max()
        ratios.append((theirs / first, theirs / later))
        yield [name, 1e3 * first, 1e3 * later, 1e3 * theirs, *ratios[-1], float(gap)]
    if ratios:
        yield ["Geometric mean", "", "", "", *map(geometric_mean, zip(*ratios, strict=True)), ""]


def main() -> None:
    import scipy.sparse  # noqa: F401  The engine loads it on first use, which is not part of any one batch.

    arguments = parser(__doc__)
    arguments.add_argument("--slip", type=float, default=0.08)
    options = networks.options(arguments)
    for title, subjects in networks.groups(options):
        print_table(HEADER, rows(subjects, options.quick, options.slip), f"Batch: {title}")


if __name__ == "__main__":
    main()
