import numpy as np
import pytest

from engine import Diagnoser, FullTable, Gate, InputError, Network, UnknownName, Variable
from engine.inference import heckerman

YES_NO = ("yes", "no")


def naive(prior, *columns, **options):
    """Each column is P(yes | diagnosis) for one finding."""
    disease = Variable("d", tuple("abc"[: len(prior)]), (), FullTable(np.array(prior)))
    findings = [
        Variable(f"f{i}", YES_NO, ("d",), FullTable(np.column_stack([column, 1 - np.array(column)])))
        for i, column in enumerate(columns)
    ]
    return Diagnoser(Network([disease, *findings]), ["d"], **options)


def beliefs(diagnoser, case, method):
    return heckerman.posteriors_by_method(diagnoser, [case], method)["d"][0]


PRIOR, F0, F1 = np.array([0.5, 0.3, 0.2]), np.array([0.9, 0.4, 0.1]), np.array([0.3, 0.8, 0.5])
CASE = {"f0": "yes", "f1": "no"}


@pytest.mark.parametrize("slip", [0, 0.08])
def test_simple_bayes_is_exact_where_findings_are_independent(slip):
    diagnoser = naive(PRIOR, F0, F1, slip=slip)
    assert beliefs(diagnoser, CASE, "simple-bayes") == pytest.approx(beliefs(diagnoser, CASE, "bayes"))


def test_a_follow_up_implies_its_gate():
    diagnoser, case = naive(PRIOR, F0, F1, gates={"f1": Gate("f0", ("yes",))}), {"f1": "no"}
    assert beliefs(diagnoser, case, "simple-bayes") == pytest.approx(beliefs(diagnoser, CASE, "bayes"))


def test_simple_bayes_counts_a_copied_finding_twice():
    network = naive([0.5, 0.5], [0.8, 0.2]).network
    diagnoser = Diagnoser(Network([*network, Variable("copy", YES_NO, ("f0",), FullTable(np.eye(2)))]), ["d"])
    case = {"f0": "yes", "copy": "yes"}
    assert beliefs(diagnoser, case, "bayes")[0] == pytest.approx(0.8)
    assert beliefs(diagnoser, case, "simple-bayes")[0] == pytest.approx(0.64 / 0.68)


def test_odds_likelihood_by_hand():
    odds = PRIOR / (1 - PRIOR)
    for likelihood in (F0, 1 - F1):
        odds = odds * likelihood / ((PRIOR @ likelihood - PRIOR * likelihood) / (1 - PRIOR))
    expected = odds / (1 + odds)
    assert beliefs(naive(PRIOR, F0, F1), CASE, "odds-likelihood") == pytest.approx(expected / expected.sum())


def test_dempster_shafer_by_hand():
    first, second = (PRIOR * likelihood / (PRIOR @ likelihood) for likelihood in (F0, 1 - F1))
    expected = 1 - (1 - first) * (1 - second)
    assert beliefs(naive(PRIOR, F0, F1), CASE, "dempster-shafer") == pytest.approx(expected / expected.sum())


def test_the_papers_example_without_underflow():
    diagnoser = naive([1 / 3] * 3, *[[0.8, 0.6, 0.2]] * 4000)
    case = dict.fromkeys(diagnoser.findings, "yes")
    assert beliefs(diagnoser, case, "simple-bayes") == pytest.approx([1, 0, 0])
    assert beliefs(diagnoser, case, "odds-likelihood") == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize("method", heckerman.METHODS)
def test_one_observation_gives_bayes_rule_and_none_the_prior(method):
    diagnoser = naive(PRIOR, F0, F1)
    found = heckerman.posteriors_by_method(diagnoser, [{"f0": "yes"}, {}, {"f0": YES_NO}], method)["d"]
    assert found == pytest.approx(np.array([PRIOR * F0 / (PRIOR @ F0), PRIOR, PRIOR]))
    assert heckerman.posteriors_by_method(diagnoser, [], method)["d"].shape == (0, 3)


@pytest.mark.parametrize("method", ["simple-bayes", "odds-likelihood"])
def test_a_case_that_rules_everything_out_gets_zeros(method):
    diagnoser = naive([0.5, 0.5], [1, 0], [0, 1])
    assert beliefs(diagnoser, {"f0": "yes", "f1": "yes"}, method).tolist() == [0, 0]
    assert beliefs(diagnoser, {"f0": "yes"}, method).tolist() == [1, 0]


@pytest.mark.parametrize("method", heckerman.METHODS)
def test_a_certain_prior_stays_certain(method):
    assert beliefs(naive([1, 0], [0.5, 0.9]), {"f0": "yes"}, method) == pytest.approx([1, 0])


def test_refusals():
    diagnoser = naive(PRIOR, F0, F1)
    with pytest.raises(InputError, match="no method"):
        beliefs(diagnoser, CASE, "guess")
    with pytest.raises(UnknownName, match="perhaps"):
        beliefs(diagnoser, {"f0": "perhaps"}, "simple-bayes")
    with pytest.raises(InputError, match="one diagnosis at a time"):
        beliefs(Diagnoser(diagnoser.network, ["d", "f0"]), {}, "simple-bayes")
