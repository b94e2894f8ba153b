"""Hugin's NET language."""

import re
from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.blocks import Block, items_in, parse_fields
from engine.formats.nodes import FileNode, NetworkFile, numbers_in, numbers_text, range_names
from engine.messages import message as _
from engine.model import Network

# Hugin's strings have no agreed escapes or encoding.
STATE_NAMES = re.compile(r"[ !#$&'(-\[\]-~]+")
MAX_WEIGHT = 1e15  # above this every float is a whole number, and a row's sum may overflow

# What each kind of node is, if a knowledge base cannot hold it.
_KINDS = {
    **dict.fromkeys(("node", "discrete node", "decision", "discrete decision"), ""),
    **dict.fromkeys(("function", "discrete function"), "a function node"),
    "utility": "a utility node",
    "continuous node": "a continuous node",
    "continuous decision": "a continuous decision",
}


def read(text: str) -> NetworkFile:
    file, blocks = NetworkFile(), parse_fields(text, r"%[^\n]*")
    if len(blocks) == 1 and blocks[0].head.split()[:1] == ["class"]:
        blocks = [Block("net", 1, blocks[0].fields), *blocks[0].children]
    potentials = []
    for block in blocks:
        if block.head == "net":
            file.name, file.comment = block.text("name"), block.text("HR_Desc")
        elif re.match(r"potential\s*\(", block.head):
            potentials.append(block)
        else:
            file.add(_node(block))
    for block in potentials:
        _potential(file, block)
    file.fill_missing_tables()
    return file


def _node(block: Block) -> FileNode:
    *words, name = block.head.split() or [""]
    kind = " ".join(words)
    if kind not in _KINDS:
        line, head = block.line, block.head[:60]
        raise InputError(_("Line {}: “{}” is not a node or a potential. Save it as one flat network.", line, head))
    node = FileNode(name, block.items("states"), decision=kind.endswith("decision"), unusable=_KINDS[kind])
    node.label, node.comment, node.kept = block.text("label"), block.text("HR_Desc"), block.text("telltale")
    values = block.items("state_values")
    if block.text("subtype") == "interval":
        node.levels = numbers_in(" ".join(values), _("The state_values of “{}”", name)).tolist()
        values = range_names(node.levels)
    if block.text("subtype") == "boolean":
        values = ["false", "true"]
    if not all(node.states) or not node.states:
        node.states = values
    return node


def _potential(file: NetworkFile, block: Block) -> None:
    names, _bar, parents = block.head.removeprefix("potential").partition("|")
    if len(items_in(names)) != 1:
        raise InputError(_("Line {}: a potential must be for one node. Give each node its own.", block.line))
    node = file.link(items_in(names)[0], items_in(parents), block.line)
    if not file.needs_table(node):
        return
    place = node.table_name(block.line)
    if "data" in block.fields:
        node.numbers = _scaled(file, node, file.numbers(block.fields["data"], place))
    elif block.items("model_data"):
        raise InputError(_("{} is an expression (model_data). Generate its table in Hugin and save again.", place))


def _scaled(file: NetworkFile, node: FileNode, numbers: Floats) -> Floats:
    """Hugin takes weights, so rows of whole numbers such as (1 1 1) are common. Other wrong sums are mistakes."""
    if numbers.size % len(node.states) or not (np.abs(numbers) < MAX_WEIGHT).all():
        return numbers
    rows = numbers.reshape(-1, len(node.states))
    totals = rows.sum(axis=1, keepdims=True)
    counts = (rows == np.round(rows)).all(axis=1, keepdims=True) & (totals > 1)
    if counts.any():
        file.notices.append(_("Rows of “{}” that hold whole-number weights were scaled to add up to 1.", node.name))
    return rows / np.where(counts, totals, 1.0)


def write(file: NetworkFile, network: Network) -> Iterator[str]:
    yield f'net\n{{\n  name = "{_plain(file.name)}";\n  node_size = (80 40);\n}}\n'
    for node, (x, y) in zip(file.nodes.values(), file.places(network), strict=True):
        states = " ".join(f'"{state}"' for state in node.states)
        yield f'node {node.name}\n{{\n  label = "{_plain(node.label)}";\n  position = ({x} {-y});\n'
        yield f'  states = ({states});\n  telltale = "{node.kept}";\n}}\n'
    for node in file.nodes.values():
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        yield f"potential ({node.name}{given})\n{{\n  data = {_nested(network.dense(node.name))};\n}}\n"


def _plain(text: str) -> str:
    return " ".join(" ".join(STATE_NAMES.findall(text)).split())


def _nested(table: Floats) -> str:
    return "(" + (numbers_text(table) if table.ndim == 1 else "\n    ".join(map(_nested, table))) + ")"
