"""Phenopackets in the commands, the console and the report, and terms that cannot be used."""

import csv
import io
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from google.protobuf.json_format import Parse
from phenopackets import Phenopacket

from diagnose.confirming import confirm
from diagnose.sessions import start_session
from engine import UnknownName
from knowledge.core.lists import name_and_value
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.models import Record
from tests.profiles import miniature as m
from tests.profiles.miniature import TINY, packet, saved

UNTIDY = packet(m.FOCAL, m.NEWER, "HP:0009001", excluded=[m.NERVOUS, m.SHORT, m.FOCAL])
RETIRED = "HP:0002279"  # now m.SEIZURE
TIDY = packet(m.FOCAL, m.CATARACT, excluded=[m.SHORT])


def rows_of(content):
    return [row.cells for row in read_table(io.BytesIO(json.dumps(content).encode()), "p.json").rows]


def diagnosed(capsys, path):
    call_command("diagnose", "rare", path)
    printed = capsys.readouterr()
    return list(csv.DictReader(io.StringIO(printed.out))), printed.err


@pytest.mark.parametrize(
    "fields",
    [
        {"phenotypicFeatures": [{"type": {"id": m.SHORT}, "excluded": True}], "subject": None},
        {"phenotypicFeatures": [{"type": {"id": m.SHORT}, "negated": True}]},
        {"phenotypic_features": [{"type": {"id": m.SHORT}, "excluded": True}]},
    ],
)
def test_both_versions_and_both_spellings(fields):
    assert rows_of({"id": "p1"} | fields) == [["p1", f"{m.SHORT}=no"]]


def test_families_cohorts_and_lists_have_a_row_for_each_patient():
    one, two = packet(m.SHORT), packet(m.EYE, id="p2")
    family = {"proband": one, "relatives": [two]}
    interpreted = [{"phenopacket": each, "metaData": {}} for each in (one, two)]
    for content in ([one, two], {"members": [one, two]}, family, {"family": family, "metaData": {}}, interpreted):
        assert rows_of(content) == [["p1", m.SHORT], ["p2", m.EYE]]


@pytest.mark.parametrize("heading", ["findings", "Findings"])
def test_a_table_whose_only_column_is_findings_keeps_every_case(heading):
    listed = ["a", "a; b", "a=no; b; c", "a, b"]
    sheet = read_table(io.BytesIO("\n".join([heading, *listed]).encode()), "a.csv")
    assert (sheet.header, [row.cells for row in sheet.rows]) == ([heading], [[each] for each in listed])
    assert read_table(io.BytesIO(b"Findings\nid;fever\n1;yes\n2;no"), "a.csv").header == ["id", "fever"]


def test_the_truth_is_a_solved_interpretation_or_a_disease_that_is_not_excluded():
    diseases = [{"term": {"id": m.ATAXIC}, "excluded": True}, {"term": {"id": m.CLOUDED}}]
    for status, truth in (("SOLVED", m.EPILEPSY), ("IN_PROGRESS", m.CLOUDED)):
        interpretation = {"progressStatus": status, "diagnosis": {"disease": {"id": m.EPILEPSY}}}
        assert rows_of(packet(m.EYE, diseases=diseases, interpretations=[interpretation]))[0][1] == truth


def test_the_colon_of_an_id_is_not_that_of_a_value():
    items = [f"{m.EYE}=no", f"{m.EYE}: no", m.EYE, "CRP:12"]
    assert list(map(name_and_value, items)) == [(m.EYE, "no"), (m.EYE, "no"), (m.EYE, None), ("CRP", "12")]


def test_what_cannot_be_used_is_named_and_the_rest_counts(rare, tmp_path, capsys):
    (untidy, warnings), (tidy, _) = (diagnosed(capsys, saved(tmp_path, each)) for each in (UNTIDY, TIDY))
    assert [row["probability"] for row in untidy] == [row["probability"] for row in tidy]
    assert f"{m.NEWER} is not a term of this base" in untidy[0]["note"]
    assert "“Abnormal nervous system” is excluded, but “Focal seizure” is present" in untidy[0]["note"]
    assert f"patient.json, patient “p1”: {m.FOCAL} is both present and excluded" in warnings
    assert f"patient.json, patient “p1”: {m.NEWER} is not a term" in warnings


