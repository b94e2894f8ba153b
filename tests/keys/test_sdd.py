import base64

import pytest

from knowledge.core.compiled import Compiled
from knowledge.core.copies import SIZES, picture_copies
from knowledge.core.document import AskIf
from knowledge.files.exporting import write_base
from knowledge.files.keys.markup import from_html, to_html
from knowledge.files.loading import read_path
from tests.files.reading import chances, imported, problems, zipped
from tests.keys.samples import (
    categorical,
    cells,
    delta,
    described,
    finding_of,
    keep,
    named,
    notices,
    png,
    read,
    scored,
    sdd,
    sdd_text,
    taxon_of,
)

LEAF = categorical("a", "Leaf", "simple", "compound", "none")
BARK = categorical("b", "Bark", "smooth", "rough")
EDGE = categorical("c", "Edge", "entire", "toothed")
HEIGHT = (
    f'<QuantitativeCharacter id="h">{named("Height")}<MeasurementUnit><Label role="Abbrev">m</Label></MeasurementUnit>'
    "<Default><MeasurementUnitPrefix>milli</MeasurementUnitPrefix></Default></QuantitativeCharacter>"
)
UNKNOWN, INAPPLICABLE = '<Status code="DataUnavailable"/>', '<Status code="NotApplicable"/>'


def modifier(name, kind, lower=None, upper=None):
    span = "" if lower is None else f'<ProportionRange lowerestimate="{lower}" upperestimate="{upper}"/>'
    return f'<Modifier id="{name}">{named(name)}<ModifierClass>{kind}</ModifierClass>{span}</Modifier>'


def concepts(*inner):
    own = "".join(f'<DescriptiveConcept id="{name}">{named(name)}{more}</DescriptiveConcept>' for name, more in inner)
    return f"<DescriptiveConcepts>{own}</DescriptiveConcepts>"


MODIFIERS = [
    modifier("scarce", "Frequency", 0, 0.25),
    modifier("never", "Frequency", 0, 0),
    modifier("doubtful", "Certainty", 0, 0.5),
    modifier("mistaken", "TreatAsMisinterpretation"),
    modifier("usually", "Frequency"),
    modifier("young", "OtherModifierClass"),
]
LUCID = concepts(("fixed", f"<Modifiers>{''.join(MODIFIERS)}</Modifiers>"))


def modified(state, name, more=""):
    return f'<State ref="{state}"><Modifier ref="{name}" {more}/></State>'


def measured(more="", **figures):
    own = "".join(f'<Measure type="{kind}" value="{value}"/>' for kind, value in figures.items())
    return f'<Quantitative ref="h">{more}{own}</Quantitative>'


def tree(*nodes):
    return f"<CharacterTrees><CharacterTree><Nodes>{''.join(nodes)}</Nodes></CharacterTree></CharacterTrees>"


def rule(kind, *states):
    return (
        f"<DependencyRules><{kind}>" + "".join(f'<State ref="{s}"/>' for s in states) + f"</{kind}></DependencyRules>"
    )


def leaf(character, more="", parent=""):
    return f'<CharNode><Parent ref="{parent}"/>{more}<Character ref="{character}"/></CharNode>'


def node(concept, more="", parent=""):
    return f'<Node id="n{concept}"><Parent ref="{parent}"/>{more}<DescriptiveConcept ref="{concept}"/></Node>'


ASH = described("Ash", scored("a", "a2"), scored("b", "b1"), scored("c", "c1"), measured(Min=1, Max=2))
ALL = [LEAF, BARK, EDGE, HEIGHT]


@pytest.mark.parametrize(
    ("score", "finding", "cell"),
    [
        (scored("a", "a1", "a2"), "Leaf", "simple, compound"),
        (scored("a", "a1") + scored("a", "a3"), "Leaf", "simple, none"),
        (scored("a"), "Leaf", None),
        (scored("a", UNKNOWN), "Leaf", None),
        (scored("a", INAPPLICABLE), "Leaf", "not applicable"),
        (scored("a", '<Status code="ToBeChecked"/>', "a1"), "Leaf", "simple"),
        (scored("a", "a1", modified("a2", "scarce")), "Leaf", "simple, ((compound))"),
        (scored("a", "a1", modified("a2", "never")), "Leaf", "simple"),
        (
            scored("a", "a1", modified("a2", "doubtful"), modified("a3", "mistaken")),
            "Leaf",
            "simple, (compound), ((none))",
        ),
        (scored("a", modified("a1", "usually"), "a2"), "Leaf", "simple, (compound)"),
        (scored("a", "a1", modified("a2", "young")), "Leaf", "simple, compound"),
        (
            scored("a", modified("a1", "usually"), modified("a2", "scarce", 'lower=".2"')),
            "Leaf",
            "simple=80%, compound=20%",
        ),
        (measured(Min=2, UMethLower=3, UMethUpper=7, Max="7,9", N=20), "Height", "(2-)3-7(-7.9)"),
        (measured(Min=2, Mean=3, Max=5, SD=1), "Height", "2-5"),
        (measured(Min=2, Max=5, UMethLower=0, UMethUpper=0, Mean="NaN"), "Height", "2-5"),
        (measured(Mean=10, SD=2), "Height", "10 ± 2"),
        (measured(Min=4), "Height", ">=4"),
        (measured(Min=4, Max=5) + measured('<Modifier ref="scarce"/>', Min=8, Max=9), "Height", "4-5; ((8-9))"),
        (measured(INAPPLICABLE), "Height", "not applicable"),
    ],
)
def test_scores_and_their_round_trip(score, finding, cell):
    key = sdd(ALL, [described("Oak", score), ASH], LUCID)
    assert cells(key, finding).get("Oak") == cell
    assert read(write_base(key.document, ".xml").data, "again.xml").document == key.document


