import random
import re
from urllib.parse import urlencode

import pytest
from django.urls import reverse

from diagnose.console.buttons import order
from diagnose.models import Session
from diagnose.sessions import start_session
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from tests import bases
from tests.console.conftest import orchard
from tests.interview.writes import replay

SWAP = {"HX-Request": "true"}


@pytest.fixture(autouse=True)
def signed_in(client, owner):
    client.force_login(owner)


def at(session, name="view"):
    return reverse(f"console:{name}", args=[session.token])


def enter(client, session, query="", **form):
    page = client.post(at(session) + query, form, headers=SWAP)
    session.refresh_from_db()
    return page


def test_text_becomes_findings_and_the_rest_is_shown(client, session):
    page = enter(client, session, text="no fur, size 2 cm, <i>worms</i>, smel")
    assert session.answers == {"soft": ("yes",), "fur": ("no",), "size": ("large",)}
    assert replay(session) == session.trail and session.finished_at
    assert "<html" not in page.text and "<i>worms" not in page.text and "20 mm (large)" in page.text
    assert [offer["choices"] for offer in page.context["notes"][0]["offers"]] == [[("A", "smell: yes")]]


def test_pausing_shows_the_result_without_a_finding(client, session):
    assert enter(client, session, do=order("paused", "soft")).context["leader"]["percent"] == "50%"
    assert enter(client, session, do=order("resumed", "soft")).context["leader"]["percent"] == "75%"
    assert enter(client, session, do=order("retracted", "soft")).context["entries"] == []


def test_says_which_follow_ups_pause_and_resume_with_their_opener(client, base):
    session = start_session(base.current)
    enter(client, session, text="spores; colour green")
    assert "paused with it: colour" in enter(client, session, do=order("paused", "spores")).text
    assert session.answers == {}
    assert "count again too: colour" in enter(client, session, do=order("resumed", "spores")).text


def test_it_works_as_whole_pages_and_keeps_its_view(client, session):
    address = at(session) + "?why=grey"
    assert client.post(address, {"do": order("answered", "smell", ["no"])}).url == address
    page = client.post(address, {"text": "worms"}, follow=True)
    assert "<html" in page.text and 'unread">worms' in page.text and page.context["why"]["diagnosis"].key == "grey"


@pytest.mark.parametrize(
    "do",
    ["", "[]", order("dance", "soft"), order("answered", "soft", ["maybe"]), '["answered", "size", ["small"], NaN]'],
)
def test_a_bad_button_changes_nothing(client, session, do):
    assert enter(client, session, do=do).context["refused"]["problems"]
    assert session.sequence == 1


def test_what_is_ruled_out_says_by_what(client, session):
    page = enter(client, session, "?why=black&against=grey&pursue=blue", text="fur")
    assert [(row["name"], row["by"]) for row in page.context["ruled_out"]] == [
        ("blue", "fur: yes"),
        ("black", "fur: yes"),
    ]
    assert "Ruled out by <strong>fur: yes" in page.text


def test_a_conflict_names_a_suspect(client, session):
    page = enter(client, session, text="fur, smell")
    assert "cannot hold together" in page.text and page.context["doubt"]["suspect"] == "fur: yes"


def test_a_poor_fit_names_a_suspect(client, make_base):
    document = bases.moulds(slip=0.02)
    document.variables[1:] = [bases.finding(f"sign {c}", {"blue": "0.99", "grey": "0.01"}) for c in "bcdefgh"]
    session = start_session(make_base(document).current)
    page = enter(client, session, text="sign b, sign c, sign d, sign e, no sign f, no sign g")
    assert "No diagnosis here fits" in page.text and page.context["doubt"]["suspect"].endswith(": no")


def test_an_urgent_diagnosis_is_flagged_however_unlikely(client, make_base):
    document = bases.moulds()
    document.variables = [bases.diagnosis(*"abcdefghij"), bases.finding("soft", {"a": "0.9", "j": "0.0001"})]
    document.variables[0].states[-1].urgent = True
    page = enter(client, start_session(make_base(document).current), text="soft")
    assert [(row["name"], row["percent"]) for row in page.context["urgent"]] == [("j", "<1%")]


def test_explains_why_the_best_decision_is_not_the_likeliest(client, session):
    page = client.get(at(session))
    assert "it may be black (9%), which loses 100 € if treated as “Keep” but 0 €" in page.text
    assert page.context["decision"]["tests"][0] == ("assay", "assay", "0.906", "0.25", "+0.656")


def test_compares_and_pursues(client, session):
    page = client.get(at(session), {"why": "Blue", "against": "grey", "pursue": "black", "more": "questions"})
    assert page.context["why"]["separating"][0]["name"] == "fur"
    assert page.context["next"]["questions"][0]["name"] == "assay"
    assert "The nearest" in client.get(at(session), {"why": "bleu"}).text


def test_shows_causes_that_occur_together(client, make_base):
    page = enter(client, start_session(make_base(bases.ailments()).current), text="fever and a swollen arm")
    assert set(page.context["together"][0][0].split(", ")) == {"Flu", "Broken arm"}


