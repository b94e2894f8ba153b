"""Each learning path from start to finish, for jobs and commands alike: a document, and the report on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats, normalised
from engine.learning import LearningMethod, OnProgress, Recipe, part_of
from engine.messages import message as _
from evaluation.learning import new_base, observing, reports
from evaluation.learning.comparison import Results, Trial, compare, fold_by_fold
from evaluation.learning.counted import FileCases
from evaluation.learning.experience import together
from evaluation.learning.plans import ColumnPlan, labelled, overruled, propose
from evaluation.learning.relearning import laplace_naive_bayes, relearn_from, relearning_from
from evaluation.learning.texts import TextTable
from knowledge.core.caseset import CaseSet, diagnosed
from knowledge.core.compiled import Compiled
from knowledge.core.document import DIAGNOSIS, Document, Settings

LEARNING_SHARE = 0.2  # of the work, when a comparison follows
COUNTING_SHARE = 0.2  # of a comparison, for its baseline of plain counts


@dataclass(frozen=True, eq=False)
class Proposed:
    document: Document
    report: dict[str, Any]
    support: list[dict[str, Any]] = field(default_factory=list)
    origin: Document | None = None  # what it is a change to; None for a new base
    counted: dict[str, Any] = field(default_factory=dict)  # counted.Mark


@dataclass(frozen=True)
class LearningRun:
    progress: Callable[..., None]
    compares: bool = True

    @property
    def learning(self) -> OnProgress:
        return lambda share: self.progress(share * LEARNING_SHARE if self.compares else share, 1, _("Learning"))

    def comparison(self, cases: CaseSet, trial: Trial) -> Any:
        def report(share: float) -> None:
            self.progress(LEARNING_SHARE + share * (1 - LEARNING_SHARE), 1, _("Testing on held-out cases"))

        return compare(cases, trial, report) if self.compares else None


class Choices(NamedTuple):
    """What a command or a program says of a table's columns, by their names as typed."""

    missing: Literal["", "unknown", "normal"] = ""
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    values: Sequence[str] = ()
    cuts: Mapping[str, str] = {}  # for those to cut into ranges; an empty text leaves the places open


def as_chosen(table: TextTable, diagnosis: str, choices: Choices, run: LearningRun) -> Proposed:
    """A new base, with each column used as proposed unless it is overruled."""
    normal = new_base.blanks_are_normal(table, diagnosis, choices.missing or "auto")
    cuts = {table.column(name).name: numbers for name, numbers in choices.cuts.items()}
    named = (("in", choices.keep), ("values", choices.values), ("out", choices.ignore))
    uses: dict[str, Any] = {table.column(name).name: use for use, names in named for name in names}
    plans = overruled(propose(table, diagnosis, blank_is_normal=normal), uses, cuts)
    return from_scratch(table, diagnosis, plans, Settings(missing=choices.missing), normal, run)


