"""A base's two hierarchies, of findings and of diagnoses, from the `is_a` of its document."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import NamedTuple

import engine
from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from engine.model import FollowUps, Hierarchy, passed_up, terms_of
from knowledge.core.diagnoses import Diagnosis, diagnoses_of
from knowledge.core.document import Category, Document, Excerpt, Skeleton, Variable
from knowledge.core.kinds import kind_of

MAX_PROBLEMS = 50
MAX_DEPTH = 50  # levels. Ontologies have under 20, and the work grows with terms x depth


class Fault(NamedTuple):
    """What is wrong with the broader terms of one finding, diagnosis or category."""

    owner: Variable | Diagnosis | Category
    problem: str


def can_be_broader(finding: Variable) -> bool:
    return finding.role == "finding" and finding.present is not None


def can_be_narrower(finding: Variable) -> bool:
    return finding.role == "finding" and len({state.normal for state in finding.states}) == 2


def faults_of(document: Skeleton) -> Iterator[Fault]:
    yield from _finding_faults(document)
    yield from _diagnosis_faults(document)


def _finding_faults(document: Skeleton) -> Iterator[Fault]:
    variables = document.by_key()
    for variable in document.variables:
        if variable.is_a and not can_be_narrower(variable):
            problem = _(
                "“{}” cannot have a broader finding: only a finding with a normal value can. "
                "Mark the value that means it is absent, or make it a follow-up instead.",
                variable.name,
            )
            yield Fault(variable, problem)
        for key in variable.is_a:
            if key not in variables:
                yield Fault(variable, _unknown(variable.name, key))
            elif not can_be_broader(variables[key]):
                problem = _(
                    "“{}” cannot be broader than “{}”: only a yes/no finding can. Choose another, or remove the link.",
                    variables[key].name,
                    variable.name,
                )
                yield Fault(variable, problem)
    if any(variable.is_a for variable in document.variables):
        # An opener comes before its follow-up as a broader finding does, so one loop can run through both.
        above = {key: [*v.is_a, *([v.ask_if.finding] if v.ask_if else [])] for key, v in variables.items()}
        yield from _shape_faults(above, variables)


def _diagnosis_faults(document: Skeleton) -> Iterator[Fault]:
    categories = document.settings.categories
    if not categories and not any(state.is_a for v in document.with_role("diagnosis") for state in v.states):
        return
    known: dict[str, Diagnosis | Category] = {}
    for each in diagnoses_and_categories(document):
        if known.setdefault(each.key, each) is not each:
            yield Fault(each, _("“{}” is the key of two diagnoses or categories. Rename one.", each.key))
    yield from (
        Fault(each, _unknown(each.name, key)) for each in known.values() for key in each.is_a if key not in known
    )
    yield from _shape_faults({key: each.is_a for key, each in known.items()}, known)


def diagnoses_and_categories(document: Excerpt) -> list[Diagnosis | Category]:
    return [*diagnoses_of(document), *document.settings.categories]


def _unknown(name: str, key: str) -> str:
    return _("“{}” is a kind of “{}”, which does not exist. Add that, or remove the link.", name, key)


def _shape_faults(
    above: Mapping[str, Iterable[str]], things: Mapping[str, Variable | Diagnosis | Category]
) -> Iterator[Fault]:
    depths: dict[str, int] = {}
    try:
        for key in TopologicalSorter(above).static_order():
            depths[key] = 1 + max((depths[parent] for parent in above.get(key, ())), default=0)
            if depths[key] > MAX_DEPTH:
                problem = _("“{}” lies more than {} levels deep. Remove some levels.", things[key].name, MAX_DEPTH)
                yield Fault(things[key], problem)
                return
    except CycleError as error:
        circle = [things[key] for key in reversed(error.args[1])]
        names = joined(" → ", [each.name for each in circle])
        yield Fault(circle[0], _("Nothing can lie under itself, as here: {}. Remove one of the links.", names))


def check_hierarchies(document: Skeleton) -> None:
    if problems := [fault.problem for fault in islice(faults_of(document), MAX_PROBLEMS)]:
        raise InputError(*problems)


def relations_of(document: Document, network: engine.Network) -> FollowUps[str, str]:
    findings = [variable for variable in document.variables if variable.askable]
    gates = {f.key: engine.Gate(f.ask_if.finding, tuple(f.ask_if.values)) for f in findings if f.ask_if}
    broader = {finding.key: finding.is_a for finding in findings if finding.is_a}
    normal = {f.key: [state.key for state in f.states if state.normal] for f in findings} if broader else {}
    return FollowUps(gates, terms_of(broader, network, normal))


def inherited(document: Document, written: engine.Network, relations: FollowUps[str, str]) -> engine.Network:
    """The network that is run: as it was written, but each broader finding also takes from its narrower ones."""
    variables = document.by_key()
    marks = {key: kind_of(variables[key]).written(written) for key in relations.hierarchy.children}
    return passed_up(written, relations, {key: own for key, own in marks.items() if own.any()})


class DiagnosisTree:
    """Which diagnoses each broader one covers. It holds only keys and positions."""

    def __init__(self, diagnoses: list[Diagnosis], categories: list[Category]) -> None:
        everything: list[Diagnosis | Category] = [*diagnoses, *categories]
        self.hierarchy = Hierarchy({each.key: each.is_a for each in everything})
        members: dict[str, list[int]] = {key: [] for key in self.hierarchy.children}
        for position, diagnosis in enumerate(diagnoses if members else ()):
            if diagnosis.key in members:
                members[diagnosis.key].insert(0, position)
            for key in self.hierarchy.above(diagnosis.key):
                members[key].append(position)
        # The positions of the diagnoses under each. One that is a diagnosis itself comes first among its own.
        self.members = {key: own for key, own in members.items() if own}
