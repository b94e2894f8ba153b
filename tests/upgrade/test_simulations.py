"""Release 0.1 loaded a simulation as a source. Upgraded, its records are kept, and cause, hide and mail no alert."""

import json

import pytest

from tests.upgrade import observing
from tests.upgrade.observing import FIXTURES

RECORDED = observing.recorded()
SIMULATED = RECORDED["rows"]["surveillance.Record"]

# The release's database, whose one source holds a simulation and has a key, with a change of its own and then upgraded.
UPGRADE = """
from unittest.mock import patch
from django.core.management import call_command
from django.db import connection
from telltale.backup.restoring import restore_backup
with patch("telltale.backup.restoring._migrate_onwards"):
    restore_backup({backup!r})
for statement in {statements!r}:
    connection.cursor().execute(statement)
call_command("migrate", verbosity=0)
"""
STORED = """
import json
from surveillance.models import Alert, Note, Source
sources = {source.name: [source.records.count(), bool(source.secret_digest)] for source in Source.objects.all()}
standing = list(Alert.objects.filter(withdrawn=False).values_list("diagnosis", "status"))
print(json.dumps({"sources": sources, "standing": standing, "notes": Note.objects.count()}))
"""
# The source itself sent every record but those of the other two outbreaks, on the same days.
REAL_FRACTURES = """
UPDATE surveillance_record SET reference = 'real-' || reference WHERE likely IN (',', ',,') OR answers LIKE '%swollen%'
AND answers NOT LIKE '%fever%' AND answers NOT LIKE '%rash%' AND answers NOT LIKE '%white spots%'
"""
UNMAILED = "UPDATE surveillance_alert SET mail_due = TRUE, status = 'new'"


@pytest.fixture
def upgraded(install):
    def upgraded(*statements):
        installation = install()
        no_jobs = ["DELETE FROM django_tasks_database_dbtaskresult", "UPDATE knowledge_job SET status = 'done'"]
        installation.python(UPGRADE.format(backup=str(FIXTURES / "backup.zip"), statements=[*no_jobs, *statements]))
        worked, stored = map(json.loads, installation.python(observing.WORK + STORED).splitlines())
        return installation, stored | {"mail": worked["mail"]}

    return upgraded


def test_a_simulated_source_is_kept_and_its_alerts_are_withdrawn_unmailed(upgraded, tmp_path):
    installation, found = upgraded(UNMAILED, "UPDATE surveillance_source SET secret_digest = ''")
    assert found == {"sources": {"North (simulated)": [SIMULATED, False]}, "standing": [], "notes": 1, "mail": 0}

    expert = observing.signed_in(installation.serve("--no-worker"))
    assert "raise no alert" in expert.get("/kb/ward/surveillance/sources/1/")
    assert f'data-total="{SIMULATED}"' in expert.get("/kb/ward/surveillance/records/?source=1")
    assert 'data-total="0"' in expert.get("/kb/ward/surveillance/records/")
    assert "North" not in expert.get("/kb/ward/surveillance/")
    (file := tmp_path / "real.csv").write_text("id,date,findings\nA,2024-01-30,fever\n")
    assert "is a simulation" in installation.run("ingest", "ward", file, "--source", "North (simulated)", status=1)


@pytest.mark.parametrize("change", [UNMAILED, "UPDATE surveillance_alert SET status = 'dismissed'"])
def test_real_records_of_the_same_source_raise_and_mail_their_own_alert(upgraded, change):
    _, found = upgraded(REAL_FRACTURES, change)
    (real, has_key), (simulated, _) = found["sources"]["North"], found["sources"]["North (simulated)"]
    assert has_key and real and simulated and real + simulated == SIMULATED
    assert (found["standing"], found["mail"]) == ([["fracture", "new"]], 1)
