"""From the pages to the papers' tables, on cases small enough to work out without the engine."""

from math import prod, sqrt

import pytest
from django.test import Client

from diagnose.models import Session
from evaluation.models import Comparison, Study
from knowledge.core.document import Document, Settings, Table, Utilities, UtilityClass
from tests import bases
from tests.evaluation.making import HOME, rows_of, upload

PRIOR = {"a": 0.5, "b": 0.3, "c": 0.2}


def document(chances, utilities=None):
    disease = bases.diagnosis(*PRIOR)
    disease.table = Table(cells={"": list(PRIOR.values())})
    findings = [
        bases.finding(key, {d: [p, 1 - p] for d, p in zip(PRIOR, own, strict=True)}) for key, own in chances.items()
    ]
    return Document(settings=Settings(slip=0, utilities=utilities), variables=[disease, *findings])


def downloaded(client, experiment, title):
    """A table of the report's CSV, as the figures of each row."""
    table = {}
    for row in rows_of(client.get(f"{experiment.get_absolute_url()}report.csv")):
        if row["table"].startswith(title):
            table.setdefault(row["row"], []).append(float(row["value"]))
    return table


class TestHeckerman:
    """Losses by the diagnosis made (a, b, c): a true a costs 0, 40, 60; b 100, 20, 100; c 300, 300, 50.

    case  f, g      truth  simple Bayes    its MEU  odds-likelihood  Dempster-Shafer  informed  losses under that
    1     yes, yes  b .3   .38 .46 .15: b  b        .51 .78 .18: b   .66 .63 .39: a   .2 .7 .1     100  52  87
    2     yes, no   c .2   .44 .09 .47: c  c        .97 .10 .89: a   .75 .34 .54: a   .3 .1 .6     190 194  58
    3     no, no    a .5   .60 .12 .28: a  c        1.4 .14 .40: a   .79 .39 .43: a   .9 .05 .05    20  52  61.5

    The odds are by Equation 4 and the beliefs by Equations 7 and 8. Her first probabilities lead to c, c and a.
    """

    JUDGED = {"1": ((3, 4, 3), (20, 70, 10)), "2": ((1, 1, 3), (3, 1, 6)), "3": ((80, 10, 10), (90, 5, 5))}

    @pytest.fixture
    def base(self, make_base):
        classes = [UtilityClass(name=name, members=[name]) for name in PRIOR]
        utilities = Utilities(unit="micromorts", classes=classes, losses=[[0, 40, 60], [100, 20, 100], [300, 300, 50]])
        return make_base(document({"f": (0.1, 0.1, 0.2), "g": (0.4, 0.8, 0.2)}, utilities))

    @pytest.fixture
    def comparison(self, eve):
        cases = upload("id,f,g,disease\n1,yes,yes,b\n2,yes,no,c\n3,no,no,a\n")
        eve.post(f"{HOME}comparisons/new/", {"title": "T", "version": 1, "source": "file", "size": 3, "file": cases})
        comparison, expert = Comparison.objects.get(), Client()
        for case in comparison.cases.all():
            first, second = ({f"d{n}": weight for n, weight in enumerate(each)} for each in self.JUDGED[case.name])
            for step, fields in (("descriptive", first), ("ratings", {"A": 9, "B": 5, "C": 0}), ("informed", second)):
                expert.post(f"/rate/{comparison.token}/{case.number}/", {"step": step, **fields})
        return comparison

    def test_tables_1_and_3(self, eve, comparison):
        gold = 0.3 * 52 + 0.2 * 58 + 0.5 * 20
        expected = [
            [gold],
            [gold + 20.75, 0.5 * 41.5, 41.5 * sqrt(0.5 * 0.5), 2],
            [gold, 0, 0, 3],
            [gold + 26.4, 0.2 * 132, 132 * sqrt(0.2 * 0.8), 2],
            [gold + 40.8, 0.3 * 48 + 0.2 * 132, sqrt(0.3 * 48**2 + 0.2 * 132**2 - 40.8**2), 1],
        ]
        assert list(downloaded(eve, comparison, "Table 1").values()) == [pytest.approx(row) for row in expected]
        descriptive = downloaded(eve, comparison, "Table 3")["Descriptive gold standard"]
        assert descriptive == pytest.approx([gold + 10.5, 0.3 * 35, 35 * sqrt(0.3 * 0.7), 2])
        page = eve.get(comparison.get_absolute_url()).text
        assert all(f">{figure}<" in page for figure in ("37.2", "63.6", "52.8", "47.7"))

    def test_the_raw_ratings_hold_all_that_the_tables_rest_on(self, eve, comparison):
        rows = [row for row in rows_of(eve.get(f"{comparison.get_absolute_url()}ratings.csv")) if row["case"] == "1"]
        ratings = {row["source"]: (row["shown_as"], float(row["value"])) for row in rows if row["measure"] == "rating"}
        methods = comparison.cases.get(name="1").methods
        assert [ratings[method] for method in methods] == [("A", 9), ("B", 5), ("C", 0)]
        of_b = {row["source"]: float(row["value"]) for row in rows if row["diagnosis"] == "b"}
        assert [of_b[each] for each in ("descriptive", "informed", "simple-bayes")] == pytest.approx([0.4, 0.7, 6 / 13])


