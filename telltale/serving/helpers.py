"""The processes that a worker starts for jobs which it cannot take itself.

Each runs one job and ends. So an idle site holds no memory for them, and a cancelled job can be ended at once.
"""

import time
from collections import Counter
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from jobs.lanes import PLACES
from jobs.models import Job, Lane
from jobs.queue import running
from telltale.serving.workers import JobWorker

OWN_LANE_WAIT = timedelta(seconds=1)  # the worker's own lane gets help only once a job has waited this long
STARTING_SECONDS = 5  # by when a new process has taken its job, or failed to start


class Helpers:
    def __init__(self) -> None:
        self.started: list[tuple[str, JobWorker]] = []
        self.latest: dict[str, tuple[object, float]] = {}  # for each lane, the task that the last was started for

    def start_those_needed(self) -> None:
        for _lane, helper in (ended := [each for each in self.started if not each[1].is_running()]):
            helper.let_go()
        self.started = [each for each in self.started if each not in ended]
        due = ~Q(queue_name=Lane.SHORT) | Q(enqueued_at__lt=timezone.now() - OWN_LANE_WAIT)
        tasks = DBTaskResult.objects.ready().filter(due).order_by("-enqueued_at")
        for lane, first in dict(tasks.values_list("queue_name", "pk")).items():
            busy = sum(name == lane for name, _helper in self.started) + (lane == Lane.SHORT)
            task, at = self.latest.get(lane, (None, 0.0))
            if busy < PLACES[Lane(lane)] and (task != first or time.monotonic() > at + STARTING_SECONDS):
                helper = JobWorker("--one-of", lane)
                helper.keep_running()
                self.started.append((lane, helper))
                self.latest[lane] = first, time.monotonic()

    def vouch(self) -> None:
        """While SQLite is locked no helper can give a sign of life, and its job must not be run again beside it."""
        for lane, alive in Counter(lane for lane, _helper in self.started).items():
            jobs = Job.objects.filter(lane=lane, status=Job.Status.RUNNING).exclude(pk__in=list(running))
            if jobs.count() <= alive:
                jobs.update(alive_at=timezone.now())
