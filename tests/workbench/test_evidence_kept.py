"""On generated bases: an edit that should not change the posteriors does not, and a split reverses no evidence."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import InputError
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Observer, Scale, Table, Variable, row_key, yes_no_states
from knowledge.workbench import celltext, merging, splitting, stages, states, structure
from knowledge.workbench.checks import run_checks
from knowledge.workbench.diff import difference
from knowledge.workbench.operations import add_diagnoses, add_variable
from tests.workbench.bases import clinic, joint, moulds, values

DISEASES, COLOURS = ["a", "b", "c"], ["brown", "grey", "blue"]
WORDS = st.sampled_from([word.word for word in Scale().words])
LISTS = st.builds(
    lambda order, form: form.format(*order), st.permutations(COLOURS), st.sampled_from(["{}", "{}, ({})", "{}, (({}))"])
)


@st.composite
def small_bases(draw):
    def finding(key, own, cells):
        table = Table(cells={disease: draw(cells) for disease in DISEASES})
        return Variable(key=key, states=own, parents=["diagnosis"], table=table)

    priors = Table(cells={"": [float(draw(st.integers(1, 4))) for _disease in DISEASES]})
    diagnosis = Variable(key="diagnosis", role="diagnosis", states=values(*DISEASES), table=priors)
    return Document(
        variables=[diagnosis, finding("soft", yes_no_states(), WORDS), finding("colour", values(*COLOURS), LISTS)]
    )


def posteriors(base):
    diagnosis = base.variables[0]
    order = [diagnosis.state_keys.index(key) for key in DISEASES]
    return np.array([joint(base, "diagnosis", soft=s, colour=c)[order] for s, c in product(["yes", "no"], COLOURS)])


HARMLESS = {
    "add a value to yes/no": lambda base, n: states.add_state(base, base.by_key()["soft"], f"partly {n}"),
    "move a value": lambda base, n: states.move_state(base, base.by_key()["colour"], COLOURS[n % 3], 1),
    "move yes": lambda base, n: states.move_state(base, base.by_key()["soft"], "yes", 1),
    "move a diagnosis": lambda base, n: states.move_state(base, base.variables[0], DISEASES[n % 3], -1),
    "mark as normal": lambda base, n: states.set_normal(base, base.by_key()["colour"], COLOURS[n % 3], True),
    "rename": lambda base, n: states.rename_state(base, base.by_key()["soft"], "yes", f"very {n}"),
    "stages for all": lambda base, n: stages.add_stages(base, [f"early {n}", f"late {n}"]),
    "stages for one": lambda base, n: stages.add_stages(base, [f"mild {n}", f"bad {n}"], DISEASES[n % 3]),
    "merge as two questions": lambda base, n: (
        "soft" in base.by_key()["colour"].parents or merging.pair_findings(base, "soft", "colour")
    ),
    "exceptions only": lambda base, n: structure.change_kind(base, base.by_key()["soft"], "sparse"),
}


@settings(max_examples=80)
@given(small_bases(), st.lists(st.sampled_from(sorted(HARMLESS)), min_size=1, max_size=4))
def test_harmless_edits_keep_every_posterior(base, edits):
    before = posteriors(base)
    for number, edit in enumerate(edits):
        HARMLESS[edit](base, number)
    assert posteriors(Document.thawed(base.frozen())) == pytest.approx(before, abs=2e-3)


@settings(max_examples=80)
@given(small_bases())
def test_after_a_split_a_typical_value_still_speaks_for_its_disease(base):
    prior, old = joint(base, "diagnosis"), base.model_copy(deep=True)
    splitting.split_diagnoses(base, {"colour": splitting.NEW_VALUE})
    for (place, disease), colour in product(enumerate(DISEASES), COLOURS):
        typical = joint(old, "colour", diagnosis=disease)[COLOURS.index(colour)] >= 0.5
        if typical and joint(old, "diagnosis", colour=colour)[place] > prior[place]:
            assert joint(base, disease, colour=colour)[0] >= 0.99 * prior[place]


def test_a_split_reverses_nothing_where_no_order_of_strength_would_do():
    rows = {"a": [0, 0.38, 0.62], "b": [0, 0.5, 0.5], "c": [0, 0.62, 0.38]}
    priors = Table(cells={"": [0.05, 0.9, 0.05]})
    base = Document(
        variables=[
            Variable(key="diagnosis", role="diagnosis", states=values(*DISEASES), table=priors),
            Variable(key="colour", states=values(*COLOURS), parents=["diagnosis"], table=Table(cells=rows)),
        ]
    )
    splitting.split_diagnoses(base, {"colour": "brown"})
    assert min(joint(base, "a", colour="blue")[0], joint(base, "c", colour="grey")[0]) > 0.05
    assert joint(base, "colour", a="present", b="absent", c="absent") == pytest.approx(rows["a"])
    assert joint(base, "colour", a="present", b="present", c="absent") == pytest.approx([0, 0.44, 0.56])
    assert "reversed" not in [check.name for check in run_checks(base)[0]]


def test_a_split_asks_which_value_is_normal_and_keeps_the_words():
    base = moulds()
    with pytest.raises(InputError, match="which value of “size”"):
        splitting.split_diagnoses(base, {})
    splitting.split_diagnoses(base, {"size": splitting.NEW_VALUE})
    soft, size = base.variables[2:]
    assert (soft.table.cells[row_key("blue", "present")], size.table.cells[row_key("blue", "present")]) == (
        "very often",
        "small, (medium)",
    )
    assert joint(base, "blue", size="small")[0] > 0.5
    assert run_checks(base)[0] == []


def with_colour(flu, cold):
    base = clinic()
    cells = {row_key("flu", "present"): flu, row_key("cold", "present"): cold}
    base.variables.append(
        Variable(key="colour", states=values(*COLOURS), parents=["flu", "cold"], table=Table(kind="noisy", cells=cells))
    )
    return base


def test_the_checks_catch_a_first_value_that_is_taken_for_no_disease_and_marking_one_mends_it():
    base = with_colour("brown", "grey")
    assert "normal" in [check.name for check in run_checks(base)[0]]
    states.move_state(base, base.variables[-1], "grey", -1)
    states.set_normal(base, base.variables[-1], "blue", True)
    assert run_checks(base)[0] == []
    assert joint(base, "flu", colour="brown")[0] > 0.5


def test_the_checks_catch_a_typical_value_that_speaks_against_its_cause():
    base = with_colour("grey=.55, blue=.45", "grey")
    base.variables[-1].states[0].normal, base.variables[1].table.cells[""] = True, "95%"
    assert joint(base, "flu", colour="grey")[0] < 0.1
    assert [item.text for check in run_checks(base)[0] for item in check.items] == ["colour: grey speaks against flu"]


def test_a_list_that_is_added_to_a_base_of_several_causes_gets_a_normal_value():
    base = clinic()
    add_variable(base, "rash", "red, pale", normal="none")
    assert [(state.key, state.normal) for state in base.variables[-1].states] == [
        ("red", False),
        ("pale", False),
        ("none", True),
    ]


def test_a_third_value_keeps_the_usual_rate_of_a_cause_table():
    base = clinic()
    base.variables[2].table.background = ""
    before = joint(base, "flu", fever="yes")
    states.add_state(base, base.variables[2], "slight")
    assert joint(base, "flu", fever="yes") == pytest.approx(before, abs=2e-3)


def test_moving_a_value_keeps_what_was_learned_about_users():
    base = moulds()
    base.settings.observers = [Observer(group="novice", finding="soft", confusion=[[0.9, 0.1], [0.3, 0.7]])]
    states.move_state(base, base.variables[1], "yes", 1)
    assert base.settings.observers[0].confusion == [[0.7, 0.3], [0.1, 0.9]]


def measured():
    base = moulds()
    size = base.variables[2]
    size.unit, size.synonyms, size.question, size.states[0].high, size.states[0].help = (
        "mm",
        ["width"],
        "How big?",
        5,
        "A pea.",
    )
    return base


def test_merged_findings_stay_two_questions_with_all_that_was_written():
    base = measured()
    merging.pair_findings(base, "soft", "size")
    assert [line.what for section in difference(measured(), base).sections for line in section.lines] == ["Depends on"]
    assert Compiled(base).names.answers({"width": "3 mm"}) == {"size": ("small",)}


def test_as_one_question_they_keep_their_synonyms_help_and_ranges_as_text():
    base = measured()
    merging.merge_findings(base, "soft", "size")
    merged = base.variables[1]
    assert (merged.question, merged.synonyms, merged.states[0].help) == ("", ["width"], "size: < 5 mm. A pea.")
    assert celltext.percentage(4.42e-7) == "0.0000442%"


def test_stages_come_and_go_for_one_disease_and_a_new_one_has_none():
    base, scale = moulds(), Scale()

    def own():
        stage = base.by_key()["stage"]
        return [[each.key for each in stages.stages_of(stage, key, scale)] for key in base.variables[0].state_keys]

    with pytest.raises(InputError, match="at least two"):
        stages.add_stages(moulds(), ["late"], "blue")
    stages.add_stages(base, ["early", "late"], "blue")
    add_diagnoses(base, "black")
    assert own() == [["early", "late"], ["early"], ["early"]]
    stages.add_stages(base, ["mild", "severe"], "grey")
    assert stages.blanks_in(base.by_key()["soft"], base.by_key(), scale) == (1, 5)
    stages.remove_stage(base, "early")
    assert own() == [["late"], ["mild", "severe"], ["late"]]
    assert joint(base, "soft", diagnosis="blue")[0] == pytest.approx(0.8)
