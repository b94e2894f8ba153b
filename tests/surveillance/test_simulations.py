"""A simulation stands alone."""

import io
import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from engine import InputError
from knowledge.core.document import State, Table, Variable
from surveillance.alerts import as_json
from surveillance.models import Record
from surveillance.simulation.records import Simulation
from surveillance.simulation.runs import alerts_of, run_simulation
from surveillance.watches import change_watch
from tests import bases

# The settings of the fixture `outbreak`.
ARMS = {"days": 30, "start": "2024-01-01", "volume": "30", "outbreaks": ["Broken arm@24:14 29:14"]}
ARMS |= {"attributes": ["district=Hill,Vale"], "exposure": "skated"}


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_a_run_raises_what_its_records_would_and_writes_only_itself(ward, alerted, make_user, settings, mailoutbox):
    settings.MAIL_CONFIGURED = True
    make_user("official", official_of=ward, email="official@example.org")
    with CaptureQueriesContext(connection) as made:
        run = run_simulation(ward, "Drill", ARMS)
    written = set(re.findall(r'(?:INSERT INTO|UPDATE|DELETE FROM) "(\w+)', " ".join(query["sql"] for query in made)))
    assert (written, mailoutbox) == ({"surveillance_simulatedrun"}, [])
    assert [as_json(alert) for alert in alerts_of(run)] == [as_json(alerted) | {"id": None}]


def test_runs_do_not_mix_and_the_commands_keep_them_apart(ward):
    change_watch(ward, watched=["Flu"])
    options = ["ward", "--days=30", "--start=2024-01-01", "--volume=30"]
    assert "Broken arm" in command("simulate", *options, "--outbreak=Broken arm@24:14 29:14", "--source=Drill")
    assert "Broken arm" not in command("simulate", *options, "--seed=1", "--run=Quiet")
    listed = json.loads(command("alerts", "ward", "--run=Drill", "--json"))
    assert [(each["diagnosis"], each["kind"]) for each in listed] == [("Flu", "watched"), ("Broken arm", "excess")]
    assert (command("alerts", "ward"), Record.objects.count()) == ("No alerts.\n", 0)
    with pytest.raises(CommandError, match="no simulated run"):
        command("alerts", "ward", "--run=Other")


def test_a_run_made_again_replaces_itself_and_their_number_has_a_limit(ward, monkeypatch):
    monkeypatch.setattr("surveillance.simulation.runs.MAX_RUNS", 2)
    for name in ("One", "One", "Two"):
        run_simulation(ward, name, {"days": 2, "volume": "0"})
    with pytest.raises(InputError, match="at most 2"):
        run_simulation(ward, "Three", {})


@pytest.mark.parametrize("key", ["date", "ID", "findings", "complaint"])
def test_a_finding_may_be_named_like_a_column(make_base, send, key):
    document = bases.ailments()
    states = [State(key="april"), State(key="may")]
    document.variables.append(Variable(key=key, states=states, table=Table(cells={"": "april=0.5; may=0.5"})))
    base = make_base(document, "soy")
    simulation = Simulation(base, days=2, volume="10")
    receipt = send(base, "".join(",".join(row) + "\n" for row in (simulation.header, *simulation.rows())))
    assert (receipt.rejected, receipt.unknown) == (0, {})
    assert {json.loads(record.answers)[key][0] for record in Record.objects.all()} == {"april", "may"}


def test_the_page_runs_downloads_and_deletes(client, ward, make_user):
    client.force_login(make_user("official", official_of=ward))
    address = "/kb/ward/surveillance/simulator/"
    fields = ARMS | {"weekend": 1, "seed": 0, "name": "<i>Drill"}
    wrong = client.post(address, fields | {"outbreaks": "Flue@3", "exposure": "Date"})
    assert wrong.context["form"].errors.keys() == {"outbreaks", "exposure"}
    lines = client.post(address, fields | {"download": ""}).getvalue().splitlines()
    page = client.post(address, fields, follow=True)
    run = ward.simulated_runs.get()
    assert run.result["records"] == len(lines) - 1
    assert "its day 1." in page.text and "Skated: " in page.text and "<i>Drill" not in page.text
    assert "Broken arm@24:14 29:14" in client.get(f"{address}?like={run.pk}").text
    client.post(run.get_absolute_url() + "delete/", {"confirmed": 1})
    assert not ward.simulated_runs.exists()
