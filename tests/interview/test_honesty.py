"""No page says more than the answers show, and no screen comes back or loses what was said."""

import re

import pytest

from diagnose.interview.page import Outlook
from engine.decisions import Prospect
from knowledge.core.compiled import Compiled
from knowledge.core.document import AskIf, Document, Group, Settings
from knowledge.core.opening import opening_cards
from tests import bases
from tests.interview.test_pages import HTMX, answers, start, words
from tests.interview.test_screens import link, rots, ticks

SIGNS = ["scours", "cough", "belly"]


def calves(**settings):
    def sign(key, *chances, **fields):
        return bases.finding(key, dict(zip(("gut", "lung", "bloat"), map(str, chances), strict=True)), **fields)

    diagnosis = bases.diagnosis("gut", "lung", "bloat")
    diagnosis.states[0].advice = "Give fluids."
    diagnosis.states[2].urgent, diagnosis.states[2].advice = True, "Call the vet."
    variables = [
        diagnosis,
        sign("scours", 0.9, 0.4, 0.4, group="Signs"),
        sign("blood", 0.6, 0.1, 0.1, group="Signs", ask_if=AskIf(finding="scours", values=["yes"])),
        sign("cough", 0.2, 0.7, 0.2, group="Signs"),
        sign("belly", 0.1, 0.1, 0.9, group="Signs"),
        sign("fever", 0.3, 0.8, 0.1),
    ]
    groups = [Group(name="Signs", together=True)]
    return Document(settings=Settings(name="Calves", slip=0, groups=groups, **settings), variables=variables)


def lines(response):
    return re.findall(r'name="line" value="(\w+)"', response.text)


@pytest.mark.parametrize("between", [False, True])
def test_a_follow_up_in_a_checklist_is_a_new_question_and_not_the_list_again(client, make_base, between):
    make_base(calves())
    root = start(client)
    assert lines(client.get(root + "q/1/")) == SIGNS
    client.post(root + "q/1/", {"line": SIGNS, "present": ["scours"]})
    if between:
        client.post(root + "q/5/", {"value": "no"})
    follow_up = client.get(root + "q/2/")
    assert lines(follow_up) == [] and f"Question {2 + between}" in follow_up.text
    client.post(root + "q/2/", {"value": "yes"})
    assert f"Question {2 + between}" in client.get(root + "q/2/").text
    first = client.get(root + "q/1/")
    assert lines(first) == SIGNS and link(first, "Forward") == root + ("q/5/" if between else "q/2/")
    client.post(root + "q/1/", {"line": SIGNS, "none": "1"})
    assert "blood" not in answers()


def test_cant_tell_on_a_checklist_keeps_what_she_noticed(client, make_base):
    make_base(calves(opening=True))
    root = start(client)
    client.post(root + "opening/", {"sign": ticks(client.get(root + "opening/"), "Blood")})
    shown = client.get(root + "q/3/")
    ticked = re.findall(r'value="(\w+)" checked', shown.text)
    assert ticked == ["scours", "blood"]
    client.post(root + "q/3/", {"line": lines(shown), "present": ticked, "skip": "1"})
    assert answers() == {"blood": ("yes",)}


def test_the_commonest_complaint_has_a_card_where_one_is_spare():
    assert "scours" in [card.finding for card in opening_cards(Compiled(calves(opening=True)))]


def test_a_change_of_mind_that_is_sent_twice_leads_to_the_same_question(client, make_base):
    make_base(calves())
    root = start(client)
    client.post(root + "q/5/", {"value": "yes"})
    client.post(root + "q/1/", {"line": SIGNS, "present": ["scours"]})

    def following(request_id):
        return client.post(root + "q/5/", {"value": "no", "request_id": request_id}, headers=HTMX)["HX-Push-Url"]

    assert following("once") == following("once") == root
    assert following("left as it was") == root + "q/4/"


def test_a_likely_emergency_is_raised_before_the_last_question(client, make_base):
    make_base(calves())
    root = start(client)
    assert "Call the vet." not in client.get(root + "q/5/").text
    client.post(root + "q/1/", {"line": SIGNS, "present": ["belly"]})
    assert "Call the vet." in client.get(root + "q/5/").text


def test_advice_for_a_mild_leader_gives_way_to_an_emergency(client, make_base):
    document = calves(fit_threshold=99)
    document.variables[0].table.cells = {"": [0.13, 0.81, 0.06]}
    make_base(document)
    root = start(client)
    client.post(root + "q/1/", {"line": SIGNS, "present": ["scours", "belly"]})
    client.post(root + "q/2/", {"value": "yes"})
    result = words(client.get(root + "result/"))
    assert "Most likely: gut But bloat is possible too, and cannot wait" in result and "What to do next" not in result
    assert result.rindex("Call the vet.") < result.index("Give fluids.") < result.index("It may be none of these")


def test_the_console_and_the_report_say_when_nothing_abnormal_is_entered(client, make_base):
    make_base(calves())
    root = start(client)
    token = root.split("/")[2]
    pages = [link(client.get(root + "result/"), "Examine"), f"/api/v1/sessions/{token}/report"]
    pages.append(link(client.get(pages[0]), "Report"))
    client.post(root + "q/1/", {"line": SIGNS, "none": "1"})
    assert all("Nothing abnormal is entered" in client.get(page).text for page in pages)
    client.post(root + "q/5/", {"value": "yes"})
    assert not any("Nothing abnormal" in client.get(page).text for page in pages)


def test_rises_summed_over_several_causes_are_not_put_in_points():
    prospect = Prospect(screens=7, effort=7.0, value=0.45)
    assert Outlook.of(prospect, several=False)[:2] == ("points", 45)
    assert Outlook.of(prospect, several=True).size == "much"


def test_typed_words_count_unless_she_has_ticked_something_that_they_found(client, make_base):
    make_base(rots(opening=True))
    opening = start(client) + "opening/"
    found = client.post(opening, {"search": "juice", "find": "1"})
    client.post(opening, {"search": "wound and maggots", "sign": ticks(found, "Wound")})
    assert answers() == {"wound": ("yes",)}
    client.post(opening, {"search": "stalk", "sign": ticks(found, "Juice")})
    assert answers() == {"juice": ("yes",), "stalk": ("yes",)}


def test_cutting_is_promised_no_points_while_nothing_is_abnormal(client, make_base):
    make_base(rots())
    root = start(client)
    assert "Inside" not in words(client.get(root + "result/"))
    client.post(root + "q/1/", {"value": "no"})
    assert "The questions under “Inside” may help." in words(client.get(root + "result/"))
