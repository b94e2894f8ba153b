"""The soybean example: learned from its cases as any table is, then given plain words."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from evaluation.learning import plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.new_base import schema_of, with_subtypes
from knowledge.core.document import DIAGNOSIS, Document, Settings, Variable
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document

SLUG = "soybean"
FOLDER = Path(__file__).with_name("soybean")
TRUTH = "class"
HEALTHY_VALUES = {"norm", "none", "dna"}


def load() -> None:
    if not KnowledgeBase.objects.filter(slug=SLUG).exists():
        publish_document(SLUG, document(), public=True, note="Learned from 683 cases")


def document() -> Document:
    wording = tomllib.loads((FOLDER / "wording.toml").read_text(encoding="utf-8"))
    with (FOLDER / "cases.csv").open("rb") as file:
        table, diagnoses = plans.labelled(read_case_table(file, "cases.csv"), TRUTH)
    for key, words in wording["findings"].items():
        table.columns[key] = replace(table.columns[key], declared=list(words["values"]))
    schema = schema_of(table, TRUTH, diagnoses, plans.propose(table, TRUTH), normal=False)
    learned = with_subtypes(schema.document(Settings(**wording["settings"])), schema.records(table))
    for finding in learned.with_role("finding"):
        _word(finding, wording["findings"][finding.key])
    for state in learned.by_key()[DIAGNOSIS].states:
        state.label, state.help = wording["diagnoses"][state.key]
    return learned


def _word(finding: Variable, words: dict[str, Any]) -> None:
    finding.label, finding.question, finding.help = words["label"], words["question"], words.get("help", "")
    for state in finding.states:
        state.label = words["values"][state.key]
        state.normal = state.normal or state.key in HEALTHY_VALUES
