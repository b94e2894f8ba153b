"""The calls for programs give what the site and the commands give."""

import csv
import doctest
import io
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from PIL import Image

from engine import InputError, UnknownName
from knowledge.files.exporting import write_base
from knowledge.models import KnowledgeBase
from telltale import learn_base, library, load_base
from tests import bases
from tests.interview.test_keys import genets

ROOT = Path(library.__file__).parents[1]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(document, name):
    Path(name).write_bytes(write_base(document, Path(name).suffix).data)
    return name


def published(slug="site"):
    return KnowledgeBase.objects.get(slug=slug).current.content.document()


def saved(base):
    base.save("saved.zip")
    call_command("import_kb", "saved.zip", "--slug", "saved")
    return published("saved")


def patients(count=80):
    """With what a data frame changes: gaps among whole numbers and among truth values, and lists."""
    rng = np.random.default_rng(0)
    for number in range(count):
        flu = bool(rng.random() < 0.5)
        chances = {"fever": 0.2 + 0.6 * flu, "cough": 0.6, "runny nose": 0.7 - 0.4 * flu}
        yield {
            "id": f"p{number}",
            "age": int(rng.integers(5, 50) + 25 * flu),
            "grade": int(rng.integers(0, 2) + flu) if number % 9 else None,
            "smokes": bool(rng.random() < 0.3) if number % 11 else None,
            "symptoms": [name for name, chance in chances.items() if rng.random() < chance],
            "disease": "Flu" if flu else "Cold",
        }


def patients_file():
    rows = [row | {"symptoms": "; ".join(row["symptoms"])} for row in patients()]
    with Path("site.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return "site.csv"


def test_the_examples_in_docstrings_run():
    failed, tried = doctest.testmod(library)
    assert tried and not failed


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("base.zip", {}, []),
        ("base.xlsx", {}, []),
        ("base.csv", {"slip": 0.2}, ["--slip", "0.2"]),
        ("base.bif", {"diagnoses": "diagnosis"}, ["--diagnosis", "diagnosis"]),
    ],
)
def test_a_loaded_base_gives_the_numbers_of_the_site(db, client, name, options, flags):
    document = bases.moulds(slip=0.1)
    document.settings.temperature = 1.5
    base = load_base(written(document, name), **options)
    call_command("import_kb", name, "--slug", "site", "--public", *flags)
    answers = {"Soft": True, "spores": "no"}
    reply = client.post("/api/v1/kb/site/step", {"answers": answers}, content_type="application/json").json()
    result = base.diagnose(answers)
    assert [(row.name, row.probability) for row in result.differential()] == [
        (row["name"], row["probability"]) for row in reply["differential"]
    ]
    assert result.verdict == reply["verdict"]["code"]
    assert saved(base).variables == published().variables


def test_a_base_keeps_its_wording_and_says_what_is_contradicted():
    base = load_base(written(genets(), "genets.xlsx"))
    result = base.diagnose({"length": np.int64(48), "tail": "ringed", "country": float("nan")})
    assert result.differential(1)[0].name == "Genetta genetta"
    assert [result.contradicted(name) for name in ("Genetta genetta", "aquatic")] == [[], ["length", "tail"]]
    assert base.diagnose(skipped=["length", "country"]).next_question.question.startswith("Is the tail like")
    with pytest.raises(UnknownName, match="The nearest: “tail”"):
        base.diagnose({"tale": "ringed"})


def test_pictures_survive_loading_and_saving(db):
    Path("rots").mkdir()
    Path("rots/grid.csv").write_text("diagnosis,soft\nblue,0.8\ngrey,0.2\n")
    Path("rots/pictures.csv").write_text("file,diagnosis\nblue.png,blue\n")
    Image.new("RGB", (40, 30), "blue").save("rots/blue.png")
    call_command("import_kb", "rots", "--slug", "site")
    assert list(saved(load_base("rots")).pictures()) == list(published().pictures()) != []


def test_every_form_of_a_table_learns_what_the_command_does(db):
    flags = ["--diagnosis", "disease", "--ranges", "age=30,50"]
    call_command("learn", patients_file(), "--slug", "site", *flags)
    frame = pd.DataFrame(patients())
    for cases in ("site.csv", pd.read_csv("site.csv").convert_dtypes(), frame, frame.to_dict("list"), patients()):
        base = learn_base(cases, "disease", ranges={"age": [30, 50]}, name="site")
        assert saved(base) == published()
        assert "Left out “id”: It identifies cases. To use it anyway, name it in `keep`." in base.notices


