import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.operations.installation import installing
from tests.upgrade.observing import FIXTURES


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    with installing(tmp_path_factory.mktemp("upgrade")) as install:
        yield install


@pytest.fixture(scope="session")
def sent(tmp_path_factory):
    """Copies of the backup and the data folder, in which the source sent its records as a file.

    The simulator loaded them, and an upgrade sets such records apart, so the originals show nothing of real ones.
    """
    folder = tmp_path_factory.mktemp("sent")
    with zipfile.ZipFile(FIXTURES / "backup.zip") as original, zipfile.ZipFile(folder / "backup.zip", "w") as copy:
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(b'"Simulation with seed 0"', b'"north.csv"'))
    with zipfile.ZipFile(FIXTURES / "data-folder.zip") as original:
        original.extractall(folder / "data-folder")
    with closing(sqlite3.connect(folder / "data-folder" / "telltale.sqlite3")) as database, database:
        database.execute("UPDATE surveillance_delivery SET name = 'north.csv'")
    return folder
