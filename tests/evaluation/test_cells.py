"""Cells and layouts as people really write them, from a table to a base and back."""

import csv
import gzip
import io
import json

import pytest
from django.core.management import CommandError

from diagnose.matcher import matcher_for
from engine import InputError
from evaluation.learning import sources
from evaluation.learning.casetable import read_case_table
from evaluation.learning.outcomes import Choices, LearningRun, as_chosen
from evaluation.studies.results import answer_rows
from knowledge.core.cases import read_cases
from knowledge.core.compiled import Compiled
from knowledge.core.document import State
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.writing import csv_lines
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.analysis.model import Lens
from surveillance.analysis.single import examine
from surveillance.models import Record
from surveillance.watches import watch_of
from tests import bases
from tests.evaluation.making import small_study
from tests.evaluation.test_one_reader import cases_in, run
from tests.evaluation.test_studies import answer_all


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "c.csv").write_bytes(text.encode(encoding))
        return tmp_path / "c.csv"

    return write


@pytest.fixture
def learn(db, table):
    def learn(text, *options):
        run("learn", table(text), "--slug", "new", "--diagnosis", "diagnosis", *options)
        return compiled(KnowledgeBase.objects.get(slug="new").current)

    return learn


def answers(model, text, missing=""):
    return [case.answers for case in read_cases(model, read_table(io.BytesIO(text.encode()), "c.csv"), missing=missing)]


def rows_of(text, name="c.csv"):
    content = text if isinstance(text, bytes) else text.encode()
    return [row.cells for row in read_table(io.BytesIO(content), name).rows]


def test_limits_of_a_laboratory_are_the_ranges_that_they_cover(learn):
    rows = "".join(f"viral,<5\nviral,{6 + n % 9}\nbacterial,{40 + 7 * n}\nbacterial,>200\n" for n in range(15))
    model = learn("diagnosis,crp\n" + rows, "--ranges", "crp=10,100")
    low, middle, high = model.network["crp"].states
    read = answers(model, "crp\n<5\n>200\n7-30\n<10\n≥ 100\n5 to 500\n7-30 kg\n")
    expected = [(low,), (high,), (low, middle), (low,), (high,), (low, middle, high), None]
    assert [each.get("crp") for each in read] == expected
    assert model.findings["crp"].answer_rate > 0.95
    assert model.probabilities(model.diagnoser().batch(read[:2])).argmax(axis=1).tolist() == [1, 0]


def test_ranges_that_overlap_are_ranges_of_one_number(learn):
    model = learn("diagnosis,length\n" + "vole,7-30\nvole,5-20\nhare,35-150\nhare,60-90\n" * 10)
    probabilities = model.probabilities(model.diagnoser().batch(answers(model, "length\n15\n80\n")))
    assert probabilities.argmax(axis=1).tolist() == [1, 0]


def test_bands_keep_their_names_and_take_numbers(learn):
    model = learn("diagnosis,age\n" + "a,≤30\nb,31-60\nb,>60\na,31-60\n" * 5)
    read = answers(model, "age\n30\n30.5\n31-60\n60\n61\n")
    assert [each["age"] for each in read] == [("≤30",), ("≤30",), ("31-60",), ("31-60",), (">60",)]


def test_grades_stay_names(learn):
    model = learn("diagnosis,protein\n" + "a,0\na,1+\nb,2+\nb,3+\na,2+\n" * 5)
    assert model.network["protein"].states == ("0", "1+", "2+", "3+") and not model.findings["protein"].numeric


