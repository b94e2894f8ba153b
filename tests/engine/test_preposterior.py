"""What questions are said to be worth, against what their answers then really do."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Diagnoser, FullTable, Gate, Interviewer, Network, Variable
from engine.decisions import values_of_information
from engine.decisions.preposterior import Preposterior, combined, contenders
from engine.sampling import sample_cases
from tests.engine.oracle import random_network, random_variable

FINDINGS = ["f0", "f1", "f2", "f3", "f4"]
seeds = st.integers(0, 10**6)
tempering = st.sampled_from([(1, 0), (1.5, 0), (0.75, 0.2)])


def staged(rng, **options):
    """Findings depend on the stage as well as the diagnosis, and so on one another."""
    season = random_variable(rng, "season", 2, [])
    tops = [random_variable(rng, "d", 4, [season])]
    tops.append(random_variable(rng, "stage", 3, tops))
    findings = [random_variable(rng, name, 2 + number % 2, tops) for number, name in enumerate(FINDINGS)]
    return Diagnoser(Network([season, *tops, *findings]), ["d"], hidden=["stage"], context=["season"], **options)


def what_happens(diagnoser, answers, asked, losses):
    """Every combination of answers is really given, and its result set against today's choice."""
    step = diagnoser.step(answers)
    today, total = (step.posteriors["d"] @ losses).argmin(), 0.0
    untempered = Diagnoser(diagnoser.network, ["d"], hidden=["stage"], context=["season"], slip=diagnoser.slip)
    before = untempered.step(answers)
    for values in product(*(diagnoser.network[name].states for name in asked)):
        future = answers | dict(zip(asked, values, strict=True))
        after = untempered.step(future)
        likelihoods = np.exp(after.log_evidence - before.log_evidence) * after.posteriors["d"] / before.posteriors["d"]
        expected = diagnoser.step(future).posteriors["d"] @ losses
        total += step.posteriors["d"] @ likelihoods * (expected[today] - expected.min())
    return total


@given(seeds, tempering)
def test_a_test_is_worth_what_its_answers_really_save(seed, tempering):
    rng = np.random.default_rng(seed)
    diagnoser = staged(rng, slip=0.08, temperature=tempering[0], overlap=tempering[1])
    answers, losses = {"f0": diagnoser.network["f0"].states[0]}, 100 * rng.random((4, 3))
    names = ["season", *FINDINGS[1:]]
    places = np.array([diagnoser.findings.index(name) for name in names])
    values = values_of_information(diagnoser, diagnoser.step(answers), losses, places)
    assert values == pytest.approx([what_happens(diagnoser, answers, [name], losses) for name in names], abs=1e-7)
    assert values.min() >= 0


@given(seeds, tempering)
def test_several_questions_are_worth_what_their_answers_really_add_together(seed, tempering):
    diagnoser = staged(np.random.default_rng(seed), slip=0.08, temperature=tempering[0], overlap=tempering[1])
    answers = {name: diagnoser.network[name].states[0] for name in ("season", "f0")}
    step, asked = diagnoser.step(answers), FINDINGS[1:4]
    analysis = Preposterior(diagnoser, step, contenders(diagnoser, step, None, 4).columns)
    whole = combined(analysis.of(diagnoser.findings.index(name)) for name in asked)
    assert analysis.value(whole) == pytest.approx(what_happens(diagnoser, answers, asked, 1 - np.eye(4)), abs=1e-9)


def naive(prior, **findings):
    """Each finding is P(yes) under each diagnosis."""
    leaves = [
        Variable(name, ("yes", "no"), ("d",), FullTable([[p, 1 - p] for p in rates]))
        for name, rates in findings.items()
    ]
    return Diagnoser(Network([Variable("d", tuple("abc"[: len(prior)]), (), FullTable(prior)), *leaves]), ["d"])


def plan(diagnoser, answers=None, skipped=(), **options):
    return Interviewer(diagnoser, **{"least_rise": 0.001, **options}).plan(diagnoser.step(answers or {}), skipped)


def test_it_stops_when_no_answers_could_change_the_result_though_they_carry_bits():
    diagnoser = naive((0.5, 0.5), strong=(0.9, 0.1), weak=(0.75, 0.25))
    assert not plan(diagnoser, {"strong": "yes"}, least_rise=0).stop
    after = plan(diagnoser, {"strong": "yes"})
    assert (after.stop, after.remaining, after.could_add().value) == (True, 0, 0)


def test_it_goes_on_when_only_several_answers_together_could_change_the_result():
    diagnoser = naive((0.5, 0.5), strong=(0.9, 0.1), **{f"weak{n}": (0.75, 0.25) for n in range(3)})
    after = plan(diagnoser, {"strong": "yes"})
    assert not after.stop
    # Only three "no" turn it: 0.1 x 0.75³ - 0.9 x 0.25³.
    assert after.could_add() == (3, 3, pytest.approx(0.028125))


def test_with_utilities_it_asks_what_changes_the_treatment_and_stops_when_nothing_does():
    diagnoser = naive((0.45, 0.45, 0.1), twins=(0.95, 0.05, 0.5), costly=(0.1, 0.1, 0.9))
    losses = np.array([[0, 100.0], [0, 100], [500, 0]])
    assert plan(diagnoser).questions[0].finding == "twins"
    assert plan(diagnoser, losses=losses).questions[0].finding == "costly"
    assert plan(diagnoser, {"costly": "no"}, losses=losses).stop
    assert not plan(diagnoser, {"costly": "no"}).stop


