"""One web process, in a thread of the tests."""

import socket
import threading
from contextlib import contextmanager

from telltale.serving import web


@contextmanager
def serving(site):
    listener, going = socket.create_server(("127.0.0.1", 0)), [True]
    address = listener.getsockname()
    thread = threading.Thread(target=web.serve, args=(site, [listener], lambda: bool(going)))
    thread.start()
    try:
        yield address[1]
    finally:
        with socket.create_connection(address):  # hanging up wakes its loop
            going.clear()
        thread.join()
