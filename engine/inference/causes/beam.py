"""A beam search over the causes: the likeliest explanations, and estimates where the sweep would cost too much."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, log_of, normalised, softmax
from engine.inference.causes.two_layers import Absorbed

_FLOOR = 1e-30  # keeps a sum of logarithms finite, so that one parent's term can be taken out again


class BeamItems(NamedTuple):
    states: Ints  # (items, parents searched)
    log_weights: Floats  # (items, context rows): P(these states, context, answers)
    complete: bool  # nothing possible was dropped


class Beam:
    """An item is ranked by the answers' likelihood given its causes so far, with the rest left at their priors.

    Parents that are not searched stay at their priors to the end, and must have at most one link.
    """

    def __init__(self, absorbed: Absorbed, parents: Ints) -> None:
        self.absorbed, findings = absorbed, absorbed.coupling
        levels = max((len(finding.likelihood) for finding in findings), default=1)
        # With these weights a likelihood is linear in P(no parent passes each level).
        self.steps = np.zeros((len(findings), levels))
        links = [np.ones((0, absorbed.priors.shape[2], levels))]
        for steps, finding in zip(self.steps, findings, strict=True):
            steps[: len(finding.likelihood)] = -np.diff(finding.likelihood, append=0)
            links.append(finding.strengths @ np.tri(levels, len(finding.likelihood)).T)
        self.at_most = np.concatenate(links)  # (links, parent states, levels)
        self.link_findings = np.arange(len(findings)).repeat([len(finding.parents) for finding in findings])
        link_parents = np.concatenate([np.empty(0, dtype=np.intp), *(finding.parents for finding in findings)])
        self.link_parents = link_parents
        self._summed = np.flatnonzero(~np.isin(link_parents, parents))
        links_of = {parent: np.flatnonzero(link_parents == parent) for parent in parents.tolist()}
        self._mean_priors = np.tensordot(softmax(absorbed.log_weights)[0], absorbed.priors, 1)
        self._expected = np.einsum("ls,lsg->lg", self._mean_priors[link_parents], self.at_most)
        self._unsearched = np.ones_like(self.steps)
        np.multiply.at(self._unsearched, self.link_findings, self._expected)
        self._background = np.ones_like(self.steps)
        np.multiply.at(self._background, self.link_findings[self._summed], self._expected[self._summed])
        self.parents = sorted(links_of, key=lambda parent: -self._log_odds_alone(parent, links_of[parent]))
        self.links = [links_of[parent] for parent in self.parents]

    def search(self, width: int, log_weights: Floats) -> BeamItems:
        """`log_weights` (context rows,) starts every item."""
        # An item holds, for each finding, P(its parents so far pass no level) and the log likelihood that follows.
        at_most, weights = np.ones((1, *self.steps.shape)), log_weights[None]
        log_likelihoods = self._log_likelihoods(self._unsearched, slice(None))[None]
        choices, complete = [], True
        for parent, links, later in zip(self.parents, self.links, self._expected_effects_after(), strict=True):
            # Extend every item by every state of the parent: (states, items, …). Only its own findings change.
            own = self.link_findings[links]
            own_at_most = at_most[:, own] * self.at_most[links].swapaxes(0, 1)[:, None]
            own_likelihoods = self._log_likelihoods(own_at_most * later, own)
            extended_weights = weights + self.absorbed.log_priors[:, parent].T[:, None]
            log_likelihoods[:, own] = 0
            scores = np.logaddexp.reduce(extended_weights, axis=2) + log_likelihoods.sum(axis=1)
            scores = (scores + own_likelihoods.sum(axis=2)).ravel()
            # Prune to the best extensions, which become the items.
            kept = np.flatnonzero(scores > -np.inf)
            if len(kept) > width:
                kept, complete = np.argpartition(-scores, width)[:width], False
            state, item = np.divmod(kept, max(len(weights), 1))
            at_most, log_likelihoods, weights = at_most[item], log_likelihoods[item], extended_weights[state, item]
            at_most[:, own], log_likelihoods[:, own] = own_at_most[state, item], own_likelihoods[state, item]
            choices.append((state, item))
        return BeamItems(_traced(choices, len(weights)), weights + log_likelihoods.sum(axis=1)[:, None], complete)

    def posteriors(self, kept: BeamItems) -> Floats:
        """(context rows, parents, states). Each parent's distribution given the rest of each item, averaged.

        That gives every cause its share, also one that no kept item holds.
        """
        logs, expected = np.log(self.at_most + _FLOOR), np.log(self._expected + _FLOOR)
        totals = np.zeros((len(kept.states), *self.steps.shape))
        for _, links, own in self._effects(kept, logs, expected):
            totals[:, self.link_findings[links]] += own
        shares = softmax(kept.log_weights.ravel())[0].reshape(kept.log_weights.shape)
        posteriors = self.absorbed.priors.copy()
        for parent, links, own in self._effects(kept, logs, expected):
            touched = self.link_findings[links]
            others = np.exp(totals[:, touched] - own)
            given = self._log_likelihoods(others * self.at_most[links].swapaxes(0, 1)[:, None], touched).sum(axis=2)
            joint = self.absorbed.log_priors[:, parent].T[:, None] + given[:, :, None]  # (states, items, context rows)
            conditional = normalised(np.exp(joint - np.maximum(joint.max(axis=0), -1e300)), axis=0)
            posteriors[:, parent] = normalised((conditional * shares).sum(axis=1).T)
        return posteriors

    def _effects(self, kept: BeamItems, logs: Floats, expected: Floats) -> Iterator[tuple[int, Ints, Floats]]:
        """Each linked parent, its links, and the logarithms of what it does to them in each item."""
        for parent, states, links in zip(self.parents, kept.states.T, self.links, strict=True):
            yield parent, links, logs[links[None], states[:, None]]
        for link in self._summed[:, None]:
            yield self.link_parents[link].item(), link, expected[link]

    def _log_likelihoods(self, at_most: Floats, findings: Ints | slice) -> Floats:
        return log_of(np.einsum("...fg,fg->...f", at_most, self.steps[findings]).clip(min=0))

    def _log_odds_alone(self, parent: int, links: Ints) -> float:
        """The log odds that a parent acts, judged by itself. The search settles the likely causes first."""
        touched, at_most = self.link_findings[links], self.at_most[links].swapaxes(0, 1)
        given = self._log_likelihoods(at_most * self._unsearched[touched], touched).sum(axis=1)
        logs = np.maximum(given + log_of(self._mean_priors[parent]), -1e300)
        acts = (at_most[:, :, 0] < 1).any(axis=1)
        return float(logs[acts].max(initial=-1e300) - logs[~acts].max(initial=-1e300))

    def _expected_effects_after(self) -> list[Floats]:
        """For each parent's findings, the expected effect of the parents that come after it."""
        running, rests = self._background.copy(), []
        for links in reversed(self.links):
            rests.append(running[self.link_findings[links]])
            running[self.link_findings[links]] *= self._expected[links]
        return rests[::-1]


def _traced(choices: list[tuple[Ints, Ints]], count: int) -> Ints:
    states, items = np.empty((count, len(choices)), dtype=np.intp), np.arange(count)
    for column, (state, earlier) in reversed(list(enumerate(choices))):
        states[:, column], items = state[items], earlier[items]
    return states
