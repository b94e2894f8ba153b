"""Reading SDD 1.1 (Structured Descriptive Data, the TDWG standard), which Xper², Xper3 and Lucid export."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from engine import InputError, limits
from engine.formats import parse_xml
from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.core.languages import DEFAULT_LANGUAGE
from knowledge.core.measurements import measurement_text
from knowledge.core.names import fold
from knowledge.files.keys.markup import from_html
from knowledge.files.keys.matrix import (
    RARELY,
    SOMETIMES,
    Character,
    Condition,
    Matrix,
    Proportion,
    Score,
    Taxon,
    Wording,
    check_size,
    combined,
    cost_of,
    proportion_of,
)
from knowledge.files.keys.sdd_wording import Representations, language_of

_PREFIXES = {"kilo": "k", "hecto": "h", "deci": "d", "centi": "c", "milli": "m", "micro": "µ", "nano": "n"}
_RATINGS = {f"Rating{number}of5": cost_of((number - 3) / 2) for number in range(1, 6)}
# The schema's measures of a typical specimen, the best first. "SEMean" and "MeanDevMode" are spreads.
_CENTRES = (
    *("mean", "median", "mode", "umethcentral", "observerestcentral"),
    *("trimmean", "interqmean", "geomean", "hmean", "avg"),
)
_UNSCOPED = "unscoped"  # Lucid's modifier for a character that is not scored for a taxon


def read_sdd(text: str) -> Matrix:
    root = parse_xml(text, limits.MAX_KEY_XML_TAGS)
    for element in root.iter():  # versions and programs differ in their namespaces
        element.tag = element.tag.rpartition("}")[2]
    described = [each for each in root.findall("Dataset") if each.find("CodedDescriptions/*") is not None]
    if not described:
        raise InputError(
            _("The SDD file has no coded descriptions. Export the key again as SDD 1.1, with its taxa and scores.")
        )
    reader = _Reader(root, described[0])
    for other in described[1:]:
        name = reader.words.of(other).label or "?"
        reader.omissions.add(_("Further keys in the file, which were left out"), name)
    return reader.matrix()


class _Reader:
    def __init__(self, root: Element, dataset: Element) -> None:
        self.root, self.dataset = root, dataset
        self.found = Matrix(language=language_of(dataset) or language_of(root) or DEFAULT_LANGUAGE)
        self.omissions = self.found.omissions
        # A key may use terms that another dataset of the file defines, as Lucid's modifiers are.
        self.datasets = [dataset, *(each for each in root.findall("Dataset") if each is not dataset)]
        self.words = Representations(self.found.language, self._by_id("MediaObjects/MediaObject"), self.omissions)
        self.concepts = self._by_id("DescriptiveConcepts/DescriptiveConcept")
        self.modifiers = self._by_id("DescriptiveConcepts/DescriptiveConcept/Modifiers/Modifier")
        self.shared_states = self._by_id("DescriptiveConcepts/DescriptiveConcept/ConceptStates/StateDefinition")
        self.characters: dict[str, int] = {}
        self.states: list[dict[str, int]] = []  # for each character
        self.owners: dict[str, list[int]] = defaultdict(list)  # the characters that have a state
        self._modifier_words = cache(lambda ref: self.words.of(self.modifiers[ref]).label)
        self._rated: set[int] = set()

    def matrix(self) -> Matrix:
        descriptions = self.dataset.findall("CodedDescriptions/CodedDescription")
        characters = next((found for each in self.datasets if (found := each.findall("Characters/*"))), [])
        check_size(len(descriptions), len(characters))
        self.found.wording, self.found.credit = self.words.of(self.dataset), self._credit()
        for element in characters:
            self._add_character(element)
        self._read_character_trees()
        self._add_taxa(descriptions)
        unread = {
            "IdentificationKeys": _("The file's single-access keys were left out"),
            "NaturalLanguageDescriptions": _("The file's descriptions in natural language were left out"),
        }
        for tag, what in unread.items():
            if self.dataset.find(f"{tag}/*") is not None:
                self.omissions.add(what)
        return self.found

    def _by_id(self, path: str) -> dict[str, Element]:
        return {each.get("id", ""): each for dataset in reversed(self.datasets) for each in dataset.findall(path)}

    def _credit(self) -> str:
        agents = self._by_id("Agents/Agent")
        refs = dict.fromkeys(each.get("ref", "") for each in self.dataset.findall("RevisionData/Creators/Agent"))
        authors = ", ".join(filter(None, (self.words.of(agents[ref]).label for ref in refs if ref in agents)))
        rights = [from_html(each.findtext("Label", "")) for each in self.dataset.findall("IPRStatements/*")]
        return plain_text("; ".join(filter(None, [authors, *rights])))

    def _dangling(self, ref: str) -> None:
        self.omissions.add(_("References left out because the file does not define them there"), ref or "?")

    def _add_character(self, element: Element) -> None:
        position, character = len(self.states), Character(self.words.of(element))
        if self.characters.setdefault(name := element.get("id", ""), position) != position:
            raise InputError(_("Two characters of the SDD file have the id “{}”. Export it again.", name[:80]))
        self.found.characters.append(character)
        self.states.append({})
        if element.tag == "QuantitativeCharacter":
            whole = element.findtext("Assumptions/ValuesAreInteger", "").strip() in ("true", "1")
            character.kind, character.unit = "count" if whole else "number", _unit(element)
        elif element.tag == "TextCharacter":
            character.kind = "text"
        for state in element.findall("States/*") if element.tag == "CategoricalCharacter" else ():
            definition = self.shared_states.get(state.get("ref", ""), state)
            for name in filter(None, {state.get("id"), state.get("ref")}):
                self.states[position][name] = len(character.states)
                self.owners[name].append(position)
            character.states.append(self.words.of(definition))

    def _read_character_trees(self) -> None:
        """Xper has one tree for dependencies and another for groups. A character stays in its first group."""
        groups: dict[tuple[str, ...], int] = {}
        for tree in self.dataset.findall("CharacterTrees/CharacterTree"):
            nodes = {node.get("id", ""): node for node in tree.findall("Nodes/Node")}
            for leaf in tree.findall("Nodes/CharNode"):
                if (position := self.characters.get(_ref(leaf, "Character"))) is None:
                    self._dangling(_ref(leaf, "Character"))
                    continue
                character, above = self.found.characters[position], list(_ancestors(leaf, nodes))
                character.conditions += [each for node in (leaf, *above) for each in self._conditions(node, position)]
                path = tuple(ref for node in above if (ref := _ref(node, "DescriptiveConcept")) in self.concepts)
                if path and character.group is None:
                    if path not in groups:
                        groups[path] = len(groups)
                        self.found.groups.append(self._group(path))
                    character.group = groups[path]
                    _qualify(character.wording, self.found.groups[character.group])

    def _group(self, path: tuple[str, ...]) -> Wording:
        group = self.words.of(self.concepts[path[0]])
        if len(path) > 1:
            _qualify(group, self.words.of(self.concepts[path[1]]))
        return group

    def _conditions(self, node: Element, dependent: int) -> Iterator[Condition]:
        for rule in node.findall("DependencyRules/*"):
            named: dict[int, set[int]] = defaultdict(set)
            for ref in (state.get("ref", "") for state in rule.findall("State")):
                if len(owners := self.owners.get(ref, [])) != 1:
                    self._dangling(ref)
                elif owners != [dependent]:  # a rule for a whole group may name a character within it
                    named[owners[0]].add(self.states[owners[0]][ref])
            if rule.tag == "InapplicableIf":
                yield from ({i: frozenset(self.states[i].values()) - states} for i, states in named.items())
            elif rule.tag == "OnlyApplicableIf" and named:
                yield {other: frozenset(states) for other, states in named.items()}

    def _add_taxa(self, descriptions: list[Element]) -> None:
        """A name with one description is one taxon. With several, as for the sexes, it is the taxon above them."""
        names, taxa = self._by_id("TaxonNames/TaxonName"), self.found.taxa
        scopes = [_ref(each, "Scope/TaxonName") for each in descriptions]
        counts, positions = Counter(scopes), dict[str, int]()
        for description, scope in zip(descriptions, scopes, strict=True):
            taxon = Taxon(self.words.of(description))
            if scope in names and counts[scope] == 1:
                taxon.wording, positions[scope] = _merged(self.words.of(names[scope]), taxon.wording), len(taxa)
            elif scope in names and not taxon.wording.label:
                taxon.wording.label = self.words.of(names[scope]).label
            self._read_scores(description, taxon)
            taxa.append(taxon)
        parents = self._hierarchy(names)
        waiting = [(position, scope) for position, scope in enumerate(scopes) if scope in names and counts[scope] > 1]
        waiting += [(position, parents[name]) for name, position in positions.items() if name in parents]
        while waiting:
            position, name = waiting.pop()
            if name not in positions:
                positions[name] = len(taxa)
                taxa.append(Taxon(self.words.of(names[name])))
                waiting += [(positions[name], parents[name])] if name in parents else []
            taxa[position].broader.append(positions[name])
        for element in self.dataset.findall("TaxonNames/TaxonName"):
            if element.get("id", "") not in positions and any(scopes):
                label = plain_text(self.words.of(element).label)
                self.omissions.add(_("Taxa left out because they have no description"), label or "?")

    def _hierarchy(self, names: dict[str, Element]) -> dict[str, str]:
        """The name above each. Only the first hierarchy is read, since others may contradict it."""
        trees = [each for each in self.dataset.findall("TaxonHierarchies/*") if each.find("Nodes/*/Parent") is not None]
        for other in trees[1:]:
            self.omissions.add(_("Further hierarchies of taxa, which were left out"), self.words.of(other).label or "?")
        nodes = {node.get("id", ""): node for tree in trees[:1] for node in tree.findall("Nodes/Node")}
        parents: dict[str, str] = {}
        for node in nodes.values():
            name, *above = [_ref(each, "TaxonName") for each in (node, *_ancestors(node, nodes))]
            if name in names and name not in above and (known := [each for each in above if each in names]):
                parents.setdefault(name, known[0])
        return parents

    def _read_scores(self, description: Element, taxon: Taxon) -> None:
        summarised: dict[int, list[Score]] = defaultdict(list)
        for element in description.findall("SummaryData/*"):
            if (position := self.characters.get(element.get("ref", ""))) is None:
                self._dangling(element.get("ref", ""))
                continue
            summarised[position].append(self._score(element, position, taxon))
        taxon.scores = {position: combined(scores) for position, scores in summarised.items()}
        sampled: dict[int, list[Element]] = defaultdict(list)
        for element in description.findall("SampleData/SamplingEvent/SamplingUnit/*"):
            position = self.characters.get(element.get("ref", ""))
            if position is not None and not taxon.scores.get(position, Score()).has_values:
                sampled[position].append(element)
        for position, elements in sampled.items():
            states = {state: None for each in elements for state, _how in self._score(each, position, taxon).states}
            numbers = [number for each in elements if (number := _number(each.get("value"))) is not None]
            ranges = ((measurement_text(min(numbers), max(numbers)), None),) if numbers else ()
            taxon.scores[position] = Score(tuple(states.items()), ranges if self._is_measured(position) else ())

    def _is_measured(self, position: int) -> bool:
        return self.found.characters[position].kind in ("number", "count")

    def _score(self, element: Element, position: int, taxon: Taxon) -> Score:
        character, states, figures = self.found.characters[position], {}, {}
        inapplicable = incomplete = False
        denied = set()
        if self._is_unscoped(element):
            return Score()
        for child in element:
            if child.tag == "State" and len(child) and self._is_unscoped(child):
                incomplete = True
            elif child.tag == "State":
                if (state := self.states[position].get(child.get("ref", ""))) is None:
                    self._dangling(child.get("ref", ""))
                    continue
                proportion, remarks = self._modified(child) if len(child) else (None, "")
                if proportion == 0:
                    denied.add(state)
                else:
                    states[state] = proportion
                if remarks:
                    taxon.notes.append((position, f"{character.states[state].label} ({remarks})"))
            elif child.tag in ("Measure", "PMeasure"):
                figures[child.get("type", "").lower()] = self._figure(child, character, taxon)
            elif child.tag == "Status":
                inapplicable |= child.get("code") == "NotApplicable"
                incomplete |= child.get("code") not in ("NotApplicable", "ToBeChecked")
            elif child.tag in ("Note", "Content") and (note := self.words.text(child)):
                taxon.notes.append((position, note))
            elif child.tag == "Ratings" and position not in self._rated:  # Xper repeats a weight for every taxon
                self._rated.add(position)
                character.cost = next((_RATINGS.get(each.get("rating", ""), 1.0) for each in child), 1.0)
            elif child.tag == "MediaObject":
                taxon.wording.pictures += self.words.illustrations([child])
        if denied and not (states or inapplicable):  # "not red" alone allows every other state
            states = {state: None for state in range(len(character.states)) if state not in denied}
        text = _range(figures) if figures and self._is_measured(position) else ""
        ranges = ((text, self._modified(element)[0]),) if text else ()
        return Score(tuple(states.items()), ranges, inapplicable, incomplete)

    def _is_unscoped(self, element: Element) -> bool:
        refs = (each.get("ref", "") for each in element.findall("Modifier"))
        return any(ref in self.modifiers and fold(self._modifier_words(ref)) == _UNSCOPED for ref in refs)

    def _figure(self, measure: Element, character: Character, taxon: Taxon) -> float | None:
        number, text = _number(measure.get("value")), measure.get("value", "").strip()
        if number is None and text.lower() not in ("", "nan", "null", "inf", "-inf", "infinity", "-infinity"):
            names = (plain_text(each.wording.label) for each in (character, taxon))
            raise InputError(_("“{}” of “{}” is “{}”, which is not a number. Correct it.", *names, text[:40]))
        return number

    def _modified(self, element: Element) -> tuple[Proportion, str]:
        """How often it is so, and whatever else its modifiers and notes say."""
        proportions, remarks = [], []
        for used in element.findall("Modifier"):
            if (modifier := self.modifiers.get(ref := used.get("ref", ""))) is None:
                self._dangling(ref)
                continue
            if (proportion := _proportion(used, modifier, self._modifier_words(ref))) is None:
                remarks.append(self._modifier_words(ref))
            else:
                proportions.append(proportion)
        remarks += map(self.words.text, element.findall("Note"))
        return min(proportions, default=None), ", ".join(filter(None, remarks))


def _ref(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("ref", "")


def _ancestors(node: Element, nodes: dict[str, Element]) -> Iterator[Element]:
    for _level in range(limits.MAX_NESTING + 1):
        if not (ref := _ref(node, "Parent")) or ref not in nodes:
            return
        yield (node := nodes[ref])
    problem = _("A tree of the SDD file runs in a circle at “{}”, or is over {} levels deep. ", ref, limits.MAX_NESTING)
    raise InputError(problem + _("Correct the parent of that node."))


def _qualify(wording: Wording, group: Wording) -> None:
    """Lucid's "Colour" may stand under both "Flowers" and "Fruit"."""
    for language, own in (("", wording), *wording.translations.items()):
        own.fuller = f"{group.translations.get(language, group).label}: {own.label}" if group.label else ""


