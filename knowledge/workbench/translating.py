"""What there is to translate in a draft, and the edits of the Languages page."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.document import (
    ABSENT,
    NO,
    PRESENT,
    STAGE,
    YES,
    Excerpt,
    Group,
    Picture,
    Settings,
    State,
    Translatable,
    Utilities,
    Variable,
)
from knowledge.core.languages import english_name, tag_of
from knowledge.core.translations import (
    Place,
    Status,
    declare_groups,
    declare_languages,
    fingerprint,
    remove_language,
    source_of,
    status_of,
    translatable_parts,
    translate,
    translation_of,
)
from knowledge.history import action
from knowledge.labels import field_label

NAME_LENGTH = 16  # hexadecimal digits, so that no two of a million texts share a field's name
WORDED_BY_THE_INTERFACE = frozenset({YES, NO, PRESENT, ABSENT})


class Rendering(NamedTuple):
    text: str
    status: Status


_UNTRANSLATED: Mapping[str, Rendering] = MappingProxyType({})


class Passage(NamedTuple):
    """One text of a base. A large base has 70,000, so it holds no part of the document, and can be kept."""

    place: Place
    field: str
    source: str
    names: Sequence[str]  # from the finding or diagnosis that it belongs to, down to the part
    renderings: Mapping[str, Rendering]  # by language

    @property
    def heading(self) -> str:
        return self.names[0]

    @property
    def detail(self) -> str:
        """The value or picture under the heading."""
        return joined(": ", self.names[1:])

    @property
    def name(self) -> str:
        return hashlib.sha256(repr((self.place, self.field)).encode()).hexdigest()[:NAME_LENGTH]

    @property
    def label(self) -> str:
        return joined(": ", [self.detail, field_label(self.field)])

    def status(self, language: str) -> Status:
        return self.renderings[language].status if language in self.renderings else "missing"

    def translation(self, language: str) -> str:
        return self.renderings[language].text if language in self.renderings else ""

    def concerns(self, language: str) -> bool:
        """A text that is blank needs no translation, but may have one."""
        return bool(self.source or self.translation(language))


class Rewording(NamedTuple):
    passage: Passage
    text: str
    seen: str  # the fingerprint of the plain text that the translator had before her


def passages_of(document: Excerpt) -> list[Passage]:
    """All that visitors can read, in the order of the base. The document is not changed."""
    settings, sole = document.settings, document.sole_diagnosis
    own = (passages_of_variable(each, settings, is_sole=each is sole) for each in document.variables)
    return [*passages_of_settings(settings, (each.group for each in document.variables)), *chain.from_iterable(own)]


def passages_of_settings(settings: Settings, groups: Iterable[str]) -> list[Passage]:
    """`groups` are all that the base's findings name."""
    settings = settings.model_copy()
    declare_groups(settings, groups)
    return _passages(dict(translatable_parts(settings, ("settings",))), None)


def passages_of_variable(variable: Variable, settings: Settings, *, is_sole: bool) -> list[Passage]:
    if variable.role == "hidden" and (variable.key != STAGE or settings.subtypes):
        return []
    return _passages(dict(translatable_parts(variable, ("variables", variable.key))), variable if is_sole else None)


def _passages(parts: Mapping[Place, Translatable], sole: Variable | None) -> list[Passage]:
    passages = []
    for place, part in parts.items():
        texts = [
            (field, source)
            for field in part.TEXTS
            if (part.translations or field == "label" or getattr(part, field)) and not _is_unnamed(part, field, sole)
            if (source := source_of(part, field)) or part.translations
        ]
        if texts:
            owners = [parts[place[:end]] for end in range(1, len(place) + 1) if place[:end] in parts]
            if not _is_bin(part, owners[0]):
                names = tuple(_name(each) for each in owners if not _only_holds(each, owners, sole))
                passages += [Passage(place, field, source, names, _renderings(part, field)) for field, source in texts]
    return passages


def _renderings(part: Translatable, field: str) -> Mapping[str, Rendering]:
    languages = (language for language, texts in part.translations.items() if field in texts)
    found = {tag: Rendering(translation_of(part, field, tag), status_of(part, field, tag)) for tag in languages}
    return found or _UNTRANSLATED


def _only_holds(part: Translatable, owners: Sequence[Translatable], sole: Variable | None) -> bool:
    """A diagnosis or a group is a heading of its own."""
    if part is owners[-1]:
        return False
    return isinstance(part, Settings) or (part is sole and isinstance(owners[1], State))


def _is_bin(part: Translatable, owner: Translatable) -> bool:
    """People type a number for a measured finding, and its ranges are cut afresh after each edit."""
    ranged = isinstance(part, State) and (part.low, part.high) != (None, None)
    return ranged and isinstance(owner, Variable) and bool(owner.measured)


def _name(part: Translatable) -> str:
    if isinstance(part, Group):
        return _("The group “{}”", part.name)
    if isinstance(part, State | Variable):
        return str(part.name)
    fixed = {Settings: _("The knowledge base"), Utilities: _("Costs of mistakes"), Picture: _("Picture")}
    return fixed.get(type(part)) or str(getattr(part, "name", ""))


def _is_unnamed(part: Translatable, field: str, sole: Variable | None) -> bool:
    """Whether this is a key that nobody sees."""
    if field != "label" or not isinstance(part, State | Variable) or part.label:
        return False
    if isinstance(part, State):
        return part.key in WORDED_BY_THE_INTERFACE
    return part is sole or part.role == "hidden"


def tally(passages: Sequence[Passage], language: str) -> Counter[Status]:
    counts = Counter(each.status(language) for each in passages if each.renderings and each.concerns(language))
    counts["missing"] += sum(1 for each in passages if each.source and not each.renderings)
    return +counts


def reword(document: Excerpt, language: str, rewordings: Sequence[Rewording], groups: Iterable[str]) -> str:
    """`groups` are all that the base's findings name. A text that was changed meanwhile leaves this out of date."""
    if any(each.passage.place[:2] == ("settings", "groups") for each in rewordings):
        declare_groups(document.settings, groups)
    parts, lines = dict(translatable_parts(document)), []
    for passage, text, seen in rewordings:
        if part := parts.get(passage.place):
            owner = part.name if isinstance(part, Group) else joined(": ", [passage.heading, passage.detail])
            lines.append((owner, passage.field))
            translate(part, passage.field, language, text, outdated=seen != fingerprint(source_of(part, passage.field)))
    if language not in document.settings.languages:  # someone removed it meanwhile
        add_language(document, language)
    return action("translations.edit", language=language, texts=lines) if lines else ""


def set_own_language(document: Excerpt, language: str) -> str:
    if language in document.settings.languages:
        name = english_name(language)
        raise InputError(_("The base is translated into {}, so that cannot be its own language too.", name))
    document.settings.language = language
    return action("language.set", language=language)


def add_language(document: Excerpt, name: str) -> str:
    settings, language = document.settings, tag_of(name)
    if language in (settings.language, *settings.languages):
        raise InputError(_("The base has {} already.", english_name(language)))
    settings.languages = [*settings.languages, language]
    declare_languages(document)
    return action("language.add", language=language)


def drop_language(document: Excerpt, language: str, name: str) -> str:
    """`name` is for the question that comes first."""
    if language not in document.settings.languages:
        raise InputError(_("The base is not translated into {}.", name[:80]))
    remove_language(document, language)
    return action("language.remove", language=language)
