import hashlib
import zipfile

import pytest

from tests.operations.installation import Visitor

EVERYTHING = """
import hashlib, json
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    if model._meta.app_label not in ("sessions", "axes"):
        plain = lambda value: bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
        rows = sorted(json.dumps(row, sort_keys=True, default=plain) for row in model.objects.values_list())
        print(model._meta.label, len(rows), hashlib.sha256("".join(rows).encode()).hexdigest())
"""

# The examples hold translations. This adds a request, a case from a phone, a key, and HPO's hierarchy.
FURNISH = """
from django.apps import apps
from django.contrib.auth.models import User
from diagnose.offline.sent import SentSession
from diagnose.offline.syncing import sync
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document
from tests.keys.samples import delta
from tests.profiles.miniature import imported
from tests.site.world import add_request, phone_log
base = KnowledgeBase.objects.get(slug="apple-storage")
add_request(base, User.objects.create_superuser("erika"))
sync(SentSession(**phone_log(base)), base.current, None, None)
publish_document("trees", delta("# Oak/ 3,20-30 5,3\\n#+ young/ 3,1-4\\n# Box/ 3,1-3 5,1").document)
publish_document("rare", imported().document)
assert all(model.objects.exists() for model in apps.get_app_config("asking").get_models())
"""


def files(installation):
    folder = installation.home / "files"
    return {p.relative_to(folder): hashlib.sha256(p.read_bytes()).digest() for p in folder.rglob("*") if p.is_file()}


def test_a_backup_taken_while_serving_comes_back_whole_even_on_another_database(install, tmp_path):
    source, target, backup = install(sqlite=True, migrated=True), install(), tmp_path / "backup.zip"
    source.run("examples")
    visitor = Visitor(source.serve("--no-worker").url)
    root = visitor.start("apple-storage")
    visitor.post(root + "q/1/", value="yes")
    source.python(FURNISH)

    source.run("backup", backup)
    target.run("restore", backup)
    assert backup.stat().st_mode & 0o077 == 0
    assert target.python(EVERYTHING) == source.python(EVERYTHING)
    assert files(target) == files(source) != {}

    # New rows must not collide with the restored ones.
    visitor = Visitor(target.serve("--no-worker").url)
    assert visitor.start("apple-storage") != root
    assert "Your answers" in visitor.get(root)


@pytest.fixture
def backed_up(install, grid, tmp_path):
    installation, backup = install(migrated=True), tmp_path / "backup.zip"
    installation.run("import_kb", grid(), "--slug", "before")
    installation.run("backup", backup)
    installation.run("import_kb", grid(), "--slug", "after")
    return installation, backup


def test_restoring_over_data_must_be_asked_for_and_a_damaged_backup_changes_nothing(backed_up, tmp_path):
    installation, backup = backed_up
    slugs = "from knowledge.models import KnowledgeBase; print(*KnowledgeBase.objects.values_list('slug', flat=True))"
    for name in ("photos/later.webp", "notes/not-ours.txt"):
        (installation.home / "files" / name).parent.mkdir(parents=True)
        (installation.home / "files" / name).touch()
    assert "--replace" in installation.run("restore", backup, status=1)

    damaged = tmp_path / "damaged.zip"
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(damaged, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, b"" if "draftvariable" in name else whole.read(name))
    assert "Nothing was changed" in installation.run("restore", damaged, "--replace", status=1)
    assert installation.python(slugs) == "after before"

    assert len(files(installation)) == 2

    installation.run("restore", backup, "--replace")
    assert installation.python(slugs) == "before"
    assert list(map(str, files(installation))) == ["notes/not-ours.txt"]
