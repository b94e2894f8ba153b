"""A phone's log, arriving once, twice, in parts and beside other changes."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from diagnose import sessions
from diagnose.core.actions import act
from diagnose.core.trail import Action, Trail
from diagnose.models import Case, Event, Session, new_code
from diagnose.offline import syncing
from diagnose.offline.clocks import true_times
from diagnose.offline.sent import MAX_BYTES, MAX_ENTRIES
from diagnose.offline.syncing import handed_over, version_name
from engine import InputError
from evaluation.logs.labs import LabResult, attach
from knowledge.models import KnowledgeBase, Version
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from surveillance.intake.sessions import pull_sessions
from surveillance.models import Record, Watch
from tests import bases

TOKEN, CODE = "a" * 24, "ABCD-2345"
HOUR = 3_600_000


@pytest.fixture
def base(make_base):
    base = make_base()
    Version.objects.update(published_at=timezone.now() - timedelta(days=30))
    return KnowledgeBase.objects.get(pk=base.pk)


def ago(hours):
    return int(timezone.now().timestamp() * 1000 - hours * HOUR)


def hours_since(moment):
    return round((timezone.now() - moment) / timedelta(hours=1), 1)


def entry(name, finding, value=None, hours=49, kind="answered"):
    action = {"kind": kind, "finding": finding, "values": [value] if value else [], "number": None, "indirect": False}
    return {"id": name, "at": ago(hours), "actions": [action], "volunteered": []}


def kept(base, *log, **fields):
    fixed = {"id": TOKEN, "code": CODE, "version": version_name(base.current), "started": ago(50), "now": ago(0)}
    return fixed | {"log": list(log)} | fields


def send(client, sent, slug="moulds"):
    return client.post(f"/kb/{slug}/sync/", json.dumps(sent), content_type="application/json")


def logged():
    return list(Event.objects.values_list("kind", "finding", "values"))


def test_a_log_gives_the_session_that_the_same_taps_give_online(client, base):
    taps = [("spores", "yes"), ("colour", "green"), ("soft", "yes"), ("spores", "no")]
    online = sessions.start_session(base.current)
    for finding, value in taps:
        sessions.record(online, [Action("answered", finding, (value,))], Event.Via.INTERVIEW)
    log = [entry(f"e{place}", *tap, hours=49 - place) for place, tap in enumerate(taps)]
    assert send(client, kept(base, *log, finished=ago(45), leader="grey")).json()["code"] == CODE
    synced = Session.objects.get(token=TOKEN)
    columns = ("kind", "finding", "values", "via", "revised", "offered", "shown")
    assert list(synced.events.values(*columns)) == list(online.events.values(*columns))
    assert (synced.entries, synced.leader, synced.user) == (online.entries, "blue", None)
    moments = (synced.case.created_at, synced.started_at, synced.updated_at, synced.finished_at)
    assert [hours_since(moment) for moment in moments] == [50, 50, 46, 45]
    assert [round(event.seconds / 3600) for event in synced.events.all()] == [1, 1, 1, 1, 0]
    assert client.get(f"/s/{TOKEN}/result/").status_code == 200


def test_any_part_of_a_log_may_arrive_again(client, base):
    log = [
        entry("a", "soft", "yes"),
        entry("same", "soft", "yes"),
        entry("b", "soft", "no"),
        entry("c", "spores", "no"),
    ]
    for length in (0, 1, 1, 3, 2, 4, 4, 1):
        assert send(client, kept(base, *log[:length])).status_code == 200
    assert logged() == [("answered", "soft", ["yes"]), ("answered", "soft", ["no"]), ("answered", "spores", ["no"])]
    assert (Session.objects.count(), Case.objects.count()) == (1, 1)


def test_a_copy_that_is_overtaken_loses_no_entry(base, client, monkeypatch):
    """It read the session when the answer was yes, so a later yes must not pass for no change."""
    log = [entry(f"e{n}", "soft", ("yes", "no")[n % 2], hours=49 - n) for n in range(3)]
    send(client, kept(base, *log[:1]))
    check = syncing._check

    def overtaken(*given):
        monkeypatch.setattr(syncing, "_check", check)
        send(Client(), kept(base, *log[:2]))

    monkeypatch.setattr(syncing, "_check", overtaken)
    assert send(client, kept(base, *log)).status_code == 200
    assert logged() == [("answered", "soft", [value]) for value in ("yes", "no", "yes")]


@pytest.mark.django_db(transaction=True)
def test_copies_that_race_are_recorded_once(base):
    sent = kept(base, *(entry(f"e{n}", "soft", ("yes", "no")[n % 2], hours=49 - n) for n in range(8)))

    def copy(_number):
        try:
            return send(Client(), sent).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(copy, range(4))) == {200}
    assert list(Event.objects.values_list("request_id", flat=True)) == [f"e{n}" for n in range(8)]
    assert list(Case.objects.values_list("code", "clashing_code")) == [(CODE, "")]


def test_a_tap_whose_reply_was_lost_is_not_recorded_again(client, base):
    session = sessions.start_session(base.current, started_at=timezone.now() - timedelta(hours=1))
    state = handed_over(session)
    sessions.record(session, [Action("answered", "soft", ("yes",))], Event.Via.INTERVIEW, "tap")
    log = [entry("tap", "soft", "yes", hours=0.01), entry("next", "soft", "no", hours=0.005)]
    assert send(client, state | {"log": log, "now": ago(0)}).json()["seen"] == 2
    assert logged() == [("answered", "soft", ["yes"]), ("answered", "soft", ["no"])]


@pytest.mark.parametrize(
    ("hours", "answers"), [(3, {"spores": ("no",)}), (1, {"spores": ("yes",), "colour": ("green",)})]
)
def test_where_both_sides_changed_the_later_word_stands(client, base, hours, answers):
    session = sessions.start_session(base.current, started_at=timezone.now() - timedelta(hours=9))
    state, elsewhere = handed_over(session), timezone.now() - timedelta(hours=2)
    sessions.record(session, [Action("answered", "spores", ("no",))], Event.Via.CONSOLE, at=elsewhere)
    log = [entry(key, key, value, hours) for key, value in (("spores", "yes"), ("colour", "green"), ("soft", "no"))]
    for _copy in range(2):
        send(client, state | {"log": log, "now": ago(0)})
        assert Session.objects.get().answers == answers | {"soft": ("no",)}


def test_what_is_handed_over_restores_the_trail(base):
    session = sessions.start_session(base.current)
    actions = [Action("answered", "colour", ("green", "white")), Action("skipped", "soft"), Action("paused", "colour")]
    sessions.record(
        session, [*actions, Action("declined", "spores", indirect=True)], Event.Via.CONSOLE, volunteered=["colour"]
    )
    [so_far] = handed_over(session)["log"]
    restoring = [Action(**action) for action in so_far["actions"]]
    assert act(compiled(base.current), Trail({}), restoring, so_far["volunteered"])[0].stored() == session.entries


def test_it_is_counted_in_surveillance_on_the_day_that_it_happened(client, base):
    Watch.objects.update_or_create(base=base, defaults={"use_sessions": True})
    pull_sessions(Watch.objects.get())
    send(client, kept(base, entry("a", "soft", "yes"), finished=ago(48)))
    pull_sessions(Watch.objects.get())
    assert list(Record.objects.values_list("reference", "date")) == [
        (CODE, timezone.localdate(timezone.now() - timedelta(hours=50)))
    ]


def test_answering_after_the_result_reopens_it_until_she_finishes_again(client, base):
    log = [entry("a", "soft", "yes", 49), entry("b", "soft", "no", 47)]
    for _copy in range(2):
        send(client, kept(base, *log, finished=ago(48)))
        assert hours_since(Session.objects.get().finished_at) == 48
    assert "Carry on with" in client.get("/").text
    send(client, kept(base, *log, finished=ago(46)))
    assert hours_since(Session.objects.get().finished_at) == 46


NOW = datetime(2030, 6, 1, tzinfo=UTC)
PUBLISHED = NOW - timedelta(days=30)
RESET = -24 * 365 * 30


@pytest.mark.parametrize(
    ("shown", "error_now", "true"),
    [
        ([-50, -49], 0, [-50, -49]),
        ([-47, -46], 3, [-50, -49]),  # three hours fast throughout
        ([RESET - 50, RESET - 49], RESET, [-50, -49]),  # never set
        ([RESET, RESET + 1], 0, [-1, 0]),  # set when the signal returned
        ([-50, -49], RESET, [-50, -49]),  # reset since
        ([-50, RESET, RESET + 1], 0, [-50, -1, 0]),  # reset halfway
        ([100, 101], 0, [-1, 0]),
    ],
)
def test_a_wrong_clock_is_corrected(shown, error_now, true):
    def at(hours):
        return NOW + timedelta(hours=hours)

    assert true_times([*map(at, shown)], at(error_now), NOW, PUBLISHED) == [*map(at, true)]


CLOCK = st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))


@given(st.lists(CLOCK, min_size=1), CLOCK)
def test_times_come_out_in_order_and_never_in_the_future(times, phone_now):
    found = true_times(times, phone_now, NOW, PUBLISHED)
    assert len(found) == len(times)
    assert [*found, NOW] == sorted([*found, NOW])


def test_it_stays_on_its_version_after_another_is_published(client, base):
    sent = kept(base, entry("a", "soft", "yes"))
    publish_document("moulds", bases.ailments(), public=True)
    assert send(client, sent).status_code == 200
    assert Session.objects.get().version.number == 1


def test_a_base_that_is_closed_deleted_or_made_anew_takes_nothing(client, base, make_base):
    sent = kept(base, entry("a", "soft", "yes"))
    KnowledgeBase.objects.update(visibility="private")
    closed = send(client, sent)
    base.delete()
    assert (closed.status_code, closed.json()) == (404, send(client, sent).json())
    make_base(bases.moulds(slip=0.1))
    assert send(client, sent).status_code == 410
    assert not Case.objects.exists()


def test_a_deleted_case_does_not_come_back(client, base):
    seen = send(client, kept(base, entry("a", "soft", "yes"))).json()["seen"]
    Case.objects.all().delete()
    assert send(client, kept(base, entry("b", "soft", "no"), seen=seen)).status_code == 410
    assert not Case.objects.exists()


def test_a_case_belongs_to_whoever_was_signed_in_when_it_was_made(client, base, make_user):
    ada, bob = make_user("ada"), make_user("bob")
    hers = kept(base, entry("a", "soft", "yes"), account=ada.pk)
    assert send(client, hers).status_code == 401
    client.force_login(bob)
    assert send(client, hers).status_code == 401
    assert send(client, kept(base, id="b" * 24, code="BBBB-BBBB")).json()["account"] == 0
    client.force_login(ada)
    assert send(client, hers).json()["account"] == Case.objects.get(code=CODE).owner_id == ada.pk
    client.force_login(bob)
    assert send(client, kept(base, entry("b", "soft", "no"), account=0)).status_code == 401


def test_a_study_cannot_be_changed_or_read_this_way(client, base):
    sessions.start_session(base.current, token=TOKEN, purpose=Session.Purpose.STUDY)
    assert send(client, kept(base, entry("a", "soft", "yes"))).status_code == 410
    assert logged() == []


def test_a_base_that_no_phone_can_hold_takes_no_log(client, base, monkeypatch):
    monkeypatch.setattr("diagnose.offline.pack.MAX_LISTED", 1)
    assert send(client, kept(base, entry("a", "soft", "yes"))).status_code == 410
    assert not Session.objects.exists()


def test_an_address_with_no_account_can_store_only_so_much_a_day(base, make_user, allowances):
    allowances.ADDRESS_BYTES = 800  # one short case
    tokens = (letter * 24 for letter in "abcdef")

    def status(client):
        return send(client, kept(base, entry("a", "soft", "yes"), id=next(tokens), code=new_code())).status_code

    assert [status(Client(REMOTE_ADDR=f"2001:db8::{host}")) for host in (1, 2, 3)] == [200, 429, 429]
    assert Session.objects.count() == 1
    member = Client(REMOTE_ADDR="2001:db8::1")
    member.force_login(make_user("ada"))
    assert [status(member), status(Client(REMOTE_ADDR="2001:db8:1::1"))] == [200, 200]


def test_a_log_is_bounded_in_size(client, base):
    assert send(client, kept(base, padding="x" * MAX_BYTES)).status_code == 413
    assert not Case.objects.exists()


def test_a_form_is_no_log(client, base):
    assert client.post("/kb/moulds/sync/", {"id": TOKEN}).status_code == 422


def test_a_post_needs_its_csrf_token(base):
    client = Client(enforce_csrf_checks=True)
    assert send(client, kept(base)).status_code == 403
    client.defaults["HTTP_X_CSRFTOKEN"] = client.get("/offline/visitor/").json()["token"]
    assert send(client, kept(base)).status_code == 200


@pytest.mark.parametrize(
    "change",
    [
        {"log": [entry("a", "soft", "yes"), entry("b", "smell", "yes")]},
        {"log": [entry("a", "soft", "yes"), entry("b", "soft", "purple")]},
        {"log": [entry("a", "soft", "yes", kind="guessed")]},
        {"log": [entry(f"e{n}", "soft", "yes") for n in range(MAX_ENTRIES + 1)]},
        {"code": "0000-0000"},
        {"id": "short"},
        {"started": 1e300},
        {"started": "yesterday"},
        {"group": "x\0"},
    ],
)
def test_a_bad_log_is_refused_whole(client, base, change):
    reply = send(client, kept(base) | change)
    assert (reply.status_code, bool(reply.json()["problems"]), Case.objects.count()) == (422, True, 0)


def test_a_code_that_is_taken_still_finds_its_case(client, base, make_base, make_user):
    lab = make_user("lab", evaluator_of=base)
    first = Case.objects.create(base=make_base(slug="other"), code=CODE)
    second = Case.objects.get(code=send(client, kept(base)).json()["code"])
    assert second != first
    client.force_login(lab)
    assert client.get("/cases/", {"q": "abcd 2345"}).url == second.get_absolute_url()
    assert attach(base, [LabResult("", CODE, "blue", "")], lab).saved == 1

    Case.objects.filter(pk=first.pk).update(base=base)
    page = client.get("/cases/", {"q": CODE}).text
    assert first.get_absolute_url() in page
    assert second.get_absolute_url() in page
    with pytest.raises(InputError, match="More than one sample"):
        attach(base, [LabResult("", CODE, "grey", "")], lab)


def test_a_laboratory_that_is_ahead_of_the_phone_is_told_why(client, base, make_user):
    lab = make_user("lab", evaluator_of=base)
    with pytest.raises(InputError, match="no signal"):
        attach(base, [LabResult("", CODE, "blue", "")], lab)
    client.force_login(lab)
    assert "no signal" in client.get("/cases/", {"q": CODE}).text
