"""What is seen of an installation from outside. `record.py` asks this of the release, and the tests of today's code."""

import csv
import hashlib
import io
import json
from pathlib import Path

import pytest

from tests.operations.installation import Visitor

FIXTURES = Path(__file__).with_name("first_release")
EXPERT_KEY = {"Authorization": "Bearer tt_made-up-for-the-expert", "Content-Type": "application/json"}

ANSWERS = {
    "store": [
        {},
        {"texture": "soft", "size": 4},
        {"spores": "yes", "colour": "white", "smell": "no"},
        {"colour": "green"},
        {"spores": "no", "texture": ["soft", "firm"], "chilled": "yes"},
    ],
    "ward": [{}, {"fever": "yes", "breathless": "no"}, {"pain": "yes", "swollen": "yes", "rash": "yes"}],
}
ENTRY_FIELDS = ("finding", "values", "number", "paused")  # those that the release gave
REPORTS = {
    "run": "/kb/store/evaluation/runs/{run}/report.csv",
    "study": "/kb/store/evaluation/studies/{study}/report.csv",
    "comparison": "/kb/store/evaluation/comparisons/{comparison}/report.csv",
}

# Content types and permissions describe the code, and sign-ins are not kept.
_ROWS = """
import json
from django.apps import apps
models = [m for m in apps.get_models(include_auto_created=True) if not m._meta.proxy]
models = [m for m in models if m._meta.app_label not in ("sessions", "axes", "contenttypes")]
print(json.dumps({m.__name__ if m.__name__ == "Job" else m._meta.label: m._base_manager.count()
                  for m in models if m.__name__ != "Permission"}))
"""
_PUBLISH = """
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish
publish(KnowledgeBase.objects.get(slug="store"))
"""
# What a worker does, until the queue is empty. The mail that it would send is counted.
WORK = """
import json
from django.core import mail
from django.core.management import call_command
from django.test import override_settings
from jobs.models import Job
from jobs.queue import recover_jobs
from surveillance.schedule import tick
mail.outbox = []
with override_settings(MAIL_CONFIGURED=True, EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend"):
    recover_jobs()
    for _ in range(2):
        tick()
        call_command("db_worker", "--batch", "--no-reload", "--no-startup-delay", "--queue-name=*", verbosity=0)
print(json.dumps({"mail": len(mail.outbox), **{str(job.pk): [job.status, job.problems] for job in Job.objects.all()}}))
"""


def signed_in(server, name="expert"):
    visitor = Visitor(server.url)
    visitor.post("/accounts/login/", username=name, password=name)
    return visitor


def call(visitor, path, body=None):
    return json.loads(visitor.get(f"/api/v1/{path}", None if body is None else json.dumps(body).encode(), EXPERT_KEY))


def rows(installation):
    return json.loads(installation.python(_ROWS))


def files(installation):
    folder = installation.home / "files"
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in paths}


def differential(step):
    return {f"{each['variable']}={each['state']}": each["probability"] for each in step["differential"]}


def probabilities(visitor, slug):
    steps = (call(visitor, f"kb/{slug}/step", {"answers": answers}) for answers in ANSWERS[slug])
    return [differential(step) for step in steps]


def sessions(visitor, blanks):
    """Each stays on the version that it began on."""
    return [
        {
            "version": step["version"],
            "entries": [{field: entry[field] for field in ENTRY_FIELDS} for entry in step["entries"]],
            "differential": differential(step),
        }
        for step in (call(visitor, f"sessions/{token}") for token in blanks["tokens"])
    ]


def figures(visitor, blanks):
    """The numbers of each report, without their wording."""
    tables = {name: csv.DictReader(io.StringIO(visitor.get(path.format_map(blanks)))) for name, path in REPORTS.items()}
    return {name: [float(row["value"]) for row in table if _is_number(row["value"])] for name, table in tables.items()}


def _is_number(text):
    return text.lstrip("-")[:1].isdigit() and not text.strip("0123456789.e+-")


def alerts(installation):
    listed = json.loads(installation.run("alerts", "ward", "--json"))
    return [{fact: alert[fact] for fact in ("id", "kind", "diagnosis", "status")} for alert in listed]


def drafts(installation, visitor, blanks):
    """Publishes the draft, and then the draft as it was at its undo point."""
    installation.python(_PUBLISH)
    unpublished = probabilities(visitor, "store")
    visitor.post("/admin/kb/store/history/", undo=blanks["undo"])
    if "/confirm/" in visitor.path:  # 0.1, which this also observes, did not ask
        visitor.post(visitor.path, confirmed=1)
    installation.python(_PUBLISH)
    return {"unpublished": unpublished, "undone": probabilities(visitor, "store")}


def recorded():
    return json.loads((FIXTURES / "recorded.json").read_text())


def assert_alike(found, expected, place="found"):
    """Equal, apart from the last digits of numbers."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected:
            assert_alike(found[key], expected[key], f"{place}[{key!r}]")
    elif isinstance(expected, list):
        assert len(found) == len(expected), f"{place} is {found}, not {expected}"
        for position, pair in enumerate(zip(found, expected, strict=True)):
            assert_alike(*pair, f"{place}[{position}]")
    else:
        wanted = pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected
        assert found == wanted, f"{place} is {found}, not {expected}"
