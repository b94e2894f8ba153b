"""An installation of release 0.1 under today's code: upgraded where it stands, and restored from its backup."""

import json
import shutil
import zipfile

import pytest

from knowledge.core.upgrades import FORMAT
from tests.upgrade import observing
from tests.upgrade.observing import FIXTURES, assert_alike, call

RECORDED = observing.recorded()
BLANKS = RECORDED["blanks"]

# A PostgreSQL database as the release left it: its migrations, and the backup's rows.
RESTORE_WITHOUT_MIGRATING = """
from unittest.mock import patch
from knowledge.commands import needs_migrating
from telltale.backup.restoring import restore_backup
with patch("telltale.backup.restoring._migrate_onwards"):
    restore_backup({backup!r})
assert needs_migrating()
"""
REPLAY = """
from diagnose.models import Session
from tests.interview.writes import replay
print(sum(replay(session) == session.trail for session in Session.objects.all()))
"""
SUMMARIES = """
from knowledge.models import Version
from knowledge.publishing import freeze
print({freeze(each.content.document()).summary.items() <= each.summary.items() for each in Version.objects.all()})
"""

# Each address, and something of the stored rows that it must show.
PAGES = {
    "/": "Ward",
    "/kb/store/": "{picture}",
    "/jobs/{failed}/": "no-dates.csv",
    "/jobs/{job}/": "Confirmed cases",
    "/accounts/keys/": "tt_made-",
    "/cases/{case}/": "Laboratory",
    "/cases/{case}/report/": "Crate",
    **{f"/s/{token}/{page}": "" for token in BLANKS["tokens"] for page in ("", "result/", "console/", "report/")},
    "/kb/store/evaluation/": "Blue mould",
    "/kb/store/evaluation/sessions/": "Black rot",
    "/kb/store/evaluation/sessions/{session}/": "Blue mould",
    "/kb/store/evaluation/events.csv": "paused",
    "/kb/store/evaluation/runs/": "Waiting",
    "/kb/store/evaluation/runs/{run}/": "Confirmed cases",
    "/kb/store/evaluation/comparisons/{comparison}/": "Comparison",
    "/kb/store/evaluation/studies/{study}/": "Specimen 3",
    "/kb/store/evaluation/studies/{study}/report/": "Study",
    "/kb/store/evaluation/studies/{study}/answers.csv": "Specimen 0",
    "/kb/ward/evaluation/": "fracture",
    "/study/{participant}/": "Study",
    "/study/expert/{expert}/{specimen}/": "spores",
    "/rate/{rater}/1/": "Grey mould",
    "/kb/ward/surveillance/": "measles",
    "/kb/ward/surveillance/alerts/": "severe",
    "/kb/ward/surveillance/alerts/{alert}/": "The pond froze.",
    "/kb/ward/surveillance/records/": "North",
    "/kb/ward/surveillance/records/{record}/": "skated",
    "/kb/ward/surveillance/sources/{source}/": "North",
    "/kb/ward/surveillance/settings/": "measles",
    "/admin/learn/{survey}/": "texture",
    "/admin/kb/store/learn/{proposal}/": "cases.csv",
    "/admin/kb/store/learn/{proposal}/support/": "spores",
    "/admin/kb/store/history/": "Removed spongy from texture",
    "/admin/kb/store/grid/": "Blue mould",
    "/admin/kb/store/variable/?key=colour": "pink",
    "/admin/kb/store/pictures/{picture}/": "A blue patch",
    "/admin/kb/store/publish/": "pink",
    "/admin/kb/store/references/": "Soft and green",
    "/admin/kb/store/utilities/": "Mild",
    "/admin/kb/ward/references/": "severe",
    "/admin/kb/ward/utilities/": "Infection",
    "/admin/kb/ward/variable/?key=pain": "flu",
    "/admin/kb/ward/variable/?key=fever": "measles",
    "/admin/kb/ward/grid/": "severe",
    "/admin/django_tasks_database/dbtaskresult/": "run_job",
}


@pytest.fixture(scope="module", params=["in place", "restored"])
def upgrade(request, install, sent):
    """upgrade() gives an installation whose server has started, and the expert, signed in."""

    def upgrade():
        installation = install()
        if request.param == "restored":
            installation.run("restore", sent / "backup.zip")
        elif installation.environment["DATABASE_URL"]:
            installation.python(RESTORE_WITHOUT_MIGRATING.format(backup=str(sent / "backup.zip")))
        else:
            shutil.copytree(sent / "data-folder", installation.home)
        server = installation.serve("--no-worker")
        assert "Password" not in server.said
        return installation, observing.signed_in(server)

    return upgrade


