"""The writes that close a form's record. If the database has just failed, they are made when it is back."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.5

Write = Callable[[], object]

_owed: deque[Write] = deque()
_lock = threading.Lock()


def settle(write: Write) -> None:
    """Now or later, in the order of the calls. It must be safe to repeat, since a lost commit may have been made."""
    if not _owed and _is_over(write):
        return
    with _lock:
        _owed.append(write)
        if len(_owed) == 1:
            threading.Thread(target=_catch_up, daemon=True).start()


def _catch_up() -> None:
    while True:
        is_over = _is_over(_owed[0])
        connection.close()
        if not is_over:
            time.sleep(RETRY_SECONDS)
            continue
        with _lock:
            _owed.popleft()
            if not _owed:
                return


def _is_over(write: Write) -> bool:
    try:
        write()
    except (OperationalError, InterfaceError):
        return False
    except Exception:  # trying again would not help, and would hold up the others
        logger.exception("The record of a form cannot be closed")
    return True
