"""Versions and methods side by side: recall, probability scores, confusions and calibration."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from engine import metrics
from engine.arrays import chunks
from engine.messages import joined
from engine.messages import message as _
from engine.trials import DEPTH, NOTHING, CaseScores
from evaluation.reports import Cell, Section, Table, reliability_chart, share
from knowledge.core.caseset import CaseSet, Diagnosed
from knowledge.core.compiled import Compiled

CHUNK_CASES, CHUNK_ENTRIES = 2000, 2_000_000
MOST_DIAGNOSES, MOST_CONFUSED, MOST_MATRICES = 100, 25, 4
KS = (1, 2, 3)


@dataclass(frozen=True)
class Entrant:
    """One way of diagnosing the cases."""

    name: str
    cases: CaseSet
    method: str = "bayes"
    slip: float | None = None

    def diagnosed(self, rows: slice) -> Diagnosed:
        return self.cases.diagnosed(slip=self.slip, method=self.method, rows=rows)


@dataclass
class Performance:
    name: str
    cases: CaseSet
    scores: CaseScores
    relative_entropy: float | None = None  # from the first entrant's probabilities
    conflicts: list[str] = field(default_factory=list)  # the ids of cases whose answers cannot all hold
    approximate: bool = False

    def recall_row(self, ks: Sequence[int] = KS) -> list[Cell]:
        return [self.name, *(share(self.scores.recall(k), self.scores.ranked) for k in ks)]


def chunks_of(count: int, base: Compiled) -> Iterable[slice]:
    """So that many cases over many diagnoses never need one array."""
    return chunks(count, max(1, min(CHUNK_CASES, CHUNK_ENTRIES // len(base.diagnoses))))


def scored(entrant: Entrant, reference: Entrant | None = None) -> Performance:
    cases, parts, divergence, conflicts, approximate = entrant.cases, [], 0.0, [], False
    reference = reference if reference and _same_diagnoses(reference.cases, cases) else None
    for rows in chunks_of(len(cases), cases.base):
        result = entrant.diagnosed(rows)
        parts.append(cases.truths.score(result.probabilities, range(len(cases))[rows]))
        conflicts += cases.ids[rows][result.conflicts | (parts[-1].leaders == NOTHING)].tolist()
        approximate |= bool(result.approximate.any())
        if reference:
            first = reference.diagnosed(rows).posteriors
            divergence += sum(metrics.relative_entropy(first[name], result.posteriors[name]).sum() for name in first)
    entropy = float(divergence / len(cases)) if reference else None
    return Performance(entrant.name, cases, CaseScores.joined(parts), entropy, conflicts, approximate)


def _same_diagnoses(first: CaseSet, second: CaseSet) -> bool:
    def shape(base: Compiled) -> dict[str, tuple[str, ...]]:
        return {name: base.network[name].states for name in base.diagnosis_variables}

    return shape(first.base) == shape(second.base)


def class_names(cases: CaseSet) -> list[str]:
    return [" / ".join(cases.base.diagnoses[place].name for place in label) for label in cases.truths.classes]


def _class_keys(cases: CaseSet) -> list[tuple[str, ...]]:
    """For each of `truths.classes`, what identifies it across versions."""
    return [tuple(cases.base.diagnoses[place].key for place in label) for label in cases.truths.classes]


def zero_r_row(cases: CaseSet, ks: Sequence[int] = KS, ranked: int | None = None) -> list[Cell]:
    guessing = cases.truths.zero_r()
    return ["ZeroR", *(share(guessing[k - 1], ranked) for k in ks)]


def recall_header(first: str, ks: Sequence[int] = KS) -> list[str]:
    return [first, *(_("Recall@{}", k) for k in ks)]


def sections(results: Sequence[Performance]) -> list[Section]:
    text = _(
        "Recall@k is the share of cases whose true diagnosis is among the first k. Tied diagnoses share their "
        "places, and a diagnosis with probability zero is never counted as found."
    )
    tables = [recall_table(results), _recall_by_k(results), probability_scores(results), _calibration(results)]
    overall = Section(title=_("Accuracy"), text=text, warning=warnings_about(results), tables=tables)
    each = [*by_diagnosis(results), *map(_confusion, results[:MOST_MATRICES])]
    return [overall, Section(title=_("Each diagnosis"), tables=each)]


def warnings_about(results: Sequence[Performance]) -> str:
    warnings = []
    for result in results:
        if result.approximate:
            warnings.append(_("{}: the probabilities are approximate.", result.name))
        if result.conflicts:
            found = result.name, len(result.conflicts), ", ".join(result.conflicts[:20])
            warnings.append(_("{}: no diagnosis explains {} of the cases ({}). They still count.", *found))
    return joined(" ", warnings)


def recall_table(results: Sequence[Performance]) -> Table:
    ranked = results[0].scores.ranked
    rows = [*(result.recall_row() for result in results), zero_r_row(results[0].cases, ranked=ranked)]
    note = _(
        "Cases: {:,}. In brackets, 95% Wilson intervals. ZeroR always names the commonest diagnoses of these cases.",
        ranked,
    )
    return Table(_("Recall"), recall_header(""), rows, note)


def _recall_by_k(results: Sequence[Performance]) -> Table:
    guessing, ks = results[0].cases.truths.zero_r(), range(1, min(DEPTH, len(results[0].cases.base.diagnoses)) + 1)
    header = ["k", *(result.name for result in results), "ZeroR"]
    rows: list = [[k, *(share(result.scores.recall(k)) for result in results), share(guessing[k - 1])] for k in ks]
    return Table(_("Recall against the length of the list"), header, rows, drawn="lines", axis=_("Recall@k"))


def probability_scores(results: Sequence[Performance]) -> Table:
    note = _("Lower is better. Log loss is the relative entropy from the truth, in nats.")
    header = ["", _("Log loss"), _("Brier score"), _("Calibration error")]
    rows: list[list[Cell]] = [[r.name, r.scores.log_loss, r.scores.brier, r.scores.calibration.error] for r in results]
    if any(result.relative_entropy is not None for result in results):
        note += " " + _("The last column is the relative entropy from the probabilities of the first row.")
        header.append(_("Relative entropy"))
        rows = [[*row, result.relative_entropy] for row, result in zip(rows, results, strict=True)]
    return Table(_("How good the probabilities are"), header, rows, note)


def _calibration(results: Sequence[Performance]) -> Table:
    note = _("Cases in ten bins. A point under the diagonal is too confident.")
    return reliability_chart([(result.name, result.scores.calibration) for result in results], _("Calibration"), note)


def by_diagnosis(results: Sequence[Performance]) -> list[Table]:
    """Oniśko et al., Figures 5 and 8. With as many cases of each diagnosis, there is nothing to draw."""
    cases = results[0].cases
    names, keys = class_names(cases), _class_keys(cases)
    recalls = [dict(zip(_class_keys(r.cases), r.cases.truths.recall_by_class(r.scores), strict=True)) for r in results]
    counts = Counter(place for places in cases.truths.places for place in places)
    rows: list[list[Cell]] = [
        [names[place], count, *(share(recall.get(keys[place]), count) for recall in recalls)]
        for place, count in counts.most_common(MOST_DIAGNOSES)
    ]
    note = _("The {} diagnoses with most cases.", MOST_DIAGNOSES) if len(counts) > MOST_DIAGNOSES else ""
    header = [_("Diagnosis"), _("Cases"), *(result.name for result in results)]
    table = Table(_("Recall@1 for each diagnosis"), header, rows, note)
    if len(set(table.column(1))) < 2:
        return [table]
    return [table, replace(table, title=_("Accuracy against the number of cases"), drawn="points", axis=_("Recall@1"))]


def _confusion(result: Performance) -> Table:
    """A case stands on the diagonal if one of its causes covers its leader, and else in the row of its first cause."""
    truths, names = result.cases.truths, class_names(result.cases)
    pairs = Counter(
        next(((own, own) for own in places if leader in truths.classes[own]), (places[0], leader))
        for places, leader in zip(truths.places, result.scores.leaders.tolist(), strict=True)
        if places
    )
    seen = Counter(place for true, leader in pairs.elements() for place in (true, true, leader))  # truths count double
    shown = sorted([place for place, _count in seen.most_common() if place != NOTHING][:MOST_CONFUSED])
    others = Counter(true for true, leader in pairs.elements() if true in shown and leader not in shown)
    header = [_("Truth"), *(names[place] for place in shown), *([_("Other or none")] if others else [])]
    rows: list[list[Cell]] = [
        [names[true], *(pairs[true, leader] for leader in shown), *([others[true]] if others else [])]
        for true in sorted({true for true, _leader in pairs}.intersection(shown))
    ]
    note = _("Of tied leaders, the first in the knowledge base is counted.")
    return Table(_("Confusion matrix: {}", result.name), header, rows, note, drawn="heat", axis=_("Leader"))
