"""The model of profiles, against its formulas written out with loops."""

import math

import numpy as np
import pytest

from diagnose.core.assessment import assess_typed
from diagnose.core.comparing import compare
from diagnose.core.reasoning import Reasoning
from engine import Diagnoser, FullTable, InputError, Network, SparseTable, Variable
from engine.inference.profiles import gains
from tests.profiles import miniature as m

TERMS, DISEASES = 14, 9


def world(seed):
    """Each term's parents, and its frequency in the diseases that list it."""
    rng = np.random.default_rng(seed)
    parents = [set(rng.integers(term, size=rng.integers(1, 3)).tolist()) if term else set() for term in range(TERMS)]
    listed = rng.uniform(0.05, 0.98, (TERMS, DISEASES)) * (rng.random((TERMS, DISEASES)) < 0.25)
    return parents, listed, rng.dirichlet(np.ones(DISEASES))


def diagnoser_of(parents, listed, prior):
    variables = [Variable("d", tuple(map(str, range(DISEASES))), (), FullTable(prior))]
    for term, row in enumerate(listed):
        table = SparseTable(np.array([0.001, 0.999]), row.nonzero()[0], np.column_stack([row, 1 - row])[row > 0])
        variables.append(Variable(f"t{term}", ("yes", "no"), ("d",), table))
    broader = {f"t{term}": [f"t{each}" for each in own] for term, own in enumerate(parents)}
    return Diagnoser(Network(variables), ["d"], normal=dict.fromkeys(broader, ("no",)), broader=broader, profiles=True)


def by_hand(parents, listed, prior, present, excluded):
    def above(term):
        return set().union(*({each} | above(each) for each in parents[term]))

    terms, diseases = range(TERMS), range(DISEASES)
    f = np.array([1 - np.prod([1 - listed[u] for u in terms if t in {u} | above(u)], axis=0) for t in terms])
    mean, size = f.mean(axis=1) + 1e-300, np.maximum(f.sum(axis=0) / f.sum(axis=0).mean(), 0.25)
    vectors = f.T * np.log(mean) ** 2
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
    likeness = (units @ units.T) ** 2 * (1 - np.eye(DISEASES))

    def own(t, d):
        return sum((1 if a == t else 0.15) * (f[a, d] / mean[a]) ** 0.75 for a in {t} | above(t)) / math.sqrt(size[d])

    def ratio(t, d):
        lent = sum(likeness[d, e] * own(t, e) for e in diseases) / (likeness[d].sum() + 0.1)
        return 1 + own(t, d) + 0.3 * lent / math.sqrt(size[d])

    implied = set().union(*map(above, present))
    yeses, noes = present - implied, [t for t in excluded if not above(t) & excluded]
    ratios = np.array([math.prod(ratio(t, d) for t in yeses) for d in diseases], dtype=float)
    ratios *= np.prod([1 - 0.5 * (0.999 * f[t]) ** 10 for t in noes], axis=0)
    readings = [prior * ratios ** (power / max(len(yeses), 1) ** (1 / 3)) for power in (1, 2)]
    return np.mean([each / each.sum() for each in readings], axis=0)


@pytest.mark.parametrize("seed", range(8))
def test_steps_and_batches_follow_the_formulas(seed):
    rng, diagnoser = np.random.default_rng(seed), diagnoser_of(*world(seed))
    cases, expected = [], []
    for count in (0, 1, 2, 3, 4):
        present = set(rng.choice(TERMS, count).tolist())
        yeses = {f"t{term}": "yes" for term in present}
        excluded = {t for t in rng.choice(TERMS, 3).tolist() if f"t{t}" not in diagnoser.step(yeses).answers}
        cases.append(yeses | {f"t{term}": "no" for term in excluded})
        expected.append(by_hand(*world(seed), present, excluded))
    assert np.array([diagnoser.step(case).posteriors["d"] for case in cases]) == pytest.approx(np.array(expected), 1e-4)
    assert diagnoser.batch(cases)["d"] == pytest.approx(np.array(expected), 1e-4)


