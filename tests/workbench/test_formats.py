"""What was stored in an earlier format opens in the current one."""

import json
import subprocess
import sys

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.sql import emit_post_migrate_signal

from engine import InputError
from knowledge import drafts, publishing
from knowledge.core import upgrades
from knowledge.core.document import Document, content_hash, plain
from knowledge.models import Content, Draft, KnowledgeBase
from knowledge.workbench.reports import keep_report, read_report
from knowledge.workbench.transfer import Staged
from knowledge.workbench.views.settings import rescale
from tests.workbench.bases import moulds, staged


@pytest.fixture
def renaming(monkeypatch):
    """As if format 1 had called the slip `noise`, a scale's floor `least`, and a variable's question `prompt`."""

    def step(content):
        settings = content.get("settings", {})
        for part in (settings, settings.get("scale", {}), *content.get("variables", [])):
            for old, new in {"noise": "slip", "least": "floor", "prompt": "question"}.items():
                part |= {new: part.pop(old)} if old in part else {}
        return content

    monkeypatch.setitem(upgrades.STEPS, 1, step)


def as_released(base):
    """Turns a published base into what the first release would have stored, and migrates."""
    text = base.current.content.text.replace(f'"format":{upgrades.FORMAT}', '"format":1')
    base.versions.update(content=Content.objects.create(digest=content_hash(text), text=text))
    Draft.objects.update(format=1)
    emit_post_migrate_signal(0, False, "default")
    return KnowledgeBase.objects.get(), text


def test_each_format_has_its_step_and_they_are_taken_in_order(monkeypatch):
    assert list(upgrades.STEPS) == list(range(upgrades.FIRST_FORMAT, upgrades.FORMAT))
    monkeypatch.setattr(upgrades, "FORMAT", 4)
    monkeypatch.setattr(upgrades, "STEPS", {n: lambda content, n=n: {"by": [*content["by"], n]} for n in (1, 2, 3)})
    assert [upgrades.upgraded({"by": []}, number)["by"] for number in (1, 3, 4)] == [[1, 2, 3], [3], []]


def test_an_older_document_is_upgraded_when_it_is_opened(renaming):
    assert Document.thawed('{"format": 1, "settings": {"noise": 0.25}}').settings.slip == 0.25


@pytest.mark.parametrize("content", [{}, *({"format": number} for number in (None, 0, -1, "1", 1.5, True, [1]))])
def test_a_nonsensical_number_is_not_called_newer(content):
    with pytest.raises(InputError, match="no valid format number"):
        Document.thawed(json.dumps(content))


def test_a_newer_document_is_refused():
    with pytest.raises(InputError, match="newer Telltale"):
        Document.thawed(json.dumps({"format": upgrades.FORMAT + 1}))


def test_migrating_upgrades_the_rows_of_a_draft_and_counts_as_no_edit(base, renaming):
    row = base.variables.get(key="soft")
    row.details["prompt"] = row.details.pop("question")
    row.save()
    Draft.objects.update(settings={"name": "Moulds", "noise": 0.25})
    upgraded, text = as_released(base)
    draft = drafts.load_draft(upgraded)
    assert (draft.settings.slip, draft.by_key()["soft"].question) == (0.25, "Is it soft?")
    assert (upgraded.draft.format, upgraded.revision) == (upgrades.FORMAT, upgraded.published_revision)
    assert (upgraded.current.content.text, upgraded.current.content_id) == (text, content_hash(text))


def test_one_document_in_two_formats_is_the_same(start, expert):
    publishing.publish(base := start())
    base, _text = as_released(base)
    drafts.save_draft(base, staged(), None, "Other")
    assert drafts.has_unpublished_edits(base)
    drafts.save_draft(base, moulds(), None, "Back")
    assert not drafts.has_unpublished_edits(base)
    old, new = base.current, publishing.publish(base)
    assert old.content_id != new.content_id
    assert drafts.same_document(old.content_id, new.content_id)
    page = expert.open("history", base)
    assert 'name="roll_back"' not in page.source
    expert.client.post(page.url, {"roll_back": 1})
    assert base.versions.count() == 2


def test_a_queued_scale_is_upgraded(draft, owner, renaming):
    rescale(None, base_id=draft.pk, user_id=owner.pk, scale={"least": 0.25}, renamed={}, back="/")
    assert drafts.load_settings(draft).scale.floor == 0.25


def test_a_staged_import_is_upgraded(renaming):
    content = {"document": plain(moulds()) | {"settings": {"noise": 0.25}}}
    default_storage.save(f"uploads/staged-1-None-{'a' * 32}.json", ContentFile(json.dumps(content).encode()))
    read = read_report(Staged, "a" * 32, 1, None)
    assert read.document.settings.slip == 0.25
    assert read_report(Staged, keep_report(read, 1, None), 1, None) == read


def test_files_are_read_without_django():
    script = (
        "import io, sys; from knowledge.files.reading import read_file;"
        "read = read_file(io.BytesIO(b'diagnosis,soft\\nblue,often\\ngrey,rarely'), 'grid.csv');"
        "print(len(read.document.variables), 'django' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 False\n"
