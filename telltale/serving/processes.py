"""How many processes serve the site, and running them until they are told to stop."""

import math
import os
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from wsgiref.types import WSGIApplication

from telltale.serving import web
from telltale.serving.workers import JobWorker

FORKS = sys.platform == "linux"  # Windows cannot, and macOS's own libraries may crash in a forked process
MOST_BY_DEFAULT = 4  # each has its own compiled versions and up to 17 connections, of PostgreSQL's usual 100
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def default_count() -> int:
    """One for each core that we may use, which in a container can be fewer than the machine has."""
    if not FORKS:
        return 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # no quota reads "max 100000"
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return min(cores, MOST_BY_DEFAULT)


def run(site: WSGIApplication, sockets: list[socket.socket], processes: int, workers: Sequence[JobWorker]) -> None:
    parent = os.getpid()
    try:
        if FORKS:
            from telltale.serving import forking

            forking.serve(site, sockets, processes, workers)
        else:
            _run_alone(site, sockets, workers)
    finally:
        if os.getpid() == parent:  # a forked process also leaves by this way
            for worker in workers:
                worker.stop()


def _run_alone(site: WSGIApplication, sockets: list[socket.socket], workers: Sequence[JobWorker]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    def goes_on() -> bool:
        if stopping.is_set():
            return False
        for worker in workers:
            worker.keep_running()
        return True

    web.serve(site, sockets, goes_on)
