"""The progress of a command: a bar on a terminal, and a line now and then in a log."""

import threading
import time
from typing import Any, Self

from tqdm import tqdm

BAR_SECONDS, LINE_SECONDS = 1, 10  # between showings, and so also before the first


class TerminalProgress:
    """Takes the calls that a job's `Progress` does. A thread shows it, so that work which cannot report is seen too."""

    def __init__(self, stream: Any, message: str) -> None:
        self.stream, self.message = stream, message
        self.share: float | None = None
        self.ended, self.thread = threading.Event(), threading.Thread(target=self._show, daemon=True)

    def __call__(self, done: float = 0, total: float = 0, message: str = "") -> None:
        self.message, self.share = message or self.message, min(done / total, 1) if total else None

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.ended.set()
        self.thread.join()

    def _show(self) -> None:
        started, terminal, width = time.monotonic(), self.stream.isatty(), 0
        while not self.ended.wait(BAR_SECONDS if terminal else LINE_SECONDS):
            share, bar = self.share, " |{bar:20}|" if terminal else ""
            layout = "{desc}" + ("" if share is None else ": {percentage:.0f}%" + bar) + " ({elapsed})"
            line = tqdm.format_meter(share or 0, 1, time.monotonic() - started, prefix=self.message, bar_format=layout)
            width = max(width, len(line))
            self._write(f"\r{line:{width}}" if terminal else f"{line}\n")
        if terminal and width:
            self._write(f"\r{'':{width}}\r")

    def _write(self, text: str) -> None:
        self.stream.write(text, ending="")
        self.stream.flush()
