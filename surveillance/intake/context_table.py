"""Reads a dated table of context: `date` (or `from` and `until`), and a column for each context variable."""

from dataclasses import replace
from itertools import islice

from django.utils.formats import date_format

from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet
from knowledge.core.understanding import SHOWN_ROWS, Understood, in_words, shown_row
from knowledge.models import KnowledgeBase
from surveillance.intake.dates import DateColumn, read_date
from surveillance.models import Context

MAX_ROWS = 20_000
MAX_DAYS = 200_000  # covered by all of a table's cells together


def read_context(base: KnowledgeBase, compiled: Compiled, sheet: Sheet, order: str = "") -> list[Context]:
    """Unsaved rows. One bad cell refuses the whole table."""
    headings = {fold(heading): position for position, heading in enumerate(sheet.header) if heading.strip()}
    first = headings.pop("date", headings.pop("from", None))
    last = headings.pop("until", first)
    variables = {position: compiled.names.finding(sheet.header[position]) for position in headings.values()}
    if first is None or last is None or not variables or any(v.role != "context" for v in variables.values()):
        raise InputError(
            _("The table needs a column “date” (or “from” and “until”), and one for each context variable.")
        )
    rows = list(islice(sheet.rows, MAX_ROWS + 1))
    order = DateColumn(row.cells[column] for row in rows for column in (first, last)).format(order)
    found, days = [], 0
    for row in rows:
        try:
            start, end = read_date(row.cells[first], order), read_date(row.cells[last] or row.cells[first], order)
            if end < start:
                raise InputError(_("The last date is before the first. Swap them."))
            for position, variable in variables.items():
                for value in compiled.names.values(variable, row.cells[position])[:1]:
                    found.append(Context(base=base, variable=variable.key, value=value, first=start, last=end))
                    days += (end - start).days + 1
        except InputError as error:
            raise InputError(_("Row {}: {}", row.number, error)) from None
    if not found or len(rows) > MAX_ROWS or days > MAX_DAYS:
        raise InputError(_("Give from 1 to {:,} rows, whose cells cover at most {:,} days in all.", MAX_ROWS, MAX_DAYS))
    return found


def context_understood(base: KnowledgeBase, compiled: Compiled, order: str, sheet: Sheet) -> Understood:
    rows = list(islice(sheet.rows, MAX_ROWS + 1))
    spans = iter(read_context(base, compiled, replace(sheet, rows=iter(rows)), order))
    dated = [at for at, heading in enumerate(sheet.header) if fold(heading) in ("date", "from", "until")]
    shown = []
    for row in rows[:SHOWN_ROWS]:
        own = list(islice(spans, sum(bool(text) for at, text in enumerate(row.cells) if at not in dated)))
        days = dict.fromkeys(date_format(day, "l j F Y") for span in own for day in (span.first, span.last))
        answers = in_words(compiled, {span.variable: [span.value] for span in own})
        shown.append(shown_row(row.number, [" – ".join(days)], answers))
    return Understood(rows=shown, notices=list(sheet.notices))
