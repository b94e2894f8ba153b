"""A language in which every Latin letter is a Cyrillic one, so that any Latin word on a page was not translated.

It is added as a real language would be, under Russian's tag: Django and CLDR then give their own words and dates in
Cyrillic too.
"""

import re
import shutil
from contextlib import contextmanager
from html.parser import HTMLParser
from string import ascii_letters

import pytest
from django.utils.translation import trans_real

from knowledge.core.document import STAGE
from knowledge.core.translations import declare_groups, declare_languages, source_of, translatable_parts, translate
from pages.languages import catalogues, extracting

TAG = "ru"
_CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
_LETTERS = str.maketrans(ascii_letters, _CYRILLIC + _CYRILLIC.upper())
_KEPT = re.compile(f"({catalogues.TAG}|{catalogues.PLACEHOLDER})")

SPOKEN = ("alt", "aria-label", "placeholder", "title")
UNREAD = ("script", "style", "kbd", "code")
# The same in every language: names of ours and of formats, the time zone, addresses, and the codes of cases.
NEUTRAL = re.compile(r"Telltale|JSON|UTC|\S+@example\.org|https?://\S+|\b[A-Z0-9]{3,4}(-[A-Z0-9]{3,4})+\b")
# Scripts take their words from data attributes. Words have a space or a capital, which names for scripts do not.
FOR_PEOPLE = re.compile(r"[A-Z][a-z]+\b.*|[^{\[]*[a-z] [a-z].*", re.DOTALL)


def pseudo(text):
    return "".join(part if at % 2 else part.translate(_LETTERS) for at, part in enumerate(_KEPT.split(text)))


@contextmanager
def catalogues_copied_to(folder):
    """So that a language can be added without changing the source."""
    shutil.copytree(catalogues.FOLDER, folder, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogues, "FOLDER", folder)
        patch.setattr(catalogues, "_installed", set())
        patch.setattr(trans_real, "_translations", {})
        catalogues.shipped.cache_clear()
        try:
            yield
        finally:
            catalogues.shipped.cache_clear()


def write_catalogues():
    parts = extracting.updated(TAG, extracting.extracted())
    for catalogue in parts.values():
        for entry in (entry for entry in catalogue if entry.id):
            if entry.pluralizable:
                entry.string = (pseudo(entry.id[1]),) * catalogue.num_plurals
            else:
                entry.string = pseudo(entry.id)
    extracting.write(TAG, parts)
    catalogues.shipped.cache_clear()


def with_translation(document):
    """A base that holds the language too, so that a page that shows its plain text fails like any other."""
    declare_groups(document.settings, (variable.group for variable in document.variables))
    for _place, part in translatable_parts(document):
        # The sheets have no place to translate the word "stage", which is the interface's.
        for field in () if getattr(part, "name", "") == STAGE else part.TEXTS:
            translate(part, field, TAG, pseudo(source_of(part, field)))
    declare_languages(document)
    return document


class Words(HTMLParser):
    """All that a page shows, speaks or hands to a script, but for the names of languages in the chooser."""

    def __init__(self, html):
        super().__init__()
        self.found, self.skipping = [], None
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        self.found += [given[name] for name in SPOKEN if name in given]
        self.found += [v for name, v in given.items() if name.startswith("data-") and FOR_PEOPLE.fullmatch(v)]
        if given.get("type") == "submit" and tag == "input":
            self.found.append(given.get("value", ""))
        if tag in UNREAD or (tag == "a" and "lang" in given):
            self.skipping = self.skipping or tag

    def handle_endtag(self, tag):
        self.skipping = None if tag == self.skipping else self.skipping

    def handle_data(self, data):
        if not self.skipping:
            self.found.append(data)


def untranslated(html):
    texts = (" ".join(text.split()) for text in Words(html).found)
    return [
        text for text in texts if re.search("[A-Za-z]{2}", NEUTRAL.sub("", re.sub(catalogues.PLACEHOLDER, "", text)))
    ]