def test_with_several_causes_an_answer_is_shown_on_the_cause_that_it_moves(client, make_base):
    page = enter(client, start_session(make_base(bases.ailments()).current), text="fever")
    question = next(row for row in page.context["next"]["questions"] if row["name"] == "swollen arm")
    assert [row[-2:] for row in question["outcomes"]] == [("Broken arm", "83%"), ("Broken arm", "<1%")]


def test_a_state_that_never_occurs_is_not_part_of_being_present(client, make_base):
    document, cells = bases.moulds(), {"blue": [0.2, 0.8, 0], "grey": [0.7, 0.3, 0]}
    document.variables.append(bases.finding("crust", cells, ["Absent", "Present", "absurd"]))
    session = start_session(make_base(document).current)
    enter(client, session, text="crust")
    assert session.answers == {"crust": ("Present",)}


def test_a_long_case_weighs_a_shortlist_until_asked_for_all(client, make_base):
    document = bases.moulds()
    document.variables[1:] = [bases.finding(f"s{n}", {"blue": f"{0.5 + n / 50}", "grey": "0.5"}) for n in range(1, 15)]
    session = start_session(make_base(document).current)
    enter(client, session, text=", ".join(f"s{n}" for n in range(1, 15)))
    some, every = (client.get(at(session) + query).context["why"]["chart"] for query in ("", "?more=weights"))
    assert [name for name, _ in every.context["rows"]] == [f"s{n}: yes" for n in range(14, 0, -1)]
    assert some.context["rows"] == every.context["rows"][:10]


def test_suggests_whole_answers(client, session):
    (offer,) = client.get(at(session, "suggest"), {"q": "no mus"}).json()["offers"]
    assert offer == {"name": "soft", "answer": "no", "via": "mushy", "order": order("answered", "soft", ["no"])}


def test_browses_by_group_and_records(client, session):
    def names(**query):
        return [finding.key for finding, *_ in client.get(at(session, "browse"), query).context["cards"]]

    assert (names(group="Outside"), names(q="ass"), names(finding="fur")) == (["soft", "size"], ["assay"], ["fur"])
    assert client.post(at(session, "browse"), {"finding": "size", "number": "wide"}).status_code == 422
    assert client.post(at(session, "browse") + "?finding=size", {"finding": "size", "number": "3"}).url == at(session)
    assert Session.objects.get().trail.entries["size"].number == 3


def test_an_update_makes_a_fixed_number_of_queries(client, session, django_assert_max_num_queries):
    with django_assert_max_num_queries(11):
        client.post(at(session), {"text": "no fur, smell, size 3, no assay"}, headers=SWAP)


def test_markup_in_names_stays_text(client, make_base):
    document = orchard()
    for variable in document.variables:
        for part in (variable, *variable.states):
            part.label = f'"><script>{part.key}'
    session = start_session(make_base(document).current)
    pages = [enter(client, session, "?against=grey", text="soft, no assay")]
    pages += [client.get(at(session, name)) for name in ("view", "browse", "report")]
    assert all("<script>" not in page.text and "&lt;script&gt;" in page.text for page in pages)


def test_others_may_look_but_not_change_until_the_base_is_private(client, session, make_user):
    client.force_login(make_user("outsider"))
    assert 'id="entry"' not in client.get(at(session)).text
    assert {client.post(at(session, name), {"text": "fur"}).status_code for name in ("view", "browse")} == {403}
    KnowledgeBase.objects.update(visibility="private")
    assert {client.get(at(session, name)).status_code for name in ("view", "browse", "suggest", "report")} == {404}


@pytest.mark.parametrize("blinding", [{"purpose": "study"}, {"withhold_results": True}])
def test_a_study_has_no_console(client, orchard_base, owner, blinding):
    session = start_session(orchard_base.current, owner, **blinding)
    assert {client.get(at(session, name)).status_code for name in ("view", "browse", "suggest", "report")} == {404}


@pytest.mark.parametrize("document", [orchard, bases.moulds, bases.ailments])
def test_every_view_stands_up_to_any_answers(client, make_base, document):
    """Includes conflicts, closed gates, diagnoses that are ruled out, and nothing left to ask."""
    rng, base = random.Random(0), make_base(document())
    model = compiled(base.current)
    for _ in range(4):
        session = start_session(base.current)
        for finding in rng.sample(list(model.findings.values()), len(model.findings)):
            why, against, pursue = (rng.choice(model.diagnoses).key for _ in range(3))
            values = [state.key for state in rng.choices(finding.states, k=rng.choice([1, 1, 2]))]
            view = urlencode({"why": why, "against": against, "pursue": pursue})
            page = enter(client, session, f"?{view}", do=order("answered", finding.key, values))
            assert not re.search(r"\b(nan|inf)\b", page.text)
            for call in ("?", f"/explain?diagnosis={why}&against={against}", f"/advise?pursue={pursue}"):
                reply = client.get(f"/api/v1/sessions/{session.token}{call}")
                assert reply.status_code == 200 and not re.search("NaN|Infinity", reply.text)
