"""The syntax that BIF, Hugin and Netica share: `head { statement; head { … } }`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from engine import limits
from engine.errors import InputError
from engine.messages import message as _

STRING = r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)'

_PIECE = re.compile(rf'\s*+((?:[^{{}};"]++|{STRING})*+)([{{}};]|)', re.S)
_ITEM = re.compile(rf'{STRING}|[^\s,()"]+', re.S)
_ESCAPE = re.compile(r"\\(\n\s*|.)")


@dataclass
class Block:
    head: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)
    children: list["Block"] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)  # in BIF, which has no `name = value` fields

    def items(self, name: str) -> list[str]:
        """The words and strings of a field. Brackets only lay a table out, and real files do not always pair them."""
        return items_in(self.fields.get(name, ""))

    def text(self, name: str) -> str:
        return " ".join(self.items(name))


def items_in(text: str) -> list[str]:
    items = [match[0] for match in islice(_ITEM.finditer(text), limits.MAX_TOKENS + 1)]
    limits.check_limit(len(items), limits.MAX_TOKENS, _("The list that starts “{}”", text[:40]), "names")
    return [_unquoted(item) if item[0] == '"' else item for item in items]


def _unquoted(string: str) -> str:
    return _ESCAPE.sub(lambda m: {"n": "\n", "t": " ", "|": ""}.get(m[1], m[1].strip()), string[1:-1])


def parse_fields(text: str, comment: str) -> list[Block]:
    """The outermost blocks of a format whose statements are `name = value`. `comment` is its comments' pattern."""
    return parse_blocks(text, re.compile(f"({STRING})|{comment}", re.S), _PIECE, _add_field)


def parse_blocks(
    text: str, comment: re.Pattern[str], piece: re.Pattern[str], add: Callable[[Block, str, int], None]
) -> list[Block]:
    """The outermost blocks. `add` is given each statement, with its block and its line.

    `comment` matches a string in its first group, or else a comment. `piece` matches a run of text and what ends it.
    """
    text = comment.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)  # lines keep their numbers
    open_blocks, line, counted = [Block("", 0)], 1, 0
    for count, match in enumerate(piece.finditer(text)):
        limits.check_limit(count, limits.MAX_TOKENS, "The network", "statements")
        line, counted = line + text.count("\n", counted, match.start(1)), match.start(1)
        words, end = match[1].rstrip(), match[2]
        if end == "{":
            limits.check_limit(len(open_blocks), limits.MAX_NESTING, f"Line {line}", "levels of braces")
            open_blocks[-1].children.append(block := Block(words, line))
            open_blocks.append(block)
        elif words:
            add(open_blocks[-1], words, line)
        if end == "}":
            if len(open_blocks) == 1:
                raise InputError(_("Line {}: this brace closes nothing. Remove it.", line))
            open_blocks.pop()
    if len(open_blocks) > 1:
        block = open_blocks[-1]
        raise InputError(_("Line {}: the block “{}” is not closed. Check its braces.", block.line, block.head[:40]))
    return open_blocks[0].children


def _add_field(block: Block, words: str, line: int) -> None:
    name, equals, value = words.partition("=")
    if not equals:
        raise InputError(_("Line {}: expected “name = value” and found “{}”. Correct it.", line, words[:40]))
    block.fields[name.strip()] = value.strip()
