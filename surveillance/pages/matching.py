"""The preview of a file of records, where its columns are matched to what Telltale needs."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from django import forms
from django.http import QueryDict
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy
from rapidfuzz import process

from engine import InputError
from engine.messages import message as _
from knowledge.core.cases import heading_words, identifies
from knowledge.core.document import content_hash
from knowledge.core.names import fold
from knowledge.core.tabular.case_rows import prepare_records
from knowledge.core.tabular.sheet import Row, Sheet
from knowledge.core.understanding import (
    SHOWN_ROWS,
    ShownRow,
    Understood,
    blanks_notice,
    in_words,
    no_rows,
    sheet_notices,
    shown_row,
)
from knowledge.core.vocabulary import COMPLAINT, FINDINGS, OPENING, said_in
from surveillance.intake.date_forms import FORMATS, readings_of
from surveillance.intake.dates import DateColumn
from surveillance.intake.receipts import Receipt
from surveillance.intake.rows import LEFT_OUT, OWN_COLUMNS, RecordColumns, RowReader
from surveillance.models import Source
from surveillance.sources import keep_attributes

SURVEYED_CELLS = 300_000  # for the format of the dates, while a page waits; loading checks them all
MOST_COLUMNS = 200  # further columns go by their names
MOST_OPTIONS, NEAREST = 10_000, 20  # in all the lists together; beyond that each offers the findings nearest in name
KEEP = "+"

TARGETS = {
    LEFT_OUT: gettext_lazy("Leave it out"),
    "id": gettext_lazy("The record's id"),
    "date": gettext_lazy("The date"),
    FINDINGS: gettext_lazy("A list of findings"),
    COMPLAINT: gettext_lazy("The complaint, in free text"),
    OPENING: gettext_lazy("Findings that were said unasked"),
    KEEP: gettext_lazy("Keep it, as a place or an event"),
}

_FORM_WORDS = re.compile(r"^(has|had|any|sx|symptom) |( (present|seen|reported|yn))? ?\??( ?\(y(es)?/no?\))?[?:]?$")


class Matching:
    """Applies her choices to a source, which is never saved here."""

    def __init__(self, source: Source, posted: QueryDict, attributes: Sequence[str]) -> None:
        self.source, self.posted, self.typed = source, posted, attributes
        self.form = forms.Form(label_suffix="")

    @property
    def mapping(self) -> dict[str, Any]:
        return {name: getattr(self.source, name) for name in ("columns", "attributes", "date_order", "unlisted")}

    def understand(self, sheet: Sheet) -> Understood:
        prepare_records(sheet)
        rows = list(islice(sheet.rows, max(SHOWN_ROWS, SURVEYED_CELLS // len(sheet.header))))
        if not rows:
            raise InputError(*sheet_notices(sheet), no_rows(sheet))
        problems = self._match(sheet.header, rows)
        for name in ("date_order", "unlisted"):
            field: Any = Source._meta.get_field(name)
            chosen = self._choice(name, field.verbose_name, field.choices, getattr(self.source, name))
            setattr(self.source, name, chosen)
        if problems:
            raise InputError(*problems)
        reader = RowReader(self.source, Receipt())
        reader.crosses = sheet.crosses
        layout = reader.layout(sheet.header)
        dates = DateColumn(row.cells[layout.own["date"]] for row in rows)
        reader.date_order = dates.format(self.source.date_order)
        notices = [*sheet_notices(sheet), blanks_notice(reader.missing)]
        if len(dates.fitting) < len(FORMATS) and reader.date_order in Source.DateOrder.values:
            notices.append(_("The dates are read as: {}.", str(Source.DateOrder(reader.date_order).label).lower()))
        if self.source.pk is None:
            notices.insert(0, _("This makes a new source, “{}”.", self.source.name))
        absent = [name for name in self.typed if fold(name) not in map(fold, sheet.header)]
        notices += [_("There is no column “{}” to keep. Choose among the file's own.", name) for name in absent]
        return Understood(rows=[_shown(reader, layout, row) for row in rows[:SHOWN_ROWS]], notices=notices)

    def _match(self, header: Sequence[str], rows: Sequence[Row]) -> list[str]:
        """Returns what is still to be chosen."""
        reader, source = RowReader(self.source, Receipt()), self.source
        usual = [reader.target_of(heading) for heading in header]
        suggested = _reworded(header, usual, reader) | _suggestions(header, rows, usual)
        suggested |= {at: KEEP for at, heading in enumerate(header) if fold(heading) in map(fold, self.typed)}
        findings = {finding.key: finding.name for finding in reader.vocabulary.base.finding_list}
        kept = {name: _("Keep it as “{}”", name) for name in source.attributes}
        chosen = list(usual)
        for at, heading in enumerate(header[:MOST_COLUMNS]):
            offered = findings
            if len(findings) * min(len(header), MOST_COLUMNS) > MOST_OPTIONS:
                near = [key for _name, _score, key in process.extract(heading, findings, limit=NEAREST)]
                offered = {key: findings[key] for key in [usual[at], *near] if key in findings}
            other = {} if usual[at] in (*TARGETS, *kept, *offered) else {usual[at]: TARGETS[FINDINGS]}
            options = [*(TARGETS | kept | other).items(), (_("One finding"), list(offered.items()))]
            name = f"column-{content_hash(heading)[:12]}"  # not its position: another encoding starts afresh
            chosen[at] = self._choice(name, heading[:80], options, suggested.get(at, usual[at]))
            examples = dict.fromkeys(text[:40] for row in rows[:SHOWN_ROWS] if (text := row.cells[at]))
            self.form.fields[name].help_text = " · ".join(list(examples)[:3])
        for heading, old, new in zip(header, usual, chosen, strict=True):
            if new != old:
                source.columns = {key: ours for key, ours in source.columns.items() if fold(key) != fold(heading)}
                source.columns |= {} if new == KEEP else {heading: new}
                keep_attributes(source, [heading] if new == KEEP else [])
        return _lacking(chosen, {*kept, KEEP, LEFT_OUT, *OWN_COLUMNS})

    def _choice(self, name: str, label: Any, options: Any, initial: str) -> str:
        field = self.form.fields[name] = forms.ChoiceField(label=label, choices=options, required=False)
        field.initial = self.posted[name] if name in self.posted and field.valid_value(self.posted[name]) else initial
        return field.initial


def _lacking(chosen: Sequence[str], no_answers: set[str]) -> list[str]:
    problems = [] if "id" in chosen else [_("Choose the column that holds each record's id.")]
    problems += [] if "date" in chosen else [_("Choose the column that holds the date.")]
    return problems + ([] if set(chosen) - no_answers else [_("Choose a column that holds findings or a complaint.")])


def _suggestions(header: Sequence[str], rows: Sequence[Row], usual: Sequence[str]) -> dict[int, str]:
    """The id and the date, where no column is named so and just one could be it."""
    found: dict[str, list[int]] = {"id": [], "date": []}
    for at in (at for at, target in enumerate(usual) if target == LEFT_OUT):
        cells = [row.cells[at] for row in rows]
        if len(set(cells)) == len(cells) and identifies(header[at], len(cells), len(cells)):
            found["id"].append(at)
        elif np.mean([bool(readings_of(text)) and not text.isdecimal() for text in cells[:SHOWN_ROWS]]) > 1 / 2:
            found["date"].append(at)
    return {own[0]: target for target, own in found.items() if len(own) == 1 and target not in usual}


def _reworded(header: Sequence[str], usual: Sequence[str], reader: RowReader) -> dict[int, str]:
    """Findings under a form's heading, such as "Fever?", "has_cough" or "Rash (Y/N)"."""
    found: dict[str, int] = {}
    for at, heading in enumerate(header):
        finding = usual[at] == LEFT_OUT and reader.vocabulary.finding(_FORM_WORDS.sub("", heading_words(heading)))
        if finding and finding.key not in usual:
            found.setdefault(finding.key, at)
    return {at: key for key, at in found.items()}


def _shown(reader: RowReader, layout: RecordColumns, row: Row) -> ShownRow:
    try:
        record = reader.record(layout, row.cells)
    except InputError as error:
        return shown_row(row.number, [_("Will be rejected")], notes=error.problems)
    said = said_in(layout.answers, row.cells)
    places = [(name, row.cells[at]) for name, at in layout.attributes.items() if row.cells[at]]
    answers = list(chain(in_words(reader.vocabulary.base, dict(said.answers)), places))
    return shown_row(row.number, [record.reference, date_format(record.content.date, "l j F Y")], answers, said.remarks)
