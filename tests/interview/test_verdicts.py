"""No verdict claims more than the answers show."""

import numpy as np
import pytest

from diagnose.core.assessment import assess
from diagnose.core.cautions import alarms, denied_hallmarks
from diagnose.core.reasoning import Reasoning
from diagnose.core.verdict import verdict_of
from diagnose.templatetags.interview import in_words
from engine.sampling import sample_cases
from knowledge import examples
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Settings, State
from tests import bases
from tests.interview.test_pages import start, words


def blights():
    """Mildew is what is left when the other signs are absent. The month has no normal value."""
    rows = {"mildew": ("0.02", "0.02", "0.99"), "blight": ("0.95", "0.83", "0.01"), "wilt": ("0.9", "0.97", "0.01")}
    names = ("spots", "drooping", "powder")
    signs = [bases.finding(name, {d: row[i] for d, row in rows.items()}) for i, name in enumerate(names)]
    month = bases.finding("month", {d: [0.01, 0.99] if d == "mildew" else [0.95, 0.05] for d in rows}, ["may", "june"])
    return Document(settings=Settings(name="Blights", slip=0.02), variables=[bases.diagnosis(*rows), *signs, month])


def answering(document, **answers):
    return assess(Compiled(document), {key: (value,) for key, value in answers.items()})


def test_no_diagnosis_is_named_by_elimination_or_from_circumstances():
    for answers, code in [
        ({"spots": "no", "drooping": "no"}, "nothing_abnormal"),
        ({"spots": "no", "drooping": "no", "month": "june"}, "nothing_abnormal"),
        ({"month": "june"}, "no_findings"),
        ({"powder": "yes"}, "most_likely"),
    ]:
        now = answering(blights(), **answers)
        assert now.differential(1)[0].probability > 0.8
        assert verdict_of(now).code == code


def test_a_sure_leader_by_elimination_does_not_end_the_interview_before_its_hallmark():
    now = answering(blights(), spots="no")
    assert now.differential(1)[0].probability > 0.8 and not now.stop


def test_a_base_that_knows_the_healthy_may_say_so():
    document = blights()
    document.variables[0].states[0].normal = True
    assert verdict_of(answering(document, spots="no", drooping="no"))[:2] == ("most_likely", ("mildew",))


def test_a_denied_hallmark_is_shown_and_every_result_allows_for_none_of_these(client, make_base):
    document = blights()
    document.settings.otherwise = "Ring the county adviser."
    make_base(document)
    root = start(client)
    for number, value in ((1, "no"), (2, "no"), (3, "no")):
        client.post(f"{root}q/{number}/", {"value": value})
    result = words(client.get(root + "result/"))
    assert "Nothing abnormal was reported" in result and "Most likely" not in result
    assert "Mildew nearly always shows “powder: yes”, but you said no" in result
    assert "It may be none of these" in result and "Ring the county adviser." in result
    client.post(root + "q/1/", {"value": "yes"})
    result = words(client.get(root + "result/"))
    assert "Most likely: blight" in result and "It nearly always shows “Drooping: yes”, but you said no" in result
    assert "Ring the county adviser." in result


def test_what_nearly_every_case_shows_is_no_hallmark():
    document = blights()
    document.variables.append(bases.finding("yellow", {"mildew": "0.99", "blight": "0.95", "wilt": "0.95"}))
    now = answering(document, yellow="no", powder="no")
    assert [hallmark.finding.key for hallmark in denied_hallmarks(now, now.compiled.diagnoses[0])] == ["powder"]


def emergencies():
    document = bases.ailments()
    for cause in document.variables[:2]:
        cause.states[0] = State(key="present", urgent=cause.key == "Broken arm", advice=f"Care for {cause.key}.")
    return document


def test_an_alarm_needs_evidence():
    def raised(**answers):
        return [(alarm.ranked.name, alarm.loud) for alarm in alarms(Reasoning(answering(emergencies(), **answers)))]

    assert raised() == raised(fever="no") == raised(fever="yes") == []  # though the arm stands at 5% throughout
    assert raised(pain="yes", fever="yes") == [("Broken arm", False)]
    assert raised(pain="yes") == [("Broken arm", True)]


def test_a_likely_emergency_comes_first(client, make_base):
    document = emergencies()
    document.variables[2].table.background = "0.0001"
    make_base(document)
    root = start(client)
    for number in (1, 3):
        client.post(f"{root}q/{number}/", {"value": "yes"})
    result = words(client.get(root + "result/"))
    assert result.index("Urgent: Broken arm (83%) Care for Broken arm.") < result.index("Most likely: Broken arm + Flu")


def test_a_woman_of_54_has_no_liver_disease_yet():
    base = Compiled(examples.read(examples.LIVER).document)
    now = assess(base, base.names.answers({"sex": "female", "age": 54}))
    assert verdict_of(now).code == "no_findings" and alarms(Reasoning(now)) == []


def test_a_twentieth_of_the_apples_own_cases_are_said_to_fit_poorly():
    base = Compiled(examples.read(examples.APPLE).document)
    cases = sample_cases(base.diagnoser(), 500, np.random.default_rng(5)).answers()
    flagged = [assess(base, {key: (value,) for key, value in case.items()}).poor_fit for case in cases]
    assert np.mean(flagged) == pytest.approx(0.05, abs=0.03)


def test_one_percentage_never_gets_two_words():
    assert in_words(0.946) == in_words(0.954) == "Very likely" and in_words(0.944) == "Likely"


def test_a_healthy_patient_is_offered_a_result_after_a_fair_search():
    base = Compiled(examples.read(examples.LIVER).document)
    normal = {
        key: [state.key for state in finding.states if state.normal][:1] for key, finding in base.findings.items()
    }
    turns = base.interviewer().interview(normal.get)
    assert 10 <= sum(base.findings[turn.finding].role == "finding" for turn in turns) <= 12 and turns[-1].stop
