"""The model-written miniature of HPO in tiny/, and phenopackets for it."""

import json
from pathlib import Path

from knowledge.files.loading import read_path

TINY = Path(__file__).parent / "tiny"
NERVOUS, SEIZURE, FOCAL, ABSENCE, ATAXIA = "HP:0000707", "HP:0001250", "HP:0007359", "HP:0002121", "HP:0001251"
EYE, CATARACT, NYSTAGMUS, SHORT = "HP:0000478", "HP:0000518", "HP:0000639", "HP:0004322"
EPILEPSY, ATAXIC, CLOUDED, ORPHAN = "OMIM:900001", "OMIM:900002", "OMIM:900003", "ORPHA:900004"
NEWER = "HP:0099999"


def imported(path=TINY / "phenotype.hpoa", ontology=TINY / "hp.obo", **options):
    return read_path(path, ontology=ontology, keep=None, **options)


def packet(*present, excluded=(), **fields):
    features = [{"type": {"id": term}} for term in present]
    features += [{"type": {"id": term}, "excluded": True} for term in excluded]
    return {"id": "p1", "phenotypicFeatures": features} | fields


def saved(folder, content, name="patient.json"):
    (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder / name
