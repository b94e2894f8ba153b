"""An interview as a value, with no database and no pages."""

import subprocess
import sys

import pytest
from hypothesis import settings
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from diagnose.core.actions import act, declining, unasked
from diagnose.core.assessment import Assessment, assess
from diagnose.core.trail import Action, Trail
from diagnose.core.verdict import verdict_of
from knowledge.core.compiled import Compiled
from tests.interview import model


def actions_of(request):
    return [
        Action("answered", finding, named[finding]) if kind == "answers" else Action(kind, finding)
        for kind in ("retracted", "skipped", "answers", "paused", "resumed")
        for named in [request.get(kind, ())]
        for finding in named
    ]


class Interviews(RuleBasedStateMachine):
    def __init__(self, base):
        super().__init__()
        self.base, self.model = base, model.Model()
        self.now, self.replayed = Assessment(base, Trail({})), Trail({})

    def apply(self, actions, unoffered=()):
        trail, changes = act(self.base, self.now.trail, actions, unoffered)
        self.now = Assessment(self.base, trail, changes=changes)
        for action, revised, volunteered, _unseen in changes:
            assert not (revised and action.indirect)
            self.replayed = self.replayed.after(action, volunteered=volunteered)

    @rule(request=model.requests)
    def send(self, request):
        offered = [question.finding for question in self.now.plan.first(3)]
        backwards = {kind: dict(reversed(n.items())) if kind == "answers" else n[::-1] for kind, n in request.items()}
        other_order, _ = act(self.base, self.now.trail, actions_of(backwards), model.VALUES.keys() - offered)
        self.model.send(offered, **request)
        self.apply(actions_of(request), model.VALUES.keys() - offered)
        assert self.now.trail == other_order

    @rule(answer=model.answers)
    def answer(self, answer):
        self.model.send(answers=[answer])
        self.apply([Action("answered", *answer)])

    @rule()
    def decline(self):
        self.model.decline()
        self.apply(declining(self.base, self.now.trail, "inside"))

    @invariant()
    def equals_a_fresh_look(self):
        now, expected = self.now, self.model
        assert now.trail.stored() == self.replayed.stored() == expected.entries
        assert bool(now.conflict) == expected.contradicted
        if not now.conflict:  # in which siblings that disagree leave their opener's value open to choice
            assert unasked(self.base, now.trail) == {f for f in model.VALUES if not expected.shows(f)}
        assert not {question.finding for question in now.plan.questions} & unasked(self.base, now.trail)
        skipped = expected.values.keys() - expected.answers.keys()
        fresh = assess(self.base, dict(sorted(expected.answers.items())), skipped, volunteered=expected.volunteered)
        assert now.probabilities == pytest.approx(fresh.probabilities)
        assert now.plan.scores == pytest.approx(fresh.plan.scores) and now.fit_score == pytest.approx(fresh.fit_score)
        assert (now.next_question(), now.conflict) == (fresh.next_question(), fresh.conflict)
        assert verdict_of(now) == verdict_of(fresh)


@pytest.mark.parametrize("slip", [0, 0.05])
@pytest.mark.parametrize("document", [model.one_diagnosis, model.several_causes])
def test_however_it_reached_its_answers_it_equals_a_fresh_look(document, slip):
    base = Compiled(document(slip))
    run_state_machine_as_test(lambda: Interviews(base), settings=settings(max_examples=30, stateful_step_count=25))


def test_a_whole_interview_is_played_without_django():
    script = """
import sys
sys.modules["django"] = None
from diagnose.core.actions import act
from diagnose.core.assessment import Assessment
from diagnose.core.trail import Action, Trail
from diagnose.core.verdict import verdict_of
from knowledge.core.compiled import Compiled
from tests.bases import moulds

base = Compiled(moulds())
now = Assessment(base, Trail({}))
while question := now.next_question():
    now = Assessment(base, act(base, now.trail, [Action("answered", question, ("yes",))])[0])
print(verdict_of(now).code, *verdict_of(now).diagnoses, *now.answers)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "most_likely blue soft\n"
