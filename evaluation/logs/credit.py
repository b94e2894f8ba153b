"""What confirmed sessions earned: recall at 1, as a run or learning would score them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial

from django.db.models import Count, Exists, F, FloatField, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from diagnose.core.trail import Trail
from diagnose.models import Event, Session
from engine.metrics import TIE
from engine.trials import Truths
from evaluation.runs.accuracy import chunks_of
from knowledge.core.caseset import causes_or_none, diagnosed
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled

CONFIRMED = ~Q(case__confirmed="")
JUDGED = CONFIRMED & Q(answered__gt=0)  # a session without an answer gave no diagnosis


class Credit:
    """A session is right if its label covers its leader, so the database can count most of them.

    Those whose leader is tied are diagnosed again, by their own version, to find their share of the credit.
    """

    def __init__(self, base: KnowledgeBase, sessions: QuerySet[Session]) -> None:
        self._sessions = sessions.filter(JUDGED)
        self._covered = cache(partial(_keys_covered, base))
        last = Event.objects.filter(session=OuterRef("pk"), sequence=OuterRef("sequence"))
        runner_up = Cast(KT("shown__leaders__1__1"), FloatField())
        self._tied = Exists(last.alias(second=runner_up).filter(second__gte=OuterRef("leader_probability") * (1 - TIE)))
        self._shares = _diagnosed_again(self._sessions.filter(self._tied), self._covered)

    def of(self, session: Session) -> float:
        if session.pk in self._shares:
            return self._shares[session.pk][1]
        return float(session.leader in self._covered(session.case.confirmed))

    def by_label(self) -> tuple[Counter[str], dict[str, float]]:
        """For each confirmed label, its sessions and the credit that they earned."""
        counts, earned = Counter[str](), defaultdict[str, float](float)
        pairs = self._sessions.filter(~self._tied).values_list("case__confirmed", "leader").annotate(Count("pk"))
        for label, leader, count in pairs.order_by():
            counts[label] += count
            earned[label] += count * (leader in self._covered(label))
        for label, share in self._shares.values():
            counts[label] += 1
            earned[label] += share
        return counts, earned

    def having(self, outcome: str) -> QuerySet[Session]:
        """The sessions whose `outcome_of` their credit is this."""
        led = Q(leader=F("case__confirmed"))
        for label in self._sessions.order_by().values_list("case__confirmed", flat=True).distinct():
            if self._covered(label) != [label]:
                led |= Q(case__confirmed=label, leader__in=self._covered(label))
        tied = Q(pk__in=[pk for pk, (_label, share) in self._shares.items() if outcome_of(share) == outcome])
        return self._sessions.filter(
            tied if outcome == "tied" else tied | ~self._tied & (led if outcome == "right" else ~led)
        )


def outcome_of(credit: float) -> str:
    return {1.0: "right", 0.0: "wrong"}.get(credit, "tied")


def _keys_covered(base: KnowledgeBase, label: str) -> list[str]:
    """A label that has left the base still stands for itself."""
    current = compiled(base.current) if base.current else None
    causes = causes_or_none(current, label) if current else None
    return [current.diagnoses[place].key for cause in causes for place in cause] if current and causes else [label]


def _diagnosed_again(sessions: QuerySet[Session], covered: Callable[[str], list[str]]) -> dict[int, tuple[str, float]]:
    """Each session's label and credit."""
    shares: dict[int, tuple[str, float]] = {}
    by_version = defaultdict(list)
    for version_id, *row in sessions.values_list("version", "pk", "case__confirmed", "group", "entries"):
        by_version[version_id].append(row)
    for version in Version.objects.filter(pk__in=by_version):
        base, rows = compiled(version), by_version[version.pk]
        for chunk in chunks_of(len(rows), base):
            ids, labels, groups, entries = zip(*rows[chunk], strict=True)
            known = (tuple(base.positions[key] for key in covered(label) if key in base.positions) for label in labels)
            result = diagnosed(base, [Trail.from_stored(each).answers for each in entries], groups)
            truths = Truths([[cause] if cause else [] for cause in known], len(base.diagnoses))
            right = truths.score(result.probabilities).right
            shares |= dict(zip(ids, zip(labels, right.tolist(), strict=True), strict=True))
    return shares
