"""The sets and notes of a NEXUS file. They refer to a matrix by its title, and to its parts by number or name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from engine import limits
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.names import fold
from knowledge.files.keys.markup import from_html
from knowledge.files.keys.matrix import Character, Matrix, Taxon, Wording
from knowledge.files.keys.nexus_commands import QUOTED, Block, Command, label_of, unquoted

_NAME = rf"{QUOTED}|[^\s=:,()]++"
_MEMBER = re.compile(rf"(\d{{1,9}}+)(?:\s*+-\s*+(\d{{1,9}}+|\.)(?:\s*+\\\s*+(\d{{1,9}}+))?)?(?![^\s,)])|({_NAME})")
_DEFINITION = re.compile(rf"[\s*]*+({_NAME})\s*+(\([^()]*+\))?\s*+=(.*)", re.DOTALL)
_PART = re.compile(rf"({QUOTED}|(?<![^\s:,])[^\s:,]++)\s*+:((?:{QUOTED}|[^,])*+)")
_MESQUITE_COMMENT = re.compile(rf"\bTF\s*+=\s*+\(\s*+CM\s++({_NAME})", re.IGNORECASE)


class Numbering:
    """Of the characters of a matrix, or of taxa."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels, self._mentions = labels, 0

    @cached_property
    def named(self) -> dict[str, Sequence[int]]:
        """What each label stands for, and each set once it is defined."""
        return {"all": range(len(self._labels))} | {fold(label): [i] for i, label in enumerate(self._labels) if label}

    def listed(self, text: str) -> list[int]:
        r"""The positions in a list such as `1 4-9 10-.\3 wings`."""
        positions: list[int] = []
        every = range(len(self._labels))
        for first, last, step, name in _MEMBER.findall(text):
            if name:
                members = self.named.get(fold(label_of(name)), ())
            else:
                members = every[max(int(first) - 1, 0) : None if last == "." else int(last or first)]
                members = members[:: int(step or 1) or 1]
            self._mentions += len(members)
            limits.check_limit(self._mentions, limits.MAX_TOKENS, _("The key"), _("mentions of characters"))
            positions += members
        return list(dict.fromkeys(positions))


@dataclass
class Subject:
    """One of the file's matrices."""

    title: str
    first: int  # the position of its first character in the whole key
    characters: Numbering
    symbols: list[list[str]]  # of the states of each character
    taxa: Numbering
    rows: Sequence[Taxon | None]  # in the order of `taxa`


class Annotator:
    def __init__(self, found: Matrix) -> None:
        self.found = found
        self.subjects: list[Subject] = []
        self._titled: dict[str, Subject] = {}
        self._groups: dict[str, int] = {}
        self._letters = 0

    def add_subject(self, subject: Subject) -> None:
        self.subjects.append(subject)
        self._titled[subject.title] = subject

    def _commands(self, block: Block, *names: str) -> Iterator[tuple[Command, Subject]]:
        """Each with the matrix that it names, or that the block last named, or else the last in the file."""
        if not self.subjects:
            self.found.omissions.add(_("Blocks that were passed over"), block.name)
            return
        subject = self.subjects[-1]
        for command in block.commands:
            if command.name in ("LINK", "CHARACTERS"):
                subject = self._named_in(f"{command.name} {command.text}") or subject
            elif command.name in names:
                definition = _DEFINITION.match(command.text)
                yield command, self._named_in((definition and definition[2]) or "") or subject

    def _named_in(self, text: str) -> Subject | None:
        title = re.search(rf"\bCHARACTERS\s*+=\s*+({_NAME})", text, re.IGNORECASE)
        return self._titled.get(fold(label_of(title[1]))) if title else None

    def add_groups(self, block: Block) -> None:
        """From a partition of the characters, or else from their named sets."""
        sets, parts = [], []
        for command, subject in self._commands(block, "CHARSET", "CHARPARTITION"):
            if not (definition := _DEFINITION.match(command.text)) or "VECTOR" in (definition[2] or "").upper():
                self.found.omissions.add(_("Sets of characters that were passed over"), command.text.strip())
            elif command.name == "CHARSET":
                members = subject.characters.listed(definition[3])
                subject.characters.named[fold(label_of(definition[1]))] = members
                sets.append((definition[1], subject, members))
            else:
                parts += [(name, subject, subject.characters.listed(own)) for name, own in _PART.findall(definition[3])]
        for name, subject, members in parts or sets:
            label = label_of(name)
            if (group := self._groups.setdefault(label, len(self._groups))) == len(self.found.groups):
                self.found.groups.append(Wording(label))
            for character in (self.found.characters[subject.first + column] for column in members):
                if character.group is None:
                    character.group = group
                    character.wording.fuller = f"{label}: {character.wording.label}"

    def add_notes(self, block: Block) -> None:
        for command, subject in self._commands(block, "TEXT", "AN"):
            options = command.options()
            if command.name == "AN":  # an annotation of Mesquite's
                comments = " ".join(map(_prose, _MESQUITE_COMMENT.findall(command.text)))
                text, taxa, columns = comments, options.get("T", ""), options.get("C", "")
            else:
                text, taxa, columns = (options.get(name, "") for name in ("TEXT", "TAXON", "CHARACTER"))
                text = _prose(text)
            inline = options.get("SOURCE", "INLINE").upper() == "INLINE"
            if text and not (inline and self._place(text, subject, taxa, columns, options.get("STATE", ""))):
                self.found.omissions.add(_("Notes left out because they are on no taxon or character"), text)
        if block.all("PICTURE"):
            self.found.omissions.add(_("The pictures of the NOTES block were left out"))

    def _place(self, text: str, subject: Subject, taxa: str, columns: str, states: str) -> bool:
        """Whether the lists name anything for the note to be on."""
        rows = [taxon for number in subject.taxa.listed(taxa) if (taxon := subject.rows[number])]
        own = subject.characters.listed(columns)
        self._letters += len(text) * max(len(rows), 1) * max(len(own), 1)
        limits.check_limit(self._letters, limits.MAX_DOCUMENT_BYTES, _("The key"), _("letters of notes"))
        if rows and own:
            for taxon, column in product(rows, own):
                taxon.notes.append((subject.first + column, text))
            return True
        wordings = [taxon.wording for taxon in rows]
        for column in own:
            wordings += _parts(self.found.characters[subject.first + column], subject.symbols[column], states)
        for wording in wordings:
            wording.detail = f"{wording.detail}\n{text}".strip()
        return bool(wordings)


def _parts(character: Character, symbols: Sequence[str], states: str) -> list[Wording]:
    """The states with these symbols, or else the character itself."""
    wanted = states.strip("()").split()
    named = [state for state, symbol in zip(character.states, symbols, strict=True) if symbol in wanted]
    return named or [character.wording]


def _prose(word: str) -> str:
    text = unquoted(word)
    return from_html(text.replace("_", " ") if text == word else text)
