"""Finding HPO's two files, and reading them as one base."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from engine import InputError
from engine.messages import message as _
from knowledge.core.tabular.reading import extension_of, lines_of
from knowledge.files.bundles import Members
from knowledge.files.hpo.base import document_of
from knowledge.files.hpo.hpoa import read_annotations
from knowledge.files.hpo.obo import read_ontology
from knowledge.files.sheets.reading import Read

ANNOTATIONS, ONTOLOGY = HPO_EXTENSIONS = (".hpoa", ".obo")


class Named(NamedTuple):
    file: BinaryIO
    name: str


def is_hpo(names: Iterable[str]) -> bool:
    """Whether any of these files is one of HPO's."""
    return any(_kind(name) in HPO_EXTENSIONS for name in names)


def read_hpo_file(
    annotations: Named, ontology: str | Path | None, only: Sequence[str] = (), encoding: str = ""
) -> Read:
    """With the ontology at a path."""
    if ontology is None:
        return _read(annotations, None, only, encoding)
    with Path(ontology).open("rb") as file:
        return _read(annotations, Named(file, Path(ontology).name), only, encoding)


def _read(annotations: Named, ontology: Named | None, only: Sequence[str] = (), encoding: str = "") -> Read:
    """Either file may be gzipped. `only` names the catalogues whose diseases are wanted, such as OMIM."""
    if _kind(annotations.name) == ONTOLOGY:
        problem = _("{} holds terms, and no diseases. ", annotations.name)
        raise InputError(problem + _("Import phenotype.hpoa with it as the --ontology, or upload both files together."))
    if ontology is None:
        problem = _("{} needs the ontology of its release, hp.obo, which names its terms. ", annotations.name)
        raise InputError(problem + _("Add --ontology hp.obo, or upload both files together."))
    terms = read_ontology(lines_of(*ontology, encoding), ontology.name)
    diseases = read_annotations(lines_of(*annotations, encoding), annotations.name)
    return Read(*document_of(diseases, terms, [only] if isinstance(only, str) else only), [])


def read_hpo_members(members: Members, name: str, only: Sequence[str] = (), encoding: str = "") -> Read:
    """From a folder or a zip."""
    found = [[member for member in members if _kind(member) == kind] for kind in HPO_EXTENSIONS]
    if any(len(own) > 1 for own in found):
        raise InputError(_("{} holds more than one .hpoa or .obo file. Keep phenotype.hpoa and hp.obo.", name))
    files = [Named(io.BytesIO(members[own[0]]()), own[0]) for own in found if own]
    return _read(files[0], files[1] if files[1:] else None, only, encoding)


def _kind(name: str) -> str:
    return extension_of(name.lower().removesuffix(".gz"))
