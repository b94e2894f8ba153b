import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnose import sessions
from diagnose.core.trail import Action
from diagnose.models import Session
from engine import InputError
from knowledge.publishing import publish_document
from tests import bases
from tests.interview.writes import record_answer, replay


@pytest.fixture
def session(base):
    return sessions.start_session(base.current)


def blue(assessment):
    return assessment.probabilities[0]


def test_an_answer_sent_twice_counts_once(session):
    record_answer(session, "soft", ["yes"])
    assert blue(record_answer(session, "soft", ["yes"])) == pytest.approx(0.7273, abs=5e-5)
    assert session.events.count() == 1


def test_a_copy_that_arrives_after_a_later_change_does_not_undo_it(session):
    record_answer(session, "soft", ["yes"], request_id="first")
    record_answer(session, "soft", ["no"], request_id="second")
    assert record_answer(session, "soft", ["yes"], request_id="first").answers == {"soft": ("no",)}
    assert [event.revised for event in session.events.all()] == [False, True]


def test_two_requests_that_race_are_both_kept(session):
    stale = Session.objects.get(pk=session.pk)
    record_answer(session, "soft", ["yes"])
    assert record_answer(stale, "spores", ["no"]).answers == {"soft": ("yes",), "spores": ("no",)}
    assert list(session.events.values_list("sequence", flat=True)) == [1, 2]


def test_the_log_holds_what_was_offered_and_shown(session):
    record_answer(session, "soft", ["yes"])
    event = session.events.get()
    assert [finding for finding, gain in event.offered] == ["soft", "spores"]
    assert event.shown["leaders"][0] == ["blue", pytest.approx(8 / 11)]


def test_a_batch_with_one_bad_answer_writes_nothing(session):
    with pytest.raises(InputError, match="purple"):
        sessions.record(
            session, [Action("answered", "soft", ("yes",)), Action("answered", "colour", ("purple",))], "api"
        )
    assert not session.events.exists()


def test_a_running_session_keeps_its_version(session):
    changed = bases.moulds()
    changed.by_key()["soft"].table.cells["blue"] = "0.1"
    newer = publish_document("moulds", changed)
    session.refresh_from_db()
    assert blue(record_answer(session, "soft", ["yes"])) == pytest.approx(8 / 11)
    assert blue(record_answer(sessions.start_session(newer), "soft", ["yes"])) == pytest.approx(1 / 4)


def test_a_finished_specimen_in_a_study_is_closed(base):
    session = sessions.start_session(base.current, purpose="study")
    sessions.finish(session)
    with pytest.raises(InputError, match="finished"):
        record_answer(session, "soft", ["yes"])


def test_a_consequence_is_logged_apart_and_is_no_change_of_mind(session):
    record_answer(session, "spores", ["yes"])
    record_answer(session, "colour", ["green"])
    record_answer(session, "spores", ["no"])
    logged = list(session.events.values_list("kind", "finding", "revised"))
    assert logged[2:] == [("answered", "spores", True), ("retracted", "colour", False)]


def test_a_reply_that_loses_a_race_with_its_withdrawal_is_refused(session):
    record_answer(session, "spores", ["yes"])
    stale = Session.objects.get(pk=session.pk)
    record_answer(session, "spores", ["no"])
    with pytest.raises(InputError, match="does not apply"):
        sessions.record(stale, [Action("answered", "colour", ("green",))], "interview", asked="colour")
    assert session.events.count() == 2


ACTIONS = st.builds(
    Action,
    st.sampled_from(["answered", "answered", "skipped", "retracted", "paused", "resumed"]),
    st.sampled_from(["soft", "spores"]),
    st.sampled_from([("yes",), ("no",), ("no", "yes")]),
    st.sampled_from([None, 2.5, 7.0]),
)


@given(st.lists(st.tuples(ACTIONS, st.sampled_from(["interview", "console"])), max_size=8))
def test_replaying_the_log_gives_the_stored_state(base, steps):
    session = sessions.start_session(base.current)
    for action, via in steps:
        sessions.record(session, [action], via)
    session.refresh_from_db()
    assert replay(session).stored() == session.entries
