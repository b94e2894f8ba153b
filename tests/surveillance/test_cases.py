"""A number of cases is the same wherever a page shows it."""

import re
from html import unescape

import pytest
from django.utils.formats import date_format

from surveillance.analysis.running import analyse
from surveillance.context import add_spans, days_from
from surveillance.models import Event

HOME = "/kb/ward/surveillance/"


@pytest.fixture
def read(client, ward, make_user):
    client.force_login(make_user("official", official_of=ward))
    return lambda address: " ".join(client.get(unescape(address)).text.split())


def total_of(text):
    return re.search(r"([\d.]+|under 0.1) cases in ([\d,]+) records", text).groups()


def links_in(text):
    """(address, cases, records) for each figure that leads to a list."""
    phrases = re.findall(r'href="([^"]+)"[^>]*>([\d.]+|under 0.1) cases in ([\d,]+) records', text)
    cells = r'href="([^"]+/records/[^"]+)"[^>]*>[^<]+</a>' + 2 * r'</td><td class="number">([^<]+)'
    return phrases, re.findall(cells, text)


def test_the_headline_the_chart_the_table_and_the_lists_agree(ward, outbreak, send, read, monkeypatch):
    monkeypatch.setattr("surveillance.pages.records.PAGE", 1000)
    places = ["Süd", "SÜD", "süd", "Nord", ""]
    ages = [70 + n % 20 if "yes" in line else n % 70 for n, line in enumerate(outbreak[1:])]
    lines = [f"{line.strip()},{places[n % 5]},{ages[n]}\n" for n, line in enumerate(outbreak[1:])]
    send(ward, outbreak[0].strip() + ",place,age\n" + "".join(lines), ["place", "age"])
    alert = ward.alerts.get()
    add_spans([Event(base=ward, name="gala", attribute="place", place="SÜD", first=alert.last, last=alert.last)])
    analyse(ward)
    page = read(alert.get_absolute_url())

    [headline] = re.findall(r"to 30 Jan add up to ([\d.]+) cases", page)  # the last day, not the one that raised it
    days = days_from(alert.start, alert.until)
    charted = [re.search(rf">{date_format(day)}</th><td>([\d.]+)<", page)[1] for day in days]
    assert sum(map(float, charted)) == pytest.approx(float(headline), abs=0.8)
    phrases, cells = links_in(page)
    assert phrases[0][1] == headline
    assert "or more" in page and len(phrases) >= 3 and len(cells) >= 5
    for address, cases, records in phrases + cells:
        listed = read(address)
        counts = [float(each) for each in re.findall(r'class="counts">([\d.]+)<', listed)]
        assert (total_of(listed), len(counts)) == ((cases, records), int(records))
        assert sum(counts) == pytest.approx(float(cases.removeprefix("under ")), abs=1)
    by_place = [int(records) for address, _cases, records in cells if "place" in address]
    assert (len(by_place), sum(by_place)) == (3, int(phrases[0][2]))


def test_the_overview_agrees_with_a_cause_and_its_records(alerted, read):
    overview = read(HOME)
    address, cases = re.search(r'href="([^"]+cause=Broken[^"]+)".*?"number">([\d.]+)<', overview).groups()
    listed, records = re.search(r'href="([^"]+/records/\?first[^"]+)"[^>]*>(\d+)<', overview).groups()
    assert total_of(read(address)) == (cases, records)
    assert f"{records} records." in read(listed)


def test_a_window_that_is_sampled_keeps_its_exact_total(ward, outbreak, send, read, monkeypatch):
    monkeypatch.setattr("surveillance.analysis.reports.MAX_RECORDS", 60)
    send(ward, "".join(outbreak), ["skated"])
    page = read(ward.alerts.get().get_absolute_url())
    address, cases, records = links_in(page)[0][0]
    assert "from a sample" in page and f"add up to {cases} cases" in page
    assert total_of(read(address)) == (cases, records)


@pytest.mark.parametrize("where", ["{", "3", '[["a"]]', '[["a", "<", "b", true]]', '{"a": 1}'])
def test_a_damaged_link_says_so(alerted, client, read, where):
    assert "where" in client.get(HOME + "records/", {"where": where}).context["form"].errors
