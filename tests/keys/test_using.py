"""A key once it is imported, whatever its format."""

import random
import re

import pytest
from django.core.management import call_command

from benchmarks.keys import document_at, found_in, generated_key
from engine import InputError
from knowledge.core.compiled import Compiled
from knowledge.core.descriptions import descriptions_of
from knowledge.files.exporting import write_base
from knowledge.models import KnowledgeBase
from tests.files.reading import assert_same_numbers, zipped
from tests.keys import test_nexus, test_sdd
from tests.keys.samples import CHARS, SPECS, read

REAL = {  # taxa and findings
    "BC_Gadiformes_du_monde.sdd.xml": (9, 7),
    "genetta.sdd.xml": (19, 45),
    "genetta-num.sdd.xml": (20, 45),
    "grass": (14, 84),
    "grass.nex": (14, 75),
    "ponerini": (32, 47),
}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generated_key(tmp_path_factory.mktemp("keys"), taxa=60, characters=40, seed=3)


@pytest.mark.parametrize("kind", ["DELTA", "NEXUS", "SDD"])
def test_a_specimen_finds_its_taxon_with_two_wrong_answers_and_the_key_can_be_listed(generated, kind):
    base = Compiled(document_at(generated[kind]))
    assert found_in(base, base.diagnoses, wrong=2, each=1).first == 60
    assert base.diagnoser().listing().plain.log_prior.shape == (60,)
    assert base.diagnoser().listed_size == 60 * sum(len(finding.states) for finding in base.finding_list)


@pytest.mark.parametrize("extension", [".xlsx", ".zip", ".xml"])
def test_a_key_keeps_its_numbers_through_an_export(generated, extension):
    document = document_at(generated["DELTA"])
    assert_same_numbers(document, read(write_base(document, extension).data, f"key{extension}").document)


def test_commands(db, generated, tmp_path, capsys):
    call_command("import_kb", generated["DELTA"], "--slug", "first")
    call_command("export_kb", "first", tmp_path / "key.sdd.xml")
    call_command("import_kb", tmp_path / "key.sdd.xml", "--slug", "second")
    assert "Published second, version 1: 60 diagnoses, 40 findings." in capsys.readouterr().out
    first, second = (base.current.content.document() for base in KnowledgeBase.objects.order_by("pk"))
    assert first.variables == second.variables and second.settings.identification


@pytest.mark.parametrize("name", REAL)
def test_real_keys(reference, name):
    document = document_at(reference / "keys" / name)
    base = Compiled(document)
    assert (len(base.diagnoses), len(base.findings)) == REAL[name]
    assert_same_numbers(document, read(write_base(document, ".xml").data, "key.xml").document)


def test_delta_is_read_as_its_own_program_translated_it_to_nexus(reference):
    """The NEXUS file has the implicit values filled in, and says in comments which character each column was."""
    ours, theirs = (Compiled(document_at(reference / "keys" / name)) for name in ("grass", "grass.nex"))
    numbers = [int(each) for each in re.findall(r"\[\d+\((\d+)\)\]", (reference / "keys" / "grass.nex").read_text())]
    by_number = dict(zip((n for n in range(2, 87) if n != 25), ours.finding_list, strict=True))  # 25 is text
    recoded, compared = {8, 64, 68}, 0  # the translation merged some of their states

    def positions(base, finding, taxon):
        values = descriptions_of(base).of(finding.key, taxon).values
        return [finding.state_keys.index(value) for value in values if value != "not applicable"]

    for number, other in zip(numbers, theirs.finding_list, strict=True):
        if not by_number[number].measured and number not in recoded:
            for own, same in zip(ours.diagnoses, theirs.diagnoses, strict=True):
                assert positions(ours, by_number[number], own) == positions(theirs, other, same)
                compared += 1
    assert compared == 868


SOUND = {
    "DELTA": f"{SPECS}*IMPLICIT VALUES 5,1:2\n*DEPENDENT CHARACTERS 1,2:2-3 5,3:2\n*CHARACTER NOTES #1. a\n{CHARS}"
    "*ITEM DESCRIPTIONS\n# \\i{}Oak\\i0{} <L.>/ 1,1 2,1-3<rarely>/U 3,(1-)2-3 4<a> 6,V\n#+ Box/ 1,2 5 6,3/-",
    "NEXUS": '#NEXUS BEGIN DATA; DIMENSIONS NTAX=2 NCHAR=3; FORMAT INTERLEAVE MATCHCHAR=. EQUATE="E=(01)";\n'
    f"{test_nexus.LABELS} MATRIX\nA 0(12)\nB .E\nA ?\nB 1 [c]; END; BEGIN SETS; CHARSET a = 1-.\\2; END;",
    "SDD": test_sdd.sdd_text(
        test_sdd.ALL,
        [test_sdd.ASH, test_sdd.described("Oak", test_sdd.scored("a", test_sdd.modified("a1", "scarce")))],
        test_sdd.LUCID + test_sdd.tree(test_sdd.leaf("h", test_sdd.rule("OnlyApplicableIf", "a2"))),
    ),
}


def damaged(text, generator):
    pieces = re.findall(r"\w+|\W", text)
    for _change in range(generator.randint(1, 3)):
        position = generator.randrange(len(pieces))
        others = ["", "0", "999", "-", "1e999", "²", "\n", generator.choice(pieces), generator.choice(pieces)]
        pieces[position] = generator.choice(others) + pieces[position] * generator.randint(0, 1)
    return "".join(pieces)


@pytest.mark.parametrize("kind", SOUND)
def test_a_damaged_key_is_refused_with_a_message_or_gives_a_base_that_runs(kind):
    generator, sound = random.Random(0), 0
    for _attempt in range(300):
        try:
            document = read(zipped({"key.txt": damaged(SOUND[kind], generator)}), "key.zip").document
        except InputError:
            continue
        sound += bool(Compiled(document).diagnoser().step({}))
    assert 0 < sound < 300
