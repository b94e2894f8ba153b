"""Knowing cases again, and weighing new ones against those that the tables rest on."""

import io
import random

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from diagnose.models import Case
from engine import Explained, FullTable, Network, NoisyMax, SparseTable, Variable
from engine.learning import Recipe, Records, learn_tables
from evaluation.learning import sources
from evaluation.learning.casetable import read_case_table
from evaluation.learning.counted import FileCases
from evaluation.learning.outcomes import Choices, LearningRun, as_chosen
from evaluation.models import Proposal
from knowledge.core.compiled import Compiled
from knowledge.drafts import load_draft, save_draft
from knowledge.publishing import publish, publish_document
from knowledge.workbench.diff import difference
from tests.learning.cases import confirmed_session
from tests.learning.test_adding_up import FIRM_BLUE, SOFT_GREY, apply, soft
from tests.learning.test_commands import model_of, run  # noqa: F401
from tests.learning.test_pages import EXPERT, TABLES, editor, learn  # noqa: F401

HEADER = ["id", "disease", "rings", "fuzz", "wilt", "curl", "size"]
CHANCES = {"blight": (0.9, 0.2, 0.1, 0.5, 12), "mould": (0.2, 0.8, 0.2, 0.3, 22), "canker": (0.1, 0.3, 0.9, 0.6, 6)}
QUIET = LearningRun(lambda *_progress: None, compares=False)
AUTOMATIC = EXPERT | {"worth": ""}


def plants(count, seed, prefix=""):
    rng, rows = random.Random(seed), []
    for number in range(count):
        *chances, size = CHANCES[disease := list(CHANCES)[number % 3]]
        signs = ["yes" if rng.random() < chance else "no" for chance in chances]
        rows.append([f"{prefix}{number + 1}", disease, *signs, f"{abs(rng.gauss(size, 4)):.1f}"])
    return rows


def text(rows, header=HEADER):
    return "".join(",".join(row) + "\n" for row in [header, *rows])


def anonymous(rows):
    return text([row[1:] for row in rows], HEADER[1:])


def corrected(rows, count):
    return [[*row[:2], "no" if row[2] == "yes" else "yes", *row[3:]] for row in rows[:count]] + rows[count:]


@pytest.fixture(scope="module")
def learned():
    table = read_case_table(io.BytesIO(text(plants(200, 1)).encode()), "plants.csv", "disease")
    outcome = as_chosen(table, "disease", Choices(), QUIET)
    model = Compiled(outcome.document)

    def read(written, missing=""):
        return FileCases(sources.from_file(model, io.BytesIO(written.encode()), "cases.csv", "disease", missing))

    return read, outcome.counted


OLD, NEW = plants(200, 1), plants(60, 2, "M")


@pytest.mark.parametrize(
    ("written", "known"),
    [
        (text(OLD), 200),
        (text([[*row[:6], row[6].removesuffix(".0")] for row in OLD]).replace("yes", "Y").upper(), 200),
        (text([[*row[::-1], f"note {row[0]}"] for row in OLD], [*HEADER[::-1], "note"]), 200),
        (text(NEW + OLD), 200),
        (text(sorted(OLD + NEW, key=lambda row: row[6])), 200),
        (text(corrected(OLD, 200)), 200),
        (text([row[:-1] for row in OLD], HEADER[:-1]), 200),
        (anonymous(sorted(OLD, key=lambda row: row[6])), 200),
        (anonymous(NEW + OLD), 200),
        (text([[str(number), *row[1:]] for number, row in enumerate(OLD[::-1])]), 200),
    ],
    ids=[
        "same",
        "respelt",
        "more columns",
        "newest first",
        "sorted",
        "corrected",
        "cut",
        "no ids",
        "grown",
        "renumbered",
    ],
)
def test_cases_are_known_however_their_file_comes_back(learned, written, known):
    read, mark = learned
    assert read(written).covers(mark)
    assert read(written).among(mark).sum() == known


@pytest.mark.parametrize("shared", [3, 30, 170])
def test_those_that_two_files_share_are_picked_out_by_their_ids(learned, shared):
    read, mark = learned
    given = read(text(OLD[-shared:] + NEW))
    assert not given.covers(mark)
    assert given.among(mark).tolist() == [True] * shared + [False] * 60


def test_a_typical_case_with_another_id_is_another_case(learned):
    first, second = (learned[0](text([[name, *OLD[0][1:]]])) for name in ("P100", "P101"))
    assert first.covers(first.mark()) and not second.among(first.mark()).any()


