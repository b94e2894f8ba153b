"""Every upload of cases shows how it was read, and saves nothing until it is confirmed."""

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from diagnose.models import Case, Photo
from evaluation.models import Comparison, Proposal, Run, Specimen, Study
from jobs.models import Job
from knowledge.core.document import Table, Variable, yes_no_states
from knowledge.models import ReferenceCase
from surveillance.models import Context, Event, Record, Source
from telltale.storage import stored_names
from tests import bases
from tests.evaluation.making import jpeg, play
from tests.site.forms import forms_in

CASES = "id,diagnosis,soft,Größe\n" + "".join(f"Müller {n},{'grey,no' if n % 2 else 'blue,x'},1\n" for n in range(12))
FIRST = "Row 2 Müller 0 · blue soft: yes"
SOURCES = "/kb/moulds/surveillance/sources/"


@pytest.fixture
def base(make_base):
    document = bases.moulds()
    document.variables.append(
        Variable(key="wet", role="context", states=yes_no_states(), table=Table(cells={"": ".5"}))
    )
    return make_base(document)


@pytest.fixture(autouse=True)
def signed_in(client, base, make_user, monkeypatch):
    monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)
    for name in stored_names("uploads/"):  # of earlier tests
        default_storage.delete(name)
    client.force_login(make_user("ann", editor_of=base, evaluator_of=base, official_of=base))


def upload(client, address, field, text, encoding="utf-8", **typed):
    forms = forms_in(client.get(address).content, address)
    form = next(form for form in forms if "preview" in form.fields)
    file = SimpleUploadedFile("export.csv", text.encode(encoding))
    return form.send(client, form.buttons[-1] | {field: file} | typed)


def press(client, page, step, **chosen):
    form = forms_in(page.content, page.request["PATH_INFO"])[-1]
    assert {"preview": step} in form.buttons
    return form.send(client, {"preview": step} | chosen)


def words(page):
    return " ".join(strip_tags(page.text).split())


def column(page, heading):
    return next(field for field in page.context["fields"] if field.label == heading)


UPLOADS = {
    "run": ("/kb/moulds/evaluation/runs/new/", "file", CASES, FIRST, Run.objects),
    "comparison": ("/kb/moulds/evaluation/comparisons/new/", "file", CASES, FIRST, Comparison.objects),
    "new base": ("/admin/learn/", "file", CASES, "Row 2 blue id: Müller 0", Proposal.objects),
    "tables": ("/admin/kb/moulds/learn/tables/", "file", CASES, FIRST, Proposal.objects),
    "references": ("/admin/kb/moulds/references/", "cases", CASES, FIRST, ReferenceCase.objects),
    "specimens": ("{study}", "table", CASES, FIRST, Specimen.objects),
    "lab": (
        "/kb/moulds/evaluation/lab-results/", "file", "code,result,note\n{code},grey,Müller\n", "grey · Müller",
        Case.objects.exclude(confirmed=""),
    ),
    "context": (
        "/kb/moulds/surveillance/context/", "file", "date,wet\n5. März 2024,yes\n", "Tuesday 5 March 2024 wet: yes",
        Context.objects,
    ),
    "records": (SOURCES, "file", "id,date,soft\nü,2024-01-05,x\n", "ü · Friday 5 January 2024 soft", Source.objects),
}  # fmt: skip


@pytest.mark.parametrize("kind", UPLOADS)
def test_an_upload_is_shown_in_a_chosen_encoding_before_it_is_used(client, base, kind):
    address, field, text, shown, made = UPLOADS[kind]
    address = address.format(study=Study.objects.create(base=base, version=base.current).get_absolute_url())
    text = text.format(code=play(base, [("soft", "yes")]).case.code)
    page = upload(client, address, field, text, "cp1252", title="T", **({"source": "N"} if kind == "records" else {}))
    assert "is not text in UTF-8" in page.text and 'value="confirm"' not in page.text
    page = press(client, page, "show", encoding="windows-1252")
    assert shown in words(page)
    assert not made.exists() and not Job.objects.exists()
    waiting = list(stored_names("uploads/"))
    assert press(client, page, "confirm").status_code == 302
    assert made.exists() and not Job.objects.exclude(status=Job.Status.DONE).exists()
    assert len(waiting) == 1 and not default_storage.exists(waiting[0])


