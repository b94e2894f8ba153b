"""The official's pages."""

from datetime import date

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from jobs.models import Job
from knowledge.models import KnowledgeBase
from surveillance import example
from surveillance.alerts import as_json
from surveillance.clinic import clinic
from surveillance.models import Event, Record
from surveillance.pages.figures import with_gaps
from surveillance.sources import source_with_key
from surveillance.watches import watch_of

HOME = "/kb/ward/surveillance/"
PLAIN = ["", "cause/?cause=Flu", "cause/?cause=-", "alerts/", "records/", "sources/", "sources/new/", "context/"]
PLAIN += ["settings/", "simulator/"]


@pytest.fixture
def official(client, ward, make_user):
    client.force_login(make_user("official", official_of=ward))
    return client


def details(alert):
    source = alert.base.sources.first().pk
    return [
        f"alerts/{alert.pk}/",
        f"records/{Record.objects.last().pk}/",
        f"sources/{source}/",
        f"sources/{source}/delete/",
    ]


def test_only_the_bases_officials_get_in(client, ward, base, alerted, make_user):
    pages = PLAIN + details(alerted)
    posts = ["analyse/", f"sources/{ward.sources.get().pk}/key/", details(alerted)[0]]

    def statuses():
        return {client.get(HOME + page).status_code for page in pages} | {
            client.post(HOME + p).status_code for p in posts
        }

    assert statuses() == {302}
    client.force_login(make_user("colleague", editor_of=ward, evaluator_of=ward, official_of=base))
    assert statuses() == {403}
    assert {client.get(f"/kb/moulds/surveillance/{page}").status_code for page in details(alerted)} == {404}
    client.force_login(make_user("official", official_of=ward))
    assert {client.get(HOME + page).status_code for page in pages} == {200}


def test_pages_work_before_there_are_records(official):
    assert {official.get(HOME + page).status_code for page in PLAIN} == {200}
    assert "Upload records" in official.get(HOME).text


def test_pages_make_no_more_queries_as_the_data_grows(official, ward, outbreak, alerted, send):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for page in PLAIN + details(alerted):
                official.get(HOME + page)
        return len(made)

    few = queries()
    for name in ("South", "West"):
        send(ward, "".join(outbreak), ["district"], source=name)
    assert queries() == few


def test_a_silent_source_is_shown_as_silent_and_leaves_a_gap(official, ward, alerted, send):
    send(ward, f"id,date,findings\n1,{timezone.localdate()},fever\n", source="South")
    shown = official.get(HOME).context["sources"]
    assert [(status.source.name, status.silent) for status in shown] == [("North", True), ("South", False)]
    days, values = with_gaps([date(2024, 1, day) for day in (1, 2, 3, 9)], [5, 5, 5, 5])
    assert (days[3], str(values[3])) == (date(2024, 1, 8), "nan")


def test_the_drill_down_reaches_the_records_behind_a_rule(official, alerted):
    found = official.get(alerted.get_absolute_url()).context["found"]
    rows = official.get(found["rules"][0]["inside"].link).context["rows"]
    assert len(rows) == 25
    for row, _counts in rows:
        [arm] = [cause for cause in row.causes if cause.key == "Broken arm"]
        assert ("skated", "yes") in row.attributes
        assert arm.sharpened > arm.probability >= 0.1
    assert official.get(HOME + "records/?cause=nothing&first=soon").context["form"].errors.keys() == {"cause", "first"}


def test_a_long_history_is_searched_in_parts(official, alerted, monkeypatch):
    monkeypatch.setattr("surveillance.pages.records.SEARCHED", 1)
    page = official.get(HOME + "records/?page=3")
    assert "last=2024-01-29" in page.text


def test_an_alert_can_be_acknowledged_annotated_and_dismissed(official, alerted):
    for fields in (
        {"status": "acknowledged"},
        {"status": "acknowledged"},
        {"text": "<b>ice</b>"},
        {"status": "dismissed"},
    ):
        official.post(alerted.get_absolute_url(), fields)
    assert [note.status for note in alerted.notes.all()] == ["acknowledged", "", "dismissed"]
    assert "&lt;b&gt;ice" in official.get(alerted.get_absolute_url()).text
    assert official.get(HOME).context["open_alerts"] == 0
    assert len(official.get(HOME + "alerts/?show=dismissed").context["alerts"]) == 1


def test_an_upload_is_loaded_and_not_kept_and_its_text_stays_text(official, ward):
    rows = "".join(f"<i>{n},2024-01-05,fever,<i>Ulm\n" for n in range(3))
    file = SimpleUploadedFile("<i>.csv", f"id,date,findings,<i>town\n{rows}".encode())
    landed = official.post(
        HOME + "sources/", {"source": "<i>North", "file": file, "attributes": "<i>town"}, follow=True
    )
    assert "3 added" in landed.text
    assert not default_storage.exists(Job.objects.get().arguments["stored"])
    for page in [*PLAIN, f"records/{Record.objects.last().pk}/", f"sources/{ward.sources.get().pk}/"]:
        assert "<i>" not in official.get(HOME + page).text.replace("<i></i>", ""), page


