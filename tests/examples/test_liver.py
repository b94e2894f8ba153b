from itertools import pairwise

import numpy as np
import pyagrum
import pytest

import engine
from diagnose.matcher import matcher_for

BILIARY = "55 year old woman, itching, no jaundice, bilirubin 25 mg/dL, AMA positive, ALP 800"


def test_the_numbers_and_keys_are_those_of_hepar(liver, reference):
    published = engine.read_network(reference / "networks" / "hepar2.bif")
    assert len(liver.variables) == 70
    for key in liver.variables:
        ours, theirs = liver.network[key], published[key]
        assert (ours.states, ours.parents) == (theirs.states, theirs.parents)
        np.testing.assert_allclose(ours.table.probabilities, theirs.table.probabilities, rtol=1e-12)


def test_posteriors_match_pyagrum(liver, reference):
    answers = {"age": "age51_65", "sex": "male", "spiders": "present", "bilirubin": "a6_2", "ama": "absent"}
    network = pyagrum.loadBN(str(reference / "networks" / "hepar2.bif"))
    oracle = pyagrum.LazyPropagation(network)
    oracle.setEvidence(answers)
    step = liver.diagnoser().step(answers)
    for key in liver.diagnosis_variables:
        np.testing.assert_allclose(step.posteriors[key], oracle.posterior(key).toarray(), atol=1e-6)


def test_the_nine_disorders_are_described(liver):
    assert len(liver.diagnoses) == 9
    assert all(diagnosis.description and diagnosis.advice for diagnosis in liver.diagnoses)
    assert {each.key for each in liver.diagnoses if each.urgent} == {"THepatitis", "Cirrhosis=decompensate"}
    assert "Not for clinical use" in liver.settings.notice
    assert "Oniśko" in liver.settings.credit


def test_every_finding_has_a_question_and_every_test_a_price(liver):
    groups = {group.name for group in liver.settings.groups}
    for finding in liver.findings.values():
        assert finding.label and finding.question.endswith("?") and finding.group in groups
        assert (finding.price > 0) == (finding.group in ("Blood tests", "Serology", "Imaging"))


def test_ranges_leave_no_gaps(liver):
    numeric = [finding for finding in liver.findings.values() if finding.numeric]
    assert len(numeric) == 15
    for finding in numeric:
        states = sorted(finding.states, key=lambda state: state.low)
        assert finding.unit
        assert all(lower.high == upper.low for lower, upper in pairwise(states))


@pytest.mark.parametrize(
    ("finding", "number", "value"),
    [
        ("age", 55, "age51_65"),
        ("age", 30.5, "age0_30"),
        ("age", 65, "age51_65"),
        ("bilirubin", 25, "a88_20"),
        ("bilirubin", 1.5, "a1_0"),
        ("ALT", 2000, "a850_200"),
        ("platelets", 150, "a299_150"),
    ],
)
def test_a_number_finds_its_range(liver, finding, number, value):
    assert list(liver.names.answers({finding: number}).values()) == [(value,)]


@pytest.mark.parametrize("typed", [{"INR": 1.2}, {"platelets": 120000}, {"cholesterol": 5.2}, {"total protein": 70}])
def test_a_number_in_another_unit_is_refused(liver, typed):
    with pytest.raises(engine.InputError, match="unit"):
        liver.names.answers(typed)


def test_a_typed_history_leads_to_the_disorder(liver):
    reading = matcher_for(liver).read(BILIARY)
    assert not reading.unread
    assert len(reading.answers) == 7
    probabilities = liver.probabilities(liver.diagnoser().step(reading.answers).posteriors)
    assert liver.diagnoses[probabilities.argmax()].name == "Primary biliary cholangitis"
