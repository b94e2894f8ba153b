import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from engine import InputError
from jobs.models import Job
from knowledge import drafts
from knowledge.core.document import Document
from knowledge.drafts import has_unpublished_edits, load_draft
from knowledge.files.exporting import write_bundle
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish
from knowledge.versions import compiled
from tests.workbench import bases
from tests.workbench.bases import joint

GRID = b"diagnosis,soft\nblue,very often\ngrey,sometimes\n"
BIF = b"""network n {}
variable mould { type discrete [2] { blue, grey }; }
variable soft { type discrete [2] { yes, no }; }
probability (mould) { table 0.5, 0.5; }
probability (soft | mould) { (blue) 0.8, 0.2; (grey) 0.3, 0.7; }
"""


def fresh(base):
    return KnowledgeBase.objects.get(pk=base.pk)


def upload(page, name, data):
    return page.fill("File", SimpleUploadedFile(name, data)).press("Preview the import")


def test_publishing_twice_from_one_page_makes_one_version(draft, expert):
    page = expert.open("publish", draft).fill("What changed (optional)", "First")
    assert "Version 1 is published" in page.press("Publish this draft").text
    page.fill("What changed (optional)", "Second").press("Publish this draft")
    assert [(v.number, v.note, v.published_by.username) for v in draft.versions.all()] == [(1, "First", "owner")]


def test_a_draft_with_errors_is_not_published(start, expert):
    base = start(Document(variables=bases.moulds().variables[:1]))
    page = expert.open("publish", base)
    assert "There is nothing to ask" in page.text
    assert "Publish this draft" not in page.text
    expert.client.post(page.url, {"revision": base.revision})
    assert not base.versions.exists()


def test_only_the_draft_that_was_reviewed_is_published(draft, expert, colleague):
    page = expert.open("publish", draft)
    colleague.open("grid", draft).fill("soft: blue", "never").press("Save")
    assert "Someone changed the draft" in page.press("Publish this draft").text
    assert not draft.versions.exists()


def test_the_review_shows_which_reference_cases_change_beside_the_difference(draft, expert):
    publish(draft)
    page = expert.open("references", draft).fill("Name of the case", "Crate 7").fill("soft", "yes")
    page.fill("The right diagnosis, if you know it", "Blue").press("Keep the case")
    sheet = SimpleUploadedFile("old.csv", b"id,size,is\nA,large,grey\n")
    expert.open("references", draft).fill("cases", sheet).fill("truth", "is").press("Load the cases").press("Confirm")
    expert.open("grid", draft).fill("soft: blue", "10%").press("Save")
    text = expert.open("publish", draft).text
    assert "Results that change: 1 of 2" in text
    assert "Crate 7 Changes Blue blue 73% Right grey 75% Wrong" in text
    assert "blue: very often → 10%" in text


def test_a_sheet_names_the_reference_cases_that_it_replaces_and_undo_brings_them_back(draft, expert):
    def preview(rows):
        sheet = SimpleUploadedFile("old.csv", b"id,size,is\n" + rows)
        return expert.open("references", draft).fill("cases", sheet).fill("truth", "is").press("Load the cases")

    def sizes():
        return [case.answers["size"] for case in draft.reference_cases.all()]

    page = preview(b"A,large,grey\nB,small,blue\n")
    assert "replaces" not in page.text
    page.press("Confirm")
    page = preview(b"A,medium,grey\nB,small,blue\n")
    assert "It replaces cases of the same name: old.csv: A. " in page.text
    page = page.press("Confirm")
    assert sizes() == [["medium"], ["small"]]
    page.press("Undo")
    assert sizes() == [["large"], ["small"]]


def test_a_reference_case_outlives_one_of_its_findings(draft, expert):
    page = expert.open("references", draft).fill("Name of the case", "A").fill("soft", "yes").fill("size", "large")
    page.press("Keep the case")
    expert.open("findings", draft).press("Remove size").confirm()
    assert "blue 73% Without: size" in expert.open("publish", draft).text


def test_a_large_draft_is_checked_and_published_by_jobs(draft, expert, monkeypatch):
    monkeypatch.setattr(drafts, "CELLS_PER_VARIABLE", drafts.LARGE)
    expert.open("publish", draft).press("Check the draft").press("Publish this draft")
    assert [job.status for job in Job.objects.all()] == ["done", "done"]
    assert fresh(draft).current.number == 1


def test_rolling_back_makes_a_new_version_and_running_sessions_keep_theirs(draft, expert):
    publish(draft)
    expert.open("grid", draft).fill("soft: blue", "never").press("Save")
    publish(draft)
    expert.client.post("/kb/moulds/start/")
    assert "blue: very often → never" in expert.open("history", draft).press("What changed").text
    expert.open("history", draft).press("Roll back").confirm()
    base = fresh(draft)
    assert (base.current.number, compiled(base.current).document, load_draft(base)) == (3, *[bases.moulds()] * 2)
    assert not has_unpublished_edits(base)
    assert base.sessions.get().version.number == 2


def test_discarding_edits_leaves_nothing_to_publish(draft, expert):
    publish(draft)
    expert.open("grid", draft).fill("soft: blue", "never").press("Save")
    assert "very often → never owner" in expert.open("history", draft).press("Discard the edits").confirm().text
    assert (load_draft(draft), has_unpublished_edits(fresh(draft))) == (bases.moulds(), False)


