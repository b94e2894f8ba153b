"""The apple guide in German and Italian: complete, and with the same logs, keys and numbers as in English."""

import io
from functools import cache

import pytest
from django.core.management import call_command
from django.test import Client

from diagnose.matcher import matcher_for
from diagnose.models import Session
from knowledge import examples
from knowledge.core.compiled import Compiled
from knowledge.drafts import load_draft
from knowledge.files.exporting import write_base
from knowledge.workbench.translating import passages_of, tally
from tests.files.reading import imported
from tests.languages.test_translated_sheets import every_translation

LANGUAGES = ("de", "it")
SEEN = {"rot": "yes", "mycelium_spore": "yes", "spore_colour": "green-blue", "halo": "no", "lesion_form": "circular"}


@cache
def apple():
    return Compiled(examples.read(examples.APPLE).document)


@pytest.fixture
def guide(make_base):
    return make_base(apple().document, "apple")


def worded(language):
    findings = apple().in_language(language).findings
    return {findings[key].name: findings[key].state(value).name for key, value in SEEN.items()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_is_translated_and_every_name_leads_back_to_its_key(language):
    assert tally(passages_of(apple().document), language).keys() == {"current"}
    base, names = apple().in_language(language), apple().names
    assert "modell" in base.settings.notice.casefold()
    assert [names.diagnoses(each.name) for each in base.diagnoses] == [[place] for place in range(len(base.diagnoses))]
    for finding in base.finding_list:
        for state in finding.states:
            assert names.answers({finding.name: state.name}) == {finding.key: (state.key,)}


def test_the_translations_come_back_from_a_workbook():
    document = apple().document.model_copy(deep=True)
    for pictures in document.picture_lists():
        pictures.clear()
    again = imported(write_base(document, ".xlsx").data, "apple.xlsx").document
    assert every_translation(again) == every_translation(document)


def test_an_interview_leaves_the_same_log_in_every_language(guide):
    logs, numbers = [], {key: number for number, key in enumerate(apple().findings, 1)}
    for language, leader in (("en", "Blue mould"), ("de", "Grünfäule"), ("it", "Muffa verde-azzurra")):
        client = Client(headers={"Accept-Language": language})
        root = client.post("/kb/apple/start/").url
        for key, value in SEEN.items():
            client.post(f"{root}q/{numbers[key]}/", {"value": value})
        assert leader in client.post(f"{root}finish/", follow=True).text
        session = Session.objects.latest("pk")
        logs.append(
            (session.answers, list(session.events.values_list("kind", "finding", "values", "offered", "shown")))
        )
    assert logs[0][0].keys() == SEEN.keys()
    assert logs[0] == logs[1] == logs[2]


def test_the_api_takes_names_in_any_language_and_gives_the_same_numbers(guide, client):
    def step(answers, query=""):
        return client.post(
            f"/api/v1/kb/apple/step{query}", {"answers": answers}, content_type="application/json"
        ).json()

    def numbers(reply):
        rows = [(row["variable"], row["state"], row["probability"]) for row in reply["differential"]]
        return rows, [(question["finding"], question["gain"]) for question in reply["questions"]]

    plain = step(SEEN)
    for language in LANGUAGES:
        assert step(worded(language)) == plain
        assert (reply := step(SEEN, f"?language={language}")) != plain
        assert numbers(reply) == numbers(plain)


def test_a_table_of_cases_may_be_written_in_any_language(guide, tmp_path):
    def run(command, text, *options):
        (tmp_path / "cases.csv").write_text(text, "utf-8")
        call_command(command, "apple", str(tmp_path / "cases.csv"), *options, stdout=(out := io.StringIO()))
        return out.getvalue()

    tables = [
        "id,disease,mould growth,halo,findings\n1,Blue mould,yes,no,rot; firmness=soft; spots=no\n",
        "id,disease,Schimmel,Hof,findings\n1,Grünfäule,ja,nein,Fäule; Festigkeit=weich; Flecken=nein\n",
        "id,disease,muffa,Hof,findings\n1,muffa blu,sì,no,marciume; consistenza=molle; macchie=no\n",
    ]
    assert len({run("diagnose", table) for table in tables}) == 1
    assert len({run("evaluate", table, "--truth", "disease") for table in tables}) == 1


def test_importing_the_english_sheets_over_it_keeps_the_translations(guide, tmp_path):
    (tmp_path / "grid.csv").write_bytes((examples.FOLDER / "apple" / "grid.csv").read_bytes())
    call_command("import_kb", str(tmp_path / "grid.csv"), "--slug", "apple", stdout=io.StringIO(), stderr=io.StringIO())
    assert Compiled(load_draft(guide)).in_language("de").diagnoses[-1].name == "Grünfäule"


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Faulstelle mit rotem Hof, Durchmesser 35 mm", {"rot": "yes", "halo_colour": "red", "lesion_size": "M"}),
        ("Der Apfel ist faul, aber kein Schimmel", {"rot": "yes", "mycelium_spore": "no"}),
        (
            "marciume molle, muffa verde, nessun alone",
            {"rot_texture_pressure": "soft", "spore_colour": "green-blue", "halo": "no"},
        ),
        ("kein roter Hof", {}),
        ("hatte Fäule", {}),  # a letter from "harte"
        ("¬orange", {}),
        ("senza muffa grigia", {}),
        ("Keine Körner, Schimmel", {"sclerotia": "no"}),
        ("Durchmesser 1.250 mm", {}),
    ],
)
def test_what_a_grower_types(text, right):
    assert matcher_for(apple()).read(text).answers == {key: (value,) for key, value in right.items()}
