"""The limits of docs/limits.md that hold for keys. The large ones are lowered, so that a small key passes them."""

import pytest

from engine import limits
from tests.files.reading import problems
from tests.keys.samples import categorical, delta, described, named, nexus, scored, sdd

LEAF = [categorical("a", "Leaf", "simple", "lobed"), categorical("b", "Bark", "smooth", "rough")]
TREES = [described(name, scored("a", f"a{n}"), scored("b", f"b{n}")) for n, name in ((1, "Box"), (2, "Oak"))]
READERS = {
    "SDD": lambda: sdd(LEAF, TREES),
    "DELTA": lambda: delta("# Box/ 1,1 2,1\n# Oak/ 1,2 2,2"),
    "NEXUS": lambda: nexus("Box 001\nOak 110"),
}


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("limit", "most", "said"),
    [
        ("MAX_DOCUMENT_BYTES", 50, "50 bytes"),
        ("MAX_KEY_CELLS", 3, "3 taxa × characters"),
        ("MAX_STATES", 1, "1 taxa"),
        ("MAX_VARIABLES", 2, "1 characters"),
        ("MAX_PROBABILITIES", 3, "3 taxa × states"),
    ],
)
def test_a_key_of_any_format_is_bounded(monkeypatch, kind, limit, most, said):
    monkeypatch.setattr(limits, limit, most)
    assert f"more than {said}" in problems(READERS[kind])


@pytest.mark.parametrize(
    ("kind", "limit", "most", "said"),
    [
        ("SDD", "MAX_KEY_XML_TAGS", 20, "more than 20"),
        ("DELTA", "MAX_TOKENS", 1, "more than 1 directives"),
        ("DELTA", "MAX_TOKENS", 5, "more than 5 entries"),
        ("NEXUS", "MAX_TOKENS", 2, "more than 2 commands, comments and quotes"),
    ],
)
def test_the_parts_of_its_file_are_bounded(monkeypatch, kind, limit, most, said):
    monkeypatch.setattr(limits, limit, most)
    assert said in problems(READERS[kind])


def test_a_tree_is_bounded_in_depth():
    def key(levels):
        nodes = "".join(f'<Node id="n{n}"><Parent ref="n{n + 1}"/></Node>' for n in range(levels))
        leaf = '<CharNode><Parent ref="n0"/><Character ref="a"/></CharNode>'
        tree = f"<CharacterTree>{named('Parts')}<Nodes>{nodes}{leaf}</Nodes></CharacterTree>"
        return sdd(LEAF, TREES, f"<CharacterTrees>{tree}</CharacterTrees>")

    assert len(key(100).document.with_role("finding")) == 2
    assert "over 100 levels deep" in problems(key, 101)


def test_the_symbols_and_parts_of_a_matrix_are_bounded():
    symbols = "01" + "".join(chr(ord("一") + n) for n in range(199))
    assert "more than 200 symbols" in problems(nexus, "Box 001\nOak 110", f'SYMBOLS="{symbols}"')
    parts = ",".join(["STANDARD:1-3"] * 201)
    assert "more than 200 parts" in problems(nexus, "Box 001\nOak 110", f"DATATYPE=MIXED({parts})")


def test_a_nexus_matrix_with_too_many_states_is_refused_before_it_is_scored(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROBABILITIES", 9)
    monkeypatch.delattr("knowledge.files.keys.nexus._column")
    assert "more than 9 taxa × states" in problems(lambda: nexus("Box 001\nOak 1?0"))
