import re
from itertools import product

import numpy as np
import pyagrum
import pytest
from django.core.management import call_command
from pytest import approx

import engine
from knowledge.commands import published_base
from knowledge.files.exporting import write_base
from knowledge.files.networks import NeedsDiagnoses
from tests.files.reading import chances, imported, network_file, problems

BIF = """network n { property "a; b"; } // a comment
variable d { type discrete [ 2 ] { blue, grey }; }
variable stage { type discrete[2] { "early" "late" }; property position = (1, 2); }
/* a long
   one */
variable soft { type discrete [ 2 ] { yes, no }; }
probability ( d ) { table .5, .5; }
probability ( "stage" ) { default 0.5 0.5; }
probability ( soft | d, stage ) { ROWS }
"""
ROWS = "(grey, late) .6, .4; (blue, early) .3, .7; (blue, late) .8, .2; (grey, early) .1, .9;"
SOFT = np.array([[0.3, 0.8], [0.1, 0.6]])
NET = (
    'net { } node a { states = ("x" "50% y"); } node b { states = ("u" "v"); } potential (a) { data = (.2 .8); } % c\n'
)
XDSL = """<smile><nodes><cpt id="a"><state id="x"/><state id="y"/><probabilities>.2 .8</probabilities></cpt>
{}</nodes>{}</smile>"""
DNE = "bnet n {{ node A {{ states = (x, y); parents = (); probs = (.2, .8); }}; {} }};"


def dense(content, name, key):
    return network_file(content, name).network().dense(key)


def opened(reference, name):
    return network_file((reference / "formats" / name).read_bytes(), name)


def marginals(network):
    """By enumeration."""
    operands = []
    numbers = {variable.name: number for number, variable in enumerate(network)}
    for variable in network:
        operands += [network.dense(variable.name), [numbers[name] for name in (*variable.parents, variable.name)]]
    return {name: np.einsum(*operands, [number]) for name, number in numbers.items()}


@pytest.mark.parametrize(
    "rows", [ROWS, "table .3 .8 .1 .6 .7 .2 .9 .4;", ROWS.replace("(grey, late)", "default"), ROWS.replace(",", " ")]
)
def test_bif_rows_tables_and_defaults(rows):
    assert dense(BIF.replace("ROWS", rows), "n.bif", "soft")[..., 0] == approx(SOFT)


