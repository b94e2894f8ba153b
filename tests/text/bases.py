"""The bases that notes are read against, and the notes that were written for them with their right answers."""

import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

from diagnose.matcher import Matcher, matcher_for
from knowledge import examples
from knowledge.core.compiled import Compiled
from knowledge.core.document import State, Variable, yes_no_states
from surveillance.clinic import clinic

SYMPTOMS = (
    "fever, cough, rash, nausea, vomiting, diarrhoea, headache, jaundice, confusion, chills, dizziness, fatigue, "
    "wheeze, diabetes, gallstones, hypertension, asthma, seizure, chest_pain, abdominal_pain, sore_throat, "
    "shortness_of_breath, weight_loss, runny_nose"
)
AGES = [State(key="child", high=18), State(key="adult", low=18, high=65), State(key="older", low=65)]
CLINIC = [
    *(Variable(key=key, states=yes_no_states()) for key in SYMPTOMS.split(", ")),
    Variable(key="age", unit="years", states=AGES),
    Variable(key="sex", states=[State(key="female"), State(key="male")]),
]
NOTES = tomllib.loads(Path(__file__).with_name("notes.toml").read_text("utf-8"))


@cache
def matcher(base):
    if base == "clinic":
        return Matcher(CLINIC)
    if base == "surgery":
        return matcher_for(Compiled(clinic()))
    return matcher_for(Compiled(examples.read({"liver": examples.LIVER, "apple": examples.APPLE}[base]).document))


def answers(written):
    """From "fever -cough age=adult"."""
    pairs = (word.partition("=")[::2] for word in written.split())
    return {key.lstrip("-"): value or ("no" if key[0] == "-" else "yes") for key, value in pairs}


def entered(reading):
    plain = {"present": "yes", "absent": "no"}
    return {
        key.replace(" ", "_"): "|".join(plain.get(value, value) for value in values)
        for key, values in reading.answers.items()
    }


def outcomes(base, text, right):
    """For each finding that is true or was entered: right, wrong, offered or missed."""
    reading, true = matcher(base).read(text), answers(right)
    given = entered(reading)
    offered = {key.replace(" ", "_") for unread in reading.unread for key in unread.findings}
    left = {key: "offered" if key in offered else "missed" for key in true}
    return left | {key: "right" if true.get(key) == value else "wrong" for key, value in given.items()}


def tally(name):
    return Counter(outcome for note in NOTES[name] for outcome in outcomes(*note).values())
