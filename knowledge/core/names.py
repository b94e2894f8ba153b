"""From names as people type them to the keys of a knowledge base."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz import fuzz, process

from engine import InputError, UnknownName
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import NO, YES, Category, State, Variable
from knowledge.core.italics import plain_text
from knowledge.core.languages import language_of, primary
from knowledge.core.term_ids import compact_id, prefix_of

T = TypeVar("T")
Raw = str | float | bool | Sequence[str | float | bool]

YES_WORDS = frozenset({"yes", "true", "present", "1", "y"})
NO_WORDS = frozenset({"no", "false", "absent", "0", "n"})
# Beside those, in a base that has the language.
YES_AND_NO = {
    "ar": ("نعم موجود", "لا غائب"),
    "de": ("ja vorhanden", "nein fehlt"),
    "es": ("sí si presente", "no ausente"),
    "fr": ("oui présent", "non"),
    "it": ("sì si presente", "no assente"),
    "nl": ("ja", "nee"),
    "pt": ("sim presente", "não ausente"),
}
# What tables write for "yes" and for "not known". A finding's own value of such a name comes first.
TICKS = frozenset({"x", "+", "✓", "✔", "✔\ufe0f", "☑", "✅", "√"})
DOUBTS = frozenset({"?", "unknown", "unk", "not known", "not recorded", "not asked", "not done", "not tested"})
NOT_KNOWN = DOUBTS | {"na", "n/a", "n.a.", "#n/a", "null", "nan"}  # programs also write these for an empty cell

_GAPS = re.compile(r"[\s_\u2010-\u2015-]+")  # with the dashes that word processors put in place of a hyphen
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,3})?")
_GENOTYPE = re.compile(r"(?:([a-z])/?\1 ?)+", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Marks that can only be grouping digits: any space or apostrophe, and a point or comma that is not the only one.
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([\s'’]|[.,](?=\d{3}[.,]))\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")


def fold(text: str) -> str:
    """A name without what does not matter: case, italics, curly quotes, spaces at the ends, `_`, `-` or a space."""
    text = plain_text(plain_text(text)) if "*" in text else text  # the second time for stars that a backslash kept
    if text.isascii() and text.isprintable() and "_" not in text and "-" not in text and "  " not in text:
        return text.strip().lower()  # as most names are, and ten times quicker
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES)
    return _GAPS.sub(" ", plain.strip().casefold())


def is_genotype(text: str) -> bool:
    """Pairs of one letter, as in Aa, A/a or AaBb. Here alone, letter case tells two values apart."""
    return bool(_GENOTYPE.fullmatch(text))


def number_in(text: str, unit: str = "", *, decimal_comma: bool = False) -> float | None:
    """The number that a text is, with a decimal point or comma and perhaps its unit.

    "1,250" is refused, unless the caller knows of a `decimal_comma`.
    """
    text = text.strip().casefold().removesuffix(unit.casefold()).strip().replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    if not decimal_comma and _THOUSANDS.fullmatch(text):
        whole, fraction = text.replace(",", ""), text.replace(",", ".")
        raise InputError(_("“{}” could be {} or {}. Write one of those.", text, whole, fraction))
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def value_covering(variable: Variable, number: float) -> str:
    """The key of the value whose range holds a number. The top of the last range counts as inside it."""
    if variable.measured == "count" and number % 1:
        raise outside_ranges(variable, number)
    ranged = _ranged(variable)
    for state in ranged:
        if (state.low is None or state.low <= number) and (state.high is None or number < state.high):
            return state.key
    for state in ranged:
        if state.high == number:
            return state.key
    raise outside_ranges(variable, number)


def _ranged(variable: Variable) -> list[State]:
    return [state for state in variable.states if state.low is not None or state.high is not None]


def outside_ranges(variable: Variable, number: float) -> InputError:
    ranged = _ranged(variable)
    if variable.measured:
        problem = _("“{name}” cannot be {number:g}. Check the number.", name=variable.name, number=number)
        return UnknownName(problem, f"{number:g}", [])
    # Ranges such as 0-30 and 31-50 leave gaps; a number in one belongs to nothing, and must not be guessed.
    name, ranges = variable.name, ", ".join(state.name for state in ranged)
    problem = _("{:g} is outside the ranges of “{}” ({}). Check the number and its unit.", number, name, ranges)
    return UnknownName(problem, f"{number:g}", [state.key for state in ranged])


class AmbiguousName(UnknownName):
    """A name that means more than one thing."""


class Index(Generic[T]):
    """Finds things by key, label or synonym. A stricter reading wins, so folding never merges two names."""

    def __init__(self, entries: Iterable[tuple[T, str, str, Sequence[str]]]) -> None:
        self.keys: list[str] = []
        self._suggested: list[str] = []
        spellings: tuple[Callable[[str], str], ...] = (str, str.strip, lambda text: text.strip().casefold(), fold)
        self._tiers: list[tuple[Callable[[str], str], dict[str, list[T]]]] = [
            (spelling, {}) for spelling in (*spellings, fold, fold)
        ]
        for thing, key, label, synonyms in entries:
            self.keys.append(key)
            self._suggested.append(label if label and prefix_of(key) else key)
            self.add(thing, label, synonyms, key)

    def add(self, thing: T, label: str, synonyms: Sequence[str], *key: str) -> None:
        names = [key] * (len(self._tiers) - 2) + [(label,) if label else (), synonyms]
        for (spelling, found), texts in zip(self._tiers, names, strict=True):
            for text in set(map(spelling, texts)):
                found.setdefault(text, []).append(thing)

    def find(self, text: str) -> list[T]:
        for spelling, found in self._tiers:
            if things := found.get(spelling(text)):
                return things
        if (term := compact_id(text)) != text:
            return self.find(term)
        return self.find(text.rstrip(".")) if text.endswith(".") else []

    def nearest(self, text: str, least: float = 0) -> list[str]:
        """Names that are at least so many percent alike. Ids that look alike have nothing else in common, so an id
        has no nearest, and what is keyed by one is suggested by its label.
        """
        if prefix_of(text) and any(map(prefix_of, self.keys)):
            return []
        matches = process.extract(fold(text[:200]), self._folded_suggestions, scorer=fuzz.ratio, limit=3)
        return [self._suggested[position] for _name, likeness, position in matches if likeness >= least]

    @cached_property
    def _folded_suggestions(self) -> list[str]:
        return list(map(fold, self._suggested))


class Wording(NamedTuple):
    """A base's findings and diagnoses in one of its other languages."""

    findings: Mapping[str, Variable]
    diagnoses: Sequence[Diagnosis | Category]


