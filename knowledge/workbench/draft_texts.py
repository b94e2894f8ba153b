"""The texts of a stored draft. A translator changes a few rows at a time, so only those are read again."""

import threading
from itertools import chain
from typing import NamedTuple

from cachetools import LRUCache
from django.utils.translation import get_language

from engine import limits
from knowledge.core.document import Settings
from knowledge.drafts import StoredOutline, stored_outlines
from knowledge.models import KnowledgeBase
from knowledge.workbench.translating import Passage, passages_of_settings, passages_of_variable


class _Row(NamedTuple):
    group: str
    passages: list[Passage]


# Rows are found by their whole content, so none can be out of date. There is room for the largest base.
_kept: LRUCache[tuple[int, bool, bool, str | None], dict[StoredOutline, _Row]] = LRUCache(
    limits.MAX_VARIABLES, getsizeof=len
)
_lock = threading.Lock()


class DraftTexts(NamedTuple):
    passages: list[Passage]  # as `passages_of` lists them
    groups: list[str]  # that its variables name
    diagnoses: list[str]  # the keys of those variables

    @classmethod
    def of(cls, base: KnowledgeBase, settings: Settings) -> "DraftTexts":
        outlines = stored_outlines(base)
        diagnoses = [each.key for each in outlines if each.role == "diagnosis"]

        def read(outline: StoredOutline) -> _Row:
            variable = outline.variable()
            return _Row(variable.group, passages_of_variable(variable, settings, is_sole=diagnoses == [variable.key]))

        key = (base.pk, settings.subtypes, len(diagnoses) == 1, get_language())
        with _lock:
            known = _kept.get(key, {})
        rows = {outline: known.get(outline) or read(outline) for outline in outlines}
        if 0 < len(rows) <= _kept.maxsize:
            with _lock:
                _kept[key] = rows
        groups = list(dict.fromkeys(row.group for row in rows.values()))
        own = chain.from_iterable(row.passages for row in rows.values())
        return cls([*passages_of_settings(settings, groups), *own], groups, diagnoses)
