"""One step (the posteriors, and the gain of every unanswered finding) against pyAgrum's quickest method.

By default there are no slips, which suits pyAgrum: it prunes the network by answers that are certain. With `--slip` it
is given the same likelihoods, but is spared working the slips into the gains, so only the posteriors are compared.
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


def peer_steps(rival: peer.Peer, evidence: list[peer.Evidence]) -> list[peer.Result]:
    return list(map(rival.step, evidence))


def peer_evidence(diagnoser: Diagnoser, answers: dict[str, str]) -> peer.Evidence:
    return peer.likelihoods_of(diagnoser, answers) if diagnoser.slip else peer.evidence_of(diagnoser.network, answers)


def difference(diagnoser: Diagnoser, answers: dict[str, str], rival: peer.Peer) -> float:
    step, (posteriors, gains) = diagnoser.step(answers), rival.step(peer_evidence(diagnoser, answers))
    gaps = [abs(step.posteriors[name] - posteriors[name]).max() for name in posteriors]
    if not diagnoser.slip:
        gaps += [abs(step.gains[name] - gains[name]) for name in gains]
    return float(max(gaps))


def rows(subjects: Iterable[networks.Subject], quick: bool, slip: float) -> Iterator[list[object]]:
    ratios = []
    for name, network, diagnoses in subjects:
        diagnoser, net = Diagnoser(network, diagnoses, slip=slip), peer.bayes_net(network)
        brief = quick or name in networks.LARGE
        for answered in (5, 15):
            cases = networks.interviews(diagnoser, 2 if brief else 8, answered, np.random.default_rng(answered))
            evidence = [peer_evidence(diagnoser, case) for case in cases]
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
    arguments = parser(__doc__)
    arguments.add_argument("--slip", type=float, default=0.0, help="the chance of a mistaken answer")
    options = networks.options(arguments)
    for title, subjects in networks.groups(options):
        print_table(HEADER, rows(subjects, options.quick, options.slip), f"Step: {title}")


if __name__ == "__main__":
    main()
