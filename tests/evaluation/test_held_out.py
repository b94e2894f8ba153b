"""However a held-out case is diagnosed, it gets what the base that was learned without it would give."""

from dataclasses import replace

import numpy as np
import pytest

from engine.learning import Recipe, no_progress
from evaluation.learning.new_base import with_subtypes
from evaluation.learning.proposals import changed
from evaluation.learning.relearning import Relearning, relearn
from evaluation.runs import held_out
from evaluation.runs.cases import sampled
from knowledge.core.caseset import AnsweredCase, CaseSet
from knowledge.core.compiled import Compiled
from knowledge.core.document import Observer, Table, Variable, yes_no_states
from tests import bases

COUNT = 10
RECIPES = [Recipe("shrink"), Recipe("counts", missing="normal"), Recipe("expert", worth=400)]


def cases_of(document, *more):
    base = Compiled(document)
    return CaseSet.of(base, [*sampled(base, COUNT, 0.2, np.random.default_rng(1)), *more])


def compiled_for(cases, recipe, monkeypatch, slip=None):
    """Checks the scores of leave-one-out, and returns how many bases it compiled."""
    made, folds = [], np.arange(len(cases))
    monkeypatch.setattr(held_out, "Compiled", lambda document: made.append(document) or Compiled(document))
    found = held_out.held_out_scores(cases, Relearning(cases.base, cases.records, recipe), folds, slip, no_progress)
    learned = (Compiled(relearn(cases.base, cases.records.take(folds != row), recipe).document) for row in folds)
    chances = [cases.take(folds == row).diagnosed(base, slip).probabilities for row, base in enumerate(learned)]
    expected = cases.truths.score(np.vstack(chances))
    assert found.squared_errors == pytest.approx(expected.squared_errors, abs=1e-5)
    assert found.surprises == pytest.approx(expected.surprises, abs=1e-5, nan_ok=True)
    return len(made)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.method)
def test_with_slips_context_temperature_and_follow_ups(recipe, monkeypatch):
    document = changed(bases.moulds(0.1), {}, temperature=1.5, overlap=0.2)
    document.variables.append(Variable(key="cold", role="context", states=yes_no_states()))
    document.variables[0].parents = ["cold"]
    document.variables[0].table = Table(cells={"yes": "blue=.7, grey=.3", "no": "blue=.2, grey=.8"})
    document.settings.observers = [Observer(group="novice", finding="soft", confusion=[[0.6, 0.4], [0.3, 0.7]])]
    ordinary = [{"colour": ("green",)}, {"spores": ("yes",), "colour": ("green", "white")}, {}]
    cases = cases_of(
        document,
        *(AnsweredCase("ordinary", "blue", answers) for answers in ordinary),
        AnsweredCase("contradicts", "grey", {"spores": ("no",), "colour": ("white",)}),
        AnsweredCase("errs", "grey", {"soft": ("yes",)}, group="novice"),
    )
    assert compiled_for(cases, recipe, monkeypatch) == 2


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.method)
def test_with_several_causes(recipe, monkeypatch):
    cases = cases_of(bases.ailments(), *[AnsweredCase("both", "Flu|Broken arm", {"pain": ("yes",)})] * 2)
    assert compiled_for(cases, recipe, monkeypatch, slip=0.05) == 0


def test_with_a_case_that_the_tables_rule_out(monkeypatch):
    document = bases.moulds()
    document.variables[1].table.cells = {"blue": [0.0, 1.0], "grey": [0.0, 1.0]}
    cases = cases_of(document, AnsweredCase("impossible", "blue", {"soft": ("yes",)}))
    assert compiled_for(cases, Recipe("expert"), monkeypatch) == 1


def test_a_blank_cell_follows_those_that_are_learned(monkeypatch):
    document = bases.moulds(0.1)
    document.variables[1].table.cells["grey"] = ""
    assert compiled_for(cases_of(document), Recipe("expert"), monkeypatch) == COUNT


def test_with_subtypes(monkeypatch):
    given = cases_of(bases.moulds(0.1))
    cases = replace(given, base=Compiled(with_subtypes(given.base.document, given.records)))
    assert compiled_for(cases, Recipe(), monkeypatch) == 0
