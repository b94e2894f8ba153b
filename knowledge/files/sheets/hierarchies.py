"""The `is a` columns. A broader finding needs no cells, and a broader diagnosis with none is a category."""

from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis, diagnoses_of
from knowledge.core.document import DIAGNOSIS, NO, YES, Category, Document, Variable
from knowledge.core.hierarchies import faults_of
from knowledge.core.names import Index, fold
from knowledge.files.sheets import layout
from knowledge.files.sheets.columns import MOST_COMPARED, differ_in_a_word
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow, flag

IS_A = "is a"
LEAST_LIKENESS = 60  # percent; a name that is less like any finding is no misspelling, but a new one
CATEGORIES_NAMED = 10


def define_bare_findings(outline: BaseOutline) -> None:
    """Broader findings that have only a row in the findings sheet get an empty table, of the kind that others have."""
    model = next((each for each in outline.variables.values() if each.is_a and each.key in outline.defined), None)
    for key, variable in outline.variables.items():
        if model and key in outline.described and key not in outline.defined and outline.is_broader(key):
            outline.define(variable)
            outline.set_states(variable, list(outline.values[key].names) or [YES, NO])
            if outline.several or model.table.kind in ("noisy", "explained"):
                variable.table.kind = "noisy"
            elif DIAGNOSIS in model.parents:
                variable.parents, variable.table.kind = list(model.parents), model.table.kind


def read_hierarchies(outline: BaseOutline, document: Document) -> None:
    """Turns the names that the columns hold into keys, and checks the result."""
    findings = Index((v.key, v.key, v.label, v.synonyms) for v in document.variables if outline.broader_names)
    for variable in document.variables:
        if variable.is_a:
            names, variable.is_a = variable.is_a, []
            with outline.described[variable.key].at(IS_A):
                variable.is_a = _distinct(_one(findings, name) or _no_finding(findings, name) for name in names)
    rows = _Diagnoses(outline, document).read()
    for owner, problem in faults_of(document):
        record = (outline.described if isinstance(owner, Variable) else rows).get(owner.key)
        outline.report.add(record.place(IS_A) if record and record[IS_A] else f"“{owner.name}”", problem)


class _Diagnoses:
    def __init__(self, outline: BaseOutline, document: Document) -> None:
        self.outline, self.categories = outline, document.settings.categories
        self.diagnoses = diagnoses_of(document)
        self.rows = {each.key: row for each in self.diagnoses if (row := self._row_of(each))}
        self._added: dict[str, Category] = {}

    def read(self) -> dict[str, SheetRow]:
        """Returns the row of each diagnosis and category."""
        for name, record in self.outline.undiagnosed.items():
            self.categories.append(category := Category(key=name))
            record.fill(category, layout.CATEGORY)
            self.rows[name] = record
        everything: list[Diagnosis | Category] = [*self.diagnoses, *self.categories]
        # A synonym does not name a broader one: a genus is often given as a synonym of its only species.
        known = Index((each.key, each.key, each.name, ()) for each in everything)
        for each in everything:
            if each.is_a:
                names = list(each.is_a)
                each.is_a.clear()  # A diagnosis shares its state's list.
                with self.rows[each.key].at(IS_A):
                    each.is_a.extend(_distinct(_one(known, name) or self._new(known, name) for name in names))
        used = {key for each in everything for key in each.is_a}
        for name, record in self.outline.undiagnosed.items():
            with record.at("diagnosis"):
                if name not in used and not (record["category"] and flag(record["category"])):
                    raise InputError(_("“{}” is not in the grid or the links. Check its spelling.", name))
        self._note_added()
        return self.rows

    def _row_of(self, diagnosis: Diagnosis) -> SheetRow | None:
        described, value = self.outline.diagnosis_rows, self.outline.value_rows[diagnosis.variable].get(diagnosis.state)
        own = described.get(diagnosis.variable if self.outline.several else diagnosis.state)
        return own if own and not (value and value[IS_A]) else value or self._value_row(diagnosis)

    def _value_row(self, diagnosis: Diagnosis) -> SheetRow | None:
        rows = self.outline.value_rows[diagnosis.variable]
        return next((row for name, row in rows.items() if fold(name) == fold(diagnosis.state)), None)

    def _new(self, known: Index[str], name: str) -> str:
        """A name with no row of its own is a category, unless it looks like a slip of the finger."""
        if fold(name) not in self._added and len(self._added) < MOST_COMPARED:
            if other := _one_letter_from(name, known.keys):
                problem = _("“{}” is not a diagnosis, but “{}” is. Correct it, or give it a row.", name[:80], other)
                raise InputError(problem)
            if other := _one_letter_from(name, [each.key for each in self._added.values()]):
                problem = _("“{}” is one letter from the category “{}”. ", name[:80], other)
                raise InputError(problem + _("Spell them alike, or give each a row."))
        return self._added.setdefault(fold(name), Category(key=name)).key

    def _note_added(self) -> None:
        self.categories += self._added.values()
        if names := [f"“{each.key}”" for each in self._added.values()]:
            more = _("; and {:,} more", len(names) - CATEGORIES_NAMED) if len(names) > CATEGORIES_NAMED else ""
            shown = joined("; ", names[:CATEGORIES_NAMED])
            self.outline.report.notices.append(_("These were added as categories of diagnoses: {}{}.", shown, more))


def _one_letter_from(name: str, others: list[str]) -> str | None:
    near = process.extract(name, others, scorer=OSA.distance, processor=fold, score_cutoff=1)
    return next((other for other, *_rest in near if differ_in_a_word(name, other)), None)


def _distinct(keys: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(keys))


def _one(known: Index[str], name: str) -> str | None:
    if len(found := known.find(name)) > 1:
        raise InputError(
            _("“{}” could be {}. Write one of those.", name[:80], " or ".join(f"“{k}”" for k in found[:5]))
        )
    return found[0] if found else None


def _no_finding(known: Index[str], name: str) -> str:
    problem = _("“{}” is not a finding. ", name[:80])
    if nearest := known.nearest(name, LEAST_LIKENESS):
        problem += _("The nearest is “{}”. ", nearest[0])
    raise InputError(problem + _("If it is a new one, give it a row in this sheet: it needs no cells."))
