"""Many cases' posteriors, from their priors and the links through which their answers couple the causes.

As in the sweep, a cause with one such link is private to its finding. A cause with two is an edge between its
findings, and one with more is a node.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import SAFE_TOTAL, TINY, Bools, Floats, Ints, log_of, normalised
from engine.inference.causes.lockstep import NO_LINK, Graphs, summed
from engine.inference.causes.sweep import levels_from, log_at_most
from engine.inference.causes.two_layers import AnswerEffects, TwoLayers

# A cause that cannot reach this probability, whatever the others do, couples nothing that a float could show.
_NEGLIGIBLE = 1e-16


class OpenLinks(NamedTuple):
    """One entry for each link of each row, in that order."""

    rows: Ints
    links: Ints
    answers: Ints  # among the `AnswerEffects`
    causes: Ints  # among the flattened (rows, parents)

    @classmethod
    def of(cls, layers: TwoLayers, answers: Any) -> "OpenLinks":
        """From a sparse matrix (rows, links) of the answers' numbers, counted from 1."""
        answers.eliminate_zeros()
        answers.sort_indices()
        rows, links = np.arange(answers.shape[0]).repeat(np.diff(answers.indptr)), answers.indices.astype(np.intp)
        causes = rows * layers.priors.shape[1] + layers.link_parents[links]
        return cls(rows, links, answers.data.astype(np.intp) - 1, causes)


def couple(
    layers: TwoLayers, effects: AnswerEffects, opened: OpenLinks, beliefs: Floats, max_work: float
) -> tuple[Floats, Bools]:
    """Turns priors, (states, rows, parents), into posteriors. Returns each row's log likelihood, and which are done.

    A row is left undone if it is too costly, or so unlikely that underflow may have touched it.
    """
    (states, row_count, _), levels = beliefs.shape, effects.likelihoods.shape[1]
    flat = beliefs.reshape(states, -1)
    is_first = np.diff(opened.rows * len(effects.findings) + opened.answers, prepend=-1) != 0
    findings, answers = is_first.cumsum() - 1, opened.answers[is_first]
    shared = _shared(effects, opened, flat)
    private = _PrivateLinks(
        layers, opened.links[~shared], findings[~shared], opened.causes[~shared], flat, len(answers)
    )
    # The likelihood of each answer, given the highest level of its shared causes and that of its private ones.
    by_both = effects.likelihoods.T.take(answers, axis=1)[np.maximum.outer(np.arange(levels), np.arange(levels))]
    final = np.einsum("spf,pf->sf", by_both, private.levels)

    graphs, hubs, between = _graphs(layers, opened.links[shared], findings[shared], opened.causes[shared], flat, final)
    sums = summed(graphs, max_work)
    totals, reached = sums.totals[: len(answers)], sums.nodes[:levels, : len(answers)]
    alone = np.bincount(findings[shared], minlength=len(answers)) == 0
    totals[alone], reached[0, alone] = final[0, alone], 1

    private.revise(flat, np.einsum("spf,sf->pf", by_both, reached / np.maximum(final, TINY)))
    flat[:, hubs], flat[:, between] = sums.nodes[:states, len(answers) :], sums.edges[:states, : len(between)]
    beliefs[:] = normalised(beliefs, axis=0)
    rows = np.append(opened.rows[is_first], hubs // beliefs.shape[2])
    done = np.bincount(rows[sums.totals < SAFE_TOTAL], minlength=row_count) == 0
    return np.bincount(rows, log_of(sums.totals), row_count).astype(np.float64), done


def _shared(effects: AnswerEffects, opened: OpenLinks, priors: Floats) -> Bools:
    """The links of causes that have several, and whose state is in doubt."""
    counts = np.bincount(opened.causes)[opened.causes]
    greatest_odds = np.bincount(opened.causes, effects.log_ranges[opened.answers])[opened.causes]
    own = priors.take(opened.causes, axis=1)
    return (counts > 1) & (log_of((own * (own <= 0.5)).sum(axis=0)) + greatest_odds > np.log(_NEGLIGIBLE))


def _graphs(
    layers: TwoLayers, links: Ints, findings: Ints, causes: Ints, priors: Floats, final: Floats
) -> tuple[Graphs, Ints, Ints]:
    """From the shared links. Also returns the causes that are the last nodes, and those that are the first edges."""
    order, twice = np.argsort(causes, kind="stable"), np.bincount(causes)[causes] == 2
    pairs, spokes = order[twice[order]].reshape(-1, 2).T, np.flatnonzero(~twice)
    (hubs, hub_of), between = np.unique(causes[spokes], return_inverse=True), causes[pairs[0]]
    count, size = final.shape[1], max(len(priors), len(final))
    sizes = np.full(count + len(hubs), 2)
    np.maximum.at(sizes, findings, layers.link_sizes[links])
    initial, finals = np.zeros((size, len(sizes))), np.ones((size, len(sizes)))
    initial[0, :count], initial[: len(priors), count:], finals[: len(final), :count] = 1, priors[:, hubs], final
    edge_priors = np.zeros((size, len(between) + len(spokes)))
    edge_priors[: len(priors), : len(between)], edge_priors[:, len(between) :] = priors[:, between], 1
    ends = np.hstack([findings[pairs], [count + hub_of, findings[spokes]]])
    edge_links = np.hstack([links[pairs], [np.full(len(spokes), NO_LINK), links[spokes]]])
    return Graphs(sizes, initial, finals, ends, edge_links, edge_priors, layers.strengths), hubs, between


class _PrivateLinks:
    """The highest level of each finding's private causes. Links and findings run along the last axis."""

    def __init__(
        self, layers: TwoLayers, links: Ints, findings: Ints, causes: Ints, priors: Floats, count: int
    ) -> None:
        self.findings, self.causes = findings, causes
        self.strengths = np.moveaxis(layers.strengths, 0, 2).take(links, axis=2)  # (states, levels, links)
        self.logs = log_at_most(np.einsum("sn,sgn->gn", priors.take(causes, axis=1), self.strengths).T).T
        self.log_totals = np.array([np.bincount(findings, level, count) for level in self.logs], dtype=np.float64)
        self.levels = levels_from(self.log_totals.T).T

    def revise(self, priors: Floats, gradients: Floats) -> None:
        """Weighs each cause by its likelihood, from the gradient with respect to `levels`."""
        others = levels_from((self.log_totals.take(self.findings, axis=1) - self.logs).T).T
        by_level, levels = gradients.take(self.findings, axis=1), np.arange(len(gradients))
        given = np.einsum("gon,on->gn", by_level[np.maximum.outer(levels, levels)], others)
        likelihoods = normalised(np.einsum("sgn,gn->sn", self.strengths, given), axis=0)
        for prior, likelihood in zip(priors, likelihoods, strict=True):
            np.multiply.at(prior, self.causes, likelihood)
