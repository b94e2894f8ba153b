"""Whether an alert that the analysis found is one that is stored.

Dates cannot say: late records move them, and other records may come to stand on the same days. So an alert keeps its
*grounds*, which are the size of its excess and digests of the records behind it. They are no longer updated once it is
dismissed or withdrawn, and so stay what the official judged.
"""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from typing import Any

from django.db.models import QuerySet

from knowledge.models import KnowledgeBase
from surveillance.analysis.model import Lens, Observed
from surveillance.analysis.replay import CHANCE
from surveillance.analysis.reports import stamp_of
from surveillance.models import Alert, Record
from surveillance.watches import real_sources

SAMPLED = 256  # records in an alert's grounds, which measure the share of them that has gone to within about 3%
MOSTLY = 0.5  # of an excess, that must have gone and been replaced before it is another outbreak
GROWTH = 2.0  # the factor on a dismissed excess that raises it again, so a long rise is told only a few times
_FIELDS = ("source", "source__key", "reference", "date", "answers", "complete", "likely")


class Relation(Enum):
    SAME = auto()
    OUTGROWN = auto()  # the same records, and far more or a second wave
    UNRELATED = auto()


@dataclass(frozen=True)
class Pairing:
    found: Alert
    stored: Alert | None  # the row that stands for it already
    earlier: list[Alert]  # those on the same days, of which it may take the place
    told: list[int]  # the officials who have been mailed about these very records


class Identities:
    """Pairs found alerts with stored ones. It remembers what it read, so that pairing again under a lock is quick."""

    def __init__(self, base: KnowledgeBase, lens: Lens, found: list[Alert]) -> None:
        self._base, self._lens, self._found = base, lens, found
        self._stamps = [stamp_of(base, alert.start, alert.until) for alert in found]
        self._lost: dict[tuple[int, str], float] = {}

    def pairings(self) -> list[Pairing]:
        by_cause: dict[tuple[str, str], list[Alert]] = {}
        # Where late records join two alerts, one that was dismissed must not swallow one that was not.
        for stored in sorted(self._base.alerts.all(), key=lambda each: (each.withdrawn, each.dismissed, -each.pk)):
            by_cause.setdefault((stored.kind, stored.diagnosis), []).append(stored)
        taken: set[int] = set()
        pairings = []
        for alert, stamp in zip(self._found, self._stamps, strict=True):
            near = [each for each in by_cause.get((alert.kind, alert.diagnosis), []) if _overlap(alert, each)]
            if not alert.grounds:
                same = (each.grounds for each in near if each.grounds.get("stamp") == stamp)
                alert.grounds = (next(same, None) or self._records_behind(alert) | {"stamp": stamp}) | size_of(alert)
            # One that is still open takes any growth: it is on the overview, and its officials have been told.
            kin = [
                each
                for each in near
                if (relation := self._relation(alert, each)) is Relation.SAME
                or (relation is Relation.OUTGROWN and not (each.dismissed or each.withdrawn))
            ]
            match = next((e for e in kin if e.pk not in taken and not (e.withdrawn and e.dismissed)), None)
            if match:
                taken.add(match.pk)
            pairings.append(Pairing(alert, match, near, sorted({user for each in kin for user in each.told})))
        return pairings

    def _relation(self, alert: Alert, stored: Alert) -> Relation:
        now, then = alert.grounds, stored.grounds
        if not then:  # the first release kept none
            return Relation.UNRELATED if stored.withdrawn else Relation.SAME
        lost = 0.0 if then["stamp"] == now["stamp"] else self._cases_lost(stored)
        fresh = now["cases"] - (then["cases"] - lost)
        if lost >= MOSTLY * then["excess"] and fresh >= MOSTLY * now["excess"] and lost:
            return Relation.UNRELATED
        if alert.reasons.get("wave", "") > then["last"]:
            return Relation.OUTGROWN
        return Relation.OUTGROWN if has_outgrown(alert, then["excess"] - min(lost, max(fresh, 0))) else Relation.SAME

    def _records(self, first: date, last: date) -> QuerySet[Record]:
        return Record.objects.filter(source__in=real_sources(self._base), date__range=(first, last))

    def _records_behind(self, alert: Alert) -> dict[str, Any]:
        """An even sample of its likely records, each as its two digests and the cases that it stands for."""
        column = self._lens.model.columns[alert.diagnosis]
        likely = self._records(alert.start, alert.until).filter(likely__contains=f",{column},")
        rows = sorted(likely.values_list(*_FIELDS), key=_by_content)
        sample = rows[:SAMPLED]
        records: list[list[Any]] = []
        if sample:
            patterns, positions = self._lens.cases([Observed(*row[3:6]) for row in sample])
            cases = self._lens.model.scorer.score(patterns).watched[positions, column]
            cases = (cases > 0.5 if alert.kind == Alert.Kind.WATCHED else cases) * len(rows) / len(sample)
            records = [[_by_content(r), _by_id(r), round(n, 3)] for r, n in zip(sample, cases.tolist(), strict=True)]
        return {"first": str(alert.start), "last": str(alert.until), "records": records}

    def _cases_lost(self, stored: Alert) -> float:
        """A record is still there if it was sent again just as it was, or if it still makes the cause likely.

        The first holds through deleting and loading again, or a new version; the second through corrections.
        """
        grounds, likely = stored.grounds, f",{self._lens.model.columns[stored.diagnosis]},"
        key = stored.pk, grounds["stamp"]
        if key not in self._lost:
            wanted, present = {digest for *pair, _cases in grounds["records"] for digest in pair}, set()
            for row in self._records(grounds["first"], grounds["last"]).values_list(*_FIELDS).iterator(5000):
                present |= wanted & {_by_content(row), _by_id(row) if likely in row[-1] else ""}
            self._lost[key] = sum(cases for *pair, cases in grounds["records"] if present.isdisjoint(pair))
        return self._lost[key]


