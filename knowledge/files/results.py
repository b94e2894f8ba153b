"""The differential of each case in a table, as CSV."""

from collections.abc import Iterator, Mapping
from itertools import islice

import engine
from engine.arrays import Floats
from engine.arrays import top as highest
from engine.inference import posteriors_by_method
from engine.messages import message as _
from knowledge.core.cases import CaseRow
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.writing import csv_lines

HEADER = ("case", "rank", "variable", "state", "probability", "note")

# Cases are taken in chunks, so that memory does not grow with the file.
MAX_CHUNK = 1000
CHUNK_ENTRIES = 2_000_000


def result_lines(
    compiled: Compiled, cases: Iterator[CaseRow], top: int | None, slip: float | None, method: str
) -> Iterator[str]:
    """The header, then the text for one case at a time."""
    diagnoser = compiled.diagnoser(slip)
    posteriors_by_method(diagnoser, [{}], method)  # a method that does not suit the base is refused before any output
    yield from csv_lines([HEADER])
    # There can be millions of lines, so the parts that repeat are quoted once.
    names = [_cells(diagnosis.variable, diagnosis.state) for diagnosis in compiled.diagnoses]
    size = max(1, min(MAX_CHUNK, CHUNK_ENTRIES // (len(names) + len(compiled.findings))))
    while chunk := list(islice(cases, size)):
        posteriors = posteriors_by_method(diagnoser, [case.answers for case in chunk], method)
        for position, (case, row) in enumerate(zip(chunk, compiled.probabilities(posteriors), strict=True)):
            notes = case.notes + _result_notes(diagnoser, posteriors, position, case)
            start, end = _cells(case.id), _cells(" ".join(notes)) if notes else ""
            order = highest(row, top)
            ranked = enumerate(zip(order.tolist(), row[order].tolist(), strict=True), 1)
            yield "".join([f"{start},{rank},{names[i]},{p:#.10g},{end}\n" for rank, (i, p) in ranked])


def _cells(*texts: str) -> str:
    return next(csv_lines([texts])).removesuffix("\n")


def _result_notes(
    diagnoser: engine.Diagnoser, posteriors: Mapping[str, Floats], position: int, case: CaseRow
) -> list[str]:
    if not isinstance(posteriors, engine.Batch):
        explained = any(rows[position].any() for rows in posteriors.values())
        return [] if explained else [_("Conflict: this method rules out every diagnosis.")]
    notes = []
    if posteriors.conflicts[position]:
        findings = ", ".join(diagnoser.step(case.answers).conflict)
        notes.append(
            _("Conflict: the answers to {} cannot hold together, so these numbers allow for a slip.", findings)
        )
    if posteriors.approximate[position]:
        notes.append(_("These numbers are approximate: exact inference would take too long."))
    return notes
