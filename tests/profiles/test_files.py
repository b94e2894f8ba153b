"""HPO's two files, as a base."""

import gzip
import re

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from engine import InputError
from knowledge import drafts
from knowledge.core.compiled import Compiled
from knowledge.files.exporting import write_base
from knowledge.models import KnowledgeBase
from tests.profiles import miniature as m
from tests.profiles.miniature import TINY, imported
from tests.workbench.visitor import Visitor


def changed(folder, name, old, new):
    """The miniature, with one file edited."""
    text = (TINY / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
    return imported(ontology=folder / name) if name == "hp.obo" else imported(folder / name)


def test_frequencies_in_every_form(tiny):
    cells = {key: finding.table.cells for key, finding in tiny.findings.items() if finding.table.cells}
    assert cells == {
        m.FOCAL: {m.EPILEPSY: "50%"},  # (3 + 5 + 0.5) / (4 + 10 + 3)
        m.SEIZURE: {m.ORPHAN: "2.5%"},  # by its retired id
        m.ATAXIA: {m.EPILEPSY: "17%", m.ATAXIC: "100%", m.CLOUDED: "0%", m.ORPHAN: "54.5%"},
        m.CATARACT: {m.EPILEPSY: "0%", m.CLOUDED: "50%"},
        m.NYSTAGMUS: {m.ATAXIC: "22%"},
        m.SHORT: {m.CLOUDED: "89.5%"},  # none of two patients is no denial
    }


def test_terms_keep_their_wording_and_parents(tiny):
    seizure = tiny.findings[m.SEIZURE]
    assert (seizure.name, seizure.help) == ("Seizure", 'A fit, sometimes called an "attack".')
    assert (seizure.is_a, tiny.findings[m.NYSTAGMUS].is_a) == ([m.NERVOUS], [m.EYE, m.NERVOUS])
    names = {"fits": m.SEIZURE, "spells": m.ABSENCE, "HP:0002279": m.SEIZURE, "HP:0009001": m.CATARACT}
    assert {name: tiny.names.finding(name).key for name in names} == names
    assert not any(map(tiny.names.has_finding, ["HP:0000006", "HP:0009003", "part_of"]))


def test_diseases_of_one_name_are_told_apart_and_the_release_is_credited(tiny):
    assert [each.name for each in tiny.diagnoses][1::2] == [f"Example ataxia ({key})" for key in (m.ATAXIC, m.ORPHAN)]
    assert tiny.diagnoses[0].description == "Dominant inheritance."
    assert "release 2030-01-02" in tiny.settings.credit
    weights = np.sqrt([3 * 3, 2 * 3, 2 * 3, 1 * 3]) * [1, 1, 1, 0.2]  # papers and signs, each plus one
    assert tiny.diagnoser().priors["diagnosis"] == pytest.approx(weights / weights.sum(), abs=1e-3)


def test_the_command_takes_gzipped_files_and_a_catalogue(db, tmp_path, capsys):
    for name in ("phenotype.hpoa", "hp.obo"):
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress((TINY / name).read_bytes().replace(b"\n", b"\r\n")))
    files = tmp_path / "phenotype.hpoa.gz", "--ontology", tmp_path / "hp.obo.gz"
    call_command("import_kb", *files, "--only", "omim", "--slug", "rare")
    assert capsys.readouterr().out == "Published rare, version 1: 3 diagnoses, 10 findings.\n"


def test_one_upload_takes_both_files(make_user):
    page = Visitor(make_user("expert", is_staff=True)).open("new")
    page.fill("File", [SimpleUploadedFile(name, (TINY / name).read_bytes()) for name in ("hp.obo", "phenotype.hpoa")])
    page = page.fill("only", "OMIM").press("Preview the import")
    assert "never help" not in page.text
    page.press("Import it")
    draft = drafts.load_draft(KnowledgeBase.objects.get())
    assert draft.frozen() == imported(only=["OMIM"]).document.frozen()


@pytest.mark.parametrize("extension", [".zip", ".xlsx"])
def test_an_export_comes_back_with_the_same_results(tiny, tmp_path, extension):
    (file := tmp_path / f"rare{extension}").write_bytes(write_base(tiny.document, extension).data)
    again, case = Compiled(imported(file, None).document), {m.SEIZURE: "yes", m.CATARACT: "yes", m.ATAXIA: "no"}
    assert again.diagnoser().step(case).posterior_array == pytest.approx(tiny.diagnoser().step(case).posterior_array)
    assert (again.names.finding("HP:0009001").key, again.settings.release) == (m.CATARACT, "2030-01-02")


def test_a_network_file_says_that_it_gives_other_results(tiny):
    assert any("profiles" in notice for notice in write_base(tiny.document, ".bif").notices)


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("phenotype.hpoa", "3/4", "04-Mar", "line 5: “04-Mar” is not a frequency"),
        ("phenotype.hpoa", "3/4", "5/4", "line 5: “5/4” is not a frequency"),
        ("phenotype.hpoa", "NOT", "MAYBE", "line 8: the qualifier “MAYBE”"),
        ("phenotype.hpoa", "\t", ",", "line 4 should name the columns"),
        ("phenotype.hpoa", "OMIM:900002\tEx", "900002\tEx", "line 10: “900002” is not a disease's id"),
        ("phenotype.hpoa", "HP:0001251", m.NEWER, "Use the two files of one release"),
        ("hp.obo", '"Fits" EXACT', '"Fits EXACT', "lacks a quotation mark"),
        ("hp.obo", "name: Ataxia", "Ataxia", "is not in the OBO format"),
        ("hp.obo", "system\nis_a: HP:0000118", "system\nis_a: HP:0000118\nis_a: HP:0007359", "form a cycle"),
    ],
)
def test_a_fault_is_named(tmp_path, name, old, new, problem):
    with pytest.raises(InputError, match=re.escape(problem)):
        Compiled(changed(tmp_path, name, old, new).document)


def test_what_is_missing_is_named():
    with pytest.raises(InputError, match=r"Add --ontology hp\.obo"):
        imported(ontology=None)
    with pytest.raises(InputError, match="holds terms, and no diseases"):
        imported(TINY / "hp.obo", None)
    with pytest.raises(InputError, match="Choose from: OMIM, ORPHA"):
        imported(only=["MONDO"])


def test_a_stray_term_and_another_release_are_noted(tmp_path):
    assert m.NEWER in changed(tmp_path, "phenotype.hpoa", m.FOCAL + "\tPMID:2", m.NEWER + "\tPMID:2").notices[0]
    assert "2031-05-06" in changed(tmp_path, "hp.obo", "2030-01-02", "2031-05-06").notices[0]