def test_two_files_with_one_case_of_each_of_many_diagnoses_are_told_apart():
    def written(seed, each):
        rng = random.Random(seed)
        rows = [[str(n), f"disease {n % 60}", *rng.choices(["yes", "no"], k=4), ""] for n in range(60 * each)]
        return io.BytesIO(text(rows).encode())

    model = Compiled(
        as_chosen(read_case_table(written(0, 5), "a.csv", "disease"), "disease", Choices(), QUIET).document
    )
    first, second = (FileCases(sources.from_file(model, written(seed, 1), "b.csv", "disease")) for seed in (1, 2))
    assert [each.among(first.mark()).sum() for each in (first, second)] == [60, 0]


def test_the_reading_of_blanks_does_not_hide_a_case(learned):
    blanks = text(OLD).replace(",no", ",")
    assert learned[0](blanks, "unknown").covers(learned[0](blanks, "normal").mark())


@pytest.mark.parametrize("write", [text, anonymous])
def test_a_small_file_is_known_with_three_rows_corrected(learned, write):
    read = learned[0]
    assert all(read(write(corrected(plants(40, n), 3))).covers(read(write(plants(40, n))).mark()) for n in range(10))


@pytest.mark.parametrize("write", [text, anonymous, lambda rows: anonymous(sorted(rows, key=lambda row: row[1:]))])
@pytest.mark.parametrize("counts", [(40, 40), (40, 600), (600, 40), (300, 300)])
def test_other_cases_are_not_mistaken_for_them_though_they_are_numbered_alike(learned, write, counts):
    read = learned[0]
    for seed in range(5):
        earlier, later = (read(write(plants(count, f"{seed} {place}"))) for place, count in enumerate(counts))
        assert not later.among(earlier.mark()).any()


@pytest.mark.parametrize(
    "table",
    [
        FullTable([[0.9, 0.1], [0.3, 0.7]]),
        SparseTable([0.9, 0.1], [1], [[0.3, 0.7]]),
        Explained(([False, True],), [0.3, 0.7], [0.9, 0.1]),
        NoisyMax(([[1, 0], [0.3, 0.7]],), [1, 0], (0, 1)),
    ],
)
def test_learning_in_two_turns_gives_what_learning_at_once_does(table):
    cause = Variable("cause", ("no", "yes"), (), FullTable([0.5, 0.5]))
    network = Network([cause, Variable("sign", ("no", "yes"), ("cause",), table)])
    first, second = [{"cause": "yes", "sign": "no"}] * 30, [{"cause": "yes", "sign": "yes"}] * 5
    once = learn_tables(network, Records.from_answers(network, first), Recipe("expert"))
    twice = learn_tables(once.network, Records.from_answers(network, second), Recipe("expert", experience=once.tallies))
    assert twice.network.dense("sign")[1, 1] == pytest.approx((7 + 5) / (10 + 35), abs=1e-4)
    assert twice.network.dense("cause")[1] == pytest.approx((5 + 35) / (10 + 35))


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("editor")
class TestOnThePages:
    def test_each_row_keeps_the_weight_of_its_own_cases_and_of_the_first_worth(self, client, base):
        learn(client, "expert", EXPERT | {"worth": 30}, FIRM_BLUE)
        publish(base)
        learn(client, "expert", AUTOMATIC, SOFT_GREY)
        draft = load_draft(base)
        draft.variables[0].states[0].label = "Renamed"
        save_draft(base, draft, None, "Edited")
        publish(base)
        learn(client, "expert", AUTOMATIC, "soft,disease\n" + "yes,blue\n" * 10)
        assert soft(base) == pytest.approx([(24 + 10) / 50, (9 + 10) / 40])

    def test_a_result_that_did_worse_waits(self, client, base):
        agreeing = "soft,spores,disease\n" + "yes,yes,blue\nno,no,grey\n" * 20
        page = learn(client, "tables", TABLES | {"method": "threshold", "threshold": 0}, agreeing)
        assert "This is in the draft" in page.text and not Proposal.objects.get().report["doubts"]
        publish(base)
        before = soft(base)
        page = learn(client, "tables", TABLES, "soft,spores,disease\n" + "yes,yes,blue\nno,no,grey\n" * 5)
        assert "it did worse" in page.text and "10 cases alone, and replace tables from 40" in page.text
        assert soft(base) == before
        assert "Take it out, unless" in apply(client, page).text and soft(base) != before

    def test_deleting_confirmed_cases_does_not_erase_what_they_taught(self, client, base):
        for count in (10, 2):
            Case.objects.all().delete()
            for _ in range(count):
                confirmed_session(base, "grey", None, {"soft": "yes"})
            learn(client, "expert", AUTOMATIC)
            publish(base)
        assert soft(base)[1] == pytest.approx((3 + 12) / (10 + 12))

    def test_cases_whose_labels_are_swapped_wait(self, client, base):
        page = learn(client, "expert", AUTOMATIC, "soft,disease\n" + "no,blue\nyes,grey\n" * 20)
        assert "worse than guessing" in page.text
        assert soft(base) == pytest.approx([0.8, 0.3])


