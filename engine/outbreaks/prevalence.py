"""How common each cause really is among some records.

The mean posterior, which is the paper's estimate, is pulled towards the prior. EM (Saerens et al. 2002) removes the
pull: it finds the factor on each cause's prior odds under which the records are likeliest.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import TINY, Floats, Ints, normalised
from engine.inference import Diagnoser, variant
from engine.lazy import cached_property
from engine.model import FullTable
from engine.outbreaks import constants
from engine.outbreaks.scoring import Patterns, Scored, Scorer


@dataclass(frozen=True)
class Reweighted:
    """Probabilities, (records, causes), after each cause's prior is multiplied by its factor. They are not written out.

    `starts` holds the first column of each diagnosis variable. Healthy states have no column and keep a factor of 1.
    """

    before: Floats
    factors: Floats
    starts: Ints

    def column(self, column: int) -> Floats:
        return self.before[:, column] * self.factors[column] / self._totals[:, self._variables[column]]

    def sums(self, counts: Floats) -> Floats:
        """Over records that each occurred `counts` times."""
        weights = counts[:, None] / self._totals
        if len(self.starts) == 1:
            return weights[:, 0] @ self.before * self.factors
        return np.asarray(np.einsum("rc,rc->c", weights[:, self._variables], self.before) * self.factors)

    @cached_property
    def _totals(self) -> Floats:
        """(records, variables). One variable, which may have thousands of states, needs only a product."""
        if len(self.starts) == 1:
            return np.maximum(1 + self.before @ (self.factors - 1), TINY)[:, None]
        return np.maximum(1 + np.add.reduceat(self.before * (self.factors - 1), self.starts, axis=1), TINY)

    @cached_property
    def _variables(self) -> Ints:
        return np.arange(len(self.starts)).repeat(np.diff(self.starts, append=len(self.factors)))


def _prior_factors(scores: Scored, counts: Floats, starts: Ints) -> Floats:
    """EM for the factors, each variable taken alone. One made-up record at the prior keeps them above 0."""
    priors, by_context = scores.context_priors, scores.by_context(counts)
    factors, usual = np.ones(priors.shape[1]), by_context @ priors / counts.sum() + 1e-12
    for _ in range(constants.EM_ITERATIONS):
        found = Reweighted(scores.posteriors, factors, starts).sums(counts) + usual
        assumed = Reweighted(priors, factors, starts).sums(by_context) * (1 + 1 / counts.sum()) + 1e-12
        factors = factors * found / assumed
        if np.abs(found - assumed).max() < constants.EM_TOLERANCE * counts.sum():
            break
    return factors


def fitted_posteriors(scorer: Scorer, cases: Patterns, scores: Scored, counts: Floats) -> Reweighted:
    """The posteriors under the priors that fit the records best.

    `scores` is `scorer.score(cases)`. Each record occurred `counts` times; the mean weighted by them is the prevalence.
    """
    starts = np.sort(np.unique([name for name, _ in scorer.causes], return_index=True)[1])
    factors = _prior_factors(scores, counts, starts)
    for _ in range(constants.INFERENCE_ROUNDS - 1 if 1 < len(starts) <= constants.FEW_CAUSES else 0):
        scorer = Scorer(_with_factors(scorer, factors))
        scores = scorer.probabilities(cases)
        factors = _prior_factors(scores, counts, starts)
    return Reweighted(scores.posteriors, factors, starts)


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