def test_a_sure_leader_does_not_end_the_search_for_a_rival_that_is_costly_to_miss():
    diagnoser = naive((0.96, 0.04), sign=(0.5, 0.5), test=(0.02, 0.95))
    assert plan(diagnoser, {"sign": "yes"}).stop
    assert not plan(diagnoser, {"sign": "yes"}, losses=np.array([[0, 100.0], [1000, 0]])).stop


def test_a_checklist_is_ranked_by_what_its_screen_tells():
    lines = {f"line{n}": (0.75, 0.25) for n in range(5)}
    diagnoser = naive((0.5, 0.5), single=(0.7, 0.3), other=(0.76, 0.24), **lines)
    assert plan(diagnoser, costs={"other": 1.2}).questions[0].together == ()
    best, *rest = plan(diagnoser, costs={"other": 1.2}, checklists=dict.fromkeys(lines, "list")).questions
    assert (best.finding, best.together) == ("line0", ("line1", "line2", "line3", "line4"))
    assert [question.finding for question in rest[:4]] == list(best.together)
    assert best.gain == pytest.approx(0.188722, abs=1e-6)


def test_lines_that_tell_the_same_thing_count_once():
    kind = Variable("kind", ("x", "y"), ("d",), FullTable([[0.7, 0.3], [0.3, 0.7]]))
    copies = [Variable(f"copy{n}", ("yes", "no"), ("kind",), FullTable(np.eye(2))) for n in range(5)]
    single = Variable("single", ("yes", "no"), ("d",), FullTable([[0.65, 0.35], [0.35, 0.65]]))
    network = Network([Variable("d", ("a", "b"), (), FullTable([0.5, 0.5])), kind, *copies, single])
    checklists = {copy.name: "list" for copy in copies}
    assert plan(Diagnoser(network, ["d"], hidden=["kind"]), checklists=checklists).questions[0].finding == "single"


def test_a_checklist_is_one_screen_of_an_interview():
    diagnoser = naive((0.5, 0.5), a=(0.8, 0.2), b=(0.8, 0.2), c=(0.7, 0.3))
    turns = Interviewer(diagnoser, checklists={"a": "list", "b": "list"}).interview({"a": "yes", "b": "no"}.get, 2)
    assert [(turn.finding, turn.screen) for turn in turns] == [("a", 1), ("b", 1), ("c", 2)]


def test_a_late_group_is_offered_with_what_it_could_add_and_asked_only_when_it_pays():
    def after_skin(inside, skipped=()):
        diagnoser = naive((0.5, 0.5), skin=(0.8, 0.2), core=inside, flesh=(0.6, 0.4))
        return plan(diagnoser, {"skin": "yes"}, skipped, late={"core": "cut", "flesh": "cut"}, least_rise=0.01)

    modest = after_skin((0.83, 0.17))
    assert modest.stop and modest.way_into("cut") == "core"
    assert modest.could_add() is None and 0.03 <= modest.could_add("cut").value < 0.05
    assert not after_skin((0.99, 0.01)).stop
    assert after_skin((0.99, 0.01), skipped=["flesh"]).stop


@given(seeds)
def test_the_count_to_go_is_never_impossible(seed):
    rng = np.random.default_rng(seed)
    diagnoser = staged(rng, slip=0.08)
    interviewer, (case,) = Interviewer(diagnoser, least_rise=0.001), sample_cases(diagnoser, 1, rng).answers()
    for turn in interviewer.interview(case.get):
        now = interviewer.plan(turn.step)
        assert now.remaining == 0 if now.stop else 1 <= now.remaining <= len(now.questions)


@settings(max_examples=150)
@given(seeds, st.integers(1, 3), tempering, st.booleans())
def test_every_shape_of_base_can_be_interviewed_to_the_end(seed, causes, tempering, priced):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 9, zeros=0.3)
    names = [variable.name for variable in network]
    diagnoses, (context, opener, follow_up, *rest) = names[:causes], map(str, rng.permutation(names[causes:]))
    diagnoser = Diagnoser(
        network,
        diagnoses,
        context=[context],
        normal={name: network[name].states[-1:] for name in names},
        gates={follow_up: Gate(opener, network[opener].states[:1])},
        slip=rng.choice([0, 0.08]),
        temperature=tempering[0],
        overlap=tempering[1],
    )
    interviewer = Interviewer(
        diagnoser,
        answer_rates={rest[0]: 0.0},
        late=dict.fromkeys([follow_up, rest[1]], "cut"),
        checklists={name: "list" for name in [opener, *rest[1:]] if len(network[name].states) == 2},
        least_rise=0.001,
        losses=rng.random((diagnoser.column_starts[-1], 2)).round() if priced else None,
    )
    case = {name: str(rng.choice(network[name].states)) for name in diagnoser.findings if rng.random() < 0.8}
    turns = interviewer.interview(case.get, limit=9)
    assert len({turn.finding for turn in turns}) == len(turns) >= len(diagnoser.findings) - 1
    for turn in turns:
        now = interviewer.plan(turn.step, [each.finding for each in turns[:1] if not each.values])
        assert np.isfinite(now.scores).all() and now.scores.min() >= -1e-9
        assert all(0 <= found.value <= causes for found in (now.could_add(), now.could_add("cut")) if found)
        assert now.way_into("cut") in {None, *(question.finding for question in now.questions)}