def test_the_draft_can_be_tried_without_publishing(draft, expert):
    assert "size" in expert.open("overview", draft).press("Try the draft").text.lower()
    assert (draft.sessions.get().purpose, fresh(draft).current) == ("preview", None)


def test_a_large_draft_is_prepared_for_trying_by_a_job_and_an_edit_is_seen(draft, expert, monkeypatch):
    monkeypatch.setattr(drafts, "CELLS_PER_VARIABLE", drafts.LARGE)
    for word in ("never", "always"):
        page = expert.open("grid", draft).fill("soft: blue", word).press("Save")
        page.press("Try the draft").press("Start the interview")
        assert compiled(draft.sessions.latest("id").version).variables["soft"].table.cells["blue"] == word
    assert Job.objects.count() == 2


def test_an_import_changes_nothing_until_its_preview_is_accepted(expert):
    page = upload(expert.open("new"), "Rots.csv", GRID)
    assert all(name in page.text for name in ("Diagnoses (2)", "blue", "grey"))
    assert not KnowledgeBase.objects.exists()
    page.press("Import it")
    base = KnowledgeBase.objects.get(slug="rots", visibility="private", editors__username="owner")
    assert joint(load_draft(base), "diagnosis", soft="yes")[0] == pytest.approx(0.7273, abs=1e-4)


def test_all_errors_are_listed_at_once_by_cell(draft, expert):
    page = upload(
        expert.open("files", draft), "bad.csv", b"diagnosis,soft,wet\nblue,80,often\ngrey,often,ofen\nx,often,never\n"
    )
    assert ("B2" in page.text, "C3" in page.text) == (True, True)
    assert load_draft(draft) == bases.moulds()
    assert "Diagnoses (2)" in upload(page, "good.csv", GRID).text


def test_a_bundle_with_a_broken_link_is_not_imported(expert):
    document = bases.moulds()
    document.variables[1].parents = ["gone"]
    assert "Nothing was imported" in upload(expert.open("new"), "b.zip", write_bundle(document)).text


def test_a_file_that_marks_no_diagnoses_is_asked_about(expert):
    page = upload(expert.open("new"), "net.bif", BIF)
    assert "Tick at least one" in page.press("Preview the import").text
    page.fill("diagnosis", True).press("Preview the import").press("Import it")
    document = load_draft(KnowledgeBase.objects.get())
    assert ([variable.key for variable in document.with_role("diagnosis")], document.settings.slip) == (["mould"], 0)


def test_a_refused_choice_of_diagnoses_keeps_its_ticks(expert):
    page = upload(expert.open("new"), "net.bif", BIF).fill("diagnosis", True).fill("diagnosis", True, 4)
    page = page.press("Preview the import")
    assert "“mould” needs a healthy state" in page.text
    assert [each["value"] for each in page.forms[-1].fields if "checked" in each] == ["mould", "soft=yes"]


def test_a_network_called_unknown_is_named_after_its_file(expert):
    page = upload(expert.open("new"), "Moulds.bif", BIF.replace(b"network n", b"network unknown"))
    page.fill("diagnosis", True).press("Preview the import").press("Import it")
    assert KnowledgeBase.objects.get().name == "Moulds"


def test_a_draft_that_is_replaced_by_the_live_version_has_nothing_to_publish(draft, owner):
    publish(draft)
    drafts.save_draft(draft, bases.staged(), owner, "Other")
    with pytest.raises(InputError, match="Someone changed"):
        drafts.save_draft(draft, bases.moulds(), owner, "Stale", draft.revision - 1)
    assert has_unpublished_edits(fresh(draft))
    drafts.save_draft(draft, bases.moulds(), owner, "Same", draft.revision)
    assert not has_unpublished_edits(fresh(draft))


def test_replacing_a_draft_shows_the_difference_and_respects_a_colleagues_edit(draft, expert, colleague):
    page = upload(expert.open("files", draft), "grid.csv", GRID)
    assert "Removed: size" in page.text
    assert colleague.client.get(page.url).status_code == 404
    colleague.open("grid", draft).fill("soft: blue", "never").press("Save")
    assert "Someone changed the draft" in page.press("Replace the draft").text
    upload(expert.open("files", draft), "grid.csv", GRID).press("Replace the draft")
    assert [variable.key for variable in load_draft(draft).variables] == ["diagnosis", "soft"]


@pytest.mark.parametrize("extension", [".xlsx", ".zip"])
def test_an_export_comes_back_in_the_experts_words(start, expert, extension):
    data = b"".join(expert.open("files", start(bases.staged())).press(extension).response.streaming_content)
    upload(expert.open("new"), f"again{extension}", data).press("Import it")
    again = load_draft(KnowledgeBase.objects.get(slug="staged-moulds"))
    assert again.by_key()["spores"].table.cells["blue\x1flate"] == "always"
    assert joint(again, "diagnosis", "spores", "colour") == pytest.approx(
        joint(bases.staged(), "diagnosis", "spores", "colour")
    )


def test_an_export_that_leaves_something_out_says_so_first(start, expert):
    document = bases.moulds()
    document.settings.temperature = 2
    page = expert.open("files", start(document)).press(".bif")
    assert "temperature" in page.text
    assert "Download moulds.bif" in page.text


def test_the_template_is_a_workbook_that_imports(expert):
    data = b"".join(expert.open("template").response.streaming_content)
    assert "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    assert "Import it" in upload(expert.open("new"), "template.xlsx", data).text
