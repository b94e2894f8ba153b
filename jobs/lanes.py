"""Jobs wait only for others of their own lane, so that short ones pass long ones."""

from typing import NamedTuple

from django.db.models import Q

from jobs.heartbeat import a_worker_is_alive
from jobs.models import Job, Lane

# How many jobs of a lane one worker runs at once. Files of records must be stored in the order in which they came.
PLACES = {Lane.SHORT: 2, Lane.RECORDS: 1, Lane.LONG: 2}


class Wait(NamedTuple):
    no_worker: bool
    ahead: int


def why_waiting(job: Job) -> Wait:
    earlier = Q(status=Job.Status.RUNNING) | Q(status=Job.Status.WAITING, created_at__lt=job.created_at)
    ahead = Job.objects.filter(earlier, lane=job.lane).count()
    return Wait(not a_worker_is_alive(), ahead if ahead >= PLACES[Lane(job.lane)] else 0)
