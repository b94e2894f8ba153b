"""The Bayesian Interchange Format, version 0.15 and the dialects of bnlearn, pgmpy and pyAgrum."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.blocks import Block, parse_blocks
from engine.formats.identifiers import identifiers
from engine.formats.nodes import FileNode, NetworkFile, check_count, numbers_in, numbers_text, positions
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


def read(text: str) -> NetworkFile:
    file, tables = NetworkFile(), []
    for block in parse_blocks(text, _COMMENT, _PIECE, _add_statement):
        head = _HEAD.fullmatch(block.head)
        if not head:
            raise _not_a_block(block.head, block.line)
        keyword, title = head[1].lower(), head[2].strip()
        for inner in block.children:  # only a list of states is in braces of its own
            if keyword != "variable" or inner.children:
                raise InputError(_("Line {}: “{}” is inside a block. Check the braces.", inner.line, inner.head[:40]))
        if keyword == "network":
            file.name = title.strip('"')
        elif keyword == "variable":
            file.add(_variable(title.strip('"'), block))
        else:
            tables.append((title, block))
    for title, block in tables:
        _probability(file, title, block)
    return file


def _add_statement(block: Block, words: str, line: int) -> None:
    if not block.line:
        raise _not_a_block(words, line)
    block.statements.append(words)


def _not_a_block(words: str, line: int) -> InputError:
    return InputError(_("Line {}: expected a network, variable or probability block. Correct “{}”.", line, words[:40]))


def _names(text: str, count: int | None = None) -> list[str]:
    """Names divided by commas or, where that does not give the expected count, by spaces."""
    limits.check_limit(len(text), limits.MAX_LINE_CHARACTERS, "A list of names", "characters")
    names = [quoted or bare.strip() for quoted, bare in _BY_COMMAS.findall(text)]
    return names if len(names) == count else [quoted or bare for quoted, bare in _BY_SPACES.findall(text)]


def _variable(name: str, block: Block) -> FileNode:
    node, lists = FileNode(name), {inner.head: ",".join(inner.statements) for inner in block.children}
    for statement in (*lists, *block.statements):
        if declared := _TYPE.fullmatch(statement):
            node.states = _names(lists.get(statement, ""), int(declared[1]))
            check_count(len(node.states), int(declared[1]), _("The list of states of “{}” (line {})", name, block.line))
        elif statement.startswith("type"):
            node.unusable = "not a discrete variable"
        elif kept := _KEPT.fullmatch(statement):
            node.kept = kept[1]
    return node


def _probability(file: NetworkFile, title: str, block: Block) -> None:
    """The title is the variable, then its parents. The bar between them is optional."""
    text = title.removeprefix("(").removesuffix(")").replace("|", ",")
    names = _names(text, text.count(",") + 1)
    family = names if all(name in file.nodes for name in names) else _names(text)
    if not family:
        raise InputError(_("Line {}: the probability block names no variable. Add the name.", block.line))
    node = file.link(family[0], family[1:], block.line)
    if not file.needs_table(node):
        return
    place = node.table_name(block.line)
    node.numbers = rows = file.new_table(node, np.nan)
    indexes = [positions(file.nodes[parent].states) for parent in node.parents]
    default = np.full(len(node.states), np.nan)
    for statement in block.statements:
        if statement.startswith("("):
            given, _bracket, numbers = statement[1:].rpartition(")")
            row_place = _("{}, row ({}),", place, given[:80])
            row = _row_number(given, indexes, row_place)
            if not np.isnan(rows[row]).all():
                raise InputError(_("{} is given twice. Remove one.", row_place))
            rows[row] = _exactly(len(node.states), numbers, row_place)
        elif statement.startswith("table"):
            # Unlike every other format, a BIF table varies the variable's own state slowest.
            rows[:] = _exactly(rows.size, statement.removeprefix("table"), place).reshape(rows.shape[::-1]).T
        elif statement.startswith("default"):
            default = _exactly(len(node.states), statement.removeprefix("default"), place)
        elif not statement.startswith("property"):
            raise InputError(_("{} has “{}”, which is no row, table or default. Correct it.", place, statement[:40]))
    rows[np.isnan(rows).all(axis=1)] = default


def _row_number(given: str, indexes: list[dict[str, int]], place: str) -> int:
    states, row = _names(given, len(indexes)), 0
    if len(states) != len(indexes) or any(state not in index for state, index in zip(states, indexes, strict=True)):
        raise InputError(_("{} does not name a state of each parent. Correct it.", place))
    for state, index in zip(states, indexes, strict=True):
        row = row * len(index) + index[state]
    return row


def _exactly(count: int, text: str, place: str) -> Floats:
    numbers = numbers_in(text, place)
    check_count(len(numbers), count, place)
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
            head = f"({', '.join(states)})" if states else "table"
            yield f"  {head} {numbers_text(row, ', ')};\n"
        yield "}\n"