def test_units_notes_samples_and_shared_states():
    shared = concepts(
        ("colours", f'<ConceptStates><StateDefinition id="r">{named("red")}</StateDefinition></ConceptStates>')
    )
    colour = categorical("d", "Colour", "green").replace("</States>", '<StateReference ref="r"/></States>')
    units = "".join(f'<SamplingUnit><Quantitative ref="h" value="{value}"/></SamplingUnit>' for value in (5, 3, 4))
    oak = described(
        "Oak",
        scored("d", '<State ref="r"><Note>in autumn</Note></State>', "a1"),
        '<TextChar ref="t"><Content>Europe</Content></TextChar>',
    ).replace("</SummaryData>", f"</SummaryData><SampleData><SamplingEvent>{units}</SamplingEvent></SampleData>")
    key = sdd([*ALL, colour, f'<TextCharacter id="t">{named("Range")}</TextCharacter>'], [oak, ASH], shared)
    assert (cells(key, "Colour"), cells(key, "Height")["Oak"]) == ({"Oak": "red"}, "3-5")
    assert finding_of(key, "Height").unit == "mm"
    assert taxon_of(key, "Oak").help == "Colour: red (in autumn)\nRange: Europe"
    assert "does not define them there: “a1”" in notices(key)


def test_groups_pass_their_rules_down_and_tell_repeated_labels_apart():
    colours = [categorical(name, "Colour", "red", "green") for name in "xy"]
    nodes = [node("Leaves", rule("InapplicableIf", "a3")), node("Stem"), node("Blade", parent="nLeaves")]
    leaves = [
        leaf("a", parent="nLeaves"),
        leaf("x", parent="nBlade"),
        leaf("y", rule("OnlyApplicableIf", "b1"), "nStem"),
    ]
    more = concepts(("Leaves", ""), ("Stem", ""), ("Blade", "")) + tree(*nodes, *leaves)
    key = sdd([LEAF, BARK, *colours], [described("Oak", scored("a", "a3"), scored("x", INAPPLICABLE)), ASH], more)
    assert {f.key: (f.group, f.ask_if) for f in key.document.with_role("finding")} == {
        "Leaf": ("Leaves", None),
        "Bark": ("", None),
        "Blade: Colour": ("Blade", AskIf(finding="Leaf", values=["simple", "compound"])),
        "Stem: Colour": ("Stem", AskIf(finding="Bark", values=["smooth"])),
    }
    assert finding_of(key, "Blade: Colour").state_keys == ["red", "green"]
    assert "more than one" in problems(finding_of, key, "Colour")


def test_a_character_that_either_of_two_others_opens_is_always_asked():
    neither = described("Oak", scored("a", "a1"), scored("b", "b1"))
    one = described("Elm", scored("a", "a1"), scored("b", "b2"), scored("c", "c2"))
    key = sdd(ALL, [neither, one, ASH], tree(leaf("c", rule("OnlyApplicableIf", "a2", "b2"))))
    assert finding_of(key, "Edge").ask_if is None
    assert cells(key, "Edge") == {"Oak": "not applicable", "Elm": "toothed", "Ash": "entire"}


