import pytest

from knowledge.files.keys.nexus import read_nexus
from tests.files.reading import chances, problems
from tests.keys.samples import cells, finding_of, nexus, notices, read, taxon_of

LABELS = "CHARSTATELABELS 1 tail / short long, 2 'coat, colour' / red 'it''s grey' dark_brown, 3 ears / round pointed;"
EXPECTED = {
    "tail": {"Red fox": "short", "Wolf": "short"},
    "coat, colour": {"Red fox": "red, dark brown", "Wolf": "it's grey"},
    "ears": {"Wolf": "not applicable"},
}


def table(key):
    return {finding.key: finding.table.cells for finding in key.document.with_role("finding")}


@pytest.mark.parametrize(
    ("form", "matrix"),
    [
        ("", "Red_fox 0(02)?\nWolf 01-"),
        ("gap = - missing = ?", "'Red fox' 0 {0 2} ? Wolf\n0\n1 [it's; a [nested] comment] -"),
        ("INTERLEAVE", "Red_fox 0(0,2)\nWolf 0 [two\nlines] 1\n\nRed_fox ?\nWolf -"),
        ("INTERLEAVE=NO", "Red_fox 0\n0/2?\nWolf 01-"),
        ("MATCHCHAR=.", "Red_fox 0(02)?\nWolf .1-"),
        ('SYMBOLS="a b c" MISSING=x GAP=*', "Red_fox A(ac)X\nWolf ab*"),
        ('RESPECTCASE SYMBOLS="aAb"', "Red_fox a(ab)?\nWolf aA-"),
        ('SYMBOLS="1~3"', "Red_fox 1(13)?\nWolf 12-"),
        ('SYMBOLS="012" EQUATE="E=(02) u=?"', "Red_fox 0EU\nWolf 01-"),
        ("TOKENS", "Red_fox short (red dark_brown) ?\nWolf short 'it''s grey' -"),
        ("DATATYPE=DNA GAP=-", "Red_fox aR?\nWolf AC-"),
    ],
)
def test_ways_to_write_one_matrix(form, matrix):
    assert table(nexus(matrix, form, labels=LABELS)) == EXPECTED


@pytest.mark.parametrize(
    ("form", "matrix"),
    [
        ("TRANSPOSE", "tail 00\n'coat, colour' (02)1\nears ?-"),
        ("TRANSPOSE INTERLEAVE MATCHCHAR=.", "1 0\n2 (02)\n3 ?\n1 .\n2 1\n3 -"),
        ("NOLABELS", "0(02)?\n01-"),
        ("NOLABELS INTERLEAVE", "0(02)\n01\n?\n-"),
        ("", "2 01-\n1 0(02)?"),
    ],
)
def test_taxa_that_a_block_of_their_own_names(form, matrix):
    text = (
        "#nexus [made by hand]\nbegin taxa; dimensions ntax=2; taxlabels Red_fox Wolf; endblock;\n"
        f"begin characters; title 'a; b'; dimensions nchar=3; format {form}; charlabels tail 'coat, colour' ears;\n"
        f"statelabels 1 short long, 2 red 'it''s grey' dark_brown, 3 round pointed,;\nmatrix\n{matrix}; end;"
    )
    assert table(read(text, "matrix.txt")) == EXPECTED


def test_what_has_no_label_goes_by_its_number_or_symbol():
    key = nexus("A 01?\nA 22?", labels="CHARSTATELABELS 2 size / _ big;")
    assert table(key) == {"Character 1": {"A": "0", "A (2)": "2"}, "size": {"A": "big", "A (2)": "2"}}
    assert "no states or numbers: “Character 3”" in notices(key)
    assert chances(key.document, {"Character 1": 0})["A"] > 0.99


@pytest.mark.parametrize(
    ("form", "entry", "cell"),
    [
        ("", "-1.5e1", "-15"),
        ("", "2.5-4", "2.5-4"),
        ("", "?", None),
        ("", "-", "not applicable"),
        ("ITEMS=(MIN MAX)", "(2 4)", "2-4"),
        ("ITEMS=(AVERAGE VARIANCE SAMPLESIZE)", "(10 4 30)", "10 ± 2"),
        ("STATESFORMAT=INDIVIDUALS", "(3 2 7)", "2-7"),
    ],
)
def test_continuous_characters(form, entry, cell):
    key = nexus(f"A {entry}\nB 1", f"DATATYPE=CONTINUOUS {form}", "NTAX=2 NCHAR=1", "CHARLABELS mass;")
    assert (finding_of(key, "mass").measured, cells(key, "mass").get("A")) == ("number", cell)


