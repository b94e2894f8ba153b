"""Notes as people write them: what is entered, what is offered, and what callers get to show it with."""

import re
from pathlib import Path

import pytest

from benchmarks import notes
from diagnose.matcher import Candidate, Matcher
from knowledge.core.document import State, Variable, yes_no_states
from tests.text.bases import NOTES, answers, entered, matcher, outcomes

ENTERED = {
    "denial": [
        ("clinic", "no problems with cough", "-cough"),
        ("clinic", "did not present with fever", "-fever"),
        ("clinic", "neg for fever", "-fever"),
        ("clinic", "fever: denies", "-fever"),
        ("clinic", "doesnt have fever", "-fever"),
        ("clinic", "-fever, +cough", "-fever cough"),
        ("clinic", "(-) fever (+) cough", "-fever cough"),
        ("clinic", "nausea -", "-nausea"),
        ("clinic", "°jaundice", "-jaundice"),
        ("clinic", "ruled out fever", "-fever"),
        ("clinic", "fever - no cough: yes", "-fever cough"),
        ("clinic", "fever no cough yes rash no", "-fever cough -rash"),
        ("clinic", "fever N cough Y", "-fever cough"),
        ("clinic", "fever not seen, cough", "-fever cough"),
        ("clinic", "Negative for: fever, cough\nPositive for: rash", "-fever -cough rash"),
        ("clinic", "Smoker: no\nfever", "fever"),
    ],
    "a result after a list": [
        ("liver", "HBsAg, anti-HBc, anti-HCV all negative", "-hbsag -hbc_anti -hcv_anti"),
        ("liver", "HBsAg, anti-HBc, anti-HCV negative", "-hbsag -hbc_anti -hcv_anti"),
        ("liver", "HBsAg, HIV and AMA: negative", "-hbsag -ama"),
        ("liver", "itching, AMA negative", "itching -ama"),
        ("liver", "jaundice, ALT normal", "jaundice alt=a34_0"),
        ("liver", "HBsAg/anti-HCV negative", "-hbsag -hcv_anti"),
        ("liver", "HCV Ab negative", "-hcv_anti"),
        ("liver", "AMA titre negative", "-ama"),
        ("clinic", "nausea or vomiting: no", "-nausea -vomiting"),
    ],
    "wrapped lines": [
        ("clinic", "denies fever,\ncough or rash", "-fever -cough -rash"),
        ("clinic", "There is no\r\njaundice", "-jaundice"),
        ("clinic", "no fever\nor chest\npain", "-fever -chest_pain"),
        ("clinic", "no fever\ncough", "-fever cough"),
    ],
    "sections": [
        ("clinic", "Plan: none\n\nfever", "fever"),
        ("liver", "PMH: gallstones", "gallstones"),
        ("liver", "gallstones 10 years ago", "gallstones"),
        ("clinic", "Past medical history:\n1. diabetes\n2. asthma", "diabetes asthma"),
    ],
    "present": [
        ("clinic", "cough not improving", "cough"),
        ("clinic", "fever not responding to paracetamol", "fever"),
        ("clinic", "no appetite and fever", "fever"),
        ("liver", "no appetite and jaundice", "anorexia jaundice"),
        ("liver", "no appetite loss", "-anorexia"),
        ("clinic", "vomiting per mother", "vomiting"),
        ("clinic", "denies vomiting, fever x2 days", "-vomiting fever"),
    ],
    "everyday forms": [
        ("clinic", "shortness of breath", "shortness_of_breath"),
        ("clinic", "SOB", "shortness_of_breath"),
        ("clinic", "abd pain", "abdominal_pain"),
        ("clinic", "N/V/D", "nausea vomiting diarrhoea"),
        ("clinic", "no N/V/D", "-nausea -vomiting -diarrhoea"),
        ("clinic", "temp 39.2", "fever"),
        ("liver", "61M", "age=age51_65 sex=male"),
        ("liver", "T2DM", "diabetes"),
        ("liver", "anicteric, hepatomegaly", "-jaundice hepatomegaly"),
        ("liver", "spleen not palpable", "-spleen"),
        ("liver", "No h/o blood transfusion", "-transfusion"),
        ("liver", "ALP 1,250 U/L", "phosphatase=a4000_700"),
        ("liver", "plt 245 x10^9/L", "platelet=a299_150"),
        ("liver", "platelets decreased to 200, diabetes since age 12", "platelet=a299_150 diabetes"),
        ("liver", "bili 45 mg/dL, albumin 32%", "bilirubin=a88_20 albumin=a49_30"),
    ],
    "reports": [
        ("clinic", "no acute confusion on this examination", "-confusion"),
        ("liver", "No gallstones are seen in the gallbladder", "-gallstones"),
        ("clinic", "no prior history of asthma or diabetes", "-asthma -diabetes"),
        ("clinic", "She was started on ondansetron and fluids for vomiting", "vomiting"),
        ("clinic", "He is not on tablets for his diabetes", "diabetes"),
        ("clinic", "He lives with his wife and has a cough", "cough"),
        ("clinic", "Her fever was felt to be due to a virus", "fever"),
    ],
    "forms": [
        ("clinic", "vomiting x0, diarrhoea x5", "-vomiting diarrhoea"),
        ("clinic", "Fever [x]  Cough [x]", "fever cough"),
    ],
    "plain lists": [
        ("apple", "rot, rot firmness soft", "rot rot_texture_pressure=soft"),
        ("apple", "rot\nshape inside conical", "rot rot_shape=conical"),
        ("apple", "wound, no stalk, core: no", "wound -stalk -core"),
        ("apple", "the apple is soft", "rot_texture_pressure=soft"),
    ],
}

