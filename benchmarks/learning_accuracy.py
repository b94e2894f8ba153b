"""Bases learned from case tables, by repeated stratified 10-fold cross-validation. Everyone who errs is simulated."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import benchmarks.django_ready  # noqa: F401
from benchmarks.timing import parser, print_table, reference_data
from engine import metrics
from engine.arrays import Bools, Floats
from engine.decisions import Interviewer
from engine.decisions.plan import SURE
from engine.learning import observers
from engine.learning.records import Records
from engine.trials.users import CaseAnswers, SimulatedUser
from evaluation.learning import new_base, plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.proposals import changed, with_observers
from evaluation.learning.relearning import laplace_naive_bayes
from knowledge.core.cases import likely_truth
from knowledge.core.compiled import Compiled
from knowledge.core.document import DIAGNOSIS, Settings

SETS = ("soybean", "dermatology", "lymphography", "primary-tumor")
FOLDS = 10
CONFIRMED = 77
QUESTIONS = 10
# Sottocornola et al. (2021), Table 4.
CONSENSUS = (
    *(0.988, 0.985, 0.964, 0.950, 0.926, 0.917, 0.872, 0.837, 0.837, 0.817, 0.809, 0.792, 0.790, 0.782),
    *(0.760, 0.755, 0.750, 0.740, 0.731, 0.694, 0.636, 0.623, 0.607, 0.594, 0.588, 0.417, 0.321),
)

Measures = dict[tuple[str, str], Floats]  # by table and row: a value for each case


class CaseFile:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            table = read_case_table(file, path.name)
        self.truth = likely_truth(list(table.columns))
        self.table, self.diagnoses = plans.labelled(table, self.truth)
        self.labels = self.diagnoses.read(self.table.column(self.truth)).codes


class Fold:
    """Everything but the list of diagnoses comes from the training cases alone."""

    def __init__(self, file: CaseFile, test: Bools, rng: np.random.Generator) -> None:
        seen, self.rng = file.table.take(~test), rng
        normal = new_base.blanks_are_normal(seen, file.truth)
        chosen = plans.propose(seen, file.truth, blank_is_normal=normal)
        schema = new_base.schema_of(seen, file.truth, file.diagnoses, chosen, normal)
        self.train, self.test = schema.records(seen), schema.reported(file.table.take(test))
        self.as_given = schema.reported(seen)
        outline = schema.document(Settings())
        self.base = Compiled(new_base.with_subtypes(outline, self.train))
        self.laplace = Compiled(laplace_naive_bayes(outline, self.train))
        self.cases, self.truth = self.test.without([DIAGNOSIS]).answers(self.base.network), file.labels[test]

    def right(self, probabilities: Floats | Sequence[Floats]) -> Floats:
        return 100 * metrics.hits(np.array(probabilities), self.truth, 1)[:, 0]

    def all_answers(self) -> Measures:
        forest = RandomForestClassifier(300, random_state=0)
        regression = GridSearchCV(
            LogisticRegression(max_iter=500), {"C": [0.03, 0.1, 0.3, 1, 3, 10]}, scoring=_log_score, cv=self._inner()
        )
        found = {
            "Telltale": self.base.diagnoser().batch(self.cases)[DIAGNOSIS],
            "Laplace naive Bayes": self.laplace.diagnoser().batch(self.cases)[DIAGNOSIS],
            "Logistic regression": self._by(regression),
            "Random forest": self._by(forest),
        }
        accuracy = {("All answers: accuracy (%)", name): self.right(each) for name, each in found.items()}
        return accuracy | {
            ("All answers: log loss", name): metrics.surprises(p, self.truth) for name, p in found.items()
        }

    def _inner(self) -> list:
        """Classes too rare for three folds stay in every training part, since each fit must know every class."""
        labels = self.train.columns[DIAGNOSIS].codes
        folds = np.where(np.bincount(labels)[labels] < 3, -1, metrics.stratified_folds(labels, 3, self.rng))
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(3)]

    def _by(self, classifier: RandomForestClassifier | GridSearchCV) -> Floats:
        """With half a case of every class mixed in, so that no baseline is charged for a probability of 0."""
        classifier.fit(_features(self.as_given), self.train.columns[DIAGNOSIS].codes)
        probabilities = np.zeros((len(self.test), len(self.base.diagnoses)))
        probabilities[:, classifier.classes_] = classifier.predict_proba(_features(self.test))
        return (probabilities * len(self.train) + 0.5) / (len(self.train) + 0.5 * probabilities.shape[1])

    def interviews(self) -> Measures:
        measures = {}
        by_bits = Compiled(changed(self.base.document, {}, least_rise=0.0))
        models = {
            "Telltale": self.base,
            "Telltale, by the least gain alone": by_bits,
            "Laplace naive Bayes": self.laplace,
        }
        for name, model in models.items():
            interviewer = model.interviewer()
            careful = [_interview(interviewer, case) for case in self.cases]
            slipped = (self._one_wrong(case, asked) for case, (_, asked) in zip(self.cases, careful, strict=True))
            after = np.array([_interview(interviewer, case)[0] for case in slipped])
            fooled = (after.max(axis=1) >= SURE) & (after.argmax(axis=1) != self.truth)
            measures |= {
                ("Interview to its own stop", f"{name}: accuracy (%)"): self.right([p for p, _ in careful]),
                ("Interview to its own stop", f"{name}: questions"): np.array([len(asked) for _, asked in careful]),
                ("One wrong answer among the first five", f"{name}: accuracy (%)"): self.right(after),
                ("One wrong answer among the first five", f"{name}: wrong at 95% or more (%)"): 100.0 * fooled,
            }
        return measures

    def _one_wrong(self, case: CaseAnswers, asked: list[str]) -> CaseAnswers:
        """The wrong answer is to a question that the interview does reach, however soon it stops."""
        answered = [finding for finding in asked if finding in case][:5]
        if not answered:
            return case
        wrong = SimulatedUser(wrong={answered[self.rng.integers(len(answered))]: 1.0})
        return wrong.reports(self.base.diagnoser(), case, self.rng)

    def novices(self) -> Measures:
        """The paper's 27 error rates are dealt out to the findings at random."""
        findings, network, diagnoser = list(self.base.findings), self.base.network, self.base.diagnoser()
        dealt = np.resize(1 - self.rng.permutation(CONSENSUS), len(findings))
        rates = dict(zip(findings, dealt.tolist(), strict=True))
        confirmed = self.train.take(self.rng.permutation(len(self.train))[:CONFIRMED])
        looks = [
            SimulatedUser(rates).reports(diagnoser, case, self.rng)
            for case in confirmed.only(findings).answers(network)
        ]
        reported = confirmed.replacing(Records.from_answers(network, looks).columns)
        confusions = {
            "Confusion by EM from the diagnoses": observers.shrunk_confusion(
                observers.expected_confusion_counts(network, reported, findings)
            ),
            "Confusion from paired answers": observers.shrunk_confusion(
                observers.paired_counts(confirmed.only(findings), reported)
            ),
            "The true confusion": {
                f: observers.symmetric_confusion(len(network[f].states), rates[f]) for f in findings
            },
        }
        interviewers = {"Laplace naive Bayes": self.laplace.interviewer(), "The default slip": self.base.interviewer()}
        interviewers |= {name: self._knowing(confusion) for name, confusion in confusions.items()}
        cases = [SimulatedUser(rates).reports(diagnoser, case, self.rng) for case in self.cases]
        title = f"Simulated novices, {CONFIRMED} confirmed cases, {QUESTIONS} questions: accuracy (%)"
        return {
            (title, name): self.right([_interview(interviewer, case, QUESTIONS)[0] for case in cases])
            for name, interviewer in interviewers.items()
        }

    def _knowing(self, confusion: Mapping[str, Floats]) -> Interviewer:
        return Compiled(with_observers(self.base.document, "novice", confusion)).interviewer(group="novice")


