"""What the manual names exists, and what exists is in the manual."""

import re

import pytest
from django.core import management
from django.core.management import find_commands, get_commands, load_command_class
from django.core.management.base import BaseCommand

import engine
from tests.docs.pages import PAGES, ROOT, for_each, prose_of, text_of

PACKAGES = ("engine", "knowledge", "diagnose", "asking", "evaluation", "surveillance", "telltale")
FOLDERS = (*PACKAGES, "benchmarks", "drawings", "tests", "static", "templates", "docs", ".ci")
DJANGOS = find_commands(management.__path__[0])  # our `migrate` has only the options of Django's
OUR_COMMANDS = sorted(name for name, app in get_commands().items() if app in PACKAGES and name not in DJANGOS)
DOCS = ROOT / "docs"


def links_of(doc):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(doc)) if "://" not in link]


def anchors_of(doc):
    headings = re.findall(r"^#+ (.*)", prose_of(doc), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def options_of(command):
    return set(command.create_parser("telltale", "command")._option_string_actions)


def command_named(name):
    return load_command_class(get_commands()[name], name)


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


@for_each(PAGES)
def test_links_lead_somewhere(doc):
    for link in links_of(doc):
        file, _, anchor = link.partition("#")
        target = doc.parent / file if file else doc
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_leads_to_every_page():
    assert {ROOT / link.partition("#")[0] for link in links_of(PAGES[0])} >= set(PAGES[1:])


def test_every_screenshot_is_shown_and_small():
    shown = {doc.parent / link for doc in PAGES for link in links_of(doc)}
    for image in (DOCS / "images").iterdir():
        assert image in shown
        assert image.stat().st_size < 150_000


@for_each(PAGES)
def test_source_paths_and_modules_exist(doc):
    paths = [path for path in re.findall(r"`([\w.]+/[\w./-]*)`", text_of(doc)) if path.split("/")[0] in FOLDERS]
    assert [path for path in paths if not (ROOT / path).exists()] == []
    for module in re.findall(r"python -m (benchmarks\.\w+|drawings)", text_of(doc)):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()


@for_each(PAGES)
def test_commands_are_shown_with_options_that_they_have(doc):
    for name, rest in re.findall(r"(?:^ *|`)telltale ([a-z_]+)((?:\\\n|[^`\n])*)", text_of(doc), re.MULTILINE):
        assert options_in(rest) <= options_of(command_named(name))


@pytest.mark.parametrize("name", OUR_COMMANDS)
def test_every_command_is_listed_and_its_options_are_on_the_page_that_its_row_names(name):
    row = re.search(rf"^\| `{name}[ `].*", text_of(DOCS / "commands.md"), re.MULTILINE)[0]
    pages = ["commands.md", *re.findall(r"\((\w+\.md)", row)]
    documented = options_in(" ".join(text_of(DOCS / doc) for doc in pages))
    assert options_of(command_named(name)) - options_of(BaseCommand()) <= documented


def test_the_settings_page_lists_exactly_the_variables_that_are_read():
    sources = (file for folder in (*PACKAGES, "benchmarks", "tests") for file in (ROOT / folder).rglob("*.py"))
    read = {name for file in sources for name in re.findall(r'"(TELLTALE_\w+)"', text_of(file))}
    assert read == set(re.findall(r"TELLTALE_\w+", text_of(DOCS / "settings.md")))


def test_the_python_page_names_the_engines_classes_and_functions():
    doc = text_of(DOCS / "python.md")
    assert [name for name in engine.__all__ if not re.search(rf"\b{name}\b", doc)] == []
