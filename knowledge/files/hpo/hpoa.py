"""HPO's annotations of diseases, from `phenotype.hpoa`: a tab-separated row for each disease, term and source."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from engine import InputError, limits
from engine.messages import message as _

# The middles of the ranges that the ontology gives its terms for frequency, from obligate to excluded
FREQUENCY_TERMS = {
    "HP:0040280": 1.0,
    "HP:0040281": 0.895,
    "HP:0040282": 0.545,
    "HP:0040283": 0.17,
    "HP:0040284": 0.025,
    "HP:0040285": 0.0,
}
# Without case or underscores, since `database_id` was once `#DatabaseID`.
COLUMNS = ("databaseid", "diseasename", "qualifier", "hpoid", "reference", "frequency", "aspect")

_COUNT = re.compile(r"(\d{1,9}) ?(?:/|of) ?(\d{1,9})")
_PERCENTAGE = re.compile(r"(\d{1,3}(?:\.\d+)?) ?%?(?: ?- ?(\d{1,3}(?:\.\d+)?))? ?%")
_DISEASE = re.compile(r"[A-Za-z]+:\w+")
_PAPER = re.compile(r"PMID:\d+")


class Frequency(NamedTuple):
    """A count of patients, or a share, or neither where the row gives none."""

    seen: int = 0
    examined: int = 0
    share: float | None = None


@dataclass(slots=True)
class Disease:
    names: Counter[str] = field(default_factory=Counter)
    papers: set[str] = field(default_factory=set)
    phenotypes: list[tuple[str, Frequency]] = field(default_factory=list)  # by term, which may come several times
    others: dict[str, None] = field(default_factory=dict)  # terms for its inheritance, onset and course


class Annotations(NamedTuple):
    version: str
    ontology_version: str  # of the ontology that they were made with
    diseases: dict[str, Disease]


def read_annotations(lines: Iterable[str], name: str) -> Annotations:
    about: dict[str, str] = {}
    diseases: dict[str, Disease] = {}
    for number, (key, label, qualifier, term, reference, frequency, aspect) in _rows(lines, name, about):
        if not (disease := diseases.get(key)):
            if not _DISEASE.fullmatch(key):
                problem = _("{}, line {:,}: “{}” is not a disease's id, such as OMIM:154700.", name, number, key[:80])
                raise InputError(problem + _(" Correct the line, or download the file again."))
            disease = diseases[key] = Disease()
            limits.check_limit(len(diseases), limits.MAX_STATES, name, "diseases")
        if qualifier.upper() not in ("", "NOT"):
            problem = _("{}, line {:,}: the qualifier “{}” is not known. ", name, number, qualifier[:80])
            raise InputError(problem + _("Write NOT, or leave it empty."))
        disease.names[label] += 1
        disease.papers.update(_PAPER.findall(reference))
        if (often := Frequency(share=0.0) if qualifier.upper() == "NOT" else _frequency(frequency)) is None:
            problem = _(
                "{}, line {:,}: “{}” is not a frequency, such as 7/13, 22% or HP:0040282.", name, number, frequency
            )
            raise InputError(problem + _(" A spreadsheet turns counts into dates: use the file as HPO publishes it."))
        if aspect.upper() in ("P", ""):
            disease.phenotypes.append((term, often))
        elif often.share != 0 and (often.seen or not often.examined):
            disease.others[term] = None
    if not diseases:
        raise InputError(_("{} has no annotations. Give HPO's file phenotype.hpoa.", name))
    return Annotations(about.get("version") or about.get("date", ""), about.get("hpo-version", ""), diseases)


def _rows(lines: Iterable[str], name: str, about: dict[str, str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and its cells under `COLUMNS`. The comments above the header go into `about`."""
    wanted = None
    for number, line in enumerate(lines, 1):
        limits.check_limit(number, limits.MAX_BASE_ROWS, name, "rows")
        cells = _cells(line)
        if (wanted and cells[0].startswith("#")) or not line.strip():
            continue
        if wanted:
            try:
                yield number, [cell.strip() for cell in wanted(cells)]
            except IndexError:
                raise InputError(
                    _("{}, line {:,} has too few columns. Download the file again.", name, number)
                ) from None
        elif set(header := [re.sub("[^a-z]", "", cell.lower()) for cell in cells]) >= set(COLUMNS):
            wanted = itemgetter(*map(header.index, COLUMNS))
        elif cells[0].startswith("#"):
            setting, _colon, value = cells[0].lstrip("# ").partition(":")
            about[setting.lower()] = value.strip()
        else:
            problem = _("{}, line {:,} should name the columns database_id, disease_name and so on, ", name, number)
            raise InputError(problem + _("with tabs between them. Give HPO's file phenotype.hpoa."))


def _cells(line: str) -> list[str]:
    """The format has no quoting, but programs that save the file again add some."""
    cells = line.rstrip("\n").split("\t")
    quoted = '"' in line and any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return next(csv.reader([line], delimiter="\t")) if quoted and len(line) < csv.field_size_limit() else cells


@lru_cache(10_000)
def _frequency(text: str) -> Frequency | None:
    if not text or text in FREQUENCY_TERMS:
        return Frequency(share=FREQUENCY_TERMS.get(text))
    if count := _COUNT.fullmatch(text):
        return Frequency(int(count[1]), int(count[2])) if int(count[1]) <= int(count[2]) else None
    if percentage := _PERCENTAGE.fullmatch(text):
        low, high = float(percentage[1]), float(percentage[2] or percentage[1])
        return Frequency(share=(low + high) / 200) if low <= high <= 100 else None
    return None