def test_a_table_is_diagnosed_as_the_command_does(db):
    base, printed = learn_base(patients_file(), "disease"), io.StringIO()
    saved(base)
    call_command("diagnose", "saved", "site.csv", stdout=printed)
    lines = csv.DictReader(printed.getvalue().splitlines())
    flu = [float(line["probability"]) for line in lines if line["state"] == "Flu"]
    column = [diagnosis.name for diagnosis in base.diagnoses].index("Flu")
    assert base.predict_proba(pd.DataFrame(patients()))[:, column] == pytest.approx(flu)


def test_each_case_has_its_row_and_what_is_not_read_is_said():
    base = load_base(written(bases.moulds(), "moulds.zip"))
    cases = [{"soft": None}, {"id": None, "soft": True, "spores": None}, {"soft": "perhaps"}, {}]
    with pytest.warns(UserWarning, match="row 4: “perhaps” is not a known value"):
        assert base.predict_proba(cases)[:, 0] == pytest.approx([0.5, 0.8 / 1.1, 0.5, 0.5])


def test_a_float_is_never_taken_for_thousands_nor_moved_over_a_cut():
    cases = pd.DataFrame({"mass": np.float32([0.7, 1.125, 950] * 4), "kind": ["a", "a", "b"] * 4})
    base = learn_base(cases, "kind", ranges={"mass": [0.7, 500]})
    assert base.predict_proba(cases[:2]) == pytest.approx(base.predict_proba([{"mass": 1}, {"mass": 1}]))


@pytest.mark.parametrize(
    ("cases", "options", "problem"),
    [
        (np.zeros((3, 2)), {}, "no headings"),
        ({"disease": "flu", "fever": "yes"}, {}, "single case"),
        ({"disease": ["flu"], "fever": []}, {}, "differ in length"),
        ([], {}, "is empty"),
        ([{"illness": "flu", "fever": 1}], {}, "no column “disease”"),
        (pd.DataFrame([[1, 1, "flu"]], columns=["a", "a", "disease"]), {}, "two columns are named"),
        ([{"disease": "flu", "fever": 1}], {"missing": "no"}, "Give “unknown” or “normal”"),
    ],
)
def test_a_bad_table_is_refused_with_its_remedy(cases, options, problem):
    with pytest.raises(InputError, match=problem):
        learn_base(cases, "disease", **options)


def test_neither_django_nor_pandas_is_loaded_and_nothing_else_is_written():
    program = f"""
import sys, telltale
telltale.learn_base({patients_file()!r}, "disease").save("learned.xlsx")
print(telltale.load_base("learned.xlsx").diagnose("fever").verdict, {{"django", "pandas"}} & set(sys.modules))
"""
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO", "TELLTALE"))}
    done = subprocess.run(
        [sys.executable, "-c", program], env=bare | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert done.stdout.endswith(" set()\n"), done.stderr
    assert {file.name for file in Path().iterdir()} == {"site.csv", "learned.xlsx"}


@pytest.mark.parametrize(("name", "column"), [("dermatology.csv", "class"), ("ddxplus-sample.csv.gz", "diagnosis")])
def test_a_public_table_needs_no_converter(reference, name, column):
    cases = pd.read_csv(reference / "cases" / name, nrows=360)
    base, unseen = learn_base(cases[:300], column), cases[300:].drop(columns="top5_diagnoses", errors="ignore")
    names = np.array([diagnosis.name for diagnosis in base.diagnoses])
    with warnings.catch_warnings(action="ignore"):  # of symptoms that only the unseen cases have
        assert np.mean(names[base.predict_proba(unseen).argmax(axis=1)] == unseen[column]) > 0.8
    assert "top5_diagnoses" not in base.findings


def test_a_base_survives_pickling():
    base = learn_base({"disease": ["flu", "cold"] * 5, "symptoms": [["fever"], ["sneezing"]] * 5}, "disease")
    again = pickle.loads(pickle.dumps(base))
    assert again.diagnose(["fever"]).probabilities.tolist() == base.diagnose(["fever"]).probabilities.tolist()


def test_diagnoses_given_apart_from_the_cases_are_refused():
    with pytest.raises(InputError, match="name of a column"):
        learn_base(pd.DataFrame({"fever": [1, 0]}), pd.Series(["flu", "cold"]))


def test_sdd_says_that_it_loses_number_ranges():
    cases = {"disease": ["flu", "cold"] * 10, "age": list(range(20))}
    with pytest.warns(UserWarning, match="number ranges"):
        learn_base(cases, "disease", ranges={"age": [10]}, keep="age").save("base.xml")


def test_lists_are_of_findings_though_nearly_all_have_one():
    cases = {"disease": ["flu", "cold"] * 10, "symptoms": [["fever", "aches"], ["cough"]] + [["fever"], ["cough"]] * 9}
    base = learn_base(cases, "disease")
    assert {"fever", "cough"} <= base.findings.keys()
    assert [base.diagnoses[i].name for i in base.predict_proba(cases).argmax(axis=1)] == cases["disease"]