def test_genotypes_stay_apart_through_an_export_while_other_spellings_merge(learn, tmp_path):
    model = learn("diagnosis,genotype,fever,sex\n" + "well,AA,Yes,m\nwell,Aa,no,M\nsick,aa,YES,f\nsick,Aa,yes,F\n" * 5)
    assert [len(model.findings[key].states) for key in ("genotype", "fever", "sex")] == [3, 2, 2]
    run("export_kb", "new", tmp_path / "new.xlsx")
    run("import_kb", tmp_path / "new.xlsx", "--slug", "copy")
    copy = compiled(KnowledgeBase.objects.get(slug="copy").current)
    read = answers(copy, "genotype\nAA\nAa\naa\n")
    assert [each["genotype"] for each in read] == [("AA",), ("Aa",), ("aa",)]
    assert [matcher_for(copy).read(f"genotype {each}").answers for each in ("AA", "Aa", "aa")] == read
    assert copy.probabilities(copy.diagnoser().batch(read)) == pytest.approx(
        model.probabilities(model.diagnoser().batch(read))
    )


@pytest.mark.parametrize(
    ("header", "rows", "suffix"),
    [
        ("features", ["\"['fever', 'cough']\"", "\"['rash', 'fever', 'itch']\"", "['rash']"], ""),
        ("Symptoms", ['"fever, cough"', '"rash, fever, itch"', "rash"], ""),
        ("Symptom_1,Symptom_2,Symptom_3", ["fever,cough,", "rash, fever,itch", "rash,,"], ""),
        ("fever,cough,rash,itch", ["x,✓,,", "X,,x,+", ",,x,"], ""),
        ("denied", ["fever; cough", "rash; fever; itch", "rash"], " (denied)"),
        ("Noted 1,Noted 2,Noted 3", ["fever,cough,-", "rash,fever,itch", "rash,0,n/a"], " (Noted)"),
    ],
)
def test_lists_are_learned_and_diagnosed_alike(learn, header, rows, suffix):
    body = "".join(f"{name},{row}\n" for name, row in zip(("flu", "pox", "pox"), rows, strict=True))
    model = learn(f"diagnosis,{header}\n" + body * 6)
    assert set(model.findings) == {name + suffix for name in ("fever", "cough", "rash", "itch")}
    first = answers(model, f"diagnosis,{header}\n" + body)[0]
    values = {"fever": "yes", "cough": "yes", "rash": "no", "itch": "no"}
    assert first == {name + suffix: (value,) for name, value in values.items()}


def test_what_only_looks_like_a_list_is_none():
    text = "diagnosis,eye1,eye2,feature_1,feature_2,place\n" + "a;b,red,red,1,2,Ulm; DE\nb,pale,red,2,1,Graz; AT\n" * 9
    assert list(read_case_table(io.BytesIO(text.encode()), "c.csv").columns) == text.split()[0].split(",")
    file = cases_in("soft,feature_1,ruled out\nyes,0.3,spores\n")
    assert (file.unknown_columns, next(iter(file)).answers) == (["feature_1", "ruled out"], {"soft": ("yes",)})


def test_an_initial_beside_its_word_and_a_table_of_copies_are_pointed_out():
    def notices(header, rows):
        table = read_case_table(io.BytesIO("\n".join([header, *rows]).encode()), "c.csv", "diagnosis")
        run = LearningRun(lambda *done: None, compares=False)
        return " ".join(as_chosen(table, "diagnosis", Choices(), run).report["notices"])

    mixed = notices("diagnosis,sex,blood", ["flu,F,A", "pox,female,AB", "flu,male,B"] * 3)
    assert "two values: “F”, “female” (sex). If" in mixed
    assert "repeat" not in mixed
    signs = ",".join(f"sign {letter}" for letter in "abcdefghijklmnopqrstu")
    assert "6 cases, 4 repeat" in notices(f"diagnosis,{signs}", ["flu" + ",yes" * 21, "pox" + ",no" * 21] * 3)


def test_a_list_of_diagnoses_is_left_out(learn):
    model = learn("diagnosis,differential,hot\n" + "flu,flu; pox,yes\npox,pox,no\ncold,cold; flu; pox,no\n" * 6)
    assert list(model.findings) == ["hot"]


def test_real_lists_in_one_cell(reference):
    with (reference / "cases/ddxplus-sample.csv.gz").open("rb") as file:
        table = read_case_table(file, "ddxplus-sample.csv.gz")
    assert table.columns["E_53"].used.keys() == {"yes"} and "features" not in table.columns
    assert not any("top5" in name for name in table.columns.keys() - {"top5_diagnoses"})


