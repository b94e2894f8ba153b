"""Calibration: its maths, and what it makes of a base. `echoes` counts one sign three times, so its right T is 3."""

import io

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.analysis import GoodnessOfFit
from engine.inference import Tempering
from engine.learning import Forecasts, clearly_better, fit_tempering, held_out_temperatures
from engine.sampling import draw, sample_cases
from evaluation.learning.calibrating import Calibrating, _forecasts, calibrate
from evaluation.learning.merging import merge
from evaluation.learning.outcomes import LearningRun
from evaluation.learning.proposals import changed
from evaluation.reports import markdown, restored
from knowledge.core.caseset import AnsweredCase, CaseSet, label_of
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Observer, Settings, Volunteered
from knowledge.drafts import has_unpublished_edits, load_draft
from knowledge.publishing import freeze, publish_document
from tests import bases
from tests.interview import model
from tests.learning.cases import confirmed_session
from tests.learning.test_pages import EXPERT, address, learn

PLAIN = Tempering()


def two_way(stated, right, answers=3):
    """Two equally common diagnoses. The first is stated so, and is `right`."""
    right, count = np.array(right, dtype=bool), len(right)
    posteriors, true = np.tile([stated, 1 - stated], (count, 1)), np.column_stack([right, ~right])
    return Forecasts.of([posteriors], [np.full((count, 2), 0.5)], [true], np.full(count, answers), np.ones(count))


def test_odds_of_64_that_are_really_4_need_a_temperature_of_3():
    cases = two_way(64 / 65, [1, 1, 1, 1, 0] * 2000)
    assert fit_tempering(cases, PLAIN).temperature == pytest.approx(3, rel=0.005)
    found = fit_tempering(cases, Tempering(1.0, 0.25))  # cases of one length say nothing of the overlap
    assert (found.temperature, found.overlap) == pytest.approx((2, 0.25), abs=0.01)


def test_long_cases_of_nearly_one_length_do_not_make_short_interviews_bold():
    cases = two_way(64 / 65, [1, 1, 1, 1, 0] * 200, answers=np.array([117, 117, 118, 117, 118] * 200))
    assert fit_tempering(cases, PLAIN).at(5) > 2


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(1.2, 4), st.floats(0, 0.25), st.sampled_from([[4], [2, 2, 3]]))
def test_cases_sampled_under_a_tempering_give_it_back(temperature, overlap, sizes):
    rng, count, real = np.random.default_rng(0), 8000, Tempering(temperature, overlap)
    answers = rng.integers(1, 16, count)
    priors = [rng.dirichlet([5] * size, count) for size in sizes]
    evidence = [rng.normal(size=(count, size)) * 2 * real.at(answers)[:, None] for size in sizes]

    def posteriors(temperatures):
        weights = [prior * np.exp(logs / temperatures) for prior, logs in zip(priors, evidence, strict=True)]
        return [each / each.sum(axis=1, keepdims=True) for each in weights]

    true = [draw(each, rng)[:, None] == np.arange(each.shape[1]) for each in posteriors(real.at(answers)[:, None])]
    found = fit_tempering(Forecasts.of(posteriors(1.0), priors, true, answers, np.ones(count)), PLAIN)
    assert found.at(np.array([3, 8, 15])) == pytest.approx(real.at(np.array([3, 8, 15])), rel=0.1)


def test_working_in_chunks_changes_nothing(monkeypatch):
    model = Compiled(changed(bases.moulds(0.1), {}, temperature=0.3))
    cases = CaseSet.of(model, sampled(model, 80))
    whole = calibrate(cases, Calibrating(), LearningRun(lambda *done: None))
    monkeypatch.setattr("engine.learning.calibration.ENTRIES_AT_ONCE", 50)
    chunked = calibrate(cases, Calibrating(), LearningRun(lambda *done: None))
    assert chunked.document.settings == whole.document.settings != model.settings
    assert markdown(restored(chunked.report["sections"])) == markdown(restored(whole.report["sections"]))


def test_odds_of_2_that_are_really_4_need_a_temperature_of_a_half():
    assert fit_tempering(two_way(2 / 3, [1, 1, 1, 1, 0] * 2000), PLAIN).at(3) == pytest.approx(0.5, rel=0.01)


