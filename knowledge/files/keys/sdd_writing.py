"""Writing a key's matrix as SDD 1.1, laid out as Xper lays it out: one tree for dependencies, and one for groups."""

import base64
import math
import re
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from engine import limits
from engine.messages import message as _
from knowledge.core.measurements import Measure, measurement_in
from knowledge.core.upgrades import FORMAT
from knowledge.files.keys.markup import to_html
from knowledge.files.keys.matrix import RARELY, SOMETIMES, Illustration, Matrix, Proportion, Score, Wording
from knowledge.files.keys.sdd_wording import LANGUAGE

NAMESPACE = "http://rs.tdwg.org/UBIF/2006/"
# As text they grow by a third, and the file must stay small enough to be imported again.
MOST_PICTURE_BYTES = limits.MAX_DOCUMENT_BYTES // 2

# By the proportion that each stands for: its label and its range. The last is for exact shares.
_MODIFIERS = {RARELY: ("rarely", 0, 0.25), SOMETIMES: ("sometimes", 0.25, 0.45), None: ("in a share of cases", 0, 1)}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_sdd(matrix: Matrix) -> bytes:
    root = Element("Datasets", xmlns=NAMESPACE)
    made = SubElement(root, "TechnicalMetadata", created=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}")
    SubElement(made, "Generator", name="Telltale", version=str(FORMAT))
    _Writer(matrix, SubElement(root, "Dataset", {LANGUAGE: matrix.language})).write()
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_IN_XML.sub("", tostring(root, "unicode"))}\n'.encode()


