"""Learned results and an editor's own work, together in one draft. P(soft) starts at .8 for blue and .3 for grey."""

from itertools import permutations

import pytest

from evaluation.learning import views
from evaluation.learning.merging import merge
from evaluation.learning.proposals import changed
from evaluation.models import Proposal
from knowledge.core.compiled import Compiled
from knowledge.core.document import Observer, State, Table, Variable, row_key
from knowledge.drafts import load_draft, save_draft
from knowledge.publishing import publish
from tests import bases
from tests.learning.cases import backwards_novices, confirmed_session, mould_cases
from tests.learning.test_pages import EXPERT, OBSERVERS, TABLES, address, editor, learn, reviewed, upload  # noqa: F401

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("editor")]

FIRM_BLUE, SOFT_GREY = ("soft,disease\n" + line * 10 for line in ("no,blue\n", "yes,grey\n"))
BOTH = FIRM_BLUE + "yes,grey\n" * 10


def soft(base):
    network = Compiled(load_draft(base)).network
    return network.dense("soft")[:, network["soft"].index["yes"]].tolist()


def edit(base, change):
    draft = load_draft(base)
    change(draft.by_key()["soft"])
    save_draft(base, draft, None, "Edited")


def apply(client, page):
    over = client.get(address(page)).context["standing"].revision
    return client.post(address(page) + "adopt/", {"over": over}, follow=True)


def waiting(client, base, text):
    """A result that was learned, and is not in the draft."""
    page = learn(client, "expert", EXPERT, text)
    client.post(address(page) + "discard/")
    assert soft(base) == pytest.approx([0.8, 0.3])
    return page


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_wording_tables_and_habits_add_up_in_any_order(client, base, order):
    steps = [
        lambda: edit(base, lambda finding: setattr(finding, "question", "Does it give?")),
        lambda: learn(client, "expert", EXPERT, FIRM_BLUE),
        lambda: learn(client, "observers", OBSERVERS, backwards_novices(12)),
    ]
    for step in order:
        steps[step]()
    draft = load_draft(base)
    assert soft(base) == pytest.approx([0.4, 0.3])
    assert draft.by_key()["soft"].question == "Does it give?"
    assert {each.finding for each in draft.settings.observers} == {"soft", "spores"}
    assert "soft (novice users)" in client.get(Proposal.objects.get(path="observers").get_absolute_url()).text
    client.post(Proposal.objects.get(path="expert").get_absolute_url() + "discard/")
    assert soft(base) == pytest.approx([0.8, 0.3])
    assert load_draft(base).settings.observers == draft.settings.observers


def test_her_unpublished_number_is_the_prior_and_changes_only_when_she_says_so(client, base):
    edit(base, lambda finding: finding.table.cells.update(blue="0.6"))
    page = learn(client, "expert", EXPERT, FIRM_BLUE)
    assert "What will change" in page.text and soft(base) == pytest.approx([0.6, 0.3])
    seen = page.context["standing"].revision
    edit(base, lambda finding: setattr(finding, "help", "Press it."))
    assert "nothing was applied" in client.post(address(page) + "adopt/", {"over": seen}, follow=True).text
    for _ in range(2):
        assert "This is in the draft" in apply(client, page).text
        assert soft(base) == pytest.approx([0.3, 0.3])
    assert base.changes.first().before.document().by_key()["soft"].table.cells["blue"] == "0.6"


def test_a_row_that_she_changed_since_stays_hers_until_it_is_learned_again(client, base):
    page = waiting(client, base, BOTH)
    edit(base, lambda finding: finding.table.cells.update(blue="0.6"))
    assert "soft: the rows that have been changed since" in apply(client, page).text
    assert soft(base) == pytest.approx([0.6, 0.65])
    apply(client, client.post(address(page) + "again/", follow=True))
    assert soft(base) == pytest.approx([0.3, 0.65])


def test_values_that_were_moved_get_their_own_numbers_and_new_ones_stop_it(client, base):
    page = waiting(client, base, FIRM_BLUE)
    edit(base, lambda finding: finding.states.reverse())
    apply(client, page)
    assert soft(base) == pytest.approx([0.4, 0.3])
    client.post(address(page) + "discard/")
    edit(base, lambda finding: finding.states.append(State(key="partly")))
    before = load_draft(base).by_key()["soft"]
    assert "soft: its values, or what it depends on, have been changed" in apply(client, page).text
    assert load_draft(base).by_key()["soft"] == before


