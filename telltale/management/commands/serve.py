import os
import subprocess
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress import create_server

from knowledge.commands import TelltaleCommand
from telltale import first_start
from telltale.addresses import names_for

# Python runs one thread at a time, so more would only add waiting. Slow clients do not hold a thread in waitress.
THREADS = 8


class Command(TelltaleCommand):
    help = "Set up what is missing, then serve the site and run its background jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets phones on your network connect")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to a separate `telltale worker`")
        parser.add_argument("--no-examples", action="store_true", help="do not load the examples on the first start")

    def handle(self, *args: Any, host: str, port: int, no_worker: bool, no_examples: bool, **options: Any) -> None:
        names = names_for(host)
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, *names]
        server = self.listen(host, port)
        if first_start.is_due():
            self.set_up(examples=not no_examples)
        get_resolver().url_patterns  # noqa: B018  (imports the views now, not during the first request)
        worker = None if no_worker else start_worker()
        addresses = [settings.SITE_URL] if settings.SITE_URL else [f"http://{name}:{port}/" for name in names]
        self.say(f"Telltale is at {' and '.join(addresses)}  (Ctrl+C stops it)")
        try:
            server.run()
        finally:
            if worker:
                worker.terminate()

    def listen(self, host: str, port: int) -> Any:
        try:
            return create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=THREADS,
                connection_limit=500,
                max_request_body_size=settings.MAX_REQUEST_BYTES,
                # Django decides which forwarded headers to trust: see PROXIES in the settings.
                clear_untrusted_proxy_headers=not settings.PROXIES,
                ident="Telltale",
            )
        except (OSError, ValueError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error}. Try another --port or --host.") from None

    def set_up(self, *, examples: bool) -> None:
        if examples:
            first_start.load_examples(self.stderr.write)
        if password := first_start.make_administrator():
            self.say(f"Sign in as {first_start.ADMINISTRATOR} with this password, which is shown only once:")
            self.say(f"Password: {password}")

    def say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def start_worker() -> subprocess.Popen[bytes]:
    """A process of its own, so that a long job never holds up an answer. It ends when our end of its pipe closes."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", "telltale", "worker", "--attached"]  # -P: import nothing from this folder
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)
