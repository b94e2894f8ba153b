import numpy as np
import pytest

from diagnose.matcher import matcher_for
from engine import metrics
from engine.decisions.expected_utility import expected_losses
from knowledge.core.cases import read_cases
from knowledge.core.tabular.reading import read_table

TEXTBOOK = {
    "Alternaria rot": "started at a wound, sunken, dry patch, black mould, dry flesh, firm",
    "Alternaria spot": "no rot, many spots, red halo, started at a lenticel, size 3 mm",
    "Bitter rot": "sunken round lesion, pink spores in concentric rings, cone-shaped",
    "Grey mould": "baked, irregular lesion, started at the calyx, grey spores, spongy, does not separate",
    "Mucor rot": "collapsed, papery, whiskers, juicy, soft",
    "Bull's-eye rot": "a few round patches, flat, started at a lenticel, white spores, firm, bowl-shaped",
    "Blue mould": "watery rot, started at a wound, blue-green spores, soft, scoops out",
}


def test_it_has_the_shape_of_the_papers_network(apple):
    assert (len(apple.diagnoses), len(apple.variables["stage"].states), len(apple.findings)) == (7, 3, 27)
    np.testing.assert_allclose(apple.diagnoser().priors["diagnosis"], 1 / 7)
    for finding in apple.findings.values():
        assert len(finding.table.cells) == 21
        assert all(isinstance(cell, str) and cell for cell in finding.table.cells.values())


def test_everything_is_worded_for_a_grower(apple):
    for finding in apple.findings.values():
        assert finding.question.endswith("?") and finding.help
        assert not any(term in finding.question for term in ("lenticel", "calyx", "lesion", "sclerotia", "mycelium"))
        assert all(state.label for state in finding.states)
    assert all(diagnosis.description and diagnosis.advice for diagnosis in apple.diagnoses)
    assert "model-written" in apple.settings.notice
    assert "not been reviewed by a plant pathologist" in apple.settings.notice


def test_follow_ups_wait_for_their_gates(apple):
    gates = {"rot": "rot", "halo": "halo", "spore": "mycelium_spore"}
    for key, finding in apple.findings.items():
        expected = gates.get(key.split("_")[0]) if "_" in key else None
        assert (finding.ask_if and finding.ask_if.finding) == expected


def test_the_apple_is_cut_open_last(apple):
    inside = {key for key in apple.findings if key.startswith("rot_") or key == "core"}
    (late,) = [group for group in apple.settings.groups if group.late]
    assert {key for key, finding in apple.findings.items() if finding.group == late.name} == inside
    assert "cut the apple" in late.instruction

    turns = apple.interviewer().interview({"rot": "yes", "mycelium_spore": "no"}.get)
    cut = [turn.finding in inside for turn in turns]
    assert any(cut) and not any(cut[:8])


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("alternaria", ["Alternaria rot", "Alternaria spot"]),
        ("alternaria_rot", ["Alternaria rot"]),
        ("alternaria_spot", ["Alternaria spot"]),
        ("bitter_rot", ["Bitter rot"]),
        ("colletotrichum", ["Bitter rot"]),
        ("botrytis", ["Grey mould"]),
        ("mucor", ["Mucor rot"]),
        ("mucor_rot", ["Mucor rot"]),
        ("neofabraea", ["Bull's-eye rot"]),
        ("penicillium", ["Blue mould"]),
    ],
)
def test_the_papers_names_are_known(apple, label, names):
    assert [apple.diagnoses[position].name for position in apple.names.diagnoses(label)] == names


@pytest.mark.parametrize("disease", TEXTBOOK)
def test_a_textbook_description_leads_to_its_disease(apple, disease):
    reading = matcher_for(apple).read(TEXTBOOK[disease])
    assert not reading.unread
    probabilities = apple.probabilities(apple.diagnoser().step(reading.answers).posteriors)
    assert apple.diagnoses[probabilities.argmax()].name == disease


def test_the_risk_of_nests_can_outweigh_the_likeliest_disease(apple):
    utilities = apple.settings.utilities
    class_of = {member: place for place, each in enumerate(utilities.classes) for member in each.members}
    losses = np.array([utilities.losses[class_of[diagnosis.key]] for diagnosis in apple.diagnoses])
    answers = {"rot": "yes", "lesion_appearance": "dry", "lesion_form": "irregular"}
    probabilities = apple.probabilities(apple.diagnoser().step(answers).posteriors)
    assert apple.diagnoses[probabilities.argmax()].key == "Alternaria rot"
    assert expected_losses(probabilities, losses).argmin() == class_of["Grey mould"]
    assert "Illustrative" in utilities.note


def test_real_apples_are_diagnosed_as_well_as_by_the_papers_student(apple, reference):
    with (reference / "cases" / "apples-15.csv").open("rb") as file:
        rows = read_cases(apple, read_table(file, "apples-15.csv"), "disease")
        cases = list(rows)
    assert (rows.unknown_columns, cases[0].id) == ([], "img1")
    assert len(cases) == 15 and not any(case.notes for case in cases)

    probabilities = apple.probabilities(apple.diagnoser().batch([case.answers for case in cases]))
    # The cases do not tell the two Alternaria diseases apart.
    labels = ["alternaria", "colletotrichum", "botrytis", "mucor", "neofabraea", "penicillium"]
    by_label = np.stack([probabilities[:, apple.names.diagnoses(label)].sum(axis=1) for label in labels], axis=1)
    truth = np.array([labels.index(case.label) for case in cases])
    for k, student in enumerate((0.489, 0.656, 0.763), 1):
        assert metrics.recall_at(by_label, truth, k) >= student
