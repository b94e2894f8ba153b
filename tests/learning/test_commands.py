import io

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from evaluation.learning import example
from knowledge.core.document import Observer, Picture
from knowledge.drafts import has_unpublished_edits, load_draft, save_draft
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from tests import bases
from tests.learning.cases import backwards_novices, confirmed_session, mould_cases

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(tmp_path):
    def run(text, *arguments, command="learn"):
        path, out, err = tmp_path / "cases.csv", io.StringIO(), io.StringIO()
        path.write_text(text or "")
        call_command(command, *([str(path)] if text else ["--confirmed"]), *arguments, stdout=out, stderr=err)
        return out.getvalue(), err.getvalue()

    return run


def model_of(slug):
    return compiled(KnowledgeBase.objects.get(slug=slug).current)


def blue(model, group="", **answers):
    return model.diagnoser(group=group).step(model.names.answers(answers)).posteriors["diagnosis"][0]


def test_a_new_base_is_private_and_leaves_out_identifiers_and_leaks(run):
    out, err = run(mould_cases(), "--slug", "new", "--diagnosis", "DISEASE", "--compare")
    model = model_of("new")
    assert list(model.findings) == ["soft", "spores", "size"]
    assert "Left out “id”" in err and "Left out “treatment”" in err
    assert model.settings.least_rise == 0.0003
    assert "On 60 held-out cases" in out
    assert blue(model, soft="true", size=35.5) > 0.9 > 0.1 > blue(model, soft="no", size=12)
    assert KnowledgeBase.objects.get().visibility == "private"


def test_the_user_overrules_the_proposal(run):
    options = ["--keep", "treatment", "--ignore", "spores", "--ranges", "size=20,30", "--public"]
    run(mould_cases(), "--slug", "new", "--diagnosis", "disease", *options)
    model = model_of("new")
    assert list(model.findings) == ["soft", "size", "treatment"]
    assert model.network["size"].states == ("under 20", "20 to under 30", "30 or more")
    assert KnowledgeBase.objects.get().visibility == "public"


def test_the_same_cases_give_the_same_version(run):
    for _ in range(2):
        run(mould_cases(), "--slug", "new", "--diagnosis", "disease")
    assert len({version.content_id for version in KnowledgeBase.objects.get().versions.all()}) == 1


def test_unpublished_edits_are_never_overwritten(run, base):
    save_draft(base, bases.moulds(slip=0.2), None, "Edited")
    for options in (["--diagnosis", "disease"], ["--diagnosis", "disease", "--draft"], ["--from", "moulds"]):
        with pytest.raises(CommandError, match="unpublished edits"):
            run(mould_cases(), "--slug", "moulds", *options)
    assert load_draft(base).settings.slip == 0.2


def test_results_add_up_in_a_draft_with_edits_and_count_their_cases_once(run, base):
    save_draft(base, bases.moulds(slip=0.2), None, "Edited")
    update = ("soft,diagnosis\n" + "no,blue\n" * 10, "--slug", "moulds", "--from", "moulds", "--worth=10", "--draft")
    run(*update)
    run(backwards_novices(), "--slug", "moulds", "--draft", command="learn_observers")
    assert "takes its place" in run(*update)[1]
    draft = load_draft(base)
    assert draft.by_key()["soft"].table.cells["blue"] == pytest.approx([0.4, 0.6])
    assert draft.settings.slip == 0.2 and draft.settings.observers


def test_published_cases_are_not_counted_again(run, base):
    for _ in range(2):
        run("soft,diagnosis\n" + "no,blue\n" * 10, "--slug", "moulds", "--from", "moulds", "--worth", "10")
        assert model_of("moulds").network.dense("soft")[0] == pytest.approx([0.4, 0.6])
    run(mould_cases(), "--slug", "new", "--diagnosis", "disease")
    with pytest.raises(CommandError, match="hold these cases already"):
        run(mould_cases(), "--slug", "new", "--from", "new", "--worth", "10")


