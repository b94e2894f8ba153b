"""One way of saving: whichever button is pressed, what was typed is saved, or comes back with the reason."""

import pytest

from knowledge.drafts import load_draft
from knowledge.workbench.operations import perform
from knowledge.workbench.review import keep_cases, review_of
from tests.workbench import bases
from tests.workbench.visitor import Visitor


def test_weights_are_saved_by_a_button_that_moves_a_row_and_a_typed_name_is_added(draft, expert):
    page = expert.open("diagnoses", draft).fill("Weight of blue", "3").fill("More diagnoses, one on each line", "black")
    page.press("Move grey up")
    diagnosis = load_draft(draft).variables[0]
    assert (diagnosis.state_keys, diagnosis.table.cells[""]) == (["grey", "blue", "black"], [1, 3, 2])


def test_trying_the_draft_saves_the_questionnaire_first(draft, expert):
    page = expert.open("questionnaire", draft)
    page.fill("A percentage instead", "45%").press("Try the draft")
    assert draft.sessions.get().version.content.document().variables[1].table.cells["blue"] == "45%"


def test_a_refused_finding_comes_back_with_what_was_typed_and_does_not_lead_on(draft, expert):
    page = expert.open("findings", draft).fill("Name", "Soft").fill("Question", "Is it soft?").press("Next")
    assert (page.status, page.field("Question")["value"]) == (422, "Is it soft?")
    assert "already one named" in page.text
    assert page.fill("Name", "wet").press("Next").url.endswith("questionnaire/")
    assert load_draft(draft).variables[-1].question == "Is it soft?"


def test_saving_again_after_a_conflict_keeps_the_other_editors_text(draft, expert, colleague):
    mine = expert.open("variable", draft, key="soft")
    colleague.open("variable", draft, key="soft").fill("Question", "<Theirs>").press("Save")
    mine = mine.fill("Question", "Mine & more").fill("Group", "touch").press("Save")
    assert "Replace it with mine: “Mine & more”" in mine.text
    assert "<Theirs>" not in mine.source
    mine.press("Save")
    assert load_draft(draft).variables[1].model_dump(include={"question", "group"}) == {
        "question": "<Theirs>",
        "group": "touch",
    }


@pytest.mark.parametrize("target", ["https://example.org/", "//example.org/", "/\\example.org"])
@pytest.mark.parametrize("field", ["then", "then_post"])
def test_saving_leads_on_only_within_the_site(draft, expert, field, target):
    address = expert.open("findings", draft).url
    assert expert.client.post(address, {field: target}).url == address


def test_only_the_disease_with_stages_shows_them(draft, expert):
    expert.open("variable", draft, key="diagnosis", state="blue").fill("Its stages", "early, late").press("Save")
    page = expert.open("grid", draft)
    labels = [each["aria-label"] for each in page.forms[-1].fields if each.get("aria-label", "").startswith("soft")]
    assert labels == ["soft: blue, early", "soft: blue, late", "soft: grey"]
    page.fill("soft: grey", "rarely").fill("soft: blue, late", "always").press("Save")
    assert expert.open("grid", draft).field("soft: grey")["value"] == "rarely"
    assert expert.open("questionnaire", draft).text.count("at the stage") == 2
    assert "All clear" in expert.open("publish", draft).text


@pytest.mark.parametrize("asked", ["one", "two"])
def test_a_reference_case_keeps_its_answers_through_a_merge(draft, asked):
    keep_cases(draft, [("Both", {"soft": ["yes"], "size": ["medium"]}, "blue"), ("One", {"soft": ["no"]}, "")])
    before = [case.after.probability for case in review_of(draft, print).cases]
    perform(draft, None, "merge_findings", {"variable": "soft", "other": "size", "asked": asked})
    after = [case.after for case in review_of(draft, print).cases]
    assert [(each.probability, each.ignored) for each in after] == [(pytest.approx(each), []) for each in before]


def test_the_network_and_the_costs_stay_folded_until_a_base_uses_them(start, expert):
    def unfolded(base):
        return expert.open("findings", base).text.split("Publish ")[1].split("More")[0].strip()

    plain, several = start(), start(bases.clinic(), "clinic")
    perform(several, None, "start_utilities", {"unit": "€"})
    assert (unfolded(plain), unfolded(several)) == ("", "Network Costs of mistakes")


def test_a_plain_user_who_is_made_an_editor_finds_his_unpublished_base(draft, expert, make_user):
    paul = Visitor(make_user("paul"))
    expert.open("sharing", draft).fill("Editors: user name", "paul").press("Add")
    assert 'href="/admin/"' in paul.client.get("/").text
    assert "/admin/kb/moulds/" in paul.client.get("/admin/").text
    assert "Invite someone who has no account" in paul.open("sharing", draft).text
