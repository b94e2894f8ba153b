"""Oniśko, Druzdzel and Wasyluk (2000), section 6, on records sampled from their published network."""

import numpy as np

from benchmarks.timing import reference_data
from engine import read_network
from evaluation.reports import Section, Table, share
from evaluation.runs import hepar
from evaluation.runs.cases import sampled
from evaluation.runs.options import Options, Source
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled
from knowledge.files.networks import document_from

DISORDERS = ["THepatitis", "RHepatitis", "Steatosis", "Hyperbilirubinemia", "PBC", "ChHepatitis", "Cirrhosis"]
RECORDS = 505
PAPER = {
    "One disorder": (0.42, 0.57, 0.68, 0.78),
    "Several disorders": (0.44, 0.59, 0.68, 0.77),
    "Thin rows by noisy-OR from data, at the best threshold": (0.47, None, None, None),
    "Thin rows by expert's noisy-OR, at the best threshold": (0.43, None, None, None),
    "Pure noisy-OR from data": (0.38, None, None, None),
    "Pure expert's noisy-OR": (0.19, None, None, None),
}


def rerun(quick: bool) -> list[Section]:
    base = Compiled(document_from(read_network(reference_data() / "networks" / "hepar2.bif"), DISORDERS))
    drawn = CaseSet.of(base, sampled(base, 5 * RECORDS, 0.0, np.random.default_rng(2000)))
    # Each of the paper's patients had exactly one disorder.
    one_each = [row for row, labels in enumerate(drawn.truths.labels) if len(labels) == 1]
    cases = drawn.take(np.array(one_each[: 60 if quick else RECORDS]))
    options = Options(source=Source(kind="sampled"), versions=[], folds=2 if quick else 0)
    section = hepar.section(cases, options, lambda done, total: None)
    section.title = f"HEPAR II: {len(cases)} sampled records"
    header = ["", *(f"Recall@{k}" for k in hepar.WINDOWS)]
    paper = Table(title="Section 6", header=header, rows=[[name, *map(share, row)] for name, row in PAPER.items()])
    return [Section(title="HEPAR II: the paper", tables=[paper]), section]
