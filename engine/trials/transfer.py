"""Carrying an expert's model over to other users (Sottocornola et al. 2021, Tables 4 and 5 and Figure 3).

A *look* is one participant's answers about one specimen. Each look is scored by corrections that were learned from
other participants' looks at other specimens.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.inference import Answers, Diagnoser, variant
from engine.lazy import cached_property
from engine.learning import OnProgress, Recipe, Records, learn_tables, no_progress, observers
from engine.metrics import stratified_folds
from engine.trials.disorders import Design
from engine.trials.scoring import Truths

FOLDS = 5  # of the participants, and of the specimens
MAX_K = 3  # the paper reports recall at k = 1 … 3
MAX_CURVE_POINTS = 40  # of recall against the number of findings


@dataclass(frozen=True)
class Looks:
    answers: Sequence[Answers]
    references: Sequence[Answers]  # the expert's answers about the same specimens
    truths: Truths
    participants: Ints
    specimens: Ints


@dataclass(frozen=True)
class Corrected:
    """Each tested look's credit at k = 1 … MAX_K, under each correction."""

    tested: Ints  # the looks that had others to learn from
    hits: dict[str, Floats]  # plain, trained, best, likelihood, shrunk: (tested, MAX_K)
    curve: Floats  # (counts, tested, MAX_K), with only the most reliable findings
    best_counts: Floats  # (tested, MAX_K): how many findings `best` kept


class Transfer:
    """The paper's corrections of `diagnoser` for the users behind `looks`. `rows` are positions among the looks."""

    def __init__(self, diagnoser: Diagnoser, looks: Looks) -> None:
        self.diagnoser, self.looks, self.design = diagnoser, looks, Design.of(diagnoser)
        self.reported = self.design.records(looks.answers, looks.truths.labels)
        self.reference = Records.from_answers(diagnoser.network, looks.references).without(diagnoser.context)
        self.everything = np.arange(len(looks.answers))

    def pairs(self, rows: Ints) -> dict[str, Floats]:
        return observers.paired_counts(self.reference.take(rows), self.reported.take(rows))

    def ranking(self, rows: Ints) -> list[str]:
        """The findings by their consensus in these looks, and after them those with no answers to compare."""
        ranked = [name for name, _ in observers.agreement_rates(self.pairs(rows))]
        return list(dict.fromkeys([*ranked, *self._seen]))

    @cached_property
    def _seen(self) -> list[str]:
        seen = self.reference.columns.keys() | self.reported.columns.keys()
        return [name for name in self.diagnoser.findings if name in seen and name not in self.diagnoser.context]

    @cached_property
    def counts(self) -> list[int]:
        """The numbers of findings that curves are drawn at."""
        most = len(self._seen)
        return sorted({round(count) for count in np.linspace(min(1, most), most, MAX_CURVE_POINTS)})

    def _hits(self, diagnoser: Diagnoser, cases: Sequence[Answers], rows: Ints) -> Floats:
        return self.looks.truths.score(self.design.probabilities(diagnoser.batch(cases)), rows.tolist()).hits[:, :MAX_K]

    def curve(self, rows: Ints, ranking: Sequence[str], counts: Sequence[int]) -> Floats:
        """Credit with only the first findings of a ranking, for each count: (counts, rows, MAX_K)."""
        place = {name: position for position, name in enumerate(ranking)}
        cases = [
            {name: values for name, values in self.looks.answers[row].items() if place.get(name, -1) < count}
            for count in counts
            for row in rows
        ]
        return self._hits(self.diagnoser, cases, np.tile(rows, len(counts))).reshape(len(counts), -1, MAX_K)

    def blocks(self, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
        """(looks to learn from, looks to test). The two share no participant and no specimen."""
        looks = self.looks
        by_participant = _folds(looks.participants, np.zeros_like(looks.participants), rng)
        by_specimen = _folds(looks.specimens, looks.truths.strata, rng)
        for participant_fold, specimen_fold in np.ndindex(FOLDS, FOLDS):
            train = np.flatnonzero((by_participant != participant_fold) & (by_specimen != specimen_fold))
            test = np.flatnonzero((by_participant == participant_fold) & (by_specimen == specimen_fold))
            if len(train) and len(test):
                yield train, test

    def corrected(self, rng: np.random.Generator, on_progress: OnProgress = no_progress) -> Corrected | None:
        """None if no look has another participant's look at another specimen to learn from."""
        blocks, parts = list(self.blocks(rng)), []
        for done, (train, test) in enumerate(blocks):
            on_progress(done / len(blocks))
            parts.append(self._block(train, test))
        if not parts:
            return None
        return Corrected(
            tested=np.concatenate([part.tested for part in parts]),
            hits={name: np.concatenate([part.hits[name] for part in parts]) for name in parts[0].hits},
            curve=np.concatenate([part.curve for part in parts], axis=1),
            best_counts=np.concatenate([part.best_counts for part in parts]),
        )

    def _block(self, train: Ints, test: Ints) -> Corrected:
        diagnoser, design, pairs = self.diagnoser, self.design, self.pairs(train)
        # A study's specimens are chosen, not drawn, so they say nothing about the priors.
        recipe = Recipe("expert", keep_priors=True)
        trained = learn_tables(design.network, self.reported.take(train), recipe, design.diagnoses, design.normal)
        models = {
            "plain": diagnoser,
            "trained": variant(diagnoser, network=trained.network),
            "likelihood": variant(diagnoser, confusion=observers.empirical_confusion(pairs)),
            "shrunk": variant(diagnoser, confusion=observers.shrunk_confusion(pairs)),
        }
        cases = [self.looks.answers[row] for row in test]
        hits = {name: self._hits(model, cases, test) for name, model in models.items()}
        ranking = self.ranking(train)
        in_training, curve = (self.curve(rows, ranking, self.counts) for rows in (train, test))
        # Of equally good counts the largest wins: findings are dropped only if that helps.
        best = len(self.counts) - 1 - np.nansum(in_training, axis=1).round(9)[::-1].argmax(axis=0)
        hits["best"] = curve[best, :, np.arange(MAX_K)].T
        return Corrected(test, hits, curve, np.tile(np.array(self.counts, dtype=float)[best], (len(test), 1)))


def _folds(owners: Ints, strata: Ints, rng: np.random.Generator) -> Ints:
    """A fold for each look, the same for all the looks of one participant, or at one specimen."""
    _, first, inverse = np.unique(owners, return_index=True, return_inverse=True)
    return stratified_folds(strata[first], FOLDS, rng)[inverse]
