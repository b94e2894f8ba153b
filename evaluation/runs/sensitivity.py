"""How far the results depend on the expert's exact numbers, and on which of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine import Network
from engine.arrays import Floats, top
from engine.inference import variant
from engine.messages import message as _
from engine.model import disagreement
from engine.sampling import sample
from engine.trials import (
    CaseScores,
    TableRow,
    condition,
    influential_rows,
    likeliest_state,
    predicted_posteriors,
    with_noise,
    with_odds_scaled,
)
from evaluation.reports import Cell, Section, Table, share
from evaluation.runs.options import Options
from evaluation.wording import Wording
from knowledge.core.caseset import CaseSet

MOST_CASES = 200
NOISES = (0.25, 0.5, 1.0, 2.0)
DRAWS = 10
FACTOR = 3.0  # what a single cell's odds are multiplied and divided by
FACTORS = (FACTOR, 1 / FACTOR)
# Every trial compiles the network again, so the larger it is, the fewer tables and cells are tried.
MOST_TRIED, LEAST_TRIED, ENTRIES_TRIED = 700, 10, 4_000_000
LISTED = 15
CELLS_SHARE = 0.4  # of the progress bar
SHORTLISTED = 2 * LISTED  # by their predicted effect, which is close enough to the real one for that


@dataclass(frozen=True)
class Effect:
    scores: CaseScores
    moved: float  # how much probability went to other diagnoses, in the mean case
    changed: float  # the share of cases with another leader


class Bench:
    """Scores altered networks against the published one."""

    def __init__(self, cases: CaseSet, slip: float | None, progress: Callable[..., None]) -> None:
        self.cases, self.progress = cases, progress
        self.diagnoser = cases.base.diagnoser(slip)
        self.network = self.diagnoser.network
        self.probabilities = self._probabilities(self.network)
        self.scores = cases.truths.score(self.probabilities)
        sizes = [variable.table.parameters.shape for variable in self.network]
        self.cells = sum(rows for rows, _states in sizes)
        entries = sum(rows * states for rows, states in sizes)
        self.budget = int(np.clip(ENTRIES_TRIED // entries, LEAST_TRIED, MOST_TRIED))
        # The share of the bar for single cells is fixed, since how many need a trial is known only later.
        self.done, self.step = 0.0, (1 - CELLS_SHARE) / (len(NOISES) * DRAWS + min(self.budget, len(self.network)))

    def shortlist(self, cells: list[TableRow]) -> list[TableRow]:
        """Those that may be among the most telling: all, unless their effects can be predicted."""
        if len(cells) > SHORTLISTED and (
            predicted := predicted_posteriors(self.diagnoser, self.cases.answers, cells, FACTORS)
        ):
            moved = disagreement(self.cases.base.probabilities(predicted), self.probabilities).mean(axis=2).max(axis=1)
            cells = [cells[place] for place in sorted(top(moved, SHORTLISTED))]
        self.step = (1 - self.done) / max(1, len(FACTORS) * len(cells))
        return cells

    def _probabilities(self, network: Network) -> Floats:
        return self.cases.base.probabilities(variant(self.diagnoser, network=network).batch(self.cases.answers))

    def trial(self, network: Network) -> Effect:
        self.progress(self.done, 1)
        self.done += self.step
        probabilities = self._probabilities(network)
        scores = self.cases.truths.score(probabilities)
        moved = disagreement(probabilities, self.probabilities).mean()
        return Effect(scores, float(moved), float(np.mean(scores.leaders != self.scores.leaders)))


def section(cases: CaseSet, options: Options, progress: Callable[..., None]) -> Section:
    rng = np.random.default_rng(options.seed)
    bench = Bench(cases.sample(MOST_CASES, rng), options.slip, progress)
    noise = _all_at_once(bench, rng)
    effects = _table_effects(bench, rng)
    wording, most = Wording(cases.base), Counter(effects).most_common(LISTED)
    rows: list[list[Cell]] = [[wording.finding(name), share(effect)] for name, effect in most]
    note = _("Probability moved to other diagnoses in the mean case, with noise of 1 on that table alone.")
    tables = Table(_("The tables that matter most"), [_("Table"), _("Probability moved")], rows, note, drawn="bars")
    text = _(
        "Cases used: {}. Noise is normal, on the log-odds of every number: 1 turns 50% into about 27% or 73%.",
        len(bench.cases),
    )
    return Section(title=_("Sensitivity"), text=text, tables=[*noise, tables, _cells(bench, effects, rng)])


def _all_at_once(bench: Bench, rng: np.random.Generator) -> list[Table]:
    names, published = [variable.name for variable in bench.network], share(bench.scores.recall(1))
    rows: list[list[Cell]] = [[0, published, published, published, bench.scores.log_loss, share(0)]]
    for noise in NOISES:
        outcomes = [bench.trial(with_noise(bench.network, names, noise, rng)) for _draw in range(DRAWS)]
        recalls = np.array([outcome.scores.recall(1) for outcome in outcomes])
        loss, changed = np.mean([[outcome.scores.log_loss, outcome.changed] for outcome in outcomes], axis=0)
        rows.append([noise, *map(share, (recalls.mean(), recalls.min(), recalls.max())), loss, share(changed)])
    header = [_("Noise"), _("Mean recall@1"), _("Worst draw"), _("Best draw"), _("Log loss"), _("Leader changed")]
    chart = Table(_("Recall under noise"), header[:4], [row[:4] for row in rows], drawn="lines", axis=_("Recall@1"))
    return [chart, Table(_("Every number shaken at once"), header, rows, _("{} draws at each level.", DRAWS))]


def _table_effects(bench: Bench, rng: np.random.Generator) -> dict[str, float]:
    """A finding that no case answers, and that nothing depends on, cannot matter."""
    answered = Counter(finding for answers in bench.cases.answers for finding in answers)
    uses = answered + Counter({name: len(bench.cases) for name, children in bench.network.children.items() if children})
    names = [name for name, _count in uses.most_common(bench.budget)]
    return {name: bench.trial(with_noise(bench.network, [name], 1.0, rng)).moved for name in names}


def _cells(bench: Bench, effects: dict[str, float], rng: np.random.Generator) -> Table:
    cells = influential_rows(bench.network, effects, sample(bench.network, 1000, rng), bench.budget)
    tried = sorted((_cell(bench, cell) for cell in bench.shortlist(cells)), key=lambda pair: -pair[0])
    note = _(
        "Tried: {tried} of {all:,} cells. The odds of each one's likeliest value were multiplied and divided by "
        "{factor:g}. A negative change in log loss means that these cases favour the move.",
        tried=len(cells),
        all=bench.cells,
        factor=FACTOR,
    )
    header = [_("Cell"), _("Now"), _("Probability moved"), _("Log loss if raised"), _("Log loss if lowered")]
    return Table(_("The cells that matter most"), header, [r for _e, r in tried[:LISTED]], note)


def _cell(bench: Bench, cell: TableRow) -> tuple[float, list[Cell]]:
    variable, wording = bench.network[cell.variable], Wording(bench.cases.base)
    now = variable.table.parameters[cell.row]
    state = likeliest_state(bench.network, cell)
    outcomes = [bench.trial(with_odds_scaled(bench.network, cell, state, factor)) for factor in FACTORS]
    moved = max(outcome.moved for outcome in outcomes)
    name = f"{wording.finding(variable.name)} = {wording.values(variable.name, [variable.states[state]])}"
    changes = [round(outcome.scores.log_loss - bench.scores.log_loss, 4) for outcome in outcomes]
    label = _("{} ({})", name, _condition(bench.network, cell, wording))
    return moved, [label, share(now[state]), share(moved), *changes]


def _condition(network: Network, cell: TableRow, wording: Wording) -> str:
    given = condition(network, cell)
    if isinstance(given, str):
        return _("background") if given == "background" else _("when explained")
    return "; ".join(f"{wording.finding(key)}: {wording.values(key, [state])}" for key, state in given) or _("prior")
