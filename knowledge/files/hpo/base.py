"""From HPO's annotations and its ontology to a base of profiles."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from engine import InputError
from engine.messages import message as _
from engine.model import Hierarchy
from knowledge.core.document import DIAGNOSIS, Cell, Document, Settings, State, Table, Variable, yes_no_states
from knowledge.core.names import fold
from knowledge.files.hpo.hpoa import Annotations, Disease, Frequency
from knowledge.files.hpo.obo import Ontology, Term

PHENOTYPIC_ABNORMALITY = "HP:0000118"
UNSTATED = 0.5  # the frequency of an annotation that gives none
# Papers report the signs that they happened to see, so a small count overstates how often the next patient has one.
# Each count is pooled with so many patients, of whom so many had the sign: 1/1 becomes 38%, and 20/20 becomes 89%.
PRIOR_EXAMINED, PRIOR_SEEN = 3, 0.5
ENOUGH_TO_DENY = 5  # patients, none of whom had a sign; fewer say nothing
# Other catalogues mostly describe OMIM's diseases again, or groups of them, and patients' diagnoses are coded in OMIM.
BESIDE_OMIM = 0.2
LEAST_GAIN = 0.2  # bits; among so many terms one always promises the usual 0.02, and an interview would never end
MOST_UNKNOWN = 0.1  # of the annotations; if more name unknown terms, the two files do not belong together

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OMIM_NUMBER = re.compile(r"^[#%*+^]?\d{6} ")  # before a name, in older releases


def document_of(annotations: Annotations, ontology: Ontology, only: Sequence[str]) -> tuple[Document, list[str]]:
    """The base, and notices on what was left out. `only` names the catalogues whose diseases are wanted, if not all."""
    diseases, terms = _chosen(annotations.diseases, only), _phenotypic(ontology)
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)  # by term, then disease
    unknown, signs = Counter[str](), Counter[str]()
    for key, disease in diseases.items():
        rows = defaultdict(list)
        for written, frequency in disease.phenotypes:
            if (term := ontology.retired.get(written, written)) in terms:
                rows[term].append(frequency)
            else:
                unknown[written] += 1
        for term, frequencies in rows.items():
            if (share := pooled(frequencies)) is not None:
                cells[term][key] = sys.intern(f"{share * 100:.3g}%")
                signs[key] += share > 0
    notices = _mismatches(annotations, ontology, unknown, sum(len(each.phenotypes) for each in diseases.values()))
    priors = [_prior(key, disease, signs[key]) for key, disease in diseases.items()]
    diagnosis = Variable(key=DIAGNOSIS, role="diagnosis", states=_states(diseases, ontology))
    diagnosis.table.cells[""] = priors
    variables = [diagnosis, *_findings(terms, ontology, cells)]
    return Document(settings=_settings(annotations, ontology, diseases), variables=variables), notices


def pooled(rows: Sequence[Frequency]) -> float | None:
    """One frequency from the rows of a pair, or None if they say nothing.

    Counts come before stated shares, and any report of the sign before a denial.
    """
    seen, examined = sum(row.seen for row in rows), sum(row.examined for row in rows)
    if seen:
        return (seen + PRIOR_SEEN) / (examined + PRIOR_EXAMINED)
    if shares := [row.share for row in rows if row.share]:
        return fmean(shares)
    if Frequency() in rows:
        return UNSTATED
    return 0.0 if examined >= ENOUGH_TO_DENY or any(row.share == 0 for row in rows) else None


def catalogue_of(key: str) -> str:
    prefix = key.partition(":")[0].upper()
    return {"MIM": "OMIM", "ORPHANET": "ORPHA"}.get(prefix, prefix)


def _chosen(diseases: dict[str, Disease], only: Sequence[str]) -> dict[str, Disease]:
    wanted, held = {catalogue_of(name.strip()) for name in only}, sorted(set(map(catalogue_of, diseases)))
    if missing := sorted(wanted.difference(held)):
        raise InputError(_("No disease's id starts with “{}”. Choose from: {}.", missing[0][:80], ", ".join(held)))
    return {key: disease for key, disease in diseases.items() if not wanted or catalogue_of(key) in wanted}


def _phenotypic(ontology: Ontology) -> dict[str, Term]:
    """The abnormalities, as against modes of inheritance, frequencies and the like."""
    for term in ontology.terms.values():
        term.parents = list(dict.fromkeys(ontology.retired.get(parent, parent) for parent in term.parents))
    if PHENOTYPIC_ABNORMALITY not in ontology.terms:
        return ontology.terms
    below = Hierarchy({key: term.parents for key, term in ontology.terms.items()}).below(PHENOTYPIC_ABNORMALITY)
    return {key: term for key, term in ontology.terms.items() if key in below or key == PHENOTYPIC_ABNORMALITY}


def _findings(terms: dict[str, Term], ontology: Ontology, cells: dict[str, dict[str, Cell]]) -> list[Variable]:
    retired = defaultdict(list)
    for old, new in ontology.retired.items():
        retired[new].append(old)
    claims = Counter(name for t in terms.values() for name in {fold(t.name), *(fold(s.text) for s in t.synonyms)})
    return [
        Variable(
            key=key,
            label=term.name,
            help=term.definition,
            synonyms=[*_synonyms(term, claims), *retired.get(key, ())],
            is_a=[parent for parent in term.parents if parent in terms],
            states=yes_no_states(),
            parents=[DIAGNOSIS],
            table=Table(kind="sparse", cells=cells.pop(key, {})),
        )
        for key, term in terms.items()
    ]


def _synonyms(term: Term, claims: Counter[str]) -> list[str]:
    """A synonym that is not exact is kept only if no other term goes by it."""
    kept = {fold(text): text for text, scope in term.synonyms if scope == "EXACT" or claims[fold(text)] == 1}
    return [text for folded, text in kept.items() if folded != fold(term.name)]


def _states(diseases: dict[str, Disease], ontology: Ontology) -> list[State]:
    """Diseases of one name are told apart by their ids."""
    names = {key: _names(disease) or [key] for key, disease in diseases.items()}
    bearers, states = Counter(fold(own[0]) for own in names.values()), []
    for key, (name, *others) in names.items():
        course = (ontology.terms.get(ontology.retired.get(term, term)) for term in diseases[key].others)
        described = " ".join(f"{term.name}." for term in course if term)
        label, synonyms = (name, others) if bearers[fold(name)] == 1 else (f"{name} ({key})", [name, *others])
        states.append(State(key=key, label=label, synonyms=synonyms, help=described))
    return states


def _names(disease: Disease) -> list[str]:
    """The commonest first."""
    written = (part for name, _rows in disease.names.most_common() for part in _OMIM_NUMBER.sub("", name).split(";;"))
    names: dict[str, str] = {}
    for name in filter(str.strip, written):
        names.setdefault(fold(name), " ".join(name.split()))
    return list(names.values())


def _prior(key: str, disease: Disease, signs: int) -> float:
    """The files give no prevalence. But commoner diseases have more papers cited, and more signs recorded."""
    weight = math.sqrt((1 + len(disease.papers)) * (1 + signs))
    return round(weight * (1 if catalogue_of(key) == "OMIM" else BESIDE_OMIM), 3)


def _mismatches(annotations: Annotations, ontology: Ontology, unknown: Counter[str], rows: int) -> list[str]:
    wanted, given = _release(annotations.ontology_version), _release(ontology.version)
    notices, remedy = [], _("Use the two files of one release.")
    if wanted and given and wanted != given:
        notices.append(_("The annotations were made with the ontology of {}, and this one is of {}. ", wanted, given))
        notices[0] += remedy
    if unknown:
        problem = _(
            "Of {:,} annotations, {:,} name terms that are not among the ontology's abnormalities, such as {}. ",
            *(rows, unknown.total(), ", ".join(term[:20] for term in list(unknown)[:5])),
        )
        if unknown.total() > max(MOST_UNKNOWN * rows, 1) or unknown.total() == rows:
            raise InputError(problem + remedy)
        notices.append(problem + _("They were left out."))
    return notices


def _release(version: str) -> str:
    return date[0] if (date := _DATE.search(version)) else ""


def _settings(annotations: Annotations, ontology: Ontology, diseases: Collection[str]) -> Settings:
    release = _release(ontology.version) or _release(annotations.ontology_version) or "unknown"
    catalogues = ", ".join(sorted(set(map(catalogue_of, diseases))))
    return Settings(
        name="Rare diseases",
        description=f"{len(diseases):,} diseases from {catalogues}, as the Human Phenotype Ontology describes them.",
        subject="patient",
        notice="A ranking of candidates for a specialist to weigh, and no diagnosis. Not for clinical use.",
        credit=f"Uses the Human Phenotype Ontology, release {release}, and its annotations of "
        f"{_release(annotations.version) or release}, by the Human Phenotype Ontology Consortium: https://hpo.jax.org",
        slip=0,  # The model of profiles allows for stray terms itself.
        profiles=True,
        release=release,
        missing="unknown",  # or surveillance would read each of the thousands of unlisted terms as absent
        opening=True,
        least_gain=LEAST_GAIN,
    )
