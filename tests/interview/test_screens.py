"""Checklists, the opening, late groups and carrying on."""

import html
import re

import pytest

from diagnose.models import Session
from knowledge.core.document import AskIf, Document, Group, Settings, State
from tests import bases
from tests.interview.test_pages import HTMX, answers, start, words
from tests.interview.writes import replay

LINES = ["wound", "stalk", "calyx"]


def rots(**settings):
    def sign(key, blue, grey, **fields):
        return bases.finding(key, {"blue": str(blue), "grey": str(grey)}, **fields)

    sizes = [State(key="small", high=2), State(key="large", low=2)]
    size = bases.finding("size", {"blue": [0.55, 0.45], "grey": [0.45, 0.55]}, unit="cm")
    size.states = sizes
    groups = [
        Group(name="Origin", together=True, question="Where did it begin?"),
        Group(name="Inside", late=True, instruction="Cut it open."),
    ]
    variables = [
        bases.diagnosis("blue", "grey"),
        *(sign(key, *chances, group="Origin") for key, *chances in (("wound", 0.75, 0.2), ("stalk", 0.2, 0.5))),
        sign("calyx", 0.2, 0.4, group="Origin"),
        sign("rot", 0.9, 0.9),
        sign("juice", 0.95, 0.05, group="Inside", cost=20, ask_if=AskIf(finding="rot", values=["yes"])),
        sign("core", 0.3, 0.5, group="Inside", cost=20),
        size,
    ]
    return Document(
        settings=Settings(name="Rots", slip=0, least_rise=0.01, groups=groups, **settings), variables=variables
    )


def link(response, text):
    return html.unescape(re.search(rf'href="([^"]+)"[^>]*>(?:<span>)?{text}', response.text)[1])


def test_a_checklist_is_one_screen_and_what_is_left_unticked_is_no(client, make_base):
    make_base(rots())
    root = start(client)
    first = client.get(root, follow=True)
    assert "Where did it begin?" in first.text and re.findall(r'name="line" value="(\w+)"', first.text) == LINES
    refused = client.post(root + "q/1/", {"line": LINES})
    assert refused.status_code == 422 and "None of these" in refused.text and answers() == {}
    client.post(root + "q/1/", {"line": LINES, "present": ["wound", "calyx"]})
    assert answers() == {"wound": ("yes",), "stalk": ("no",), "calyx": ("yes",)}
    assert "Question 2" in client.get(root + "q/7/").text
    again = client.get(root + "q/2/").text
    assert "Question 1" in again and re.findall(r'value="(\w+)" checked', again) == ["wound", "calyx"]
    client.post(root + "q/2/", {"line": LINES, "none": "1"})
    assert set(answers().values()) == {("no",)}
    client.post(root + "q/2/", {"line": LINES, "skip": "1", "present": ["wound"]})
    assert answers() == {}


def test_a_checklist_answers_only_the_lines_that_were_shown(client, make_base):
    make_base(rots())
    client.post(start(client) + "q/1/", {"line": ["wound", "stalk", "rot"], "present": ["wound", "rot"]})
    assert answers() == {"wound": ("yes",), "stalk": ("no",)}


def test_the_api_names_the_rest_of_a_checklist_and_does_not_take_it_for_volunteered(client, make_base):
    document = rots()
    document.variables[4].group = "Origin"
    make_base(document)

    def post(address, **sent):
        return client.post("/api/v1/" + address, sent, content_type="application/json").json()

    questions = post("kb/moulds/step", answers={"stalk": "no"})["questions"]
    assert (questions[0]["finding"], questions[0]["together"]) == ("wound", ["calyx", "rot"])
    assert "together" not in questions[-1]
    reply = post(
        f"sessions/{post('kb/moulds/sessions')['token']}/answers", answers=dict.fromkeys([*LINES, "rot"], "no")
    )
    assert not any(entry["volunteered"] for entry in reply["entries"])


def test_a_range_shows_its_figures(client, make_base):
    make_base(rots())
    assert "Small under 2 cm Large 2 cm or more" in words(client.get(start(client) + "q/7/"))


