"""Sampled codes as records, for tests and benchmarks."""

from collections.abc import Mapping

from engine import Network
from engine.arrays import Ints
from engine.learning import Column, Records


def coded_records(network: Network, codes: Mapping[str, Ints]) -> Records:
    columns = {name: Column.plain(column, len(network[name].states)) for name, column in codes.items()}
    return Records(columns, len(next(iter(codes.values()), ())))
