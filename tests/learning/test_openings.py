"""What is said unasked, from a table through learning to every way of diagnosing."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pytest
from django.core.management import call_command

from benchmarks.fit import left_out_row
from benchmarks.interviews import consultation_rows
from knowledge.core.opening import opening_cards
from knowledge.files.exporting import write_base
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from tests.files.reading import imported


def consultations(count=300):
    """Both have the same symptoms equally often. With flu people complain of the ache, and with a cold of the cough."""
    rng, lines = np.random.default_rng(0), ["id,disease,opening,findings"]
    for number in range(count):
        disease, complaint = (("Flu", "ache"), ("Cold", "cough"))[number % 2]
        present = [name for name in ("ache", "cough", "chill") if rng.random() < 0.7]
        said = [name for name in present if rng.random() < (0.9 if name == complaint else 0.1)]
        lines.append(f"{number},{disease},{'; '.join(said)},{'; '.join(present)}")
    return "\n".join(lines)


def printed(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def learned(db, tmp_path):
    (path := tmp_path / "cases.csv").write_text(consultations())
    printed("learn", path, "--diagnosis", "disease", "--slug", "colds", "--public")
    return compiled(KnowledgeBase.objects.get(slug="colds").current)


def test_the_opening_counts_in_the_api_the_commands_and_simulated_interviews(learned, client, tmp_path):
    def flu(**sent):
        reply = client.post("/api/v1/kb/colds/step", sent, content_type="application/json").json()
        return next(row["probability"] for row in reply["differential"] if row["state"] == "Flu")

    both = {"ache": "yes", "cough": "yes", "chill": "no"}
    assert flu(answers=both) == pytest.approx(0.5, abs=0.1)
    assert flu(answers=both, volunteered=["ache"]) > 0.85 > 0.15 > flu(answers=both, volunteered=["cough"])
    assert learned.settings.opening and [card.finding for card in opening_cards(learned)] == list(learned.findings)

    (path := tmp_path / "new.csv").write_text("id,opening,findings\n1,ache,ache; cough\n2,,ache; cough")
    rows = [row for row in csv.DictReader(io.StringIO(printed("diagnose", "colds", path))) if row["state"] == "Flu"]
    expected = [flu(answers=both, volunteered=["ache"]), flu(answers=both)]
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected, abs=1e-5)

    report = printed("evaluate", "colds", tmp_path / "cases.csv", "--with", "interviews")
    assert "begins with what its case said unasked" in report
    before_any_question = re.search(r"^\| +0 +\| +([\d.]+)%", report, re.MULTILINE)[1]
    assert float(before_any_question) > 70


def test_what_was_learned_about_openings_survives_a_workbook(learned):
    again = imported(write_base(learned.document, ".xlsx").data, "colds.xlsx").document
    assert again.settings.volunteered == learned.settings.volunteered != []


def test_real_consultations_are_as_right_in_fewer_questions_for_their_openings(reference):
    heard, deaf = islice(consultation_rows(reference / "cases" / "gmd.jsonl", ["dev"], None), 2)
    assert heard[2] > deaf[2] - 0.03 and heard[4] < min(7, deaf[4] - 1)


def test_a_missing_skin_disease_is_flagged_with_few_false_warnings(reference):
    _, area, *shares = left_out_row(reference / "cases" / "dermatology.csv", None)
    false_warnings, _, caught, _ = (float(share.rstrip("%")) for share in shares)
    assert area > 0.9 and false_warnings < 8 and caught > 45  # docs/accuracy.md has the figure