def test_cutting_is_left_out_and_offered_again_where_it_would_help(client, make_base):
    make_base(rots())
    root = start(client)
    client.post(root + "q/1/", {"line": LINES, "present": ["wound", "stalk"]})
    client.post(root + "q/6/", {"skip": "group"})
    result = client.get(root + "result/")
    assert "Inside left out" in words(result) and "can&#x27;t tell" not in result.text
    assert re.search(r"The questions under “Inside” would add about 2\d points to the chance", result.text)
    way_in = link(result, "Go on to “Inside”")
    assert way_in == root + "q/4/?towards=Inside"  # its best question waits for an opener
    inside = client.post(way_in, {"value": "yes"}, headers=HTMX)
    assert inside["HX-Push-Url"] == root + "q/5/?towards=Inside" and "Cut it open." in inside.text
    after = client.post(inside["HX-Push-Url"], {"value": "yes"}, headers=HTMX)
    session = Session.objects.get()
    assert "taken back" not in after.text and session.trail.declined == [] and replay(session) == session.trail


def ticks(response, *captions):
    cards = re.findall(r'name="sign" value="([^"]+)".*?<strong>(.*?)</strong>', response.text, re.S)
    return [value for value, caption in cards if caption in captions]


def test_the_opening_takes_ticks_and_words_as_volunteered(client, make_base):
    make_base(rots(opening=True))
    root = start(client)
    first = client.get(root, follow=True)
    assert "What do you notice?" in first.text and not ticks(first, "Juice", "Core")
    assert client.post(root + "opening/", {}).status_code == 422
    refused = client.post(root + "opening/", {"search": "maggots", "sign": ticks(first, "Wound")})
    assert refused.status_code == 422 and " checked" in refused.text and answers() == {}
    client.post(root + "opening/", {"search": "size 3 cm", "sign": ticks(first, "Wound")})
    session = Session.objects.get()
    assert answers() == {"wound": ("yes",), "size": ("large",)} and session.trail.volunteered == {"wound", "size"}
    assert replay(session) == session.trail
    question = client.get(root, follow=True)
    assert "Question 1" in question.text and link(question, "← Back") == root + "opening/"
    client.post(root + "opening/", {"sign": ticks(first, "Stalk")})
    assert answers() == {"stalk": ("yes",)}


def test_a_search_finds_cards_and_saves_nothing(client, make_base):
    make_base(rots(opening=True))
    root = start(client)
    for found in (
        client.get(root + "opening/", {"search": "jui"}, headers=HTMX | {"HX-Target": "found"}),
        client.post(root + "opening/", {"search": "jui", "find": "1"}),
    ):
        assert len(ticks(found, "Juice")) == 1 and answers() == {}
    client.post(root + "opening/", {"search": "jui", "sign": ticks(found, "Juice")})
    assert answers() == {"juice": ("yes",)}


def test_with_nothing_noticed_the_questions_begin(client, make_base):
    make_base(rots(opening=True))
    assert "Where did it begin?" in client.post(start(client) + "opening/", {"skip": "1"}, follow=True).text


@pytest.mark.parametrize("sign", ["", "0:0", "99:0", "1:7", "1:0:nan", "1:0,", "１:0"])
def test_a_card_that_was_never_shown_is_refused(client, make_base, sign):
    make_base(rots(opening=True))
    assert client.post(start(client) + "opening/", {"sign": sign}).status_code == 400


def test_a_first_request_that_goes_beyond_the_questions_is_the_opening(client, make_base):
    make_base(rots(opening=True))

    def volunteered(**sent):
        token = client.post("/api/v1/kb/moulds/sessions", {}, content_type="application/json").json()["token"]
        reply = client.post(f"/api/v1/sessions/{token}/answers", sent, content_type="application/json").json()
        return [entry["finding"] for entry in reply["entries"] if entry["volunteered"]]

    assert volunteered(answers={"wound": "yes", "core": "yes"}) == ["wound", "core"]
    assert volunteered(answers={"wound": "yes"}) == []
    assert volunteered(answers={"wound": "yes", "core": "yes"}, volunteered=["wound"]) == ["wound"]


def test_carry_on_keeps_a_session_through_new_starts_and_after_more_answers(client, base):
    root = start(client)
    client.post(root + "q/1/", {"value": "yes"})
    for _ in range(25):
        start(client)
    assert root in client.get("/").text and "0 minutes" not in client.get("/").text.replace("\xa0", " ")
    client.post(root + "finish/")
    assert root not in client.get("/").text
    client.post(root + "q/2/", {"value": "yes"})
    assert root in client.get("/").text
    client.post(root + "finish/")
    assert root not in client.get("/").text