BLANKS = "id,date,diagnosis,findings,soft\n1,2024-01-05,blue,colour=green,?\n2,2024-01-05,grey,,\n"
AS_UNKNOWN = [{"colour": ("green",)}, {}]
AS_NORMAL = [{"colour": ("green",), "smell": ("none",)}, {"soft": ("no",), "spores": ("no",), "smell": ("none",)}]


@pytest.mark.parametrize(
    ("learned", "option", "expected"),
    [
        ("normal", "", AS_NORMAL),
        ("unknown", "", AS_UNKNOWN),
        ("normal", "unknown", AS_UNKNOWN),
        ("", "normal", AS_NORMAL),
    ],
)
def test_one_rule_for_blanks(make_base, table, monkeypatch, learned, option, expected):
    document = bases.moulds()
    document.settings.missing = learned
    smell = bases.finding("smell", {"blue": [1, 2, 3], "grey": [3, 2, 1]})
    smell.states = [State(key="none", normal=True), State(key="faint"), State(key="strong")]
    document.variables.append(smell)
    base, path, options = make_base(document), table(BLANKS), ["--missing", option] if option else []
    model = compiled(base.current)
    blue = model.probabilities(model.diagnoser().batch(expected))[:, 0]

    printed = csv.DictReader(io.StringIO(run("diagnose", "moulds", path, *options)[0]))
    assert [float(row["probability"]) for row in printed if row["state"] == "blue"] == pytest.approx(blue)
    figures = json.loads(run("evaluate", "moulds", path, "--json", *options)[0])
    assert figures["brier"] == pytest.approx(2 * ((blue - [1, 0]) ** 2).mean())
    assert sources.from_file(model, io.BytesIO(BLANKS.encode()), "c.csv", "", option).answers == expected
    run("learn", path, "--slug", "copy", "--from", "moulds", *options)
    assert compiled(KnowledgeBase.objects.get(slug="copy").current).settings.missing == (option or learned)
    monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)
    run("ingest", "moulds", path, "--source", "North", *options)
    scored = examine(watch_of(base), Lens(watch_of(base)), list(Record.objects.order_by("reference")))
    assert [{key: tuple(values) for key, values in row.answers.items()} for row in scored] == expected


@pytest.mark.parametrize(
    ("rows", "options", "rule"),
    [
        ("a,yes\nb,no\n", [], ""),
        ("a,yes\nb,no\na,\n", [], "unknown"),
        ("a,yes\nb,\nb,?\n", ["--missing=normal"], "normal"),
    ],
)
def test_a_base_remembers_how_it_read_blanks(learn, tmp_path, rows, options, rule):
    model = learn("diagnosis,hot\n" + rows * 6, *options)
    assert model.settings.missing == rule
    assert (model.findings["hot"].answer_rate < 0.8) == bool(rule)  # “?” is unanswered under either rule
    run("export_kb", "new", tmp_path / "new.xlsx")
    run("import_kb", tmp_path / "new.xlsx", "--slug", "copy")
    assert compiled(KnowledgeBase.objects.get(slug="copy").current).settings.missing == rule


@pytest.mark.parametrize(
    "rows",
    [
        '1,a,fever\n2,a,"\n3,a,cough\n4,a,"\n',
        '1,a,fever\n2,",x\n3,",y\n',
        '1,a,fever\n2,","\n',
        '1,a,fever\n2,a,"cough\n3,a,rash\n4,a,5"\n',
    ],
)
def test_quotation_marks_never_swallow_rows_in_silence(rows):
    with pytest.raises(InputError, match=r"lines? 3.*ditto marks"):
        rows_of("id,date,complaint\n" + rows)


def test_a_note_may_be_long_and_have_several_lines():
    notes = ["fever, cough\nrash, itch", "a\nb, c\nd", "x" * 200_000]
    assert [cells[2] for cells in rows_of("".join(csv_lines(["abc", *([1, 2, note] for note in notes)])))] == notes


