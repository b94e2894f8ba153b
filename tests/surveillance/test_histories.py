"""Whatever happens to the records, an outbreak is neither hidden by an old alert nor mailed twice."""

from datetime import date, timedelta
from smtplib import SMTPRecipientsRefused

import pytest
from django.core import mail
from django.core.mail.backends.locmem import EmailBackend
from django.db import transaction
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from engine import InputError
from jobs.models import Job, Lane
from jobs.queue import run_job
from knowledge.publishing import publish_document
from surveillance import example
from surveillance.alerts import respond
from surveillance.analysis.identity import size_of
from surveillance.analysis.running import analyse
from surveillance.mailing import mail_alerts
from surveillance.models import Alert, Watch
from surveillance.retention import delete_records
from surveillance.schedule import analysis_job
from surveillance.sources import delete_source, save_source
from surveillance.watches import change_watch
from tests import bases
from tests.asking.postbox import serving

HEADER = "id,date,findings\n"
SIZES = {"drill": 20, "real": 20, "surge": 90}  # each is a source with so many broken arms, on the last two days


def rows(prefix, findings, days):
    return "".join(f"{prefix}{n},{date(2024, 1, 1) + timedelta(day)},{findings}\n" for n, day in enumerate(days))


def arms(count, days=(18, 19), prefix=""):
    return HEADER + rows(prefix, "pain;swollen arm", [days[n % len(days)] for n in range(count)])


@pytest.fixture
def official(ward, send, make_user, settings, monkeypatch):
    """With twenty quiet days behind her."""
    settings.MAIL_CONFIGURED = True
    monkeypatch.setattr("engine.outbreaks.thresholds._simulated_threshold", lambda *_: 6.0)
    send(ward, HEADER + rows("a", "", [*range(20)] * 18) + rows("b", "fever", [*range(20)] * 2))
    return make_user("official", official_of=ward, email="official@example.org")


def standing(base, kind="excess"):
    return base.alerts.filter(kind=kind, diagnosis="Broken arm", withdrawn=False).first()


def delete(base, name):
    delete_source(base.sources.get(name=name))


def watch_arms(base, kind):
    change_watch(base, watched=["Broken arm"] if kind == "watched" else [])


@pytest.mark.parametrize("kind", ["excess", "watched"])
@pytest.mark.parametrize("analysed_between", [True, False])
@pytest.mark.parametrize("status", ["dismissed", "acknowledged"])
def test_other_records_on_the_same_days_are_a_new_alert_and_a_mail(
    ward, send, official, kind, analysed_between, status
):
    watch_arms(ward, kind)
    send(ward, arms(20), source="Drill")
    old = standing(ward, kind)
    respond(old, official, status)
    delete(ward, "Drill")
    if analysed_between:
        analyse(ward)
    send(ward, arms(20), source="Real")
    new = standing(ward, kind)
    assert (new.status, new.follows, len(mail.outbox)) == ("new", old, 2)
    assert new.get_absolute_url() in mail.outbox[1].body


def test_a_dismissal_holds_until_the_excess_doubles(ward, send, official):
    send(ward, arms(20), source="South")
    first = standing(ward)
    respond(first, official, "dismissed")
    for count, alerts in ((26, 1), (34, 1), (46, 2), (200, 2)):
        send(ward, arms(count), source="South")
        assert (ward.alerts.filter(diagnosis="Broken arm").count(), len(mail.outbox)) == (alerts, alerts)
    assert (standing(ward).status, standing(ward).follows) == ("new", first)


@pytest.mark.parametrize(("later", "status"), [((20, 21), "dismissed"), ((25, 26), "new"), ((), "dismissed")])
def test_a_smaller_rise_after_a_lull_is_not_hidden_by_a_dismissal(ward, send, official, later, status):
    send(ward, arms(80))
    respond(standing(ward), official, "dismissed")
    usual = HEADER + rows("c", "", [*range(20, 27)] * 18) + rows("d", "fever", [*range(20, 27)] * 2)
    for _again in range(2):
        send(ward, usual + rows("e", "pain;swollen arm", later * 15))
        assert (standing(ward).status, len(mail.outbox)) == (status, 1 + (status == "new"))
    respond(standing(ward), official, "dismissed")
    send(ward, HEADER + rows("f", "", [27] * 20))
    assert standing(ward).status == "dismissed"


