"""The differential of each case in a table, as CSV."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from engine.arrays import top as highest
from engine.messages import message as _
from knowledge.core.caseset import AnsweredCase, diagnosed
from knowledge.core.compiled import Compiled
from knowledge.core.italics import plain_text
from knowledge.core.rolling_up import rolled_up
from knowledge.core.tabular.writing import csv_lines

HEADER = ("case", "rank", "variable", "state", "probability", "note")
BROADER = "broader"  # in place of a variable

# Cases are taken in chunks, so that memory does not grow with the file.
MAX_CHUNK = 1000
CHUNK_ENTRIES = 2_000_000


def result_lines(
    compiled: Compiled,
    cases: Iterator[AnsweredCase],
    top: int | None,
    slip: float | None,
    method: str,
    broader: bool = False,
    named: bool = False,
) -> Iterator[str]:
    """The header, then the text for one case at a time. With `broader`, its broader diagnoses follow its own.

    If `named`, a last column has each diagnosis's name.
    """
    diagnosed(compiled, [{}], (), slip, method)  # a method that does not suit the base is refused before any output
    yield from csv_lines([(*HEADER, "name") if named else HEADER])
    # There can be millions of lines, so the parts that repeat are quoted once.
    names = [_cells(diagnosis.variable, diagnosis.state) for diagnosis in compiled.diagnoses]
    endings = {
        key: f",{_cells(plain_text(compiled.named(key).name))}\n" if named else "\n"
        for key in (*compiled.positions, *compiled.categories)
    }
    ends = [endings[diagnosis.key] for diagnosis in compiled.diagnoses]
    size = max(1, min(MAX_CHUNK, CHUNK_ENTRIES // (len(names) + len(compiled.findings))))
    while chunk := list(islice(cases, size)):
        answers, groups, openings = zip(*((case.answers, case.group, case.opening) for case in chunk), strict=True)
        result = diagnosed(compiled, answers, groups, slip, method, openings)
        for position, (case, row) in enumerate(zip(chunk, result.probabilities, strict=True)):
            notes = list(case.notes)
            if compiled.settings.profiles and not compiled.diagnoser(slip).anything_abnormal(case.answers):
                notes.append(_("No term is present, so this ranking says next to nothing of the patient."))
            if result.conflicts[position]:
                findings = ", ".join(compiled.diagnoser(slip, case.group).step(case.answers).conflict)
                notes.append(
                    _("Conflict: the answers to {} cannot hold together, so these numbers allow for a slip.", findings)
                )
            if result.approximate[position]:
                notes.append(_("These numbers are approximate: exact inference would take too long."))
            if method != "bayes" and not row.any():
                notes.append(_("Conflict: this method rules out every diagnosis."))
            start, end = _cells(case.id), _cells(" ".join(notes)) if notes else ""
            order = highest(row, top)
            ranked = enumerate(zip(order.tolist(), row[order].tolist(), strict=True), 1)
            yield "".join([f"{start},{rank},{names[i]},{p:#.10g},{end}{ends[i]}" for rank, (i, p) in ranked])
            if broader:
                step = partial(compiled.diagnoser(slip, case.group).step, case.answers)
                for rank, each in enumerate(rolled_up(compiled, row, step)[:top], 1):
                    ending = end + endings[each.key]
                    yield f"{start},{rank},{_cells(BROADER, each.key)},{each.probability:#.10g},{ending}"


def _cells(*texts: str) -> str:
    return next(csv_lines([texts])).removesuffix("\n")
