"""Statements about many records at once. The ORM prepares each value by itself, which took half of a large load."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db import connection
from django.db.models.expressions import RawSQL

from engine.arrays import chunks
from surveillance.models import Record, Source

_MOST_VALUES = 990  # in one statement; the oldest SQLite that Django supports takes 999


class Content(NamedTuple):
    """The fields of a record that its source sends, but for the reference."""

    date: date
    answers: str
    complete: bool
    attributes: str


def among(values: Collection[str]) -> RawSQL:
    """For an `__in` lookup of plain values. There must be some."""
    return RawSQL(_marks(len(values)), list(values))


def write_records(source: Source, records: Sequence[tuple[str, Content]]) -> None:
    """Adds each, or replaces the content of the one with its reference. The references must differ."""
    quote, names = connection.ops.quote_name, ("source_id", "reference", "likely", *Content._fields)
    into, row = f"{quote(Record._meta.db_table)} ({', '.join(map(quote, names))})", f"({_marks(len(names))})"
    replacing = ", ".join(f"{column} = EXCLUDED.{column}" for column in map(quote, Content._fields))
    with connection.cursor() as cursor:
        for some in chunks(len(records), _MOST_VALUES // len(names)):
            values: list[Any] = []
            for reference, (day, *others) in records[some]:
                values += source.pk, reference, "", day.isoformat(), *others
            rows = ", ".join([row] * (some.stop - some.start))
            cursor.execute(
                f"INSERT INTO {into} VALUES {rows} ON CONFLICT (source_id, reference) DO UPDATE SET {replacing}", values
            )


def write_likely(likely: str, records: Sequence[int]) -> None:
    """Gives the records with these primary keys one list of likely causes."""
    table = connection.ops.quote_name(Record._meta.db_table)
    with connection.cursor() as cursor:
        for some in chunks(len(records), _MOST_VALUES):
            pks = records[some]
            cursor.execute(f"UPDATE {table} SET likely = %s WHERE id IN ({_marks(len(pks))})", [likely, *pks])


def _marks(count: int) -> str:
    return ", ".join(["%s"] * count)
