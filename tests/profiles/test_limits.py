"""The limits of docs/limits.md that hold for HPO's files and phenopackets. The large ones are lowered."""

import pytest

from engine import limits
from engine.inference.profiles import annotations
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.phenopackets import folder_as_one
from tests.files.reading import problems
from tests.profiles.miniature import TINY, imported, packet, saved


@pytest.mark.parametrize(
    ("limit", "what"), [("MAX_BASE_ROWS", "rows"), ("MAX_STATES", "diseases"), ("MAX_VARIABLES", "terms")]
)
def test_the_files_of_hpo_are_bounded(monkeypatch, limit, what):
    monkeypatch.setattr(limits, limit, 3)
    assert f"more than 3 {what}" in problems(imported)


def test_the_links_of_profiles_are_bounded(monkeypatch):
    monkeypatch.setattr(annotations, "MAX_LINKS", 10)
    assert "over 10 links" in problems(Compiled(imported().document).diagnoser)


@pytest.mark.parametrize(
    ("limit", "what"), [("MAX_DOCUMENT_BYTES", "bytes"), ("MAX_TOKENS", "parts"), ("MAX_ARCHIVE_MEMBERS", "files")]
)
def test_phenopackets_are_bounded(monkeypatch, limit, what):
    monkeypatch.setattr(limits, limit, 1)
    assert f"more than 1 {what}" in problems(folder_as_one, TINY / "patients")


def test_the_features_of_a_patient_are_bounded(tmp_path):
    terms = [f"HP:{number:07}" for number in range(1001)]
    saved(tmp_path, packet(*terms[:1000]))
    assert folder_as_one(tmp_path).count(b"HP:") == 1000
    saved(tmp_path, packet(*terms))
    assert "at most 1000" in problems(folder_as_one, tmp_path)
