"""The requests that turned out to be something that their base lacks."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from asking.models import Enquiry
from diagnose.confirming import gaps_in
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled


class Gap(NamedTuple):
    base: KnowledgeBase
    name: str  # in its commonest spelling
    labels: dict[str, int]  # the confirmed labels that name it, with their requests

    @property
    def requests(self) -> int:
        return sum(self.labels.values())

    @property
    def rule(self) -> Q:
        """Selects just the requests that are counted."""
        return Q(base=self.base, session__case__verified=True, session__case__confirmed__in=self.labels)


def gaps_among(enquiries: QuerySet[Enquiry]) -> list[Gap]:
    """The commonest first. A gap closes once a published version has that name."""
    confirmed = enquiries.filter(session__case__verified=True, base__current__isnull=False)
    counted = confirmed.values_list("base", "session__case__confirmed").annotate(count=Count("pk"))
    bases = KnowledgeBase.objects.filter(pk__in=confirmed.values("base")).select_related("current").in_bulk()
    gaps: dict[tuple[int, str], Gap] = {}
    for base_id, label, count in counted.order_by("-count", "session__case__confirmed"):
        base = bases[base_id]
        for name in gaps_in(compiled(base.current), label) if base.current else ():
            gaps.setdefault((base_id, fold(name)), Gap(base, name, {})).labels[label] = count
    return sorted(gaps.values(), key=lambda gap: -gap.requests)
