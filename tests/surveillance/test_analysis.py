"""From stored records to alerts."""

import io
import json
from datetime import date
from itertools import count, groupby

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from engine import InputError
from engine.outbreaks.monitor import Episode
from knowledge.core.compiled import Compiled
from knowledge.core.document import State, Variable
from knowledge.core.tabular.reading import read_table
from knowledge.publishing import publish_document
from surveillance.alerts import as_json, respond
from surveillance.analysis.model import Lens
from surveillance.analysis.replay import _alert
from surveillance.analysis.running import analyse
from surveillance.clinic import clinic
from surveillance.context import Calendar, add_spans
from surveillance.intake.context_table import read_context
from surveillance.models import Alert, Day, Event, Reading, Record, Watch
from surveillance.retention import delete_records
from surveillance.schedule import tick
from surveillance.simulation.records import Simulation
from surveillance.watches import change_watch, watch_of
from surveillance.wording import reason
from tests import bases

KEPT = ["district", "skated"]


def outcome(base):
    alerts = [as_json(alert) | {"id": 0} for alert in base.alerts.filter(withdrawn=False)]
    return alerts, list(Reading.objects.filter(base=base).order_by("date").values_list("date", "records"))


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def test_the_commands_find_the_outbreak_and_its_predictor(ward, tmp_path):
    assert json.loads(command("alerts", "ward", "--json")) == []
    settings = ["--days=30", "--start=2024-01-01", "--outbreak=broken_arm@24:25 29:25", "--exposure=skated"]
    (file := tmp_path / "records.csv").write_text(command("simulate", "ward", *settings))
    assert (
        file.read_text() == command("simulate", "ward", *settings) != command("simulate", "ward", *settings, "--seed=1")
    )
    assert "New alert: Broken arm" in command("ingest", "ward", file, "--source=North", "--attribute=skated")
    [alert] = json.loads(command("alerts", "ward", "--json"))
    assert (alert["diagnosis"], alert["date"], alert["kind"]) == ("Broken arm", "2024-01-25", "excess")
    assert [(each["attribute"], each["value"]) for each in alert["predictors"]] == [("skated", "yes")]
    assert "skated: " in command("alerts", "ward")

    file.write_text("id,date,findings\n1,soon,fever\n")
    with pytest.raises(CommandError, match="Every row was rejected"):
        command("ingest", "ward", file, "--source=North")


def test_a_backlog_raises_what_day_by_day_did_in_any_order(ward, make_base, outbreak, alerted, send):
    header, *rows = outbreak
    live, late = make_base(bases.ailments(), "live"), make_base(bases.ailments(), "late")
    first_seen = None
    for day, lines in groupby(rows, key=lambda row: max(row.split(",")[1], "2024-01-21")):
        send(live, header + "".join(lines), KEPT)
        first_seen = first_seen or (live.alerts.exists() and day)
    for part in (rows[::-3], rows):
        send(late, header + "".join(part), KEPT)
    assert outcome(live) == outcome(late) == outcome(ward)
    assert first_seen == str(alerted.date)
    assert live.alerts.count() == 1


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("statement", "after"),
    [
        ('INSERT INTO "surveillance_day"', 1),
        ('UPDATE "surveillance_record"', 2),
        ('UPDATE "surveillance_day"', 12),
        ('INSERT INTO "surveillance_alert"', 0),
        ('UPDATE "surveillance_watch" SET "analysed_revision"', 0),
    ],
)
def test_a_job_killed_midway_loses_and_doubles_nothing(ward, make_base, outbreak, alerted, send, statement, after):
    other, seen = make_base(bases.ailments(), "other"), count()

    def kill(execute, sql, *rest):
        if sql.startswith(statement) and next(seen) == after:
            raise Killed
        return execute(sql, *rest)

    with connection.execute_wrapper(kill), pytest.raises(Killed):
        send(other, "".join(outbreak), KEPT)
    send(other, "".join(outbreak), KEPT)
    assert outcome(other) == outcome(ward)


def test_a_day_split_over_chunks_sums_the_same(ward, make_base, outbreak, alerted, send, monkeypatch):
    monkeypatch.setattr("surveillance.analysis.summaries.PAGE", 17)
    other = make_base(bases.ailments(), "other")
    send(other, "".join(outbreak), KEPT)
    assert outcome(other) == outcome(ward)