class TestWhatWasStored:
    @pytest.fixture(scope="class")
    @staticmethod
    def upgraded(upgrade):
        installation, expert = upgrade()
        stored = {"rows": observing.rows(installation), "files": observing.files(installation)}
        yield installation, expert, stored
        installation.close()

    def test_the_first_start_migrates_and_keeps_every_row_and_file(self, upgraded):
        _, expert, stored = upgraded
        assert json.loads(expert.get("/readyz")) == {"status": "ready"}
        assert {table: stored["rows"].get(table) for table in RECORDED["rows"]} == RECORDED["rows"]
        assert stored["files"] == RECORDED["files"]

    def test_versions_give_the_same_probabilities(self, upgraded):
        found = {slug: observing.probabilities(upgraded[1], slug) for slug in observing.ANSWERS}
        assert_alike(found, RECORDED["probabilities"])

    def test_sessions_keep_their_answers_and_probabilities(self, upgraded):
        assert_alike(observing.sessions(upgraded[1], BLANKS), RECORDED["sessions"])

    def test_logs_replay_to_the_state_of_their_sessions(self, upgraded):
        assert int(upgraded[0].python(REPLAY)) == RECORDED["rows"]["diagnose.Session"]

    def test_summaries_are_those_of_the_upgraded_documents(self, upgraded):
        assert upgraded[0].python(SUMMARIES) == "{True}"

    def test_reports_keep_their_figures(self, upgraded):
        assert_alike(observing.figures(upgraded[1], BLANKS), RECORDED["figures"])

    def test_pages_show_the_rows(self, upgraded):
        def shows(address, text):
            try:
                return text.format_map(BLANKS) in upgraded[1].get(address.format_map(BLANKS))
            except OSError:
                return False

        assert [page for page in PAGES.items() if not shows(*page)] == []
        for address in ("/pictures/store/{picture}/320.webp", "/cases/{case}/photos/{photo}.webp"):
            assert upgraded[1].fetch(address.format_map(BLANKS))[8:12] == b"WEBP"

    def test_a_revoked_key_stays_revoked(self, upgraded):
        with pytest.raises(OSError, match="401"):
            upgraded[1].get("/api/v1/keys", None, {"Authorization": "Bearer tt_made-up-for-the-revoked"})


def test_waiting_work_is_done_and_nothing_old_is_raised_again(upgrade):
    installation, expert = upgrade()
    source = observing.EXPERT_KEY | {"Authorization": "Bearer tt_made-up-for-the-source"}
    expert.get("/api/v1/kb/ward/record", b'{"id": "late-3", "date": "2024-01-30", "fever": "no"}', source)
    # The stopped job gave its last sign of life when the fixtures were made, which this clock may put in the future.
    installation.python("from jobs.models import Job; Job.objects.update(alive_at='2024-01-01T00:00Z')")

    worked, queued = json.loads(installation.python(observing.WORK)), BLANKS["queued"]
    assert {name: worked[job] for name, job in queued.items()} == {name: ["done", []] for name in queued}
    assert worked[BLANKS["failed"]][0] == "failed"
    results = {name: expert.fetch(f"/jobs/{job}/") for name, job in queued.items()}
    shown = {"edit": b"cough", "read": b"drought", "import": b"Garden", "run": b"Blue mould", "learning": b"cases.csv"}
    assert [name for name, text in shown.items() if text not in results[name]] == []
    assert observing.rows(installation)["surveillance.Record"] == RECORDED["rows"]["surveillance.Record"] + 3

    assert worked["mail"] == 0
    assert observing.alerts(installation) == RECORDED["alerts"]
    assert observing.rows(installation)["surveillance.Alert"] == RECORDED["rows"]["surveillance.Alert"]

    assert_alike(observing.drafts(installation, expert, BLANKS), RECORDED["drafts"])
    assert call(expert, f"sessions/{BLANKS['tokens'][0]}")["version"] == 1
    installation.close()


def test_an_upgrade_that_was_cut_short_after_its_migrations_is_taken_up_again(install):
    installation = install(sqlite=True)
    with zipfile.ZipFile(FIXTURES / "data-folder.zip") as archive:
        archive.extractall(installation.home)
    installation.python(
        "from django.db import connection; from django.db.migrations.executor import MigrationExecutor\n"
        "executor = MigrationExecutor(connection); executor.migrate(executor.loader.graph.leaf_nodes())"
    )
    formats = "from knowledge.models import Draft; print(*Draft.objects.values_list('format', flat=True))"
    assert installation.python(formats) == "1 1"
    installation.run("alerts", "ward")
    assert installation.python(formats) == f"{FORMAT} {FORMAT}"
