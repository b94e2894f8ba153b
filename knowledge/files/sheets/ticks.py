"""Columns of ticks. What a blank or an `x` means there depends on the marks that the rest of the sheet uses."""

from collections.abc import Collection, Sequence

from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import NO, PRESENT, YES, Variable
from knowledge.core.marks import CHECK_MARKS, CROSSES, DASHES
from knowledge.core.names import TICKS, fold
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import Written

YES_MARKS = TICKS | frozenset("*•●")
NO_MARKS = DASHES | frozenset("✗✘❌☐")
HALF_MARKS = frozenset({"±", "+/-", "(+)", "(x)", "(✓)", "?"})  # left to be refused, or taken as not known
# Beside other frequencies these are frequencies. A sheet that holds nothing else is one of ticks.
YES_ALONE = frozenset({YES, PRESENT, "y", "true", "1"})

Column = tuple[Variable, Collection[Written]]


def read_ticks(outline: BaseOutline, columns: Sequence[Column]) -> None:
    """Rewrites the cells of such columns as yes and no."""
    marks = {variable.key: set(map(_mark, {cell.text for cell in written})) - {""} for variable, written in columns}
    everywhere = set().union(*marks.values())
    yes, no = YES_MARKS | CROSSES, NO_MARKS
    if everywhere & CHECK_MARKS:
        yes, no = yes - CROSSES, no | CROSSES
    if len(everywhere) == 1 and everywhere <= YES_ALONE and outline.closed.isdisjoint(marks):
        yes = YES_ALONE
    if not everywhere & yes:
        return
    scale = outline.settings.scale
    signs = {mark for mark in yes | no if yes is YES_ALONE or not cells.words_for(mark, scale)}
    if any("++" in mark for mark in everywhere):  # then a single sign is a grade
        signs -= {"+", "-"}

    def is_ticked(variable: Variable) -> bool:
        """Some of its cells may say how often instead."""
        own = marks[variable.key]
        rest = all(
            mark in HALF_MARKS or (len(mark) > 2 and cells.frequency(mark, scale) is not None) for mark in own - signs
        )
        return (own <= signs or bool(own & signs and rest)) and _is_yes_or_no(outline, variable)

    ticked = [(variable, written) for variable, written in columns if is_ticked(variable)]
    used = set().union(*(marks[variable.key] for variable, _written in ticked)) & signs
    if not used & yes:
        return
    # Where absence has a mark of its own, a blank says nothing. Nor does an empty column beside frequencies.
    meanings = {"": "" if used & no else NO} | {mark: YES if mark in yes else NO for mark in used}
    for variable, written in ticked:
        for cell in written if marks[variable.key] or used == everywhere else ():
            cell.text = meanings.get(_mark(cell.text), cell.text)
    absent = _("“{}”", "”, “".join(sorted(used & no))) if used & no else _("a blank")
    notice = _(
        "In the columns of ticks, “{}” was read as present and {} as absent.", "”, “".join(sorted(used & yes)), absent
    )
    outline.report.notices.append(notice)


def _mark(text: str) -> str:
    return text.casefold().removesuffix("\N{VARIATION SELECTOR-16}")


def _is_yes_or_no(outline: BaseOutline, variable: Variable) -> bool:
    return all(fold(name) in (YES, NO) for name in outline.values[variable.key].names)
