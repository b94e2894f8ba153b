"""Which of a disease's annotations a reported term meets, for explaining its weight."""

from typing import Literal, NamedTuple

from engine.inference.profiles.weights import Profiles
from engine.lazy import cached_property

WORTH_NAMING = 0.5  # what a match through a shared ancestor or a look-alike must add to a ratio

Relation = Literal["same", "narrower", "broader", "related", "lookalike", "denied", "none"]


class TermMatch(NamedTuple):
    relation: Relation  # of the annotation to the term
    annotation: str = ""  # a finding
    frequency: float = 0.0  # of that annotation
    through: str = ""  # the ancestor that related terms share, or the look-alike that has the term


class ProfileMatcher:
    """For one disease, by the name of its state."""

    def __init__(self, profiles: Profiles, state: str) -> None:
        layout = profiles.layout
        self._profiles, self._names, self._diseases = profiles, layout.findings, layout.network[layout.diagnoses[0]]
        self._disease = self._diseases.index[state]
        own = profiles.by_disease[[self._disease]]
        self._annotated: dict[int, float] = dict(zip(own.indices.tolist(), own.data.tolist(), strict=True))
        self._denied = set(profiles.denials[:, [self._disease]].nonzero()[0].tolist())

    def lists(self, finding: str) -> bool:
        """Whether the disease has this term, or a narrower one."""
        return self._profiles.layout.position[finding] in self._covered

    @cached_property
    def _covered(self) -> set[int]:
        return set().union(*map(self._lineage, self._annotated))

    def match(self, finding: str, *, present: bool = True) -> TermMatch:
        """An excluded term meets only the annotations that it denies or agrees with."""
        term = self._profiles.layout.position[finding]
        if denied := self._denied.intersection(self._lineage(term)):
            return TermMatch("denied", self._names[min(denied)])
        if term in self._annotated:
            return self._listed("same", term)
        if (below := self._commonest_under(term)) is not None:
            return self._listed("narrower", below)
        return self._distant(term) if present else TermMatch("none")

    def _distant(self, term: int) -> TermMatch:
        profiles, blur = self._profiles, self._profiles.blur[[term]]
        support = profiles.support[blur.indices].toarray() * blur.data[:, None]
        added = dict(zip(blur.indices.tolist(), support[:, self._disease].tolist(), strict=True))
        best = max(added, key=added.__getitem__)
        lent = (profiles.borrowing[[self._disease]].toarray() * profiles.raised[[term]].sign().toarray()).ravel()
        lent *= support.sum(axis=0)
        if best not in self._annotated and added[best] >= max(WORTH_NAMING, lent.sum()):
            below = self._commonest_under(best)
            assert below is not None
            return self._listed("related", below)._replace(through=self._names[best])
        if broader := [each for each in added if each in self._annotated]:
            return self._listed("broader", max(broader, key=added.__getitem__))
        if lent.sum() >= WORTH_NAMING:
            return TermMatch("lookalike", through=self._diseases.states[lent.argmax()])
        return TermMatch("none")

    def _listed(self, relation: Relation, term: int) -> TermMatch:
        return TermMatch(relation, self._names[term], self._annotated[term])

    def _commonest_under(self, term: int) -> int | None:
        below = (each for each in self._annotated if term in self._lineage(each))
        return max(below, key=self._annotated.__getitem__, default=None)

    def _lineage(self, term: int) -> list[int]:
        ancestry = self._profiles.annotations.ancestry
        return list(ancestry.indices[ancestry.indptr[term] : ancestry.indptr[term + 1]].tolist())
