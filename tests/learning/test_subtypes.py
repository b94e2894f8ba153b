import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from engine import Diagnoser, FullTable, Network, Variable
from engine.learning import subtypes
from engine.learning.discretisation import propose_cuts
from engine.learning.records import Column, Records
from engine.learning.subtypes import fit_subtypes, fit_temperature
from engine.learning.target_leakage import leakage


def posteriors(model, columns, slip=0.0):
    return softmax(np.log(model.prior) + model.log_likelihoods(columns, slip), axis=1)


def test_subtypes_learn_what_naive_bayes_cannot():
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=(2, 600))
    columns, labels = [Column.plain(each, 2) for each in (first, first, second, second)], first ^ second
    model = fit_subtypes([column.take(slice(400)) for column in columns], labels[:400], 2, rng)
    assert (posteriors(model, columns)[400:].argmax(axis=1) == labels[400:]).mean() > 0.95


def test_single_precision_gives_the_same_temperature(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    signs = [np.where(rng.random(90) < 0.7, labels, rng.integers(-1, 3, size=90)) for _ in range(3)]
    columns = [Column.plain(sign, 3) for sign in signs * 3]
    single, fit = fit_temperature(columns, labels, 3, 0.08, np.random.default_rng(0)), subtypes._fit
    monkeypatch.setattr(subtypes, "_fit", lambda *given: fit(*given[:-1], np.float64))
    assert single > 1.5
    assert single == pytest.approx(fit_temperature(columns, labels, 3, 0.08, np.random.default_rng(0)), abs=1e-5)


def test_the_temperature_is_fitted_to_what_the_diagnoser_computes():
    rng = np.random.default_rng(0)
    cells = [(), (0,), (1,), (2,), (0, 2)]
    columns = [Column.of((cells[i] for i in rng.integers(5, size=40)), 3) for _ in range(4)]
    model = fit_subtypes(columns, rng.integers(3, size=40), 3, rng)
    network = Network(
        [
            Variable("d", tuple("abc"), (), FullTable(model.prior)),
            Variable("s", tuple(map(str, range(48))), ("d",), FullTable(model.mix)),
            *(Variable(f"f{n}", tuple("xyz"), ("d", "s"), FullTable(table)) for n, table in enumerate(model.tables)),
        ]
    )
    cases = Records({f"f{n}": column for n, column in enumerate(columns)}, 40).answers(network)
    expected = Diagnoser(network, ["d"], hidden=["s"], slip=0.08).batch(cases)["d"]
    assert posteriors(model, columns, 0.08) == pytest.approx(expected)


def test_evidence_counted_many_times_is_cooled(monkeypatch):
    monkeypatch.setattr(subtypes, "MAX_ENTRIES", 0)  # which leaves plain naive Bayes
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1500)
    sign = Column.plain(labels ^ (rng.random(1500) < 0.25), 2)
    assert fit_temperature([sign] * 5, labels, 2, 0.0, rng) == pytest.approx(5, rel=0.1)


def test_a_diagnosis_without_cases_and_a_value_never_seen_stay_possible():
    model = fit_subtypes([Column.plain(np.array([0, 0, 1, 1]), 3)], np.array([0, 0, 1, 1]), 3, np.random.default_rng(0))
    assert model.prior.min() > 0
    assert model.tables[0].min() > 0
    assert model.tables[0].sum(axis=2) == pytest.approx(1)


def test_a_cut_falls_where_the_diagnosis_changes():
    temperature = np.round(np.random.default_rng(0).normal(37, 1, 2000), 1)
    assert 38.5 in propose_cuts(temperature, (temperature >= 38.5).astype(int))


@given(st.lists(st.floats(allow_infinity=False), max_size=60), st.integers(0, 100))
def test_cuts_rise_and_leave_no_range_empty(numbers, seed):
    numbers = np.array(numbers)
    cuts = propose_cuts(numbers, np.random.default_rng(seed).integers(3, size=len(numbers)))
    known = numbers[~np.isnan(numbers)]
    assert cuts == sorted(set(cuts))
    assert bool(cuts) == (len(set(known)) > 1)
    assert not cuts or len(set(np.searchsorted(cuts, known, side="right"))) == len(cuts) + 1


def test_giveaway():
    labels = np.arange(90) % 3
    assert leakage((labels + 1) % 3, labels) == 1
    assert leakage((labels == 0).astype(int), labels) == pytest.approx(0.5)
    assert leakage(np.arange(90), labels) == 0
    assert leakage(labels[:12], labels[:12]) == 0
