"""The tests of Oniśko, Druzdzel and Wasyluk (2000), section 6, on any base and its cases."""

from collections.abc import Callable
from dataclasses import replace

from engine import InputError
from engine.learning import OnProgress, Recipe, part_of
from engine.messages import joined
from engine.messages import message as _
from engine.trials import Design, merged, split, without
from evaluation.reports import Cell, Section, Table, share
from evaluation.runs.accuracy import Performance, by_diagnosis, recall_header, zero_r_row
from evaluation.runs.folds import folds_of, folds_text, recipe_for
from evaluation.runs.options import Options
from knowledge.core.caseset import CaseSet
from knowledge.workbench.shape import stage_of

THRESHOLDS = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
USUAL_THRESHOLD = 0.05  # fixed beforehand: the best point of a curve would be chosen on the test cases
WINDOWS = (1, 2, 3, 4)
MOST_SPLIT = 20
TRIALS = 2 * len(THRESHOLDS) + 3  # two curves, and the other models


class Trials:
    """Learns each model without the cases that test it. The version gives the structure and the expert's gates."""

    def __init__(self, cases: CaseSet, options: Options, progress: Callable[..., None]) -> None:
        self.cases, self.progress, self.folds = cases, progress, folds_of(cases, options)
        exact = cases.base.diagnoser(0.0)
        if not cases.base.several and len(cases.base.diagnoses) > MOST_SPLIT:
            raise InputError(_("Over {} diagnoses are too many to split into causes of their own.", MOST_SPLIT))
        own = Design.of(exact)
        if cases.base.settings.subtypes and (subtype := stage_of(cases.base.document)):
            # They came from cases, quite possibly these, and counts are far too thin to fill a row for each.
            own = without(own, subtype.key)
        self.single, self.several = (merged(own), own) if cases.base.several else (own, split(exact))
        self.counts = recipe_for(cases, options, "counts")
        self.records = {
            design: design.records(cases.answers, cases.truths.labels) for design in (self.single, self.several)
        }
        self.done = 0
        self.replaced: dict[Recipe, float] = {}  # the share of the gates' rows, when it learns from all the cases

    def result(self, name: str, design: Design, recipe: Recipe) -> Performance:
        probabilities, learned = design.cross_validate(self.records[design], recipe, self.folds, self._next())
        self.replaced[recipe] = learned.replaced
        return Performance(name, self.cases, self.cases.truths.score(probabilities))

    def _next(self) -> OnProgress:
        self.done += 1
        return part_of(lambda done: self.progress(done, TRIALS), self.done - 1, 1)


def section(cases: CaseSet, options: Options, progress: Callable[..., None]) -> Section:
    trials = Trials(cases, options, progress)
    several, counts = trials.several, trials.counts
    single = trials.result(_("One disorder"), trials.single, counts)
    plain = trials.result(_("Several disorders"), several, counts)
    sources = {
        _("noisy-OR from data"): replace(counts, source="data"),
        _("expert's noisy-OR"): replace(counts, source="expert"),
    }
    curves = {
        name: [
            trials.result(_("Thin rows by {}", name), several, replace(recipe, method="threshold", threshold=threshold))
            if threshold
            else plain
            for threshold in THRESHOLDS
        ]
        for name, recipe in sources.items()
    }
    smoothed = [curve[THRESHOLDS.index(USUAL_THRESHOLD)] for curve in curves.values()]
    pure = [trials.result(_("Pure {}", name), several, replace(r, method="noisy")) for name, r in sources.items()]
    shrunk = trials.result(_("Shrinkage, Telltale's default"), several, replace(counts, method="shrink"))
    tables = [
        _models([single, plain, *smoothed, *pure, shrunk]),
        _accuracy_by_threshold(curves, single),
        _replaced_by_threshold(trials),
        *by_diagnosis([single, plain, *smoothed]),
    ]
    return Section(title=_("HEPAR II's comparisons"), text=_text(trials, options), tables=tables)


def _text(trials: Trials, options: Options) -> str:
    made = (
        _("The one-disorder model merges the version's diagnoses into one variable.")
        if trials.cases.base.several
        else _("The several-disorder model makes each diagnosis a cause, linked to the findings that it moves most.")
    )
    sizes = _(
        "Written in full, the one-disorder model has {single:,} parameters and the other {several:,}.",
        single=trials.single.parameters,
        several=trials.several.parameters,
    )
    gates = _("Every variable with several parents is a gate. The expert's gates come from the version's tables.")
    return joined(" ", [folds_text(trials.cases, options), made, sizes, gates])


def _models(results: list[Performance]) -> Table:
    rows: list[list[Cell]] = [[*result.recall_row(WINDOWS), result.scores.log_loss] for result in results]
    rows.append([*zero_r_row(results[0].cases, WINDOWS), None])
    note = _("Thin rows are those with under {:.0f}% of the cases.", 100 * USUAL_THRESHOLD)
    return Table(_("Accuracy of each model"), [*recall_header("", WINDOWS), _("Log loss")], rows, note)


def _accuracy_by_threshold(curves: dict[str, list[Performance]], single: Performance) -> Table:
    header = [_("Threshold, as a share of the cases"), *(curve[-1].name for curve in curves.values()), single.name]
    rows: list[list[Cell]] = [
        [share(threshold), *(share(result.scores.recall(1)) for result in [*results, single])]
        for threshold, *results in zip(THRESHOLDS, *curves.values(), strict=True)
    ]
    title, note = _("Accuracy against the threshold"), _("At 0% no row is replaced.")
    return Table(title, header, rows, note, drawn="lines", axis=_("Recall@1"), reaching=[])


def _replaced_by_threshold(trials: Trials) -> Table:
    title = _("Rows replaced against the threshold")
    header = [_("Threshold, as a share of the cases"), _("Rows replaced")]
    recipe = replace(trials.counts, method="threshold")
    rows: list[list[Cell]] = [
        [share(threshold), share(trials.replaced[replace(recipe, threshold=threshold)] if threshold else 0.0)]
        for threshold in THRESHOLDS
    ]
    note = _("Where cases leave a cause unknown, its counts are estimated, so the line can dip.")
    return Table(title, header, rows, note, drawn="lines", axis=_("Share of the gates' rows"))
