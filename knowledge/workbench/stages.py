"""Stages. One hidden variable lists them all, and a diagnosis has those to which its row gives any weight.

A diagnosis with a single stage is shown as having none.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from statistics import fmean

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.descriptions import Descriptions
from knowledge.core.document import STAGE, Document, Scale, Skeleton, State, Variable
from knowledge.core.kinds import kind_of
from knowledge.core.names import fold
from knowledge.workbench import states, structure
from knowledge.workbench.shape import cell_for, children_of, free_name, stage_of, state_in

Weights = dict[str, float]  # of the stages that one diagnosis has, by key


def stages_of(stage: Variable, diagnosis: str, scale: Scale) -> list[State]:
    weights = _weights(stage, diagnosis, scale)
    return [state for state in stage.states if state.key in weights]


def stages_by_diagnosis(document: Skeleton) -> dict[str, list[State]]:
    """Empty for a base without stages, and for one whose stages are learned subtypes."""
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if not (diagnosis and stage and stage.parents == [diagnosis.key]) or document.settings.subtypes:
        return {}
    return {key: stages_of(stage, key, document.settings.scale) for key in diagnosis.state_keys}


def _weights(stage: Variable, diagnosis: str, scale: Scale) -> Weights:
    shares = cells.shares_of(cell_for(stage.table, [diagnosis] if stage.parents else []) or "", stage, scale)
    every = zip(stage.state_keys, shares or [1.0] * len(stage.states), strict=True)
    return {key: share for key, share in every if share}


def add_stages(document: Document, names: Sequence[str], only: str = "") -> None:
    """Give stages to every diagnosis, or `only` to one. Each starts as a copy of the last that the diagnosis has."""
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if not diagnosis or (not stage and STAGE in document.by_key()):
        raise InputError(_("Stages need a base with one diagnosis at a time, and nothing else named “stage”."))
    if not names:
        raise InputError(_("Name the stages, such as: early, late."))
    chosen = [state_in(diagnosis, only).key] if only else diagnosis.state_keys
    begun = stage is not None and len(stage.states) == 1  # its one stage was named for all, and stays
    stage = stage or _first_stage(document, diagnosis, names[0])
    rows = _rows(document, diagnosis, stage)
    if only and len(rows[only]) == 1 and len(names) == 1 and not begun:
        raise InputError(_("Name at least two stages, such as: early, late."))
    keys = [_stage_named(document, stage, name).key for name in names]
    for key in chosen:
        own = rows[key]
        if only and len(own) > 1 and own.keys() >= set(keys):
            raise InputError(_("It has that stage already. Choose another name."))
        _copy_cells(document, stage, key, [*own][-1], [each for each in keys if each not in own])
        unstaged = len(own) == 1 and len(names) > 1 and not begun
        rows[key] = dict.fromkeys(keys, fmean(own.values())) | ({} if unstaged else own)
    _write_rows(stage, rows)


def remove_stage(document: Document, key: str, only: str = "") -> None:
    """Take a stage from every diagnosis, or `only` from one. A diagnosis that had no other keeps its frequencies."""
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if not (diagnosis and stage):
        raise InputError(_("The draft no longer has stages. Reload the page."))
    others = [each.key for each in stage.states if each is not state_in(stage, key)]
    if not others:
        structure.remove_variable(document, stage.key)
        return
    rows = _rows(document, diagnosis, stage)
    for each in [state_in(diagnosis, only).key] if only else diagnosis.state_keys:
        if list(rows[each]) == [key]:
            _copy_cells(document, stage, each, key, others[:1])
        rows[each] = {other: weight for other, weight in rows[each].items() if other != key} or {others[0]: 1.0}
    if all(key not in own for own in rows.values()):
        states.remove_state(document, stage, key)
    _write_rows(stage, rows)


def leave_unstaged(document: Skeleton, added: Sequence[State]) -> None:
    """Where only some diagnoses have stages, new ones have none."""
    stage, scale = stage_of(document), document.settings.scale
    if stage and any(len(_weights(stage, row, scale)) < len(stage.states) for row in stage.table.cells):
        for state in added if stage.parents else ():
            stage.table.cells[state.key] = [float(each is stage.states[0]) for each in stage.states]


def blanks_in(variable: Variable, variables: Mapping[str, Variable], scale: Scale) -> tuple[int, int]:
    """As `TableKind.blanks`, without the stages that a diagnosis does not have or the follow-ups that it closes."""
    stage, parents = variables.get(STAGE), variable.parents
    if variable.table.kind != "full" or not parents or parents[0] not in variables:
        return kind_of(variable).blanks(variables)
    keys = variables[parents[0]].state_keys
    if stage and stage.table.cells and stage.parents and parents == [*stage.parents, STAGE]:
        rows = [[key, own] for key in keys for own in _weights(stage, key, scale)]
    elif variable.ask_if and parents[1:] in ([], [STAGE] if stage else []):
        rows = [list(row) for row in product(*(variables[parent].state_keys for parent in parents))]
    else:
        return kind_of(variable).blanks(variables)
    blank = [row[0] for row in rows if cells.is_blank(cell_for(variable.table, row) or "")]
    closed = 0
    # The openers of a draft may be gone, run in a circle, or have cells that cannot be read. Other checks say so.
    with suppress(KeyError, RecursionError, InputError):
        descriptions = Descriptions(variables, scale)
        closed = sum(not descriptions.applies(variable, parents[0], key) for key in blank)
    return len(blank) - closed, len(rows) - closed


def _first_stage(document: Document, diagnosis: Variable, name: str) -> Variable:
    findings = [child for child in children_of(document, diagnosis.key) if not kind_of(child).causal]
    stage = Variable(key=STAGE, role="hidden", states=[State(key=free_name(name, []))], parents=[diagnosis.key])
    document.variables.insert(document.variables.index(diagnosis) + 1, stage)
    for finding in findings:
        structure.add_parent(document, finding, STAGE)
    return stage


def _stage_named(document: Document, stage: Variable, name: str) -> State:
    known = next((state for state in stage.states if fold(state.name) == fold(name)), None)
    return known or states.add_state(document, stage, name)


def _rows(document: Document, diagnosis: Variable, stage: Variable) -> dict[str, Weights]:
    structure.set_parents(document, stage, [diagnosis.key])
    return {key: _weights(stage, key, document.settings.scale) for key in diagnosis.state_keys}


def _write_rows(stage: Variable, rows: Mapping[str, Weights]) -> None:
    weights = {key: [own.get(each, 0.0) for each in stage.state_keys] for key, own in rows.items()}
    even = all(len(set(row)) == 1 for row in weights.values())
    stage.table.cells = {} if even else {**weights}


def _copy_cells(document: Document, stage: Variable, diagnosis: str, source: str, targets: Sequence[str]) -> None:
    """Within one diagnosis's rows, the target stages get what the source has, and lose what they had."""
    owner = stage.parents[0]
    for child in children_of(document, stage.key):
        kind, written = kind_of(child), child.table.cells
        own = {row: given for row in written if (given := kind.given(row)).get(owner) == diagnosis}
        copies = {
            kind.row(given | {stage.key: target}): written[row]
            for row, given in own.items()
            if given.get(stage.key) == source
            for target in targets
        }
        stale = {row for row, given in own.items() if given.get(stage.key) in targets}
        child.table.cells = {row: cell for row, cell in written.items() if row not in stale} | copies
