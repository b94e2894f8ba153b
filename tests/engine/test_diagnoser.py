"""The Diagnoser's promises: answers, gates, slips, temperature, conflicts and bad input."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine import (
    Diagnoser,
    FullTable,
    Gate,
    InputError,
    Network,
    NoisyMax,
    SparseTable,
    UnknownName,
    Variable,
    from_henrion,
)
from engine.sampling import sample_cases
from tests.engine.oracle import Oracle, random_network

YES_NO = ("yes", "no")


def variable(name, states, parents, rows):
    return Variable(name, states, parents, FullTable(rows))


def yes_no(name, chances, *parents):
    chances = np.array(chances, dtype=float)
    return variable(name, YES_NO, parents or ("mould",), np.stack([chances, 1 - chances], axis=-1))


MOULD = variable("mould", ("blue", "grey"), (), [0.5, 0.5])
SOFT = yes_no("soft", [0.8, 0.3])
SPORES = yes_no("spores", [0.6, 0.4])
COLOUR = variable("colour", ("green", "grey", "white"), ("mould",), [[0.7, 0.1, 0.2], [0.1, 0.6, 0.3]])
GATES = {"colour": Gate("spores", ("yes",))}


def moulds(*findings, **options):
    return Diagnoser(Network([MOULD, *findings]), ["mould"], **options)


def blue(diagnoser, answers):
    """From a step, after checking that small and large batches agree with it."""
    step = diagnoser.step(answers)
    for others in (0, 100):
        batch = diagnoser.batch([answers, *sample_cases(diagnoser, others, np.random.default_rng(0)).answers()])
        assert_allclose(batch["mould"][0], step.posteriors["mould"], atol=1e-9)
        assert batch.conflicts[0] == bool(step.conflict)
    return step.posteriors["mould"][0]


def test_bayes_rule():
    assert blue(moulds(SOFT), {"soft": "yes"}) == pytest.approx(0.7273, abs=1e-4)


def test_a_stage_that_can_be_answered():
    stage = variable("stage", ("early", "late"), (), [0.5, 0.5])
    diagnoser = moulds(stage, yes_no("soft", [[0.3, 0.8], [0.1, 0.6]], "mould", "stage"))
    assert blue(diagnoser, {"stage": "late", "soft": "yes"}) == pytest.approx(0.5714, abs=1e-4)


def test_a_label_is_never_a_position():
    diagnoser = moulds(variable("rings", ("1", "2"), ("mould",), [[0.8, 0.2], [0.3, 0.7]]))
    assert blue(diagnoser, {"rings": "1"}) == pytest.approx(0.7273, abs=1e-4)
    with pytest.raises(UnknownName):
        diagnoser.step({"rings": 1})


def test_loops_are_exact():
    both = yes_no("C", [[1, 0], [0, 0]], "A", "B")
    assert moulds(yes_no("A", [0.9, 0.1]), yes_no("B", [0.9, 0.1]), both).step({}).predicted("C")[0] == pytest.approx(
        0.41
    )


@pytest.mark.parametrize("shape", ["flat", "chain"])
def test_two_thousand_answers_do_not_underflow(shape):
    findings = [yes_no("f0", [0.002, 0.001])]
    for number in range(1, 2000):
        chained = shape == "chain"
        parents = ("mould", f"f{number - 1}") if chained else ()
        findings.append(yes_no(f"f{number}", [[0.001, 0.5]] * 2 if chained else [0.001] * 2, *parents))
    diagnoser, answers = moulds(*findings, SOFT), {finding.name: "yes" for finding in findings}
    assert blue(diagnoser, answers) == pytest.approx(2 / 3)
    assert diagnoser.step(answers).gains["soft"] > 0.1


def test_a_thousand_answers_each_way_cancel():
    findings = [yes_no(f"f{number}", [0.9, 0.001] if number < 1000 else [0.001, 0.9]) for number in range(2000)]
    assert blue(moulds(*findings), {finding.name: "yes" for finding in findings}) == pytest.approx(0.5)


def test_ticked_values_add_and_none_is_no_answer():
    diagnoser = moulds(COLOUR)
    assert blue(diagnoser, {"colour": ["white", "green", "green"]}) == pytest.approx(0.9 / 1.3)
    assert "colour" in diagnoser.step({"colour": []}).gains


def test_a_follow_up_implies_its_gate():
    diagnoser = moulds(SPORES, COLOUR, gates=GATES)
    assert diagnoser.step({"colour": "green"}).answers == {"colour": ("green",), "spores": ("yes",)}
    for answers in ({"colour": "green"}, {"colour": "green", "spores": YES_NO}):
        assert blue(diagnoser, answers) == pytest.approx(0.42 / 0.46)
    assert diagnoser.step({}).gains["colour"] > 0 == diagnoser.step({"spores": "no"}).gains["colour"]


@pytest.mark.parametrize("slip", [0, 0.2])
def test_contradicting_a_gate_of_a_gate_is_a_conflict(slip):
    diagnoser = moulds(SOFT, SPORES, COLOUR, gates=GATES | {"spores": Gate("soft", ("yes",))}, slip=slip)
    answers = {"soft": "no", "colour": "green"}
    assert diagnoser.step(answers).conflict == ("soft", "colour")
    assert 0 < blue(diagnoser, answers) < 1


def test_impossible_answers_are_named_and_then_allow_for_a_slip():
    diagnoser = moulds(SOFT, SPORES, yes_no("green", [[0.9, 0], [0.1, 0]], "mould", "spores"))
    answers = {"soft": "yes", "spores": "no", "green": "yes"}
    assert diagnoser.step(answers).conflict == ("spores", "green")
    assert blue(diagnoser, answers) == pytest.approx(
        Oracle(diagnoser.network, slip=0.08).posterior(answers, "mould")[0]
    )


def test_the_conflict_is_a_smallest_one():
    three = variable("mould", ("blue", "grey", "black"), (), [1 / 3] * 3)
    findings = [yes_no(f"not {n}", 1 - np.eye(3)[n]) for n in range(3)] + [yes_no("only 0", [1, 0, 0])]
    step = Diagnoser(Network([three, *findings]), ["mould"]).step({finding.name: "yes" for finding in findings})
    assert step.conflict == ("not 0", "only 0")


@pytest.mark.parametrize("context", [(), ("never",)])
def test_a_value_that_never_occurs_is_a_conflict_even_with_slips(context):
    diagnoser, answers = moulds(SOFT, yes_no("never", [0, 0]), slip=0.1, context=context), {"never": "yes"}
    assert diagnoser.step(answers).conflict == ("never",)
    assert blue(diagnoser, answers) == pytest.approx(0.5)


def test_temperature_softens_the_likelihood_but_not_the_context():
    season = variable("season", ("wet", "dry"), (), [0.5, 0.5])
    network = Network([season, variable("mould", MOULD.states, ("season",), [[0.9, 0.1], [0.2, 0.8]]), SOFT, SPORES])
    diagnoser, answers = (
        Diagnoser(network, ["mould"], context=["season"], temperature=2),
        {"season": "wet", "soft": "yes"},
    )
    assert blue(diagnoser, answers) == pytest.approx(0.9 * 0.8**0.5 / (0.9 * 0.8**0.5 + 0.1 * 0.3**0.5))
    step = diagnoser.step(answers)
    assert_allclose(step.joint("spores", "mould"), step.posteriors["mould"][:, None] * diagnoser.likelihoods("spores"))


@pytest.mark.parametrize("answers", [{"sofft": "yes"}, {"soft": "yess"}, {"mould": "blue"}, {"soft": ["yes", None]}])
def test_unknown_names(answers):
    diagnoser = moulds(SOFT)
    for call in (diagnoser.step, diagnoser.explanations, lambda case: diagnoser.batch([{"soft": "no"}, case])):
        with pytest.raises(UnknownName):
            call(answers)


def test_a_value_of_another_finding_is_unknown_in_a_batch():
    with pytest.raises(UnknownName, match="green"):
        moulds(SOFT, COLOUR).batch([{"soft": "green", "colour": "green"}])


@pytest.mark.parametrize(
    "options",
    [
        {"slip": 1},
        {"slip": float("nan")},
        {"temperature": 0},
        {"hidden": ["mould"]},
        {"context": ["moon"]},
        {"confusion": {"soft": [[1, 0]]}},
        {"gates": {"soft": Gate("soft", ("yes",))}},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        moulds(SOFT, **options)


@pytest.mark.parametrize("codes", [[[2]], [[-2]], [[0, 0]], [[0.5]]])
def test_bad_codes_are_refused(codes):
    with pytest.raises(InputError):
        moulds(SOFT).batch_codes(np.array(codes))


def test_no_cases_and_no_findings():
    assert moulds(SOFT).batch([])["mould"].shape == (0, 2)
    assert blue(moulds(slip=0.1), {}) == 0.5
    assert not moulds().step({}).gains


def test_thousands_of_diagnoses_stay_sparse():
    rng, count = np.random.default_rng(0), 3000
    disease = variable("mould", tuple(map(str, range(count))), (), np.full(count, 1 / count))
    tables = [SparseTable([0.001, 0.999], np.sort(rng.choice(count, 5, False)), [[0.6, 0.4]] * 5) for _ in range(count)]
    network = Network([disease, *(Variable(f"f{n}", YES_NO, ("mould",), table) for n, table in enumerate(tables))])
    tracemalloc.start()
    diagnoser, peak = Diagnoser(network, ["mould"]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000
    posterior = diagnoser.step({"f7": "yes"}).posteriors["mould"]
    assert_allclose(posterior[tables[7].listed], 0.6 / (5 * 0.6 + (count - 5) * 0.001))
    assert diagnoser.nbytes < 3_000_000  # In full, the tables alone would take 144 MB.


def test_another_slip_reuses_the_compiled_network():
    network = random_network(np.random.default_rng(0), 15)
    assert Diagnoser(network, ["v0"])._algorithm.structure is Diagnoser(network, ["v0"], slip=0.1)._algorithm.structure


def test_threads_share_a_diagnoser():
    rng = np.random.default_rng(1)
    network = random_network(rng, 20)
    shared, alone = (Diagnoser(Network(network), ["v0", "v3"], slip=0.05) for _ in range(2))
    cases = sample_cases(alone, 200, rng, missing=0.7).answers()
    with ThreadPoolExecutor(8) as pool:
        gains = list(pool.map(lambda case: shared.step(case).gain_array, cases))
    assert_array_equal(gains, [alone.step(case).gain_array for case in cases])


def test_a_later_batch_may_answer_other_findings():
    rng = np.random.default_rng(2)
    diagnoser = Diagnoser(random_network(rng, 20, kinds=["full"]), ["v0", "v3"])
    cases = sample_cases(diagnoser, 100, rng, missing=0.3).answers()
    for batch in ([{"v9": "s0"}] * 100, cases, [case | {"v5": ["s0", "s1"]} for case in cases]):
        assert_allclose(diagnoser.batch(batch)["v3"][0], diagnoser.step(batch[0]).posteriors["v3"])


def test_henrions_parameters_include_the_leak():
    gate = NoisyMax(([[1, 0], [0.2, 0.8]],), [0.9, 0.1], (0, 1))
    assert_allclose(gate.henrion()[0][:, 1], [0.1, 0.8 + 0.2 * 0.1])
    graded = NoisyMax(([[0, 0, 1], [0.5, 0.3, 0.2]],), [0.05, 0.15, 0.8], (2, 1, 0))
    assert_allclose(from_henrion(graded.henrion(), graded.leak, graded.order).strengths, graded.strengths, atol=1e-12)
    with pytest.raises(InputError, match="leak"):
        from_henrion([[[0.9, 0.1], [0.95, 0.05]]], [0.9, 0.1], (0, 1))
