"""The first release loaded a simulation into a source, where it counted as real. Such records are set apart."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.db.models import F, Max, Min

from knowledge.core.names import fold

# It named the delivery so, and gave its records the ids "SEED-1", "SEED-2" and so on.
DELIVERY = re.compile(r"Simulation with seed (\d+)")
# The clinic example is a demonstration of made-up records, now as then: (base, source, seed).
EXAMPLE = {
    ("clinic", "Central walk-in centre", "2"),
    ("clinic", "Harbour surgery", "3"),
    ("clinic", "Hillside practice", "4"),
}
BATCH = 900  # ids in one query
KEPT_OF_NAME = 180  # characters, which leaves room for the mark


def set_simulations_apart(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for source in list(apps.get_model("surveillance", "Source").objects.select_related("base")):
        deliveries, sizes = [], dict[str, int]()
        for delivery in source.deliveries.all():
            named = DELIVERY.fullmatch(delivery.name)
            if named and (source.base.slug, source.name, named[1]) not in EXAMPLE:
                made = sum(delivery.receipt[fate] for fate in ("added", "replaced", "unchanged", "rejected"))
                sizes[named[1]] = max(made, sizes.get(named[1], 0))
                deliveries.append(delivery.pk)
        if simulated := sum(batch.count() for batch in _batches(source, sizes)):
            # One that holds real records, or has a key to send them with, goes on as a real source.
            if source.secret_digest or simulated < source.records.count():
                _judge_again(apps, _split(source, sizes, deliveries))
            else:
                source.base.sources.filter(pk=source.pk).update(**_marked(source))
                _judge_again(apps, source)
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def _batches(source: Any, sizes: dict[str, int]) -> Iterator[Any]:
    for seed, size in sizes.items():
        for start in range(1, size + 1, BATCH):
            numbers = range(start, min(start + BATCH, size + 1))
            yield source.records.filter(reference__in=[f"{seed}-{number}" for number in numbers])


def _marked(source: Any) -> dict[str, Any]:
    """A name of its own, so that whatever is sent under the old one counts."""
    taken = set(source.base.sources.values_list("key", flat=True))
    marks = (f"simulated {number}" if number > 1 else "simulated" for number in count(1))
    names = (f"{source.name[:KEPT_OF_NAME]} ({mark})" for mark in marks)
    return next({"name": name, "key": fold(name), "simulated": True} for name in names if fold(name) not in taken)


def _split(source: Any, sizes: dict[str, int], deliveries: list[int]) -> Any:
    apart = source.base.sources.create(attributes=source.attributes, unlisted=source.unlisted, **_marked(source))
    for batch in _batches(source, sizes):
        batch.update(source=apart)
    source.deliveries.filter(pk__in=deliveries).update(source=apart)
    for day in source.days.filter(date__in=apart.records.values("date")):
        if real := source.records.filter(date=day.date).count():
            source.days.filter(pk=day.pk).update(scored_with="", records=real)
            apart.days.create(date=day.date, revision=0, records=apart.records.filter(date=day.date).count())
        else:
            source.days.filter(pk=day.pk).update(source=apart)
    return apart


def _judge_again(apps: StateApps, apart: Any) -> None:
    """The next analysis withdraws the alerts that the real records do not raise, and raises those that were hidden."""
    watches = apps.get_model("surveillance", "Watch").objects.filter(base=apart.base)
    watches.update(revision=F("revision") + 1)
    apart.days.update(revision=watches.get().revision)
    span = apart.records.aggregate(first=Min("date"), last=Max("date"))
    alerts = apart.base.alerts.filter(last__gte=span["first"])
    # Mail waits for that analysis, which sends it for any alert that it finds to be ongoing after all.
    alerts.filter(mail_due=True).update(mail_due=False, ongoing=False)
    # A drill that was dismissed must not take a real outbreak on the same days with it.
    alerts.filter(status="dismissed", ongoing=True, start__lte=span["last"]).update(withdrawn=True, ongoing=False)
