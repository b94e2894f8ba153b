"""What is stored is worded when it is shown."""

import io
import re

import pytest

from engine import messages
from evaluation.learning import jobs
from evaluation.models import Comparison, Proposal, Run
from evaluation.studies import conduct
from evaluation.studies.results import make_report
from jobs.queue import keep_upload
from surveillance.intake.loading import load_file
from surveillance.intake.receipts import Receipt
from surveillance.models import SESSIONS_NAME, Delivery, Source
from surveillance.sources import source_named
from tests.evaluation.making import HOME, small_study, upload
from tests.evaluation.test_runs import CASES, run
from tests.learning.cases import mould_cases


@pytest.fixture
def translate(monkeypatch):
    """Switches to a language that puts marks round every message."""
    return lambda: monkeypatch.setattr(messages, "_fill_in", lambda code, /, *a, **k: f"‹{code}›".format(*a, **k))


def prose(sections):
    for section in sections:
        yield from (section["title"], section.get("text"), section.get("warning"))
        for table in section.get("tables", []):
            yield from (table["title"], table.get("note"), table.get("axis"))


def is_translated(text):
    """Every word is inside a message of its own, and not merely pasted into one that joins others."""
    if isinstance(text, messages.Message) and not re.search(r"\w", text.code):
        return all(map(is_translated, text.values))
    return not re.search(r"\w", text or "") or text.startswith("‹")


def test_a_runs_report(eve, base, translate):
    run(eve, CASES + "e,yes,pink\n", analyses=["learning", "hepar", "interviews", "sensitivity"], folds=0)
    translate()
    stored = Run.objects.get()
    assert [text for text in prose(stored.report) if not is_translated(text)] == []
    page = eve.get(stored.get_absolute_url()).text
    assert all(
        text in page for text in ("‹Accuracy›", "‹Version 1›", "‹Recall@1›", "‹“pink” is not a known ‹diagnosis›")
    )
    assert eve.get(f"{stored.get_absolute_url()}report.json").json()["sections"][0]["title"] == "‹The cases›"


def test_a_report_in_plain_text_still_opens(eve, base):
    table = {"title": "Recall", "header": ["", "Recall@1"], "rows": [["Version 1", {"value": 0.625}]]}
    run(eve)
    Run.objects.update(report=[{"title": "Accuracy", "text": "As {it} was.", "tables": [table]}])
    page = eve.get(Run.objects.get().get_absolute_url()).text
    assert "As {it} was." in page and "62.5%" in page


def test_a_studys_report(base, translate):
    study = small_study(base)
    conduct.set_closed(study, True)
    make_report(lambda *_: None, study.pk)
    translate()
    study.refresh_from_db()
    assert study.report and all(map(is_translated, prose(study.report)))


def test_a_comparisons_notes(eve, base, translate):
    fields = {"title": "Rated", "source": "file", "file": upload(CASES), "version": 1, "size": 4}
    eve.post(f"{HOME}comparisons/new/", fields)
    comparison = Comparison.objects.get()
    eve.post(f"/rate/{comparison.token}/1/", {"step": "aside", "reason": "Blurred"})
    translate()
    assert Comparison.objects.get().notes == ["‹One case was drawn for each true diagnosis, which makes 2.›"]
    assert comparison.cases.get(number=1).set_aside == "‹The expert set it aside: Blurred›"


def test_a_learning_report(base, translate):
    stored = keep_upload(upload(mould_cases()))
    proposal = Proposal.objects.create(base=base, version=base.current, path="tables", upload=stored, file_name="c.csv")
    jobs.improve(lambda *_: None, proposal.pk, "", {})
    translate()
    report = Proposal.objects.get().report
    assert report["notices"] and all(map(is_translated, report["notices"]))
    assert report["comparison"]["rows"][0]["name"] == "‹This proposal›"


def test_a_receipt_and_the_source_of_sessions(base, translate):
    load_file(source_named(base, "North"), io.BytesIO(b"id,date,soft\n1,2024-01-05,squishy\n2,,yes\n"), "r.csv")
    translate()
    receipt = Receipt(**Delivery.objects.get().receipt)
    assert receipt.rejections == ["‹‹Row 3›: ‹‹The date is missing. Write it like 2024-03-31.›››"]
    assert [(is_translated(remark), count) for remark, count in receipt.remarks] == [(True, 1)]
    assert Receipt(unknown={"As the release stored it.": 2}).remarks == [("As the release stored it.", 2)]
    assert str(Source(name=SESSIONS_NAME)) == "‹Diagnosis sessions›"
