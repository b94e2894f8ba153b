"""The job worker that `serve` keeps running."""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_STARTS = 5  # so that a worker which cannot start does not take a core by trying


class JobWorker:
    """A process of its own, so that a long job never holds up an answer. It ends when our end of its pipe closes."""

    def __init__(self, *arguments: str) -> None:
        # -P: import nothing from the current folder
        self.command = [sys.executable, "-P", "-m", "telltale", "worker", "--attached", *arguments]
        self.process: subprocess.Popen[bytes] | None = None
        self.next_start = self.pinged_at = 0.0

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def keep_running(self) -> None:
        if time.monotonic() < self.next_start or self.is_running():
            return
        if self.process:
            logger.warning("The job worker has ended, and is started again")
            self.let_go()
        self.next_start = time.monotonic() + SECONDS_BETWEEN_STARTS
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, env=environment)
        except OSError as error:
            logger.error("The job worker cannot be started: %s", error.strerror)

    def end_if_hung(self, seconds: float) -> None:
        """For Linux, which tells how much of a pipe is unread. The database has no part in it, since it may be away."""
        import fcntl
        import termios

        if not (self.is_running() and self.process and (pipe := self.process.stdin)):
            return
        if not any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))):
            self.pinged_at = time.monotonic()
            with suppress(BrokenPipeError):
                os.write(pipe.fileno(), b".")
        elif time.monotonic() > self.pinged_at + seconds:
            logger.warning("The job worker hangs, and is ended")
            self.stop()

    def let_go(self) -> None:
        """Close this process's end of the pipe."""
        if self.process and self.process.stdin:
            self.process.stdin.close()

    def stop(self) -> None:
        """At once, since a job that is cut short is run again."""
        if self.process:
            self.process.kill()
            self.process.wait()
