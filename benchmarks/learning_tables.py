"""Tables learned from few sampled cases: relative entropy from the true network, in nats. Lower is better."""

from collections.abc import Iterator

import numpy as np

from benchmarks.timing import parser, print_table, reference_data
from engine import Network, read_network
from engine.learning.expectation import expected_counts
from engine.learning.recipes import Recipe
from engine.learning.records import Records
from engine.learning.tables import learn_tables
from engine.metrics import relative_entropy
from engine.sampling import sample
from tests.learning.coded import coded_records

NETWORKS = ("hepar2", "alarm", "child", "win95pts", "andes")
THRESHOLDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
WEIGHING_CASES = 100_000


class Truth:
    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self.network, self.rng = network, rng
        self.normal = {variable.name: ["absent"] for variable in network if "absent" in variable.states}
        # The joint relative entropy is that of each row, weighed by how often the row occurs.
        self.tallies = expected_counts(network, self.draw(WEIGHING_CASES))

    def draw(self, count: int, missing: float = 0.0) -> Records:
        codes = sample(self.network, count, self.rng)
        hidden = {name: np.where(self.rng.random(count) < missing, -1, each) for name, each in codes.items()}
        return coded_records(self.network, hidden)

    def distance(self, samples: list[Records], recipe: Recipe) -> float:
        total = 0.0
        for records in samples:
            learned = learn_tables(self.network, records, recipe, normal=self.normal).network
            for name, tally in self.tallies.items():
                true, found = (each[name].table.rows(tally.given, tally.sizes) for each in (self.network, learned))
                total += tally.support @ relative_entropy(true, found) / WEIGHING_CASES
        return total / len(samples)


def rows(names: tuple[str, ...], repeats: int) -> Iterator[list[object]]:
    for name in names:
        truth = Truth(read_network(reference_data() / "networks" / f"{name}.bif"), np.random.default_rng(1))
        for count, missing in [(505, 0.0), (100, 0.0), *([(505, 0.3)] if name == "hepar2" else [])]:
            samples = [truth.draw(count, missing) for _ in range(repeats)]
            laplace, default = (truth.distance(samples, recipe) for recipe in (Recipe("counts"), Recipe()))
            paper, best = min((truth.distance(samples, Recipe("threshold", threshold=t)), t) for t in THRESHOLDS)
            cases = f"{count}, {missing:.0%} of cells missing" if missing else count
            yield [name, cases, laplace, f"{paper:.3g} ({best:.1%})", default, f"{1 - default / laplace:.1%}"]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    header = ["Network", "Cases", "Laplace", "The paper's rule, at its best threshold", "Default", "Below Laplace"]
    print_table(header, rows(NETWORKS[2:3], 1) if quick else rows(NETWORKS, 5))


if __name__ == "__main__":
    main()