def test_counts_of_states_become_shares():
    key = nexus("A (0:30 1:10)\nB (1:5)", "STATESFORMAT=COUNT", "NTAX=2 NCHAR=1", "CHARSTATELABELS 1 tail/short long;")
    assert cells(key, "tail") == {"A": "short=75%, long=25%", "B": "long"}


def test_further_blocks():
    after = (
        "BEGIN SETS; CHARPARTITION * parts = Body : 1 - 2, 'The head' : 3-.; END;"
        "BEGIN NOTES; TEXT TAXON=2 TEXT='Hunts in <i>packs</i>.'; TEXT CHARACTER=1 TEXT='To the tip';"
        "TEXT TAXON=2 CHARACTER=2 TEXT='in winter'; END;"
        "BEGIN DATA; DIMENSIONS NTAX=2 NCHAR=2; FORMAT DATATYPE=CONTINUOUS; ELIMINATE 2; CHARLABELS mass age;"
        "MATRIX wolf 40 1 Red_fox 6 2; END; BEGIN TREES; TREE t = (Red_fox,Wolf); END;"
    )
    key = nexus("Red_fox 0(02)?\nWolf 01-", labels=LABELS, after=after)
    assert table(key) == EXPECTED | {"mass": {"Red fox": "6", "Wolf": "40"}}
    assert [finding.group for finding in key.document.with_role("finding")] == ["Body", "Body", "The head", ""]
    assert taxon_of(key, "Wolf").help == "Hunts in *packs*.\nCoat, colour: in winter"
    assert finding_of(key, "tail").help == "To the tip"
    assert "“TREES”" in notices(key) and "“age”" in notices(key)


@pytest.mark.parametrize(
    ("matrix", "options", "said"),
    [
        ("Fox 01\nWolf 011", {}, "Line 7: The row “Fox” does not have 3 entries"),
        ("Fox 011\nWolf 0110", {}, "Line 8: The row “Wolf” does not have 3 entries"),
        ("Fox 011\nWolf 01", {"form": "INTERLEAVE"}, "The row “Wolf”"),
        ("A 0[01]1\nB 110", {}, "Line 7: The row “A” does not have 3 entries"),
        ("Fox 011", {}, "should have 2 rows, but has 1"),
        ("Fox 011\nWolf 012", {"form": 'SYMBOLS="01"'}, "Line 8: “Wolf”, character 3: “2” is not a state"),
        ("Fox 011\nWolf 0(11", {}, "“Wolf”"),
        ("Fox 011 [\nWolf 011", {}, "Line 7: A comment never ends"),
        ("'Fox 011\nWolf 011", {}, "Line 7: A quotation never ends"),
        ("Fox 011", {"size": "NTAX=2"}, "has no size"),
        ("Fox 011", {"size": "NTAX=40000 NCHAR=40000"}, "which is the limit"),
        ("Fox 011\nWolf 011", {"labels": "STATELABELS 4 a b;"}, "“4” is not a character's number"),
    ],
)
def test_faults_name_their_place(matrix, options, said):
    assert said in problems(nexus, matrix, **options)


def test_a_file_without_a_whole_matrix():
    assert "no matrix" in problems(read, "#NEXUS\nBEGIN TREES; TREE t = (a,b); END;", "t.nex")
    assert "cut short" in problems(read, "#NEXUS\nBEGIN DATA; DIMENSIONS NTAX=2 NCHAR=1; MATRIX a 0 b", "t.nex")
    assert "does not begin as" in problems(read, "a,b", "t.nex")


