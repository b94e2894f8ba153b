"""GA4GH phenopackets in JSON, versions 1 and 2, as a table of cases: one patient, a family, a cohort, or a list."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic.alias_generators import to_camel

from engine import InputError, limits
from engine.formats import whole_text
from engine.messages import message as _
from knowledge.core.document import NO
from knowledge.core.tabular.sheet import MAX_PROBLEMS, Row, Sheet, cleaned
from knowledge.core.term_ids import compact_id

MAX_TERMS = 1000  # of one patient
# Of a family, of a cohort, and of the interpretation that version 1 puts round either a patient or a family.
_GROUP_FIELDS = ("proband", "relatives", "members", "phenopacket", "family")
_OWN_FIELDS = {"subject", "phenotypicFeatures", "phenotypic_features", "metaData", "meta_data"}


class _Message(BaseModel):
    """As protocol buffers read JSON: a field has two spellings, and null is its default. Others are passed over."""

    # Stripping also refuses half of a character, which JSON can write and no file or database can hold.
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return {name: own for name, own in fields.items() if own is not None} if isinstance(fields, dict) else fields


class OntologyClass(_Message):
    id: str = Field(pattern=r"^[\w.-]{1,40}:[\w.-]{1,60}$")

    @field_validator("id", mode="before")
    @classmethod
    def _compact(cls, given: Any) -> Any:
        return compact_id(given) if isinstance(given, str) else given


class Feature(_Message):
    type: OntologyClass
    excluded: bool = Field(False, validation_alias=AliasChoices("excluded", "negated"))  # version 1 has the second


class Disease(_Message):
    term: OntologyClass
    excluded: bool = False


class Diagnosis(_Message):
    disease: OntologyClass | None = None


class Interpretation(_Message):
    progress_status: str = ""
    diagnosis: Diagnosis = Diagnosis()


class Time(_Message):
    timestamp: str = ""


class Subject(_Message):
    id: str = ""
    time_at_last_encounter: Time = Time()


class MetaData(_Message):
    created: str = ""


class Phenopacket(_Message):
    id: str = ""
    subject: Subject = Subject()
    phenotypic_features: list[Feature] = Field([], max_length=MAX_TERMS)
    diseases: list[Disease] = []
    interpretations: list[Interpretation] = []
    meta_data: MetaData = MetaData()

    def terms(self) -> tuple[dict[str, bool], list[str]]:
        """Whether each is present, and remarks. One that is both, as at two ages, is present."""
        present, excluded = (
            [each.type.id for each in self.phenotypic_features if each.excluded is wanted] for wanted in (False, True)
        )
        both = sorted(set(present) & set(excluded))
        remarks = [_("{} is both present and excluded. It was read as present.", term) for term in both]
        return dict.fromkeys(present, True) | {term: False for term in excluded if term not in both}, remarks

    def diagnoses(self) -> list[str]:
        """Those of its solved interpretations, or else its diseases."""
        solved = [each.diagnosis.disease for each in self.interpretations if each.progress_status == "SOLVED"]
        found = [each for each in solved if each] or [each.term for each in self.diseases if not each.excluded]
        return list(dict.fromkeys(each.id for each in found))


def read_phenopackets(file: BinaryIO, name: str, encoding: str | None = None) -> list[Phenopacket]:
    """Empty if it is JSON of another kind."""
    limits.check_size(file, limits.MAX_DOCUMENT_BYTES, name)
    text = whole_text(file, name, encoding)
    limits.check_limit(text.count("{") + text.count("["), limits.MAX_TOKENS, name, "parts")
    try:
        found = list(_packets_in(json.loads(text)))
    except json.JSONDecodeError as error:
        problem = _("{}, line {:,} is not valid JSON ({}). ", name, error.lineno, error.msg)
        raise InputError(problem + _("Export the file again.")) from None
    except (RecursionError, ValueError):
        raise InputError(_("{} is nested too deeply, or holds too long a number. Export it again.", name)) from None
    places = [name] if len(found) == 1 else [_("{}, patient {:,}", name, n + 1) for n in range(len(found))]
    return [_checked(fields, place) for fields, place in zip(found, places, strict=True)]


def _packets_in(content: Any) -> Iterator[Any]:
    """Beside one phenopacket, all else in a list must be one too, so that no patient is dropped in silence."""
    if isinstance(content, list):
        found = [list(_packets_in(each)) for each in content]
        if any(found):
            yield from (packet for each, own in zip(content, found, strict=True) for packet in own or [each])
    elif isinstance(content, dict) and (parts := [content[part] for part in _GROUP_FIELDS if content.get(part)]):
        yield from _packets_in(parts)
    elif isinstance(content, dict) and not _OWN_FIELDS.isdisjoint(content):
        yield content


def _checked(fields: Any, place: str) -> Phenopacket:
    try:
        return Phenopacket.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
    path = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
    cause = _("this is not an id, such as HP:0001250") if "pattern" in first["type"] else first["msg"]
    raise InputError(_("{} is not a valid phenopacket, at {}: {}. Correct it there.", place, path, cause))


def not_a_phenopacket(name: str) -> InputError:
    return InputError(_("{} is JSON, but no phenopacket: it has no “phenotypicFeatures”. Give another file.", name))


def folder_as_one(folder: Path, encoding: str | None = None) -> bytes:
    """The .json files in and below a folder, in the order of their names, as one file."""
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() == ".json" and path.is_file()]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if not paths:
        raise InputError(_("The folder {} holds no phenopackets (.json). Give a table of cases instead.", folder))
    limits.check_limit(len(paths), limits.MAX_ARCHIVE_MEMBERS, folder.name, "files in it")
    packets: list[Any] = []
    for path in paths:
        with path.open("rb") as file:
            if not (own := read_phenopackets(file, name := path.relative_to(folder).as_posix(), encoding)):
                raise not_a_phenopacket(name)
        for number, packet in enumerate(own, 1):
            packet.id = packet.id or (path.stem if len(own) == 1 else f"{path.stem}-{number}")
            packets.append({"subject": {}} | packet.model_dump(exclude_defaults=True))
    return json.dumps(packets, indent=0).encode()


def sheet_of(packets: Sequence[Phenopacket], name: str, *, dated: bool = False) -> Sheet:
    """A row for each patient. If `dated`, with the day of the last encounter, or else of the file's making."""
    remarked, rows = [], []
    for number, packet in enumerate(packets, 1):
        terms, remarks = packet.terms()
        remarked += [(number, remark) for remark in remarks]
        row = {
            "id": cleaned(packet.id or packet.subject.id) or str(number),
            "disease": "|".join(packet.diagnoses()),
            "findings": "; ".join(term if present else f"{term}={NO}" for term, present in terms.items()),
        }
        day = (packet.subject.time_at_last_encounter.timestamp or packet.meta_data.created).partition("T")[0]
        rows.append(row | {"date": cleaned(day)})
    header = ["id", *["date"] * dated, *["disease"] * any(row["disease"] for row in rows), "findings"]
    cells = (Row(number, [row[column] for column in header]) for number, row in enumerate(rows, 1))
    sheet = Sheet(name, header, cells, 0, list(range(len(header))))
    # What is said of surveillance records is stored and shown to others, so it names no patient.
    sheet.patients = () if dated else [row["id"] for row in rows]
    sheet.notices += [_("{}: {}", sheet.place(number), remark) for number, remark in remarked[:MAX_PROBLEMS]]
    if dated and not all(packet.subject.time_at_last_encounter.timestamp for packet in packets):
        sheet.notices.append(_("A phenopacket without a date of the last encounter is dated by when it was created."))
    return sheet
