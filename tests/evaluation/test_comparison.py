import re

import pytest
from django.test import Client

from evaluation.models import Comparison
from knowledge.core.document import Document, Settings, Table, Utilities, UtilityClass
from tests import bases
from tests.evaluation.making import HOME, rows_of, tables_of, upload

CASES = "id,lump,fever,disease\nLAB-1,yes,,benign\nLAB-2,no,,malignant\nLAB-3,yes,yes,benign\n"
FORM = {"title": "Nodes", "version": 1, "source": "file", "truth": "disease", "size": 26, "repeats": "on"}


@pytest.fixture
def base(make_base):
    """P(malignant | lump) = .25 and P(malignant | no lump) = 1/13. Nothing causes fever."""
    disease = bases.diagnosis("benign", "malignant")
    disease.table = Table(cells={"": [0.8, 0.2]})
    classes = [UtilityClass(name=name, members=[name]) for name in ("benign", "malignant")]
    utilities = Utilities(unit="micromorts", classes=classes, losses=[[0, 100], [1000, 200]])
    lump = bases.finding("lump", {"benign": "0.6", "malignant": "0.8"})
    fever = bases.finding("fever", {"benign": "0", "malignant": "0"})
    return make_base(Document(settings=Settings(slip=0, utilities=utilities), variables=[disease, lump, fever]))


@pytest.fixture
def comparison(eve):
    eve.post(f"{HOME}comparisons/new/", FORM | {"file": upload(CASES)})
    return Comparison.objects.get()


def rate(comparison, name, descriptive, ratings, informed):
    case, expert = comparison.cases.get(name=name), Client()
    marks = dict(zip(("simple-bayes", "odds-likelihood", "dempster-shafer"), ratings, strict=True))
    pages = []
    for fields in (
        {"step": "descriptive", "d0": descriptive[0], "d1": descriptive[1]},
        {"step": "ratings", **{letter: marks[method] for letter, method in zip("ABC", case.methods, strict=True)}},
        {"step": "informed", "d0": informed[0], "d1": informed[1]},
    ):
        pages.append(expert.get(f"/rate/{comparison.token}/{case.number}/").text)
        assert expert.post(f"/rate/{comparison.token}/{case.number}/", fields).status_code == 302
    return pages


def test_a_comparison_says_why_it_has_fewer_cases_than_were_asked_for(eve):
    fields = FORM | {"file": upload(CASES), "repeats": ""}
    assert "each true diagnosis, which makes 2" in eve.post(f"{HOME}comparisons/new/", fields, follow=True).text


def test_the_three_tables_match_a_hand_calculation(eve, comparison):
    rate(comparison, "LAB-1", (95, 5), (9, 7, 1), (7, 3))
    rate(comparison, "LAB-2", (100, ""), (4, 7, 0), (90, 10))
    tables = tables_of(eve.get(comparison.get_absolute_url()).context["sections"])
    # Weights .8 and .2. The gold standard treats case 1 (130, against 300 untreated) and leaves case 2 (100).
    table = tables["Table 1. Ratings of the inference methods"]
    assert table.column(1) == pytest.approx([124, 124, 260, 260, 260])
    assert table.rows[2][2:] == pytest.approx([136, 68, 1])
    assert tables["Table 2. The expert's ratings, from 0 to 10"].rows[0][1:] == pytest.approx([8, 2])
    assert tables["Table 3. Ratings of the expert's distributions"].column(1) == pytest.approx([124, 260])
    assert any(
        row["table"] == "Wilcoxon test" for row in rows_of(eve.get(f"{comparison.get_absolute_url()}report.csv"))
    )


def test_cases_that_nothing_explains_or_the_expert_cannot_judge_are_listed(eve, comparison):
    number = comparison.cases.get(name="LAB-2").number
    Client().post(f"/rate/{comparison.token}/{number}/", {"step": "aside", "reason": "confusing"})
    sections = eve.get(comparison.get_absolute_url()).context["sections"]
    reasons = {name: why for name, _, why in sections[-1].tables[0].rows}
    assert "No diagnosis can explain" in reasons["LAB-3"]
    assert "confusing" in reasons["LAB-2"]
    assert "stand in as the gold standard" in sections[0].warning
    for case in comparison.cases.all():
        Client().post(f"/rate/{comparison.token}/", {"number": case.number})
    assert [case.name for case in comparison.cases.all() if case.set_aside] == ["LAB-3"]


def test_the_expert_is_blind(comparison):
    first, *later = rate(comparison, "LAB-1", (1, 1), (5, 5, 5), (1, 1))
    assert "25%" not in first
    assert all("25%" in page for page in later)
    pages = [first, *later, Client().get(f"/rate/{comparison.token}/").text]
    assert not any(re.search("bayes|odds|dempster|LAB-", page, re.I) for page in pages)


def test_steps_come_in_order_and_are_final(comparison):
    case = comparison.cases.get(name="LAB-1")
    address, expert = f"/rate/{comparison.token}/{case.number}/", Client()
    expert.post(address, {"step": "ratings", "A": 1, "B": 1, "C": 1})
    assert "at least one" in expert.post(address, {"step": "descriptive"}).text
    for weight in (3, 1):
        expert.post(address, {"step": "descriptive", "d0": weight, "d1": 1})
    assert "less than or equal to 10" in expert.post(address, {"step": "ratings", "A": 11, "B": 1, "C": 1}).text
    case.refresh_from_db()
    assert (case.descriptive, case.ratings, case.informed) == ([0.75, 0.25], None, None)
    assert expert.get(f"/rate/guess/{case.number}/").status_code == 404


def test_orders_are_random_and_diagnoses_do_not_repeat_unless_allowed(eve):
    sampled = FORM | {"source": "sampled", "count": 60, "size": 40}
    eve.post(f"{HOME}comparisons/new/", sampled)
    assert len({tuple(case.methods) for case in Comparison.objects.first().cases.all()}) > 2
    eve.post(f"{HOME}comparisons/new/", FORM | {"file": upload(CASES), "repeats": ""})
    assert sorted(Comparison.objects.first().cases.values_list("truth", flat=True)) == ["benign", "malignant"]


def test_several_causes_are_refused(eve, make_base, evaluator):
    make_base(bases.ailments(), "ailments").evaluators.add(evaluator)
    response = eve.post("/kb/ailments/evaluation/comparisons/new/", FORM | {"file": upload(CASES)})
    assert "one diagnosis at a time" in response.text
