"""Loading many records at once: a file, rows from the simulator, or a batch from the API."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, BinaryIO

from django.utils import timezone

from engine import InputError
from engine.messages import message as _
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from surveillance.intake.dates import order_shown_by
from surveillance.intake.receipts import Receipt
from surveillance.intake.rows import RecordColumns, RowReader
from surveillance.intake.storing import BATCH, store
from surveillance.models import MAX_NAME, Delivery, Record, Source, Watch
from surveillance.sources import keep_attributes, save_source

SURVEYED = 100_000  # dates and ids that the first reading of a file remembers

Numbered = Iterable[tuple[int, Sequence[str]]]


def load_file(
    source: Source,
    file: BinaryIO,
    name: str,
    attributes: Sequence[str] = (),
    progress: Callable[..., None] = lambda *_: None,
) -> Delivery:
    """Store a file's records, and keep `attributes` from now on. The source may be new.

    The file is read twice: once to refuse it whole, before anything is saved, and once to store it.
    """
    sheet = read_table(file, name)
    new = {fold(attribute) for attribute in attributes} - {fold(attribute) for attribute in source.attributes}
    keep_attributes(source, attributes)
    layout = RowReader(source, Receipt()).layout(sheet.header)
    for attribute in new - {fold(found) for found in layout.attributes}:
        columns = ", ".join(f"“{heading}”" for heading in layout.dropped[:20]) or "none"
        raise InputError(
            _("{} has no column “{}” to keep as an attribute. Its other columns: {}.", name, attribute, columns)
        )

    total = 0
    dates: set[str] = set()
    ids: Counter[str] = Counter()
    for row in sheet.rows:
        total += 1
        if len(dates) < SURVEYED:
            dates.add(row.cells[layout.own["date"]][:40])
        if total <= SURVEYED:
            ids[row.cells[layout.own["id"]].strip()[:MAX_NAME]] += 1
    source.date_order = source.date_order or order_shown_by(sorted(dates))
    save_source(source)

    rows, message = read_table(file, name).rows, _("Reading the records")
    notices = [*sheet.notices, *_repeated(ids)]
    return load_rows(source, name[:MAX_NAME], sheet.header, rows, lambda done: progress(done, total, message), notices)


def load_rows(
    source: Source,
    name: str,
    header: Sequence[str],
    rows: Numbered,
    progress: Callable[..., None],
    notices: Sequence[str] = (),
) -> Delivery:
    reader, watches = RowReader(source, Receipt(notices=list(notices))), Watch.objects.filter(base=source.base)
    records = _readable(reader, reader.layout(header), rows)
    while batch := list(islice(records, BATCH)):
        # Half a backlog could raise alerts that the whole does not, so the schedule keeps away meanwhile.
        watches.update(loading_at=timezone.now())
        store(source, batch, reader.receipt)
        progress(reader.receipt.accepted + reader.receipt.rejected)
    watches.update(loading_at=None)
    return Delivery.objects.create(source=source, name=name, receipt=reader.receipt.stored())


def load_objects(source: Source, objects: Sequence[Mapping[str, Any]]) -> tuple[Receipt, list[Record]]:
    """Store records that come as JSON objects, each like a row of a file."""
    reader, records = RowReader(source, Receipt()), []
    layouts: dict[tuple[str, ...], RecordColumns] = {}
    for number, fields in enumerate(objects, start=1):
        try:
            header = tuple(fields)
            layout = layouts[header] = layouts.get(header) or reader.layout(header)
            cells = [_cell(value, at in layout.lists).strip() for at, value in enumerate(fields.values())]
            records.append(reader.record(layout, cells))
        except InputError as error:
            reader.receipt.reject(_("Record {}", number), error)
    store(source, records, reader.receipt)
    return reader.receipt, records


def _repeated(ids: Counter[str]) -> Iterator[str]:
    """A patient's number in place of a visit's would otherwise lose records without a word."""
    if repeated := [f"“{reference}”" for reference, rows in ids.items() if reference and rows > 1]:
        yield _("Some ids are on several rows, such as {}. Only the last row of each counts.", ", ".join(repeated[:3]))


def _readable(reader: RowReader, layout: RecordColumns, rows: Numbered) -> Iterator[Record]:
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