def test_bif_names_as_other_programs_leave_them():
    content = """variable a { type discrete [ 4 ] { <5, very high, (0_5], Asy/Patch }; }
    variable b { type discrete [1] {z}; }
    probability ( a ) { table .25 .25 .25 .25; } probability ( b a ) { ((0_5]) 1; (very high) 1; default 1; }"""
    assert network_file(content, "n.bif").network()["a"].states == ("<5", "very high", "(0_5]", "Asy/Patch")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("n.bif", BIF.replace("ROWS", ROWS.replace(".6, .4", ".5, .2")), "d = grey, stage = late add up to 0.7"),
        ("n.bif", BIF.replace("ROWS", ROWS.replace(".6, .4", ".8, ")), "row (grey, late), needs 2"),
        ("n.bif", BIF.replace("ROWS", ROWS.partition(";")[2]), "d = grey, stage = late are missing"),
        ("n.bif", BIF.replace("ROWS", ROWS.replace("grey, late", "1, 1")), "does not name a state"),
        ("n.bif", BIF.replace("ROWS", ROWS + "(blue, late) .5 .5;"), "given twice"),
        ("n.bif", BIF.replace("ROWS }", ROWS), "Line 9"),
        (
            "n.net",
            NET + "potential (b | a) { model_nodes = (); model_data = (if (a, 1, 0)); }",
            "“b” (line 2) is an expression",
        ),
        ("n.net", NET + "continuous node c { } potential (b | c) { data = (1 0); }", "“c”, which is a continuous node"),
        ("n.net", NET + "instance i : Other (a = a) { }", "instance i"),
        (
            "n.xdsl",
            XDSL.format('<noisyadder id="b"/><cpt id="c"><state id="u"/><parents>b</parents></cpt>', ""),
            "noisy-adder",
        ),
        ("n.xdsl", XDSL.format('<cpt id="b" dynamic="plate"/>', ""), "“b” is part of a dynamic network"),
        ("n.xml", "<BIF><NETWORK><PROBABILITY/></NETWORK></BIF>", "XMLBIF 0.2"),
        ("n.xdsl", '<!DOCTYPE a [<!ENTITY b "c">]><smile>&b;</smile>', "entities"),
        (
            "n.dne",
            DNE.format('node B { states = (u, v); parents = (A); equation = "B (A) = A"; };'),
            "“B” has an equation",
        ),
        ("n.dne", DNE.format("node B { states = (u); parents = (A); delays = ((1)); };"), "time delays"),
        (
            "n.dne",
            DNE.format("param X { kind = DISCONNECTED; states = (u); }; node B { states = (u); parents = (X); };"),
            "“X”, which is a disconnected link",
        ),
        ("n.net", NET + "potential (a) { data = (.5 .5); }", "“a” (line 2) is its second"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_rightly_is_refused_by_name(name, content, said):
    assert said in problems(network_file, content, name)


def test_a_few_bytes_cannot_ask_for_a_vast_table():
    names = [f"p{i}" for i in range(28)]
    parents = "".join(f"variable {n} {{ type discrete [2] {{a, b}}; }}" for n in [*names, "c"])
    assert "limit" in problems(
        network_file, f"{parents} probability (c | {', '.join(names)}) {{ default 1 0; }}", "n.bif"
    )


def test_hugin_classes_weights_intervals_and_missing_tables():
    content = """class C { inputs = ();
    node a { subtype = interval; states = ("" ""); state_values = (-infinity 5 10); }
    discrete node b { label = "Bee"; subtype = boolean; states = ("false" "true"); } continuous node c { }
    potential (b | a) { model_data = (x); data = ((1 3) (.5 .5)); } potential (c | b) { data = (normal (0, 1)); } }"""
    result = imported(content, "n.net", diagnoses=["b"])
    a, b = result.document.variables
    assert [(state.low, state.high) for state in a.states] == [(None, 5), (5, 10)]
    assert chances(result.document, {"a": 3})["b"] == approx(0.75)
    assert b.label == "Bee"
    assert [notice.count("“") for notice in result.notices] == [1, 1, 1]


def test_netica_inheritance_levels_and_function_tables():
    nodes = r"""define node Switch { kind = NATURE; discrete = TRUE; states = (on, off); };
    node B (Switch) { parents = (A); functable = (off, #0); title = "Two\nlines \
        joined"; statetitles = ("On", "Off"); };
    node C { discrete = FALSE; levels = (0, 10, INFINITY); parents = (A); functable = (10, 3); };
    node D { discrete = TRUE; levels = (2, 1); parents = (A); functable = (1, @undef); };
    node E { kind = DECISION; states = (go, stay); parents = (A); }; node U { kind = UTILITY; parents = (E); };"""
    file = network_file(DNE.format(nodes), "n.dne")
    network = file.network()
    assert network.dense("B").tolist() == network.dense("C").tolist() == [[0, 1], [1, 0]]
    assert (network["D"].states, network.dense("D").tolist()) == (("2", "1"), [[0, 1], [0.5, 0.5]])
    assert (file.nodes["B"].label, file.nodes["B"].state_labels["on"]) == ("Two\nlines joined", "On")
    assert all(name in " ".join(file.notices) for name in ("in D", "“E”", "“U”"))


def test_a_netica_node_with_no_table_is_uniform():
    file = network_file(DNE.format("node B { states = (u, v); parents = (A); };"), "n.dne")
    assert file.network().dense("B").tolist() == [[0.5, 0.5], [0.5, 0.5]]
    assert file.notices == ["“B” has no table, so its states are equally likely."]


def test_netica_empty_titles_and_certain_rows():
    nodes = """node B { states = (p, q, r); statetitles = (, "Queue", );
    parents = (A); probs = (#2, @imposs, .4, .6); };
    node C { statetitles = ("Early", , "Late"); parents = (); probs = (#1); };"""
    file = network_file(DNE.format(nodes), "n.dne")
    assert file.network().dense("B").tolist() == [[0, 0, 1], [0, 0.4, 0.6]]
    assert (file.nodes["B"].state_labels["q"], file.nodes["C"].states) == ("Queue", ["Early", "state1", "Late"])


def test_xmlbif_saved_as_bif_with_a_doctype():
    content = """<?xml version="1.0" encoding="US-ASCII"?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]><BIF><NETWORK>
    <VARIABLE><NAME>a</NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>y</OUTCOME></VARIABLE>
    <DEFINITION><FOR>a</FOR><TABLE>.2 .8</TABLE></DEFINITION></NETWORK></BIF>"""
    assert dense(content, "n.bif", "a") == approx([0.2, 0.8])


def test_genie_costs_may_stand_in_a_list_of_their_own():
    node = '<cpt id="b"><state id="u"/><state id="v"/><probabilities>.5 .5</probabilities></cpt>'
    costs = '<observationcost><node id="b"><parents>a</parents><costs>10 30</costs></node></observationcost>'
    assert imported(XDSL.format(node, costs), "n.xdsl", diagnoses=["a"]).document.by_key()["b"].cost == 20


def test_genie_costs_submodels_and_gates():
    gate = """<noisymax id="b" diagtype="observation"><state id="u"/><state id="v"/><obscost>7</obscost>
    <parents>a</parents>
    <strengths>1 0</strengths><parameters>.9 .1 0 1 .5 .5</parameters></noisymax><mau id="m"/>"""
    drawing = """<extensions><genie><submodel><name>Lab</name>
    <node id="b"><name>Bee</name></node></submodel></genie></extensions>"""
    result = imported(XDSL.format(gate, drawing), "n.xdsl", diagnoses=["A"])
    b = result.document.by_key()["b"]
    assert (b.cost, b.group, b.label, b.table.kind) == (7, "Lab", "Bee", "noisy")
    assert chances(result.document, {"b": "u"})["y"] == approx(0.8 * 0.95 / (0.8 * 0.95 + 0.2 * 0.5))
    assert "“m” is a utility node" in result.notices[0]


def test_choosing_diagnoses_and_their_healthy_states():
    content = BIF.replace("ROWS", ROWS)
    with pytest.raises(NeedsDiagnoses) as caught:
        imported(content, "n.bif")
    assert caught.value.variables["d"] == ["blue", "grey"]
    assert "--diagnosis d=blue" in problems(imported, content, "n.bif", diagnoses=["d", "soft"])
    assert "nearest is “stage”" in problems(imported, content, "n.bif", diagnoses=["stag"])
    document = imported(content, "n.bif", diagnoses=["D=Grey", "soft"]).document
    assert chances(document, {"stage": "late"}) == approx({"d": 0.5, "soft": 0.7})
    assert document.settings.slip == 0
    assert (
        imported(content.replace("network n", "network unknown"), "n.bif", diagnoses=["d"]).document.settings.name == ""
    )


def test_the_engine_warns_of_what_it_leaves_out(tmp_path):
    (tmp_path / "n.xdsl").write_text(XDSL.format('<utility id="u"/>', ""))
    with pytest.warns(UserWarning, match="“u” is a utility node"):
        assert len(engine.read_network(tmp_path / "n.xdsl")) == 1


@pytest.mark.parametrize(
    "name", ["networks/alarm.bif", "networks/hepar2.bif", "formats/dog.bifxml", "formats/chest_clinic.net"]
)
def test_real_files_have_the_tables_that_pyagrum_reads(reference, name):
    ours, theirs = engine.read_network(reference / name), pyagrum.loadBN(str(reference / name))
    for variable in ours:
        table = theirs.cpt(variable.name).reorganize([variable.name, *reversed(variable.parents)])
        assert theirs.variable(variable.name).labels() == variable.states
        np.testing.assert_allclose(ours.dense(variable.name), table.toarray(), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "target"), [("ChestClinic", "Cancer"), ("Vehicles", "ObjectType"), ("Pathfinder", "Fault")]
)
def test_real_netica_files_give_their_stored_beliefs(reference, name, target):
    network = opened(reference, f"{name}.dne").network()
    blocks = {block.split()[0]: block for block in (reference / "formats" / f"{name}.dne").read_text().split("\nnode ")}
    answers = {key: found[1] for key, block in blocks.items() if (found := re.search(r"evidence = (\w+)", block))}
    step = engine.Diagnoser(network, [target]).step(answers)
    stored = {key: found[1] for key, block in blocks.items() if (found := re.search(r"belief = \((.*)\)", block))}
    assert len(stored) >= 7
    for key in stored.keys() - answers.keys():
        belief = step.posteriors[key] if key == target else step.predicted(key)
        assert belief == approx([float(number) for number in stored[key].split(",")], abs=2e-5), key


