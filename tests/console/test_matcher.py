import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnose.matcher import MAX_TEXT, Matcher
from engine import InputError
from knowledge.core.document import AskIf, State, Variable, yes_no_states


def yes_no(key, *synonyms):
    return Variable(key=key, states=yes_no_states(), synonyms=list(synonyms))


def listed(key, *values, **fields):
    return Variable(key=key, states=[State(key=value) for value in values], **fields)


def ranged(key, unit, edges, names, normal=None):
    ends = zip([None, *edges], [*edges, None], names, strict=True)
    states = [State(key=name, low=low, high=high, normal=name == normal) for low, high, name in ends]
    return Variable(key=key, unit=unit, states=states)


FINDINGS = [
    yes_no("jaundice", "yellow skin"),
    yes_no("fever", "pyrexia"),
    yes_no("cough"),
    yes_no("rash"),
    yes_no("chest pain"),
    yes_no("joint pain"),
    yes_no("hypertension"),
    yes_no("Chest tightness and shortness of breath"),
    yes_no("no appetite"),
    yes_no("HBsAg"),
    yes_no("edema"),
    yes_no("endometriosis"),
    yes_no("enlarged spleen", "spleen"),
    yes_no("halo"),
    yes_no("wound"),
    yes_no("HP:0001250", "Seizure", "fits"),
    yes_no("cold hands", "cold"),
    yes_no("runny nose", "cold"),
    yes_no("Grünfärbung"),
    listed("texture", "soft", "spongy", "firm", "soft, wet"),
    listed("halo_colour", "brown", "red", ask_if=AskIf(finding="halo", values=["yes"])),
    listed("spore_colour", "brown", "grey", "dark_grey"),
    listed("spore_origin", "wound", "cracks"),
    listed("sex", "female", "male"),
    listed("severity", "mild", "severe"),
    listed("grade", "2", "1"),
    listed("SLC", "Absent__0__", "Sparse__1_10__", "Numerous__51_90__"),
    listed("F_HEM", "No_follicles", "Absent", "Present"),
    ranged("bilirubin", "mg/dL", [2, 7, 20], ["a1", "a6", "a19", "a88"], normal="a1"),
    ranged("age", "years", [31, 65], ["young", "middle", "old"]),
    ranged("lesion size", "mm", [5, 25], ["S", "M", "L"]),
    ranged("temperature", "°C", [0, 38], ["frozen", "cool", "hot"]),
]
matcher = Matcher(FINDINGS)