# The text, what is still entered, and the reason that the rest is given.
OFFERED = [
    ("clinic", "fever, resolved", "", "over"),
    ("clinic", "Fever on Monday. The fever has resolved.", "", "over"),
    ("clinic", "fever resolved, cough", "cough", "over"),
    ("clinic", "Rash: not sure\ncough", "cough", "uncertain"),
    ("clinic", "☐ fever\n☑ cough", "cough", "negation"),
    ("clinic", "a 2 day old rash", "rash", "context"),
    ("liver", "lower abdominal pain", "", "context"),
    ("liver", "ALT 120 -> 45", "", "number"),
    ("liver", "PMH: jaundice", "", "over"),
    ("clinic", "fever n/a", "", "uncertain"),
    ("clinic", "kein fever", "", "context"),
    ("clinic", "hay fever, cough", "cough", "context"),
    ("clinic", "podcast about fever, cough", "", "context"),
    ("clinic", "Wibble: fever, cough", "", "context"),
    ("clinic", "no fever, cough", "-fever", "negation"),
    ("clinic", "no fever, cough, and rash", "-fever", "negation"),
    ("liver", "No jaundice, ascites, oedema.", "-jaundice", "negation"),
    ("clinic", "fever, cough absent", "-cough", "negation"),
    ("clinic", "no severe headache", "", "negation"),
    ("clinic", "no cough at night", "", "negation"),
    ("clinic", "no change in cough or fever", "", "negation"),
    ("clinic", "no flare of asthma", "", "negation"),
    ("clinic", "not without fever", "", "negation"),
    ("clinic", "Denies:\n- fever\n- cough", "", "negation"),
    ("clinic", "-fever\n-cough", "", "negation"),
    ("liver", "jaundice negative AMA", "", "negation"),
    ("clinic", "fever or chills", "", "uncertain"),
    ("clinic", "son has fever", "", "uncertain"),
    ("clinic", "Her son is ill. He has a fever.", "", "uncertain"),
    ("liver", "Mum had gallstones", "", "uncertain"),
    ("liver", "FHx: diabetes, gallstones", "", "uncertain"),
    ("liver", "diabetes (mother)", "", "uncertain"),
    ("clinic", "mother has fever, cough", "", "uncertain"),
    ("liver", "Son aged 12", "", "uncertain"),
    ("clinic", "concern for fever", "", "uncertain"),
    ("liver", "Plan: AMA, HBsAg", "", "planned"),
    ("liver", "Plan\nBloods: AMA\n\nO/E: ascites", "ascites", "planned"),
    ("liver", "AMA, HBsAg pending", "", "planned"),
    ("liver", "Screen for HCC", "", "planned"),
    ("clinic", "call if fever, cough, rash", "", "planned"),
    ("liver", "AMA <1:40", "", "number"),
    ("liver", "ALT 3x ULN", "", "number"),
    ("liver", "ALT 3 times normal", "", "number"),
    ("liver", "AST:ALT 2:1", "", "number"),
    ("liver", "AST/ALT 2", "", "number"),
    ("liver", "ALT/AST 120/85", "", "number"),
    ("liver", "bilirubin 1,500", "", "number"),
    ("liver", "bili 45", "", "unit"),
    ("liver", "albumin 32", "", "unit"),
    ("liver", "bili 12", "", "unit"),
    ("liver", "itching, bilirubin 12", "itching", "unit"),
    ("clinic", "causes dizziness and headache", "", "context"),
    ("clinic", "asthma and diabetes in his father", "", "uncertain"),
    ("liver", "Skin:", "", "ambiguous"),
    ("liver", "Alcohol 40 units/week", "", "number"),
    ("liver", "Alcohol: none", "", "ambiguous"),
    ("liver", "liver edge smooth", "", "ambiguous"),
    ("liver", "chest pain", "", "ambiguous"),
    ("clinic", "ROS negative, including fever and cough", "", "negation"),
    ("clinic", "No tablet helped her symptoms, including headache", "", "negation"),
    ("clinic", "Nurse charted that he had a fever", "", "uncertain"),
    ("clinic", "s/p appendectomy, fever last month", "", "over"),
    ("clinic", "Headache started in his sister too", "", "uncertain"),
    ("clinic", "There is nothing to indicate that he has asthma", "", "negation"),
    ("clinic", "contusion to left leg", "", "spelling"),
    ("clinic", "no jaundise", "", "spelling"),
]