def test_easy_cases_never_make_it_bolder_than_its_tables():
    easy = two_way(0.7, [1] * 500 + [0], answers=12)
    assert fit_tempering(easy, Tempering(2.0)).temperature == pytest.approx(1)
    assert fit_tempering(easy, Tempering(0.75, 0.08)).at(12) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("stated", "right"), [(1 - 1e-9, [1] * 14 + [0]), (0.8, [1, 1, 1, 1, 0] * 40), (1.0, [1, 0] * 9)]
)
def test_one_surprise_or_an_honest_or_hopeless_base_is_no_reason_to_change(stated, right):
    cases = two_way(stated, right)
    assert not clearly_better(cases, PLAIN, held_out_temperatures(cases, PLAIN, np.arange(len(right)) % 5))


def sampled(base, count, missing=0.3, groups=("",)):
    sample = sample_cases(base.diagnoser(), count, np.random.default_rng(1), missing=missing)
    cases = []
    for row, answers in enumerate(sample.answers()):
        states = {key: [base.network[key].states[sample.truth[key][row]]] for key in base.diagnosis_variables}
        own = {key: (value,) if isinstance(value, str) else tuple(value) for key, value in answers.items()}
        opening = set(list(own)[1:2])
        cases.append(AnsweredCase(str(row), label_of(base, states), own, groups[row % len(groups)], opening=opening))
    return cases


@pytest.mark.parametrize("make", [model.one_diagnosis, model.several_causes])
def test_tempering_the_arrays_again_gives_what_the_base_would_say(make):
    """With context, follow-ups that imply their openers, an opening and a group of observers."""
    habits = [Observer(group="novice", finding="rot", confusion=[[0.6, 0.4], [0.3, 0.7]])]
    said = [Volunteered(finding="rot", value=value, rate=0.2, by_diagnosis={"a": 0.6}) for value in ("yes", "no")]
    base = Compiled(changed(make(), {}, overlap=0.2, observers=habits, volunteered=said))
    cases = CaseSet.of(base, sampled(base, 60, groups=("", "novice")))
    forecasts = _forecasts(cases, np.ones(60))
    again = forecasts.posteriors(base.diagnoser().tempering.at(forecasts.answers))
    assert again == pytest.approx(np.hstack(list(cases.diagnosed().posteriors.values())))


def echoes(**more):
    signs = [bases.finding(f"{sign}{n}", {"blue": "0.75", "grey": "0.25"}) for sign in "abc" for n in range(3)]
    return Document(
        settings=Settings(name="Moulds", **{"slip": 0} | more), variables=[bases.diagnosis("blue", "grey"), *signs]
    )


def echo_cases(count, seed=0):
    rng, cases = np.random.default_rng(seed), []
    for row in range(count):
        signs = {sign: "yes" if rng.random() < (0.25 if row % 2 else 0.75) else "no" for sign in "abc"}
        answers = {f"{sign}{n}": (value,) for sign, value in signs.items() for n in range(3)}
        cases.append(AnsweredCase(str(row), "grey" if row % 2 else "blue", answers))
    return cases


def echo_file(count, seed=0):
    cases = echo_cases(count, seed)
    rows = [[*cases[0].answers, "disease"], *([*(v for (v,) in c.answers.values()), c.label] for c in cases)]
    return "".join(",".join(row) + "\n" for row in rows)


def calibrated(document, cases, from_file=False):
    result = calibrate(CaseSet.of(Compiled(document), cases), Calibrating(from_file), LearningRun(lambda *_: None))
    return result.document.settings, markdown(restored(result.report["sections"]))


def test_a_base_that_counts_each_sign_thrice_gets_a_temperature_of_3():
    found, report = calibrated(echoes(), echo_cases(1500))
    assert (found.temperature, found.overlap) == pytest.approx((3, 0), abs=0.25)
    assert "Before: When it said about 98%, it was right in 8" in report


def test_an_overconfident_base_of_several_causes_is_made_cautious_again():
    cases = sampled(Compiled(model.several_causes(temperature=1.0)), 500)
    found, _report = calibrated(model.several_causes(temperature=0.3), cases)
    assert Tempering(found.temperature, found.overlap).at(4) == pytest.approx(1, abs=0.25)


def test_a_label_that_covers_every_diagnosis_says_nothing():
    document = echoes()
    for state in document.sole_diagnosis.states:
        state.synonyms = ["mould"]
    vague = [case._replace(id=f"v{case.id}", label="mould") for case in echo_cases(200, 1)]
    alone, mixed = (calibrated(document, echo_cases(200) + more)[0].temperature for more in ([], vague))
    assert alone > 2 and mixed == pytest.approx(alone, abs=0.01)


def test_few_cases_faultless_ones_and_many_looks_at_few_change_nothing():
    document, cases = echoes(temperature=4.0, fit_threshold=2.2), echo_cases(50)
    right = [
        case for case in cases if (sum(v == ("yes",) for v in case.answers.values()) > 4) == (case.label == "blue")
    ]
    for some, said in [(cases[:9], "too few"), (cases[:9] * 5, "too few"), (right, "right in every case")]:
        found, report = calibrated(document, some)
        assert found == document.settings and said in report


