"""One definition of a case being right."""

import itertools

import numpy as np
import pytest

from diagnose.confirming import confirm
from diagnose.models import Case
from engine.learning import Recipe
from engine.trials import Truths
from evaluation.learning import outcomes, sources
from knowledge.core.document import Document, Observer, Settings
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from knowledge.workbench.review import keep_cases, review_of
from tests import bases
from tests.evaluation.making import HOME, play, tables_of
from tests.evaluation.test_runs import run

# Blue leads a soft apple, though the two Alternaria diseases together outweigh it. All three tie on a wet one.
SESSIONS = [
    *[("soft", "yes", "blue", "", 1)] * 4,
    ("soft", "yes", "alternaria", "", 0),
    ("soft", "no", "alternaria", "", 1),
    ("soft", "no", "rot", "", 1 / 2),
    ("wet", "yes", "alternaria", "", 2 / 3),
    ("wet", "yes", "blue", "", 1 / 3),
    ("soft", "no", "blue", "novice", 1),  # novices get it the wrong way round
]


@pytest.fixture
def base(make_base):
    soft = bases.finding("soft", {"rot": "0.3", "spot": "0.3", "blue": "0.4"})
    wet = bases.finding("wet", {"rot": "0.5", "spot": "0.5", "blue": "0.5"})
    settings = Settings(slip=0, observers=[Observer(group="novice", finding="soft", confusion=[[0, 1], [1, 0]])])
    document = Document(settings=settings, variables=[bases.diagnosis("rot", "spot", "blue"), soft, wet])
    for state in document.variables[0].states[:2]:
        state.synonyms = ["alternaria"]
    return make_base(document)


@pytest.fixture
def played(base):
    return [play(base, [(finding, value)], truth=label, group=group) for finding, value, label, group, _ in SESSIONS]


def listed(client, outcome):
    return {row["session"].pk for row in client.get(f"{HOME}sessions/?outcome={outcome}").context["rows"]}


def test_the_dashboard_a_run_and_learning_give_the_same_figure(eve, base, played):
    dashboard = eve.get(HOME).context["summary"].totals.column(1)[-1]
    in_run = tables_of(run(eve, source="sessions"))["Recall"].column(1)[0]
    cases = sources.from_sessions(base, compiled(base.current))
    rows = outcomes.new_tables(cases, Recipe("expert"), outcomes.LearningRun(lambda *_: None)).report["comparison"][
        "rows"
    ]
    baseline = next(row["first"] for row in rows if row["name"] == "Without it")
    assert [dashboard, in_run, baseline] == pytest.approx([np.mean([each[-1] for each in SESSIONS])] * 3)


def test_the_lists_agree_with_the_dashboard(eve, base, played):
    play(base, [], truth="blue")
    page = eve.get(HOME)
    assert dict(page.context["summary"].headlines)["Confirmed"] == str(len(listed(eve, "confirmed"))) == "11"
    assert f'{HOME}sessions/?outcome=confirmed"' in page.text
    credits = {session.pk: each[-1] for session, each in zip(played, SESSIONS, strict=True)}
    assert listed(eve, "right") == {pk for pk, credit in credits.items() if credit == 1}
    assert listed(eve, "wrong") == {pk for pk, credit in credits.items() if credit == 0}
    assert listed(eve, "tied") == {pk for pk, credit in credits.items() if 0 < credit < 1}


def test_a_tied_session_is_judged_by_what_its_label_means_now(eve, base):
    document = compiled(base.current).document.model_copy(deep=True)
    document.variables[0].states[0].synonyms += ["dark"]
    document.variables[0].states[2].synonyms += ["dark"]
    document.variables[0].states[1].key = "speck"
    for finding in document.variables[1:]:
        finding.table.cells["speck"] = finding.table.cells.pop("spot")
    sessions = [play(base, [("wet", "yes")]) for _label in range(2)]
    publish_document("moulds", document)
    for session, label in zip(sessions, ("dark", "speck"), strict=True):
        confirm(Case.objects.get(pk=session.case_id), label, None)
    assert eve.get(HOME).context["summary"].totals.column(1)[-1] == pytest.approx((2 / 3 + 0) / 2)


def test_a_reference_case_is_right_only_with_full_credit(base):
    keep_cases(base, [(str(n), {each[0]: [each[1]]}, each[2]) for n, each in enumerate(SESSIONS[:9])])
    reviewed = sorted(review_of(base, lambda *_: None).cases, key=lambda case: case.name)
    assert [case.after.right for case in reviewed] == [each[-1] == 1 for each in SESSIONS[:9]]


def test_a_score_depends_on_the_cases_own_label_alone():
    rng = np.random.default_rng(0)
    probabilities, labels = rng.dirichlet(np.ones(4), 5), [[(0, 1)], [(2,)], [(0,)], [(1, 2, 3)], [(3,)]]
    together = Truths(labels, 4).score(probabilities)
    for row, own in enumerate(labels):
        alone = Truths([own], 4).score(probabilities[[row]])
        assert np.array_equal(alone.hits[0], together.hits[row])
        assert together.surprises[row] == pytest.approx(-np.log(probabilities[row, list(own[0])].sum()))


@pytest.mark.parametrize("label", [(1,), (1, 2), (2, 4), (1, 2, 3), (0, 4)])
def test_ties_earn_the_mean_over_every_order(label):
    weights = np.array([3, 2, 2, 2, 1]) / 10
    orders = [order for order in itertools.permutations(range(5)) if (np.diff(weights[list(order)]) <= 0).all()]
    expected = [np.mean([not set(order[:k]).isdisjoint(label) for order in orders]) for k in range(1, 6)]
    assert Truths([[label]], 5).score(weights[None]).hits[0, :5] == pytest.approx(expected)
