import pytest

from jobs.models import Job
from knowledge import drafts
from knowledge.core.document import AskIf
from knowledge.drafts import edit_draft, load_draft
from knowledge.models import KnowledgeBase
from tests.workbench import bases
from tests.workbench.bases import joint


def test_from_nothing_to_the_base_model(expert):
    page = expert.open("new").fill("Name", "Moulds").fill("Diagnoses", "blue")
    assert "at least two" in page.press("Start").text
    assert "Next: Findings" in page.fill("Diagnoses", "blue\r\ngrey").press("Start").text
    base = KnowledgeBase.objects.get(slug="moulds")
    expert.open("findings", base).fill("Name", "soft").press("Add the finding")
    expert.open("findings", base).fill("Name", "size").fill("Values", "small, medium, large").press("Add the finding")
    expert.open("grid", base).fill("soft: blue", "v").fill("soft: grey", "s").press("Save")
    assert joint(load_draft(base), "diagnosis", soft="yes")[0] == pytest.approx(0.7273, abs=1e-4)
    assert [state.key for state in load_draft(base).variables[2].states] == ["small", "medium", "large"]


def test_several_causes_from_nothing(expert):
    page = expert.open("new").fill("Name", "Ward").fill("Diagnoses", "flu\ncold").fill("several", True)
    page.press("Start")
    base = KnowledgeBase.objects.get()
    expert.open("diagnoses", base).fill("More diagnoses, one on each line", "fracture").press("Add")
    expert.open("findings", base).fill("Name", "fever").press("Add the finding")
    expert.open("grid", base).fill("fever: flu", "often").press("Save")
    document = load_draft(base)
    assert (len(document.with_role("diagnosis")), document.settings.slip) == (3, 0)
    assert joint(document, "fever", flu="present")[0] == pytest.approx(1 - 0.999 * 0.4)


def test_a_findings_wording_ranges_and_opener(draft, expert):
    page = expert.open("variable", draft, key="size").fill("Question", "How big?").fill("Synonyms", "width; extent", -1)
    page = page.fill("Below", "5").fill("Name", "tiny", 1).fill("Effort", "2").fill("Ask only after", "soft")
    page.press("Save")
    size = load_draft(draft).variables[2]
    assert (size.question, size.synonyms, size.cost) == ("How big?", ["width", "extent"], 2)
    assert (size.states[0].high, size.states[0].key, size.states[0].name) == (5, "small", "tiny")
    assert (size.ask_if, size.table) == (AskIf(finding="soft", values=["yes"]), bases.moulds().variables[2].table)
    page = expert.open("variable", draft, key="soft").fill("Ask only after", "size").press("Save")
    assert "could never be asked" in page.text


def test_a_button_saves_the_form_before_it_acts(draft, expert):
    page = expert.open("variable", draft, key="size").fill("Question", "How big?").fill("New value", "huge")
    page.press("Add the value").press("Move huge up")
    size = load_draft(draft).variables[2]
    assert (size.question, [state.key for state in size.states]) == ("How big?", ["small", "medium", "huge", "large"])


def test_forms_merge_different_fields_and_warn_about_the_same(draft, expert, colleague):
    mine = expert.open("variable", draft, key="soft")
    colleague.open("variable", draft, key="soft").fill("Question", "Theirs?").fill("Help", "Press\r\nit.", -1).press(
        "Save"
    )
    mine = mine.fill("Question", "Mine?").fill("Group", "touch").press("Save")
    assert "Someone else changed this to “Theirs?”" in mine.text
    assert load_draft(draft).variables[1].question == "Theirs?"
    mine.fill(next(each["name"] for each in mine.forms[-1].fields if each["name"][:5] == "mine-"), True).press("Save")
    soft = load_draft(draft).variables[1]
    assert (soft.question, soft.help, soft.group) == ("Mine?", "Press\nit.", "touch")


def test_an_edit_that_meets_another_runs_again_on_top_of_it(draft):
    def rename(document):
        document.settings.name = "Renamed"
        return "Renamed"

    def describe(document):
        if document.settings.name != "Renamed":
            edit_draft(KnowledgeBase.objects.get(), None, rename)
        document.settings.description = "Described"
        return "Described"

    edit_draft(draft, None, describe)
    assert load_draft(draft).settings.model_dump(include={"name", "description"}) == {
        "name": "Renamed",
        "description": "Described",
    }


def test_a_diagnosis_has_a_prior_advice_and_urgency(draft, expert):
    expert.open("diagnoses", draft).fill("Weight of blue", "3").press("Save")
    page = expert.open("variable", draft, key="diagnosis", state="grey").fill("What to do next", "Cool it.")
    page.fill(next(f["name"] for f in page.forms[-1].fields if f["name"].endswith("urgent")), True).press("Save")
    document = load_draft(draft)
    assert joint(document, "diagnosis") == pytest.approx([0.75, 0.25])
    assert (document.variables[0].states[1].advice, document.variables[0].states[1].urgent) == ("Cool it.", True)


