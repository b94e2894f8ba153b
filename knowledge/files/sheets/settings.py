"""The sheets about the base as a whole: about, scale, groups, utilities, observers and volunteered."""

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import (
    Document,
    Group,
    Observer,
    Scale,
    Settings,
    Translatable,
    Utilities,
    UtilityClass,
    Volunteered,
    Word,
)
from knowledge.core.languages import tag_of
from knowledge.core.names import fold
from knowledge.files.sheets import layout
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import ReadingLog, SheetRow, Spellings, flag, number, set_field
from knowledge.files.sheets.translations import (
    TranslatedCell,
    Waiting,
    column_and_tag,
    marked_outdated,
    not_translatable,
)


class About:
    def __init__(self, report: ReadingLog) -> None:
        self.settings, self.utilities = Settings(), Utilities(unit="", classes=[], losses=[])
        self.several = self.henrion = False
        self.given: set[str] = set()
        self._translated: list[tuple[str, TranslatedCell]] = []
        self._outdated: set[tuple[str, str]] = set()
        report.read_rows("about", "value", self._set)
        for name, cell in self._translated:
            outdated = cell.outdated or (name, cell.language) in self._outdated
            report.translations.append(Waiting(*self._texts()[name], cell._replace(outdated=outdated)))

    def _texts(self) -> dict[str, tuple[Translatable, str]]:
        parts = ((self.settings, layout.ABOUT), (self.utilities, layout.ABOUT_UTILITIES))
        return {name: (part, field) for part, rows in parts for name, field in rows.items() if field in part.TEXTS}

    def _translate(self, name: str, cell: TranslatedCell) -> None:
        if cell.text and name not in self._texts():
            raise not_translatable(name, self._texts())
        self._translated += [(name, cell)] * bool(cell.text)

    def _set(self, record: SheetRow) -> None:
        (name, tag), text = column_and_tag(record["setting"]), record["value"]
        self._outdated.update(record.outdated)
        for each in record.translated:
            with record.at(each.position):
                self._translate(name, record.translation(each))
        if not text:
            return
        if tag is not None:
            with record.at("setting"):
                self._translate(name, TranslatedCell(tag_of(tag), text, record.place("value")))
            return
        self.given.add(name)
        if name == "language":
            self.settings.language = tag_of(text)
        elif name == "languages":
            self.settings.languages = [tag_of(each) for each in layout.names_in(text)]
        elif name == layout.OUT_OF_DATE:
            self._outdated |= marked_outdated(text, "about")
        elif name in ("several", "henrion"):
            setattr(self, name, flag(text))
        elif name in layout.ABOUT:
            set_field(self.settings, layout.ABOUT[name], text)
        elif name in layout.ABOUT_UTILITIES:
            set_field(self.utilities, layout.ABOUT_UTILITIES[name], text)
        else:
            known = ", ".join([*layout.ABOUT, "language", "languages", "several", "henrion", *layout.ABOUT_UTILITIES])
            raise InputError(_("“{}” is not a setting. Use one of: {}.", name[:80], known))


def read_scale(report: ReadingLog) -> Scale:
    scale = Scale()
    words: dict[str, Word] = {}
    for record in report.records("scale"):
        with record.at("value"):
            name = record.name("word")
            limits.check_limit(len(words), limits.MAX_SCALE_WORDS, "The scale", "words")
            if fold(name) in layout.LIST_WEIGHTS:
                set_field(scale, layout.LIST_WEIGHTS[fold(name)], record["value"])
            elif fold(name) in words:
                raise InputError(_("“{}” is listed twice. Keep one.", name))
            else:
                set_field(words.setdefault(fold(name), Word(word=name, value=0)), "value", record["value"])
    scale.words = list(words.values()) or scale.words
    return scale


def read_groups(outline: BaseOutline) -> None:
    names = Spellings()
    for record in outline.report.records("groups"):
        with record.at("group"):
            if record.name("group") in names.names:
                raise InputError(_("This group is listed twice. Keep one."))
            outline.settings.groups.append(group := Group(name=names.declare(record.name("group"))))
            record.fill(group, layout.GROUPS)
            record.translate(group, layout.GROUP_NAME)
    for variable in outline.variables.values():
        variable.group = names.find(variable.group) or variable.group


def read_utilities(report: ReadingLog, document: Document, utilities: Utilities) -> None:
    records = list(report.records("utilities"))
    diagnoses = Spellings(diagnosis.key for diagnosis in diagnoses_of(document))
    placed: set[str] = set()
    for record in records:
        with record.at("diagnoses"):
            listed = layout.names_in(record["diagnoses"]) if "diagnoses" in record.columns else [record["class"]]
            members = [diagnoses.known(name, _("diagnosis of this base")) for name in listed]
            if twice := placed.intersection(members):
                raise InputError(_("“{}” is in two classes. Keep it in one.", min(twice)))
            placed.update(members)
            utilities.classes.append(UtilityClass(name=record.name("class"), members=members))
            record.translate(utilities.classes[-1], layout.CLASS_NAME)
    positions = _class_columns(report.sheets["utilities"].header, records)
    utilities.losses = [[_loss(record, position) for position in positions] for record in records]
    document.settings.utilities = utilities


def _class_columns(header: list[str], records: list[SheetRow]) -> list[int]:
    names, index, positions = Spellings(header), {name: i for i, name in enumerate(header)}, []
    for record in records:
        if (name := names.find(record["class"]) or "") in index:
            positions.append(index.pop(name))
        else:
            record.refuse("class", _("“{}” needs one row and one column of its own. Check both.", record["class"]))
    return positions


def _loss(record: SheetRow, position: int) -> float:
    with record.at(position):
        return number(record.row.cells[position])
    return 0.0


def read_observers(outline: BaseOutline) -> None:
    """A value without a row is reported as it is."""
    observers: dict[tuple[str, str], Observer] = {}
    for record in outline.report.records("observers"):
        with record.at("reported"):
            finding, key = outline.known(record["finding"]), (fold(record["group"]), record["finding"])
            keys = finding.state_keys
            if key not in observers:
                outline.count_entries(len(keys) ** 2)
                identity = [[float(true == reported) for reported in keys] for true in keys]
                observers[key] = Observer(group="novice", finding=finding.key, confusion=identity)
                set_field(observers[key], "group", record["group"])
            row = cells.distribution(record.name("reported"), finding, outline.settings.scale)
            observers[key].confusion[keys.index(outline.state(finding, record["value"]))] = row or []
    outline.settings.observers = list(observers.values())


def read_volunteered(outline: BaseOutline, document: Document) -> None:
    """A value's row without a diagnosis holds for those that have no row of their own."""
    diagnoses = Spellings(diagnosis.key for diagnosis in diagnoses_of(document))
    found: dict[tuple[str, str], Volunteered] = {}
    for record in sorted(outline.report.records("volunteered"), key=lambda record: bool(record["diagnosis"])):
        with record.at("rate"):
            finding = outline.known(record["finding"])
            read = Volunteered(finding=finding.key, value=outline.state(finding, record["value"]), rate=0.5)
            set_field(read, "rate", record["rate"])
            general = found.setdefault((read.finding, read.value), read)
            if bool(record["diagnosis"]) == (general is read):
                raise InputError(_("“{}” needs one row without a diagnosis. Add or remove one.", record["value"]))
            if record["diagnosis"]:
                general.by_diagnosis[diagnoses.known(record["diagnosis"], _("diagnosis of this base"))] = read.rate
    document.settings.volunteered = list(found.values())
