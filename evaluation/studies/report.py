"""A study's report: Tables 2 to 5 and Figure 3 of Sottocornola et al. (2021)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diagnose.models import Session
from engine import metrics
from engine.arrays import Floats
from engine.lazy import cached_property
from engine.learning import MIN_RANKED_ANSWERS, agreement_rates
from engine.messages import message as _
from engine.trials import Corrected, Looks, Transfer
from evaluation.reports import Cell, Section, Table, share
from evaluation.runs.accuracy import Entrant, Performance, recall_header, scored, warnings_about, zero_r_row
from evaluation.wording import Wording, as_message
from knowledge.core.caseset import AnsweredCase, CaseSet
from knowledge.core.compiled import Compiled

SEED = 2021  # the folds are the same each time that the report is made


@dataclass(frozen=True)
class Look:
    """A participant's finished interview about a specimen."""

    participant: int
    specimen: str
    group: str
    answers: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Results:
    base: Compiled
    specimens: Sequence[AnsweredCase]  # with the expert's reference answers
    looks: Sequence[Look]

    @cached_property
    def expert(self) -> CaseSet:
        return CaseSet.of(self.base, [specimen for specimen in self.specimens if specimen.answers])

    @property
    def groups(self) -> dict[str, str]:
        """The groups that have finished a specimen, with their names, the most practised first."""
        present = {look.group for look in self.looks}
        return {group: as_message(name) for group, name in reversed(Session.Group.choices) if group in present}

    def seen_by(self, group: str) -> tuple[list[Look], CaseSet]:
        looks, labels = [look for look in self.looks if look.group == group], {s.id: s.label for s in self.specimens}
        cases = [AnsweredCase(look.specimen, labels[look.specimen], look.answers, group) for look in looks]
        return looks, CaseSet.of(self.base, cases)

    def transfer(self, group: str) -> Transfer:
        looks, cases = self.seen_by(group)
        places = {specimen.id: place for place, specimen in enumerate(self.specimens)}
        specimens = np.array([places[look.specimen] for look in looks])
        references = [self.specimens[place].answers for place in specimens]
        participants = np.array([look.participant for look in looks])
        seen = Looks(cases.answers, references, cases.truths, participants, specimens)
        return Transfer(self.base.diagnoser(group=group), seen)

    def expert_curve(self, transfer: Transfer) -> Floats:
        """Figure 3 for the expert's own answers, with findings in the order of a group's consensus."""
        expert, rows = self.expert, np.arange(len(self.expert))
        own = Transfer(self.base.diagnoser(), Looks(expert.answers, expert.answers, expert.truths, rows, rows))
        return own.curve(rows, transfer.ranking(transfer.everything), transfer.counts)


def report(results: Results, progress: Callable[..., None]) -> list[Section]:
    text = _("Tables and figures are numbered as in the apple study of Sottocornola et al. (2021).")
    parties = [(_("Reference expert"), 1, results.expert)] if len(results.expert) else []
    for group, name in results.groups.items():
        looks, cases = results.seen_by(group)
        parties.append((name, len({look.participant for look in looks}), cases))
    scores = [scored(Entrant(name, cases)) for name, _people, cases in parties]
    tables = [_table_2(parties), _table_3(results, scores)]
    overall = Section(title=_("Accuracy"), text=text, warning=warnings_about(scores), tables=tables)
    return [overall, *(_group_section(results, group, progress) for group in results.groups)]


def _table_2(parties: Sequence[tuple[str, int, CaseSet]]) -> Table:
    rows: list[list[Cell]] = [
        [name, people, len(set(cases.ids)), len(cases), sum(map(len, cases.answers)) / len(cases)]
        for name, people, cases in parties
    ]
    header = ["", _("People"), _("Specimens"), _("Diagnoses made"), _("Answers in each")]
    note = _("Interviews that are unfinished, have no answer or were left out by an evaluator do not count.")
    return Table(_("Table 2. Who took part"), header, rows, note)


