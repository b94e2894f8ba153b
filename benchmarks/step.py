"""One step (the posteriors, and the gain of every unanswered finding) against pyAgrum's quickest method.

There are no slips, which suits pyAgrum: it prunes the network by answers that are certain.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np

from benchmarks import networks, peer
from benchmarks.timing import best_of, parser, print_table
from engine import Diagnoser

HEADER = ["Network", "Answers", "Telltale, ms", "pyAgrum, ms", "Times faster", "Largest difference", "pyAgrum's best"]


def steps(diagnoser: Diagnoser, cases: list[dict[str, str]]) -> list[object]:
    return [(step.posteriors, step.gain_array) for step in map(diagnoser.step, cases)]


def peer_steps(rival: peer.Peer, evidence: list[dict[str, int]]) -> list[peer.Result]:
    return list(map(rival.step, evidence))


def difference(diagnoser: Diagnoser, answers: dict[str, str], rival: peer.Peer) -> float:
    step, (posteriors, gains) = diagnoser.step(answers), rival.step(peer.evidence_of(diagnoser.network, answers))
    gaps = [abs(step.posteriors[name] - posteriors[name]).max() for name in posteriors]
    return float(max(gaps + [abs(step.gains[name] - gains[name]) for name in gains]))


def rows(subjects: Iterable[networks.Subject], quick: bool) -> Iterator[list[object]]:
    ratios = []
    for name, network, diagnoses in subjects:
        diagnoser, net = Diagnoser(network, diagnoses), peer.bayes_net(network)
        brief = quick or name in networks.LARGE
        for answered in (5, 15):
            cases = networks.interviews(diagnoser, 2 if brief else 8, answered, np.random.default_rng(answered))
            evidence = [peer.evidence_of(network, case) for case in cases]
            contenders = peer.contenders(net, diagnoses, evidence)
            timed = {rival: best_of(partial(peer_steps, rival, evidence), 1 if brief else 3) for rival in contenders}
            best = min(timed, key=timed.__getitem__)
            ours = best_of(partial(steps, diagnoser, cases), 2 if brief else 10)
            ratios.append(timed[best] / ours)
            gap = max(difference(diagnoser, case, best) for case in cases)
            yield [name, answered, 1e3 * ours / len(cases), 1e3 * timed[best] / len(cases), ratios[-1], gap, best.name]
    if ratios:
        yield ["Geometric mean", "", "", "", geometric_mean(ratios), "", ""]


def main() -> None:
    options = networks.options(parser(__doc__))
    for title, subjects in networks.groups(options):
        print_table(HEADER, rows(subjects, options.quick), f"Step: {title}")


if __name__ == "__main__":
    main()
