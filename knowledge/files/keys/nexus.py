"""Reading the character matrices of a NEXUS file as a key. Several matrices are joined by their taxa."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from engine import InputError
from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.core.names import fold
from knowledge.files.keys.markup import from_html
from knowledge.files.keys.matrix import Character, Matrix, Score, Taxon, Wording, check_size
from knowledge.files.keys.nexus_commands import QUOTED, Block, Command, blocks_in, label_of, unquoted
from knowledge.files.keys.nexus_entries import Format

_ROW_NAME = re.compile(rf"\s*+({QUOTED}|\S++)")
_GAP = re.compile(r"[\s,]*+")
_GAP_IN_LINE = re.compile(r"(?:[^\S\n]|,)*+")
_RUN = re.compile(r"(\d{1,9})(?:\s*+-\s*+(\d{1,9}|\.)(?:\s*+\\\s*+(\d{1,9}))?)?")


class _Row(NamedTuple):
    name: str
    position: int  # in the command
    entries: list[str]


def read_nexus(text: str) -> Matrix:
    reader = _Reader()
    for block in blocks_in(text):
        if block.name == "TAXA":
            reader.declared = _taxon_labels(block)
        elif block.name in ("DATA", "CHARACTERS") and block.all("MATRIX"):
            reader.add_matrix(block)
        elif block.name == "SETS":
            reader.add_groups(block)
        elif block.name == "NOTES":
            reader.add_notes(block)
        else:
            reader.found.omissions.add(_("Blocks that were passed over"), block.name or "?")
    if not reader.found.characters:
        raise InputError(_("The NEXUS file has no matrix of characters. Save it with its DATA or CHARACTERS block."))
    return reader.found


class _Reader:
    def __init__(self) -> None:
        self.found = Matrix()
        self.declared: list[str] = []  # by the last TAXA block
        self.taxa: dict[tuple[str, int], Taxon] = {}  # by name, and which of that name it is
        self.latest: list[int] = []  # the positions of the last matrix's characters, to which later blocks refer

    def add_matrix(self, block: Block) -> None:
        form, matrix = Format(block.options("FORMAT")), block.all("MATRIX")[0]
        declared = _taxon_labels(block) or self.declared
        sizes = block.options("DIMENSIONS")
        if not all(re.fullmatch(r"\d{1,9}", sizes.get(name, usual)) for name, usual in (("NCHAR", ""), ("NTAX", "0"))):
            raise matrix.error(_("The matrix has no size. Put DIMENSIONS NTAX=… NCHAR=…; before it."))
        width, height = int(sizes["NCHAR"]), int(sizes.get("NTAX", len(declared)))
        check_size(height, len(self.found.characters) + width)
        labels, states = _character_labels(block, width)
        rows = _rows(matrix, form, *((height, width) if form.transposed else (width, height)))
        if len(rows) != (wanted := width if form.transposed else height) and ("NTAX" in sizes or form.transposed):
            raise matrix.error(_("The matrix should have {:,} rows, but has {:,}. Correct it.", wanted, len(rows)))
        if form.transposed:
            labels = [
                label or ("" if row.name.isdigit() else row.name) for label, row in zip(labels, rows, strict=True)
            ]
            rows = [_Row("", 0, list(entries)) for entries in zip(*(row.entries for row in rows), strict=True)]
        taxa = list(self._taxa(rows, declared))
        check_size(len(self.found.taxa), len(self.found.characters) + width)
        self.latest = list(range(len(self.found.characters), len(self.found.characters) + width))
        for column, position in enumerate(self.latest):
            character = Character(Wording(labels[column]), "number" if form.continuous else "states")
            scores = _column(matrix, rows, column, form, states[column])
            for taxon, score in zip(taxa, _with_states(character, scores, states[column], form), strict=True):
                taxon.scores[position] = score
            self.found.characters.append(character)
        for position in self._listed(" ".join(command.text for command in block.all("ELIMINATE"))):
            self.found.characters[position].kind = "excluded"

    def _taxa(self, rows: list[_Row], declared: list[str]) -> Iterator[Taxon]:
        """A row may give a taxon's number in place of its name, or neither."""
        seen, spellings = Counter[str](), {fold(name): name for name in declared}
        numbered = {str(number): name for number, name in enumerate(declared, 1)}
        for number, row in enumerate(rows, 1):
            name = spellings.get(fold(row.name)) or numbered.get(row.name or str(number)) or row.name
            seen[fold(name)] += 1
            if (key := (fold(name), seen[fold(name)])) not in self.taxa:
                self.taxa[key] = Taxon(Wording(name))
                self.found.taxa.append(self.taxa[key])
            yield self.taxa[key]
        for name in declared:
            if fold(name) not in seen:
                self.found.omissions.add(_("Taxa that have no row in a matrix"), plain_text(name))

    def _listed(self, text: str) -> Iterator[int]:
        r"""The positions in a list such as `1 4-9 10-.\3`."""
        for first, last, step in dict.fromkeys(_RUN.findall(text)):
            stop = len(self.latest) if last == "." else int(last or first)
            yield from self.latest[max(int(first) - 1, 0) : stop : int(step or 1) or 1]

    def add_groups(self, block: Block) -> None:
        """From a partition of the characters, or else from their named sets."""
        named = [
            part
            for command in block.all("CHARPARTITION")[:1]
            for part in re.findall(rf"({QUOTED}|(?<![^\s:,])[^\s:,]++)\s*+:([^,]*+)", command.text.partition("=")[2])
        ]
        for command in () if named else block.all("CHARSET"):
            named += re.findall(rf"^[\s*]*+({QUOTED}|[^\s=]++)[^=]*+=(.*)", command.text, re.DOTALL)
        check_size(len(named), len(self.latest))
        for name, members in named:
            for character in (self.found.characters[position] for position in self._listed(members)):
                if character.group is None:
                    character.group = len(self.found.groups)
                    character.wording.fuller = f"{label_of(name)}: {character.wording.label}"
            self.found.groups.append(Wording(label_of(name)))

    def add_notes(self, block: Block) -> None:
        for options in (command.options() for command in block.all("TEXT")):
            text = from_html(unquoted(options.get("TEXT", "")))
            subjects = options.get("TAXON", ""), options.get("CHARACTER", "")
            number, column = (int(each) if re.fullmatch(r"\d{1,9}", each) else 0 for each in subjects)
            name = fold(self.declared[number - 1]) if 0 < number <= len(self.declared) else ""
            by_row = self.found.taxa[number - 1] if 0 < number <= len(self.found.taxa) and not self.declared else None
            taxon = self.taxa.get((name, 1)) if name else by_row
            position = self.latest[column - 1] if 0 < column <= len(self.latest) else None
            if options.get("SOURCE", "INLINE").upper() != "INLINE" or (taxon is None and position is None):
                self.found.omissions.add(_("Notes left out because they are on no taxon or character"), text or "?")
            elif taxon and position is not None:
                taxon.notes.append((position, text))
            else:
                wording = taxon.wording if taxon else self.found.characters[position or 0].wording
                wording.detail = f"{wording.detail}\n{text}".strip()
        if block.all("PICTURE"):
            self.found.omissions.add(_("The pictures of the NOTES block were left out"))


