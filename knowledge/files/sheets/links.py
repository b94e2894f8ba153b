"""Links: a row for each pair of diagnosis and finding."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import PRESENT, Variable, row_key
from knowledge.core.tabular.sheet import one_line
from knowledge.files.sheets import layout
from knowledge.files.sheets.columns import check_cells, note_blanks, settle_values
from knowledge.files.sheets.diagnoses import Roster, is_background
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow, Written
from knowledge.files.sheets.ticks import read_ticks


class LinksSheet:
    def __init__(self, outline: BaseOutline, roster: Roster) -> None:
        self.outline, self.roster = outline, roster
        self.written: dict[str, dict[str, Written]] = defaultdict(dict)  # by finding, then diagnosis
        outline.report.read_rows("links", "diagnosis", self._read_row)

    def _read_row(self, record: SheetRow) -> None:
        name = layout.BACKGROUND if is_background(record) else self.roster.add(record)
        if name != layout.BACKGROUND:
            self.roster.note_prior(name, record)
        if record["stage"]:
            record.refuse("stage", _("Links have no stages. Use a grid, or remove the stage."))
        if record["finding"] or record["frequency"]:
            with record.at("finding"):
                cell = Written(one_line(record["frequency"]), record, record.columns["frequency"])
                earlier = self.written[self.outline.variable(record.name("finding")).key].setdefault(name, cell)
                if earlier.text != cell.text:
                    raise InputError(_("This pair is also in row {}. Keep one.", earlier.record.row.number))

    def columns(self) -> Iterator[tuple[Variable, dict[str, str]]]:
        """Each finding, with its values settled, and its checked cells by diagnosis."""
        blanks = []
        read_ticks(self.outline, [(self.outline.variables[key], own.values()) for key, own in self.written.items()])
        for key, written in self.written.items():
            variable = self.outline.variables[key]
            with next(iter(written.values())).record.at("finding"):
                self.outline.define(variable)
                settle_values(self.outline, variable, written.values(), frequencies=True)
                check_cells(self.outline, variable, written.values())
                blanks += [cell for name, cell in written.items() if not cell.text and name != layout.BACKGROUND]
            yield variable, {name: cell.text for name, cell in written.items()}
        note_blanks(self.outline, blanks)


def fill_sparse(variable: Variable, diagnosis: Variable, texts: Mapping[str, str]) -> None:
    variable.parents = [diagnosis.key]
    variable.table.kind, variable.table.background = "sparse", texts.get(layout.BACKGROUND, "")
    variable.table.cells = {name: text for name, text in texts.items() if name != layout.BACKGROUND}


def fill_noisy(variable: Variable, texts: Mapping[str, str]) -> None:
    variable.parents = [name for name in texts if name != layout.BACKGROUND]
    variable.table.kind, variable.table.background = "noisy", texts.get(layout.BACKGROUND, "")
    variable.table.cells = {row_key(name, PRESENT): texts[name] for name in variable.parents}
