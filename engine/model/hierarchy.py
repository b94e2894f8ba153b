"""An "is a" hierarchy, of findings or of diagnoses: a directed acyclic graph in which each may have several parents."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import scipy

from engine.lazy import cached_property
from engine.model.network import topological_order

T = TypeVar("T", bound=Hashable)


class Hierarchy(Generic[T]):
    """From the direct broader terms of each. It holds only those that have a link, and refuses a cycle.

    >>> tree = Hierarchy({"hives": ["rash"], "rash": ["skin"], "itch": ["skin"]})
    >>> sorted(tree.above("hives")), sorted(tree.below("skin")), tree.path("hives")
    (['rash', 'skin'], ['hives', 'itch', 'rash'], ['skin', 'rash'])
    """

    def __init__(self, parents: Mapping[T, Iterable[T]]) -> None:
        self.parents = {term: own for term, given in parents.items() if (own := tuple(dict.fromkeys(given)))}
        self.order = topological_order(self.parents)  # broadest first
        self.rank = {term: rank for rank, term in enumerate(self.order)}
        self._above: dict[T, frozenset[T]] = {}

    def __contains__(self, term: object) -> bool:
        return term in self.rank

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def children(self) -> dict[T, list[T]]:
        """Of the terms that have any."""
        children: dict[T, list[T]] = {}
        for term, parents in self.parents.items():
            for parent in parents:
                children.setdefault(parent, []).append(term)
        return children

    def above(self, term: T) -> frozenset[T]:
        if term not in self._above:
            self._above[term] = frozenset(_reached([term], self.parents))
        return self._above[term]

    def below(self, *terms: T) -> set[T]:
        """All that lies under any of these."""
        return _reached(terms, self.children)

    def upwards(self, terms: Iterable[T]) -> list[T]:
        """Those of these terms that it holds, and all above them, each before its parents."""
        held = [term for term in terms if term in self.rank]
        return sorted(_reached(held, self.parents).union(held), key=self.rank.__getitem__, reverse=True)

    def path(self, term: T) -> list[T]:
        """From the top down to a term's parent, by the first parent of each."""
        path = []
        while term in self.parents:
            path.append(term := self.parents[term][0])
        return path[::-1]

    def closure(self, terms: Sequence[T]) -> Any:
        """A sparse 0/1 matrix over these terms, which must hold all of its own: 1 where the column is above the row."""
        place = {term: place for place, term in enumerate(terms)}
        pairs = [(place[term], place[each]) for term in self.parents for each in _reached([term], self.parents)]
        rows, columns = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        return scipy.sparse.csr_array((np.ones(len(pairs), np.float32), (rows, columns)), shape=(len(terms),) * 2)


def _reached(starts: Iterable[T], links: Mapping[T, Sequence[T]]) -> set[T]:
    reached: set[T] = set()
    waiting = list(starts)
    while waiting:
        for each in links.get(waiting.pop(), ()):
            if each not in reached:
                reached.add(each)
                waiting.append(each)
    return reached
