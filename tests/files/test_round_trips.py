import io
import json
from itertools import product
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyagrum
import pytest
from django.core.files.storage import default_storage
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from knowledge.core.compiled import Compiled
from knowledge.core.copies import SIZES
from knowledge.core.document import Document, Observer, Settings, State, Table, Variable, cause_states, row_key
from knowledge.files.exporting import EXPORT_FORMATS, template_workbook, write_base
from knowledge.files.importing import publish_import, read_folder, stored_picture
from knowledge.files.sheets.layout import ABOUT
from knowledge.files.sheets.reading import document_from_rows
from knowledge.files.sheets.writing import sheets_of
from knowledge.picture_files import picture_path
from tests import bases
from tests.files.documents import documents
from tests.files.reading import assert_same_numbers, chances, imported, problems, zipped

ODD = [
    "soft, wet",
    "<5 mm",
    "grün",
    "black & sunken",
    "Asy/Patch",
    "soft_wet",
    "=1+1",
    'a "b"',
    "table",
    "1",
    "_x0041_",
]
NETWORKS = [".bif", ".xdsl", ".net"]


def again(document, extension, **options):
    return imported(write_base(document, extension).data, f"base{extension}", **options).document


def odd_base():
    rest = len(ODD) - 1
    cells = {"blue mould": [0.8] + [0.2 / rest] * rest, "grey; 5%": [0.3] + [0.7 / rest] * rest}
    return Document(variables=[bases.diagnosis(*cells), bases.finding("its {feel}", cells, ODD)])


def template():
    return imported(template_workbook(), "t.xlsx").document


def without_tables(document):
    return [variable.model_dump(exclude={"table", "parents"}) for variable in document.variables]


@pytest.mark.parametrize("extension", [each for each in EXPORT_FORMATS if each != ".xml"])  # a key has no normal value
def test_odd_names_come_back_from_every_format(extension):
    document = again(odd_base(), extension)
    assert without_tables(document) == without_tables(odd_base())
    assert chances(document, {"its {feel}": "soft, wet"})["blue mould"] == approx(0.7273, abs=1e-4)
    assert ("escaped" in " ".join(write_base(odd_base(), extension).notices)) == (extension in NETWORKS)


@pytest.mark.parametrize(
    ("extension", "make"), [*product([".bif", ".net"], [odd_base, bases.ailments, template]), (".xdsl", odd_base)]
)
def test_pyagrum_reads_exports_with_the_same_posteriors(tmp_path, extension, make):
    document = make()
    (path := tmp_path / f"base{extension}").write_bytes(write_base(document, extension).data)
    theirs, base = pyagrum.loadBN(str(path)), Compiled(document)
    finding, diagnosis = document.variables[-1], document.variables[0]
    inference = pyagrum.LazyPropagation(theirs)
    inference.setEvidence({"_".join(finding.key.replace("{", "").replace("}", "").split()): 0})
    ours = base.diagnoser(0).step({finding.key: finding.states[0].key})
    np.testing.assert_allclose(inference.posterior(diagnosis.key).toarray(), ours.posteriors[diagnosis.key], atol=1e-6)


def test_pyagrum_and_genie_order_parents_differently(tmp_path):
    exported = write_base(bases.ailments(), ".xdsl")
    pain = ElementTree.fromstring(exported.data).find("nodes/cpt[@id='pain']")
    assert pain.findtext("parents") == "Flu Broken_arm"
    assert float(pain.findtext("probabilities").split()[2]) == approx(1 - 0.7 * 0.99)  # flu alone: the second row
    assert "pyAgrum" in exported.notices[-1]
    (tmp_path / "a.bif").write_bytes(write_base(bases.ailments(), ".bif").data)
    theirs = pyagrum.loadBN(str(tmp_path / "a.bif"))
    pyagrum.saveBN(theirs, str(tmp_path / "a.xdsl"))
    options = {"diagnoses": ["Flu", "Broken arm"], "parent_order": "pyagrum"}
    back = imported((tmp_path / "a.xdsl").read_bytes(), "a.xdsl", **options).document
    assert chances(back, {"pain": "yes"})["Flu"] == approx(chances(bases.ailments(), {"pain": "yes"})["Flu"], abs=1e-5)


def test_a_workbook_keeps_the_experts_words():
    document = template()
    document.settings.observers = [Observer(group="novice", finding="spores", confusion=[[0.75, 0.25], [0.5, 0.5]])]
    assert again(document, ".xlsx") == document
    assert sheets_of(document)["grid"][1][:4] == ["Blue mould", "early", "2", "sometimes"]
    assert again(bases.ailments(), ".xlsx") == bases.ailments()


