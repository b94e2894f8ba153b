"""The syntax of NEXUS (Maddison, Swofford and Maddison 1997): blocks of commands, with comments and quoted words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine import InputError, limits
from engine.messages import message as _
from knowledge.files.keys.markup import from_html

_BREAK = "\f"  # a line's end within a comment: it is counted, but does not end a row
# A mark within a word, as in Darwin's_finch or 3"_long, quotes nothing.
QUOTED = r"""(?<![^\W_])'(?:[^']|'')*+'|(?<![^\W_])"[^"]*+\""""
_SPECIAL = re.compile(rf"{QUOTED}|[\[;]|(?<![^\W_])'")
_IN_COMMENT = re.compile(r"[\[\]]")
_WORD = re.compile(rf"{QUOTED}|[,/=()]|[^\s,/=()]+")


class Command(NamedTuple):
    name: str  # in capitals
    text: str  # what follows the name, without comments
    line: int

    def error(self, problem: str, position: int = 0) -> InputError:
        return _at(self.line + _lines(self.text[:position]), problem)

    def words(self) -> list[str]:
        """As they are written. Each of , / = ( ) is a word."""
        return _WORD.findall(self.text)

    def lists(self) -> Iterator[list[str]]:
        """Its words, as the commas divide them."""
        words: list[str] = []
        for word in self.words():
            if word == ",":
                yield words
                words = []
            else:
                words.append(word)
        yield words

    def options(self) -> dict[str, str]:
        """`NAME=value` and bare names, by name in capitals. A value keeps its quotes or brackets."""
        pattern = rf"([A-Za-z]\w*+)(?:\s*+=\s*+({QUOTED}|\w*+\s*+\([^()]*+\)|\S+))?"
        return {name.upper(): value for name, value in re.findall(pattern, self.text)}


class Block(NamedTuple):
    name: str
    commands: list[Command]

    def all(self, name: str) -> list[Command]:
        return [command for command in self.commands if command.name == name]

    def options(self, name: str) -> dict[str, str]:
        return {option: value for command in self.all(name) for option, value in command.options().items()}


def unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("''", "'")
    return word


def label_of(word: str) -> str:
    """An underscore is a space. Within quotes it is not, unless it is all that divides the words."""
    text = " ".join(unquoted(word).split())
    return from_html(text if " " in text else text.replace("_", " "))


def blocks_in(text: str) -> list[Block]:
    blocks: list[Block] = []
    inside = False
    for command in _commands(re.sub(r"(?i)#NEXUS", "", text.replace(_BREAK, " "), count=1)):
        if command.name == "BEGIN":
            blocks.append(Block(command.text.strip().upper(), []))
            inside = True
        elif command.name in ("END", "ENDBLOCK"):
            inside = False
        elif inside:
            blocks[-1].commands.append(command)
    return blocks


def _commands(text: str) -> Iterator[Command]:
    limits.check_limit(sum(map(text.count, "[;'")), limits.MAX_TOKENS, _("The key"), _("commands, comments and quotes"))
    pieces, position, line = list[str](), 0, 1
    while found := _SPECIAL.search(text, position):
        pieces.append(text[position : found.start()])
        position = found.end()
        if found[0] == "[":
            position = _end_of_comment(text, found.start())
            pieces.append(" " + _BREAK * text.count("\n", found.start(), position))
        elif found[0] == "'":
            raise _at(_lines(text[:position]) + 1, _("A quotation never ends. Close it, and double any ' within it."))
        elif found[0] != ";":
            pieces.append(found[0])
        else:
            whole, pieces = "".join(pieces), []
            if head := re.match(r"\s*+([A-Za-z]++)", whole):
                yield Command(head[1].upper(), whole[head.end() :], line + _lines(head[0]))
            line += _lines(whole)
    if (rest := "".join(pieces) + text[position:]).strip().upper().startswith("MATRIX"):
        raise _at(line + _lines(rest), _("The matrix has no “;” at its end. The file may be cut short: save it again."))


def _end_of_comment(text: str, start: int) -> int:
    depth = 0
    for bracket in _IN_COMMENT.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    raise _at(_lines(text[:start]) + 1, _("A comment never ends. Close it with “]”."))


def _lines(text: str) -> int:
    return text.count("\n") + text.count(_BREAK)


def _at(line: int, problem: str) -> InputError:
    return InputError(_("Line {:,}: {}", line, problem))
