"""What to make of each column of a case table: a finding with values, one with ranges, or nothing."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from engine import InputError
from engine.arrays import Floats, Ints
from engine.learning import leakage, propose_cuts
from engine.messages import message as _
from evaluation.learning import values
from evaluation.learning.texts import MANY_TEXTS, Texts, TextTable, number_or_nan
from knowledge.core.cases import FEW_CODES, heading_words, identifies
from knowledge.core.names import NOT_KNOWN, fold

Use = Literal["values", "ranges", "out"]

MAX_DIAGNOSES = 2_000
MAX_CUTS = 50
MOSTLY = 0.9
FEW_WORDS = 4
LEAK, SUSPECT = 0.97, 0.85  # see `leakage`
NOT_A_NUMBER = NOT_KNOWN | {"none", "missing", " ", "."}
# Spreadsheets count days from 1900. These are the counts for the starts of 1910, 1990 and 2050.
OLDEST_DAY, RECENT_DAY, LATEST_DAY = 3_654, 32_874, 54_789

_DATE_HEADING = re.compile(r"\b(date|datum|dob|born|birth(day|date)|timestamp)\b")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](\d\d){1,2}"
    rf"|(\d\d?(st|nd|rd|th|\.)?[ /-]?{_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?),?[ /-]?(\d\d){{1,2}})([T :].*)?",
    re.I,
)


@dataclass(frozen=True)
class ColumnPlan:
    name: str
    use: Use
    note: str = ""  # why it is left out, or what to check
    cuts: Sequence[float] = ()  # the user's own; without them, ranges are proposed from the cases at hand
    numeric: bool = False  # it can be read as ranges
    constant: bool = False  # there is nothing to learn from it, whatever the user says


def labelled(table: TextTable, diagnosis: str) -> tuple[TextTable, values.Coding]:
    """The cases that have a diagnosis, and the coding of that column."""
    column = table.column(diagnosis)
    coding = values.as_diagnoses(column)
    found = {"name": column.name, "count": len(coding.states), "cases": int(column.filled.sum())}
    if len(coding.states) < 2:
        raise InputError(_("“{name}” holds fewer than two diagnoses. Choose the column that names them.", **found))
    if len(coding.states) > MAX_DIAGNOSES:
        problem = _(
            "“{name}” has {count:,} different values in {cases:,} cases, and the limit is {most:,} diagnoses. "
            "Choose a column of diagnoses, or merge the rarest.",
            most=MAX_DIAGNOSES,
            **found,
        )
        raise InputError(problem)
    if len(coding.states) > max(MANY_TEXTS, MOSTLY * column.filled.sum()):
        raise InputError(
            _("“{name}” has {count} different values in {cases} cases. Choose a column of diagnoses.", **found)
        )
    return table.take(coding.read(column).answered), coding


def propose(table: TextTable, diagnosis: str, *, blank_is_normal: bool = False) -> list[ColumnPlan]:
    """A plan for every column but the diagnosis."""
    table, coding = labelled(table, diagnosis)
    truth = table.column(diagnosis)
    labels, names = coding.read(truth).codes, [values.identity(state.key) for state in coding.states]
    columns = [column for column in table.columns.values() if column is not truth]
    first = [_by_content(column, blank_is_normal) for column in columns]
    checked = [_unless_leaking(plan, column, labels, names) for plan, column in zip(first, columns, strict=True)]
    # Where nothing else is left, the columns that settle the diagnosis are the knowledge, as in a key.
    return checked if any(plan.use != "out" for plan in checked) else first


def overruled(
    plans: Sequence[ColumnPlan], uses: Mapping[str, Use | Literal["in"]], cuts: Mapping[str, str]
) -> list[ColumnPlan]:
    """The plans with a user's choices. "in" keeps a column in whichever way suits it."""
    chosen = []
    for plan in plans:
        use = uses.get(plan.name, "ranges" if plan.name in cuts else plan.use)
        if plan.constant:
            use = "out"
        elif use == "in":
            use = plan.use if plan.use != "out" else "ranges" if plan.numeric else "values"
        if use == "ranges" and not plan.numeric:
            raise InputError(
                _("“{}” has no numbers to cut into ranges, or too much else. Correct its cells.", plan.name)
            )
        own = read_cuts(cuts.get(plan.name, ""), plan.name) if use == "ranges" else ()
        chosen.append(replace(plan, use=use, cuts=own, note=plan.note if use == plan.use else ""))
    return chosen


def read_cuts(text: str, name: str) -> list[float]:
    """Numbers such as "18, 40, 65", or with decimal commas "0,5; 1,5"."""
    pieces = re.split(r"[;\s]+" if ";" in text else r"[,\s]+", text.strip())
    cuts = [number_or_nan(piece) for piece in pieces if piece]
    if len(cuts) > MAX_CUTS or np.isnan(cuts).any() or any(low >= high for low, high in pairwise(cuts)):
        raise InputError(
            _("The cuts of “{name}” must be up to {most} rising numbers, such as 18, 40, 65.", name=name, most=MAX_CUTS)
        )
    return cuts


def coding_of(plan: ColumnPlan, column: Texts, labels: Ints, *, blank_is_normal: bool = False) -> values.Coding:
    if plan.use == "values":
        return values.as_values(column, blank_is_normal=blank_is_normal)
    return values.as_ranges(plan.cuts or propose_cuts(values.measurements(column), labels), column.unit)


