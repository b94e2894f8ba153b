"""Ranges of numbers, from text."""

from math import inf

import pytest

from knowledge.core.document import State
from knowledge.core.ranges import range_in, range_name
from tests.files.reading import problems


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7-30", (7, 30, True, True, "")),
        ("0,5 – 1,5 cm", (0.5, 1.5, True, True, "cm")),
        ("2 mm to 4 mm", (2, 4, True, True, "mm")),
        ("-5--2", (-5, -2, True, True, "")),
        ("80%-99%", (80, 99, True, True, "%")),
        ("39.5-41 °C", (39.5, 41, True, True, "°C")),
        ("<5", (-inf, 5, True, False, "")),
        ("<= 5 mg/L", (-inf, 5, True, True, "mg/L")),
        (">200", (200, inf, False, True, "")),
        ("Over 65 years", (65, inf, False, True, "years")),
        ("≥60", (60, inf, True, True, "")),
        ("60+", (60, inf, True, True, "")),
        ("3 days or more", (3, inf, True, True, "days")),
        (r"'\'(-inf-2.5]\''", (-inf, 2.5, False, True, "")),
        ("(-3.5--1]", (-3.5, -1, False, True, "")),
        ("(2.5-inf)", (2.5, inf, False, False, "")),
        ("[0,10)", (0, 10, True, False, "")),
        (range_name(1e-7, 2.5), (1e-7, 2.5, True, False, "")),
        (range_name(None, 0), (-inf, 0, True, False, "")),
        (range_name(4, None), (4, inf, True, True, "")),
    ],
)
def test_a_range_is_read(text, expected):
    assert range_in(text) == expected


@pytest.mark.parametrize(
    "text", ["", "5", "30-7", "2026-08-10", "2 mm-4 cm", "covid-19", "(7-30)", "<5+", "[3,3)", "1.2.3-4"]
)
def test_other_text_is_no_range(text):
    assert range_in(text) is None


def test_an_end_that_could_be_thousands_is_refused():
    assert "could be 1250 or 1.250" in problems(range_in, "900-1,250")


@pytest.mark.parametrize(("text", "covered"), [("<5", "a"), ("<7", "ab"), (">10", "c"), ("5-10", "b"), ("10", "c")])
def test_the_states_that_a_range_covers(text, covered):
    states = [State(key="a", high=5), State(key="b", low=5, high=10), State(key="c", low=10), State(key="d")]
    assert "".join(state.key for state in states if range_in(text, single=True).covers(state)) == covered
