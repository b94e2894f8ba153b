"""Keys never change under an edit: alerts, watches, confirmations, utilities, cases and logs match on them."""

from contextlib import suppress
from inspect import signature
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine import InputError
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Document, State, Table, Variable, cause_states
from knowledge.core.keys import keys_kept
from knowledge.drafts import create_base, edit_draft, load_draft
from knowledge.files.exporting import write_base
from knowledge.files.importing import publish_import
from knowledge.workbench import details, states
from knowledge.workbench.consensus import consensus
from knowledge.workbench.entries import fingerprint
from knowledge.workbench.losses import start_utilities
from knowledge.workbench.operations import OPERATIONS, perform
from tests.files.reading import imported, problems, xlsx
from tests.workbench.bases import clinic, moulds, staged

NAMES = ["flu", "cold", "present", "yes", "mild", "soft", "flu=mild", "blue"]
STEPS = ["add_value", "remove_state", "normal", "rename_state", "rename", *sorted(OPERATIONS)]


def lone():
    """One yes/no disorder, which goes by its variable's name."""
    base = moulds()
    base.variables[0] = Variable(key="flu", role="diagnosis", states=cause_states())
    for finding in base.variables[1:]:
        finding.parents = ["flu"]
        finding.table = Table(cells=dict(zip(("present", "absent"), finding.table.cells.values(), strict=True)))
    return base


def with_namesake():
    """A diagnosis that cannot give its name to a variable when it is split off."""
    base = moulds()
    states.add_state(base, base.variables[0], "soft")
    return base


def graded():
    base = clinic()
    with keys_kept(base):
        states.add_state(base, base.variables[0], "severe")
    return base


def keys(document):
    return {(each.variable, each.state): each.key for each in diagnoses_of(document)}


def classes(document):
    return {member: group.name for group in document.settings.utilities.classes for member in group.members}


def take(base, step, variable, state, other, name):
    edits = {
        "normal": ({}, {state.key: {"normal": not state.normal}}),
        "rename_state": ({}, {state.key: {"name": name}}),
        "rename": ({"name": name}, {}),
    }
    if step in edits:
        edit_draft(base, None, lambda draft: details.edit_variable(draft, variable.key, *edits[step]))
    elif step not in ("remove_utilities", "remove_class"):
        offered = {"variable": variable.key, "state": state.key, "parent": other.key, "other": other.key}
        offered |= {"name": name, "names": name, "unit": "€", "places": -1, "kind": "full"}
        wanted = signature(OPERATIONS[step].change).parameters & offered.keys()
        perform(base, None, step, {key: offered[key] for key in wanted})


PICK = st.sampled_from([0, 0, 0, 1, 2, 3])
STEP = st.tuples(st.sampled_from(STEPS[:5]) | st.sampled_from(STEPS), PICK, PICK, PICK, st.sampled_from(NAMES))


@settings(max_examples=60)
@given(st.sampled_from([clinic, lone, with_namesake, staged]), st.lists(STEP, min_size=4, max_size=8))
@example(with_namesake, [("split_diagnoses", 0, 0, 0, "")])
@example(lone, [("rename_state", 0, 0, 0, "mild"), ("add_value", 0, 0, 0, "flu")])
@example(clinic, [("add_value", 0, 0, 0, "mild"), *[("normal", 0, 0, 0, "")] * 2, ("remove_state", 0, 0, 0, "")])
def test_no_run_of_edits_changes_a_key(db, make, steps):
    before = make()
    start_utilities(before, "€")
    base, known = create_base(uuid4().hex, before), keys(before)
    for step, one, state, other, name in steps:
        one, other = (before.variables[place % len(before.variables)] for place in (one, other))
        with suppress(InputError):
            take(base, step, one, one.states[state % len(one.states)], other, name)
        after = load_draft(base)
        now = keys(after)
        if step == "split_diagnoses" and after != before:
            disorders = [state.key for state in before.sole_diagnosis.states if not state.normal]
            assert list(now.values()) == [key for (_variable, state), key in keys(before).items() if state in disorders]
        assert {place: known.get(place, key) for place, key in now.items()} == now
        assert len(set(now.values())) == len(now)
        assert classes(after) == {key: name for key, name in classes(before).items() if key in now.values()}
        present = {(variable.key, state.key) for variable in after.variables for state in variable.states}
        before, known = after, {place: key for place, key in (known | now).items() if place in present}


def test_a_base_that_was_never_edited_has_the_keys_that_its_shape_gives():
    base = clinic()
    base.variables[0].states.insert(1, State(key="severe"))
    assert list(keys(base).values()) == ["flu=present", "flu=severe", "cold"]
    assert list(keys(lone()).values()) == ["flu", "absent"]
    assert list(keys(graded()).values()) == ["flu", "flu=severe", "cold"]


def test_the_page_of_one_cause_knows_that_there_are_others(start, expert):
    base = start(graded())
    page = expert.open("variable", base, key="flu")
    assert "Saved" in page.fill(f"{fingerprint(repr('present'))}-normal", True).press("Save").text
    assert list(keys(load_draft(base)).values()) == ["flu=severe", "cold"]


@pytest.mark.parametrize("extension", [".xlsx", ".zip"])
def test_a_workbook_and_a_bundle_hold_the_keys(extension):
    base = graded()
    start_utilities(base, "€")
    back = imported(write_base(base, extension).data, f"base{extension}").document
    assert (keys(back), classes(back)) == (keys(base), classes(base))


@pytest.mark.parametrize("extension", [".bif", ".xdsl", ".net"])
def test_a_network_file_gets_the_keys_of_the_base_that_it_replaces(make_base, extension):
    base, written = make_base(graded()), write_base(graded(), extension)
    assert "keys that diagnoses kept" in written.notices[0]
    publish_import(base.slug, imported(written.data, f"base{extension}"))
    assert keys(load_draft(base)) == keys(graded())


def test_a_state_that_is_added_in_a_workbook_changes_no_key_either(start, expert):
    base, edited = start(clinic()), clinic()
    states.add_state(edited, edited.variables[0], "severe")
    start_utilities(edited, "€")
    file = SimpleUploadedFile("base.xlsx", write_base(edited, ".xlsx").data)
    expert.open("files", base).fill("file", file).press("Preview").press("Replace")
    assert classes(load_draft(base)) == {"flu": "flu: present", "flu=severe": "flu: severe", "cold": "cold"}


def test_keys_last_from_one_diagnosis_variable_to_several_and_back(make_base):
    base, network = make_base(moulds()), write_base(moulds(), ".bif").data
    publish_import(base.slug, imported(network, "base.bif", diagnoses=["diagnosis=blue", "soft"]))
    assert keys(load_draft(base)) == {("diagnosis", "blue"): "blue", ("soft", "yes"): "soft"}
    publish_import(base.slug, imported(network, "base.bif"))
    assert keys(load_draft(base)) == keys(moulds())


def test_a_consensus_has_the_first_experts_keys():
    other = clinic()
    states.add_state(other, other.variables[0], "severe")
    assert keys(consensus(clinic(), other)[0]) == keys(graded())


def test_a_file_that_gives_two_diagnoses_one_key_is_refused():
    sheets = {
        "grid": [["diagnosis", "soft"], ["blue", "often"], ["grey", "rarely"]],
        "values": [["finding", "value", "diagnosis key"], ["diagnosis", "blue", "grey"]],
    }
    assert "Two diagnoses have the key “grey”" in problems(imported, xlsx(sheets), "base.xlsx")


def test_a_kept_key_is_stored():
    assert keys(Document.thawed(graded().frozen())) == keys(graded())
