"""The whole analysis of a base, as one function that commands, jobs and the schedule share."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from engine.messages import message as _
from knowledge.models import KnowledgeBase
from surveillance.alerts import is_old_news, mail_alerts, pair_with_stored, save_alerts
from surveillance.analysis.detection import detect
from surveillance.analysis.model import Lens
from surveillance.analysis.reports import window_report
from surveillance.analysis.summaries import summarise
from surveillance.models import Watch
from surveillance.watches import lock_watch, watch_of

# An outbreak's source shows best in its first weeks, before it spreads from person to person.
TRACED = timedelta(days=28)


def analyse(base: KnowledgeBase, progress: Callable[..., None] = lambda *_: None) -> None:
    """Bring everything up to date with the records. Safe to repeat, to kill, and to run twice at once."""
    base.refresh_from_db(fields=["current"])
    watch = watch_of(base)
    if watch.pending and not watch._state.adding:
        _analyse(watch, Lens(watch), progress)
    mail_alerts(base)


def _analyse(watch: Watch, lens: Lens, progress: Callable[..., None]) -> None:
    base = watch.base
    summarise(base, lens, lambda done, total: progress(done, total, _("Scoring the records")))
    progress(0, 0, _("Looking for outbreaks"))
    detected = detect(watch, lens)
    pairs = [pair for pair in pair_with_stored(base, detected.alerts) if not is_old_news(*pair, detected.inherited)]
    for alert, stored in pairs:
        last, column = min(alert.last, alert.date + TRACED), lens.model.columns[alert.diagnosis]
        alert.report = window_report(base, lens, alert.start, last, stored.report if stored else {}, column)
    report = {}
    if latest := detected.latest:
        report = window_report(base, lens, latest - timedelta(days=watch.window - 1), latest, watch.report)

    watches = Watch.objects.filter(pk=watch.pk)
    with transaction.atomic():
        if lock_watch(base) > watch.revision:
            # An analysis of newer records finished first. Its alerts stand, but this one may have spoiled its readings.
            watches.update(analysed_revision=watch.revision)
            return
        save_alerts(watch, [alert for alert, _stored in pairs])
        watches.update(
            analysed_revision=watch.revision,
            analysed_version=lens.version,
            analysed_at=timezone.now(),
            thresholds=detected.thresholds,
            report=report,
        )
