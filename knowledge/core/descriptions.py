"""What a base says that a diagnosis shows, as a key does: the values that it may have, or that nothing is known.

This is the one definition of an answer that contradicts a diagnosis. It takes no account of slips or of other answers.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from knowledge.core import cells
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Cell, Scale, Variable, row_key
from knowledge.core.kinds import kind_of
from knowledge.core.measurements import Bins

# A value is not described if its chance is below this share of the commonest's: between "rarely" and "never".
LEAST_DESCRIBED = 0.005
MOST_ROWS = 64  # for one diagnosis; a table with more has so many other causes that it describes none
REMEMBERED = 20_000


class Agreement(StrEnum):
    MATCHES = auto()
    DIFFERS = auto()
    INAPPLICABLE = auto()  # it differs too: the diagnosis never has what the follow-up asks about
    UNKNOWN = auto()


class Description(NamedTuple):
    values: tuple[str, ...] = ()  # the keys of those that it may show, at any stage, in the finding's order
    complete: bool = False  # whether that is all: false where a cell is blank
    applies: bool = True
    ranges: tuple[str, ...] = ()  # of a measured finding, as they were written

    def agreement(self, given: tuple[str, ...]) -> Agreement:
        """Of several values that were ticked, one is enough."""
        if not self.applies:
            return Agreement.INAPPLICABLE
        if any(value in self.values for value in given):
            return Agreement.MATCHES
        return Agreement.DIFFERS if self.complete else Agreement.UNKNOWN


class Descriptions:
    """The table over findings and diagnoses. A large base has too many entries, so each is worked out when read."""

    def __init__(
        self,
        variables: Mapping[str, Variable],
        scale: Scale,
        several: bool = False,
        kinds: Mapping[str, Iterable[str]] = {},
    ) -> None:
        self._variables, self._scale, self._several, self._kinds = variables, scale, several, kinds
        self._bins = lru_cache(None)(lambda key: Bins(variables[key]))
        self._allowed_by_text = lru_cache(REMEMBERED)(lambda text, key: self._parsed(text, variables[key]))
        self._of = lru_cache(REMEMBERED)(self._describe)

    def of(self, finding: str, diagnosis: Diagnosis) -> Description:
        """Where a case can have several causes nothing is described, since no one of them must explain an answer."""
        return Description() if self._several else self._of(finding, diagnosis.variable, diagnosis.state)

    def applies(self, finding: Variable, variable: str, state: str) -> bool:
        """False for a follow-up that the diagnosis never opens."""
        if not (gate := finding.ask_if):
            return True
        opener = self._of(gate.finding, variable, state)
        return opener.agreement(tuple(gate.values)) not in (Agreement.DIFFERS, Agreement.INAPPLICABLE)

    def _describe(self, key: str, variable: str, state: str) -> Description:
        finding = self._variables[key]
        if not self.applies(finding, variable, state):
            return Description(complete=True, applies=False)
        written = self._cells(finding, variable, state)
        filled = [cell for cell in written if not cells.is_blank(cell)]
        if not filled and key in self._kinds:
            return self._by_kinds(finding, variable, state)
        allowed = {value for cell in filled for value in self._allowed(cell, finding)}
        ranges = tuple(dict.fromkeys(str(cell) for cell in filled if cells.is_range(cell, finding)))
        values = tuple(value for value in finding.state_keys if value in allowed)
        return Description(values, complete=0 < len(filled) == len(written), ranges=ranges)

    def _by_kinds(self, finding: Variable, variable: str, state: str) -> Description:
        """A broader finding may be present if any of its kinds may, and must be if one must."""
        may = must = False
        kinds = [(self._variables[key], self._of(key, variable, state)) for key in self._kinds[finding.key]]
        for kind, described in kinds:
            normal = {kind.state(value).normal for value in described.values}
            may, must = may or False in normal, must or (described.complete and normal == {False} and not kind.ask_if)
        known = all(described.complete for _kind, described in kinds)
        values = tuple(each.key for each in finding.states if (known and not must if each.normal else may))
        return Description(values, complete=known or must)

    def _cells(self, finding: Variable, variable: str, state: str) -> list[Cell]:
        """Its rows for one diagnosis. One that a sparse table does not list is blank: nobody has said."""
        if variable not in finding.parents or kind_of(finding).causal:
            return []
        choices = [[state] if key == variable else self._possible(key, variable, state) for key in finding.parents]
        if prod(map(len, choices)) > MOST_ROWS:
            return []
        return [_cell(finding, given) for given in product(*choices)]

    def _possible(self, key: str, variable: str, state: str) -> list[str]:
        """The states of another parent. A diagnosis may have only some of the stages."""
        other = self._variables[key]
        shares = cells.shares_of(_cell(other, (state,)), other, self._scale) if other.parents == [variable] else None
        return [value for position, value in enumerate(other.state_keys) if not shares or shares[position]]

    def _allowed(self, cell: Cell, finding: Variable) -> list[str]:
        """Most taxa of a key share their few texts."""
        return self._allowed_by_text(cell, finding.key) if isinstance(cell, str) else self._parsed(cell, finding)

    def _parsed(self, cell: Cell, finding: Variable) -> list[str]:
        if isinstance(cell, str) and cells.is_range(cell, finding):
            allowed = self._bins(finding.key).described(cell).tolist()
        else:
            shares = cells.shares_of(cell, finding, self._scale) or []
            least = LEAST_DESCRIBED * max(shares, default=0)
            allowed = [share >= least for share in shares]
        return [state.key for state, described in zip(finding.states, allowed, strict=False) if described]


def _cell(variable: Variable, given: tuple[str, ...]) -> Cell:
    own = variable.table.cells.get(row_key(*given), "")
    return variable.table.cells.get(row_key(*given[:-1], ""), "") if cells.is_blank(own) else own


@per_base
def descriptions_of(base: Compiled) -> Descriptions:
    # An ontology's kinds are too many to look through, and its profiles say what they match.
    kinds = {} if base.settings.profiles else base.follow_ups.hierarchy.children
    return Descriptions(base.variables, base.settings.scale, base.several, kinds)
