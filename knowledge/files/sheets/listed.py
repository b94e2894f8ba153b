"""A table that lists each diagnosis's findings by name, in one cell or under Symptom_1, Symptom_2 and so on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.core import cells, lists
from knowledge.core.document import NO, YES, Scale
from knowledge.core.marks import DASHES
from knowledge.core.names import NO_WORDS, NOT_KNOWN, YES_WORDS, fold
from knowledge.core.tabular.sheet import Row, Sheet, one_line
from knowledge.files.sheets.columns import HOW_OFTEN
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import Spellings

_SYMPTOMS = re.compile(r".*\b(s[yií][mn]p?t[oô]m|sign)")  # unlike "feature 1", never the name of one finding
_WITH_FREQUENCY = re.compile(r"(.+?) ?\((.+)\)")


def list_columns(grid: Sheet, rows: list[Row], outline: BaseOutline) -> list[int]:
    """The columns that hold names of findings. One that another sheet describes is a finding itself."""
    columns = {
        name: [row.cells[position] for row in rows]
        for position, name in enumerate(grid.header)
        if lists.lists_findings(name) and not outline.keys.find(name)
    }
    named = {name: texts for name, texts in columns.items() if _holds_names(texts, outline.settings.scale)}
    found = {name for name, texts in named.items() if any(map(lists.names_something, texts)) and _is_list(name, texts)}
    found.update(name for family in lists.spread_lists(named) for name in family)
    stems = {lists.stem_of(name) for name in found}
    return [grid.header.index(name) for name in named if lists.stem_of(name) in stems]


def _holds_names(texts: list[str], scale: Scale) -> bool:
    filled = [text for text in texts if text and text not in DASHES and fold(text) not in {"none", *NOT_KNOWN}]
    return 2 * sum(lists.names_something(text) and cells.frequency(text, scale) is None for text in filled) >= len(
        filled
    )


def _is_list(heading: str, texts: list[str]) -> bool:
    several = lists.stem_of(heading) == heading and any(len(_items(text)) > 1 for text in texts)
    return several or bool(_SYMPTOMS.match(fold(heading)))


def _items(text: str) -> list[str]:
    return lists.items_in(text, "[;\n]" if ";" in text or "\n" in text else r"\||,(?!\d|[^()]*\))")


def links_from(grid: Sheet, rows: list[Row], listing: list[int], scale: Scale) -> Sheet:
    """Where a diagnosis has several rows, a finding's frequency is the count of those that list it."""
    header = list(map(fold, grid.header))
    own, prior = header.index("diagnosis"), header.index("prior") if "prior" in header else None
    diagnoses, findings, by_diagnosis = Spellings(), Spellings(), defaultdict(list)
    for row in rows:
        by_diagnosis[diagnoses.add(one_line(row.cells[own]))].append(row)

    def items_of(row: Row) -> list[tuple[str, str]]:
        return [_said(one_line(item), scale) for position in listing for item in _items(row.cells[position])]

    listed = {fold(name) for row in rows for name, _text in items_of(row)}

    def said_in(row: Row) -> dict[str, str]:
        said = (
            (denied, NO) if text == YES and (denied := lists.denied_in(name, listed)) else (name, text)
            for name, text in items_of(row)
        )
        return {findings.add(name): text for name, text in said if lists.names_something(name)}

    def links() -> Iterator[Row]:
        for name, own_rows in by_diagnosis.items():
            texts, first = defaultdict(list), dict[str, int]()
            for row in own_rows:
                yield Row(row.number, [name, "", "", "" if prior is None else row.cells[prior]])
                for finding, text in said_in(row).items():
                    texts[finding].append(text)
                    first.setdefault(finding, row.number)
            for finding, said in texts.items():
                yield from (
                    Row(first[finding], [name, finding, cell, ""]) for cell in _cells(said, len(own_rows), scale)
                )

    return _Listed(
        grid.name, ["diagnosis", "finding", "frequency", "prior"], links(), grid.header_row, [], grid.notices
    )


@dataclass
class _Listed(Sheet):
    """Links that were made from lists, whose places are only their rows."""

    def place(self, row: Row | int, column: int | str | None = None) -> str:
        return super().place(row)


def _said(item: str, scale: Scale) -> tuple[str, str]:
    """The finding and the cell in `fever`, `rash=no`, `cough (often)`, `texture=soft` or a less common `(rash)`."""
    if item.startswith("(") and item.endswith(")"):
        return item.strip(
            "() "
        ), f"{min(1, (scale.rare if item.startswith('((') else scale.less_common) / scale.common):g}"
    if (
        (match := _WITH_FREQUENCY.fullmatch(item))
        and len(match[2]) > 2
        and (cells.frequency(match[2], scale) is not None or HOW_OFTEN.fullmatch(match[2].casefold()))
    ):
        return match[1], match[2]
    name, value = lists.name_and_value(item)
    if value is None or (":" in item and ": " not in item):  # an id such as HP:0001250
        return item, YES
    return name, YES if fold(value) in YES_WORDS else NO if fold(value) in NO_WORDS else value


def _cells(said: list[str], rows: int, scale: Scale) -> list[str]:
    """One cell for what the rows of a diagnosis say of a finding. Several if they clash, which the links refuse."""
    counts = Counter(said)
    if counts.keys() <= {YES, NO}:
        return [YES if counts[YES] == rows else f"{counts[YES]}/{rows}" if counts[YES] else NO]
    if len(counts) == 1 or any(text in (YES, NO) or cells.frequency(text, scale) is not None for text in counts):
        return list(counts)
    return [cells.listing(cells.ListedValue(value, 0, count / len(said)) for value, count in counts.items())]
