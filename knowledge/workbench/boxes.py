"""Reading and writing the boxes of the grid and the questionnaire, for each kind of table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import STAGE, YES, Cell, Scale, Variable, row_key, row_parts
from knowledge.core.kinds import kind_of
from knowledge.core.names import NO_WORDS, TICKS, YES_WORDS, fold
from knowledge.workbench import celltext
from knowledge.workbench.entries import Address, BoxEntry, state_phrase
from knowledge.workbench.shape import cell_for, state_in

MOST_ROWS_IN_A_BOX = 1000


class Boxes:
    """`variables` needs only the variables asked about and the parents of their tables."""

    def __init__(self, variables: Mapping[str, Variable], scale: Scale) -> None:
        self.variables = variables
        self.scale = scale

    def at(self, address: Address) -> "Box":
        variable = self.variables[address.variable]
        box = _BOXES[variable.table.kind] if address.slot in ("rows", "link") else Box
        return box(address, variable, self.variables, self.scale)

    def read(self, address: Address) -> BoxEntry:
        return self.at(address).read()

    def check(self, address: Address) -> None:
        """Refuse an address that the draft no longer has."""
        for key in (address.variable, *address.given):
            if key not in self.variables:
                raise InputError(_("“{}” is no longer in the draft. Reload the page.", key))
        for key, state in address.given.items():
            state_in(self.variables[key], state)
        if not self.at(address).fits():
            name = self.variables[address.variable].name
            raise InputError(_("The links of “{}” have changed. Reload the page.", name))

    def phrases(self, address: Address) -> list[str]:
        return [state_phrase(self.variables[k], self.variables[k].state(s).name) for k, s in address.given.items()]

    def describe(self, address: Address) -> str:
        slot = {"background": _("with no cause"), "explained": _("when explained")}.get(address.slot, "")
        name, parts = self.variables[address.variable].name, joined(", ", [*self.phrases(address), slot])
        return _("{} ({})", name, parts) if parts else name


@dataclass
class Box:
    """The box of a cell beside the rows, such as the background. Its subclasses are those of the rows."""

    address: Address
    variable: Variable
    variables: Mapping[str, Variable]
    scale: Scale

    def fits(self) -> bool:
        return True

    def read(self) -> BoxEntry:
        usual = cells.background(self.variable, self.scale) if self.address.slot == "background" else ""
        return self._entry(getattr(self.variable.table, self.address.slot), usual)

    def write(self, text: str) -> None:
        setattr(self.variable.table, self.address.slot, celltext.typed(text, self.variable, self.scale))

    def _entry(self, cell: Cell, usual: Cell = "") -> BoxEntry:
        """`usual` is what a blank amounts to."""
        if cells.is_blank(cell):
            placeholder = celltext.shown(usual, self.variable, self.scale)
            return BoxEntry(self.address, self.variable, "", self._shares(usual), placeholder)
        text = celltext.shown(cell, self.variable, self.scale)
        return BoxEntry(self.address, self.variable, text, self._shares(cell))

    def _shares(self, cell: Cell) -> list[float] | None:
        return cells.shares_of(cell, self.variable, self.scale)

    def _put(self, row: str, cell: str) -> None:
        if cell:
            self.variable.table.cells[row] = cell
        else:
            self.variable.table.cells.pop(row, None)


class _Cause(Box):
    """What one state of one parent does in a causal table."""

    @property
    def parent(self) -> str:
        return next(iter(self.address.given))

    def fits(self) -> bool:
        return len(self.address.given) == 1 and (self.address.slot == "link" or self.parent in self.variable.parents)

    def _link(self, linked: bool) -> None:
        if linked and self.parent not in self.variable.parents:
            self.variable.parents.append(self.parent)
        elif not linked and self.parent in self.variable.parents:
            self.variable.parents.remove(self.parent)


class _Strength(_Cause):
    def read(self) -> BoxEntry:
        return self._entry(self.variable.table.cells.get(kind_of(self.variable).row(self.address.given), ""))

    def write(self, text: str) -> None:
        self._put(kind_of(self.variable).row(self.address.given), celltext.typed(text, self.variable, self.scale))
        filled = any(row_parts(row)[0] == self.parent for row in self.variable.table.cells)
        self._link(filled or self.address.slot == "rows")


class _Explanation(_Cause):
    def read(self) -> BoxEntry:
        if self.parent not in self.variable.parents:
            return self._entry("")
        return BoxEntry(self.address, self.variable, YES, self._shares(self.variable.table.explained))

    def write(self, text: str) -> None:
        if fold(text) not in YES_WORDS | TICKS | NO_WORDS | {""}:
            raise InputError(_("Write “yes” if this cause explains the finding, and leave the box empty if not."))
        self._link(fold(text) in YES_WORDS | TICKS)


class _Rows(Box):
    """Every row of a full or sparse table that has the given states."""

    def fits(self) -> bool:
        return self.address.slot == "rows" and self.address.given.keys() <= set(self.variable.parents)

    def read(self) -> BoxEntry:
        address, variable = self.address, self.variable
        free = [parent for parent in variable.parents if parent not in address.given]
        unrelated = bool(address.given) and not address.given.keys() & set(variable.parents)
        if unrelated or any(parent not in self.variables for parent in free):
            return BoxEntry(address, variable, "", locked=True)
        if math.prod(len(self.variables[parent].states) for parent in free) > MOST_ROWS_IN_A_BOX:
            return BoxEntry(address, variable, "", varies=True, locked=True)
        found = [cell_for(variable.table, row) or "" for row in product(*self._choices())]
        staged = len(free) == 1 and (free[0] == STAGE or self.variables[free[0]].role == "hidden")
        weights = self._stage_shares(self.variables[free[0]]) if staged else None
        if weights:  # without the stages that this diagnosis does not have
            found, weights = list(compress(found, weights)), list(filter(None, weights))
        unlisted = kind_of(variable).unlisted(self.scale)
        if all(cell == found[0] for cell in found):
            return self._entry(found[0], unlisted)
        rows = [self._shares(cell or unlisted) for cell in found]
        shares = _weighted_mean(rows, weights)
        text = celltext.exact(shares, variable) if shares else ""
        spread = "" if staged else self._spread(rows)
        return BoxEntry(address, variable, text, shares, varies=True, locked=not staged, spread=spread)

    def write(self, text: str) -> None:
        variable, given, written = self.variable, self.address.given, self.variable.table.cells
        if self.read().locked:
            raise InputError(_("“{}” depends on more than this. Choose its name to edit it.", variable.name))
        cell = celltext.typed(text, variable, self.scale)
        if not variable.parents:
            self._put("", cell)
            return
        last = self.variables[variable.parents[-1]]
        for first in product(*self._choices()[:-1]):
            rows = [row_key(*first, state) for state in last.state_keys]
            if last.key not in given:
                for row in rows:
                    written.pop(row, None)
            elif shared := written.pop(row_key(*first, ""), None):
                written |= {row: shared for row in rows if not written.get(row)}
            self._put(row_key(*first, given.get(last.key, "")), cell)

    def _choices(self) -> list[list[str]]:
        given = self.address.given
        return [[given[key]] if key in given else self.variables[key].state_keys for key in self.variable.parents]

    def _stage_shares(self, stage: Variable) -> list[float] | None:
        cell = cell_for(stage.table, [self.address.given.get(parent, "") for parent in stage.parents])
        return cells.shares_of(cell or "", stage, self.scale)

    def _spread(self, rows: list[list[float] | None]) -> str:
        present = self.variable.present
        shares = [row[self.variable.states.index(present)] for row in rows if row] if present else []
        return "–".join(celltext.percentage(end(shares), 2) for end in (min, max)) if shares else ""


def _weighted_mean(rows: list[list[float] | None], weights: list[float] | None) -> list[float] | None:
    known = [(row, weight) for row, weight in zip(rows, weights or [1.0] * len(rows), strict=True) if row and weight]
    return np.average([row for row, _w in known], 0, [weight for _r, weight in known]).tolist() if known else None


_BOXES: dict[str, type[Box]] = {"full": _Rows, "sparse": _Rows, "noisy": _Strength, "explained": _Explanation}