def _add(parent: Element, path: str, text: str | None = None, **attributes: str) -> Element:
    """The last element of a path of new ones."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = text
    parent.attrib.update(attributes)
    return parent


def _state_id(character: int, state: int) -> str:
    return f"s{character + 1}-{state + 1}"


class _Writer:
    def __init__(self, matrix: Matrix, dataset: Element) -> None:
        self.matrix, self.dataset = matrix, dataset
        self.media = Element("MediaObjects")
        self.picture_bytes = 0

    def write(self) -> None:
        """In the order that the schema asks for."""
        matrix, dataset = self.matrix, self.dataset
        self._represent(dataset, matrix.wording)
        if matrix.credit:
            _add(_add(dataset, "IPRStatements/IPRStatement", role="Copyright"), "Label", to_html(matrix.credit))
        names = _add(dataset, "TaxonNames")
        for number, taxon in enumerate(matrix.taxa, 1):
            self._represent(_add(names, "TaxonName", id=f"t{number}"), taxon.wording)
        self._hierarchy()
        self._concepts()
        self._characters()
        self._trees()
        descriptions = _add(dataset, "CodedDescriptions")
        for number, taxon in enumerate(matrix.taxa, 1):
            if taxon.scores:
                description = _add(descriptions, "CodedDescription", id=f"d{number}")
                self._represent(description, Wording(taxon.wording.label))
                _add(description, "Scope/TaxonName", ref=f"t{number}")
                summary = _add(description, "SummaryData")
                for position, score in taxon.scores.items():
                    self._score(summary, position, score)
        if len(self.media):
            dataset.append(self.media)

    def _represent(self, parent: Element, wording: Wording, detail_role: str = "") -> None:
        representation = _add(parent, "Representation")
        wordings = [({}, wording), *(({LANGUAGE: tag}, each) for tag, each in wording.translations.items())]
        for language, each in wordings:
            if each.label or each is wording:
                _add(representation, "Label", to_html(each.label) or "_", **language)
                for synonym in each.synonyms:  # the schema has no role for them, but allows several full labels
                    _add(representation, "Label", to_html(synonym), **language)
        for language, each in wordings:
            if each.detail:
                _add(representation, "Detail", to_html(each.detail), role=detail_role or "Description", **language)
        for picture in wording.pictures:
            if name := self._picture(picture):
                _add(representation, "MediaObject", ref=name)

    def _picture(self, picture: Illustration) -> str:
        data = picture.embedded() if picture.embedded else b""
        self.picture_bytes += len(data)
        if self.picture_bytes > MOST_PICTURE_BYTES:
            self.matrix.omissions.add(
                _("Some pictures did not fit in the file. To move them all, export a .zip bundle")
            )
            return ""
        name = f"m{len(self.media) + 1}"
        media = _add(self.media, "MediaObject", id=name)
        captions = {tag: Wording(detail=each.label) for tag, each in picture.caption.translations.items()}
        self._represent(media, Wording(name, picture.caption.label, translations=captions), "Caption")
        if rights := {
            role: text for role, text in (("Copyright", picture.credit), ("License", picture.licence)) if text
        }:
            statements = _add(media, "IPRStatements")
            for role, text in rights.items():
                _add(_add(statements, "IPRStatement", role=role), "Label", to_html(text))
        _add(media, "Type", "Image")
        _add(media, "EncodedData", base64.b64encode(data).decode(), type="image/webp")
        return name

    def _hierarchy(self) -> None:
        if not any(taxon.broader for taxon in self.matrix.taxa):
            return
        hierarchy = _add(self.dataset, "TaxonHierarchies/TaxonHierarchy", id="th1")
        self._represent(hierarchy, Wording("Taxa"))
        _add(hierarchy, "TaxonHierarchyType", "UnspecifiedTaxonomy")
        nodes = _add(hierarchy, "Nodes")
        for number, taxon in enumerate(self.matrix.taxa, 1):
            node = _add(nodes, "Node", id=f"tn{number}")
            for parent in taxon.broader[:1]:
                _add(node, "Parent", ref=f"tn{parent + 1}")
            _add(node, "TaxonName", ref=f"t{number}")
            if len(taxon.broader) > 1:
                self.matrix.omissions.add(_("Diagnoses that keep only their first broader one"), taxon.wording.label)

    def _concepts(self) -> None:
        concepts = _add(self.dataset, "DescriptiveConcepts")
        for number, group in enumerate(self.matrix.groups, 1):
            self._represent(_add(concepts, "DescriptiveConcept", id=f"dc{number}"), group)
        self._represent(concept := _add(concepts, "DescriptiveConcept", id="dc0"), Wording("Frequencies"))
        modifiers = _add(concept, "Modifiers")
        for number, (label, lower, upper) in enumerate(_MODIFIERS.values(), 1):
            self._represent(modifier := _add(modifiers, "Modifier", id=f"mod{number}"), Wording(label))
            _add(modifier, "ModifierClass", "Frequency")
            _add(modifier, "ProportionRange", lowerestimate=str(lower), upperestimate=str(upper))

    def _characters(self) -> None:
        characters = _add(self.dataset, "Characters")
        for position, character in enumerate(self.matrix.characters):
            tag = "CategoricalCharacter" if character.kind == "states" else "QuantitativeCharacter"
            self._represent(element := _add(characters, tag, id=f"c{position + 1}"), character.wording)
            if character.kind == "states":
                states = _add(element, "States")
                for state, wording in enumerate(character.states):
                    self._represent(_add(states, "StateDefinition", id=_state_id(position, state)), wording)
                continue
            if character.kind == "count":
                _add(element, "Assumptions/ValuesAreInteger", "true")
            if character.unit:
                _add(element, "MeasurementUnit/Label", to_html(character.unit), role="Abbrev")

    def _trees(self) -> None:
        characters, trees = self.matrix.characters, _add(self.dataset, "CharacterTrees")
        self._represent(tree := _add(trees, "CharacterTree", id="ct1"), Wording("Order and dependencies"))
        _add(tree, "ShouldContainAllCharacters", "true")
        nodes = _add(tree, "Nodes")
        for number, character in enumerate(characters, 1):
            node = _add(nodes, "CharNode")
            opening = [each for condition in character.conditions for each in condition.items()]
            # The states that close a character, since Xper knows only those. A rule cannot be empty.
            closing = [_state_id(i, s) for i, own in opening for s in range(len(characters[i].states)) if s not in own]
            rule = "InapplicableIf" if closing else "OnlyApplicableIf"
            if states := closing or [_state_id(i, state) for i, own in opening for state in sorted(own)]:
                _add(node, f"DependencyRules/{rule}").extend(Element("State", ref=state) for state in states)
            _add(node, "Character", ref=f"c{number}")
        if not self.matrix.groups:
            return
        self._represent(tree := _add(trees, "CharacterTree", id="ct2"), Wording("Groups"))
        nodes = _add(tree, "Nodes")
        for number in range(1, len(self.matrix.groups) + 1):
            _add(_add(nodes, "Node", id=f"cn{number}"), "DescriptiveConcept", ref=f"dc{number}")
        for number, character in enumerate(characters, 1):
            if character.group is not None:
                _add(node := _add(nodes, "CharNode"), "Parent", ref=f"cn{character.group + 1}")
                _add(node, "Character", ref=f"c{number}")

    def _score(self, summary: Element, position: int, score: Score) -> None:
        """Each range of a measurement is an element of its own."""
        tag = "Categorical" if self.matrix.characters[position].kind == "states" else "Quantitative"
        element = _add(summary, tag, ref=f"c{position + 1}")
        if score.inapplicable:
            _add(element, "Status", code="NotApplicable")
        if score.incomplete or not (score.has_values or score.inapplicable):
            _add(element, "Status", code="DataUnavailable")
        for state, proportion in score.states:
            _modify(_add(element, "State", ref=_state_id(position, state)), proportion)
        for number, (text, proportion) in enumerate(score.ranges):
            element = _add(summary, tag, ref=f"c{position + 1}") if number else element
            _modify(element, proportion)
            for kind, value in _figures(measurement_in(text)[0]).items():
                if math.isfinite(value):
                    _add(element, "Measure", type=kind, value=f"{value:.12g}")


def _modify(element: Element, proportion: Proportion) -> None:
    if proportion is None:
        return
    if proportion in _MODIFIERS:
        _add(element, "Modifier", ref=f"mod{list(_MODIFIERS).index(proportion) + 1}")
    else:
        _add(element, "Modifier", ref=f"mod{len(_MODIFIERS)}", lower=f"{proportion:.12g}", upper=f"{proportion:.12g}")


def _figures(measure: Measure) -> dict[str, float]:
    if measure.mean is not None and measure.deviation:
        return {"Mean": measure.mean, "SD": measure.deviation}
    least, most = measure.reach
    usual = (
        {"UMethLower": measure.low, "UMethUpper": measure.high} if (least, most) != (measure.low, measure.high) else {}
    )
    return {"Min": least, "Max": most, **usual}