def said(text):
    return {finding: "|".join(values) for finding, values in matcher.read(text).answers.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Jaundice", {"jaundice": "yes"}),
        ("no jaundice", {"jaundice": "no"}),
        ("yellow skin; PYREXIA", {"jaundice": "yes", "fever": "yes"}),
        ("no fever, cough or rash", {"fever": "no", "cough": "no", "rash": "no"}),
        ("no fever, cough, or rash. Jaundice.", {"fever": "no", "cough": "no", "rash": "no", "jaundice": "yes"}),
        ("denies fever, cough and rash", {"fever": "no", "cough": "no", "rash": "no"}),
        ("denies fever, has a cough", {"fever": "no", "cough": "yes"}),
        ("negative for fever, cough", {"fever": "no", "cough": "no"}),
        ("no fever but coughing", {"fever": "no", "cough": "yes"}),
        ("fever no cough", {"fever": "yes", "cough": "no"}),
        ("fever without cough", {"fever": "yes", "cough": "no"}),
        ("fever: no\ncough: yes", {"fever": "no", "cough": "yes"}),
        ("fever: no cough: yes", {"fever": "no", "cough": "yes"}),
        ("fever absent, cough", {"fever": "no", "cough": "yes"}),
        ("fever absent cough present", {"fever": "no", "cough": "yes"}),
        ("She doesn't have any signs of jaundice", {"jaundice": "no"}),
        ("jaundice was not seen", {"jaundice": "no"}),
        ("jaundice is not present", {"jaundice": "no"}),
        ("spleen not enlarged", {"enlarged spleen": "no"}),
        ("spleen is enlarged", {"enlarged spleen": "yes"}),
        ("jaundice never", {"jaundice": "no"}),
        ("fever (-), cough (+)", {"fever": "no", "cough": "yes"}),
        ("fever N, cough Y", {"fever": "no", "cough": "yes"}),
        ("HBsAg undetectable", {"HBsAg": "no"}),
        ("HBsAg non-reactive", {"HBsAg": "no"}),
        ("jaundice ruled out", {"jaundice": "no"}),
        ("HBsAg+, fever -ve, rash-", {"HBsAg": "yes", "fever": "no", "rash": "no"}),
        ("- fever\n- cough", {"fever": "yes", "cough": "yes"}),
        ("fever 0, cough 1", {"fever": "no", "cough": "yes"}),
        ("pain in the chest", {"chest pain": "yes"}),
        ("chest tightness and shortness of breath", {"Chest tightness and shortness of breath": "yes"}),
        ("no appetite, fever", {"no appetite": "yes", "fever": "yes"}),
        ("seizures", {"HP:0001250": "yes"}),
        ("no HP:0001250", {"HP:0001250": "no"}),
        ("oedema, spore color grey", {"edema": "yes", "spore_colour": "grey"}),
        ("grunfarbung", {"Grünfärbung": "yes"}),
        ("texture soft or spongy", {"texture": "soft|spongy"}),
        ("texture: soft, wet", {"texture": "soft, wet"}),
        ("texture is not firm", {"texture": "soft|spongy|soft, wet"}),
        ("no fever, texture soft or spongy", {"fever": "no", "texture": "soft|spongy"}),
        ("spongy texture", {"texture": "spongy"}),
        ("dark grey", {"spore_colour": "dark_grey"}),
        ("brown halo", {"halo": "yes", "halo_colour": "brown"}),
        ("brown spores", {"spore_colour": "brown"}),
        ("spore origin wound", {"spore_origin": "wound"}),
        ("grade 1", {"grade": "1"}),
        ("slc sparse", {"SLC": "Sparse__1_10__"}),
        ("no SLC", {"SLC": "Absent__0__"}),
        ("SLC", {"SLC": "Sparse__1_10__|Numerous__51_90__"}),
        ("f hem no follicles", {"F_HEM": "No_follicles"}),
        ("no f_hem", {"F_HEM": "Absent"}),
        ("bilirubin 25", {"bilirubin": "a88"}),
        ("bilirubin is 1,5 mg/dl, age 31", {"bilirubin": "a1", "age": "middle"}),
        ("bilirubin > 7", {"bilirubin": "a19|a88"}),
        ("bilirubin <2", {"bilirubin": "a1"}),
        ("bilirubin 5-8", {"bilirubin": "a6|a19"}),
        ("raised bilirubin", {"bilirubin": "a6|a19|a88"}),
        ("bilirubin normal", {"bilirubin": "a1"}),
        ("lesion size 3cm", {"lesion size": "L"}),
        ("temperature 101 °F", {"temperature": "hot"}),
        ("temperature -2", {"temperature": "frozen"}),
        ("A 70-year-old female with jaundice", {"age": "old", "sex": "female", "jaundice": "yes"}),
    ],
)
def test_reads_everything(text, expected):
    assert said(text) == expected
    assert matcher.read(text).unread == ()


