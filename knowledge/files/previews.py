"""How a file was understood, for its author to check before it becomes a base."""

from collections.abc import Iterator, Mapping
from itertools import islice

from pydantic import BaseModel

from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Cell, Document, Variable
from knowledge.core.kinds import kind_of
from knowledge.core.measurements import offered, span_of
from knowledge.core.ranges import range_name

MOST_NAMED = 300  # diagnoses, and findings; the rest are counted
MOST_VALUES = 40
CELLS_SHOWN = 3  # of each finding
CELLS_LOOKED_AT = 50  # for ones that differ
SMALLEST_SHOWN = 0.005  # a share; the floor of a list is below it
LONGEST_SHOWN = 200

Typed = Mapping[tuple[str, str], str]  # by variable and cell, what the file said if it was something else


class SampleCell(BaseModel):
    row: str
    written: str = ""  # empty if it was blank
    read: str = ""  # empty if it is not known


class ReadFinding(BaseModel):
    name: str
    values: list[str]
    more_values: int = 0
    numeric: bool = False
    unit: str = ""
    samples: list[SampleCell] = []


class Understanding(BaseModel):
    diagnoses: list[str] = []
    diagnosis_count: int = 0
    findings: list[ReadFinding] = []
    finding_count: int = 0


def understanding_of(document: Document, typed: Typed) -> Understanding:
    diagnoses, variables = diagnoses_of(document), document.by_key()
    findings = [variable for variable in document.variables if variable.askable]
    shown = findings[:MOST_NAMED]
    parents = {parent for finding in shown for parent in finding.parents if parent in variables}
    names = {key: {state.key: state.name for state in variables[key].states} for key in parents}
    sole = document.sole_diagnosis

    def row_name(finding: Variable, row: str) -> str:
        parts = []
        for key, state in kind_of(finding).given(row).items():
            name = names.get(key, {}).get(state, state)
            plain = key not in variables or (variables[key] is sole and not variables[key].present)
            parts.append(name if plain else f"{variables[key].name}: {name}")
        return ", ".join(parts)

    def samples(finding: Variable) -> Iterator[SampleCell]:
        for row, cell in _first_cells(finding):
            written = typed.get((finding.key, cell), cell) if isinstance(cell, str) else _numbers(cell)
            yield SampleCell(row=row_name(finding, row), written=_cut(written), read=_read(cell, finding, document))

    return Understanding(
        diagnoses=[diagnosis.name for diagnosis in diagnoses[:MOST_NAMED]],
        diagnosis_count=len(diagnoses),
        findings=[_finding(finding, list(samples(finding))) for finding in shown],
        finding_count=len(findings),
    )


def understanding_lines(understood: Understanding) -> Iterator[str]:
    """The same for a terminal."""
    yield _("Diagnoses ({:,}): {}", understood.diagnosis_count, _some(understood.diagnoses, understood.diagnosis_count))
    yield _("Findings ({:,}):", understood.finding_count)
    for finding in understood.findings:
        number = (
            (_(" (a number, in {})", finding.unit) if finding.unit else _(" (a number)")) if finding.numeric else ""
        )
        yield f"  {finding.name}{number}: {_some(finding.values, len(finding.values) + finding.more_values)}"
        for cell in finding.samples:
            written = f"“{cell.written}”" if cell.written else _("a blank")
            yield "    " + _("{}: {} is read as {}", cell.row or _("Any case"), written, cell.read or _("not known"))
    if more := understood.finding_count - len(understood.findings):
        yield "  " + _("and {:,} more", more)


def _finding(variable: Variable, samples: list[SampleCell]) -> ReadFinding:
    values = []
    for state in offered(variable)[:MOST_VALUES]:
        unsaid = (state.low, state.high) != (None, None) and not any(map(str.isdigit, state.name))
        values.append(f"{state.name} ({range_name(state.low, state.high)})" if unsaid else state.name)
    more = len(offered(variable)) - len(values)
    if variable.measured and (span := span_of(variable)):
        values.insert(0, _("{low:g} to {high:g}", low=span[0], high=span[1]))
    return ReadFinding(
        name=variable.name,
        values=values,
        more_values=more,
        numeric=variable.numeric,
        unit=variable.unit,
        samples=samples,
    )


def _first_cells(variable: Variable) -> list[tuple[str, Cell]]:
    """The first that differ from each other, since a column may begin with many alike."""
    different: dict[str, tuple[str, Cell]] = {}
    for row, cell in islice(variable.table.cells.items(), CELLS_LOOKED_AT):
        different.setdefault(str(cell), (row, cell))
    return list(different.values())[:CELLS_SHOWN]


def _read(cell: Cell, variable: Variable, document: Document) -> str:
    if cells.is_range(cell, variable):
        return _("a range with soft edges")
    shares = cells.shares_of(cell, variable, document.settings.scale) or []
    named = zip(variable.states, shares, strict=False)
    shown = [(state, share) for state, share in named if share >= SMALLEST_SHOWN]
    shown = [(state, share) for state, share in shown if state is variable.present] or shown
    return _cut("; ".join(f"{state.name} ({_percentage(share)})" for state, share in shown))


def _percentage(share: float) -> str:
    return f"{100 * share:.3g}%" if 0.001 <= share <= 0.9994 else cells.percentage(share, 2)


def _numbers(weights: list[float]) -> str:
    return " ".join(f"{weight:.4g}" for weight in weights[:MOST_VALUES])


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}…"


def _some(names: list[str], count: int) -> str:
    return "; ".join(names) + (_("; and {:,} more", count - len(names)) if count > len(names) else "")
