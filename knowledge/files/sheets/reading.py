"""From named sheets to a document."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine import InputError, NoisyMax, from_henrion
from engine.messages import message as _
from engine.model import topological_order
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import NO, Document, Picture, Variable, row_key
from knowledge.core.tables import network_of, table_from
from knowledge.core.tabular.sheet import Row, Sheet, sheet_from
from knowledge.files.sheets import layout, links, settings
from knowledge.files.sheets.arrangements import rearrange
from knowledge.files.sheets.columns import note_misspelt
from knowledge.files.sheets.diagnoses import Roster
from knowledge.files.sheets.general import read_tables
from knowledge.files.sheets.grid import Grid
from knowledge.files.sheets.hierarchies import define_bare_findings, read_hierarchies
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import ReadingLog, SheetRow, Spellings
from knowledge.files.sheets.translated_names import read_translations
from knowledge.files.sheets.translations import column_and_tag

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
    typed: Mapping[tuple[str, str], str] = {}  # by variable and cell, what the file said if it was something else
    attached: Mapping[str, Callable[[], bytes]] = {}  # by name, the files of the pictures that a key found for itself


def layout_of(sheet: Sheet) -> str:
    """Which sheet a lone table is."""
    header = {column_and_tag(name)[0] for name in sheet.header}
    paired = "frequency" in header or (len(header) <= 4 and "diagnosis" in header)
    return "links" if "finding" in header and paired else "grid"


def document_from_rows(sheets: Mapping[str, Iterable[Sequence[str]]], *, several: bool = False) -> Document:
    named = {name: sheet_from(name, (Row(n, list(r)) for n, r in enumerate(rows, 1))) for name, rows in sheets.items()}
    return read_sheets(named, several=several).document


def read_sheets(sheets: Mapping[str, Sheet], *, several: bool = False) -> Read:
    """`sheets` is keyed by the names in `layout.SHEETS`. Raises every problem at once."""
    report = ReadingLog(dict(sheets))
    about = settings.About(report)
    about.settings.scale = settings.read_scale(report)
    outline = BaseOutline(report, about.settings, several or about.several)
    grid = _read_cells(outline)
    document = Document(settings=about.settings, variables=outline.finish())
    if grid:
        grid.leave_unstaged(document.variables)
    read_hierarchies(outline, document)
    settings.read_groups(outline)
    settings.read_observers(outline)
    settings.read_volunteered(outline, document)
    if "utilities" in sheets:
        settings.read_utilities(report, document, about.utilities)
    pictures = _read_pictures(outline, document) if "pictures" in sheets else []
    report.raise_problems()
    read_translations(outline, document)
    report.raise_problems()
    topological_order({variable.key: tuple(variable.parents) for variable in document.variables})
    if not document.with_role("diagnosis"):
        raise InputError(_("The sheets name no diagnosis. Add a row for each under the column names."))
    if about.henrion:
        _divide_leaks_out(document, report)
    if outline.several and "slip" not in about.given:
        document.settings.slip = 0.0
    return Read(document, report.notices, pictures, report.typed)


def _read_cells(outline: BaseOutline) -> Grid | None:
    rearrange(outline)
    roster, sheets = Roster(outline), outline.report.sheets
    grid = Grid(outline, roster, sheets["grid"]) if "grid" in sheets else None
    pairs = links.LinksSheet(outline, roster)
    if not roster.first:
        outline.report.raise_problems()  # all that would follow is that no other sheet matches
    elif outline.several:
        _several_causes(roster, grid, pairs)
    else:
        _one_diagnosis(roster, grid, pairs)
    outline.undiagnosed = roster.undiagnosed()
    outline.report.note_lookalikes(roster.first)
    outline.report.note_lookalikes(pairs.written)
    note_misspelt(outline.report, {key: list(cells.values()) for key, cells in pairs.written.items()}, "finding")
    read_tables(outline)
    define_bare_findings(outline)
    for key, record in outline.described.items():
        if record["order"]:
            with record.at("order"):
                _set_order(outline, outline.variables[key], record["order"])
    return grid


def _several_causes(roster: Roster, grid: Grid | None, pairs: links.LinksSheet) -> None:
    roster.define_causes()
    for variable, cells in grid.columns() if grid else ():
        # A cause that was left without a tick does nothing, and needs no link.
        unticked = roster.outline.report.typed.get((variable.key, NO)) == ""
        links.fill_noisy(variable, {name: text for (name, _), text in cells.items() if not unticked or text != NO})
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
            variable.parents = parents = [diagnosis.key, stage.key] if stage else [diagnosis.key]
            variable.table.cells = {row_key(*key[: len(parents)]): text for key, text in cells.items() if text}
    for variable, texts in pairs.columns():
        links.fill_sparse(variable, diagnosis, texts)


def _set_order(outline: BaseOutline, variable: Variable, text: str) -> None:
    variable.table.order = [outline.state(variable, name) for name in layout.names_in(text)]
    if sorted(variable.table.order) != sorted(variable.state_keys):
        raise InputError(_("List every value once, from the weakest to the strongest."))


def _read_pictures(outline: BaseOutline, document: Document) -> list[Placed]:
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

    for record in outline.report.records("pictures"):
        record.fill(picture := Picture(digest=NO_DIGEST), layout.PICTURES)
        with record.at("file"):
            placed.append(Placed(record.name("file"), record.place("file"), picture, holder(record)))
    return placed


def _divide_leaks_out(document: Document, report: ReadingLog) -> None:
    """For sheets whose noisy strengths are Henrion's, as counted from cases. A base always holds Díez's."""
    network = network_of(document)
    for variable in document.variables:
        if isinstance(table := network[variable.key].table, NoisyMax):
            # A state with no cell, or with a 0, is harmless: beside it only the leak acts.
            alone = [np.where(rows[:, [table.order[0]]] == 1, table.leak, rows) for rows in table.strengths]
            try:
                converted = replace(network[variable.key], table=from_henrion(alone, table.leak, table.order))
            except InputError as error:
                report.add(f"“{variable.key}”", error)
            else:
                variable.table.cells = table_from(converted, network).cells
    report.raise_problems()
    report.notices.append(_("Henrion's strengths were converted to Díez's, which leave the background out."))