def test_priors_can_depend_on_context(draft, expert):
    page = expert.open("findings", draft).fill("Name", "season").fill("Values", "wet\ndry").fill("It is", "context")
    page.press("Add the finding")
    expert.open("variable", draft, key="diagnosis").fill("Also depends on", "season").press("Add the link")
    expert.open("diagnoses", draft).fill("Weight of blue", "9").press("Save")
    assert joint(load_draft(draft), "diagnosis", season="wet")[0] == pytest.approx(0.9)
    assert joint(load_draft(draft), "diagnosis", season="dry")[0] == pytest.approx(0.5)


def test_a_cycle_is_refused(draft, expert):
    assert (
        "cycle"
        in expert.open("variable", draft, key="diagnosis").fill("Also depends on", "soft").press("Add the link").text
    )
    assert load_draft(draft) == bases.moulds()


def test_merging_asks_first_and_can_be_undone(draft, expert):
    page = expert.open("variable", draft, key="soft").fill("Merge with", "size").fill("merge_findings.asked", "one")
    page = page.press("Merge the two")
    assert load_draft(draft) == bases.moulds()
    assert "soft and size" in page.confirm().text
    expert.open("history", draft).press("Go back to before this")
    assert load_draft(draft) == bases.moulds()


def test_a_large_draft_is_split_by_a_job(draft, expert, monkeypatch):
    monkeypatch.setattr(drafts, "CELLS_PER_VARIABLE", drafts.LARGE)
    expert.open("split", draft).fill("split_diagnoses.normal:size", "small").press("See what").confirm()
    assert [job.status for job in Job.objects.all()] == ["done", "done"]
    assert [variable.key for variable in load_draft(draft).variables] == ["blue", "grey", "soft", "size"]


def test_stages_and_order_survive_the_database(draft, expert):
    for name in ("early", "late"):
        expert.open("diagnoses", draft).fill("Stages for every diagnosis", name).press("Add the stage")
    expert.open("findings", draft).press("Move size up")
    assert [variable.key for variable in load_draft(draft).variables] == ["diagnosis", "stage", "size", "soft"]
    assert joint(load_draft(draft), "diagnosis", soft="yes", stage="late")[0] == pytest.approx(0.7273, abs=1e-4)


def test_a_late_group_gets_its_instruction(draft, expert):
    expert.open("variable", draft, key="soft").fill("Group", "inside").press("Save")
    expert.open("about", draft).fill("When to offer the result", "0.1").fill("Instruction", "Cut it.").fill(
        "Name", "Rots"
    ).press("Save")
    assert load_draft(draft).settings.groups[0].instruction == "Cut it."
    assert load_draft(draft).settings.least_gain == 0.1
    assert KnowledgeBase.objects.get().name == "Rots"


def test_losses_by_class_with_money_converted_to_micromorts(draft, expert):
    page = expert.open("utilities", draft).fill("Count losses in", "micromorts").press("Start")
    assert "how much money one micromort" in page.fill("Has blue, treated for grey", "$100").press("Save").text
    page = page.fill("Money per micromort", "10").fill("Has grey, treated for blue", "2500").fill("New class", "other")
    page = page.press("Add the class")
    assert load_draft(draft).settings.utilities.losses == [[0, 10, 0], [2500, 0, 0], [0, 0, 0]]
    page.fill("grey", "other").fill("Name of the class", "harmless", 2).press("Remove grey").confirm()
    utilities = load_draft(draft).settings.utilities
    assert [(group.name, group.members) for group in utilities.classes] == [("blue", ["blue"]), ("harmless", ["grey"])]
    assert utilities.losses == [[0, 0], [0, 0]]


def test_a_consensus_is_a_new_draft_with_its_disagreements(draft, start, expert):
    other = bases.moulds()
    other.variables[1].table.cells["grey"] = "70%"
    start(other, "second")
    page = expert.open("merge", draft).fill("Merge with", "second").press("Merge into")
    assert "soft grey sometimes 70% 50% 40%" in page.text
    assert load_draft(draft) == bases.moulds()
    assert joint(load_draft(KnowledgeBase.objects.get(slug="moulds-consensus")), "soft", diagnosis="grey")[
        0
    ] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "button", ["", "[]", '["nothing", {}]', '["add_value", {}]', '["move_variable", {"variable": 1}]']
)
def test_a_button_that_the_page_never_had_changes_nothing(draft, expert, button):
    assert (
        b'role="alert">' in expert.client.post(expert.open("findings", draft).url, {"do": button}, follow=True).content
    )
    assert load_draft(draft) == bases.moulds()
