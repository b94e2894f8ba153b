"""What whole combinations of causes do to the answers that couple them, for many combinations at once.

A *cause* here is any state of a parent but its *rest*, in which it acts on no finding that has other parents. A
combination is a row of a sparse 0/1 matrix, (combinations, causes). A *situation* is an answer with the chances
of its finding's levels. Thousands of combinations share a few of those, so each is worked out once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import TINY, Floats, Ints, log_of, rows_matrix, runs, sparse_matrix, summing_matrix
from engine.inference.causes.sweep import levels_from, log_at_most
from engine.inference.causes.two_layers import AnswerEffects, TwoLayers

LOG_ZERO = -1e4  # finite, so that it can be taken out of a sum again

Hashes = NDArray[np.uint64]


class Situations:
    def __init__(self, layers: TwoLayers, effects: AnswerEffects) -> None:
        self.effects, self.finding_count = effects, len(layers.levels)
        _, parent_count, state_count = layers.priors.shape
        acts = (layers.strengths[:, :, 0] < 1) & (layers.link_counts[layers.link_findings] > 1)[:, None]
        usual = layers.priors.mean(axis=0)
        idle = usual * (summing_matrix(layers.link_parents, parent_count) @ acts == 0)
        # A parent that always acts rests in a further state, which has no chance.
        self.rests = np.where(idle.any(axis=1), idle.argmax(axis=1), state_count)
        is_cause = (usual > 0) & (np.arange(state_count) != self.rests[:, None])
        self.parents, self.states = np.nonzero(is_cause)
        self.count, numbers = len(self.parents), is_cause.cumsum().reshape(is_cause.shape) - 1

        links, states = np.nonzero(acts & is_cause[layers.link_parents])
        findings, self._link_causes = layers.link_findings[links], numbers[layers.link_parents[links], states]
        self._link_ends = findings.searchsorted(np.arange(self.finding_count + 1))
        self._link_logs = log_at_most(layers.strengths[links, states])  # (links, levels)
        # (causes, findings x levels but the highest). No entry is 0, so that a product keeps all of a finding's levels.
        self._lower = lower = self._link_logs.shape[1] - 1
        entries = (
            self._link_causes[:, None],
            findings[:, None] * lower + np.arange(lower),
            self._link_logs[:, :-1] - TINY,
        )
        self._at_most = sparse_matrix([entries], (self.count, self.finding_count * lower))
        self._mixers = random_hashes(lower + 1)

        self.at_rest = np.maximum(log_of(effects.likelihoods[:, 0]), LOG_ZERO)  # the log likelihood of each answer
        answers, links = self._links_of(np.arange(len(effects.findings)))
        shape = (len(effects.findings), self.count)
        self.alone = rows_matrix(
            answers, self._link_causes[links], shape, self._changes(answers, self._link_logs[links])
        )

    def of(self, causes: Any, rows: Ints, answers: NDArray[np.int32]) -> tuple[Floats, list[Any]]:
        """For the strong answers and for the weak. `answers` is (rows, findings), with -1 where none couples.

        First the sums of their log likelihoods over those at rest, (2, combinations). Then, as (combinations, causes),
        by how much one more cause would change each sum, beyond what it does `alone`.
        """
        lower, touched = self._lower, causes @ self._at_most
        touched.sort_indices()
        owners = np.arange(len(rows)).repeat(np.diff(touched.indptr) // lower)
        answered = answers[rows[owners], touched.indices[::lower] // lower]
        owners, answered, logs = (each[answered >= 0] for each in (owners, answered, touched.data.reshape(-1, lower)))
        hashes = logs.view(np.uint64) @ self._mixers[1:] + answered.astype(np.uint64) * self._mixers[0]
        _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
        weak = self.effects.weak[answered]
        kinds = [rows_matrix(owners[kind], which[kind], (len(rows), len(first))) for kind in (~weak, weak)]

        answered, logs = answered[first], np.pad(logs[first], ((0, 0), (0, 1)))
        places, links = self._links_of(answered)
        own, link_logs = self._changes(answered, logs), self._link_logs[links]
        beyond = self._changes(answered[places], logs[places] + link_logs) - own[places]
        beyond -= self._changes(answered[places], link_logs)
        further = rows_matrix(places, self._link_causes[links], (len(first), self.count), beyond)
        return np.array([kind @ own for kind in kinds]), [kind @ further for kind in kinds]

    def _links_of(self, answers: Ints) -> tuple[Ints, Ints]:
        findings = self.effects.findings[answers]
        return runs(self._link_ends[findings], np.diff(self._link_ends)[findings])

    def _changes(self, answers: Ints, logs: Floats) -> Floats:
        """In the answers' log likelihoods, from rest to these logarithms of not passing each level."""
        likelihoods = np.vecdot(levels_from(logs), self.effects.likelihoods[answers])
        return np.asarray(np.maximum(log_of(likelihoods), LOG_ZERO) - self.at_rest[answers])


def random_hashes(count: int) -> Hashes:
    """Odd, and the same on every run."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)
