"""After one step: which screen comes next, whether to offer to stop, and what asking on could add."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import RANKED_DECIMALS, Bools, Floats, Ints, plogp, to_decimals, top
from engine.decisions.outlook import MAX_OUTCOMES, Prospect, price, prospects, screens_to_go
from engine.decisions.preposterior import Outcomes, Preposterior, combined, contenders, followed_up
from engine.decisions.questionnaire import LATE_COST, Questionnaire, effort_of
from engine.inference import Diagnoser, Step
from engine.lazy import cached_property

SURE = 0.95  # with one diagnosis variable and no utilities, a leader this likely is enough
LONGEST_SEARCH = 10  # screens with nothing abnormal, after which a healthy specimen is let go like any other
NO_GAIN = 1e-9  # bits: only rounding
BEGUN_SHARE = 0.25  # of the least gain: what makes a question worth asking once its late group is begun
# What a bit is worth as a rise in the chance of being right. Most answers change no choice alone, but prepare for one.
BIT_WORTH = 0.2
# Rises are worked out over the diagnoses that hold nearly all the stakes: at most so many states, or so many causes.
NEARLY_ALL, MOST_STATES, MOST_CAUSES = 0.999, 24, 8
MOST_ENTRIES = 50_000  # values x diagnoses; each diagnosis costs a pass over all values, so a huge base weighs fewer
IN_SIGHT = 0.9  # If those hold less than this, as at the start of a large key, only bits count.
SHORTLIST = 32  # findings, by their gains, whose rise is worked out
CHECKLISTS_WEIGHED = 4  # exactly; the others count as the sum of their lines


class Question(NamedTuple):
    finding: str
    gain: float  # mutual information with the diagnoses, in bits
    score: float  # what it is ranked by: its screen's worth for the effort
    together: tuple[str, ...] = ()  # the other findings of its checklist


class Policy(NamedTuple):
    """What an interview aims at. See `Interviewer`."""

    least_gain: float
    least_rise: float
    losses: Floats | None  # scaled so that a typical wrong choice loses 1


class Plan:
    """What can be asked now. The arrays run over `findings`, and each part is worked out when it is first read."""

    def __init__(
        self, diagnoser: Diagnoser, questionnaire: Questionnaire, policy: Policy, step: Step, skipped: Collection[str]
    ) -> None:
        self._diagnoser, self._form, self._policy, self._step = diagnoser, questionnaire, policy, step
        self.findings, self.gains = diagnoser.findings, step.gain_array
        answered, self._skipped = questionnaire.mask(step.answers), skipped
        self._done = answered | questionnaire.mask(skipped)
        self._unopened = questionnaire.mask(diagnoser.follow_ups.unopened(step.answers))
        self._askable = ~(self._done | self._unopened)
        self.context = (self._askable & questionnaire.is_context).nonzero()[0]  # these come first
        self.others = (self._askable & ~questionnaire.is_context).nonzero()[0]
        self._unbegun = {name: own for name, own in questionnaire.late.items() if not (own & answered).any()}

    def first(self, limit: int | None) -> list[Question]:
        """The best questions, or all of them for None."""
        scores = self.scores
        order = self.others[top(scores[self.others], limit)].tolist()
        if len(self.context):
            order = self.context[top(scores[self.context])].tolist() + order
        return [
            Question(self.findings[i], self.gains.item(i), scores.item(i), self._together(i)) for i in order[:limit]
        ]

    @cached_property
    def questions(self) -> list[Question]:
        return self.first(None)

    @cached_property
    def scores(self) -> Floats:
        scores = self._for_effort.copy()
        for name, members in self._form.late.items():
            if name not in self._unbegun:
                # The specimen is open now, so whatever else is worth seeing inside goes to the front.
                scores[members & (self._bits >= self._policy.least_gain * BEGUN_SHARE)] += scores.max()
        return scores

    @cached_property
    def stop(self) -> bool:
        """Whether to offer the result."""
        best, several = self._bits[self._askable].max(initial=0.0), len(self._diagnoser.diagnoses) > 1
        if self._searching:
            # No verdict is given by elimination alone, and rare causes make every gain small at the start.
            return bool(best < (NO_GAIN if several else self._policy.least_gain))
        # A sure leader proves nothing about other causes, nor about an unlikely rival that would be costly to miss.
        sure = not several and self._policy.losses is None and to_decimals(self._step.posterior_array.max()) >= SURE
        if sure or best < self._policy.least_gain:
            return True
        if not (self._analysis and self._policy.least_rise):
            return False
        least = price(self._policy.least_rise, self._asked)
        return all(each.value < least * each.effort for each in self._prospects(self._analysis, self._unrefused))

    @cached_property
    def remaining(self) -> int | None:
        """About how many screens are to come, or None while the end is not in sight."""
        if self.stop:
            return 0
        several = len(self._diagnoser.diagnoses) > 1
        if not self._analysis or (several and self._searching):
            return None
        left = self._form.screen_count(~self._done & (self._bits >= self._policy.least_gain))
        wrong = sum(1 - self._step.posteriors[name].max() for name in self._diagnoser.diagnoses)
        return screens_to_go(wrong, self._policy.least_rise, self._asked, left)

    def could_add(self, group: str = "") -> Prospect | None:
        """The rise in the chance of being right from the next few screens, or from those of one late group.

        It is None if there are none, or if too many diagnoses are still in question to say.
        """
        analysis = self._analysed(None) if self._policy.losses is not None else self._analysis
        among = self._reachable(group) if group else self._askable & ~self._form.any_of(self._unbegun.values())
        found = self._prospects(analysis, among) if analysis else ()
        return max(found, key=lambda prospect: (round(prospect.value, RANKED_DECIMALS), prospect.screens), default=None)

    def way_into(self, group: str) -> str | None:
        """The best question of a late group that is worth asking, or the opener that it waits for."""
        places = np.flatnonzero(self._reachable(group) & (self._bits >= self._policy.least_gain * BEGUN_SHARE))
        if not len(places):
            return None
        place = places[self._for_effort[places].argmax()]
        rule = self._diagnoser.coded_follow_ups
        while not self._askable[place]:
            waiting = [above for above in rule.links.parents[place] if self._unopened[above]]
            place = waiting[0] if waiting else rule.gates[place].finding
        return self.findings[place]

    def _reachable(self, group: str) -> Bools:
        """The findings of a late group that are open, or could still be opened."""
        skipped = dict.fromkeys(self._skipped, ())
        closed = self._form.mask(self._diagnoser.follow_ups.closed(skipped | self._step.answers))
        return self._form.late.get(group, self._form.mask(())) & ~(self._done | closed)

    def _together(self, finding: int) -> tuple[str, ...]:
        if finding not in self._form.checklist_of:
            return ()
        return tuple(self.findings[i] for i in self._form.screen_of(finding, self._askable).tolist() if i != finding)

    @cached_property
    def _analysis(self) -> Preposterior | None:
        return self._analysed(self._policy.losses)

    def _analysed(self, losses: Floats | None) -> Preposterior | None:
        if not self._step.by_bayes_rule:
            return None
        most = MOST_CAUSES if len(self._diagnoser.diagnoses) > 1 else MOST_STATES
        most = min(most, max(2, MOST_ENTRIES // max(self._diagnoser.value_starts.item(-1), 1)))
        weighed = contenders(self._diagnoser, self._step, losses, most, NEARLY_ALL)
        return Preposterior(self._diagnoser, self._step, weighed.columns, losses) if weighed.share >= IN_SIGHT else None

    @cached_property
    def _openings(self) -> list[tuple[int, tuple[int, ...], float, list[int]]]:
        """For each unanswered opener and set of opening values: their chance, and the follow-ups behind them."""
        return [
            (opener, values, float(self._step.predicted(self.findings[opener])[list(values)].sum()), follow_ups)
            for opener, by_values in self._form.follow_ups.items()
            if not self._done[opener]
            for values, follow_ups in by_values.items()
        ]

    @cached_property
    def _bits(self) -> Floats:
        """What each finding's screen promises: its gains, and those of its follow-ups, up to the entropy."""
        bits, entropy = np.where(self._done, 0.0, self.gains), -float(plogp(self._step.posterior_array))
        for opener, _values, chance, follow_ups in self._openings:
            behind = bits[follow_ups] @ self._form.rates[follow_ups]
            bits[opener] += chance * min(behind, max(entropy - bits[opener], 0))
        for members in self._form.checklists.values():
            bits[members & self._askable] = min(bits[members & self._askable].sum(), entropy)
        return bits

    @cached_property
    def _efforts(self) -> Floats:
        return self._form.efforts + (LATE_COST - 1) * self._form.any_of(self._unbegun.values())

    @cached_property
    def _for_effort(self) -> Floats:
        """Each screen's worth, which is its rise and a credit for its bits, over its effort."""
        worth, efforts = np.where(self._done, 0.0, BIT_WORTH * self.gains), self._efforts.copy()
        if self._analysis:
            shortlist = top(to_decimals(worth / efforts), SHORTLIST)
            shortlist = shortlist[worth[shortlist] > 0]
            worth[shortlist] += self._analysis.values(shortlist)
        alone = worth.copy()
        for opener, _values, chance, follow_ups in self._openings:
            # A dull opener must not hide a telling question behind it, so it counts with that one if it gains by it.
            rivals = [opener, *follow_ups]
            best = rivals[to_decimals(worth[rivals] / efforts[rivals]).argmax()]
            if best != opener:
                worth[opener] += chance * worth[best]
                efforts[opener] += chance * efforts[best]
        scores = worth / efforts
        self._score_checklists(scores, worth, alone, efforts)
        return to_decimals(scores)

    def _score_checklists(self, scores: Floats, worth: Floats, alone: Floats, efforts: Floats) -> None:
        """Lines that tell the same thing must not count twice, so the best checklists are weighed as wholes."""
        screens = [np.flatnonzero(members & self._askable) for members in self._form.checklists.values()]
        screens = [screen for screen in screens if len(screen) > 1]
        totals = np.array([worth[screen].sum() for screen in screens])
        for rank, place in enumerate(top(to_decimals(totals)).tolist()):
            screen, total = screens[place], totals[place]
            if self._analysis and rank < CHECKLISTS_WEIGHED:
                whole = self._lines(self._analysis, screen)
                total += self._analysis.value(whole) + BIT_WORTH * self._analysis.gain(whole) - alone[screen].sum()
            scores[screen] = total / effort_of(efforts[screen])

    def _lines(self, analysis: Preposterior, screen: Ints) -> Outcomes:
        """The outcomes of a screen. Of a long checklist, they are those of its most telling lines."""
        telling = screen[top(to_decimals(self.gains[screen]), MAX_OUTCOMES.bit_length() - 1)]
        return combined(map(analysis.of, telling.tolist()))

    @cached_property
    def _unrefused(self) -> Bools:
        """What can be asked, but for the late groups whose first question went unanswered."""
        return self._askable & ~self._form.any_of(own for own in self._unbegun.values() if (own & self._done).any())

    @cached_property
    def _searching(self) -> bool:
        """Whether it is still looking for a first sign."""
        return self._asked < LONGEST_SEARCH and not self._diagnoser.anything_abnormal(self._step.answers)

    @cached_property
    def _asked(self) -> int:
        """Screens so far. Context takes little thought, and what a hierarchy implies takes none."""
        repeated = self._form.mask(self._step.answers.keys() - self._step.counted.keys())
        return self._form.screen_count(self._done & ~self._form.is_context & ~repeated)

    def _prospects(self, analysis: Preposterior, among: Bools) -> Iterator[Prospect]:
        return prospects(analysis, self._screens(analysis, among))

    def _screens(self, analysis: Preposterior, among: Bools) -> Iterator[tuple[Outcomes, float]]:
        """The outcomes and the effort of each screen, best first."""
        places, shown = np.flatnonzero(among), set[int]()
        for finding in places[top(self._for_effort[places], SHORTLIST)].tolist():
            if finding not in shown:
                shown.update((screen := self._form.screen_of(finding, among)).tolist())
                if len(screen) > 1:
                    yield self._lines(analysis, screen), effort_of(self._efforts[screen])
                else:
                    yield self._with_follow_up(analysis, finding)

    def _with_follow_up(self, analysis: Preposterior, finding: int) -> tuple[Outcomes, float]:
        """The outcomes and effort of a question, with the follow-up that it is asked for, if it is."""
        outcomes, scores, efforts = analysis.of(finding), self._for_effort, self._efforts
        for opener, values, chance, follow_ups in self._openings:
            if opener == finding and scores[best := follow_ups[scores[follow_ups].argmax()]] > scores[finding]:
                return followed_up(outcomes, values, analysis.of(best)), efforts[finding] + chance * efforts[best]
        return outcomes, efforts.item(finding)