def test_a_threshold_for_another_temperature_goes_even_if_the_cases_cannot_set_one():
    found, _report = calibrated(echoes(temperature=0.4, fit_threshold=2.2), echo_cases(55))
    assert found.temperature > 1 and found.fit_threshold is None


@pytest.mark.parametrize("from_file", [False, True])
def test_the_threshold_warns_falsely_of_one_in_twenty_real_interviews(from_file):
    """A file is clean, and interviews hold slips. Both must give the threshold that suits interviews."""
    document = changed(model.one_diagnosis(0.15, 1.0), {}, fit_threshold=9.0)
    base = Compiled(document)
    interviews = [case._replace(opening=()) for case in sampled(base, 1200, 0)]
    clean = [case._replace(opening=()) for case in sampled(Compiled(model.one_diagnosis(0, 1.0)), 600, 0)]
    found, report = calibrated(document, clean if from_file else interviews[:600], from_file)
    fit = GoodnessOfFit(base.diagnoser())
    warned = [fit.score(base.diagnoser().step(case.answers)) > found.fit_threshold for case in interviews[600:]]
    assert found.temperature == 1 and 0.02 < np.mean(warned) < 0.09 and "does not clearly help" in report


def test_a_threshold_is_not_carried_to_other_numbers():
    before, after = echoes(), echoes(temperature=3.0, fit_threshold=1.5)
    merged = merge(before, after, echoes(slip=0.2))
    assert (merged.document.settings.temperature, merged.document.settings.fit_threshold) == (3.0, None)
    assert not merge(before, after, merged.document).carried


@pytest.fixture
def base(db):
    return publish_document("moulds", echoes()).base


@pytest.mark.django_db(transaction=True)
def test_one_button_calibrates_the_draft_and_can_be_taken_back(base, client, make_user):
    client.force_login(editor := make_user("editor", editor_of=base))
    for case in [*echo_cases(4), *echo_cases(16)[:12]]:
        confirmed_session(base, case.label, editor, {"a0": "yes", "a1": "yes", "a2": "yes", "b0": "yes"})
    confirmed_session(base, "other: scab", editor, {"a0": "no"})
    assert "Calibrate on the confirmed cases" in client.get("/admin/kb/moulds/learn/").text
    page = learn(client, "calibrate", {})
    assert "When it said about 99%, it was right in 50% (cases: 16)" in page.text
    assert "lacks: scab" in page.text and "lack of a diagnosis: 1" in page.text and "This is in the draft" in page.text
    draft = load_draft(base)
    assert draft.settings.temperature > 2 and draft.variables == echoes().variables
    assert base.current.content.document() == echoes()
    client.post(address(page) + "discard/")
    assert load_draft(base) == echoes()


@pytest.mark.django_db(transaction=True)
def test_cases_that_the_tables_hold_are_left_out_and_new_tables_drop_the_threshold(base, client, make_user):
    client.force_login(make_user("editor", editor_of=base))
    learn(client, "calibrate", {}, echo_file(200, 1))
    assert load_draft(base).settings.fit_threshold
    client.post(
        address(page := learn(client, "expert", EXPERT, echo_file(80))) + "adopt/",
        {"over": page.context["standing"].revision},
    )
    assert load_draft(base).variables != echoes().variables and load_draft(base).settings.fit_threshold is None
    assert "The tables hold these cases already" in learn(client, "calibrate", {}, echo_file(80)).text
    page = learn(client, "calibrate", {}, echo_file(100))
    assert "On 20 cases" in page.text and "No change is proposed" in page.text


def test_the_command_publishes_only_a_change(base, tmp_path):
    (path := tmp_path / "cases.csv").write_text(echo_file(300))
    for ending in ("Published “moulds”", "“moulds” was left as it is."):
        call_command("calibrate", "moulds", str(path), stdout=(out := io.StringIO()), stderr=io.StringIO())
        assert ending in out.getvalue() and "When it said about" in out.getvalue()
    assert [round(each.content.document().settings.temperature) for each in base.versions.order_by("number")] == [1, 3]
    base.refresh_from_db()
    assert not has_unpublished_edits(base)
    frozen = freeze(load_draft(base))
    assert (frozen.content.digest, frozen.summary) == (base.current.content_id, base.current.summary)
    with pytest.raises(CommandError, match="No case has a diagnosis"):
        call_command("calibrate", "moulds")
