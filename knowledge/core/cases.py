"""A table of cases for one knowledge base: what each column is for, and its rows as cases."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import get_args

from engine import InputError, UnknownName
from engine.messages import message as _
from knowledge.core.blanks import missing_rule, normal_values
from knowledge.core.caseset import AnsweredCase, causes_or_none, label_of
from knowledge.core.compiled import Compiled
from knowledge.core.document import ObserverGroup
from knowledge.core.lists import is_in_doubt
from knowledge.core.names import Index, Names, fold
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.sheet import Row, Sheet
from knowledge.core.vocabulary import LISTS, OPENING, Columns, MatcherFor, Vocabulary, consistent, said_in

TRUTH_HEADINGS = ("diagnosis", "disease", "class", "disorder", "fault", "label", "target", "outcome")
# The top of a table shows what its columns are for, so that the rest can be streamed.
SURVEYED_ROWS, SURVEYED_CELLS = 1000, 200_000
FEW_CODES = 10  # a column with more distinct cells than this is no grade or code
STRAY_LABELS = 5  # misspellings, beside the diagnoses, among the commonest cells of a column of truths

_IDENTIFIER = re.compile(r"(.* )?(id|uuid|identifier)|(case|row|patient|record|sample)( (no|nr|number|code))?\.?")


@dataclass(frozen=True)
class CaseFile:
    """Iterating gives the cases, once. Columns are known by their positions."""

    base: Compiled
    sheet: Sheet
    answers: Columns
    id: int | None
    group: int | None
    truth: int | None
    diagnoses: Columns  # in place of `truth`: a column for each diagnosis variable
    hidden: Columns  # which only learning can use
    others: list[int]
    lists: set[int]  # the answers that may speak of any finding
    missing: str  # what a blank is: "unknown" or "normal"
    opening: int | None
    volunteered: Callable[[str], frozenset[str]]  # reads a cell of `opening`

    @property
    def unknown_columns(self) -> list[str]:
        return [self.sheet.header[position] for position in sorted([*self.hidden, *self.others])]

    def notices(self, cases: Sequence[AnsweredCase]) -> list[str]:
        """On the columns, and the cells of these cases, that could not be used."""
        unknown = ", ".join(self.unknown_columns[:100])
        columns = [_("These columns are not findings, and were passed over: {}.", unknown)] if unknown else []
        return columns + [_("{}: {}", self.sheet.place(case.row), note) for case in cases for note in case.notes]

    def __iter__(self) -> Iterator[AnsweredCase]:
        for count, (number, cells) in enumerate(self.sheet.rows, 1):
            try:
                said, notes, _phrases = consistent(self.base, said_in(self.answers, cells))
            except InputError as error:
                raise InputError(_("{}: {}", self.sheet.place(number), error)) from None
            whole = self.missing == "normal" and not any(
                is_in_doubt(self.sheet.header[at], cells[at]) for at in self.lists
            )
            answers = normal_values(self.base).filled(dict(said)) if whole else dict(said)
            if not all(answers.values()):
                answers = {key: values for key, values in answers.items() if values}
            label = "" if self.truth is None else cells[self.truth]
            if self.diagnoses:
                states, unknown, _phrases = said_in(self.diagnoses, cells)
                label, notes = label_of(self.base, dict(states)), notes + unknown
            name = "" if self.id is None else cells[self.id]
            group = "" if self.group is None else group_in(cells[self.group])
            left_out = bisect(self.sheet.ragged or (), number)  # they keep their numbers
            opening = frozenset[str]() if self.opening is None else self.volunteered(cells[self.opening]) & {*answers}
            yield AnsweredCase(name or str(count + left_out), label, answers, group, number, notes, opening)


def read_cases(
    base: Compiled, sheet: Sheet, truth: str | None = None, matcher_for: MatcherFor | None = None, missing: str = ""
) -> CaseFile:
    """`truth` names the column of true diagnoses. It is looked for if that is empty, and not wanted if it is None.

    `missing` overrules the base's way of reading a blank.
    """
    sheet.keep_gaps = True
    prepare_cases(sheet)
    top = list(islice(sheet.rows, max(1, min(SURVEYED_ROWS, SURVEYED_CELLS // len(sheet.header)))))
    free, vocabulary = dict(enumerate(sheet.header)), Vocabulary(base, matcher_for)
    label = column_named(sheet.header, truth) if truth else None
    answers = vocabulary.columns({at: name for at, name in free.items() if at != label}, sheet.header, sheet.crosses)
    lists = {at for at in answers if not vocabulary.finding(free[at])}
    lists -= (idle := _idle_lists(answers, {at: free[at] for at in lists}, top))
    answers = {at: read for at, read in answers.items() if at not in idle}
    opening = first_column({at: free[at] for at in lists}, [OPENING])
    free = {at: name for at, name in free.items() if at != label and at not in answers}

    unasked = {} if truth is None else _unasked_variables(base, free)
    hidden = {at: key for at, key in unasked.items() if key not in base.diagnosis_variables}
    diagnoses = {at: key for at, key in unasked.items() if at not in hidden and label is None}
    if truth == "" and not diagnoses:
        label = _truth_column(base, {at: name for at, name in free.items() if at not in hidden}, top)
    elif diagnoses and not base.several:
        label, _key = diagnoses.popitem()
    free = {at: name for at, name in free.items() if at != label and at not in hidden and at not in diagnoses}

    identifier, group = id_column(free, partial(_counts, top)), first_column(free, ["group"])
    # Without ids or labels, dropping a case that has no answers would renumber the rest.
    by_number = sheet.all_rows_count or (identifier is None and label is None and not diagnoses)
    sheet.rows = (row for row in chain(top, sheet.rows) if by_number or any(row.cells))

    def readers(keys: Mapping[int, str]) -> Columns:
        return {at: vocabulary.cells_of(base.variables[key]) for at, key in keys.items()}

    others = [at for at in free if at not in (identifier, group)]
    rule = missing_rule(base, missing) if answers else "unknown"
    columns = (identifier, group, label, readers(diagnoses), readers(hidden), others, lists)
    return CaseFile(base, sheet, answers, *columns, rule, opening, vocabulary.volunteered)


def _idle_lists(answers: Columns, lists: Mapping[int, str], rows: Sequence[Row]) -> set[int]:
    """Columns such as "feature_1" that are named like a list, though their cells name no finding."""
    doubtful = {at: _counts(rows, at) for at, name in lists.items() if fold(name) not in LISTS}
    return {at for at, cells in doubtful.items() if cells and not any(answers[at](text).answers for text in cells)}


def read_labelled_cases(
    base: Compiled, sheet: Sheet, truth: str, matcher_for: MatcherFor, missing: str = ""
) -> CaseFile:
    """As `read_cases`, for a table that is of no use without both findings and true diagnoses."""
    file = read_cases(base, sheet, truth, matcher_for, missing)
    if file.truth is None and not file.diagnoses:
        likely = likely_truth(sheet.header)
        raise InputError(
            _("No single column names the diagnoses. Is it “{}”? Name it in the form, or with --truth.", likely)
        )
    if not file.answers:
        example = next(iter(base.findings), "")
        raise InputError(_("No column of {} is named like a finding, such as “{}”. Rename them.", sheet.name, example))
    return file


def column_named(header: Sequence[str], name: str) -> int:
    index = Index((position, heading, "", ()) for position, heading in enumerate(header))
    if len(found := index.find(name)) != 1:
        raise InputError(_("The file has no column “{}”. The nearest are: {}.", name, ", ".join(index.nearest(name))))
    return found[0]


def first_column(names: Mapping[int, str], wanted: Sequence[str]) -> int | None:
    """The position of the first of some folded headings that a table has."""
    return next((at for word in wanted for at, name in names.items() if fold(name) == word), None)


def likely_truth(header: Sequence[str]) -> str:
    """The column of diagnoses by its heading alone, or else the last."""
    position = first_column(dict(enumerate(header)), TRUTH_HEADINGS)
    return header[-1 if position is None else position]


def heading_words(heading: str) -> str:
    """Folded, and with "PatientID" as two words."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))


