"""Netica's DNET-1 text format."""

import re
from bisect import bisect_right

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.blocks import STRING, Block, items_in, parse_fields
from engine.formats.nodes import FileNode, NetworkFile, numbers_in, range_names
from engine.messages import message as _

_UNUSABLE = {
    "UTILITY": "a utility node",
    "CONSTANT": "a constant or a title",
    "ASSUME": "a constant",
    "DISCONNECTED": "a disconnected link, since the file is a fragment of a network",
}
_POSITION = re.compile(r"#(\d{1,9})")
_EMPTY_SLOT = re.compile(rf"({STRING})|(?<=[(,])\s*+(?=,)", re.S)
_NO_ENTRY = re.compile(r"@imposs|@undef|\*")


def read(text: str) -> NetworkFile:
    nets = [block for block in parse_fields(text, r"//[^\n]*|/\*.*?(?:\*/|\Z)") if block.head.startswith("bnet")]
    if len(nets) != 1:
        raise InputError(_("The file holds {} bnet blocks. Save one network from Netica as a .dne file.", len(nets)))
    file = NetworkFile(nets[0].text("title") or nets[0].head[4:].strip(), nets[0].text("comment"))
    blocks = _with_inheritance(nets[0])
    for name, block in blocks:
        file.add(_node(name, block))
    for name, block in blocks:
        if file.needs_table(node := file.nodes[name]):
            node.numbers = _table(file, node, block)
    file.fill_missing_tables()
    if filled := ", ".join(node.name for node in file.nodes.values() if _fill_open_rows(node)):
        file.notices.append(_("Rows marked impossible or undefined got equally likely states in {}.", filled))
    if observed := [name for name, block in blocks if block.fields.keys() & {"evidence", "likelihood"}]:
        file.notices.append(_("The findings entered at {} are about one case, and were left out.", ", ".join(observed)))
    return file


def _with_inheritance(net: Block) -> list[tuple[str, Block]]:
    """The nodes, each with the fields of the classes that `node Name (Class, …)` names."""
    classes: dict[str, Block] = {}
    nodes, size = [], 0
    for block in net.children:
        words = items_in(block.head)
        defines = words[:1] == ["define"]
        if words[defines : defines + 1] in (["node"], ["param"]) and len(words) > defines + 1:
            name, *bases = words[defines + 1 :]
            block.fields = _inherited(name, block, bases, classes) | block.fields
            size += sum(len(field) + len(value) for field, value in block.fields.items())
            limits.check_limit(size, limits.MAX_DOCUMENT_BYTES, "The network", "characters with what is inherited")
            if defines:
                classes[name] = block
            else:
                nodes.append((name, block))
    return nodes


def _inherited(name: str, block: Block, bases: list[str], classes: dict[str, Block]) -> dict[str, str]:
    fields: dict[str, str] = {}
    place = _("Line {}: “{}”", block.line, name)
    for base in dict.fromkeys(bases):
        if base not in classes:
            raise InputError(_("{} inherits from “{}”, which is not defined. Define it.", place, base))
        for field, value in classes[base].fields.items():
            if fields.setdefault(field, value) != value and field not in block.fields:
                raise InputError(_("{} inherits two different “{}”. Give it its own.", place, field))
    return fields


def _node(name: str, block: Block) -> FileNode:
    kind = block.text("kind")
    node = FileNode(name, parents=block.items("parents"), decision=kind == "DECISION", unusable=_UNUSABLE.get(kind, ""))
    node.label, node.comment = block.text("title"), block.text("comment")
    if "delays" in block.fields:
        raise InputError(_("“{}” has links with time delays. Expand the network in time in Netica, and save it.", name))
    levels = [] if node.unusable else numbers_in(block.text("levels"), _("The levels of “{}”", name)).tolist()
    if block.text("discrete") == "FALSE":
        node.levels = levels
        node.unusable = node.unusable or ("" if levels else "a continuous node without levels")
    titles = items_in(_EMPTY_SLOT.sub(lambda match: match[1] or '""', block.fields.get("statetitles", "")))
    node.states = _states(node, block, titles, levels)
    node.state_numbers = levels if not node.levels and len(levels) == len(node.states) else []
    node.state_labels = {state: title for state, title in zip(node.states, titles, strict=False) if title != state}
    return node


def _states(node: FileNode, block: Block, titles: list[str], levels: list[float]) -> list[str]:
    """A node may name its states, give them titles or numbers, or only count them."""
    count = int(block.text("numstates")) if re.fullmatch(r"\d{1,3}", block.text("numstates")) else len(titles)
    numbered = range_names(levels) if node.levels else [f"{level:.12g}" for level in levels]
    plain = numbered or [f"state{position}" for position in range(count)]
    titled = [title or name for title, name in zip([*titles, *[""] * len(plain)], plain, strict=False)]
    return block.items("states") or (titled if len(set(titled)) == len(titled) else plain)


def _table(file: NetworkFile, node: FileNode, block: Block) -> Floats | None:
    place = node.table_name(block.line)
    if "probs" in block.fields:
        return file.numbers(_spelled_out(node, block.fields["probs"], place), place)
    if "functable" in block.fields:
        entries = block.items("functable")
        levels = numbers_in(block.text("levels"), place).tolist()
        states = {entry: _outcome(node, entry, levels) for entry in set(entries)}
        return file.certain_table(node, [states[entry] for entry in entries])
    if "equation" in block.fields:
        raise InputError(
            _("“{}” has an equation and no table. Use Equation to Table in Netica, and save it.", node.name)
        )
    return None


def _spelled_out(node: FileNode, text: str, place: str) -> str:
    """In place of a row, #2 stands for certainty of the state at that position."""
    limits.check_limit(text.count("#") * len(node.states), limits.MAX_PROBABILITIES, place, "numbers")

    def row(match: re.Match[str]) -> str:
        return " ".join(str(int(position == int(match[1]))) for position in range(len(node.states)))

    return _POSITION.sub(row, _NO_ENTRY.sub(lambda match: "-0" if match[0] == "@imposs" else "nan", text))


def _outcome(node: FileNode, entry: str, levels: list[float]) -> str | None:
    """The state that an entry of a function table means: its name, #position, or a number."""
    if _NO_ENTRY.fullmatch(entry):
        return None
    if _POSITION.fullmatch(entry):
        position = int(entry[1:])
    elif re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", entry):
        position = _level(float(entry), levels, ranges=bool(node.levels))
    else:
        return entry
    return node.states[position] if 0 <= position < len(node.states) else entry


def _level(number: float, levels: list[float], *, ranges: bool) -> int:
    if not ranges:
        return levels.index(number) if number in levels else -1
    rising = sorted(levels)
    position = len(levels) - 2 if number == rising[-1] else bisect_right(rising, number) - 1
    if rising.count(number) > 1:  # a level that is there twice makes a state of that one number
        position = rising.index(number)
    return position if levels == rising else len(levels) - 2 - position


def _fill_open_rows(node: FileNode) -> bool:
    """Netica lets a whole row be impossible (read as -0, to tell it from a row of zeros) or undefined."""
    if node.numbers is None or not node.states or node.numbers.size % len(node.states):
        return False
    rows = node.numbers.reshape(-1, len(node.states))
    open_rows = (np.isnan(rows) | ((rows == 0) & np.signbit(rows))).all(axis=1)
    rows[open_rows] = 1 / len(node.states)
    return bool(open_rows.any())
