"""Giving each disorder a variable of its own, so that several can be present (Oniśko et al. 2001)."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

import engine
from engine import InputError
from engine.arrays import Floats
from engine.messages import message as _
from engine.model import each_alone, noisy_max_through, over_stages
from knowledge.core import cells
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import (
    ABSENT,
    PRESENT,
    Cell,
    Document,
    Scale,
    Skeleton,
    Table,
    Variable,
    cause_states,
    row_key,
)
from knowledge.core.hierarchies import inherited, relations_of
from knowledge.core.italics import as_written
from knowledge.core.keys import free_key
from knowledge.core.kinds import abnormal, grades, kind_of, resting_state
from knowledge.core.tables import network_of, table_from
from knowledge.core.translations import take_over
from knowledge.workbench import broader, states, volunteered
from knowledge.workbench.reversals import one_at_random, reversals
from knowledge.workbench.shape import stage_of

# A disorder that changes a finding by less than this gets no link to it, and a row that changes less keeps its words.
WEAKEST_LINK = 0.002
# What a finding does when no disorder is present, if the base never said.
UNCAUSED = 0.001
MOST_COMBINED = 8  # disorders in a table with a row for each combination of them
NEW_VALUE = " "  # in place of a key, which is never blank: none of the values is the normal one


class _Split(NamedTuple):
    network: engine.Network  # as it was
    scale: Scale
    diagnosis: Variable
    stage: Variable | None
    disorders: dict[int, Variable]  # by the position of their old state


def affected(document: Skeleton) -> list[Variable]:
    """The variables whose tables a split rewrites."""
    gone = {each.key for each in (document.sole_diagnosis, stage_of(document)) if each}
    return [each for each in document.variables if each.key not in gone and gone.intersection(each.parents)]


def without_normal(document: Skeleton) -> list[Variable]:
    """Those of which the expert must first say what they show when there is no disease."""
    return [each for each in affected(document) if abnormal(each).all()]


def split_diagnoses(document: Document, normal: Mapping[str, str]) -> None:
    """`normal` gives each variable that has no normal value the key of one, or NEW_VALUE.

    Each disorder keeps its prior and its risk factors. Each finding becomes a noisy-MAX table that gives, under one
    disorder alone, what it gave before. Stages are averaged out, and a healthy state becomes the leak.
    """
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    if not diagnosis or sum(not state.normal for state in diagnosis.states) < 2:
        raise InputError(_("Only a base with one diagnosis at a time, and at least two disorders, can be split."))
    for variable in without_normal(document):
        _mark_normal(document, variable, normal.get(variable.key, ""))
    written, variables = network_of(document), document.by_key()
    # The blanks of a broader finding stand for what it inherits, and not for the average of its other cells.
    filled = inherited(document, written, relations_of(document, written))
    network = written.replacing(each for each in filled if each.parents == written[each.name].parents)
    split = _Split(network, document.settings.scale, diagnosis, stage, _disorders(document, diagnosis, network))
    gone = {diagnosis.key, *([stage.key] if stage else [])}
    for child in affected(document):
        if broader.only_inherits(document, child):
            child.parents, child.table = [], Table(kind="noisy")
        else:
            _as_noisy_max(child, [variables[key] for key in child.parents if key not in gone], split)
    document.variables = [*split.disorders.values(), *(each for each in document.variables if each.key not in gone)]
    document.settings.slip, document.settings.temperature, document.settings.overlap = 0.0, 1.0, 0.0
    document.settings.subtypes, document.settings.fit_threshold = False, None
    volunteered.forget_diagnoses(document, set(diagnosis.state_keys))  # the overall rates still choose the cards


def _mark_normal(document: Document, variable: Variable, key: str) -> None:
    if not key:
        raise InputError(_("Say which value of “{}” is seen when there is no disease.", variable.name))
    if key == NEW_VALUE:
        key = states.add_state(document, variable, str(_("none of these"))).key
        states.copy_rows(document, variable, variable.states[0].key, key)  # blank rows would lose what diagnoses do
    states.set_normal(document, variable, key, True)


def _disorders(document: Document, diagnosis: Variable, network: engine.Network) -> dict[int, Variable]:
    """A new variable for each state that is not healthy, by the position of that state."""
    priors, taken = network.dense(diagnosis.key), set(document.by_key())
    keys, disorders = [each.key for each in diagnoses_of(document)], {}
    for position, state in enumerate(diagnosis.states):
        if state.normal:
            continue
        key = state.key if state.key not in taken else free_key(state.key, taken)
        taken.add(key)
        present, absent = cause_states()
        present.advice, present.urgent, present.is_a = state.advice, state.urgent, state.is_a
        present.diagnosis_key = "" if keys[position] == key else keys[position]
        table = engine.FullTable(np.stack([priors[..., position], 1 - priors[..., position]], axis=-1))
        disorders[position] = Variable(
            key=key,
            role="diagnosis",
            label=state.label if key == state.key else as_written(state.name),
            help=state.help,
            synonyms=state.synonyms,
            pictures=state.pictures,
            states=[present, absent],
            parents=list(diagnosis.parents),
            table=table_from(engine.Variable(key, (present.key, absent.key), tuple(diagnosis.parents), table), network),
        )
        take_over(disorders[position], state, "label", "help", "synonyms")
        take_over(present, state, "advice")
    return disorders


def _as_noisy_max(child: Variable, others: list[Variable], split: _Split) -> None:
    network, scale, diagnosis, stage, disorders = split
    rest = {other.key: resting_state(other) for other in others}

    def by_diagnosis(given: dict[str, int]) -> Floats:
        if stage and stage.key in child.parents:
            return over_stages(network, child.key, given, diagnosis.key, stage.key)
        return each_alone(network, child.key, given, diagnosis.key)

    rows, order = by_diagnosis(rest), grades(child)
    leak = _leak(network[child.key], diagnosis, rows, order)
    order, reverses = _upright(order, leak, rows[list(disorders)], _priors(split))
    reference = resting_state(diagnosis)
    shifted = [
        np.array([by_diagnosis(rest | {other.key: state})[reference] for state in range(len(other.states))])
        for other in others
    ]
    strengths = noisy_max_through(leak, [rows], order).strengths[0]
    linked = [int(row) for row in np.flatnonzero(strengths[:, order[0]] <= 1 - WEAKEST_LINK) if row in disorders]
    if reverses and not others and len(linked) <= MOST_COMBINED:
        child.parents = [disorders[row].key for row in linked]
        child.table = _every_combination(rows[linked], leak, order[0])
        return
    words = _words(child, diagnosis)
    caused = {
        row_key(disorders[row].key, PRESENT): _in_words(
            strengths[row], words.get(diagnosis.states[row].key), child, scale
        )
        for row in linked
    }
    for other, shifts in zip(others, noisy_max_through(rows[reference], shifted, order).strengths, strict=True):
        for state, shift in zip(other.states, shifts, strict=True):
            if shift[order[0]] <= 1 - WEAKEST_LINK:
                caused[row_key(other.key, state.key)] = shift.tolist()
    child.parents = [*(disorders[row].key for row in linked), *rest]
    keys = [child.states[position].key for position in order]
    child.table = Table(kind="noisy", cells=caused, background=leak.tolist(), order=keys)


def _every_combination(rows: Floats, leak: Floats, normal: int) -> Table:
    """For a finding whose values have no order of strength that keeps the evidence upright."""
    table = Table()
    for given in product((PRESENT, ABSENT), repeat=len(rows)):
        acting = rows[[state == PRESENT for state in given]]
        table.cells[row_key(*given)] = (one_at_random(acting, normal) if len(acting) else leak).tolist()
    return table


def _priors(split: _Split) -> Floats:
    """Of the disorders, averaged over their risk factors."""
    priors = split.network.dense(split.diagnosis.key).reshape(-1, len(split.diagnosis.states))
    return np.asarray(priors.mean(axis=0)[list(split.disorders)])


def _upright(order: list[int], leak: Floats, rows: Floats, priors: Floats) -> tuple[list[int], int]:
    """The order of strength, and how many typical values still speak against their disorder in it.

    A value that would is raised to the top.
    """
    if len(order) == 2:
        return order, 0
    alone, chances = [np.stack([row, leak]) for row in rows], [np.array([prior, 1 - prior]) for prior in priors]
    tried = []
    for _attempt in order:
        found = list(reversals(noisy_max_through(leak, alone, order), chances))
        tried.append((order, len(found)))
        if not found:
            break
        order = [*(value for value in order if value != found[0].value), found[0].value]
    return min(tried, key=lambda each: each[1])


def _words(child: Variable, diagnosis: Variable) -> dict[str, str]:
    """What the expert wrote under each diagnosis."""
    given = kind_of(child).given
    written = child.table.cells.items()
    return {given(row).get(diagnosis.key, ""): cell for row, cell in written if isinstance(cell, str)}


def _in_words(strength: Floats, words: str | None, child: Variable, scale: Scale) -> Cell:
    shares = cells.shares_of(words or "", child, scale)
    return words if words and shares and np.allclose(strength, shares, rtol=0, atol=WEAKEST_LINK) else strength.tolist()


def _leak(child: engine.Variable, diagnosis: Variable, rows: Floats, order: list[int]) -> Floats:
    if any(state.normal for state in diagnosis.states):
        return np.asarray(rows[resting_state(diagnosis)])
    if isinstance(child.table, engine.SparseTable):
        return child.table.background
    leak = np.full(len(order), UNCAUSED / max(len(order) - 1, 1))
    leak[order[0]] = 1 - UNCAUSED
    return leak
