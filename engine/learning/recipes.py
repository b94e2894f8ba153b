"""The choices that a user makes when the tables of a given network are learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.errors import InputError
from engine.learning.families import FamilyCounts
from engine.messages import message as _

LearningMethod = Literal["shrink", "counts", "threshold", "noisy", "expert"]
OnProgress = Callable[[float], None]  # called with the share of the work that is done


def no_progress(share: float) -> None:
    """For callers that show no progress."""


def part_of(on_progress: OnProgress, start: float, length: float) -> OnProgress:
    """For a part of the work, which begins at the share `start` of the whole."""
    return lambda share: on_progress(start + share * length)


@dataclass(frozen=True)
class Recipe:
    """How counts become tables.

    shrink     Every row has a Dirichlet prior centred on a main-effects softmax regression.
    counts     Plain counts, with `pseudo` added to every cell.
    threshold  Plain counts, but in the `gates` a row with under `threshold` of all records is a noisy-MAX row.
    noisy      The `gates` become noisy-MAX tables throughout.
    expert     Every row of the network's own tables is a Dirichlet prior with equivalent sample size `worth`,
               plus its `experience`: the records that it was learned from before.
    """

    method: LearningMethod = "shrink"
    missing: Literal["unknown", "normal"] = "unknown"
    pseudo: float = 1.0
    threshold: float = 0.05
    source: Literal["data", "expert"] = "data"  # where the noisy-MAX parameters come from
    gates: Sequence[str] | None = None  # None: every variable with several parents, and every existing noisy-MAX
    pooling: Literal["", "average", "maximum"] = ""  # set when each record has one disorder at most
    worth: float = 10.0
    keep_priors: bool = False  # leave the tables of the diagnoses alone, as when the cases are no fair sample
    experience: Mapping[str, FamilyCounts] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError(_("The threshold is a share of all records. Give a number from 0 to 1."))
        if not 0 < self.worth < float("inf"):
            raise InputError(_("The worth of the present tables is a number of cases. Give a number above 0."))
        if not 0 <= self.pseudo < float("inf"):
            raise InputError(_("The count added to every cell cannot be negative. Give 0 or more."))