def family():
    names = {"f": "Fagaceae", "q": "&lt;i&gt;Quercus&lt;/i&gt;", "r": "Quercus robur", "s": "Salix", "u": "Unused"}
    taxa = "".join(f'<TaxonName id="{name}">{named(label)}</TaxonName>' for name, label in names.items())
    nodes = "".join(
        f'<Node id="n{name}"><Parent ref="n{parent}"/><TaxonName ref="{name}"/></Node>'
        for name, parent in ("f-", "qf", "rq")
    )
    hierarchy = f"<TaxonHierarchies><TaxonHierarchy><Nodes>{nodes}</Nodes></TaxonHierarchy></TaxonHierarchies>"
    italian = '<Label xml:lang="it">Foglia</Label><Detail>Look closely.</Detail><Detail xml:lang="it">Guarda.</Detail>'
    descriptions = [
        described("Oak as revised", scored("a", "a1"), scope="r"),
        described("Salix, male", scored("a", "a2"), scope="s"),
        described("Salix, female", scored("a", INAPPLICABLE), scope="s"),
    ]
    characters = [categorical("a", "Leaf", 'simple</Label><Label xml:lang="it">semplice', "compound", more=italian)]
    return sdd(characters, descriptions, f"<TaxonNames>{taxa}</TaxonNames>{hierarchy}", language="en-gb")


def test_hierarchies():
    key = family()
    assert {s.key: s.is_a for s in key.document.sole_diagnosis.states} == {
        "Quercus robur": ["Quercus"],
        "Salix, male": ["Salix"],
        "Salix, female": ["Salix"],
    }
    categories = {each.label or each.key: each.is_a for each in key.document.settings.categories}
    assert categories == {"*Quercus*": ["Fagaceae"], "Fagaceae": [], "Salix": []}
    assert Compiled(key.document).names.diagnoses("oak as revised") == [0]
    assert "no description: “Unused”" in notices(key)


def test_languages():
    document = family().document
    assert (document.settings.language, document.settings.languages) == ("en-GB", ["it"])
    finding = Compiled(document).in_language("it").findings["Leaf"]
    assert (finding.name, finding.help) == ("Foglia", "Guarda.")
    assert [state.name for state in finding.states] == ["semplice", "compound", "non applicabile"]
    assert chances(document, {"foglia": "semplice"})["Quercus robur"] > 0.99


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("<i> Genetta  genetta </i>(L.)", "*Genetta genetta* (L.)"),
        ("<p>One</p><P class='a'>two<br/>three</P>", "One\ntwo\nthree"),
        ('<script>alert(1)</script><img src=x onerror="alert(1)"><a href="javascript:x">link</a>', "link"),
        ("<5 mm, a<b, <a few> & leaf&notch", "<5 mm, a<b, <a few> & leaf&notch"),
        ("&lt;i&gt; &eacute; mm<sup>2</sup>", "<i> é mm²"),
        ("*not italic*", r"\*not italic*"),
    ],
)
def test_markup(text, written):
    assert from_html(text) == written == from_html(to_html(written))


def illustrated(*addresses):
    media = "".join(
        f'<MediaObject id="m{i}">{named("x", "<Detail>A leaf</Detail>")}<Type>Image</Type>{each}</MediaObject>'
        for i, each in enumerate(each if each.startswith("<") else f'<Source href="{each}"/>' for each in addresses)
    )
    references = "".join(f'<MediaObject ref="m{i}"/>' for i in range(len(addresses)))
    oak = described("Oak", scored("a", "a1"), more=references)
    return sdd_text(ALL, [oak, ASH], f"<MediaObjects>{media}</MediaObjects>")


def digests(key):
    return [picture.digest for picture in taxon_of(key, "Oak").pictures]


def test_pictures_in_a_zip_are_found_by_their_paths():
    embedded = f"<EncodedData>{base64.b64encode(png('blue')).decode()}</EncodedData>"
    text = illustrated("Images\\A%20b.png", "thumbs/a b.png", embedded, "broken.png", "https://example.org/c.png")
    files = {"k/key.xml": text, "k/thumbs/a b.png": png("green"), "k/images/a b.png": png("red"), "k/broken.png": "no"}
    key = read(zipped(files), "key.zip")
    assert digests(key) == [keep(png(colour), "") for colour in ("red", "green", "blue")]
    assert len(key.pictures) == 3 and taxon_of(key, "Oak").pictures[0].caption == "A leaf"
    assert "cannot be read: 1" in notices(key) and "https://example.org/c.png" in notices(key)


@pytest.mark.parametrize("path", ["key", "key/key.sdd.xml"])
def test_nothing_outside_the_folder_of_a_key_is_read(tmp_path, path):
    (folder := tmp_path / "key").mkdir()
    (outside := tmp_path / "outside.png").write_bytes(png("red"))
    (folder / "Own.png").write_bytes(png("green"))
    (folder / "link.png").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    ways = ["../outside.png", "..\\outside.png", "%2e%2e/outside.png", str(outside), outside.as_uri()]
    (folder / "key.sdd.xml").write_text(illustrated("own.png", "link.png", "up/outside.png", *ways))
    key = read_path(tmp_path / path, keep=keep)
    assert digests(key) == [keep(png("green"), "")]
    assert "and 4 more" in notices(key)


