"""The soybean example: learned from its cases as any table is, then given plain words."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from evaluation.learning import plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.new_base import schema_of, with_fit_threshold, with_subtypes
from knowledge.core.document import DIAGNOSIS, Document, Settings, Variable
from knowledge.examples import with_cover
from knowledge.examples.installing import Example, install

SLUG = "soybean"
FOLDER = Path(__file__).with_name("soybean")
TRUTH = "class"
EXAMPLE = Example(SLUG, "Soybean diseases", FOLDER, "*", lambda: with_cover(document(), FOLDER / "cover.webp"))


def load() -> None:
    install(EXAMPLE)


def document() -> Document:
    wording = tomllib.loads((FOLDER / "wording.toml").read_text(encoding="utf-8"))
    with (FOLDER / "cases.csv").open("rb") as file:
        table, diagnoses = plans.labelled(read_case_table(file, "cases.csv"), TRUTH)
    for key, words in wording["findings"].items():
        table.columns[key] = replace(table.columns[key], declared=list(words["values"]))
    schema = schema_of(table, TRUTH, diagnoses, plans.propose(table, TRUTH), normal=False)
    records = schema.records(table)
    learned = with_fit_threshold(with_subtypes(schema.document(Settings(**wording["settings"])), records), records)
    for finding in learned.with_role("finding"):
        _word(finding, wording["findings"][finding.key])
    for state in learned.by_key()[DIAGNOSIS].states:
        words = wording["diagnoses"][state.key]
        state.label, state.help, state.advice = words["label"], words["description"], words["advice"]
    return learned


def _word(finding: Variable, words: dict[str, Any]) -> None:
    finding.label, finding.question, finding.help = words["label"], words["question"], words.get("help", "")
    finding.synonyms += words.get("synonyms", [])
    for state in finding.states:
        state.label = words["values"][state.key]
        state.normal = state.key in words["normal"]
