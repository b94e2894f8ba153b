"""A running job's progress, and the moments at which it can be cancelled.

A job stops where it reports its progress, and before its first write. So work that has begun to save goes on until
it next reports, and one that reports between writes takes them back on `Cancelled`.
"""

import time
from collections.abc import Callable
from typing import Any

from jobs.models import Job

SECONDS_BETWEEN_REPORTS = 0.5


class Cancelled(BaseException):
    """Not an `Exception`, which work may catch and pass over. Its arguments tell the user of anything that stays."""


class Progress:
    """Call it as `progress(done, total, message)` as often as you like, wherever the work could stop."""

    def __init__(self, job_id: str) -> None:
        self.job_id = job_id
        self.wanted = Job.objects.filter(pk=job_id, stopping=False)  # its row goes with its base
        self.message = ""
        self.reported_at = 0.0
        self.has_written = self._reporting = False

    def __call__(self, done: float = 0, total: float = 0, message: str = "") -> None:
        message = message or self.message
        if message == self.message and time.monotonic() - self.reported_at < SECONDS_BETWEEN_REPORTS:
            return
        self.message, self.reported_at, self._reporting = message, time.monotonic(), True
        try:
            if not self.wanted.update(share_done=done / total if total else None, message=message):
                raise Cancelled
        finally:
            self._reporting = False

    def before_query(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        """For `connection.execute_wrapper`."""
        if not (self.has_written or self._reporting or sql.lstrip("(").startswith(("SELECT", "PRAGMA"))):
            self.has_written = True  # before asking, since `end_if_cancelled` looks at the two in the other order
            if not self.wanted.exists():
                raise Cancelled
        return execute(sql, *arguments)
