"""What is wrong with a draft, or worth a second look, in plain words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import BaseModel

from engine import InputError, NoisyMax
from engine.analysis import highest_chance, lookalikes, unconnected
from engine.inference import too_wide
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, Skeleton, Variable
from knowledge.core.hierarchies import faults_of
from knowledge.core.kinds import abnormal, kind_of, resting_state
from knowledge.core.languages import english_name
from knowledge.core.tables import network_of
from knowledge.workbench.broader import inheriting
from knowledge.workbench.reports import Worded
from knowledge.workbench.reversals import reversals
from knowledge.workbench.stages import blanks_in
from knowledge.workbench.translating import passages_of

LISTED = 20
# Diagnoses look alike when no answer's probability differs by more than this. Two words of the scale always do,
# except "rarely" and "never".
ALIKE = 0.05
NO_EFFECT = 1e-4
NEVER = 0.0015  # a little over the scale's "never"


class Item(BaseModel):
    text: Worded
    variable: str = ""  # the key of the variable whose page mends it


class Check(BaseModel):
    name: str
    level: Literal["error", "warning"]  # an error stops publishing
    title: Worded
    advice: Worded
    items: list[Item] = []
    more: int = 0


def run_checks(document: Document) -> tuple[list[Check], Compiled | None]:
    """The checks that fail, errors first, and the compiled draft if it runs."""
    errors = [*_too_little(document), *_never_asked(document)]
    errors = errors or list(_broken_hierarchies(document))
    compiled = None
    if not errors:
        try:
            compiled = Compiled(document)
            compiled.diagnoser()
        except InputError as error:
            compiled, items = None, [Item(text=problem) for problem in error.problems]
            errors += _failed("unreadable", _("Some of it cannot be used"), _("Correct these."), items, "error")
    warnings = [*_blanks(document), *_ranges(document), *_unclassed(document), *_without_normal(document)]
    warnings += _outdated_translations(document)
    if compiled:
        warnings += [
            *_upside_down(compiled),
            *_lookalikes(compiled),
            *_unhelpful(compiled),
            *_unopened(compiled),
            *_raised(compiled),
            *_empty_categories(compiled),
            *_short_checklists(compiled),
            *_width(compiled),
        ]
    return errors + warnings, compiled


def refuse_errors(document: Skeleton) -> None:
    """Refuse a draft that would compile and still be of no use."""
    errors = [*_too_little(document), *_never_asked(document)]
    if errors:
        raise InputError(*(_("{}. {}", check.title, check.advice) for check in errors))


def _failed(
    name: str, title: str, advice: str, found: Iterable[Item], level: Literal["error", "warning"] = "warning"
) -> Iterator[Check]:
    if items := list(found):
        more = max(len(items) - LISTED, 0)
        yield Check(name=name, level=level, title=title, advice=advice, items=items[:LISTED], more=more)


def _too_little(document: Skeleton) -> Iterator[Check]:
    if len(diagnoses_of(document)) < 2:
        advice = _("Add at least two under Diagnoses.")
        yield Check(name="diagnoses", level="error", title=_("There are too few diagnoses"), advice=advice)
    if not document.with_role("finding"):
        advice = _("Add at least one finding under Findings.")
        yield Check(name="findings", level="error", title=_("There is nothing to ask"), advice=advice)


def _never_asked(document: Skeleton) -> Iterator[Check]:
    variables = document.by_key()
    items = (
        Item(text=_("{}: {}", variable.name, problem), variable=variable.key)
        for variable in document.variables
        if variable.askable and (problem := opener_problem(variable, variables))
    )
    advice = _("Change or clear their “Ask only after”.")
    return _failed("openers", _("Follow-ups that can never be asked"), advice, items, "error")


def opener_problem(variable: Variable, variables: dict[str, Variable]) -> str:
    if not variable.ask_if:
        return ""
    opener = variables.get(variable.ask_if.finding)
    if not opener or not opener.askable:
        return _("it waits for a question that is never asked.")
    if not variable.ask_if.values or not set(variable.ask_if.values) <= set(opener.state_keys):
        return _("it waits for an answer that “{opener}” does not have.", opener=opener.name)
    seen = set()  # `FollowUps` refuses any loop, so it cannot say which findings are in one
    while opener and opener.key not in seen and opener is not variable:
        seen.add(opener.key)
        opener = variables.get(opener.ask_if.finding) if opener.ask_if else None
    return _("it waits for a question that waits for it.") if opener is variable else ""


def _outdated_translations(document: Skeleton) -> Iterator[Check]:
    languages = document.settings.languages
    items = (
        Item(text=_("{}, {}, in {}", each.heading, each.label, english_name(language)))
        for each in (passages_of(document) if languages else ())
        for language in languages
        if each.source and each.status(language) == "outdated"
    )
    advice = _("Their texts have changed since, and visitors still read the old words. Look at them under Languages.")
    return _failed("translations", _("Translations that are out of date"), advice, items)


def _broken_hierarchies(document: Skeleton) -> Iterator[Check]:
    items = (
        Item(text=problem, variable=owner.key if isinstance(owner, Variable) else "")
        for owner, problem in faults_of(document)
    )
    advice = _("Change them under “Is it a kind of something broader?”.")
    return _failed("hierarchy", _("Links to something broader that cannot hold"), advice, items, "error")


def _blanks(document: Document) -> Iterator[Check]:
    variables, items = document.by_key(), []
    # Left blank, a list of diagnoses or stages is simply equally likely. A cause of its own would be 50% likely.
    several, inherit = document.several, inheriting(document)
    for variable in (each for each in document.variables if each.key not in inherit):
        blank, total = blanks_in(variable, variables, document.settings.scale)
        if blank and (variable.role == "finding" or (several and variable.role == "diagnosis")):
            text = _("{name}: {blank} of {total}", name=variable.name, blank=blank, total=total)
            items.append(Item(text=text, variable=variable.key))
    advice = _("A blank counts as “not known” and takes the average of the others, which makes results vaguer.")
    return _failed("blanks", _("Blank cells"), advice, items)


def _ranges(document: Skeleton) -> Iterator[Check]:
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


def _unclassed(document: Skeleton) -> Iterator[Check]:
    if not (utilities := document.settings.utilities):
        return iter(())
    classed = {member for group in utilities.classes for member in group.members}
    items = (Item(text=diagnosis.name) for diagnosis in diagnoses_of(document) if diagnosis.key not in classed)
    advice = _("Put each in a class under Costs of mistakes, or the advice on treatment cannot weigh it.")
    return _failed("classes", _("Diagnoses without a treatment class"), advice, items)


def _without_normal(document: Skeleton) -> Iterator[Check]:
    caused = (each for each in document.variables if each.table.kind == "noisy" and each.parents)
    items = (Item(text=each.name, variable=each.key) for each in caused if abnormal(each).all())
    advice = _(
        "One of their values is taken to mean “no disease”, so seeing it speaks against every diagnosis. "
        "Mark the value that is normal, or add one."
    )
    return _failed("normal", _("Findings without a normal value"), advice, items)


def _upside_down(compiled: Compiled) -> Iterator[Check]:
    """A yes/no finding cannot be so, since a cause only ever makes it more frequent."""
    graded = [each for each in compiled.finding_list if each.table.kind == "noisy" and len(each.states) > 2]
    priors = compiled.diagnoser().step({}).posteriors if graded else {}
    items = []
    for finding in graded:
        table, parents = compiled.network[finding.key].table, [compiled.variables[key] for key in finding.parents]
        assert isinstance(table, NoisyMax)
        chances = [priors.get(each.key, np.eye(1, len(each.states), resting_state(each))[0]) for each in parents]
        for found in reversals(table, chances):
            if (cause := parents[found.parent]).role == "diagnosis":
                text = _("{}: {} speaks against {}", finding.name, finding.states[found.value].name, cause.name)
                items.append(Item(text=text, variable=finding.key))
    advice = _(
        "With two diseases, only the stronger of their values is seen, which hides these. "
        "Make the value a yes/no finding of its own."
    )
    return _failed("reversed", _("Typical values that speak against their own diagnosis"), advice, items)


def _lookalikes(compiled: Compiled) -> Iterator[Check]:
    hypotheses = [(diagnosis.variable, diagnosis.state) for diagnosis in compiled.diagnoses]
    items = []
    for group in lookalikes(compiled.diagnoser(), hypotheses, ALIKE):
        names = ", ".join(compiled.diagnoses[member].name for member in group[:5])
        rest = _(" and {count} more", count=len(group) - 5) if len(group) > 5 else ""
        items.append(Item(text=names + rest))
    advice = _("Every answer is about as common in one as in the other. Add a finding on which they differ.")
    return _failed("lookalikes", _("Diagnoses that no question tells apart"), advice, items)


def _unhelpful(compiled: Compiled) -> Iterator[Check]:
    if compiled.settings.profiles:  # A term that no disease lists still helps, by those above and below it.
        return iter(())
    idle = set(unconnected(compiled.network, compiled.diagnosis_variables, NO_EFFECT))
    helpful, _contradicted = compiled.follow_ups.implied(dict.fromkeys(compiled.findings.keys() - idle, ()))
    items = (Item(text=each.name, variable=key) for key, each in compiled.findings.items() if key not in helpful)
    advice = _("Their answers are equally common whatever the diagnosis. Say where they differ, or remove them.")
    return _failed("unhelpful", _("Questions that never help"), advice, items)


def _unopened(compiled: Compiled) -> Iterator[Check]:
    items = []
    for key, finding in compiled.findings.items():
        if ask_if := finding.ask_if:
            opener = compiled.findings[ask_if.finding]
            if highest_chance(compiled.network[opener.key], ask_if.values) <= NEVER * len(ask_if.values):
                items.append(Item(text=f"{finding.name} ({opener.name})", variable=key))
    advice = _("Each waits for an answer, to the question in brackets, that no diagnosis gives.")
    return _failed("unopened", _("Follow-ups that are never reached"), advice, items)


def _raised(compiled: Compiled) -> Iterator[Check]:
    """Of causal tables nothing is said, since each cause acts by itself there."""
    broad = (compiled.findings[key] for key in compiled.follow_ups.hierarchy.children)
    tabled = [each for each in broad if each.parents and each.table.cells and not kind_of(each).causal]
    written, items = network_of(compiled.document) if tabled else compiled.network, []
    for finding in tabled:
        said, used, sizes = written[finding.key], compiled.network[finding.key], written.parent_sizes(finding.key)
        if said.parents == used.parents and (rows := kind_of(finding).written_rows(written)):
            given = np.column_stack(np.unravel_index(rows, sizes))
            if np.abs(said.table.rows(given, sizes) - used.table.rows(given, sizes)).max() > ALIKE:
                items.append(Item(text=finding.name, variable=finding.key))
    advice = _("With some diagnosis, one of their kinds is commoner than they are. The higher frequency is used.")
    return _failed("raised", _("Broader findings that are rarer than a narrower one"), advice, items)


def _empty_categories(compiled: Compiled) -> Iterator[Check]:
    items = (
        Item(text=each.name) for key, each in compiled.categories.items() if key not in compiled.diagnosis_tree.members
    )
    advice = _("No result will name them. Put diagnoses under them, or remove them under Diagnoses.")
    return _failed("categories", _("Categories with no diagnosis"), advice, items)


def _short_checklists(compiled: Compiled) -> Iterator[Check]:
    lines, members = Counter(compiled.checklists.values()), {each.group: each.key for each in compiled.finding_list}
    groups = (group.name for group in compiled.settings.groups if group.together and group.name in members)
    items = (Item(text=name, variable=members[name]) for name in groups if lines[name] < 2)
    advice = _(
        "Their findings are asked one by one. Put more yes/no findings in the group, or untick its checklist under "
        "Description and settings."
    )
    return _failed("checklists", _("Checklists with fewer than two yes/no findings"), advice, items)


def _width(compiled: Compiled) -> Iterator[Check]:
    if not too_wide(compiled.network, compiled.diagnosis_variables):
        return iter(())
    tangled = sorted(compiled.document.variables, key=lambda variable: -len(variable.parents))[:5]
    advice = _("Results will be approximate, and will say so. Removing links helps most where there are many, as here.")
    items = (Item(text=variable.name, variable=variable.key) for variable in tangled)
    return _failed("width", _("The network is too large to run exactly"), advice, items)
