"""waitress's connections, changed so that none can fill the disk or keep other people out."""

import logging
import socket
import time
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.db import Error as DatabaseError
from django.db import connection
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from jobs.outages import require_room
from pages.senders import strangers_limit
from telltale.limits import UNREAD, WAITED, size_limit
from telltale.serving.turns import sender_on

logger = logging.getLogger(__name__)

MOST_CONNECTIONS = 400  # each may also hold a temporary file, and a process may commonly open 1,024 in all
DRAIN_SECONDS = 30
READ_BYTES = 2**16
CHECKED_BYTES = 2**20  # each time that a body has grown by this much, there must still be room for it
STALE_SECONDS = 0.25  # after this wait, we look whether the sender is still there


class Request(HTTPRequestParser):
    """Stops reading a body that is over its sender's limit or cannot be stored. The site then words the refusal."""

    unread = 0  # the status that the request is to get, if its body was left unread
    limit = 0
    waited = 0.0
    refused = 0  # the status that it is to get for lack of room
    checked = 0  # the size of its body when there was last found to be room

    def received(self, data: bytes) -> int:
        if self.refused:
            self.leave_unread(self.refused)
            return len(data)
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
        return super().get_environment() | {UNREAD: self.request.unread, WAITED: self.request.waited}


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

    def received(self, data: bytes) -> bool:
        request = self.request
        if request and request.body_rcv is not None and request.body_bytes_received >= request.checked + CHECKED_BYTES:
            request.checked = request.body_bytes_received
            request.refused = self.lack_of_room(request)
        return super().received(data)

    def lack_of_room(self, request: Request) -> int:
        """The status of a refusal. All that one sender has in the temporary folder may be as large as one upload."""
        try:
            require_room(Path(gettempdir()))
        except OSError:
            return 507
        sender = sender_on(self, request)
        held = sum(
            each.checked
            for channel in list(self._map.values())
            if isinstance(channel, Channel)
            for each in (channel.request, *channel.requests)
            if each and each.checked and sender_on(channel, each) == sender
        )
        return 429 if held > settings.MAX_REQUEST_BYTES else 0

    def has_hung_up(self) -> bool:
        """waitress reads nothing from a connection while its request waits, and so does not notice."""
        try:
            return not self.socket or not self.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def service(self) -> None:
        request = self.requests[0]
        if request.waited > STALE_SECONDS and self.has_hung_up():
            self.connected = False  # waitress then closes it without running the request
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
