"""Finished diagnosis sessions as records: one for each case, and never a study, test or preview."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from diagnose.models import Session
from surveillance.bulk import Content
from surveillance.intake.incoming import Incoming
from surveillance.intake.receipts import Receipt
from surveillance.intake.rows import canonical
from surveillance.intake.storing import BATCH, store
from surveillance.models import SESSIONS_NAME, Source, Watch
from surveillance.retention import delete_matching
from surveillance.sources import delete_source

# A session's time is set before its transaction commits, so the last moments are read twice.
OVERLAP = timedelta(minutes=2)


def pull_sessions(watch: Watch) -> None:
    """Bring the base's source of sessions in line with its sessions, or remove it if the base has opted out."""
    if not watch.use_sessions:
        if watch.sessions_until:
            for source in watch.base.sources.filter(key=""):
                delete_source(source)
            Watch.objects.filter(pk=watch.pk).update(sessions_until=None)
        return
    started = timezone.now()
    defaults = {"name": SESSIONS_NAME, "unlisted": Source.Unlisted.UNKNOWN}
    source, _ = Source.objects.get_or_create(base=watch.base, key="", defaults=defaults)
    finished = watch.base.sessions.filter(purpose=Session.Purpose.USE, finished_at__isnull=False, answered__gt=0)
    cases = _changed_cases(finished, watch.sessions_until)
    for start in range(0, len(cases), BATCH):
        sessions = finished.filter(case__in=cases[start : start + BATCH]).select_related("case")
        latest = {session.case_id: session for session in sessions.order_by("finished_at", "pk")}
        store(source, [_record(session) for session in latest.values()], Receipt())
    # Whoever has a session deleted expects its answers to be gone from here too.
    delete_matching(source, Q(~Exists(finished.filter(case__code=OuterRef("reference")))))
    Watch.objects.filter(pk=watch.pk).update(sessions_until=started)


def _changed_cases(finished: QuerySet[Session], since: datetime | None) -> list[int]:
    if since:
        since -= OVERLAP
        finished = finished.filter(Q(finished_at__gte=since) | Q(updated_at__gte=since) | Q(synced_at__gte=since))
    return list(finished.order_by("case").values_list("case", flat=True).distinct())


def _record(session: Session) -> Incoming:
    day = timezone.localdate(session.case.created_at)
    return Incoming(session.case.code, Content(day, canonical(session.answers), False, canonical({})))
