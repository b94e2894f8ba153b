"""waitress's connections, changed so that none can fill the disk or keep other people out."""

import logging
import socket
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.db import Error as DatabaseError
from django.db import connection
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from pages.senders import strangers_limit
from telltale.limits import UNREAD, size_limit

logger = logging.getLogger(__name__)

MOST_CONNECTIONS = 400  # each may also hold a temporary file, and a process may commonly open 1,024 in all
DRAIN_SECONDS = 30
READ_BYTES = 2**16


class Request(HTTPRequestParser):
    """Stops reading a body that is over its sender's limit or cannot be stored. The site then words the refusal."""

    unread = 0  # the status that the request is to get, if its body was left unread
    limit = 0

    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError as error:
            logger.error("An upload cannot be kept in the temporary folder: %s", error.strerror)
            self.leave_unread(507)
        else:
            size = self.content_length or self.body_bytes_received  # a chunked body does not say
            if self.error or size <= settings.MAX_ANONYMOUS_REQUEST_BYTES or size <= self.senders_limit(size):
                return consumed
            self.headers["CONTENT_LENGTH"] = str(size)
            self.leave_unread(413)
        return len(data)  # the rest is body, and must not be taken for another request

    def senders_limit(self, size: int) -> int:
        """This may ask the database, while all connections wait. Only a large upload with a cookie comes so far."""
        if not self.limit:
            environ = {"REQUEST_METHOD": self.command, "PATH_INFO": self.path, "wsgi.input": self.get_body_stream()}
            request = WSGIRequest(environ | {"HTTP_COOKIE": self.headers.get("COOKIE", "")})
            try:
                self.limit = size_limit(request, size)
            except DatabaseError:
                self.limit = strangers_limit(request)
            finally:
                connection.close()
        return self.limit

    def leave_unread(self, status: int) -> None:
        with suppress(OSError):  # closing tries again to write what did not fit
            self.close()
        self.unread, self.body_rcv, self.completed, self.expect_continue = status, None, True, False
        self.headers["CONNECTION"] = "close"


class Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        return super().get_environment() | {UNREAD: self.request.unread}


class Channel(HTTPChannel):
    parser_class, task_class = Request, Task
    still_sending = False

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(server, *arguments, **options)
        if len(self._map) > MOST_CONNECTIONS:
            self.make_room()

    def make_room(self) -> None:
        """Close the connection that has been silent for longest. One whose request is being worked on stays."""
        others = (each for each in self._map.values() if isinstance(each, Channel | Drain) and each is not self)
        if waiting := [each for each in others if not each.requests]:
            quietest = min(waiting, key=lambda each: each.last_activity)
            quietest.still_sending = False
            quietest.handle_close()

    def service(self) -> None:
        request = self.requests[0]
        self.still_sending = bool(request.unread)
        if len(self.requests) > 1:  # replies to a client that asks ahead and never reads would pile up
            request.headers["CONNECTION"] = "close"
        super().service()

    def writable(self) -> bool:
        """Not while a thread is sending, or the loop would spin and keep the interpreter from that very thread."""
        if not (super().writable() and self.outbuf_lock.acquire(blocking=False)):
            return False
        self.outbuf_lock.release()
        return True

    def handle_close(self) -> None:
        if self.still_sending and self.socket:
            self.still_sending = False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                Drain(self.socket.dup(), self._map)
        if self.request:
            with suppress(OSError):
                self.request.close()  # half an upload
        super().handle_close()


class Drain(wasyncore.dispatcher):
    """Throws away the rest of a refused body. Closing at once would reset the connection, and lose the refusal."""

    requests = ()

    def __init__(self, sock: socket.socket, channels: dict) -> None:
        super().__init__(sock, channels)
        self.last_activity = time.time()

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return time.time() > self.last_activity + DRAIN_SECONDS

    def handle_read(self) -> None:
        self.recv(READ_BYTES)

    def handle_close(self) -> None:
        self.close()

    handle_write = handle_close