TWO_MATRICES = """#NEXUS
BEGIN TAXA; TITLE Dogs; DIMENSIONS NTAX=2; TAXLABELS Fox Wolf; END;
BEGIN TAXA; TITLE Cats; DIMENSIONS NTAX=1; TAXLABELS Lynx; END;
BEGIN CHARACTERS; TITLE 'The body'; LINK TAXA = Dogs; DIMENSIONS NCHAR=2;
CHARSTATELABELS 1 tail / short long, 2 ears / round pointed; MATRIX Wolf 10 Fox 01; END;
BEGIN CHARACTERS; TITLE Life; LINK TAXA = Dogs; DIMENSIONS NCHAR=2; CHARLABELS diet home; MATRIX 1 01 2 10; END;
"""


@pytest.mark.parametrize(
    ("sets", "groups"),
    [
        ("CHARPARTITION * p (CHARACTERS = The_body) = a : 1 - 2; CHARPARTITION q (CHARACTERS = Life) = b : 2", "aa-b"),
        ("LINK CHARACTERS = 'The body'; CHARSET a = ears", "-a--"),
        ("CHARSET gene2 = 1; CHARSET gene1 = 2; CHARPARTITION p = a:gene2, b:gene1", "--ab"),
        ("CHARSET a (VECTOR) = 01", "----"),
    ],
)
def test_sets_are_of_the_matrix_and_characters_that_they_name(sets, groups):
    key = read(f"{TWO_MATRICES} BEGIN SETS; {sets}; END;", "key.nex")
    assert "".join(finding.group or "-" for finding in key.document.with_role("finding")) == groups
    assert ("passed over" in notices(key)) == ("VECTOR" in sets) and "Lynx" not in notices(key)


def test_notes_are_on_what_they_name():
    notes = (
        "CHARACTERS = 'The body'; TEXT CHARACTER=1 TEXT=To_the_tip; TEXT CHARACTER=ears STATE=1 TEXT='As a cat''s';"
        "TEXT TAXON=(1-2) TEXT='A dog.'; TEXT TAXON=Wolf TEXT='Large.';"
        "AN T = 1 C = 2 A = JD TF = (CM 'in the type') TF = (R Smith); CHARACTERS = Life; TEXT CHARACTER=2 TEXT=Den"
    )
    key = read(f"{TWO_MATRICES} BEGIN NOTES; {notes}; END;", "key.nex")
    assert [finding.help for finding in key.document.with_role("finding")] == ["To the tip", "", "", "Den"]
    assert [state.help for state in finding_of(key, "ears").states] == ["", "As a cat's"]
    assert [taxon_of(key, name).help for name in ("Fox", "Wolf")] == ["A dog.\nEars: in the type", "A dog.\nLarge."]


def test_each_part_of_a_mixed_matrix_has_its_own_symbols():
    key = nexus("A 0AR\nB 1TT", "DATATYPE=mixed(Standard:1, DNA:2-3)")
    assert [own["A"] for own in table(key).values()] == ["0", "A", "A, G"]


def test_a_mark_for_inches_quotes_nothing():
    after = "BEGIN NOTES; TEXT TAXON=1 TEXT='to 5\" long'; END;"
    key = nexus("A 0\nB 1", size="NTAX=2 NCHAR=1", labels='CHARSTATELABELS 1 tail / 3"_long longer;', after=after)
    assert finding_of(key, "tail").state_keys == ['3" long', "longer"]


@pytest.mark.parametrize(("form", "matrix"), [("NOLABELS", "0\n1\n0"), ("TRANSPOSE", "second 010")])
def test_a_later_matrix_is_about_the_taxa_of_a_data_block(form, matrix):
    data = "#NEXUS\nBEGIN DATA; DIMENSIONS NTAX=3 NCHAR=1; MATRIX\nA 0\nB 1\nC 1\n; END;\n"
    later = "BEGIN CHARACTERS; DIMENSIONS NCHAR=1; FORMAT {}; MATRIX\n{}\n; END;"
    found = read_nexus(data + later.format(form, matrix))
    named = read_nexus(data + later.format("", "A 0\nB 1\nC 0"))
    assert [(taxon.wording.label, taxon.scores) for taxon in found.taxa] == [
        (t.wording.label, t.scores) for t in named.taxa
    ]
    assert [taxon.wording.label for taxon in found.taxa] == ["A", "B", "C"]
