"""The rule of follow-ups, by name against the oracle, and on codes against the rule by name."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Diagnoser, FullTable, Gate, Network, Variable
from tests.engine.agreement import random_answers, random_gates
from tests.engine.oracle import Oracle, random_network


def random_diagnoser(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 7, kinds=["full"])
    return Diagnoser(network, ["v0"], gates=random_gates(rng, network, [v.name for v in network][1:])), rng


@given(st.integers(0, 2**32))
def test_what_answers_imply_and_close(seed):
    diagnoser, rng = random_diagnoser(seed)
    oracle, rule = Oracle(diagnoser.network, gates=diagnoser.gates), diagnoser.follow_ups
    typed = random_answers(rng, diagnoser.network, list(diagnoser.findings))
    answers = {name: (given,) if isinstance(given, str) else tuple(given) for name, given in list(typed.items())[:3]}
    in_force, contradicted = rule.implied(answers)
    assert contradicted == (not all(oracle.in_force(answers).values()))
    assert rule.implied(dict(reversed(answers.items()))) == (in_force, contradicted)
    if not contradicted:
        assert {name: set(values) for name, values in in_force.items()} == oracle.in_force(answers)
        closed = {finding for finding in diagnoser.findings if oracle.is_closed(answers, finding)}
        waiting = {f for f in diagnoser.gates if any(gate.finding not in in_force for gate in oracle.conditions(f))}
        assert (rule.closed(in_force), rule.unopened(in_force)) == (closed, closed | waiting)


@given(st.integers(0, 2**32))
def test_leaving_normal_answers_blank_loses_nothing(seed):
    diagnoser, rng = random_diagnoser(seed)
    rule, shape = diagnoser.coded_follow_ups, (20, len(diagnoser.findings))
    asked = rule.as_asked(rng.integers(0, 2, shape))
    codes = np.where(rng.random(shape) < 0.5, -1, asked)
    filled = rule.blanks_as_normal(np.where(asked == 1, asked, codes), np.zeros(shape[1], dtype=int))
    assert (filled == asked).all()


YES, NO, BLANK = 0, 1, -1


@pytest.mark.parametrize(
    ("record", "read"),
    [
        ([BLANK, BLANK, BLANK], [NO, BLANK, BLANK]),
        ([YES, BLANK, BLANK], [YES, NO, BLANK]),
        ([BLANK, YES, BLANK], [BLANK, YES, NO]),
        ([BLANK, BLANK, YES], [BLANK, BLANK, YES]),
        ([NO, NO, NO], [NO, BLANK, BLANK]),
        ([NO, YES, BLANK], [NO, YES, NO]),
    ],
)
def test_a_record_that_lists_only_what_is_abnormal(record, read):
    network = Network(
        Variable(name, ("yes", "no"), (), FullTable([0.5, 0.5])) for name in ("d", "rot", "mould", "blue")
    )
    gates = {"mould": Gate("rot", ("yes",)), "blue": Gate("mould", ("yes",))}
    rule = Diagnoser(network, ["d"], gates=gates).coded_follow_ups
    assert rule.blanks_as_normal(np.array([record]), np.full(3, NO)).tolist() == [read]