def test_the_same_cases_count_once_however_they_come_back(client, base):
    learn(client, "expert", EXPERT, FIRM_BLUE)
    assert "This changes nothing" in learn(client, "expert", EXPERT, FIRM_BLUE.replace(",", ";")).text
    publish(base)
    assert "takes its place" in learn(client, "expert", EXPERT | {"worth": 30}, FIRM_BLUE).text
    assert soft(base) == pytest.approx([24 / 40, 0.3])
    apply(client, learn(client, "expert", EXPERT, SOFT_GREY))
    assert soft(base) == pytest.approx([0.6, 0.65])
    assert "hold these cases already" in learn(client, "expert", EXPERT, FIRM_BLUE).text
    grown = learn(client, "expert", EXPERT, FIRM_BLUE + "yes,blue\n" * 10)
    assert "Learned from 10 cases" in apply(client, grown).text
    assert soft(base) == pytest.approx([16 / 20, 0.65])


def test_confirmed_cases_count_once_as_they_grow(client, base):
    for count in (1, 2, 3):
        confirmed_session(base, "grey", None, {"soft": "yes"})
        learn(client, "expert", EXPERT)
        assert soft(base)[1] == pytest.approx((3 + count) / (10 + count))
        publish(base)


def test_tables_from_cases_alone_ask_before_they_replace_a_result(client, base):
    learn(client, "expert", EXPERT, FIRM_BLUE)
    assert "What will change" in learn(client, "tables", TABLES, "soft,disease\nyes,blue\n").text
    assert soft(base) == pytest.approx([0.4, 0.3])


def test_a_large_base_is_compared_in_a_job(client, base, monkeypatch):
    monkeypatch.setattr(views, "QUICK_TO_COMPARE", 0)
    page = learn(client, "expert", EXPERT, FIRM_BLUE)
    assert page.context["standing"] is None
    assert "What it changed" in client.post(address(page) + "review/", follow=True).text


def test_any_setting_is_carried_and_habits_follow_their_values():
    before, draft = bases.moulds(), bases.moulds(slip=0.2)
    habit = Observer(group="novice", finding="soft", confusion=[[0.9, 0.1], [0.3, 0.7]])
    after = changed(before, {}, temperature=1.5, observers=[habit])
    draft.by_key()["soft"].states.reverse()
    merged = merge(before, after, draft).document
    assert (merged.settings.temperature, merged.settings.slip) == (1.5, 0.2)
    assert merged.settings.observers[0].confusion == [[0.7, 0.3], [0.1, 0.9]]
    assert merge(after, before, merged).document == draft


def test_a_diagnosis_that_was_removed_does_not_come_back():
    before, draft = bases.moulds(), bases.moulds()
    after = changed(before, {"soft": {"table": Table(cells={"blue": [0.4, 0.6], "grey": [0.5, 0.5]})}})
    draft.variables[0].states[1] = State(key="black")
    draft.by_key()["soft"].table.cells = {"blue": "0.8", "black": "0.1"}
    merged = merge(before, after, draft)
    assert merged.document.by_key()["soft"].table.cells == {"blue": [0.4, 0.6], "black": "0.1"} and not merged.kept


def test_subtypes_are_carried_together_or_not_at_all(client):
    page = client.post("/admin/learn/", {"file": upload(mould_cases(20)), "missing": "unknown"}, follow=True)
    client.post(address(page), reviewed(page, slug="learned"))
    base, fields = Proposal.objects.get().base, TABLES | {"method": "shrink", "file": upload(mould_cases(9))}
    page = client.post("/admin/kb/learned/learn/tables/", fields, follow=True)
    before, after = Proposal.objects.first().documents()
    worded = changed(before, {"soft": {"question": "When?"}})
    assert merge(before, after, worded).document == changed(after, {"soft": {"question": "When?"}})
    edited = changed(before, {"soft": {"table": Table()}})
    save_draft(base, edited, None, "Edited")
    assert "they share learned subtypes" in apply(client, page).text
    assert load_draft(base) == edited


def test_her_later_word_for_all_stages_is_not_overruled_by_a_learned_stage():
    before = bases.moulds()
    stage = Variable(key="stage", role="hidden", states=[State(key="early"), State(key="late")])
    before.variables.append(stage)
    shared = {row_key("blue", ""): "0.8", row_key("grey", ""): "0.3"}
    before = changed(before, {"soft": {"parents": ["diagnosis", "stage"], "table": Table(cells=shared)}})
    learned = {row_key("blue", "late"): [0.5, 0.5], row_key("grey", "late"): [0.1, 0.9]}
    after = changed(before, {"soft": {"table": Table(cells=shared | learned)}})
    draft = changed(before, {"soft": {"table": Table(cells=shared | {row_key("blue", ""): "0.9"})}})
    merged = merge(before, after, draft).document
    assert Compiled(merged).network.dense("soft")[..., 0].ravel() == pytest.approx([0.9, 0.9, 0.3, 0.1])
    undone = Compiled(merge(after, before, merged).document)
    assert undone.network.dense("soft") == pytest.approx(Compiled(draft).network.dense("soft"))