def test_records_that_arrive_during_an_analysis_are_not_lost(ward, send):
    send(ward, "id,date,findings\n1,2024-01-05,fever\n2,2024-01-06,fever\n")
    Day.objects.update(scored_with="")
    change_watch(ward)
    late = iter(["id,date,findings\n3,2024-01-06,pain\n"])
    analyse(ward, lambda *_: [send(ward, text) for text in late])
    analyse(ward)
    assert [records for _, records in outcome(ward)[1]] == [1, 2]
    assert not watch_of(ward).pending


def test_corrections_withdraw_an_alert_and_keep_its_notes(ward, outbreak, alerted, send, make_user):
    respond(alerted, make_user("official"), Alert.Status.ACKNOWLEDGED, "On it")
    send(ward, "".join(line.replace("swollen arm", "").replace("pain", "") for line in outbreak))
    assert ward.alerts.get().withdrawn
    send(ward, "".join(outbreak))
    alert = ward.alerts.get()
    assert (alert.withdrawn, alert.status, alert.notes.get().text) == (False, "acknowledged", "On it")


def as_the_first_release_left_it(base):
    thresholds = watch_of(base).thresholds
    Watch.objects.update(thresholds={"for": thresholds["for"], "known": thresholds["known"]})


def test_an_upgrade_keeps_an_alert_and_does_not_mail_it_again(ward, alerted, make_user, settings, mailoutbox):
    settings.MAIL_CONFIGURED = True
    make_user("official", official_of=ward, email="official@example.org")
    before = outcome(ward)
    as_the_first_release_left_it(ward)
    change_watch(ward)
    analyse(ward)
    assert (outcome(ward), ward.alerts.get().pk, mailoutbox) == (before, alerted.pk, [])


@pytest.mark.parametrize("news", ["2024-01-26", "2024-01-31"], ids=["late records", "a further day"])
def test_an_upgrade_raises_nothing_for_days_that_were_judged_until_records_come(ward, alerted, send, news):
    alerted.delete()  # as if the earlier rules had just missed it
    as_the_first_release_left_it(ward)
    for _ in range(2):
        change_watch(ward)
        analyse(ward)
        assert not ward.alerts.exists()
    send(ward, "id,date,findings\n" + "".join(f"new{n},{news},pain;swollen arm\n" for n in range(40)))
    assert ward.alerts.get().diagnosis == "Broken arm"


def test_one_record_alerts_only_for_a_watched_disease(ward, send):
    days = ["01-05", "01-08", "02-20"]
    send(ward, "id,date,findings\n" + "".join(f"{day},2024-{day},pain;swollen arm\n" for day in days))
    assert not ward.alerts.filter(kind="watched").exists()
    change_watch(ward, watched=["Broken arm", "Flu"])
    analyse(ward)
    found = ward.alerts.filter(kind="watched").values_list("diagnosis", "date", "reasons", "ongoing")
    assert list(found) == [
        ("Broken arm", date(2024, 1, 5), {"records": 2}, False),
        ("Broken arm", date(2024, 2, 20), {"records": 1}, True),
    ]


def test_an_event_joins_records_by_place_and_date_and_never_feeds_the_detector(ward, outbreak, send):
    send(
        ward, "".join(line.replace("Hill,yes", "Rink,").replace("Vale,yes", "RINK,") for line in outbreak), ["district"]
    )
    before = list(Reading.objects.values_list("values")), ward.alerts.get().date
    add_spans(
        [
            Event(
                base=ward,
                name="gala",
                attribute="District",
                place="rink",
                first=date(2024, 1, 1),
                last=date(2024, 2, 1),
            )
        ]
    )
    tick()
    groups = dict(ward.alerts.get().report["causes"][0]["groups"])
    assert groups["gala"][0][1:] == groups["district"][0][1:]
    assert (list(Reading.objects.values_list("values")), ward.alerts.get().date) == before


