"""The console, the API and a `complaint` column all read a text as the matcher does."""

import csv
import io
import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from diagnose.sessions import start_session
from knowledge import examples
from surveillance.models import Record
from tests.console.conftest import orchard
from tests.text.bases import matcher
from tests.text.test_notes import BILIARY, ENTERED, OFFERED

ROWS = [*(row for rows in ENTERED.values() for row in rows), *OFFERED]
TEXTS = [BILIARY, *(text for base, text, *_ in ROWS if base == "liver")]


@pytest.fixture
def liver(make_base):
    return make_base(examples.read(examples.LIVER).document, "liver")


@pytest.fixture
def complaints(tmp_path):
    path = tmp_path / "complaints.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "date", "complaint"), *((n, "2024-01-05", t) for n, t in enumerate(TEXTS))])
    return path


def test_the_console_and_the_api(client, liver):
    for text in TEXTS[::4]:
        session, reading = start_session(liver.current), matcher("liver").read(text)
        page = client.post(reverse("console:view", args=[session.token]), {"text": text}, follow=True)
        session.refresh_from_db()
        assert session.answers == reading.answers
        assert len(page.context["notes"][0]["offers"]) >= sum(bool(unread.candidates) for unread in reading.unread)
        reply = client.post("/api/v1/kb/liver/read", {"text": text}, content_type="application/json").json()
        assert {match["finding"]: tuple(match["values"]) for match in reply["understood"]} == reading.answers
        assert [len(left["candidates"]) for left in reply["unread"]] == [len(u.candidates) for u in reading.unread]


def test_ingest(liver, complaints, monkeypatch):
    monkeypatch.setattr("surveillance.management.commands.ingest.analyse", lambda base, progress: None)
    call_command("ingest", "liver", complaints, source="Ward", stdout=io.StringIO(), stderr=io.StringIO())
    for record in Record.objects.all():
        reading = matcher("liver").read(TEXTS[int(record.reference)])
        stored = {key: tuple(values) for key, values in json.loads(record.answers).items()}
        assert stored == dict.fromkeys(reading.mentioned, ()) | reading.answers
    assert Record.objects.count() == len(TEXTS)


def test_diagnose(liver, complaints):
    out = io.StringIO()
    call_command("diagnose", "liver", complaints, stdout=out, stderr=io.StringIO())
    rows = [row for row in csv.DictReader(io.StringIO(out.getvalue())) if row["case"] == "0"]
    assert rows[0]["variable"] == "PBC" and float(rows[0]["probability"]) > 0.99
    assert float(rows[1]["probability"]) < 0.15


def test_a_question_takes_a_number_in_another_unit(client, make_base):
    session = start_session(make_base(orchard()).current)
    client.post(reverse("console:browse", args=[session.token]), {"finding": "size", "number": "3.5 cm"})
    session.refresh_from_db()
    assert session.trail.entries["size"].number == 35
