"""Edits keep existing work: whatever they do not concern has the same probabilities afterwards."""

from contextlib import suppress
from inspect import signature

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import InputError
from knowledge.core.document import Document, Observer, Scale, State, Table, Variable, Word, row_key
from knowledge.core.kinds import KINDS
from knowledge.core.tables import network_of
from knowledge.workbench import celltext, stages, states, structure
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.broader import hierarchies_kept
from knowledge.workbench.celltext import set_scale
from knowledge.workbench.checks import run_checks
from knowledge.workbench.consensus import consensus
from knowledge.workbench.diff import difference
from knowledge.workbench.entries import Address
from knowledge.workbench.operations import OPERATIONS
from tests.workbench.bases import clinic, joint, moulds, staged


def test_a_new_diagnosis_is_as_likely_as_the_average_and_leaves_the_words_alone():
    base = staged()
    states.add_state(base, base.variables[0], "Bitter rot")
    assert base.variables[0].table.cells[""] == [4, 3, 3.5]
    assert base.variables[2].table == staged().variables[2].table


def test_the_first_stage_changes_no_number_and_a_later_one_copies_the_last():
    base = moulds()
    for name in ("early", "late"):
        stages.add_stages(base, [name])
    assert joint(base, "diagnosis", "soft", "size") == pytest.approx(joint(moulds(), "diagnosis", "soft", "size"))
    base = staged()
    stages.add_stages(base, ["rotten"])
    assert base.variables[2].table.cells[row_key("blue", "rotten")] == "always"
    assert joint(base, "spores", diagnosis="grey", stage="rotten")[0] == pytest.approx(0.6)


def test_a_new_value_keeps_the_words():
    base = moulds()
    soft, size = base.variables[1:]
    states.add_state(base, size, "huge")
    states.add_state(base, soft, "in places")
    assert size.table == moulds().variables[2].table
    assert soft.table.cells == {"blue": "yes: very often", "grey": "yes: sometimes"}
    assert joint(base, "soft", diagnosis="blue") == pytest.approx([0.8, 0.2, 0.001], abs=1e-3)
    states.rename_state(base, soft, "yes", "all over")
    set_scale(
        base, Scale(words=[Word(word="usually", value=0.9), Word(word="never", value=0)]), {"very often": "usually"}
    )
    assert celltext.shown(soft.table.cells["blue"], soft, base.settings.scale) == "all over: usually"
    assert celltext.typed("all over: u", soft, base.settings.scale) == "yes: usually"
    states.remove_state(base, soft, "in places")
    assert soft.table.cells == {"blue": "usually", "grey": "30%"}


def test_removing_a_value_takes_it_out_of_lists_and_follow_ups_and_observers():
    base = moulds()
    base.settings.observers = [Observer(group="novice", finding="size", confusion=np.eye(3).tolist())]
    states.remove_state(base, base.variables[2], "medium")
    assert base.variables[2].table.cells == {"blue": "small", "grey": "large, ((small))"}
    assert base.settings.observers == []


def test_a_removed_diagnosis_does_not_haunt_a_new_one_of_its_name():
    base = moulds()
    states.remove_state(base, base.variables[0], "grey")
    states.add_state(base, base.variables[0], "grey")
    assert base.variables[1].table.cells == {"blue": "very often"}


def test_renaming_keeps_the_key_and_cells_follow_the_name():
    base = moulds()
    size, scale = base.variables[2], base.settings.scale
    states.rename_state(base, size, "small", "tiny, wee")
    states.rename_state(base, size, "large", "small")
    assert celltext.shown(size.table.cells["grey"], size, scale) == 'small, (medium), (("tiny, wee"))'
    assert celltext.typed('small, (medium), (("tiny, wee"))', size, scale) == size.table.cells["grey"]
    with pytest.raises(InputError, match="already"):
        states.rename_state(base, size, "medium", "SMALL")


def test_changing_which_value_is_normal_does_not_turn_frequencies_round():
    base = moulds()
    states.set_normal(base, base.variables[1], "yes", True)
    states.set_normal(base, base.variables[1], "no", False)
    assert joint(base, "diagnosis", soft="yes")[0] == pytest.approx(0.7273, abs=1e-4)


@given(st.sampled_from([moulds, staged, clinic]), st.lists(st.tuples(*[st.integers(0, 11)] * 2, st.integers(-2, 2))))
def test_reordering_states_changes_no_probability(make, moves):
    base = make()
    for variable, state, places in moves:
        moved = base.variables[variable % len(base.variables)]
        states.move_state(base, moved, moved.states[state % len(moved.states)].key, places)
    keys = [variable.key for variable in base.variables]
    orders = [
        [[state.key for state in new.states].index(state.key) for state in old.states]
        for old, new in zip(make().variables, base.variables, strict=True)
    ]
    assert joint(base, *keys)[np.ix_(*orders)] == pytest.approx(joint(make(), *keys))


@pytest.mark.parametrize(("make", "child"), [(staged, "spores"), (staged, "diagnosis"), (clinic, "fever")])
def test_adding_a_parent_and_removing_it_again_changes_no_number(make, child):
    base, keys = make(), [variable.key for variable in make().variables]
    structure.add_variable(base, "season", "context", ["wet", "dry"])
    structure.add_parent(base, base.by_key()[child], "season")
    assert joint(base, *keys, season="dry") == pytest.approx(joint(make(), *keys))
    structure.remove_variable(base, "season")
    assert joint(base, *keys) == pytest.approx(joint(make(), *keys))


