"""The report on a calibration: what the base stated against what was observed, in sentences, a chart and tables."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from engine import metrics
from engine.analysis import FALSE_WARNINGS, LEAST_CASES
from engine.messages import joined
from engine.messages import message as _
from engine.trials import CaseScores
from evaluation.learning.comparison import MIN_SPECIMENS
from evaluation.reports import Cell, Section, Table, reliability_chart, share, stored
from knowledge.core.compiled import Compiled

Outcome = Literal["better", "no better", "faultless", "few"]

MANY_CASES = 500  # from here on there are ten bands and not five


class FalseWarnings(NamedTuple):
    """The share of some cases that get the warning that nothing fits, and what a new threshold makes of it."""

    cases: int
    before: float
    after: float | None = None
    threshold: float | None = None


def calibration_report(
    model: Compiled, outcome: Outcome, scores: Sequence[CaseScores], warnings: FalseWarnings | None
) -> list[dict[str, Any]]:
    """`scores` are those of the base as it stands and, if calibrating is better, the held-out ones."""
    names = [_("Before"), _("After")] if outcome == "better" else [_("As it stands")]
    bands = 10 if len(scores[0].right) >= MANY_CASES else 5
    curves = [metrics.calibration(each.confidence, each.right, bands) for each in scores]
    named = list(zip(names, curves, strict=True))
    # The band that is furthest out for most cases, before and after, so that neither sentence flatters.
    sentences = [_("{}: {}", name, _sentence(curve)) for name, curve in named]
    tables = [reliability_chart(named, _("What it said, and how often it was right"), _note(outcome))]
    tables += [_overall(names, scores, curves), *(_bands(name, curve) for name, curve in named)]
    stated = Section(title=_verdict(outcome), text=joined("\n", sentences), warning=_caveat(model), tables=tables)
    if warnings is None:
        return stored([stated])
    fit = Section(title=_("The warning that nothing fits"), text=_on_warnings(warnings, outcome))
    return stored([fit, stated] if warnings.threshold and outcome != "better" else [stated, fit])  # the change first


def _verdict(outcome: Outcome) -> str:
    return {
        "better": _("Calibrating makes the probabilities more honest"),
        "no better": _("Calibrating does not clearly help on held-out cases, so the probabilities stay as they are"),
        "faultless": _("It was right in every case, which cannot show how sure to be, so the probabilities stay"),
        "few": _("These are too few cases to calibrate on. Come back with {} or more", MIN_SPECIMENS),
    }[outcome]


def _sentence(curve: metrics.Calibration) -> str:
    band = int(np.argmax(np.abs(curve.forecast - curve.observed) * curve.counts))
    found = float(curve.forecast[band]), float(curve.observed[band]), int(curve.counts[band])
    return _("When it said about {:.0%}, it was right in {:.0%} (cases: {:,}).", *found)


def _note(outcome: Outcome) -> str:
    held_out = _("For “After”, each case was judged by a calibration on the others.") if outcome == "better" else ""
    return joined(" ", [_("A point under the diagonal is too confident."), held_out])


def _bands(name: str, curve: metrics.Calibration) -> Table:
    bands = zip(curve.forecast.tolist(), curve.counts.tolist(), curve.observed.tolist(), strict=True)
    rows: list[list[Cell]] = [[share(said), count, share(right, count)] for said, count, right in bands]
    return Table(name, [_("It said about"), _("Cases"), _("It was right in")], rows, _("In brackets, 95% intervals."))


def _overall(names: Sequence[str], scores: Sequence[CaseScores], curves: Sequence[metrics.Calibration]) -> Table:
    rows: list[list[Cell]] = [
        [_("It said, on average"), *(share(float(each.confidence.mean())) for each in scores)],
        [_("It was right in"), *(share(float(each.right.mean())) for each in scores)],
        [_("The gap in a band, on average"), *(share(curve.error) for curve in curves)],
    ]
    return Table(_("All the cases"), ["", *names], rows)


def _caveat(model: Compiled) -> str:
    """The cases that the tables are known to hold were left out. These are the ways in which more could hide."""
    if model.settings.subtypes:
        return _(
            "This base was learned from cases, and any that were recognised here are left out. If others of them are "
            "among these, the figures are too good, and so is a calibration on them. Use only new cases."
        )
    if model.settings.observers:
        return _(
            "How users answer was learned from cases. If these are the same ones, the figures are rather too good."
        )
    return ""


def _on_warnings(found: FalseWarnings, outcome: Outcome) -> str:
    before = _(
        "Each of these cases has one of your diagnoses, so the warning is false for them. The aim is {:.0%}. As it "
        "stood, it appeared for {:.0%} of {:,}.",
        FALSE_WARNINGS,
        found.before,
        found.cases,
    )
    if found.after is not None:
        after = _("It is now set from these cases, and appears for {:.0%} of them.", found.after)
    elif found.cases >= LEAST_CASES:
        after = _("These cases give no clear reason to change it.")
    elif outcome == "better":
        after = _("Setting it takes {} cases, so simulated ones will set it for the new probabilities.", LEAST_CASES)
    else:
        after = _("Setting it takes {} cases, so it stays as it is.", LEAST_CASES)
    return joined(" ", [before, after])
