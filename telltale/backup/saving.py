"""Writing a backup while the server runs."""

import base64
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from engine import InputError
from engine.messages import stored
from jobs.outages import is_disk_full
from pages.wording import MessageField
from telltale.backup import FILES, FORMAT, LEFT_OUT, MANIFEST, table_entry
from telltale.storage import stored_names

ROWS_AT_ONCE = 2000


def write_backup(target: Path) -> dict[str, Any]:
    """The file appears only when it is whole, readable by its owner alone. Returns the manifest."""
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
    try:
        return _write_beside(target)
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise InputError(
            f"The disk of {target} is full. No backup was made, and an earlier one of that name is as it was. "
            "Make room, or name a file on another disk."
        ) from None


def _write_beside(target: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        partial = Path(folder, "partial")
        partial.touch(mode=0o600)
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = _write_database(archive)
            # A file is always stored before the row that names it, so listing them after the rows misses none.
            manifest["files"] = _write_files(archive)
            archive.writestr(MANIFEST, json.dumps(manifest))
        partial.replace(target)
    return manifest


def _write_database(archive: ZipFile) -> dict[str, Any]:
    models = [m for m in apps.get_models(include_auto_created=True) if m._meta.app_label not in LEFT_OUT]
    with _snapshot():
        return {
            "format": FORMAT,
            "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
            "tables": {model._meta.db_table: _write_table(archive, model) for model in models if not model._meta.proxy},
        }


@contextmanager
def _snapshot() -> Iterator[None]:
    """One view of the database that blocks no writer. `atomic` would take SQLite's write lock."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(archive: ZipFile, model: type[Model]) -> dict[str, Any]:
    columns = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by().values_list(*columns).iterator(ROWS_AT_ONCE)
    if any(isinstance(field, MessageField) for field in model._meta.concrete_fields):
        rows = map(stored, rows)  # loading has worded them
    encode, count = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode, 0
    with archive.open(table_entry(model._meta.db_table), "w", force_zip64=True) as entry:
        while lines := [encode(row) + "\n" for row in islice(rows, ROWS_AT_ONCE)]:
            entry.write("".join(lines).encode())
            count += len(lines)
    return {"columns": columns, "rows": count}


def _as_text(value: object) -> str:
    """The text that the field's `to_python` reads back, without losing microseconds."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def _write_files(archive: ZipFile) -> int:
    count = 0
    for name in stored_names():
        # A photo may be deleted on request while we work. Pictures are compressed already, so entries are only stored.
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as source,
            archive.open(ZipInfo(FILES + name), "w", force_zip64=True) as entry,
        ):
            shutil.copyfileobj(source, entry)
            count += 1
    return count
