"""One box of the grid or the questionnaire: which rows of a table it stands for, what it shows, and writing it."""

import hashlib
import json
import math
from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import STAGE, YES, Cell, Scale, Variable, row_key, row_parts
from knowledge.core.names import NO_WORDS, YES_WORDS, fold
from knowledge.workbench import celltext
from knowledge.workbench.shape import cell_for, state_in

SHADES = (0.005, 0.15, 0.45, 0.7, 0.9)  # the default scale's six words each fall between two of these
MOST_ROWS_IN_A_BOX = 1000

# "link" is a cause's box in the grid: filling or clearing it also makes or removes the link.
Slot = Literal["rows", "link", "background", "explained"]


class Address(NamedTuple):
    variable: str
    given: dict[str, str]  # the states of some parents; the box covers every state of the others
    slot: Slot = "rows"


_FIELD = TypeAdapter(tuple[Address, str])


def fingerprint(text: str) -> str:
    """Stands for what a person saw in a box, whatever the order of its values."""
    return hashlib.sha256(repr(sorted(text.split(", "))).encode()).hexdigest()[:8]


def parse_field(name: str) -> tuple[Address, str]:
    try:
        return _FIELD.validate_json(name)
    except ValidationError:
        raise InputError(_("The page sent something that cannot be read. Reload it.")) from None


@dataclass(frozen=True)
class Entry:
    address: Address
    variable: Variable
    text: str
    shares: list[float] | None = None  # None where nothing is known
    placeholder: str = ""  # what a blank box amounts to
    varies: bool = False  # its rows differ, and `shares` is their average
    locked: bool = False  # its rows differ in more than the stage, and one box cannot stand for them
    spread: str = ""  # of a locked yes/no box: its lowest and highest frequency

    @property
    def field(self) -> str:
        """The name of its form field, which carries what was shown so that a stale edit can be told."""
        return json.dumps([self.address, fingerprint(self.text)], separators=(",", ":"), ensure_ascii=False)

    @property
    def share(self) -> float | None:
        """The probability of "yes", or of the commonest value."""
        if self.shares is None:
            return None
        present = self.variable.present
        return self.shares[self.variable.states.index(present)] if present else max(self.shares)

    @property
    def figure(self) -> str:
        if self.shares is None or self.share is None or self.locked:
            return self.spread
        figure = celltext.percentage(self.share)
        if not self.variable.present:
            commonest = self.variable.states[self.shares.index(self.share)].name
            figure += f" {commonest}" if commonest[:1].isalpha() else f" “{commonest}”"  # not “46% 1”
        if figure != self.text:
            return "≈ " * self.varies + figure
        return _("on average") if self.varies else ""

    @property
    def shade(self) -> str:
        if self.share is None:
            return "unlinked" if self.address.slot == "link" or self.locked else "unknown"
        return f"{'shade' if self.variable.present else 'tint'}-{bisect(SHADES, self.share)}"


