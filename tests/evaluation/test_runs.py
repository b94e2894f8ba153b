import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from sklearn.metrics import accuracy_score, confusion_matrix, log_loss
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import CategoricalNB

from diagnose.cases.keeping import delete_case
from diagnose.confirming import confirm
from evaluation import reports
from evaluation.learning.new_base import with_subtypes
from evaluation.models import KeptCase, RatedCase, Run
from evaluation.runs.cases import sampled
from knowledge.core.caseset import CaseSet
from knowledge.core.document import Document, Settings
from knowledge.publishing import publish_document, roll_back
from knowledge.versions import compiled
from tests import bases
from tests.evaluation.making import HOME, play, rows_of, tables_of, upload

CASES = "id,soft,disease\na,yes,blue\nb,yes,grey\nc,no,Grey\nd,,blue\n"
FORM = {
    "title": "Trial", "source": "file", "truth": "disease", "versions": [1], "methods": ["bayes"], "folds": 5,
    "unanswered": "unknown", "questions": 3, "careless": 20, "seed": 1, "count": 40, "missing": 0,
}  # fmt: skip


@pytest.fixture
def evaluate(tmp_path, capsys):
    def evaluate(text, *options, slug="moulds"):
        (tmp_path / "cases.csv").write_text(text)
        call_command("evaluate", slug, str(tmp_path / "cases.csv"), "--truth", "disease", *options)
        out, err = capsys.readouterr()
        return (json.loads(out) if "--json" in options else out), err

    return evaluate


def run(client, text=CASES, slug="moulds", **fields):
    client.post(f"/kb/{slug}/evaluation/runs/new/", FORM | {"file": upload(text)} | fields)
    made = Run.objects.first()
    assert made.job.problems == []
    assert client.get(made.get_absolute_url()).status_code == 200
    return reports.restored(made.report)


def test_a_version_without_a_note_is_offered_with_what_made_it(eve, base):
    roll_back(base, base.current, None)
    assert "Version 2 · Rolled back to version 1" in eve.get("/kb/moulds/evaluation/runs/new/").text


def test_the_command_matches_a_hand_calculation(base, evaluate):
    figures, _ = evaluate(CASES, "--json")
    assert figures["cases"] == 4
    assert [figures["recall"][k] for k in "123"] == pytest.approx([2.5 / 4, 1, 1])
    truths = np.array([8 / 11, 3 / 11, 7 / 9, 1 / 2])
    assert figures["log_loss"] == pytest.approx(-np.log(truths).mean())
    assert figures["brier"] == pytest.approx(2 * np.square(1 - truths).mean())
    assert figures["zero_r"]["1"] == 0.5
    assert evaluate(CASES, "--json", "--slip", "0.5")[0]["log_loss"] != figures["log_loss"]
    assert "62.5%" in evaluate(CASES)[0]


def test_a_shared_label_has_its_best_rank_and_its_summed_probability(make_base, evaluate):
    cells = {"rot": "0.3", "spot": "0.3", "blue": "0.4"}
    document = Document(settings=Settings(slip=0), variables=[bases.diagnosis(*cells), bases.finding("soft", cells)])
    for state in document.variables[0].states[:2]:
        state.synonyms = ["alternaria"]
    make_base(document)
    figures, _ = evaluate("soft,disease\nyes,Alternaria\n", "--json")
    assert [figures["recall"][k] for k in "12"] == [0, 1]
    assert figures["log_loss"] == pytest.approx(-np.log(0.6))


def test_what_cannot_be_used_is_named(base, evaluate):
    figures, err = evaluate("soft,smell,disease\nsquishy,x,blue\nyes,x,pink\nyes,x,\nyes,x,blue\n", "--json")
    assert figures["cases"] == 2
    assert all(word in err for word in ("squishy", "row 2", "smell", "pink", "empty"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("soft,truth\nyes,blue\n", [], "no column “disease”"),
        ("soft,disease\n", [], "No case"),
        ("soft,disease\nyes,pink\n", [], "pink"),
        ("smell,disease\nx,blue\n", [], "No column"),
        (CASES, ["--slip", "2"], "slip"),
        (CASES, ["--slip", "nan"], "slip"),
        (CASES, ["--at", "3"], "no version 3"),
        (CASES, ["--folds", "1"], "--folds"),
    ],
)
def test_bad_input_gets_a_message(base, evaluate, text, options, message):
    with pytest.raises(CommandError, match=message):
        evaluate(text, *options)


