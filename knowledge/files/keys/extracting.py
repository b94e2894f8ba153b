"""From a base back to a key's matrix: the reverse of building.py, as far as a key can hold a base."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import product

import numpy as np

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import Category, Cell, Document, Picture, State, Translatable, Variable
from knowledge.core.italics import as_written, literal
from knowledge.core.kinds import kind_of
from knowledge.core.measurements import Measure, measurement_text, parts_of
from knowledge.core.names import fold
from knowledge.core.ranges import finite
from knowledge.core.tables import network_of
from knowledge.core.translations import translation_of
from knowledge.files.keys.cells import not_applicable
from knowledge.files.keys.matrix import RARELY, SOMETIMES, Character, Illustration, Matrix, Score, Taxon, Wording

_BY_BRACKETS = (None, SOMETIMES, RARELY)
_ONE_ROW_EACH = ("full", "sparse")


def matrix_of(document: Document, picture: Callable[[str], bytes]) -> Matrix:
    """`picture` gives the file of a digest."""
    diagnosis = document.sole_diagnosis
    if not diagnosis or diagnosis.parents:
        raise _unfit()
    return _Extractor(document, diagnosis, picture).matrix()


def _unfit() -> InputError:
    return InputError(
        _("A key has one taxon at a time, on which alone its characters depend. Export a workbook or a bundle.")
    )


def _written(measure: Measure) -> str:
    if measure.mean is not None:
        return measurement_text(mean=measure.mean, deviation=measure.deviation)
    return measurement_text(finite(measure.low), finite(measure.high), measure.least, measure.most)


def _is_range(state: State) -> bool:
    return state.low is not None or state.high is not None


class _Extractor:
    def __init__(self, document: Document, diagnosis: Variable, picture: Callable[[str], bytes]) -> None:
        self.document, self.settings, self.diagnosis, self.picture = document, document.settings, diagnosis, picture
        self.found = Matrix(credit=self.settings.credit, language=self.settings.language)
        self.omissions, self.variables = self.found.omissions, document.by_key()
        self.findings = document.with_role("finding")
        self.opening = {(f.ask_if.finding, value) for f in self.findings if f.ask_if for value in f.ask_if.values}
        self.network = cache(lambda: network_of(document))

    def matrix(self) -> Matrix:
        found, settings = self.found, self.settings
        if len(self.diagnosis.states) * len(self.findings) > limits.MAX_KEY_CELLS:
            raise InputError(_("The base is too large for a key. Export a workbook or a bundle."))
        found.wording = self._wording(settings, literal(settings.name), "name", "description", settings.pictures)
        taxa: list[State | Category] = [*self.diagnosis.states, *settings.categories]
        positions = {getattr(each, "diagnosis_key", "") or each.key: i for i, each in enumerate(taxa)}
        found.taxa = [
            Taxon(self._named(t), broader=[positions[key] for key in t.is_a if key in positions]) for t in taxa
        ]
        declared = {group.name: group for group in settings.groups}
        groups = {name: i for i, name in enumerate(dict.fromkeys(f.group for f in self.findings if f.group))}
        found.groups = [
            self._wording(declared[name], name, "name", "instruction", []) if name in declared else Wording(name)
            for name in groups
        ]
        columns = {finding.key: position for position, finding in enumerate(self.findings)}
        for position, finding in enumerate(self.findings):
            found.characters.append(self._character(finding, groups, columns))
            score = cache(partial(self._score, finding))
            for taxon, cell in zip(found.taxa, self._cells(finding), strict=False):
                taxon.scores[position] = score(cell if isinstance(cell, str) else tuple(cell))
        self._note_what_is_lost(taxa)
        return found

    def _wording(self, part: Translatable, text: str, label: str, detail: str, pictures: list[Picture]) -> Wording:
        """`label` and `detail` name the part's fields."""
        wording = Wording(text, getattr(part, detail), synonyms=list(map(literal, getattr(part, "synonyms", []))))
        for language in part.translations:
            texts = (translation_of(part, field, language) for field in (label, detail))
            synonyms = translation_of(part, "synonyms", language).splitlines()
            wording.translations[language] = Wording(next(texts), next(texts), synonyms=synonyms)
        for each in pictures:
            caption = Wording(each.caption)
            caption.translations = {tag: Wording(translation_of(each, "caption", tag)) for tag in each.translations}
            file = partial(self.picture, each.digest)
            wording.pictures.append(Illustration(each.digest, caption, each.credit, each.licence, file))
        return wording

    def _named(self, part: State | Variable | Category) -> Wording:
        return self._wording(part, as_written(part.name), "label", "help", getattr(part, "pictures", []))

    def _inapplicable(self, finding: Variable) -> State | None:
        """Its value for "not applicable", which a key gives as a status and not as a state."""
        last = finding.states[0 if finding.measured else -1]
        is_status = fold(last.key) == not_applicable(self.settings.language) and len(finding.states) > 1
        return last if is_status and (finding.key, last.key) not in self.opening else None

    def _character(self, finding: Variable, groups: dict[str, int], columns: dict[str, int]) -> Character:
        character = Character(self._named(finding), finding.measured or "states", group=groups.get(finding.group))
        character.unit, inapplicable = finding.unit, self._inapplicable(finding)
        if not finding.measured:
            character.states = [self._named(state) for state in finding.states if state is not inapplicable]
        if gate := finding.ask_if:
            opener = self.variables[gate.finding]
            if opener.measured or opener.key not in columns:
                self.omissions.add(
                    _("Follow-ups that lose their opener, since it has no states in a key"), finding.name
                )
            else:
                states = frozenset(i for i, key in enumerate(opener.state_keys) if key in gate.values)
                character.conditions = [{columns[opener.key]: states}]
        return character

    def _cells(self, finding: Variable) -> list[Cell]:
        """One for each diagnosis: its own words, or else the numbers averaged over its stages."""
        diagnosis, kind = self.diagnosis, kind_of(finding)
        if finding.parents == [diagnosis.key] and finding.table.kind in _ONE_ROW_EACH:
            written, unlisted = kind.spelled_out(self.variables), kind.unlisted(self.settings.scale)
            return [written.get(key, unlisted) for key in diagnosis.state_keys]
        stages = [self.variables[key] for key in finding.parents if key != diagnosis.key]
        if any(stage.role != "hidden" or stage.parents not in ([], [diagnosis.key]) for stage in stages):
            raise _unfit()
        if stages:
            self.omissions.add(_("A key has no stages, so each diagnosis has the average of its own"))
        count, table = len(diagnosis.states), self.network().dense(finding.key)
        shares = [np.broadcast_to(self.network().dense(stage.key), (count, len(stage.states))) for stage in stages]
        averages = np.zeros((count, len(finding.states)))
        for given in product(*(range(len(stage.states)) for stage in stages)):
            states = iter(given)
            rows = table[tuple(slice(None) if key == diagnosis.key else next(states) for key in finding.parents)]
            averages += math.prod((each[:, [i]] for each, i in zip(shares, given, strict=True)), start=1.0) * rows
        return list(averages.tolist())

    def _score(self, finding: Variable, cell: str | tuple[float, ...]) -> Score:
        written: Cell = cell if isinstance(cell, str) else list(cell)
        if not (shares := cells.distribution(written, finding, self.settings.scale)):
            return Score()
        if isinstance(written, str) and cells.is_range(written, finding):
            return self._ranges(finding, written)
        if finding.measured:
            return self._span(finding, shares)
        positions = {key: position for position, key in enumerate(finding.state_keys)}
        listed: list[cells.ListedValue] = []
        if isinstance(written, str) and cells.frequency_in(written, finding, self.settings.scale) is None:
            listed = [cells.ListedValue(written, 0, None)] if written in positions else cells.listed_values(written)
        states: dict[int, float | None]
        if listed and all(each.value in positions and each.share != 0 for each in listed):
            states = {positions[each.value]: each.share or _BY_BRACKETS[each.brackets] for each in listed}
        else:
            states = {position: share for position, share in enumerate(shares) if share}
        status = len(positions) - 1 if self._inapplicable(finding) else None
        return Score(tuple(each for each in states.items() if each[0] != status), inapplicable=status in states)

    def _ranges(self, finding: Variable, cell: str) -> Score:
        measures, words = parts_of(cell)
        inapplicable = self._inapplicable(finding)
        own = [word for word, _brackets in words if inapplicable and fold(word) == fold(inapplicable.key)]
        if len(own) < len(words):
            self.omissions.add(_("Measured findings whose values in words were left out"), finding.name)
        bounded = [each for each in measures if math.isfinite(each.low) or math.isfinite(each.high)]
        ranges = tuple((_written(each), _BY_BRACKETS[each.brackets]) for each in bounded)
        return Score((), ranges, inapplicable=bool(own), incomplete=len(bounded) < len(measures))

    def _span(self, finding: Variable, shares: list[float]) -> Score:
        self.omissions.add(_("Measured findings whose shares were written as plain ranges"), finding.name)
        likely = [state for state, share in zip(finding.states, shares, strict=True) if share >= RARELY * max(shares)]
        ends = [end for state in likely for end in (state.low, state.high) if end is not None]
        return Score(ranges=((measurement_text(min(ends), max(ends)), None),) if ends else ())

    def _note_what_is_lost(self, taxa: list[State | Category]) -> None:
        lost = {
            _("priors"): bool(self.diagnosis.table.cells),
            _("advice"): any(each.advice for each in taxa),
            _("questions"): any(finding.question for finding in self.findings),
            _("costs"): any(finding.cost != 1 or finding.price for finding in self.findings),
            _("broader findings"): any(finding.is_a for finding in self.findings),
            _("circumstances"): bool(self.document.with_role("context")),
            _("number ranges"): any(not f.measured and any(map(_is_range, f.states)) for f in self.findings),
            _("utilities"): bool(self.settings.utilities),
            _("the notice"): bool(self.settings.notice),
        }
        for what in (what for what, present in lost.items() if present):
            self.omissions.add(_("SDD does not hold these, though a workbook or a bundle does"), what)
