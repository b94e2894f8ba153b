"""The three inference methods that Heckerman (1988) compared on Pathfinder. They exist to be compared.

All three start from the prior and the marginal p(finding | diagnosis), so they ignore whatever else ties findings
together, and they leave out temperature and openings. A case that a method cannot explain gets a row of zeros.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from engine.arrays import Floats, normalised
from engine.errors import InputError, UnknownName
from engine.inference.diagnoser import Answers, Diagnoser
from engine.messages import message as _

METHODS = ("bayes", "simple-bayes", "odds-likelihood", "dempster-shafer")


def posteriors_by_method(
    diagnoser: Diagnoser, cases: Sequence[Answers], method: str, openings: Sequence[Collection[str]] = ()
) -> Mapping[str, Floats]:
    """For each diagnosis variable an array (cases, states), by one of METHODS. `bayes` is the diagnoser's own."""
    if method not in METHODS:
        raise InputError(_("There is no method named “{}”. Choose one of: {}.", method, ", ".join(METHODS)))
    if method == "bayes":
        return diagnoser.batch(cases, openings)
    if len(diagnoser.diagnoses) != 1:
        raise InputError(_("The method “{}” needs one diagnosis at a time, not several causes. Use “bayes”.", method))
    (variable,) = diagnoser.diagnoses
    prior = diagnoser.priors[variable]
    weigh, combine = _RULES[method]
    with np.errstate(divide="ignore", invalid="ignore"):
        totals = _summed(diagnoser, cases, len(prior), lambda likelihood: weigh(prior, likelihood))
        beliefs = combine(prior, totals)
    # Dempster's rule gives no belief at all before the first observation, so there the prior stands in.
    beliefs[[not any(case.values()) for case in cases]] = prior
    return {variable: beliefs}


def _summed(diagnoser: Diagnoser, cases: Sequence[Answers], states: int, weigh: Callable[[Floats], Floats]) -> Floats:
    """Each case's sum, over its observations, of weigh(p(observation | diagnosis)): (cases, states)."""
    observed: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for row, case in enumerate(cases):
        given = {finding: (v,) if isinstance(v, str) else tuple(v) for finding, v in case.items() if v}
        for observation in diagnoser.follow_ups.evidence(given).items():
            observed.setdefault(observation, []).append(row)
    totals = np.zeros((len(cases), states))
    for (finding, values), rows in observed.items():
        totals[rows] += weigh(_likelihood(diagnoser, finding, values))
    return totals


def _likelihood(diagnoser: Diagnoser, finding: str, values: Sequence[str]) -> Floats:
    """p(one of these values | diagnosis)."""
    index = diagnoser.network[finding].index
    for value in values:
        if value not in index:
            raise UnknownName(_("“{}” has no value named “{}”.", finding, value), value)
    return diagnoser.likelihoods(finding)[:, sorted({index[value] for value in values})].sum(axis=1)


def _from_logs(logs: Floats) -> Floats:
    """Weights in proportion to exp(logs). NaN, which is certainty met by impossibility, counts as impossible."""
    logs = np.where(np.isnan(logs), -np.inf, logs)
    peak = logs.max(axis=1, keepdims=True)
    return normalised(np.exp(logs - np.where(np.isfinite(peak), peak, 0)))


def _others(joint: Floats) -> Floats:
    """For each entry, the sum of all the rest. Subtracting from the total would lose those beside a dominant one."""
    before, after = np.cumsum(joint)[:-1], np.cumsum(joint[::-1])[::-1][1:]
    return np.append(0, before) + np.append(after, 0)


def _log_likelihood(prior: Floats, likelihood: Floats) -> Floats:
    return np.log(likelihood)


def _simple_bayes(prior: Floats, totals: Floats) -> Floats:
    """Equation 3."""
    return _from_logs(np.log(prior) + totals)


def _log_likelihood_ratio(prior: Floats, likelihood: Floats) -> Floats:
    """p(f | d) against p(f | not d). The paper prints p(f) as the latter's denominator; it has to be 1 - p(d)."""
    rest = _others(prior)
    return np.log(likelihood) - np.log(np.where(rest > 0, _others(prior * likelihood) / rest, 1))


def _odds_likelihood(prior: Floats, totals: Floats) -> Floats:
    """Equation 4, turned from odds into probabilities and renormalised."""
    log_odds = np.log(prior) - np.log(_others(prior)) + totals
    return _from_logs(-np.logaddexp(0, -log_odds))


def _log_uncommitted(prior: Floats, likelihood: Floats) -> Floats:
    """ln(1 - evoking strength), where the evoking strength is p(d | f) (Equation 8)."""
    return np.log1p(-normalised(prior * likelihood))


def _dempster_shafer(prior: Floats, totals: Floats) -> Floats:
    """Equation 7, renormalised."""
    return normalised(np.abs(np.expm1(totals)))


_RULES = {
    "simple-bayes": (_log_likelihood, _simple_bayes),
    "odds-likelihood": (_log_likelihood_ratio, _odds_likelihood),
    "dempster-shafer": (_log_uncommitted, _dempster_shafer),
}
