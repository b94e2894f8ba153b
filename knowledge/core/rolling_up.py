"""The probabilities of broader diagnoses: "an Alternaria disease, 80%"."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from engine import Step
from engine.arrays import Floats, to_digits, top
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Category

MOST_INFERRED = 24  # broader diagnoses of a several-cause base, where each costs an inference


class RolledUp(NamedTuple):
    broader: Diagnosis | Category
    probability: float

    @property
    def key(self) -> str:
        return self.broader.key

    @property
    def name(self) -> str:
        return self.broader.name


def rolled_up(base: Compiled, probabilities: Floats, step: Callable[[], Step]) -> list[RolledUp]:
    """The broader diagnoses that are possible, likeliest first. One that must hold in any case is left out.

    With one diagnosis at a time, its probability is the sum of theirs. With several, it is that of at least one,
    and only then is the `step` asked for.
    """
    keys, membership = _membership(base.plain)
    if not keys:
        return []
    chances = np.minimum(membership @ probabilities, 1)
    if base.several:
        places = top(to_digits(chances), MOST_INFERRED)
        groups = [[base.diagnoses[i] for i in base.diagnosis_tree.members[keys[place]]] for place in places.tolist()]
        chances = np.zeros(len(keys))
        chances[places] = step().chances_of_any([[(d.variable, d.state) for d in own] for own in groups])
    return [RolledUp(base.named(keys[i]), chances.item(i)) for i in top(to_digits(chances)).tolist() if chances[i]]


def broader_keys(base: Compiled) -> list[str]:
    return _membership(base.plain)[0]


@per_base
def _membership(base: Compiled) -> tuple[list[str], Any]:
    """The keys of the broader diagnoses, and a sparse 0/1 matrix (those, diagnoses)."""
    count = len(base.diagnoses)
    members = {key: own for key, own in base.diagnosis_tree.members.items() if base.several or len(own) < count}
    if not members:
        return [], None
    columns, ends = np.concatenate(list(members.values())), np.cumsum([0, *map(len, members.values())])
    return list(members), scipy.sparse.csr_array((np.ones(len(columns)), columns, ends), shape=(len(members), count))
