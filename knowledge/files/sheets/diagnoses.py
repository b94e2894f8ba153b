"""The diagnoses that a grid or links name, their priors, and the variables that they become."""

import re

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import ABSENT, DIAGNOSIS, PRESENT, Variable
from knowledge.core.names import fold
from knowledge.files.sheets import layout
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow, Spellings, number

LARGEST_PRIOR = 1e100

_MARKS = {"comma": re.compile(r"\d+,\d+"), "point": re.compile(r"[1-9]\d{0,2}\.\d{3}")}


class Roster:
    """Diagnoses in their order of arrival, with the row that first names each."""

    def __init__(self, outline: BaseOutline) -> None:
        self.outline = outline
        self.first: dict[str, SheetRow] = {}
        self.priors: dict[str, str] = {}
        self._marked: dict[str, str] = {}  # the last prior of each kind in _MARKS
        self._names = Spellings(outline.diagnosis_rows)

    def add(self, record: SheetRow) -> str:
        name = self._names.add(record.name("diagnosis"))
        self.first.setdefault(name, record)
        return name

    def note_prior(self, name: str, record: SheetRow) -> None:
        text = record["prior"]
        if text and text != self.priors.get(name):
            with record.at("prior"):
                weight = self.weight(text)
                if self.weight(self.priors.setdefault(name, text)) != weight:
                    raise InputError(_("“{}” already has the prior {}. Give it one prior.", name, self.priors[name]))

    def weight(self, text: str) -> float:
        word = None if cells.is_share(text) else cells.frequency(text, self.outline.settings.scale)
        weight = number(text) if word is None else word
        self._marked |= {kind: text for kind, pattern in _MARKS.items() if pattern.fullmatch(text)}
        if len(self._marked) == len(_MARKS) and text in self._marked.values():
            problem = _("Beside “{comma}”, the prior “{point}” could be thousands or a fraction. ", **self._marked)
            raise InputError(problem + _("Use one decimal mark, and none for thousands."))
        if self.outline.several and weight > 1:
            raise InputError(_("“{}” is not a probability. Write a number up to 1, or a percentage.", text[:80]))
        if not 0 <= weight < LARGEST_PRIOR:
            raise InputError(_("“{}” cannot be a prior. Write a weight of 0 or more.", text[:80]))
        return weight

    def require_priors(self, names: list[str]) -> None:
        for name in names if self.priors else ():
            if name not in self.priors and not self.first[name]["prior"]:
                self.first[name].refuse("prior", missing_prior(name))

    def one_variable(self, weights: dict[str, float]) -> Variable:
        variable = self.outline.built_in(DIAGNOSIS)
        self.outline.set_states(variable, list(self.first))
        variable.table.cells = {"": [weights.get(name, 1.0) for name in self.first]}
        if not any(variable.table.cells[""]):
            next(iter(self.first.values())).refuse("prior", _("Every prior is 0. Raise one."))
        for state in variable.states:
            if record := self.outline.diagnosis_rows.get(state.key):
                record.fill(state, layout.DIAGNOSES)
        return variable

    def define_causes(self) -> None:
        """A variable for each diagnosis. One that the tables sheet has defined is left as it is."""
        outline = self.outline
        causes = {name: outline.variable(outline.keys.declare(name)) for name in self.first}
        plain = [name for name in causes if not outline.says(causes[name], "parents")]
        self.require_priors(plain)
        alike = f"{1 / max(len(plain), 2):.3g}"
        if plain and not self.priors:
            outline.report.notices.append(_("No priors are given, so each cause has the probability {}.", alike))
        for name, cause in causes.items():
            cause.role = "diagnosis"
            outline.set_states(cause, [PRESENT, ABSENT])
            if record := outline.diagnosis_rows.get(name):
                record.fill(cause, layout.CAUSE)
                record.fill(cause.states[0], layout.CAUSE_STATE)
            if not outline.says(cause, "parents"):
                outline.define(cause)
                cause.table.cells = {"": self.priors.get(name, alike)}

    def undiagnosed(self) -> dict[str, SheetRow]:
        """The rows of the diagnoses sheet that have no cells: categories, or mistakes."""
        return {name: record for name, record in self.outline.diagnosis_rows.items() if name not in self.first}


def is_background(record: SheetRow) -> bool:
    return record["diagnosis"].startswith("(") and fold(record["diagnosis"]) == layout.BACKGROUND


def missing_prior(name: str) -> str:
    return _("“{}” has no prior. Give one to every diagnosis, or to none.", name)