def _merged(name: Wording, description: Wording) -> Wording:
    """A taxon answers to the labels of both. Where they agree, the one with italics is shown."""
    alike = fold(name.label) == fold(description.label)
    languages = dict.fromkeys([*name.translations, *description.translations])
    return Wording(
        label=max(description.label, name.label, key=len) if alike else name.label or description.label,
        detail="\n".join(dict.fromkeys(filter(None, [name.detail, description.detail]))),
        fuller=description.label,
        synonyms=list(filter(None, [*name.synonyms, description.label, *description.synonyms])),
        pictures=name.pictures + description.pictures,
        translations={
            tag: _merged(name.translations.get(tag, Wording()), description.translations.get(tag, Wording()))
            for tag in languages
        },
    )


def _unit(character: Element) -> str:
    labels = sorted(character.findall("MeasurementUnit/Label"), key=lambda label: label.get("role") != "Abbrev")
    unit = plain_text(from_html(labels[0].text or "")).strip("_") if labels else ""
    prefix = character.findtext("Default/MeasurementUnitPrefix", "").strip().lower()
    if not unit or prefix not in _PREFIXES:
        return unit
    return (_PREFIXES[prefix] if labels[0].get("role") == "Abbrev" or len(unit) == 1 else prefix) + unit


def _number(text: str | None) -> float | None:
    try:
        number = float((text or "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _proportion(used: Element, modifier: Element, label: str) -> Proportion:
    """A state that people see by mistake counts as rare, since they do report it. No certainty is certainly not."""
    kind, span = modifier.findtext("ModifierClass", "").strip(), modifier.find("ProportionRange")
    if kind == "TreatAsMisinterpretation":
        return RARELY
    ends = [_number(used.get(end)) for end in ("lower", "upper")]
    if ends == [None, None] and span is not None:
        ends = [_number(span.get(end)) for end in ("lowerestimate", "upperestimate")]
    given = [end for end in ends if end is not None and 0 <= end <= 1]
    if not given or kind not in ("Frequency", "Certainty"):
        return proportion_of(label)
    middle = sum(given) / len(given)
    return middle if kind == "Frequency" or not middle else SOMETIMES if middle < 0.5 else None


def _range(figures: dict[str, float | None]) -> str:
    """A confidence interval is that of the mean, and says nothing of a specimen."""
    known = {kind: number for kind, number in figures.items() if number is not None and not kind.startswith("conf")}
    least, most = (known.get(end, known.get(f"{end}oc")) for end in ("min", "max"))  # or corrected for outliers
    low, high = (next((n for kind, n in known.items() if kind.endswith(end)), None) for end in ("lower", "upper"))
    centre = next((known[kind] for kind in _CENTRES if kind in known), None)
    deviation = known.get("sd") or known.get("sdp") or math.sqrt(abs(known.get("var") or known.get("varp") or 0))
    if least is not None and most is not None:
        least, most = sorted((least, most))
        if low == high == 0 and least > 0:  # fields that were never filled in
            low = high = None
        return measurement_text(low, high, least, most)
    return measurement_text(low, high, least, most, centre, deviation)
