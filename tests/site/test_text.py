"""Whatever users type stays text, in every page and export."""

import csv
import re
from io import BytesIO, StringIO
from urllib.parse import quote, urlsplit

import pytest
from openpyxl import load_workbook

from tests.site.institute import assert_none, insider
from tests.site.routes import READABLE, ROUTES

pytestmark = pytest.mark.django_db

MARKUP = "\"'><blink>"
# Every name that a page or an API call reads from its query.
PARAMETERS = """
    page q key state only finding group when show stages batch review difference comparison preview export cause
    attached why against pursue more diagnosis limit offset version since until outcome first last source attribute
    value columns versions base lacking withdrawn
"""


@pytest.fixture(scope="module")
def text():
    return lambda name: f"={name}{MARKUP}"


@pytest.fixture(scope="module")
def replies(institute):
    ward = institute.add_ward()
    again = [route for route in READABLE if "{" in route.template and route.fits(ward)]
    found = {str(route): institute.ask(insider(route), route) for route in READABLE}
    return found | {f"{route} on the ward": institute.ask(insider(route), route, **ward) for route in again}


def of_type(replies, kind):
    return {name: reply.content for name, reply in replies.items() if kind in reply.type and reply.status == 200}


def test_every_page_works_with_such_names(replies):
    assert_none((name, reply.status) for name, reply in replies.items() if reply.status >= 400)


def test_markup_stays_text(replies):
    pages = of_type(replies, "text/html")
    assert sum(b"&lt;blink&gt;" in page for page in pages.values()) > 70
    found = {name: re.findall(rb".{0,60}(?:<blink|\"'(?:>|&gt;))", page)[:2] for name, page in pages.items()}
    assert_none((name, places) for name, places in found.items() if places)


def test_no_cell_of_a_csv_file_is_a_formula(replies):
    files = of_type(replies, "text/csv")
    cells = [(n, cell) for n, file in files.items() for row in csv.reader(StringIO(file.decode())) for cell in row]
    assert len({name for name, cell in cells if MARKUP in cell}) >= 6
    assert_none((name, cell) for name, cell in cells if cell.lstrip().startswith("="))


def test_no_cell_of_a_workbook_is_a_formula(replies):
    book = load_workbook(BytesIO(replies["GET /admin/kb/{slug}/export/?export={export}"].content))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert any(MARKUP in str(cell.value) for cell in cells)
    assert_none(cell.value for cell in cells if cell.data_type == "f")


def spoilt(route, blanks, bad):
    """The address with each part of its path spoilt in turn, and then with every parameter that it lacks."""
    for name in re.findall(r"\{(\w+)\}", route.template):
        yield route.address(blanks | {name: bad})
    address = route.address(blanks)
    if route.method == "GET":
        added = "&".join(f"{name}={quote(bad)}" for name in PARAMETERS.split() if f"?{name}=" not in address)
        yield address + ("&" if urlsplit(address).query else "?") + added


@pytest.mark.parametrize("bad", ["a\0b", "9" * 30], ids=["NUL", "30 digits"])
def test_nonsense_in_an_address_is_no_server_error(institute, bad):
    routes = {route.template: route for route in reversed(ROUTES) if route.allowed}.values()
    asked = [(route, address) for route in routes for address in spoilt(route, institute.blanks, bad)]
    failed = [address[:100] for route, address in asked if institute.ask(insider(route), route, address).status >= 500]
    assert_none(failed)
