"""Loading many records at once: a file, rows from the simulator, or a batch from the API."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice
from typing import Any, BinaryIO

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from engine import InputError
from engine.messages import message as _
from jobs.outages import is_disk_full, require_room
from knowledge.core.case_ids import plain_id
from knowledge.core.names import fold
from knowledge.core.tabular.case_rows import prepare_records
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.sheet import Sheet, ragged_problem
from surveillance.intake.dates import DateColumn, depends_on_format
from surveillance.intake.incoming import Incoming
from surveillance.intake.receipts import Receipt
from surveillance.intake.rows import RecordColumns, RowReader
from surveillance.intake.storing import BATCH, Replaced, store
from surveillance.models import MAX_NAME, Delivery, Source, Watch
from surveillance.sources import keep_attributes, save_source

SURVEYED = 100_000  # ids that the first reading of a file remembers

Numbered = Iterable[tuple[int, Sequence[str]]]


def load_file(
    source: Source,
    file: BinaryIO,
    name: str,
    attributes: Sequence[str] = (),
    progress: Callable[..., None] = lambda *_: None,
    note: Callable[[Replaced], None] | None = None,
) -> Delivery:
    """Store a file's records, and keep `attributes` from now on. The source may be new.

    The file is read twice: once to refuse it whole, before anything is saved, and once to store it. `note` is told what
    each batch replaced.
    """
    sheet = _opened(file, name)
    new = {fold(attribute) for attribute in attributes} - {fold(attribute) for attribute in source.attributes}
    keep_attributes(source, attributes)
    layout = RowReader(source, Receipt()).layout(sheet.header)
    for attribute in new - {fold(found) for found in layout.attributes}:
        columns = ", ".join(f"“{heading}”" for heading in layout.dropped[:20]) or "none"
        raise InputError(
            _("{} has no column “{}” to keep as an attribute. Its other columns: {}.", name, attribute, columns)
        )

    total, dates, ids = 0, DateColumn(), Counter[str]()
    for row in sheet.rows:
        total += 1
        if total % BATCH == 0:
            progress(0, 0, _("Checking the file"))
        dates.add(row.cells[layout.own["date"]])
        if total <= SURVEYED:
            ids[plain_id(row.cells[layout.own["id"]].strip()[:MAX_NAME])] += 1
    reader = RowReader(source, Receipt(notices=[*sheet.notices, *_repeated(ids)]))
    reader.date_order, reader.crosses = dates.format(source.date_order), sheet.crosses
    source.date_order = source.date_order or dates.proven
    save_source(source)
    for number in sheet.ragged or ():
        reader.receipt.reject(_("Row {}", number), InputError(ragged_problem(_("It"))))

    rows, message = _opened(file, name).rows, _("Reading the records")
    return _load(reader, name[:MAX_NAME], sheet.header, rows, lambda done: progress(done, total, message), note)


def _opened(file: BinaryIO, name: str) -> Sheet:
    sheet = read_table(file, name, dated=True)
    prepare_records(sheet)
    return sheet


def load_rows(
    source: Source, name: str, header: Sequence[str], rows: Numbered, progress: Callable[..., None]
) -> Delivery:
    """For rows whose dates leave no doubt."""
    return _load(RowReader(source, Receipt()), name, header, rows, progress)


def _load(
    reader: RowReader,
    name: str,
    header: Sequence[str],
    rows: Numbered,
    progress: Callable[..., None],
    note: Callable[[Replaced], None] | None = None,
) -> Delivery:
    source, watches = reader.source, Watch.objects.filter(base=reader.source.base)
    records = _readable(reader, reader.layout(header), rows)
    kept, so_far = 0, Receipt()
    try:
        while batch := list(islice(records, BATCH)):
            if connection.vendor == "sqlite":
                require_room(settings.HOME)
            # Half a backlog could raise alerts that the whole does not, so the schedule keeps away meanwhile.
            watches.update(loading_at=timezone.now())
            replaced = store(source, batch, reader.receipt)
            if note:
                note(replaced)
            kept, so_far = kept + len(batch), copy(reader.receipt)
            progress(reader.receipt.accepted + reader.receipt.rejected)
        watches.update(loading_at=None)
        return Delivery.objects.create(source=source, name=name, receipt=reader.receipt.stored())
    except (OSError, DatabaseError) as error:
        if not is_disk_full(error):
            raise
        problems = (
            _("The disk is full. Only the first {:,} records of {} were kept.", kept, name),
            _("Make room, and load the whole file again. Records that were kept are not counted twice."),
        )
        so_far.unfinished, so_far.notices = True, [*problems, *so_far.notices]
        with suppress(DatabaseError), transaction.atomic():  # the reserve is for such writes, but it may be gone
            Delivery.objects.create(source=source, name=name, receipt=so_far.stored())
        raise InputError(*problems) from None


def load_objects(source: Source, objects: Sequence[Mapping[str, Any]]) -> tuple[Receipt, list[Incoming]]:
    """Store records that come as JSON objects, each like a row of a file. Their dates are one column.

    If that has no one format, only the records whose dates depend on it are rejected.
    """
    reader, records = RowReader(source, Receipt()), []
    heading = {"date", *(fold(theirs) for theirs, ours in source.columns.items() if fold(ours) == "date")}
    dates = DateColumn(_plain(value) for fields in objects for name, value in fields.items() if fold(name) in heading)
    try:
        reader.date_order, doubt = dates.format(source.date_order), None
    except InputError as error:
        doubt = error
    layouts: dict[tuple[str, ...], RecordColumns] = {}
    for number, fields in enumerate(objects, start=1):
        try:
            header = tuple(fields)
            layout = layouts[header] = layouts.get(header) or reader.layout(header)
            cells = [_cell(value, at in layout.lists).strip() for at, value in enumerate(fields.values())]
            if doubt and depends_on_format(cells[layout.own["date"]]):
                raise doubt
            records.append(reader.record(layout, cells))
        except InputError as error:
            reader.receipt.reject(_("Record {}", number), error)
    store(source, records, reader.receipt)
    return reader.receipt, records


def _repeated(ids: Counter[str]) -> Iterator[str]:
    """A patient's number in place of a visit's would otherwise lose records without a word."""
    if repeated := [f"“{reference}”" for reference, rows in ids.items() if reference and rows > 1]:
        yield _("Some ids are on several rows, such as {}. Only the last row of each counts.", ", ".join(repeated[:3]))


def _readable(reader: RowReader, layout: RecordColumns, rows: Numbered) -> Iterator[Incoming]:
    for number, cells in rows:
        try:
            yield reader.record(layout, cells)
        except InputError as error:
            reader.receipt.reject(_("Row {}", number), error)


def _cell(value: Any, of_findings: bool) -> str:
    separator = ";" if of_findings else "|"
    if isinstance(value, list):
        return separator.join(_plain(part) for part in value)
    if isinstance(value, dict):
        return separator.join(f"{name}={_plain(part)}" for name, part in value.items() if part is not None)
    return _plain(value)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "|".join(map(str, value))
    # JSON can carry half a surrogate pair, which no database can store.
    return "" if value is None else str(value).encode(errors="replace").decode()
