"""The whole analysis of a base, as one function that commands, jobs and the schedule share."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from engine.messages import message as _
from knowledge.models import KnowledgeBase
from surveillance.alerts import is_old_news, save_alerts
from surveillance.analysis.detection import detect
from surveillance.analysis.identity import Identities
from surveillance.analysis.model import Lens
from surveillance.analysis.reports import TRACED, Report, Sample, stamp_of, window_report
from surveillance.analysis.summaries import summarise
from surveillance.mailing import mail_alerts
from surveillance.models import Watch
from surveillance.watches import lock_watch, watch_of


def analyse(
    base: KnowledgeBase,
    progress: Callable[..., None] = lambda *_: None,
    mail: Callable[[KnowledgeBase], None] = mail_alerts,
) -> None:
    """Bring everything up to date with the records. Safe to repeat, to kill, and to run twice at once."""
    base.refresh_from_db(fields=["current"])
    watch = watch_of(base)
    if watch.pending and not watch._state.adding:
        _analyse(watch, Lens(watch), progress)
    mail(base)


def _analyse(watch: Watch, lens: Lens, progress: Callable[..., None]) -> None:
    base = watch.base
    summarise(base, lens, lambda done, total: progress(done, total, _("Scoring the records")))
    progress(0, 0, _("Looking for outbreaks"))
    detected = detect(watch, lens)
    identities = Identities(base, lens, detected.alerts)
    kept: dict[str, Sample] = {}
    for pairing in identities.pairings():
        alert, column = pairing.found, lens.model.columns[pairing.found.diagnosis]
        known = (each.report for each in pairing.earlier if each.report.get("stamp") == alert.grounds["stamp"])
        traced = alert.date + TRACED
        alert.report = next(known, None) or window_report(base, lens, alert.start, alert.until, column, traced, kept)
    report: Report = {}
    if latest := detected.latest:
        first = latest - timedelta(days=watch.window - 1)
        unchanged = watch.report.get("stamp") == stamp_of(base, first, latest)
        report = watch.report if unchanged else window_report(base, lens, first, latest, kept=kept)

    watches = Watch.objects.filter(pk=watch.pk)
    with transaction.atomic():
        if lock_watch(base) > watch.revision:
            # An analysis of newer records finished first. Its alerts stand, but this one may have spoiled its readings.
            watches.update(analysed_revision=watch.revision)
            return
        # Paired again, since an official may have dismissed an alert meanwhile.
        save_alerts(watch, [each for each in identities.pairings() if not is_old_news(each, detected.inherited)])
        watches.update(
            analysed_revision=watch.revision,
            analysed_version=lens.version,
            analysed_at=timezone.now(),
            thresholds=detected.thresholds,
            report=report,
        )
