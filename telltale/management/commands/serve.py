import gc
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.servers.basehttp import get_internal_wsgi_application
from django.urls import get_resolver

from knowledge.commands import TelltaleCommand
from knowledge.core.collecting import without_collections
from telltale import first_start
from telltale.serving import processes
from telltale.serving.addresses import listen, names_for
from telltale.serving.workers import JobWorker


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
        if settings.WEB_PROCESSES > 1 and not processes.FORKS:
            raise CommandError("Several web processes need Linux. Leave TELLTALE_PROCESSES unset here.")
        try:
            sockets = listen(host, port)
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error}. Try another --port or --host.") from None
        if first_start.is_due():
            self.set_up(examples=not no_examples)
        with without_collections():
            site = get_internal_wsgi_application()
            get_resolver().reverse_dict  # noqa: B018  (imports the views now, not in each process's first request)
            gc.freeze()
        addresses = [settings.SITE_URL] if settings.SITE_URL else [f"http://{name}:{port}/" for name in names]
        self.say(f"Telltale is at {' and '.join(addresses)}  (Ctrl+C stops it)")
        workers = [] if no_worker else [JobWorker()]
        processes.run(site, sockets, settings.WEB_PROCESSES or processes.default_count(), workers)

    def set_up(self, *, examples: bool) -> None:
        if examples:
            first_start.load_examples(self.stderr.write)
        if password := first_start.make_administrator():
            self.say(f"Sign in as {first_start.ADMINISTRATOR} with this password, which is shown only once:")
            self.say(f"Password: {password}")

    def say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
