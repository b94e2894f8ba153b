import re

import pytest

from diagnose import sessions
from diagnose.models import Session
from knowledge.core.document import Group, State, Variable, row_key
from knowledge.templatetags.telltale import percent
from tests import bases

HTMX = {"HX-Request": "true"}
SOFT, SPORES, COLOUR, FOURTH = (f"q/{number}/" for number in range(1, 5))


def start(client, slug="moulds"):
    return client.post(f"/kb/{slug}/start/").url


def words(response):
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", " ", response.text))


def answers():
    return Session.objects.get().answers


def test_the_home_page_lists_only_what_the_visitor_may_see(client, make_base, make_user):
    make_base()
    private = make_base(bases.ailments(), "ailments", public=False)
    assert "Moulds" in client.get("/").text
    assert "Ailments" not in client.get("/").text
    client.force_login(make_user("editor", editor_of=private))
    assert "Ailments" in client.get("/").text


def test_an_interview_without_an_account_reaches_a_result(client, base):
    root = start(client)
    assert "Is it soft?" in client.get(root, follow=True).text
    offer = client.post(root + SOFT, {"value": "yes"}, follow=True).text
    assert "That is enough for a result" in offer
    assert root + SPORES in offer
    result = words(client.post(root + "finish/", follow=True))
    assert "Blue Likely 73%" in result
    assert re.search(r"Which answers decided it Soft: yes", result)
    assert Session.objects.get().case.code in result


def test_htmx_gets_a_fragment_unless_it_is_restoring_history(client, base):
    root = start(client)
    swap = client.post(root + SPORES, {"value": "yes"}, headers=HTMX)
    assert "<html" not in swap.text
    assert swap["HX-Push-Url"] == root + SOFT
    assert "<html" in client.get(root + SOFT, headers=HTMX | {"HX-History-Restore-Request": "true"}).text


def test_an_answer_costs_the_same_few_queries_however_many_came_before(client, base, django_assert_num_queries):
    root = start(client)
    for question, value in ((SOFT, "yes"), (SPORES, "yes"), (COLOUR, "green")):
        with django_assert_num_queries(5):  # read; then begin, log, summarise, commit
            client.post(root + question, {"value": value}, headers=HTMX)


def test_several_ticks_and_cant_tell(client, base):
    root = start(client)
    client.post(root + SOFT, {"skip": "1"})
    client.post(root + SPORES, {"value": "yes"})
    client.post(root + COLOUR, {"value": ["white", "green"]})
    assert answers() == {"spores": ("yes",), "colour": ("green", "white")}
    assert Session.objects.get().trail.skipped == ["soft"]


@pytest.mark.parametrize("form", [{}, {"value": "purple"}])
def test_a_missing_or_unknown_answer_is_explained_and_not_saved(client, base, form):
    response = client.post(start(client) + SPORES, form)
    assert response.status_code == 422
    assert re.search("Tick at least one|not a known value", response.text)
    assert answers() == {}


def test_changing_a_gate_takes_back_its_follow_ups(client, base):
    root = start(client)
    client.post(root + SPORES, {"value": "yes"})
    client.post(root + COLOUR, {"value": "green"})
    assert "taken back: colour" in client.post(root + SPORES, {"value": "no"}, headers=HTMX).text
    assert answers() == {"spores": ("no",)}


def test_a_withdrawn_question_is_not_shown_and_its_stale_form_changes_nothing(client, base):
    root = start(client)
    client.post(root + SPORES, {"value": "yes"})
    client.post(root + COLOUR, {"value": "green"})
    assert "taken back: colour" in client.post(root + SPORES, {"skip": "1"}, follow=True).text
    for headers in ({}, HTMX, HTMX | {"HX-History-Restore-Request": "true"}):
        for send in (client.get, client.post):
            page = send(root + COLOUR, {"value": "green"}, headers=headers, follow=True).text
            assert "“colour” does not apply" in page and root + COLOUR not in page
    assert answers() == {}


def test_impossible_answers_are_both_named_with_a_way_to_change_them(client, base):
    root = start(client)
    client.post(root + SPORES, {"value": "no"})
    client.post(root + "console/", {"text": "colour green"})
    for page in (client.get(root, follow=True), client.get(root + "result/")):
        notice = page.text.split("cannot all be true")[-1].split("</ul>")[0]
        assert root + SPORES in notice
        assert root + COLOUR in notice
        assert "nan" not in words(page).split()


def test_going_back_and_answering_the_same_walks_forward(client, base):
    root = start(client)
    client.post(root + SOFT, {"value": "yes"})
    client.post(root + SPORES, {"value": "yes"})
    assert client.post(root + SOFT, {"value": "yes"}).url == root + SPORES
    assert client.post(root + SOFT, {"value": "no"}).url != root + SPORES


@pytest.mark.parametrize(
    ("typed", "stored"), [("12,5", {"size": ("large",)}), ("3 mm", {"size": ("small",)}), ("big", {})]
)
def test_a_number_is_put_in_its_range(client, make_base, typed, stored):
    document = bases.moulds()
    size = bases.finding("size", {"blue": "small", "grey": "large"}, states=["small", "large"], unit="mm")
    size.states[0].high = size.states[1].low = 10
    document.variables.append(size)
    make_base(document)
    client.post(start(client) + FOURTH, {"number": typed})
    assert answers() == stored


def test_a_late_group_gives_its_instruction_and_can_be_left_out_whole(client, make_base):
    document = bases.moulds()
    document.settings.groups = [Group(name="inside", late=True, instruction="Cut it open.")]
    document.variables[1].group = document.variables[2].group = "inside"
    make_base(document)
    root = start(client)
    assert "Cut it open." in client.get(root + SOFT).text
    client.post(root + SOFT, {"skip": "group"})
    assert Session.objects.get().trail.skipped == ["soft", "spores"]


