"""Simulated interviews: how accuracy grows with the questions, in three orders, for two kinds of user."""

from collections.abc import Callable

import numpy as np

from engine import metrics
from engine.arrays import Floats
from engine.messages import message as _
from engine.trials import CaseAnswers, SimulatedUser, by_value_of_information, in_order
from evaluation.reports import Section, Table, share
from evaluation.runs.options import Options
from knowledge.core.caseset import CaseSet

MOST_CASES = 300
CARELESS_SKIPS = 0.1


def section(cases: CaseSet, options: Options, progress: Callable[..., None]) -> Section:
    rng = np.random.default_rng(options.seed)
    cases = cases.sample(MOST_CASES, rng)
    limit = min(options.questions, len(cases.base.findings))
    diagnoser = cases.base.diagnoser(options.slip)
    users = {_("Careful users"): SimulatedUser(), _("Careless users"): SimulatedUser(options.careless, CARELESS_SKIPS)}
    tables, stops = [], []
    for number, (name, user) in enumerate(users.items()):
        played = []
        for row, case in enumerate(cases.answers):
            progress(number * len(cases) + row, len(users) * len(cases))
            played.append(_play(cases, row, user.reports(diagnoser, case, rng), options.slip, limit, rng))
        right, stated, asked = (np.array(part) for part in zip(*played, strict=True))
        tables.append(_curves(name, right))
        at_stop = metrics.mean(right[np.arange(len(cases)), 0, asked[:, 0]])
        stops.append([name, asked[:, 0].mean(), share(at_stop, len(cases)), share(stated.mean()), asked[:, 1].mean()])
    text = _(
        "Cases played: {cases}. A careful user gives the case's own answers. "
        "A careless one gets {wrong:.0f}% of them wrong and skips {skips:.0f}%. "
        "A question that the case does not answer is asked, and brings nothing. "
        "The fixed order is that of the knowledge base.",
        cases=len(cases),
        wrong=100 * options.careless,
        skips=100 * CARELESS_SKIPS,
    )
    if cases.openings:
        text += " " + _("Each interview begins with what its case said unasked, which counts as no question.")
    note = _("A checklist is one question. An interview that has not offered by question {} ends there.", limit)
    header = ["", _("Questions asked"), _("Recall@1"), _("Stated probability"), _("Findings asked")]
    stopping = Table(_("Stopping when the interview offers to"), header, stops, note)
    return Section(title=_("Simulated interviews"), text=text, tables=[*tables, stopping])


def _play(
    cases: CaseSet, row: int, reported: CaseAnswers, slip: float | None, limit: int, rng: np.random.Generator
) -> tuple[Floats, float, tuple[int, int]]:
    """Recall@1 in each order after each question, (3, limit + 1); the leader's probability at the stop; the stop."""
    interviewer, opening = cases.base.interviewer(slip), cases.openings[row] if cases.openings else ()
    findings = interviewer.diagnoser.findings
    chosen, stop = by_value_of_information(interviewer, reported, limit, opening)
    shuffled = [findings[place] for place in rng.permutation(len(findings))]
    others = [in_order(interviewer.diagnoser, reported, order, limit, opening) for order in (findings, shuffled)]
    curves = [cases.base.probabilities(each) for each in (chosen, *others)]
    scores = [cases.truths.score(curve, [row] * (limit + 1)) for curve in curves]
    return np.array([each.hits[:, 0] for each in scores]), curves[0][stop.screens].max(), stop


def _curves(title: str, right: Floats) -> Table:
    header = [_("Questions asked"), _("Value of information"), _("Fixed order"), _("Random order")]
    rows: list = [[asked, *(share(metrics.mean(order)) for order in orders)] for asked, orders in enumerate(right.T)]
    return Table(title, header, rows, drawn="lines", axis=_("Recall@1"), reaching=[0, 1])