def erase_traces(base: KnowledgeBase, records: QuerySet[Record]) -> None:
    """For records that are to be forgotten: a digest would confirm a guess at one. Call it with the watch locked."""
    rows = list(records.values_list(*_FIELDS))
    digests, days = {digest for row in rows for digest in (_by_content(row), _by_id(row))}, [row[3] for row in rows]
    if rows:
        near = base.alerts.filter(grounds__first__lte=str(max(days)), grounds__last__gte=str(min(days)))
        _blot(near, lambda pair: not digests.isdisjoint(pair))


def erase_traces_before(base: KnowledgeBase, day: date) -> None:
    """This also reaches the records of sources that were deleted earlier. Call it with the watch locked."""
    _blot(base.alerts.filter(grounds__last__lt=str(day)), lambda pair: True)


def _blot(alerts: QuerySet[Alert], is_forgotten: Callable[[list[str]], bool]) -> None:
    """A record's cases stay in the grounds, and count as lost."""
    for alert in alerts.only("grounds"):
        forgotten = [each for each in alert.grounds["records"] if each[0] and is_forgotten(each[:2])]
        for each in forgotten:
            each[:2] = None, None
        if forgotten:
            alert.save(update_fields=["grounds"])


def size_of(alert: Alert) -> dict[str, float]:
    """Its cases, and how many of them were not expected."""
    if alert.kind == Alert.Kind.WATCHED:
        return {"cases": alert.reasons["records"], "excess": alert.reasons["records"]}
    return {"cases": alert.reasons["observed"], "excess": alert.reasons["observed"] - alert.reasons["expected"]}


def has_outgrown(alert: Alert, excess: float) -> bool:
    """Whether it is news to someone who judged that excess. For a watched disease, any further record is."""
    size = size_of(alert)
    if alert.kind == Alert.Kind.WATCHED:
        return size["excess"] > excess + 0.5
    # Ordinary days alone would double a small excess.
    chance = CHANCE * math.sqrt(size["cases"] - size["excess"] + 1)
    return size["excess"] - excess > max((GROWTH - 1) * excess, chance)


def _overlap(alert: Alert, stored: Alert) -> bool:
    return alert.start <= stored.last and stored.start <= alert.last


def _by_content(row: tuple[Any, ...]) -> str:
    return _digest(row[1:5])


def _by_id(row: tuple[Any, ...]) -> str:
    return _digest((row[0], *row[2:4]))


def _digest(parts: Iterable[Any]) -> str:
    return hashlib.blake2s("\0".join(map(str, parts)).encode(), digest_size=5).hexdigest()