class TestSottocornola:
    """Three participants see five specimens, so each is a fold: a look learns from the others' looks at the others.

    An answer is 1 for yes, for f and then g.
    """

    CHANCES = {"f": (0.3, 0.6, 0.7), "g": (0.15, 0.45, 0.85)}
    SPECIMENS = {"s1": ("a", "00"), "s2": ("b", "10"), "s3": ("c", "11"), "s4": ("a", "01"), "s5": ("b", "10")}
    LOOKS = {1: "11 11 10 01 10", 2: "00 11 10 01 11", 3: "01 01 10 10 11"}

    @pytest.fixture
    def base(self, make_base):
        return make_base(document(self.CHANCES))

    def by_definition(self):
        looks = [
            (who, name, *self.SPECIMENS[name], said)
            for who, answers in self.LOOKS.items()
            for name, said in zip(self.SPECIMENS, answers.split(), strict=True)
        ]
        hits = [self.scores(look, [o for o in looks if o[0] != look[0] and o[1] != look[1]]) for look in looks]
        return [[sum(each[row][k] for each in hits) / len(hits) for k in range(3)] for row in range(4)]

    def scores(self, look, others):
        def table(n, disease, value):
            yes = list(self.CHANCES.values())[n][list(PRIOR).index(disease)]
            return yes if value == "1" else 1 - yes

        def retrained(n, disease, value):
            """Each row of the expert's is worth ten cases."""
            seen = [said[n] for *_, truth, _expert, said in others if truth == disease]
            return (10 * table(n, disease, value) + seen.count(value)) / (10 + len(seen))

        def misreported(n, disease, value):
            """Equation 3, summed over the true value."""
            reports = {true: [said[n] for *_, expert, said in others if expert[n] == true] for true in "01"}
            return sum(table(n, disease, true) * own.count(value) / len(own) for true, own in reports.items())

        def found(look, likelihood, findings=(0, 1)):
            joint = {d: prior * prod(likelihood(n, d, look[4][n]) for n in findings) for d, prior in PRIOR.items()}
            return [look[2] in sorted(joint, key=joint.get, reverse=True)[:k] for k in (1, 2, 3)]

        ranking = sorted((0, 1), key=lambda n: -sum(expert[n] == said[n] for *_, expert, said in others))
        best = [
            found(
                look, table, max((ranking, ranking[:1]), key=lambda kept: sum(found(o, table, kept)[k] for o in others))
            )[k]
            for k in range(3)
        ]
        return found(look, table), found(look, retrained), best, found(look, misreported)

    def test_table_5(self, eve):
        eve.post(f"{HOME}studies/new/", {"title": "Class", "version": 1, "withhold_results": "on"})
        study, word = Study.objects.get(), {"0": "no", "1": "yes"}
        rows = "".join(f"{name},{truth}\n" for name, (truth, _expert) in self.SPECIMENS.items())
        eve.post(study.get_absolute_url(), {"action": "table", "table": upload("id,disease\n" + rows)})
        eve.post(study.get_absolute_url(), {"action": "participants", "count": 3, "share": 5, "group": "novice"})
        guest = Client()
        for specimen in study.specimens.all():
            answers = {f"f{n}": word[each] for n, each in enumerate(self.SPECIMENS[specimen.name][1])}
            guest.post(f"/study/expert/{study.expert_token}/{specimen.token}/", answers)
        for person in study.participants.all():
            for _specimen in self.SPECIMENS:
                interview = guest.post(person.get_absolute_url()).url
                name = Session.objects.latest("pk").case.specimen.name
                for number, value in enumerate(self.LOOKS[person.number].split()[int(name[1]) - 1], 1):
                    guest.post(f"{interview}q/{number}/", {"value": word[value]})
                guest.post(f"{interview}finish/")
        eve.post(study.get_absolute_url(), {"action": "report"})
        table, expected = list(downloaded(eve, study, "Table 5").values())[:4], self.by_definition()
        assert table == [pytest.approx(row) for row in expected]
        assert [[round(15 * each) for each in row[:2]] for row in table] == [[3, 11], [7, 11], [9, 11], [6, 12]]
