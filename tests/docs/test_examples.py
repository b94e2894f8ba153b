"""Runs the manual's examples. Those of the API are run by tests/console/test_api_docs.py."""

import re
import shlex
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from django.core.management import call_command

from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.clinic import clinic
from tests.docs.pages import PAGES, ROOT, blocks_of, for_each, text_of
from tests.profiles.miniature import TINY


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command_lines(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("telltale ")]


def has_examples(doc):
    return any(kind == "python" or (kind == "sh" and command_lines(code)) for kind, code, _ in blocks_of(doc))


def run_command(words, tables):
    """A CSV file that is not there yet is the page's next table."""
    words = words[: words.index(">")] if ">" in words else words
    for file in map(Path, words):
        if file.suffix == ".csv" and not file.exists() and words[0] != "export_kb":
            file.write_text(tables.pop(0), encoding="utf-8")
    call_command(*words)


@for_each(list(filter(has_examples, PAGES)))
def test_examples_run_and_print_what_the_page_shows(doc, make_base, capsys):
    if doc.name == "official.md":
        make_base(clinic(), "clinic")
    if doc.name == "rare-diseases.md":
        shutil.copytree(TINY, ".", dirs_exist_ok=True)
    tables, names = [code for kind, code, _ in blocks_of(doc) if kind == "csv"], {}
    for kind, code, shown in blocks_of(doc):
        if kind == "python":
            exec(code, names)
        for words in command_lines(code) if kind == "sh" else ():
            capsys.readouterr()  # the page shows the last command's output
            run_command(words, tables)
        printed = capsys.readouterr().out
        assert not shown or printed.splitlines() == shown.splitlines()


def sheet_starting(header):
    return dedent(re.search(rf"^ *{header}.*\n(?:.*,.*\n)+", text_of(ROOT / "docs" / "sheets.md"), re.MULTILINE)[0])


def imported(sheet, *options):
    Path("sheet.csv").write_text(sheet, encoding="utf-8")
    call_command("import_kb", "sheet.csv", "--slug", "example", *options)
    return compiled(KnowledgeBase.objects.get().current).diagnoser()


def test_the_example_grid_has_the_priors_that_the_page_works_out(db):
    assert imported(sheet_starting("diagnosis,stage,")).priors["diagnosis"] == pytest.approx([4 / 7, 3 / 7])


def test_the_example_links_are_causes_with_their_priors(db):
    diagnoser = imported(sheet_starting("diagnosis,finding,"), "--several")
    assert diagnoser.priors["Flu"][diagnoser.network["Flu"].index["present"]] == pytest.approx(0.1)
