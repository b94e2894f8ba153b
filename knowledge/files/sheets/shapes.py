"""Which sheet can hold each variable of a document, and the rows of the grid, the links and the tables."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from engine import InputError
from engine.lazy import cached_property
from knowledge.core import cells
from knowledge.core.document import ABSENT, DIAGNOSIS, PRESENT, STAGE, Cell, Document, Variable, row_key, row_parts
from knowledge.core.kinds import kind_of
from knowledge.core.names import fold
from knowledge.core.tables import family_of
from knowledge.files.sheets import layout
from knowledge.files.sheets.grid import OWN_COLUMNS, stages_are_optional

Line = list[str]


class Shape:
    def __init__(self, document: Document) -> None:
        self.document, self.variables = document, document.by_key()
        sole = document.sole_diagnosis
        plain = sole and sole.key == DIAGNOSIS and not sole.parents and sole.table.kind == "full"
        self.diagnosis = sole if plain else None
        self.causes = {v.key: v for v in document.with_role("diagnosis") if not sole and _is_cause(v)}
        stage = self.variables.get(STAGE) if self.diagnosis else None
        self.stage = stage if stage and stage.parents == [DIAGNOSIS] and stage.table.kind == "full" else None
        self.parents = [variable.key for variable in (self.diagnosis, self.stage) if variable]
        self.in_grid = [v for v in document.variables if self._fits_grid(v)]
        self.in_links = [v for v in document.variables if self._fits_links(v)]
        self.has_grid = bool(self.diagnosis and (self.in_grid or self.stage or not self.in_links))
        placed = {*self.parents, *(v.key for v in self.in_grid + self.in_links)}
        placed |= {key for key, cause in self.causes.items() if not cause.parents}
        self.in_tables = [v for v in document.variables if v.key not in placed]

    def _fits_grid(self, variable: Variable) -> bool:
        free = fold(variable.key) not in (*OWN_COLUMNS, "finding")
        return free and bool(self.parents) and variable.parents == self.parents and variable.table.kind == "full"

    def _fits_links(self, variable: Variable) -> bool:
        table = variable.table
        if self.diagnosis:
            return table.kind == "sparse" and variable.parents == [DIAGNOSIS] and "" not in table.cells
        return (
            table.kind == "noisy"
            and variable.role != "diagnosis"
            and bool(self.causes)
            and all(parent in self.causes for parent in variable.parents)
            and table.cells.keys() == {row_key(parent, PRESENT) for parent in variable.parents}
        )

    def grid(self) -> Iterator[Line]:
        if not self.has_grid:
            return
        rows = [row for name, prior in self._priors().items() for row in self._grid_rows(name, prior)]
        weighted = self.stage is not None or len({prior for *_, prior in rows}) > 1
        own = [0] + [1] * (self.stage is not None) + [2] * weighted
        yield [*(OWN_COLUMNS[i] for i in own), *(variable.key for variable in self.in_grid)]
        for row in rows:
            key = row_key(*row[: len(self.parents)])
            yield [*(row[i] for i in own), *(cells.cell_text(v.table.cells.get(key, ""), v) for v in self.in_grid)]

    def _priors(self) -> dict[str, float]:
        assert self.diagnosis is not None
        return self._weights(self.diagnosis, self.diagnosis.table.cells.get("", ""))

    def _weights(self, variable: Variable, cell: Cell) -> dict[str, float]:
        shares = cells.distribution(cell, variable, self.document.settings.scale) or [1.0] * len(variable.states)
        weights = cell if cell and not isinstance(cell, str) else shares
        return dict(zip(variable.state_keys, weights, strict=True))

    def _grid_rows(self, name: str, prior: float) -> Iterator[tuple[str, str, str]]:
        """Diagnosis, stage and prior."""
        if not self.stage:
            yield name, "", number_text(prior)
            return
        cell = self.stage.table.cells.get(name, "")
        weights = self._weights(self.stage, self._stage_rows[name] if cells.is_blank(cell) else cell)
        filled = {stage for stage in (*weights, "") if any(row_key(name, stage) in v.table.cells for v in self.in_grid)}
        first, *others = weights.values()
        if filled <= {""} and set(others) <= {0.0 if self._stages_are_optional else first}:
            yield name, "", number_text(prior)
            return
        for stage, weight in weights.items():
            if weight or stage in filled or "" in filled:
                yield name, stage, number_text(prior * weight / math.fsum(weights.values()))
        if "" in filled:
            yield name, "", ""

    @cached_property
    def _stages_are_optional(self) -> bool:
        assert self.stage is not None
        return stages_are_optional(self.stage, self.document.variables, {each.key for each in self.in_grid})

    @cached_property
    def _stage_rows(self) -> dict[str, list[float]]:
        """By diagnosis. A blank cell is the average of the others, which a prior in the grid has to spell out."""
        assert self.stage is not None and self.diagnosis is not None
        rows = family_of(self.stage, [self.diagnosis], self.document.settings.scale).dense(STAGE)
        return dict(zip(self.diagnosis.state_keys, rows.tolist(), strict=True))

    def links(self) -> Iterator[Line]:
        if not (self.in_links or self.causes):
            return
        yield ["diagnosis", "finding", "frequency", "prior"]
        priors = self._link_priors()
        pairs: dict[str, list[Line]] = {name: [] for name in priors}
        for variable in self.in_links:
            for key, cell in variable.table.cells.items():
                pairs.get(row_parts(key)[0], []).append([variable.key, cells.cell_text(cell, variable)])
        for name, listed in pairs.items():
            for position, pair in enumerate(listed or [["", ""]]):
                yield [name, *pair, "" if position else priors[name]]
        for variable in self.in_links:
            if variable.table.background or not variable.table.cells:
                yield [layout.BACKGROUND, variable.key, cells.cell_text(variable.table.background, variable), ""]

    def _link_priors(self) -> dict[str, str]:
        if not self.diagnosis:
            return {key: "" if cause.parents else self._cause_prior(cause) for key, cause in self.causes.items()}
        priors = self._priors()
        weighted = len(set(priors.values())) > 1 and not self.has_grid
        return {name: number_text(prior) if weighted else "" for name, prior in priors.items()}

    def _cause_prior(self, cause: Variable) -> str:
        cell, scale = cause.table.cells.get("", ""), self.document.settings.scale
        if isinstance(cell, str) and cells.frequency(cell, scale) is not None:
            return cell
        return number_text((cells.distribution(cell, cause, scale) or [0.5])[0])

    def tables(self) -> Iterator[Line]:
        if self.in_tables:
            yield ["variable", "given", "probabilities"]
        for variable in self.in_tables:
            rows = [[variable.key, given, cells.cell_text(cell, variable)] for given, cell in self._cells(variable)]
            yield from rows or [[variable.key, self._first_given(variable), ""]]

    def _cells(self, variable: Variable) -> Iterator[tuple[str, Cell]]:
        kind, states = kind_of(variable), {key: set(self.variables[key].state_keys) for key in variable.parents}
        for row, cell in variable.table.cells.items():
            given = kind.given(row)
            with suppress(InputError):  # a row that the table cannot have counts for nothing
                if (kind.row(given) == row or not states) and all(s in states.get(p, ()) for p, s in given.items()):
                    yield _given_text(given.items()), cell
        yield from ((layout.SLOTS[slot], getattr(variable.table, slot)) for slot in kind.slots)

    def _first_given(self, variable: Variable) -> str:
        return _given_text([(key, self.variables[key].states[0].key) for key in variable.parents])


def _given_text(pairs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{cells.quoted(parent)}={cells.quoted(state)}" for parent, state in pairs)


def number_text(number: float) -> str:
    return f"{number:.15g}"


def _is_cause(variable: Variable) -> bool:
    states = [(state.key, state.normal) for state in variable.states]
    return states == [(PRESENT, False), (ABSENT, True)] and (bool(variable.parents) or variable.table.kind == "full")