def test_a_workbook_holds_no_formulas():
    book = openpyxl.load_workbook(
        io.BytesIO(write_base(odd_base().model_copy(update={"settings": Settings(name="=1+1")}), ".xlsx").data)
    )
    assert (book["about"]["B2"].value, book["about"]["B2"].data_type) == ("=1+1", "s")


@given(documents())
def test_any_base_comes_back_from_its_sheets(document):
    back = document_from_rows(sheets_of(document))
    assert without_tables(back) == without_tables(document)
    assert back.settings == document.settings
    assert_same_numbers(document, back)


@given(documents(), st.sampled_from([*NETWORKS, ".xlsx", ".zip"]))
def test_any_base_comes_back_from_a_file(document, extension):
    back = again(document, extension)
    assert {v.key: (v.role, v.label) for v in back.variables} == {v.key: (v.role, v.label) for v in document.variables}
    assert_same_numbers(document, back)


def test_a_wide_noisy_or_stays_one_where_it_can_and_is_refused_where_it_cannot():
    causes = [
        Variable(key=f"c{i}", role="diagnosis", states=cause_states(), table=Table(cells={"": ".1"})) for i in range(50)
    ]
    table = Table(kind="noisy", cells={row_key(cause.key, "present"): ".5" for cause in causes}, background=".01")
    finding = Variable(
        key="f", states=[State(key="yes"), State(key="no", normal=True)], parents=[c.key for c in causes], table=table
    )
    document = Document(variables=[*causes, finding])
    assert chances(again(document, ".xdsl"), {"f": "yes"}) == approx(chances(document, {"f": "yes"}))
    assert "workbook or a bundle" in problems(write_base, document, ".bif")


def test_an_export_names_what_it_leaves_out():
    document = bases.moulds(slip=0.08)
    document.settings.temperature = 1.5
    assert all(word in write_base(document, ".net").notices[0] for word in ("slip", "temperature", "follow-up"))
    assert "does not give the same numbers" in write_base(document, ".csv").notices[1]


@pytest.fixture
def folder(tmp_path):
    Image.effect_noise((60, 40), 50).save(tmp_path / "Soft.png")
    (tmp_path / "grid.csv").write_text("diagnosis,soft\nblue,.8\ngrey,.3\n")
    (tmp_path / "pictures.csv").write_text(
        "file,finding,value,diagnosis,credit\nsoft.png,soft,yes,,Us\nsoft.png,,,blue,\n"
    )
    return tmp_path


def test_a_bundle_moves_a_base_unchanged(db, folder):
    document = read_folder(folder).document
    digest = document.by_key()["soft"].states[0].pictures[0].digest
    bundle = write_base(document, ".zip", stored_picture).data
    assert again(document, ".xlsx") == document
    for size in SIZES:
        default_storage.delete(picture_path(digest, size))
    assert "Pictures left out" in imported(write_base(document, ".xlsx").data, "b.xlsx").notices[0]
    moved = imported(bundle, "b.zip")
    assert moved.document == document
    assert write_base(moved.document, ".zip", stored_picture).data == bundle
    assert [picture.digest for picture in publish_import("moved", moved).base.pictures.all()] == [digest]


def test_a_zip_of_sheets_reads_like_their_folder(folder):
    files = {f"base/{path.name}": path.read_bytes() for path in folder.iterdir()} | {"__MACOSX/._grid.csv": "x"}
    assert imported(zipped(files), "b.zip").document == read_folder(folder).document
    assert "(A2): soft.png is not a picture" in problems(imported, zipped(files | {"base/Soft.png": "text"}), "b.zip")


@pytest.mark.parametrize(
    "content", ["[]", "{", json.dumps({"format": 99}), json.dumps({"format": 1, "variables": [{}]})]
)
def test_a_damaged_bundle_is_refused(content):
    assert "telltale.json cannot be read" in problems(imported, zipped({"telltale.json": content}), "b.zip")


def test_every_setting_of_the_about_sheet_comes_back():
    document = bases.moulds()
    changed = {"description": "d", "subject": "s", "notice": "n", "credit": "c", "name": "Rots", "subtypes": True}
    changed |= {"slip": 0.05, "temperature": 1.25, "least_gain": 0.04, "missing": "normal"}
    changed |= {"overlap": 0.1, "least_rise": 0.01, "fit_threshold": 1.5, "opening": True, "otherwise": "Ask."}
    changed |= {"identification": True, "release": "2026-06-06"}
    assert set(changed) == set(ABOUT.values()) - {"profiles"}  # which needs an ontology: see tests/profiles
    document.settings = document.settings.model_copy(update=changed)
    data = write_base(document, ".xlsx").data
    assert imported(data, "base.xlsx").document.settings == document.settings