def test_one_more_record_of_a_watched_disease_is_news(ward, send, official):
    watch_arms(ward, "watched")
    send(ward, arms(1))
    respond(standing(ward, "watched"), official, "dismissed")
    send(ward, arms(1).replace("pain", "fever;pain"))
    assert (standing(ward, "watched").status, len(mail.outbox)) == ("dismissed", 1)
    send(ward, arms(2))
    assert (standing(ward, "watched").status, len(mail.outbox)) == ("new", 2)


def test_late_records_that_join_two_alerts_keep_the_open_one(ward, send, official):
    watch_arms(ward, "watched")
    send(ward, arms(2, days=(5, 19)))
    early, late = ward.alerts.filter(kind="watched")
    respond(early, official, "dismissed")
    send(ward, arms(1, days=(12,), prefix="late"))
    assert (standing(ward, "watched"), standing(ward, "watched").status, len(mail.outbox)) == (late, "new", 1)


def test_an_alert_that_was_over_is_mailed_when_late_records_bring_it_up_to_date(ward, send, official):
    watch_arms(ward, "watched")
    send(ward, arms(1, days=(8,)))
    assert not mail.outbox
    send(ward, arms(2, days=(8, 14)))
    assert (ward.alerts.filter(kind="watched").count(), len(mail.outbox)) == (1, 1)


def test_a_file_that_was_loaded_under_two_names_is_one_outbreak(ward, send, official):
    for name in ("South", "Sooth"):
        send(ward, arms(20), source=name)
    delete(ward, "South")
    source = ward.sources.get(name="Sooth")
    source.name = "South-west"
    save_source(source)
    analyse(ward)
    assert (ward.alerts.filter(diagnosis="Broken arm").count(), len(mail.outbox)) == (1, 1)


def test_a_dismissed_alert_keeps_no_trace_of_a_forgotten_record(ward, send, official):
    def traces():
        return sum(bool(content or identity) for content, identity, _cases in standing(ward).grounds["records"])

    send(ward, arms(20), source="South")
    respond(standing(ward), official, "dismissed")
    delete_records(ward, "South", ids=["3", "4"])
    analyse(ward)
    assert (traces(), standing(ward).status, len(mail.outbox)) == (18, "dismissed", 1)
    delete(ward, "South")
    assert traces() == 18
    delete_records(before=date(2024, 2, 1))
    assert traces() == 0


def test_a_disease_with_both_kinds_of_alert_is_named_once_in_one_mail(ward, send, official):
    watch_arms(ward, "watched")
    send(ward, arms(20))
    assert standing(ward) and standing(ward, "watched")
    assert [message.subject.count("Broken arm") for message in mail.outbox] == [1]


def test_nobody_dismisses_what_they_have_not_seen(ward, send, official):
    send(ward, arms(20), source="South")
    shown = standing(ward)
    seen = size_of(shown)["excess"]
    send(ward, arms(90), source="South")
    with pytest.raises(InputError, match="has grown"):
        respond(shown, official, "dismissed", seen=seen)


def test_an_analysis_leaves_its_mail_to_a_job_in_another_lane(ward, send, official, settings):
    send(ward, arms(20), source="South")
    mail.outbox.clear()
    Alert.objects.update(mail_due=True, told=[])
    settings.TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": []}}
    for _ in range(2):
        analysis_job(lambda *_: None, ward.slug)
    assert (mail.outbox, Job.objects.get().lane) == ([], Lane.SHORT)
    run_job.call(str(Job.objects.get().pk))
    assert [message.to for message in mail.outbox] == [[official.email]]


def test_a_refused_address_does_not_repeat_the_others_mail(ward, send, official, make_user, monkeypatch):
    make_user("second", official_of=ward, email="second@example.org")
    deliver = EmailBackend.send_messages

    def refuse(backend, messages):
        mail_alerts(ward)  # as the schedule might, at the same moment
        if messages[0].to == ["second@example.org"]:
            raise SMTPRecipientsRefused({})
        return deliver(backend, messages)

    with monkeypatch.context() as patch:
        patch.setattr(EmailBackend, "send_messages", refuse)
        send(ward, arms(20), source="South")
        mail_alerts(ward)
    for _ in range(2):
        mail_alerts(ward)
    assert [message.to for message in mail.outbox] == [["official@example.org"], ["second@example.org"]]


