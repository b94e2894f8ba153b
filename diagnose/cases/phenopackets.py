"""A case as a GA4GH phenopacket, version 2, and a phenopacket as a session's answers."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, BinaryIO

from diagnose.core.trail import Action
from diagnose.entering import answer_actions
from engine import InputError
from engine.messages import message as _
from knowledge.core.caseset import causes_or_none
from knowledge.core.compiled import Compiled
from knowledge.core.ontology import term_prefixes, usable_answers
from knowledge.core.tabular.phenopackets import not_a_phenopacket, read_phenopackets
from knowledge.core.term_ids import prefix_of

Json = dict[str, Any]

SCHEMA_VERSION = "2.0"
_OBO = "http://purl.obolibrary.org/obo/"
# The name, the address and the start of each term's address. Any other prefix is taken to be an OBO ontology's.
_RESOURCES = {
    "HP": ("Human Phenotype Ontology", f"{_OBO}hp.owl", f"{_OBO}HP_"),
    "OMIM": ("Online Mendelian Inheritance in Man", "https://www.omim.org", "https://www.omim.org/entry/"),
    "ORPHA": ("Orphanet", "https://www.orpha.net", "http://www.orpha.net/ORDO/Orphanet_"),
    "DECIPHER": ("DECIPHER", "https://www.deciphergenomics.org", "https://www.deciphergenomics.org/syndrome/"),
}


def takes_phenopackets(base: Compiled) -> bool:
    return "HP" in term_prefixes(base.plain)


def phenopacket_actions(base: Compiled, file: BinaryIO, name: str) -> tuple[list[Action], list[str]]:
    """Its terms as answers, and a remark on each that was left out. Its diagnosis is not read."""
    if not (packets := read_phenopackets(file, name)):
        raise not_a_phenopacket(name)
    if len(packets) > 1:
        raise InputError(_("{} holds {:,} patients, and a case is one. Give one phenopacket.", name, len(packets)))
    terms, remarks = packets[0].terms()
    unknown = [term for term in terms if not base.names.has_finding(term)]
    remarks += [_("These are not terms of this base, and were left out: {}.", ", ".join(unknown))] * bool(unknown)
    answers, overruled = usable_answers(base, {term: terms[term] for term in terms if term not in unknown})
    if not answers:
        raise InputError(_("{} has no phenotypic feature that this base knows. Give another file.", name))
    return answer_actions(base, answers), remarks + overruled


def phenopacket_of(
    base: Compiled, code: str, answers: Mapping[str, Sequence[str]], confirmed: str, updated: datetime
) -> Json:
    """Only what has an ontology's id can be written. The disease is the `confirmed` one, and never a guess."""
    base, features = base.plain, []
    for key, values in answers.items():
        if prefix_of(key) and (finding := base.findings[key]).present and len(values) == 1:
            excluded = {"excluded": True} if finding.state(values[0]).normal else {}
            features.append({"type": {"id": key, "label": finding.name}} | excluded)
    named = [base.diagnoses[cause[0]] for cause in causes_or_none(base, confirmed) or () if len(cause) == 1]
    diseases = [{"id": each.key, "label": each.name} for each in named if prefix_of(each.key)]
    terms: list[Any] = [*(feature["type"] for feature in features), *diseases]
    prefixes = dict.fromkeys(["HP", *(prefix_of(term["id"]) for term in terms)])
    packet = {
        "id": code,
        "subject": {"id": code},
        "phenotypicFeatures": features,
        "diseases": [{"term": disease} for disease in diseases],
        "metaData": {
            "created": updated.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "createdBy": "Telltale",
            "resources": [_resource(prefix, base.settings.release or "unknown") for prefix in prefixes],
            "phenopacketSchemaVersion": SCHEMA_VERSION,
        },
    }
    return {field: content for field, content in packet.items() if content}


def _resource(prefix: str, release: str) -> Json:
    name, url, start = _RESOURCES.get(prefix, (prefix, f"{_OBO}{prefix.lower()}.owl", f"{_OBO}{prefix}_"))
    fields = {"id": prefix.lower(), "name": name, "url": url, "version": release}
    return fields | {"namespacePrefix": prefix, "iriPrefix": start}
