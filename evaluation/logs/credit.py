"""What confirmed sessions earned: recall at 1, as a run or learning would score them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import Case, Count, Exists, F, FloatField, IntegerField, OuterRef, Q, QuerySet, Value, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from diagnose.confirming import gaps_in
from diagnose.core.trail import Trail
from diagnose.models import Event, Session
from engine.metrics import TIE
from engine.trials import Truths
from evaluation.confirmed import known_part
from evaluation.runs.accuracy import chunks_of
from knowledge.core.caseset import causes_or_none, diagnosed
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled

CONFIRMED = ~Q(case__confirmed="")

Causes = list[list[str]]  # for each cause that a label names, the keys of the diagnoses that it covers


class Share(NamedTuple):
    label: str
    leader: str
    credit: float


class Labels:
    """The confirmed labels of some sessions, as the current version reads them.

    The same pass over the sessions can list those that meet a condition, as `marked`.
    """

    def __init__(self, base: KnowledgeBase, sessions: QuerySet[Session], mark: Exists | None = None) -> None:
        counts = {"all": Count("*"), "with_answers": Count("pk", filter=Q(answered__gt=0))}
        own = Case(When(mark, then="pk")) if mark else Value(None, IntegerField())
        counted = sessions.filter(CONFIRMED).values_list("case__confirmed", "leader", own).annotate(**counts)
        self.sessions, self.marked = Counter[str](), set[int]()
        self.leaders = Counter[tuple[str, str]]()  # the sessions with an answer, by their label and their leader
        for label, leader, pk, count, answered in counted.order_by():
            self.sessions[label] += count
            self.leaders[label, leader] += answered
            self.marked.update([pk] if pk else ())
        self.causes: dict[str, Causes] = {}
        self.gaps: dict[str, list[str]] = {}  # for the labels that name any, the diagnoses that the base lacks
        if base.current and self.sessions:
            current = compiled(base.current)
            for label in sorted(self.sessions, key=lambda label: (-self.sessions[label], label)):
                if (causes := causes_or_none(current, known_part(current, label))) is not None:
                    self.causes[label] = [[current.diagnoses[place].key for place in cause] for cause in causes]
                if gaps := gaps_in(current, label):
                    self.gaps[label] = gaps


class Credit:
    """A session is right if its label covers its leader, so the database can count most of them.

    Those with a tied leader or several causes are diagnosed again, by their own version, to find their share. As in a
    run, a session is not scored if it has no answer, or no cause that the base could find.
    """

    def __init__(self, base: KnowledgeBase, sessions: QuerySet[Session]) -> None:
        last = Event.objects.filter(session=OuterRef("pk"), sequence=OuterRef("sequence"))
        runner_up = Cast(KT("shown__leaders__1__1"), FloatField())
        tied = Exists(last.alias(second=runner_up).filter(second__gte=OuterRef("leader_probability") * (1 - TIE)))
        self.labels = Labels(base, sessions, tied)
        self._causes = {label: causes for label, causes in self.labels.causes.items() if causes}
        unscored = self.labels.sessions.keys() - self._causes.keys()
        scored = Q(CONFIRMED, answered__gt=0) & ~Q(case__confirmed__in=unscored)
        several = Q(case__confirmed__in=[label for label, own in self._causes.items() if len(own) > 1])
        self._sessions, self._shared = sessions.filter(scored), Q(pk__in=self.labels.marked) | several
        # Through `sessions`, the database would read them all again to find the few that are tied.
        tied_alone = Session.objects.filter(scored, ~several, pk__in=self.labels.marked)
        self._shares = _diagnosed_again(tied_alone, self._causes)
        self._shares |= _diagnosed_again(self._sessions.filter(several), self._causes)

    def _covered(self, label: str) -> list[str]:
        return [key for cause in self._causes.get(label, ()) for key in cause]

    def outcome(self, session: Session) -> str:
        """Right, wrong, tied or lacking; or empty if there is nothing to say."""
        label = session.case.confirmed
        if label and label not in self.labels.causes:
            return "lacking"
        if label not in self._causes or not session.answered:
            return ""
        shared = self._shares.get(session.pk)
        return _outcome_of(shared.credit if shared else float(session.leader in self._covered(label)))

    def by_label(self) -> tuple[Counter[str], dict[str, float]]:
        """For each confirmed label, its scored sessions and the credit that they earned."""
        counts, earned = Counter[str](), defaultdict[str, float](float)
        unshared = self.labels.leaders - Counter((each.label, each.leader) for each in self._shares.values())
        for (label, leader), count in unshared.items():
            if label in self._causes:
                counts[label] += count
                earned[label] += count * (leader in self._covered(label))
        for label, _leader, share in self._shares.values():
            counts[label] += 1
            earned[label] += share
        return counts, earned

    def having(self, outcome: str) -> QuerySet[Session]:
        """The sessions that are scored, or those of them that are right, tied or wrong."""
        if outcome == "scored":
            return self._sessions
        led = Q(leader=F("case__confirmed"))
        for label in self._causes:
            if self._covered(label) != [label]:
                led |= Q(case__confirmed=label, leader__in=self._covered(label))
        shared = Q(pk__in=[pk for pk, each in self._shares.items() if _outcome_of(each.credit) == outcome])
        return self._sessions.filter(
            shared if outcome == "tied" else shared | ~self._shared & (led if outcome == "right" else ~led)
        )


def _outcome_of(credit: float) -> str:
    return {1.0: "right", 0.0: "wrong"}.get(credit, "tied")


def _diagnosed_again(sessions: QuerySet[Session], causes: Mapping[str, Causes]) -> dict[int, Share]:
    """By session. A cause that its version lacked earns nothing."""
    shares: dict[int, Share] = {}
    by_version = defaultdict(list)
    for version_id, *row in sessions.values_list("version", "pk", "case__confirmed", "leader", "group", "entries"):
        by_version[version_id].append(row)
    for version in Version.objects.filter(pk__in=by_version):
        base, rows = compiled(version), by_version[version.pk]
        for chunk in chunks_of(len(rows), base):
            ids, labels, leaders, groups, entries = zip(*rows[chunk], strict=True)
            trails = list(map(Trail.from_stored, entries))
            result = diagnosed(base, [t.answers for t in trails], groups, openings=[t.volunteered for t in trails])
            known = [
                [own for cause in causes.get(label, ()) if (own := _places(base.positions, cause))] for label in labels
            ]
            hits = Truths(known, len(base.diagnoses)).score(result.probabilities).hits[:, 0].tolist()
            for pk, label, leader, found, hit in zip(ids, labels, leaders, known, hits, strict=True):
                shares[pk] = Share(label, leader, hit * len(found) / len(causes[label]) if found else 0.0)
    return shares


def _places(positions: Mapping[str, int], keys: list[str]) -> tuple[int, ...]:
    return tuple(positions[key] for key in keys if key in positions)
