"""From named sheets to a document."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from engine import InputError
from engine.messages import message as _
from engine.model import topological_order
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, Picture, Variable
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Row, Sheet, sheet_from
from knowledge.files.sheets import layout, links, settings
from knowledge.files.sheets.diagnoses import Roster
from knowledge.files.sheets.general import read_tables
from knowledge.files.sheets.grid import Grid, fill_from_grid
from knowledge.files.sheets.henrion import divide_leaks_out
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import ReadingLog, SheetRow, Spellings

NO_DIGEST = "0" * 64


class Placed(NamedTuple):
    """A row of the pictures sheet, waiting for its file."""

    file: str
    place: str
    picture: Picture
    holder: list[Picture]


class Read(NamedTuple):
    document: Document
    notices: list[str]
    pictures: list[Placed]


def layout_of(sheet: Sheet) -> str:
    """Which sheet a lone table is."""
    header = set(map(fold, sheet.header))
    return "links" if "finding" in header and ("frequency" in header or len(header) <= 4) else "grid"


def document_from_rows(sheets: Mapping[str, Iterable[Sequence[str]]], *, several: bool = False) -> Document:
    named = {name: sheet_from(name, (Row(n, list(r)) for n, r in enumerate(rows, 1))) for name, rows in sheets.items()}
    return read_sheets(named, several=several).document


def read_sheets(sheets: Mapping[str, Sheet], *, several: bool = False) -> Read:
    """`sheets` is keyed by the names in `layout.SHEETS`. Raises every problem at once."""
    report = ReadingLog()
    about = settings.About(report, sheets.get("about"))
    about.settings.scale = settings.read_scale(report, sheets.get("scale"))
    outline = BaseOutline(report, sheets, about.settings, several or about.several)
    _read_cells(outline, sheets)
    document = Document(settings=about.settings, variables=outline.finish())
    settings.read_groups(outline, sheets.get("groups"))
    settings.read_observers(outline, sheets.get("observers"))
    if "utilities" in sheets:
        settings.read_utilities(report, sheets["utilities"], document, about.utilities)
    pictures = _read_pictures(outline, document, sheets.get("pictures"))
    report.raise_problems()
    topological_order({variable.key: tuple(variable.parents) for variable in document.variables})
    if not document.with_role("diagnosis"):
        raise InputError(_("The sheets name no diagnosis. Add a row for each under the column names."))
    if about.henrion:
        divide_leaks_out(document, report)
    if outline.several and "slip" not in about.given:
        document.settings.slip = 0.0
    return Read(document, report.notices, pictures)


def _read_cells(outline: BaseOutline, sheets: Mapping[str, Sheet]) -> None:
    roster = Roster(outline)
    grid = Grid(outline, roster, sheets["grid"]) if "grid" in sheets else None
    pairs = links.LinksSheet(outline, roster, sheets.get("links"))
    if not roster.first:
        outline.report.raise_problems()  # all that would follow is that no other sheet matches
    elif outline.several:
        _several_causes(roster, grid, pairs)
    else:
        _one_diagnosis(roster, grid, pairs)
    roster.check_described()
    outline.report.note_lookalikes(roster.first)
    outline.report.note_lookalikes(pairs.written)
    read_tables(outline, sheets.get("tables"))
    for key, record in outline.described.items():
        if record["order"]:
            with record.at("order"):
                _set_order(outline, outline.variables[key], record["order"])


def _several_causes(roster: Roster, grid: Grid | None, pairs: links.LinksSheet) -> None:
    roster.causes()
    for variable, cells in grid.columns() if grid else ():
        links.fill_noisy(variable, {name: text for (name, _), text in cells.items()})
    for variable, texts in pairs.columns():
        links.fill_noisy(variable, texts)


def _one_diagnosis(roster: Roster, grid: Grid | None, pairs: links.LinksSheet) -> None:
    by_stage = grid.stage_weights() if grid else {}
    roster.require_priors(list(roster.first))
    weights = {name: float(f"{sum(row):.15g}") for name, row in by_stage.items()}
    diagnosis = roster.one_variable(weights | {name: roster.weight(text) for name, text in roster.priors.items()})
    if grid:
        stage = grid.stage_variable(diagnosis, by_stage)
        for variable, cells in grid.columns():
            fill_from_grid(variable, [diagnosis, stage] if stage else [diagnosis], cells)
    for variable, texts in pairs.columns():
        links.fill_sparse(variable, diagnosis, texts)


def _set_order(outline: BaseOutline, variable: Variable, text: str) -> None:
    variable.table.order = [outline.state(variable, name) for name in layout.names_in(text)]
    if sorted(variable.table.order) != sorted(variable.state_keys):
        raise InputError(_("List every value once, from the weakest to the strongest."))


def _read_pictures(outline: BaseOutline, document: Document, sheet: Sheet | None) -> list[Placed]:
    if sheet is None:
        return []
    states = {(variable.key, state.key): state for variable in document.variables for state in variable.states}
    diagnoses = {each.key: states[each.variable, each.state].pictures for each in diagnoses_of(document)}
    names, placed = Spellings(diagnoses), []

    def holder(record: SheetRow) -> list[Picture]:
        if record["diagnosis"]:
            return diagnoses[names.known(record["diagnosis"], _("diagnosis of this base"))]
        if not record["finding"] and not record["value"]:
            return document.settings.pictures
        variable = outline.known(record.name("finding"))
        if record["value"] and variable.key in outline.defined:
            return states[variable.key, outline.state(variable, record["value"])].pictures
        return variable.pictures

    for record in outline.report.records(sheet, ["file"], ["finding", "value", "diagnosis", *layout.PICTURES]):
        record.fill(picture := Picture(digest=NO_DIGEST), layout.PICTURES)
        with record.at("file"):
            placed.append(Placed(record.name("file"), record.place("file"), picture, holder(record)))
    return placed
