"""On a large base a page or a save reads the rows that it shows or changes, and not the rest."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from jobs.models import Job
from knowledge import drafts
from knowledge.core.document import AskIf, Picture
from knowledge.workbench import forms, layout, rows
from knowledge.workbench.review import keep_cases
from knowledge.workbench.views import references
from tests.workbench import bases

FEW, DIGEST = 5, "a" * 64


@pytest.fixture
def large(start, monkeypatch):
    monkeypatch.setattr(forms, "MOST_CHOICES", FEW)
    monkeypatch.setattr(layout, "MOST_NODES", FEW)
    monkeypatch.setattr(rows, "MOST_LISTED", FEW)
    monkeypatch.setattr(references, "MOST_LISTED_FINDINGS", FEW)
    document = bases.wide(20, 100, "sparse")
    findings = document.by_key()
    findings["f90"].states[0].pictures = [Picture(digest=DIGEST)]
    findings["diagnosis"].states[15].pictures = [Picture(digest="b" * 64)]
    findings["f80"].label, findings["f80"].synonyms = "Écaille", ["scale"]
    findings["f70"].ask_if = AskIf(finding="f60", values=["yes"])
    base = start(document)
    base.pictures.create(digest=DIGEST, name="spot.jpg")
    keep_cases(base, [("Known", {"f80": ["yes"]}, "d1")])
    return base


@pytest.fixture
def read(monkeypatch):
    """The keys of the rows that were made into variables."""
    keys, variable_of = set(), drafts.variable_of
    monkeypatch.setattr(drafts, "variable_of", lambda row: keys.add(row.key) or variable_of(row))
    return keys


@pytest.mark.parametrize(
    ("name", "query", "shown"),
    [
        ("pictures", {}, "f90: yes"),
        ("pictures", {"q": "f55"}, "f55: yes"),
        ("network", {}, "the first 5 of 101"),
        ("network", {"q": "scale"}, "Écaille"),
        ("network", {"q": "diagnosis"}, "f3"),
        ("references", {}, "Écaille: yes"),
        ("variable", {"key": "f70"}, "and only if its answer is"),
        ("variable", {"key": "diagnosis", "state": "d2"}, "d2"),
    ],
)
def test_a_page_reads_few_rows(large, expert, read, name, query, shown):
    assert shown in expert.open(name, large, **query).text
    assert len(read) <= FEW + 2


def test_a_long_list_of_diagnoses_is_cut_to_those_sought_and_those_with_pictures(large, expert):
    places = expert.open("pictures", large).text.split()
    assert ("d4" in places, "d5" in places, "d15" in places) == (True, False, True)
    assert "d19" in expert.open("pictures", large, q="d19").text.split()


def test_saves_read_few_rows_and_keep_the_order(large, expert, read):
    order = list(large.variables.values_list("key", "position"))
    page = expert.open("variable", large, key="f60")
    assert "already one named" in page.fill("Name", "écaille").press("Save").text
    page = expert.open("variable", large, key="f60")
    assert "could never be asked" in page.fill("Ask only after", "f70").press("Save").text
    assert "Saved" in page.fill("Ask only after", "écaille").fill("Name", "Spot").press("Save").text
    page = expert.open("pictures", large, q="f55").fill("picture", True)
    assert "Attached spot.jpg to f55: yes" in page.press("Attach the ticked pictures to f55: yes").text
    address = reverse("workbench:picture", args=[large.slug, DIGEST])
    assert "f55: yes; f90: yes" in expert.client.get(address).text
    expert.client.post(address, {"caption": "A spot"})
    page = expert.open("references", large).fill("Name of the case", "New").fill("Answers", "spot\nf55 = no")
    assert "Spot: yes" in page.press("Keep the case").text
    assert len(read) < 15
    document = drafts.load_draft(large)
    assert [picture.caption for picture in document.pictures()] == ["", "A spot", "A spot"]
    assert document.by_key()["f60"].ask_if.finding == "f80"
    assert list(large.variables.values_list("key", "position")) == order


def test_a_synonym_is_still_understood(large, expert):
    page = expert.open("references", large).fill("Name of the case", "New").fill("Answers", "scale = no")
    assert "Écaille: no" in page.press("Keep the case").text


def test_a_sheet_of_reference_cases_is_loaded_by_a_job(large, expert, monkeypatch):
    monkeypatch.setattr(drafts, "is_large", lambda base: True)
    sheet = SimpleUploadedFile("cases.csv", b"f1,weather\nyes,wet\n")
    page = expert.open("references", large).fill("cases", sheet).press("Load the cases").press("Confirm")
    assert "Cases kept: 1" in page.text
    assert "“weather” is not a finding" in page.text
    assert Job.objects.get().status == "done"