def test_pathfinder_reads_alike_from_hugin_and_netica(reference):
    hugin, netica = (opened(reference, f"Pathfinder.{kind}").network() for kind in ("net", "dne"))
    first, second = (engine.Diagnoser(n, ["Fault"]).step({"HYALIN": "Present"}) for n in (hugin, netica))
    assert first.posteriors["Fault"][:-1] == approx(second.posteriors["Fault"], abs=1e-5)


def test_a_real_noisy_or_equals_its_full_table(reference):
    gate, full = (opened(reference, f"CancerOR2{twin}.xdsl").network() for twin in ("", "_CPT"))
    np.testing.assert_allclose(gate.dense("LungCancer"), full.dense("LungCancer"), atol=1e-9)


def test_a_real_noisy_max_follows_its_strengths(reference):
    table = opened(reference, "CancerMAX.xdsl").network().dense("LungCancer")
    assert table[2, 1, 1, 1] == approx([0.005, 0.015, 0.98])
    pushes = [[0.11, 0.14, 0.75], [0.13, 0.22, 0.65], [0.005, 0.015, 0.98]]  # one pack, a bad diet, the leak
    expected = np.zeros(3)
    for states in product(range(3), repeat=3):
        expected[min(states)] += np.prod([push[state] for push, state in zip(pushes, states, strict=True)])
    assert table[1, 1, 1, 2] == approx(expected)