def test_several_causes(make_base, evaluate):
    make_base(bases.ailments())
    text = "fever,swollen arm,disease\nyes,yes,Flu|broken arm\nyes,no,flu\nno,no,none\n"
    figures, _ = evaluate(text, "--json")
    assert (figures["cases"], figures["recall"]["1"]) == (3, 1)
    healthy, _ = evaluate("fever,disease\nno,none\n", "--json", "--with", "interviews", "--with", "sensitivity")
    assert healthy["log_loss"] is None


def test_versions_and_methods_stand_side_by_side(eve, base):
    document = bases.moulds()
    document.variables[1].table.cells = {"blue": "0.3", "grey": "0.8"}
    publish_document("moulds", document)
    tables = tables_of(run(eve, CASES.replace("d,,blue\n", ""), versions=[1, 2], methods=["bayes", "dempster-shafer"]))
    assert tables["Recall"].column(1) == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3, 2 / 3])
    matrix = [row[1:] for row in tables["Confusion matrix: Bayesian network, version 1"].rows]
    assert matrix == confusion_matrix(["blue", "grey", "grey"], ["blue", "blue", "grey"]).tolist()
    soft, firm = np.log(8 / 3) * 5 / 11, np.log(7 / 2) * 5 / 9
    assert tables["How good the probabilities are"].column(4)[2] == pytest.approx((2 * soft + firm) / 3)
    exported = rows_of(eve.get(f"{Run.objects.get().get_absolute_url()}report.csv"))
    assert any(row["row"] == "ZeroR" and row["low"] and float(row["value"]) == 2 / 3 for row in exported)


def test_a_repeated_run_keeps_its_cases_and_its_figures(eve, base):
    session = play(base, [("soft", "yes")], truth="blue")
    play(base, [("soft", "no")], truth="grey")
    play(base, [("soft", "no")], truth="blue", purpose="test")
    first = run(eve, source="sessions", analyses=["interviews", "sensitivity"])
    assert tables_of(first)["Recall"].column(1)[0] == 1
    confirm(session.case, "grey", None)
    eve.post(f"{Run.objects.get().get_absolute_url()}repeat/")
    assert Run.objects.count() == 2
    assert reports.restored(Run.objects.first().report) == first
    publish_document("moulds", bases.moulds(slip=0.1))
    eve.post(f"{Run.objects.first().get_absolute_url()}repeat/", {"current": ""})
    assert Run.objects.first().options["versions"] == [2, 1]


def test_a_repeat_samples_from_the_version_that_the_first_run_did(eve, base):
    first = tables_of(run(eve, source="sampled"))["How good the probabilities are"]
    publish_document("moulds", bases.moulds(slip=0.4))
    for _repeat in range(2):
        eve.post(f"{Run.objects.first().get_absolute_url()}repeat/", {"current": ""})
        again = tables_of(reports.restored(Run.objects.first().report))[first.title]
        assert again.rows[1][:4] == first.rows[0]


def test_a_deleted_case_leaves_no_answers_in_runs_or_comparisons(eve, base):
    gone, kept = play(base, [("spores", "yes")], truth="blue"), play(base, [("soft", "no")], truth="grey")
    run(eve, source="sessions")
    first = Run.objects.get()
    eve.post(f"{HOME}comparisons/new/", {"title": "Rated", "source": "sessions", "version": 1, "size": 5})
    assert RatedCase.objects.count() == KeptCase.objects.count() == 2
    delete_case(gone.case)
    assert [row.answers for row in [*KeptCase.objects.all(), *RatedCase.objects.all()]] == [{"soft": ["no"]}] * 2
    assert "spores" not in str(list(Run.objects.values()))
    assert "Cases: 1." in eve.post(f"{first.get_absolute_url()}repeat/", follow=True).text
    call_command("forget", "--case", kept.case.code)
    assert not KeptCase.objects.exists()
    assert eve.get(base.comparisons.get().get_absolute_url()).status_code == 200
    assert "have all been deleted" in eve.post(f"{first.get_absolute_url()}repeat/", follow=True).text


