"""What a base makes of some answers. Pages and the API both start here, so they show the same numbers."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from diagnose.core.actions import TrailChange, checklist_screens, lines_of, unasked
from diagnose.core.trail import Trail, TrailEntry
from engine.analysis import GoodnessOfFit
from engine.arrays import Floats, Ints, to_digits, top
from engine.decisions import Plan, Prospect
from engine.lazy import cached_property
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Group
from knowledge.core.names import Raw
from knowledge.core.ontology import unknown_term, usable_answers
from knowledge.core.rolling_up import RolledUp, rolled_up

# Nobody goes through more findings than this, so a caller has picked out what struck them. On a smaller base the
# answers count as asked, and poor fit is the interview's.
MOST_GONE_THROUGH = 250


class Ranked(NamedTuple):
    diagnosis: Diagnosis
    probability: float

    @property
    def name(self) -> str:
        return self.diagnosis.name


class LateOffer(NamedTuple):
    group: Group
    first: str  # the finding to ask
    prospect: Prospect | None


class Assessment:
    """An interview at one moment. To go on, `act` on its trail and assess that. `changes` have just led to it.

    The posterior is worked out at once, and each other part when it is first asked for.
    """

    def __init__(
        self,
        compiled: Compiled,
        trail: Trail,
        group: str = "",
        slip: float | None = None,
        changes: Sequence[TrailChange] = (),
    ) -> None:
        self.compiled, self.trail, self.changes = compiled, trail, changes
        self.answers = trail.answers
        self.left_out: Sequence[str] = ()  # remarks on what came with the answers and could not be used
        self.interviewer = compiled.interviewer(slip, group)
        self.diagnoser = self.interviewer.diagnoser
        self.step = self.diagnoser.step(self.answers, trail.volunteered)
        self.conflict = self.step.conflict
        self.approximate = self.step.approximate

    @cached_property
    def probabilities(self) -> Floats:
        """In the order of `compiled.diagnoses`."""
        return np.asarray(self.compiled.probabilities(self.step.posteriors))

    def differential(self, limit: int | None = None) -> list[Ranked]:
        order = top(to_digits(self.probabilities), limit)
        diagnoses, chances = self.compiled.diagnoses, self.probabilities[order].tolist()
        return [Ranked(diagnoses[i], p) for i, p in zip(order.tolist(), chances, strict=True)]

    @cached_property
    def broader(self) -> list[RolledUp]:
        """The broader diagnoses, likeliest first."""
        return rolled_up(self.compiled, self.probabilities, lambda: self.step)

    @cached_property
    def plan(self) -> Plan:
        return self.interviewer.plan(self.step, self.trail.skipped)

    @property
    def askable(self) -> Ints:
        """The positions in `plan.findings` of what can be asked now."""
        return np.concatenate([self.plan.context, self.plan.others])

    @property
    def stop(self) -> bool:
        return self.plan.stop

    @cached_property
    def fit_score(self) -> float:
        return GoodnessOfFit(self.diagnoser).score(self.step)

    @property
    def poor_fit(self) -> bool:
        return self.compiled.fits_poorly(self.fit_score)

    @cached_property
    def anything_abnormal(self) -> bool:
        return self.diagnoser.anything_abnormal(self.step.answers)

    @cached_property
    def late_offers(self) -> list[LateOffer]:
        """The late groups that are not begun and have something to ask, even if she has declined them."""
        plan, begun = self._plan_with_declined, {self.compiled.findings[key].group for key in self.answers}
        waiting = [group for group in self.compiled.settings.groups if group.late and group.name not in begun]
        offers = ((group, plan.way_into(group.name)) for group in waiting)
        return [LateOffer(group, first, plan.could_add(group.name)) for group, first in offers if first]

    def way_into(self, group: str) -> str | None:
        """The question to ask next for someone who takes a late group up."""
        return self._plan_with_declined.way_into(group)

    @cached_property
    def _plan_with_declined(self) -> Plan:
        declined = self.trail.declined
        skipped = [key for key in self.trail.skipped if key not in declined]
        return self.interviewer.plan(self.step, skipped) if declined else self.plan

    @property
    def best_question(self) -> str | None:
        return next((question.finding for question in self.plan.first(1)), None)

    def next_question(self, unchanged: str | None = None, go_on: bool = False, towards: str = "") -> str | None:
        """None is the offer to stop. `go_on` says that the offer was declined, and `towards` for which late group.

        Someone who went back to a question and left it `unchanged` walks forward the way she came.
        """
        if towards and (within := self.way_into(towards)):
            return within
        if unchanged and (later := self.neighbours(unchanged)[1]):
            return later
        return self.best_question if go_on or not self.stop else None

    @cached_property
    def path(self) -> dict[Hashable, str]:
        """The screens so far, in the order that they came up, each with one of its findings."""
        hidden = unasked(self.compiled, self.trail) if self.trail.skipped else ()
        opening = self.trail.volunteered if self.compiled.settings.opening else ()
        shown = (key for key, entry in self.trail.entries.items() if not (entry.declined or key in opening))
        return {self._screen(key): key for key in shown if key not in hidden}

    def place_of(self, finding: str | None) -> int:
        """Of a finding's screen along the path. One that is new comes last."""
        screen = self._screen(finding) if finding else None
        return list(self.path).index(screen) if screen in self.path else len(self.path)

    def neighbours(self, finding: str | None) -> tuple[str | None, str | None]:
        """The questions before and after one."""
        path, place = list(self.path.values()), self.place_of(finding)
        return path[place - 1] if place else None, path[place + 1] if place + 1 < len(path) else None

    def screen_of(self, finding: str) -> list[str]:
        """The findings on one's screen, in order."""
        lines = lines_of(self.compiled, self.trail, finding)
        return [key for key in lines if self._screen(key) == self._screen(finding)]

    def _screen(self, finding: str) -> Hashable:
        return self._checklist_screens.get(finding, finding)

    @cached_property
    def _checklist_screens(self) -> dict[str, tuple[str, int]]:
        return checklist_screens(self.compiled, self.trail)


def assess(
    compiled: Compiled,
    answers: Mapping[str, Sequence[str]],
    skipped: Collection[str] = (),
    *,
    slip: float | None = None,
    group: str = "",
    volunteered: Collection[str] = (),
) -> Assessment:
    """Answers are by key: see `assess_typed` for names as people type them."""
    entries = {k: TrailEntry(k, tuple(answers.get(k, ())), None, k in volunteered) for k in [*answers, *skipped]}
    return Assessment(compiled, Trail(entries), group, slip)


def assess_typed(
    base: Compiled,
    typed: Mapping[str, Raw | None],
    skipped: Collection[str] = (),
    slip: float | None = None,
    volunteered: Collection[str] | None = None,
) -> Assessment:
    """For a program's answers, which have no session and go by any of their names."""
    usable, left_out = usable_answers(base, typed)
    answers, unasked = base.names.answers(usable), [base.names.finding(name).key for name in skipped]
    volunteered = volunteered and [name for name in volunteered if not (left_out and unknown_term(base, name))]
    by_default = answers if len(base.findings) > MOST_GONE_THROUGH and not base.diagnoser().hears_opening else ()
    said = by_default if volunteered is None else {base.names.finding(name).key for name in volunteered}
    assessment = assess(base, answers, unasked, slip=slip, volunteered=said)
    assessment.left_out = left_out
    return assessment
