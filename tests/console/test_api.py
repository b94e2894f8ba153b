import math

import pytest
from django.test import Client

from diagnose.models import ApiKey, Case, Session
from diagnose.sessions import start_session
from knowledge.core.document import Document, Picture, Settings
from knowledge.templatetags.telltale import picture_url
from tests import bases
from tests.interview.writes import record_answer


def send(client, path, body=None, method="post"):
    return getattr(client, method)(f"/api/v1{path}", {} if body is None else body, content_type="application/json")


def step(client, slug="moulds", **body):
    return send(client, f"/kb/{slug}/step", body)


def test_a_step_needs_no_key_and_stores_nothing(base, caller):
    reply = step(caller(), answers={" SOFT ": True}).json()
    assert [(row["variable"], row["state"]) for row in reply["differential"]] == [
        ("diagnosis", "blue"),
        ("diagnosis", "grey"),
    ]
    assert reply["differential"][0]["probability"] == pytest.approx(0.8 / 1.1)
    assert [question["finding"] for question in reply["questions"]] == ["spores"]
    assert (reply["stop"], reply["poor_fit"], reply["conflict"]) == (True, False, [])
    assert not Session.objects.exists()


def test_a_step_takes_lists_numbers_skips_a_slip_and_a_limit(orchard_base, caller):
    plain = step(caller(), "orchard", answers={"size": 4, "soft": ["yes", "no"]}, skipped=["Fur"]).json()
    assert plain["differential"][0]["probability"] == pytest.approx(0.35 / (0.35 + 0.16 + 0.05))
    assert {question["finding"] for question in plain["questions"]} == {"smell", "assay"}
    slipping = step(caller(), "orchard", answers={"fur": "yes"}, slip=0.1, limit=2).json()
    assert len(slipping["differential"]) == len(slipping["questions"]) == 2
    assert slipping["differential"][1]["probability"] > 0


@pytest.mark.parametrize(("count", "as_in_the_interview"), [(200, True), (300, False)])
def test_poor_fit_is_the_interviews_unless_the_base_is_too_large_to_go_through(
    make_base, caller, count, as_in_the_interview
):
    rows = [{"blue": "0.9", "grey": "0.002"}, {"blue": "0.002", "grey": "0.9"}]
    variables = [bases.diagnosis("blue", "grey"), *(bases.finding(f"f{n}", rows[n % 2]) for n in range(count))]
    session = start_session(make_base(Document(settings=Settings(slip=0), variables=variables), "wide").current)
    answers = dict.fromkeys(["f0", "f2", "f4", "f6", "f1", "f3"], "yes")
    asked = [record_answer(session, finding, ["yes"]) for finding in answers][-1]
    assert asked.poor_fit
    assert step(caller(), "wide", answers=answers).json()["poor_fit"] == as_in_the_interview
    assert step(caller(), "wide", answers=answers, volunteered=[]).json()["fit_score"] == pytest.approx(asked.fit_score)
    assert not step(caller(), "wide", answers=answers, volunteered=list(answers)).json()["poor_fit"]


def test_several_causes_leave_out_the_healthy_states(make_base, caller):
    make_base(bases.ailments(), "ailments")
    answers = {"fever": "yes", "swollen arm": "yes"}
    assert {row["state"] for row in step(caller(), "ailments", answers=answers).json()["differential"]} == {"present"}
    together = send(caller(), "/kb/ailments/advise", {"answers": answers}).json()["together"]
    assert sorted(together[0]["diagnoses"]) == ["Broken arm", "Flu"]


@pytest.mark.parametrize("slip", [0, 0.08])
def test_a_follow_up_that_contradicts_its_gate_is_a_conflict(base, caller, slip):
    response = step(caller(), answers={"spores": "no", "colour": "green", "soft": "yes"}, slip=slip)
    reply = response.json()
    assert (response.status_code, sorted(reply["conflict"])) == (200, ["colour", "spores"])
    assert reply["suspect"] in reply["conflict"] and reply["allows_for_slip"] and "slip" in reply["notes"][0]
    assert sum(row["probability"] for row in reply["differential"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("body", "nearest"),
    [
        ({"answers": {"sofft": "yes"}}, "soft"),
        ({"answers": {"colour": "gren"}}, "green"),
        ({"answers": {}, "skipped": ["spors"]}, "spores"),
    ],
)
def test_an_unknown_name_gets_the_nearest(base, caller, body, nearest):
    response = step(caller(), **body)
    assert (response.status_code, response.json()["nearest"][0]) == (422, nearest)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "{}",
        "[]",
        "null",
        "{",
        '{"answers": []}',
        '{"answers": {"soft": {"a": 1}}}',
        '{"answers": {"soft": NaN}}',
        '{"answers": {"soft": 1e999}}',
        '{"answers": {"soft": ' + "9" * 400 + "}}",
        '{"answers": {"\\ud800": "yes"}}',
        '{"answers": {}, "slip": 1}',
        '{"answers": {}, "limit": -1}',
        '{"answers": {}, "limit": true}',
        '{"answers": {}, "skiped": []}',
        '{"answers": {"' + "x" * 501 + '": "yes"}}',
        "[" * 100_000,
    ],
    ids=lambda body: body[:40],
)
def test_a_bad_body_gets_a_message(base, caller, body):
    response = send(caller(), "/kb/moulds/step", body)
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


