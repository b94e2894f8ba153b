import logging
import os
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from django.utils.module_loading import import_string

from jobs.heartbeat import SECONDS_BETWEEN_BEATS, beat
from jobs.models import Lane
from jobs.outages import StorageAway, is_database_away, is_disk_full
from jobs.queue import end_if_cancelled, keep_alive, recover_jobs
from knowledge.commands import TelltaleCommand
from telltale.serving.helpers import Helpers

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2


class Command(TelltaleCommand):
    help = "Run background jobs and scheduled work. `serve` starts one; on PostgreSQL you can run several."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--attached", action="store_true", help="end when standard input closes")
        parser.add_argument("--one-of", choices=Lane.values, metavar="LANE", help="run one job of this lane, and end")

    def handle(self, *args: Any, attached: bool, one_of: str | None, **options: Any) -> None:
        if attached:
            threading.Thread(target=end_with_parent, daemon=True).start()
        if hasattr(os, "nice") and one_of in (None, Lane.LONG):  # the other helpers keep what they inherit
            os.nice(5)  # people who are answering questions come first
        if one_of:
            every(3, keep_alive)
            every(0.5, end_if_cancelled)
            take_jobs(one_of, "--batch", "--max-tasks=1")
            return
        helpers = Helpers()
        every(0.3, helpers.start_those_needed)
        every(SECONDS_BETWEEN_BEATS, beat)
        every(3, keep_alive, helpers.vouch, recover_jobs)
        every(60, *map(import_string, settings.PERIODIC))
        take_jobs()


def take_jobs(lane: str = Lane.SHORT.value, *more: str) -> None:
    """Until the process is told to stop. The library's loop ends at the first error of the database."""
    options = ["--no-reload", "--no-startup-delay", "--interval=0.3", f"--queue-name={lane}", *more]
    while True:
        try:
            call_command("db_worker", *options, verbosity=0, skip_checks=True)
        except DatabaseError as error:
            logger.warning("The worker cannot use the database, and will try again: %s", type(error).__name__)
            connection.close()
            time.sleep(RETRY_SECONDS)
        else:
            return


def end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):  # reading what `serve` sends shows that this process does not hang
        pass
    os._exit(0)


def every(seconds: float, *functions: Callable[[], object]) -> None:
    def loop() -> None:
        while True:
            for function in functions:
                try:
                    close_old_connections()
                    function()
                except StorageAway as away:
                    logger.warning("%s must wait: %s", function.__qualname__, away)
                except Exception as error:  # the schedule must outlive any of them
                    if is_disk_full(error):
                        logger.error("%s failed: the disk is full", function.__qualname__)
                    elif not is_database_away(error):  # `take_jobs` says so
                        logger.exception("%s failed", function.__qualname__)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()
