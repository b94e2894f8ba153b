"""Which parts of a draft each change touched, so that a later one can say whose work it would replace."""

from collections.abc import Iterable, Iterator
from typing import Any

from knowledge.core.document import Excerpt, plain
from knowledge.models import Change, KnowledgeBase

# The way to one part of a document, such as ("fever", "table", "cells", "flu"). The settings are under "".
Path = tuple[str, ...]
SETTINGS = ""

MOST_PATHS = 200  # kept with one change; a wider change is recorded by shorter paths
MOST_CHANGES = 2000  # looked through for authors


def parts_of(document: Excerpt) -> dict[str, Any]:
    return {SETTINGS: plain(document.settings)} | {variable.key: plain(variable) for variable in document.variables}


def differing(old: Any, new: Any, path: Path = ()) -> Iterator[Path]:
    """Where two pieces of JSON differ. States are told apart by their keys, so that their order is no difference."""
    if old == new:
        return
    if path[1:] == ("states",):
        old, new = ({state["key"]: state for state in states or []} for states in (old, new))
    elif path[1:] in (("table",), ("table", "cells")):  # left out while they are empty
        old, new = old or {}, new or {}
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differing(old.get(name), new.get(name), (*path, name))
    else:
        yield path


def touched(old: dict[str, Any], new: dict[str, Any]) -> list[Path]:
    """What to keep with a change from one `parts_of` to another."""
    paths = set(differing(old, new))
    while len(paths) > MOST_PATHS:
        depth = max(map(len, paths)) - 1
        paths = {path[:depth] for path in paths}
    return sorted(paths)


def edits_at(base: KnowledgeBase, paths: Iterable[Path]) -> Iterator[Change]:
    """The changes, newest first, that had the last word on something at these paths."""
    exact = set(paths)
    above = {prefix for path in exact for prefix in _prefixes(path)}
    overwritten: set[Path] = set()
    for change in base.changes.select_related("user")[:MOST_CHANGES]:
        standing = [path for path in map(tuple, change.touched) if overwritten.isdisjoint(_prefixes(path))]
        if any(path in above or not exact.isdisjoint(_prefixes(path)) for path in standing):
            yield change
        overwritten.update(standing)


def _prefixes(path: Path) -> list[Path]:
    return [path[:length] for length in range(len(path) + 1)]
