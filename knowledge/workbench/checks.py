"""What is wrong with a draft, or worth a second look, in plain words."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from engine import InputError
from engine.inference import too_wide
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, Variable, row_parts

LISTED = 20
# Diagnoses look alike when no answer's probability differs by more than this. Two words of the scale always do,
# except "rarely" and "never".
ALIKE = 0.05
NO_EFFECT = 1e-4
NEVER = 0.0015  # a little over the scale's "never"


class Item(BaseModel):
    text: str
    variable: str = ""  # the key of the variable whose page mends it


class Check(BaseModel):
    name: str
    level: Literal["error", "warning"]  # an error stops publishing
    title: str
    advice: str
    items: list[Item] = []
    more: int = 0


def run_checks(document: Document) -> tuple[list[Check], Compiled | None]:
    """The checks that fail, errors first, and the compiled draft if it runs."""
    errors = [*_too_little(document), *_broken_gates(document)]
    compiled = None
    if not errors:
        try:
            compiled = Compiled(document)
            compiled.diagnoser()
        except InputError as error:
            compiled, items = None, [Item(text=problem) for problem in error.problems]
            errors += _failed("unreadable", _("Some of it cannot be used"), _("Correct these."), items, "error")
    warnings = [*_blanks(document), *_ranges(document), *_unclassed(document)]
    if compiled:
        warnings += [*_lookalikes(compiled), *_unhelpful(compiled), *_unopened(compiled), *_width(compiled)]
    return errors + warnings, compiled


def refuse_errors(document: Document) -> None:
    """Refuse a draft that would compile and still be of no use."""
    errors = [*_too_little(document), *_broken_gates(document)]
    if errors:
        raise InputError(*(f"{check.title}. {check.advice}" for check in errors))


def _failed(
    name: str, title: str, advice: str, found: Iterable[Item], level: Literal["error", "warning"] = "warning"
) -> Iterator[Check]:
    if items := list(found):
        more = max(len(items) - LISTED, 0)
        yield Check(name=name, level=level, title=title, advice=advice, items=items[:LISTED], more=more)


def _too_little(document: Document) -> Iterator[Check]:
    if len(diagnoses_of(document)) < 2:
        advice = _("Add at least two on the Diagnoses tab.")
        yield Check(name="diagnoses", level="error", title=_("There are too few diagnoses"), advice=advice)
    if not document.with_role("finding"):
        advice = _("Add at least one finding on the Findings tab.")
        yield Check(name="findings", level="error", title=_("There is nothing to ask"), advice=advice)


def _broken_gates(document: Document) -> Iterator[Check]:
    variables = document.by_key()
    items = (
        Item(text=f"{variable.name}: {problem}", variable=variable.key)
        for variable in document.variables
        if variable.askable and (problem := gate_problem(variable, variables))
    )
    advice = _("Change or clear their “ask if”.")
    return _failed("gates", _("Follow-ups that can never be asked"), advice, items, "error")


def gate_problem(variable: Variable, variables: dict[str, Variable]) -> str:
    if not variable.ask_if:
        return ""
    gate = variables.get(variable.ask_if.finding)
    if not gate or not gate.askable:
        return _("it waits for a question that is never asked.")
    if not variable.ask_if.values or not set(variable.ask_if.values) <= {state.key for state in gate.states}:
        return _("it waits for an answer that “{gate}” does not have.", gate=gate.name)
    seen = set()
    while gate and gate.key not in seen and gate is not variable:
        seen.add(gate.key)
        gate = variables.get(gate.ask_if.finding) if gate.ask_if else None
    return _("it waits for a question that waits for it.") if gate is variable else ""


def blank_count(variable: Variable, variables: dict[str, Variable]) -> tuple[int, int]:
    """How many of the answers that a variable's table asks of the expert are blank, and how many it asks."""
    table = variable.table
    filled = [row_parts(row) for row, cell in table.cells.items() if not cells.is_blank(cell)]
    if table.kind == "explained":
        return int(cells.is_blank(table.explained)), 1
    if table.kind == "noisy":
        return len(set(variable.parents) - {parts[0] for parts in filled}), len(variable.parents)
    if table.kind == "sparse":
        return len(table.cells) - len(filled), len(table.cells)
    sizes = [len(variables[parent].states) for parent in variable.parents if parent in variables]
    shared = {tuple(parts[:-1]) for parts in filled if sizes and not parts[-1]}
    covered = sum(tuple(parts[:-1]) not in shared for parts in filled) + len(shared) * math.prod(sizes[-1:])
    return max(math.prod(sizes) - covered, 0), math.prod(sizes)


