import pytest

from knowledge.core.document import AskIf
from tests.files.reading import chances, problems, zipped
from tests.keys.samples import CHARS, SPECS, cells, delta, finding_of, notices, png, read, taxon_of

OTHER = "\n# Other/ 1,1 2,1 3,1 5,1 6,1"
SHAPE, BARK = "leaves (shape)", "bark and/or cork"


@pytest.mark.parametrize(
    ("attribute", "finding", "cell"),
    [
        ("2,1/3", SHAPE, "linear, round"),
        ("2,1&3", SHAPE, "linear, round"),
        ("2,1-3", SHAPE, "linear, ovate, round"),
        ("5,1-3", BARK, "smooth, deeply fissured"),
        ("2,V", SHAPE, "linear, ovate, round"),
        ("2,U", SHAPE, None),
        ("2<not seen>", SHAPE, None),
        ("2,-", SHAPE, "not applicable"),
        ("2,1/-", SHAPE, "linear, not applicable"),
        ("2,1/U", SHAPE, "linear, ((ovate)), ((round))"),
        ("2,1/2<rarely>", SHAPE, "linear, ((ovate))"),
        ("2,1<usually>/2", SHAPE, "linear, (ovate)"),
        ("2,1/2<<5%> sometimes>", SHAPE, "linear, (ovate)"),
        ("2,1/2<usually with hairs>", SHAPE, "linear, ovate"),
        ("2,1<a/b 3,4\n# c><\n>/3", SHAPE, "linear, round"),
        ("2,1/\n3", SHAPE, "linear, round"),
        ("3,(1-)2.5-4(-9)", "height", "(1-)2.5-4(-9)"),
        ("3,2-3-7", "height", "2-7"),
        ("3,-5--.5", "height", "-5--0.5"),
        ("3,.00001-.00002", "height", "1e-05-2e-05"),
        ("3<about>,4/8-9<rarely>", "height", "4; ((8-9))"),
        ("3,V", "height", "any"),
        ("3,-", "height", "not applicable"),
        ("6,4&5", "petals", "4; 5"),
    ],
)
def test_attributes(attribute, finding, cell):
    assert cells(delta(f"# Oak/ {attribute}{OTHER}"), finding).get("Oak") == cell


def test_numbers_are_typed_and_have_soft_edges():
    key = delta("# Oak/ 3,20-30 6,5\n# Box/ 3,1-3 6,4")
    assert [(f.measured, f.unit) for f in map(key.document.by_key().get, ["height", "petals"])] == [
        ("number", "m"),
        ("count", ""),
    ]
    assert chances(key.document, {"height": 31}, slip=0.08)["Oak"] > 0.9
    assert chances(key.document, {"petals": 4}, slip=0.08)["Box"] > 0.9


def test_an_answer_tells_against_inapplicable_and_not_against_unknown():
    found = chances(delta("# Has/ 2,1\n# Lacks/ 2,-\n# Unknown/ 1,1\n# Differs/ 2,2").document, {SHAPE: "linear"}, 0.08)
    assert found["Has"] > found["Unknown"] > 5 * found["Lacks"]
    assert found["Lacks"] == pytest.approx(found["Differs"])


def test_implicit_values_fill_what_is_not_listed_where_it_applies():
    items = "# Plain/ 1,1\n# Bare/ 2\n# Unknown/ 2,U\n# Leafless/ 1,2\n# Own/ 2,3"
    key = delta(items, "*IMPLICIT VALUES 2,1:2\n*DEPENDENT CHARACTERS 1,2:2")
    assert cells(key, SHAPE) == {"Plain": "linear", "Bare": "ovate", "Own": "round"}
    assert "do not apply" not in notices(key)


def test_a_variant_item_takes_the_rest_from_its_main_item():
    key = delta("# Oak/ 1,1 2,2 5,3\n#+ young/ 5,1\n#+ odd/ 2,U\n# Box/ 1,1", "*IMPLICIT VALUES 5,2")
    assert cells(key, SHAPE) == {"Oak": "ovate", "young": "ovate"}
    assert cells(key, BARK) == {"Oak": "deeply fissured", "young": "smooth", "odd": "deeply fissured", "Box": "flaky"}
    assert taxon_of(key, "young").is_a == ["Oak"]