def _table_3(results: Results, scores: Sequence[Performance]) -> Table:
    rows = [*(each.recall_row() for each in scores), zero_r_row(CaseSet.of(results.base, results.specimens))]
    note = _(
        "Tied diagnoses share their places. ZeroR always names the commonest diagnoses of the specimens. The 95% "
        "intervals take interviews to be independent, and so are too narrow where a specimen is seen many times."
    )
    return Table(_("Table 3. Recall@k"), recall_header(""), rows, note)


def _group_section(results: Results, group: str, progress: Callable[..., None]) -> Section:
    transfer, done = results.transfer(group), list(results.groups).index(group)
    corrected = transfer.corrected(np.random.default_rng(SEED), lambda part: progress(done + part, len(results.groups)))
    section = Section(title=_("Participants: {}", results.groups[group]))
    pairs = transfer.pairs(transfer.everything)
    if corrected:
        section.text = _(
            "Every correction is tested on participants and specimens that it was not learned from: both are split "
            "into up to five folds, and each block of interviews is scored by what the other folds taught."
        )
        section.tables.append(_table_5(corrected, bool(pairs)))
    else:
        section.warning = _("To test a correction fairly takes two participants or more, with different specimens.")
    if not pairs:
        section.warning += " " + _("The consensus, and what rests on it, needs the expert's reference answers.")
        return section
    section.tables.insert(0, _table_4(pairs, Wording(results.base)))
    if corrected:
        section.tables.append(_figure_3(_("Figure 3a. Participants"), transfer.counts, corrected.curve))
    section.tables.append(_figure_3(_("Figure 3b. The expert"), transfer.counts, results.expert_curve(transfer)))
    return section


def _table_4(pairs: Mapping[str, Floats], wording: Wording) -> Table:
    compared = {name: round(matrix.sum()) for name, matrix in pairs.items()}
    header = [_("Finding"), _("Rank"), _("Answers"), _("Consensus")]
    rows: list[list[Cell]] = []
    for place, (name, agreement) in enumerate(agreement_rates(pairs), start=1):
        rank = place if compared[name] >= MIN_RANKED_ANSWERS else None
        rows.append([wording.finding(name), rank, compared[name], share(agreement, compared[name])])
    note = _("The share of answers that agree. Where several values were ticked, they share the answer.")
    if min(compared.values()) < MIN_RANKED_ANSWERS:
        note += " " + _("A finding with under {} answers has no rank.", MIN_RANKED_ANSWERS)
    return Table(_("Table 4. Consensus with the expert"), header, rows, note)


def _table_5(corrected: Corrected, with_reference: bool) -> Table:
    names = {"plain": _("The network as it is (BN)"), "trained": _("Tables retrained (TRAIN-BN)")}
    note = _("Interviews tested: {}.", len(corrected.tested))
    if with_reference:
        names["best"] = _("Most reliable findings only (BEST-ATTR)")
        names["likelihood"] = _("Likelihood evidence (LH-EV)")
        names["shrunk"] = _("Likelihood evidence, shrunk (what a draft gets)")
        kept = ", ".join(f"{count:.0f}" for count in corrected.best_counts.mean(axis=0))
        note += " " + _("On average BEST-ATTR kept these numbers of findings: {}.", kept)
    rows: list[list[Cell]] = [
        [name, *(share(metrics.mean(column), len(column)) for column in corrected.hits[key].T)]
        for key, name in names.items()
    ]
    return Table(_("Table 5. Corrections"), recall_header(""), rows, note)


def _figure_3(title: str, counts: Sequence[int], curve: Floats) -> Table:
    header = recall_header(_("Findings used, the most reliable first"))
    rows: list = [[n, *(share(metrics.mean(c)) for c in hits.T)] for n, hits in zip(counts, curve, strict=True)]
    return Table(title, header, rows, drawn="lines", axis=_("Recall"), reaching=[0, 1])