def test_a_source_is_made_given_a_key_and_deleted(official, ward, alerted):
    fields = {"name": "north", "columns": "Tag = date", "unlisted": "absent"}
    assert "already a source" in official.post(HOME + "sources/new/", fields).text
    assert "is not a pair" in official.post(HOME + "sources/new/", fields | {"synonyms": "Fieber"}).text
    address = official.post(HOME + "sources/new/", fields | {"name": "South"}).url
    secret = official.post(address + "key/").context["secret"]
    assert source_with_key("ward", secret).columns == {"Tag": "date"}
    assert "Its present key" in official.post(address + "key/").text
    deletion = ward.sources.get(name="North").get_absolute_url() + "delete/"
    asked = official.post(deletion).text
    assert f"2024: {Record.objects.count()}" in asked.replace(",", "") and "Broken arm (" in asked
    official.post(deletion, {"confirmed": 1})
    assert not Record.objects.exists()
    assert ward.alerts.get().withdrawn


def test_settings_and_events(official, ward, send):
    settings = {"false_alarms": 0, "window": 7, "watched": ["Flu"]}
    assert "false_alarms" in official.post(HOME + "settings/", settings).context["form"].errors
    official.post(HOME + "settings/", settings | {"false_alarms": 4})
    assert (watch_of(ward).false_alarms, watch_of(ward).watched) == (4, ["Flu"])

    event = {"action": "event", "name": "gala", "attribute": "town", "place": "Ulm", "first": "2024-01-05"}
    assert "No source keeps" in official.post(HOME + "context/", event | {"last": "2024-01-09"}).text
    send(ward, "id,date,findings,Town\n", ["Town"])
    assert "Swap them" in official.post(HOME + "context/", event | {"last": "2024-01-01"}).text
    official.post(HOME + "context/", event | {"last": "2024-01-09"})
    official.post(HOME + "context/", {"kind": "event", "remove": Event.objects.get().pk, "confirmed": 1})
    assert not Event.objects.exists()


def test_saving_the_settings_keeps_what_a_colleague_changed_meanwhile(official, ward):
    shown = official.get(HOME + "settings/").context["form"]["shown"].value()
    opened = {"false_alarms": 1, "window": 14, "shown": shown}
    official.post(HOME + "settings/", opened | {"watched": ["Flu"]})
    official.post(HOME + "settings/", opened | {"window": 7})
    assert (watch_of(ward).watched, watch_of(ward).window) == (["Flu"], 7)


def test_unwatching_a_disease_names_the_alerts_that_go(official, ward, alerted):
    settings = {"false_alarms": 1, "window": 14}
    official.post(HOME + "settings/", settings | {"watched": ["Flu"]})
    assert "no longer watched: Flu (" in official.post(HOME + "settings/", settings).text
    assert watch_of(ward).watched == ["Flu"]


def test_a_dated_table_is_uploaded_whole_or_not_at_all(client, make_base, make_user):
    client.force_login(make_user("official", official_of=make_base(clinic(), "ward")))

    def upload(rows):
        file = SimpleUploadedFile("seasons.csv", f"date,season\n{rows}".encode())
        return client.post(HOME + "context/", {"action": "table", "file": file}, follow=True).text

    assert "Row 3: “wet” is not a known value" in upload("2024-01-05,spring\n2024-01-06,wet\n")
    assert upload("2024-01-05,spring\n").count("<strong>Season: spring") == 1


def test_the_admin_links_an_official_to_the_simulator(client, ward, base, make_user):
    client.force_login(make_user("editor", editor_of=ward))
    assert client.get("/admin/surveillance/watchedbase/").status_code == 403
    client.force_login(make_user("official", official_of=ward, is_staff=True))
    text = client.get("/admin/surveillance/watchedbase/").text
    assert HOME + "simulator/" in text
    assert "/kb/moulds/surveillance/" not in text


@pytest.mark.parametrize("today", [date(2025, 1, 4), date(2026, 7, 15)])
def test_the_clinic_example_shows_the_same_outbreak_on_any_date(db, monkeypatch, today):
    monkeypatch.setattr("django.utils.timezone.localdate", lambda: today)
    example.load()
    example.load()
    alerts = list(KnowledgeBase.objects.get(slug="clinic").alerts.order_by("date"))
    assert [(each.diagnosis, (today - each.date).days) for each in alerts] == [("Meningitis", 49), ("Salmonellosis", 6)]
    assert [rule["attribute"] for rule in as_json(alerts[1])["predictors"]] == ["attended the match"]
    # Salmonellosis brings fever and aches, which must not make the match a predictor of flu as well.
    assert [cause["key"] for cause in watch_of(alerts[1].base).report["causes"] if cause["rules"]] == ["Salmonellosis"]
