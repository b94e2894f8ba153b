"""Whatever removes or replaces work says what will go and whose it is, and can be undone."""

import pytest

from knowledge.authorship import MOST_PATHS, parts_of, touched
from knowledge.core.document import AskIf, Variable, yes_no_states
from knowledge.drafts import load_draft, save_draft
from knowledge.publishing import publish
from knowledge.workbench.consequences import consequences
from knowledge.workbench.operations import OPERATIONS, perform
from knowledge.workbench.review import keep_cases
from tests.workbench import bases

REPLACING = {
    "finding": ("findings", {}, "Remove size", "The frequencies given for size go (2 in all)"),
    "diagnosis": ("diagnoses", {}, "Remove grey", "Removed: grey"),
    "value": ("variable", {"key": "size"}, "Remove large", "Some frequencies of size become blank"),
    "link": ("variable", {"key": "size"}, "Remove the link from", "Depends on: diagnosis"),
    "discard": ("history", {}, "Discard the edits", "grey: large → large, (medium), ((small))"),
    "roll back": ("history", {}, "Roll back", "It goes live at once"),
}


@pytest.mark.parametrize(("name", "query", "button", "said"), REPLACING.values(), ids=REPLACING)
def test_it_says_what_goes_and_whose_and_can_be_undone(draft, expert, colleague, name, query, button, said):
    publish(draft)
    expert.open("grid", draft).fill("soft: blue", "always").press("Save")
    publish(draft)
    colleague.open("grid", draft).fill("size: grey", "large").press("Save")
    before = load_draft(draft)
    page = expert.open(name, draft, **query).press(button)
    assert said in page.text
    assert "Other people's edits that this replaces colleague" in page.text
    assert load_draft(draft) == before
    after = page.confirm()
    assert load_draft(draft) != before
    if button == "Roll back":
        expert.open("history", draft).press("Go back to before this").confirm()
    else:
        after.press("Undo")
    assert load_draft(draft) == before


def test_every_operation_that_removes_or_reshapes_asks_first():
    assert {name for name, each in OPERATIONS.items() if not each.question} == {
        *(name for name in OPERATIONS if name.startswith(("add_", "move_", "start_")))
    }


def test_only_edits_that_still_stand_and_would_go_are_named(draft, owner, expert, colleague):
    colleague.open("grid", draft).fill("soft: blue", "always").press("Save")
    colleague.open("variable", draft, key="size").fill("Question", "How big?").press("Save")
    colleague.open("variable", draft, key="soft").fill("Question", "Soft?").press("Save")
    expert.open("grid", draft).fill("soft: blue", "never").press("Save")
    new = bases.moulds()
    new.variables[1].question = "Soft?"
    assert [(each.who, each.what) for each in consequences(draft, new, owner).others] == [
        ("colleague", "Edited size: Question")
    ]


def test_a_wide_change_is_recorded_by_few_paths():
    assert len(touched(parts_of(bases.wide(300, 3)), parts_of(bases.wide(300, 3, "sparse")))) <= MOST_PATHS


def test_an_edit_made_while_she_reads_is_shown_first_only_if_it_would_go(draft, expert, colleague):
    page = expert.open("findings", draft).press("Remove size")
    colleague.open("grid", draft).fill("size: blue", "large").press("Save")
    page = page.confirm()
    assert "nothing was done" in page.text
    assert "size (blue): small, (medium) → large" in page.text
    colleague.open("grid", draft).fill("soft: blue", "never").press("Save")
    page.confirm()
    assert [(each.key, each.table.cells["blue"]) for each in load_draft(draft).variables[1:]] == [("soft", "never")]


def test_agreeing_twice_does_it_once(draft, expert):
    page = expert.open("findings", draft).press("Remove size")
    assert [expert.client.post(page.url).url for _time in range(2)] == [expert.open("findings", draft).url] * 2
    assert draft.changes.count() == 2
    assert "This has been done" in expert.client.get(page.url).text


def test_removing_an_opener_or_its_value_names_the_follow_up_and_the_reference_case(start, expert):
    base = start(bases.staged())
    keep_cases(base, [("Mouldy", {"spores": ["yes"]}, "blue")])
    text = expert.open("findings", base).press("Remove spores").text
    assert "asked of every case: colour" in text
    assert "Reference cases that lose an answer: Mouldy" in text
    assert "No answer will lead to colour" in expert.open("variable", base, key="spores").press("Remove yes").text


def test_a_follow_up_of_a_removed_follow_up_waits_for_its_opener(draft):
    document = bases.staged()
    document.variables.append(
        Variable(key="ring", states=yes_no_states(), ask_if=AskIf(finding="colour", values=["green"]))
    )
    save_draft(draft, document, None, "Replaced")
    perform(draft, None, "remove_variable", {"variable": "colour"})
    assert load_draft(draft).variables[-1].ask_if == AskIf(finding="spores", values=["yes"])


def test_a_removed_reference_case_can_be_brought_back(draft, expert):
    keep_cases(draft, [("Soft one", {"soft": ["yes"]}, "blue")])
    page = expert.open("references", draft).press("Remove Soft one")
    assert "soft: yes" in page.text
    page = page.confirm()
    assert not draft.reference_cases.exists()
    page.press("Undo")
    assert list(draft.reference_cases.values_list("answers", "expected")) == [({"soft": ["yes"]}, "blue")]
