"""What an official's action would remove, in words, counted from the data."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Max, Min, QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from surveillance.models import Alert, Source, Watch

NAMED = 5  # alerts; further ones are only counted


def lost_with_source(source: Source) -> Iterator[str]:
    held = source.records.aggregate(count=Count("pk"), first=Min("date"), last=Max("date"))
    if held["count"]:
        facts = {"count": f"{held['count']:,}", "first": date_format(held["first"]), "last": date_format(held["last"])}
        yield _("Its records from %(first)s to %(last)s: %(count)s") % facts
        alerts = source.base.alerts.filter(withdrawn=False, start__lte=held["last"], last__gte=held["first"])
        if not source.simulated and (names := _named(alerts)):
            yield _("Alerts on those days, unless other sources' records still raise them: %s") % names
    if source.key:
        yield _("Its settings and its API key") if source.secret_digest else _("Its settings")


def lost_with_settings(watch: Watch, changes: dict[str, Any]) -> Iterator[str]:
    if changes.get("use_sessions") is False:
        for source in watch.base.sources.filter(key=""):
            yield from (f"{source}. {line}" for line in lost_with_source(source))
    if "watched" in changes:
        alerts = watch.base.alerts.filter(kind=Alert.Kind.WATCHED, withdrawn=False)
        if names := _named(alerts.exclude(diagnosis__in=changes["watched"])):
            yield _("The alerts for diseases that are no longer watched: %s") % names


def _named(alerts: QuerySet[Alert]) -> str:
    names = [f"{alert} ({date_format(alert.date)})" for alert in alerts.order_by("-date")[:NAMED]]
    more = alerts.count() - len(names)
    return ", ".join(names + [_("and %d more") % more] * bool(more))