def test_removing_the_stage_keeps_words_that_agree_and_averages_the_rest():
    base = staged()
    structure.remove_variable(base, "stage")
    assert base.variables[1].table.cells == {"blue": pytest.approx([0.6495, 0.3505]), "grey": "often"}


def test_a_cycle_is_refused_by_name():
    base = staged()
    base.variables[2].label = "Spores seen"
    with pytest.raises(InputError, match=r"cycle.*Spores seen"):
        structure.add_parent(base, base.variables[0], "spores")
    assert base.variables[0].parents == []


@pytest.mark.parametrize("kinds", [["full"], ["sparse"], ["full", "noisy"], ["full", "sparse", "full", "noisy"]])
def test_a_noisy_or_survives_every_kind_of_table_that_can_hold_it(kinds):
    base = clinic()
    for kind in kinds:
        structure.change_kind(base, base.variables[2], kind)
    assert base.variables[2].table.kind == kinds[-1]
    assert network_of(base).dense("fever") == pytest.approx(network_of(clinic()).dense("fever"))


def test_explained_takes_the_leak_and_the_average_cause():
    base = clinic()
    structure.change_kind(base, base.variables[2], "explained")
    assert base.variables[2].table.background[0] == pytest.approx(0.02)
    assert base.variables[2].table.explained[0] == pytest.approx(1 - 0.98 * (0.2 + 0.8) / 2)


def test_noisy_or_needs_parents_that_can_be_absent():
    base = moulds()
    with pytest.raises(InputError, match="normal or absent"):
        structure.change_kind(base, base.variables[1], "noisy")


def test_a_table_too_large_to_fill_is_refused():
    base = clinic()
    for number in range(20):
        structure.add_parent(base, base.variables[2], structure.add_variable(base, f"c{number}", "diagnosis").key)
    with pytest.raises(InputError, match="4,194,304 rows"):
        structure.change_kind(base, base.variables[2], "full")


def test_cells_follow_a_renamed_word_and_keep_the_number_of_a_dropped_one():
    base = moulds()
    base.variables[1].table.cells["blue"] = "V"
    scale = Scale(words=[Word(word="usually", value=0.9), Word(word="very seldom", value=0.05)])
    set_scale(base, scale, {"very often": "usually"})
    assert base.variables[1].table.cells == {"blue": "usually", "grey": "30%"}


@pytest.mark.parametrize(("cell", "shown"), [("2%", ("2%", "")), ("", ("", "never"))])
def test_a_background_shows_its_own_text_and_only_a_blank_one_a_placeholder(cell, shown):
    base = clinic()
    base.variables[2].table.background = cell
    box = Boxes(base.by_key(), base.settings.scale).read(Address("fever", {}, "background"))
    assert (box.text, box.placeholder) == shown


NAMES = st.text(st.sampled_from('ab ,()="<5ü&/_-'), min_size=1, max_size=6).map(lambda name: " ".join(name.split()))


@given(
    st.lists(NAMES.filter(bool), min_size=3, max_size=3, unique=True),
    st.lists(st.integers(1, 9), min_size=3, max_size=3),
)
def test_what_a_cell_shows_can_be_typed_back_whatever_the_values_are_called(labels, weights):
    labelled = [State(key=key, label=label) for key, label in zip("abc", labels, strict=True)]
    variable = Variable(key="v", states=labelled, table=Table())
    for cell in (list(map(float, weights)), "a, ((c))", "b"):
        typed = celltext.typed(celltext.shown(cell, variable, Scale()), variable, Scale())
        expected = celltext.shares_of(cell, variable, Scale())
        assert celltext.shares_of(typed, variable, Scale()) == pytest.approx(expected, abs=2e-3)


@settings(max_examples=150)
@given(st.sampled_from([moulds, staged, clinic]), st.data())
def test_no_run_of_buttons_leaves_a_draft_that_cannot_be_read_checked_or_compared(make, data):
    base = make()
    for number in range(8):
        chosen = OPERATIONS[data.draw(st.sampled_from(sorted(OPERATIONS)))]
        one, other = (data.draw(st.sampled_from(base.variables)) for _ in range(2))
        offered = {"variable": one.key, "parent": other.key, "other": other.key, "unit": "€", "places": -1}
        offered |= {"stage": other.states[0].key, "digest": "", "asked": data.draw(st.sampled_from(["one", "two"]))}
        offered |= {
            "name": f"new {number}",
            "names": f"new {number}, other {number}",
            "state": one.states[number % len(one.states)].key,
        }
        offered |= {"kind": data.draw(st.sampled_from(list(KINDS))), "key": other.key, "language": "de"}
        if chosen is OPERATIONS["add_broader"]:
            offered["name"] = other.key
        edited = base.model_copy(deep=True)
        with suppress(InputError):
            normal = {f"normal:{each.key}": each.states[-1].key for each in base.variables}
            wanted = signature(chosen.change).parameters
            arguments = {name: offered[name] for name in wanted & offered.keys()}
            with hierarchies_kept(edited):
                chosen.change(edited, **arguments, **(normal if "normal" in wanted and "role" not in wanted else {}))
            base = Document.thawed(edited.frozen())
        network_of(base)
    run_checks(base)
    assert difference(make(), base).sections or base == make()
    with suppress(InputError):
        network_of(consensus(make(), base)[0])


@pytest.mark.parametrize("tick", ["yes", "X", "+", "✓"])
def test_a_tick_says_that_a_cause_explains(tick):
    base = clinic()
    boxes, address = Boxes(base.by_key(), base.settings.scale), Address("sneeze", {"cold": "present"}, "link")
    boxes.at(address).write("")
    assert boxes.read(address).text == ""
    boxes.at(address).write(tick)
    assert boxes.read(address).text == "yes"
