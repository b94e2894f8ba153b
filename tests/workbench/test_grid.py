import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge import drafts
from knowledge.core.document import row_key
from knowledge.drafts import load_draft
from knowledge.workbench import structure
from tests.workbench import bases
from tests.workbench.bases import joint


def cells(base, key):
    return load_draft(base).by_key()[key].table.cells


def send(page, label, text):
    """As the grid's script does, to learn what a cell would mean."""
    return page.visitor.client.get(page.url, {"trial": 1, page.field(label)["name"]: text}).json()["boxes"][0]


def test_a_cell_shows_its_number_and_an_initial_becomes_the_word(draft, expert):
    page = expert.open("grid", draft)
    assert "80%" in page.text
    box = send(page, "soft: blue", "o")
    assert (box["text"], box["figure"], box["shade"], box["problem"]) == ("often", "60%", "shade-3", "")
    assert load_draft(draft) == bases.moulds()
    page.fill("soft: blue", "o").press("Save")
    assert cells(draft, "soft")["blue"] == "often"
    assert (str(draft.changes.first()), draft.changes.first().user.username) == (
        "soft (blue): very often → often",
        "owner",
    )


def test_one_cell_of_a_63_by_134_grid_reads_and_writes_only_its_own_rows(start, expert, monkeypatch):
    base, read = start(bases.wide(63, 134)), []
    variable_of = drafts.variable_of
    monkeypatch.setattr(drafts, "variable_of", lambda row: read.append(row.key) or variable_of(row))
    page = expert.open("grid", base, page=3, columns=10)
    assert set(read) == {"diagnosis", *(f"f{number}" for number in range(126, 134))}
    with CaptureQueriesContext(connection) as queries:
        page.fill("f133: d62", "always").press("Save")
    assert sum(query["sql"].startswith('UPDATE "knowledge_draftvariable"') for query in queries) == 1
    expected = bases.wide(63, 134)
    expected.variables[-1].table.cells["d62"] = "always"
    assert load_draft(base) == expected


def test_a_bad_cell_is_named_and_the_others_are_saved(draft, expert):
    page = expert.open("grid", draft).fill("soft: blue", "80").fill("soft: grey", "0,25").press("Save")
    assert "soft (blue): “80” was not saved" in page.text
    assert (page.status, page.field("soft: blue")["value"]) == (422, "80")
    assert cells(draft, "soft") == {"blue": "very often", "grey": "0,25"}


def test_two_people_in_one_cell_get_a_warning_and_in_two_cells_both_are_saved(draft, expert, colleague):
    mine = expert.open("grid", draft)
    colleague.open("grid", draft).fill("soft: blue", "always").fill("size: blue", "large").press("Save")
    mine = mine.fill("soft: blue", "never").fill("soft: grey", "rarely").press("Save")
    assert "Someone else changed this to “always”" in mine.text
    assert (cells(draft, "soft"), cells(draft, "size")["blue"]) == ({"blue": "always", "grey": "rarely"}, "large")
    mine.press("Save")
    assert cells(draft, "soft")["blue"] == "always"
    mine.fill(mine.field("soft: blue")["name"], True).press("Save")
    assert cells(draft, "soft")["blue"] == "never"


def test_an_edit_that_is_sent_twice_is_no_conflict(draft, expert):
    page = expert.open("grid", draft)
    edit = {page.field("soft: blue")["name"]: "n"}
    assert [expert.client.post(page.url, edit).status_code for _ in range(2)] == [302, 302]
    assert draft.changes.count() == 2


def test_a_cell_whose_diagnosis_was_removed_is_refused(draft, expert, colleague):
    page = expert.open("grid", draft)
    colleague.open("diagnoses", draft).press("Remove grey").confirm()
    assert "no longer has “grey”" in send(page, "soft: grey", "always")["problem"]


def test_editing_one_stage_leaves_the_others_with_their_shared_word(start, expert):
    base = start(bases.staged())
    expert.open("grid", base).fill("spores: grey, late", "always").press("Save")
    assert [cells(base, "spores")[row_key("grey", stage)] for stage in ("early", "late")] == ["often", "always"]


def test_learned_subtypes_are_collapsed_and_editing_sets_them_all(start, expert):
    document = bases.staged()
    document.settings.subtypes, document.variables[1].table.cells = True, {"blue": [3.0, 1.0]}
    page = expert.open("grid", base := start(document))
    assert page.field("spores: blue")["value"] == "47.5%"
    assert "early" not in page.text
    page.press("Save")
    assert load_draft(base) == document
    page.fill("spores: blue", "often").press("Save")
    assert joint(load_draft(base), "spores", diagnosis="blue", stage="late")[0] == pytest.approx(0.6)