@pytest.mark.django_db
class TestByCommand:
    def test_a_few_good_cases_do_not_spoil_a_base_from_many(self, run):  # noqa: F811
        def loss():
            cases = sources.from_file(model_of("plants"), io.BytesIO(text(plants(3000, 9)).encode()), "test.csv")
            return cases.truths.score(cases.diagnosed().probabilities).log_loss

        run(text(plants(900, 1)), "--slug", "plants", "--diagnosis", "disease")
        before = loss()
        for month in range(3):
            run(text(plants(12, month + 2, f"m{month}-")), "--slug", "plants", "--from", "plants", "--method", "expert")
        assert loss() == pytest.approx(before, abs=0.004)
        behind = {table["name"]: [n for _row, n in table["rows"]] for table in Proposal.objects.first().support}
        assert np.allclose(behind["rings"], 312) and behind["diagnosis"] == [936]
        with pytest.raises(CommandError, match="hold these cases already"):
            run(anonymous(plants(900, 1)[::-1]), "--slug", "plants", "--from", "plants", "--method", "expert")

    def test_a_base_that_was_learned_elsewhere_asks_for_its_worth(self, run):  # noqa: F811
        run(text(plants(90, 1)), "--slug", "plants", "--diagnosis", "disease")
        publish_document("copy", model_of("plants").document)
        update = text(plants(30, 2)), "--slug", "copy", "--from", "copy", "--draft"
        assert "unknown number" in run(*update, "--method", "expert")[1]
        assert "unknown number" in run(text(plants(30, 3, "M")), *update[1:], "--method", "expert")[1]
        out, err = run(text(plants(30, 4, "N")), *update[1:], "--worth", "30", "--compare")
        assert "unknown number" not in err and "By log loss," in out

    def test_what_changed_does_not_list_the_subtypes(self, run):  # noqa: F811
        run(text(plants(90, 1)), "--slug", "plants", "--diagnosis", "disease")
        before = model_of("plants").document
        run(text(plants(30, 2, "M")), "--slug", "plants", "--from", "plants", "--method", "expert")
        sections = {each.title: each.lines for each in difference(before, model_of("plants").document).sections}
        assert [line.after for line in sections["rings"]] == ["learned again from cases"]

    @pytest.mark.parametrize("extension", ["xlsx", "zip"])
    def test_an_export_that_is_imported_again_still_holds_its_cases(self, run, base, tmp_path, extension):  # noqa: F811
        update = "--slug", "moulds", "--from", "moulds", "--method", "expert", "--keep-priors"
        for cases in (FIRM_BLUE, FIRM_BLUE, "soft,disease\n" + "yes,blue\n" * 5):
            run(cases, *update)
            call_command("export_kb", "moulds", str(tmp_path / f"moulds.{extension}"), stdout=io.StringIO())
            call_command("import_kb", str(tmp_path / f"moulds.{extension}"), "--slug", "moulds", stdout=io.StringIO())
        assert model_of("moulds").network.dense("soft")[0, 0] == pytest.approx((8 + 5) / (10 + 15))

    def test_a_copy_holds_the_cases_of_its_origin(self, run):  # noqa: F811
        run(text(OLD), "--slug", "plants", "--diagnosis", "disease")
        run(text(NEW), "--slug", "copy", "--from", "plants", "--method", "expert")
        with pytest.raises(CommandError, match="hold these cases already"):
            run(text(OLD), "--slug", "copy", "--from", "copy", "--method", "expert")

    def test_a_file_that_never_says_no_must_say_what_its_blanks_mean(self, run, base):  # noqa: F811
        update = "disease,findings\n" + "blue,soft\nblue,spores\n" * 5, "--slug", "moulds", "--from", "moulds"
        with pytest.raises(CommandError, match="never say that a finding is absent"):
            run(*update, "--method", "expert")
        run(*update, "--method", "expert", "--missing", "normal")
        assert model_of("moulds").network.dense("soft")[0, 0] == pytest.approx((8 + 5) / (10 + 10))
