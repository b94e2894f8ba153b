"""What is implied, closed and counted, against sums worked out from the tables."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Diagnoser, FullTable, Gate, InputError, Network, NoisyMax, Variable
from engine.analysis import GoodnessOfFit, WeightOfEvidence
from engine.inference import compilation, remainders
from engine.inference.causes.algorithm import TwoLayerInference
from engine.inference.causes.two_layers import TwoLayers
from engine.inference.selection import Selection, _propagating, choose
from engine.model import Hierarchy, SparseTable, passed_up
from engine.sampling import sample_cases
from knowledge.core.diagnoses import Diagnosis

BROADER = {"rash": ["skin"], "hives": ["rash", "allergic"], "spots": ["rash"], "itch": ["skin"], "wheeze": ["allergic"]}
LEAVES = ["hives", "spots", "itch", "wheeze"]
NAMES = [*LEAVES, "rash", "skin", "allergic", "fever", "colour"]
GATES = {"colour": Gate("spots", ("yes",))}
TREE = Hierarchy(BROADER)
YES_NO = ("yes", "no")
CAUSES = ["a", "b", "c"]
NORMAL = dict.fromkeys(NAMES, ("no",))


def both(chances):
    return np.stack([chances, 1 - np.asarray(chances)], axis=-1)


def flat_network(shape, seed=0):
    rng = np.random.default_rng(seed)
    if shape == "several":
        causes = [Variable(name, YES_NO, (), FullTable([0.2, 0.8])) for name in CAUSES]

        def table():
            return NoisyMax(tuple(both([rng.random(), 0]) for _ in CAUSES), both(rng.random() / 10), (1, 0))

        return Network(causes + [Variable(name, YES_NO, tuple(CAUSES), table()) for name in NAMES])

    def table():
        if shape == "full":
            return FullTable(both(rng.random(4)))
        return SparseTable(both(0.01), np.sort(rng.permutation(4)[:2]), both(rng.random(2)))

    disease = Variable("disease", tuple("wxyz"), (), FullTable([0.4, 0.3, 0.2, 0.1]))
    return Network([disease] + [Variable(name, YES_NO, ("disease",), table()) for name in NAMES])


def diagnoser(shape, slip=0.05, **more):
    network, names = flat_network(shape), CAUSES if shape == "several" else ["disease"]
    options = {"normal": NORMAL | dict.fromkeys(CAUSES, ("no",)), "gates": GATES, "broader": BROADER, "slip": slip}
    network = passed_up(network, Diagnoser(network, names, **options).follow_ups, {})
    return Diagnoser(network, names, **options, **more)


SHAPES = {shape: diagnoser(shape, temperature=1.3, overlap=0.1) for shape in ("full", "sparse", "several")}
answers = st.dictionaries(st.sampled_from(NAMES), st.sampled_from([("yes",), ("yes",), ("no",), YES_NO]))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_broader_finding_is_the_or_of_its_leaves_each_taken_once(shape):
    network = SHAPES[shape].network
    for name in TREE.children:
        none = np.prod([network.dense(leaf)[..., 1] for leaf in TREE.below(name) & {*LEAVES}], axis=0)
        assert network.dense(name)[..., 1] == pytest.approx(none)


def test_a_leaf_that_two_paths_reach_counts_once():
    network = flat_network("full")
    diamond = {"hives": ["rash", "allergic"], "rash": ["skin"], "allergic": ["skin"]}
    rule = Diagnoser(network, ["disease"], normal=NORMAL, broader=diamond).follow_ups
    assert passed_up(network, rule, {}).dense("skin") == pytest.approx(network.dense("hives"))


def test_a_broad_answer_alone_gives_the_posterior_of_any_leaf_by_enumeration():
    own = diagnoser("full", slip=0)
    weights = np.zeros(4)
    for values in product((0, 1), repeat=3):
        if 0 in values:
            rows = (own.network.dense(leaf)[:, v] for leaf, v in zip(("hives", "spots", "itch"), values, strict=True))
            weights += np.prod(list(rows), axis=0) * own.priors["disease"]
    assert own.step({"skin": "yes"}).posterior_array == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize("slip", [0, 0.1])
@pytest.mark.parametrize("shape", ["full", "sparse"])
@pytest.mark.parametrize("denied", [["hives"], ["hives", "itch"], ["rash"]])
def test_a_broad_yes_with_some_kinds_denied_by_enumeration(shape, slip, denied):
    own, said = diagnoser(shape, slip=slip), {"skin": "yes"} | dict.fromkeys(denied, "no")
    weights = np.zeros(4)
    for hives, spots, itch in product((0, 1), repeat=3):  # 0 is yes
        leaves = {"hives": hives, "spots": spots, "itch": itch}
        true = leaves | {"rash": min(hives, spots), "skin": min(hives, spots, itch)}
        reported = np.prod([own.reporting(name)[true[name], YES_NO.index(value)] for name, value in said.items()])
        weights += reported * np.prod([own.network.dense(name)[:, value] for name, value in leaves.items()], axis=0)
    weights *= own.priors["disease"]
    assert own.step(said).posterior_array == pytest.approx(weights / weights.sum())
    assert own.batch([said]).log_evidence[0] == pytest.approx(np.log(weights.sum()))


ALGORITHMS = {
    "listing": choose,
    "tree": lambda layout, _ontology: _propagating(layout),
    "sweep": lambda layout, _ontology: Selection(TwoLayerInference, lambda: TwoLayers(layout)),
}


def joint_with_causes(own, said):
    """P(a, b, c, the answers), summed over the true values of the leaves. A broader finding is the OR of those."""
    unrelated = [*LEAVES, "fever"]
    joint = np.zeros((2, 2, 2))
    for values in product((0, 1), repeat=len(unrelated)):  # 0 is yes
        true = dict(zip(unrelated, values, strict=True))
        chances = np.prod([own.network.dense(name)[..., value] for name, value in true.items()], axis=0)
        true |= {name: min(true[leaf] for leaf in TREE.below(name) & {*LEAVES}) for name in TREE.children}
        joint += chances * np.prod([own.reporting(f)[true[f], YES_NO.index(value)] for f, value in said.items()])
    return joint * np.einsum("a,b,c", *(own.priors[cause] for cause in CAUSES))


@pytest.mark.parametrize("slip", [0, 0.1])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "said",
    [
        {"rash": "yes", "hives": "no"},
        {"skin": "yes", "hives": "no", "itch": "no", "fever": "yes"},
        {"skin": "yes", "rash": "no", "wheeze": "yes"},
    ],
)
def test_a_broad_yes_with_some_kinds_denied_and_several_causes_by_enumeration(monkeypatch, algorithm, slip, said):
    monkeypatch.setattr(compilation, "choose", ALGORITHMS[algorithm])
    monkeypatch.setattr(remainders, "UNLISTED", 0)  # the sum knows of no other kinds, and one leak is below this floor
    own = diagnoser("several", slip=slip)
    joint = joint_with_causes(own, said)
    posterior, step, batch = joint / joint.sum(), own.step(said), own.batch([{}, said])
    assert [step.log_evidence, batch.log_evidence[1]] == pytest.approx([np.log(joint.sum())] * 2)
    for cause in CAUSES:
        expected = np.einsum(f"abc->{cause}", posterior)
        assert step.posteriors[cause] == pytest.approx(expected)
        assert batch[cause][1] == pytest.approx(expected)
    explained = np.zeros_like(posterior)
    for each in own.explanations(said, 8):
        explained[tuple(int((cause, "yes") not in each.causes) for cause in CAUSES)] = each.probability
    assert explained == pytest.approx(posterior)
    assert step.chances_of_any([[("a", "yes"), ("b", "yes")]]) == pytest.approx([1 - posterior[1, 1].sum()])


@pytest.mark.parametrize("count", [2, 14, 80])
def test_a_broad_yes_does_not_favour_a_cause_that_has_only_the_denied_kind(count):
    causes = [Variable(f"cause {i}", YES_NO, (), FullTable([0.2, 0.8])) for i in range(count)]
    names, kinds = [cause.name for cause in causes], {"hives": ["rash"], "spots": ["rash"]}

    def finding(name, parents):
        return Variable(name, YES_NO, tuple(parents), NoisyMax((both([0.5, 0]),) * len(parents), both(0.01), (1, 0)))

    network = Network([*causes, finding("hives", names[:1]), finding("spots", names[1:]), finding("rash", [])])
    options = {"normal": dict.fromkeys(["rash", *kinds], ("no",)), "broader": kinds}
    own = Diagnoser(passed_up(network, Diagnoser(network, names, **options).follow_ups, {}), names, **options)
    spots = own.step({"spots": "yes", "hives": "no"})
    assert own.step({"rash": "yes", "hives": "no"}).posterior_array == pytest.approx(spots.posterior_array)


def test_with_several_causes_a_broad_yes_with_every_kind_denied_says_only_what_the_noes_do():
    own, noes = diagnoser("several", slip=0), {"hives": "no", "spots": "no"}
    step = own.step(noes | {"rash": "yes"})
    assert not step.conflict
    assert step.posterior_array == pytest.approx(own.step(noes).posterior_array)


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(list(SHAPES)), st.lists(answers, min_size=1, max_size=4))
def test_a_batch_is_its_steps_and_what_is_implied_changes_nothing(shape, cases):
    own = SHAPES[shape]
    batch = own.batch(cases)
    for row, case in enumerate(cases):
        step = own.step(case)
        assert np.concatenate([batch[name][row] for name in own.diagnoses]) == pytest.approx(step.posterior_array)
        assert batch.conflicts[row] == bool(step.conflict)
        assert not any(step.gains.get(name) for name in {*step.answers, *own.follow_ups.closed(case)})
        assert step.forecast().reshape(-1, 2).sum(axis=1) == pytest.approx(1)
        if not step.conflict:
            spelt_out = own.step(own.follow_ups.completed(case))
            assert spelt_out.posterior_array == pytest.approx(step.posterior_array)
            assert spelt_out.gain_array == pytest.approx(step.gain_array)


def test_a_specific_answer_weighs_and_fits_as_it_would_without_a_hierarchy():
    own, flat = diagnoser("full"), Diagnoser(flat_network("full"), ["disease"], slip=0.05)
    alone = {"hives": ("yes",), "fever": ("no",)}
    spelt_out = alone | {"rash": ("yes",), "skin": ("yes",)}
    first = Diagnosis("w", "disease", "w", *[None] * 7)
    assert own.step(spelt_out).posterior_array == pytest.approx(flat.step(alone).posterior_array)
    weights = WeightOfEvidence(own, spelt_out).weights(first)
    assert weights == pytest.approx(WeightOfEvidence(flat, alone).weights(first))
    assert GoodnessOfFit(own).score(own.step(spelt_out)) == pytest.approx(GoodnessOfFit(flat).score(flat.step(alone)))


def test_a_contradiction_names_both_findings_and_a_no_closes_follow_ups_too():
    own = SHAPES["full"]
    assert set(own.step({"hives": "yes", "rash": "yes", "skin": "no", "fever": "no"}).conflict) == {"hives", "skin"}
    assert set(own.step({"colour": "no", "skin": "no"}).conflict) == {"colour", "skin"}
    assert own.follow_ups.closed({"rash": ("no",)}) == {"hives", "spots", "colour"}
    assert own.follow_ups.closed({"rash": ()}) == set()


@pytest.mark.parametrize(
    ("said", "asked", "value"),
    [
        ({"rash": "yes"}, "hives", "yes"),
        ({"rash": "yes"}, "hives", "no"),
        ({"itch": "no"}, "skin", "no"),
        ({"itch": "no"}, "skin", "yes"),
        ({"skin": "yes", "itch": "no"}, "hives", "yes"),
    ],
)
def test_the_gain_of_an_answer_that_would_replace_another_is_given_that_one(said, asked, value):
    own = diagnoser("full", slip=0)
    step, after = own.step(said), own.step(said | {asked: value})
    joint, place = step.joint(asked, "disease"), YES_NO.index(value)
    assert joint[:, place].sum() == pytest.approx(np.exp(after.log_evidence - step.log_evidence))
    assert step.posteriors_after(asked, "disease")[place] == pytest.approx(after.posterior_array)
    apart = joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)
    assert step.gains[asked] == pytest.approx((joint * np.log2(joint / apart)).sum())


def test_an_opener_that_is_also_the_broader_finding_still_counts():
    network, normal = flat_network("full"), NORMAL
    plain = Diagnoser(network, ["disease"], gates=GATES)
    own = Diagnoser(network, ["disease"], gates=GATES, normal=normal, broader={"colour": ["spots"]})
    expected = plain.step({"colour": "yes"}).posterior_array
    assert own.step({"colour": "yes"}).posterior_array == pytest.approx(expected)
    assert own.batch([{"colour": "yes"}])["disease"][0] == pytest.approx(expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_sampled_cases_obey_the_hierarchy_and_keep_their_frequencies(shape):
    own = diagnoser(shape, slip=0)
    codes = sample_cases(own, 4000, np.random.default_rng(0)).codes
    assert not own.batch_codes(codes).conflicts.any()
    for name in ("hives", "rash", "skin"):
        share = (codes[:, own.findings.index(name)] == 0).mean()
        assert share == pytest.approx(own.step({}).predicted(name)[0], abs=0.03)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_chance_of_at_least_one_cause_by_enumeration(monkeypatch, algorithm):
    monkeypatch.setattr(compilation, "choose", ALGORITHMS[algorithm])
    own, said = diagnoser("several"), {"rash": "yes", "fever": "yes"}
    expected = sum(each.probability for each in own.explanations(said, 8) if {*each.causes} - {("c", "yes")})
    (found,) = own.step(said).chances_of_any([[("a", "yes"), ("b", "yes")]])
    assert found == pytest.approx(expected)
    assert found < sum(own.step(said).posteriors[name][0] for name in "ab")


@pytest.mark.parametrize(
    ("broader", "words"),
    [
        ({"rash": ["skin"], "skin": ["rash"]}, "cycle"),
        ({"rash": ["nothing"]}, "nothing"),
        ({"rash": ["disease"]}, "yes/no"),
    ],
)
def test_what_cannot_be_a_hierarchy_is_refused(broader, words):
    with pytest.raises(InputError, match=words):
        Diagnoser(flat_network("full"), ["disease"], normal=NORMAL, broader=broader)
