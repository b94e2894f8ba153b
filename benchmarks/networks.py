"""The networks that the speed benchmarks share: published ones, and generated ones of other shapes."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import reference_data
from engine import Diagnoser, Explained, FullTable, Network, NoisyMax, Variable, read_network
from engine.model import Table
from engine.sampling import sample_cases

DIAGNOSES = {
    "child": "Disease",
    "alarm": "HYPOVOLEMIA LVFAILURE ANAPHYLAXIS INSUFFANESTH PULMEMBOLUS INTUBATION KINKEDTUBE DISCONNECT",
    "hepar2": "THepatitis RHepatitis Steatosis Hyperbilirubinemia PBC ChHepatitis Cirrhosis",
    "win95pts": "AppOK DataFile PrtOn PrtPaper PrtDriver DrvOK PrtCbl PrtPort PrtMem TnrSpply",
    "pathfinder": "Fault",
    "andes": "NEED1 GRAV2 VALUE3 SLIDING4 CONSTANT5",
}
# More of the same repository's networks. Hailfinder and mildew played no part in tuning the engine.
FURTHER = {"insurance": "Accident", "water": "C_NI_12_00 CKNI_12_00 CBODD_12_15", "hailfinder": "Scenario"}
LARGE = {"pigs": "p630400490 p48124091", "barley": "jordtype", "mildew": "meldug_1"}


class Subject(NamedTuple):
    name: str
    network: Network
    diagnoses: list[str]


def published(name: str) -> Subject:
    return Subject(name, read_network(_path(name)), (DIAGNOSES | FURTHER | LARGE)[name].split())


def options(parser: ArgumentParser) -> Namespace:
    parser.add_argument("--seed", type=int, default=2028, help="of the generated networks")
    parser.add_argument("--only", choices=["standard", "large", "generated"])
    parser.add_argument("--networks", nargs="+", choices=[*DIAGNOSES, *FURTHER, *LARGE], help="just these")
    return parser.parse_args()


def groups(options: Namespace) -> list[tuple[str, Iterator[Subject]]]:
    if options.networks:
        return [("chosen networks", map(published, options.networks))]
    every = {"standard": standard(options.quick), "generated": generated(options.quick, options.seed)}
    if not options.quick:
        every["large"] = _at_hand(LARGE)
    return [(f"{name} networks", subjects) for name, subjects in every.items() if options.only in (None, name)]


def interviews(diagnoser: Diagnoser, count: int, answered: int, rng: np.random.Generator) -> list[dict[str, str]]:
    """Sampled cases, each with that many of its answers."""
    cases = [list(case.items()) for case in sample_cases(diagnoser, count, rng).answers()]
    return [dict(case[i] for i in rng.permutation(len(case))[:answered]) for case in cases]


def standard(quick: bool) -> Iterator[Subject]:
    yield naive(21, 27)
    yield from [published("child")] if quick else _at_hand(DIAGNOSES | FURTHER)


def generated(quick: bool, seed: int) -> Iterator[Subject]:
    """Generated from the seed, so any new seed gives networks that the engine was not tuned on."""
    yield banded("narrow", seed, count=40, parents=2, reach=6, states=(2, 3, 4), diagnoses=3)
    if not quick:
        yield banded("long", seed, count=200, parents=2, reach=8, states=(2, 3), diagnoses=5)
        yield banded("one diagnosis", seed, count=60, parents=3, reach=12, states=(2, 3), diagnoses=1)
        yield banded("many states", seed, count=30, parents=2, reach=8, states=(4, 6, 8), diagnoses=2)
        yield banded("large cliques", seed, count=50, parents=3, reach=25, states=(2,), diagnoses=4)


def naive(diagnoses: int, findings: int) -> Subject:
    rng = np.random.default_rng(0)
    root = _variable(rng, "diagnosis", diagnoses, [])
    leaves = [_variable(rng, f"f{number}", 2 + number % 3, [root]) for number in range(findings)]
    return Subject(f"naive {diagnoses}x{findings}", Network([root, *leaves]), [root.name])


def banded(
    name: str, seed: int, *, count: int, parents: int, reach: int, states: tuple[int, ...], diagnoses: int
) -> Subject:
    """Each variable takes its parents from the `reach` variables before it, which sets the size of the cliques."""
    rng, variables = np.random.default_rng([seed, count, reach]), []
    for number in range(count):
        near = variables[-reach:]
        chosen = [near[i] for i in rng.permutation(len(near))[:parents]]
        variables.append(_variable(rng, f"v{number}", int(rng.choice(states)), chosen))
    return Subject(name, Network(variables), [f"v{number}" for number in rng.permutation(count // 2)[:diagnoses]])


def noisy_or(rng: np.random.Generator, causes: int, findings: int, links: int) -> Subject:
    """Rare causes over noisy-OR findings, with the links placed at random."""
    states = ("absent", "present")
    priors = np.exp(rng.uniform(np.log(0.3), np.log(10), causes)) / max(causes, 40)
    variables = [Variable(f"c{n}", states, (), FullTable([1 - prior, prior])) for n, prior in enumerate(priors)]
    linked = np.zeros(findings * causes, dtype=np.bool_)
    linked[rng.choice(len(linked), links, replace=False)] = True
    for number, row in enumerate(linked.reshape(findings, causes)):
        parents, leak = tuple(f"c{n}" for n in np.flatnonzero(row)), rng.uniform(0.0005, 0.01)
        strengths = tuple([[1, 0], [1 - q, q]] for q in rng.choice([0.025, 0.2, 0.5, 0.8, 0.985], len(parents)))
        variables.append(Variable(f"f{number}", states, parents, NoisyMax(strengths, [1 - leak, leak], (0, 1))))
    return Subject(f"{causes} causes", Network(variables), [variable.name for variable in variables[:causes]])


def _path(name: str) -> Path:
    return reference_data() / "networks" / f"{name}.bif"


def _at_hand(names: Iterable[str]) -> Iterator[Subject]:
    for name in names:
        if _path(name).exists():
            yield published(name)
        else:
            print(f"Left out, since it is missing: {_path(name)}", file=sys.stderr)


def syndromes(seed: int, causes: int, explained: float = 0.0) -> Subject:
    """A base as an expert might write it: each cause has 4 to 12 findings, and some findings are common to many.

    A case has 1.3 causes on average. A share of the findings have `explained` tables, and the rest are noisy-OR.
    """
    rng, states, findings = np.random.default_rng([seed, causes]), ("absent", "present"), 20 + 2 * causes
    priors = np.exp(rng.uniform(0, np.log(30), causes))
    priors = np.minimum(1.3 * priors / priors.sum(), 0.3)
    variables = [Variable(f"c{n}", states, (), FullTable([1 - prior, prior])) for n, prior in enumerate(priors)]
    popularity, linked = (5.0 + np.arange(findings)) ** -0.7, np.zeros((findings, causes), dtype=np.bool_)
    for column in linked.T:
        column[rng.choice(findings, rng.integers(4, 13), replace=False, p=popularity / popularity.sum())] = True
    for number, row in enumerate(linked):
        parents, leak = tuple(f"c{n}" for n in np.flatnonzero(row)), rng.uniform(0.1, 2) / max(findings, 100)
        strengths = tuple([[1, 0], [1 - q, q]] for q in rng.choice([0.1, 0.3, 0.5, 0.7, 0.9], len(parents)))
        table: Table = NoisyMax(strengths, [1 - leak, leak], (0, 1))
        if rng.random() < explained:
            chance = rng.uniform(0.4, 0.9)
            table = Explained(([False, True],) * len(parents), [1 - chance, chance], [1 - leak, leak])
        variables.append(Variable(f"f{number}", states, parents, table if parents else FullTable([1 - leak, leak])))
    return Subject(f"{causes} causes", Network(variables), [variable.name for variable in variables[:causes]])


def _variable(rng: np.random.Generator, name: str, size: int, parents: list[Variable]) -> Variable:
    table = FullTable(rng.dirichlet(np.ones(size), [len(parent.states) for parent in parents]))
    return Variable(name, tuple(f"s{state}" for state in range(size)), tuple(parent.name for parent in parents), table)
