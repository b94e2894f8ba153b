"""Sheets whose noisy strengths are Henrion's, as counted from cases. A base always holds Díez's."""

from dataclasses import replace

import numpy as np

import engine
from engine.messages import message as _
from knowledge.core.document import Document
from knowledge.core.tables import network_of, table_from
from knowledge.files.sheets.report import ReadingLog


def divide_leaks_out(document: Document, report: ReadingLog) -> None:
    network = network_of(document)
    for variable in document.variables:
        written = network[variable.key]
        if isinstance(written.table, engine.NoisyMax):
            try:
                converted = replace(written, table=_converted(written.table))
            except engine.InputError as error:
                report.add(f"“{variable.key}”", error)
            else:
                variable.table.cells = table_from(converted, network).cells
    report.raise_problems()
    report.notices.append(_("Henrion's strengths were converted to Díez's, which leave the background out."))


def _converted(table: engine.NoisyMax) -> engine.NoisyMax:
    """A state with no cell, or with a 0, is harmless: beside it only the leak acts."""
    alone = [np.where(rows[:, [table.order[0]]] == 1, table.leak, rows) for rows in table.strengths]
    return engine.from_henrion(alone, table.leak, table.order)