def _blanks(document: Document) -> Iterator[Check]:
    variables, items = document.by_key(), []
    # Left blank, a list of diagnoses or stages is simply equally likely. A cause of its own would be 50% likely.
    several = len(document.with_role("diagnosis")) > 1
    for variable in document.variables:
        blank, total = blank_count(variable, variables)
        if blank and (variable.role == "finding" or (several and variable.role == "diagnosis")):
            text = _("{name}: {blank} of {total}", name=variable.name, blank=blank, total=total)
            items.append(Item(text=text, variable=variable.key))
    advice = _("A blank counts as “not known” and takes the average of the others, which makes results vaguer.")
    return _failed("blanks", _("Blank cells"), advice, items)


def _ranges(document: Document) -> Iterator[Check]:
    items = []
    for variable in document.variables:
        ranges = sorted(
            (-math.inf if state.low is None else state.low, math.inf if state.high is None else state.high)
            for state in variable.states
            if state.low is not None or state.high is not None
        )
        if any(end != start for (_low, end), (start, _high) in pairwise(ranges)):
            items.append(Item(text=variable.name, variable=variable.key))
    advice = _("Let each range start where the one before it ends, so that every number has one value.")
    return _failed("ranges", _("Number ranges with a gap or an overlap"), advice, items)


def _unclassed(document: Document) -> Iterator[Check]:
    if not (utilities := document.settings.utilities):
        return iter(())
    classed = {member for group in utilities.classes for member in group.members}
    items = (Item(text=diagnosis.name) for diagnosis in diagnoses_of(document) if diagnosis.key not in classed)
    advice = _("Put each in a class on the Utilities tab, or the advice on treatment cannot weigh it.")
    return _failed("classes", _("Diagnoses without a treatment class"), advice, items)


def _lookalikes(compiled: Compiled) -> Iterator[Check]:
    from engine.analysis import lookalikes

    hypotheses = [(diagnosis.variable, diagnosis.state) for diagnosis in compiled.diagnoses]
    items = []
    for group in lookalikes(compiled.diagnoser(), hypotheses, ALIKE):
        names = ", ".join(compiled.diagnoses[member].name for member in group[:5])
        rest = _(" and {count} more", count=len(group) - 5) if len(group) > 5 else ""
        items.append(Item(text=names + rest))
    advice = _("Every answer is about as common in one as in the other. Add a finding on which they differ.")
    return _failed("lookalikes", _("Diagnoses that no question tells apart"), advice, items)


def _unhelpful(compiled: Compiled) -> Iterator[Check]:
    from engine.analysis import unconnected

    idle = set(unconnected(compiled.network, compiled.diagnosis_variables, NO_EFFECT))
    opening = {
        key for finding in compiled.findings.values() if finding.key not in idle for key in _gates(compiled, finding)
    }
    idle -= opening
    items = (Item(text=each.name, variable=key) for key, each in compiled.findings.items() if key in idle)
    advice = _("Their answers are equally common whatever the diagnosis. Say where they differ, or remove them.")
    return _failed("unhelpful", _("Questions that never help"), advice, items)


def _gates(compiled: Compiled, finding: Variable) -> Iterator[str]:
    while finding.ask_if:
        finding = compiled.findings[finding.ask_if.finding]
        yield finding.key


def _unopened(compiled: Compiled) -> Iterator[Check]:
    from engine.analysis import highest_chance

    items = []
    for key, finding in compiled.findings.items():
        if (gate := finding.ask_if) and highest_chance(compiled.network[gate.finding], gate.values) <= NEVER * len(
            gate.values
        ):
            items.append(Item(text=f"{finding.name} ({compiled.findings[gate.finding].name})", variable=key))
    advice = _("Each waits for an answer, to the question in brackets, that no diagnosis gives.")
    return _failed("unopened", _("Follow-ups that are never reached"), advice, items)


def _width(compiled: Compiled) -> Iterator[Check]:
    if not too_wide(compiled.network, compiled.diagnosis_variables):
        return iter(())
    tangled = sorted(compiled.document.variables, key=lambda variable: -len(variable.parents))[:5]
    advice = _("Results will be approximate, and will say so. Removing links helps most where there are many, as here.")
    items = (Item(text=variable.name, variable=variable.key) for variable in tangled)
    return _failed("width", _("The network is too large to run exactly"), advice, items)
