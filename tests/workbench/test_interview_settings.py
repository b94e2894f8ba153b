"""Checklists, the opening and the threshold of fit, set in the workbench and kept through its edits."""

import pytest

from engine import InputError
from knowledge.core.compiled import Compiled
from knowledge.core.document import AskIf, Group, Volunteered
from knowledge.drafts import load_draft
from knowledge.publishing import publish_document
from knowledge.workbench import operations
from knowledge.workbench.checks import run_checks
from knowledge.workbench.consensus import consensus
from knowledge.workbench.diff import difference
from tests.workbench import bases

pytestmark = pytest.mark.django_db

RATES = {"soft": {"yes": 0.5, "no": 0.01}, "size": {"small": 0.2, "medium": 0.1, "large": 0.3}}


def told():
    """Moulds, of which it is known what people say unasked. Softness is mentioned more if it is blue."""
    document = bases.moulds()
    said = [Volunteered(finding=f, value=v, rate=rate) for f, own in RATES.items() for v, rate in own.items()]
    said[0].by_diagnosis = {"blue": 0.7}
    document.settings.volunteered, document.settings.opening, document.settings.fit_threshold = said, True, 3.0
    return document


def rates(document):
    assert len(document.volunteered_in_force()) == len(document.settings.volunteered)
    return {(each.finding, each.value): each.rate for each in document.settings.volunteered}


def applied(document, name, /, **arguments):
    operations.apply(document, name, arguments)
    Compiled(document).diagnoser()
    return document


def lines(old, new):
    return [(line.what, line.before, line.after) for section in difference(old, new).sections for line in section.lines]


def test_she_sets_the_interview_and_reads_it_back_in_words(draft, expert):
    before = load_draft(draft)
    expert.open("variable", draft, key="soft").fill("Group", "touch").press("Save")
    page = expert.open("about", draft)
    cards = page.text.partition("would show these:")[2].partition("The group")[0]
    assert "size : small" in cards and "size : large" in cards
    page.fill("opening", True).fill("If it is none of these", "Ring us.")
    page.fill("What a question must add, in %", "0.7").fill("How far answers repeat one another, in %", "7")
    page.fill(page.field("Instruction")["name"].replace("instruction", "together"), True).fill(
        "Question of the checklist", "How does it feel?"
    )
    page.press("Save").fill("Name of the group", "feel").press("Save")
    after = load_draft(draft)
    assert (after.settings.least_rise, after.settings.overlap) == (0.007, 0.07)
    assert after.settings.groups == [Group(name="feel", together=True, question="How does it feel?")]
    assert set(lines(before, after)) == {
        ("Begin with “What do you notice?”", "no", "yes"),
        ("If it is none of these", "", "Ring us."),
        ("What a question must add", "0.1%", "0.7%"),
        ("How far answers repeat one another", "0%", "7%"),
        ("The group “feel”: One checklist", "no", "yes"),
        ("The group “feel”: Question", "", "How does it feel?"),
        ("Group", "", "feel"),
    }
    assert "One checklist of touch" in expert.open("history", draft).text
    assert "Checklists with fewer than two yes/no findings" in expert.open("publish", draft).text


def test_a_group_cannot_take_the_name_of_another(draft, expert):
    for key in ("soft", "size"):
        expert.open("variable", draft, key=key).fill("Group", key).press("Save")
    assert "already a group named" in expert.open("about", draft).fill("Name of the group", "size").press("Save").text
    assert [each.group for each in load_draft(draft).with_role("finding")] == ["soft", "size"]


def test_values_that_hold_at_once_become_a_checklist_with_their_frequencies(start, expert):
    document = told()
    document.by_key()["size"].question = "Which spots are there?"
    document.by_key()["soft"].ask_if = AskIf(finding="size", values=["large"])
    base, shares = start(document), Compiled(document).network.dense("size")
    assert "small (size)" in expert.open("variable", base, key="size").press("Make it a checklist").confirm().text
    draft = load_draft(base)
    model = Compiled(draft)
    assert model.checklists == {f"{value} (size)": "size" for value in RATES["size"]}
    for place, key in enumerate(model.checklists):
        assert model.network.dense(key)[:, 0] == pytest.approx(shares[:, place])
    assert draft.settings.groups == [Group(name="size", together=True, question="Which spots are there?")]
    assert model.findings["soft"].ask_if == AskIf(finding="large (size)", values=["yes"])
    assert rates(draft)["large (size)", "yes"] == 0.3 and draft.settings.fit_threshold is None
    assert not run_checks(draft)[0]