@pytest.mark.parametrize(
    "rule", ["*DEPENDENT CHARACTERS 1,2:2-3", "*INAPPLICABLE CHARACTERS 1,2:2:3", "*APP CHA 1,1:2 1,1:3"]
)
def test_dependencies_become_follow_ups_and_count_once(rule):
    key = delta(f"# Leafless/ 1,2 2,-\n# Either/ 1,1/2 2,3/-{OTHER}", rule)
    assert finding_of(key, SHAPE).ask_if == AskIf(finding="leaves (presence)", values=["present"])
    assert finding_of(key, "height").ask_if == finding_of(key, SHAPE).ask_if
    assert cells(key, SHAPE) == {"Either": "round", "Other": "linear"}
    assert chances(key.document, {SHAPE: "round"})["Leafless"] < 0.002


def test_a_second_controlling_character_still_counts():
    items = "# Leafless/ 1,2 5,1\n# Bare/ 1,2 5,1\n# Flaky/ 1,1 5,2\n# Both/ 1,1 5,1/2 2,3\n# Fine/ 1,1 5,1 2,3"
    key = delta(items, "*DEPENDENT CHARACTERS 1,2:2 5,2-3:2")
    assert finding_of(key, SHAPE).ask_if.finding == "leaves (presence)"
    assert cells(key, SHAPE) == {"Flaky": "not applicable", "Both": "round, not applicable", "Fine": "round"}
    assert "more conditions than one opener" in notices(key)


def test_of_a_chain_of_controllers_the_nearest_is_the_opener():
    key = delta(f"# Leafless/ 1,2\n# Round/ 1,1 2,3{OTHER}", "*DEPENDENT CHARACTERS 1,2:2:5 2,3:5")
    assert finding_of(key, BARK).ask_if == AskIf(finding=SHAPE, values=["linear", "ovate"])
    assert cells(key, BARK) == {"Other": "smooth"}
    assert "more conditions" not in notices(key)


@pytest.mark.parametrize(
    ("rule", "said"),
    [("1,2:2 2,3:1", "run in a circle"), ("1,1/2:2", "no state would let"), ("1,1:2", "they do not apply")],
)
def test_unsound_dependencies_are_reported(rule, said):
    key = delta(f"# Oak/ 1,1 2,2{OTHER}", f"*DEPENDENT CHARACTERS {rule}")
    assert said in notices(key)
    assert chances(key.document, {SHAPE: "ovate"}, 0.08)["Oak"] > 0.9


def test_comments_and_typesetting():
    oak = (
        r"# \i{}Quercus robur\i0{} <L.>/ 4<Chêne \endash{} \'e9\u945?, CO\sub{}2\nosupersub{}<<x>>> 2<mostly>,2<lobed>"
    )
    key = delta(oak + OTHER)
    taxon, shape = taxon_of(key, "Quercus robur"), finding_of(key, "leaves <shape>")
    assert taxon.label == "*Quercus robur*"
    assert taxon.help == "L.\nLeaves: mostly ovate; ovate (lobed)\nCommon name: Chêne – éα, CO₂"
    assert (shape.key, shape.state("ovate").help) == (SHAPE, "egg-shaped")
    assert "Text characters" in notices(key)
    assert key.document.settings.name == "Three trees"


def test_signs_of_less_and_more_are_not_comments_and_repeats_are_told_apart():
    chars = (
        "*CHARACTER LIST\n#1. size/ 1. < 5 mm/ 2. <5 or >9/ 3. > 5 mm/\n#2. size/ 1. red <dark>/ 2. red <pale>/\n"
        "#3. diagnosis <see #2, a/ b>/ 1. red/ 2. green/ 3. red, green/"
    )
    key = read(f"{chars}\n*ITEM DESCRIPTIONS\n# A/ 1,1 2,1 3,1/2\n# A/ 1,2 2,2 3,3", "all.txt")
    assert {v.key: v.state_keys for v in key.document.variables} == {
        "diagnosis": ["A", "A (2)"],
        "size": ["< 5 mm", "<5 or >9", "> 5 mm"],
        "size (2)": ["red (dark)", "red (pale)"],
        "diagnosis (see #2, a/ b)": ["red", "green", "red, green"],
    }
    assert chances(key.document, {"diagnosis": "green"})["A"] > 0.99


