"""The threads of a web process."""

from django.db import connections
from waitress.task import ThreadedTaskDispatcher


class Pool(ThreadedTaskDispatcher):
    """It grows and shrinks, so a thread that ends must not leave its connection open."""

    def handler_thread(self, thread_no: int) -> None:
        try:
            super().handler_thread(thread_no)
        finally:
            connections.close_all()
