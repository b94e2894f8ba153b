"""Names that a format can hold, and the property in which a variable keeps its real ones.

Other tools see `soft_wet`. The `telltale` property maps that back to “soft, wet”, and carries what the format has no
place for. It maps by name, so it does no harm after someone has edited the file elsewhere.
"""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from engine.errors import InputError
from engine.formats.nodes import FileNode, NetworkFile
from engine.messages import message as _

IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
ROLES = ("diagnosis", "finding", "hidden", "context")
MAX_EXAMPLES = 5  # of escaped names, in the notice

_KEYWORDS = frozenset(
    {"network", "variable", "probability", "property", "type", "discrete", "default", "table", "net", "node"}
    | {"potential", "data", "states", "label", "class", "decision", "utility", "continuous", "function", "instance"}
    | {"experience"}
)
_SIGNS = str.maketrans({"<": " lt ", ">": " gt ", "=": " eq ", "+": " plus "})
_TEXTS = ("role", "label", "question", "comment", "group")


def identifiers(names: Iterable[str], allowed: re.Pattern[str] = IDENTIFIER) -> dict[str, str]:
    """A distinct identifier for each name. A name that is one already stays."""
    listed = list(names)
    chosen = {name: name for name in listed if allowed.fullmatch(name) and name not in _KEYWORDS}
    taken = set(chosen)
    for position, name in enumerate(listed, 1):
        if name not in chosen:
            letters = unicodedata.normalize("NFKD", name.translate(_SIGNS)).encode("ascii", "ignore").decode()
            stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))
            stem = stem if IDENTIFIER.fullmatch(stem) else f"x{stem}"
            while stem in taken or stem in _KEYWORDS:
                stem += f"_{position}"
            chosen[name] = stem
            taken.add(stem)
    return chosen


def escaped(file: NetworkFile, allowed_states: re.Pattern[str]) -> NetworkFile:
    """A copy with names that can be written, and a notice if any had to change."""
    names = identifiers(file.nodes)
    changed: dict[str, str] = {}
    copy = NetworkFile(file.name or "unnamed", file.comment, notices=list(file.notices))
    for node in file.nodes.values():
        states = identifiers(node.states, allowed_states)
        changed |= {old: new for old, new in [(node.name, names[node.name]), *states.items()] if old != new}
        renamed = copy.add(replace(node, name=names[node.name], parents=[names[p] for p in node.parents]))
        renamed.states, renamed.normal = [states[s] for s in node.states], [states[s] for s in node.normal]
        renamed.label, renamed.kept = node.label or node.name, _kept(node, states)
    if changed:
        examples = ", ".join(f"“{old}” as {new}" for old, new in list(changed.items())[:MAX_EXAMPLES])
        copy.notices.append(
            _("Names were escaped for this format ({:,} in all): {}. Importing restores them.", len(changed), examples)
        )
    return copy


def _kept(node: FileNode, states: dict[str, str]) -> str:
    content = {field: getattr(node, field) for field in ("name", *_TEXTS, "cost", "normal", "state_labels", "levels")}
    content["states"] = {new: old for old, new in states.items() if old != new}
    return quote(json.dumps({key: value for key, value in content.items() if value}, separators=(",", ":")), safe="")


def restore(file: NetworkFile) -> None:
    """The reverse of `escaped`, in place."""
    names = {}
    for node in file.nodes.values():
        if node.kept:
            try:
                names[node.name] = _restored(node, json.loads(unquote(node.kept)))
            except (ValueError, TypeError, AttributeError, RecursionError, OverflowError):
                raise InputError(_("The telltale property of “{}” is damaged. Remove it.", node.name)) from None
    nodes, file.nodes = file.nodes.values(), {}
    for node in nodes:
        node.name, node.parents = names.get(node.name, node.name), [names.get(p, p) for p in node.parents]
        file.add(node)


def _restored(node: FileNode, kept: dict[str, Any]) -> str:
    """Sets the node's fields, and returns its real name."""
    node.states = [_text(kept.get("states", {}).get(state, state)) for state in node.states]
    node.normal = [_text(state) for state in kept.get("normal", [])]
    node.state_labels = {state: _text(label) for state, label in kept.get("state_labels", {}).items()}
    node.cost, node.levels = float(kept.get("cost", 0)), [float(level) for level in kept.get("levels", [])]
    for field in _TEXTS:
        setattr(node, field, _text(kept.get(field, "")))
    if node.role not in ("", *ROLES) or not 0 <= node.cost < math.inf:
        raise ValueError
    return _text(kept.get("name", node.name))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value.encode().decode()  # JSON can spell half a character, which nothing could store
