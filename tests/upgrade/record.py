"""Made the fixtures in first_release/, which stand for what users hold and so are not to be made afresh.

python -m tests.upgrade.record CHECKOUT    # of commit 189c20c, with its own .venv
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.operations.installation import Installation
from tests.upgrade import observing
from tests.upgrade.observing import FIXTURES


def save_data_folder(home):
    """Without its secret key, which the next start makes anew."""
    with closing(sqlite3.connect(home / "telltale.sqlite3")) as database:
        database.execute("VACUUM")
    with ZipFile(FIXTURES / "data-folder.zip", "w", ZIP_DEFLATED) as archive:
        for path in (home / "telltale.sqlite3", *sorted((home / "files").rglob("*.*"))):
            archive.write(path, path.relative_to(home))


def record(release):
    release.run("migrate")
    blanks = json.loads(release.python(Path(__file__).with_name("furnish_first_release.py").read_text()))
    save_data_folder(release.home)
    release.run("backup", FIXTURES / "backup.zip")
    recorded = {"blanks": blanks, "rows": observing.rows(release), "files": observing.files(release)}
    visitor = observing.signed_in(release.serve("--no-worker"))
    recorded["probabilities"] = {slug: observing.probabilities(visitor, slug) for slug in observing.ANSWERS}
    for name in ("store.zip", "store.xlsx", "ward.zip", "ward.xlsx"):
        release.run("export_kb", Path(name).stem, FIXTURES / name)
    recorded["sessions"] = observing.sessions(visitor, blanks)
    recorded["figures"] = observing.figures(visitor, blanks)
    recorded["alerts"] = observing.alerts(release)
    recorded["drafts"] = observing.drafts(release, visitor, blanks)
    (FIXTURES / "recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    checkout = Path(sys.argv[1])
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder, "home"), "", checkout, checkout / ".venv/bin/python")) as installation,
    ):
        record(installation)
