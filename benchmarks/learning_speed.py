"""How long learning takes: soybean, leave-one-out against pyAgrum, and growth with the number of cases."""

import io
from collections.abc import Iterator

import numpy as np
import pyagrum

import benchmarks.django_ready  # noqa: F401
from benchmarks.timing import best_of, parser, print_table, reference_data
from engine import Network, read_network
from engine.arrays import Floats, Ints
from engine.learning.recipes import Recipe
from engine.learning.tables import learn_tables
from engine.learning.validation import cross_validate
from engine.sampling import sample
from evaluation.learning import example, outcomes, plans
from evaluation.learning.casetable import read_case_table
from knowledge.core.document import Settings
from knowledge.publishing import freeze
from tests.learning.coded import coded_records

DISORDERS = ["THepatitis", "RHepatitis", "Steatosis", "Hyperbilirubinemia", "PBC", "ChHepatitis", "Cirrhosis"]


def learn_file(text: bytes) -> None:
    """All that `telltale learn --diagnosis` does, short of the database."""
    table = read_case_table(io.BytesIO(text), "cases.csv")
    run = outcomes.LearningRun(lambda *_: None, compares=False)
    freeze(outcomes.from_scratch(table, "class", plans.propose(table, "class"), Settings(), False, run).document)


def pyagrum_leave_one_out(network: Network, peer: pyagrum.BayesNet, codes: dict[str, Ints]) -> dict[str, Floats]:
    """Given the same shortcut: counted once, and for each case only its own rows changed and put back."""
    counts, found = {}, {name: [] for name in DISORDERS}
    for variable in network:
        # pyAgrum's arrays run over a table's variables in reverse.
        axes = peer.cpt(variable.name).names[::-1]
        counts[variable.name] = table = np.ones([len(network[axis].states) for axis in axes])
        np.add.at(table, tuple(codes[axis] for axis in axes), 1)
        peer.cpt(variable.name)[:] = table / table.sum(axis=-1, keepdims=True)
    tables = {name: (peer.cpt(name), peer.cpt(name).names[:0:-1]) for name in counts}
    for case in range(len(codes[DISORDERS[0]])):
        own = {name: int(column[case]) for name, column in codes.items()}
        _set_rows(tables, counts, own, 1)
        inference = pyagrum.LazyPropagation(peer)
        inference.setTargets(set(DISORDERS))
        inference.setEvidence({name: state for name, state in own.items() if name not in DISORDERS})
        for name in DISORDERS:
            found[name].append(inference.posterior(name).tolist())
        _set_rows(tables, counts, own, 0)
    return {name: np.array(rows) for name, rows in found.items()}


def _set_rows(tables: dict, counts: dict[str, Floats], own: dict[str, int], less: int) -> None:
    for name, (table, parents) in tables.items():
        row = counts[name][tuple(own[parent] for parent in parents)].copy()
        row[own[name]] -= less
        table[{parent: own[parent] for parent in parents}] = row / row.sum()


def pyagrum_inference_alone(peer: pyagrum.BayesNet, codes: dict[str, Ints]) -> None:
    """A floor for any leave-one-out in pyAgrum: one engine, and no table ever changed."""
    inference = pyagrum.LazyPropagation(peer)
    inference.setTargets(set(DISORDERS))
    for case in range(len(codes[DISORDERS[0]])):
        inference.updateEvidence({name: int(column[case]) for name, column in codes.items() if name not in DISORDERS})
        for name in DISORDERS:
            inference.posterior(name)


def leave_one_out(cases: int, repeats: int) -> Iterator[list[object]]:
    path = reference_data() / "networks" / "hepar2.bif"
    network, peer = read_network(path), pyagrum.loadBN(str(path))
    codes = sample(network, cases, np.random.default_rng(0))

    def ours() -> dict[str, Floats]:
        return cross_validate(network, coded_records(network, codes), Recipe("counts"), DISORDERS)

    found, expected = ours(), pyagrum_leave_one_out(network, peer, codes)
    for name in DISORDERS:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-9)
    own = best_of(ours, 5 * repeats)
    yield ["Telltale", own * 1000, 1.0]
    for name, work in (
        ("pyAgrum, subtracting counts", lambda: pyagrum_leave_one_out(network, peer, codes)),
        ("pyAgrum, its inference alone", lambda: pyagrum_inference_alone(peer, codes)),
    ):
        seconds = best_of(work, repeats)
        yield [name, seconds * 1000, seconds / own]


def growth(sizes: tuple[int, ...], repeats: int) -> Iterator[list[object]]:
    header, *lines = (example.FOLDER / "cases.csv").read_bytes().splitlines(keepends=True)
    network, rng = read_network(reference_data() / "networks" / "hepar2.bif"), np.random.default_rng(0)
    for size in sizes:
        text = header + b"".join(lines[row] for row in rng.integers(len(lines), size=size))
        records = coded_records(network, sample(network, size, rng))
        new = best_of(lambda text=text: learn_file(text), repeats)
        given = best_of(lambda records=records: learn_tables(network, records), repeats)
        yield [size, new, new / size * 1e6, given, given / size * 1e6]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    repeats, cases = (1, 30) if quick else (3, 505)
    soybean = best_of(lambda: learn_file((example.FOLDER / "cases.csv").read_bytes()), repeats)
    print_table(["Work", "Seconds"], [["Soybean, from the file to a frozen version", soybean]])
    title = f"Leave-one-out on {cases} hepar2 cases, with counted tables"
    print_table(["", "ms", "Times as long"], leave_one_out(cases, repeats), title)
    header = ["Cases", "A new base, s", "µs a case", "hepar2's tables, s", "µs a case"]
    print_table(header, growth((1000,) if quick else (12_500, 25_000, 50_000, 100_000), repeats), "Growth")


if __name__ == "__main__":
    main()