def test_the_forecast_agrees_with_each_terms_own_chances():
    diagnoser = diagnoser_of(*world(0))
    step = diagnoser.step({"t5": "yes"})
    assert step.forecast() == pytest.approx(np.concatenate([step.predicted(term) for term in diagnoser.findings]))
    for disease in range(DISEASES):
        joints = np.concatenate([step.joint(term, "d")[disease] for term in diagnoser.findings])
        assert step.forecast("d", str(disease)) == pytest.approx(joints / step.posteriors["d"][disease])


def test_gains_are_the_same_from_the_leaders_alone_while_the_rest_stand_as_their_priors(monkeypatch):
    diagnoser = diagnoser_of(*world(1))
    whole = diagnoser.step({}).gain_array
    monkeypatch.setattr(gains, "LEADERS", 3)
    assert whole.max() > 0.1
    assert diagnoser.step({}).gain_array == pytest.approx(whole, abs=1e-5)


def test_another_shape_is_refused():
    disease = Variable("d", ("a", "b"), (), FullTable([0.5, 0.5]))
    colour = Variable("colour", ("red", "blue", "none"), ("d",), FullTable([[0.2, 0.3, 0.5]] * 2))
    with pytest.raises(InputError, match="“colour” must be a yes/no finding"):
        Diagnoser(Network([disease, colour]), ["d"], normal={"colour": ["none"]}, profiles=True)


def chance(base, disease, answers):
    return assess_typed(base, answers).probabilities[base.positions[disease]]


def test_a_broader_or_a_related_term_still_finds_the_disease(tiny):
    exact, broader, related, none = (
        chance(tiny, m.EPILEPSY, dict.fromkeys(terms, True)) for terms in ([m.FOCAL], [m.SEIZURE], [m.ABSENCE], [])
    )
    assert min(exact, broader) > related > none


def test_a_denied_sign_and_an_absent_hallmark_speak_against_a_disease(tiny):
    assert chance(tiny, m.CLOUDED, {m.SHORT: True, m.ATAXIA: True}) < chance(tiny, m.CLOUDED, {m.SHORT: True})
    assert chance(tiny, m.ATAXIC, {m.ATAXIA: False}) < 0.6 * chance(tiny, m.ATAXIC, {})


def test_an_exclusion_above_a_present_term_changes_no_rank(tiny):
    plain, step = (tiny.diagnoser().step({m.ATAXIA: "yes"} | more) for more in ({}, {m.NERVOUS: "no"}))
    assert set(step.conflict) == {m.ATAXIA, m.NERVOUS}
    assert step.posterior_array == pytest.approx(plain.posterior_array, abs=0.02)


def test_what_an_answer_would_do_is_what_it_then_does(tiny):
    reasoning = Reasoning(assess_typed(tiny, {m.SEIZURE: True}))
    for term in (m.FOCAL, m.ATAXIA):
        for value, _chance, diagnosis, promised in reasoning.outcomes(tiny.findings[term]):
            assert promised == pytest.approx(chance(tiny, diagnosis.key, {m.SEIZURE: True, term: value.key}))


@pytest.mark.parametrize(
    ("disease", "term", "expected"),
    [
        (m.EPILEPSY, m.FOCAL, ("same", m.FOCAL, 0.5, "")),
        (m.EPILEPSY, m.NERVOUS, ("narrower", m.FOCAL, 0.5, "")),
        (m.ORPHAN, m.ABSENCE, ("broader", m.SEIZURE, 0.025, "")),
        (m.EPILEPSY, m.CATARACT, ("denied", m.CATARACT, 0, "")),
        (m.ATAXIC, m.SHORT, ("none", "", 0, "")),
    ],
)
def test_a_match_names_the_annotation(tiny, disease, term, expected):
    assert tiny.diagnoser().profile(disease).match(term) == expected


def test_a_broader_term_counts_as_matching(tiny):
    found = compare(tiny, {m.SEIZURE: ("yes",), m.CATARACT: ("yes",), m.SHORT: ("yes",)}, tiny.named(m.EPILEPSY))
    assert (found.matches, found.differs[0].finding.key, found.unknown) == ([m.SEIZURE], m.CATARACT, [m.SHORT])