def from_scratch(
    table: TextTable,
    diagnosis: str,
    plans: Sequence[ColumnPlan],
    settings: Settings,
    blank_is_normal: bool,
    run: LearningRun,
) -> Proposed:
    known, diagnoses = labelled(table, diagnosis)

    def schema_from(cases: TextTable) -> new_base.Schema:
        return new_base.schema_of(cases, diagnosis, diagnoses, plans, blank_is_normal)

    @fold_by_fold
    def trial(train: Bools, test: Bools) -> Results:
        # Values and ranges are found again without the test cases, which must not shape them.
        seen = known.take(train)
        schema = schema_from(seen)
        outline, records, unseen = schema.document(settings), schema.records(seen), schema.records(known.take(test))

        def by(document: Document) -> Floats:
            base = Compiled(document)
            answers = unseen.only(base.findings).answers(base.network)
            return diagnosed(base, answers, openings=unseen.openings).probabilities

        return {
            _("This base"): by(new_base.with_subtypes(outline, records)),
            _("Plain counts (naive Bayes)"): by(laplace_naive_bayes(outline, records)),
            _("Always the commonest diagnosis (ZeroR)"): np.tile(shares, (len(unseen), 1)),
        }

    whole = schema_from(known)
    records, settings = whole.records(known), new_base.with_missing_rule(settings, known, whole, blank_is_normal)
    document = new_base.with_fit_threshold(
        new_base.with_subtypes(whole.document(settings), records, run.learning), records
    )
    # Of all the cases, as in a run: what is commonest among the others is the rarest in a stratified fold.
    shares = normalised(records.columns[DIAGNOSIS].shares().sum(axis=0))
    model = Compiled(whole.document(settings))
    labels = np.array(list(model.positions), dtype=object)[records.columns[DIAGNOSIS].codes]
    notices = reports.table_notices(document, records, len(table) - len(known), blank_is_normal)
    cases = CaseSet(model, records, known.rows, labels, np.full(len(known), ""))
    report = {
        "cases": len(known),
        "notices": [*table.notices, *notices],
        "columns": [asdict(plan) for plan in plans if plan.note or plan.use == "out"],
        "unanswered": reports.unanswered(document),
        "comparison": run.comparison(cases, trial),
    }
    counted = FileCases(replace(cases, ids=known.ids(known.id_column(besides=whole.columns.values())))).mark()
    return Proposed(document, report, reports.naive_support(model, records), counted=counted)


def new_tables(cases: CaseSet, recipe: Recipe, run: LearningRun) -> Proposed:
    model = cases.base

    def trial(training: Bools, on_progress: OnProgress) -> Iterator[Results]:
        tests = [cases.take(~train) for train in training.T]

        def by(method: LearningMethod, start: float, length: float) -> dict[int, Floats]:
            relearning = relearning_from(model, cases, replace(recipe, method=method))
            each = relearning.each(training, part_of(on_progress, start, length))
            return {fold: tests[fold].diagnosed(Compiled(own.document)).probabilities for fold, own in each}

        proposed = by(recipe.method, 0, 1 - COUNTING_SHARE)
        counted = {} if recipe.method == "counts" else by("counts", 1 - COUNTING_SHARE, COUNTING_SHARE)
        for fold, test in enumerate(tests):
            yield {**_beside_present(proposed[fold], test), **({_("Plain counts"): counted[fold]} if counted else {})}

    learned = relearn_from(model, cases, recipe, run.learning)
    report = {
        "cases": len(cases),
        "notices": [*cases.notices, *reports.unchanged_notices(model, learned.tallies)],
        **({"worth": recipe.worth} if recipe.method == "expert" else {}),
        "replaced": learned.replaced if recipe.method == "threshold" else None,
        "disagreements": reports.disagreement_rows(model, cases) if recipe.method == "expert" else None,
        "comparison": run.comparison(cases, trial),
    }
    document = new_base.with_fit_threshold(learned.document, cases.records) if learned.afresh else learned.document
    return Proposed(document, report, reports.support(model, together(recipe.experience, learned.tallies)))


def new_observers(cases: CaseSet, how: observing.Observing, run: LearningRun) -> Proposed:
    model, cases = cases.base, how.grouped(cases)

    @fold_by_fold
    def trial(train: Bools, test: Bools) -> Results:
        document = observing.with_groups(model.document, observing.observe(model, cases.take(train), how))
        tested = cases.take(test)
        return _beside_present(tested.diagnosed(Compiled(document)).probabilities, tested)

    groups = observing.observe(model, cases, how, run.learning)
    if not groups and how.method == "paired":
        raise InputError(
            _("No case was answered both by an expert and by someone else. Learn from the confirmed diagnoses alone.")
        )
    if not groups:
        raise InputError(_("The cases answer no finding. Check the names of the columns and their values."))
    report = {
        "cases": len(cases),
        "notices": list(cases.notices),
        "groups": [reports.group_report(model, cases, group, curve=run.compares) for group in groups],
        "comparison": run.comparison(cases, trial),
    }
    return Proposed(observing.with_groups(model.document, groups), report)


def _beside_present(proposed: Floats, cases: CaseSet) -> Results:
    return {_("This proposal"): proposed, _("Without it"): cases.diagnosed().probabilities}