BILIARY = """\
54 y/o woman, 6/12 h/o fatigue and pruritus. No abdominal pain or nausea. PMH: gallstones. No h/o blood transfusion. \
FHx: diabetes (mother), sister has PBC. Alcohol: none.
O/E: anicteric, hepatomegaly, no ascites, oedema, splenomegaly.
Bloods: bili 1.4 mg/dL, ALP 512 U/L, GGT 210 U/L, ALT 62 U/L, AST 55 U/L, plt 245 x10^9/L, cholesterol 290 mg/dL. \
AMA positive. HBsAg, anti-HBc, anti-HCV negative."""


@pytest.mark.parametrize(("base", "text", "right"), [row for rows in ENTERED.values() for row in rows])
def test_enters(base, text, right):
    reading = matcher(base).read(text)
    assert entered(reading) == answers(right)
    assert reading.mentioned == ()


@pytest.mark.parametrize(("base", "text", "right", "reason"), OFFERED)
def test_offers(base, text, right, reason):
    reading = matcher(base).read(text)
    assert entered(reading) == answers(right)
    offers = [unread for unread in reading.unread if unread.reason == reason]
    assert offers and all(len(offer.candidates) > 1 and offer.findings[0] in reading.mentioned for offer in offers)


def test_a_whole_note():
    reading = matcher("liver").read(BILIARY)
    assert entered(reading) == answers(
        "age=age51_65 sex=female fatigue itching -upper_pain -nausea gallstones -transfusion -jaundice hepatomegaly "
        "-ascites bilirubin=a1_0 phosphatase=a699_240 ggtp=a640_70 alt=a99_35 ast=a149_40 platelet=a299_150 "
        "cholesterol=a349_240 ama -hbsag -hbc_anti -hcv_anti"
    )
    first = {unread.words: unread.candidates[0] for unread in reading.unread if unread.reason == "negation"}
    assert first == {"oedema": Candidate("edema", ("absent",)), "splenomegaly": Candidate("spleen", ("absent",))}


# A score's points read as ticks, a crate is taken for the fruit, and a figure of speech is taken literally.
STILL_WRONG = ("Child-Pugh A (", "stem missing. mould on the crate", "filling in this form")


@pytest.mark.parametrize(("base", "text", "right"), [note for notes in NOTES.values() for note in notes])
def test_nothing_wrong_is_entered(base, text, right):
    assert ("wrong" in outcomes(base, text, right).values()) == text.startswith(STILL_WRONG)


def test_every_part_has_its_place_in_the_text():
    text = "Größe?  No fever,\r\ncough; N/V. Still no fever"
    reading = matcher("clinic").read(text)
    assert [text[match.start : match.end] for match in reading.understood] == ["No fever", "N/V", "N/V"]
    assert [text[start:end] for start, end in reading.understood[0].repeats] == ["no fever"]
    assert [text[unread.start : unread.end] for unread in reading.unread] == ["Größe", "cough"]


@pytest.mark.parametrize(
    ("text", "accept", "flip"),
    [("no rash, cough", "no", "yes"), ("possible cough", "yes", "no"), ("cough, resolved", "no", "yes")],
)
def test_an_offer_can_be_accepted_or_flipped(text, accept, flip):
    offer = matcher("clinic").read(text).unread[0]
    assert offer.candidates == (Candidate("cough", (accept,)), Candidate("cough", (flip,)))


