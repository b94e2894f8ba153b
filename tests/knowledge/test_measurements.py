"""Ranges with soft edges, and what they describe."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnose.core.assessment import assess_typed
from diagnose.core.comparing import compare
from engine import InputError
from knowledge.core.caseset import known_answers
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Settings
from knowledge.core.measurements import make_measured
from tests import bases

RANGES = st.tuples(st.integers(1, 400), st.integers(1, 200)).map(lambda pair: (pair[0], pair[0] + pair[1]))


def measured(*texts, counts=False):
    names = [f"taxon {number}" for number in range(len(texts))]
    size = bases.finding("size", dict(zip(names, texts, strict=True)), unit="mm")
    size.states = []
    make_measured(size, counts=counts)
    return Compiled(Document(settings=Settings(slip=0), variables=[bases.diagnosis(*names), size]))


def chances(base, number):
    return assess_typed(base, {"size": number}).probabilities.tolist()


def differing(base, number):
    answers = base.names.answers({"size": number})
    return [bool(compare(base, answers, each).differs) for each in base.diagnoses]


@given(st.lists(RANGES, min_size=2, max_size=8), st.data())
def test_a_range_that_holds_the_number_beats_every_one_that_does_not(ranges, data):
    base, number = measured(*(f"{low}-{high}" for low, high in ranges)), data.draw(st.integers(*ranges[0]))
    outside, found = [not low <= number <= high for low, high in ranges], chances(base, number)
    assert differing(base, number) == outside
    assert all(chance < found[0] for chance, out in zip(found, outside, strict=True) if out)


@given(st.lists(RANGES, min_size=20, max_size=60), st.data())
def test_with_more_ends_than_cuts_no_range_is_said_to_differ_from_its_own_numbers(ranges, data):
    base = measured(*(f"{low}-{high}" for low, high in ranges))
    assert not differing(base, data.draw(st.floats(*ranges[0])))[0]


def test_the_chance_falls_with_the_distance_from_a_range():
    base = measured("40-50", "1-200")
    inside, near, further, far = (chances(base, number)[0] for number in (45, 52, 65, 150))
    assert inside > 0.5 > near > further > far > 0


def test_an_extreme_is_described_but_less_likely():
    base = measured("(5-)20-30(-60)", "1-100")
    assert differing(base, 55) == [False, False] and differing(base, 61) == [True, False]
    assert chances(base, 25)[0] > chances(base, 55)[0] > chances(base, 90)[0]


def test_a_lone_figure_is_exact_only_in_a_count():
    assert differing(measured("20", "5-40"), 21) == [False, False]
    assert differing(measured("20", "5-40", counts=True), 21) == [True, False]


@pytest.mark.parametrize("fraction", [2.5, "2,5"])
def test_a_count_is_a_whole_number(fraction):
    count = measured("2", "1-9", counts=True)
    assert chances(count, "2.0") == chances(count, 2) != chances(count, 3)
    assert chances(measured("2", "1-9"), fraction)
    with pytest.raises(InputError, match=r"cannot be 2\.5"):
        chances(count, fraction)


def test_a_number_is_negative_only_on_a_scale_that_has_such_numbers():
    assert differing(measured("-5 to 3", "0-10"), -2) == [False, True]
    with pytest.raises(InputError, match="cannot be -2"):
        chances(measured("1-3", "2-10"), -2)


@given(st.lists(RANGES, min_size=4, max_size=4), st.integers(0, 700), st.booleans())
def test_a_stored_answer_outlives_an_edit_that_cuts_the_bins_again(ranges, number, counts):
    texts = [f"{low}-{high}" for low, high in ranges]
    before, after = measured(*texts[:2], counts=counts), measured(*texts[2:], counts=counts)
    (now,) = after.names.answers({"size": number})["size"]
    assert now in known_answers(after, before.names.answers({"size": number}))["size"]
