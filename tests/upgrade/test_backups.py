"""The backup of release 0.1 where today's code has already made the tables, and today's own backups."""

import json
import zipfile

import pytest

from tests.upgrade import observing
from tests.upgrade.observing import FIXTURES

RECORDED, BACKUP = observing.recorded(), FIXTURES / "backup.zip"
SLUGS = "from knowledge.models import KnowledgeBase; print(*KnowledgeBase.objects.values_list('slug', flat=True))"
FAILING_MIGRATION = f"""
from unittest.mock import patch
from django.core.management import call_command
from django.db.migrations import DeleteModel
with patch.object(DeleteModel, "database_forwards", side_effect=KeyboardInterrupt):
    call_command("restore", {str(BACKUP)!r}, "--replace")
"""


def assert_whole(installation):
    rows = observing.rows(installation)
    expected = RECORDED["rows"] | {"surveillance.Source": 2}  # the simulated records get a source of their own
    assert {table: rows.get(table) for table in expected} == expected
    assert observing.files(installation) == RECORDED["files"]
    installation.run("migrate", "--check")


def test_it_restores_into_a_folder_that_was_migrated(install):
    installation = install(migrated=True)
    installation.run("restore", BACKUP)
    assert_whole(installation)


def test_it_replaces_a_current_installation_whole_or_not_at_all(install, tmp_path):
    installation, damaged = install(migrated=True), tmp_path / "damaged.zip"
    installation.run("import_kb", FIXTURES / "ward.zip", "--slug", "current")
    before = observing.rows(installation)
    with zipfile.ZipFile(BACKUP) as whole, zipfile.ZipFile(damaged, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, b"" if "surveillance_note" in name else whole.read(name))

    assert "--replace" in installation.run("restore", BACKUP, status=1)
    assert "Nothing was changed" in installation.run("restore", damaged, "--replace", status=1)
    with pytest.raises(AssertionError, match="KeyboardInterrupt"):
        installation.python(FAILING_MIGRATION)
    assert (installation.python(SLUGS), observing.rows(installation)) == ("current", before)
    assert observing.files(installation) == {}

    installation.run("restore", BACKUP, "--replace")
    assert installation.python(SLUGS) == "store ward"
    assert_whole(installation)


def test_only_newer_migrations_of_tables_that_it_holds_stop_a_backup(install, tmp_path):
    def newer(app):
        with zipfile.ZipFile(BACKUP) as whole, zipfile.ZipFile(tmp_path / "newer.zip", "w") as copy:
            manifest = json.loads(whole.read("manifest.json"))
            manifest["migrations"].append([app, "9999_later"])
            for name in whole.namelist():
                copy.writestr(name, json.dumps(manifest) if name == "manifest.json" else whole.read(name))
        return copy.filename

    installation = install()
    assert "newer Telltale" in installation.run("restore", newer("knowledge"), status=1)
    assert "Restored" in installation.run("restore", newer("axes"))


def test_a_backup_keeps_the_codes_of_messages(install, tmp_path):
    source, target = install(migrated=True), install(sqlite=True)
    source.python(
        "from engine.messages import message; from jobs.models import Job\n"
        "problem = message('{} has {:,} rows.', message('The file'), 1200)\n"
        "Job.objects.create(title=problem, message='Plain', problems=[problem])"
    )
    source.run("backup", tmp_path / "backup.zip")
    target.run("restore", tmp_path / "backup.zip")
    said = target.python(
        "from jobs.models import Job; job = Job.objects.get(); problem = job.problems[0]\n"
        "print(job.title.code, problem, problem.values[0].code, job.message, sep='|')"
    )
    assert said == "{} has {:,} rows.|The file has 1,200 rows.|The file|Plain"
