"""The Bayesian Interchange Format, version 0.15 and the dialects of bnlearn, pgmpy and pyAgrum."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.blocks import pieces, without_comments
from engine.formats.identifiers import identifiers
from engine.formats.nodes import NetworkFile, Node, numbers_in, numbers_text, positions
from engine.messages import message as _
from engine.model import Network

STATE_NAMES = re.compile(r"[A-Za-z][A-Za-z0-9_]*|0|[1-9][0-9]{0,8}")

_COMMENT = re.compile(r'("[^"\n]*")|(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
# Real files leave names such as <5, 12+ and (0_5] unquoted, so only braces and semicolons give structure.
_PIECE = re.compile(r'\s*+(property\s(?:[^;"\n]++|"[^"\n]*"|")*+|(?:[^{};"]++|"[^"\n]*"|")*+)\s*+([{};]|)')
_HEAD = re.compile(r"(network|variable|probability)\b(.*)", re.S | re.I)
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]", re.I)
_BY_COMMAS = re.compile(r'"([^"]*)"|([^,"\s][^,"]*)')
_BY_SPACES = re.compile(r'"([^"]*)"|([^,"\s]+)')
_KEPT = re.compile(r'property\s+telltale\s*=\s*"([^"]*)"')


@dataclass
class _Block:
    keyword: str
    title: str
    line: int
    statements: list[str] = field(default_factory=list)
    states: str = ""


def read(text: str) -> NetworkFile:
    file, blocks = NetworkFile(), list(_blocks(text))
    for block in blocks:
        if block.keyword == "network":
            file.name = block.title.strip('"')
        elif block.keyword == "variable":
            file.add(_variable(block))
    for block in blocks:
        if block.keyword == "probability":
            _probability(file, block)
    return file


def _blocks(text: str) -> Iterator[_Block]:
    rest = pieces(without_comments(text, _COMMENT), _PIECE)
    for words, end, line in rest:
        if not words and end in ";":
            continue
        head = _HEAD.fullmatch(words)
        if not head or end != "{":
            raise InputError(
                _("Line {}: expected a network, variable or probability block. Correct “{}”.", line, words[:40])
            )
        yield _filled(_Block(head[1].lower(), head[2].strip(), line), rest)


def _filled(block: _Block, rest: Iterator[tuple[str, str, int]]) -> _Block:
    for words, end, line in rest:
        if words:
            block.statements.append(words)
        if end == "}":
            return block
        if end == "{":
            block.states, end, _line = next(rest, ("", "", line))
            if block.keyword != "variable" or end != "}":
                break
    raise InputError(_("Line {}: the block “{}” is not closed. Check its braces.", block.line, block.title[:40]))


def _names(text: str, count: int | None = None) -> list[str]:
    """Names divided by commas or, where that does not give the expected count, by spaces."""
    limits.check_limit(len(text), limits.MAX_LINE_CHARACTERS, "A list of names", "characters")
    names = [quoted or bare.strip() for quoted, bare in _BY_COMMAS.findall(text)]
    return names if len(names) == count else [quoted or bare for quoted, bare in _BY_SPACES.findall(text)]


def _variable(block: _Block) -> Node:
    node = Node(block.title.strip('"'))
    for statement in block.statements:
        if declared := _TYPE.fullmatch(statement):
            node.states = _names(block.states, int(declared[1]))
            if len(node.states) != int(declared[1]):
                raise InputError(
                    _(
                        "Line {}: “{}” declares {} states and lists {}. Make them agree.",
                        block.line,
                        node.name,
                        declared[1],
                        len(node.states),
                    )
                )
        elif statement.startswith("type"):
            node.unusable = "not a discrete variable"
        elif kept := _KEPT.fullmatch(statement):
            node.kept = kept[1]
    return node


def _family(file: NetworkFile, block: _Block) -> list[str]:
    """The variable, then its parents. The bar between them is optional."""
    text = block.title.removeprefix("(").removesuffix(")").replace("|", ",")
    names = _names(text, text.count(",") + 1)
    family = names if all(name in file.nodes for name in names) else _names(text)
    if not family:
        raise InputError(_("Line {}: the probability block names no variable. Add the name.", block.line))
    return family


def _probability(file: NetworkFile, block: _Block) -> None:
    name, *parents = _family(file, block)
    node, place = file.node(name), f"The table of “{name}” (line {block.line})"
    if node.numbers is not None:
        raise InputError(_("{} is its second. Remove one.", place))
    node.parents = parents
    if node.unusable or any(file.node(parent).unusable for parent in parents):
        return
    node.numbers = rows = file.new_table(node, np.nan)
    indexes = [positions(file.nodes[parent].states) for parent in parents]
    default = np.full(len(node.states), np.nan)
    for statement in block.statements:
        if statement.startswith("("):
            given, _bracket, numbers = statement[1:].rpartition(")")
            row, row_place = _row_number(given, indexes, place), f"{place}, row ({given[:80]}),"
            if not np.isnan(rows[row]).all():
                raise InputError(_("{} is given twice. Remove one.", row_place))
            rows[row] = _exactly(len(node.states), numbers, row_place)
        elif statement.startswith("table"):
            # Unlike every other format, a BIF table varies the variable's own state slowest.
            rows[:] = _exactly(rows.size, statement[5:], place).reshape(rows.shape[::-1]).T
        elif statement.startswith("default"):
            default = _exactly(len(node.states), statement[7:], place)
        elif not statement.startswith("property"):
            raise InputError(_("{} has “{}”, which is no row, table or default. Correct it.", place, statement[:40]))
    rows[np.isnan(rows).all(axis=1)] = default


def _row_number(given: str, indexes: list[dict[str, int]], place: str) -> int:
    states, row = _names(given, len(indexes)), 0
    if len(states) != len(indexes) or any(state not in index for state, index in zip(states, indexes, strict=True)):
        raise InputError(
            _("{} has a row ({}) that does not name a state of each parent. Correct it.", place, given[:80])
        )
    for state, index in zip(states, indexes, strict=True):
        row = row * len(index) + index[state]
    return row


def _exactly(count: int, text: str, place: str) -> Floats:
    numbers = numbers_in(text, place)
    if len(numbers) != count:
        raise InputError(_("{} needs {:,} probabilities and has {:,}. Correct it.", place, count, len(numbers)))
    return numbers


def write(file: NetworkFile, network: Network) -> Iterator[str]:
    yield f"network {identifiers([file.name])[file.name]} {{\n}}\n"
    for node in file.nodes.values():
        yield f"variable {node.name} {{\n  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n"
        yield f'  property telltale = "{node.kept}";\n}}\n'
    for node in file.nodes.values():
        given = f" | {', '.join(node.parents)}" if node.parents else ""
        yield f"probability ( {node.name}{given} ) {{\n"
        rows = network.dense(node.name).reshape(-1, len(node.states))
        for states, row in zip(product(*(network[parent].states for parent in node.parents)), rows, strict=True):
            yield (
                f"  ({', '.join(states)}) {numbers_text(row, ', ')};\n"
                if states
                else f"  table {numbers_text(row, ', ')};\n"
            )
        yield "}\n"
