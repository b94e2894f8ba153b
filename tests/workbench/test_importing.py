"""Uploading a file: what the preview shows, and that it shows the real difference."""

import hashlib

import numpy as np
import pyagrum
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine import InputError
from knowledge import drafts, examples
from knowledge.core.copies import SIZES
from knowledge.files.bundles import folder_members
from knowledge.files.exporting import EXPORT_FORMATS, template_workbook, write_base
from knowledge.files.importing import stored_picture
from knowledge.files.reading import read_members
from knowledge.files.replacing import keep_unchanged
from knowledge.files.sheets.reading import document_from_rows
from knowledge.files.sheets.writing import sheets_of
from knowledge.models import KnowledgeBase
from knowledge.picture_files import is_stored, picture_path
from knowledge.workbench.diff import difference
from surveillance.clinic import clinic
from tests.files.documents import documents
from tests.files.reading import assert_same_numbers, imported, zipped
from tests.files.test_photos import SMALL, saved
from tests.keys.samples import CHARS, SPECS
from tests.workbench import bases

LOSSLESS = (".xlsx", ".zip")


def upload(expert, name, content, base=None, **fields):
    page = expert.open("files", base) if base else expert.open("new")
    page.fill("File", SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content))
    for field, value in fields.items():
        page.fill(field, value)
    return page.press("Preview the import")


def uploads():
    return [name for name in default_storage.listdir("uploads")[1] if not name.endswith(".json")]


def test_the_preview_shows_cells_as_written_and_as_read(expert):
    page = upload(expert, "g.csv", "diagnosis,soft,halo,width\nblue,8/10,x,0-40 mm\ngrey,3/10,,10-20 mm\n")
    for text in (
        "blue; grey",
        "blue 8/10 read as yes (80%)",
        "blue x read as yes (99.9%)",
        "grey a blank read as no (99.9%)",
        "a number, in mm",
    ):
        assert text in page.text
    assert "0-40 mm read as a range with soft edges" in page.text
    assert not KnowledgeBase.objects.exists()


def test_an_encoding_can_be_chosen(expert):
    content = "diagnosis,miękki\nżółć,often\nszary,never\n".encode("windows-1250")
    assert "line 1 is not text in UTF-8" in upload(expert, "g.csv", content).text
    assert "żółć; szary" in upload(expert, "g.csv", content, encoding="windows-1250").text


def test_the_order_of_parents_is_asked_and_then_the_diagnoses(expert, tmp_path):
    theirs = pyagrum.fastBN("a->c<-b")
    theirs.setProperty("name", "Network1")
    pyagrum.saveBN(theirs, str(tmp_path / "n.xdsl"))
    page = upload(expert, "n.xdsl", (tmp_path / "n.xdsl").read_bytes())
    page = page.fill("parent_order", "pyagrum").press("Preview the import")
    page.fill("diagnosis", True).press("Preview the import").press("Import it")
    document = drafts.load_draft(KnowledgeBase.objects.get())
    assert document.by_key()["c"].table.cells["0\x1f1"] == pytest.approx(
        theirs.cpt("c")[dict(zip(document.by_key()["c"].parents, (0, 1), strict=True))], abs=1e-5
    )


def test_a_refused_zip_leaves_no_photos_behind(expert):
    data = saved(SMALL, "AVIF")
    sheets = {"grid.csv": "diagnosis,f\na,.8\nb,.3\n", "pictures.csv": "file,diagnosis\np.avif,a\n"}
    before = set(uploads()) if default_storage.exists("uploads") else set()
    assert "p.avif is not a picture" in upload(expert, "b.zip", zipped(sheets | {"p.avif": data[:-20]})).text
    assert set(uploads()) == before


def test_the_preview_names_what_would_go(expert, draft):
    page = upload(expert, "g.csv", "diagnosis,other\nblue,often\ngrey,never\n", draft)
    assert "The frequencies given for" in page.text


