"""What users of keys meet: typed numbers, italics, long lists, and the answers that a taxon contradicts."""

import re

import pytest

from diagnose.models import Session
from evaluation.studies.forms import ReferenceForm
from knowledge.core.document import AskIf, Document, Settings, State
from knowledge.core.measurements import make_measured
from knowledge.core.names import value_covering
from tests import bases
from tests.interview.test_pages import HTMX, start, words

LENGTH, TAIL, RINGS, COUNTRY = (f"q/{number}/" for number in range(1, 5))
COUNTRIES = [f"Country {number}" for number in range(99)] + ["Côte d'Ivoire"]


def genets():
    taxa = bases.diagnosis("common", "servaline", "aquatic")
    labels = ("*Genetta genetta*", "*Genetta servalina* <b>Pucheran</b>", '*Genetta "piscivora"* Allen')
    for state, label in zip(taxa.states, labels, strict=True):
        state.label = label
    length = bases.finding("length", {"common": "46-52", "servaline": "(38-)41-45", "aquatic": "58-70"}, unit="cm")
    length.states = []
    make_measured(length)
    tail = bases.finding("tail", {"common": "ringed", "servaline": "ringed", "aquatic": "plain"}, ["ringed", "plain"])
    tail.question = "Is the tail like that of *Genetta genetta*?"
    opener = AskIf(finding="tail", values=["ringed"])
    rings = bases.finding("rings", {"common": "few", "servaline": "many"}, ["few", "many"], ask_if=opener)
    country = bases.finding("country", {"common": "Country 1, Country 2", "aquatic": "Country 3"}, COUNTRIES)
    country.states[-1] = State(key=COUNTRIES[-1], synonyms=["Ivory Coast"])
    settings = Settings(name="Genets", identification=True)
    return Document(settings=settings, variables=[taxa, length, tail, rings, country])


@pytest.fixture
def root(client, make_base):
    make_base(genets(), "genets")
    return start(client, "genets")


def step(client, **answers):
    return client.post("/api/v1/kb/genets/step", {"answers": answers}, content_type="application/json").json()


def test_a_measurement_is_typed_and_its_bins_are_never_shown(client, root):
    page = client.get(root + LENGTH)
    assert "In this guide: 38 to 70 cm" in words(page) and 'name="value"' not in page.text
    refused = client.post(root + LENGTH, {"number": ""})
    assert refused.status_code == 422 and "Type a number" in refused.text
    client.post(root + LENGTH, {"number": "48,5"})
    assert re.search(r"Length:? 48.5 cm(?! \((?!points|speaks))", words(client.post(root + "finish/", follow=True)))


def test_a_near_miss_ranks_between_a_hit_and_a_far_miss(client, root):
    ranked = step(client, length=46.5)["differential"]
    assert [row["diagnosis"] for row in ranked] == ["common", "servaline", "aquatic"]
    assert ranked[0]["probability"] > ranked[1]["probability"] > ranked[2]["probability"]


def test_the_result_says_which_answers_each_candidate_contradicts(client, root, admin_client):
    for question, form in ((LENGTH, {"number": "48"}), (TAIL, {"value": "ringed"}), (RINGS, {"value": "few"})):
        client.post(root + question, form)
    result = words(client.post(root + "finish/", follow=True))
    assert "Matches all 3 answers." in result
    assert "Length : you said 48 cm ; described as (38–)41–45 cm" in result
    assert "Rings : you said few ; described as many" in result
    assert "Rings : you said few ; this does not apply to it" in result
    report = words(admin_client.get(Session.objects.get().case.get_absolute_url()))  # as in the inbox
    assert "Rings: the answer was few ; described as many" in report and "you said" not in report


def test_the_api_tells_a_difference_from_what_is_not_recorded(client, root):
    reply = step(client, length=39, country="Country 3")
    found = {row.pop("diagnosis"): row for row in reply["agreement"]}
    assert found["servaline"] == {"matches": ["length"], "differs": [], "unknown": ["country"]}
    assert found["common"]["differs"] == [
        {"finding": "length", "applies": True, "values": [], "ranges": ["46-52"]},
        {"finding": "country", "applies": True, "values": ["Country 1", "Country 2"], "ranges": []},
    ]