def test_real_diagnostic_marks_need_no_options(reference):
    document = imported((reference / "formats" / "AsiaDiagnosis.xdsl").read_bytes(), "a.xdsl").document
    assert chances(document) == approx({"Tuberculosis": 0.0104, "LungCancer": 0.055, "Bronchitis": 0.45})
    assert [variable.key for variable in document.with_role("hidden")] == ["TbOrCa"]
    assert marginals(opened(reference, "AsiaDiagnosis.xdsl").network())["Dyspnea"][1] == approx(0.4359706)


def test_a_real_influence_diagram_keeps_its_chance_nodes(reference):
    file = opened(reference, "mildew3.net")
    assert file.nodes["A"].role == "context"
    assert all(f"“{name}”" in " ".join(file.notices) for name in ("A", "U", "C", "D10"))
    assert marginals(file.network())["Ms"][3] == approx(0.1 * (1 + 0.2) / 4)


def test_the_last_state_of_a_gate_is_not_taken_for_healthy(reference):
    content = (reference / "formats" / "NoisyAND.xdsl").read_bytes()
    assert "“Accident” needs a healthy" in problems(
        imported, content, "n.xdsl", diagnoses=["Accident", "HumanError=Error"]
    )
    document = imported(content, "n.xdsl", diagnoses=["Accident=Accident", "HumanError=Error"]).document
    assert chances(document)["Accident"] == approx(0.95 * (0.98 * 0.2 + 0.02) * (0.9 * 0.1 + 0.1))


def saved_by_pyagrum(network, tmp_path):
    pyagrum.saveBN(network, str(tmp_path / "saved.xdsl"))
    return tmp_path / "saved.xdsl"


def test_a_genie_file_that_pyagrum_saved_is_asked_about(tmp_path):
    document = imported(BIF.replace("ROWS", ROWS), "n.bif", diagnoses=["d"]).document
    (tmp_path / "genie.xdsl").write_bytes(write_base(document, ".xdsl").data)
    path = saved_by_pyagrum(pyagrum.loadBN(str(tmp_path / "genie.xdsl")), tmp_path)
    assert "--parent-order genie" in problems(engine.read_network, path)
    assert engine.read_network(path, parent_order="genie").dense("soft")[..., 0] == approx(SOFT)