def identifies(heading: str, distinct: int, filled: int) -> bool:
    """Whether a column with so many distinct and filled cells names the cases."""
    return bool(_IDENTIFIER.fullmatch(heading_words(heading))) and distinct > min(filled / 2, FEW_CODES)


def id_column(names: Mapping[int, str], counts: Callable[[int], Counter[str]]) -> int | None:
    """The column named "id" or "specimen", or else the first that identifies the cases, such as "apple_id".

    `counts` gives a column's filled cells.
    """
    if (named := first_column(names, ["id", "specimen"])) is not None:
        return named
    counted = ((at, counts(at)) for at in names)
    return next((at for at, cells in counted if identifies(names[at], len(cells), cells.total())), None)


def group_in(text: str) -> str:
    """A study calls its expert's answers the reference."""
    word = "expert" if fold(text) == "reference" else fold(text)
    return word if word in get_args(ObserverGroup) else ""


def _counts(rows: Sequence[Row], position: int) -> Counter[str]:
    return Counter(text for row in rows if (text := row.cells[position]))


def _unasked_variables(base: Compiled, names: Mapping[int, str]) -> dict[int, str]:
    """The columns that are named after a diagnosis variable or a hidden one."""
    variables = Names({key: each for key, each in base.variables.items() if not each.askable}, ())
    found: dict[str, int] = {}
    for position, name in names.items():
        with suppress(UnknownName):
            if found.setdefault(key := variables.finding(name).key, position) != position:
                raise InputError(_("“{}” and “{}” both stand for “{}”. Keep one column.", names[found[key]], name, key))
    return {position: key for key, position in found.items()}


def _truth_column(base: Compiled, names: Mapping[int, str], rows: Sequence[Row]) -> int | None:
    """The one column in which most cells are diagnoses of the base. Where that is not one, the headings decide."""

    def names_diagnoses(cells: Counter[str]) -> bool:
        commonest = cells.most_common(len(base.diagnoses) + STRAY_LABELS)
        meant = [(causes, count) for text, count in commonest if (causes := causes_or_none(base, text)) is not None]
        return any(causes for causes, _count in meant) and sum(count for _causes, count in meant) > cells.total() / 2

    found = [at for at in names if names_diagnoses(_counts(rows, at))]
    if len(found) != 1:
        candidates = found or [at for at in names if not _counts(rows, at)]  # the labels may start further down
        found = [at for at in candidates if fold(names[at]) in TRUTH_HEADINGS]
    return found[0] if len(found) == 1 else None
