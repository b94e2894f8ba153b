from django import template
from django.conf import settings

from diagnose import allowance
from jobs.heartbeat import a_worker_is_alive
from jobs.outages import LOW, free_bytes
from telltale.storage import storage_problem

register = template.Library()

register.simple_tag(a_worker_is_alive)
register.simple_tag(storage_problem)
register.simple_tag(allowance.is_nearly_full, name="visitors_room_is_nearly_full")


@register.simple_tag
def disk_is_nearly_full() -> bool:
    return free_bytes(settings.HOME) < LOW