def test_a_number_without_its_unit_is_offered_in_both():
    assert matcher("liver").read("bili 45").unread[0].candidates == (
        Candidate("bilirubin", ("a88_20",), 45),
        Candidate("bilirubin", ("a6_2",), 2.63, "45 μmol/L"),
    )


@pytest.mark.parametrize(
    ("text", "number"), [("bili 171 umol/L", 10), ("chol 5.17 mmol/L", 200), ("TG 177 mg/dL", 2), ("bilirubin 25", 25)]
)
def test_a_molar_unit_is_converted_by_its_substance(text, number):
    assert [match.number for match in matcher("liver").read(text).understood] == [number]


def test_a_graded_name_in_a_sentence_implies_the_plain_one():
    own = Matcher([Variable(key=name, states=yes_no_states()) for name in ("headache", "severe headache")])
    assert entered(own.read("has a severe headache")) == answers("severe_headache headache")
    assert entered(own.read("severe headache")) == answers("severe_headache")
    assert entered(own.read("no severe headache")) == answers("-severe_headache")


def test_a_record_learns_what_was_only_mentioned_and_what_was_unknown():
    text = "Cough. Son has cough and rash. Call if vomiting. Hay Fever, bad EARACHE for 3 days, ref AB123456"
    reading = matcher("clinic").read(text)
    assert entered(reading) == {"cough": "yes"}
    assert reading.mentioned == ("rash", "vomiting", "fever")
    assert reading.phrases == ("hay fever", "earache")


@pytest.mark.parametrize(
    ("text", "finding", "value"),
    [("hep c", "hcv_anti", "present"), ("hepatom", "hepatomegaly", "present"), ("no alcohol", "alcoholism", "absent")],
)
def test_the_first_suggestion(text, finding, value):
    best = matcher("liver").suggest(text)[0]
    assert (best.finding, best.values) == (finding, (value,))


def test_the_names_of_a_base_come_before_the_language():
    names = ["afebrile", "fever", "Family history", "gout", "N/V", "Plan B", "hepatosplenomegaly", "2+ pulses"]
    own = Matcher([Variable(key=name, states=yes_no_states()) for name in names])
    assert own.read(", ".join(names)).answers == dict.fromkeys(names, ("yes",))
    assert own.read("Family history: yes").answers == {"Family history": ("yes",)}
    assert own.read("Family history: gout").answers == {}
    coded = Matcher([Variable(key="family_history", states=[State(key="0"), State(key="1")])])
    assert coded.read("family history: 1").answers == {"family_history": ("1",)}


def test_a_temperature_is_a_number_where_the_base_has_one():
    states = [State(key="usual", high=38), State(key="hot", low=38)]
    own = Matcher(
        [Variable(key="temperature", unit="°C", states=states), Variable(key="fever", states=yes_no_states())]
    )
    assert [(match.finding, match.number) for match in own.read("temp 39.2").understood] == [("temperature", 39.2)]


@pytest.mark.parametrize(
    ("text", "number"), [("35 mm", 3.5), ("3,5", 3.5), ("2 kg", None), ("2-3", None), ("big", None)]
)
def test_a_lone_number_is_given_in_the_unit_of_its_finding(text, number):
    assert matcher("apple").number_for("lesion_size", text) == number


@pytest.mark.parametrize("base", ["liver", "apple"])
def test_every_name_with_every_value_is_entered(base):
    own = matcher(base)
    for finding in own._lexicon.findings.values():
        for state in finding.states:
            text = f"{finding.name}: {state.key}"
            assert own.read(text).answers == {finding.key: (state.key,)}, text


def test_clinical_sentences(reference):
    rows = notes.labelled_rows()
    counts = notes.score(notes.telltale(sorted({row.concept for row in rows})), rows)
    assert counts["wrong"] <= 0.003 * counts["facts"]
    assert counts["right"] >= 0.88 * counts["facts"]
    assert counts["not facts entered"] <= 0.1 * counts["not facts"]


def test_written_reports():
    marked = re.compile(r"\[([-+?])([^]]+)\]")
    lines = Path(__file__).with_name("reports.txt").read_text("utf-8").splitlines()
    rows = [
        notes.Row(concept.lower(), marked.sub(r"\2", line), {"+": "yes", "-": "no"}.get(sign))
        for line in lines
        if not line.startswith("#")
        for sign, concept in marked.findall(line)
    ]
    counts = notes.score(notes.telltale(sorted({row.concept for row in rows})), rows)
    assert counts["wrong"] == counts["not facts entered"] == 0
    assert counts["right"] >= 0.88 * counts["facts"]
