"""People see labels and never keys, and a figure equals the list that it links to."""

import re
from html import unescape
from urllib.parse import urljoin

import pytest

from tests.site.institute import assert_none, insider
from tests.site.routes import READABLE

pytestmark = pytest.mark.django_db

KEYS = "blue grey black texture spores colour size soft firm green white small large"
UPLOADED = "/admin/learn/{survey}/"  # shows a file's own headings
MARK = "zq_"
# A key may be shown as code, to those who write files and programs, and it is what forms and addresses carry.
UNREAD = re.compile(r"<(code|pre|script|datalist)\b.*?</\1>|<textarea(?![^>]*readonly).*?</textarea>", re.DOTALL)
SPOKEN = re.compile(r'(?:aria-label|alt|title|placeholder)="([^"]*)"')


@pytest.fixture(scope="module")
def text():
    return lambda name: MARK + name if name in KEYS.split() else name


@pytest.fixture(scope="module")
def pages(institute):
    replies = {r: institute.ask(insider(r), r) for r in READABLE if not r.template.startswith("/api/")}
    return {route: reply.content.decode() for route, reply in replies.items() if "text/html" in reply.type}


def words_of(html):
    html = UNREAD.sub(" ", html)
    return " ".join([*re.sub(r"<[^>]*>", " ", html).split(), *SPOKEN.findall(html)])


def test_no_page_shows_a_key(pages):
    assert sum("label of" in words_of(html).lower() for html in pages.values()) > 25
    found = {route: re.findall(rf"(?i).{{0,30}}{MARK}.{{0,20}}", words_of(html))[:3] for route, html in pages.items()}
    assert_none(f"{route}: {places}" for route, places in found.items() if places and route.template != UPLOADED)


def test_a_figure_equals_the_list_that_it_links_to(institute, pages):
    faults, followed = [], 0
    for route, html in pages.items():
        for link, words in re.findall(r"(?s)(<a [^>]*data-count=[^>]*>)(.*?)</a>", html):
            given = dict(re.findall(r'([\w-]+)="([^"]*)"', link))
            address = urljoin(route.address(institute.blanks), unescape(given["href"])).split("#")[0]
            listed = institute.ask(insider(route), route, address).content.decode()
            followed += 1
            if given["data-count"] not in (totals := re.findall(r'data-total="([^"]*)"', listed)):
                faults.append(f"{route}: “{words_of(words)}” counts {given['data-count']}, and {address} {totals}")
    assert_none(faults)
    assert followed > 3


def test_no_figure_links_to_a_list_without_saying_what_it_counts(pages):
    """The test above can only compare those that do."""
    figure = re.compile(
        r'<a (?![^>]*data-count)[^>]*href="[^"]*(?:sessions|records|alerts)/(?:\?[^"]*)?"[^>]*>\s*\d[^<]*'
    )
    assert_none(f"{route}: {link}" for route, html in pages.items() for link in figure.findall(html))