@pytest.mark.parametrize("remedy", ["another address", "an hour"])
def test_of_three_officials_each_is_told_once_and_a_refusal_is_shown(
    ward, send, official, make_user, settings, client, monkeypatch, remedy
):
    second = make_user("second", official_of=ward, email="second@example.org")
    make_user("third", official_of=ward, email="third@example.org")
    client.force_login(official)

    def refusals_shown():
        return client.get("/kb/ward/surveillance/settings/").text.count("The mail server refuses this address.")

    with serving(settings) as postbox:
        postbox.refusals[second.email] = "550 No such mailbox"
        send(ward, arms(20), source="South")
        mail_alerts(ward)
        assert postbox.asked == [official.email, second.email, "third@example.org"]
        assert (len(postbox), refusals_shown()) == (2, 1)

        if remedy == "an hour":
            postbox.refusals.clear()
            monkeypatch.setattr("surveillance.mailing.REST", timedelta(0))
        else:
            second.email = "mended@example.org"
            second.save()
        for _ in range(2):
            mail_alerts(ward)
    assert [each.recipients for each in postbox] == [[official.email], ["third@example.org"], [second.email]]
    assert (refusals_shown(), standing(ward).mail_due) == (0, False)


def test_a_mail_links_to_where_officials_reach_the_site(ward, send, official, client):
    client.force_login(official)
    client.get("/kb/ward/surveillance/", headers={"Host": "localhost:8123"})
    send(ward, arms(20), source="South")
    assert f"\nhttp://localhost:8123{standing(ward).get_absolute_url()}" in mail.outbox[0].body


def test_an_alert_of_the_first_release_keeps_its_dismissal_and_lends_it_to_no_other(ward, send, official):
    send(ward, arms(20), source="Simulation")
    Alert.objects.update(grounds={}, status="dismissed")
    change_watch(ward)
    analyse(ward)
    assert (standing(ward).status, len(mail.outbox)) == ("dismissed", 1)
    delete(ward, "Simulation")
    send(ward, arms(20), source="Real")
    assert (standing(ward).status, len(mail.outbox)) == ("new", 2)


STEPS = st.sampled_from([*SIZES, *SIZES, "dismiss", "dismiss", "reload", "late", "version"])


@pytest.mark.parametrize("kind", ["excess", "watched"])
def test_any_history(ward, send, official, kind):
    """A source's name loads it, or deletes it if it is there."""
    watch_arms(ward, kind)

    def take(step, number, present):
        if step in present:
            delete(ward, step)
        elif step in SIZES:
            send(ward, arms(SIZES[step]), source=step)
        elif step == "dismiss" and present:
            respond(standing(ward, kind), official, "dismissed")
        elif step == "reload" and present:
            delete(ward, min(present))
            send(ward, arms(SIZES[min(present)]), source=min(present))
        elif step == "late":
            send(ward, HEADER + rows(f"late{number}-", "fever", [17, 18]))
        elif step == "version":
            document = bases.ailments()
            document.variables[1].table.cells[""] = f"0.04{number}"
            publish_document("ward", document)
        analyse(ward)

    @examples(max_examples=8)
    @given(st.lists(STEPS, min_size=5, max_size=8))
    def check(steps):
        present, known, judged = set(), set(), set()
        with transaction.atomic():
            ward.refresh_from_db()
            for number, step in enumerate(steps):
                mail.outbox.clear()
                take(step, number, present)
                present ^= {step} & SIZES.keys()
                judged = set(present) if step == "dismiss" else judged
                alert = standing(ward, kind)
                mails = sum(bool(alert) and alert.get_absolute_url() in message.body for message in mail.outbox)
                assert bool(alert) == bool(present)
                if alert and alert.dismissed:
                    assert present & judged
                    assert sum(map(SIZES.get, present)) < 2.5 * sum(map(SIZES.get, judged))
                    assert kind == "excess" or present <= judged
                if present and not present & known:
                    assert (alert.status, mails) == ("new", 1)
                assert mails <= (step in SIZES)
                known |= present
            transaction.set_rollback(True)

    check()


def test_a_new_source_of_the_clinic_with_48_pneumonias_alerts(db, send):
    example.load()
    watch = Watch.objects.get()
    last, findings = date.fromisoformat(watch.report["last"]), "fever;cough;breathlessness;chest pain"
    send(watch.base, HEADER + "".join(f"{n},{last - timedelta(n % 2)},{findings}\n" for n in range(48)))
    assert watch.base.alerts.get(diagnosis="Pneumonia").date == last - timedelta(1)
