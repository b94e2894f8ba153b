"""Bringing a backup back, whole or not at all, into SQLite or PostgreSQL."""

import io
import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, DataError, IntegrityError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import CharField, DateField, JSONField, Model, TextField
from pydantic import BaseModel

from engine import InputError
from jobs.outages import StorageAway, is_disk_full
from jobs.removals import delete_files
from telltale.backup import FILES, FORMAT, LEFT_OUT, MANIFEST, table_entry
from telltale.storage import OUR_FOLDERS, stored_names

MAX_ROW_BYTES = 256 * 2**20  # the frozen document of 12,000 diseases is a twentieth of this
MAX_MANIFEST_BYTES = 2**20
ROWS_AT_ONCE = 2000
REMEMBERED_DATES = 4096  # a million records share a few thousand
DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RecursionError, NotImplementedError)
MISFITS = (ValidationError, SuspiciousOperation, DataError, IntegrityError)


class TableManifest(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    migrations: list[tuple[str, str]]
    tables: dict[str, TableManifest]
    files: int


def restore_backup(source: Path, *, replace: bool = False) -> Manifest:
    """The tables' shape, their rows and the later migrations all change in one transaction."""
    try:
        with ZipFile(source) as archive:
            manifest = _read_manifest(archive)
            if (occupied := _holds_data()) and not replace:
                raise InputError("There is data here already. Restore into an empty data folder, or add --replace.")
            discarded = _files_beyond(archive) if occupied else []
            # SQLite alters tables only with its foreign keys off, and cannot turn them off inside a transaction.
            with connection.constraint_checks_disabled(), _files_of(archive, manifest), transaction.atomic():
                _load_database(archive, manifest)
                _migrate_onwards()
    except InputError:
        raise
    except (*DAMAGE, *MISFITS) as error:
        detail = str(error).splitlines()[0][:120] if str(error) else type(error).__name__
        raise InputError(
            f"{source} is not a whole Telltale backup ({detail}). Nothing was changed; use another copy."
        ) from None
    except (OSError, DatabaseError) as error:
        if not is_disk_full(error):
            raise
        raise InputError("The disk is full. Nothing was changed; make room, and restore again.") from None
    try:
        delete_files(discarded)
    except StorageAway as away:  # not put off, since by then a picture of the same name may be wanted again
        raise InputError(
            f"The backup was restored, but some files that it lacks are not deleted. {away} Then restore it again."
        ) from None
    return manifest


def _files_beyond(archive: ZipFile) -> list[str]:
    """Those that only the data which is here now can name. A bucket may also hold files that are not ours."""
    kept = set(archive.namelist())
    return [name for folder in OUR_FOLDERS for name in stored_names(folder) if FILES + name not in kept]


def _read_manifest(archive: ZipFile) -> Manifest:
    needed, free = sum(entry.file_size for entry in archive.infolist()), shutil.disk_usage(settings.HOME).free
    if needed > free:
        raise InputError(f"The backup unpacks to {needed // 2**20} MB, and {free // 2**20} MB are free. Make room.")
    with archive.open(MANIFEST) as entry:
        content = json.loads(entry.read(MAX_MANIFEST_BYTES))
    known = MigrationLoader(None).graph.nodes
    unknown = {app for app, name in content["migrations"] if (app, name) not in known}
    if content["format"] > FORMAT or not unknown <= set(LEFT_OUT):  # those have no rows that could misfit
        raise InputError("The backup was made by a newer Telltale. Upgrade, then restore it.")
    return Manifest.model_validate(content)


def _prepare_tables(migrations: list[tuple[str, str]]) -> dict[str, type[Model]]:
    """Give the database the shape that it had when the backup was made."""
    loader = MigrationLoader(connection)
    applied, recorded = (loader.graph.nodes.keys() & each for each in (loader.applied_migrations, migrations))
    if applied - recorded:  # migrations need not run backwards, so start from nothing
        with connection.schema_editor() as editor:
            for model in loader.project_state(list(applied)).apps.get_models():
                if not model._meta.proxy:
                    editor.delete_model(model)
        MigrationRecorder(connection).flush()
    # Migrations are numbered, so the last name of each app is its state.
    state = MigrationExecutor(connection, _settle).migrate(list(dict(sorted(recorded)).items()))
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


def _migrate_onwards() -> None:
    executor = MigrationExecutor(connection, _settle)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)  # gives new models their content types and permissions


def _settle(action: str, *details: object) -> None:
    """PostgreSQL will not alter a table while checks on rows that an earlier migration wrote are still deferred.

    This also defers again the checks that a migration made immediate, so that rows can be loaded in any order.
    """
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _holds_data() -> bool:
    tables = {"auth_user", "knowledge_knowledgebase"} & set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        return any(cursor.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)


def _load_database(archive: ZipFile, manifest: Manifest) -> None:
    models = _prepare_tables(manifest.migrations)
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), list(models)):
            cursor.execute(statement)
        for name, table in manifest.tables.items():
            with archive.open(table_entry(name)) as entry:
                _load_table(models[name], table, entry)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _load_table(model: type[Model], table: TableManifest, entry: IO[bytes]) -> None:
    """Plain inserts, since saving a model would stamp its creation time afresh."""
    database, quote = connections["default"], connection.ops.quote_name
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[column] for column in table.columns]
    columns, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))

    converters = [_converter(field, database) for field in fields]

    def stored(row: list[Any]) -> list[Any]:
        return [None if value is None else convert(value) for convert, value in zip(converters, row, strict=True)]

    rows, count = _rows(entry), 0
    with database.cursor() as cursor:
        while chunk := [stored(row) for row in islice(rows, ROWS_AT_ONCE)]:
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})", chunk)
            count += len(chunk)
    if count != table.rows:
        raise ValueError(f"{model._meta.db_table} has {count} of its {table.rows} rows")


def _converter(field: Any, database: Any) -> Callable[[Any], Any]:
    """From a column's value in the backup to what the driver takes. Django's own way is slow, and mostly needless."""

    def prepared(value: Any) -> Any:
        return field.get_db_prep_save(field.to_python(value), database)

    if isinstance(field, JSONField):
        return partial(database.ops.adapt_json_value, encoder=None)
    if isinstance(field, DateField):
        return lru_cache(REMEMBERED_DATES)(prepared)
    final = str if isinstance(field, CharField | TextField) else (int, float)
    return lambda value: value if isinstance(value, final) else prepared(value)


def _rows(entry: IO[bytes]) -> Iterator[list[Any]]:
    lines = io.BufferedReader(cast(io.RawIOBase, entry))  # a zip's own `readline` is slow when it is given a limit
    while line := lines.readline(MAX_ROW_BYTES):
        yield json.loads(line.decode())


@contextmanager
def _files_of(archive: ZipFile, manifest: Manifest) -> Iterator[None]:
    """Stores the backup's files, and takes them out again if the rest fails.

    Names are hashes or random, so a file that is here already is the same file, and is left alone.
    """
    names = [name for name in archive.namelist() if name.startswith(FILES)]
    if len(names) != manifest.files:
        raise ValueError(f"it has {len(names)} of its {manifest.files} files")
    with ExitStack() as undo:
        for name in names:
            stored = name.removeprefix(FILES)
            if not default_storage.exists(stored):
                undo.callback(default_storage.delete, stored)
            elif default_storage.size(stored) == archive.getinfo(name).file_size:
                continue
            with archive.open(name) as entry:
                default_storage.save(stored, File(entry))
        yield
        undo.pop_all()