def test_an_id_may_be_written_as_obo_writes_it(tiny):
    spellings = ["HP_0004322", "http://purl.obolibrary.org/obo/HP_0004322"]
    assert [rows_of(packet(each)) for each in spellings] == [[["p1", m.SHORT]]] * 2
    assert [tiny.names.finding(each).key for each in spellings] == [m.SHORT] * 2


def test_a_table_names_what_it_could_not_use(rare, tmp_path, capsys):
    listed = [m.SEIZURE, f"{m.SEIZURE}; {m.SEIZURE}=no", f"{RETIRED}=no; {m.SEIZURE}; NCIT:C3117", f"{m.SEIZURE}=no"]
    (cases := tmp_path / "cases.csv").write_text("\n".join(["findings", *listed]))
    call_command("diagnose", "rare", cases, "--top", "1", "--names", "--broader")
    printed = capsys.readouterr()
    plain, twice, foreign, excluded = csv.DictReader(io.StringIO(printed.out))
    assert (plain["state"], plain["name"], plain["note"]) == (m.EPILEPSY, "Example epilepsy", "")
    assert plain["probability"] == twice["probability"] == foreign["probability"]
    assert "“Seizure” is both present and excluded" in twice["note"]
    assert "NCIT:C3117 is not a term of this base" in foreign["note"]
    assert "No term is present" in excluded["note"]
    assert "--broader adds nothing" in printed.err


def test_a_name_is_suggested_by_its_label_and_never_for_a_like_id(tiny):
    for given, nearest in (("OMIM:900009", []), ("Example epilepsie", ["Example epilepsy"])):
        with pytest.raises(UnknownName) as refusal:
            tiny.names.diagnoses(given)
        assert list(refusal.value.nearest[:1]) == nearest


@pytest.mark.parametrize("command", [["learn"], ["learn", "--worth", "10"], ["learn_observers"]])
def test_profiles_are_not_learned_from_cases(rare, command):
    with pytest.raises(CommandError, match="A base of profiles cannot learn from cases"):
        call_command(*command, TINY / "patients", "--from", "rare", "--slug", "copy")
    assert KnowledgeBase.objects.count() == 1


def test_calibrating_makes_profiles_as_sure_as_they_are_right(rare, tmp_path, capsys):
    """The overruled exclusion must be left out here too, or every case would be a conflict."""
    listed = f"{m.CATARACT}; {m.SHORT}; {m.EYE}=no"
    rows = [f"{disease},{listed}" for disease in [m.CLOUDED, m.EPILEPSY, m.ATAXIC, m.CLOUDED] * 40]
    (cases := tmp_path / "cases.csv").write_text("\n".join(["disease,findings", *rows]))

    def stated():
        return float(diagnosed(capsys, cases)[0][0]["probability"])

    before = stated()
    call_command("calibrate", "rare", cases)
    printed = capsys.readouterr()
    assert "The exclusion was left out" in printed.err
    assert "nothing fits" not in printed.out
    assert abs(stated() - 0.5) < 0.1 < abs(before - 0.5)


def test_a_folder_is_a_table_for_every_command(rare, capsys):
    folder = TINY / "patients"
    leaders = {row["case"]: row["state"] for row in diagnosed(capsys, folder)[0] if row["rank"] == "1"}
    assert leaders == {"first": m.EPILEPSY, "second": m.CLOUDED}
    call_command("evaluate", "rare", folder, "--json")
    assert json.loads(capsys.readouterr().out)["recall"]["1"] == 1
    call_command("ingest", "rare", folder, "--source", "clinic")
    record = Record.objects.get(reference="first")
    assert not record.complete
    assert (str(record.date), json.loads(record.answers)) == ("2024-03-04", {m.SEIZURE: ["yes"], m.CATARACT: ["no"]})


