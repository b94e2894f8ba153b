from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.analysis.separation import lookalikes
from knowledge.core.document import AskIf, Document, Table, Variable, row_key, yes_no_states
from knowledge.workbench import layout, states, structure
from knowledge.workbench.checks import run_checks
from knowledge.workbench.diff import difference
from tests.keys.samples import delta
from tests.workbench.bases import clinic, moulds, staged, wide


def failed(document):
    return {check.name: [item.text for item in check.items] for check in run_checks(document)[0]}


@pytest.mark.parametrize("make", [moulds, staged, clinic])
def test_a_sound_base_passes(make):
    assert failed(make()) == {}


def test_an_empty_base_cannot_be_published():
    checks, compiled = run_checks(Document())
    assert ([check.level for check in checks], compiled) == (["error", "error"], None)


def test_blank_cells_are_counted_and_a_cell_for_every_stage_fills_them_all():
    base = staged()
    del base.variables[2].table.cells[row_key("blue", "late")]
    assert failed(base)["blanks"] == ["spores: 1 of 4"]


def test_a_blank_that_an_opener_closes_is_not_counted():
    items = "# Box/ 1,2 3,1 5,1 6,1\n# Oak/ 1,1 2,1 3,1 5,1 6,1\n# Elm/ 1,1 3,1 5,1 6,1"
    base = delta(items, "*DEPENDENT CHARACTERS 1,2:2").document
    assert failed(base)["blanks"] == ["leaves (shape): 1 of 2"]
    for opener in ("gone", "leaves (shape)"):
        base.variables[2].ask_if.finding = opener
        assert failed(base)["blanks"] == ["leaves (shape): 2 of 3"]


def test_every_unreadable_cell_is_named():
    base = moulds()
    base.variables[1].table.cells["blue"] = "ofen"
    base.variables[2].table.cells["grey"] = "purple"
    first, second = failed(base)["unreadable"]
    assert ("ofen" in first, "purple" in second) == (True, True)


def test_diagnoses_that_no_question_tells_apart():
    base = moulds()
    states.add_state(base, base.variables[0], "green")
    states.copy_rows(base, base.variables[0], "blue", "green")
    base.variables[1].table.cells["green"] = "82%"
    assert failed(base) == {"lookalikes": ["blue, green"]}
    base.variables[1].table.cells["green"] = "often"
    assert failed(base) == {}


def test_causes_with_the_same_effects_look_alike():
    base = clinic()
    structure.add_variable(base, "grippe", "diagnosis").table.cells[""] = "5%"
    structure.add_parent(base, base.variables[2], "grippe")
    base.variables[2].table.cells[row_key("grippe", "present")] = "80%"
    assert failed(base) == {"lookalikes": ["flu, grippe"]}
    structure.change_kind(base, base.variables[2], "full")
    base.variables[0].table.cells[""] = "5%"
    assert failed(base) == {"lookalikes": ["flu, grippe"]}


def test_twins_are_found_among_twelve_thousand_diagnoses():
    base = wide(12_000, 14, "sparse")
    states.add_state(base, base.variables[0], "twin")
    states.copy_rows(base, base.variables[0], "d11111", "twin")
    assert failed(base) == {"lookalikes": ["d11111, twin"]}


@given(
    st.lists(st.lists(st.sampled_from([0.1, 0.13, 0.16, 0.19, 0.9]), min_size=3, max_size=3), min_size=2, max_size=7)
)
def test_lookalikes_agree_with_comparing_every_pair(rows):
    rows, names = np.array(rows), tuple(map(str, range(len(rows))))
    variables = [engine.Variable("d", names, (), engine.FullTable(np.full(len(rows), 1 / len(rows))))]
    for number, column in enumerate(rows.T):
        table = engine.FullTable(np.stack([column, 1 - column], axis=1))
        variables.append(engine.Variable(f"f{number}", ("yes", "no"), ("d",), table))
    groups = lookalikes(engine.Diagnoser(engine.Network(variables), ["d"]), [("d", name) for name in names], 0.05)
    close = {(i, j) for i, j in combinations(range(len(rows)), 2) if abs(rows[i] - rows[j]).max() <= 0.05}
    named = {member for group in groups for member in group}
    assert all((group[0], other) in close for group in groups for other in group[1:])
    assert all(i in named or j in named for i, j in close)


def test_a_question_that_never_helps_unless_it_opens_one_that_does():
    base = moulds()
    base.variables[1].table.cells["grey"] = "very often"
    assert failed(base) == {"unhelpful": ["soft"]}
    base.variables[2].ask_if = AskIf(finding="soft", values=["yes"])
    assert failed(base) == {}


def test_follow_ups_that_cannot_be_reached():
    base = staged()
    spores = base.variables[2]
    spores.table.cells = dict.fromkeys(spores.table.cells, "never")
    assert failed(base)["unopened"] == ["colour (spores)"]
    spores.ask_if = AskIf(finding="colour", values=["green"])
    assert len(failed(base)["openers"]) == 2


def test_a_gap_between_number_ranges():
    base = moulds()
    small, medium, large = base.variables[2].states
    small.high, medium.low, medium.high, large.low = 5, 5, 10, 11
    assert failed(base) == {"ranges": ["size"]}


def test_a_network_too_wide_to_run_exactly():
    base = wide(2, 36)
    for first, second in combinations(base.variables[1:], 2):
        cells = {row_key("yes", ""): "often", row_key("no", "yes"): "sometimes", row_key("no", "no"): "rarely"}
        both = Variable(key=first.key + second.key, states=yes_no_states(), table=Table(cells=cells))
        both.parents = [first.key, second.key]
        base.variables.append(both)
    assert "width" in failed(base)


def test_the_difference_is_in_the_experts_words():
    new = staged()
    new.variables[2].table.cells[row_key("blue", "early")] = "often"
    new.variables[2].question, new.variables[0].table.cells[""] = "Any spores?", [1, 1]
    new.settings.scale.words[1].value = 0.85
    structure.remove_variable(new, "colour")
    found = {
        (s.title, line.what): (line.before, line.after) for s in difference(staged(), new).sections for line in s.lines
    }
    assert found == {
        ("The knowledge base", "The word “very often”"): ("80%", "85%"),
        ("Added, removed or moved", "Removed"): ("colour", ""),
        ("Diagnoses", "blue (How common)"): ("57.1%", "50%"),
        ("Diagnoses", "grey (How common)"): ("42.9%", "50%"),
        ("spores", "Question"): ("", "Any spores?"),
        ("spores", "blue, early"): ("sometimes", "often"),
    }
    assert difference(new, new).sections == []


@given(st.lists(st.sets(st.integers(0, 30), max_size=3), min_size=1, max_size=30))
def test_the_picture_puts_causes_above_effects_and_no_box_on_another(links):
    parents = {str(child): [str(p) for p in above if p < child] for child, above in enumerate(links)}
    picture = layout.lay_out(parents)
    nodes = {node.key: node for node in picture.nodes}
    assert all(nodes[edge.parent].y + layout.HEIGHT < nodes[edge.child].y for edge in picture.edges)
    assert all(a.y != b.y or abs(a.x - b.x) > layout.WIDTH for a, b in combinations(picture.nodes, 2))
    assert all(n.x + layout.WIDTH <= picture.width and n.y + layout.HEIGHT <= picture.height for n in picture.nodes)
