"""The shipped catalogues are complete and in line with the source, and no branch of a page holds unmarked text."""

import re
from io import StringIO

import pytest
from babel.messages import Catalog
from django.core.management import CommandError, call_command
from django.template.base import Lexer, TokenType
from django.utils.translation import gettext, ngettext

from engine.messages import message
from pages.languages import catalogues, extracting, speaking
from pages.languages.sources import ROOT, visitors_files
from tests.languages.pseudo import catalogues_copied_to, untranslated
from tests.site.institute import assert_none

LANGUAGES = catalogues.shipped()[1:]
STAFF_SCRIPTS = ("grid.js", "pictures.js", "workbench.js")


@pytest.fixture(scope="module")
def source():
    return extracting.extracted()


def texts_of(parts):
    return {(name, entry.context, entry.id) for name, part in parts.items() for entry in part if entry.id}


def test_the_languages_that_are_shipped():
    assert {"ar", "de", "es", "fr", "it"} <= set(LANGUAGES)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_translates_all_of_the_source_and_no_more(source, language):
    parts = catalogues.read(language)
    assert texts_of(parts) == texts_of(source), "Run `python manage.py catalogues`."
    assert_none(fault for part in parts.values() for fault in extracting.faults(part))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_button_is_quoted_by_the_words_that_it_bears(language):
    texts = {entry.id: entry.string for part in catalogues.read(language).values() for entry in part}
    quoted = [(text, name) for text in texts if isinstance(text, str) for name in re.findall("“([A-Z][^”]+)”", text)]
    assert len(quoted) > 5
    assert_none(
        f"{texts[text]} lacks {texts[name]}"
        for text, name in quoted
        if name in texts and texts[name] not in texts[text]
    )


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("Save", ""),
        ("Case %(code)s", "Fall %(kode)s"),
        ("{} to {}", "bis {}"),
        ("<strong>{}</strong>", "<b>{}</b>"),
        ("Save", 'Sichern" onclick="'),
        ("All of %(name)s", "100 % von %(name)s"),
        (("%(n)s case", "%(n)s cases"), ("ein Fall", "")),
    ],
)
def test_a_translation_that_would_break_a_page_is_a_fault(text, translation):
    catalogue = Catalog("de")
    catalogue.add(text, translation)
    assert len(list(extracting.faults(catalogue))) == 1


def unmarked(template):
    """What stands outside the tags that translate, whichever way its conditions go."""
    html, marked = "", False
    template = re.sub("{% block body_class %}.*?{% endblock %}", "", template)
    for token in Lexer(template).tokenize():
        if token.token_type == TokenType.BLOCK and re.match("(end)?(blocktrans|comment)", token.contents):
            marked = not token.contents.startswith("end")
        html += token.contents if token.token_type == TokenType.TEXT and not marked else "·"
    return untranslated(html)


def test_no_branch_of_a_template_has_unmarked_text():
    assert unmarked('{% if rare %}<b title="Rare">Oh no</b>{% endif %}{% translate "Fine" %}') == ["Rare", "Oh no"]
    templates = [path for path in visitors_files() if path.suffix != ".py"]
    assert len(templates) > 50
    assert_none(f"{path}: {text}" for path in templates for text in unmarked(path.read_text("utf-8")))


def sentences_in(script):
    """Strings that begin as a sentence does. Those that are thrown are for programmers."""
    pieces = re.findall(r'//.*|/\*[\s\S]*?\*/|Error\(.*|"(?:\\.|[^"\\\n])*"|`[^`]*`', script)
    return [piece for piece in pieces if re.match(r'["`][A-Z][a-z]+[ ,.:…!?]', piece)]


def test_no_script_holds_words_for_visitors():
    assert sentences_in('say("Not sent."); // "Not shown"\nif (key === "Enter") go()') == ['"Not sent."']
    scripts = [path for path in (ROOT / "static").rglob("*.js") if path.name not in STAFF_SCRIPTS]
    assert_none(f"{path}: {text}" for path in scripts for text in sentences_in(path.read_text("utf-8")))


def test_arabic_has_six_plural_forms():
    with speaking("ar"):
        forms = [
            ngettext("%(answers)s answer", "%(answers)s answers", n) % {"answers": n} for n in (0, 1, 2, 3, 11, 103)
        ]
    shown = [re.sub("[\u2068\u2069]", "", form) for form in forms]
    assert shown == ["لا إجابات", "إجابة واحدة", "إجابتان", "3 إجابات", "11 إجابة", "103 إجابات"]
    assert {part.num_plurals for part in catalogues.read("ar").values()} == {6}


def test_french_counts_nought_as_singular_and_german_does_not():
    for language, expected in (("fr", "0 réponse"), ("de", "0 Antworten")):
        with speaking(language):
            assert ngettext("%(answers)s answer", "%(answers)s answers", 0) % {"answers": 0} == expected


def test_values_are_isolated_in_right_to_left_sentences_only():
    with speaking("ar"):
        assert message("under {}", "5 mm") == "أقل من \u20685 mm\u2069"
    with speaking("de"):
        assert message("under {}", "5 mm") == "unter 5 mm"
    link = '<a href="%(back)s">%(name)s</a> 5%%'
    assert catalogues.isolated(link) == '<a href="%(back)s">\u2068%(name)s\u2069</a> 5%%'


def test_a_language_is_added_by_the_command_and_then_needs_no_compiling(tmp_path):
    with catalogues_copied_to(tmp_path):
        for language in LANGUAGES[1:]:
            for path in (tmp_path / language).iterdir():
                path.unlink()
        kept = texts_of(catalogues.read(LANGUAGES[0]))
        call_command("catalogues", add="nl", stdout=(said := StringIO()))
        assert "pages/catalogues/nl/site.po: “Sign in” is not translated." in said.getvalue()
        assert f"/{LANGUAGES[0]}/" not in said.getvalue()
        assert texts_of(catalogues.read("nl")) == kept

        path = tmp_path / "nl" / "site.po"
        blank = 'msgid "No guides yet"\nmsgstr "'
        path.write_text(path.read_text("utf-8").replace(blank, f"{blank}Nog geen gidsen"), "utf-8")
        catalogues.shipped.cache_clear()
        with speaking("nl-BE"):
            assert [gettext("No guides yet"), gettext("Can't tell")] == ["Nog geen gidsen", "Can't tell"]


@pytest.mark.parametrize("tag", ["en-US", "xx", "../de", ""])
def test_what_is_no_new_language_is_refused(tag):
    with pytest.raises(CommandError, match="Give a tag such as"):
        call_command("catalogues", add=tag)