@pytest.mark.parametrize(
    ("text", "expected", "unread"),
    [
        ("fever, purple ears", {"fever": "yes"}, [("purple ears", "unknown")]),
        ("mg/kg", {}, [("mg/kg", "unknown")]),
        ("hypotension", {}, [("hypotension", "unknown")]),
        ("endometritis", {}, [("endometritis", "unknown")]),
        ("non-chest pain", {}, [("non-chest pain", "negation")]),
        ("tough rush", {}, [("tough rush", "unknown")]),
        ("chest, pain", {}, [("chest", "unknown"), ("pain", "unknown")]),
        ("cold", {}, [("cold", "ambiguous")]),
        ("brown", {}, [("brown", "ambiguous")]),
        ("grey hair", {}, [("grey hair", "unknown")]),
        ("severe cough", {"cough": "yes"}, [("severe", "unknown")]),
        ("bilirubin", {}, [("bilirubin", "value")]),
        ("no texture", {}, [("no texture", "value")]),
        ("bilirubin 25 U/L", {}, [("bilirubin 25 U/L", "number")]),
        ("cough for 3 days", {"cough": "yes"}, [("3 days", "unknown")]),
        ("possible fever", {}, [("possible fever", "uncertain")]),
        ("fever? cough", {"cough": "yes"}, [("fever", "uncertain")]),
        ("mother has jaundice", {}, [("mother has jaundice", "uncertain")]),
        ("jaundice not ruled out", {}, [("jaundice not ruled out", "uncertain")]),
        ("HBsAg not tested", {}, [("HBsAg not tested", "uncertain")]),
        ("no fever and cough", {"fever": "no"}, [("cough", "negation")]),
        ("jaundice not spreading", {}, [("jaundice not spreading", "negation")]),
        ("no fever, cough", {"fever": "no"}, [("cough", "negation")]),
        ("fever, cough absent", {"cough": "no"}, [("fever", "negation")]),
        ("No jaundise", {}, [("No jaundise", "spelling")]),
        ("hay fever", {}, [("hay fever", "context")]),
        ("cough no sputum", {}, [("cough no sputum", "negation")]),
        ("rash, fever and cough absent", {"cough": "no"}, [("rash", "negation"), ("fever", "negation")]),
        ("jaundice unlikely", {}, [("jaundice unlikely", "uncertain")]),
        ("skin crocks", {}, [("skin crocks", "unknown")]),
        ("no change in cough", {}, [("no change in cough", "negation")]),
        ("fever. No fever", {}, [("fever", "repeated"), ("No fever", "repeated")]),
    ],
)
def test_says_what_it_left(text, expected, unread):
    assert said(text) == expected
    assert [(left.words, left.reason) for left in matcher.read(text).unread] == unread


def test_suggests_the_ranges_of_a_number_in_their_own_order():
    assert [match.values for match in matcher.suggest("age")] == [("young",), ("middle",), ("old",)]


def test_a_match_keeps_its_words_and_number():
    first, second = matcher.read("No jaundice; lesion size 1.2 cm, hay fever").understood
    assert (first.words, first.values, first.exact) == ("No jaundice", ("no",), True)
    assert (second.words, second.number, second.exact) == ("lesion size 1.2 cm", 12, True)


@pytest.mark.parametrize(
    ("text", "finding", "values"),
    [
        ("jau", "jaundice", ("yes",)),
        ("no jau", "jaundice", ("no",)),
        ("juandi", "jaundice", ("yes",)),
        ("pain joi", "joint pain", ("yes",)),
        ("pyr", "fever", ("yes",)),
        ("tex spo", "texture", ("spongy",)),
        ("spong", "texture", ("spongy",)),
        ("bili 25", "bilirubin", ("a88",)),
        ("jaun absent", "jaundice", ("no",)),
        ("no app", "no appetite", ("no",)),
    ],
)
def test_suggests(text, finding, values):
    best = matcher.suggest(text)[0]
    assert (best.finding, best.values) == (finding, values)


def test_suggestions_are_distinct_and_limited():
    assert [match.values for match in matcher.suggest("texture", 3)] == [("soft",), ("firm",), ("spongy",)]
    assert matcher.suggest("") == matcher.suggest("zzzz") == Matcher([]).suggest("a") == []


def test_long_text_is_refused():
    with pytest.raises(InputError, match="in parts"):
        matcher.read("a" * (MAX_TEXT + 1))


PIECES = """fever cough no not or , and texture soft bilirubin 25 > - mm ? brown halo years old xyzzy . ruled out
: / + plan mother if all negative resolved 61M x2 N/V spleen the"""


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES.split(), "\n"]) | st.text(max_size=4), max_size=10).map(" ".join))
def test_any_text_gives_real_answers_and_drops_no_word(text):
    reading = matcher.read(text)
    states = {finding.key: {state.key for state in finding.states} for finding in FINDINGS}
    offered = [candidate for unread in reading.unread for candidate in unread.candidates]
    for match in (*reading.understood, *offered, *matcher.suggest(text)):
        assert match.values and set(match.values) <= states[match.finding]
    accounted = " ".join(part.words for part in (*reading.understood, *reading.unread))
    assert all(word in accounted for word in ("xyzzy", "fever", "cough", "bilirubin", "soft") if word in text.split())
