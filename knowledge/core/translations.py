"""The translations of a document's texts: reading and writing one, and the whole document in another language."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, TypeVar, get_args

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import Category, Excerpt, Group, Part, Settings, State, Translatable, Translation, Variable
from knowledge.core.italics import as_written
from knowledge.core.languages import MAX_LANGUAGES, Translated, fallbacks

P = TypeVar("P", bound=Part)
Place = tuple[str, ...]  # the way to a part, such as ("variables", "texture", "states", "soft")
Source = tuple[Translatable, str]  # a part and one of its TEXTS
Status = Literal["missing", "outdated", "current"]

FINGERPRINT_LENGTH = 8  # hexadecimal digits: one change in four thousand million goes unnoticed


def source_of(part: Translatable, field: str) -> str:
    """The plain text. A list has an entry on each line."""
    named = field == "label" and isinstance(part, State | Variable | Category)
    value = as_written(getattr(part, "name" if named else field))
    return "\n".join(value) if isinstance(value, list) else str(value)


def fingerprint(source: str) -> str:
    return hashlib.sha256(" ".join(source.split()).encode()).hexdigest()[:FINGERPRINT_LENGTH]


def translation_of(part: Translatable, field: str, language: str) -> str:
    found = part.translations.get(language, {}).get(field)
    return found.text if found else ""


def status_of(part: Translatable, field: str, language: str) -> Status:
    if not (found := part.translations.get(language, {}).get(field)):
        return "missing"
    return "current" if found.source == fingerprint(source_of(part, field)) else "outdated"


def translate(part: Translatable, field: str, language: str, text: str, *, outdated: bool = False) -> None:
    """Set the translation of the plain text as it now stands. A blank removes it.

    The dictionaries are replaced rather than changed, since a shallow copy of the part may share them.
    """
    texts = {name: each for name, each in part.translations.get(language, {}).items() if name != field}
    if text := text.strip():
        texts[field] = Translation(text=text, source="" if outdated else fingerprint(source_of(part, field)))
    part.translations = {tag: each for tag, each in (part.translations | {language: texts}).items() if each}


def take_over(part: Translatable, source: Translatable, *fields: str) -> None:
    """For an edit that gives one part the texts of another."""
    for field in fields:
        inherit(part, field, [(source, field)])


def inherit(
    part: Translatable, field: str, sources: Sequence[Source], join: Callable[[list[str], str], str] | str = " "
) -> None:
    """Translate a text that an edit made out of others as those were translated.

    `join` is a separator, or a function of their texts and the language. What they had missing is left in the plain
    words, and the result is then out of date, as it is if one of theirs was.
    """
    for language in {tag: None for each, _field in (*sources, (part, field)) for tag in each.translations}:
        found = [translation_of(*source, language) for source in sources]
        texts = [text or source_of(*source) for text, source in zip(found, sources, strict=True)]
        whole = join.join(filter(None, texts)) if isinstance(join, str) else join(texts, language)
        sound = all(status_of(*source, language) == "current" for source in sources if source_of(*source))
        translate(part, field, language, whole if any(found) else "", outdated=not sound)


def translatable_parts(part: Part, place: Place = ()) -> Iterator[tuple[Place, Translatable]]:
    """The part, and all within it, that can have translations."""
    if isinstance(part, Translatable):
        yield place, part
    for name in _nested_fields(type(part)):
        if isinstance(value := getattr(part, name), list):
            for child in value:
                yield from translatable_parts(child, (*place, name, _identity(child)))
        elif value:
            yield from translatable_parts(value, (*place, name))


def _identity(part: Part) -> str:
    fields = vars(part)
    return str(fields.get("key") or fields.get("digest") or fields.get("name", ""))


def declare_groups(settings: Settings, names: Iterable[str]) -> None:
    """A group that only its findings name has nowhere to keep a translation. Their order stays as it was."""
    known = {"", *(group.name for group in settings.groups)}
    settings.groups = [*settings.groups, *(Group(name=name) for name in dict.fromkeys(names) if name not in known)]


def declare_languages(document: Excerpt) -> None:
    """List in the settings every language that has a translation. A reader of files calls this last."""
    settings = document.settings
    used = (language for _place, part in translatable_parts(document) for language in part.translations)
    settings.languages = [tag for tag in dict.fromkeys([*settings.languages, *used]) if tag != settings.language]
    if len(settings.languages) > MAX_LANGUAGES:
        raise InputError(_("A base can be translated into {} languages. Leave some out.", MAX_LANGUAGES))


def remove_language(document: Excerpt, language: str) -> None:
    for _place, part in translatable_parts(document):
        if language in part.translations:
            part.translations = {tag: texts for tag, texts in part.translations.items() if tag != language}
    document.settings.languages = [tag for tag in document.settings.languages if tag != language]


def translated(document: P, language: str) -> P:
    """The document, or a part of it, to be shown in a language and never stored. What has no translation is shared."""
    return _translated(document, fallbacks(language)[::-1])


def _translated(part: P, languages: list[str]) -> P:
    changes: dict[str, Any] = {}
    if isinstance(part, Translatable) and part.translations:
        for language in languages:
            for field, found in part.translations.get(language, {}).items():
                changes |= _shown(part, field, found.text, language)
    for name in _nested_fields(type(part)):
        value = getattr(part, name)
        old = value if isinstance(value, list) else [value] if value else []
        new = [_translated(child, languages) for child in old]
        if any(one is not other for one, other in zip(old, new, strict=True)):
            changes[name] = new if isinstance(value, list) else new[0]
    return part.model_copy(update=changes) if changes else part


def _shown(part: Translatable, field: str, text: str, language: str) -> dict[str, Any]:
    if field not in part.TEXTS:
        return {}
    source = source_of(part, field)
    if not source and status_of(part, field, language) == "outdated":
        return {}  # what was deleted must not live on in other languages
    if isinstance(getattr(part, field), list):
        return {field: [Translated.of(line, language, "") for line in text.splitlines()]}
    return {"label" if isinstance(part, Group) and field == "name" else field: Translated.of(text, language, source)}


@cache
def _nested_fields(kind: type[Part]) -> list[str]:
    """The fields that hold a translatable part, or a list of them."""

    def is_translatable(annotation: Any) -> bool:
        if inner := get_args(annotation):
            return any(map(is_translatable, inner))
        return isinstance(annotation, type) and issubclass(annotation, Translatable)

    return [name for name, field in kind.model_fields.items() if is_translatable(field.annotation)]
