"""The grid: a row for each diagnosis, or diagnosis and stage, and a column for each finding."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import STAGE, Variable
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet, one_line
from knowledge.files.sheets import layout
from knowledge.files.sheets.columns import check_cells, note_blanks, settle_values
from knowledge.files.sheets.diagnoses import Roster, is_background, missing_prior
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow, Written
from knowledge.files.sheets.ticks import read_ticks

OWN_COLUMNS = layout.columns_of("grid")


def stages_are_optional(stage: Variable, variables: Iterable[Variable], in_grid: Collection[str]) -> bool:
    """Whether a diagnosis with one row for all stages can do without them, and no probability changes."""
    return stage.role == "hidden" and all(each.key in in_grid for each in variables if stage.key in each.parents)


class Grid:
    def __init__(self, outline: BaseOutline, roster: Roster, sheet: Sheet) -> None:
        self.outline, self.roster, self.sheet = outline, roster, sheet
        self.rows: dict[str, dict[str, SheetRow]] = defaultdict(dict)  # by diagnosis, then stage ("" for every stage)
        has_stages = STAGE in map(fold, sheet.header)
        self.stages = outline.values[outline.keys.find(STAGE) or STAGE] if has_stages else None
        self._above = ""
        self._in_grid: set[str] = set()
        self._absent: set[tuple[str, str]] = set()  # each diagnosis and stage with a prior of 0
        outline.report.read_rows("grid", "diagnosis", self._read_row)

    def _read_row(self, record: SheetRow) -> None:
        if is_background(record) and not self.outline.several:
            raise InputError(_("Only links, or a grid of several causes, have a background. Remove this row."))
        if is_background(record):
            name = layout.BACKGROUND
        elif record["stage"] and self._above and not record["diagnosis"]:
            name = self._above
        else:
            name = self._above = self.roster.add(record)
        with record.at("stage" if record["stage"] else "diagnosis"):
            stage = self._stage(one_line(record["stage"]))
            if (earlier := self.rows[name].setdefault(stage, record)) is not record:
                problem = _("“{}” is also in row {}. Keep one.", f"{name} {stage}".strip(), earlier.row.number)
                raise InputError(problem + _(" If each row is a case, learn a base from the table instead."))
        if self.outline.several and name != layout.BACKGROUND:
            self.roster.note_prior(name, record)

    def _stage(self, text: str) -> str:
        if not text or self.stages is None:
            return ""
        if self.outline.several:
            raise InputError(_("Causes that can occur together have no stages. Remove the stage."))
        closed = self.outline.keys.find(STAGE) in self.outline.closed
        return self.stages.known(text, _("listed stage")) if closed else self.stages.add(text)

    def stage_weights(self) -> dict[str, list[float]]:
        """The prior weight of each stage of each diagnosis; without stages, one weight."""
        stages = list(self.stages.names if self.stages else ()) or [""]
        self.outline.count_entries(len(self.rows) * len(stages))
        given = any(record["prior"] for rows in self.rows.values() for record in rows.values())
        return {name: self._weights(name, stages, given) for name in self.rows}

    def _weights(self, name: str, stages: list[str], given: bool) -> list[float]:
        rows, weights = self.rows[name], dict.fromkeys(stages, 0.0)
        rest = [stage for stage in stages if not stage or stage not in rows]
        count = len(stages) if "" in rows else len(rows)
        for stage, record in rows.items():
            covered = [stage] if stage else rest
            with record.at("prior"):
                if given and covered and not record["prior"]:
                    raise InputError(missing_prior(name))
                for each in covered:
                    weights[each] = self.roster.weight(record["prior"]) / len(covered) if given else 1 / count
        self._absent |= {(name, stage) for stage, weight in weights.items() if not weight}
        return list(weights.values())

    def stage_variable(self, diagnosis: Variable, weights: dict[str, list[float]]) -> Variable | None:
        if not self.stages or not self.stages.names:
            return None
        stage = self.outline.built_in(STAGE)
        self.outline.set_states(stage, list(self.stages.names))
        stage.parents = [diagnosis.key]
        stage.table.cells = {name: row if any(row) else [1.0] * len(row) for name, row in weights.items()}
        return stage

    def leave_unstaged(self, variables: Collection[Variable]) -> None:
        """A diagnosis whose only row names no stage has none: all its weight goes to the first."""
        stage = next((each for each in variables if each.key == STAGE), None)
        if self.stages and stage and stages_are_optional(stage, variables, self._in_grid):
            for name, weights in stage.table.cells.items():
                if isinstance(weights, list) and list(self.rows.get(name, ())) == [""]:
                    stage.table.cells[name] = [float(not place) for place in range(len(weights))]

    def columns(self) -> list[tuple[Variable, dict[tuple[str, str], str]]]:
        """Each finding, with its values settled, and its checked cells by diagnosis and stage."""
        records = {(name, stage): record for name, rows in self.rows.items() for stage, record in rows.items()}
        in_order = sorted(records.items(), key=lambda item: item[1].row.number)
        columns = [
            (variable, {key: Written(one_line(row.row.cells[position]), row, position) for key, row in in_order})
            for position, variable in self._findings()
        ]
        own = [(v, [cell for key, cell in cells.items() if key[0] != layout.BACKGROUND]) for v, cells in columns]

        def filled() -> set[str]:
            return {name for _variable, cells in columns for (name, _stage), cell in cells.items() if cell.text}

        before = filled()
        read_ticks(self.outline, own)
        self._note_headings(filled() - before)
        self._in_grid = {variable.key for variable, _cells in columns}
        blanks = []
        for variable, written in columns:
            settle_values(self.outline, variable, written.values(), frequencies=False)
            check_cells(self.outline, variable, written.values())
            if not self.outline.is_broader(variable.key):  # Its blanks take from its narrower findings.
                blanks += [cell for key, cell in written.items() if not cell.text and self._is_gap(*key, written)]
        note_blanks(self.outline, blanks)
        return [(variable, {key: cell.text for key, cell in written.items()}) for variable, written in columns]

    def _note_headings(self, names: set[str]) -> None:
        """Among ticks, an empty row is a diagnosis that shows nothing."""
        for name in sorted(names):
            notice = _("“{}” has nothing filled in, but was read as a diagnosis. If it is a heading, remove it.", name)
            self.outline.report.notices.append(notice)

    def _is_gap(self, name: str, stage: str, written: dict[tuple[str, str], Written]) -> bool:
        """Whether a blank leaves something unknown. The row for every stage and those for one fill each other."""
        if stage:
            return (name, stage) not in self._absent and not ((name, "") in written and written[name, ""].text)
        stages = self.stages.names if self.stages else {}
        return name != layout.BACKGROUND and not (stages and stages.keys() <= self.rows[name].keys())

    def _findings(self) -> list[tuple[int, Variable]]:
        findings, keys = [], self.outline.keys
        for position, name in enumerate(self.sheet.header):
            if fold(name) in layout.REMARKS and not keys.find(name):
                self.outline.report.notices.append(_("{}: the column “{}” was passed over.", self.sheet.name, name))
            elif fold(name) not in OWN_COLUMNS:
                # Two columns are two findings, however alike their names.
                key = keys.declare(name) if keys.find(name) in self.outline.defined else name
                variable = self.outline.variable(key)
                try:
                    self.outline.define(variable)
                    findings.append((position, variable))
                except InputError as error:
                    self.outline.report.add(self.sheet.place(self.sheet.header_row, position), error)
        return findings