class Boxes:
    """Reads and writes boxes. `variables` needs only the variables asked about and the parents of their tables."""

    def __init__(self, variables: Mapping[str, Variable], scale: Scale) -> None:
        self.variables = variables
        self.scale = scale

    def read(self, address: Address) -> Entry:
        variable = self.variables[address.variable]
        table = variable.table
        if address.slot in ("background", "explained"):
            return self._entry(address, getattr(table, address.slot), fallback=address.slot == "background")
        if table.kind == "explained":
            linked = next(iter(address.given)) in variable.parents
            shares = celltext.shares_of(table.explained, variable, self.scale) if linked else None
            return Entry(address, variable, YES if linked else "", shares)
        if table.kind == "noisy":
            return self._entry(address, table.cells.get(row_key(*next(iter(address.given.items()))), ""))
        return self._over_rows(address, variable)

    def _entry(self, address: Address, cell: Cell, fallback: bool = False) -> Entry:
        variable = self.variables[address.variable]
        if fallback and cells.is_blank(cell):
            usual = celltext.background(variable, self.scale)
            shares = celltext.shares_of(usual, variable, self.scale)
            return Entry(address, variable, "", shares, celltext.shown(usual, variable, self.scale))
        shares = celltext.shares_of(cell, variable, self.scale)
        return Entry(address, variable, celltext.shown(cell, variable, self.scale), shares)

    def _over_rows(self, address: Address, variable: Variable) -> Entry:
        free = [parent for parent in variable.parents if parent not in address.given]
        unrelated = bool(address.given) and not address.given.keys() & set(variable.parents)
        if unrelated or any(parent not in self.variables for parent in free):
            return Entry(address, variable, "", locked=True)
        if math.prod(len(self.variables[parent].states) for parent in free) > MOST_ROWS_IN_A_BOX:
            return Entry(address, variable, "", varies=True, locked=True)
        found = [cell_for(variable.table, row) or "" for row in product(*self._choices(address, variable))]
        sparse = variable.table.kind == "sparse"
        if all(cell == found[0] for cell in found):
            return self._entry(address, found[0], fallback=sparse)
        found = [cell or celltext.background(variable, self.scale) for cell in found] if sparse else found
        staged = len(free) == 1 and (free[0] == STAGE or self.variables[free[0]].role == "hidden")
        shares = self._average(found, variable, self._stage_shares(address, free[0]) if staged else None)
        text = celltext.exact(shares, variable) if shares else ""
        spread = "" if staged else self._spread(found, variable)
        return Entry(address, variable, text, shares, varies=True, locked=not staged, spread=spread)

    def _spread(self, found: list[Cell], variable: Variable) -> str:
        if not variable.present:
            return ""
        yes = variable.states.index(variable.present)
        shares = [row[yes] for cell in found if (row := celltext.shares_of(cell, variable, self.scale))]
        return "–".join(celltext.percentage(end(shares), 2) for end in (min, max)) if shares else ""

    def _choices(self, address: Address, variable: Variable) -> list[list[str]]:
        return [
            [address.given[parent]] if parent in address.given else [s.key for s in self.variables[parent].states]
            for parent in variable.parents
        ]

    def _stage_shares(self, address: Address, key: str) -> list[float] | None:
        stage = self.variables[key]
        cell = cell_for(stage.table, [address.given.get(parent, "") for parent in stage.parents])
        return celltext.shares_of(cell or "", stage, self.scale)

    def _average(self, found: list[Cell], variable: Variable, weights: list[float] | None) -> list[float] | None:
        rows = [celltext.shares_of(cell, variable, self.scale) for cell in found]
        known = [(row, weight) for row, weight in zip(rows, weights or [1.0] * len(rows), strict=True) if row]
        total = sum(weight for _row, weight in known)
        if not total:
            return None
        return [sum(row[value] * weight for row, weight in known) / total for value in range(len(variable.states))]

    def check(self, address: Address) -> None:
        """Refuse an address that the draft no longer has."""
        for key in (address.variable, *address.given):
            if key not in self.variables:
                raise InputError(_("“{}” is no longer in the draft. Reload the page.", key))
        for key, state in address.given.items():
            state_in(self.variables[key], state)
        variable = self.variables[address.variable]
        gate = variable.table.kind in ("noisy", "explained")
        fits = {
            "rows": address.given.keys() <= set(variable.parents) and (not gate or len(address.given) == 1),
            "link": gate and len(address.given) == 1,
        }
        if not fits.get(address.slot, True):
            raise InputError(_("The links of “{}” have changed. Reload the page.", variable.name))

    def write(self, address: Address, text: str) -> None:
        variable = self.variables[address.variable]
        if address.slot in ("background", "explained"):
            setattr(variable.table, address.slot, celltext.typed(text, variable, self.scale))
        elif variable.table.kind in ("noisy", "explained"):
            self._write_cause(address, variable, text)
        elif self.read(address).locked:
            raise InputError(_("“{}” depends on more than this. Edit it in the questionnaire.", variable.name))
        else:
            self._write_rows(address, variable, celltext.typed(text, variable, self.scale))

    def _write_cause(self, address: Address, variable: Variable, text: str) -> None:
        (parent, state), table = next(iter(address.given.items())), variable.table
        if table.kind == "explained":
            if fold(text) not in YES_WORDS | NO_WORDS | {"", "x"}:
                raise InputError(_("Write “yes” if this cause explains the finding, and leave the box empty if not."))
            linked = fold(text) in YES_WORDS | {"x"}
        else:
            _put(table.cells, row_key(parent, state), celltext.typed(text, variable, self.scale))
            linked = address.slot == "rows" or any(row_parts(row)[0] == parent for row in table.cells)
        if linked and parent not in variable.parents:
            variable.parents.append(parent)
        elif not linked and parent in variable.parents:
            variable.parents.remove(parent)

    def _write_rows(self, address: Address, variable: Variable, cell: str) -> None:
        written = variable.table.cells
        if not variable.parents:
            _put(written, "", cell)
            return
        last = self.variables[variable.parents[-1]]
        for first in product(*self._choices(address, variable)[:-1]):
            rows = [row_key(*first, state.key) for state in last.states]
            if last.key not in address.given:
                for row in rows:
                    written.pop(row, None)
                _put(written, row_key(*first, ""), cell)
                continue
            if shared := written.pop(row_key(*first, ""), None):
                written |= {row: shared for row in rows if not written.get(row)}
            _put(written, row_key(*first, address.given[last.key]), cell)

    def describe(self, address: Address) -> str:
        parts = [self._state_name(key, state) for key, state in address.given.items()]
        parts += {"background": ["with no cause"], "explained": ["when explained"]}.get(address.slot, [])
        name = self.variables[address.variable].name
        return f"{name} ({', '.join(parts)})" if parts else name

    def _state_name(self, key: str, state: str) -> str:
        return state_phrase(self.variables[key], self.variables[key].state(state).name)


def state_phrase(variable: Variable, state_name: str) -> str:
    """A state as it reads among others: “flu”, “no flu”, “Blue mould”, “late” or “age: over 60”."""
    if (present := variable.present) and fold(present.key) in YES_WORDS:
        return variable.name if state_name == present.name else f"no {variable.name}"
    if variable.key == STAGE or lists_diagnoses(variable):
        return state_name
    return f"{variable.name}: {state_name}"


def lists_diagnoses(variable: Variable) -> bool:
    """Whether the states are diagnoses, and not the grades of one disorder (absent, mild, severe)."""
    graded = len(variable.states) < 6 and any(fold(state.key) in NO_WORDS for state in variable.states)
    return variable.role == "diagnosis" and not graded


def _put(written: dict[str, Cell], row: str, cell: str) -> None:
    if cell:
        written[row] = cell
    else:
        written.pop(row, None)