class Names:
    """A key, label or synonym in the base's own language comes first, so a translation never changes what a file
    means. After those come its other `languages`, and a name on which they disagree is refused.
    """

    def __init__(
        self,
        findings: Mapping[str, Variable],
        diagnoses: Sequence[Diagnosis | Category],
        languages: Sequence[str] = (),
        wording: Callable[[], Iterable[Wording]] = tuple,
        members: Mapping[str, list[int]] | None = None,
    ) -> None:
        """Categories come after the diagnoses. `members` are the positions of those under each broader one."""
        self._members = members or {}
        self._languages, self._wording = {primary(language) for language in languages}, wording
        self._by_key = findings
        self._all_diagnoses = diagnoses
        self._values: dict[str, Index[str]] = {}
        self._values_elsewhere: dict[str, list[Index[str]]] = {}

    @cached_property
    def _findings(self) -> Index[Variable]:
        return Index((finding, key, finding.label, finding.synonyms) for key, finding in self._by_key.items())

    @cached_property
    def _diagnoses(self) -> Index[int]:
        return Index((i, each.key, each.name, each.synonyms) for i, each in enumerate(self._all_diagnoses))

    @cached_property
    def _translated_findings(self) -> list[Index[str]]:
        return [_translated((key, f.name, f.synonyms) for key, f in each.findings.items()) for each in self._wording()]

    @cached_property
    def _translated_diagnoses(self) -> list[Index[int]]:
        return [_translated((i, d.name, d.synonyms) for i, d in enumerate(each.diagnoses)) for each in self._wording()]

    def finding(self, text: str) -> Variable:
        if len(found := self.findings_named(text)) == 1:
            return found[0]
        nearest = [finding.key for finding in found] or self._findings.nearest(text)
        raise _unknown(_("finding"), text, nearest, ambiguous=bool(found))

    def findings_named(self, text: str) -> list[Variable]:
        """Where there is none, far quicker than `finding`, which then looks for the nearest."""
        if text in self._by_key:
            return [self._by_key[text]]
        return self._findings.find(text) or [self._by_key[key] for key in _in_any(self._translated_findings, text)]

    def has_finding(self, text: str) -> bool:
        return bool(self.findings_named(text))

    def diagnoses(self, label: str) -> list[int]:
        """The positions of the diagnoses that a label means. A shared synonym means several, as does a category."""
        named = ((place, self._all_diagnoses[place]) for place in self._named(label))
        own = (self._members.get(each.key, [] if isinstance(each, Category) else [place]) for place, each in named)
        if found := list(dict.fromkeys(place for places in own for place in places)):
            return found
        raise UnknownName(_("No diagnosis lies under the category “{}”. Name another.", label[:100]), label)

    def diagnosis_keys(self, label: str) -> list[str]:
        """Of the diagnoses and categories that a label names, without what lies under them."""
        return [self._all_diagnoses[place].key for place in self._named(label)]

    def _named(self, label: str) -> list[int]:
        if found := self._diagnoses.find(label):
            return found
        found = _in_any(self._translated_diagnoses, label)
        if any(index.find(label) not in ([], found) for index in self._translated_diagnoses):
            raise _unknown(_("diagnosis"), label, [self._all_diagnoses[each].key for each in found], ambiguous=True)
        if found:
            return found
        raise _unknown(_("diagnosis"), label, self._diagnoses.nearest(label), ambiguous=False)

    def values(self, variable: Variable, raw: Raw) -> tuple[str, ...]:
        """The keys that an answer means: a name, `a|b`, a number, true or false, or a list of those."""
        if isinstance(raw, str) and "|" in raw and not self._index(variable).find(raw):
            raw = raw.split("|")
        parts = [raw] if isinstance(raw, str | int | float) else raw
        return tuple(dict.fromkeys(self._value(variable, part) for part in parts if str(part).strip()))

    def answers(self, typed: Mapping[str, Raw | None]) -> dict[str, tuple[str, ...]]:
        """Answers by key. An empty answer is left out."""
        answers: dict[str, tuple[str, ...]] = {}
        for name, raw in typed.items():
            variable = self.finding(name)
            values = () if raw is None else self.values(variable, raw)
            if values and answers.setdefault(variable.key, values) != values:
                raise InputError(_("“{}” is answered twice, in different ways. Keep one answer.", variable.name))
        return answers

    def yes_and_no(self, finding: Variable) -> tuple[str, str] | None:
        """The keys of "present" and "absent", if it is a yes/no finding."""
        if len(finding.states) != 2 or finding.numeric:
            return None
        if finding.present:
            return finding.present.key, next(state.key for state in finding.states if state.normal)
        try:
            return self._value(finding, "yes"), self._value(finding, "no")
        except InputError:
            return None

    def _index(self, variable: Variable) -> Index[str]:
        if variable.key not in self._values:
            self._values[variable.key] = Index((s.key, s.key, s.label, s.synonyms) for s in variable.states)
        return self._values[variable.key]

    def _value(self, variable: Variable, raw: str | float | bool) -> str:
        if variable.numeric and not isinstance(raw, str | bool) and math.isfinite(raw):
            return value_covering(variable, raw)
        text = str(int(raw)) if isinstance(raw, float) and raw.is_integer() else str(raw)
        index = self._index(variable)
        found = index.find(text) or _yes_or_no(variable, fold(text)) or _by_number(variable, text)
        found = found or self._translated_values(variable, text)
        if len(found) == 1:
            return found[0]
        if variable.measured and not found:
            problem = _("“{}” is not a measurement of “{}”. Give one number, in its unit.", text[:100], variable.name)
            raise UnknownName(problem, text, [])
        raise _unknown(_("value of “{}”", variable.key), text, found or index.nearest(text), ambiguous=bool(found))

    def _translated_values(self, variable: Variable, text: str) -> list[str]:
        if variable.key not in self._values_elsewhere:
            findings = [each.findings[variable.key] for each in self._wording() if variable.key in each.findings]
            indexes = [_translated((state.key, state.name, state.synonyms) for state in f.states) for f in findings]
            self._values_elsewhere[variable.key] = indexes
        sides = (zip((YES, NO), YES_AND_NO[tag], strict=True) for tag in self._languages & YES_AND_NO.keys())
        answers = {answer for pairs in sides for answer, words in pairs if fold(text) in words.split()}
        plain = [key for answer in answers for key in _yes_or_no(variable, answer)]
        return _in_any(self._values_elsewhere[variable.key], text) or plain


