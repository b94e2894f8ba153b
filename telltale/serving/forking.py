"""Several web processes under gunicorn's arbiter. They are forked from the loaded site, and share its memory."""

import gc
import os
import signal
import socket
from collections.abc import Sequence
from types import FrameType
from wsgiref.types import WSGIApplication

from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from telltale.serving import web
from telltale.serving.workers import JobWorker

HUNG_SECONDS = 120  # without a turn of its loop. A slow request does not stop that, since it has a thread of its own
IN_MEMORY = "/dev/shm"  # for the arbiter's heartbeat files, which a full disk must not stop


def serve(site: WSGIApplication, sockets: list[socket.socket], processes: int, workers: Sequence[JobWorker]) -> None:
    connections.close_all()  # neither database survives a connection that is used on both sides of a fork
    gc.freeze()  # or each collection would write to every shared page, and so copy it
    Parent(Application(site, sockets, processes, workers)).run()


class Application(BaseApplication):
    def __init__(
        self, site: WSGIApplication, sockets: list[socket.socket], processes: int, job_workers: Sequence[JobWorker]
    ) -> None:
        self.site, self.job_workers = site, job_workers
        self.options = {
            "bind": [f"fd://{each.detach()}" for each in sockets],
            "workers": processes,
            "worker_class": WebProcess,
            "timeout": HUNG_SECONDS,
            "graceful_timeout": web.STOPPING_SECONDS + 2,
            "worker_tmp_dir": IN_MEMORY if os.access(IN_MEMORY, os.W_OK) else None,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self.site


class Parent(Arbiter):
    # gunicorn takes a hang-up as an order to reload, which would leave the site running when its terminal closes.
    SIGNALS = [signal.SIGINT, signal.SIGQUIT, signal.SIGTERM]

    def manage_workers(self) -> None:
        super().manage_workers()
        for worker in self.app.job_workers:
            worker.end_if_hung(HUNG_SECONDS)
            worker.keep_running()


class WebProcess(Worker):
    SIGNALS = [each for each in Worker.SIGNALS if each != signal.SIGHUP]  # under `nohup` it stays ignored

    def run(self) -> None:
        for worker in self.app.job_workers:
            worker.let_go()
        web.serve(self.wsgi, [listener.sock for listener in self.sockets], self.goes_on)

    def goes_on(self) -> bool:
        self.notify()
        return self.alive and os.getppid() == self.ppid

    def handle_quit(self, number: int, frame: FrameType | None) -> None:
        """Ctrl+C lets requests finish too."""
        self.alive = False