def test_a_base_is_learned_from_a_folder(db, tmp_path):
    for number in range(20):
        terms, disease = ([m.SEIZURE], m.EPILEPSY) if number % 2 else ([m.CATARACT, m.SHORT], m.CLOUDED)
        saved(tmp_path, packet(*terms, id="", diseases=[{"term": {"id": disease}}]), f"{number}.json")
    call_command("learn", tmp_path, "--diagnosis", "disease", "--slug", "learned")
    base = compiled(KnowledgeBase.objects.get().current)
    assert base.findings.keys() == {m.SEIZURE, m.CATARACT, m.SHORT}
    assert base.diagnoser().step({m.SEIZURE: "yes"}).posterior_array[base.positions[m.EPILEPSY]] > 0.8


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"id": "x",\n"phenotypicFeatures": [', "bad.json, line 2 is not valid JSON"),
        ('{"name": "a package"}', "bad.json is JSON, but no phenopacket"),
        ('{"phenotypicFeatures": [{"type": {"id": "fits; ataxia"}}]}', "at phenotypicFeatures.1.type.id"),
        ('{"phenotypicFeatures": [{"type": {"id": "HP:1"}, "excluded": "perhaps"}]}', "phenotypicFeatures.1.excluded"),
        ('{"members": [{"subject": {}}, 7]}', "bad.json, patient 2 is not a valid phenopacket"),
        ("[" * 100_000, "nested too deeply"),
        (r'{"id": "half \ud800", "phenotypicFeatures": []}', "bad.json is not a valid phenopacket, at id"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named(rare, tmp_path, text, problem):
    saved(tmp_path, TIDY)
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(CommandError, match=re.escape(problem)):
        call_command("diagnose", "rare", tmp_path)


@pytest.fixture
def session(rare, make_user, client):
    client.force_login(owner := make_user("owner"))
    return start_session(rare.current, owner)


def load(client, session, content):
    file = SimpleUploadedFile("p.json", json.dumps(content).encode())
    page = client.post(reverse("console:view", args=[session.token]), {"phenopacket": file}, follow=True)
    session.refresh_from_db()
    return page.content.decode()


def test_the_console_loads_one_patient(client, session):
    assert "holds 2 patients" in load(client, session, [TIDY, TIDY])
    assert "no phenotypic feature that this base knows" in load(client, session, packet(m.NEWER))
    assert not session.trail.answers
    page = load(client, session, UNTIDY)
    assert session.trail.answers == {m.FOCAL: ("yes",), m.CATARACT: ("yes",), m.SHORT: ("no",)}
    assert all(text in page for text in (m.NEWER, "The exclusion was left out", "How the findings meet its profile"))


def test_a_term_that_is_excluded_by_its_retired_id_does_not_sink_the_case(client, session):
    assert "“Seizure” is both present and excluded" in load(client, session, packet(m.SEIZURE, excluded=[RETIRED]))
    assert session.trail.answers == {m.SEIZURE: ("yes",)}


def test_the_console_and_both_forms_of_the_report_credit_the_release(client, session):
    for name, times in (("view", 1), ("report", 2)):
        page = client.get(reverse(f"console:{name}", args=[session.token])).content.decode()
        assert page.count("Human Phenotype Ontology, release 2030-01-02") == times


def test_a_case_exports_as_a_phenopacket_that_the_schemas_own_library_reads(client, session):
    load(client, session, TIDY)
    confirm(session.case, "Example epilepsy", session.user, "")
    address = reverse("console:report", args=[session.token]) + "?as=phenopacket"
    text = client.get(address).content.decode()
    parsed = Parse(text, Phenopacket())  # which refuses a field that the schema lacks
    assert [each.namespace_prefix for each in parsed.meta_data.resources] == ["HP", "OMIM"]
    assert (parsed.meta_data.resources[0].version, parsed.meta_data.created.seconds > 0) == ("2030-01-02", True)
    assert rows_of(json.loads(text)) == [[session.case.code, m.EPILEPSY, f"{m.FOCAL}; {m.CATARACT}; {m.SHORT}=no"]]
    assert "diseases" not in Client().get(address).json()


def test_the_api_leaves_out_an_unknown_term_but_refuses_a_misspelt_name(client, session):
    def send(path, answers):
        return Client().post(f"/api/v1/{path}", {"answers": answers}, content_type="application/json")

    untidy, token = {m.FOCAL: True, m.NEWER: True, m.NERVOUS: False}, start_session(session.version).token
    for path in ("kb/rare/step", f"sessions/{token}/answers"):
        reply = send(path, untidy).json()
        assert reply["differential"] == send("kb/rare/step", {m.FOCAL: True}).json()["differential"]
        assert (len(reply["notes"]), reply["conflict"]) == (2, [])
    explained = send("kb/rare/explain", untidy).json()
    assert (explained["matches"][0]["relation"], len(explained["notes"])) == ("same", 2)
    assert send("kb/rare/step", {"siezure": True}).status_code >= 400
