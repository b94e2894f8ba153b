import csv
import io

import pytest
from django.core.management import CommandError, call_command
from pytest import approx

from knowledge.core.cases import read_cases
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.reading import read_table
from knowledge.drafts import load_draft, save_draft
from knowledge.files import results
from knowledge.models import KnowledgeBase
from tests import bases
from tests.files.reading import problems, stream, xlsx

pytestmark = pytest.mark.django_db

GRID = 'diagnosis,soft,grade\nblue,.8,"2=.9, 1=.1"\ngrey,.3,"2=.4, 1=.6"\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(stream(content).read())
        out, err = io.StringIO(), io.StringIO()
        call_command(*line.split(), stdout=out, stderr=err)
        return out.getvalue(), err.getvalue()

    return run


def rows(output):
    return list(csv.DictReader(io.StringIO(output[0])))


def test_importing_publishes_privately_and_then_makes_new_versions(run):
    assert "version 1: 2 diagnoses, 2 findings" in run("import_kb g.csv --slug m", g_csv=GRID)[0]
    assert KnowledgeBase.objects.get().visibility == "private"
    run("import_kb g.csv --slug m --public")
    run("import_kb g.csv --slug m --slip 0")
    base = KnowledgeBase.objects.get()
    assert (base.visibility, base.current.number, load_draft(base).settings.slip) == ("public", 3, 0)


def test_a_failed_import_changes_nothing(run):
    with pytest.raises(CommandError, match="B2"):
        run("import_kb g.csv --slug m", g_csv=GRID.replace(".8", "80"))
    assert not KnowledgeBase.objects.exists()
    run("import_kb g.csv --slug m", g_csv=GRID)
    save_draft(KnowledgeBase.objects.get(), bases.ailments(), None, "Edited")
    with pytest.raises(CommandError, match="unpublished edits"):
        run("import_kb g.csv --slug m")
    assert load_draft(KnowledgeBase.objects.get()) == bases.ailments()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("import_kb missing.csv --slug m", "missing.csv"),
        ("import_kb c.csv --slug m --slip 1", "The slip is 1"),
        ("export_kb moulds out.pdf", ".xlsx"),
        ("export_kb nothing out.bif", "moulds"),
        ("diagnose moulds c.csv --top 0", "--top"),
        ("diagnose moulds c.csv --slip nan", "slip"),
    ],
)
def test_bad_input_gets_a_message(run, base, line, said):
    with pytest.raises(CommandError, match=said):
        run(line, c_csv="soft\nyes\n")


def test_an_export_imports_again(run, base):
    assert "follow-up" in run("export_kb moulds out.XDSL")[1]
    run("import_kb out.XDSL --slug again")
    assert float(rows(run("diagnose again c.csv", c_csv="soft\nyes\n"))[0]["probability"]) == approx(8 / 11)


def test_diagnose_prints_the_fixed_columns(run, base):
    output = run("diagnose moulds c.csv", c_csv="ID,Soft,smell\n=a,TRUE,x\nb,purple,\nc,yes|no,\n")
    assert output[0].splitlines()[:3] == [
        "case,rank,variable,state,probability,note",
        "'=a,1,diagnosis,blue,0.7272727273,",
        "'=a,2,diagnosis,grey,0.2727272727,",
    ]
    assert [(row["probability"], "purple" in row["note"]) for row in rows(output)[2::2]] == [
        ("0.5000000000", True),
        ("0.5000000000", False),
    ]
    assert "smell" in output[1] and "row 3: “purple”" in output[1]


def test_cases_are_numbered_across_chunks_and_empty_rows(run, base, monkeypatch):
    monkeypatch.setattr(results, "MAX_CHUNK", 2)
    printed = rows(run("diagnose moulds c.csv --top 1", c_csv="soft,spores\nyes,\n,\n\nno,\n,,\n"))
    assert [(row["case"], row["state"]) for row in printed] == [("1", "blue"), ("2", "blue"), ("3", "grey")]


def test_a_numeric_cell_is_a_label_and_never_a_position(run):
    run("import_kb g.csv --slug m", g_csv=GRID)
    printed = rows(run("diagnose m c.xlsx --slip 0", c_xlsx=xlsx({"s": [["grade"], [1]]})))
    assert (printed[0]["state"], float(printed[0]["probability"])) == ("grey", approx(6 / 7))


def test_a_conflict_is_named_in_the_note(run, base):
    printed = rows(run("diagnose moulds c.csv --top 1", c_csv="spores,colour,soft\nno,green,yes\nyes,green,yes\n"))
    assert "spores, colour cannot hold together" in printed[0]["note"]
    assert (printed[1]["note"], 0 < float(printed[0]["probability"]) < 1) == ("", True)


def test_other_methods_and_several_causes(run, base, make_base):
    printed = rows(run("diagnose moulds c.csv --method dempster-shafer", c_csv="soft,spores\nyes,yes\n"))
    beliefs = [1 - (3 / 11) * (5 / 11), 1 - (8 / 11) * (6 / 11)]
    assert float(printed[0]["probability"]) == approx(beliefs[0] / sum(beliefs))
    make_base(bases.ailments(), "ailments")
    printed = rows(run("diagnose ailments c.csv", c_csv="swollen_arm\n1\n"))
    assert [(row["variable"], row["state"]) for row in printed] == [("Broken arm", "present"), ("Flu", "present")]
    with pytest.raises(CommandError, match="one diagnosis at a time"):
        run("diagnose ailments c.csv --method simple-bayes")


def test_the_truth_column_is_no_answer():
    def read(content, truth):
        return read_cases(Compiled(bases.moulds()), read_table(stream(content), "c.csv"), truth)

    cases = read("soft,Lab result\nNo.,Grey\n", "lab_result")
    assert (list(cases), cases.unknown_columns) == ([("1", "Grey", {"soft": ("no",)}, "", 2, (), frozenset())], [])
    assert "no column “class”" in problems(read, "soft\nno\n", "class")
    assert "both stand for “soft”" in problems(read, "soft,Soft\nno,no\n", None)


def test_approximate_results_say_so(run, reference):
    run(f"import_kb {reference}/networks/munin1.bif --slug m --diagnosis DIFFN_TYPE")
    assert "approximate" in rows(run("diagnose m c.csv --top 1", c_csv="id\n1\n"))[0]["note"]


def test_a_preview_shows_the_reading_and_stores_nothing(run):
    content = "diagnosis,miękki\nblue,8/10\ngrey,3/10\n".encode("windows-1250")
    out, _err = run("import_kb g.csv --preview --encoding windows-1250", g_csv=content)
    assert "miękki: yes; no\n    blue: “8/10” is read as yes (80%)" in out
    assert not KnowledgeBase.objects.exists()