def test_everything_comes_back_from_an_export():
    specs = "*DEPENDENT CHARACTERS 1,2:2-3 5,3:2\n*CHARACTER HEADINGS #1. Leaves #5. Stem"
    from_delta = delta("# \\i{}Ilex\\i0{} <L.>/ 1,1 2,1/2<rarely> 3,2-9 5,1 6,4\n# Box/ 1,2\n# Elm/ 1,1 5,3 6,-", specs)
    pictured = read(zipped({"key.xml": illustrated("a.png"), "a.png": png("red")}), "key.zip")
    largest = picture_copies(png("red"), "")[1][SIZES[-1]]
    for key in (from_delta, family(), pictured):
        exported = write_base(key.document, ".sdd", lambda digest: largest)
        assert exported.notices == []
        assert read(exported.data, "again.sdd").document.frozen() == key.document.frozen()


def test_another_base_keeps_its_numbers_averaged_over_its_stages():
    grid = 'diagnosis,stage,spots,feel\nRot,early,20%,soft\nRot,late,80%,"soft, (dry)"\nScab,early,often,dry\n'
    document = imported(grid).document
    exported = write_base(document, ".xml")
    assert "no stages" in " ".join(exported.notices)
    for answers in ({"spots": "yes"}, {"feel": "dry"}):
        assert chances(read(exported.data, "k.xml").document, answers) == pytest.approx(chances(document, answers))
    several = imported("diagnosis,spots\nRot,often\nScab,rarely\n", several=True).document
    assert "one taxon at a time" in problems(write_base, several, ".xml")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<Datasets><Dataset/></Datasets>", "no coded descriptions"),
        ("<Datasets><Dataset>", "not well-formed XML"),
        ('<!DOCTYPE d [<!ENTITY e "x">]><Datasets>&e;</Datasets>', "defines XML entities"),
        (sdd_text(ALL, [ASH]), "at least two taxa"),
        (sdd_text([LEAF, LEAF], [ASH, ASH]), "have the id “a”"),
        (sdd_text(ALL, [ASH, described("Oak", measured(Min="tall"))]), "“Height” of “Oak” is “tall”"),
        (sdd_text(ALL, [ASH, ASH], tree(node("x", parent="nx"), leaf("a", parent="nx"))), "runs in a circle"),
    ],
)
def test_faults(text, said):
    assert said in problems(read, text, "key.xml")


def test_a_zip_of_two_keys_is_refused():
    text = sdd_text(ALL, [ASH, ASH])
    assert "several keys" in problems(read, zipped({"a.xml": text, "b.xml": text}), "keys.zip")


def first_of_two(*scores):
    more = [modifier("unscoped", "OtherModifierClass"), modifier("not", "Certainty", 0, 0)]
    terms = concepts(("fixed", f"<Modifiers>{''.join(more)}</Modifiers>"))
    rated = '<Ratings><Rating context="ObservationConvenience" rating="Rating5of5"/></Ratings>'
    other = described("Elm", scored("a", "a1"), scored("b", rated, "b1"), measured(Min=1, Max=2))
    return sdd([LEAF, BARK, HEIGHT], [described("Oak", *scores), other], terms)


@pytest.mark.parametrize(
    ("score", "finding", "cell"),
    [
        (scored("a", modified("a1", "unscoped")), "Leaf", None),
        (measured('<Modifier ref="unscoped"/>', Min=0, Max=0), "Height", None),
        (scored("a", "a1", modified("a2", "not")), "Leaf", "simple"),
        (scored("a", modified("a2", "not")), "Leaf", "simple, none"),
        (measured(UMethCentral=5), "Height", "5"),
        (measured(SEMean=0.1, Mean=9), "Height", "9"),
        (measured(Mean=5, Var=4), "Height", "5 ± 2"),
        (measured(MinOC=2, MaxOC=7), "Height", "2-7"),
    ],
)
def test_modifiers_and_measures_mean_what_the_schema_says(score, finding, cell):
    assert cells(first_of_two(score), finding).get("Oak") == cell


def test_a_weight_counts_though_the_first_taxon_lacks_the_character():
    assert finding_of(first_of_two(scored("a", "a2")), "Bark").cost == 0.25


def test_synonyms_are_written_with_no_role_since_the_schema_has_none_for_them():
    document = first_of_two(scored("a", "a2")).document
    document.sole_diagnosis.states[0].synonyms = ["Quercus"]
    data = write_base(document, ".xml").data
    assert b"<Label>Quercus</Label>" in data and taxon_of(read(data, "key.xml"), "Oak").synonyms == ["Quercus"]