def test_context_comes_from_the_record_then_the_table_then_the_date(make_base, send):
    base = make_base(clinic(), "clinic")

    def expected_flu():
        analyse(base)
        return next(cause["prior"] for cause in watch_of(base).report["causes"] if cause["key"] == "Flu")

    send(base, "id,date,findings,season\n1,2024-01-05,fever,\n")
    assert expected_flu() == pytest.approx(0.16)
    change_watch(base, southern=True)
    assert expected_flu() == pytest.approx(0.03)
    table = read_table(io.BytesIO(b"from,until,Season\n1.1.2024,31.1.2024,Spring\n"), "t.csv")
    add_spans(read_context(base, Compiled(clinic()), table, ""))
    assert expected_flu() == pytest.approx(0.07)
    send(base, "id,date,findings,season\n1,2024-01-05,fever,autumn\n")
    assert expected_flu() == pytest.approx(0.08)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("Winter Spring Summer Fall", "Fall"),
        ("summer winter", "winter"),
        ("weekday weekend", "weekend"),
        ("wet dry", None),
    ],
)
def test_context_whose_values_name_dates_needs_no_table(values, expected):
    document = bases.ailments()
    document.variables.append(Variable(key="time", role="context", states=[State(key=key) for key in values.split()]))
    assert Calendar(Compiled(document)).context(date(2024, 10, 5)).get("time") == expected


def test_a_new_version_scores_the_history_again(ward, alerted):
    document = bases.ailments()
    document.variables = [variable for variable in document.variables if variable.key != "fever"]
    document.variables[:2] = reversed(document.variables[:2])
    publish_document("ward", document)
    tick()
    assert ward.alerts.get(withdrawn=False).pk == alerted.pk
    assert Record.objects.filter(answers='{"pain":["yes"],"swollen arm":["yes"]}').first().likely.startswith(",0,")


def test_deleting_records_keeps_the_summaries_right(ward, outbreak, alerted):
    assert delete_records(source="south") == 0
    assert delete_records(ward, "NORTH", ids=[outbreak[-1].split(",")[0], "none"]) == 1
    old = Record.objects.filter(date__lt="2024-01-29").count()
    assert delete_records(before=date(2024, 1, 29)) == old
    tick()
    days = [(day, Record.objects.filter(date=day).count()) for day in (date(2024, 1, 29), date(2024, 1, 30))]
    assert outcome(ward)[1] == days
    assert not ward.alerts.get(pk=alerted.pk).withdrawn


def test_officials_get_one_mail_and_a_failed_one_is_tried_again(
    ward, outbreak, send, make_user, settings, mailoutbox, monkeypatch
):
    def down(*_):
        raise OSError

    settings.MAIL_CONFIGURED = True
    make_user("official", official_of=ward, email="official@example.org")
    make_user("editor", editor_of=ward, email="editor@example.org")
    with monkeypatch.context() as patch:
        patch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", down)
        send(ward, "".join(outbreak[:-10]), KEPT)
    assert not mailoutbox
    tick()
    send(ward, "".join(outbreak))
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == (["official@example.org"], "Ailments: new alert for Broken arm")
    assert ward.alerts.get().get_absolute_url() in mail.body


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"volume": "many"}, "not a curve"),
        ({"volume": "1e9"}, "at most"),
        ({"volume": "nan"}, "negative"),
        ({"outbreaks": ["Flue@3"]}, "not a known diagnosis"),
        ({"probabilities": ["fever=yes@30"]}, "above 1"),
        ({"attributes": ["town"]}, "not an attribute"),
        ({"start": "2999-01-01"}, "future"),
    ],
)
def test_the_simulator_names_what_is_wrong(ward, settings, problem):
    with pytest.raises(InputError, match=problem):
        Simulation(ward, **settings)


def test_a_cause_that_rose_with_unexplained_records_says_so(ward):
    model = Lens(watch_of(ward)).model

    def episode(cause, first, last):
        return Episode(cause, "share", date(2024, 1, first), date(2024, 1, last), date(2024, 1, last), 8, 6, 30)

    unexplained = episode(len(model.causes), 10, 15)
    episodes = [episode(0, 14, 20), episode(0, 16, 20), unexplained]
    reasons = [reason(_alert(model, each, {each.last: [9, 2]}, [unexplained])) for each in episodes]
    assert ["resembles it" in each for each in reasons] == [True, False, False]
