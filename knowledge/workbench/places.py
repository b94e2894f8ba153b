"""Where a picture can go (a diagnosis, a value, a question, the cover), and which of those a file name means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import quote, unquote

from engine import InputError
from engine.messages import message as _
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Excerpt, Picture, State, Variable
from knowledge.core.measurements import offered
from knowledge.core.names import fold

COVER = "cover"


@dataclass(slots=True)
class Place:
    variable: str
    state: str  # none for a question; neither for the cover
    name: str
    pictures: list[Picture]  # the document's own list, so that changing it changes the document
    lacking: bool  # the interview would be better with a picture here, and has none
    file_names: list[list[str]]  # what a file for it may be called: sure names first, then doubtful ones

    @property
    def key(self) -> str:
        return f"{quote(self.variable, safe='')}/{quote(self.state, safe='')}"


def owner_of(key: str) -> str:
    """The variable of the place with this key."""
    return unquote(key.partition("/")[0])


def places_in(document: Excerpt) -> list[Place]:
    cover = document.settings.pictures
    places = [Place("", "", _("Cover"), cover, not cover, [[COVER]])]
    states = {(v.key, state.key): state for v in document.with_role("diagnosis") for state in v.states}
    for each in diagnoses_of(document):
        pictures = each.pictures or states[each.variable, each.state].pictures
        names = [[each.key, each.name], each.synonyms]
        places.append(Place(each.variable, each.state, each.name, pictures, not pictures, names))
    return places + [place for variable in document.variables if variable.askable for place in _of_finding(variable)]


def _names(named: Variable | State) -> list[str]:
    return [named.key, named.name, *named.synonyms]


def _of_finding(finding: Variable) -> Iterator[Place]:
    """A file named for a yes/no finding shows it present. One named for any other finding goes with its question."""
    own, present = _names(finding), finding.present
    if finding.pictures or not present:
        yield Place(finding.key, "", finding.name, finding.pictures, False, [[] if present else own])
    for state in offered(finding):
        wanted = finding.role == "finding" and not finding.numeric and present in (None, state)
        names = [f"{name} {value}" for name in own for value in _names(state)]
        names += own if state is present else []
        lacking = wanted and not state.pictures and not finding.pictures
        doubtful = [] if present else _names(state)
        yield Place(finding.key, state.key, f"{finding.name}: {state.name}", state.pictures, lacking, [names, doubtful])


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+|[<>+]", fold(name)))


class FileNames:
    """Finds the place that a name such as `Blue mould 2.jpg` or `texture-soft (1).HEIC` means, if it means one only."""

    def __init__(self, places: Iterable[Place]) -> None:
        self.tiers: list[dict[tuple[str, ...], list[Place]]] = [defaultdict(list), defaultdict(list)]
        for place in places:
            for tier, names in zip(self.tiers, place.file_names, strict=False):
                for words in {_words(name) for name in names}:
                    tier[words].append(place)

    def find(self, path: str) -> Place | None:
        """A file's own name comes before those of its folders: `texture/soft.jpg`, `Blue mould/IMG_0042.jpg`."""
        file = PurePath(path)
        parts = [*file.parent.parts, file.stem]
        names = (" ".join(parts[max(end - length, 0) : end]) for end in range(len(parts), 0, -1) for length in (2, 1))
        return next(filter(None, map(self._named, names)), None)

    def _named(self, stem: str) -> Place | None:
        for words in (_words(stem), _words(re.sub(r"(?<=[^\W\d_])(?=\d+$)", " ", stem))):
            while words and not (len(words) == 1 and words[0].isdecimal()):
                if found := next((tier[words] for tier in self.tiers if words in tier), None):
                    return found[0] if len(found) == 1 else None
                words = words[:-1] if words[-1].isdecimal() or words[-1] == "copy" else ()
        return None


def place_at(document: Excerpt, key: str) -> Place:
    if place := next((each for each in places_in(document) if each.key == key), None):
        return place
    raise InputError(_("That place for a picture is no longer in the draft. Reload the page."))


def attach(place: Place, picture: Picture) -> None:
    if all(each.digest != picture.digest for each in place.pictures):
        place.pictures.append(picture)
