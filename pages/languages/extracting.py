"""Finding the text that must be translated, and bringing the catalogues into line with it."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import count
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import write_po
from django.utils.translation.template import templatize

from pages.languages import catalogues
from pages.languages.sources import ROOT, SOME_FOR_VISITORS, visitors_files
from pages.languages.tags import locale_of

KEYWORDS = DEFAULT_KEYWORDS | {
    **dict.fromkeys(("message", "gettext_lazy", "gettext_noop")),
    **{f"{name}_lazy": DEFAULT_KEYWORDS[name] for name in ("ngettext", "pgettext", "npgettext")},
}
SHARED = "site"  # the part for text that no folder has to itself
HEADER = "# Telltale's pages for visitors. Model-written, and not yet checked by a native speaker."
_DATES = re.compile(rb'"(POT-Creation-Date|PO-Revision-Date|Generated-By|Report-Msgid-Bugs-To|L[a-z]+-T[a-z]+):.*\n')


def extracted() -> dict[str, Catalog]:
    """By part. A text that several parts use belongs to the shared one, so that it has one translation."""
    texts = Catalog()
    users: dict[tuple[str | None, str], str] = {}
    for path in visitors_files():
        for text, comments, context in _texts_in(path):
            entry = texts.add(text, auto_comments=comments, context=context)
            users[_key(entry)] = _part_of(path) if users.get(_key(entry)) in (None, _part_of(path)) else SHARED
    parts = {name: Catalog() for name in users.values()}
    for entry in texts:
        if entry.id:
            parts[users[_key(entry)]][entry.id] = entry
    return parts


def updated(language: str, parts: dict[str, Catalog]) -> dict[str, Catalog]:
    """The language's catalogues with new texts blank, and without those that are no longer used."""
    earlier = catalogues.read(language)
    known = {_key(entry): entry for part in earlier.values() for entry in part if entry.id}
    header = earlier[SHARED].header_comment if SHARED in earlier else HEADER
    result = {}
    for name, part in parts.items():
        catalogue = result[name] = Catalog(locale_of(language), None, header, "Telltale", "0", fuzzy=False)
        for entry in (entry for entry in part if entry.id):
            new = catalogue.add(entry.id, auto_comments=entry.auto_comments, context=entry.context)
            if (old := known.get(_key(entry))) and old.pluralizable == entry.pluralizable:
                new.string, new.user_comments = old.string, old.user_comments
                new.flags |= old.flags & {"fuzzy"}
    return result


def write(language: str, parts: dict[str, Catalog]) -> None:
    """Sorted, and without dates or line numbers, so that two people's changes seldom collide."""
    folder = catalogues.FOLDER / language
    folder.mkdir(parents=True, exist_ok=True)
    for name, catalogue in parts.items():
        file = BytesIO()
        write_po(file, catalogue, width=0, no_location=True, sort_output=True)
        (folder / f"{name}.po").write_bytes(_DATES.sub(b"", file.getvalue()).rstrip() + b"\n")
    for path in folder.glob("*.po"):
        if path.stem not in parts:
            path.unlink()


def faults(catalogue: Catalog) -> Iterator[str]:
    """What is not translated, or would break the page."""
    for entry in (entry for entry in catalogue if entry.id):
        sources, forms = _forms(entry.id), _forms(entry.string or "")
        if entry.fuzzy or not all(forms) or len(forms) != (catalogue.num_plurals if entry.pluralizable else 1):
            yield f"“{sources[0]}” is not translated."
        elif not all(_fits(form, sources) for form in forms):
            yield f"“{sources[0]}” has other placeholders or markup in its translation."


def _fits(form: str, sources: list[str]) -> bool:
    """A plural form may spell its number out, as "one photo" does."""
    given, needed = _fixed_parts(form), [_fixed_parts(source) for source in sources]
    if len(sources) == 1:
        return given == needed[0]
    lacking = list((needed[1] - given).elements())
    return not given - (needed[0] | needed[1]) and len(lacking) <= 1 and all(each[0] in "%{" for each in lacking)


def _fixed_parts(text: str) -> Counter[str]:
    """Placeholders, tags, and the signs that mean something to HTML or to formatting. `{}` counts as `{0}`."""
    places = count()
    found = re.findall(f'{catalogues.PLACEHOLDER}|{catalogues.TAG}|%%|[%{{}}<>&"]', text)
    return Counter(re.sub(r"^\{(?=[:!}])", lambda _: f"{{{next(places)}", each) for each in found)


def _forms(text: str | tuple[str, ...] | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)


def _key(entry: Message) -> tuple[str | None, str]:
    return entry.context, _forms(entry.id)[0]


def _part_of(path: Path) -> str:
    """`templates/console/` and `diagnose/console/` are both the part `console`."""
    top, *folders = path.relative_to(ROOT).parts[:-1]
    name = folders[0] if folders and top in ("templates", "diagnose") else top
    return name if name != "templates" and (ROOT / "templates" / name).is_dir() else SHARED


def _texts_in(path: Path) -> Iterator[tuple[str | tuple[str, ...], list[str], str | None]]:
    source = path.read_text("utf-8")
    if path.suffix != ".py":
        source = "\n".join(line.strip() for line in templatize(source).splitlines())
    elif names := SOME_FOR_VISITORS.get(path.relative_to(ROOT).as_posix()):
        source = _definitions(source, names, path)
    found = extract("python", BytesIO(source.encode()), KEYWORDS, ["Translators:"], strip_comment_tags=True)
    for _line, text, comments, context in found:
        if re.search(r"[^\W\d]|[,;]", re.sub(catalogues.PLACEHOLDER, "", _forms(text)[0])):
            yield text, comments, context


def _definitions(source: str, names: tuple[str, ...], path: Path) -> str:
    """Only the classes, functions and constants with these names."""
    found = {}
    for node in ast.walk(ast.parse(source)):
        name = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else getattr(node, "name", "")
        if name in names and isinstance(node, ast.stmt):
            found[name] = ast.unparse(node)
    if missing := set(names) - found.keys():
        raise LookupError(f"{path} no longer defines {', '.join(sorted(missing))}. Correct pages/languages/sources.py.")
    return "\n".join(found.values())
