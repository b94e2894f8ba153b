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
from django.db.models import JSONField, Model, TextField, Value
from django.db.models.functions import Cast, Coalesce

from engine import InputError
from jobs.outages import is_disk_full
from knowledge.picture_files import keeping_all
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
        with keeping_all(), ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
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
    """JSON columns come last, and are copied as text: parsing them and writing them again is slow."""
    as_json = [field.attname for field in model._meta.concrete_fields if isinstance(field, JSONField)]
    plain = [field.attname for field in model._meta.concrete_fields if field.attname not in as_json]
    texts = [Coalesce(Cast(column, TextField()), Value("null"), output_field=TextField()) for column in as_json]
    rows = model._base_manager.order_by().values_list(*plain, *texts).iterator(ROWS_AT_ONCE)
    encode, count = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode, 0

    def line(row: tuple) -> str:
        return ",".join([encode(row[: len(plain)]).removesuffix("]"), *row[len(plain) :]]) + "]\n"

    with archive.open(table_entry(model._meta.db_table), "w", force_zip64=True) as entry:
        while lines := [line(row) for row in islice(rows, ROWS_AT_ONCE)]:
            entry.write("".join(lines).encode())
            count += len(lines)
    return {"columns": plain + as_json, "rows": count}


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
