"""A threshold of fit that real cases set holds only for the numbers that it was set for, or nearly those.

Once they have moved on it is dropped, and sampled cases set it until the base is calibrated again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from knowledge.authorship import MOST_CHANGES, SETTINGS, Path, differing, parts_of
from knowledge.core.document import Document
from knowledge.models import Draft, KnowledgeBase

THRESHOLD: Path = (SETTINGS, "fit_threshold")
RESCALING = frozenset({"temperature", "overlap", "slip", "scale"})  # the settings that move every case's score
# Of the tables. A few corrected cells move few cases' scores, and real cases still tell more than sampled ones would.
MOST_CHANGED = 0.1


def outdates(old: Document, new: Document) -> bool:
    """Whether a threshold that was set for `old` no longer holds for `new`."""
    sizes = {variable.key: len(variable.table.cells) for variable in new.variables}
    return _too_many(differing(parts_of(old), parts_of(new)), sizes)


def drop_outdated(old: Document, new: Document) -> None:
    """For a change to a whole document, which may have set a threshold of its own."""
    if new.settings.fit_threshold and new.settings.fit_threshold == old.settings.fit_threshold and outdates(old, new):
        new.settings.fit_threshold = None


def drop_outdated_in_draft(base: KnowledgeBase, paths: Iterable[Path]) -> None:
    """After an edit at these paths, in its transaction. Small edits add up, by the history."""
    if not any(_rescales(path) or _reshapes(path) or _is_cell(path) for path in paths):
        return
    draft = Draft.objects.filter(base=base, settings__has_key=THRESHOLD[1]).first()
    if draft and _too_many(_since_it_was_set(base), dict(base.variables.values_list("key", "size"))):
        del draft.settings[THRESHOLD[1]]
        draft.save(update_fields=["settings"])


def _since_it_was_set(base: KnowledgeBase) -> Iterator[Path]:
    for touched in base.changes.values_list("touched", flat=True)[:MOST_CHANGES]:
        if list(THRESHOLD) in touched:
            return
        yield from map(tuple, touched)


def _too_many(paths: Iterable[Path], sizes: Mapping[str, int]) -> bool:
    """Each table counts alike, and a cell as its share of its table."""
    shares: Counter[str] = Counter()
    for path in set(paths):
        if _rescales(path):
            return True
        if _reshapes(path) or _is_cell(path):
            shares.update({path[0]: 1 / max(sizes.get(path[0], 0), 1) if _is_cell(path) else 1})
    return sum(min(share, 1) for share in shares.values()) > MOST_CHANGED * len(sizes)


def _rescales(path: Path) -> bool:
    """A change to a great many parts is recorded by a path too short to tell."""
    return path in ((), (SETTINGS,)) or (path[0] == SETTINGS and path[1] in RESCALING)


def _is_cell(path: Path) -> bool:
    return path[1:3] == ("table", "cells") and len(path) > 3


def _reshapes(path: Path) -> bool:
    """A variable was added or removed, or what changed in it bears on its whole table."""
    whole = (
        len(path) == 1 or path[1] in ("table", "parents", "role", "is_a") or (path[1] == "states" and len(path) == 3)
    )
    return whole and not _is_cell(path)