def test_a_private_base_looks_missing_without_the_right_key(make_base, make_user, caller):
    base = make_base(public=False)
    missing = step(caller(), "nothing", answers={})
    for stranger in (caller(), caller(make_user("outsider"))):
        refused = step(stranger, answers={})
        assert (refused.status_code, refused.json()) == (404, missing.json())
        assert stranger.get("/api/v1/kb").json() == []
    assert step(caller(make_user("editor", editor_of=base)), answers={}).status_code == 200


def test_a_revoked_or_orphaned_key_is_refused(base, owner, caller):
    first, second = caller(owner), caller(owner)
    assert send(second, f"/keys/{second.get('/api/v1/keys').json()[1]['id']}", method="delete").status_code == 204
    assert (step(first, answers={}).status_code, step(second, answers={}).status_code) == (401, 200)
    owner.is_active = False
    owner.save()
    assert step(second, answers={}).status_code == 401


def test_a_key_cannot_revoke_anothers(owner, make_user, caller):
    caller(owner)
    assert send(caller(make_user("other")), f"/keys/{owner.api_keys.get().pk}", method="delete").status_code == 404
    assert not ApiKey.objects.exclude(revoked_at=None)


def test_a_cookie_writes_only_with_its_csrf_token(session, owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    changes, case = (f"/sessions/{session.token}/answers", {"retracted": ["soft"]}), f"/cases/{session.case.code}"
    assert browser.get(f"/api/v1{case}").status_code == 200
    assert (send(browser, *changes).status_code, send(browser, case, method="delete").status_code) == (403, 401)
    browser.cookies["csrftoken"] = browser.defaults["HTTP_X_CSRFTOKEN"] = "a" * 32
    assert send(browser, *changes).json()["entries"] == []


def test_explains_and_compares(orchard_base, caller):
    body = {"answers": {"soft": "yes"}, "diagnosis": "Blue", "against": "grey"}
    reply = send(caller(), "/kb/orchard/explain", body).json()
    assert reply["weights"] == [{"finding": "soft", "bits": pytest.approx(2), "effect": "for"}]
    assert reply["separating"][0]["finding"] == "fur"
    assert reply["separating"][0]["values"]["yes"] == pytest.approx([0, 0.9])
    assert reply["expected"][0] == {"finding": "smell", "value": "yes", "probability": pytest.approx(0.7)}
    excluded = send(caller(), "/kb/orchard/explain", {"answers": {"fur": "yes"}, "diagnosis": "blue"}).json()
    assert (excluded["ruled_out_by"], excluded["weights"][0]["effect"]) == (["fur"], "rules out")


def test_pictures_are_listed_with_their_addresses(make_base, caller):
    picture = Picture(digest="a" * 64, caption="Halo")
    moulds, soft = bases.diagnosis("blue", "grey"), bases.finding("soft", {"blue": "0.8", "grey": "0.2"})
    moulds.states[0].pictures = soft.pictures = soft.states[0].pictures = [picture]
    make_base(Document(variables=[moulds, soft]), "shown")
    [finding], [blue, grey] = (caller().get(f"/api/v1/kb/shown/{part}").json() for part in ("findings", "diagnoses"))
    listed = [picture.model_dump(exclude={"digest"}) | {"url": picture_url("shown", picture.digest)}]
    assert finding["pictures"] == finding["values"][0]["pictures"] == blue["pictures"] == listed
    assert (finding["finding"], blue["diagnosis"], grey["pictures"]) == ("soft", "blue", [])


def test_advises_by_expected_utility(orchard_base, caller):
    reply = send(caller(), "/kb/orchard/advise", {"answers": {"soft": "yes"}, "pursue": "black"}).json()
    black, decision = 0.05 / 0.53, reply["decision"]
    assert (decision["likeliest"], decision["best"], decision["because_of"]) == ("blue", "Destroy", "black")
    assert [choice["expected_loss"] for choice in decision["choices"]] == pytest.approx([1 - black, 100 * black])
    assert (decision["tests"][0]["finding"], decision["tests"][0]["net"]) == ("assay", pytest.approx(0.75 - black))
    assay = reply["questions"][0]
    assert assay["gain"] == pytest.approx(-black * math.log2(black) - (1 - black) * math.log2(1 - black))
    assert [(each["value"], each["probability"]) for each in assay["outcomes"]] == [("yes", 1), ("no", 0)]
    assert [row["diagnosis"] for row in reply["urgent"]] == ["black"]


def test_describes_reads_and_suggests(orchard_base, caller):
    client, root = caller(), "/api/v1/kb/orchard"
    assert client.get(root).json()["groups"] == ["Outside"]
    assert [row["finding"] for row in client.get(f"{root}/findings?group=Outside&offset=1").json()] == ["size"]
    assert len(client.get(f"{root}/diagnoses?limit=2").json()) == 2
    assert client.get(f"{root}/suggest?q=no+mus").json()[0]["values"] == ["no"]
    reading = send(client, "/kb/orchard/read", {"text": "size 2 cm, worms"}).json()
    assert (reading["understood"][0]["number"], reading["unread"][0]["words"]) == (20, "worms")


def test_a_stored_session_from_start_to_report(orchard_base, owner, caller):
    client = caller(owner)
    started = send(client, "/kb/orchard/sessions")
    path = f"/sessions/{started.json()['token']}"
    assert started.status_code == 201
    first = {"answers": {"size": 4}, "text": "mushy, worms", "skipped": ["fur"], "request_id": "1"}
    assert send(client, f"{path}/answers", first).json()["reading"]["unread"][0]["words"] == "worms"
    send(client, f"{path}/answers", {"paused": ["size"], "retracted": ["fur"]})
    late = send(client, f"{path}/answers", first).json()
    assert [(e["finding"], e["number"], e["paused"]) for e in late["entries"]] == [
        ("soft", None, False),
        ("size", 4, True),
    ]
    assert late["differential"][0]["probability"] == pytest.approx(0.4 / 0.53)
    assert [line["via"] for line in client.get(f"/api/v1{path}/log").json()] == ["api"] * 5
    assert client.get(f"/api/v1{path}/explain?diagnosis=grey").json()["weights"][0]["effect"] == "against"
    assert client.get(f"/api/v1{path}/advise?limit=1").json()["decision"]["best"] == "Destroy"
    assert send(client, f"{path}/finish").json()["finished"]
    assert "Orchard, version 1" in client.get(f"/api/v1{path}/report").json()["text"]


def test_one_bad_answer_saves_none(session, owner, caller):
    body = {"answers": {"fur": "yes"}, "paused": ["nothing"]}
    assert send(caller(owner), f"/sessions/{session.token}/answers", body).status_code == 422
    assert session.events.count() == 1


def test_only_its_user_changes_a_session(session, make_user, caller):
    for other in (caller(), caller(make_user("editor", editor_of=session.base))):
        assert other.get(f"/api/v1/sessions/{session.token}").status_code == 200
        assert send(other, f"/sessions/{session.token}/answers", {"skipped": ["fur"]}).status_code == 403
        assert send(other, f"/sessions/{session.token}/finish").status_code == 403


def test_a_study_is_closed_to_the_api(orchard_base, make_user, caller):
    evaluator = make_user("evaluator", evaluator_of=orchard_base)
    study, client = start_session(orchard_base.current, evaluator, purpose="study"), caller(evaluator)
    paths = [f"/sessions/{study.token}{end}" for end in ("", "/log", "/explain", "/advise", "/report")]
    assert {client.get(f"/api/v1{path}").status_code for path in [*paths, f"/cases/{study.case.code}"]} == {404}
    assert send(client, f"/sessions/{study.token}/answers").status_code == 404


def test_cases_as_owner_colleague_and_outsider(session, owner, make_user, caller, photo):
    mine, colleague = caller(owner), caller(make_user("evaluator", evaluator_of=session.base))
    outsider, path = caller(make_user("outsider")), f"/cases/{session.case.code}"
    send(mine, path, {"title": "Bin 7"}, "patch")
    assert send(mine, path, {"notes": "Wet"}, "patch").json()["title"] == "Bin 7"
    address = mine.post(f"/api/v1{path}/photos", {"photo": photo()}).json()["url"]
    assert [client.get(address).status_code for client in (mine, colleague, outsider, caller())] == [200, 200, 404, 401]
    assert [len(client.get("/api/v1/cases?q=bin").json()) for client in (mine, colleague)] == [1, 0]
    assert len(mine.get("/api/v1/cases").json()) == 1
    confirmed = send(colleague, f"{path}/confirmation", {"diagnosis": "Grey"}, "put").json()
    assert (confirmed["confirmed"], confirmed["verified"], confirmed["sessions"]) == ("grey", True, [])
    assert confirmed["history"][0]["user"] == "evaluator"
    assert "Confirmed diagnosis: grey" in colleague.get(f"/api/v1{path}/report").json()["text"]
    assert [client.delete(address).status_code for client in (colleague, mine, mine)] == [403, 204, 404]
    assert [send(client, path, method="delete").status_code for client in (outsider, colleague, mine)] == [
        404,
        403,
        204,
    ]
    assert not Case.objects.exists()


def test_the_reference_page_loads_nothing_from_elsewhere(db, client):
    page = client.get("/api/v1/docs")
    assert page.status_code == 200 and b"//" not in page.content
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert {} in paths["/api/v1/kb/{slug}/step"]["post"]["security"]
    assert {} not in paths["/api/v1/cases"]["get"]["security"]
