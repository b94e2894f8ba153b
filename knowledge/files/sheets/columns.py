"""One finding's cells: deciding whether it is yes/no, a number or a list of values, and checking each cell."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import ABSENT, NO, PRESENT, YES, Scale, Variable
from knowledge.core.names import NOT_KNOWN, fold, is_genotype
from knowledge.files.sheets import layout
from knowledge.files.sheets.measures import are_ranges, settle_measured, settle_ranges, spread_over_values
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import ReadingLog, Written

BLANKS_NAMED = 5
ROUNDING = 0.0101  # of a count to a whole percentage, either way
MOST_COMPARED = 500  # each name is compared with every other, and longer lists come from programs

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet makes of 8/10 or 7-30, in a workbook and in the CSV files that it saves.
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d|\d\d?([/.])\d\d?\1(19|20)\d\d|\d\d?-({_MONTH})(-\d+)?|({_MONTH})-\d\d?", re.I)
# Ways to say how often, to which only a scale can give a number.
HOW_OFTEN = re.compile(
    r"((very|quite|fairly|less|most|not|almost|nearly) )?"
    r"(always|never|often|sometimes|seldom|mostly|obligate|excluded|variable|possible|possibly|maybe|(un)?likely"
    r"|((in)?frequent|(un)?common|(un)?usual|occasional|rare|a?typical)(ly)?)( ?[(,].*)?"
    r"|\++|\([x+✓]\)|[-±]|\+/-|[~≈]?[\d.,]+ ?%.*|\d+/\d+ ?\(.*"
)
_RESTATED = re.compile(r"(\d[^()]*?) ?\((\d[^()]*|n ?= ?\d+)\)")  # as papers write: 8/10 (80%), 80% (n=20)
_EITHER = re.compile(r" ?[/|] ?| or ")
_YES_OR_NO = {YES: YES, PRESENT: YES, NO: NO, ABSENT: NO}
_WORD = re.compile(r"[^\W\d_]{4,}")


def settle_values(outline: BaseOutline, variable: Variable, written: Collection[Written], *, frequencies: bool) -> None:
    """Gives a finding its values. `frequencies` says that it is yes/no unless another sheet lists them."""
    names = outline.values[variable.key]
    if variable.measured:
        _refuse_dates(written)
        _respell(written, {cell.text: "" for cell in written if _is_unknown(cell.text) and not names.find(cell.text)})
        settle_measured(outline, variable, written)
        return
    if variable.key not in outline.closed:
        _refuse_dates(written)
        if not names.names:
            _refuse_frequencies_of_one(written, outline.settings.scale)
        distinct = {cell.text for cell in written}
        unknown = {text: "" for text in distinct if not text or _is_unknown(text)}
        known = [cell for cell in written if cell.text not in unknown]
        texts, scale = [cell.text for cell in known], outline.settings.scale
        ranged = not names.names and are_ranges(texts, scale)
        if not ranged and _only_yes_and_no(names.names) and (frequencies or _look_like_frequencies(texts, scale)):
            _respell(written, {text: _as_frequency(text, scale) for text in distinct})
        elif ranged:
            settle_ranges(outline, variable, known)
            _respell(written, unknown)
            return
        else:
            _respell(written, {} if names.find("?") else {"?": ""})
            _respell(written, _alternatives(distinct, names.names))
            _gather_values(outline, variable, written)
        if _only_yes_and_no(names.names):
            outline.set_states(variable, [YES, NO])
            return
    outline.set_states(variable, list(names.names))
    if variable.numeric:
        spread_over_values(outline, variable, written)
    if len(variable.states) == 1:
        outline.report.notices.append(_("“{}” has only one value, so it can tell nothing apart.", variable.key))


def check_cells(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    outline.count_entries(len(written) * len(variable.states))
    sound = {""}
    for cell in written:
        if cell.text not in sound:
            with cell.record.at(cell.column):
                _check_cell(outline, variable, cell.text)
                sound.add(cell.text)
                if cell.typed != cell.text:
                    outline.report.typed[variable.key, cell.text] = cell.typed


def note_blanks(outline: BaseOutline, blanks: list[Written]) -> None:
    if blanks:
        places = joined("; ", (cell.place for cell in blanks[:BLANKS_NAMED]))
        more = _("; and {:,} more", len(blanks) - BLANKS_NAMED) if len(blanks) > BLANKS_NAMED else ""
        outline.report.notices.append(
            _("A blank cell counts as not known, and takes the average of the other rows: {}{}.", places, more)
        )


def note_misspelt(report: ReadingLog, uses: Mapping[str, Sequence[Written]], column: str = "") -> None:
    """Points out a name that is written once, and is one slip of the finger from another."""
    names, noted = list(uses) if len(uses) <= MOST_COMPARED else [], set()
    for name in reversed(names):
        if len(uses[name]) > 1 or name in noted:
            continue
        near = process.extract(name, names, scorer=OSA.distance, processor=fold, score_cutoff=1)
        if other := next((other for other, *_rest in near if differ_in_a_word(name, other)), None):
            noted.add(other)
            place = uses[name][0].record.place(column) if column else uses[name][0].place
            problem = _("{}: “{}” is written only here, and is very like “{}”. ", place, name, other)
            report.notices.append(problem + _("They were kept apart. If they are one, spell them alike."))


def differ_in_a_word(one: str, other: str) -> bool:
    """Unlike "type A" and "type B", or "grade 1" and "grade 2"."""
    return _WORD.findall(fold(one)) != _WORD.findall(fold(other)) and min(len(one), len(other)) > 3


def _refuse_dates(written: Collection[Written]) -> None:
    dates = {text for text in {cell.text for cell in written} if _DATE.fullmatch(text)}
    for cell in written if dates else ():
        if cell.text in dates:
            problem = _(
                "“{}” is a date, which a spreadsheet makes of a count like 8/10 or a range like 7-30. ", cell.text
            )
            cell.record.refuse(cell.column, problem + _("Type it again as “8 of 10” or “7 to 30”."))
            cell.text = ""


def _refuse_frequencies_of_one(written: Collection[Written], scale: Scale) -> None:
    """Where no sheet lists the values, `yes: often` would be taken for the name of one."""
    words = {fold(entry.word) for entry in scale.words}
    for cell in written:
        if ":" in cell.text and fold(cell.text.rpartition(":")[2]) in words:
            problem = _("“{}” gives the frequency of one value, and does not say what the others are. ", cell.text)
            cell.record.refuse(cell.column, problem + _("List them in a findings sheet, or write: yes=60%, no=40%."))
            cell.text = ""


def _check_cell(outline: BaseOutline, variable: Variable, text: str) -> None:
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(_("{} is a spreadsheet's error. Correct its formula.", text))
    try:
        if (
            variable.present
            and HOW_OFTEN.fullmatch(text.casefold())
            and "(" in text
            and not outline.says(variable, "values")
        ):
            raise cells.not_a_frequency(text, outline.settings.scale)
        cells.distribution(text, variable, outline.settings.scale)
    except cells.NotAFrequency as error:
        remedy = _("Or give your own words their numbers in a scale sheet.")
        if not outline.says(variable, "values"):
            remedy += _(" If it is a value's name, list the values in a findings sheet.")
        raise InputError(_("{} {}", error, remedy)) from None


def _only_yes_and_no(names: Collection[str]) -> bool:
    return all(fold(name) in (YES, NO) for name in names)


def _is_unknown(text: str) -> bool:
    return fold(text) in NOT_KNOWN and not text.startswith("#")


def _as_frequency(text: str, scale: Scale) -> str:
    """Among frequencies, `present` is yes, `?` is a blank, and quotation marks mean nothing."""
    bare = text.strip('"“”')
    if cells.is_share(bare) or cells.frequency(bare, scale) is not None:
        return bare
    if (both := _RESTATED.fullmatch(bare)) and (share := cells.frequency(both[1], scale)) is not None:
        again = share if both[2].startswith("n") else cells.frequency(both[2], scale)
        if again is not None and abs(again - share) <= ROUNDING:
            return both[1]
    return "" if _is_unknown(text) else _YES_OR_NO.get(fold(bare), text)


def _respell(written: Collection[Written], texts: Mapping[str, str]) -> None:
    for cell in written:
        cell.text = texts.get(cell.text, cell.text)


def _alternatives(texts: Collection[str], declared: Collection[str]) -> dict[str, str]:
    """Cells such as "yellow/white" or "soft or firm" as lists, where each part is a value in some other cell."""
    known = set(map(fold, declared))
    for text in texts:
        with suppress(InputError):
            known.update(fold(item.value) for item in cells.listed_values(text))
    split = {text: _EITHER.split(text) for text in texts if text not in declared and not is_genotype(text)}
    return {
        text: layout.list_text(parts)
        for text, parts in split.items()
        if len(set(map(fold, parts))) == len(parts) > 1 and all(len(part) > 2 and fold(part) in known for part in parts)
    }


def _gather_values(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    names, by_text = outline.values[variable.key], defaultdict(list)
    uses: dict[str, list[Written]] = defaultdict(list)
    declared = set(names.names)
    for cell in written:
        by_text[cell.text].append(cell)
    by_text.pop("", None)
    every = [by_text.pop(text) for text in list(by_text) if fold(text) in layout.ANY_VALUE and not names.find(text)]
    for text, same in by_text.items():
        with suppress(InputError):  # reported with its place when the cells are checked
            for name in [text] if text in names.names else [item.value for item in cells.listed_values(text)]:
                uses[names.add(name)] += same[:2]
    for cell in chain(*every):
        cell.text = layout.list_text(names.names)
    if not declared.issuperset(uses):
        note_misspelt(outline.report, uses)
    if all(map(str.isdigit, by_text)) and by_text:
        outline.report.notices.append(_("The digits under “{}” were read as names of values.", variable.key))


def _look_like_frequencies(texts: list[str], scale: Scale) -> bool:
    """True for a column of frequencies, and for one that is meant as such but has mistakes."""
    distinct = set(texts)
    sound = {text for text in distinct if cells.frequency(text.strip('"“”'), scale) is not None}
    if sound == distinct:
        return True
    if all(len(text) == 1 and text.isdigit() for text in distinct):  # grades
        return False
    initials = {text for text in distinct if text.isalpha() and len(text) <= 2 and cells.words_for(text, scale)}
    telling = (sound - initials) | {text for text in distinct - sound if _nearly_a_frequency(text, scale)}
    # Sizes such as S, M and L, or blood groups, share letters with the scale by chance.
    if telling or len(initials) >= 3:
        telling |= initials
    vague = {text for text in distinct - telling if HOW_OFTEN.fullmatch(text.casefold())}
    if telling or vague - {"-"}:
        vague |= {text for text in distinct if fold(text) in _YES_OR_NO}
    # Urine may be "normal" or "frequent", so such words decide only where they are the most.
    return 2 * sum(text in telling or text in vague for text in texts) >= len(texts) + (not telling)


def _nearly_a_frequency(text: str, scale: Scale) -> bool:
    typed = fold(text)
    words = (fold(entry.word) for entry in scale.words)
    return cells.is_share(text.lstrip("-")) or any(
        typed[:1] == word[:1] and OSA.distance(typed, word, score_cutoff=2) <= 1 + (len(word) > 7) for word in words
    )
