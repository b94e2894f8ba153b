"""The three tables of Heckerman (1988), with his tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.arrays import Floats, Ints
from engine.decisions import expected_losses
from engine.lazy import cached_property
from engine.messages import message as _
from engine.trials import PERMUTATIONS, case_weights, permutation_test, rated, spread, wilcoxon_tests
from evaluation.comparison.rating import COMPARED, beliefs
from evaluation.models import RatedCase
from evaluation.reports import Cell, Section, Table
from evaluation.runs.options import METHOD_NAMES
from evaluation.wording import Wording, as_message
from knowledge.core.caseset import causes_in, diagnosed
from knowledge.core.compiled import Compiled
from knowledge.core.document import Utilities

SEED = 1988  # so that a report shows the same significance levels each time that it is opened


@dataclass(frozen=True)
class Panel:
    """The cases that count, and what every method makes of them."""

    base: Compiled
    cases: Sequence[RatedCase]
    slip: float

    @cached_property
    def weights(self) -> Floats:
        prior = self.base.probabilities(self.base.diagnoser(self.slip).priors)
        return case_weights(prior, [causes_in(self.base, case.truth)[0] for case in self.cases])

    @cached_property
    def losses(self) -> Floats:
        """[true diagnosis, diagnosis made]. Without utilities every error costs 1."""
        if not self.utilities:
            return 1 - np.eye(len(self.base.diagnoses))
        classes = {key: place for place, each in enumerate(self.utilities.classes) for key in each.members}
        return self.base.losses_under(self.utilities)[:, [classes[each.key] for each in self.base.diagnoses]]

    @cached_property
    def utilities(self) -> Utilities | None:
        """Only utilities that cover every diagnosis can rate whichever one a method names."""
        utilities = self.base.settings.utilities
        covered = {key for each in utilities.classes for key in each.members} if utilities else set()
        return utilities if covered >= self.base.positions.keys() else None

    def best(self, probabilities: Floats) -> Ints:
        """Equation 10."""
        return expected_losses(probabilities, self.losses).argmin(axis=-1)

    @cached_property
    def choices(self) -> dict[str, Ints]:
        """Each procedure's diagnosis for each case."""
        believed = beliefs(self.base, [case.answers for case in self.cases], self.slip)
        likeliest = {as_message(METHOD_NAMES[method]): believed[method].argmax(axis=1) for method in COMPARED}
        return {_("Simple Bayes-MEU"): self.best(believed["simple-bayes"]), **likeliest}

    def given(self, field: str) -> Floats:
        return np.array([getattr(case, field) for case in self.cases])


def report(base: Compiled, cases: Sequence[RatedCase], slip: float) -> list[Section]:
    """Until the expert has finished a case, the base's own exact inference stands in as the gold standard."""
    usable = [case for case in cases if not case.set_aside]
    finished = [case for case in usable if not case.step]
    sections = []
    if finished:
        panel = Panel(base, finished, slip)
        sections = [_decisions(panel, panel.given("informed"), _("Informed gold standard")), _expert(panel)]
    elif usable:
        exact = diagnosed(base, [case.answers for case in usable], slip=slip).probabilities
        sections = [_decisions(Panel(base, usable, slip), exact, _("The network's own probabilities"))]
        sections[0].warning = _(
            "No expert has finished a case, so the network's own probabilities stand in as the gold standard. "
            "That favours simple Bayes, which equals them wherever findings are independent."
        )
    return [*sections, _set_aside(base, [case for case in cases if case.set_aside])]


def _decisions(panel: Panel, gold: Floats, gold_name: str) -> Section:
    utilities = panel.utilities
    text = _("Cases: {}, weighted by the prior probability of their true diagnosis.", len(panel.cases))
    if utilities:
        text += " " + _("A rating is an expected loss, in {}.", utilities.unit) + f" {utilities.note}".rstrip()
    else:
        text += " " + _("This version does not give utilities for all its diagnoses, so every wrong diagnosis costs 1.")
    text += " " + _("MEU picks the diagnosis of maximum expected utility; the other methods pick their likeliest.")
    tables = [
        _rating_table(_("Table 1. Ratings of the inference methods"), panel, gold, gold_name, panel.choices),
        _permutation_table(panel, gold, panel.choices),
    ]
    return Section(title=_("Decision-theoretic ratings"), text=text, tables=tables)


def _rating_table(title: str, panel: Panel, gold: Floats, gold_name: str, choices: dict[str, Ints]) -> Table:
    ideal = rated(gold, panel.losses, panel.best(gold))
    rows: list[list[Cell]] = [[gold_name, spread(ideal, panel.weights).mean, None, None, None]]
    for name, chosen in choices.items():
        loss = rated(gold, panel.losses, chosen)
        difference = spread(loss - ideal, panel.weights)
        rows.append([name, spread(loss, panel.weights).mean, *difference, np.isclose(loss, ideal, 1e-12).sum()])
    header = ["", _("Absolute mean"), _("Mean difference"), _("SD of the difference"), _("Cases with no extra loss")]
    return Table(title, header, rows)


def _permutation_table(panel: Panel, gold: Floats, choices: dict[str, Ints]) -> Table:
    rng = np.random.default_rng(SEED)
    losses = {name: rated(gold, panel.losses, chosen) for name, chosen in choices.items()}
    rows: list[list[Cell]] = []
    for first, second in combinations(losses, 2):
        gaps = losses[second] - losses[first]
        level = permutation_test(gaps, panel.weights, rng)
        rows.append([_pair(second, first), spread(gaps, panel.weights).mean, level])
    note = _("Two-sided, from {:,} random swaps within cases.", PERMUTATIONS)
    return Table(_("Monte Carlo permutation test"), ["", _("Mean extra loss"), _("Significance level")], rows, note)


def _pair(first: str, second: str) -> str:
    return _("{first} against {second}", first=first, second=second)


def _expert(panel: Panel) -> Section:
    marks = {as_message(METHOD_NAMES[m]): np.array([(case.ratings or {})[m] for case in panel.cases]) for m in COMPARED}
    means: list[list[Cell]] = [[name, *spread(given, panel.weights)] for name, given in marks.items()]
    levels: list[list[Cell]] = [[_pair(a, b), *wilcoxon_tests(marks[a], marks[b])] for a, b in combinations(marks, 2)]
    note = _("Two-sided significance levels, unweighted. The paper used the two-sample test.")
    informed, gold_name = panel.given("informed"), _("Informed gold standard")
    descriptive = {_("Descriptive gold standard"): panel.best(panel.given("descriptive"))}
    tables = [
        Table(_("Table 2. The expert's ratings, from 0 to 10"), ["", _("Mean"), _("SD")], means),
        Table(_("Wilcoxon test"), ["", _("Two-sample rank test"), _("Paired signed-rank test")], levels, note),
        _rating_table(_("Table 3. Ratings of the expert's distributions"), panel, informed, gold_name, descriptive),
        _permutation_table(panel, informed, {gold_name: panel.best(informed), **descriptive}),
    ]
    return Section(title=_("The expert's judgement"), tables=tables)


def _set_aside(base: Compiled, cases: Sequence[RatedCase]) -> Section:
    if not cases:
        return Section(title=_("Cases set aside"), text=_("None: every case can be explained."))
    rows: list[list[Cell]] = [[case.name, Wording(base).diagnosis(case.truth), case.set_aside] for case in cases]
    table = Table(_("Left out of every table"), [_("Case"), _("Truth"), _("Why")], rows)
    return Section(title=_("Cases set aside"), tables=[table])
