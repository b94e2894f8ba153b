"""How common each cause really is among some records.

The mean posterior, which is the paper's estimate, is pulled towards the prior. EM (Saerens et al. 2002) removes the
pull: it finds the factor on each cause's prior odds under which the records are likeliest.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, normalised
from engine.inference import Diagnoser, variant
from engine.model import FullTable
from engine.outbreaks import constants
from engine.outbreaks.scoring import Patterns, Scored, Scorer


def _reweighted(probabilities: Floats, factors: Floats, starts: Ints) -> Floats:
    """Probabilities, (records, causes), after each cause's prior is multiplied by its factor.

    `starts` holds the first column of each diagnosis variable. Healthy states have no column and keep a factor of 1.
    """
    weights = probabilities * factors
    totals = 1 + np.add.reduceat(weights - probabilities, starts, axis=1)
    return weights / np.repeat(np.maximum(totals, 1e-300), np.diff(starts, append=len(factors)), axis=1)


def _reweighted_sums(probabilities: Floats, counts: Floats, factors: Floats, starts: Ints) -> Floats:
    """`counts @ _reweighted`. One diagnosis variable, which may have thousands of states, needs only two products."""
    if len(starts) > 1:
        return counts @ _reweighted(probabilities, factors, starts)
    return (counts / np.maximum(1 + probabilities @ (factors - 1), 1e-300)) @ probabilities * factors


def _prior_factors(posteriors: Floats, priors: Floats, counts: Floats, starts: Ints) -> Floats:
    """EM for the factors, each variable taken alone. One made-up record at the prior keeps them above 0."""
    factors, usual = np.ones(posteriors.shape[1]), counts @ priors / counts.sum() + 1e-12
    for _ in range(constants.EM_ITERATIONS):
        found = _reweighted_sums(posteriors, counts, factors, starts) + usual
        assumed = _reweighted_sums(priors, counts, factors, starts) * (1 + 1 / counts.sum()) + 1e-12
        factors = factors * found / assumed
        if np.abs(found - assumed).max() < constants.EM_TOLERANCE * counts.sum():
            break
    return factors


def fitted_posteriors(scorer: Scorer, cases: Patterns, scores: Scored, counts: Floats) -> Floats:
    """Posteriors, (records, causes), under the priors that fit the records best.

    `scores` is `scorer.score(cases)`. Each record occurred `counts` times; the mean weighted by them is the prevalence.
    """
    starts = np.sort(np.unique([name for name, _ in scorer.causes], return_index=True)[1])
    factors = _prior_factors(scores.posteriors, scores.priors, counts, starts)
    for _ in range(constants.INFERENCE_ROUNDS - 1 if 1 < len(starts) <= constants.FEW_CAUSES else 0):
        scorer = Scorer(_with_factors(scorer, factors))
        scores = Scored(*scorer.probabilities(cases)[:2], scores.misfit)
        factors = _prior_factors(scores.posteriors, scores.priors, counts, starts)
    return _reweighted(scores.posteriors, factors, starts)


def sharpened(posterior: float, prior: float, prevalence: float) -> float:
    """One cause's posterior, had its prior been the prevalence in the record's group."""
    present, absent = posterior * prevalence * (1 - prior), (1 - posterior) * (1 - prevalence) * prior
    return present / (present + absent) if present + absent > 0 else posterior


def _with_factors(scorer: Scorer, factors: Floats) -> Diagnoser:
    old = scorer.diagnoser
    weights = {name: np.ones(len(old.network[name].states)) for name in old.diagnoses}
    for (name, state), factor in zip(scorer.causes, factors, strict=True):
        weights[name][old.network[name].index[state]] = factor
    network = old.network.replacing(
        replace(old.network[name], table=FullTable(normalised(old.network.dense(name) * weight)))
        for name, weight in weights.items()
    )
    return variant(old, network)
