"""Reading the character matrices of a NEXUS file as a key. Several matrices are joined by their taxa."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine import InputError
from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.core.names import fold
from knowledge.files.keys.matrix import Character, Matrix, Score, Taxon, Wording, check_probabilities, check_size
from knowledge.files.keys.nexus_annotations import Annotator, Numbering, Subject
from knowledge.files.keys.nexus_commands import QUOTED, Block, Command, blocks_in, label_of
from knowledge.files.keys.nexus_entries import Format, formats_of

_ROW_NAME = re.compile(rf"\s*+({QUOTED}|\S++)")
_GAP = re.compile(r"[\s,]*+")
_GAP_IN_LINE = re.compile(r"(?:[^\S\n]|,)*+")


class _Row(NamedTuple):
    name: str
    position: int  # in the command
    entries: list[str]


def read_nexus(text: str) -> Matrix:
    reader = _Reader()
    for block in blocks_in(text):
        if block.name == "TAXA":
            reader.declared = reader.declared_as[_title(block)] = _taxon_labels(block)
        elif block.name in ("DATA", "CHARACTERS") and block.all("MATRIX"):
            reader.add_matrix(block)
        elif block.name == "SETS":
            reader.annotator.add_groups(block)
        elif block.name == "NOTES":
            reader.annotator.add_notes(block)
        else:
            reader.found.omissions.add(_("Blocks that were passed over"), block.name or "?")
    if not reader.found.characters:
        raise InputError(_("The NEXUS file has no matrix of characters. Save it with its DATA or CHARACTERS block."))
    return reader.found


class _Reader:
    def __init__(self) -> None:
        self.found = Matrix()
        self.declared: list[str] = []  # by the last TAXA block
        self.implied: list[str] = []  # by the last matrix that brought its own taxa, as a DATA block does
        self.declared_as: dict[str, list[str]] = {}  # by the title of each
        self.taxa: dict[tuple[str, int], Taxon] = {}  # by name, and which of that name it is
        self.annotator = Annotator(self.found)

    def add_matrix(self, block: Block) -> None:
        form, matrix = Format(block.options("FORMAT")), block.all("MATRIX")[0]
        link = block.options("LINK").get("TAXA")
        declared = _taxon_labels(block) or (link and self.declared_as.get(fold(label_of(link)))) or self.declared
        sizes = block.options("DIMENSIONS")
        has_own_taxa = block.name == "DATA" or "NEWTAXA" in sizes
        declared = declared or ([] if has_own_taxa else self.implied)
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
        if has_own_taxa and all(taxon.wording.label for taxon in taxa):
            self.implied = declared or [taxon.wording.label for taxon in taxa]
        check_size(len(self.found.taxa), len(self.found.characters) + width)
        first, symbols, formats = len(self.found.characters), [], formats_of(block.options("FORMAT"), width)
        if not block.all("ELIMINATE"):
            check_probabilities(len(rows) * _least_states(rows, formats))
        for column, own in enumerate(formats):
            character = Character(Wording(labels[column]), "number" if own.continuous else "states")
            scores = _column(matrix, rows, column, own, tuple(states[column]))
            named, scores = _with_states(scores, states[column], own)
            character.states = [Wording(label) for _symbol, label in named]
            symbols.append([symbol for symbol, _label in named])
            for taxon, score in zip(taxa, scores, strict=True):
                taxon.scores[first + column] = score
            self.found.characters.append(character)
        characters, names = Numbering(labels), declared or [taxon.wording.label for taxon in taxa]
        for column in characters.listed(" ".join(command.text for command in block.all("ELIMINATE"))):
            self.found.characters[first + column].kind = "excluded"
        numbered = [self.taxa.get((fold(name), 1)) for name in declared] or taxa
        self.annotator.add_subject(Subject(_title(block), first, characters, symbols, Numbering(names), numbered))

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


def _title(block: Block) -> str:
    return fold(label_of(" ".join(command.text for command in block.all("TITLE")).strip()))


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
    overrun: _Row | None = None  # the first to end in the middle of a later line, as when it takes a name for entries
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
            found = form.entries_from(entry, length - len(row.entries))
            row.entries.extend(found)
            position = entry.start() + sum(map(len, found))
        after = _end(_GAP_IN_LINE, text, position) if form.interleaved else position
        if position == start or text[after : after + 1].strip(",").strip():
            raise _wrong_length(matrix, overrun or row._replace(position=start), length)
        ends_line = text[(end := _end(_GAP_IN_LINE, text, position)) : end + 1] in "\n"
        if not (overrun or ends_line) and "\n" in text[start:position]:
            overrun = row
    for row in rows:
        if len(row.entries) != length:
            raise _wrong_length(matrix, overrun or row, length)
    return rows


def _end(gap: re.Pattern[str], text: str, position: int) -> int:
    found = gap.match(text, position)
    return found.end() if found else position


def _wrong_length(matrix: Command, row: _Row, length: int) -> InputError:
    problem = _("The row “{}” does not have {:,} entries.", plain_text(row.name)[:60], length)
    remedy = _("Correct it or DIMENSIONS. Put quotes round a name that has spaces, and write (01) for [01].")
    return matrix.error(_("{} {}", problem, remedy), row.position)


def _least_states(rows: list[_Row], formats: list[Format]) -> int:
    """Over all the characters, by the plain symbols that each uses. That is known long before their scores are."""
    columns = zip(formats, zip(*(row.entries for row in rows), strict=True), strict=False)
    return sum(len(form.plain_symbols.intersection(entries)) for form, entries in columns)


def _column(matrix: Command, rows: list[_Row], column: int, form: Format, labels: tuple[str, ...]) -> list[Score]:
    scores: list[Score] = []
    for row in rows:
        entry = row.entries[column]
        try:
            scores.append(scores[0] if entry == form.match and scores else form.score(entry, labels))
        except InputError as error:
            place = _("“{}”, character {}: {}", plain_text(row.name)[:60], column + 1, error)
            raise matrix.error(place, row.position) from None
    return scores


def _with_states(scores: list[Score], labels: list[str], form: Format) -> tuple[list[tuple[str, str]], list[Score]]:
    """The symbol and label of each state that has a label or is used, and the scores numbered to match."""
    distinct = set(scores)
    used = {state for score in distinct for state, _proportion in score.states}
    labelled = {state: label for state, label in enumerate(labels) if label and not form.continuous}
    kept = tuple(sorted(used | labelled.keys()))
    symbols = [form.symbols[state] if state < len(form.symbols) else "" for state in kept]
    named = [(symbol, labelled.get(state, symbol)) for state, symbol in zip(kept, symbols, strict=True)]
    renumbered = {each: _renumbered(each, kept) for each in distinct}
    return named, [renumbered[score] for score in scores]


@lru_cache(10_000)  # a long matrix has few different scores
def _renumbered(score: Score, kept: tuple[int, ...]) -> Score:
    return score._replace(states=tuple((kept.index(old), proportion) for old, proportion in score.states))
