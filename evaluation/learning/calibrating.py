"""Calibrating a base on solved cases: its temperature, its overlap and its threshold of fit, and never its tables."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine import metrics
from engine.analysis import FALSE_WARNINGS, GoodnessOfFit, threshold_of
from engine.arrays import Floats
from engine.inference import Tempering
from engine.learning import Forecasts, clearly_better, fit_tempering, held_out_temperatures, scores_with_slips
from engine.messages import message as _
from engine.trials import CaseScores
from evaluation.learning.comparison import FOLDS, MIN_SPECIMENS, specimens_of
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.learning.reliability import FalseWarnings, Outcome, calibration_report
from knowledge.core.caseset import CaseSet, diagnosed
from knowledge.core.compiled import Compiled

MOST_CASES, MOST_ENTRIES = 20_000, 3_000_000  # and cases x states. Two numbers need no more, and the wait is seconds
# Cases whose fit is scored, a step each: as many as the work allows, in entries, within these bounds.
SCORED, SCORING_WORK = (100, 2000), 100_000_000
DIGITS = 4  # decimals


@dataclass(frozen=True)
class Calibrating:
    from_file: bool = False


def calibrate(given: CaseSet, how: Calibrating, run: LearningRun) -> Proposed:
    model, rng = given.base, np.random.default_rng(0)
    states = sum(len(model.variables[key].states) for key in model.diagnosis_variables)
    cases = given.sample(min(MOST_CASES, MOST_ENTRIES // states), rng)
    notices = list(given.notices)
    if len(cases) < len(given):
        notices.append(_("A random {:,} of the {:,} cases were enough.", len(cases), len(given)))

    run.progress(0, 1, _("Diagnosing the cases"))
    outcome, tempering, scores = _tempering(cases, how, run, rng)
    settings: dict[str, Any] = {}
    if outcome == "better":
        settings = {"temperature": round(tempering.temperature, DIGITS), "overlap": round(tempering.overlap, DIGITS)}
        settings["fit_threshold"] = None  # one that is stored was for another temperature

    warnings = None
    if not model.settings.profiles:  # which never warn
        run.progress(0.8, 1, _("Checking the warning that nothing fits"))
        new = model.tempered(settings["temperature"], settings["overlap"]) if settings else model
        warnings = _false_warnings(cases, new, how, rng)
        if warnings.threshold:
            settings["fit_threshold"] = warnings.threshold
    report = {"cases": len(cases), "notices": notices, "comparison": None, "unchanged": not settings}
    report["sections"] = calibration_report(model, outcome, scores, warnings)
    return Proposed(model.document.model_copy(update={"settings": model.settings.model_copy(update=settings)}), report)


def _tempering(
    cases: CaseSet, how: Calibrating, run: LearningRun, rng: np.random.Generator
) -> tuple[Outcome, Tempering, list[CaseScores]]:
    """With what the cases earn under the present tempering and, if another is better, held out under that."""
    present, specimens = cases.base.diagnoser().tempering, specimens_of(cases)
    forecasts = _forecasts(cases, 1 / np.bincount(specimens)[specimens])  # a specimen counts once, however often seen
    forecasts = replace(forecasts, clean=how.from_file and not all(cases.groups))
    before = _scored(cases, forecasts, present.at(forecasts.answers))
    first = np.unique(specimens, return_index=True)[1]
    if len(first) < MIN_SPECIMENS:
        return "few", present, [before]
    if (before.right == 1).all():
        return "faultless", present, [before]
    folds, stage = metrics.stratified_folds(cases.truths.strata[first], FOLDS, rng), _("Testing on held-out cases")
    held_out = held_out_temperatures(
        forecasts, present, folds[specimens], lambda share: run.progress(0.2 + 0.5 * share, 1, stage)
    )
    if not clearly_better(forecasts, present, held_out):
        return "no better", present, [before]
    return "better", fit_tempering(forecasts, present), [before, _scored(cases, forecasts, held_out)]


def _forecasts(cases: CaseSet, weights: Floats) -> Forecasts:
    plain = cases.base
    if plain.diagnoser().tempering:
        plain = plain.tempered(1.0, 0.0)
    context, keys = plain.diagnoser().context, plain.diagnosis_variables
    answers = np.array([len(plain.follow_ups.evidence(case).keys() - context) for case in cases.answers])

    def part(rows: slice) -> Forecasts:
        known = [{key: case[key] for key in context if key in case} for case in cases.answers[rows]]
        posteriors = cases.diagnosed(plain, rows=rows).posteriors
        priors, columns = diagnosed(plain, known, cases.groups[rows]).posteriors, cases.records.columns
        true = [columns[key].take(rows).likelihoods() > 0 if key in columns else posteriors[key] >= 0 for key in keys]
        own, before = [posteriors[key] for key in keys], [priors[key] for key in keys]
        return Forecasts.of(own, before, true, answers[rows], weights[rows])

    states = sum(len(plain.variables[key].states) for key in keys)
    return Forecasts.in_parts(len(cases), states, part)


def _scored(cases: CaseSet, forecasts: Forecasts, temperatures: Floats) -> CaseScores:
    parts, keys = [], cases.base.diagnosis_variables
    for rows in Forecasts.chunks(len(cases), forecasts.sizes.sum()):
        each = np.split(forecasts.take(rows).posteriors(temperatures[rows]), np.cumsum(forecasts.sizes)[:-1], axis=1)
        probabilities = cases.base.probabilities(dict(zip(keys, each, strict=True)))
        parts.append(cases.truths.score(probabilities, range(len(cases))[rows]))
    return CaseScores.joined(parts)


def _false_warnings(cases: CaseSet, new: Compiled, how: Calibrating, rng: np.random.Generator) -> FalseWarnings:
    """A threshold is proposed for a new temperature, or where the present one clearly misses its aim."""
    old = cases.base
    cases = cases.sample(int(np.clip(SCORING_WORK // max(old.diagnoser().work, 1), *SCORED)), rng)
    before = _fit_scores(cases, old, how)
    scores = before if new is old else _fit_scores(cases, new, how)
    found = FalseWarnings(len(cases), float(np.mean([old.fits_poorly(score) for score in before])))
    if (threshold := threshold_of(scores)) is None:
        return found
    after = float(np.mean(np.array(scores) > round(threshold, DIGITS)))
    low, high = metrics.wilson(found.before, len(cases))
    nearer = abs(after - FALSE_WARNINGS) < abs(found.before - FALSE_WARNINGS)
    if new is old and (low <= FALSE_WARNINGS <= high or not nearer):
        return found
    return found._replace(after=after, threshold=round(threshold, DIGITS))


def _fit_scores(cases: CaseSet, model: Compiled, how: Calibrating) -> list[float]:
    """Interviews hold their users' slips already, and so do rows that say who answered. Other rows are given some."""
    scores, rng = list[float](), np.random.default_rng(0)
    for group in sorted(set(cases.groups)):
        own, diagnoser = cases.take(cases.groups == group), model.diagnoser(group=group)
        told = list(zip(own.answers, own.openings or [()] * len(own), strict=True))
        if how.from_file and not group:
            scores += scores_with_slips(diagnoser, told, rng)
        else:
            fit = GoodnessOfFit(diagnoser)
            scores += [fit.score(diagnoser.step(*case)) for case in told]
    return scores
