"""A published base as surveillance uses it: with no slip, which would inflate rare findings."""

import json
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import UNANSWERED, Ints, chunks
from engine.messages import message as _
from engine.outbreaks import Patterns, Scorer, Thresholds
from knowledge.core.caseset import known_answers
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.document import content_hash
from knowledge.versions import compiled
from surveillance.context import Calendar
from surveillance.intake.rows import canonical
from surveillance.models import Watch
from surveillance.watches import current_version

UNEXPLAINED = ""  # the key of the last column
SEVERAL = -2  # the code of an answer that ticks several values


class Observed(NamedTuple):
    """The fields of a record that its probabilities depend on."""

    date: date
    answers: str
    complete: bool


class Model:
    def __init__(self, base: Compiled) -> None:
        self.compiled = base
        self.scorer = Scorer(base.diagnoser(slip=0.0))
        by_state = {(diagnosis.variable, diagnosis.state): diagnosis for diagnosis in base.diagnoses}
        self.causes = [by_state[cause] for cause in self.scorer.causes]
        if not self.causes:
            raise InputError(_("Every diagnosis of this base is marked healthy, so there is nothing to watch."))
        self.keys = [*(cause.key for cause in self.causes), UNEXPLAINED]
        self.names = [*(cause.name for cause in self.causes), ""]
        self.columns = {key: column for column, key in enumerate(self.keys)}

        diagnoser = self.scorer.diagnoser
        self._positions = {key: position for position, key in enumerate(diagnoser.findings)}
        self._states = {key: diagnoser.network[key].index for key in diagnoser.findings}
        self._absent = np.full(len(diagnoser.findings), -1)
        for key, finding in base.findings.items():
            if finding.role == "finding" and (pair := base.names.yes_and_no(finding)):
                self._absent[self._positions[key]] = self._states[key][pair[1]]

    def cases(self, records: Sequence[Observed], calendar: Calendar) -> tuple[Patterns, Ints]:
        """The distinct patterns among some records, and the pattern of each record."""
        contexts = {day: tuple(calendar.context(day).items()) for day in {record.date for record in records}}
        patterns: dict[tuple[str, bool, tuple[tuple[str, str], ...]], int] = {}
        rows = [patterns.setdefault((r.answers, r.complete, contexts[r.date]), len(patterns)) for r in records]

        codes = np.full((len(patterns), len(self._absent)), UNANSWERED, dtype=self.scorer.code_type)
        mentioned = np.zeros(codes.shape, dtype=np.bool_)
        choices: dict[int, dict[str, Sequence[str]]] = {}
        for row, (answers, _complete, context) in enumerate(patterns):
            for key, values in self._known(answers, dict(context)).items():
                mentioned[row, self._positions[key]] = True
                if values:
                    codes[row, self._positions[key]] = self._states[key][values[0]] if len(values) == 1 else SEVERAL
                if len(values) > 1:
                    choices.setdefault(row, {})[key] = values
        complete = np.flatnonzero([pattern[1] for pattern in patterns])
        follow_ups = self.scorer.diagnoser.coded_follow_ups
        for some in (complete[part] for part in chunks(len(complete), self.scorer.chunk)):
            codes[some] = follow_ups.blanks_as_normal(codes[some], self._absent, mentioned[some])
        codes[codes == SEVERAL] = UNANSWERED
        return Patterns(codes, choices), np.array(rows, dtype=np.intp)

    def _known(self, answers: str, context: dict[str, str]) -> dict[str, tuple[str, ...]]:
        """A record may be older than this version. An answer that is dropped is not known, rather than absent."""
        given = json.loads(answers)
        known: dict[str, tuple[str, ...]] = {key: () for key in given if key in self._states} | known_answers(
            self.compiled, given
        )
        return known | {key: (value,) for key, value in context.items() if not known.get(key)}


model_of = per_base(Model)


class Lens:
    """A watch's model and calendar: all that decides what a record scores."""

    def __init__(self, watch: Watch) -> None:
        version = current_version(watch.base)
        base = compiled(version)
        self.model = model_of(base)
        self.calendar = Calendar.of(base, watch)
        self.version = version

    def stamp(self, day: date) -> str:
        """Changes whenever the records of this date need scoring again."""
        return content_hash(self.version.content_id + canonical(self.calendar.context(day)))

    def purpose(self, watch: Watch) -> str:
        """Changes whenever the thresholds need finding again."""
        return f"{self.version.content_id} {watch.false_alarms:g}"

    def thresholds(self, watch: Watch) -> Thresholds:
        known = watch.thresholds["known"] if watch.thresholds.get("for") == self.purpose(watch) else {}
        return Thresholds(self.model.scorer, watch.false_alarms, known)

    def cases(self, records: Sequence[Observed]) -> tuple[Patterns, Ints]:
        return self.model.cases(records, self.calendar)
