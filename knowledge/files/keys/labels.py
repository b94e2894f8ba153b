"""Names for a key's parts. Each gets a label of its own, from which its key is made."""

from collections import Counter
from collections.abc import Iterable, Sequence
from textwrap import shorten
from typing import NamedTuple

from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import one_line
from knowledge.files.keys.matrix import Omissions, Wording

LONGEST_KEY = 120  # some labels are a paragraph, and a key is repeated in every cell that lists it


class Named(NamedTuple):
    key: str
    label: str
    translated: dict[str, str]  # the label, by language
    synonyms: list[str]


def names_of(wordings: Sequence[Wording], unnamed: str, omissions: Omissions, taken: Sequence[str] = ()) -> list[Named]:
    """`unnamed` is the word for one that has no label. A label that had to be changed stays on as a synonym."""
    given = [one_line(each.label) or f"{unnamed} {number}" for number, each in enumerate(wordings, 1)]
    labels = _distinct(given, [each.fuller for each in wordings])
    keys = _numbered([_cut(plain_text(label)) for label in labels], taken)
    translated: list[dict[str, str]] = [{} for _each in wordings]
    for language in dict.fromkeys(language for each in wordings for language in each.translations):
        own = {
            i: found for i, each in enumerate(wordings) if (found := each.translations.get(language)) and found.label
        }
        distinct = _distinct([one_line(each.label) for each in own.values()], [each.fuller for each in own.values()])
        for position, label in zip(own, distinct, strict=True):
            translated[position][language] = label
    named = []
    for wording, old, label, key, others in zip(wordings, given, labels, keys, translated, strict=True):
        if label != old:
            omissions.add(_("Labels that were repeated, and are now told apart"), plain_text(label))
        synonyms = {fold(name): plain_text(one_line(name)) for name in (old, *wording.synonyms)}
        named.append(Named(key, label, others, [name for k, name in synonyms.items() if name and k != fold(label)]))
    return named


def _cut(label: str) -> str:
    return label if len(label) <= LONGEST_KEY else shorten(label, LONGEST_KEY, placeholder="") or label[:LONGEST_KEY]


def _distinct(labels: Sequence[str], fuller: Sequence[str]) -> list[str]:
    counts = Counter(map(fold, labels))
    pairs = zip(labels, fuller, strict=True)
    return _numbered([one_line(full) if full and counts[fold(label)] > 1 else label for label, full in pairs])


def _numbered(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The second of a name gets "(2)", unless that is the name of another."""
    seen = Counter(map(fold, taken))
    used, numbered = {*seen, *map(fold, names)}, []
    for name in names:
        folded, free = fold(name), name
        seen[folded] += 1
        if seen[folded] > 1:
            while fold(free := f"{name} ({seen[folded]})") in used:
                seen[folded] += 1
            used.add(fold(free))
        numbered.append(free)
    return numbered