def test_the_other_directive_files():
    others = {
        "Key/CNOTES": "*CHARACTER NOTES\n#1:5. Look in \\i{}summer\\i0{}.",
        "toint": "*HEADING Trees\n*CHARACTER RELIABILITIES 1,10 2,5 5,0\n*OMIT INNER COMMENTS\n"
        "*ITEM SUBHEADINGS !\n#1. !\\b{}Leaves.\\b0{}!\n#3. !Stem!",
        "cimages": "*CHARACTER IMAGES\n#2. leaf shapes.png <@feature x=1> <@subject Shapes>",
        "timages": "*TAXON IMAGES\n# Oak <L.>/ OAK.png lost.png\n# Elm/ elm.png",
        "images/leaf shapes.png": png("green"),
        "images/oak.PNG": png("brown"),
        "chars.bak": "*CHARACTER LIST\n#1. old/",
    }
    key = delta(f"# Oak <L.>/ 2,2{OTHER}", **others)
    findings = key.document.with_role("finding")
    assert key.document.settings.name == "Trees"
    assert [(f.group, f.cost) for f in findings] == [
        ("Leaves", 0.25),
        ("Leaves", 1),
        ("Stem", 1),
        ("Stem", 100),
        ("Stem", 1),
    ]
    assert finding_of(key, BARK).help == "Look in *summer*."
    assert [picture.caption for picture in finding_of(key, SHAPE).pictures] == ["Shapes"]
    assert len(taxon_of(key, "Oak").pictures) == 1
    assert all(name in notices(key) for name in ("lost.png", "Elm", "chars.bak", "*OMIT INNER COMMENTS"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_letter_case_encoding_and_line_ending(encoding, ending):
    items = f"*Item Descriptions\n# Chêne ‘vert’/ 2,2{OTHER}"
    files = {"Key/CHARS": CHARS, "Key/Items.txt": items, "Key/SPECS": SPECS}
    key = read(zipped({name: text.replace("\n", ending).encode(encoding) for name, text in files.items()}), "k.zip")
    assert cells(key, SHAPE) == {"Chêne ‘vert’": "ovate", "Other": "linear"}
    assert ("Windows-1252" in notices(key)) == (encoding == "windows-1252")


def test_an_encoding_can_be_named():
    text = f"{SPECS}{CHARS}*ITEM DESCRIPTIONS\n# Дуб/ 2,2{OTHER}\x1a"
    assert "Дуб" in cells(read(text.encode("koi8-r"), "key", encoding="koi8-r"), SHAPE)


@pytest.mark.parametrize(
    ("items", "specs", "said"),
    [
        ("# Oak/\n2,4", "", "items, line 3: Character 2: “4” is not among the character's 3 states"),
        ("# Oak/ 7,1", "", "“7” is not among the 6 characters"),
        ("# Oak/ 3,tall", "", "“tall” is not a number"),
        ("# Oak/ 3,(5-)1-" + "9" * 30, "", "“height” of “Oak”"),
        ("# Oak/ 2,1<open", "", "do not pair up"),
        ("# Oak/ leaves", "", "“leaves” is not an attribute"),
        ("# Oak 2,1", "", "name does not end"),
        ("# Oak/ 2,1", "*IMPLICIT VALUES 1-999999999,1", "specs, line 4: “1-999999999” is not among"),
        ("# Oak/ 2,1", "*DEPENDENT CHARACTERS 3,1:2", "does not name a character's state"),
        ("# Oak/ 2,1", "*NUMBERS OF STATES 1,3", "should have 3 states, but 2 are listed"),
    ],
)
def test_faults_name_their_place(items, specs, said):
    assert said in problems(delta, items + OTHER, specs)


def test_a_file_alone_says_what_else_is_needed():
    assert "holds chars, items and specs" in problems(read, CHARS, "chars")
    assert "Export its directives" in problems(read, b"\0\1", "key.dlt")


def test_a_variant_does_not_take_over_a_score_that_it_closes():
    key = delta(f"# Oak/ 1,1 2,2\n#+ Oak in winter/ 1,2{OTHER}", "*DEPENDENT CHARACTERS 1,2:2")
    assert cells(key, SHAPE) == {"Oak": "ovate", "Other": "linear"}
    assert "do not apply" not in notices(key) and "puts above others: “Oak”" in notices(key)


def test_a_file_may_begin_with_a_directive_that_is_not_read():
    specs = f"*SPECIAL STORAGE\n{SPECS}*IMPLICIT VALUES 5,2"
    key = read(zipped({"chars": CHARS, "specs": specs, "items": f"*ITEM DESCRIPTIONS # Oak/ 1,1{OTHER}"}), "key.zip")
    assert cells(key, BARK)["Oak"] == "flaky"
