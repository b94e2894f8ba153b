"""What weak answers do beyond the *folded* model, in which each cause pays for them as if it acted alone.

The two models differ by a factor F on each combination of causes, which is 1 unless two of them meet at a weak answer.
The folded model has been summed exactly. So only the likelier combinations are listed, each with its folded probability
and its F, and all the others are given the mean F of those. What the search misses is thus weighed roughly, not lost.

Where the folded model is too wide to be summed, the listed combinations are all that counts.

The search starts from each parent's likeliest state, and adds or removes one cause at a time, for all cases together.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from engine.arrays import Bools, Floats, Ints, chunks, log_of, normalised, rows_matrix, sparse_matrix, summing_matrix
from engine.inference.causes.situations import LOG_ZERO, Hashes, Situations, random_hashes

# The probabilities from which a combination is listed, and from which its neighbours are looked at. Errors are seldom
# over ten times the second.
_LISTED, _VISITED = 1e-5, 3e-4
_MOST_VISITS = 2000  # for one row, which bounds the work where the answers leave many causes in doubt
ROWS_AT_ONCE = 400  # which then bounds the memory
_ENTRIES_AT_ONCE = 500_000  # combinations x causes
_NONE = -1


class _Visits(NamedTuple):
    """Combinations whose neighbours are looked at."""

    rows: Ints
    hashes: Hashes  # of the row and its causes
    causes: Any


class _Listed(NamedTuple):
    """Combinations, each of which is one that was visited, with one more cause or none."""

    rows: Ints
    hashes: Hashes
    origins: Ints
    added: Ints
    log_folded: Floats  # its probability in the folded model
    log_factors: Floats  # F

    def where(self, chosen: Ints | Bools) -> "_Listed":
        parts: list[Any] = [each[chosen] for each in self]
        return _Listed(*parts)

    @classmethod
    def joined(cls, parts: list["_Listed"]) -> "_Listed":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Seen:
    def __init__(self) -> None:
        self._sorted = np.array([2**64 - 1], dtype=np.uint64)  # so that every search ends on an entry

    def add(self, hashes: Hashes) -> Ints:
        """Returns the place of each that is new, once."""
        order = hashes.argsort()
        hashes = hashes[order]
        places = self._sorted.searchsorted(hashes)
        new = self._sorted[places] != hashes
        new[1:] &= hashes[1:] != hashes[:-1]
        self._sorted = np.insert(self._sorted, places[new], hashes[new])
        return order[new]


class Meetings:
    """For some rows, each a case in one context. `indicators` is (rows, answers) and `priors` (rows, parents, states).

    The priors are those of the folded model, and `log_totals` is the log likelihood of the strong answers in it.
    That is 0 in the rows that were not `summed`, and their posteriors are still their priors.
    """

    def __init__(
        self, situations: Situations, indicators: Any, priors: Floats, log_totals: Floats, summed: Bools
    ) -> None:
        self._situations, effects = situations, situations.effects
        self._summed = summed
        rows, answers = indicators.nonzero()
        self._answers = np.full((len(priors), situations.finding_count), _NONE, dtype=np.int32)
        self._answers[rows, effects.findings[answers]] = np.where(effects.couples[answers], answers, _NONE)
        strong, weak = (indicators.multiply(kind).tocsr() for kind in (effects.couples & ~effects.weak, effects.weak))
        logs = np.maximum(log_of(np.pad(priors, ((0, 0), (0, 0), (0, 1)))), LOG_ZERO)
        at_rest = logs[:, np.arange(len(situations.rests)), situations.rests]
        self._log_at_rest = at_rest.sum(axis=1) + strong @ situations.at_rest - log_totals
        # These three are (rows, causes).
        self._prior_odds = logs[:, situations.parents, situations.states] - at_rest[:, situations.parents]
        self._odds_alone = self._prior_odds + (strong @ situations.alone).toarray()
        self._weak_alone = (weak @ situations.alone).toarray()
        self._of_parents = summing_matrix(situations.parents, len(situations.rests))
        self._siblings = (self._of_parents.T @ self._of_parents).tocsr()
        self._hashes = random_hashes(situations.count + 1)  # each cause's, and then the factor on a row's number
        self._visits_left = np.full(len(priors), _MOST_VISITS)
        self._log_sums = np.full((2, len(priors)), -np.inf)  # of the listed folded probabilities, and of those times F

    def revised(self, folded: Floats) -> tuple[Floats, Floats, Bools]:
        """The true posteriors from the folded ones, what to add to each row's `log_totals`, and which rows are done."""
        situations = self._situations
        likeliest = folded.argmax(axis=2)[:, situations.parents] == situations.states
        rows = np.arange(len(folded))
        hashes = rows.astype(np.uint64) * self._hashes[-1] + likeliest.astype(np.uint64) @ self._hashes[:-1]
        listed, visited = self._search(_Visits(rows, hashes, scipy.sparse.csr_array(likeliest, dtype=np.float64)))
        gained = np.exp(self._log_true(listed)) - np.exp(listed.log_folded) * self._summed[listed.rows]
        changes = (
            sparse_matrix([(listed.rows, listed.origins, gained)], (len(rows), visited.shape[0])) @ visited
        ).toarray()
        np.add.at(changes, (listed.rows, listed.added), gained * (listed.added != _NONE))
        posteriors = np.pad(folded, ((0, 0), (0, 0), (0, 1)))
        posteriors[~self._summed] = np.arange(posteriors.shape[2]) == situations.rests[:, None]
        posteriors[:, situations.parents, situations.states] += changes
        posteriors[:, np.arange(len(situations.rests)), situations.rests] -= changes @ self._of_parents.T
        # What was never listed is unlikely, and not impossible.
        least = np.minimum(folded, _LISTED) * ~self._summed[:, None, None]
        done = self._summed | ((self._visits_left > 0) & (self._log_means > LOG_ZERO / 2))
        return normalised(np.maximum(posteriors[:, :, :-1], least)), self._log_means, done

    def _search(self, visits: _Visits) -> tuple[_Listed, Any]:
        """All that was listed, and the causes of all that was visited."""
        parts, visited, count = [], [], 0
        ever_listed, ever_visited = _Seen(), _Seen()
        ever_visited.add(visits.hashes)
        while len(visits.rows):
            own, further = self._weighed(visits)
            fresh = own.where(ever_listed.add(own.hashes))
            self._count(fresh)
            longer = self._extensions(visits, own, further)
            longer = longer.where(ever_listed.add(longer.hashes))
            self._count(longer)
            parts += [part._replace(origins=part.origins + count) for part in (fresh, longer)]
            visited.append(visits.causes)
            count += len(visits.rows)
            visits = self._next(visits, own, longer, ever_visited)
        return _Listed.joined(parts), scipy.sparse.vstack(visited)

    def _weighed(self, visits: _Visits) -> tuple[_Listed, list[Any]]:
        (rows, hashes, causes), places = visits, np.arange(len(visits.rows))
        (strong, weak), further = self._situations.of(causes, rows, self._answers)
        owners, own = causes.nonzero()
        odds, alone = (
            np.bincount(owners, of[rows[owners], own], len(rows)) for of in (self._prior_odds, self._weak_alone)
        )
        log_folded = self._log_at_rest[rows] + odds + strong
        return _Listed(rows, hashes, places, np.full_like(places, _NONE), log_folded, weak - alone), further

    def _extensions(self, visits: _Visits, own: _Listed, further: list[Any]) -> _Listed:
        """Those with one more cause that are likely enough in either model."""
        parts, log_means, least = [], self._log_means, np.where(self._summed, 0, -np.inf)
        for some in chunks(len(own.rows), max(1, _ENTRIES_AT_ONCE // self._situations.count)):
            (folded, factors), rows = (each[some].toarray() for each in further), own.rows[some]
            folded += self._odds_alone[rows]
            folded += own.log_folded[some, None]
            folded[(visits.causes[some] @ self._siblings).nonzero()] = -np.inf
            factors += own.log_factors[some, None]
            chosen = np.nonzero(
                folded + np.maximum(factors - log_means[rows, None], least[rows, None]) > np.log(_LISTED)
            )
            origins, added = chosen[0] + some.start, chosen[1]
            hashes = own.hashes[origins] + self._hashes[added]
            parts.append(_Listed(own.rows[origins], hashes, origins, added, folded[chosen], factors[chosen]))
        return _Listed.joined(parts)

    def _next(self, visits: _Visits, own: _Listed, longer: _Listed, visited: _Seen) -> _Visits:
        """A cause is removed however unlikely that leaves the rest, since one or two others may then take its place."""
        log_own, log_longer = self._log_true(own), self._log_true(longer)
        longer = longer.where(log_longer > np.clip(log_own[longer.origins], np.log(_LISTED), np.log(_VISITED)))
        owners, removed = visits.causes.nonzero()
        owners, removed = (each[log_own[owners] > np.log(_VISITED)] for each in (owners, removed))
        hashes = np.append(longer.hashes, own.hashes[owners] - self._hashes[removed])
        new = visited.add(hashes)
        origins, changed = np.append(longer.origins, owners), np.append(longer.added, removed)
        new = new[self._affordable(own.rows[origins[new]], log_own[origins[new]])]
        origins, changed = origins[new], changed[new]
        signs = np.where(new < len(longer.rows), 1.0, -1.0)
        moves = rows_matrix(np.arange(len(new)), changed, (len(new), self._situations.count), signs)
        return _Visits(own.rows[origins], hashes[new], visits.causes[origins] + moves)

    def _affordable(self, rows: Ints, scores: Floats) -> Ints:
        """The places of the best of some visits, as many as each row has left."""
        order = np.lexsort((-scores, rows))
        ranks = np.arange(len(rows)) - rows[order].searchsorted(rows[order])
        chosen = order[ranks < self._visits_left[rows[order]]]
        self._visits_left -= np.bincount(rows[chosen], minlength=len(self._visits_left))
        return chosen

    def _count(self, listed: _Listed) -> None:
        for sums, logs in zip(self._log_sums, (listed.log_folded, listed.log_folded + listed.log_factors), strict=True):
            peaks = sums.copy()
            np.maximum.at(peaks, listed.rows, logs)
            added = np.bincount(listed.rows, np.exp(logs - peaks[listed.rows]), len(sums))
            sums[:] = peaks + np.log(np.exp(sums - peaks) + added)

    @property
    def _log_means(self) -> Floats:
        """Of F over what is listed so far. In a row that was not summed, the total of what is listed."""
        return np.asarray(self._log_sums[1] - self._log_sums[0] * self._summed)

    def _log_true(self, listed: _Listed) -> Floats:
        """Their probabilities, as far as the mean F is known yet."""
        return listed.log_folded + listed.log_factors - self._log_means[listed.rows]
