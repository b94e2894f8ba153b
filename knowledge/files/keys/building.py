"""From a key's matrix to a document: the taxa are one diagnosis variable, and each character a finding under it."""

from functools import cache
from itertools import groupby
from operator import itemgetter

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import DIAGNOSIS, STAGE, AskIf, Category, Document, Group, Settings, State, Variable
from knowledge.core.italics import plain_text
from knowledge.core.measurements import make_measured, parts_of
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import one_line
from knowledge.core.translations import declare_languages, translate
from knowledge.files.keys.cells import ANY_NUMBER, cell_of, not_applicable
from knowledge.files.keys.dependencies import Column, columns_of
from knowledge.files.keys.labels import Named, names_of
from knowledge.files.keys.matrix import Character, Matrix, Score, Taxon, Wording, check_probabilities, check_size
from knowledge.files.keys.pictures import Album, Finder
from knowledge.files.sheets.reading import Read

LONGEST_TITLE = 200


def document_of(matrix: Matrix, find: Finder) -> Read:
    check_size(len(matrix.taxa), len(matrix.characters))
    builder = _Builder(matrix, Album(find, matrix.omissions))
    document = builder.document()
    return Read(document, matrix.omissions.notices(), builder.album.placed, attached=builder.album.files)


class _Builder:
    def __init__(self, matrix: Matrix, album: Album) -> None:
        self.matrix, self.album, self.omissions = matrix, album, matrix.omissions
        wordings = [character.wording for character in matrix.characters]
        self.characters = names_of(wordings, "Character", self.omissions, taken=(DIAGNOSIS, STAGE))
        self.taxa = names_of([taxon.wording for taxon in matrix.taxa], "Taxon", self.omissions)
        self.groups = names_of(matrix.groups, "Group", self.omissions)
        self.inapplicable: list[State] = []  # the values that were added to say so
        self.probabilities = 0
        # The characters of a long matrix share their few states.
        self._cell = cache(cell_of)
        self._bare_names = cache(lambda labels: names_of(list(map(Wording, labels)), "State", self.omissions))

    def document(self) -> Document:
        settings = self._settings()
        diagnosis = Variable(key=DIAGNOSIS, role="diagnosis", states=[])
        rows = self._add_taxa(diagnosis, settings)
        findings = self._findings(rows)
        if len(diagnosis.states) < 2 or not any(finding.table.cells for finding in findings):
            raise InputError(_("The key needs at least two taxa, and a character that is scored. Export all of it."))
        settings.groups = self._groups({finding.group for finding in findings})
        document = Document(settings=settings, variables=[diagnosis, *findings])
        declare_languages(document)
        for state in self.inapplicable:
            for language in settings.languages:
                translate(state, "label", language, not_applicable(language))
        return document

    def _settings(self) -> Settings:
        wording = self.matrix.wording
        settings = Settings(name=_title(wording), description=wording.detail, identification=True)
        settings.language, settings.credit = self.matrix.language, self.matrix.credit
        for language, translated in wording.translations.items():
            translate(settings, "name", language, _title(translated))
            translate(settings, "description", language, translated.detail)
        self.album.place(wording.pictures, settings.pictures)
        return settings

    def _add_taxa(self, diagnosis: Variable, settings: Settings) -> dict[int, str]:
        """The keys of those that are diagnoses, by position. A higher taxon with no scores is a category."""
        higher = {position for taxon in self.matrix.taxa for position in taxon.broader}
        rows = {}
        for position, (taxon, named) in enumerate(zip(self.matrix.taxa, self.taxa, strict=True)):
            scored = any(score.has_values or score.inapplicable for score in taxon.scores.values())
            part: State | Category
            if scored or position not in higher:
                diagnosis.states.append(part := State(key=named.key))
                rows[position] = named.key
            else:
                settings.categories.append(part := Category(key=named.key))
            if not scored and position not in higher:
                self.omissions.add(_("Taxa that have no scores, so that no answer tells against them"), named.key)
            if scored and position in higher:
                self.omissions.add(
                    _("Taxa that have scores of their own, but that the key puts above others"), named.key
                )
            part.is_a = [self.taxa[each].key for each in dict.fromkeys(taxon.broader)]
            self._word(part, named, taxon.wording, self._notes(taxon))
        settings.categories.sort(key=lambda category: category.key)
        return rows

    def _notes(self, taxon: Taxon) -> list[str]:
        lines = []
        for position, notes in groupby(sorted(taxon.notes, key=itemgetter(0)), key=itemgetter(0)):
            label = self.matrix.characters[position].topic or self.characters[position].label
            text = "; ".join(dict.fromkeys(note for _position, note in notes))
            lines.append(f"{label[:1].upper()}{label[1:].rstrip(':')}: {text}")
        return lines

    def _word(self, part: State | Variable | Category, named: Named, wording: Wording, notes: list[str]) -> None:
        part.label = "" if named.label == named.key.replace("_", " ") and "_" not in named.key else named.label
        part.help, part.synonyms = "\n".join(filter(None, [wording.detail, *notes])), list(named.synonyms)
        for language, translated in wording.translations.items():
            translate(part, "label", language, named.translated.get(language, ""))
            translate(part, "help", language, translated.detail and "\n".join([translated.detail, *notes]))
            translate(part, "synonyms", language, "\n".join(map(plain_text, translated.synonyms)))
        if not isinstance(part, Category):
            self.album.place(wording.pictures, part.pictures)
        elif wording.pictures:
            self.omissions.add(_("Higher taxa whose pictures were left out"), named.key)

    def _findings(self, rows: dict[int, str]) -> list[Variable]:
        asked = (character for character in self.matrix.characters if character.kind == "states")
        check_probabilities(len(rows) * sum(len(character.states) for character in asked))  # before the slow part
        columns, findings = columns_of(self.matrix), {}
        for position, (character, column) in enumerate(zip(self.matrix.characters, columns, strict=True)):
            named = self.characters[position]
            if character.kind == "text":
                self.omissions.add(_("Text characters, which are not asked but describe their taxa"), named.key)
            elif character.kind == "excluded":
                self.omissions.add(_("Characters left out because the file says so"), named.key)
            elif not (character.states or _has_numbers(column)):
                self.omissions.add(_("Characters left out because they have no states or numbers"), named.key)
            else:
                findings[position] = self._finding(character, named, {key: column.scores[i] for i, key in rows.items()})
        for position, finding in findings.items():
            if opener := columns[position].opener:
                first = findings[opener.character]
                finding.ask_if = AskIf(finding=first.key, values=[first.states[i].key for i in sorted(opener.states)])
        return list(findings.values())

    def _finding(self, character: Character, named: Named, scores: dict[str, Score]) -> Variable:
        limits.check_limit(len(character.states), limits.MAX_STATES, _("“{}”", named.key), _("states"))
        finding = Variable(key=named.key, states=[], parents=[DIAGNOSIS], unit=character.unit, cost=character.cost)
        finding.group = "" if character.group is None else self.groups[character.group].key
        self._word(finding, named, character.wording, [])
        for wording, name in zip(character.states, self._state_names(character.states), strict=True):
            finding.states.append(state := State(key=name.key))
            self._word(state, name, wording, [])
        self._count(len(finding.states) * len(scores))
        keys, measured = tuple(finding.state_keys), character.kind != "states"
        word = not_applicable(self.matrix.language)
        inapplicable = next((key for key in keys if fold(key) == word), word)
        if inapplicable not in keys and any(score.inapplicable for score in scores.values()):
            finding.states.append(State(key=inapplicable))
            self.inapplicable.append(finding.states[-1])
        cell = cache(lambda score: self._cell(score, keys, inapplicable, measured=measured))
        finding.table.cells = {taxon: text for taxon, score in scores.items() if (text := cell(score))}
        if measured:
            _check_ranges(finding, scores)
            make_measured(finding, counts=character.kind == "count")
            self._count(len(finding.states) * len(scores))
        return finding

    def _state_names(self, states: list[Wording]) -> list[Named]:
        if any(each.fuller or each.synonyms or each.translations for each in states):
            return names_of(states, "State", self.omissions)
        return self._bare_names(tuple(each.label for each in states))

    def _count(self, probabilities: int) -> None:
        self.probabilities += probabilities
        check_probabilities(self.probabilities)

    def _groups(self, used: set[str]) -> list[Group]:
        groups = []
        for wording, named in zip(self.matrix.groups, self.groups, strict=True):
            if named.key in used:
                groups.append(group := Group(name=named.key, instruction=wording.detail))
                for language, translated in wording.translations.items():
                    translate(group, "name", language, plain_text(named.translated.get(language, "")))
                    translate(group, "instruction", language, translated.detail)
                if wording.pictures:
                    self.omissions.add(_("Groups whose pictures were left out"), named.key)
        return groups


def _title(wording: Wording) -> str:
    return one_line(plain_text(wording.label))[:LONGEST_TITLE]


def _has_numbers(column: Column) -> bool:
    return any(text != ANY_NUMBER for score in column.scores for text, _proportion in score.ranges)


def _check_ranges(finding: Variable, scores: dict[str, Score]) -> None:
    for taxon, score in scores.items():
        for text, _proportion in score.ranges:
            if parts_of(text)[1]:
                raise InputError(
                    _("“{}” of “{}” is {}, which cannot be measured. Correct it.", finding.key, taxon, text)
                )
