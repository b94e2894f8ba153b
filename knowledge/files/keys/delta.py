"""Reading a key in DELTA (DEscription Language for TAxonomy), from its directive files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.core.names import fold
from knowledge.files.keys.delta_attributes import Attribute, attributes_in, remarks_in, score_of, values_in
from knowledge.files.keys.delta_directives import Directives, Passage, slashed, split_comments
from knowledge.files.keys.markup import from_rtf
from knowledge.files.keys.matrix import Character, Illustration, Matrix, Score, Taxon, Wording, check_size, cost_of

USUAL_RELIABILITY = 5  # on a scale from 0 to 10
LAST_RESORT = 100.0  # the cost of a character of no reliability, such as a subfamily, which no specimen shows

_TYPES = ("UM", "OM", "EUM", "EOM", "IN", "RN", "TE")
_NUMBERS = r"\d{1,9}(?:-\d{1,9})?"
_NUMBERED = re.compile(rf"\s*({_NUMBERS}(?::{_NUMBERS})*+)\s*\.")
_DEPENDENCY = re.compile(rf"({_NUMBERS}(?:/{_NUMBERS})*+)((?::{_NUMBERS})++)")


def read_delta(texts: Mapping[str, str]) -> Matrix:
    """`texts` holds the files by name. What they are called matters only where two give the same directive."""
    return _Reader(texts).matrix()


class _Reader:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.found = Matrix()
        self.characters, self.omissions = self.found.characters, self.found.omissions
        self.directives = Directives(texts, self.omissions)
        self.types: dict[int, str] = {}
        self.when_unlisted: dict[int, Score] = {}
        self.when_bare: dict[int, Score] = {}  # for a character that an item lists without a value
        self.expanded = 0
        self._scored = cache(self._score)

    def matrix(self) -> Matrix:
        for name, file in (("CHARACTER LIST", "chars"), ("ITEM DESCRIPTIONS", "items")):
            if not self.directives[name]:
                remedy = _("Import a folder or a zip that holds chars, items and specs.")
                raise InputError(_("The DELTA key has no *{} (the file “{}”). {}", name, file, remedy))
        entries, items = (list(self.directives.entries(name)) for name in ("CHARACTER LIST", "ITEM DESCRIPTIONS"))
        check_size(len(items), len(entries))
        self.characters += [_character(entry, number) for number, entry in enumerate(entries, 1)]
        self._check_counts()
        self._read_types()
        self._read_implicit_values()
        self._read_dependencies()
        self._read_items(items)
        self._read_notes_and_headings()
        self._read_images()
        self.found.wording.label = self._title()
        for position, value, word in self._settings("CHARACTER RELIABILITIES"):
            if not re.fullmatch(r"10(\.0*)?|\d(\.\d*)?|\.\d+", value):
                raise word.error(_("“{}” is not a reliability. Give a number from 0 to 10.", value[:40]))
            reliability = float(value)
            self.characters[position].cost = (
                cost_of(reliability / USUAL_RELIABILITY - 1) if reliability else LAST_RESORT
            )
        return self.found

    def _positions(self, numbers: str, place: Passage) -> list[int]:
        """Of the characters in a list such as `4:7-9`."""
        positions: list[int] = []
        for each in filter(None, numbers.split(":")):
            ends = [int(end) for end in each.split("-")] if re.fullmatch(_NUMBERS, each) else [0]
            if not 1 <= ends[0] <= ends[-1] <= len(self.characters):
                raise place.error(
                    _("“{}” is not among the {:,} characters. Correct it.", each[:40], len(self.characters))
                )
            self.expanded += ends[-1] - ends[0] + 1
            limits.check_limit(self.expanded, limits.MAX_TOKENS, place.file, _("mentions of characters"))
            positions += range(ends[0] - 1, ends[-1])
        return positions

    def _settings(self, directive: str) -> Iterator[tuple[int, str, Passage]]:
        """Each character and its value, in a directive such as `*CHARACTER TYPES 1,TE 4-6,RN`."""
        for word in self.directives.words(directive):
            numbers, _comma, value = word.text.partition(",")
            yield from ((position, value, word) for position in self._positions(numbers, word))

    def _check_counts(self) -> None:
        """Specifications of another list of characters would give every type and dependency to the wrong one."""
        remedy = _("Export chars, items and specs again, together.")
        for word in list(self.directives.words("NUMBER OF CHARACTERS"))[:1]:
            if word.text != str(count := len(self.characters)):
                raise word.error(
                    _("There should be {} characters, but {} are listed. {}", word.text[:20], count, remedy)
                )
        for position, value, word in self._settings("NUMBERS OF STATES"):
            if (count := len(self.characters[position].states)) and value != str(count):
                problem = _("Character {} should have {} states, but {} are listed.", position + 1, value[:20], count)
                raise word.error(_("{} {}", problem, remedy))

    def _read_types(self) -> None:
        for position, value, word in self._settings("CHARACTER TYPES"):
            if value.upper() not in _TYPES:
                raise word.error(_("“{}” is not a type of character. Use one of {}.", value[:40], ", ".join(_TYPES)))
            self.types[position] = value.upper()
        if not (self.directives["CHARACTER TYPES"] or self.directives["NUMBER OF CHARACTERS"]):
            self.omissions.add(_("There is no specs file, so states have no order, implicit values or dependencies"))
        for position, character in enumerate(self.characters):
            kind = self.types.get(position, "UM" if character.states else "RN")
            if kind.endswith("M") != bool(character.states):
                what = _("Characters that were read as the list has them, and not as their type says")
                self.omissions.add(what, plain_text(character.wording.label))
            if not character.states:
                character.kind = "text" if kind == "TE" else "count" if kind == "IN" else "number"

    def _states(self, position: int, numbers: str, place: Passage) -> frozenset[int]:
        character = self.characters[position]
        try:
            if not character.states or not numbers[:1].isdigit():
                raise InputError(_("“{}” does not name a character's state. Correct it.", place.text[:40]))
            score = score_of([(each, "") for each in numbers.split("/")], character, ordered=True)[0]
        except InputError as error:
            raise place.error(_("{}", error)) from None
        return frozenset(state for state, _proportion in score.states)

    def _read_implicit_values(self) -> None:
        for position, value, word in self._settings("IMPLICIT VALUES"):
            for states, defaults in zip(value.split(":"), (self.when_unlisted, self.when_bare), strict=False):
                listed = tuple((state, None) for state in self._states(position, states, word))
                defaults[position] = Score(listed, implicit=True)

    def _read_dependencies(self) -> None:
        for directive in ("DEPENDENT CHARACTERS", "INAPPLICABLE CHARACTERS", "APPLICABLE CHARACTERS"):
            named: dict[tuple[int, int], frozenset[int]] = defaultdict(frozenset)
            for controlling, value, word in self._settings(directive):
                if not (rule := _DEPENDENCY.fullmatch(value)):
                    raise word.error(_("“{}” is not a dependency. Write it like 4,1/2:7-9:12.", word.text[:40]))
                states = self._states(controlling, rule[1], word)
                for dependent in self._positions(rule[2], word):
                    named[dependent, controlling] |= states
            for (dependent, controlling), states in named.items():
                every = frozenset(range(len(self.characters[controlling].states)))
                opening = states if directive == "APPLICABLE CHARACTERS" else every - states
                self.characters[dependent].conditions.append({controlling: opening})

    def _read_items(self, items: list[Passage]) -> None:
        """A variant item, marked #+, has whatever it does not list from the main item before it."""
        main, taxa = None, self.found.taxa
        for item in items:
            variant = item.text.startswith("+")
            name, *rest = slashed(item.part(variant))
            if not rest:
                raise item.error(_("The item's name does not end. Put a slash and a space after it."))
            taxon = Taxon(_wording(name.text))
            taxon.scores = dict(self.when_unlisted)
            if variant and main is not None:  # what it takes over holds only where the character still applies
                taxon.scores = {i: score._replace(implicit=True) for i, score in taxa[main].scores.items()}
            listed = set()
            for attribute in attributes_in(item.part(rest[0].start - item.start)):
                if attribute.character in listed:
                    where = f"{plain_text(taxon.wording.label)}: {attribute.character}"
                    self.omissions.add(_("Characters that an item lists twice, of which the last counts"), where)
                listed.add(attribute.character)
                self._read_attribute(attribute, taxon)
            if variant and main is not None:
                taxon.broader = [main]
                taxon.wording.fuller = f"{taxa[main].wording.label}: {taxon.wording.fuller}"
            else:
                main = len(taxa)
            taxa.append(taxon)
        valued = {position for taxon in taxa for position, score in taxon.scores.items() if score.has_values}
        for position, character in enumerate(self.characters):
            if not character.states and position not in self.types and position not in valued:
                character.kind = "text"

    def _read_attribute(self, attribute: Attribute, taxon: Taxon) -> None:
        position, count = attribute.character - 1, len(self.characters)
        if not 0 <= position < count:
            raise attribute.passage.error(_("“{}” is not among the {:,} characters. Correct it.", position + 1, count))
        notes = remarks_in(attribute.comment)
        if self.characters[position].kind == "text":
            notes += [remark for _value, comments in attribute.alternatives for remark in remarks_in(comments)]
        elif not attribute.alternatives:
            taxon.scores[position] = self.when_bare.get(position, Score())
        else:
            try:
                taxon.scores[position], remarks = self._scored(position, attribute.alternatives)
            except InputError as error:
                raise attribute.passage.error(_("Character {}: {}", position + 1, error)) from None
            # A comment before the values leads into them, as in "when present, a fringe of hairs".
            values = " or ".join(values_in(taxon.scores[position], self.characters[position]))
            notes = [f"{note} {values}".strip() for note in notes] + remarks
        taxon.notes += [(position, note) for note in notes]

    def _score(self, position: int, alternatives: tuple[tuple[str, str], ...]) -> tuple[Score, list[str]]:
        return score_of(alternatives, self.characters[position], ordered=self.types.get(position) in ("OM", "EOM"))

    def _numbered(self, directive: str) -> Iterator[tuple[list[int], str]]:
        """The entries of a directive such as `*CHARACTER NOTES #4:7-9. Text`, whose text may stand between marks."""
        declared = (re.match(r"\s*+([^\s#])\s*+#", passage.text) for passage in self.directives[directive])
        marks = "".join({found[1] for found in declared if found})
        for entry in self.directives.entries(directive):
            if not (head := _NUMBERED.match(entry.text)):
                self.omissions.add(_("Notes, headings or images left out because they name no character"), entry.text)
                continue
            yield self._positions(head[1], entry), entry.text[head.end() :].strip().strip(marks)

    def _read_notes_and_headings(self) -> None:
        """A heading stands over its character and all up to the next."""
        for positions, text in self._numbered("CHARACTER NOTES"):
            note = _in_brackets(text)
            for position in positions:
                self.characters[position].wording.detail = note
        directive = "CHARACTER HEADINGS" if self.directives["CHARACTER HEADINGS"] else "ITEM SUBHEADINGS"
        headings = {
            each: _in_brackets(text).rstrip(".:") for found, text in self._numbered(directive) for each in found
        }
        groups: dict[str, int] = {}
        heading = ""
        for position, character in enumerate(self.characters):
            if heading := headings.get(position, heading):
                character.group = groups.setdefault(heading, len(groups))
                character.wording.fuller = character.wording.fuller or f"{heading}: {character.wording.label}"
        self.found.groups = [Wording(heading) for heading in groups]

    def _title(self) -> str:
        """Its heading, or else what it shows while its characters are read: "~ Grass genera - character list"."""
        shown = (re.match(r"[\s~]*+(\w.*?)[ -]+character list", each.text[:200]) for each in self.directives["SHOW"])
        titles = [*(each.text for each in self.directives["HEADING"]), *(found[1] for found in shown if found)]
        return from_rtf(titles[0]) if titles else ""

    def _read_images(self) -> None:
        for positions, text in self._numbered("CHARACTER IMAGES"):
            pictures = _illustrations(text)
            for position in positions:
                self.characters[position].wording.pictures += pictures
        taxa = {fold(getattr(t.wording, name)): t for name in ("label", "fuller") for t in reversed(self.found.taxa)}
        for entry in self.directives.entries("TAXON IMAGES"):
            name, *rest = slashed(entry)
            wording = _wording(name.text)
            if rest and (taxon := taxa.get(fold(wording.fuller)) or taxa.get(fold(wording.label))):
                taxon.wording.pictures += _illustrations(entry.part(rest[0].start - entry.start).text)
            else:
                self.omissions.add(
                    _("Images left out because no item has their name"), plain_text(wording.label) or "?"
                )