def test_a_finding_with_another_parent_is_edited_in_the_questionnaire(start, expert):
    document = bases.moulds()
    structure.add_parent(document, document.variables[1], "size")
    document.variables[1].table.cells[row_key("blue", "large")] = "always"
    base = start(document)
    assert "it depends 80%–99.9%" in expert.open("grid", base).text
    page = expert.open("questionnaire", base, key="soft", q="blue")
    assert "given blue , size: large ?" in page.text
    assert "grey" not in page.text


def test_a_sparse_grid_can_show_one_diagnosis_with_only_its_findings(start, expert):
    page = expert.open("grid", start(bases.wide(20, 5, "sparse")), only="d10")
    assert [field["aria-label"] for field in page.forms[-1].fields if "aria-label" in field][:2] == [
        "f1: d10",
        "f3: d10",
    ]


def test_filling_and_clearing_a_cause_makes_and_removes_its_link(start, expert):
    base = start(bases.clinic())
    page = expert.open("grid", base).fill("fever: cold", "").fill("sneeze: flu", "yes").fill("fever: Otherwise", "1%")
    page.press("Save")
    fever, sneeze = load_draft(base).variables[2:]
    assert (fever.parents, fever.table.background, sneeze.parents) == (["flu"], "1%", ["cold", "flu"])


def test_a_link_in_the_grid_cannot_close_a_cycle(start, expert):
    document = bases.clinic()
    structure.add_parent(document, document.variables[0], "sneeze")
    assert "cycle" in send(expert.open("grid", base := start(document)), "sneeze: flu", "yes")["problem"]
    assert load_draft(base) == document


@pytest.mark.parametrize(
    "name", ["box:", "box:[1]", 'list:[["soft",{"size":"small"},"rows"],""]', 'box:[["soft",{},"link"],""]']
)
def test_a_field_that_the_page_never_had_changes_nothing(draft, expert, name):
    assert b"Reload" in expert.client.post(expert.open("grid", draft).url, {name: "often"}, follow=True).content
    assert load_draft(draft) == bases.moulds()


def boxes(page):
    return list(
        dict.fromkeys(field["name"] for field in page.forms[-1].fields if field["name"][:4] in ("box:", "list"))
    )


def test_the_questionnaire_asks_as_the_apple_paper_did_and_moves_on(start, expert):
    page = expert.open("questionnaire", base := start(bases.staged()))
    assert (
        "How frequently do you observe “spores”, given that the apple is affected by blue at the stage late"
        in page.text
    )
    first, second, third, _ = boxes(page)
    page = page.fill(first, "rarely").fill(second, "45%", -1).fill(third, "?").press("Next: colour")
    expected = {("blue", "early"): "rarely", ("blue", "late"): "45%", ("grey", "late"): "often"}
    assert cells(base, "spores") == {row_key(*row): cell for row, cell in expected.items()}
    page.fill(boxes(page)[0], "((white))", 1).press("Next: Pictures")
    assert cells(base, "colour")[row_key("blue", "early")] == "green, ((white))"


@pytest.mark.parametrize("make", [bases.moulds, bases.staged, bases.clinic])
def test_saving_a_questionnaire_untouched_changes_nothing(start, expert, make):
    base = start(make())
    for variable in make().variables:
        expert.open("questionnaire", base, key=variable.key).press("Next")
    assert (load_draft(base), base.changes.count()) == (make(), 1)


def test_strengths_are_asked_with_diezs_question_and_explained_needs_two_numbers(start, expert):
    base = start(bases.clinic())
    assert "probability that flu results in “fever” when no other cause" in expert.open("questionnaire", base).text
    page = expert.open("questionnaire", base, key="sneeze")
    explained, unexplained = boxes(page)
    page.fill(explained, "always").fill(unexplained, "rarely").press("Next")
    assert joint(load_draft(base), "sneeze", cold="absent")[0] == pytest.approx(0.01)
    assert joint(load_draft(base), "sneeze", cold="present")[0] == pytest.approx(0.999)


def test_the_scale_is_editable(draft, expert):
    expert.open("scale", draft).fill("Word 2", "usually").fill("Percentage 2", "90").press("Save")
    assert cells(draft, "soft")["blue"] == "usually"
    assert joint(load_draft(draft), "diagnosis", soft="yes")[0] == pytest.approx(0.75)
    assert "each word once" in expert.open("scale", draft).fill("Word 1", "Usually").press("Save").text
