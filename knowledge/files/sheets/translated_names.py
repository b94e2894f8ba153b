"""Translations that stand beside a name in any sheet, such as `diagnosis@it` in the grid or `group@it` in findings."""

from collections.abc import Iterator

from engine import InputError
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.document import STAGE, Document, Translatable
from knowledge.core.translations import declare_groups
from knowledge.files.sheets import layout
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import NamedTranslation, Spellings
from knowledge.files.sheets.translations import TranslatedCell, Waiting, apply_translations


def read_translations(outline: BaseOutline, document: Document) -> None:
    """The last step, when all else was sound."""
    report, named = outline.report, _Named(outline, document)
    for each, cell in report.translated_names.items():
        try:
            report.translations += named.waiting(each, cell)
        except InputError as error:
            report.add(cell.place, error)
    apply_translations(document, report.translations, report.add)


class _Named:
    def __init__(self, outline: BaseOutline, document: Document) -> None:
        self.outline, self.document = outline, document

    def waiting(self, named: NamedTranslation, cell: TranslatedCell) -> Iterator[Waiting]:
        if named.column == "values":
            yield from self._values(named, cell)
        elif named.column in self._parts:
            names, parts = self._parts[named.column]
            part = parts[names.known(named.name, _("name in this base"))]
            yield Waiting(part, "name" if named.column == "group" else "label", cell)
        else:
            yield Waiting(self.outline.known(named.name), "label", cell)

    def _values(self, named: NamedTranslation, cell: TranslatedCell) -> Iterator[Waiting]:
        variable = self.outline.known(named.name)
        keys, texts = layout.names_in(self.outline.says(variable, "values")), layout.names_in(cell.text)
        if len(keys) != len(texts):
            texts = layout.translated_names_in(cell.text)
        if len(keys) != len(texts):
            problem = _("“values” lists {}, and this lists {}. List them alike.", len(keys), len(texts))
            raise InputError(problem)
        for key, text in zip(keys, texts, strict=True):
            yield Waiting(variable.state(self.outline.state(variable, key)), "label", cell._replace(text=text))

    @cached_property
    def _parts(self) -> dict[str, tuple[Spellings, dict[str, Translatable]]]:
        document = self.document
        if any(each.column == "group" for each in self.outline.report.translated_names):
            declare_groups(document.settings, (variable.group for variable in document.variables))
        sole, stage = document.sole_diagnosis, document.by_key().get(STAGE)
        diagnoses = sole.states if sole else document.with_role("diagnosis")
        parts: dict[str, dict[str, Translatable]] = {
            "diagnosis": {each.key: each for each in (*document.settings.categories, *diagnoses)},
            "stage": {each.key: each for each in stage.states} if stage else {},
            "group": {each.name: each for each in document.settings.groups},
        }
        return {column: (Spellings(own), own) for column, own in parts.items()}