def test_one_spoilt_row_is_left_out_and_many_are_refused(base, table):
    out, err = run("diagnose", "moulds", table("soft,spores\nyes,no\nyes,no,yes\nno,no\n"), "--top", 1)
    assert [line.split(",")[0] for line in out.splitlines()] == ["case", "1", "3"]
    assert "row 3 has more cells" in err and "left out" in err
    with pytest.raises(CommandError, match="row 4 has more cells"):
        run("diagnose", "moulds", table("soft,spores\nyes,no\nyes,no,yes\nyes,no,yes\nno,no\n"))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('[\n {\n  "id": 1,\n  "soft": "yes"\n }\n]', "JSON"),
        ('{"id": 1}\n{"id": 2}\n', "JSON"),
        ('<?xml version="1.0"?>\n<Datasets xmlns="http://rs.tdwg.org/UBIF/2006/">\n', "SDD"),
        ("<html><table><tr><td>a</td></tr></table></html>", "web page"),
    ],
)
def test_what_is_no_table_is_named(text, kind):
    with pytest.raises(InputError, match=kind):
        rows_of(text)


def test_a_packed_table(monkeypatch):
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 100)
    assert rows_of(packed, "c.csv.gz") == [["1", "2"]] * 100
    with pytest.raises(InputError, match="cut short"):
        rows_of(packed[:-6])
    monkeypatch.setattr("engine.limits.MAX_FILE_BYTES", 200)
    with pytest.raises(InputError, match="bytes unpacked"):
        rows_of(packed)


def test_a_studys_answers_are_cases(base, table):
    answer_all(study := small_study(base))
    header, *rows = answer_rows(study)
    text = "".join(csv_lines([header, *rows]))
    cases = sources.from_file(Compiled(bases.moulds()), io.BytesIO(text.encode()), "answers.csv")
    read = zip(cases.groups, cases.ids, cases.labels, cases.answers, strict=True)
    given = [(*case, *answer) for *case, own in read for answer in own.items()]
    assert sorted(given) == sorted((row[1].replace("reference", "expert"), *row[2:5], (row[5],)) for row in rows)
    assert "learned from" in run("learn_observers", table(text), "--slug", "moulds", "--method", "paired")[0]


def test_every_command_takes_an_encoding_and_guesses_none(db, table, monkeypatch):
    monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)
    rows = "".join(f"{n},2024-01-05,{'żółć,tak' if n % 2 else 'grypa,nie'}\n" for n in range(20))
    path = table("id,date,diagnosis,gorączka\n" + rows, "cp1250")
    commands = [
        ["learn", path, "--slug", "new", "--diagnosis", "diagnosis"],
        ["learn", path, "--slug", "copy", "--from", "new"],
        ["evaluate", "new", path],
        ["ingest", "new", path, "--source", "North"],
        ["diagnose", "new", path, "--top", 1],
    ]
    for command in commands:
        with pytest.raises(CommandError, match=r"line 1 is not text in UTF-8.*encoding"):
            run(*command)
        out = run(*command, "--encoding", "windows-1250")[0]
    assert out.splitlines()[2].startswith("1,1,diagnosis,żółć,")
    assert Record.objects.get(reference="1").answers == '{"gorączka":["tak"]}'


def test_a_row_of_units_is_no_case():
    assert [case.id for case in cases_in("id,soft,size,mass\n,,(mm),mg/L\na,yes,3,4\n")] == ["a"]
    assert [case.id for case in cases_in("id,soft,size\n,,n/a\na,yes,3\n")] == ["1", "a"]


@pytest.mark.parametrize("cells", ["763.5\na;1,007\nb;1,250.5", "763,5\na;1.007\nb;1.250,5"])
def test_other_cells_show_which_mark_groups_thousands(cells):
    table = read_case_table(io.BytesIO(f"diagnosis;size\nb;{cells}\n".encode()), "c.csv")
    assert table.columns["size"].numbers.tolist() == [763.5, 1007, 1250.5]
