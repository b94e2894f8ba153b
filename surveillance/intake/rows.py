"""From a row of cells to a record, by the source's mapping."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.utils import timezone

from engine import InputError
from engine.messages import message as _
from knowledge.core.names import fold
from knowledge.versions import compiled
from surveillance.intake.dates import read_date
from surveillance.intake.receipts import Receipt
from surveillance.intake.vocabulary import REMEMBERED, Said, Vocabulary
from surveillance.models import MAX_NAME, Record, Source
from surveillance.watches import current_version

OWN_COLUMNS = ("id", "date", "findings", "complaint")

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def canonical(values: Mapping[str, Any]) -> str:
    return _ENCODER.encode(values)


@dataclass
class Layout:
    """Where each part of a record stands in a row."""

    own: dict[str, int] = field(default_factory=dict)
    findings: dict[str, int] = field(default_factory=dict)
    attributes: dict[str, int] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)


class RowReader:
    def __init__(self, source: Source, receipt: Receipt) -> None:
        self.source, self.receipt = source, receipt
        self.vocabulary = Vocabulary(compiled(current_version(source.base)), source.synonyms)
        self._date = lru_cache(REMEMBERED)(read_date)
        # Somewhere on earth it is already tomorrow.
        self._latest = timezone.localdate() + timedelta(days=1)

    def layout(self, header: Sequence[str]) -> Layout:
        renamed = {fold(theirs): ours for theirs, ours in self.source.columns.items()}
        kept = {fold(name): name for name in self.source.attributes}
        layout = Layout()
        for position, heading in enumerate(header):
            name = renamed.get(fold(heading), heading)
            homes = []
            if fold(name) in OWN_COLUMNS:
                homes.append((layout.own, fold(name)))
            elif name.strip() and (finding := self.vocabulary.finding(name)):
                homes.append((layout.findings, finding.key))
            if attribute := kept.get(fold(name)):
                homes.append((layout.attributes, attribute))
            for home, key in homes:
                if home.setdefault(key, position) != position:
                    raise InputError(
                        _("“{}” and “{}” both stand for “{}”. Keep one column.", header[home[key]], heading, key)
                    )
            if not homes and heading.strip():
                layout.dropped.append(heading[:MAX_NAME])
        _check(layout, header)
        self.receipt.note_dropped(layout.dropped)
        return layout

    def record(self, layout: Layout, cells: Sequence[str]) -> Record:
        """An unsaved record. Refuses a row that has no place in time, or could not be told from its repetition."""
        reference = cells[layout.own["id"]].strip()
        if not reference:
            raise InputError(_("The id is missing. Give each record one that is unique within its source."))
        day = self._date(cells[layout.own["date"]], self.source.date_order)
        if day > self._latest:
            raise InputError(_("{} is in the future. Check the date, and the source's order of dates.", day))
        attributes = {name: text for name, at in layout.attributes.items() if (text := cells[at].strip())}
        for text in (reference, *attributes.values()):
            if len(text) > MAX_NAME or "\0" in text:
                raise InputError(
                    _("An id or attribute must be plain text of at most {} characters. Shorten it.", MAX_NAME)
                )
        return Record(
            source_id=self.source.pk,
            reference=reference,
            date=day,
            answers=canonical(self._answers(layout, cells)),
            complete=self.source.unlisted == Source.Unlisted.ABSENT,
            attributes=canonical(attributes),
        )

    def _answers(self, layout: Layout, cells: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Where parts disagree, a finding's own column wins over the list, and the list over the complaint."""
        said: list[Said] = []
        if "complaint" in layout.own:
            said.append(self.vocabulary.complaint(cells[layout.own["complaint"]]))
        if "findings" in layout.own:
            items = map(str.strip, cells[layout.own["findings"]].split(";"))
            said += [self.vocabulary.item(item) for item in items if item]
        said += [self.vocabulary.cell(key, cells[at]) for key, at in layout.findings.items() if cells[at].strip()]
        answers: dict[str, tuple[str, ...]] = {}
        for each in said:
            answers.update(each.answers)
            for remark in each.unknown:
                self.receipt.note_unknown(remark)
        return answers


def _check(layout: Layout, header: Sequence[str]) -> None:
    missing = [f"“{name}”" for name in ("id", "date") if name not in layout.own]
    if not layout.findings and layout.own.keys().isdisjoint(("findings", "complaint")):
        missing.append("“findings” (or “complaint”, or one for each finding)")
    if missing:
        found = ", ".join(f"“{heading[:40]}”" for heading in header[:20])
        remedy = _("The columns are {}. Rename one, or map it in the source's settings.", found)
        raise InputError(_("There is no column {}. {}", " and no ".join(missing), remedy))