def _character(entry: Passage, number: int) -> Character:
    head = re.match(r"\s*(\d{1,9})\s*\.", entry.text)
    if not head or int(head[1]) != number:
        raise entry.error(_("Character {0} should come next. Begin it with “#{0}.”, and keep them in order.", number))
    feature, *parts = slashed(entry.part(head.end()))
    # The comments say what a character is about: several may be called "leaves".
    short = _wording(feature.text)
    as_written = from_rtf(feature.text) if "<" in feature.text else ""
    character = Character(Wording(short.fuller, synonyms=[short.label, as_written]), topic=short.label)
    for part in (each for each in parts if each.text.strip()):
        state = re.match(r"\s*(\d{1,9})\.(?!\d)", part.text)
        if state and int(state[1]) == len(character.states) + 1 and not character.unit:
            character.states.append(_wording(part.text[state.end() :]))
        elif state or character.states or character.unit:
            problem = _("State {} of character {} should come next.", len(character.states) + 1, number)
            place = part.part(len(part.text) - len(part.text.lstrip()))
            raise place.error(_("{} Number the states in order, and end each with a slash.", problem))
        else:
            character.unit = plain_text(_wording(part.text).label)
            character.wording.fuller = f"{short.fuller} ({character.unit})"
    return character


def _in_brackets(text: str) -> str:
    pieces = split_comments(text, in_prose=True)
    return from_rtf("".join(f"({piece})" if is_comment and piece else piece for piece, is_comment in pieces))


def _wording(text: str) -> Wording:
    """Its comments are its detail, unless it is all comment."""
    pieces = list(split_comments(text, in_prose=True))
    label = from_rtf(" ".join(piece.strip() for piece, is_comment in pieces if not is_comment)).replace(" ,", ",")
    comments = "; ".join(filter(None, (from_rtf(piece) for piece, is_comment in pieces if is_comment)))
    if not label:
        return Wording(comments, fuller=comments)
    fuller = _in_brackets(text)
    return Wording(label, comments, fuller, synonyms=[fuller])


def _illustrations(text: str) -> list[Illustration]:
    """Each file's name is followed by comments, which place text and hot spots over it."""
    pictures: list[Illustration] = []
    for piece, is_comment in split_comments(text):
        if not is_comment:
            names = re.findall(r"\S.{0,200}?\.[A-Za-z]\w{2,3}(?!\S)|\S+", piece)
            pictures += [Illustration(name) for name in names]
        elif pictures and piece.startswith("@subject"):
            pictures[-1].caption.label = from_rtf(piece.removeprefix("@subject"))
    return pictures
