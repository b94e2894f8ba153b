"""Keeping what was learned about what people say unasked in step with the findings and diagnoses."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from knowledge.core.document import Excerpt, Variable, Volunteered

Rule = Callable[[Sequence[float]], float]

MOST_RATE = 0.999  # a rate must stay below 1


def rates_of(document: Excerpt, finding: Variable) -> dict[str, Volunteered]:
    """By value. Empty unless every value has one."""
    rates = {each.value: each for each in document.settings.volunteered if each.finding == finding.key}
    return rates if rates.keys() == set(finding.state_keys) else {}


def put(document: Excerpt, gone: Iterable[str], new: Iterable[Volunteered] = ()) -> None:
    """In place of all the rates of the findings that are `gone`."""
    keys, settings = set(gone), document.settings
    settings.volunteered = [*(each for each in settings.volunteered if each.finding not in keys), *new]


def combined(finding: str, value: str, sources: Sequence[Volunteered], rule: Rule = fmean) -> Volunteered:
    diagnoses = dict.fromkeys(key for each in sources for key in each.by_diagnosis)
    own = {key: rule([each.by_diagnosis.get(key, each.rate) for each in sources]) for key in diagnoses}
    return Volunteered(finding=finding, value=value, rate=rule([each.rate for each in sources]), by_diagnosis=own)


def restate(document: Excerpt, old: Variable, new: Variable) -> None:
    """A new value is said as often as the others of its kind, normal or not."""
    if set(old.state_keys) == set(new.state_keys):
        return
    if old.role == "diagnosis":
        forget_diagnoses(document, set(old.state_keys) - set(new.state_keys))
    elif rates := rates_of(document, old):
        kinds = {normal: [rates[s.key] for s in old.states if s.normal == normal] for normal in (True, False)}
        own = (rates.get(s.key) or combined(new.key, s.key, kinds[s.normal] or [*rates.values()]) for s in new.states)
        put(document, [old.key], own)


def forget_diagnoses(document: Excerpt, keys: set[str]) -> None:
    for each in document.settings.volunteered:
        each.by_diagnosis = {key: rate for key, rate in each.by_diagnosis.items() if key not in keys}


def merge(
    document: Excerpt, first: Variable, second: Variable, key: str, pairs: Mapping[str, tuple[int, int | None]]
) -> None:
    """A pair of values is said unasked if either is."""
    sides, new = [(each, rates_of(document, each)) for each in (first, second)], []
    for value, pair in pairs.items():
        parts = zip(sides, pair, strict=True)
        if sources := [rates[each.states[at].key] for (each, rates), at in parts if rates and at is not None]:
            new.append(combined(key, value, sources, _either))
    put(document, [first.key, second.key], new if len(new) == len(pairs) else [])


def _either(rates: Sequence[float]) -> float:
    return min(-math.expm1(sum(math.log1p(-rate) for rate in rates)), MOST_RATE)