def test_the_result_gives_each_diagnosis_its_own_likely_stage(client, make_base):
    stage = Variable(key="stage", role="hidden", parents=["diagnosis"], states=[State(key="early"), State(key="late")])
    rates = {("blue", "early"): "0.3", ("blue", "late"): "0.9", ("grey", "early"): "0.4", ("grey", "late"): "0.1"}
    soft = bases.finding("soft", {row_key(*row): rate for row, rate in rates.items()}, parents=["diagnosis", "stage"])
    document = bases.moulds()
    document.variables[1:] = [soft, stage]
    make_base(document)
    root = start(client)
    client.post(root + SOFT, {"value": "yes"})
    assert re.search(r"Blue .* late \(75%\) .* Grey .* early \(80%\)", words(client.get(root + "result/")))


def test_the_result_gives_no_stage_to_a_diagnosis_that_has_none(client, make_base):
    stage = Variable(key="stage", role="hidden", parents=["diagnosis"], states=[State(key="early"), State(key="late")])
    stage.table.cells = {"blue": [1.0, 1.0], "grey": [1.0, 0.0]}
    rates = {row_key("blue", "early"): "0.3", row_key("blue", "late"): "0.9", row_key("grey", ""): "0.4"}
    document = bases.moulds()
    document.variables[1:] = [bases.finding("soft", rates, parents=["diagnosis", "stage"]), stage]
    make_base(document)
    root = start(client)
    client.post(root + SOFT, {"value": "yes"})
    result = words(client.get(root + "result/"))
    assert "late (75%)" in result
    assert "early (" not in result


def test_cant_tell_to_everything_claims_no_result_and_raises_no_alarm(client, make_base):
    document = bases.moulds()
    document.variables[0].states = [State(key=key, urgent=key == "rare") for key in ("blue", "grey", "pink", "rare")]
    make_base(document)
    root = start(client)
    for question in (SOFT, SPORES):
        last = client.post(root + question, {"skip": "1"}, follow=True).text
    assert "Nothing answered" in last and "Before any findings" in last
    result = client.get(root + "result/").text
    assert "No answers yet" in result and "Answer some questions" not in result and "would be urgent" not in result


def test_the_result_says_when_it_is_unsure(client, base):
    root = start(client)
    assert "No answers yet" in client.get(root + "result/").text
    client.post(root + SPORES, {"value": "yes"})
    assert "Not sure" in client.get(root + "result/").text


def test_the_result_says_when_nothing_fits(client, make_base):
    document = bases.moulds(slip=0.02)
    document.variables[1:] = [bases.finding(f"sign {i}", {"blue": "rarely", "grey": "never"}) for i in range(8)]
    make_base(document)
    root = start(client)
    for number in range(1, 9):
        client.post(f"{root}q/{number}/", {"value": "yes"})
    assert "Nothing here fits well" in client.get(root + "result/").text


def test_several_causes_are_shown_together(client, make_base):
    make_base(bases.ailments(), "ailments")
    root = start(client, "ailments")
    client.post(root + "q/1/", {"value": "yes"})
    client.post(root + "q/3/", {"value": "yes"})
    assert "Flu + Broken arm" in client.get(root + "result/").text


def test_a_browser_is_offered_its_unfinished_session(client, base):
    root = start(client)
    client.post(root + SOFT, {"value": "yes"})
    assert root in client.get("/").text
    client.cookies.clear()
    assert root not in client.get("/").text


def test_a_shared_link_shows_a_signed_in_users_session_but_cannot_change_it(client, base, make_user):
    client.force_login(make_user("owner"))
    root = start(client)
    client.force_login(make_user("colleague"))
    assert client.get(root + SOFT).status_code == 200
    assert client.post(root + SOFT, {"value": "yes"}).status_code == 403
    assert answers() == {}


def test_the_link_to_a_private_bases_session_is_not_enough(client, make_base, make_user):
    session = sessions.start_session(make_base(public=False).current)
    assert client.get(session.get_absolute_url() + "result/").url.startswith("/accounts/login/")
    client.force_login(make_user("outsider"))
    assert client.get(session.get_absolute_url() + "result/").status_code == 404


def test_withheld_results_name_no_diagnosis(client, base):
    session = sessions.start_session(base.current, purpose="study", withhold_results=True, return_to="/")
    root = session.get_absolute_url()
    pages = [client.post(root + question, {"value": "yes"}, headers=HTMX) for question in (SOFT, SPORES)]
    pages += [client.get(root, follow=True), client.get(root + "result/", follow=True)]
    assert not any(re.search(r"(?i)\b(blue|grey)\b", page.text) for page in pages)


def test_markup_in_names_stays_text(client, make_base):
    document = bases.moulds()
    document.settings.name = document.variables[0].states[0].label = "<b>bold</b>"
    document.variables[1].label = document.variables[1].question = document.variables[1].states[0].label = "<b>bold</b>"
    make_base(document)
    root = start(client)
    client.post(root + SOFT, {"value": "yes"})
    for address in ("/", "/kb/moulds/", root + SOFT, root + "result/"):
        page = client.get(address).text
        assert "&lt;b&gt;bold" in page
        assert "<b>" not in page


@pytest.mark.parametrize(("probability", "shown"), [(0.9999, ">99%"), (0.994, ">99%"), (0.004, "<1%"), (0.7273, "73%")])
def test_nearly_certain_is_never_shown_as_certain(probability, shown):
    assert percent(probability) == shown
