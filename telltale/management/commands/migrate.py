import gc
from typing import Any

from django.core.checks import Tags
from django.core.management.commands import migrate

from jobs.outages import StorageAway
from knowledge.commands import unfinished_for

# Django builds related models afresh at each step, thousands in all. By default it looks for garbage every 700 objects,
# which takes a quarter of the time.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Command(migrate.Command):
    requires_system_checks = [Tags.database, Tags.models]  # the others import every view

    def handle(self, *args: Any, **options: Any) -> None:
        usual = gc.get_threshold()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        try:
            super().handle(*args, **options)
        except StorageAway as away:
            raise unfinished_for(away) from None
        finally:
            gc.set_threshold(*usual)