def _translated(entries: Iterable[tuple[T, str, Sequence[str]]]) -> Index[T]:
    """Of those names and synonyms that are translations."""
    index = Index[T](())
    for thing, name, synonyms in entries:
        index.add(thing, name if language_of(name, "") else "", [each for each in synonyms if language_of(each, "")])
    return index


def _in_any(indexes: Iterable[Index[T]], text: str) -> list[T]:
    return list(dict.fromkeys(thing for index in indexes for thing in index.find(text)))


def _yes_or_no(variable: Variable, word: str) -> list[str]:
    keys = {fold(state.key): state.key for state in variable.states}
    yes, no = keys.keys() & YES_WORDS, keys.keys() & NO_WORDS
    if len(keys) != 2 or not yes or not no:
        return []
    return [keys[name] for words, names in ((YES_WORDS, yes), (NO_WORDS, no)) if word in words for name in names]


def _by_number(variable: Variable, text: str) -> list[str]:
    number = number_in(text, variable.unit)
    if number is None:
        return []
    if variable.numeric:
        return [value_covering(variable, number)]
    # A spreadsheet may save the label 1 as 1.0.
    plain = f"{number:g}"
    return [state.key for state in variable.states if state.key == plain] or _yes_or_no(variable, plain)


def _unknown(kind: str, text: str, nearest: Sequence[str], *, ambiguous: bool) -> UnknownName:
    options = ", ".join(f"“{name}”" for name in nearest[:5])
    if ambiguous:
        problem = _("“{}” could be more than one {}. Write one of {}.", text[:100], kind, options)
    else:
        problem = _("“{}” is not a known {}.{}", text[:100], kind, _(" The nearest: {}.", options) if nearest else "")
    return (AmbiguousName if ambiguous else UnknownName)(problem, text, nearest)
