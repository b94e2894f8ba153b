"""Whether any worker is alive, on whichever machine."""

from datetime import timedelta

from django.utils import timezone

from jobs.models import Heartbeat

SECONDS_BETWEEN_BEATS = 10
SILENCE = timedelta(seconds=45)


def beat() -> None:
    Heartbeat.objects.update_or_create(pk=1, defaults={"at": timezone.now()})


def a_worker_is_alive() -> bool:
    return Heartbeat.objects.filter(at__gt=timezone.now() - SILENCE).exists()