def _log_score(classifier: LogisticRegression, features: Floats, labels: Floats) -> float:
    truth = np.searchsorted(classifier.classes_, labels)
    return -metrics.mean(metrics.surprises(classifier.predict_proba(features), truth))


def _features(records: Records) -> Floats:
    """One-hot, with a missing cell as all zeros. Unlike Telltale, these baselines can learn from what is missing."""
    return np.hstack([column.shares() for column in records.without([DIAGNOSIS]).columns.values()])


def _interview(interviewer: Interviewer, case: CaseAnswers, limit: int | None = None) -> tuple[Floats, list[str]]:
    turns = interviewer.interview(case.get, limit)
    step = turns[-1].step if turns else interviewer.diagnoser.step({})
    return step.posteriors[DIAGNOSIS], [turn.finding for turn in turns]


def cross_validate(path: Path, repeats: int, folds_run: int, parts: Sequence[str]) -> dict[tuple[str, str], float]:
    file, values = CaseFile(path), defaultdict(list)
    for repeat in range(repeats):
        folds = metrics.stratified_folds(file.labels, FOLDS, np.random.default_rng(repeat))
        for number in range(folds_run):
            fold = Fold(file, folds == number, np.random.default_rng([repeat, number]))
            for part in parts:
                fold.rng = np.random.default_rng([repeat, number])  # so that --only changes no figure
                for key, each in getattr(fold, part)().items():
                    values[key].append(each)
    return {key: float(np.concatenate(each).mean()) for key, each in values.items()}


def main() -> None:
    parts = ["all_answers", "interviews", "novices"]
    options = parser(__doc__)
    options.add_argument("files", nargs="*", type=Path, help="case tables, in place of the four usual ones")
    options.add_argument("--repeats", type=int, default=3)
    options.add_argument("--only", choices=parts, action="append")
    arguments = options.parse_args()
    paths = arguments.files or [reference_data() / "cases" / f"{name}.csv" for name in SETS]
    size = (1, 1) if arguments.quick else (arguments.repeats, FOLDS)
    results = [cross_validate(path, *size, arguments.only or parts) for path in paths]
    tables = defaultdict(list)
    for title, row in results[0]:
        figures = [result[title, row] for result in results]
        digits = 3 if "log loss" in title else 1
        tables[title].append([row, *(f"{figure:.{digits}f}" for figure in (*figures, np.mean(figures)))])
    for title, rows in tables.items():
        print_table(["", *(path.stem for path in paths), "Mean"], rows, title)


if __name__ == "__main__":
    main()