def test_a_changed_choice_is_shown_before_it_counts_and_cancelling_leaves_nothing(client):
    page = upload(client, UPLOADS["run"][0], "file", "soft,a,b\nx,blue,grey\n", title="T")
    assert "No single column names the diagnoses" in page.text
    page = press(client, page, "show", truth="b")
    assert "These columns are passed over: a" in words(page)
    page = press(client, page, "confirm", blanks="normal")
    assert "Check it once more" in page.text and not Run.objects.exists()
    press(client, page, "confirm")
    assert Run.objects.get().options["source"].items() >= {"truth": "b", "blanks": "normal"}.items()
    press(client, upload(client, UPLOADS["run"][0], "file", CASES, title="T"), "cancel")
    assert not list(stored_names("uploads/"))


def test_a_studys_photos_wait_with_its_table(client, base):
    address = Study.objects.create(base=base, version=base.current).get_absolute_url()
    photos = [SimpleUploadedFile("a 1.jpg", jpeg()), SimpleUploadedFile("b.jpg", jpeg("blue"))]
    page = upload(client, address, "table", "id,truth\na,blue\nb,grey\n", photos=photos)
    assert "a · blue Photo: a 1.jpg" in words(page)
    press(client, press(client, page, "show"), "confirm")
    assert Photo.objects.count() == 2 and not list(stored_names("uploads/"))


def test_the_columns_of_an_export_are_matched_by_choosing(client):
    text = "Visit no,Seen,Weich,Text,Name,Ort,spores\n7,01/02/2024,x,,Smith,Ulm,x\n8,02/02/2024,,soft,Jones,Bonn,x\n"
    page = upload(client, SOURCES, "file", text, source="Store")
    assert "Choose the column that holds each record" in page.text and column(page, "Seen").value() == "date"
    chosen = {"Visit no": "id", "Weich": "soft", "Text": "complaint", "Ort": "+", "spores": "-"}
    page = press(client, page, "show", **{column(page, heading).name: ours for heading, ours in chosen.items()})
    assert "could be 2024-02-01 (dmy) or 2024-01-02 (mdy)" in page.text
    page = press(client, page, "show", date_order="mdy")
    assert "7 · Tuesday 2 January 2024 soft: yes Ort: Ulm" in words(page) and not Source.objects.exists()
    press(client, page, "confirm")
    stored = [(each.reference, str(each.date), each.answers, each.attributes) for each in Record.objects.order_by("pk")]
    assert stored == [
        ("7", "2024-01-02", '{"soft":["yes"]}', '{"Ort":"Ulm"}'),
        ("8", "2024-02-02", '{"soft":["yes"]}', '{"Ort":"Bonn"}'),
    ]
    assert "7 · Tuesday 2 January 2024" in words(upload(client, SOURCES, "file", text, source="store"))

    address = Source.objects.get().get_absolute_url()
    page = client.post(address, {"name": "Store", "columns": "Seen = dtae"})
    assert "“dtae” is not id, date" in page.text and "The nearest: date" in page.text

    address = "/kb/moulds/surveillance/context/"
    event = {"action": "event", "name": "Fair", "attribute": "ort", "first": "2024-01-01", "last": "2024-01-02"}
    assert "The nearest: Bonn" in client.post(address, event | {"place": "Bon"}).text
    client.post(address, event | {"place": "BONN"})
    client.post(address, event | {"place": "Graz", "new_place": "on"})
    assert sorted(Event.objects.values_list("place", flat=True)) == ["Bonn", "Graz"]
