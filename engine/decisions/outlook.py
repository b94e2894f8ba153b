"""Whether asking on would pay: the value of the next few screens together, against their effort.

One answer seldom changes the choice, so looking one question ahead would stop too soon. Instead every combination of
answers to the best few screens is weighed.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.decisions.preposterior import Outcomes, Preposterior, combined

MAX_OUTCOMES = 128  # combinations of answers: seven yes/no questions, or three or four with several values
# Screens after which the next must promise twice the least rise. People tire, and real findings repeat one another
# more than tables say, so that late answers bring less than they promise.
PATIENCE = 5
# For the count of screens to go: the next one typically removes this share of the chance of being wrong, and each
# later one brings this share of what the one before it brought. Both are averages over the learned bases.
FIRST_YIELD, DECAY = 0.1, 0.55


class Prospect(NamedTuple):
    """What some screens would bring together."""

    screens: int
    effort: float
    value: float


def prospects(analysis: Preposterior, screens: Iterable[tuple[Outcomes, float]]) -> Iterator[Prospect]:
    """Of the first screen, the first two, and so on. Each screen comes with its effort."""
    so_far: list[Outcomes] = []
    spent = 0.0
    for count, (outcomes, effort) in enumerate(screens, start=1):
        if so_far and len(so_far[0].likelihoods) * len(outcomes.likelihoods) > MAX_OUTCOMES:
            return
        so_far, spent = [combined([*so_far, outcomes])], spent + effort
        yield Prospect(count, spent, analysis.value(so_far[0]))


def price(least_rise: float, asked: int) -> float:
    """The rise in the chance of being right that one question's effort must buy, after so many screens."""
    return least_rise * (1 + (asked / PATIENCE) ** 2)


def screens_to_go(wrong: float, least_rise: float, asked: int, left: int) -> int:
    """An estimate from 1 to `left`, from the chance of being `wrong`, which moves far less than single gains do."""
    count = 1
    while count < left and FIRST_YIELD * wrong * DECAY**count >= price(least_rise, asked + count):
        count += 1
    return count