def test_a_bundles_pictures_are_named_by_what_they_show(expert):
    photos = {f"{n}.png": saved(Image.fromarray(np.full((9, 9), 90 * n, np.uint8)), "PNG") for n in range(3)}
    listed = "file,diagnosis,finding,value\n0.png,Blue mould,,\n1.png,Blue mould,,\n2.png,,soft,yes\n"
    sheets = {"grid.csv": "diagnosis,soft\nBlue mould,.8\nb,.3\n", "pictures.csv": listed}
    document = imported(zipped(sheets | photos), "b.zip").document
    bundle, digests = (
        write_base(document, ".zip", stored_picture).data,
        [picture.digest for picture in document.pictures()],
    )
    for digest in digests:
        default_storage.delete(picture_path(digest, SIZES[-1]))
    assert b"pictures/soft-yes-" in bundle
    page = upload(expert, "b.zip", bundle)
    assert not any(map(is_stored, digests))
    page.press("Import it")
    assert all(map(is_stored, digests))
    names = KnowledgeBase.objects.get().pictures.values_list("name", flat=True)
    assert sorted(names) == ["Blue-mould-2.webp", "Blue-mould.webp", "soft-yes.webp"]


@pytest.mark.parametrize("make", [bases.moulds, bases.staged])
def test_uploading_an_export_changes_nothing(expert, start, make):
    base = start(make())
    before = drafts.load_draft(base)
    page = upload(expert, "b.xlsx", write_base(before, ".xlsx").data, base)
    assert "Nothing differs." in page.text
    assert "Please check" not in page.text
    page.press("Replace the draft")
    assert drafts.load_draft(base) == before


def by_content(data, name):
    """The digest of a bundle's picture, without the time that decoding it takes."""
    return hashlib.sha256(data).hexdigest()


def replaced(draft, extension):
    """What a draft would become by an upload of its own export, and the notices."""
    options = {"several": draft.several} if extension == ".csv" else {}
    read = imported(write_base(draft, extension, stored_picture).data, f"b{extension}", keep=by_content, **options)
    keep_unchanged(read.document, draft)
    return read.document, read.notices


@given(documents())
def test_any_base_comes_back_from_its_sheets_as_no_change(draft):
    keep_unchanged(document := document_from_rows(sheets_of(draft)), draft)
    assert difference(draft, document).sections == []
    assert_same_numbers(draft, document)


@given(documents(), st.sampled_from([".bif", ".xdsl", ".net"]))
def test_a_network_file_loses_what_it_loses_only_once(draft, extension):
    first, _notices = replaced(draft, extension)
    assert difference(first, replaced(first, extension)[0]).sections == []
    assert_same_numbers(draft, first)


@pytest.mark.parametrize("name", [examples.APPLE, examples.LIVER, "clinic", "template"])
def test_each_example_comes_back_from_each_format(name):
    draft = example(name)
    for extension in EXPORT_FORMATS:
        try:
            document, notices = replaced(draft, extension)
        except InputError as error:  # it says what to export instead
            assert extension not in LOSSLESS and "workbook" in str(error)
            continue
        if extension in LOSSLESS:
            assert (difference(draft, document).sections, notices) == ([], [])
        else:
            assert difference(document, replaced(document, extension)[0]).sections == []
        if extension not in (".csv", ".xml"):
            assert_same_numbers(draft, document)


def example(name):
    if name == "template":
        return imported(template_workbook(), "t.xlsx").document
    if name == examples.APPLE:  # without its pictures, which take seconds to store
        return read_members(folder_members(examples.FOLDER / "apple"), name).document
    return clinic() if name == "clinic" else examples.read(name).document


def test_a_key_is_previewed_with_what_it_leaves_out_and_imported(expert):
    items = "*ITEM DESCRIPTIONS\n# \\i{}Ilex\\i0{}/ 2,2 3,2-9 4<holly>\n# Taxus/ 2,1 3,10-20"
    page = upload(expert, "trees.zip", zipped({"chars": CHARS, "items": items, "specs": SPECS}))
    assert "Ilex; Taxus" in page.text and "Text characters, which are not asked" in page.text
    page.press("Import it")
    assert drafts.load_draft(KnowledgeBase.objects.get()).by_key()["height"].measured == "number"
