from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.sessions import seed_sessions
from diagnose.models import Case, Session
from knowledge.publishing import publish_document
from tests import bases
from tests.evaluation.making import HOME, play, rows_of, tables_of, upload

SOFT = [("soft", "yes")]


@pytest.fixture
def logged(base):
    made = {
        "right": play(base, [("soft", "no"), ("soft", "yes"), ("spores", None)], truth="blue", group="novice"),
        "wrong": play(base, [*SOFT, ("spores", "no")], truth="grey"),
        "left": play(base, SOFT, finish=False),
        "open": play(base, [], finish=False),
    }
    then = datetime(2024, 3, 1, 23, 59, tzinfo=UTC)
    Session.objects.filter(pk=made["left"].pk).update(started_at=then, updated_at=then)
    for purpose in ("preview", "test", "study"):
        play(base, [("soft", None)], truth="blue", purpose=purpose)
    return made


def test_the_dashboard_counts_real_use_only(eve, logged):
    summary = eve.get(HOME).context["summary"]
    assert [text for _, text in summary.headlines] == ["4", "50.0%", "25.0%", "1.5", "2", "50.0%"]
    tables = tables_of(summary.sections)
    assert [row[:3] for row in tables["Most skipped"].rows] == [["spores", 2, 1]]
    assert [row[:3] for row in tables["Most revised"].rows] == [["soft", 3, 1]]
    assert tables["Questions per session"].rows == [[0, 0, 0], [1, 1, 1], [2, 1, 0]]
    first, *_, last = tables["Sessions a week"].rows
    assert "2024-02-24" <= first[0] <= "2024-03-01"
    assert (first[1:], last) == ([1, 0, 1], [str(timezone.now().date() - timedelta(6)), 3, 2, 0])
    assert {"Sessions", "Finished"} <= {row["row"] for row in rows_of(eve.get(f"{HOME}report.csv"))}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "right wrong left open"),
        ("outcome=finished", "right wrong"),
        ("outcome=abandoned", "left"),
        ("outcome=open", "open"),
        ("outcome=right", "right"),
        ("outcome=wrong", "wrong"),
        ("outcome=unconfirmed", "left open"),
        ("group=novice", "right"),
        ("group=-&outcome=confirmed", "wrong"),
        ("since=2024-03-01&until=2024-03-01", "left"),
        ("since=2024-03-02&version=1", "right wrong open"),
        ("since=0001-01-01&until=9999-12-31", "right wrong left open"),
        ("version=7", ""),
        ("since=soon", ""),
    ],
)
def test_filters(eve, logged, query, expected):
    rows = eve.get(f"{HOME}sessions/?{query}").context["rows"]
    assert {row["session"].pk for row in rows} == {logged[name].pk for name in expected.split()}


def test_a_shared_synonym_is_right_for_either_diagnosis(eve, base):
    document = bases.moulds()
    for state in document.variables[0].states:
        state.synonyms = ["mould"]
    base.current = publish_document("moulds", document)
    play(base, SOFT, truth="Mould")
    assert eve.get(HOME).context["summary"].headlines[-1][1] == "100%"
    assert len(eve.get(f"{HOME}sessions/?outcome=right").context["rows"]) == 1


def test_a_replay_shows_changes_of_mind_and_never_the_sessions_address(eve, logged):
    response = eve.get(f"{HOME}sessions/{logged['right'].pk}/")
    moments = response.context["moments"]
    assert [(moment.answer, moment.before) for moment in moments] == [("no", ""), ("yes", "no"), ("", "")]
    assert moments[1].leaders[0] == ("blue", pytest.approx(0.8 / 1.1))
    assert "72.7%" in response.text
    assert logged["right"].token not in response.text


def test_exports_are_tidy_and_follow_the_filter(eve, logged):
    (session,) = rows_of(eve.get(f"{HOME}sessions.csv?outcome=right"))
    assert (session["leader"], session["confirmed"], session["outcome"]) == ("blue", "blue", "finished")
    events = rows_of(eve.get(f"{HOME}events.csv?outcome=right"))
    assert [(e["kind"], e["value"], e["revised"]) for e in events] == [
        ("answered", "no", "false"),
        ("answered", "yes", "true"),
        ("skipped", "", "false"),
    ]
    assert eve.get(f"{HOME}sessions.csv?since=soon").status_code == 400


def test_results_are_attached_singly(eve, base):
    session = play(base, SOFT)
    assert "The nearest" in eve.post(f"{HOME}sessions/{session.pk}/", {"diagnosis": "gray"}).text
    eve.post(f"{HOME}sessions/{session.pk}/", {"diagnosis": "GREY"})
    assert Case.objects.values_list("confirmed", "verified").get() == ("grey", True)
    code = session.case.code.lower().replace("-", " ")
    eve.post(f"{HOME}lab-results/", {"code": code, "diagnosis": "blue", "confirmed": 1})
    assert Case.objects.get().confirmed == "blue"


def test_a_file_of_results_is_saved_whole_or_not_at_all(eve, base, make_base):
    one, two, foreign = (play(each, SOFT).case.code for each in (base, base, make_base(slug="other")))

    def send(text):
        return eve.post(f"{HOME}lab-results/", {"upload": "", "file": upload(text)}, follow=True).text

    page = send(f"code,diagnosis\n{one},blue\n{foreign},blue\n{two},pink\n{one},grey\n")
    assert all(f"row {number}" in page for number in (3, 4, 5))
    assert not Case.objects.filter(verified=True).exists()
    assert "needs the columns" in send("a,b\n1,2\n")
    assert "Results attached: 1." in send(f"Short code;Result;Note\n{one};Blue;by PCR\n{two};;\n")
    assert Case.objects.get(verified=True).confirmations.get().note == "by PCR"


@pytest.mark.parametrize("address", ["", "sessions/", "sessions/?outcome=wrong", "sessions.csv", "events.csv"])
def test_more_sessions_take_no_more_queries(eve, base, address):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            eve.get(HOME + address).getvalue()
        return len(captured)

    seed_sessions(base.current, 60)
    before = queries()
    seed_sessions(base.current, 200, seed=1)
    assert Session.objects.filter(started_at__lt=timezone.now() - timedelta(hours=1)).count() == 260
    assert queries() == before <= 14