def test_names_are_italic_on_pages_and_nothing_else_is_markup(client, root):
    for headers in ({}, HTMX):
        question = client.get(root + TAIL, headers=headers).text
        assert "that of <i>Genetta genetta</i>?</h1>" in question
        assert not re.search(r'<title>[^<]*<i>|="[^"]*<i>|\*Genetta', question)
    client.post(root + LENGTH, {"number": "43"})
    result = client.post(root + "finish/", follow=True).text
    assert "<i>Genetta servalina</i> &lt;b&gt;Pucheran&lt;/b&gt;" in result and "<b>" not in result
    assert not re.search(r'<title>[^<]*<i>|="[^"]*<i>|\*Genetta', result)
    assert step(client, length=43)["differential"][0]["name"] == "Genetta servalina <b>Pucheran</b>"


def test_only_a_long_list_has_a_search_and_it_works_without_one(client, root):
    assert "<value-search" not in client.get(root + TAIL).text
    page = client.get(root + COUNTRY).text
    assert "Search the 100 answers" in page and 'data-names="Côte d&#x27;Ivoire Ivory Coast"' in page
    client.post(root + COUNTRY, {"value": ["Country 3"]})
    assert Session.objects.get().answers == {"country": ("Country 3",)}


def test_in_a_key_absent_is_a_sign_and_no_character_is_a_circumstance(client, make_base):
    marks = [bases.finding(f"mark {number}", {"spotted": "0.95", "plain": "0.05"}) for number in range(4)]
    colour = bases.finding("colour", {"spotted": "grey", "plain": "red"}, ["grey", "red"])
    key = Document(variables=[bases.diagnosis("spotted", "plain"), *marks, colour])
    for identification, codes in ((False, ["nothing_abnormal", "no_findings"]), (True, ["most_likely"] * 2)):
        key.settings.identification = identification
        make_base(key, "genets")
        assert [step(client, **said)["verdict"]["code"] for said in ({"mark 0": False}, {"colour": "red"})] == codes


def test_a_keys_pages_speak_of_no_disease(client, root):
    seen = [client.post(root + "finish/", follow=True), client.get(root + TAIL)]
    seen += [client.post(root + TAIL, {"value": "plain"}, follow=True), client.post(root + "finish/", follow=True)]
    assert "This key knows 3 taxa" in words(seen[-1]) and "3 taxa · 4 characters" in words(client.get("/"))
    assert [found for page in seen for found in re.findall(r"diagnos\w+|laborator\w+|abnormal", words(page))] == []


def test_the_console_asks_for_the_number_and_never_offers_a_bin(client, root):
    (offer,) = client.get(root + "console/suggest/?q=len").json()["offers"]
    assert offer == {"name": "length", "answer": "Type the number", "via": "38 to 70 cm", "text": "length "}
    assert client.get(root + "console/suggest/?q=len 480 mm").json()["offers"][0]["answer"] == "48 cm"
    assert "Type the number (38 to 70 cm)" in words(client.get(root + "console/browse/?q=len"))
    for text in ("length", "no length", "length -3; tail plain"):
        assert "to under" not in words(client.post(root + "console/", {"text": text}, follow=True))
    assert Session.objects.get().answers == {"tail": ("plain",)}


def test_a_studys_expert_types_a_measurement_and_it_stays_if_she_leaves_it():
    length = [genets().by_key()["length"]]
    form = ReferenceForm(length, {}, data={"f0": "48,5 cm"})
    assert form.is_valid() and form.answers() == {"length": [value_covering(length[0], 48.5)]}
    again = ReferenceForm(length, form.answers(), data={"f0": ReferenceForm(length, form.answers())["f0"].value()})
    assert again.is_valid() and again.answers() == form.answers()
    assert "not a measurement" in ReferenceForm(length, {}, data={"f0": "long"}).errors["f0"][0]


def test_an_answer_that_is_not_recorded_for_a_taxon_never_points_to_it(client, root):
    client.post(root + COUNTRY, {"value": "Country 50"})
    result = words(client.post(root + "finish/", follow=True))
    assert "What you answered is not recorded for it." in result and "Which answers decided it" not in result
