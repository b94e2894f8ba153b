"""The console's tree, and roll-ups on its board, in the result, the report and the API."""

import re

import pytest
from django.urls import reverse

from diagnose.console.buttons import order
from diagnose.sessions import start_session
from tests.hierarchies.skin import skin


@pytest.fixture
def session(client, make_base, make_user):
    client.force_login(user := make_user("owner"))
    return start_session(make_base(skin(), "skin").current, user)


def rows(client, session, **query):
    return {row["term"].key: row for row in client.get(at(session, "tree"), query).context["rows"]}


def at(session, name):
    return reverse(f"console:{name}", args=[session.token])


def answer(client, session, finding, value):
    return client.post(at(session, "tree"), {"do": order("answered", finding, [value])}, follow=True)


def test_the_tree_is_browsed_searched_and_answered(client, session):
    assert rows(client, session).keys() == {"skin trouble", "unwell", "colour"}
    assert rows(client, session, q="hiv")["hives"]["parents"][0].name == "Any rash"
    answer(client, session, "hives", "yes")
    assert {key: row["implied"] for key, row in rows(client, session, at="skin trouble").items()} == {
        "rash": True,
        "itch": False,
    }
    assert "taken back: hives" in answer(client, session, "skin trouble", "no").text
    assert all(row["closed"] for row in rows(client, session, at="rash").values())
    assert {each.key for each in answer(client, session, "spots", "yes").context["conflict"]} == {
        "spots",
        "skin trouble",
    }


def test_a_roll_up_is_one_figure_wherever_it_is_shown(client, session):
    answer(client, session, "spots", "yes")
    kinds = rows(client, session, of="diagnoses", at="Viral rash")
    chance = rows(client, session, of="diagnoses", q="viral")["Viral rash"]["probability"]
    assert chance == pytest.approx(sum(row["probability"] for row in kinds.values())) and len(kinds) == 2
    result = f"/s/{session.token}/result/"
    for address in (at(session, "view"), at(session, "report"), result):
        text = " ".join(re.sub(r"<[^>]*>", " ", client.get(address).text).split())
        assert re.search(rf"[Aa] viral rash\D{{1,30}}{chance:.0%}", text), address
    reply = client.post("/api/v1/kb/skin/step", {"answers": {"spots": "yes"}}, "application/json").json()
    assert reply["verdict"]["broader"] == [
        {"diagnosis": "Viral rash", "name": "a viral rash", "probability": pytest.approx(chance)}
    ]
