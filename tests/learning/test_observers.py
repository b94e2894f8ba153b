import numpy as np
import pytest

from engine import FullTable, Network, Variable
from engine.learning import observers
from engine.learning.records import Column, Records
from engine.sampling import draw, sample
from tests.learning.coded import coded_records


def looks(**cells):
    return Records({name: Column.of(each, 3) for name, each in cells.items()}, len(next(iter(cells.values()))))


def test_equation_3_and_consensus_by_hand():
    expert = looks(shape=[(0,), (0,), (0,), (0,), (1,), ()], size=[(2,)] * 6)
    users = looks(shape=[(0,), (0,), (1,), (0, 2), (), (1,)], size=[(2,)] * 6)
    counts = observers.paired_counts(expert, users)
    assert observers.empirical_confusion(counts)["shape"].tolist() == [[0.625, 0.25, 0.125], [0, 1, 0], [0, 0, 1]]
    assert observers.agreement_rates(counts) == [("size", 1.0), ("shape", 0.625)]


def test_rows_shrink_to_their_finding_and_findings_to_the_overall_rate():
    confusion = observers.shrunk_confusion(
        {"hard": np.array([[6.0, 4], [0, 0]]), "easy": np.array([[45.0, 0], [0, 44]])}
    )
    rate = (4 + 5 * 4.5 / 100) / 15
    assert confusion["hard"][:, 1] == pytest.approx([(4 + 10 * rate) / 20, 1 - rate])
    assert 0 < confusion["easy"][0, 1] < 0.001


def test_em_finds_the_confusion_from_diagnoses_alone():
    rng, table = np.random.default_rng(0), FullTable(0.85 * np.eye(3) + 0.05)
    diagnosis = Variable("d", tuple("abc"), (), FullTable(np.full(3, 1 / 3)))
    network = Network([diagnosis, *(Variable(name, tuple("xyz"), ("d",), table) for name in ("clear", "murky"))])
    murky = np.array([[0.5, 0.5, 0], [0.1, 0.8, 0.1], [0.3, 0, 0.7]])
    codes = sample(network, 6000, rng)
    codes["murky"] = draw(murky[codes["murky"]], rng)
    counts = observers.expected_confusion_counts(network, coded_records(network, codes), ["clear", "murky"])
    assert observers.shrunk_confusion(counts)["murky"] == pytest.approx(murky, abs=0.04)
    assert observers.shrunk_confusion(counts)["clear"] == pytest.approx(np.eye(3), abs=0.04)