def test_tables_for_another_base_keep_its_wording_and_report_what_was_not_used(run, base, tmp_path):
    text = "Soft,disease,farm\nyes,blue,a\nyes,blue,a\nno,grey,b\npurple,grey,b\nyes,,c\nyes,black,c\n"
    _, err = run(text, "--slug", "copy", "--from", "moulds", "--method", "counts", "--support", str(tmp_path / "s.csv"))
    model = model_of("copy")
    assert model.network.dense("soft")[:, 0] == pytest.approx([3 / 4, 1 / 3])
    assert model.findings["soft"].question == "Is it soft?"
    for warning in (
        "“purple” (row 5)",
        "“black” (row 7)",
        "ignored: farm",
        "diagnosis: 2",
        "unchanged: spores, colour",
    ):
        assert warning in err
    assert "soft,diagnosis=blue,2.0\nsoft,diagnosis=grey,1.0\n" in (tmp_path / "s.csv").read_text()
    assert base.versions.count() == 1


def test_a_base_learned_from_another_can_show_its_pictures(run, make_base):
    document = bases.moulds()
    document.settings.pictures = [Picture(digest="a" * 64)]
    make_base(document).pictures.create(digest="a" * 64, name="cover.jpg")
    run(mould_cases(), "--slug", "copy", "--from", "moulds")
    assert KnowledgeBase.objects.get(slug="copy").pictures.get().name == "cover.jpg"


def test_expert_plus_data_keeps_her_words_where_no_case_reached(run, base):
    out, _ = run(
        "soft,diagnosis\n" + "no,blue\n" * 10, "--slug", "moulds", "--from", "moulds", "--worth", "30", "--draft"
    )
    cells = load_draft(base).by_key()["soft"].table.cells
    assert cells == {"blue": pytest.approx([0.6, 0.4]), "grey": "0.3"}
    assert "soft is yes in 0 of 10 cases (blue); the table said 0.800" in out
    base.refresh_from_db()
    assert has_unpublished_edits(base) and base.current.number == 1


def test_a_row_that_the_cases_bear_out_keeps_its_words(run, base):
    cases = "soft,diagnosis\n" + "yes,grey\n" * 3 + "no,grey\n" * 7 + "no,blue\n"
    run(cases, "--slug", "moulds", "--from", "moulds", "--worth", "9", "--draft")
    assert load_draft(base).by_key()["soft"].table.cells == {"blue": pytest.approx([0.72, 0.28]), "grey": "0.3"}


def test_a_label_that_two_diagnoses_share_is_split_by_em(run, make_base):
    document = bases.moulds()
    for state in document.variables[0].states:
        state.synonyms = ["mould"]
    make_base(document)
    run("soft,diagnosis\nyes,mould\n", "--slug", "moulds", "--from", "moulds", "--worth", "1000")
    assert model_of("moulds").network.dense("diagnosis")[0] == pytest.approx((500 + 8 / 11) / 1001, abs=1e-6)


def test_one_disorder_a_record_feeds_a_several_disorder_base(run, make_base):
    make_base(bases.ailments(), "ailments")
    text = "fever,pain,illness\n" + "yes,no,flu\n" * 30 + "no,yes,Broken arm\n" * 10 + "no,no,none\n" * 58
    out, _ = run(text, "--slug", "ailments", "--from", "ailments", "--method", "counts", "--compare")
    network = model_of("ailments").network
    assert network.dense("Flu")[0] == pytest.approx(0.31)
    assert network.dense("pain")[0, 0, 0] == pytest.approx(11 / 42)
    assert "On 40 held-out cases" in out


def test_a_blank_behind_a_closed_gate_is_not_read_as_normal(run, make_base):
    document = bases.moulds()
    document.by_key()["colour"].state("white").normal = True
    make_base(document)
    text = "spores,colour,diagnosis\nyes,green,blue\nyes,,blue\nno,,blue\n,,blue\n"
    run(text, "--slug", "moulds", "--from", "moulds", "--pseudo", "0", "--missing", "normal")
    network = model_of("moulds").network
    assert [network.dense(key)[0, 0] for key in ("spores", "colour")] == [0.5, 0.5]


def test_a_learned_base_is_relearned_with_its_edited_ranges(run):
    run(mould_cases(), "--slug", "new", "--diagnosis", "disease", "--ranges", "size=25")
    first = model_of("new").document
    run(mould_cases(), "--slug", "new", "--from", "new")
    assert model_of("new").document == first


