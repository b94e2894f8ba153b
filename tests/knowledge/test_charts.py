import re
from datetime import date

import numpy as np
import pytest
from django.utils import translation

from charts import Band, Mark, Series, bar_chart, figure, heat_map, line_chart, scatter_chart
from diagnose.wording import amount
from knowledge.templatetags.telltale import bar

AXES = {"x_label": "x", "y_label": "y"}
NASTY = '<script>"&'


def test_a_line_is_drawn_to_scale_and_lifts_over_gaps():
    html = str(line_chart("T", [Series("a", [0, 1, 2, 4], [0, 50, np.nan, 100])], **AXES))
    assert 'd="M0.00 100.00L25.00 50.00M100.00 0.00"' in html
    assert '<th scope="row">2</th><td>–</td>' in html


def test_dates_bands_and_marks_reach_the_table():
    days = [date(2024, 3, 1), date(2024, 3, 5)]
    band, marks = Band("Expected", days, [1, 1], [3, 4]), [Mark(date(2024, 3, 2), "Alert")]
    html = str(line_chart("T", [Series("a", days, [2, 9])], band=band, marks=marks, **AXES))
    assert "<td>9</td><td>1 to 4</td>" in html
    assert 'x1="25.00%"' in html
    assert "Alert: 2 Mar 2024" in html


def test_bars_diverge_from_the_centre():
    html = str(bar_chart("T", ["for", "against"], {"weight": [2, -1]}))
    assert re.findall(r'x="([\d.]+)%" width="([\d.]+)%"', html) == [("50.00", "50.00"), ("25.00", "25.00")]


def test_a_heat_map_shades_each_row_by_its_total():
    html = str(heat_map("T", ["a", "b"], ["a", "b"], [[1, 0], [50, 50]], row_label="", column_label="", by_row=True))
    assert re.findall(r"chart-shade-(\d)", html) == ["5", "0", "3", "3"]


@pytest.mark.parametrize("values", [[], [0], [np.nan], [-1e-9], [1e12]])
def test_any_values_draw_and_names_stay_text(values):
    series, labels = [Series(NASTY, range(len(values)), values, [NASTY])], [NASTY] * len(values)
    for chart in (
        line_chart(NASTY, series, **AXES),
        scatter_chart(NASTY, series, diagonal=True, **AXES),
        bar_chart(NASTY, labels, {NASTY: values}),
        heat_map(NASTY, labels, labels, [values] * len(values), row_label=NASTY, column_label=NASTY),
    ):
        html = str(chart)
        assert "&lt;script&gt;" in html
        assert not re.search(r"<script|style=|nan|inf", html)


def test_near_certainty_is_not_rounded_to_it():
    assert [figure(p, percent=True) for p in (0, 1e-5, 0.5, 0.99999, 1)] == ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]


@pytest.mark.parametrize(
    ("language", "shown"),
    [
        ("en-gb", "12,346 0.667 1.5e-07 >99.9% −1,235 0.25"),
        ("de", "12.346 0,667 1,5e-07 >99,9\N{NO-BREAK SPACE}% −1.235 0,25"),
    ],
)
def test_numbers_follow_the_language_and_coordinates_do_not(language, shown):
    with translation.override(language):
        texts = [*map(figure, (12345.6, 2 / 3, 1.5e-7)), figure(0.9999, percent=True), *map(amount, (-1234.6, 0.25))]
        assert " ".join(texts) == shown
        assert 'd="M0.00 100.00L100.00 0.00"' in str(line_chart("T", [Series("a", [0, 1], [0, 0.5])], **AXES))
        assert 'value="0.250"' in bar(0.25)