def _taxon_labels(block: Block) -> list[str]:
    return [label_of(name) for command in block.all("TAXLABELS") for name in _ROW_NAME.findall(command.text)]


def _character_labels(block: Block, width: int) -> tuple[list[str], list[list[str]]]:
    """The label of each character, and those of its states in the order of the symbols. Any may be blank."""
    labels, states = [""] * width, [list[str]() for _column in range(width)]
    for command in block.all("CHARLABELS"):
        if len(words := _ROW_NAME.findall(command.text)) > width:
            raise command.error(_("There are more labels than characters. Put quotes round a label that has spaces."))
        labels[: len(words)] = map(label_of, words)
    for command in (*block.all("STATELABELS"), *block.all("CHARSTATELABELS")):
        for number, *words in filter(None, command.lists()):
            if not (re.fullmatch(r"\d{1,9}", number) and 1 <= int(number) <= width):
                problem = _("“{}” is not a character's number. Put quotes round a label that has a comma.", number[:40])
                raise command.error(problem, command.text.find(number))
            if command.name == "CHARSTATELABELS":
                slash = words.index("/") if "/" in words else len(words)
                labels[int(number) - 1], words = " ".join(map(label_of, words[:slash])), words[slash + 1 :]
            states[int(number) - 1] = [label_of(word) for word in words]
    return labels, states


def _rows(matrix: Command, form: Format, length: int, count: int) -> list[_Row]:
    """A row runs on until it is full. In an interleaved matrix it stops with the line, and is taken up again later."""
    text, position, lines = matrix.text, 0, 0
    gap = _GAP_IN_LINE if form.interleaved else _GAP
    rows: list[_Row] = []
    by_name: dict[str, _Row] = {}
    while (position := _end(_GAP, text, position)) < len(text):
        start, name = position, ""
        if form.labelled and (named := _ROW_NAME.match(text, position)):
            name, position = label_of(named[1]), named.end()
        row = _Row(name, start, [])
        if form.interleaved:
            row = by_name.setdefault(fold(name) if form.labelled else str(lines % max(count, 1)), row)
        if row.position == start:
            rows.append(row)
            check_size(*((length, len(rows)) if form.transposed else (len(rows), length)))
        lines += 1
        while len(row.entries) < length and (entry := form.entry.match(text, _end(gap, text, position))):
            row.entries.append(entry[0])
            position = entry.end()
        after = _end(_GAP_IN_LINE, text, position) if form.interleaved else position
        if position == start or text[after : after + 1].strip(",").strip():
            raise matrix.error(_wrong_length(row, length), start)
    for row in rows:
        if len(row.entries) != length:
            raise matrix.error(_wrong_length(row, length), row.position)
    return rows


def _end(gap: re.Pattern[str], text: str, position: int) -> int:
    found = gap.match(text, position)
    return found.end() if found else position


def _wrong_length(row: _Row, length: int) -> str:
    remedy = _("Correct it or DIMENSIONS, and put quotes round a name that has spaces.")
    return _("The row “{}” does not have {:,} entries. {}", plain_text(row.name)[:60], length, remedy)


def _column(matrix: Command, rows: list[_Row], column: int, form: Format, labels: list[str]) -> list[Score]:
    scores: list[Score] = []
    read = cache(lambda entry: form.score(entry, labels))
    for row in rows:
        entry = row.entries[column]
        try:
            scores.append(scores[0] if entry == form.match and scores else read(entry))
        except InputError as error:
            place = _("“{}”, character {}: {}", plain_text(row.name)[:60], column + 1, error)
            raise matrix.error(place, row.position) from None
    return scores


def _with_states(character: Character, scores: list[Score], labels: list[str], form: Format) -> list[Score]:
    """Gives the character the states that have a label or are used, and numbers the scores to match."""
    if form.continuous:
        return scores
    distinct = set(scores)
    used = {state for score in distinct for state, _proportion in score.states}
    kept = {old: new for new, old in enumerate(sorted(used | {state for state, label in enumerate(labels) if label}))}
    character.states = [
        Wording((labels[state] if state < len(labels) else "") or form.symbols[state]) for state in kept
    ]
    renumbered = {each: each._replace(states=tuple((kept[old], how) for old, how in each.states)) for each in distinct}
    return [renumbered[score] for score in scores]
