"""History and reports are stored as codes with values, and worded when shown."""

import pytest
from django.core.files.base import ContentFile

from engine import messages
from jobs.queue import keep_upload
from knowledge import drafts, publishing
from knowledge.models import Change
from knowledge.workbench.diff import Difference, difference
from knowledge.workbench.operations import perform
from knowledge.workbench.reports import keep_report, read_report
from knowledge.workbench.transfer import Preview, Upload, preview_import
from tests.workbench.bases import clinic, moulds


@pytest.fixture
def translate(monkeypatch):
    """translate(code, wording) changes the reader's language from then on."""
    wordings = {}
    monkeypatch.setattr(messages, "_fill_in", lambda code, /, *a, **k: wordings.get(code, code).format(*a, **k))
    return wordings.__setitem__


def test_a_line_is_a_code_with_data_and_is_worded_with_labels(start, expert, translate):
    base = start(clinic())
    perform(base, None, "change_kind", {"variable": "fever", "kind": "sparse"})
    expert.open("variable", base, key="fever").fill("Effort", "2").fill("Ask only after", "sneeze").press("Save")
    assert list(base.changes.values_list("action", "data", "summary")) == [
        ("variable.edit", {"name": "fever", "fields": ["cost", "ask_if"], "states": []}, ""),
        ("table.kind", {"variable": "fever", "kind": "sparse"}, ""),
        ("base.create", {}, ""),
    ]
    assert (
        "Changed how the causes of fever combine: “A usual answer, and its exceptions”"
        in expert.open("history", base).text
    )
    translate("Effort", "Aufwand")
    assert "Edited fever: Aufwand, Ask only after" in expert.open("overview", base).text


def test_another_apps_message_keeps_its_code(draft, translate):
    drafts.save_draft(draft, clinic(), None, messages.message("Learned from {:,} cases", 1200))
    translate("Learned from {:,} cases", "Aus {} Fällen gelernt")
    assert str(draft.changes.first()) == "Aus 1200 Fällen gelernt"


def test_an_old_line_keeps_its_text_and_can_be_undone(draft, expert):
    old = Change.objects.create(base=draft, summary="Removed {odd} size", before=publishing.publish(draft).content)
    page = expert.open("history", draft)
    assert "Removed {odd} size" in page.text
    for _time in range(2):
        reply = expert.client.post(page.url, {"undo": draft.changes.filter(pk__gte=old.pk).first().pk})
        if "confirm" in reply.url:
            expert.client.post(reply.url)
    assert [str(line) for line in draft.changes.all()[:2]] == [
        "Took back an undo",
        "Went back to before “Removed {odd} size”",
    ]


def test_the_note_of_a_roll_back_is_worded_when_shown_and_a_persons_is_not(draft, expert, translate):
    first = publishing.publish(draft, note="Rolled back to version {}")
    drafts.save_draft(draft, clinic(), None, "Other")
    publishing.publish(draft)
    publishing.roll_back(draft, first, None)
    translate("Rolled back to version {}", "Zurück zu {}")
    assert [version.remark for version in draft.versions.all()] == ["Zurück zu 1", "", "Rolled back to version {}"]
    assert expert.open("history", draft).text.count("Zurück zu 1") == 2


def test_a_difference_keeps_its_codes(translate):
    edited = moulds()
    edited.variables[1].states[0].help = "Press it"
    token = keep_report(difference(moulds(), edited), 1, 1)
    translate("Help", "Hilfe")
    assert read_report(Difference, token, 1, 1).sections[0].lines[0].what == "yes: Hilfe"


def test_a_preview_keeps_the_codes_of_its_problems(owner, translate):
    stored = keep_upload(ContentFile(b"diagnosis,soft\nblue,often\nblue,rarely\n", "grid.csv"))
    preview = preview_import(Upload(stored=stored, name="grid.csv", size=1), [], owner, None, lambda **_: None)
    token = keep_report(preview, 1, None)
    translate("“{}” is also in row {}. Keep one.", "{} steht schon in Zeile {}.")
    assert ": blue steht schon in Zeile 2." in read_report(Preview, token, 1, None).problems[0]
