"""For a new base: finding the lists in a table of cases, and giving each thing that they name a column."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from evaluation.learning.texts import MANY_TEXTS, Texts, TextTable, check_size
from knowledge.core.cases import SURVEYED_ROWS
from knowledge.core.document import NO, YES
from knowledge.core.lists import (
    denied_in,
    is_bracketed,
    is_in_doubt,
    items_in,
    lists_findings,
    name_and_value,
    names_something,
    qualified,
    spread_lists,
)
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import one_line
from knowledge.core.vocabulary import FINDINGS, OPENING

SEVERAL_ITEMS = 0.2  # the share of its cells that must hold several items, before a column is taken for a list

Mentions = dict[str, dict[int, str]]  # for each finding, its value by the position of each text that names it


def with_lists_spread(table: TextTable, diagnosis: str) -> TextTable:
    """Lists of free text stay as they are, and so do lists of diagnoses, which would give the answer away."""
    columns, headings = dict(table.columns), {fold(name): name for name in table.columns}
    diagnoses = set(map(fold, table.columns[diagnosis].used))
    for group in _lists(table, diagnosis):
        mentions = [_mentions(listing, headings) for listing in group]
        names = {name for own in mentions for name in own}
        times = sum(
            each.counts[at] for each, own in zip(group, mentions, strict=True) for cells in own.values() for at in cells
        )
        if len(names) >= MANY_TEXTS and len(names) > times / 2:
            continue
        bare = {fold(item) for listing in group for text in listing.used for item in _items(listing.name, text)}
        if fold(group[0].name) not in (FINDINGS, OPENING) and len(bare & diagnoses) > len(bare) / 2:
            for listing in group:
                columns[listing.name] = replace(listing, lists_diagnoses=True)
            continue
        check_size(len(table), len(columns.keys() | names) - len(group))
        for listing, own in zip(group, mentions, strict=True):
            columns.pop(listing.name, None)
            if fold(listing.name) == OPENING:
                table = replace(table, openings=_openings(listing, own))
            for name, cells in own.items():
                if name != diagnosis:
                    columns[name] = _with_listed(columns.get(name) or _empty(name, len(table)), listing, cells)
    return replace(table, columns=columns)


def _lists(table: TextTable, diagnosis: str) -> Iterator[list[Texts]]:
    """Each is one column, or several numbered ones. Where two speak of a finding, the earlier wins."""
    top = {name: [own.texts[at] for at in own.codes[:SURVEYED_ROWS]] for name, own in table.columns.items()}
    groups = [names for names in spread_lists(top) if diagnosis not in names]
    taken = {diagnosis, *(name for names in groups for name in names)}
    groups += [[name] for name, column in table.columns.items() if name not in taken and _is_list(column)]
    for names in sorted(groups, key=lambda names: fold(names[0]) == OPENING):
        yield [table.columns[name] for name in names]


def _is_list(column: Texts) -> bool:
    if fold(column.name) in (FINDINGS, OPENING):
        return True
    cells = {text: items for text in column.used if (items := _items(column.name, text))}
    if cells and lists_findings(column.name) and all(map(is_bracketed, cells)):  # a program's lists, however short
        return True
    several = sum(column.used[text] for text, items in cells.items() if len(items) > 1)
    if not several or several < SEVERAL_ITEMS * column.filled.sum():
        return False
    if lists_findings(column.name) or all(map(is_bracketed, cells)):
        return True
    # "Berlin; Germany" always has two parts, and a list does not.
    return len({len(items) for items in cells.values()}) > 1


def _items(heading: str, text: str) -> list[str]:
    """Commas and bars part items only where the heading promises a list, as they do when it is diagnosed."""
    if text.startswith("[") and text.endswith("]") and not is_bracketed(text):
        return []  # a list of lists
    items = items_in(text)
    if not is_bracketed(text) and (lists_findings(heading) or fold(heading) == OPENING):
        items = [part for item in items for part in _parts(item)]
    return [item for item in items if names_something(item)]


def _parts(item: str) -> list[str]:
    """After the = of "size=1,5" or "colour=green|white" they belong to the value."""
    return items_in(item, r"[,|\n]" if name_and_value(item)[1] is None else r"\n|,\s+(?=\D)")


def _mentions(listing: Texts, headings: dict[str, str]) -> Mentions:
    """`headings` has the first spelling of each finding, and gains those that are new."""
    found: Mentions = defaultdict(dict)
    heading = FINDINGS if fold(listing.name) == OPENING else listing.name
    items = [list(map(name_and_value, _items(heading, text))) for text in listing.texts]
    listed = {fold(name) for own in items for name, _value in own}.union(headings)
    for at, own in enumerate(items):
        for name, value in own:
            if value is None and (denied := denied_in(name, listed)):
                name, value = denied, NO
            if name:
                name = qualified(one_line(name), heading)
                found[headings.setdefault(fold(name), name)][at] = YES if value is None else value
    doubts = {at: "?" for at, text in enumerate(listing.texts) if is_in_doubt(listing.name, text)}
    return {name: cells | doubts for name, cells in found.items()}


def _openings(listing: Texts, mentions: Mentions) -> list[frozenset[str]]:
    named: dict[str, set[str]] = defaultdict(set)
    for name, cells in mentions.items():
        for at in cells:
            named[listing.texts[at]].add(name)
    return listing.each(lambda text: frozenset(named[text]))


def _empty(name: str, cases: int) -> Texts:
    return Texts(name, [""], np.zeros(cases, dtype=np.int32))


def _with_listed(old: Texts, listing: Texts, cells: dict[int, str]) -> Texts:
    position: dict[str, int] = defaultdict(count().__next__)
    codes = _numbered(old.texts, position)[old.codes]
    listed = np.full(len(listing.texts), -1, dtype=np.int32)
    listed[list(cells)] = _numbered(list(cells.values()), position)
    listed = listed[listing.codes]
    return replace(old, texts=list(position), codes=np.where(old.filled | (listed < 0), codes, listed))


def _numbered(texts: Sequence[str], position: dict[str, int]) -> np.ndarray:
    return np.array([position[text] for text in texts], dtype=np.int32)