def _by_content(column: Texts, blank_is_normal: bool) -> ColumnPlan:
    used = np.array(column.counts) > 0
    words = [column.texts[i] for i in np.flatnonzero(used & np.isnan(column.numbers)) if column.texts[i]]
    odd = sum(column.used[text] for text in words if fold(text) not in NOT_A_NUMBER)
    distinct = np.unique(column.numbers[used & ~np.isnan(column.numbers)])
    # Beside many different numbers, a few words such as "n.d." or "haemolysed" may be common without being values.
    measured = len(distinct) > FEW_CODES and len(words) <= FEW_WORDS
    numeric = len(distinct) > 1 and odd <= (0.5 if measured else 1 - MOSTLY) * int(column.filled.sum())
    if reason := _names_or_dates(column, distinct if numeric else None):
        return ColumnPlan(column.name, "out", reason, numeric=numeric)
    if column.lists_diagnoses:
        return ColumnPlan(column.name, "out", _("It lists diagnoses, so it was probably filled in afterwards."))
    if numeric and not column.declared and not _are_codes(distinct, column) and not values.bands(column):
        note = _("Cells that are not numbers count as missing: {}.", ", ".join(words[:5])) if words else ""
        return ColumnPlan(column.name, "ranges", note, numeric=True)
    states = values.as_values(column, blank_is_normal=blank_is_normal).states
    if len(states) < 2 or not column.used:
        return ColumnPlan(column.name, "out", _constant(column), constant=True)
    note = _("Its {} rarest values are taken as one.", len(states[-1].synonyms))
    return ColumnPlan(column.name, "values", note if states[-1].key == values.OTHER else "", numeric=numeric)


def _are_codes(distinct: Floats, column: Texts) -> bool:
    """Such as grades from 0 to 3, perhaps with a 9 for "other". A few ages are not: the next case has a new one."""
    if column.spans:  # "3+" or ">3" may top a list of grades
        if any(math.isfinite(span.high - span.low) for span in column.spans.values()):
            return False
        distinct = np.unique(distinct.round(6))
    whole = bool((distinct == distinct.round()).all())
    return len(distinct) <= 2 or (whole and len(distinct) <= FEW_CODES and float(np.median(np.diff(distinct))) <= 2)


def _constant(column: Texts) -> str:
    if not column.used:
        return _("It is empty.")
    if column.filled.all():
        return _("Every case has the same value.")
    return _("Every filled cell has the same value. If an empty one means “no”, read missing cells as normal.")


def _names_or_dates(column: Texts, numbers: Floats | None) -> str:
    """Why the column names or dates a case instead of describing it, if it does. `numbers` are its distinct ones."""
    filled = int(column.filled.sum())
    distinct = len({part for text in column.used for part in values.parts(text)} if numbers is None else numbers)
    if identifies(column.name, distinct, filled):
        return _("It identifies cases.")
    if numbers is not None and not column.unit and _are_days(heading_words(column.name), numbers):
        return _("Its numbers look like dates as a spreadsheet stores them, which no new case will share.")
    if numbers is not None:
        return _("It numbers the cases.") if distinct >= MANY_TEXTS and _is_serial(column, numbers, filled) else ""
    if filled and sum(count for text, count in column.used.items() if _DATE.fullmatch(text)) >= MOSTLY * filled:
        return _("It holds dates, which no new case will share.")
    if distinct >= MANY_TEXTS and distinct > filled / 2:
        return _("Most cases have a text of their own: a name, a code or a note.")
    return ""


def _are_days(heading: str, numbers: Floats) -> bool:
    """Few measurements keep within the recent days. Older ones need a heading that says so."""
    earliest = OLDEST_DAY if _DATE_HEADING.search(heading) else RECENT_DAY
    return bool(earliest <= numbers.min() and numbers.max() < LATEST_DAY)


def _is_serial(column: Texts, numbers: Floats, filled: int) -> bool:
    """Whole numbers, hardly ever repeated, that either leave few gaps or rise down the file."""
    if len(numbers) < 0.98 * filled or (numbers != numbers.round()).any():
        return False
    return bool(np.ptp(numbers) < 1.2 * filled or (np.diff(column.numbers[column.codes[column.filled]]) >= 0).all())


def _unless_leaking(plan: ColumnPlan, column: Texts, labels: Ints, names: list[str]) -> ColumnPlan:
    if plan.use == "out":
        return plan
    if plan.use == "values" and _repeats(column, labels, names):
        return replace(plan, use="out", note=_("It repeats the diagnosis."))
    given_away = leakage(coding_of(plan, column, labels).read(column).codes, labels)
    if plan.use == "ranges" or len(column.used) > values.MAX_VALUES:
        # A code for each of many diagnoses is blurred by ranges, or by merging its rare values.
        given_away = max(given_away, leakage(np.where(column.filled, column.codes, -1), labels))
    if given_away >= LEAK:
        return replace(plan, use="out", note=_("It gives the diagnosis away, so it was probably filled in afterwards."))
    if given_away >= SUSPECT:
        return replace(plan, note=_("It nearly settles the diagnosis alone. Check that it is known beforehand."))
    return plan


def _repeats(column: Texts, labels: Ints, names: list[str]) -> bool:
    """Most cells name the case's own diagnosis, as a first opinion does. Yes, no and digits match by chance."""
    position = {name: i for i, name in enumerate(names) if len(name) > 3 and name not in values.YES_OR_NO}
    named = np.array([position.get(values.identity(text), -1) for text in column.texts])[column.codes]
    return bool(len(np.unique(named[named >= 0])) > 1 and (named == labels).sum() >= 0.7 * column.filled.sum() >= 20)
