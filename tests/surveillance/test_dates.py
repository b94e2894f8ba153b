"""A column of dates is read by one format, or refused."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError
from surveillance.intake.dates import DateColumn, read_date


def read(texts, stated=""):
    format = DateColumn(texts).format(stated)
    return [read_date(text, format).isoformat() for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        "Sat 2026-12-05", "2026/12/05 Sat", "Sat 12/05/2026", "Sat 05/12/2026", "Sa., 05.12.2026", "5.12.2026 14.35",
        "05DEC2026:10:00:00", "202612051435", "20261205143500", "20261205T143500Z", "20261205", "46361", "46361.75",
        "2026-12-05T23:10:00.123+01:00", "2026-12-05 23:10:00 UTC", "Sat Dec  5 14:35:00 CET 2026", "2026-W49-6",
        "Sat, 05 Dec 2026 14:35:00 -0500", "Sat Dec 05 2026 14:35:00 GMT+0100 (Central European Time)", "5-Dec-26",
        "December 5th, 2026 at 2:35 PM", "5. Dezember 2026", "5 déc. 2026", "5 de diciembre de 2026", "2026年12月5日",
        "14:35 2026-12-05", "2026W496",
    ],
)  # fmt: skip
def test_a_date_that_leaves_no_doubt(text):
    assert read([text]) == ["2026-12-05"]


@pytest.mark.parametrize(
    ("texts", "stated", "days"),
    [
        (["Sat 12/05/2026"], "mdy", ["2026-12-05"]),
        (["24-Mar-04"], "ymd", ["2024-03-04"]),
        (["24-Mar-04"], "dmy", ["2004-03-24"]),
        (["24-Mar-04"], "mdy", ["2004-03-24"]),
        (["26-12-20", "26-12-21"], "ymd", ["2026-12-20", "2026-12-21"]),
        (["28/12/2026 1435", "05/12/2026 0900"], "", ["2026-12-28", "2026-12-05"]),
        (["12282026", "12052026"], "", ["2026-12-28", "2026-12-05"]),
        (["202650", "202605"], "", ["2026-12-07", "2026-01-26"]),
        (["2026-50", "2026-05"], "dmy", ["2026-12-07", "2026-01-26"]),
        (["2026-w50", "KW 5/2026", "2020W53"], "", ["2026-12-07", "2026-01-26", "2020-12-28"]),
        (["2026-05"], "yw", ["2026-01-26"]),
        (["01/01/2026", "2026-01-05"], "", ["2026-01-01", "2026-01-05"]),
        (["20DEC26:10:00:00"], "dmy", ["2026-12-20"]),
    ],
)
def test_the_column_or_the_source_settles_the_format(texts, stated, days):
    assert read(texts, stated) == days


@pytest.mark.parametrize(
    ("texts", "stated", "problem"),
    [
        (
            ["26-12-20", "26-12-21", "26-12-22"],
            "",
            r"2020-12-26 \(dmy\) or 2026-12-20 \(ymd\).*--date-order dmy or ymd",
        ),
        (["01/02/2026"], "", r"2026-02-01 \(dmy\) or 2026-01-02 \(mdy\)"),
        (["01/02/2026"], "ymd", "could be"),
        (["24-Mar-04"], "", "could be 2004-03-24"),
        (["2026-05", "2026-06"], "", "a week or a month"),
        (["13/02/2026", "02/13/2026"], "", "No one format fits both “13/02/2026” and “02/13/2026”"),
        (["01/02/2026", "01/13/2026"], "dmy", "“01/13/2026” is not in the source's order.*fits mdy"),
        (["2026-10-03", "2026-11-03", "2026-12-03", "13/03/2026", "14/03/2026", "15/03/2026"], "dmy", "swapped"),
    ],
)
def test_a_column_in_doubt_is_refused(texts, stated, problem):
    with pytest.raises(InputError, match=problem):
        DateColumn(texts).format(stated)


def test_a_year_to_come_is_not_taken_for_the_first_part():
    year = date.today().year % 100
    assert DateColumn([f"{year + 1}/01/{year - 1}"]).format() == "dmy"


@pytest.mark.parametrize("text", ["Mon 2026-12-05", "2026-12-05 - 2026-12-06", "2025-W53", "5 Jui 2026", "soon 1/1/26"])
def test_what_contradicts_itself_is_no_date(text):
    assert DateColumn([text, "13/02/2026"]).format() == "dmy"
    with pytest.raises(InputError, match="is not a date"):
        read_date(text, "dmy")


FORMS = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y", "%y/%m/%d", "%y%m%d", "%d%m%Y", "%a %m/%d/%Y", "%y-%b-%d"]


@given(st.lists(st.dates(date(1990, 1, 1), date(2025, 12, 31)), min_size=1, max_size=6), st.sampled_from(FORMS))
def test_a_column_is_read_rightly_or_not_at_all(days, form):
    try:
        found = read([day.strftime(form) for day in days])
    except InputError as error:
        assert "could be" in str(error)
    else:
        assert found == [day.isoformat() for day in days]