@pytest.mark.filterwarnings("ignore:pyAgrum wrote")
def test_a_network_that_pyagrum_made_needs_no_question(tmp_path):
    theirs = pyagrum.fastBN("a[3]->c<-b")
    ours = engine.read_network(saved_by_pyagrum(theirs, tmp_path))
    table = theirs.cpt("c").reorganize(["c", *reversed(ours["c"].parents)])
    np.testing.assert_allclose(ours.dense("c"), table.toarray(), atol=1e-5)


def test_the_order_of_parents_is_not_asked_where_it_changes_nothing(tmp_path):
    theirs = pyagrum.fastBN("a->c<-b")
    theirs.setProperty("name", "Network1")
    theirs.cpt("c").fillWith([1, 0, 0.5, 0.5, 0.5, 0.5, 0, 1])
    assert engine.read_network(saved_by_pyagrum(theirs, tmp_path)).dense("c")[0, 1, 0] == 0.5


def test_wekas_states_are_ranges():
    states = "".join(rf"<OUTCOME>'\'{text}\''</OUTCOME>" for text in ("(-inf-2.5]", "(2.5-inf)"))
    content = f"""<BIF><NETWORK><VARIABLE><NAME>d</NAME><OUTCOME>a</OUTCOME><OUTCOME>b</OUTCOME></VARIABLE>
    <VARIABLE><NAME>size</NAME>{states}</VARIABLE><DEFINITION><FOR>d</FOR><TABLE>.5 .5</TABLE></DEFINITION>
    <DEFINITION><FOR>size</FOR><GIVEN>d</GIVEN><TABLE>.8 .2 .3 .7</TABLE></DEFINITION></NETWORK></BIF>"""
    document = imported(content, "w.xml", diagnoses=["d"]).document
    assert [state.name for state in document.variables[1].states] == ["up to 2.5", "over 2.5"]
    assert [chances(document, {"size": n})["a"] for n in (1.4, 2.5, 2.51)] == approx([8 / 11, 8 / 11, 2 / 9])


def test_a_netica_network_without_tables_learns_from_its_cases(db, reference):
    folder = reference / "formats"
    call_command("import_kb", folder / "BreastCancer.dne", slug="empty", diagnosis=["Malignancy"])
    call_command("learn", folder / "BreastCancer.cas", "--from=empty", "--method=counts", slug="filled")
    document = published_base("filled").current.content.document()
    assert chances(document)["Malignant"] == approx(241 / 699, abs=0.002)
    rows = [line.split(",") for line in (folder / "BreastCancer.cas").read_text().splitlines()[1:] if line.strip()]
    labels = [row[-1].strip() for row in rows if row[2] == "1"]  # its levels are 1, 1, 5 and 10
    found = chances(document, {"UniformityOfCellSize": 1})["Malignant"]
    assert found == approx(labels.count("4") / len(labels), abs=0.004)


@pytest.mark.parametrize("name", ["n.xml", "n.bif", "n.net", "n.xdsl", "n.json", "n.csv"])
@pytest.mark.parametrize(
    ("content", "kind"),
    [('{"nodes": [1, 2]}', "JSON"), ("<!DOCTYPE html>\n<html></html>", "a web page")],
)
def test_a_file_of_another_kind_is_called_what_it_is(name, content, kind):
    assert f"{name} is {kind}" in problems(imported, content, name)


def test_an_encoding_can_be_named():
    content = BIF.replace("ROWS", ROWS).replace("blue", "żółć").encode("windows-1250")
    assert "line 2 is not text in UTF-8" in problems(imported, content, "n.bif")
    assert "żółć" in chances(imported(content, "n.bif", diagnoses=["d"], encoding="windows-1250").document)


def test_a_netica_fragment_is_refused_as_one():
    content = """bnet part { param X { kind = DISCONNECTED; discrete = TRUE; states = (a, b); };
    node soft { discrete = TRUE; states = (yes, no); parents = (X); probs = ((.8, .2), (.3, .7)); }; };"""
    assert "a disconnected link, since the file is a fragment" in problems(imported, content, "f.dne")
