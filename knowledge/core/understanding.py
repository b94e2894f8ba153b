"""How the top of a table was understood, in the words that a preview shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from engine.messages import message as _
from knowledge.core.cases import CaseFile
from knowledge.core.caseset import causes_or_none
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.sheet import Sheet, ragged_problem
from knowledge.core.vocabulary import COMPLAINT, Vocabulary, said_in

SHOWN_ROWS = 5
SHOWN_ANSWERS = 24  # of one row
SHOWN_NOTES = 5

Pairs = Sequence[tuple[str, str]]


class ShownRow(NamedTuple):
    number: int  # in its file
    title: str  # what identifies it, and its diagnosis or date
    answers: Pairs = ()
    notes: Sequence[str] = ()


@dataclass
class Understood:
    columns: Pairs = ()  # each heading, and what it was read as; nothing if it is passed over
    rows: Sequence[ShownRow] = ()
    notices: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # while there are any, it cannot be confirmed
    replaces: str = ""  # what will go once it is confirmed


def shown_row(number: int, title: Iterable[str], answers: Pairs = (), notes: Sequence[str] = ()) -> ShownRow:
    """Cut to what a person will read."""
    more = [("", _("and {:,} more", len(answers) - SHOWN_ANSWERS))] if len(answers) > SHOWN_ANSWERS else []
    pairs = [(name[:80], value[:80]) for name, value in answers[:SHOWN_ANSWERS]]
    parts = (part[:80] for part in title if part)
    return ShownRow(number, " · ".join(parts), pairs + more, list(dict.fromkeys(notes))[:SHOWN_NOTES])


def in_words(base: Compiled, answers: Mapping[str, Sequence[str]]) -> Pairs:
    findings = ((base.findings[key], values) for key, values in answers.items())
    return [(f.name, _(" or ").join(f.state(v).name for v in values) or _("not known")) for f, values in findings]


def blanks_notice(missing: str) -> str:
    if missing == "unknown":
        return _("What a row leaves blank or unlisted is unknown.")
    return _("What a row leaves blank or unlisted is read as “no”, or the normal value.")


def sheet_notices(sheet: Sheet) -> list[str]:
    """On the rows that were read so far."""
    spoilt = [ragged_problem(sheet.place(row)) + _(" The row was left out.") for row in (sheet.ragged or ())]
    return list(dict.fromkeys([*sheet.notices, *spoilt[:SHOWN_NOTES]]))


def cases_understood(file: CaseFile) -> Understood:
    base, sheet = file.base, file.sheet
    top = list(islice(sheet.rows, SHOWN_ROWS))
    sheet.rows, rows = iter(top), []
    for row, case in zip(top, file, strict=True):
        causes, notes = causes_or_none(base, case.label), list(case.notes)
        truth = " + ".join(_(" or ").join(base.diagnoses[at].name for at in cause) for cause in causes or ())
        if case.label and causes is None:
            notes.insert(0, _("“{}” is not a known diagnosis.", case.label[:80]))
        answers = in_words(base, dict(said_in(file.answers, row.cells).answers))
        rows.append(
            shown_row(row.number, [case.id if file.id is not None else "", truth or case.label], answers, notes)
        )
    unasked = [*file.diagnoses, *file.hidden]
    meanings = {file.id: _("The name of the case"), file.group: _("Who answered"), file.truth: _("The true diagnosis")}
    meanings |= {at: _("For learning") if at in file.hidden else _("The true diagnosis") for at in unasked}
    vocabulary = Vocabulary(base, None)
    meanings |= {at: _meaning(vocabulary, sheet.header[at]) for at in file.answers}
    columns = [(heading, meanings.get(at, "")) for at, heading in enumerate(sheet.header)]
    notices = [*sheet_notices(sheet), *([blanks_notice(file.missing)] if file.answers else [])]
    return Understood(columns, rows, notices, [] if rows else [no_rows(sheet)])


def no_rows(sheet: Sheet) -> str:
    return _("{} has column names, but no rows.", sheet.name)


def _meaning(vocabulary: Vocabulary, heading: str) -> str:
    if finding := vocabulary.finding(heading):
        return _("Finding: {}", finding.name)
    return _("Free text") if vocabulary.kind_of_list(heading) == COMPLAINT else _("A list of findings")