def test_a_checklist_of_several_causes_keeps_what_each_does_alone():
    document = applied(bases.moulds(), "split_diagnoses", **{"normal:size": " "})
    alone, keys = Compiled(document).network.dense("size")[0, 1], document.by_key()["size"].state_keys
    network = Compiled(applied(document, "make_checklist", variable="size")).network
    for value in RATES["size"]:
        assert network.dense(f"{value} (size)")[0, 1, 0] == pytest.approx(alone[keys.index(value)], abs=0.005)


def test_a_checklist_that_would_break_a_follow_up_is_refused():
    document = bases.moulds()
    document.by_key()["soft"].ask_if = AskIf(finding="size", values=["medium", "large"])
    with pytest.raises(InputError, match="Ask only after” of soft"):
        applied(document, "make_checklist", variable="size")


def test_what_people_say_unasked_follows_the_edits():
    assert rates(applied(told(), "add_value", variable="size", name="huge"))["size", "huge"] == pytest.approx(0.2)
    assert len(rates(applied(told(), "remove_state", variable="size", state="small"))) == 4
    assert len(rates(applied(told(), "remove_variable", variable="size"))) == 2
    assert not applied(told(), "remove_state", variable="diagnosis", state="blue").settings.volunteered[0].by_diagnosis
    assert rates(applied(told(), "merge_findings", variable="soft", other="size")) == rates(told())
    assert rates(applied(told(), "split_diagnoses", **{"normal:size": "small"})) == rates(told())
    merged = applied(told(), "merge_findings", variable="soft", other="size", asked="one")
    assert rates(merged)["soft and size", "soft and small"] == pytest.approx(1 - 0.5 * 0.8)
    assert merged.settings.volunteered[0].by_diagnosis == pytest.approx({"blue": 1 - 0.3 * 0.8})


def test_learned_settings_are_a_line_each():
    assert lines(bases.moulds(), told())[1:] == [
        ("When to warn that nothing fits", "as simulated cases suggest", "above a score of 3, from real cases"),
        ("What people say unasked", "", "known for 2 of the findings"),
    ]


def test_a_consensus_takes_what_only_the_second_base_says_of_the_interview():
    second = told()
    second.settings.otherwise, second.settings.groups = "Ring us.", [Group(name="touch", together=True, question="?")]
    soft, blue = second.by_key()["soft"], second.sole_diagnosis.states[0]
    soft.key, soft.group, blue.key = "Soft", "touch", "Blue"
    for each in second.with_role("finding"):
        each.table.cells["Blue"] = each.table.cells.pop("blue")
    for each in second.settings.volunteered[:2]:
        each.finding, each.by_diagnosis = "Soft", {"Blue": 0.7}
    first = bases.moulds()
    first.settings.fit_threshold = 2.5
    agreed = consensus(first, second)[0]
    settings = agreed.settings
    assert rates(agreed) == rates(told()) and settings.volunteered[0].by_diagnosis == {"blue": 0.7}
    assert (settings.opening, settings.otherwise, settings.fit_threshold) == (True, "Ring us.", None)
    assert Compiled(agreed).checklists == {"soft": "touch"}


@pytest.fixture
def calibrated(owner):
    """Twelve variables, so that the third of its cells to change is over a tenth of the tables."""
    document = told()
    document.variables += [document.variables[1].model_copy(update={"key": f"sign{n}"}) for n in range(9)]
    base = publish_document("moulds", document).base
    base.editors.add(owner)
    return base


def test_a_threshold_outlasts_wording_and_a_few_cells_but_not_many(calibrated, expert):
    expert.open("variable", calibrated, key="soft").fill("Question", "Does it give?").press("Save")
    for number, threshold in enumerate([3.0, 3.0, None]):
        page = expert.open("grid", calibrated)
        boxes = [each["name"] for each in page.forms[-1].fields if f"sign{number}" in each.get("aria-label", "")]
        page.fill(boxes[0], "rarely").press("Save")
        assert load_draft(calibrated).settings.fit_threshold == threshold


def test_a_threshold_goes_with_the_caution_that_it_was_set_for(calibrated, expert):
    expert.open("about", calibrated).fill("How far answers repeat one another, in %", "20").press("Save")
    assert load_draft(calibrated).settings.fit_threshold is None
    assert calibrated.current.content.document().settings.fit_threshold == 3.0
