"""An ontology's terms, from the OBO flat file format, versions 1.0 to 1.4."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from engine import InputError, limits
from engine.messages import message as _

_STANZA = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
# A value ends at a comment, or at the modifiers in braces that may stand before one.
_PLAIN = re.compile(r"(?:\\.|[^\\!{]|\{(?!\s*[\w:/#.-]+\s*=))*+")
_QUOTED = re.compile(r'"((?:\\.|[^\\"])*+)"\s*+([^[!{]*+)')
_ESCAPE = re.compile(r"\\(.)")
_SPACES = "nWt"  # the escapes that do not stand for their own letter
_OLD_SYNONYMS = {f"{scope.lower()}_synonym": scope for scope in ("EXACT", "NARROW", "BROAD", "RELATED")}
_LISTS = {"is_a": "parents", "alt_id": "alternatives", "replaced_by": "replacements"}


class Synonym(NamedTuple):
    text: str
    scope: str  # EXACT, NARROW, BROAD or RELATED


@dataclass(slots=True)
class Term:
    id: str = ""
    name: str = ""
    definition: str = ""
    synonyms: list[Synonym] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    alternatives: list[str] = field(default_factory=list)
    replacements: list[str] = field(default_factory=list)
    obsolete: bool = False


class Ontology(NamedTuple):
    version: str  # its `data-version`, if it has one
    terms: dict[str, Term]  # those in use
    retired: dict[str, str]  # for an id that is out of use, the one term that took its place


def read_ontology(lines: Iterable[str], name: str) -> Ontology:
    header: dict[str, str] = {}
    terms: dict[str, Term] = {}
    stanza, term = "", Term()
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line[0] == "!":
            continue
        if line[0] == "[" and (opened := _STANZA.fullmatch(line)):
            stanza, term = opened[1], Term()
        elif not (pair := _TAG.fullmatch(line)):
            raise InputError(_("{}, line {:,} is not in the OBO format. Give HPO's file hp.obo.", name, number))
        elif not stanza:
            header[pair[1]] = _plain(pair[2])
        elif stanza == "Term" and pair[1] == "id":  # Stanzas with one id describe one term.
            term.id = _plain(pair[2])
            term = terms.setdefault(term.id, term)
            limits.check_limit(len(terms), limits.MAX_VARIABLES, name, "terms")
        elif stanza == "Term" and not _read_tag(term, pair[1], pair[2]):
            raise InputError(_("{}, line {:,} lacks a quotation mark. Download the file again.", name, number))
    if not terms:
        raise InputError(_("{} has no terms. Give HPO's file hp.obo.", name))
    current = {key: term for key, term in terms.items() if not term.obsolete}
    return Ontology(header.get("data-version", ""), current, _retired(terms, current))


def _read_tag(term: Term, tag: str, value: str) -> bool:
    """False if the value is malformed. Tags that we have no use for are passed over, as the format asks."""
    if tag == "name":
        term.name = _plain(value)
    elif tag in _LISTS:
        getattr(term, _LISTS[tag]).append(_plain(value))
    elif tag == "is_obsolete":
        term.obsolete = _plain(value) == "true"
    elif tag in ("def", "synonym") or tag in _OLD_SYNONYMS:
        if not (quoted := _QUOTED.match(value)):
            return False
        text, words = _unescaped(quoted[1]), quoted[2].split()
        if tag == "def":
            term.definition = text
        elif text and "obsolete_synonym" not in words:
            term.synonyms.append(Synonym(text, _OLD_SYNONYMS.get(tag) or next(iter(words), "RELATED")))
    return True


def _plain(value: str) -> str:
    match = _PLAIN.match(value)
    return _unescaped(match[0] if match else "")


def _unescaped(text: str) -> str:
    """On one line."""
    return " ".join(_ESCAPE.sub(lambda escape: " " if escape[1] in _SPACES else escape[1], text).split())


def _retired(terms: dict[str, Term], current: dict[str, Term]) -> dict[str, str]:
    """A term that was split in several, or only has others to `consider`, has no successor."""
    successors = {old: term.id for term in terms.values() for old in term.alternatives}
    successors |= {key: term.replacements[0] for key, term in terms.items() if len(term.replacements) == 1}
    retired = {}
    for old, new in successors.items():
        for _step in range(limits.MAX_NESTING):  # A successor may have been retired in turn.
            if new not in current:
                new = successors.get(new, new)
        if new in current and old not in current:
            retired[old] = new
    return retired