def test_leave_one_out_matches_scikit_learn(eve, base):
    rng = np.random.default_rng(3)
    truth = rng.integers(2, size=24)
    seen = (rng.random((24, 2)) < np.array([[0.2, 0.4], [0.7, 0.6]])[truth]).astype(int)
    words = np.array(["no", "yes"])
    lines = [f"{soft},{spores},{['blue', 'grey'][t]}" for (soft, spores), t in zip(words[seen], truth, strict=True)]
    sections = run(eve, "\n".join(["soft,spores,disease", *lines]), folds=0, analyses=["learning", "hepar"])

    class Laplace(CategoricalNB):
        def fit(self, seen, truth):
            self.class_prior = (np.bincount(truth) + 1) / (len(truth) + 2)
            return super().fit(seen, truth)

    expected = cross_val_predict(Laplace(), seen, truth, cv=LeaveOneOut(), method="predict_proba")
    learning, hepar = tables_of(sections[-2:-1]), tables_of(sections[-1:])
    assert learning["How good the probabilities are"].column(1)[-1] == pytest.approx(log_loss(truth, expected))
    assert hepar["Accuracy of each model"].column(5)[0] == pytest.approx(log_loss(truth, expected))
    assert hepar["Accuracy of each model"].column(1)[0] == pytest.approx(accuracy_score(truth, expected.argmax(1)))


def test_the_one_disorder_model_takes_nothing_from_learned_subtypes(base, make_base, evaluate):
    model = compiled(base.current)
    records = CaseSet.of(model, sampled(model, 20, 0.0, np.random.default_rng(0))).records
    make_base(with_subtypes(model.document, records), "learned")
    rows = []
    for slug in ("moulds", "learned"):
        figures, _err = evaluate(CASES + "e,yes,blue\n", "--json", "--with", "hepar", "--folds", "0", slug=slug)
        rows.append(figures["sections"][-1]["tables"][0]["rows"][0])
    assert rows[0][0] == "One disorder"
    assert rows[1][-1] == pytest.approx(rows[0][-1])


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MOST_ENTRIES", 18, "learning takes 3 cases"), ("MOST_FITTED", 12, "Leave-one-out takes 3 cases")],
)
def test_a_large_base_learns_from_fewer_cases(base, evaluate, monkeypatch, limit, value, message):
    monkeypatch.setattr(f"evaluation.runs.folds.{limit}", value)
    figures, err = evaluate(CASES, "--json", "--with", "learning", "--folds", "0")
    assert figures["cases"] == 4
    assert message in err


def test_every_analysis_runs_on_several_causes(eve, make_base, evaluator):
    make_base(bases.ailments(), "ailments").evaluators.add(evaluator)
    analyses = ["learning", "hepar", "interviews", "sensitivity"]
    sections = run(eve, slug="ailments", source="sampled", count=80, analyses=analyses)
    assert "simulated" in sections[0].warning
    assert [section.warning for section in sections[-4:]] == [""] * 4
    replaced = tables_of(sections)["Rows replaced against the threshold"].column(1)
    assert replaced == sorted(replaced)
    assert replaced[0] == 0 < replaced[-1]


def test_good_questions_come_first_and_the_telling_cell_matters_most(eve, make_base, evaluator):
    noise = [bases.finding(f"noise {number}", {"blue": "0.5", "grey": "0.5"}) for number in range(4)]
    variables = [bases.diagnosis("blue", "grey"), *noise, bases.finding("soft", {"blue": "0.9", "grey": "0.1"})]
    make_base(Document(settings=Settings(slip=0), variables=variables), "noisy").evaluators.add(evaluator)
    text = "soft,disease\n" + "yes,blue\nno,grey\n" * 30
    tables = tables_of(run(eve, text, "noisy", analyses=["interviews", "sensitivity"], careless=100))
    best, fixed, at_random = (tables["Careful users"].column(order)[1] for order in (1, 2, 3))
    assert (best, fixed) == (1, 0.5)
    assert 0.5 < at_random < 0.8
    assert tables["Careless users"].column(1)[1] < 0.15
    assert {name.split()[0] for name in tables["The cells that matter most"].column(0)} == {"soft", "diagnosis"}


def test_forms_and_failed_jobs_say_what_to_do(eve, base):
    assert "needed for the cases" in eve.post(f"{HOME}runs/new/", FORM).text
    assert "Attach some lab results" in eve.post(f"{HOME}runs/new/", FORM | {"source": "sessions"}, follow=True).text
    failed = Run.objects.get()
    assert "Attach some lab results" in eve.get(failed.get_absolute_url()).text
    assert "two cases" in run(eve, "soft,disease\nyes,blue\n", analyses=["learning"])[-1].warning
    eve.post(f"{failed.get_absolute_url()}delete/", {"confirmed": 1})
    assert Run.objects.count() == 1
