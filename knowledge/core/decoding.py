"""Running the decoders of workbooks and pictures in a child process, where a bad file costs only itself.

A child serves one caller at a time, is kept for the next file, and ends by itself when none comes. `multiprocessing`
would either fork a threaded server or run the caller's main script again.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from engine import InputError, limits
from engine.messages import message as _

T = TypeVar("T")
Child = subprocess.Popen[bytes]

IDLE_SECONDS = 30  # long enough for a batch of files, after which the child's memory is better given back
LONG_SECONDS = 5  # a file that took this long leaves the child swollen, and a new one costs little beside it
PACKAGES = Path(__file__).resolve().parents[2]

_idle: dict[int, list[Child]] = defaultdict(list)  # by process, since a server may fork after it has read a file
_spent = threading.local()


def seconds_decoding() -> float:
    """The processor time that children have spent for this thread so far."""
    return getattr(_spent, "seconds", 0.0)


def decoded(decoder: Callable[..., T], data: bytes, name: str, *options: Any) -> T:
    """What `decoder(data, name, *options)` returns, or the InputError that it raises. It must not need Django."""
    memory, seconds = limits.MAX_DECODING_BYTES, limits.MAX_DECODING_SECONDS
    started, child = time.monotonic(), _child_for((decoder, memory, seconds))
    reply = _ask(child, (data, name, *options))
    taken = time.monotonic() - started
    result, spent = reply or (None, taken)
    _spent.seconds = seconds_decoding() + spent
    if result is None and taken >= seconds:
        raise InputError(_("{} takes over {} seconds to read, which is the limit. Save a smaller copy.", name, seconds))
    if result is None:
        most = memory // limits.MB
        raise InputError(_("{} is damaged, or needs more memory than the limit of {:,} MB. Save it again.", name, most))
    if taken < LONG_SECONDS:
        _idle[os.getpid()].append(child)
    else:
        _end(child)
    if isinstance(result, InputError):
        raise result
    return result


def _child_for(greeting: tuple[Callable[..., Any], int, float]) -> Child:
    """One that has just answered, so that a child which had ended is never taken for a bad file."""
    with suppress(IndexError):
        while not _ask(child := _idle[os.getpid()].pop(), greeting):
            pass
        return child
    # `-m` imports from the folder that it starts in, so that must be ours and not the user's.
    child = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=PACKAGES,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers would count towards the limit
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    if not _ask(child, greeting):
        raise RuntimeError(f"{sys.executable} could not start a process to read the file")
    return child


def _ask(child: Child, request: object) -> Any:
    """The reply, or None if the child has ended."""
    assert child.stdin and child.stdout
    try:
        _send(request, child.stdin)
        return pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _end(child)
        return None


def _send(content: object, pipe: IO[bytes]) -> None:
    pickle.dump(content, pipe)
    pipe.flush()


def _end(child: Child) -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def end_children() -> None:
    for child in _idle.pop(os.getpid(), []):
        _end(child)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C reaches us too, and deserves no traceback
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not get among the replies
    with suppress(EOFError, BrokenPipeError, MemoryError):
        while True:
            _end_after(IDLE_SECONDS)
            decoder, memory, seconds = pickle.load(requests)
            _end_after(seconds)
            _limit_memory(memory)
            _send(True, replies)
            started = time.process_time()
            try:
                _send((decoder(*pickle.load(requests)), time.process_time() - started), replies)
            except InputError as error:
                _send((error, time.process_time() - started), replies)


def _end_after(seconds: float) -> None:
    """This watchdog works on every system, and even while a library holds the interpreter's lock."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=1)


def _limit_memory(size: int) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limit, and a lower one may be in force already
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, resource.getrlimit(resource.RLIMIT_DATA)[1]))


if __name__ == "__main__":
    _serve()
