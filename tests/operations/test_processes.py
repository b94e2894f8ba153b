"""Real servers and workers: sharing a database, under load, and killed without warning."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from http.client import HTTPException

import pytest

from tests.operations.installation import Visitor, until

LOGGED = """
import json
from diagnose.models import Session
from tests.interview.writes import replay
assert all(replay(session).stored() == session.entries for session in Session.objects.all())
print(json.dumps({session.get_absolute_url(): session.events.count() for session in Session.objects.all()}))
"""
STATE = """
from knowledge.drafts import load_draft
from knowledge.models import KnowledgeBase
for base in KnowledgeBase.objects.filter(slug="large"):
    print(len(load_draft(base).variables), base.current and base.current.summary["findings"], base.versions.count())
"""


@pytest.fixture
def site(install, grid):
    installation = install(migrated=True)
    installation.run("import_kb", grid(), "--slug", "moulds", "--public", "--slip", 0)
    return installation


@pytest.fixture
def links(tmp_path):
    path = tmp_path / "links.csv"
    rows = (f"disease {row // 10},sign {row * 7 % 3000},often\n" for row in range(20_000))
    path.write_text("diagnosis,finding,frequency\n" + "".join(rows))
    return path


def test_the_first_start_prints_a_password_once(install):
    installation = install()
    server = installation.serve("--no-worker")
    password = re.search(r"Password: (\S+)", server.said)[1]
    assert "Sign out" in Visitor(server.url).post("/accounts/login/", username="admin", password=password)
    assert password not in server.log.read_text()
    assert "Password" not in installation.serve("--no-worker").said


def test_commands_can_start_together_on_an_empty_data_folder(install, grid):
    installation, sheet = install(), grid()
    commands = [installation.spawn("import_kb", sheet, "--slug", slug) for slug in ("a", "b", "b")]
    assert [command.wait() for command in commands] == [0, 0, 0]


def test_two_servers_share_a_session_and_see_a_new_version_at_once(site, grid):
    first, second = site.serve("--no-worker").url, site.serve("--no-worker").url
    visitor = Visitor(first)
    old = visitor.start("moulds")
    visitor.site = second
    visitor.post(old + "q/1/", value="yes")

    site.run("import_kb", grid(0.1), "--slug", "moulds", "--slip", 0)
    for visitor.site in (first, second):
        assert "73%" in visitor.get(old + "result/")
        assert "25%" in visitor.post(visitor.start("moulds") + "q/1/", value="yes")


def test_fifty_interviews_at_once_lose_nothing_beside_an_import_and_an_ingest(site, links, tmp_path):
    records = tmp_path / "records.csv"
    rows = (f"{row},{date(2026, 1, 1) + timedelta(row // 300)},sign {row % 9}\n" for row in range(15_000))
    records.write_text("id,date,findings\n" + "".join(rows))
    server = site.serve()
    commands = [
        site.spawn("import_kb", links, "--slug", "large"),
        site.spawn("ingest", "moulds", records, "--source", "a"),
    ]

    def interview(_):
        visitor = Visitor(server.url)
        root, sent = visitor.start("moulds"), 0
        while sent < 4 or (sent < 2000 and any(command.poll() is None for command in commands)):
            visitor.post(f"{root}q/{sent % 2 + 1}/", value=("yes", "no")[sent // 2 % 2])
            sent += 1
            time.sleep(0.5)
        return root, sent

    with ThreadPoolExecutor(50) as pool:
        acknowledged = dict(pool.map(interview, range(50)))
    assert [command.wait() for command in commands] == [0, 0]
    assert json.loads(site.python(LOGGED)) == acknowledged


def test_every_acknowledged_answer_survives_a_killed_server(site):
    server, acknowledged = site.serve("--no-worker"), {}

    def interview():
        visitor = Visitor(server.url)
        root = visitor.start("moulds")
        for sent in range(2000):
            try:
                visitor.post(f"{root}q/1/", value=("yes", "no")[sent % 2])
            except (OSError, HTTPException):
                return
            acknowledged[root] = sent + 1

    threads = [threading.Thread(target=interview) for _ in range(6)]
    for thread in threads:
        thread.start()
    until(lambda: len(acknowledged) == 6 and sum(acknowledged.copy().values()) > 60)
    site.kill(server)
    for thread in threads:
        thread.join()
    logged = json.loads(site.python(LOGGED))
    assert all(count <= logged[root] <= count + 1 for root, count in acknowledged.items())


# Stops a process for good in the middle of its transaction, just before the version is written.
STALL = """
import pathlib, time
from knowledge.models import Content
def stall(*args, **kwargs):
    pathlib.Path({marker!r}).touch()
    time.sleep(600)
Content.objects.bulk_create = stall
from django.core.management import call_command
call_command(*{command!r})
"""


def kill_while_publishing(site, tmp_path, *command):
    marker = tmp_path / "stalled"
    process = site.spawn("shell", "--no-imports", "-c", STALL.format(marker=str(marker), command=command))
    until(lambda: marker.exists() or process.poll() is not None)
    assert marker.exists(), process.log.read_text()
    site.kill(process)


def test_a_killed_import_leaves_nothing_behind(site, links, tmp_path):
    kill_while_publishing(site, tmp_path, "import_kb", str(links), "--slug", "large")
    assert site.python(STATE) == ""
    site.run("import_kb", links, "--slug", "large")
    assert site.python(STATE) == "3001 3000 1"


def test_a_job_whose_worker_is_killed_is_finished_once_by_the_next(site, grid, tmp_path):
    site.run("import_kb", grid(), "--slug", "large")
    site.python(
        "from django.contrib.auth.models import User; from knowledge.models import KnowledgeBase\n"
        "from jobs.queue import start_job; from knowledge.workbench.views.publishing import publish_draft\n"
        "base, user = KnowledgeBase.objects.get(slug='large'), User.objects.create(username='editor')\n"
        "KnowledgeBase.objects.update(published_revision=0)\n"
        "start_job(publish_draft, 'A', base_id=base.pk, user_id=user.pk, revision=base.revision, note='')"
    )
    kill_while_publishing(site, tmp_path, "worker")
    # Winding the clock back spares the test the half minute before a silent worker counts as dead.
    site.python(
        "from jobs.models import Job\nassert Job.objects.filter(status='running').update(alive_at='2020-01-01T00:00Z')"
    )
    site.spawn("worker")
    site.python(
        "import time; from jobs.models import Job\n"
        "for _ in range(600):\n"
        "    if Job.objects.get(title='A').status == 'done': break\n"
        "    time.sleep(0.1)\n"
        "else: raise SystemExit('stuck')"
    )
    assert site.python(STATE) == "11 10 2"


def test_the_worker_ignores_the_current_folder(install, monkeypatch, tmp_path):
    (tmp_path / "engine.py").write_text("raise SystemExit('the wrong engine')")
    monkeypatch.chdir(tmp_path)
    installation = install(migrated=True)
    start = "from telltale.serving.workers import JobWorker; worker = JobWorker(); worker.keep_running()"
    assert installation.python(f"{start}; worker.let_go(); print(worker.process.wait())") == "0"