def test_only_real_sessions_that_an_editor_confirmed_are_learned_from(run, base, make_user):
    editor, visitor = make_user("editor", editor_of=base), make_user("visitor")
    confirmed_session(base, "blue", editor, {"soft": "no"}, skipped=["spores"])
    confirmed_session(base, "blue", visitor, {"soft": "no"})
    confirmed_session(base, "", editor, {"soft": "no"})
    confirmed_session(base, "blue", editor, {"soft": "no"}, purpose="preview")
    run(None, "--slug", "moulds", "--from", "moulds", "--worth", "1", "--keep-priors")
    model = model_of("moulds")
    assert model.network.dense("soft")[0, 0] == pytest.approx(0.4)
    assert model.network.dense("diagnosis")[0] == 0.5
    assert [model.findings[key].answer_rate for key in ("spores", "colour")] == [pytest.approx(10 / 11, abs=1e-4), 1]


def test_mistakes_that_the_base_allows_for_are_not_learned_into_its_tables(run, make_base):
    document = bases.moulds()
    document.settings.observers = [Observer(group="novice", finding="soft", confusion=[[0.5, 0.5], [0.5, 0.5]])]
    make_base(document)
    run("group,soft,diagnosis\n" + "novice,no,blue\n" * 20, "--slug", "moulds", "--from", "moulds", "--worth", "5")
    assert model_of("moulds").network.dense("soft")[0, 0] == pytest.approx(0.8)


@pytest.mark.parametrize("method", ["em", "paired"])
def test_observers_turn_a_misread_question_round_for_novices_only(run, base, method):
    out, _ = run(backwards_novices(200), "--slug", "moulds", "--method", method, "--compare", command="learn_observers")
    model = model_of("moulds")
    assert blue(model, "novice", soft="no") > 0.6 > 0.4 > blue(model, "expert", soft="no")
    ranking = out.split("novice users")[1].splitlines()
    assert ranking[1].endswith("spores") and ranking[2].endswith("soft")


def test_findings_that_are_not_kept_are_not_asked_of_that_group(run, base):
    run(backwards_novices(), "--slug", "moulds", "--method", "paired", "--keep", "1", command="learn_observers")
    model = model_of("moulds")
    assert model.diagnoser(group="novice").step({}).gains["soft"] == pytest.approx(0, abs=1e-12)
    assert model.diagnoser().step({}).gains["soft"] > 0.1


def test_the_best_number_of_findings_drops_the_misleading_one(run, base):
    out, _ = run(
        backwards_novices(), "--slug", "moulds", "--method", "paired", "--keep", "best", command="learn_observers"
    )
    assert "soft (not asked)" in out and "spores (not" not in out


@pytest.mark.parametrize(
    ("command", "options", "problem"),
    [
        ("learn", "--from nothing", "No published"),
        ("learn", "--from moulds --worth 0", "above 0"),
        ("learn", "--from moulds --method counts --worth 3", "--worth goes with --method expert"),
        ("learn", "--from moulds --keep id", "--keep goes with --diagnosis"),
        ("learn", "--from moulds --truth treatment", "No case has a diagnosis"),
        ("learn", "--diagnosis disease --worth 3", "--worth goes with --from"),
        ("learn", "--diagnosis disease --ranges soft", "no numbers"),
        ("learn", "--diagnosis disease --confirmed", "either a file"),
        ("learn_observers", "--method paired", "both by an expert"),
        ("learn_observers", "--keep 0", "from 1 up"),
    ],
)
def test_bad_input_changes_nothing(run, base, command, options, problem):
    with pytest.raises(CommandError, match=problem):
        run(mould_cases(), "--slug", "moulds", *options.split(), command=command)
    assert base.versions.count() == 1


def test_the_soybean_example():
    example.load()
    example.load()
    base = KnowledgeBase.objects.get(slug="soybean", visibility="public")
    model = compiled(base.current)
    assert (base.versions.count(), len(model.diagnoses), len(model.findings)) == (1, 19, 35)
    assert "Michalski" in model.settings.credit
    assert all(f.question.endswith("?") and all(state.label for state in f.states) for f in model.findings.values())
    step = model.diagnoser().step(model.names.answers({"sclerotia": "present", "int-discolor": "black"}))
    assert model.diagnoses[np.argmax(step.posteriors["diagnosis"])].name == "Charcoal rot"
