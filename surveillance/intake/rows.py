"""From a row of cells to a record, by the source's mapping."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.utils import timezone

from diagnose.matcher import matcher_for
from engine import InputError
from engine.lazy import cached_property
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.blanks import missing_rule, normal_values
from knowledge.core.lists import is_in_doubt
from knowledge.core.marks import Crosses
from knowledge.core.names import Index, fold
from knowledge.core.vocabulary import COMPLAINT, LISTS, Columns, Vocabulary, consistent, said_in
from knowledge.versions import compiled
from surveillance.bulk import Content
from surveillance.intake.dates import read_date
from surveillance.intake.incoming import Incoming
from surveillance.intake.receipts import Receipt
from surveillance.models import MAX_NAME, Source
from surveillance.watches import current_version

OWN_COLUMNS = ("id", "date")
LEFT_OUT = "-"  # what a column is renamed to so that it is dropped
REMEMBERED_DATES = 50_000
REMEMBERED_ROWS = 2000  # most records repeat the findings of another, and its attributes

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def canonical(values: Mapping[str, Any]) -> str:
    return _ENCODER.encode(values)


@dataclass(eq=False)
class RecordColumns:
    """Where each part of a record stands in a row."""

    own: dict[str, int] = field(default_factory=dict)
    answers: Columns = field(default_factory=dict)
    lists: dict[int, str] = field(default_factory=dict)  # the answers that are lists of findings, with their names
    attributes: dict[str, int] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)


class RowReader:
    def __init__(self, source: Source, receipt: Receipt) -> None:
        self.source, self.receipt = source, receipt
        self.vocabulary = Vocabulary(
            compiled(current_version(source.base)), matcher_for, source.synonyms, discreet=True
        )
        self.date_order = source.date_order
        self.crosses: Crosses = {}
        self.missing = missing_rule(self.vocabulary.base, source.unlisted, Source.Unlisted.ABSENT)
        self._renamed = {fold(theirs): ours for theirs, ours in source.columns.items()}
        self._kept = {fold(name): name for name in source.attributes}
        self._date = lru_cache(REMEMBERED_DATES)(read_date)
        self._answers = lru_cache(REMEMBERED_ROWS)(self._read_answers)
        self._attributes = lru_cache(REMEMBERED_ROWS)(_read_attributes)
        # Somewhere on earth it is already tomorrow.
        self._latest = timezone.localdate() + timedelta(days=1)

    def target_of(self, heading: str) -> str:
        """What a column is read as: one of OWN_COLUMNS, a finding's key, an attribute, a kind of list, or LEFT_OUT."""
        name = self._renamed.get(fold(heading), heading)
        if fold(name) in OWN_COLUMNS:
            return fold(name)
        if finding := self.vocabulary.finding(name):
            return finding.key
        return self._kept.get(fold(name)) or self.vocabulary.kind_of_list(name) or LEFT_OUT

    def layout(self, header: Sequence[str]) -> RecordColumns:
        renamed, kept = self._renamed, self._kept
        names = {at: renamed.get(fold(heading), heading) for at, heading in enumerate(header) if heading.strip()}
        free = {at: name for at, name in names.items() if fold(name) not in OWN_COLUMNS}
        # A column that is kept as an attribute is no list, even under a heading such as "feature".
        unkept = {at: name for at, name in free.items() if fold(name) not in kept or self.vocabulary.finding(name)}
        layout = RecordColumns(answers=self.vocabulary.columns(unkept, header, self.crosses))
        for at, name in names.items():
            word = fold(name)
            for home, key in ((layout.own, word if word in OWN_COLUMNS else ""), (layout.attributes, kept.get(word))):
                if key and home.setdefault(key, at) != at:
                    raise InputError(
                        _("“{}” and “{}” both stand for “{}”. Keep one column.", header[home[key]], header[at], key)
                    )
            if at in layout.answers and word != COMPLAINT and not self.vocabulary.finding(name):
                layout.lists[at] = name
            if at in free and at not in layout.answers and word not in kept:
                layout.dropped.append(header[at][:MAX_NAME])
        _check(layout, header)
        self.receipt.note_dropped(layout.dropped)
        return layout

    def record(self, layout: RecordColumns, cells: Sequence[str]) -> Incoming:
        """Refuses a row that has no place in time, or could not be told from its repetition."""
        reference = cells[layout.own["id"]].strip()
        if not reference:
            raise InputError(_("The id is missing. Give each record one that is unique within its source."))
        day = self._date(cells[layout.own["date"]], self.date_order)
        if day > self._latest:
            raise InputError(_("{} is in the future. Check the date, and the source's order of dates.", day))
        _check_plain(reference)
        attributes = self._attributes(layout, *[cells[at] for at in layout.attributes.values()])
        answers, complete, remarks, phrases = self._answers(layout, *[cells[at] for at in layout.answers])
        for remark in remarks:
            self.receipt.note_unknown(remark)
        return Incoming(reference, Content(day, answers, complete, attributes), phrases)

    def _read_answers(self, layout: RecordColumns, *texts: str) -> tuple[str, bool, tuple[str, ...], tuple[str, ...]]:
        """From the cells of the answers: those as they are stored, whether they are complete, remarks and phrases."""
        cells = dict(zip(layout.answers, texts, strict=True))
        answers, remarks, phrases = consistent(self.vocabulary.base, said_in(layout.answers, cells))
        in_doubt = any(is_in_doubt(name, cells[at]) for at, name in layout.lists.items())
        stored = canonical(dict(answers) if in_doubt else self._with_graded(dict(answers)))
        return stored, self.missing != Source.Unlisted.UNKNOWN and not in_doubt, remarks, phrases

    def _with_graded(self, answers: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Yes/no findings that a complete record leaves out are filled in when it is scored, and so are not stored."""
        if not self._graded:
            return answers
        filled = normal_values(self.vocabulary.base).filled(answers)
        return {key: filled[key] for key in self._graded if filled[key]} | answers

    @cached_property
    def _graded(self) -> list[str]:
        base = self.vocabulary.base
        keys = normal_values(base).answers if self.missing == Source.Unlisted.NORMAL else ()
        return [key for key in keys if not base.names.yes_and_no(base.findings[key])]


def _read_attributes(layout: RecordColumns, *cells: str) -> str:
    attributes = {name: text for name, cell in zip(layout.attributes, cells, strict=True) if (text := cell.strip())}
    for text in attributes.values():
        _check_plain(text)
    return canonical(attributes)


def _check_plain(text: str) -> None:
    if len(text) > MAX_NAME or "\0" in text:
        raise InputError(_("An id or attribute must be plain text of at most {} characters. Shorten it.", MAX_NAME))


def check_columns(source: Source, columns: Mapping[str, str]) -> None:
    """Refuses to rename a column to something that a source, which renames none yet, would then drop."""
    reader = RowReader(source, Receipt())
    unknown = [ours for ours in columns.values() if ours != LEFT_OUT and reader.target_of(ours) == LEFT_OUT]
    targets = [*OWN_COLUMNS, *LISTS, *source.attributes, *reader.vocabulary.base.findings] if unknown else []
    index = Index((name, name, "", ()) for name in targets)
    for ours in unknown:
        problem = _("“{}” is not id, date, findings, complaint, a finding or a kept column. ", ours[:80])
        raise InputError(problem + _("The nearest: {}.", ", ".join(index.nearest(ours))))


def _check(layout: RecordColumns, header: Sequence[str]) -> None:
    """The id is never guessed, as it is for cases: a record replaces any other that has the same one."""
    missing = [f"“{name}”" for name in OWN_COLUMNS if name not in layout.own]
    if not layout.answers:
        missing.append(_("“findings” (or “complaint”, or one for each finding)"))
    if missing:
        found = ", ".join(f"“{heading[:40]}”" for heading in header[:20])
        remedy = _("The columns are {}. Rename one, or match it with --column or in the source's settings.", found)
        raise InputError(joined(" ", [*(_("There is no column {}.", each) for each in missing), remedy]))
